"""Reductions of the segments between the offsets `indptr`, along its last axis."""

import torch
from torch import Tensor

from ..torch import _segments as segments
from ..torch._indexed import take_or_zero
from ..torch._tensors import per_row, require_choice, require_tensors, widened
from ._layouts import Segments, check_out, checked_dim
from ._scatter import divided


def _last_axis(src: Tensor, indptr: Tensor) -> int:
    require_tensors(src=src, indptr=indptr)
    if not 1 <= indptr.dim() <= src.dim():
        raise ValueError(f"indptr has {indptr.dim()} axes, but must have from 1 to {src.dim()}")
    return checked_dim(src, indptr, indptr.dim() - 1, "indptr")


class _Call(Segments):
    """The checked arguments of a reduction, with `src` as the rows `values`."""

    def __init__(self, src: Tensor, indptr: Tensor, out: Tensor | None) -> None:
        dim = _last_axis(src, indptr)
        super().__init__(src.shape, indptr)
        if out is not None:
            check_out(out, src, dim, self.count)
        self.values = self.entries_as_rows(src)
        self.out = out

    def result(self, rows: Tensor) -> Tensor:
        restored = self.restored_segments(rows)
        return restored if self.out is None else self.out.copy_(restored)


def _extreme(call: _Call, reducer: str) -> tuple[Tensor, Tensor]:
    within = segments.reduce_segments(call.values.detach(), call.offsets, "arg" + reducer)
    rows = segments.from_the_start(within, call.offsets)
    positions = rows % max(call.entries, 1) if call.batches else rows
    return (
        call.result(take_or_zero(call.values, rows)),
        call.restored_segments(positions.masked_fill(rows < 0, call.entries)),
    )


def segment_sum_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """The sum of each segment; see segment_csr."""
    call = _Call(src, indptr, out)
    return call.result(segments.sum_segments(call.values, call.offsets))


segment_add_csr = segment_sum_csr


def segment_mean_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """The mean of each segment. Integers round toward 0."""
    call = _Call(src, indptr, out)
    sums = segments.sum_segments(widened(call.values), call.offsets)
    return call.result(divided(sums, per_row(call.offsets.diff(), sums), "trunc").to(src.dtype))


def segment_min_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """As segment_max_csr, for the minimum."""
    return _extreme(_Call(src, indptr, out), "min")


def segment_max_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Each segment's maximum, and the first position that has it, or else the number of entries."""
    return _extreme(_Call(src, indptr, out), "max")


def segment_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None, reduce: str = "sum"
) -> Tensor:
    """Reduces `src` between neighbouring offsets, along the last axis of `indptr`.

    An empty segment gives 0. `out` is overwritten.
    """
    require_choice("reduce", reduce, ("sum", "add", "mean", "min", "max"))
    if reduce in ("min", "max"):
        call = _Call(src, indptr, out)
        return call.result(segments.extreme_of_segments(call.values, call.offsets, reduce))
    return (segment_mean_csr if reduce == "mean" else segment_sum_csr)(src, indptr, out)


def gather_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """Repeats each entry of `src` over its segment. Without `out`, it waits for the last offset."""
    dim = _last_axis(src, indptr)
    if out is not None:
        check_out(out, src, dim)
        entries = out.shape[dim]
    else:
        entries = max(int(indptr.flatten()[-1]), 0) if indptr.numel() != 0 else 0
    layout = Segments((*src.shape[:dim], entries), indptr)
    if src.shape[dim] != layout.count:
        raise ValueError(
            f"src has {src.shape[dim]} entries, but indptr has {layout.count} segments"
        )
    rows = entries * (src.shape[:dim].numel() if layout.batches else 1)

    def spread(x: Tensor) -> Tensor:
        return layout.restored_entries(
            segments.expand(layout.segments_as_rows(x), layout.offsets, rows)
        )

    if out is None:
        return spread(src)
    inside = spread(
        src.new_ones(src.shape[: dim + 1] + (1,) * (src.dim() - dim - 1), dtype=torch.bool)
    )
    return out.copy_(torch.where(inside, spread(src), out))

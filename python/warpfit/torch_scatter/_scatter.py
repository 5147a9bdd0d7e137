"""Reductions by an index in any order. The functions on sorted indices are the same ones."""

import torch
from torch import Tensor

from ..torch import _indexed as indexed
from ..torch._operator import is_tracked
from ..torch._tensors import checked_count, per_row, require_choice, widened
from ._layouts import Slots, check_out, checked_dim


class Scatter(Slots):
    """The checked arguments of a call, with `src` as the rows `values`."""

    def __init__(
        self, src: Tensor, index: Tensor, dim: int, out: Tensor | None, dim_size: int | None
    ) -> None:
        dim = checked_dim(src, index, dim)
        if out is not None:
            check_out(out, src, dim)
            dim_size = out.shape[dim]
        elif dim_size is None:
            dim_size = max(int(index.max()) + 1, 0) if index.numel() != 0 else 0
        else:
            dim_size = checked_count("dim_size", dim_size)
        super().__init__(src.shape, index, dim, dim_size)
        self.along = dim_size
        self.entries = src.shape[dim]
        self.values = self.rows(src)

    def sums(self, values: Tensor) -> Tensor:
        return indexed.sum_by_index(values, self.index, self.size)

    def counts(self) -> Tensor:
        return per_row(indexed.histogram(self.index, self.size), self.values)

    def of_entries(self, slots: Tensor) -> Tensor:
        return indexed.gather(slots, self.index)

    def extremes(self, reducer: str) -> Tensor:
        """With no derivative, and with the reducer's own result for an empty slot."""
        return indexed.reduce_by_index(self.values.detach(), self.index, self.size, reducer)

    def result(self, slots: Tensor, out: Tensor | None = None) -> Tensor:
        """In the type of `src`."""
        if slots.dtype != self.values.dtype:
            slots = slots.to(self.values.dtype)
        restored = self.restored(slots, self.along)
        return restored if out is None else out.copy_(restored)


def divided(sums: Tensor, counts: Tensor, rounding: str) -> Tensor:
    return sums.div(
        counts.clamp(min=1), rounding_mode=None if sums.is_floating_point() else rounding
    )


def mean(call: Scatter, out: Tensor | None, rounding: str) -> Tensor:
    sums = call.sums(widened(call.values))
    if out is not None:
        sums = sums + call.rows(out)
    return call.result(divided(sums, call.counts(), rounding), out)


def _worst(x: Tensor, reducer: str) -> float:
    """What torch_scatter does not tell from an empty slot."""
    if x.is_floating_point():
        return -torch.inf if reducer == "max" else torch.inf
    return torch.iinfo(x.dtype).min if reducer == "max" else torch.iinfo(x.dtype).max


def extreme(call: Scatter, out: Tensor | None, reducer: str) -> tuple[Tensor, Tensor]:
    rows = call.extremes("arg" + reducer)
    found = indexed.take_or_zero(call.values, rows)
    if out is None:
        is_left = (rows < 0) | (found == _worst(found, reducer))
        found = found.masked_fill(is_left, 0)
    else:
        held = call.rows(out)
        is_left = (rows < 0) | held.isnan() | (found <= held if reducer == "max" else found >= held)
        found = torch.where(is_left, held, found)
    positions = rows // max(call.lanes, 1) if call.joined else rows
    return call.result(found, out), call.restored(
        positions.masked_fill(is_left, call.entries), call.along
    )


def extreme_values(call: Scatter, out: Tensor | None, reducer: str) -> Tensor:
    """The same values. Without their positions they take a single pass."""
    if out is not None or is_tracked(call.values):
        return extreme(call, out, reducer)[0]
    found = indexed.reduce_by_index(call.values, call.index, call.size, reducer)
    if not found.is_floating_point():
        return call.result(found.masked_fill_(found == _worst(found, reducer), 0))
    above, below = (torch.inf, 0.0) if reducer == "max" else (0.0, -torch.inf)
    return call.result(found.nan_to_num_(torch.nan, above, below))


def scatter_sum(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    """Adds the entries of `src` along `dim` into the slots that `index` names; see scatter."""
    call = Scatter(src, index, dim, out, dim_size)
    if out is None:
        return call.restored(call.sums(call.values), call.along)
    return out.add_(call.restored(call.sums(widened(call.values)), call.along))


scatter_add = scatter_sum


def scatter_mul(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    """The product of each slot's entries, or 1. It has first derivatives only."""
    call = Scatter(src, index, dim, out, dim_size)
    products = indexed.product_by_index(widened(call.values), call.index, call.size)
    return call.result(products) if out is None else out.mul_(call.restored(products, call.along))


def scatter_mean(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    """The mean of each slot's entries, or 0. `out` is added to the sum. Integers round down."""
    return mean(Scatter(src, index, dim, out, dim_size), out, "floor")


def scatter_min(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> tuple[Tensor, Tensor]:
    """As scatter_max, for the minimum."""
    return extreme(Scatter(src, index, dim, out, dim_size), out, "min")


def scatter_max(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> tuple[Tensor, Tensor]:
    """Each slot's maximum, and the first position along `dim` that has it.

    An empty slot gets 0, or keeps the value of `out`, and its position is src.size(dim).
    """
    return extreme(Scatter(src, index, dim, out, dim_size), out, "max")


def scatter(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Tensor:
    """Reduces the entries of `src` along `dim` into the slots that `index` names.

    `index` is broadcast to `src`. The result is combined into `out` if there is one. Otherwise it
    has `dim_size` slots, and without that the call waits to find the largest index.
    """
    require_choice("reduce", reduce, ("sum", "add", "mul", "mean", "min", "max"))
    if reduce in ("min", "max"):
        return extreme_values(Scatter(src, index, dim, out, dim_size), out, reduce)
    by_name = {"mul": scatter_mul, "mean": scatter_mean}
    return by_name.get(reduce, scatter_sum)(src, index, dim, out, dim_size)

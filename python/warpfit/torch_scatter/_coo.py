"""Reductions along the last axis of a sorted index. Here it need not be sorted."""

from torch import Tensor

from ..torch import _indexed as indexed
from ..torch._tensors import require_choice, require_tensors
from ._layouts import Slots, check_out, checked_dim
from ._scatter import Scatter, mean, scatter, scatter_max, scatter_min, scatter_sum


def _last_axis(index: Tensor) -> int:
    require_tensors(index=index)
    if index.dim() == 0:
        raise ValueError("index must have at least one axis")
    return index.dim() - 1


def segment_sum_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> Tensor:
    """scatter_sum along the last axis of `index`."""
    return scatter_sum(src, index, _last_axis(index), out, dim_size)


segment_add_coo = segment_sum_coo


def segment_mean_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> Tensor:
    """scatter_mean along the last axis of `index`, except that integers round toward 0."""
    return mean(Scatter(src, index, _last_axis(index), out, dim_size), out, "trunc")


def segment_min_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> tuple[Tensor, Tensor]:
    """scatter_min along the last axis of `index`."""
    return scatter_min(src, index, _last_axis(index), out, dim_size)


def segment_max_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> tuple[Tensor, Tensor]:
    """scatter_max along the last axis of `index`."""
    return scatter_max(src, index, _last_axis(index), out, dim_size)


def segment_coo(
    src: Tensor,
    index: Tensor,
    out: Tensor | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Tensor:
    """scatter along the last axis of `index`."""
    require_choice("reduce", reduce, ("sum", "add", "mean", "min", "max"))
    if reduce == "mean":
        return segment_mean_coo(src, index, out, dim_size)
    return scatter(src, index, _last_axis(index), out, dim_size, reduce)


def gather_coo(src: Tensor, index: Tensor, out: Tensor | None = None) -> Tensor:
    """The entries of `src` that `index` names, along its last axis."""
    dim = checked_dim(src, index, _last_axis(index))
    entries = index.shape[-1]
    if out is not None:
        check_out(out, src, dim, entries)
    slots = Slots((*src.shape[:dim], entries, *src.shape[dim + 1 :]), index, dim, src.shape[dim])
    taken = slots.restored(indexed.gather(slots.rows(src), slots.index), entries)
    return taken if out is None else out.copy_(taken)

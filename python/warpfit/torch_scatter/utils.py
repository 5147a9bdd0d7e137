"""The helper that torch_scatter's users import."""

from torch import Tensor


def broadcast(src: Tensor, other: Tensor, dim: int) -> Tensor:
    """`src` in the shape of `other`. A single axis lies along `dim`, and several are the first."""
    before = dim % other.dim() if src.dim() == 1 else 0
    after = other.dim() - before - src.dim()
    return src[(None,) * before + (...,) + (None,) * after].expand_as(other)

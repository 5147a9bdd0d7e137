"""The shapes, types and checks of tensors that both PyTorch modules use."""

from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor

from .._shapes import count


def wide_type(x: Tensor) -> torch.dtype:
    """The type that values are computed in: float32 for floating numbers of 16 bits."""
    return torch.float32 if x.is_floating_point() and x.element_size() == 2 else x.dtype


def widened(x: Tensor) -> Tensor:
    return x if wide_type(x) is x.dtype else x.float()


def rows_like(x: Tensor, rows: int, reducer: str = "sum") -> Tensor:
    """An empty result of that reducer, with the columns of `x`."""
    dtype = torch.int64 if reducer.startswith("arg") else x.dtype
    return x.new_empty((rows, *x.shape[1:]), dtype=dtype)


def per_row(column: Tensor, x: Tensor) -> Tensor:
    """One value for each row, in the shape that broadcasts over `x`."""
    return column if x.dim() == 1 else column.reshape(column.shape[0], *(1,) * (x.dim() - 1))


def require_tensors(**named: object) -> None:
    for name, given in named.items():
        if not isinstance(given, Tensor):
            raise TypeError(f"{name} must be a torch.Tensor, not {type(given).__name__}")


def require_integers(name: str, given: Tensor) -> None:
    if given.dtype is not torch.int64 and given.dtype is not torch.int32:
        raise TypeError(f"{name} must hold int32 or int64, not {given.dtype}")


def checked_count(name: str, given: Any) -> int:
    """A size that is being traced stays symbolic."""
    if isinstance(given, (int, torch.SymInt)) and given >= 0:
        return cast(int, given)
    return count(given, name)


def require_choice(name: str, given: str, choices: Sequence[str]) -> None:
    if given not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {given!r}")

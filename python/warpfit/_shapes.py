"""The shapes of arguments, and the arrays that results go to."""

import operator
from typing import Any, Literal, Protocol, TypeVar

from . import _native
from ._frameworks import Framework


class AnyArray(Protocol):
    """A numpy.ndarray, a cupy.ndarray or a torch.Tensor."""

    @property
    def shape(self) -> Any: ...


Array = TypeVar("Array", bound=AnyArray)
Indices = AnyArray | _native.IndexPlan
OutOfRange = Literal["raise", "skip", "clamp"]


def length(x: Any, name: str) -> int:
    """The size of an array's first axis, or of a plan."""
    try:
        size: int = x.shape[0]
    except (AttributeError, IndexError):
        if isinstance(x, _native.IndexPlan):
            return len(x)
        raise TypeError(f"{name} must be an array with at least one axis") from None
    return size


def matrix_shape(x: Any, name: str) -> tuple[int, int]:
    if len(getattr(x, "shape", ())) != 2:
        raise ValueError(f"{name} must be an array with two axes")
    return x.shape[0], x.shape[1]


def segments_in(offsets: Any) -> int:
    entries = length(offsets, "offsets")
    if entries == 0:
        raise ValueError("offsets is empty, but needs one entry more than there are segments")
    return entries - 1


def count(given: Any, name: str) -> int:
    try:
        number = operator.index(given)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(given).__name__}") from None
    if number < 0:
        raise ValueError(f"{name} is {number}, but must not be negative")
    return number


def rows_of_result(given: Any, out: Any, name: str) -> int:
    """A number of rows that the caller names, or that `out` has."""
    return length(out, "out") if given is None and out is not None else count(given, name)


def result(
    framework: Framework, like: Any, shape: tuple[int, ...], out: Any, dtype: str | None = None
) -> Any:
    """`out`, which must have that shape, or else a new array."""
    if out is None:
        return framework.empty(like, shape, dtype)
    if not isinstance(out, framework.array_type):
        raise framework.refuse(out, "out")
    given = tuple(out.shape)
    if given != shape:
        raise ValueError(f"out has the shape {given}, but the result has {shape}")
    return out


def pair(out: Any) -> tuple[Any, Any]:
    """The `out` of a call with two results."""
    if out is None:
        return None, None
    if not isinstance(out, tuple) or len(out) != 2:
        raise TypeError("out must be a tuple of two arrays")
    return out


def room(framework: Framework, like: Any, shape: tuple[int, ...], out: Any) -> Any:
    """For a result of at most that many rows. `out` may have any number."""
    rows = shape[0] if out is None else length(out, "out")
    return result(framework, like, (rows, *shape[1:]), out)


def filled(framework: Framework, written: Any, rows: int, out: Any) -> Any:
    """The first rows of what `room` gave. A new array does not keep the unused room alive."""
    if rows > written.shape[0]:
        raise ValueError(f"out has room for {written.shape[0]} entries, but needs {rows}")
    if out is None and rows < written.shape[0]:
        return framework.contiguous_copy(written[:rows])
    return written[:rows]


def repeatable(
    framework: Framework, indices: Any, rows: int, out_of_range: OutOfRange
) -> tuple[Any, OutOfRange]:
    """The indices of a scatter and their option: as a plan, if the bits have to repeat."""
    if framework.is_deterministic() and not isinstance(indices, _native.IndexPlan):
        return _native.make_plan(framework, indices, rows, False, True, out_of_range), "raise"
    return indices, out_of_range

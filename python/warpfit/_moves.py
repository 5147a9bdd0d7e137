"""Operations that move elements or rows of any type of up to 64 bits."""

from typing import Any, Literal

from . import _native
from ._frameworks import framework_of
from ._shapes import (
    AnyArray,
    Array,
    Indices,
    OutOfRange,
    count,
    filled,
    length,
    matrix_shape,
    pair,
    repeatable,
    result,
    room,
    rows_of_result,
    segments_in,
)


def gather(
    table: Array,
    indices: Indices,
    *,
    fill_with: float | None = None,
    out_of_range: Literal["raise", "clamp"] = "raise",
    out: Array | None = None,
) -> Array:
    """out[i] = table[indices[i]]. An index out of range gives `fill_with`, if there is one."""
    f = framework_of(table, "table")
    taken = result(f, table, (length(indices, "indices"), *table.shape[1:]), out)
    _native.gather(f, table, indices, taken, fill_with, out_of_range)
    return taken


def gather_lists(table: Array, lists: AnyArray, empty: float, *, out: Array | None = None) -> Array:
    """out[i, j] = table[lists[i, j]], or `empty` where that index is negative."""
    f = framework_of(table, "table")
    taken = result(f, table, matrix_shape(lists, "lists"), out)
    _native.gather_lists(f, table, lists, taken, empty)
    return taken


def scatter(
    values: Array, indices: Indices, out: Array, *, out_of_range: OutOfRange = "raise"
) -> Array:
    """Sets out[indices[i]] = values[i], and returns `out`.

    If an index repeats, any of its writers wins for each element. With a plan, the last one does.
    """
    f = framework_of(values, "values")
    rows = length(out, "out")
    indices, out_of_range = repeatable(f, indices, rows, out_of_range)
    _native.scatter(
        f, values, indices, result(f, values, (rows, *values.shape[1:]), out), out_of_range
    )
    return out


def scatter_lists(
    values: Array, lists: AnyArray, out: Array, *, out_of_range: OutOfRange = "raise"
) -> Array:
    """Sets out[lists[i, j]] = values[i] unless that index is negative, and returns `out`."""
    f = framework_of(values, "values")
    matrix_shape(lists, "lists")
    result(f, values, (length(out, "out"), *values.shape[1:]), out)
    _native.scatter_lists(f, values, lists, out, out_of_range)
    return out


def expand(
    values: Array, offsets: AnyArray, size: int | None = None, *, out: Array | None = None
) -> Array:
    """out[j] = values[s] for each position j of segment s. Outside the segments, a new result is 0.

    Without `size` or `out`, the call waits to read the last offset.
    """
    f = framework_of(values, "values")
    segments_in(offsets)
    if size is None and out is None:
        size = count(offsets[-1].item(), "the last offset")  # type: ignore[index]
    spread = result(f, values, (rows_of_result(size, out, "size"), *values.shape[1:]), out)
    _native.expand(f, values, offsets, spread)
    if out is None:
        _native.clear_margins(f, spread, offsets)
    return spread


def gather_segments(
    values: Array,
    offsets: AnyArray,
    indices: AnyArray,
    *,
    out_of_range: OutOfRange = "raise",
    out: tuple[Array, Array] | None = None,
) -> tuple[Array, Array]:
    """The segments indices[0], indices[1], ... of `values` one after another, and their offsets.

    Without `out`, the call waits to learn the size.
    """
    f = framework_of(values, "values")
    taken, given_ends = pair(out)
    ends = result(f, values, (length(indices, "indices") + 1,), given_ends, "int64")

    def take(to: Any) -> Any:
        _native.gather_segments(f, values, offsets, indices, to, ends, out_of_range)
        return to

    if taken is None:
        take(f.empty(values, (0,)))
        taken = f.empty(values, (max(int(ends[-1]), 0),))
    return take(taken), ends


def select(values: Array, mask: AnyArray, *, out: Array | None = None) -> Array:
    """values[mask], for a mask of bool. It waits, and returns the part of `out` that it fills."""
    f = framework_of(values, "values")
    kept = room(f, values, (length(values, "values"), *values.shape[1:]), out)
    return filled(f, kept, _native.select(f, values, mask, kept), out)


def index_plan(
    indices: AnyArray,
    table_size: int,
    *,
    use: Literal["both", "gather", "scatter"] = "both",
    out_of_range: OutOfRange = "raise",
) -> _native.IndexPlan:
    """Prepares indices for many calls of gather, scatter, scatter_reduce and reduce_by_index.

    Large gathers get faster, and floating sums repeat their bits.
    """
    if use not in ("both", "gather", "scatter"):
        raise ValueError(f"use must be one of 'both', 'gather', 'scatter', not {use!r}")
    f = framework_of(indices, "indices")
    rows = count(table_size, "table_size")
    return _native.make_plan(f, indices, rows, use != "scatter", use != "gather", out_of_range)

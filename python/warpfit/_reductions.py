"""Reductions, scans and the softmax."""

import functools
from collections.abc import Callable
from typing import Any, Literal

from . import _native
from ._frameworks import Framework, framework_of
from ._shapes import (
    AnyArray,
    Array,
    Indices,
    OutOfRange,
    count,
    length,
    matrix_shape,
    repeatable,
    result,
    rows_of_result,
    segments_in,
)

Reducer = Literal["sum", "min", "max", "mean", "argmin", "argmax", "product", "log_sum_exp"]

# The types that hold a type's values, from the narrowest.
_WIDER = {
    "float16": ("float32", "float64"),
    "bfloat16": ("float32", "float64"),
    "float32": ("float64",),
    "float64": (),
    "int32": ("int64", "float64"),
    "int64": ("float64",),
}


@functools.cache
def _types(reducer: str, given: str, wanted: str | None) -> tuple[str, str, str]:
    """The types that a kernel reads and writes, and that of the result."""
    compiled = _native.compiled_types(reducer)
    if given not in _WIDER:
        return given, given, given  # and the native call names the argument
    candidates = (given, *_WIDER[given])
    if reducer in ("argmin", "argmax"):
        return next(t for t in candidates if t in compiled), "int64", "int64"
    if given.startswith("int") and reducer in ("mean", "log_sum_exp"):
        candidates = ("float64",)
    if wanted is not None and wanted not in candidates:
        raise TypeError(f"out must hold {' or '.join(candidates)}, not {wanted}")
    final = wanted or candidates[0]
    working = next(t for t in candidates[candidates.index(final) :] if t in compiled)
    return working, working, final


def _reduced(
    framework: Framework,
    values: Any,
    reducer: str,
    shape: tuple[int, ...],
    out: Any,
    run: Callable[[Any, Any, str], None],
) -> Any:
    """Calls run(values, out, reducer), through a wider type if the reducer or `out` needs one."""
    if reducer == "sum" and out is None:
        run(values, out := framework.empty(values, shape), reducer)
        return out
    if not isinstance(reducer, str):
        raise TypeError(f"reducer must be a string, not {type(reducer).__name__}")
    given = framework.dtype_name(values)
    if reducer == "argmin" and given in ("float64", "int32", "int64"):
        # It is the argmax of the values in reverse order.
        values, reducer = (-values if given == "float64" else ~values), "argmax"
    wanted = None if out is None else framework.dtype_name(result(framework, values, shape, out))
    reads, writes, final = _types(reducer, given, wanted)
    source = values if reads == given else framework.converted(values, reads)
    if out is None:
        run(source, out := framework.empty(values, shape, writes), reducer)
        return out if writes == final else framework.converted(out, final)
    if writes == final:
        run(source, out, reducer)
    else:
        run(source, wide := framework.converted(out, writes), reducer)
        framework.assign(out, wide)
    return out


def _factors(framework: Framework, given: Any, name: str, table: Any) -> Any:
    """Weights or scores in the type that the table is computed in."""
    if not isinstance(given, framework.array_type):
        raise framework.refuse(given, name)
    dtype = framework.dtype_name(table)
    if dtype.startswith("int"):
        return given
    return framework.converted(given, "float64" if dtype == "float64" else "float32")


def _total_of(framework: Framework, values: Any, reducer: str, out: Any) -> Any:
    """A sum or product of a whole array of int32 gets 64 bits."""
    if out is None and reducer in ("sum", "product") and framework.dtype_name(values) == "int32":
        return framework.empty(values, (), "int64")
    return out


def reduce(
    values: Array, reducer: Reducer | Literal["exact_sum"] = "sum", *, out: Array | None = None
) -> Array:
    """The reduction of all values, as an array with no axes. It does not wait for the GPU."""
    f = framework_of(values, "values")
    if reducer == "exact_sum":
        _native.exact_sum(f, values, total := result(f, values, (), out))
        return total
    out = _total_of(f, values, reducer, out)
    if not values.shape:  # NumPy's arithmetic would make a scalar of it
        values = values.reshape(1)  # type: ignore[attr-defined]
    return _reduced(f, values, reducer, (), out, lambda v, o, r: _native.reduce(f, v, o, r))


def dot(x: Array, y: Array, *, out: Array | None = None) -> Array:
    """The sum of x[i] * y[i], as an array with no axes."""
    f = framework_of(x, "x")

    def run(wide: Any, total: Any, _: str) -> None:
        is_alike = wide is not x and getattr(y, "dtype", None) == getattr(x, "dtype", None)
        _native.dot(f, wide, f.converted(y, f.dtype_name(wide)) if is_alike else y, total)

    return _reduced(f, x, "sum", (), _total_of(f, x, "sum", out), run)


def reduce_segments(
    values: Array, offsets: AnyArray, reducer: Reducer = "sum", *, out: Array | None = None
) -> Array:
    """out[s] is the reduction of values[offsets[s]:offsets[s + 1]] along the first axis.

    An argmin or argmax counts from the start of its segment.
    """
    f = framework_of(values, "values")
    shape = (segments_in(offsets), *values.shape[1:])
    return _reduced(
        f,
        values,
        reducer,
        shape,
        out,
        lambda v, o, r: _native.reduce_segments(f, v, offsets, o, r),
    )


def _reduce_lines(matrix: Any, reducer: str, out: Any, are_rows: bool) -> Any:
    f = framework_of(matrix, "matrix")
    shape = (matrix_shape(matrix, "matrix")[0 if are_rows else 1],)
    return _reduced(
        f,
        matrix,
        reducer,
        shape,
        out,
        lambda m, o, r: _native.reduce_lines(f, m, o, r, are_rows),
    )


def reduce_each_row(matrix: Array, reducer: Reducer = "sum", *, out: Array | None = None) -> Array:
    """out[i] is the reduction of matrix[i]."""
    return _reduce_lines(matrix, reducer, out, are_rows=True)


def reduce_each_column(
    matrix: Array, reducer: Reducer = "sum", *, out: Array | None = None
) -> Array:
    """out[j] is the reduction of matrix[:, j]."""
    return _reduce_lines(matrix, reducer, out, are_rows=False)


def dot_each_row(
    a: Array,
    b: Array,
    *,
    a_indices: AnyArray | None = None,
    b_indices: AnyArray | None = None,
    heads: int | None = None,
    out: Array | None = None,
) -> Array:
    """out[i] is the product of the rows a[a_indices[i]] and b[b_indices[i]], which are not copied.

    Without indices, row i is taken. With `heads`, the result has a column for each equal share of
    the rows. `out` may be float32 for rows of 16 bits, and int64 for rows of int32.
    """
    f = framework_of(a, "a")
    dtype = f.dtype_name(a)
    left = f.arange(a, length(a, "a")) if a_indices is None else a_indices
    right = f.arange(a, length(b, "b")) if b_indices is None else b_indices
    shape = (length(left, "a_indices"), *(() if heads is None else (count(heads, "heads"),)))
    length(right, "b_indices")
    if dtype != "float32" or f.dtype_name(left) != f.dtype_name(right):
        left, right = (
            f.converted(i, "int64") if f.dtype_name(i) == "int32" else i for i in (left, right)
        )
    wide = {"float16": "float32", "bfloat16": "float32", "int32": "int64"}.get(dtype, dtype)
    if dtype == "int32":
        a, b = (f.converted(x, wide) if f.dtype_name(x) == dtype else x for x in (a, b))
    is_narrow = out is not None and f.dtype_name(result(f, a, shape, out)) == dtype != wide
    products = result(f, a, shape, None if is_narrow else out, wide)
    _native.dot_each_row(f, a, left, b, right, products)
    if is_narrow:
        f.assign(out, products)
    return f.converted(products, dtype) if out is None else out


def scan(
    values: Array, reducer: Reducer = "sum", *, exclusive: bool = False, out: Array | None = None
) -> Array:
    """out[i] is the reduction of values[:i + 1], or of values[:i] if `exclusive`."""
    f = framework_of(values, "values")
    return _reduced(
        f,
        values,
        reducer,
        tuple(values.shape),
        out,
        lambda v, o, r: _native.scan(f, v, None, o, r, exclusive),
    )


def scan_segments(
    values: Array,
    offsets: AnyArray,
    reducer: Reducer = "sum",
    *,
    exclusive: bool = False,
    out: Array | None = None,
) -> Array:
    """A scan that starts afresh in each segment. Outside the segments, a new result is 0."""
    f = framework_of(values, "values")
    segments_in(offsets)

    def run(source: Any, scanned: Any, how: str) -> None:
        _native.scan(f, source, offsets, scanned, how, exclusive)
        if out is None:
            _native.clear_margins(f, scanned, offsets)

    return _reduced(f, values, reducer, tuple(values.shape), out, run)


def softmax_segments(values: Array, offsets: AnyArray, *, out: Array | None = None) -> Array:
    """The softmax of each segment along the first axis. Outside the segments, a new result is 0."""
    f = framework_of(values, "values")
    segments_in(offsets)
    _native.softmax_segments(
        f, values, offsets, shares := result(f, values, tuple(values.shape), out)
    )
    if out is None:
        _native.clear_margins(f, shares, offsets)
    return shares


def gather_reduce(
    table: Array,
    indices: AnyArray,
    offsets: AnyArray,
    reducer: Reducer = "sum",
    *,
    weights: AnyArray | None = None,
    softmax_weights: AnyArray | None = None,
    log_totals: AnyArray | None = None,
    out_of_range: OutOfRange = "raise",
    out: Array | None = None,
) -> Array:
    """out[b] is the reduction of table[indices[offsets[b]:offsets[b + 1]]], which is not stored.

    A sum may have `weights`: one for each index, or a row with one for each head. With
    `softmax_weights` they are the softmax of those scores within each bag, which is attention.
    `log_totals` is then an output for each bag's log_sum_exp, in float32, or float64 for such a
    table. An argmin or argmax counts from the start of its bag.
    """
    f = framework_of(table, "table")
    bags = segments_in(offsets)
    if softmax_weights is None:
        if log_totals is not None:
            raise ValueError("log_totals goes with softmax_weights only")

        def run(rows: Any, reduced: Any, how: str) -> None:
            factors = None if weights is None else _factors(f, weights, "weights", rows)
            _native.gather_reduce(f, rows, indices, offsets, reduced, how, factors, out_of_range)

    else:
        if weights is not None or reducer != "sum":
            raise ValueError("softmax_weights goes with the reducer 'sum', and with no weights")

        def run(rows: Any, reduced: Any, how: str) -> None:
            scores = _factors(f, softmax_weights, "softmax_weights", rows)
            totals = (
                f.empty(scores, (bags, *scores.shape[1:])) if log_totals is None else log_totals
            )
            _native.attend(f, rows, indices, offsets, reduced, scores, totals, out_of_range)

    return _reduced(f, table, reducer, (bags, *table.shape[1:]), out, run)


def _reduce_groups(
    f: Framework,
    values: Any,
    indices: Any,
    rows: int,
    reducer: Reducer,
    out_of_range: OutOfRange,
    out: Any,
) -> Any:
    """reduce_by_index as bags, whose bits repeat. For one call, a plan would take longer."""
    entries = length(indices, "indices")
    if length(values, "values") != entries:
        raise ValueError(f"values has {values.shape[0]} entries, but indices has {entries}")
    dtype = "int32" if entries < 2**31 else "int64"
    order, offsets = f.empty(values, (entries,), dtype), f.empty(values, (rows + 1,), dtype)
    _native.group(f, indices, order, offsets, None, out_of_range)
    return gather_reduce(values, order, offsets, reducer, out=out)


def reduce_by_index(
    values: Array,
    indices: Indices,
    size: int | None = None,
    reducer: Reducer = "sum",
    *,
    out_of_range: OutOfRange = "raise",
    out: Array | None = None,
) -> Array:
    """out[k] is the reduction of values[indices == k], for k below `size` or the length of `out`.

    An argmin or argmax is a position in `values`.
    """
    f = framework_of(values, "values")
    rows = rows_of_result(size, out, "size")
    uses_atomics = reducer in ("sum", "min", "max", "mean")
    if uses_atomics and f.is_deterministic() and not isinstance(indices, _native.IndexPlan):
        return _reduce_groups(f, values, indices, rows, reducer, out_of_range, out)
    return _reduced(
        f,
        values,
        reducer,
        (rows, *values.shape[1:]),
        out,
        lambda v, o, r: _native.reduce_by_index(f, v, indices, o, r, out_of_range),
    )


def scatter_reduce(
    values: Array,
    indices: Indices,
    out: Array,
    reducer: Literal["sum", "min", "max"] = "sum",
    *,
    out_of_range: OutOfRange = "raise",
) -> Array:
    """Combines values[i] into what out[indices[i]] holds, and returns `out`."""
    f = framework_of(values, "values")
    rows = length(out, "out")
    indices, out_of_range = repeatable(f, indices, rows, out_of_range)
    return _reduced(
        f,
        values,
        reducer,
        (rows, *values.shape[1:]),
        out,
        lambda v, o, r: _native.scatter_reduce(f, v, indices, o, r, out_of_range),
    )

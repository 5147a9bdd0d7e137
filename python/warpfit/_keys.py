"""Operations that count, group, sort or look up keys."""

from typing import Any, overload

from . import _native
from ._frameworks import framework_of
from ._shapes import (
    AnyArray,
    Array,
    OutOfRange,
    count,
    filled,
    length,
    pair,
    result,
    room,
    rows_of_result,
    segments_in,
)


def factorize(
    keys: Array, *, ordered: bool = True, out: tuple[Array, Array] | None = None
) -> tuple[Array, Array]:
    """(ids, distinct), with distinct[ids[i]] == keys[i]. It waits for the number of keys.

    Ids follow the order of first appearance. If not `ordered` they come in any, which is faster.
    """
    f = framework_of(keys, "keys")
    shape = (length(keys, "keys"),)
    given_ids, given_distinct = pair(out)
    ids = result(f, keys, shape, given_ids, "int64")
    distinct = room(f, keys, shape, given_distinct)
    found = _native.factorize(f, keys, ids, distinct, ordered or f.is_deterministic())
    return ids, filled(f, distinct, found, given_distinct)


def histogram(
    indices: Array,
    size: int | None = None,
    *,
    out_of_range: OutOfRange = "raise",
    out: Array | None = None,
) -> Array:
    """out[k] is how many of the indices are k, for k below `size` or the length of `out`."""
    f = framework_of(indices, "indices")
    counts = result(f, indices, (rows_of_result(size, out, "size"),), out, "int64")
    _native.histogram(f, indices, counts, out_of_range)
    return counts


def make_offsets(lengths: Array, *, out: Array | None = None) -> Array:
    """out[s] is the sum of lengths[:s]. It has one entry more than `lengths`."""
    f = framework_of(lengths, "lengths")
    offsets = result(f, lengths, (length(lengths, "lengths") + 1,), out, "int64")
    _native.make_offsets(f, lengths, offsets)
    return offsets


def group(
    keys: Array,
    groups: int,
    *,
    carry: Array | None = None,
    places: bool = False,
    pad_to: int = 1,
    out_of_range: OutOfRange = "raise",
    out: tuple[Array, Array] | None = None,
) -> tuple[Array, Array]:
    """(order, offsets): the positions with key g are order[offsets[g]:offsets[g + 1]], rising.

    With `carry`, the first result is carry[order]. With `places` it is where each position goes,
    and every offset is a multiple of `pad_to`.
    """
    f = framework_of(keys, "keys")
    if (places and carry is not None) or (pad_to != 1 and not places):
        raise ValueError("pad_to goes with places only, and places does not go with carry")
    size = length(keys, "keys")
    given, given_offsets = pair(out)
    is_narrow = carry is None and isinstance(given, f.array_type) and f.dtype_name(given) == "int32"
    shape = (count(groups, "groups") + 1,)
    offsets = result(f, keys, shape, given_offsets, "int32" if is_narrow else "int64")
    if carry is None:
        first = result(f, keys, (size,), given, f.dtype_name(offsets))
        _native.group(f, keys, first, offsets, pad_to if places else None, out_of_range)
    else:
        first = _carried(f, carry, given)
        _native.group_carried(f, keys, carry, first, offsets, out_of_range)
    return first, offsets


def _carried(f: Any, carry: Any, out: Any) -> Any:
    if not isinstance(carry, f.array_type):
        raise f.refuse(carry, "carry")
    return result(f, carry, tuple(carry.shape), out)


def _sort(keys: Any, offsets: Any, carry: Any, descending: bool, out: Any) -> Any:
    f = framework_of(keys, "keys")
    given, given_carried = (out, None) if carry is None else pair(out)
    ordered = result(f, keys, tuple(keys.shape), given)
    carried = None if carry is None else _carried(f, carry, given_carried)
    if offsets is not None:  # outside all segments, a new result has the values that were given
        if given is None:
            f.assign(ordered, keys)
        if carry is not None and given_carried is None:
            f.assign(carried, carry)
    _native.sort(f, keys, offsets, ordered, carry, carried, descending)
    return ordered if carry is None else (ordered, carried)


@overload
def sort(keys: Array, *, descending: bool = ..., out: Array | None = ...) -> Array: ...
@overload
def sort(
    keys: Array, *, carry: Array, descending: bool = ..., out: tuple[Array, Array] | None = ...
) -> tuple[Array, Array]: ...
def sort(keys: Any, *, carry: Any = None, descending: bool = False, out: Any = None) -> Any:
    """The keys in stable order, with NaN above all. With `carry`, also that in the same order."""
    return _sort(keys, None, carry, descending, out)


@overload
def sort_segments(
    keys: Array, offsets: AnyArray, *, descending: bool = ..., out: Array | None = ...
) -> Array: ...
@overload
def sort_segments(
    keys: Array,
    offsets: AnyArray,
    *,
    carry: Array,
    descending: bool = ...,
    out: tuple[Array, Array] | None = ...,
) -> tuple[Array, Array]: ...
def sort_segments(
    keys: Any, offsets: Any, *, carry: Any = None, descending: bool = False, out: Any = None
) -> Any:
    """As sort, within each segment."""
    segments_in(offsets)
    return _sort(keys, offsets, carry, descending, out)


def _top_k(keys: Any, offsets: Any, shape: tuple[int, ...], ascending: bool, out: Any) -> Any:
    f = framework_of(keys, "keys")
    given, given_positions = pair(out)
    best = result(f, keys, shape, given)
    positions = result(f, keys, shape, given_positions, "int64")
    if given is None and (offsets is not None or shape[-1] > keys.shape[-1]):
        _native.fill(f, best, 0)
    _native.top_k(f, keys, offsets, best, positions, ascending)
    return best, positions


def top_k(
    keys: Array, k: int, *, ascending: bool = False, out: tuple[Array, Array] | None = None
) -> tuple[Array, Array]:
    """(best, positions): the k largest keys of an array, or of each row of a matrix.

    Ties go to the lowest position. Where keys run out, positions are -1 and a new `best` is 0.
    """
    framework_of(keys, "keys")
    if len(keys.shape) not in (1, 2):
        raise ValueError(f"keys must have one or two axes, not {len(keys.shape)}")
    return _top_k(keys, None, (*keys.shape[:-1], count(k, "k")), ascending, out)


def top_k_segments(
    keys: Array,
    offsets: AnyArray,
    k: int,
    *,
    ascending: bool = False,
    out: tuple[Array, Array] | None = None,
) -> tuple[Array, Array]:
    """As top_k, with a row for each segment. Positions count from the segment's start."""
    framework_of(keys, "keys")
    if len(keys.shape) != 1:
        raise ValueError(f"keys must have one axis, not {len(keys.shape)}")
    return _top_k(keys, offsets, (segments_in(offsets), count(k, "k")), ascending, out)


def search_sorted(
    keys: Array, values: Array, *, after: bool = False, out: Array | None = None
) -> Array:
    """How many of the sorted keys are below each value. With `after`, equal keys count too."""
    f = framework_of(values, "values")
    positions = result(f, values, tuple(values.shape), out, "int64")
    _native.search_sorted(f, keys, values, positions, after)
    return positions


def find_runs(keys: Array, *, out: tuple[Array, Array] | None = None) -> tuple[Array, Array]:
    """(distinct, offsets) of the runs of equal neighbours. It waits for their number."""
    f = framework_of(keys, "keys")
    given, given_offsets = pair(out)
    distinct = room(f, keys, (length(keys, "keys"),), given)
    offsets = result(f, keys, (distinct.shape[0] + 1,), given_offsets, "int64")
    runs = _native.find_runs(f, keys, distinct, offsets)
    return filled(f, distinct, runs, given), filled(f, offsets, runs + 1, given_offsets)


def key_table(keys: AnyArray) -> _native.KeyTable:
    """A hash table of the keys, for lookup. It owns what it needs."""
    return _native.make_key_table(framework_of(keys, "keys"), keys)


def lookup(table: _native.KeyTable, probes: Array, *, out: Array | None = None) -> Array:
    """The lowest position of each probe among the table's keys, or -1."""
    f = framework_of(probes, "probes")
    _native.lookup(
        f, probes, table, positions := result(f, probes, tuple(probes.shape), out, "int64")
    )
    return positions

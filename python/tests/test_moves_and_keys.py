"""The operations of `warpfit` that move rows, or that group, sort and look up keys."""

import numpy as np
import pytest

import warpfit

any_element = pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "int64", "complex64"])
any_key = pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32", "int64"])


@any_element
@pytest.mark.parametrize("columns", [(), (3,), (2, 2)])
def test_rows_move(kind, rng, dtype, columns):
    table, ids = rng.integers(0, 3, (6, *columns)).astype(dtype), rng.permutation(6)
    for indices in kind(ids), kind(ids, "int32"), warpfit.index_plan(kind(ids), 6):
        kind.same(warpfit.gather(kind(table), indices), table[ids])
        kind.same(warpfit.scatter(kind(table), indices, kind(table)), table[ids.argsort()])
    kind.same(warpfit.select(kind(table), kind(ids > 2)), table[ids > 2])
    kind.same(warpfit.expand(kind(table), warpfit.make_offsets(kind(ids))), table.repeat(ids, 0))
    carried, _ = warpfit.group(kind(ids % 2), 2, carry=kind(table))
    kind.same(carried, table[(ids % 2).argsort(kind="stable")])


def test_a_new_result_is_zero_outside_the_segments_and_out_is_left_alone(kind):
    values, offsets = kind([[7, 8]]), kind([1, 3])
    kind.same(warpfit.expand(values, offsets, 4), [[0, 0], [7, 8], [7, 8], [0, 0]])
    out = kind(np.full((4, 2), 9))
    kind.same(warpfit.expand(values, offsets, out=out), [[9, 9], [7, 8], [7, 8], [9, 9]])
    kind.same(warpfit.sort_segments(kind([9, 8, 7, 6]), offsets), [9, 7, 8, 6])
    keys = kind([9, 8, 7, 6])
    ordered, carried = warpfit.sort_segments(keys, offsets, carry=keys, out=(None, 0 * keys))
    kind.same(ordered, [9, 7, 8, 6])
    kind.same(carried, [0, 7, 8, 0])


def test_lists_and_fill_values(kind):
    table, lists = kind([10, 20, 30], "float16"), kind([[2, -1], [0, 1]])
    kind.same(warpfit.gather(table, kind([-1, 1, 7]), fill_with=0.5), [0.5, 20, 0.5])
    kind.same(warpfit.gather(table, kind([-1, 1, 7]), out_of_range="clamp"), [10, 20, 30])
    kind.same(warpfit.gather_lists(table, lists, -3), [[30, -3], [10, 20]])
    kind.same(warpfit.scatter_lists(kind([1, 2]), lists, kind([9, 9, 9, 9])), [2, 2, 1, 9])


def test_gather_segments(kind):
    text = kind(list(b"redgreenblue"), "uint8")
    taken, offsets = warpfit.gather_segments(text, kind([0, 3, 8, 12]), kind([2, 0], "int32"))
    kind.same(taken, list(b"bluered"))
    kind.same(offsets, [0, 4, 7])


def test_group_and_histogram(kind):
    keys = kind([2, 0, 2, 2])
    kind.same(warpfit.histogram(keys, 4), [1, 0, 3, 0])
    for got, wanted in zip(warpfit.group(keys, 3), ([1, 0, 2, 3], [0, 1, 1, 4]), strict=True):
        kind.same(got, wanted)
    places, offsets = warpfit.group(keys, 3, places=True, pad_to=2)
    kind.same(places, [2, 0, 3, 4])
    kind.same(offsets, [0, 2, 2, 6])


@any_key
@pytest.mark.parametrize("size", [0, 50, 20_000])
def test_order_and_lookup(kind, rng, dtype, size):
    keys = rng.integers(-20, 20, size).astype(dtype)
    order = keys.argsort(kind="stable")
    falling = (-keys).argsort(kind="stable")
    kind.same(warpfit.sort(kind(keys)), keys[order])
    kind.same(warpfit.sort(kind(keys), carry=kind(np.arange(size)), descending=True)[1], falling)
    halves = warpfit.sort_segments(kind(keys), kind([0, size // 2, size]))
    kind.same(halves, np.sort(keys.reshape(2, size // 2)).ravel())
    kind.same(warpfit.top_k(kind(keys), min(size, 5))[1], falling[:5])

    probes = np.arange(-22, 22).astype(dtype)
    found = warpfit.search_sorted(kind(keys[order]), kind(probes), after=True)
    kind.same(found, keys[order].searchsorted(probes, "right"))
    first = [next(iter(np.flatnonzero(keys == probe)), -1) for probe in probes]
    kind.same(warpfit.lookup(warpfit.key_table(kind(keys)), kind(probes)), first)

    distinct, starts, counts = np.unique(keys, return_index=True, return_counts=True)
    ids, in_order = warpfit.factorize(kind(keys))
    kind.same(in_order, keys[np.sort(starts)])
    kind.same(warpfit.gather(in_order, ids), keys)
    runs, offsets = warpfit.find_runs(kind(keys[order]))
    kind.same(runs, distinct)
    kind.same(offsets, [0, *counts.cumsum()])


def test_top_k_of_rows_and_segments(kind):
    kind.same(warpfit.top_k(kind([[4, 9, 6], [1, 1, 0]]), 2, ascending=True)[1], [[0, 2], [2, 0]])
    best, positions = warpfit.top_k_segments(kind([4, 9, 6, 5]), kind([0, 3, 4]), 2)
    kind.same(best, [[9, 6], [5, 0]])
    kind.same(positions, [[1, 2], [0, -1]])

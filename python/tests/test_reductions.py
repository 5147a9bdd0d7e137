"""The reductions of `warpfit`, against NumPy."""

import math

import numpy as np
import pytest

import warpfit

DTYPES = ["float16", "float32", "float64", "int32", "int64"]
REDUCERS = ["sum", "min", "max", "mean", "argmin", "argmax", "product", "log_sum_exp"]
every_case = pytest.mark.parametrize(
    ("dtype", "reducer"), [(dtype, reducer) for dtype in DTYPES for reducer in REDUCERS]
)
any_width = pytest.mark.parametrize("columns", [(), (3,), (2, 4)])
OFFSETS = np.array([1, 4, 4, 5, 12, 30, 39])


def drawn(rng, shape, dtype):
    """Small values, with ties, whose products fit every type."""
    return rng.choice([-2, -1, -1, 1, 1, 1, 1, 2], shape).astype(dtype)


def reduced(values, reducer, positions=None):
    """Along the first axis."""
    is_integer = values.dtype.kind == "i"
    if len(values) == 0:
        limits = np.iinfo(values.dtype) if is_integer else None
        empty = {
            "sum": 0,
            "min": limits.max if limits else np.inf,
            "max": limits.min if limits else -np.inf,
            "mean": np.nan,
            "product": 1,
            "log_sum_exp": -np.inf,
        }
        return np.full(values.shape[1:], empty.get(reducer, -1))
    wide = values.astype("int64" if is_integer else "float64")
    if reducer == "log_sum_exp":
        return np.log(np.exp(wide).sum(0))
    result = getattr(wide, "prod" if reducer == "product" else reducer)(0)
    return positions[result] if reducer.startswith("arg") and positions is not None else result


def of_segments(values, reducer):
    return np.stack(
        [reduced(values[a:b], reducer) for a, b in zip(OFFSETS, OFFSETS[1:], strict=False)]
    )


@every_case
@any_width
def test_segments_bags_and_indices(kind, rng, dtype, reducer, columns):
    values, ids = drawn(rng, (40, *columns), dtype), rng.integers(0, 6, 40)
    got = warpfit.reduce_segments(kind(values), kind(OFFSETS, "int32"), reducer)
    kind.same(got, of_segments(values, reducer))
    is_real = dtype.startswith("int") and reducer in ("mean", "log_sum_exp")
    assert kind.numpy(got).dtype == (
        "int64" if "arg" in reducer else "float64" if is_real else dtype
    )

    bags = warpfit.gather_reduce(kind(values), kind(ids * 5, "int32"), kind(OFFSETS), reducer)
    kind.same(bags, of_segments(values[ids * 5], reducer))

    wanted = [reduced(values[ids == k], reducer, np.flatnonzero(ids == k)) for k in range(7)]
    for indices in kind(ids), kind(ids, "int32"), warpfit.index_plan(kind(ids), 7):
        kind.same(warpfit.reduce_by_index(kind(values), indices, 7, reducer), np.stack(wanted))


@every_case
def test_arrays_lines_and_scans(kind, rng, dtype, reducer):
    values = drawn(rng, (5, 8), dtype)
    flat = values.ravel()
    kind.same(warpfit.reduce(kind(values), reducer), reduced(flat, reducer))
    kind.same(warpfit.reduce_each_column(kind(values), reducer), reduced(values, reducer))
    kind.same(warpfit.reduce_each_row(kind(values), reducer), reduced(values.T, reducer))
    kind.same(
        warpfit.scan(kind(flat), reducer), [reduced(flat[: i + 1], reducer) for i in range(40)]
    )

    wanted = [0] + [
        reduced(flat[a:i], reducer)
        for a, b in zip(OFFSETS, OFFSETS[1:], strict=False)
        for i in range(a, b)
    ]
    kind.same(
        warpfit.scan_segments(kind(flat), kind(OFFSETS), reducer, exclusive=True), [*wanted, 0]
    )


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("reducer", "at"), [("sum", np.add), ("min", np.minimum), ("max", np.maximum)]
)
def test_scatter_reduce_combines(kind, rng, dtype, reducer, at):
    values, ids, held = drawn(rng, (9, 2), dtype), rng.integers(0, 4, 9), drawn(rng, (6, 2), dtype)
    out = kind(held)
    assert warpfit.scatter_reduce(kind(values), kind(ids), out, reducer) is out
    at.at(held, ids, values)
    kind.same(out, held)


@pytest.mark.parametrize("dtype", DTYPES)
def test_products(kind, rng, dtype):
    a, b, i = drawn(rng, (5, 8), dtype), drawn(rng, (5, 8), dtype), rng.integers(0, 5, 9)
    kind.same(warpfit.dot(kind(a), kind(b)), (a * b).sum())
    kind.same(warpfit.dot_each_row(kind(a), kind(b)), (a * b).sum(1))
    by_head = warpfit.dot_each_row(
        kind(a), kind(b), a_indices=kind(i), b_indices=kind(4 - i, "int32"), heads=2
    )
    kind.same(by_head, (a[i] * b[4 - i]).reshape(9, 2, 4).sum(2))


@pytest.mark.parametrize("dtype", DTYPES[:3])
def test_weights_softmax_and_attention(kind, rng, dtype):
    table, ids = drawn(rng, (6, 2, 4), dtype), rng.integers(0, 6, 40)
    scores = drawn(rng, (40, 2), dtype)
    shares = np.zeros(scores.shape)
    for a, b in zip(OFFSETS, OFFSETS[1:], strict=False):
        powers = np.exp(scores[a:b].astype("float64"))
        shares[a:b] = powers / powers.sum(0)
    kind.same(warpfit.softmax_segments(kind(scores), kind(OFFSETS)), shares)

    bags = kind(table), kind(ids), kind(OFFSETS)
    wanted = of_segments(table[ids] * shares[..., None], "sum")
    kind.same(warpfit.gather_reduce(*bags, weights=kind(shares)), wanted)
    totals = kind(np.zeros((6, 2)), np.promote_types(dtype, "float32"))
    kind.same(warpfit.gather_reduce(*bags, softmax_weights=kind(scores), log_totals=totals), wanted)
    kind.same(totals, of_segments(scores, "log_sum_exp"))


def test_indices_may_be_skipped_or_clamped(kind):
    values, ids = kind([1, 2, 4], "float32"), kind([-1, 1, 9])
    kind.same(warpfit.reduce_by_index(values, ids, 2, out_of_range="skip"), [0, 2])
    kind.same(warpfit.reduce_by_index(values, ids, 2, out_of_range="clamp"), [1, 6])
    kind.same(warpfit.gather_reduce(values, ids, kind([0, 3]), "mean", out_of_range="skip"), [2])


def test_sums_keep_their_digits(kind):
    large = kind([2**31 - 1] * 4, "int32")
    kind.same(warpfit.reduce(large), 2**33 - 4)
    kind.same(warpfit.reduce_segments(large, kind([0, 4]), out=kind([0])), [2**33 - 4])
    kind.same(warpfit.reduce(kind([60000] * 4, "float16"), "mean"), 60000)
    values = [1e30, 1.0, -1e30, 1e-3]
    assert kind.numpy(warpfit.reduce(kind(values), "exact_sum")) == math.fsum(values)


def test_argmin_finds_the_first_nan_and_the_lowest_integer(kind):
    kind.same(warpfit.reduce(kind([1, np.nan, -np.inf, np.nan]), "argmin"), 1)
    kind.same(warpfit.reduce(kind([0, -(2**63), -(2**63)]), "argmin"), 1)


@pytest.mark.parametrize("dtype", DTYPES)
def test_streaming(kind, rng, dtype):
    x, y = drawn(rng, (3, 4), dtype), drawn(rng, (3, 4), dtype)
    kind.same(warpfit.scale(3, kind(x)), 3 * x)
    kind.same(warpfit.add(kind(x), kind(y)), x + y)
    kind.same(warpfit.triad(kind(x), 3, kind(y)), x + 3 * y)
    kind.same(warpfit.nstream(kind(x), 3, kind(y), kind(y)), x + 4 * y)
    kind.same(warpfit.copy(kind(x)), x)
    kind.same(warpfit.fill(kind(x), -7), np.full((3, 4), -7))


def test_large_skewed_input(kind, rng):
    ids = (100_000 ** rng.random(3_000_000)).astype("int64") - 1
    values = rng.integers(0, 3, len(ids)).astype("float32")
    kind.same(
        warpfit.reduce_by_index(kind(values), kind(ids), 100_000), np.bincount(ids, values, 100_000)
    )

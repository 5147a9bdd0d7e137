"""Strides, bad arguments and bad indices."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import warpfit


def broadcast(x, shape):
    return x.expand(shape) if isinstance(x, torch.Tensor) else np.broadcast_to(x, shape)


def test_any_strides_are_read_as_if_contiguous(kind, rng):
    block, ids = rng.random((6, 4, 6)).astype("float32"), rng.integers(0, 3, 10)
    views = [
        lambda x: x[::2],
        lambda x: x[:, 1, 2],
        lambda x: x[:, 1, 2:3],
        lambda x: x[:, 1, :4],
        lambda x: x[:, :, 1],
        lambda x: x[:, 1:3, ::2],
        lambda x: x[:, 0].T,
        lambda x: broadcast(x[0, 0], (5, 6)),
    ]
    for view in views:
        table, indices = view(kind(block)), kind(ids)[::2]
        kind.same(warpfit.gather(table, indices), view(block)[ids[::2]])
        total = warpfit.gather_reduce(table, indices, kind([0, 5]))
        kind.same(total, [view(block)[ids[::2]].sum(0)])
    kind.same(warpfit.histogram(broadcast(kind([2]), (7,)), 3), [0, 0, 7])


def test_a_strided_output_gets_only_its_own_elements(kind):
    memory = kind(np.full(8, 9), "float32")
    warpfit.scatter_reduce(kind([1, 2], "float32"), kind([1, 1]), memory[::4])
    kind.same(memory, [9, 9, 9, 9, 12, 9, 9, 9])
    matrix = kind(np.zeros((2, 3)))
    warpfit.gather(kind([[1.0, 2.0], [3.0, 4.0]]), kind([1, 0]), out=matrix[:, 1:].T)
    kind.same(matrix, [[0, 3, 1], [0, 4, 2]])


def test_numpys_unusual_arrays():
    values = np.arange(4.0)
    packed = np.zeros(4, [("flag", "i1"), ("value", "f8")])
    packed["value"] = values
    frozen = np.frombuffer(values.tobytes())
    for array in values[::-1].copy()[::-1], values.astype(">f8"), packed["value"], frozen:
        assert warpfit.scan(array).tolist() == [0, 1, 3, 6]
    pairs = np.ones(3, [("flag", "f4"), ("value", "c8")])["value"]
    assert (
        warpfit.copy(pairs).tolist() == [1, 1, 1] and warpfit.reduce(np.array(3.0), "argmin") == 0
    )
    warpfit.scan(values, out=packed["value"])
    assert packed["value"].tolist() == [0, 1, 3, 6]
    with pytest.raises(ValueError, match="out is read-only"):
        warpfit.scan(values, out=frozen)
    with pytest.raises(TypeError, match="values is a masked array"):
        warpfit.reduce(np.ma.masked_less(values, 2))
    with pytest.raises(TypeError, match="values must hold numbers"):
        warpfit.reduce(np.array(["a"]))


def test_pytorchs_unusual_tensors(device):
    negated = torch.tensor([2j], device=device).conj().imag
    assert negated.is_neg() and warpfit.reduce(negated).item() == -2
    assert warpfit.copy(torch.tensor([2j], device=device).conj()).item() == -2j
    halves = torch.full((300,), 1.0, dtype=torch.bfloat16, device=device)
    assert warpfit.reduce(halves).item() == 300 and warpfit.reduce(halves, "argmin").item() == 0
    with pytest.raises(TypeError, match="values must be a dense tensor"):
        warpfit.reduce(halves.to_sparse())


def test_no_derivative_is_lost(device):
    x = torch.ones(2, device=device, requires_grad=True)
    with pytest.raises(ValueError, match="values has a derivative"):
        warpfit.reduce(x, "max")
    with (
        torch.autograd.forward_ad.dual_level(),
        pytest.raises(ValueError, match="has a derivative"),
    ):
        warpfit.reduce(torch.autograd.forward_ad.make_dual(x.detach(), torch.ones_like(x)))
    factor = torch.ones(2, device=device)
    y = (x * factor).sum()
    warpfit.fill(factor, 5)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.backward()


BAD_CALLS = [
    (TypeError, "s must not be None", lambda x, i: warpfit.nstream(x, None, x, x)),
    (ValueError, "s does not fit int64", lambda x, i: warpfit.scale(0.5, i)),
    (TypeError, "table must be an array", lambda x, i: warpfit.gather([1, 2], i)),
    (TypeError, "indices must be an array", lambda x, i: warpfit.gather(x, [1])),
    (TypeError, "indices must hold int32 or int64, not float32", lambda x, i: warpfit.gather(x, x)),
    (ValueError, "indices must have one axis, not 2", lambda x, i: warpfit.gather(x, i[None])),
    (ValueError, r"out has the shape \(3,\)", lambda x, i: warpfit.gather(x, i, out=x)),
    (TypeError, "out must hold float32, not int64", lambda x, i: warpfit.gather(x, i, out=i)),
    (ValueError, "out at .* overlaps table", lambda x, i: warpfit.gather(x, i, out=x[:2])),
    (ValueError, "values has 3 entries", lambda x, i: warpfit.reduce_by_index(x, i, 4)),
    (ValueError, "size is -1", lambda x, i: warpfit.reduce_by_index(x, i, -1)),
    (TypeError, "size must be an integer", lambda x, i: warpfit.histogram(i)),
    (ValueError, "reducer must be one of 'sum'", lambda x, i: warpfit.reduce(x, "total")),
    (
        ValueError,
        "reducer must be 'sum', 'min'",
        lambda x, i: warpfit.scatter_reduce(x, i, x, "mean"),
    ),
    (
        ValueError,
        "out_of_range must be one of",
        lambda x, i: warpfit.histogram(i, 2, out_of_range=""),
    ),
    (ValueError, "offsets is empty", lambda x, i: warpfit.reduce_segments(x, i[:0])),
    (TypeError, "values must hold float32 or", lambda x, i: warpfit.reduce(x > 0, "max")),
    (TypeError, "values must hold floating", lambda x, i: warpfit.softmax_segments(i, i)),
    (ValueError, "fill_with does not fit int64", lambda x, i: warpfit.gather(i, i, fill_with=2.5)),
    (ValueError, "out has room for 1", lambda x, i: warpfit.select(x, x > 0, out=(x + 1)[:1])),
    (TypeError, "table must be made by warpfit.key_table", lambda x, i: warpfit.lookup(i, i)),
]


@pytest.mark.parametrize(("error", "message", "call"), BAD_CALLS)
def test_a_bad_argument_is_named(kind, error, message, call):
    with pytest.raises(error, match=message):
        call(kind([1, 2, 3], "float32"), kind([0, 1]))


def test_frameworks_do_not_mix():
    with pytest.raises(TypeError, match="indices must be a torch.Tensor"):
        warpfit.gather(torch.ones(2), np.array([0]))


def test_devices_do_not_mix(gpu):
    with pytest.raises(ValueError, match="indices is on the CPU, but table is on GPU 0"):
        warpfit.gather(torch.ones(2, device=gpu), torch.tensor([0]))


def test_a_bad_index_is_raised_once(kind):
    with pytest.raises(IndexError, match=r"warpfit.gather: indices\[1\] is 3"):
        warpfit.gather(kind([1, 2, 3]), kind([0, 3]))
        warpfit.synchronize()
    warpfit.synchronize()
    kind.same(warpfit.gather(kind([1, 2, 3]), kind([2])), [3])


def run_python(program, **environment):
    return subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=200,
    )


def test_it_imports_no_framework():
    ran = run_python("import sys, warpfit; print({'torch', 'numpy', 'cupy'} & set(sys.modules))")
    assert ran.stdout == "set()\n", ran.stderr


def test_a_forked_worker_can_compute(device):
    ran = run_python(f"""
import multiprocessing, numpy, torch, warpfit
def total(size): return float(warpfit.reduce(numpy.ones(size)))
warpfit.reduce(torch.ones(10**6, device="{device}"))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(total(10**6), pool.apply(total, [10**6]))
""")
    assert ran.stdout == "1000000.0 1000000.0\n", ran.stderr


def test_a_worker_may_import_it_after_the_fork():
    ran = run_python(
        """
import multiprocessing, numpy, torch
def total(size):
    import warpfit
    return float(warpfit.reduce(numpy.ones(size)))
torch.ones(10**7).exp()  # starts the threads of OpenMP, which the child does not get
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(total, [10**7]).get(60))
""",
        OMP_NUM_THREADS="2",
    )
    assert ran.stdout == "10000000.0\n", ran.stderr


@pytest.mark.parametrize(("blocking", "printed"), [("0", "returned\n"), ("1", "")])
def test_a_bad_index_is_raised_at_exit_or_at_once(gpu, blocking, printed):
    ran = run_python(
        "import torch, warpfit; warpfit.histogram(torch.tensor([5]).cuda(), 2); print('returned')",
        WARPFIT_LAUNCH_BLOCKING=blocking,
    )
    assert ran.stdout == printed
    assert "IndexError: warpfit.histogram: indices[0] is 5" in ran.stderr

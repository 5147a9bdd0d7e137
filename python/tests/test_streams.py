"""Streams, memory, threads and CUDA graphs."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import warpfit
from warpfit.torch import Graph, embedding_bag, segment_softmax
from warpfit.torch_scatter import scatter_max, scatter_sum


def test_a_call_follows_the_work_on_the_current_stream(gpu):
    x = torch.zeros(1000, device=gpu)
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        warpfit.reduce(x)  # the first call on a stream may wait
        torch.cuda.synchronize()
        torch.cuda._sleep(200_000_000)
        x.fill_(2)
        total = warpfit.reduce(x)
        assert not side.query()
        assert total.item() == 2000


def test_a_call_follows_the_work_on_cupys_stream(cupy):
    program = """extern "C" __global__ void late(float* x) {
      for (long long end = clock64() + 100000000; clock64() < end;) {}
      x[0] = 2;
    }"""
    late = cupy.RawKernel(program, "late")
    for _ in range(3):  # each stream is dropped, and its context with it
        with cupy.cuda.Stream(non_blocking=True):
            x = cupy.zeros(4, "float32")
            warpfit.reduce(x)
            late((1,), (1,), (x,))
            assert warpfit.reduce(x).item() == 2


def test_a_bad_index_is_raised_on_another_stream(gpu):
    x = torch.ones(3, device=gpu)
    with torch.cuda.stream(torch.cuda.Stream()):
        warpfit.gather(x, torch.tensor([3], device=gpu))
    torch.cuda.synchronize()
    with pytest.raises(IndexError, match="warpfit.gather"):
        warpfit.reduce(x)
    assert warpfit.reduce(x).item() == 3


def test_scratch_is_borrowed_from_pytorch(gpu):
    keys = torch.randint(1000, (1 << 22,), device=gpu)
    ordered = torch.empty_like(keys)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    warpfit.sort(keys, out=ordered)
    assert torch.cuda.max_memory_allocated() >= before + keys.nbytes
    assert torch.cuda.memory_allocated() == before
    assert torch.equal(ordered, keys.sort().values)


def test_threads_share_a_stream(device):
    keys = torch.randint(1000, (1 << 19,), device=device)
    wanted = keys.argsort(stable=True)
    with ThreadPoolExecutor(4) as pool:
        orders = pool.map(lambda _: warpfit.group(keys, 1000)[0], range(16))
        assert all(torch.equal(order, wanted) for order in orders)


@pytest.mark.parametrize("edges", [500, 2_000_000])
def test_a_training_step_replays_in_a_cuda_graph(gpu, edges):
    nodes = edges // 10
    ends = torch.randint(nodes, (2, edges), device=gpu)
    offsets = torch.arange(0, edges + 1, 10, device=gpu)
    x = torch.randn(nodes, 8, device=gpu, requires_grad=True)

    def step():
        scores = segment_softmax(x[ends[0], 0], offsets)
        y = Graph(ends, nodes).attend(x, scores) + embedding_bag(ends[0], x, offsets[:-1])
        y = y + scatter_max(x[ends[0]], ends[1], 0, dim_size=nodes)[0]
        return y.detach(), torch.autograd.grad(y.square().sum(), x)[0]

    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        replayed = step()
    for _ in range(2):
        ends.copy_(torch.randint_like(ends, nodes))
        noise = torch.full((edges * 8,), torch.nan, device=gpu)  # in any memory that was given back
        graph.replay()
        torch.testing.assert_close(replayed, step(), rtol=1e-3, atol=1e-3)
        assert noise.isnan().all()


def test_cupy_captures_a_call(cupy):
    keys, ordered = cupy.arange(1 << 20)[::-1].copy(), cupy.zeros(1 << 20, "int64")
    cupy.cuda.runtime.deviceSynchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        warpfit.sort(keys, out=ordered)
        graph = stream.end_capture()
        keys += 5
        graph.launch()
        assert (ordered == cupy.arange(1 << 20) + 5).all()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("columns", [(), (16,)])
def test_bits_repeat_in_deterministic_mode(device, dtype, columns):
    ids = (50 ** torch.rand(200_000, device=device)).long()
    x = torch.randn(len(ids), *columns, device=device, dtype=dtype)
    torch.use_deterministic_algorithms(True)
    try:
        first, *others = (scatter_sum(x, ids, 0, dim_size=51) for _ in range(5))
        last = warpfit.scatter(x, ids, torch.zeros_like(first))
    finally:
        torch.use_deterministic_algorithms(False)
    assert all(torch.equal(first, other) for other in others)
    wanted = torch.zeros_like(first, dtype=torch.float64).index_add(0, ids, x.double())
    torch.testing.assert_close(first, wanted.to(dtype), rtol=1e-2, atol=1e-2)
    assert torch.equal(last[1], x[ids == 1][-1])

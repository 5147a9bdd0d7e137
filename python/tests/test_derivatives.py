"""Results and derivatives against plain PyTorch: eagerly, under torch.func, and compiled."""

import functools

import pytest
import torch
from torch.autograd import forward_ad
from torch.testing import assert_close
from twins import EDGES, NODES, TWINS, Problem

import warpfit.torch_scatter as ts
from warpfit.torch import Graph, embedding_bag, segment_softmax

every_twin = pytest.mark.parametrize("name", TWINS)


def prepared(name, device, dtype=torch.float64):
    twin, problem = TWINS[name], Problem(device, dtype)
    inputs = tuple(problem.drawn(shape).requires_grad_() for shape in twin.shapes)
    return functools.partial(twin.ours, problem), functools.partial(twin.theirs, problem), inputs


def with_gradients(f, inputs):
    y = f(*inputs)
    weights = torch.arange(y.numel(), device=y.device).view(y.shape) % 3 - 1
    return y, *torch.autograd.grad(y, inputs, weights.to(y.dtype))


@every_twin
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_results_and_gradients(device, name, dtype):
    ours, theirs, inputs = prepared(name, device, dtype)
    wanted = with_gradients(theirs, [x.detach().double().requires_grad_() for x in inputs])
    tolerance = max(8 * torch.finfo(dtype).eps, 1e-9)
    close = functools.partial(assert_close, rtol=tolerance, atol=tolerance)
    close(with_gradients(ours, inputs), [x.to(dtype) for x in wanted])
    with torch.no_grad():
        close(ours(*inputs), wanted[0].to(dtype))


@every_twin
def test_against_finite_differences(device, name):
    ours, _, inputs = prepared(name, device)
    options = {"nondet_tol": 1e-12, "fast_mode": True}
    assert torch.autograd.gradcheck(ours, inputs, check_forward_ad=True, **options)
    if TWINS[name].has_second_derivative:
        assert torch.autograd.gradgradcheck(ours, inputs, check_fwd_over_rev=True, **options)
    else:
        with pytest.raises(NotImplementedError, match="no derivative"):
            torch.autograd.gradgradcheck(ours, inputs, **options)


@every_twin
def test_under_torch_func(device, name):
    ours, theirs, inputs = prepared(name, device)
    each = tuple(range(len(inputs)))
    wanted = torch.autograd.functional.jacobian(theirs, inputs)
    assert_close(torch.func.jacrev(ours, each)(*inputs), wanted)
    assert_close(torch.func.jacfwd(ours, each)(*inputs), wanted)
    batches = [torch.stack([x, 1 - x], 1) for x in inputs]
    assert_close(torch.vmap(ours, 1)(*batches)[1], theirs(*(1 - x for x in inputs)))
    if TWINS[name].has_second_derivative:
        wanted = torch.autograd.functional.hessian(lambda *x: theirs(*x).sin().sum(), inputs)
        assert_close(torch.func.hessian(lambda *x: ours(*x).sin().sum(), each)(*inputs), wanted)
        forward = torch.func.jacfwd(lambda *x: ours(*x).sin().sum(), each)
        assert_close(torch.func.jacfwd(forward, each)(*inputs), wanted)


def test_linearize(device):
    ours, theirs, (x,) = prepared("scatter_sum", device)
    _, linear = torch.func.linearize(ours, x.detach())
    assert_close(linear(x.detach()), theirs(x))


@pytest.mark.parametrize("name", [name for name in TWINS if name != "gather_csr"])
def test_it_traces_whole(device, name):
    ours, theirs, inputs = prepared(name, device)
    torch.compiler.reset()
    compiled = torch.compile(lambda *x: ours(*x), fullgraph=True, dynamic=True, backend="aot_eager")
    assert_close(with_gradients(compiled, inputs), with_gradients(theirs, inputs))


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_forward_derivatives_when_compiled(device, backend):
    ours, theirs, (x,) = prepared("scatter_sum", device)
    x, tangent = x.detach(), torch.randn_like(x)

    def by_duals():
        with forward_ad.dual_level():
            return forward_ad.unpack_dual(ours(forward_ad.make_dual(x, tangent))).tangent

    for f in by_duals, lambda: torch.func.jvp(ours, (x,), (tangent,))[1]:
        torch.compiler.reset()
        assert_close(torch.compile(f, fullgraph=True, backend=backend)(), theirs(tangent))


def model(x, edge_index):
    nodes = x.shape[0]
    scores = ts.gather_coo(x[:, 0], edge_index[0])
    y = Graph(edge_index, nodes).attend(x, scores).tanh()
    y = y + ts.scatter_mean(y[edge_index[0]], edge_index[1], 0, dim_size=nodes)
    return y.square().sum() + embedding_bag(edge_index, y).sum()


def test_one_compilation_serves_all_sizes(device):
    torch.compiler.reset()
    backend = "inductor" if device == "cuda" else "aot_eager"
    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend=backend)
    with torch._dynamo.config.patch(error_on_recompile=True):
        for nodes in 30, 70, 200:
            edges = torch.randint(nodes, (2, 9 * nodes + 1), device=device)
            x = torch.randn(nodes, 8, device=device, requires_grad=True)
            got, wanted = (torch.autograd.grad(f(x, edges), x) for f in (compiled, model))
            assert_close(got, wanted, rtol=1e-3, atol=1e-3)


def test_compiled_with_cuda_graphs(gpu):
    torch.compiler.reset()
    torch._dynamo.utils.counters.clear()
    compiled = torch.compile(model, fullgraph=True, mode="reduce-overhead")
    for _ in range(5):
        torch.compiler.cudagraph_mark_step_begin()
        edges = torch.randint(50_000, (2, 1_000_000), device=gpu)
        x = torch.randn(50_000, 8, device=gpu, requires_grad=True)
        got, wanted = (torch.autograd.grad(f(x, edges), x)[0].clone() for f in (compiled, model))
        assert_close(got, wanted, rtol=1e-3, atol=1e-3)
    assert torch._dynamo.utils.counters["inductor"]["cudagraph_skips"] == 0


def test_opcheck(device):
    p = Problem(device)
    x, e = p.drawn((NODES, 4)).requires_grad_(), p.drawn((EDGES, 2)).requires_grad_()
    bags, kept = p.graph._bags, (p.sources, p.offsets, None, None, None, None, False)
    calls = [
        ("gather", x, p.sources),
        ("sum_by_index", e, p.targets, NODES),
        ("reduce_by_index", e.detach(), p.targets, NODES, "argmax"),
        ("histogram", p.targets, NODES),
        ("product_by_index", e, p.targets, NODES),
        ("product_of_others", e.detach(), p.targets, NODES),
        ("sum_segments", e, p.offsets),
        ("expand", x, p.offsets, EDGES),
        ("reduce_segments", e.detach(), p.offsets, "min"),
        ("softmax_segments", e, p.offsets, True),
        ("permute", e, p.graph._order, p.graph._inverse),
        ("complete_offsets", p.offsets, EDGES, False),
        ("compress", p.targets, p.sources, NODES, NODES),
        ("transpose", p.sources, p.offsets, NODES, True),
        ("aggregate", x, e, *bags),
        ("aggregate", x, None, *kept),
        ("products", x, p.drawn((NODES, 4)), 2, *bags),
        ("attend", x, e, *bags),
        ("reduce_bags", x.detach(), p.sources, p.offsets, "max", False),
    ]
    assert {name for name, *_ in calls} == set(torch.ops.warpfit)
    for name, *arguments in calls:
        torch.library.opcheck(getattr(torch.ops.warpfit, name).default, tuple(arguments))


def test_autocast(device):
    p = Problem(device, torch.float32)
    x, w = p.drawn((NODES, 4)).requires_grad_(), p.drawn((EDGES,)).requires_grad_()

    def layer(x, w):
        y = x @ torch.eye(4, device=device)
        return p.graph.attend(y, w) + p.graph.aggregate(
            y, segment_softmax(w.to(y.dtype), p.offsets)
        )

    wanted = with_gradients(layer, (x, w))
    with torch.autocast(device, torch.bfloat16):
        got = with_gradients(layer, (x, w))
        shares = segment_softmax(w.bfloat16(), p.offsets)
        assert shares.dtype == w.bfloat16().softmax(0).dtype
    assert [each.dtype for each in got] == [torch.bfloat16, torch.float32, torch.float32]
    assert_close(got, wanted, rtol=0.05, atol=0.05, check_dtype=False)

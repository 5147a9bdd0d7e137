"""The options and the edges of warpfit.torch."""

import contextlib

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import warpfit
from warpfit.torch import Graph, embedding_bag, segment_softmax

OPTIONS = [
    {},
    {"include_last_offset": True},
    {"padding_idx": -2},
    {"max_norm": 1.0, "norm_type": 1},
    {"sparse": True, "padding_idx": 1},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
@pytest.mark.parametrize("dtype", [torch.int32, torch.int64])
def test_embedding_bag_is_pytorchs(device, options, mode, dtype):
    if mode == "max":
        options = {name: value for name, value in options.items() if name != "sparse"}
    ids = torch.tensor([3, 3, 1, 0, 4, 2, 3, 3], dtype=dtype, device=device)
    offsets = torch.tensor([0, 2, 2, 6, 8], dtype=dtype, device=device)
    table = torch.randn(5, 3, device=device)
    for given in (ids, offsets), (ids.view(4, 2), None):
        results = []
        for f in embedding_bag, torch.nn.functional.embedding_bag:
            if given[1] is None:
                options = options | {"include_last_offset": False}
            weight = table.clone().requires_grad_()
            y = f(given[0], weight, given[1], mode=mode, **options)
            y.square().sum().backward()
            results.append((y, weight, weight.grad.to_dense(), weight.grad.is_sparse))
        assert_close(*results)


def test_gradients_scale_by_frequency(device):
    weight = torch.ones(3, 1, device=device, requires_grad=True)
    ids = torch.tensor([[2, 2], [0, 2]], device=device)
    embedding_bag(ids, weight, mode="sum", scale_grad_by_freq=True).sum().backward()
    assert_close(weight.grad.flatten().tolist(), [1.0, 0.0, 1.0])


def test_entries_after_the_last_bag_have_no_gradient(device):
    weight = torch.ones(3, 2, device=device, requires_grad=True)
    factors = torch.ones(3, device=device, requires_grad=True)
    ids, offsets = torch.tensor([0, 1, 2], device=device), torch.tensor([0, 2], device=device)
    for given in None, factors:
        y = embedding_bag(
            ids, weight, offsets, mode="sum", per_sample_weights=given, include_last_offset=True
        )
        y.sum().backward()
    assert weight.grad[:, 0].tolist() == [2, 2, 0] and factors.grad.tolist() == [2, 2, 0]


def test_entries_after_the_last_bag_have_second_derivatives(device):
    ids, offsets = torch.arange(4, device=device), torch.tensor([0, 2, 3], device=device)
    inputs = [torch.randn(s, device=device).double().requires_grad_() for s in ((4, 2), 4)]
    options = {"mode": "sum", "include_last_offset": True}
    assert torch.autograd.gradgradcheck(
        lambda x, w: embedding_bag(ids, x, offsets, per_sample_weights=w, **options), inputs
    )


def test_the_first_bag_starts_at_zero_on_a_gpu(gpu):
    arguments = (
        torch.arange(4, device=gpu),
        torch.randn(4, 2, device=gpu),
        torch.tensor([1, 3], device=gpu),
    )
    assert_close(embedding_bag(*arguments), torch.nn.functional.embedding_bag(*arguments))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_the_gradients_of_attention_keep_their_digits(device, dtype):
    """The scores are a mask, and the rows are large and close together."""
    graph = Graph(torch.tensor([[0, 1, 2, 3], [0, 0, 0, 0]], device=device), (4, 1))
    x = (torch.arange(100, 104, device=device).to(dtype)[:, None].repeat(1, 64)).requires_grad_()
    scores = torch.full((4,), -1e9, device=device, requires_grad=True)
    (32 * graph.attend(x, scores)).sum().backward()
    assert_close(x.grad, torch.full_like(x, 8))
    assert_close(scores.grad.tolist(), [-768.0, -256.0, 256.0, 768.0], rtol=1e-3, atol=0)


def test_a_mean_of_halves_does_not_overflow(device):
    weight = torch.full((1, 2), 60000.0, dtype=torch.float16, device=device)
    assert embedding_bag(torch.zeros(1, 8, dtype=torch.int64, device=device), weight).tolist() == [
        [60000] * 2
    ]


@pytest.mark.parametrize("options", [{}, {"padding_idx": 0}, {"sparse": True}, {"mode": "max"}])
def test_a_bad_id_is_an_index_error(device, options):
    with pytest.raises(IndexError, match="is 3"):
        embedding_bag(
            torch.tensor([[1, 3]], device=device), torch.ones(3, 2, device=device), **options
        )
        warpfit.synchronize()
    with contextlib.suppress(IndexError):  # a later step of the call may have met it too
        warpfit.synchronize()


def test_nothing_to_attend_to(device):
    graph = Graph(torch.tensor([[0, 1, 0, 1], [0, 0, 1, 1]], device=device), (2, 3))
    x = torch.tensor([[1.0], [5.0]], device=device, requires_grad=True)
    scores = torch.tensor(
        [-torch.inf, 7, -torch.inf, -torch.inf], device=device, requires_grad=True
    )
    y = graph.attend(x, scores)
    y.sum().backward()
    assert_close(y.flatten().tolist(), [5.0, 0.0, 0.0])
    assert_close(x.grad.flatten().tolist(), [0.0, 1.0])
    assert_close(scores.grad, torch.zeros_like(scores))


@pytest.mark.parametrize("nodes", [0, 3])
def test_a_graph_without_edges(device, nodes):
    graph = Graph(torch.zeros(2, 0, dtype=torch.int64, device=device), nodes)
    x = torch.ones(nodes, 4, device=device, requires_grad=True)
    weights = torch.ones(0, 2, device=device, requires_grad=True)
    results = [graph.aggregate(x, w, r) for w in (None, weights) for r in ("sum", "mean", "max")]
    for y in (*results, graph.attend(x, weights)):
        y.sum().backward()
        assert y.shape == x.shape and not y.any() and not x.grad.any()


def test_a_tie_goes_to_the_first_edge(device):
    x = torch.ones(2, device=device, requires_grad=True)
    Graph(torch.tensor([[1, 0], [0, 0]], device=device), 2).aggregate(
        x, reduce="max"
    ).sum().backward()
    assert x.grad.tolist() == [0, 1]


def test_a_node_that_would_fit_after_wrapping_is_an_index_error(device):
    with pytest.raises(IndexError, match=str(2**32)):
        Graph(torch.tensor([[2**32], [0]], device=device), 2)
        warpfit.synchronize()


def test_bad_arguments_are_named():
    edges, x = torch.tensor([[0, 1, 1], [1, 0, 1]]), torch.ones(2, 3)
    graph = Graph(edges, np.int64(2))
    for error, message, call in [
        (ValueError, r"edge_index must have the shape \(2, E\)", lambda: Graph(edges.T, 2)),
        (TypeError, "edge_index must hold int32 or int64", lambda: Graph(x, 2)),
        (TypeError, "num_nodes must be", lambda: Graph(edges, None)),
        (ValueError, "x must have 2 rows", lambda: graph.aggregate(x.T)),
        (ValueError, "weights must have a value or a row", lambda: graph.aggregate(x, x)),
        (ValueError, "scores has 2 heads", lambda: graph.attend(x, x.T)),
        (TypeError, "weights must hold torch.int64", lambda: graph.aggregate(edges, x[0], "max")),
        (ValueError, "offsets must start at 0", lambda: embedding_bag(edges[0], x, edges[1])),
        (ValueError, "reduce must be one of", lambda: graph.aggregate(x, reduce="amax")),
        (ValueError, "offsets must be None", lambda: embedding_bag(edges, x, edges[0])),
        (
            ValueError,
            "per_sample_weights needs",
            lambda: embedding_bag(edges, x, per_sample_weights=x),
        ),
        (TypeError, "offsets must be a torch.Tensor", lambda: segment_softmax(x, [0, 2])),
    ]:
        with pytest.raises(error, match=message):
            call()

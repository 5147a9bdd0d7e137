"""Times the package beside eager PyTorch, torch.compile and PyTorch Geometric, on a GPU.

Each result is checked against the first peer's. A time is the median of five runs of back-to-back
calls and a wait, so it includes Python.
"""

import argparse
import functools
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from gat import Attention
from gcn import Convolution, edge_weights
from torch import Tensor
from torch._inductor import config as inductor_config
from torch.nn import functional
from torch_geometric.nn import GATConv, GCNConv
from torch_geometric.utils import softmax

import warpfit
import warpfit.torch_scatter as torch_scatter
from warpfit.torch import Graph, embedding_bag, segment_softmax

Way = Callable[[Tensor], Tensor]


class Edges:
    """In random order, and as the bags of each target's sources."""

    def __init__(self, name: str, edge_index: Tensor, nodes: int) -> None:
        self.name, self.edge_index, self.nodes, self.size = (
            name,
            edge_index,
            nodes,
            edge_index.shape[1],
        )
        self.sources, self.targets = edge_index
        self.ids, self.offsets = warpfit.group(self.targets, nodes, carry=self.sources)
        self.owners = self.targets.sort().values


@dataclass
class Case:
    x: Tensor  # if it requires a gradient, the backward pass is timed too
    ours: dict[str, Way]
    peers: dict[str, Way]
    is_deterministic: bool = False


def graphs(real: str | None, edges: int) -> Iterator[Edges]:
    torch.manual_seed(1)
    if real:
        ends, ids = (
            torch.from_numpy(np.load(f"{real}.{part}.npy")).cuda().long()
            for part in ("offsets", "indices")
        )
        pairs = torch.stack([ids, torch.repeat_interleave(ends.diff())])
        yield Edges(
            "real", pairs[:, torch.randperm(len(ids), device="cuda")].contiguous(), len(ends) - 1
        )
    nodes, shape = edges // 16, (2, edges)
    yield Edges("uniform", torch.randint(nodes, shape, device="cuda"), nodes)
    ranks = (nodes ** torch.rand(shape, device="cuda", dtype=torch.float64)).long() - 1
    yield Edges("Zipf", torch.randperm(nodes, device="cuda")[ranks], nodes)


def drawn(*shape: int, gradient: bool = False) -> Tensor:
    return torch.randn(shape, device="cuda", requires_grad=gradient)


def both(name: str, way: Way) -> dict[str, Way]:
    return {name: way, f"compiled {name}": torch.compile(way, dynamic=False)}


def sums(e: Edges, columns: tuple[int, ...], is_deterministic: bool = False) -> Case:
    def spread(x: Tensor) -> Tensor:
        return e.targets.view(-1, *(1,) * len(columns)).expand_as(x)

    peers = both("index_add", lambda x: x.new_zeros(e.nodes, *columns).index_add_(0, e.targets, x))
    peers["scatter_add"] = lambda x: x.new_zeros(e.nodes, *columns).scatter_add_(0, spread(x), x)
    ours = {"warpfit": lambda x: torch_scatter.scatter_sum(x, e.targets, 0, dim_size=e.nodes)}
    return Case(drawn(e.size, *columns), ours, peers, is_deterministic)


def maxima(e: Edges) -> Case:
    return Case(
        drawn(e.size),
        {"warpfit": lambda x: torch_scatter.scatter(x, e.targets, dim_size=e.nodes, reduce="max")},
        both(
            "scatter_reduce",
            lambda x: x.new_zeros(e.nodes).scatter_reduce_(
                0, e.targets, x, "amax", include_self=False
            ),
        ),
    )


def softmaxes(e: Edges) -> Case:
    peers = both("PyG", lambda x: softmax(x, e.owners, num_nodes=e.nodes))
    peers["PyG with ptr"] = lambda x: softmax(x, ptr=e.offsets)
    return Case(
        drawn(e.size, 8, gradient=True),
        both("warpfit", lambda x: segment_softmax(x, e.offsets)),
        peers,
    )


def bags(e: Edges) -> Case:
    def pooled(pool: Callable[..., Tensor]) -> Way:
        return lambda x: pool(e.ids, x, e.offsets, mode="sum", include_last_offset=True)

    peers = both("embedding_bag", pooled(functional.embedding_bag))
    peers |= both(
        "index_add", lambda x: torch.zeros_like(x).index_add(0, e.owners, x.index_select(0, e.ids))
    )
    return Case(drawn(e.nodes, 64, gradient=True), both("warpfit", pooled(embedding_bag)), peers)


def convolutions(e: Edges) -> Case:
    graph, layer = Graph(e.edge_index, e.nodes), Convolution(64, 64).cuda()
    twin = GCNConv(64, 64, normalize=False).cuda()
    layer.load_state_dict(twin.state_dict())
    weights = edge_weights(e.edge_index, graph)
    matrix = torch.sparse_coo_tensor(e.edge_index.flip(0), weights, (e.nodes,) * 2).to_sparse_csr()
    peers = both("PyG", lambda x: twin(x, e.edge_index, weights))
    peers["PyG on torch.sparse"] = lambda x: twin(x, matrix)
    return Case(
        drawn(e.nodes, 64, gradient=True),
        both("warpfit", lambda x: layer(x, graph, weights)),
        peers,
    )


def attentions(e: Edges) -> Case:
    graph, layer = Graph(e.edge_index, e.nodes), Attention(64, 8, heads=8).cuda()
    twin = GATConv(64, 8, heads=8, add_self_loops=False).cuda()
    layer.load_state_dict(twin.state_dict())
    ours = both("warpfit", lambda x: layer(x, e.edge_index, graph))
    return Case(
        drawn(e.nodes, 64, gradient=True), ours, both("PyG", lambda x: twin(x, e.edge_index))
    )


CASES: dict[str, Callable[[Edges], Case]] = {
    "deterministic": lambda e: sums(e, (64,), is_deterministic=True),
    "softmax": softmaxes,
    "bags": bags,
    "sum_1": lambda e: sums(e, ()),
    "sum_64": lambda e: sums(e, (64,)),
    "maximum": maxima,
    "gcn": convolutions,
    "gat": attentions,
}


def microseconds(run: Callable[[], object]) -> float:
    def timed(calls: int) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            run()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / calls

    once = timed(1)
    calls = max(1, min(200, int(0.01 / once)))
    return 1e6 * (once if once > 0.2 else statistics.median(timed(calls) for _ in range(5)))


def compare(case: Case) -> str:
    torch.use_deterministic_algorithms(case.is_deterministic)
    change = torch.rand_like(next(iter(case.ours.values()))(case.x))

    def run(way: Way) -> Tensor:
        if inductor_config.triton.cudagraphs:
            torch.compiler.cudagraph_mark_step_begin()  # type: ignore[no-untyped-call]
        y = way(case.x)
        return torch.autograd.grad(y, case.x, change)[0] if case.x.requires_grad else y

    wanted = run(next(iter(case.peers.values())))
    times = {}
    for name, way in (case.ours | case.peers).items():
        for _ in range(3):  # it is compiled, and then captured
            run(way)
        if not (run(way) - wanted).norm() <= 2e-3 * wanted.norm():
            raise SystemExit(f"the result of {name} differs")
        times[name] = microseconds(functools.partial(run, way))
    torch.use_deterministic_algorithms(False)
    ratio = min(times[name] for name in case.peers) / min(times[name] for name in case.ours)
    return f"{ratio:6.2f}x  " + ", ".join(f"{name} {us:.1f}" for name, us in times.items())


def small_calls() -> None:
    """On a few values, the time is that of the host."""
    x, i = drawn(100), torch.arange(100, device="cuda")
    calls: dict[str, Callable[[], object]] = {
        "warpfit.gather": lambda: warpfit.gather(x, i),
        "x[i]": lambda: x[i],
        "index_select": lambda: x.index_select(0, i),
        "warpfit.reduce_by_index": lambda: warpfit.reduce_by_index(x, i, 100),
        "scatter_sum": lambda: torch_scatter.scatter_sum(x, i, dim_size=100),
        "new_zeros and scatter_add_": lambda: x.new_zeros(100).scatter_add_(0, i, x),
    }
    for call in calls.values():
        call()
    print(
        "small calls:",
        ", ".join(f"{name} {microseconds(call):.1f}" for name, call in calls.items()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graph", help="also run on GRAPH.offsets.npy and GRAPH.indices.npy")
    parser.add_argument("--edges", type=int, default=1 << 24, help="of the drawn graphs")
    parser.add_argument("--cuda-graphs", action="store_true", help="compile both sides with them")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    options = parser.parse_args()
    inductor_config.triton.cudagraphs = options.cuda_graphs
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    print(f"Microseconds on {torch.cuda.get_device_name()}, with PyTorch {torch.__version__}")
    small_calls()
    for edges in graphs(options.graph, options.edges):
        for name in options.only:
            torch.compiler.reset()
            print(f"{name:14}{edges.name:8}{compare(CASES[name](edges))}", flush=True)


if __name__ == "__main__":
    main()

"""Each function that has derivatives, beside the same in plain PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

import warpfit.torch_scatter as ts
from warpfit.torch import Graph, embedding_bag, segment_softmax

NODES, EDGES = 5, 11


class Problem:
    """Node 3 has no edge into it. `offsets` are those of the sorted targets."""

    def __init__(self, device, dtype=torch.float64):
        self.sources = torch.tensor([0, 1, 2, 4, 3, 1, 0, 2, 1, 3, 4], device=device)
        self.targets = torch.tensor([2, 0, 4, 2, 0, 1, 4, 2, 4, 2, 0], device=device)
        self.sorted = self.targets.sort().values
        self.offsets = torch.tensor([0, 3, 4, 8, 8, 11], device=device)
        self.graph = Graph(torch.stack([self.sources, self.targets]), NODES)
        self.drawn = lambda shape: torch.randn(shape, device=device).to(dtype)


@dataclass
class Twin:
    shapes: tuple
    ours: Callable
    theirs: Callable
    has_second_derivative: bool = True


def by(index, x, reduce="sum", empty=0):
    spread = index.view(-1, *(1,) * (x.dim() - 1)).expand_as(x)
    start = x.new_full((NODES, *x.shape[1:]), empty)
    if reduce == "sum":
        return start.index_add(0, index, x)
    return start.scatter_reduce(0, spread, x, reduce, include_self=False)


def softmax(index, x):
    return x.exp() / by(index, x.exp())[index]


def weighted(p, x, w):
    return x[p.sources] * (w[:, None, None] if w.dim() == 1 else w[..., None])


OF_NODES, OF_EDGES = (NODES, 2, 3), (EDGES, 2)
TWINS = {
    "segment_softmax": Twin(
        (OF_EDGES,), lambda p, x: segment_softmax(x, p.offsets), lambda p, x: softmax(p.sorted, x)
    ),
    "scatter_softmax": Twin(
        (OF_EDGES,),
        lambda p, x: ts.scatter_softmax(x, p.targets, 0, NODES),
        lambda p, x: softmax(p.targets, x),
    ),
    "scatter_log_softmax": Twin(
        (OF_EDGES,),
        lambda p, x: ts.scatter_log_softmax(x, p.targets, 0, dim_size=NODES),
        lambda p, x: softmax(p.targets, x).log(),
    ),
    "scatter_logsumexp": Twin(
        (OF_EDGES,),
        lambda p, x: ts.scatter_logsumexp(x, p.targets, 0, dim_size=NODES)[p.targets],
        lambda p, x: by(p.targets, x.exp())[p.targets].log(),
    ),
    "scatter_mul": Twin(
        (OF_EDGES,),
        lambda p, x: ts.scatter_mul(x, p.targets, 0, dim_size=NODES),
        lambda p, x: by(p.targets, x, "prod", empty=1),
        has_second_derivative=False,
    ),
    "gather_coo": Twin(
        (OF_NODES,), lambda p, x: ts.gather_coo(x, p.sorted), lambda p, x: x[p.sorted]
    ),
    "gather_csr": Twin(
        (OF_NODES,), lambda p, x: ts.gather_csr(x, p.offsets), lambda p, x: x[p.sorted]
    ),
    "weighted_bags": Twin(
        ((NODES, 4), (EDGES,)),
        lambda p, x, w: embedding_bag(
            p.sources, x, p.offsets[:-1], mode="sum", per_sample_weights=w
        ),
        lambda p, x, w: by(p.sorted, x[p.sources] * w[:, None]),
    ),
    "padded_bags": Twin(
        ((NODES, 4), (EDGES,)),
        lambda p, x, w: embedding_bag(
            p.sources, x, p.offsets[:-1], mode="sum", per_sample_weights=w, padding_idx=1
        ),
        lambda p, x, w: by(p.sorted, x[p.sources] * (w * (p.sources != 1))[:, None]),
    ),
}
for shape in (EDGES,), OF_EDGES:
    TWINS[f"attend_{len(shape)}"] = Twin(
        (OF_NODES, shape),
        lambda p, x, s: p.graph.attend(x, s),
        lambda p, x, s: by(p.targets, weighted(p, x, softmax(p.targets, s))),
    )
for name, theirs in ("sum", "sum"), ("mean", "mean"), ("min", "amin"), ("max", "amax"):
    TWINS[f"scatter_{name}"] = Twin(
        (OF_EDGES,),
        lambda p, x, r=name: ts.scatter(x, p.targets, 0, dim_size=NODES, reduce=r),
        lambda p, x, r=theirs: by(p.targets, x, r),
    )
    TWINS[f"csr_{name}"] = Twin(
        (OF_EDGES,),
        lambda p, x, r=name: ts.segment_csr(x, p.offsets, reduce=r),
        lambda p, x, r=theirs: by(p.sorted, x, r),
    )
    TWINS[f"aggregate_{name}"] = Twin(
        (OF_NODES,),
        lambda p, x, r=name: p.graph.aggregate(x, reduce=r),
        lambda p, x, r=theirs: by(p.targets, x[p.sources], r),
    )
    TWINS[f"weighted_{name}"] = Twin(
        (OF_NODES, OF_EDGES),
        lambda p, x, w, r=name: p.graph.aggregate(x, w, r),
        lambda p, x, w, r=theirs: by(p.targets, weighted(p, x, w), r),
    )
    if name != "min":
        TWINS[f"bags_{name}"] = Twin(
            ((NODES, 4),),
            lambda p, x, r=name: embedding_bag(p.sources, x, p.offsets[:-1], mode=r),
            lambda p, x, r=theirs: by(p.sorted, x[p.sources], r),
        )

"""Message passing on a graph that is kept."""

from typing import Literal

import torch
from torch import Tensor

from ._indexed import gather
from ._operator import require_choice, require_integers, require_tensors
from ._segments import extreme_of_segments
from ._sparse import Pattern, aggregate, attend, compress, extreme_of_bags, mean_of_bags


class Graph:
    """The edges from edge_index[0] to edge_index[1], sorted by each end. Make it once and keep it.

    `num_nodes` may be a pair, for separate sources and targets. The graph owns what it needs, and
    stays on the device of `edge_index`. Values for the edges are in the order of `edge_index`.

    Attributes:
        in_degree: The number of edges into each target.
    """

    def __init__(self, edge_index: Tensor, num_nodes: int | tuple[int, int]) -> None:
        require_tensors(edge_index=edge_index)
        require_integers("edge_index", edge_index)
        if edge_index.dim() != 2 or edge_index.shape[0] != 2:
            raise ValueError(
                f"edge_index must have the shape (2, E), not {tuple(edge_index.shape)}"
            )
        sizes = num_nodes if isinstance(num_nodes, tuple) else (num_nodes, num_nodes)
        if len(sizes) != 2 or not all(isinstance(n, int | torch.SymInt) and n >= 0 for n in sizes):
            raise ValueError(f"num_nodes must be a count, or a pair of them, not {num_nodes!r}")
        self.num_sources, self.num_targets = sizes
        self.num_edges = edge_index.shape[1]

        sources, targets = edge_index[0], edge_index[1]
        indices, offsets, order = compress(targets, sources, self.num_targets, self.num_sources)
        transposed = compress(sources, targets, self.num_sources, self.num_targets)
        self._bags = Pattern(indices, offsets, order, transposed[0], transposed[1], transposed[2])
        self._targets = targets.to(indices.dtype, copy=True)
        self.in_degree = offsets.diff()

    def aggregate(
        self,
        x: Tensor,
        weights: Tensor | None = None,
        reduce: Literal["sum", "mean", "min", "max"] = "sum",
    ) -> Tensor:
        """For each target, the reduction of x[source] over its edges, or 0 if it has none.

        `weights` has a value for each edge, or a row with one for each head. Head h weighs the h-th
        equal share of a row of x, so x may have the shape (nodes, heads, channels). The gradient of
        a minimum or maximum goes to the first edge that has it.
        """
        require_choice("reduce", reduce, ("sum", "mean", "min", "max"))
        self._check(x, weights, "weights")
        if reduce == "sum":
            return aggregate(x, weights, *self._bags)
        if reduce == "mean":
            return mean_of_bags(x, weights, self._bags, self.in_degree, self._targets)
        if weights is None:
            return extreme_of_bags(x, self._bags, reduce)
        assert self._bags.order is not None
        factors = gather(weights, self._bags.order).unsqueeze(-1)
        rows = gather(x, self._bags.indices)
        width = x.shape[1:].numel() // weights.shape[1:].numel()
        messages = (rows.reshape(*weights.shape, width) * factors).reshape(rows.shape)
        return extreme_of_segments(messages.to(x.dtype), self._bags.offsets, reduce)

    def attend(self, x: Tensor, scores: Tensor) -> Tensor:
        """As aggregate, where the weights are the softmax of `scores` over each target's edges.

        The forward pass stores no weight and no message. A target that has no edge, or only scores
        of -inf, gets 0.
        """
        require_tensors(scores=scores)
        self._check(x, scores, "scores")
        return attend(x, scores, self._targets, *self._bags)[0]

    def _check(self, x: Tensor, of_edges: Tensor | None, name: str) -> None:
        require_tensors(x=x)
        if x.dim() == 0 or x.shape[0] != self.num_sources:
            raise ValueError(f"x must have {self.num_sources} rows, not the shape {tuple(x.shape)}")
        if x.device != self._targets.device:
            raise ValueError(f"x is on {x.device}, but the graph is on {self._targets.device}")
        if of_edges is None:
            return
        require_tensors(**{name: of_edges})
        heads = of_edges.shape[1:].numel()
        if of_edges.dim() not in (1, 2) or of_edges.shape[0] != self.num_edges or heads == 0:
            raise ValueError(
                f"{name} must have a value or a row for each of the {self.num_edges} edges, "
                f"not the shape {tuple(of_edges.shape)}"
            )
        if x.shape[1:].numel() % heads != 0:
            raise ValueError(f"{name} has {heads} heads, which do not divide the columns of x")

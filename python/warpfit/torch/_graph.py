"""Message passing on a graph that is kept."""

from typing import Literal

from torch import Tensor

from ._indexed import gather, permute
from ._segments import extreme_of_segments
from ._sparse import Pattern, aggregate, attend, compress, extreme_of_bags, mean_of_bags, transpose
from ._tensors import checked_count, require_choice, require_integers, require_tensors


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
        sources, targets = num_nodes if isinstance(num_nodes, tuple) else (num_nodes, num_nodes)
        self.num_sources = checked_count("num_nodes", sources)
        self.num_targets = checked_count("num_nodes", targets)
        self.num_edges = edge_index.shape[1]

        # From here on, an edge's number is its position when the edges are sorted by target.
        indices, offsets, self._order, self._inverse = compress(
            edge_index[1], edge_index[0], self.num_targets, self.num_sources
        )
        t_indices, t_offsets, t_order = transpose(indices, offsets, self.num_sources, True)
        self._bags = Pattern(indices, offsets, None, t_indices, t_offsets, t_order)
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
        self._check(x)
        if weights is not None:
            weights = self._sorted(weights, "weights", x)
        if reduce == "sum":
            return aggregate(x, weights, *self._bags)
        if reduce == "mean":
            return mean_of_bags(x, weights, self._bags, self.in_degree)
        if weights is None:
            return extreme_of_bags(x, self._bags, reduce)
        rows = gather(x, self._bags.indices)
        width = x.shape[1:].numel() // weights.shape[1:].numel()
        messages = (rows.reshape(*weights.shape, width) * weights.unsqueeze(-1)).reshape(rows.shape)
        return extreme_of_segments(messages.to(x.dtype), self._bags.offsets, reduce)

    def attend(self, x: Tensor, scores: Tensor) -> Tensor:
        """As aggregate, where the weights are the softmax of `scores` over each target's edges.

        The forward pass stores no weight and no message. A target that has no edge, or only scores
        of -inf, gets 0.
        """
        self._check(x)
        if not x.is_floating_point():
            raise TypeError(f"x must hold floating numbers, not {x.dtype}")
        return attend(x, self._sorted(scores, "scores", x), *self._bags)

    def _check(self, x: Tensor) -> None:
        require_tensors(x=x)
        if x.dim() == 0 or x.shape[0] != self.num_sources:
            raise ValueError(f"x must have {self.num_sources} rows, not the shape {tuple(x.shape)}")
        if x.device != self._order.device:
            raise ValueError(f"x is on {x.device}, but the graph is on {self._order.device}")

    def _sorted(self, of_edges: Tensor, name: str, x: Tensor) -> Tensor:
        require_tensors(**{name: of_edges})
        heads = of_edges.shape[1:].numel()
        if of_edges.dim() not in (1, 2) or of_edges.shape[0] != self.num_edges or heads == 0:
            raise ValueError(
                f"{name} must have a value or a row for each of the {self.num_edges} edges, "
                f"not the shape {tuple(of_edges.shape)}"
            )
        if x.shape[1:].numel() % heads != 0:
            raise ValueError(f"{name} has {heads} heads, which do not divide the columns of x")
        if of_edges.device != x.device:
            raise ValueError(f"{name} is on {of_edges.device}, but x is on {x.device}")
        if not x.is_floating_point() and of_edges.dtype != x.dtype:
            raise TypeError(f"{name} must hold {x.dtype}, as x does, not {of_edges.dtype}")
        return permute(of_edges, self._order, self._inverse)

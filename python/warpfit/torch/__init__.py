"""Embedding bags, segment softmax and message passing for PyTorch, with derivatives.

    >>> import torch
    >>> from warpfit.torch import Graph
    >>> graph = Graph(torch.tensor([[0, 1, 2], [2, 2, 0]]), num_nodes=3)
    >>> graph.aggregate(torch.tensor([1.0, 2.0, 4.0]))
    tensor([4., 0., 3.])

They work under torch.compile, torch.func, autocast and CUDA graphs.
"""

from ._embedding import embedding_bag
from ._graph import Graph
from ._segments import segment_softmax

__all__ = ["Graph", "embedding_bag", "segment_softmax"]

"""A graph convolution that learns to classify nodes, beside PyTorch Geometric's GCNConv."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch_geometric.nn import GCNConv
from training import DEVICE, communities, report, train

from warpfit.torch import Graph


class Convolution(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.lin = nn.Linear(inputs, outputs, bias=False)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor, graph: Graph, weights: Tensor) -> Tensor:
        return graph.aggregate(self.lin(x), weights) + self.bias


def edge_weights(edge_index: Tensor, graph: Graph) -> Tensor:
    """One over the geometric mean of the degrees at an edge's ends."""
    return graph.in_degree.clamp(min=1).rsqrt()[edge_index].prod(0)


def main() -> None:
    torch.manual_seed(0)
    x, edge_index, labels = communities(nodes=2000, classes=4, features=16)
    graph = Graph(edge_index, len(x))
    weights = edge_weights(edge_index, graph)
    model = Convolution(16, 4).to(DEVICE)
    twin = GCNConv(16, 4, add_self_loops=False).to(DEVICE)
    model.load_state_dict(twin.state_dict())
    report(
        train(model, lambda: cross_entropy(model(x, graph, weights), labels)),
        train(twin, lambda: cross_entropy(twin(x, edge_index), labels)),
    )


if __name__ == "__main__":
    main()

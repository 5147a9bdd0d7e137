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

    def forward(self, x: Tensor, graph: Graph) -> Tensor:
        # An edge's weight is a factor for each of its ends, so it is applied to the nodes.
        scale = graph.in_degree.clamp(min=1).rsqrt()[:, None]
        return torch.addcmul(self.bias, scale, graph.aggregate(scale * self.lin(x)))


def main() -> None:
    torch.manual_seed(0)
    x, edge_index, labels = communities(nodes=2000, classes=4, features=16)
    graph = Graph(edge_index, len(x))
    model = Convolution(16, 4).to(DEVICE)
    twin = GCNConv(16, 4, add_self_loops=False).to(DEVICE)
    model.load_state_dict(twin.state_dict())
    report(
        train(model, lambda: cross_entropy(model(x, graph), labels)),
        train(twin, lambda: cross_entropy(twin(x, edge_index), labels)),
    )


if __name__ == "__main__":
    main()

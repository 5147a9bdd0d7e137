"""A graph attention layer that learns to classify nodes, beside PyTorch Geometric's GATConv."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, leaky_relu
from torch_geometric.nn import GATConv
from training import DEVICE, communities, report, train

from warpfit.torch import Graph
from warpfit.torch_scatter import gather_coo


class Attention(nn.Module):
    def __init__(self, inputs: int, channels: int, heads: int) -> None:
        super().__init__()
        self.lin = nn.Linear(inputs, heads * channels, bias=False)
        self.att_src = nn.Parameter(torch.randn(1, heads, channels) / channels**0.5)
        self.att_dst = nn.Parameter(torch.randn(1, heads, channels) / channels**0.5)
        self.bias = nn.Parameter(torch.zeros(heads * channels))

    def forward(self, x: Tensor, edge_index: Tensor, graph: Graph) -> Tensor:
        h = self.lin(x).unflatten(1, self.att_src.shape[1:])
        # gather_coo(a, i) is a[i], with a gradient that stays fast on nodes with many edges.
        of_sources = gather_coo((h * self.att_src).sum(-1), edge_index[0])
        of_targets = gather_coo((h * self.att_dst).sum(-1), edge_index[1])
        return graph.attend(h, leaky_relu(of_sources + of_targets, 0.2)).flatten(1) + self.bias


def main() -> None:
    torch.manual_seed(0)
    x, edge_index, labels = communities(nodes=2000, classes=4, features=16)
    graph = Graph(edge_index, len(x))
    model = Attention(16, 4, heads=2).to(DEVICE)
    twin = GATConv(16, 4, heads=2, add_self_loops=False).to(DEVICE)
    model.load_state_dict(twin.state_dict())

    def loss(of_heads: Tensor) -> Tensor:
        return cross_entropy(of_heads.view(-1, 2, 4).mean(1), labels)

    report(
        train(model, lambda: loss(model(x, edge_index, graph))),
        train(twin, lambda: loss(twin(x, edge_index))),
    )


if __name__ == "__main__":
    main()

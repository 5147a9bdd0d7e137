"""What the examples share: a small graph, and a loop that trains a model beside its twin."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def communities(nodes: int, classes: int, features: int) -> tuple[Tensor, Tensor, Tensor]:
    """Noisy features, edges and labels. Most edges join two nodes of one class, or are loops."""
    own = torch.arange(nodes, device=DEVICE)
    labels = own % classes
    x = torch.randn(classes, features, device=DEVICE)[labels]
    sources = own.repeat(8)
    targets = (sources + classes * torch.randint_like(sources, nodes // classes)) % nodes
    strays = torch.randint(nodes, (2, nodes), device=DEVICE)
    edge_index = torch.cat([torch.stack([sources, targets]), strays, own.expand(2, -1)], 1)
    return x + 4 * torch.randn_like(x), edge_index, labels


def train(model: nn.Module, loss_of: Callable[[], Tensor]) -> list[float]:
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    losses = []
    for _ in range(60):
        optimiser.zero_grad()
        loss = loss_of()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        losses.append(loss.item())
    return losses


def report(ours: list[float], twin: list[float]) -> None:
    """Both models started from the same parameters, so their losses must fall together."""
    print(f"warpfit: loss {ours[0]:.4f} to {ours[-1]:.4f}")
    print(f"twin:    loss {twin[0]:.4f} to {twin[-1]:.4f}")
    torch.testing.assert_close(ours, twin, rtol=0.02, atol=0.002)
    if not ours[-1] < ours[0] / 2:
        raise SystemExit("the model did not learn")

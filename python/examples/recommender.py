"""Predicts a click from the bag of items that a user has seen, beside PyTorch's embedding_bag."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional
from training import DEVICE, report, train

import warpfit
from warpfit.torch import embedding_bag

ITEMS, USERS = 500, 2000


class Recommender(nn.Module):
    def __init__(self, pool: Callable[..., Tensor]) -> None:
        super().__init__()
        self.pool = pool
        self.items = nn.Parameter(0.1 * torch.randn(ITEMS, 16))
        self.score = nn.Linear(16, 1)

    def loss(self, seen: Tensor, offsets: Tensor, clicks: Tensor) -> Tensor:
        users = self.pool(seen, self.items, offsets, mode="mean", include_last_offset=True)
        return functional.binary_cross_entropy_with_logits(self.score(users)[:, 0], clicks)


def main() -> None:
    torch.manual_seed(0)
    offsets = warpfit.make_offsets(torch.randint(1, 40, (USERS,), device=DEVICE))
    seen = (ITEMS ** torch.rand(int(offsets[-1]), device=DEVICE)).long() - 1  # a few are popular
    appeal = torch.randn(ITEMS, device=DEVICE)
    interest = warpfit.gather_reduce(appeal, seen, offsets, "mean")
    clicks = (interest > interest.median()).float()

    model = Recommender(embedding_bag).to(DEVICE)
    twin = copy.deepcopy(model)
    twin.pool = functional.embedding_bag
    report(
        train(model, lambda: model.loss(seen, offsets, clicks)),
        train(twin, lambda: twin.loss(seen, offsets, clicks)),
    )


if __name__ == "__main__":
    main()

"""Times the extension beside PyTorch and PyTorch Geometric, forward and backward together."""

import statistics
from collections.abc import Callable
from functools import partial

import torch
import warpfit_torch as wf
from torch import Tensor
from torch_geometric.utils import scatter, softmax

Layer = Callable[[Tensor], Tensor]


def microseconds(layer: Layer, values: Tensor) -> float:
    gradient = torch.rand_like(layer(values))
    times = []
    for _ in range(7):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        torch.autograd.grad(layer(values), values, gradient)
        stop.record()
        stop.synchronize()
        times.append(1e3 * start.elapsed_time(stop))
    return float(statistics.median(times))


def compare(name: str, shape: tuple[int, ...], ours: Layer, *peers: Layer) -> None:
    """Of several ways to call the peer, the fastest counts."""
    values = torch.rand(shape, requires_grad=True)
    torch.testing.assert_close(ours(values), peers[0](values), rtol=1e-3, atol=1e-5)
    own, best = microseconds(ours, values), min(microseconds(peer, values) for peer in peers)
    print(f"{name:36}{own:10.0f}{best:10.0f}{best / own:8.2f}x")


def drawn(size: int, rows: int, is_zipf: bool = False) -> Tensor:
    return (rows ** torch.rand(size)).long() - 1 if is_zipf else torch.randint(rows, (size,))


def offsets_of(segments: int, mean: int) -> Tensor:
    lengths = torch.randint(2 * mean + 1, (segments,))
    return torch.cat([lengths.new_zeros(1), lengths.cumsum(0)])


def compare_bags(name: str, is_zipf: bool) -> None:
    offsets = offsets_of(1 << 17, 16)
    ids = drawn(int(offsets[-1]), 1 << 19, is_zipf)
    compare(
        name,
        (1 << 19, 128),
        lambda table: wf.embedding_bag(table, ids, offsets),
        lambda table: torch.nn.functional.embedding_bag(ids, table, offsets[:-1], mode="sum"),
    )


def compare_by_index(name: str, shape: tuple[int, ...], index: Tensor, size: int) -> None:
    for reduce in ("sum", "mean", "max"):
        compare(
            f"{reduce} by index, {name}",
            shape,
            partial(wf.reduce_by_index, index=index, size=size, reduce=reduce),
            partial(scatter, index=index, dim_size=size, reduce=reduce),
        )


def compare_softmax(name: str, heads: int) -> None:
    offsets = offsets_of((1 << 19) // heads, 32)
    owners = torch.repeat_interleave(offsets.diff())
    compare(
        name,
        (len(owners), heads),
        partial(wf.segment_softmax, offsets=offsets),
        partial(softmax, ptr=offsets),
        partial(softmax, index=owners, num_nodes=len(offsets) - 1),
    )


def main() -> None:
    torch.set_default_device("cuda")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; microseconds")
    print(f"{'':36}{'warpfit':>10}{'peer':>10}")
    compare_bags("bags, uniform", False)
    compare_bags("bags, Zipf", True)
    compare_by_index("256 slots", (1 << 24,), drawn(1 << 24, 256), 256)
    compare_by_index("rows of 64", (1 << 21, 64), drawn(1 << 21, 1 << 17), 1 << 17)
    compare_softmax("softmax, 1 head", 1)
    compare_softmax("softmax, 8 heads", 8)


if __name__ == "__main__":
    main()

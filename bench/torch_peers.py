"""Times PyTorch and PyTorch Geometric on warpfit_bench's cases, and writes the same JSON.

The shapes and distributions are those of the cases with the same names.
"""

import argparse
import json
import statistics
import sys
from collections.abc import Callable, Iterator

import torch
from torch.nn.functional import embedding_bag
from torch_geometric.utils import scatter, softmax

# A name, the least bytes that the operation must move, and the operation.
Case = tuple[str, int, Callable[[], object]]


def median_microseconds(run: Callable[[], object], repeats: int = 11) -> float:
    run()
    times: list[float] = []
    for _ in range(repeats):
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        run()
        stop.record()
        stop.synchronize()
        times.append(1e3 * start.elapsed_time(stop))
    return statistics.median(times)


def indices(size: int, rows: int) -> torch.Tensor:
    return torch.randint(rows, (size,), dtype=torch.int32)


def whole_range_cases(n: int) -> Iterator[Case]:
    x, y, out = torch.rand(n), torch.rand(n), torch.empty(n)
    yield "triad_f32", 12 * n, lambda: torch.add(x, y, alpha=3, out=out)
    yield "sum_f32", 4 * n, x.sum
    yield "dot_f32", 8 * n, lambda: torch.dot(x, y)
    yield "argmax_f32", 4 * n, x.argmax
    yield "minmax_f32", 4 * n, x.aminmax
    yield "moments_f32", 4 * n, lambda: torch.var_mean(x, correction=0)


def line_cases(n: int, name: str, width: int) -> Iterator[Case]:
    matrix = torch.rand(n // width, width)
    yield f"row_sums_{name}", 4 * (matrix.numel() + len(matrix)), lambda: matrix.sum(1)
    yield f"column_sums_{name}", 4 * (matrix.numel() + width), lambda: matrix.sum(0)


def segments(total: int, mean: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The lengths and the offsets of segments that hold about `total` positions."""
    lengths = torch.randint(2 * mean + 1, (max(total // mean, 1),))
    return lengths, torch.cat([lengths.new_zeros(1), lengths.cumsum(0)])


def segment_cases(n: int, mean: int) -> Iterator[Case]:
    lengths, offsets = segments(n // 2, mean)
    values = torch.rand(int(offsets[-1]))
    yield (
        f"segments_sum_of_{mean}",
        4 * (len(values) + 2 * len(lengths)),
        lambda: torch.segment_reduce(values, "sum", offsets=offsets, unsafe=True),
    )
    numbers = torch.arange(len(lengths), dtype=torch.int32)
    yield (
        f"expand_of_{mean}",
        4 * (len(values) + 2 * len(lengths)),
        lambda: numbers.repeat_interleave(lengths, output_size=len(values)),
    )


def softmax_cases(n: int, name: str, width: int) -> Iterator[Case]:
    """PyG takes offsets or each row's segment. Both are timed, and the faster counts."""
    lengths, offsets = segments(n // 4 // width, 32)
    owners = torch.arange(len(lengths)).repeat_interleave(lengths)
    scores = torch.rand(len(owners), width)
    ways: list[Callable[[], object]] = [
        lambda: softmax(scores, ptr=offsets),
        lambda: softmax(scores, owners, num_nodes=len(lengths)),
    ]
    yield name, 8 * scores.numel() + 4 * len(offsets), min(ways, key=median_microseconds)


def key_cases(n: int, name: str, bins: int) -> Iterator[Case]:
    keys, values = indices(n // 4, bins), torch.rand(n // 4)
    yield f"histogram_{name}", n + 4 * bins, lambda: keys.bincount(minlength=bins)
    wide_keys = keys.long()  # as PyG needs them
    yield (
        f"by_index_mean_{name}",
        2 * n + 4 * bins,
        lambda: scatter(values, wide_keys, dim_size=bins, reduce="mean"),
    )


def element_cases(n: int) -> Iterator[Case]:
    table, out, index = torch.rand(n), torch.empty(n), indices(n, n)
    yield "gather_random", 12 * n, lambda: torch.index_select(table, 0, index, out=out)
    sums, keys, values = torch.zeros(n // 256), indices(n // 4, n // 256), table[: n // 4]
    yield "scatter_add_uniform", 2 * n + 8 * len(sums), lambda: sums.index_add_(0, keys, values)


def row_cases(n: int, width: int) -> Iterator[Case]:
    table, out = torch.rand(2 * n // width, width), torch.rand(n // width, width)
    index = indices(len(out), len(table))
    row_bytes, index_bytes = 4 * out.numel(), 4 * len(index)
    yield (
        f"gather_rows_{width}",
        2 * row_bytes + index_bytes,
        lambda: torch.index_select(table, 0, index, out=out),
    )
    if width not in (16, 128):
        return
    offsets = torch.arange(0, len(index), 32, dtype=torch.int32)
    yield (
        f"bags_rows_{width}",
        row_bytes + row_bytes // 32 + index_bytes,
        lambda: embedding_bag(index, table, offsets, mode="sum"),
    )
    yield (
        f"scatter_add_rows_{width}",
        3 * row_bytes + index_bytes,
        lambda: table.index_add_(0, index, out),
    )


def top_k_case(name: str, values: int, usual_width: int, k: int) -> Case:
    width = min(usual_width, values)
    keys = torch.rand(values // width, width)
    taken = min(k, width)
    moved = 4 * keys.numel() + 8 * taken * len(keys)
    return f"top_{k}_of_{name}", moved, lambda: keys.topk(taken, largest=False)


def search_cases(n: int, name: str, size: int) -> Iterator[Case]:
    keys, values = indices(size, 4 * size).sort().values, indices(n // 4, 4 * size)
    yield (
        f"search_random_in_{name}",
        4 * size + 2 * n,
        lambda: torch.searchsorted(keys, values, out_int32=True),
    )


def order_cases(n: int) -> Iterator[Case]:
    """PyTorch sorts the rows of a matrix, but no segments of different lengths."""
    keys = indices(n // 4, 2 * 10**9)
    width = min(4096, len(keys))
    rows = keys[: len(keys) // width * width].view(-1, width)
    yield "sort_segments_all_4096", 16 * rows.numel(), lambda: rows.sort(stable=True)
    yield "sort_i32", n, lambda: keys[: n // 16].sort(stable=True)
    yield top_k_case("256", n // 32, 256, 8)
    yield top_k_case("4096", n // 16, 4096, 64)
    yield top_k_case("4096", n // 2, 4096, 16)
    yield top_k_case("131072", n // 32, 131072, 64)
    yield top_k_case("131072", n // 32, 131072, 2048)
    yield top_k_case("all", n // 4, n // 4, 1000)
    for name, shift in (("few", 14), ("many", 8), ("all", 2)):
        yield from search_cases(n, name, max(n >> shift, 1))


def all_cases(n: int) -> Iterator[Case]:
    yield from whole_range_cases(n)
    for name, width in (("4", 4), ("33", 33), ("1024", 1024), ("wide", n // 16)):
        yield from line_cases(n, name, width)
    for mean in (4, 32, 1024):
        yield from segment_cases(n, mean)
    yield from softmax_cases(n, "softmax_of_32", 1)
    yield from softmax_cases(n, "softmax_of_32_rows_8", 8)
    yield from key_cases(n, "256", 256)
    yield from key_cases(n, "many", n // 256)
    yield from order_cases(n)
    yield from element_cases(n)
    for width in (3, 16, 33, 128, 1024):
        yield from row_cases(n, width)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--elements", type=int, default=1 << 28)
    parser.add_argument("--out", required=True, help="the JSON file to write")
    arguments = parser.parse_args()
    if arguments.elements < 1024:
        parser.error(f"--elements is {arguments.elements}; it must be at least 1024")
    if not torch.cuda.is_available():
        sys.exit("torch_peers.py: PyTorch finds no GPU")

    torch.set_default_device("cuda")
    runs = []
    for case, moved, run in all_cases(arguments.elements):
        time = median_microseconds(run)
        print(f"{case:28}{time:10.1f} us")
        runs.append(
            {
                "name": f"{case}/{arguments.elements}/torch/manual_time",
                "run_type": "iteration",
                "real_time": time,
                "time_unit": "us",
                "median_us": time,
                "GBps": moved / time / 1e3,
            }
        )
    context = {"device": torch.cuda.get_device_name(), "torch": torch.__version__}
    with open(arguments.out, "w", encoding="utf-8") as file:
        json.dump({"context": context, "benchmarks": runs}, file, indent=2)


if __name__ == "__main__":
    main()

"""Draws warpfit_bench's results, from the JSON that --benchmark_out writes.

It makes whichever pictures the files have data for: speed-up by case, bandwidth against size, and
a heat map for each swept case. Files from torch_peers.py add PyTorch as a peer.
"""

import argparse
import json
import math
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from matplotlib.figure import Figure

OURS = ("automatic", "host")
NOT_PEERS = (
    *OURS,
    "custom",
    "tuned",
    "thread_per_element",
    "wave_grid_stride",
    "wave_block_stride",
)
SWEPT = re.compile(r"block:(\d+),items:(\d+),waves:(\d+)")
BANDWIDTH_CASES = ("triad_f32", "sum_f32", "segments_mean_32", "gather_rows_128", "bags_rows_128")


@dataclass
class Results:
    """Microseconds by case, size and variant."""

    device: str = ""
    peak: float = 0.0
    times: dict[tuple[str, int], dict[str, float]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    rates: dict[str, dict[int, float]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, file: Path) -> None:
        document = json.loads(file.read_bytes())
        device = document["context"]["device"]
        if self.device not in ("", device):
            raise ValueError(f"it is from {device}, and the files before it from {self.device}")
        self.device = device
        self.peak = float(document["context"].get("peak_GBps", self.peak))
        for run in document["benchmarks"]:
            if "median_us" not in run or run.get("run_type") == "aggregate":
                continue
            case, size, variant = run["name"].split("/")[:3]
            self.times[case, int(size)][variant] = run["median_us"]
            if variant in OURS:
                self.rates[case][int(size)] = run["GBps"]


def speed_up(times: dict[str, float]) -> float | None:
    peers = [t for name, t in times.items() if name not in NOT_PEERS and not SWEPT.match(name)]
    return min(peers) / times["automatic"] if peers and "automatic" in times else None


def draw_speed_ups(results: Results) -> Figure | None:
    size = max(size for _, size in results.times)
    found = {case: speed_up(times) for (case, n), times in results.times.items() if n == size}
    bars = sorted((ratio, case) for case, ratio in found.items() if ratio is not None)
    if not bars:
        return None
    figure = Figure(figsize=(11, 1 + 0.085 * len(bars) + 0.5), layout="constrained")
    half = math.ceil(len(bars) / 2)
    for axes, part in zip(figure.subplots(1, 2), (bars[-half:], bars[:-half]), strict=True):
        colours = ["#1a7f37" if r > 1.02 else "#cf222e" if r < 0.98 else "#6e7781" for r, _ in part]
        drawn = axes.barh([c for _, c in part], [r - 1 for r, _ in part], left=1, color=colours)
        axes.bar_label(drawn, [f"{r:.2f}" for r, _ in part], padding=2, fontsize=8)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set_xscale("log", base=2)
        axes.set_xlim(min(bars[0][0], 1) / 1.4, max(bars[-1][0], 1) * 1.4)
        axes.xaxis.set_major_formatter("{x:g}×")
        axes.tick_params(labelsize=8)
        axes.margins(y=0.01)
    figure.suptitle(f"Speed-up over the best peer: {results.device}, {size:,} elements")
    return figure


def draw_bandwidth(results: Results) -> Figure | None:
    curves = {case: rates for case, rates in results.rates.items() if len(rates) > 1}
    chosen = [case for case in BANDWIDTH_CASES if case in curves] or list(curves)
    if not chosen:
        return None
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    for case in chosen:
        sizes = sorted(curves[case])
        axes.plot(sizes, [curves[case][size] for size in sizes], marker="o", label=case)
    if results.peak:
        axes.axhline(results.peak, color="black", linestyle="--", label="peak of DRAM")
    axes.set_xscale("log", base=2)
    axes.set(xlabel="elements", ylabel="GB/s", title=f"Bandwidth against size: {results.device}")
    axes.legend()
    return figure


def draw_sweep(title: str, times: dict[str, float]) -> Figure | None:
    """Each tiling's speed against the library path's, in one panel for each grid size."""
    matches = ((SWEPT.match(name), time) for name, time in times.items())
    swept = {tuple(map(int, match.groups())): time for match, time in matches if match}
    if not swept or "library" not in times:
        return None
    blocks, items, waves = (sorted(set(axis)) for axis in zip(*swept, strict=True))
    figure = Figure(figsize=(4 * len(waves), 3.4), layout="constrained")
    for axes, wave in zip(figure.subplots(1, len(waves), squeeze=False)[0], waves, strict=True):
        cells = [
            [times["library"] / swept.get((b, i, wave), math.nan) for i in items] for b in blocks
        ]
        axes.imshow(cells, cmap="RdYlGn", vmin=0.5, vmax=1.5)
        for y, row in enumerate(cells):
            for x, ratio in enumerate(row):
                text = "" if math.isnan(ratio) else f"{ratio:.2f}"
                axes.text(x, y, text, ha="center", va="center", fontsize=8)
        axes.set_xticks(range(len(items)), map(str, items))
        axes.set_yticks(range(len(blocks)), map(str, blocks))
        grid = f"grid of {wave} × the resident blocks" if wave else "default grid"
        axes.set(xlabel="items per thread", ylabel="threads per block", title=grid)
    figure.suptitle(f"Speed against the library's sizing: {title}")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for the pictures")
    arguments = parser.parse_args()

    results = Results()
    for file in arguments.files:
        try:
            results.add(file)
        except (OSError, ValueError) as problem:
            sys.exit(f"plot.py: cannot use {file}: {problem}")
        except (KeyError, TypeError):
            sys.exit(f"plot.py: {file} is not from warpfit_bench or torch_peers.py")
    if not results.times:
        sys.exit("plot.py: the files hold no results")

    figures = {"speed_up": draw_speed_ups(results), "bandwidth": draw_bandwidth(results)}
    for (case, size), times in results.times.items():
        title = f"{case}, {size:,} elements, {results.device}"
        figures[f"sweep_{case}_{size}"] = draw_sweep(title, times)
    drawn = {name: figure for name, figure in figures.items() if figure is not None}
    if not drawn:
        sys.exit("plot.py: a picture needs a peer, several sizes or a sweep; these files have none")
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name, figure in drawn.items():
        figure.savefig(arguments.out / f"{name}.png", dpi=100)
        print(arguments.out / f"{name}.png")


if __name__ == "__main__":
    main()

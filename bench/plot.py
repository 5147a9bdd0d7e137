"""Draws warpfit_bench's results, from the JSON that --benchmark_out writes.

It makes whichever pictures the files have data for: speed-up by case, bandwidth against size, a
heat map for each swept case, and heat maps for each family of the map. Files from torch_peers.py
add PyTorch as a peer. With --compare it draws nothing, and lists what got slower between two files.
"""

import argparse
import json
import math
import re
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from matplotlib.axes import Axes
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
SIZE = re.compile(r"([\d.]+)([KMG])B")
ROWS_OF = {"segments": "row type", "sort_segments": "key type", "top_k": "k"}
WORSE = 1.03
BANDWIDTH_CASES = ("triad_f32", "sum_f32", "segments_sum_of_32", "gather_rows_128", "bags_rows_128")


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
            if variant in OURS and not is_map_point(case):
                self.rates[case][int(size)] = run["GBps"]


def speed_up(times: dict[str, float]) -> float | None:
    peers = [t for name, t in times.items() if name not in NOT_PEERS and ":" not in name]
    return min(peers) / times["automatic"] if peers and "automatic" in times else None


def is_map_point(case: str) -> bool:
    """Its name is family-pattern-...-table; those over segments end in a type or in k."""
    return "-" in case


def draw_speed_ups(results: Results) -> Figure | None:
    cases = {key: times for key, times in results.times.items() if not is_map_point(key[0])}
    size = max((size for _, size in cases), default=0)
    found = {case: speed_up(times) for (case, n), times in cases.items() if n == size}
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


def table_class(label: str) -> tuple[float, str]:
    """A row of a heat map, and its place: tables within a factor of about 1.4 share one."""
    size = SIZE.fullmatch(label)
    if size is None:
        width = label[1:] if label.startswith("k") else label.partition("x")[2].partition("_")[0]
        return float(width or 1), label
    step = round(2 * math.log2(float(size[1]) * 1000 ** "KMG".index(size[2])))
    kilobytes = 2 ** (step / 2)
    unit = min(int(math.log10(max(kilobytes, 1)) // 3), 2)
    return step, f"{float(f'{kilobytes / 1000**unit:.2g}'):g} {'KMG'[unit]}B"


Cells = dict[tuple[int, tuple[float, str]], list[float]]


def draw_pattern(axes: Axes, pattern: str, cells: Cells) -> None:
    sizes = sorted({size for size, _ in cells})
    tables = sorted({table for _, table in cells})
    means = [
        [statistics.geometric_mean(cells[s, t]) if (s, t) in cells else math.nan for s in sizes]
        for t in tables
    ]
    logarithms = [[math.log2(mean) for mean in row] for row in means]
    axes.imshow(logarithms, cmap="RdYlGn", vmin=-2, vmax=2, origin="lower", aspect="auto")
    for y, row in enumerate(means):
        for x, mean in enumerate(row):
            text = "" if math.isnan(mean) else f"{mean:.2f}" if mean < 10 else f"{mean:.0f}"
            axes.text(x, y, text, ha="center", va="center", fontsize=7)
    axes.set_xticks(range(len(sizes)), [f"{size:.0e}".replace("e+0", "e") for size in sizes])
    axes.set_yticks(range(len(tables)), [name for _, name in tables])
    axes.tick_params(labelsize=7)
    axes.set_title(pattern, fontsize=9)


def draw_map(results: Results) -> dict[str, Figure | None]:
    """For each family, a panel for each pattern: entries against table size."""
    families: dict[str, dict[str, Cells]] = defaultdict(dict)
    for (case, size), times in results.times.items():
        ratio = speed_up({name: time for name, time in times.items() if name != "library"})
        if is_map_point(case) and ratio is not None:
            family, pattern, *_, table = case.split("-")
            cells = families[family].setdefault(pattern, {})
            cells.setdefault((size, table_class(table)), []).append(ratio)
    figures: dict[str, Figure | None] = {}
    for family, patterns in families.items():
        columns = min(len(patterns), 5)
        rows = math.ceil(len(patterns) / columns)
        figure = Figure(figsize=(3.2 * columns, 2.8 * rows + 0.6), layout="constrained")
        for place, (pattern, cells) in enumerate(patterns.items(), 1):
            draw_pattern(figure.add_subplot(rows, columns, place), pattern, cells)
        figure.suptitle(f"{family}: the best peer's time over warpfit's, {results.device}")
        figure.supxlabel("entries")
        figure.supylabel(ROWS_OF.get(family, "table"))
        figures[f"map_{family}"] = figure
    return figures


def compare(before: Results, after: Results) -> list[str]:
    """What warpfit's own choice does in both files: the points that got worse, then the means."""
    worse: list[tuple[float, str]] = []
    changes: dict[str, list[float]] = defaultdict(list)
    for (case, size), times in after.times.items():
        earlier = before.times.get((case, size), {})
        for variant in (name for name in OURS if name in times and name in earlier):
            old, new = earlier[variant], times[variant]
            changes[case.split("-")[0] if is_map_point(case) else "cases"].append(new / old)
            if new / old > WORSE:
                worse.append((new / old, f"{old:10.1f} {new:10.1f}  ^{case}/{size}/"))
    if not changes:
        sys.exit("plot.py: the two files have no case in common")
    lines = [f"{ratio - 1:+7.1%} {text}" for ratio, text in sorted(worse, reverse=True)]
    lines.append(f"{len(worse)} got more than {WORSE - 1:.0%} worse; microseconds before and after")
    for family, ratios in changes.items():
        change = statistics.geometric_mean(ratios) - 1
        lines.append(f"{family}: the mean time of {len(ratios)} changed by {change:+.1%}")
    return lines


def load(files: list[Path]) -> Results:
    results = Results()
    for file in files:
        try:
            results.add(file)
        except (OSError, ValueError) as problem:
            sys.exit(f"plot.py: cannot use {file}: {problem}")
        except (KeyError, TypeError):
            sys.exit(f"plot.py: {file} is not from warpfit_bench or torch_peers.py")
    if not results.times:
        sys.exit("plot.py: the files hold no results")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for the pictures")
    parser.add_argument("--compare", action="store_true", help="the files are before and after")
    arguments = parser.parse_args()

    if arguments.compare:
        if len(arguments.files) != 2:
            parser.error("--compare takes two files")
        before, after = (load([file]) for file in arguments.files)
        if before.device != after.device:
            sys.exit(f"plot.py: one file is from {before.device}, the other from {after.device}")
        print("\n".join(compare(before, after)))
        return

    results = load(arguments.files)
    figures = {"speed_up": draw_speed_ups(results), "bandwidth": draw_bandwidth(results)}
    figures.update(draw_map(results))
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

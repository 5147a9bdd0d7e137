"""The flags and case names of the source tree $RELEASE, given to the benchmark $BENCH."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

RELEASE = Path(os.environ["RELEASE"])
PLOT = Path(__file__).parents[2] / "bench" / "plot.py"
REAL_CASES = {"gather", "scatter", "scatter_add", "segments", "bags", "bags_weighted"}
# The changelog's breaks: what a release calls a case, and what it is called now.
RENAMED = {
    "segments_mean_4": "segments_sum_of_4",
    "segments_mean_32": "segments_sum_of_32",
    "segments_mean_1024": "segments_sum_of_1024",
    "segments_8": "segments_sum_in_8_parts",
}


def bench(*flags):
    command = [os.environ["BENCH"], *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def published_cases():
    """The names in the columns headed Case, in the release's figures."""
    figures = (RELEASE / "docs" / "performance.md").read_text()
    for table in re.findall(r"(?:^\|.*\n)+", figures, re.MULTILINE):
        header, *rows = ([cell.strip() for cell in row.split("|")] for row in table.splitlines())
        if "Case" in header:
            for row in rows:
                yield from re.findall(r"^`(\w+)`", row[header.index("Case")])


HAS_GPU = bench("--device=0", "--benchmark_list_tests").returncode == 0


class FlagsTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.results = self.folder / "run.json"

    def measured(self, *flags):
        """The cases, sizes and variants that a run timed."""
        run = bench(*flags, f"--benchmark_out={self.results}")
        self.assertEqual(run.returncode, 0, run.stderr)
        names = [each["name"] for each in json.loads(self.results.read_text())["benchmarks"]]
        return [
            set(column) for column in zip(*(name.split("/")[:3] for name in names), strict=True)
        ]

    def saved(self, name, array):
        np.save(self.folder / name, array)
        return f"--{name}={self.folder / name}.npy"

    def test_every_documented_flag_is_known(self):
        manual = (RELEASE / "docs" / "benchmark.md").read_text()
        rows = "\n".join(re.findall(r"^\| `--.*", manual, re.MULTILINE))
        flags = set(re.findall(r"`(--[a-z-]+)", rows))
        self.assertIn("--sweep", flags)
        for flag in flags:
            self.assertNotIn("unknown option", bench(flag, "--benchmark_list_tests").stderr)
        self.assertIn("unknown option", bench("--no-such-flag").stderr)

    def test_every_published_case_is_found_by_its_name(self):
        cases = {RENAMED.get(case, case) for case in published_cases()} - REAL_CASES
        self.assertIn("segments_power_law", cases)
        if not HAS_GPU:
            cases = {case for case in cases if not case.startswith("append_")}
        names = f"--benchmark_filter=^({'|'.join(cases)})/"
        listed = bench("--elements=2^16", names, "--benchmark_list_tests").stdout.split()
        self.assertEqual({name.split("/")[0] for name in listed}, cases)

    def test_sizes_and_pictures(self):
        _, sizes, _ = self.measured("--elements=5000,2^12", "--benchmark_filter=^sum_f32/")
        self.assertEqual(sizes, {"5000", "4096"})
        subprocess.run([sys.executable, PLOT, self.results, "--out", self.folder], check=True)
        self.assertTrue((self.folder / "bandwidth.png").exists())

    def test_own_arrays(self):
        indices = self.saved("indices", np.arange(600) % 70)
        offsets = self.saved("offsets", np.arange(0, 601, 6))
        cases, _, _ = self.measured(indices, offsets, "--table-rows=100", "--width=16")
        self.assertLessEqual(REAL_CASES | {"gather_plan", "scatter_add_plan"}, cases)
        cases, _, _ = self.measured(self.saved("indices", np.arange(600).reshape(200, 3)))
        self.assertIn("gather_lists", cases)

    def test_stream_suite_alone(self):
        memory = "--memory=pinned" if HAS_GPU else "--memory=system"
        steps = ("copy", "mul", "add", "triad", "dot", "nstream")
        for flag in ("--order=classic", "--order=isolated", "--type=float", memory):
            cases, _, _ = self.measured("--elements=2^12", flag)
            self.assertEqual(cases, {f"stream_{step}" for step in steps})

    @unittest.skipUnless(HAS_GPU or os.environ.get("WARPFIT_REQUIRE_GPU") == "1", "no GPU")
    def test_sweep_and_tuning(self):
        case = ("--device=0", "--elements=2^16", "--benchmark_filter=^sum_f32/")
        tuning = self.folder / "tuning"
        _, _, variants = self.measured(*case, "--sweep", f"--save-tuning={tuning}")
        self.assertIn("block:256,items:8,waves:0", variants)
        self.assertIn("| reduce |", tuning.read_text())
        _, _, variants = self.measured(*case, f"--load-tuning={tuning}")
        self.assertIn("automatic", variants)


if __name__ == "__main__":
    unittest.main()

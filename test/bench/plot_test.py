"""plot.py on made-up results."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PLOT = Path(__file__).parents[2] / "bench" / "plot.py"


class PlotTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def results(self, name, times, device="A"):
        runs = [{"name": run, "median_us": time, "GBps": 1} for run, time in times.items()]
        file = self.folder / name
        file.write_text(json.dumps({"context": {"device": device}, "benchmarks": runs}))
        return file

    def plot(self, *arguments):
        command = [sys.executable, PLOT, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def test_lists_only_what_got_more_than_3_per_cent_worse(self):
        names = ["a/9/automatic", "b/9/automatic", "gather-zipf-f32-4KB/9/automatic", "a/9/thrust"]
        before = self.results("before", dict.fromkeys(names, 100))
        after = self.results("after", dict(zip(names, (102, 50, 110, 200), strict=True)))
        lines = self.plot("--compare", before, after).stdout.splitlines()
        self.assertEqual(lines[0].split(), ["+10.0%", "100.0", "110.0", "^gather-zipf-f32-4KB/9/"])
        self.assertIn("1 got more than 3% worse", lines[1])
        self.assertIn("cases: the mean time of 2 changed by -28.6%", lines)

    def test_does_not_compare_two_devices(self):
        times = {"a/9/automatic": 1}
        run = self.plot("--compare", self.results("a", times), self.results("b", times, "B"))
        self.assertIn("from A, the other from B", run.stderr)

    def test_draws_each_family_of_the_map(self):
        points = ("gather-zipf-f32-4.1KB/9", "gather-equal-f64-2GB/99", "segments-all_1-f32x3/9")
        times = {f"{point}/{variant}": 2 for point in points for variant in ("automatic", "plain")}
        self.plot(self.results("map", times), "--out", self.folder)
        drawn = sorted(picture.name for picture in self.folder.glob("*.png"))
        self.assertEqual(drawn, ["map_gather.png", "map_segments.png"])


if __name__ == "__main__":
    unittest.main()

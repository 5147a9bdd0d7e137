"""to_arrays.py on files as people save them."""

import contextlib
import gzip
import io
import runpy
import shlex
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import scipy.sparse

SCRIPT = Path(__file__).parents[2] / "bench" / "to_arrays.py"
EDGES = {"indices": [[0, 1], [2, 0], [2, 3]]}
MATRIX = {"indices": [1, 0, 2, 1], "offsets": [0, 1, 3, 4], "table-rows": 3}
BANNER = "%%MatrixMarket matrix coordinate "


class ToArraysTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def converted(self, name, content, *options):
        """What the benchmark would read, by the options of the printed command."""
        file = self.folder / name
        if content is not None:
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        arguments = [str(SCRIPT), str(file), "--out", str(self.folder / "my arrays"), *options]
        with (
            mock.patch("sys.argv", arguments),
            contextlib.redirect_stdout(io.StringIO()) as command,
            contextlib.redirect_stderr(io.StringIO()),
        ):
            runpy.run_path(str(SCRIPT), run_name="__main__")
        flags = (flag[2:].split("=", 1) for flag in shlex.split(command.getvalue())[1:])
        return {k: np.load(v).tolist() if v.endswith(".npy") else int(v) for k, v in flags}

    def test_edge_lists(self):
        for case in (
            ("a.csv", "0,1\n2,0\n2,3"),
            ("a.CSV", "\ufeff0,1\r\n2,0\r\n2,3\r\n"),
            ("a.csv", '"from","to"\n"0","1"\n\n 2 , 0\n,\n2.0,3\n'),
            ("a.csv", "from;to;\n0;1;\n2;0;\n2;3;\n", "--separator", ";"),
            ("a.csv", "My graph\nfrom,to\n0,1\n2,0\n2,3\n", "--skip-lines", "1"),
            ("a.csv", ",to,w,from\n0,1,.5,0\n1,0,,2\n2,3,#1,2\n", "--columns", "from", "to"),
            ("a.csv", "0,1,red\n2,0,red\n2,3,blue\n", "--columns", "1", "2"),
            ("a.csv", "1,2\n3,1\n3,4\n", "--one-based"),
            ("a.tsv", "0\t1\n2\t0\n2\t3\n".encode("utf-16"), "--encoding", "utf-16"),
            ("a.txt.gz", gzip.compress(b"# Nodes: 4\n% Edges: 3\n0\t1\n2  0\n# end\n 2 3\n")),
        ):
            with self.subTest(case):
                self.assertEqual(self.converted(*case), EDGES)

    def test_one_column_is_indices_or_keys(self):
        self.assertEqual(self.converted("a.csv", "101\n202\n"), {"indices": [101, 202]})
        self.assertEqual(self.converted("a.csv", "id\n7\n0\n", "--keys"), {"keys": [7, 0]})
        for keys in ([2**64 - 1, 2**53 + 1, 0], [-(2**63), 2**63 - 1], [2**31 - 1]):
            self.assertEqual(self.converted("a.csv", "\n".join(map(str, keys))), {"keys": keys})

    def test_matrix_market(self):
        general = BANNER + "real general\n% note\n3 3 4\n3 2 1\n2 3 1\n1 2 .5\n2 1 .5\n"
        for case in (
            ("a.mtx", general),
            ("a.mtx", "\ufeff" + general.replace("\n", "\r\n")),
            ("a.mtx.gz", gzip.compress(general.encode())),
            ("a.mtx", BANNER + "pattern symmetric\n3 3 2\n2 1\n3 2"),
            ("a.mtx", BANNER + "integer skew-symmetric\n3 3 2\n2 1 4\n3 2 4\n"),
        ):
            with self.subTest(case):
                self.assertEqual(self.converted(*case), MATRIX)

    def test_every_layout_of_npz_gives_rows(self):
        matrix = scipy.sparse.coo_array([[0, 1, 1, 0], [0, 0, 0, 0], [1, 0, 0, 0]])
        expected = {"indices": [1, 2, 0], "offsets": [0, 2, 2, 3], "table-rows": 4}
        for layout in ("csr", "csc", "coo", "dia"):
            scipy.sparse.save_npz(self.folder / "a.npz", matrix.asformat(layout))
            self.assertEqual(self.converted("a.npz", None), expected)

    def test_names_the_cause_and_writes_nothing(self):
        np.savez(self.folder / "dense.npz", np.arange(3))
        for cause, *case in (
            ("row 2 .* column 2 has an empty cell", "a.csv", "0,1\n2,\n"),
            ("row 2 .* column 2 has an empty cell", "a.csv", "0,1\n2\n"),
            ("row 1 .* column 2 has an empty cell", "a.csv", "0,\n2,1\n"),
            ("'#N/A'", "a.csv", "0,1\n#N/A,2\n"),
            ("'1.000'", "a.csv", "id\n1.000\n"),
            ("'9.00720E\\+15'", "a.csv", "9.00720E+15\n1\n"),
            ("'9007199254740992.0'", "a.csv", "1.0\n9007199254740992.0\n"),
            ("past 64 bits", "a.csv", f"-1\n{2**63}\n"),
            ("--separator", "a.csv", "0;1\n2;3\n"),
            ("--separator", "a.csv", "0 1\n2 3\n"),
            ("--skip-lines", "a.csv", "My graph\n0,1\n"),
            ("--skip-lines 1", "a.csv", ",0,1\n0,5,6\n", "--columns", "2", "3"),
            ("--columns", "a.csv", "0,1,5\n"),
            ("--columns", "a.csv", ",id\n0,7\n"),
            ("no single column 'c'", "a.csv", "a,b\n0,1\n", "--columns", "c"),
            ("--keys takes one", "a.csv", "0,1\n", "--keys"),
            ("from 0 to 1, but indices run from 1", "a.csv", "0,1\n", "--one-based"),
            ("but indices run", "a.csv", f"0,{2**40}\n"),
            ("no rows", "a.csv", "a,b\n"),
            ("--encoding", "a.csv", "0,1\n".encode("utf-16")),
            ("Line 3.*out of bounds", "a.mtx", BANNER + "pattern general\n2 2 1\n0 1\n"),
            ("Truncated", "a.mtx", BANNER + "pattern general\n2 2 2\n1 1\n"),
            ("do not apply", "a.mtx", "", "--one-based"),
            ("sparse", "dense.npz", None),
            ("No such file", "absent.csv", None),
            ("must end in", "a.xlsx", ""),
        ):
            with self.subTest(case), self.assertRaisesRegex(SystemExit, cause):
                self.converted(*case)
        self.assertFalse((self.folder / "my arrays").exists())


if __name__ == "__main__":
    unittest.main()

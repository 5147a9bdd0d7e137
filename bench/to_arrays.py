"""Turns a sparse matrix or a table into the arrays that warpfit_bench reads, and prints the command
that runs on them: python3 to_arrays.py graph.mtx --out arrays"""

import argparse
import fileinput
import io
import re
import shlex
import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse
from numpy.typing import NDArray

# The benchmark's options, each with its array or number.
Flags = dict[str, NDArray[Any] | int]

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": r"\s+", ".edges": r"\s+"}
# A spreadsheet's #N/A or #REF! is a cell, and its row must not vanish.
COMMENT = re.compile(r"^[ \t]*(%|#(?!N/A|[A-Z/0]+[!?])).*", re.MULTILINE)
# pandas writes 7.0 for 7 once a column has held a NaN. Longer ones may have lost digits.
INTEGER = r"[+-]?([0-9]+|[0-9]{1,15}\.0)"
NUMBER = r"[+-]?[0-9][0-9.,eE+-]*"
LARGEST_INDEX = 2**31 - 2


def note(text: str) -> None:
    print(text, file=sys.stderr)


def text_of(given: argparse.Namespace) -> str:
    with fileinput.hook_compressed(given.file, "r", encoding=given.encoding) as file:
        return str(file.read())


def matrix_flags(matrix: object) -> Flags:
    rows = scipy.sparse.csr_array(matrix)
    if rows.ndim != 2 or rows.nnz == 0:
        raise ValueError(f"it has shape {rows.shape} and {rows.nnz} entries; a matrix is needed")
    rows.sum_duplicates()  # which also sorts each row
    note(f"a matrix of {rows.shape[0]} by {rows.shape[1]}, with {rows.nnz} entries")
    return {"indices": rows.indices, "offsets": rows.indptr, "table-rows": int(rows.shape[1])}


def read_cells(given: argparse.Namespace, separator: str) -> pd.DataFrame:
    """As text, since a column that passed through floating point would lose its keys' low bits."""
    text, comments = COMMENT.subn("", text_of(given))
    if comments:
        note(f"lines left out as comments: {comments}")
    cells = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=separator,
        header=None,
        skiprows=given.skip_lines,
        skipinitialspace=True,
        dtype=str,
        na_filter=False,
    ).apply(lambda column: column.str.strip())
    is_filled = cells != ""
    if empty := (~is_filled.any(axis=1)).sum():
        note(f"rows left out as empty: {empty}")
    cells = cells.loc[is_filled.any(axis=1), is_filled.any(axis=0)]
    if cells.empty:
        raise ValueError("it has no rows")
    return cells


def chosen_cells(cells: pd.DataFrame, wanted: list[str]) -> pd.DataFrame:
    """The columns that were asked for, without their header."""
    first = cells.iloc[0]
    shown = f"the first row is {first.tolist()}"
    if len(cells.columns) == 1 and re.search("[,;\t|]", first.iloc[0]):
        raise ValueError(f"{shown}, in one cell; name what divides the columns with --separator")
    if first.iloc[0] == "" and first.iloc[1:].str.fullmatch(NUMBER).all():
        raise ValueError(f"{shown}; fill its empty cell, or if it is a header pass --skip-lines 1")
    # A column with no name holds the row numbers that pandas and R write.
    if len(wanted) > 2 or (not wanted and (len(first) > 2 or first.iloc[0] == "")):
        raise ValueError(f"{shown}; choose one or two columns with --columns")
    places: list[int] = []
    for name in wanted:
        found = [int(name) - 1] if name.isdecimal() else first.index[first == name].tolist()
        if len(found) != 1 or found[0] not in first.index:
            raise ValueError(f"{shown}, which has no single column {name!r}")
        places += found
    cells = cells[places] if places else cells
    has_header = not cells.iloc[0].str.fullmatch(NUMBER).any()
    note(f"the first row, {cells.iloc[0].tolist()}, is {'a header' if has_header else 'data'}")
    if has_header and len(cells) == 1:
        raise ValueError(f"{shown}, and no rows follow")
    return cells.iloc[int(has_header) :]


def integers_of(column: pd.Series) -> NDArray[Any]:
    bad = column[~column.str.fullmatch(INTEGER)]
    if len(bad) > 0:
        what = f"{bad.iloc[0]!r}, which is not a plain integer" if bad.iloc[0] else "an empty cell"
        raise ValueError(
            f"row {bad.index[0] + 1} (blank lines and comments apart), column {column.name + 1} "
            f"has {what}; mend it, or see --columns, --separator and --skip-lines"
        )
    values = [int(cell) for cell in column.str.removesuffix(".0").tolist()]
    least, most = min(values), max(values)
    if least < -(2**63) or most >= (2**63 if least < 0 else 2**64):
        raise ValueError(f"column {column.name + 1} runs from {least} to {most}, past 64 bits")
    return np.array(values, dtype=np.int64 if least < 0 else np.uint64)


def table_flags(given: argparse.Namespace, separator: str) -> Flags:
    cells = chosen_cells(read_cells(given, separator), given.columns)
    columns = [integers_of(column) for _, column in cells.items()]
    least, most = min(int(c.min()) for c in columns), max(int(c.max()) for c in columns)
    first = int(given.one_based)
    are_indices = first <= least and most - first <= LARGEST_INDEX
    if len(columns) == 1 and (given.keys or not (are_indices or given.one_based)):
        note(f"{len(cells)} keys, from {least} to {most}")
        return {"keys": columns[0]}
    if given.keys:
        raise ValueError("--keys takes one column; choose it with --columns")
    if not are_indices:
        raise ValueError(
            f"it runs from {least} to {most}, but indices run from {first} to "
            f"{LARGEST_INDEX + first}; for a column of keys, pass --columns and --keys"
        )
    note(f"{len(cells)} {'indices' if len(columns) == 1 else 'edges'}, from {least} to {most}")
    if least == 1 and not given.one_based:
        note("0 never occurs; if the file counts from 1, pass --one-based")
    indices = columns[0] if len(columns) == 1 else np.column_stack(columns)
    return {"indices": (indices - first).astype(np.int32)}


def flags_for(given: argparse.Namespace) -> Flags:
    suffix = Path(re.sub(r"\.(gz|bz2)$", "", given.file.name)).suffix.lower()
    if suffix in SEPARATORS:
        return table_flags(given, (given.separator or SEPARATORS[suffix]).replace(r"\t", "\t"))
    if suffix not in (".mtx", ".npz"):
        raise ValueError(f"its name must end in one of .mtx, .npz, {', '.join(SEPARATORS)}")
    if given.columns or given.keys or given.one_based or given.separator or given.skip_lines:
        raise ValueError("it is a matrix, and the options for tables do not apply")
    if suffix == ".npz":
        return matrix_flags(scipy.sparse.load_npz(given.file))
    return matrix_flags(scipy.io.mmread(io.BytesIO(f"{text_of(given).strip()}\n".encode())))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help=f".mtx, .npz, {', '.join(SEPARATORS)}")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the arrays")
    parser.add_argument("--encoding", default="utf-8-sig", help="by default UTF-8")
    add = parser.add_argument_group("tables").add_argument
    add("--columns", nargs="+", default=[], help="one or two names, or numbers from 1")
    add("--keys", action="store_true", help="the column holds keys, however small")
    add("--one-based", action="store_true", help="the indices count from 1")
    add("--separator", help=r"such as ';' or '\t'; by default it follows the file's name")
    add("--skip-lines", type=int, default=0, help="lines to ignore at the top, such as a title")
    return parser.parse_args()


def main() -> None:
    given = parse_arguments()
    command = ["warpfit_bench"]
    try:
        for name, value in flags_for(given).items():
            file = given.out / f"{name}.npy"
            if not isinstance(value, int):
                given.out.mkdir(parents=True, exist_ok=True)
                np.save(file, value)
            command.append(f"--{name}={value if isinstance(value, int) else file}")
    except UnicodeError as failure:
        sys.exit(f"{given.file}: {failure}; pass --encoding, such as utf-16 or cp1252")
    except pd.errors.ParserError as failure:
        sys.exit(f"{given.file}: {str(failure).strip()}; see --separator and --skip-lines")
    except (OSError, EOFError, LookupError, OverflowError, ValueError, zipfile.BadZipFile) as why:
        sys.exit(f"{given.file}: {why}")
    print(shlex.join(command))


if __name__ == "__main__":
    main()

"""The native module. Its arrays are any that the framework can export."""

from ._frameworks import Framework

class IndexPlan:
    """Indices prepared by warpfit.index_plan."""

    def __len__(self) -> int: ...
    @property
    def table_size(self) -> int: ...

class KeyTable:
    """A hash table made by warpfit.key_table."""

def compiled_types(reducer: str, /) -> list[str]: ...
def synchronize() -> None: ...
def clear_margins(f: Framework, out: object, offsets: object, /) -> None: ...
def reduce(f: Framework, values: object, out: object, reducer: str, /) -> None: ...
def dot(f: Framework, x: object, y: object, out: object, /) -> None: ...
def reduce_segments(
    f: Framework, values: object, offsets: object, out: object, reducer: str, /
) -> None: ...
def reduce_lines(
    f: Framework, matrix: object, out: object, reducer: str, are_rows: bool, /
) -> None: ...
def dot_each_row(
    f: Framework, a: object, a_indices: object, b: object, b_indices: object, out: object, /
) -> None: ...
def scan(
    f: Framework, values: object, offsets: object, out: object, reducer: str, exclusive: bool, /
) -> None: ...
def softmax_segments(f: Framework, values: object, offsets: object, out: object, /) -> None: ...
def gather_reduce(
    f: Framework,
    table: object,
    indices: object,
    offsets: object,
    out: object,
    reducer: str,
    weights: object,
    out_of_range: str,
    /,
) -> None: ...
def attend(
    f: Framework,
    table: object,
    indices: object,
    offsets: object,
    out: object,
    softmax_weights: object,
    log_totals: object,
    out_of_range: str,
    /,
) -> None: ...
def reduce_by_index(
    f: Framework, values: object, indices: object, out: object, reducer: str, out_of_range: str, /
) -> None: ...
def scatter_reduce(
    f: Framework, values: object, indices: object, out: object, reducer: str, out_of_range: str, /
) -> None: ...
def stream(
    f: Framework, y: object, x: object, s: float | None, out: object, accumulates: bool, /
) -> None: ...
def fill(f: Framework, out: object, value: float, /) -> None: ...
def copy(f: Framework, values: object, out: object, /) -> None: ...
def gather(
    f: Framework,
    table: object,
    indices: object,
    out: object,
    fill_with: float | None,
    out_of_range: str,
    /,
) -> None: ...
def gather_lists(
    f: Framework, table: object, lists: object, out: object, empty: float, /
) -> None: ...
def scatter(
    f: Framework, values: object, indices: object, out: object, out_of_range: str, /
) -> None: ...
def scatter_lists(
    f: Framework, values: object, lists: object, out: object, out_of_range: str, /
) -> None: ...
def expand(f: Framework, values: object, offsets: object, out: object, /) -> None: ...
def gather_segments(
    f: Framework,
    values: object,
    offsets: object,
    indices: object,
    out: object,
    out_offsets: object,
    out_of_range: str,
    /,
) -> None: ...
def select(f: Framework, values: object, mask: object, out: object, /) -> int: ...
def make_plan(
    f: Framework,
    indices: object,
    table_size: int,
    gathers: bool,
    scatters: bool,
    out_of_range: str,
    /,
) -> IndexPlan: ...
def make_key_table(f: Framework, keys: object, /) -> KeyTable: ...
def lookup(f: Framework, probes: object, table: object, out: object, /) -> None: ...
def factorize(
    f: Framework, keys: object, ids: object, distinct: object, ordered: bool, /
) -> int: ...
def histogram(f: Framework, indices: object, out: object, out_of_range: str, /) -> None: ...
def make_offsets(f: Framework, lengths: object, out: object, /) -> None: ...
def exact_sum(f: Framework, values: object, out: object, /) -> None: ...
def group(
    f: Framework,
    keys: object,
    out: object,
    offsets: object,
    pad_to: int | None,
    out_of_range: str,
    /,
) -> None: ...
def group_carried(
    f: Framework, keys: object, carry: object, out: object, offsets: object, out_of_range: str, /
) -> None: ...
def sort(
    f: Framework,
    keys: object,
    offsets: object,
    out: object,
    carry: object,
    carried: object,
    descending: bool,
    /,
) -> None: ...
def top_k(
    f: Framework, keys: object, offsets: object, best: object, positions: object, ascending: bool, /
) -> None: ...
def search_sorted(
    f: Framework, keys: object, values: object, out: object, after: bool, /
) -> None: ...
def find_runs(f: Framework, keys: object, distinct: object, offsets: object, /) -> int: ...

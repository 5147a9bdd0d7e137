"""Gather, scatter and reductions of irregular data, on arrays of NumPy, CuPy and PyTorch.

    >>> import numpy, warpfit
    >>> warpfit.reduce_segments(numpy.array([1, 2, 5, 5, 5]), numpy.array([0, 2, 2, 5]), "sum")
    array([ 3,  0, 15])

A call runs where its arrays are: on the CPU, or on the current stream of their GPU. It returns
arrays of the same kind, or fills `out`. Indices and offsets address the first axis.

These functions record no gradients. Those of warpfit.torch and warpfit.torch_scatter do.
"""

import atexit
import importlib.metadata

from . import _native
from ._keys import (
    factorize,
    find_runs,
    group,
    histogram,
    key_table,
    lookup,
    make_offsets,
    search_sorted,
    sort,
    sort_segments,
    top_k,
    top_k_segments,
)
from ._moves import (
    expand,
    gather,
    gather_lists,
    gather_segments,
    index_plan,
    scatter,
    scatter_lists,
    select,
)
from ._native import IndexPlan, KeyTable
from ._reductions import (
    dot,
    dot_each_row,
    gather_reduce,
    reduce,
    reduce_by_index,
    reduce_each_column,
    reduce_each_row,
    reduce_segments,
    scan,
    scan_segments,
    scatter_reduce,
    softmax_segments,
)
from ._streaming import add, copy, fill, nstream, scale, triad

__version__ = importlib.metadata.version("warpfit")

__all__ = [
    "IndexPlan",
    "KeyTable",
    "add",
    "copy",
    "dot",
    "dot_each_row",
    "expand",
    "factorize",
    "fill",
    "find_runs",
    "gather",
    "gather_lists",
    "gather_reduce",
    "gather_segments",
    "group",
    "histogram",
    "index_plan",
    "key_table",
    "lookup",
    "make_offsets",
    "nstream",
    "reduce",
    "reduce_by_index",
    "reduce_each_column",
    "reduce_each_row",
    "reduce_segments",
    "scale",
    "scan",
    "scan_segments",
    "scatter",
    "scatter_lists",
    "scatter_reduce",
    "search_sorted",
    "select",
    "softmax_segments",
    "sort",
    "sort_segments",
    "synchronize",
    "top_k",
    "top_k_segments",
    "triad",
]


def synchronize() -> None:
    """Waits for the GPUs, and raises an IndexError if a kernel has met a bad index or offset."""
    _native.synchronize()


atexit.register(synchronize)

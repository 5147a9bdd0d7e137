"""The operators on segments of rows."""

from typing import Any

import torch
from torch import Tensor

import warpfit

from ._indexed import take_or_zero
from ._operator import Derivatives, is_tracked, operator
from ._tensors import per_row, require_tensors, rows_like


@operator(
    "(Tensor x, Tensor offsets) -> Tensor",
    lambda x, offsets: rows_like(x, offsets.shape[0] - 1),
    Derivatives(
        keep=lambda needed, y, x, offsets: (offsets, x.shape[0]),
        backward=lambda needed, g, offsets, rows: (expand(g, offsets, rows),),
        forward=lambda tangents, y, x, offsets: sum_segments(tangents[0], offsets),
    ),
    by_columns=True,
)
def sum_segments(x: Tensor, offsets: Tensor) -> Tensor:
    return warpfit.reduce_segments(x, offsets)


@operator(
    "(Tensor x, Tensor offsets, SymInt size) -> Tensor",
    lambda x, offsets, size: rows_like(x, size),
    Derivatives(
        keep=lambda needed, y, x, offsets, size: (offsets,),
        backward=lambda needed, g, offsets: (sum_segments(g, offsets),),
        forward=lambda tangents, y, x, offsets, size: expand(tangents[0], offsets, size),
    ),
    by_columns=True,
)
def expand(x: Tensor, offsets: Tensor, size: int) -> Tensor:
    return warpfit.expand(x, offsets, size)


@operator(
    "(Tensor x, Tensor offsets, str reducer) -> Tensor",
    lambda x, offsets, reducer: rows_like(x, offsets.shape[0] - 1, reducer),
    by_columns=True,
)
def reduce_segments(x: Tensor, offsets: Tensor, reducer: Any) -> Tensor:
    return warpfit.reduce_segments(x, offsets, reducer)


def through_softmax(change: Tensor, y: Tensor, offsets: Tensor) -> Tensor:
    """The Jacobian of a softmax is symmetric, so this serves both directions."""
    weighted = y * change
    return weighted.addcmul(
        y, expand(sum_segments(weighted, offsets), offsets, y.shape[0]), value=-1
    )


@operator(
    "(Tensor x, Tensor offsets, bool masks) -> Tensor",
    lambda x, offsets, masks: rows_like(x, x.shape[0]),
    Derivatives(
        keep=lambda needed, y, x, offsets, masks: (y, offsets),
        backward=lambda needed, g, y, offsets: (through_softmax(g, y, offsets),),
        forward=lambda tangents, y, x, offsets, masks: through_softmax(tangents[0], y, offsets),
    ),
    by_columns=True,
)
def softmax_segments(x: Tensor, offsets: Tensor, masks: bool) -> Tensor:
    """If it `masks`, a segment with nothing but -inf gives 0 and not NaN."""
    shares = warpfit.softmax_segments(x, offsets)
    return shares.masked_fill_(x == -torch.inf, 0) if masks else shares


def from_the_start(within: Tensor, offsets: Tensor) -> Tensor:
    """Positions that count from each segment's start, as positions in all rows. -1 stays."""
    return torch.where(within < 0, within, within + per_row(offsets[:-1], within))


def extreme_of_segments(x: Tensor, offsets: Tensor, reducer: str) -> Tensor:
    """The "min" or "max", with 0 for an empty segment."""
    if is_tracked(x):
        within = reduce_segments(x.detach(), offsets, "arg" + reducer)
        return take_or_zero(x, from_the_start(within, offsets))
    return reduce_segments(x, offsets, reducer).masked_fill(per_row(offsets.diff() == 0, x), 0)


def segment_softmax(scores: Tensor, offsets: Tensor) -> Tensor:
    """The softmax of each scores[offsets[s]:offsets[s + 1]] along the first axis.

    Rows outside all segments get 0. Under CUDA's autocast the result is float32, as that of
    torch.softmax is.
    """
    require_tensors(scores=scores, offsets=offsets)
    if scores.dim() == 0 or not scores.is_floating_point():
        raise TypeError("scores must hold floating numbers, and have at least one axis")
    if scores.element_size() == 2 and scores.is_cuda and torch.is_autocast_enabled():
        scores = scores.float()
    return softmax_segments(scores, offsets, False)

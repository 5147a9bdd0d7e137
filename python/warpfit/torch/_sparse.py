"""The operators on a sparse matrix whose entries are numbered, such as the edges of a graph.

Such a matrix is passed as seven arguments, which `Pattern` names. Weights, scores and products have
a row for each entry, in the order of the entries' numbers. With that, the derivatives of
`aggregate` and of `products` are again those two, on the pattern or on its transpose.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

import warpfit

from .. import _native
from .._frameworks import framework_of
from ._indexed import take_or_zero
from ._operator import Derivatives, is_tracked, operator
from ._segments import expand, from_the_start, softmax_segments, through_softmax
from ._tensors import per_row, rows_like, wide_type

_PATTERN = (
    "Tensor indices, Tensor offsets, Tensor? order, "
    "Tensor? t_indices, Tensor? t_offsets, Tensor? t_order, bool skips"
)


class Pattern(NamedTuple):
    """The matrix as bags: those of its rows and, if they are known, those of its columns."""

    indices: Tensor
    offsets: Tensor
    order: Tensor | None = None  # the number of the entry at each position; None if they are equal
    t_indices: Tensor | None = None
    t_offsets: Tensor | None = None
    t_order: Tensor | None = None
    skips: bool = False  # whether an index of -1 stands for no entry

    def transposed(self, columns: int, has_weights: bool) -> "Pattern":
        indices, offsets, order = self.t_indices, self.t_offsets, self.t_order
        if indices is None or offsets is None:
            indices, offsets, order = transpose(self.indices, self.offsets, columns, has_weights)
        return Pattern(indices, offsets, order if has_weights else None, *self[:3], self.skips)


def _integers(like: Tensor, size: int, *largest: int) -> Tensor:
    """Room for positions. The kernels are fastest with 32 bits."""
    fits = all(each < 2**31 for each in largest)
    return like.new_empty(size, dtype=torch.int32 if fits else torch.int64)


def _empty_bags(like: Tensor, bags: int, others: int, has_order: bool) -> tuple[Tensor, ...]:
    entries = like.shape[0]
    sizes = (entries, bags + 1, entries if has_order else 0)
    return tuple(_integers(like, size, entries, bags, others) for size in sizes)


@operator(
    "(Tensor keys, Tensor others, SymInt size, SymInt other_size)"
    " -> (Tensor, Tensor, Tensor, Tensor)",
    lambda keys, others, size, other_size: (
        *_empty_bags(keys, size, other_size, True),
        _integers(keys, keys.shape[0], keys.shape[0], size, other_size),
    ),
)
def compress(keys: Tensor, others: Tensor, size: int, other_size: int) -> tuple[Tensor, ...]:
    """Bags of each key's `others`: their indices, offsets and order, and the order's inverse."""
    indices, offsets, order = _empty_bags(keys, size, other_size, True)
    warpfit.histogram(others, other_size)  # only to check them, before they lose their upper bits
    warpfit.group(keys, size, out=(order, offsets))
    warpfit.gather(others.to(indices.dtype), order, out=indices)
    positions = torch.arange(keys.shape[0], dtype=order.dtype, device=order.device)
    return indices, offsets, order, warpfit.scatter(positions, order, torch.empty_like(order))


@operator(
    "(Tensor indices, Tensor offsets, SymInt columns, bool has_order) -> (Tensor, Tensor, Tensor)",
    lambda indices, offsets, columns, has_order: _empty_bags(
        indices, columns, offsets.shape[0], has_order
    ),
)
def transpose(
    indices: Tensor, offsets: Tensor, columns: int, has_order: bool
) -> tuple[Tensor, ...]:
    """The indices, offsets and order of the transpose. The indices have been checked."""
    bags, ends, order = _empty_bags(indices, columns, offsets.shape[0], has_order)
    numbers = torch.arange(offsets.shape[0] - 1, dtype=bags.dtype, device=bags.device)
    owners = warpfit.expand(numbers, offsets, out=torch.full_like(bags, -1))
    keys = torch.where(owners >= 0, indices, -1)
    if has_order:
        warpfit.group(keys, columns, out_of_range="skip", out=(order, ends))
        warpfit.gather(owners, order, out=bags)
    else:
        warpfit.group(keys, columns, carry=owners, out_of_range="skip", out=(bags, ends))
    return bags, ends, order


def _empty_products(a: Tensor, entries: int, heads: int) -> Tensor:
    return a.new_empty((entries, heads) if heads else (entries,), dtype=wide_type(a))


def _heads_of(weights: Tensor) -> int:
    return weights.shape[1] if weights.dim() == 2 else 0


def _added(*terms: Tensor | None) -> Tensor:
    first, *rest = (term for term in terms if term is not None)
    return sum(rest, first)


def _aggregate_backward(
    needed: Any, g: Tensor, x: Tensor, weights: Tensor | None, rows: int, *bags: Any
) -> tuple[Tensor | None, ...]:
    to_x = to_weights = None
    if needed[0]:
        to_x = aggregate(g, weights, *Pattern(*bags).transposed(rows, weights is not None))
    if weights is not None and needed[1]:
        to_weights = products(g, x, _heads_of(weights), *bags)
    return to_x, to_weights


def _aggregate_forward(tangents: Any, y: Tensor, x: Tensor, weights: Tensor, *bags: Any) -> Tensor:
    return _added(
        None if tangents[0] is None else aggregate(tangents[0], weights, *bags),
        None if tangents[1] is None else aggregate(x, tangents[1], *bags),
    )


@operator(
    f"(Tensor x, Tensor? weights, {_PATTERN}) -> Tensor",
    lambda x, weights, indices, offsets, *rest: rows_like(x, offsets.shape[0] - 1),
    Derivatives(
        keep=lambda needed, y, x, weights, *bags: (
            x if needed[1] else None,
            weights,
            x.shape[0],
            *bags,
        ),
        backward=_aggregate_backward,
        forward=_aggregate_forward,
    ),
    by_columns=True,
)
def aggregate(x: Tensor, weights: Tensor | None, *bags: Any) -> Tensor:
    """The matrix times x."""
    indices, offsets, order, *_, skips = bags
    if weights is not None and order is not None:
        weights = warpfit.gather(weights, order)
    return warpfit.gather_reduce(
        x,
        indices,
        offsets,
        weights=weights,
        out_of_range="skip" if skips else "raise",
    )


def _products_backward(
    needed: Any, g: Tensor, a: Tensor, b: Tensor, *bags: Any
) -> tuple[Tensor | None, ...]:
    return (
        aggregate(b, g, *bags) if needed[0] else None,
        aggregate(a, g, *Pattern(*bags).transposed(b.shape[0], True)) if needed[1] else None,
    )


@operator(
    f"(Tensor a, Tensor b, SymInt heads, {_PATTERN}) -> Tensor",
    lambda a, b, heads, indices, *rest: _empty_products(a, indices.shape[0], heads),
    Derivatives(
        keep=lambda needed, y, a, b, heads, *bags: (a, b, *bags),
        backward=_products_backward,
        forward=lambda tangents, y, a, b, *rest: _added(
            None if tangents[0] is None else products(tangents[0], b, *rest),
            None if tangents[1] is None else products(a, tangents[1], *rest),
        ),
    ),
)
def products(a: Tensor, b: Tensor, heads: int, *bags: Any) -> Tensor:
    """For each entry (i, j), the product of a[i] and b[j]: by head, unless `heads` is 0."""
    indices, offsets, order, *_, skips = bags
    entries = indices.shape[0]
    found = _empty_products(a, entries, heads)
    if a.shape[0] == 0:
        return found.zero_()
    numbers = torch.arange(a.shape[0], dtype=indices.dtype, device=a.device)
    warpfit.dot_each_row(
        a,
        b,
        a_indices=warpfit.expand(numbers, offsets, entries),
        b_indices=indices.clamp(min=0) if skips or order is not None else indices,
        heads=heads or None,
        out=found,
    )
    _native.clear_margins(framework_of(found, "a"), found, offsets)
    if skips:
        found.masked_fill_(per_row(indices < 0, found), 0)
    return found if order is None else warpfit.scatter(found, order, torch.empty_like(found))


def _shares(x: Tensor, scores: Tensor, offsets: Tensor) -> Tensor:
    """The softmax again. Saved log totals would lose its digits under a mask such as -1e9."""
    return softmax_segments(scores.to(wide_type(x)), offsets, True)


def _attend_backward(
    needed: Any, g: Tensor, x: Tensor, scores: Tensor, *bags: Any
) -> tuple[Tensor | None, ...]:
    offsets = Pattern(*bags).offsets
    shares = _shares(x, scores, offsets)
    to_x, to_shares = _aggregate_backward(needed, g, x, shares, x.shape[0], *bags)
    return to_x, None if to_shares is None else through_softmax(to_shares, shares, offsets)


def _attend_forward(tangents: Any, y: Tensor, x: Tensor, scores: Tensor, *bags: Any) -> Tensor:
    offsets = Pattern(*bags).offsets
    shares = _shares(x, scores, offsets)
    of_shares = None if tangents[1] is None else through_softmax(tangents[1], shares, offsets)
    return _aggregate_forward((tangents[0], of_shares), y, x, shares, *bags)


@operator(
    f"(Tensor x, Tensor scores, {_PATTERN}) -> Tensor",
    lambda x, scores, indices, offsets, *rest: rows_like(x, offsets.shape[0] - 1),
    Derivatives(
        keep=lambda needed, y, *arguments: arguments,
        backward=_attend_backward,
        forward=_attend_forward,
    ),
    by_columns=True,
)
def attend(x: Tensor, scores: Tensor, indices: Tensor, offsets: Tensor, *rest: Any) -> Tensor:
    """The softmax of the matrix's rows, times x. The pattern has no order of its own."""
    return warpfit.gather_reduce(x, indices, offsets, softmax_weights=scores)


@operator(
    "(Tensor x, Tensor indices, Tensor offsets, str reducer, bool skips) -> Tensor",
    lambda x, indices, offsets, reducer, skips: rows_like(x, offsets.shape[0] - 1, reducer),
    by_columns=True,
)
def reduce_bags(x: Tensor, indices: Tensor, offsets: Tensor, reducer: Any, skips: bool) -> Tensor:
    if x.element_size() == 2 and indices.shape[0] < x.shape[0]:
        # The rows are converted to float32 first, so take only those that are needed.
        x = warpfit.gather(x, indices, fill_with=0 if skips else None)
        indices = torch.arange(x.shape[0], device=x.device).masked_fill(indices < 0, -1)
    out_of_range: Any = "skip" if skips else "raise"
    return warpfit.gather_reduce(x, indices, offsets, reducer, out_of_range=out_of_range)


def extreme_of_bags(x: Tensor, bags: Pattern, reducer: str) -> Tensor:
    """The "min" or "max", with 0 for an empty bag."""
    indices, offsets = bags.indices, bags.offsets
    if not (bags.skips or is_tracked(x)):
        is_empty = per_row(offsets.diff() == 0, x)
        return reduce_bags(x, indices, offsets, reducer, False).masked_fill(is_empty, 0)
    within = reduce_bags(x.detach(), indices, offsets, "arg" + reducer, bags.skips)
    positions = from_the_start(within, offsets).flatten()
    rows = take_or_zero(indices, positions).long().masked_fill(positions < 0, -1)
    return take_or_zero(x, rows.view(within.shape))


def mean_of_bags(x: Tensor, weights: Tensor | None, bags: Pattern, counts: Tensor) -> Tensor:
    """0 for an empty bag."""
    if not x.is_floating_point():
        raise TypeError(f"x must hold floating numbers for a mean, not {x.dtype}")
    counts = counts.clamp(min=1)
    if x.element_size() > 2:
        return aggregate(x, weights, *bags) / per_row(counts, x)
    # A sum could overflow 16 bits, so each term is divided.
    shares = expand(1 / counts.float(), bags.offsets, bags.indices.shape[0])
    return aggregate(x, shares if weights is None else weights * per_row(shares, weights), *bags)

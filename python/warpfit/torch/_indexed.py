"""The operators on rows that indices choose."""

from typing import Any

import torch
from torch import Tensor

import warpfit

from ._operator import Derivatives, operator
from ._tensors import rows_like


@operator(
    "(Tensor x, Tensor indices) -> Tensor",
    lambda x, indices: rows_like(x, indices.shape[0]),
    Derivatives(
        keep=lambda needed, y, x, indices: (indices, x.shape[0]),
        backward=lambda needed, g, indices, rows: (sum_by_index(g, indices, rows),),
        forward=lambda tangents, y, x, indices: gather(tangents[0], indices),
    ),
    by_columns=True,
)
def gather(x: Tensor, indices: Tensor) -> Tensor:
    return warpfit.gather(x, indices)


@operator(
    "(Tensor x, Tensor order, Tensor inverse) -> Tensor",
    lambda x, order, inverse: rows_like(x, order.shape[0]),
    Derivatives(
        keep=lambda needed, y, x, order, inverse: (inverse, order),
        backward=lambda needed, g, *back: (permute(g, *back),),
        forward=lambda tangents, y, x, *orders: permute(tangents[0], *orders),
    ),
    by_columns=True,
)
def permute(x: Tensor, order: Tensor, inverse: Tensor) -> Tensor:
    """A gather whose gradient is a gather too."""
    return warpfit.gather(x, order)


@operator(
    "(Tensor x, Tensor indices, SymInt size) -> Tensor",
    lambda x, indices, size: rows_like(x, size),
    Derivatives(
        keep=lambda needed, y, x, indices, size: (indices,),
        backward=lambda needed, g, indices: (gather(g, indices),),
        forward=lambda tangents, y, x, indices, size: sum_by_index(tangents[0], indices, size),
    ),
    by_columns=True,
)
def sum_by_index(x: Tensor, indices: Tensor, size: int) -> Tensor:
    return warpfit.reduce_by_index(x, indices, size)


@operator(
    "(Tensor x, Tensor indices, SymInt size, str reducer) -> Tensor",
    lambda x, indices, size, reducer: rows_like(x, size, reducer),
    by_columns=True,
)
def reduce_by_index(x: Tensor, indices: Tensor, size: int, reducer: Any) -> Tensor:
    return warpfit.reduce_by_index(x, indices, size, reducer)


@operator(
    "(Tensor indices, SymInt size) -> Tensor",
    lambda indices, size: indices.new_empty(size, dtype=torch.int64),
)
def histogram(indices: Tensor, size: int) -> Tensor:
    return warpfit.histogram(indices, size)


@operator(
    "(Tensor x, Tensor indices, SymInt size) -> Tensor",
    lambda x, indices, size: rows_like(x, size),
    Derivatives(
        keep=lambda needed, y, *arguments: arguments,
        backward=lambda needed, g, x, indices, size: (
            gather(g, indices) * product_of_others(x, indices, size),
        ),
        forward=lambda tangents, y, x, indices, size: sum_by_index(
            tangents[0] * product_of_others(x, indices, size), indices, size
        ),
    ),
    by_columns=True,
)
def product_by_index(x: Tensor, indices: Tensor, size: int) -> Tensor:
    return warpfit.reduce_by_index(x, indices, size, "product")


@operator(
    "(Tensor x, Tensor indices, SymInt size) -> Tensor",
    lambda x, indices, size: rows_like(x, x.shape[0]),
    by_columns=True,
)
def product_of_others(x: Tensor, indices: Tensor, size: int) -> Tensor:
    """For each entry, the product of the other entries with its index. Zeros are counted apart."""
    is_zero = (x == 0).int()
    factors = x.double() + is_zero
    products = warpfit.gather(warpfit.reduce_by_index(factors, indices, size, "product"), indices)
    zeros = warpfit.gather(warpfit.reduce_by_index(is_zero, indices, size), indices)
    return (products / factors).masked_fill(zeros > is_zero, 0).to(x.dtype).contiguous()


def take_or_zero(x: Tensor, rows: Tensor) -> Tensor:
    """Each column's value in the row that `rows` has for that column, or 0 for a row of -1.

    A minimum or maximum with derivatives is this of its argmin or argmax.
    """
    if x.shape[0] == 0:
        return x.sum(0, keepdim=True, dtype=x.dtype).expand(rows.shape).contiguous()
    return x.gather(0, rows.clamp(0, x.shape[0] - 1)).masked_fill(rows < 0, 0)

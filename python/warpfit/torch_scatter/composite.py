"""Softmax and statistics by an index. Values of 16 bits are computed in float32."""

import torch
from torch import Tensor

from ..torch._tensors import require_tensors, widened
from ._scatter import Scatter


def _floating(
    src: Tensor, index: Tensor, dim: int, out: Tensor | None, dim_size: int | None
) -> Scatter:
    require_tensors(src=src)
    if not src.is_floating_point():
        raise ValueError(f"src must hold floating numbers, not {src.dtype}")
    return Scatter(src, index, dim, out, dim_size)


def _below_maximum(call: Scatter) -> Tensor:
    """The values less their slot's maximum, so that exp does not overflow."""
    return widened(call.values) - call.of_entries(call.extremes("max").nan_to_num(0.0, 0.0, 0.0))


def scatter_softmax(
    src: Tensor, index: Tensor, dim: int = -1, dim_size: int | None = None
) -> Tensor:
    """The softmax over the entries that share an index."""
    call = _floating(src, index, dim, None, dim_size)
    powers = _below_maximum(call).exp()
    return call.restored((powers / call.of_entries(call.sums(powers))).to(src.dtype), call.entries)


def scatter_log_softmax(
    src: Tensor, index: Tensor, dim: int = -1, eps: float = 1e-12, dim_size: int | None = None
) -> Tensor:
    """The logarithm of scatter_softmax. `eps` is added to each denominator."""
    call = _floating(src, index, dim, None, dim_size)
    shifted = _below_maximum(call)
    logs = shifted - call.of_entries((call.sums(shifted.exp()) + eps).log())
    return call.restored(logs.to(src.dtype), call.entries)


def scatter_logsumexp(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    eps: float = 1e-12,
) -> Tensor:
    """The logarithm of each slot's sum of exp, or 0. In the other slots, `out` is one more term."""
    call = _floating(src, index, dim, out, dim_size)
    largest = widened(call.extremes("max"))
    is_empty = largest == -torch.inf
    held = None if out is None else call.rows(out)
    if held is not None:
        largest = largest.maximum(held.detach())
    shift = largest.nan_to_num(0.0, 0.0, 0.0)
    sums = call.sums((widened(call.values) - call.of_entries(shift)).exp())
    if held is not None:
        sums = sums + (held - shift).exp()
    return call.result(
        torch.where(is_empty, 0 if held is None else held, (sums + eps).log() + shift), out
    )


def scatter_std(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    unbiased: bool = True,
) -> Tensor:
    """Each slot's standard deviation, or 0.

    As in torch_scatter, `out` accumulates the squared deviations and is not what is returned, and
    1e-6 is added to their divisor.
    """
    call = Scatter(src, index, dim, out, dim_size)
    values = widened(call.values) if src.is_floating_point() else call.values.float()
    counts = call.counts().clamp(min=1).to(values.dtype)
    squares = call.sums((values - call.of_entries(call.sums(values) / counts)).square())
    if out is not None:
        squares = squares + call.rows(out)
        call.result(squares, out)
    deviations = (squares / (((counts - 1).clamp(min=1) if unbiased else counts) + 1e-6)).sqrt()
    return (
        call.result(deviations)
        if src.is_floating_point()
        else call.restored(deviations, call.along)
    )

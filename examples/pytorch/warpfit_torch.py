"""Bags, reduction by index and segment softmax for PyTorch, with gradients.

Values are float32 or float64, and indices and offsets int64. Gradients are of the first
order and in reverse mode; any other derivative raises.
"""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Protocol

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

torch.ops.load_library(Path(__file__).parent / "build" / "libwarpfit_torch.so")
ops = torch.ops.warpfit


class Saved(Protocol):
    """What autograd hands from a forward pass to its backward pass."""

    saved_tensors: tuple[Tensor, ...]
    needs_input_grad: tuple[bool, ...]

    def save_for_backward(self, *tensors: Tensor | None) -> None: ...


Backward = Callable[[Saved, Tensor], tuple[Tensor | None, ...]]


def first_order(backward: Backward) -> Backward:
    """Refuses to differentiate a backward pass, whose operators autograd cannot see into.

    PyTorch's once_differentiable is not enough: it lets the result pass as a constant if the
    incoming gradient is one, and it ignores that gradient's tangent.
    """

    @wraps(backward)
    def checked(saved: Saved, gradient: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled() or unpack_dual(gradient).tangent is not None:
            raise NotImplementedError(
                "warpfit: there is no second derivative, so a backward pass takes neither "
                "create_graph=True nor a dual gradient"
            )
        return backward(saved, gradient)

    return checked


class Bags(torch.autograd.Function):
    @staticmethod
    def forward(
        saved: Saved, table: Tensor, ids: Tensor, offsets: Tensor, weights: Tensor | None
    ) -> Tensor:
        saved.save_for_backward(table, ids, offsets, weights)
        return ops.bags(table, ids, offsets, weights)

    @staticmethod
    @first_order
    def backward(saved: Saved, gradient: Tensor) -> tuple[Tensor | None, ...]:
        table, ids, offsets, weights = saved.saved_tensors
        gradient = gradient.contiguous()
        bag_of = ops.segment_numbers(offsets, len(ids))
        of_table = of_weights = None
        if saved.needs_input_grad[0]:
            # Each row of the table has a bag of the samples that named it.
            order, starts = ops.group(ids, len(table))
            of_table = ops.bags(
                gradient, bag_of[order], starts, None if weights is None else weights[order]
            )
        if saved.needs_input_grad[3]:
            of_weights = ops.row_dots(gradient, bag_of, table, ids)
        return of_table, None, None, of_weights


class SumByIndex(torch.autograd.Function):
    @staticmethod
    def forward(saved: Saved, values: Tensor, index: Tensor, size: int) -> Tensor:
        saved.save_for_backward(index)
        return ops.sum_by_index(values, index, size)

    @staticmethod
    @first_order
    def backward(saved: Saved, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return ops.gather(gradient.contiguous(), *saved.saved_tensors), None, None


class MaxByIndex(torch.autograd.Function):
    @staticmethod
    def forward(saved: Saved, values: Tensor, index: Tensor, size: int) -> Tensor:
        highest = ops.max_by_index(values, index, size)
        saved.save_for_backward(values, index, highest)
        return highest

    @staticmethod
    @first_order
    def backward(saved: Saved, gradient: Tensor) -> tuple[Tensor | None, ...]:
        """Ties share the gradient, and a NaN gives NaN, as in PyTorch's amax."""
        values, index, highest = saved.saved_tensors
        wins = (values == ops.gather(highest, index)).to(values.dtype)
        ties = ops.sum_by_index(wins, index, len(highest))
        return wins.mul_(ops.gather((gradient / ties).contiguous(), index)), None, None


class Softmax(torch.autograd.Function):
    @staticmethod
    def forward(saved: Saved, scores: Tensor, offsets: Tensor) -> Tensor:
        out = ops.softmax(scores, offsets)
        saved.save_for_backward(out, offsets)
        return out

    @staticmethod
    @first_order
    def backward(saved: Saved, gradient: Tensor) -> tuple[Tensor | None, ...]:
        out, offsets = saved.saved_tensors
        product = (out * gradient).contiguous()
        return product.addcmul_(out, ops.segment_totals(product, offsets), value=-1), None


def as_rows(values: Tensor) -> Tensor:
    return values.reshape(len(values), values.shape[1:].numel()).contiguous()


def check_devices(*tensors: Tensor | None) -> None:
    devices = sorted({str(tensor.device) for tensor in tensors if tensor is not None})
    if len(devices) > 1:
        raise ValueError(f"warpfit: the tensors must be on one device, but are on {devices}")


def check_offsets(offsets: Tensor, size: int, advice: str) -> None:
    """warpfit leaves out the entries that no segment covers, where PyTorch would not."""
    if offsets.dim() != 1 or len(offsets) == 0:
        raise ValueError(f"warpfit: offsets of shape {tuple(offsets.shape)} are not a list of ends")
    are_whole = (offsets[0] == 0) & (offsets[-1] == size) & (offsets.diff() >= 0).all()
    rule = f"warpfit: offsets must rise from 0 to {size}, the number of entries"
    if offsets.is_cuda and torch.cuda.is_current_stream_capturing():
        torch._assert_async(are_whole, rule)  # a capture cannot wait for the answer
    elif not are_whole:
        raise ValueError(f"{rule}, but are {offsets}; {advice}")


def embedding_bag(
    table: Tensor,
    ids: Tensor,
    offsets: Tensor,
    weights: Tensor | None = None,
    *,
    include_last_offset: bool = True,
) -> Tensor:
    """Row b is the sum of table[ids[k]] * weights[k], for k from offsets[b] to offsets[b + 1].

    With include_last_offset=False, which is PyTorch's default, the last bag ends with the ids.
    """
    check_devices(table, ids, offsets, weights)
    if not include_last_offset:
        offsets = torch.cat([offsets, offsets.new_full((1,), len(ids))])
    check_offsets(offsets, len(ids), "if they lack the last end, pass include_last_offset=False")
    weights = None if weights is None else weights.contiguous()
    return Bags.apply(table.contiguous(), ids.contiguous(), offsets.contiguous(), weights)


def reduce_by_index(values: Tensor, index: Tensor, size: int, reduce: str = "sum") -> Tensor:
    """Entry k reduces the values whose index is k. If there are none it is 0, as in PyG."""
    if reduce not in ("sum", "mean", "max"):
        raise ValueError(f"reduce is {reduce!r}; it must be 'sum', 'mean' or 'max'")
    check_devices(values, index)
    index = index.contiguous()
    out = (MaxByIndex if reduce == "max" else SumByIndex).apply(as_rows(values), index, size)
    if reduce != "sum":
        counts = ops.histogram(index, size).unsqueeze(1)
        out = out / counts.clamp(min=1) if reduce == "mean" else out.masked_fill(counts == 0, 0)
    return out.reshape(size, *values.shape[1:])


def segment_softmax(scores: Tensor, offsets: Tensor) -> Tensor:
    """The softmax along the first dimension, within each segment."""
    check_devices(scores, offsets)
    check_offsets(offsets, len(scores), "they include the end of the last segment")
    return Softmax.apply(as_rows(scores), offsets.contiguous()).reshape(scores.shape)


def synchronize(device: str | torch.device = "cuda") -> None:
    """Waits for the current stream, and raises for any bad index that its kernels have met."""
    ops.synchronize(torch.device(device))

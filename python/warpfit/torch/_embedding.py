"""embedding_bag, with the arguments of PyTorch's."""

import torch
from torch import Tensor

from ._indexed import gather
from ._operator import operator
from ._segments import sum_segments
from ._sparse import Pattern, aggregate, extreme_of_bags, mean_of_bags
from ._tensors import require_choice, require_integers, require_tensors


@operator(
    "(Tensor offsets, SymInt entries, bool has_last) -> Tensor",
    lambda offsets, entries, has_last: offsets.new_empty(
        offsets.shape[0] + (0 if has_last else 1), dtype=torch.int64
    ),
)
def complete_offsets(offsets: Tensor, entries: int, has_last: bool) -> Tensor:
    """As in PyTorch, the first offset is checked to be 0 on the CPU, and taken to be on a GPU."""
    if offsets.is_cpu and offsets.shape[0] != 0 and offsets[0] != 0:
        raise ValueError(f"offsets must start at 0, not at {offsets[0]}")
    if has_last:
        ends = offsets.to(torch.int64, copy=True, memory_format=torch.contiguous_format)
    else:
        ends = torch.cat([offsets, offsets.new_full((1,), entries, dtype=torch.int64)])
    ends[:1].zero_()
    return ends


def _offsets_of(input: Tensor, offsets: Tensor | None, include_last_offset: bool) -> Tensor:
    """One offset more than there are bags."""
    if input.dim() == 2:
        if offsets is not None:
            raise ValueError("offsets must be None if input has two axes")
        return torch.arange(input.shape[0] + 1, device=input.device) * input.shape[1]
    if input.dim() != 1:
        raise ValueError(f"input must have one or two axes, not {input.dim()}")
    if not isinstance(offsets, Tensor) or offsets.dim() != 1:
        raise ValueError("offsets must be a tensor with one axis if input has one")
    require_integers("offsets", offsets)
    return complete_offsets(offsets, input.shape[0], include_last_offset)


def _checked(ids: Tensor, rows: int) -> Tensor:
    """A bad id is reported by warpfit and replaced, since PyTorch's check would end the process."""
    return gather(torch.arange(rows, device=ids.device), ids).clamp(0, rows - 1)


def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """As torch.nn.functional.embedding_bag: the sum, mean or maximum of each bag's rows.

    The rows are never stored, except with `sparse` or `scale_grad_by_freq`. The gradient of a sum
    or a mean has the same bits on every run.
    """
    require_tensors(input=input, weight=weight)
    require_integers("input", input)
    if input.is_nested:
        raise TypeError("input is a nested tensor; pass its values() and offsets()")
    require_choice("mode", mode, ("sum", "mean", "max"))
    if weight.dim() != 2 or not weight.is_floating_point():
        raise ValueError("weight must be a matrix of floating numbers")
    factors = per_sample_weights
    if factors is not None:
        require_tensors(per_sample_weights=factors)
        if mode != "sum" or factors.shape != input.shape:
            raise ValueError("per_sample_weights needs mode='sum', and the shape of input")
        factors = factors.flatten()
    rows = weight.shape[0]
    if padding_idx is not None and not -rows <= padding_idx < rows:
        raise ValueError(f"padding_idx is {padding_idx}, but weight has {rows} rows")
    ends = _offsets_of(input, offsets, include_last_offset)
    ids = input.flatten()

    takes_rows = sparse or scale_grad_by_freq
    if max_norm is not None or padding_idx is not None or takes_rows:
        ids = _checked(ids, rows)
    if max_norm is not None:
        torch.embedding_renorm_(weight.detach(), ids, max_norm, norm_type)
    is_padding = None if padding_idx is None else ids == padding_idx % rows
    if takes_rows:  # PyTorch's own lookup has these gradients
        weight = torch.nn.functional.embedding(
            ids, weight, padding_idx, scale_grad_by_freq=scale_grad_by_freq, sparse=sparse
        )
        ids = torch.arange(ids.shape[0], device=ids.device)
    if is_padding is not None:
        ids = ids.masked_fill(is_padding, -1)

    bags = Pattern(ids, ends, skips=is_padding is not None)
    if mode == "max":
        return extreme_of_bags(weight, bags, "max")
    if mode == "sum":
        return aggregate(weight, factors, *bags)
    counts = ends.diff() if is_padding is None else sum_segments((~is_padding).long(), ends)
    return mean_of_bags(weight, None, bags, counts)

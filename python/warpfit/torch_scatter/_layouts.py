"""From torch_scatter's `dim` and broadcast indices to rows along the first axis, and back."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from ..torch._tensors import require_integers, require_tensors

_VALUE_TYPES = (
    torch.float32,
    torch.bfloat16,
    torch.float16,
    torch.float64,
    torch.int64,
    torch.int32,
)


def _varies(x: Tensor, axis: int) -> bool:
    return x.shape[axis] != 1 and x.stride(axis) != 0


def _expanded(x: Tensor, name: str, shape: Sequence[int]) -> Tensor:
    """`x` in that shape, as if it had axes of 1 after its own."""
    if x.dim() > len(shape) or any(a != 1 and a != b for a, b in zip(x.shape, shape, strict=False)):
        raise ValueError(
            f"{name} has the shape {tuple(x.shape)}, which does not fit {tuple(shape)}"
        )
    return x.reshape(tuple(x.shape) + (1,) * (len(shape) - x.dim())).expand(*shape)


def check_out(out: Tensor, src: Tensor, dim: int, size: int | None = None) -> None:
    """`out` has the type, the device and the shape of `src`, except along `dim`."""
    require_tensors(out=out)
    shape = list(src.shape)
    if out.dim() == src.dim():
        shape[dim] = out.shape[dim] if size is None else size
    if list(out.shape) != shape:
        raise ValueError(f"out has the shape {tuple(out.shape)}, but must have {tuple(shape)}")
    if out.dtype != src.dtype or out.device != src.device:
        raise ValueError(f"out must hold {src.dtype} on {src.device}, as src does")


def checked_dim(src: Tensor, index: Tensor, dim: int, name: str = "index") -> int:
    if not (isinstance(src, Tensor) and isinstance(index, Tensor)):
        require_tensors(**{"src": src, name: index})
    require_integers(name, index)
    if src.dtype not in _VALUE_TYPES:
        raise TypeError(f"src must hold floating numbers, int32 or int64, not {src.dtype}")
    if not -src.dim() <= dim < src.dim():
        raise ValueError(f"dim is {dim}, but src has {src.dim()} axes")
    if index.device != src.device:
        raise ValueError(f"{name} is on {index.device}, but src is on {src.device}")
    return dim % src.dim()


class Slots:
    """The entries of a scatter or a gather as rows, each with the number of its slot.

    The axis `dim` comes first. Usually the index is the same along all other axes, which become the
    columns. Otherwise the axes up to the last one that it varies along are joined: there are then
    `lanes` rows for each position along `dim`, and as many slots for each index.
    """

    def __init__(self, shape: Sequence[int], index: Tensor, dim: int, size: int) -> None:
        """`shape` is that of the entries, and `size` the number of slots along `dim`."""
        self.dim = dim
        self.joined: tuple[int, ...] = ()
        self.lanes = 1
        self.index = index
        self.size = size
        if index.dim() == 1:
            if index.shape[0] != shape[dim]:
                self.index = _expanded(index, "index", (shape[dim],))
            return

        index = _expanded(index, "index", shape).movedim(dim, 0)
        axes = 1 + max([0] + [a for a in range(1, index.dim()) if _varies(index, a)])
        if index.numel() == 0:
            axes = index.dim()
        self.index = index[(slice(None),) * axes + (0,) * (index.dim() - axes)]
        if axes > 1:
            self.joined = tuple(index.shape[1:axes])
            self.lanes = math.prod(self.joined)
            self.size = size * self.lanes
            # An index that is out of range stays so, and cannot reach another lane.
            lane = torch.arange(self.lanes, device=index.device).view(self.joined)
            self.index = (self.index.long().clamp(-1, size) * self.lanes + lane).flatten()

    def rows(self, x: Tensor) -> Tensor:
        """A tensor of entries or of slots, as rows."""
        x = x if self.dim == 0 else x.movedim(self.dim, 0)
        return x.flatten(0, len(self.joined)) if self.joined else x

    def restored(self, rows: Tensor, along: int) -> Tensor:
        """The reverse, with that size along `dim`."""
        x = rows.reshape(along, *self.joined, *rows.shape[1:]) if self.joined else rows
        return x if self.dim == 0 else x.movedim(0, self.dim).contiguous()


class Segments:
    """The entries of a CSR call as rows, with one array of offsets.

    If `indptr` has leading axes and varies along them, the batches are put one after another. Two
    spare segments follow each: one up to its end, and one from the start of the next to that one's
    first offset. So an offset outside its batch is still an error.
    """

    def __init__(self, shape: Sequence[int], indptr: Tensor) -> None:
        """`shape` is that of the entries."""
        self.dim = indptr.dim() - 1
        self.entries = shape[self.dim]
        self.count = max(indptr.shape[-1] - 1, 0)
        self.batches: tuple[int, ...] = ()
        if indptr.shape[-1] == 0:
            indptr = indptr.new_zeros((*indptr.shape[:-1], 1))
        self.offsets = indptr
        if self.dim == 0:
            return

        indptr = _expanded(indptr, "indptr", (*shape[: self.dim], self.count + 1))
        if indptr.numel() != 0 and not any(_varies(indptr, a) for a in range(self.dim)):
            self.offsets = indptr[(0,) * self.dim]
            return
        self.batches = tuple(shape[: self.dim])
        starts = torch.arange(math.prod(self.batches), device=indptr.device) * self.entries
        ends = torch.nn.functional.pad(indptr.flatten(0, -2).long(), (0, 1), value=self.entries)
        ends = (ends + starts[:, None]).flatten()
        self.offsets = torch.cat([ends, ends.new_full((1,), starts.shape[0] * self.entries)])

    def entries_as_rows(self, x: Tensor) -> Tensor:
        if self.batches:
            return x.flatten(0, self.dim)
        return x if self.dim == 0 else x.movedim(self.dim, 0)

    def restored_entries(self, rows: Tensor, along: int | None = None) -> Tensor:
        if self.batches:
            return rows.reshape(
                *self.batches, self.entries if along is None else along, *rows.shape[1:]
            )
        return rows if self.dim == 0 else rows.movedim(0, self.dim).contiguous()

    def segments_as_rows(self, x: Tensor) -> Tensor:
        if self.batches:
            x = torch.nn.functional.pad(x, (0, 0) * (x.dim() - 1 - self.dim) + (0, 2))
        return self.entries_as_rows(x)

    def restored_segments(self, rows: Tensor) -> Tensor:
        x = self.restored_entries(rows, self.count + 2)
        return x.narrow(self.dim, 0, self.count).contiguous() if self.batches else x

"""What differs between the arrays of NumPy, CuPy and PyTorch.

A framework is imported only once an array of its kind has been passed, so the package needs none.
"""

import importlib
from abc import ABC, abstractmethod
from typing import Any


class Framework(ABC):
    """The native module calls `export`, `contiguous_copy`, `assign`, `stream` and `lend`."""

    array_type: Any

    def __init__(self, module: str) -> None:
        self.module: Any = importlib.import_module(module)

    def refuse(self, x: object, name: str) -> TypeError:
        kind = f"{self.module.__name__}.{self.array_type.__name__}"
        return TypeError(f"{name} must be a {kind} like the other arrays, not {type(x).__name__}")

    @abstractmethod
    def export(self, x: Any, name: str, writes: bool) -> object | None:
        """Something that DLPack describes, or None if only a copy of `x` can be described."""

    @abstractmethod
    def contiguous_copy(self, x: Any) -> Any: ...

    @abstractmethod
    def empty(self, like: Any, shape: tuple[int, ...], dtype: str | None = None) -> Any: ...

    @abstractmethod
    def arange(self, like: Any, size: int) -> Any: ...

    @abstractmethod
    def converted(self, x: Any, dtype: str) -> Any: ...

    @abstractmethod
    def dtype_name(self, x: Any) -> str: ...

    def assign(self, out: Any, x: Any) -> None:
        out[...] = x

    def is_deterministic(self) -> bool:
        return False


class NumPy(Framework):
    def __init__(self, module: str = "numpy") -> None:
        super().__init__(module)
        self.array_type = self.module.ndarray

    def export(self, x: Any, name: str, writes: bool) -> object | None:
        if not isinstance(x, self.array_type):
            raise self.refuse(x, name)
        if hasattr(x, "mask"):
            raise TypeError(f"{name} is a masked array, whose mask would be ignored")
        if writes and not x.flags.writeable:
            raise ValueError(f"{name} is read-only")
        is_plain = x.flags.aligned and x.dtype.isnative
        if is_plain and x.dtype.kind == "c":  # it counts as aligned at half an element
            is_plain = all(n % x.itemsize == 0 for n in (x.ctypes.data, *x.strides))
        return x if is_plain else None

    def contiguous_copy(self, x: Any) -> Any:
        return x.astype(x.dtype.newbyteorder("="), order="C")

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str | None = None) -> Any:
        return self.module.empty(shape, dtype or like.dtype.newbyteorder("="))

    def arange(self, like: Any, size: int) -> Any:
        return self.module.arange(size, dtype="int64")

    def converted(self, x: Any, dtype: str) -> Any:
        return x.astype(dtype, copy=False)

    def dtype_name(self, x: Any) -> str:
        name: str = x.dtype.name
        return name


class CuPy(NumPy):
    def __init__(self) -> None:
        super().__init__("cupy")

    def export(self, x: Any, name: str, writes: bool) -> object | None:
        if not isinstance(x, self.array_type):
            raise self.refuse(x, name)
        # The call is queued on CuPy's own current stream, so no other stream has to wait.
        capsule: object = x.__dlpack__(stream=-1)
        return capsule

    def contiguous_copy(self, x: Any) -> Any:
        with x.device:
            return x.copy(order="C")

    def converted(self, x: Any, dtype: str) -> Any:
        with x.device:
            return super().converted(x, dtype)

    def assign(self, out: Any, x: Any) -> None:
        with out.device:
            super().assign(out, x)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str | None = None) -> Any:
        with like.device:
            return self.module.empty(shape, dtype or like.dtype)

    def arange(self, like: Any, size: int) -> Any:
        with like.device:
            return super().arange(like, size)

    def stream(self, device: int) -> tuple[int, object]:
        """The current stream's handle, and what keeps that alive."""
        stream = self.module.cuda.get_current_stream(device)
        return stream.ptr, stream


class PyTorch(Framework):
    def __init__(self) -> None:
        super().__init__("torch")
        self.array_type = self.module.Tensor
        self.forward_ad: Any = importlib.import_module("torch.autograd.forward_ad")
        self.has_exchange_table = hasattr(self.array_type, "__dlpack_c_exchange_api__")

    def export(self, x: Any, name: str, writes: bool) -> object | None:
        torch = self.module
        if not isinstance(x, torch.Tensor):
            raise self.refuse(x, name)
        if (x.requires_grad and torch.is_grad_enabled()) or (
            self.forward_ad._current_level >= 0
            and torch._C._is_fwd_grad_enabled()
            and self.forward_ad.unpack_dual(x).tangent is not None
        ):
            raise ValueError(
                f"{name} has a derivative, which this call would lose; "
                "detach it, or use warpfit.torch or warpfit.torch_scatter"
            )
        if x.layout is not torch.strided:
            raise TypeError(f"{name} must be a dense tensor, not {x.layout}")
        if writes:
            torch.autograd.graph.increment_version(x)
        if x.is_neg() or x.is_conj():  # the values are not those in memory
            return None
        return x if self.has_exchange_table else torch.utils.dlpack.to_dlpack(x.detach())

    def contiguous_copy(self, x: Any) -> Any:
        return x.clone(memory_format=self.module.contiguous_format)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str | None = None) -> Any:
        if dtype is None:  # PyTorch parses separate sizes faster than a tuple
            return like.new_empty(*shape) if shape else like.new_empty(())
        return like.new_empty(shape, dtype=getattr(self.module, dtype))

    def arange(self, like: Any, size: int) -> Any:
        return self.module.arange(size, device=like.device)

    def converted(self, x: Any, dtype: str) -> Any:
        return x.to(getattr(self.module, dtype))

    def dtype_name(self, x: Any) -> str:
        return str(x.dtype)[len("torch.") :]

    def is_deterministic(self) -> bool:
        return bool(self.module.are_deterministic_algorithms_enabled())

    def stream(self, device: int) -> tuple[int, object]:
        """PyTorch never destroys its streams. Its public function would double a call's time."""
        return self.module._C._cuda_getCurrentRawStream(device), None

    def lend(self, size: int, device: int) -> tuple[int, object]:
        """The address of scratch and its owner. With none, the library takes a leaner route."""
        try:
            storage = self.module.UntypedStorage(size, device=device)
        except self.module.cuda.OutOfMemoryError:
            return 0, None
        return storage.data_ptr(), storage


_KINDS = {"numpy.ndarray": NumPy, "cupy.ndarray": CuPy, "torch.Tensor": PyTorch}
_of_type: dict[type, Framework] = {}


def framework_of(x: object, name: str) -> Framework:
    kind = type(x)
    if kind in _of_type:
        return _of_type[kind]
    for base in kind.__mro__:
        if make := _KINDS.get(f"{base.__module__}.{base.__name__}"):
            return _of_type.setdefault(kind, _of_type.setdefault(base, make()))
    raise TypeError(f"{name} must be an array of NumPy, CuPy or PyTorch, not {kind.__name__}")

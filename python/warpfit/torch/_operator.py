"""Makes a function on plain tensors a part of PyTorch.

Each operator exists in three forms. The function itself serves an eager call that records nothing.
An entry of torch.ops serves tracing, as in torch.compile. An autograd.Function around those two has
the derivatives, since it is the only form that forward mode and torch.func all respect.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import torch
from torch import Tensor
from torch.autograd import forward_ad

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_LIBRARY = torch.library.Library("warpfit", "DEF")  # type: ignore[no-untyped-call]
_PLAIN_TYPES = (Tensor, torch.nn.Parameter)


@dataclass(frozen=True)
class Derivatives:
    """They are written with operators, and so have derivatives themselves.

    keep(needed, result, *arguments) gives what `backward` needs; `needed` says which arguments
    want a gradient. backward(needed, gradient, *kept) gives those of the leading arguments.
    forward(tangents, result, *arguments) gives the result's tangent. A tangent that is zero may be
    None, unless all are.
    """

    keep: Callable[..., tuple[Any, ...]]
    backward: Callable[..., tuple[Tensor | None, ...]]
    forward: Callable[..., Any]


def _is_transformed() -> bool:
    """Whether forward mode or a transform of torch.func is active."""
    return torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0


def _needs_gradient(arguments: Sequence[object]) -> bool:
    if torch.is_grad_enabled():
        for each in arguments:
            if getattr(each, "requires_grad", False):
                return True
    return False


def is_tracked(x: Tensor) -> bool:
    """Whether a derivative may be asked for."""
    return _is_transformed() or _needs_gradient((x,))


def _is_eager(arguments: Sequence[object]) -> bool:
    """Whether the tensors are real memory, and nothing is recording the operators."""
    for each in arguments:
        if isinstance(each, Tensor) and (
            type(each) not in _PLAIN_TYPES or each.is_meta or not torch._C._has_storage(each)
        ):
            return False
    return not (torch._C._len_torch_dispatch_stack() or torch._C._get_tracing_state())


def _save(save: Callable[..., None], values: Sequence[Any]) -> list[Any]:
    """Hands the tensors to autograd, and returns the other values."""
    save(*(each if isinstance(each, Tensor) else None for each in values))
    return [None if isinstance(each, Tensor) else each for each in values]


def _saved(ctx: Any, others: Sequence[Any]) -> list[Any]:
    return [b if a is None else a for a, b in zip(ctx.saved_tensors, others, strict=True)]


def _primal(x: Any) -> Any:
    """Without the tangent that is being propagated. There is only one level of those."""
    if not (isinstance(x, Tensor) and x.is_floating_point()):
        return x
    return forward_ad.unpack_dual(x, level=0).primal  # type: ignore[no-untyped-call]


def _one_by_one(call: Callable[..., Any], size: int, dims: Any, arguments: Any) -> tuple[Any, Any]:
    """A vmap as a loop."""
    if size == 0:
        raise NotImplementedError("warpfit cannot vmap this call over an empty batch")
    results = [
        call(*(a if d is None else a.select(d, k) for a, d in zip(arguments, dims, strict=True)))
        for k in range(size)
    ]
    if isinstance(results[0], Tensor):
        return torch.stack(results), 0
    return tuple(map(torch.stack, zip(*results, strict=True))), 0


def operator(
    schema: str,
    fake: Callable[..., Any],
    derivatives: Derivatives | None = None,
    by_columns: bool = False,
) -> Callable[[Kernel], Kernel]:
    """`fake` gives empty results. If the operator works `by_columns` of its first argument, a vmap
    over that is one call on wider rows.
    """

    def register(kernel: Kernel) -> Kernel:
        name = kernel.__name__
        _LIBRARY.define(name + schema)  # type: ignore[no-untyped-call]
        _LIBRARY.impl(name, kernel, "CompositeExplicitAutograd")  # type: ignore[no-untyped-call]
        torch.library.register_fake(f"warpfit::{name}", fake, lib=_LIBRARY)
        entry = getattr(torch.ops.warpfit, name).default

        def untracked(*arguments: Any) -> Any:
            if _is_eager(arguments):
                return kernel(*arguments)
            with torch._C._AutoDispatchBelowAutograd():
                return entry(*arguments)

        def rules() -> Derivatives:
            if derivatives is None:
                raise NotImplementedError(f"warpfit has no derivative of {name}")
            return derivatives

        def keep(ctx: Any, arguments: tuple[Any, ...], result: Any) -> None:
            ctx.set_materialize_grads(False)
            kept = derivatives.keep(ctx.needs_input_grad, result, *arguments) if derivatives else ()
            ctx.kept = _save(ctx.save_for_backward, kept)

        class Warpfit(torch.autograd.Function):
            """For ordinary training. PyTorch applies this older kind in half the time."""

            @staticmethod
            def forward(ctx: Any, *arguments: Any) -> Any:
                result = untracked(*arguments)
                keep(ctx, arguments, result)
                return result

            @staticmethod
            def backward(ctx: Any, *gradients: Tensor | None) -> Any:
                needed = ctx.needs_input_grad
                leading: tuple[Tensor | None, ...] = ()
                if any(each is not None for each in gradients):
                    leading = rules().backward(needed, *gradients, *_saved(ctx, ctx.kept))
                return (*leading, *(None,) * (len(needed) - len(leading)))

        class WarpfitInAllModes(Warpfit):
            forward = staticmethod(untracked)  # type: ignore[assignment]

            @staticmethod
            def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
                keep(ctx, inputs, output)
                ctx.all = _save(ctx.save_for_forward, (output, *inputs) if derivatives else ())

            @staticmethod
            def jvp(ctx: Any, *tangents: Tensor | None) -> Any:
                # PyTorch turns forward mode off here, which loses an outer transform's tangents.
                with forward_ad._set_fwd_grad_enabled(True):
                    return rules().forward(tangents, *map(_primal, _saved(ctx, ctx.all)))

            @staticmethod
            def vmap(info: Any, dims: tuple[int | None, ...], *arguments: Any) -> Any:
                if by_columns and dims[0] is not None and all(d is None for d in dims[1:]):
                    wide = call(arguments[0].movedim(dims[0], -1), *arguments[1:])
                    return wide, wide.dim() - 1
                return _one_by_one(call, info.batch_size, dims, arguments)

        def in_all_modes(*arguments: Any) -> Any:
            return WarpfitInAllModes.apply(*arguments)  # type: ignore[no-untyped-call]

        # Dynamo refuses a Function with a jvp. The tracer after it follows this one to the entry.
        in_all_modes.__name__ = name
        torch.compiler.allow_in_graph(in_all_modes)  # type: ignore[no-untyped-call]

        def call(*arguments: Any) -> Any:
            if torch.compiler.is_compiling() or _is_transformed():
                return in_all_modes(*arguments)
            if _needs_gradient(arguments):
                return Warpfit.apply(*arguments)  # type: ignore[no-untyped-call]
            return untracked(*arguments)

        _LIBRARY.impl(name, call, "Autograd")  # type: ignore[no-untyped-call]
        return cast(Kernel, call)

    return register

"""Operations that do the same at every position."""

from typing import Any

from . import _native
from ._frameworks import framework_of
from ._shapes import Array, result


def fill(out: Array, value: float) -> Array:
    """Sets every element of `out`, whose type must hold the value, and returns `out`."""
    _native.fill(framework_of(out, "out"), out, value)
    return out


def copy(values: Array, *, out: Array | None = None) -> Array:
    """The same values, on the same device."""
    f = framework_of(values, "values")
    _native.copy(f, values, twin := result(f, values, tuple(values.shape), out))
    return twin


def _stream(arguments: dict[str, Any], out: Any, accumulates: bool = False) -> Any:
    """The arguments are y, and x or s or both."""
    for name, given in arguments.items():
        if given is None:
            raise TypeError(f"{name} must not be None")
    x, y = arguments.get("x"), arguments["y"]
    f = framework_of(y, "y")
    shape = tuple(y.shape)
    if x is not None and tuple(getattr(x, "shape", shape)) != shape:
        raise ValueError(f"x has the shape {tuple(x.shape)}, but y has {shape}")
    _native.stream(f, y, x, arguments.get("s"), out := result(f, y, shape, out), accumulates)
    return out


def scale(s: float, y: Array, *, out: Array | None = None) -> Array:
    """s * y"""
    return _stream({"s": s, "y": y}, out)


def add(x: Array, y: Array, *, out: Array | None = None) -> Array:
    """x + y"""
    return _stream({"x": x, "y": y}, out)


def triad(x: Array, s: float, y: Array, *, out: Array | None = None) -> Array:
    """x + s * y"""
    return _stream({"x": x, "s": s, "y": y}, out)


def nstream(x: Array, s: float, y: Array, out: Array) -> Array:
    """Adds x + s * y to `out`, and returns that."""
    return _stream({"x": x, "s": s, "y": y, "out": out}, out, accumulates=True)

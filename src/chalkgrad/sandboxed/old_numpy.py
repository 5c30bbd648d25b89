"""What numpy 1.26 runs and later versions refuse. A student's own numpy may be that old."""

import builtins
import ctypes
import functools
import math
import re
from collections.abc import Callable
from types import GeneratorType
from typing import Any

import numpy as np

# Looked up when they are used, so that an old name for a ruled-out function is ruled out too.
_RENAMED = {
    **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), "inf"),
    **dict.fromkeys(("NaN", "NAN"), "nan"),
    **dict.fromkeys(("complex_", "cfloat"), "complex128"),
    **dict.fromkeys(("longcomplex", "clongfloat"), "clongdouble"),
    **{"float_": "float64", "singlecomplex": "complex64", "longfloat": "longdouble", "bool8": "bool_", "int0": "intp"},
    **{"string_": "bytes_", "unicode_": "str_", "round_": "round", "product": "prod", "cumproduct": "cumprod"},
    **{"alltrue": "all", "sometrue": "any", "mat": "asmatrix", "trapz": "trapezoid", "row_stack": "vstack"},
}


def _asfarray(a: Any, dtype: Any = np.float64) -> Any:
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


_VALUES = {
    **{name: getattr(builtins, name) for name in ("int", "float", "complex", "object", "str")},
    **{"NINF": -math.inf, "PZERO": 0.0, "NZERO": -0.0, "math": math, "asfarray": _asfarray},
    "msort": lambda a: np.sort(a, axis=0),
    "asscalar": lambda a: a.item(),
    "in1d": lambda *args, **kwargs: np.isin(*args, **kwargs).ravel(),
    "find_common_type": lambda arrays, scalars: np.result_type(*arrays, *scalars),
    **{name: getattr(np.exceptions, name) for name in np.exceptions.__all__},
    "RankWarning": np.exceptions.RankWarning,
}


_METHODS: dict[str, Callable[..., Any]] = {
    "ptp": lambda *args, **kwargs: np.ptp(*args, **kwargs),
    "tostring": lambda *args, **kwargs: args[0].tobytes(*args[1:], **kwargs),
    "newbyteorder": lambda a, *order: a.view(a.dtype.newbyteorder(*order)),
    "itemset": lambda a, *args: _itemset(a, args[0] if len(args) == 2 else args[:-1] or 0, args[-1]),
}
_QUANTILES = ("percentile", "quantile", "nanpercentile", "nanquantile")
# Keywords that have another name now, or None if they never had an effect.
_KEYWORDS: dict[str, dict[str, str | None]] = {
    **{name: {"interpolation": "method"} for name in _QUANTILES},
    "corrcoef": {"bias": None, "ddof": None},
}
# numpy's own words for the differences that remain.
_REFUSALS = re.compile(
    r"was removed in the NumPy 2|Python integer \S+ out of bounds for|truth value of an empty array|nonzero on 0d arrays"
    r"|binary mode of fromstring|data type '(float_|complex_|string_|unicode_|bool8|int0|cfloat|longfloat)' not understood"
    r"|module 'numpy' has no attribute '(MAXDIMS|BUFSIZE|CLIP|WRAP|RAISE|ERR_[A-Z]+|FPE_[A-Z]+)'"
    r"|(named '|module 'numpy.lib' has no attribute ')(numpy.lib.)?(function_base|shape_base|arraypad|arraysetops|index_tricks)"
)
_IMMUTABLE = 1 << 8


def ran_before(error: str) -> bool:
    """Whether numpy 1.26 would not have raised this error, which is given as its type and message."""
    return bool(_REFUSALS.search(error[:400]))


def restore() -> None:
    """For good, so only in a process that does nothing but mark."""
    _restore_names()
    _set_on(np.generic, _METHODS)
    _set_on(np.ndarray, _METHODS | {name: _converting(name) for name in ("__float__", "__int__", "__complex__")})
    for name in ("array", "sum", "reshape", "cross", *_KEYWORDS):
        setattr(np, name, _lenient(getattr(np, name)))
    vars(np.linalg).update(solve=_lenient(np.linalg.solve), linalg=np.linalg)


def _restore_names() -> None:
    current = vars(np)["__getattr__"]

    def lookup(name: str) -> Any:
        if name in _RENAMED:
            return getattr(np, _RENAMED[name])
        return _VALUES[name] if name in _VALUES else current(name)

    def in_lib(name: str) -> Any:
        if name in np.__all__ and callable(found := getattr(np, name)):
            return found
        raise AttributeError(f"module 'numpy.lib' has no attribute {name!r}")

    vars(np)["__getattr__"], vars(np.lib)["__getattr__"] = lookup, in_lib
    # For `from numpy import *`.
    np.__all__ += [name for name in (*_RENAMED, *_VALUES) if not hasattr(builtins, name)]


def _itemset(a: Any, place: Any, value: Any) -> None:
    (a if isinstance(place, tuple) else a.flat)[place] = value


def _converting(name: str) -> Callable[[Any], Any]:
    convert = getattr(np.ndarray, name)
    return lambda a: convert(np.asarray(a).reshape(()) if a.size == 1 else a)


def _set_on(kind: type, members: dict[str, Any]) -> None:
    """A type that is written in C takes no attributes, until the flag that says so is cleared."""
    # tp_flags is the 22nd word of a type, in every build of CPython that has the usual object header.
    flags = ctypes.c_ulong.from_address(id(kind) + object.__basicsize__ + 19 * ctypes.sizeof(ctypes.c_void_p))
    if flags.value != kind.__flags__:
        raise RuntimeError("this build of Python lays its types out in an unknown way")
    flags.value &= ~_IMMUTABLE
    for name, member in members.items():
        setattr(kind, name, member)
    flags.value |= _IMMUTABLE


def _lenient(function: Callable[..., Any]) -> Callable[..., Any]:
    """A call that is refused is tried again as numpy 1.26 read it."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except (TypeError, ValueError):
            if (result := _as_before(function, args, kwargs)) is None:
                raise
            return result

    return call


def _as_before(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """None if the call means what it always did."""
    match function.__name__, args:
        case "sum", (GeneratorType() as terms, *_):
            return sum(terms)
        case "array", _ if kwargs.get("copy") is False:
            return function(*args, **kwargs | {"copy": None})
        case "reshape", _ if "newshape" in kwargs:
            return function(*args or [kwargs.pop("a")], kwargs.pop("newshape"), **kwargs)
        case "solve", (a, b) if np.ndim(b) == np.ndim(a) - 1 > 1:
            return function(a, np.asarray(b)[..., None])[..., 0]
        case "cross", (a, b) if np.shape(a)[-1] == np.shape(b)[-1] == 2 and not kwargs:
            return np.asarray(a)[..., 0] * np.asarray(b)[..., 1] - np.asarray(a)[..., 1] * np.asarray(b)[..., 0]
        case name, _ if kwargs.keys() & (old := _KEYWORDS.get(name, {})):
            return function(*args, **{new: value for key, value in kwargs.items() if (new := old.get(key, key))})
    return None

"""Names that numpy has removed. A student's own numpy may be old enough to have them."""

import builtins
import math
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


def restore_names() -> None:
    current = vars(np)["__getattr__"]

    def lookup(name: str) -> Any:
        if name in _RENAMED:
            return getattr(np, _RENAMED[name])
        return _VALUES[name] if name in _VALUES else current(name)

    vars(np)["__getattr__"] = lookup
    # For `from numpy import *`.
    np.__all__ += [name for name in (*_RENAMED, *_VALUES) if not hasattr(builtins, name)]

"""One of the course's right answers, run in the supervisor with the value of every expression open to view and to change."""

import __future__

import ast
import functools
from collections.abc import Sequence
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.sandboxed import codec
from chalkgrad.sandboxed.noting import arrays_in, through

_HOOK = "_chalkgrad_seen"
_MAX_VALUES = 3000
_COMPUTING = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Subscript, ast.IfExp)

Site = tuple[str, int]
"""An expression: its function's name, and its number there."""


class _TooMany(Exception):
    pass


class Run(NamedTuple):
    result: Any
    values: dict[Site, list[Any]]
    """What each expression gave, each time that it was evaluated: its arrays."""
    cost: int


class _Opener(ast.NodeTransformer):
    def __init__(self, name: str) -> None:
        self._name, self._count = name, 0

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        if not isinstance(node, _COMPUTING) or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return node
        self._count += 1
        return through(_HOOK, node, (self._name, self._count))


@functools.lru_cache(maxsize=256)
def _opened(source: str) -> CodeType | None:
    tree = ast.parse(source)
    match tree.body:
        case [ast.FunctionDef(name) as function]:
            function.body = list(map(_Opener(name).visit, function.body))
            code: CodeType = compile(
                ast.fix_missing_locations(tree), "<right>", "exec", __future__.annotations.compiler_flag
            )
            return code
    return None


def fitted(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """In this shape, if they differ only by axes of length 1, by merged leading axes, or by a transpose."""
    ours, theirs = ([length for length in each if length != 1] for each in (array.shape, shape))
    if ours == theirs or (ours[-1:] == theirs[-1:] and len(ours) != len(theirs) and array.size == np.prod(shape)):
        return array.reshape(shape)
    return array.T if array.ndim == 2 and array.T.shape == shape else None


class RightSteps(NamedTuple):
    names: dict[str, Any]
    """Its notebook's. They are left as they are."""
    sources: Sequence[str]
    """The statements that the answer uses."""

    def run(self, request: bytes, site: Site | None = None, instead: Sequence[np.ndarray] = ()) -> Run | None:
        """The expression at `site` gives the arrays `instead`, one after another. None if the call fails or is long."""
        values: dict[Site, list[Any]] = {}
        waiting, cost = iter(instead), 0

        def seen(value: Any, at: Site) -> Any:
            nonlocal cost
            cost += 1
            if cost > _MAX_VALUES:
                raise _TooMany
            if site is None:
                values.setdefault(at, []).append(list(arrays_in(value)))
            elif at == site and (new := next(waiting, None)) is not None:
                new = fitted(new, np.shape(value))
                return value if new is None else new.astype(bool if np.asarray(value).dtype == bool else float)
            return value

        names, call = {**self.names, _HOOK: seen}, codec.decode_call(request)
        for code in filter(None, map(_opened, self.sources)):
            exec(code, names)
        try:
            return Run(call.function(names)(*call.args, **call.kwargs), values, cost)
        except Exception:
            # It was not written for the student's values.
            return None

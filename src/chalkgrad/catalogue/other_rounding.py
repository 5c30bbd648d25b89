"""The reference as other arithmetic might compute it: with the last digits of each operand moved.

A result that then changes altogether was made of rounding errors, and a right answer need not reproduce it.
"""

import ast
from typing import Any

import numpy as np

from chalkgrad.catalogue.variants import Variant

_LAST_BITS = 128


def with_other_rounding(exercise: str, source: str) -> Variant:
    tree = ast.parse(source)
    # A call that stands alone may work in place.
    in_place = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for place, node in enumerate(list(ast.walk(tree))):
        if isinstance(node, ast.BinOp):
            node.left = _moving(node.left, place)
        elif isinstance(node, ast.Call) and node not in in_place:
            is_linear_algebra = "linalg" in ast.unparse(node.func)
            node.args = [
                each if isinstance(each, ast.Starred) else _moving(each, place, is_linear_algebra) for each in node.args
            ]
    return Variant(exercise, "other rounding", ast.unparse(tree))


def _moving(operand: ast.expr, place: int, as_floats: bool = False) -> ast.expr:
    function = ast.parse(f"__import__({__name__!r}, fromlist=['moved']).moved", mode="eval").body
    return ast.Call(function, [operand, ast.Constant(place), ast.Constant(as_floats)], [])


def moved(value: Any, place: int, as_floats: bool) -> Any:
    """The last bits are set, and not added to, so that a loop which runs until nothing changes still ends."""
    if as_floats and isinstance(value, (list, np.ndarray)):
        value = np.asarray(value) * 1.0
    if not (isinstance(value, float) or (type(value) is np.ndarray and value.dtype == float)):
        return value
    array = np.array(value)
    bits = array.view(np.int64) & -_LAST_BITS | np.random.default_rng(place).integers(1, _LAST_BITS, array.shape)
    result = np.where(np.isfinite(array) & (array != 0), np.asarray(bits).view(float), array)
    return type(value)(result) if isinstance(value, float) else result

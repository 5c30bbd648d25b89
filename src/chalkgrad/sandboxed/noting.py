"""Noting the value that each statement of a failed answer computes, and the values that it computes it from."""

import __future__

import ast
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

import numpy as np

from chalkgrad.sandboxed import codec

_MAX_NOTES, _MAX_NUMBERS = 1000, 200_000
# The column of a note on what a write in place has left.
IN_PLACE = -1
_HOOK, _AFTER_WRITING = "_chalkgrad_noted", "_chalkgrad_wrote"


class _TooMuch(BaseException):
    """Passes through an answer's `except Exception`."""


def arrays_in(value: Any, depth: int = 3) -> Iterator[np.ndarray]:
    """Copies of its arrays and floats. A single integer is a size or an index, and tells nothing."""
    if isinstance(value, (float, np.floating)) or (isinstance(value, np.ndarray) and value.dtype.kind in "biuf"):
        yield np.array(value, float)
    elif isinstance(value, (list, tuple, dict)) and depth:
        for part in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(part, depth - 1)


def through(hook: str, node: ast.expr, label: Any) -> ast.expr:
    """`hook(node, label)`"""
    return ast.copy_location(ast.Call(ast.Name(hook, ast.Load()), [node, ast.Constant(label)], []), node)


def names_in(node: ast.AST) -> tuple[str, ...]:
    return tuple(sorted({each.id for each in ast.walk(node) if isinstance(each, ast.Name)}))


class _Noter(ast.NodeTransformer):
    def __init__(self, definition: int) -> None:
        self._definition = definition

    def _noted(self, node: ast.expr, returns: bool = False, into: tuple[str, ...] = ()) -> ast.expr:
        if not into and isinstance(node, (ast.Tuple, ast.List)):
            node.elts = [self._noted(each, returns) for each in node.elts]
            return node
        if isinstance(node, ast.Starred) or (isinstance(node, ast.Name) and not (returns or into)):
            return node
        return through(_HOOK, node, (self._definition, node.lineno, node.col_offset, names_in(node), returns, into))

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.AugAssign(target) | ast.Assign(
                [ast.Subscript() as target] | [ast.Tuple([ast.Subscript() as target, *_])]
            ):
                node.value = self._noted(node.value, into=names_in(target))
                written = ast.copy_location(ast.parse(ast.unparse(target).partition("[")[0], mode="eval").body, node)
                label = self._definition, node.lineno, IN_PLACE
                return [node, ast.Expr(through(_AFTER_WRITING, written, label))]
            case ast.Assign(value=value) | ast.Return(value=ast.expr() as value):
                node.value = self._noted(value, isinstance(node, ast.Return))
            case ast.Expr(ast.Call(ast.Attribute(attr="append" | "insert")) as call):
                call.args = [self._noted(each) for each in call.args]
            case _:
                self.generic_visit(node)
        return node


def _caller(frame: FrameType) -> FrameType | None:
    """Past any comprehension or lambda."""
    caller = frame.f_back
    while caller and caller.f_code.co_name.startswith("<"):
        caller = caller.f_back
    return caller


def note_values(names: dict[str, Any], request: bytes, definitions: list[tuple[str, str, int]]) -> Any:
    """Make the call with these functions noted. Returns the arrays seen, the notes, and whether the call ended.

    A note is an expression's definition, line and column, then which arrays it gave, and which it got from its
    variables and from the noted functions that it called. A write in place gives each array that it changes.
    """
    arrays: list[np.ndarray] = []
    numbers: dict[tuple[Any, bytes], int] = {}
    notes: list[tuple[int, int, int, list[int], list[int]]] = []
    returned: dict[FrameType | None, list[int]] = {}
    stored: dict[FrameType, list[int]] = {}
    room = _MAX_NUMBERS

    def number_of(array: np.ndarray) -> int:
        nonlocal room
        key = array.shape, array.tobytes()
        if key not in numbers:
            numbers[key], room = len(arrays), room - array.size - 20
            arrays.append(array)
        if room < 0:
            del arrays[-1]
            raise _TooMuch
        return numbers[key]

    def held_by(variables: Any, frame: FrameType) -> list[int]:
        return [number_of(array) for name in variables for array in arrays_in(frame.f_locals.get(name))]

    def noted(value: Any, label: tuple[int, int, int, tuple[str, ...], bool, tuple[str, ...]]) -> Any:
        frame = sys._getframe(1)
        read = returned.pop(frame, [])
        if given := list(map(number_of, arrays_in(value))):
            notes.append((*label[:3], given, read + held_by(label[3], frame)))
        stored[frame] = given + held_by(label[5], frame)
        if label[4]:
            returned.setdefault(_caller(frame), []).extend(given)
        if len(notes) > _MAX_NOTES:
            raise _TooMuch
        return value

    def wrote(value: Any, label: tuple[int, int, int]) -> None:
        frame = sys._getframe(1)
        others = (each for each in frame.f_locals.values() if isinstance(each, np.ndarray) and each is not value)
        views = [each for each in others if isinstance(value, np.ndarray) and np.may_share_memory(each, value)]
        if given := list(map(number_of, arrays_in([value, *views]))):
            notes.append((*label, given, stored.pop(frame, [])))

    before, call = dict(names), codec.decode_call(request)
    names[_HOOK], names[_AFTER_WRITING] = noted, wrote
    try:
        for index, (source, filename, line) in enumerate(definitions):
            # What `np.empty` leaves in an array is no value of the student's, and would differ on a regrade.
            tree = ast.parse("\n" * (line - 1) + source.replace("np.empty", "np.zeros"))
            tree = ast.fix_missing_locations(_Noter(index).visit(tree))
            exec(compile(tree, filename, "exec", __future__.annotations.compiler_flag), names)
        call.function(names)(*call.args, **call.kwargs)
    except _TooMuch:
        return arrays, notes, False
    finally:
        names.update(before)
    return arrays, notes, True

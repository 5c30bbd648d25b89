"""Compiling the instructor's cells once, here, where no student's code can bear on what they become."""

import ast
import base64
import builtins
import marshal
import re
import secrets
import warnings
from collections.abc import Collection
from typing import Any

from chalkgrad.program.f_strings import parses
from chalkgrad.program.statements import magics_as_calls
from chalkgrad.sandboxed.cell_request import BUILTINS, UNGUARDED, WATCH, Compiled

# These magics would hand the statements to the shell as text, so they are taken off.
_TIMING = re.compile(r"\A\s*?%%time *$|^( *(?:\w+ *= *)?)%time +(?!-)", re.MULTILINE)
_CAPTURE = re.compile(r"\A\s*%%capture\b(.*)")
_BUILTINS = {name for name, each in vars(builtins).items() if callable(each) and name != "_"} - UNGUARDED
_BUILTINS |= {"get_ipython"}


def _attribute(constant: str, name: str) -> ast.Attribute:
    return ast.Attribute(ast.Constant(constant), name, ast.Load())


def _watched(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.Starred):
        return ast.Starred(_watched(node.value), node.ctx)
    if isinstance(node, ast.Constant):
        return node
    return ast.copy_location(ast.Call(_attribute(WATCH, "__call__"), [node], []), node)


def _is_assertion(node: ast.AST) -> bool:
    called = node.func if isinstance(node, ast.Call) else None
    return isinstance(node, ast.Assert) or getattr(called, "attr", getattr(called, "id", "")).startswith("assert")


class _Guards(ast.NodeTransformer):
    """Makes code take the real builtins, and show what it compares to a `Watch`: all of a test, or else assertions."""

    def __init__(self, names: set[str], is_test: bool) -> None:
        self._names, self._is_on = names, is_test

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.pattern):
            return node
        was_on = self._is_on
        self._is_on = is_on = was_on or _is_assertion(node)
        self.generic_visit(node)
        self._is_on = was_on
        match node if is_on else None:
            case ast.Name(id=name, ctx=ast.Load()) if name in self._names:
                return ast.copy_location(_attribute(BUILTINS, name), node)
            case ast.Compare() as compare:
                compare.left, compare.comparators = _watched(compare.left), [*map(_watched, compare.comparators)]
            case ast.BinOp() as operation:
                operation.left, operation.right = _watched(operation.left), _watched(operation.right)
            case ast.Call() as call:
                call.args = [*map(_watched, call.args)]
            case ast.keyword() as keyword:
                keyword.value = _watched(keyword.value)
        return node


def _bound_in(tree: ast.AST) -> set[str]:
    """In any scope."""
    nodes = list(ast.walk(tree))
    names = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    names |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return names | {getattr(node, "asname", None) or getattr(node, "name", "") for node in nodes}


def _as_python(source: str) -> str:
    return source if parses(source) else magics_as_calls(_TIMING.sub(lambda found: found[1] or "", source))


def _gives_result(python: str, last: ast.stmt) -> bool:
    rest = python.encode().splitlines()[(last.end_lineno or 1) - 1][last.end_col_offset :]
    return isinstance(last, ast.Expr) and not rest.strip().startswith(b";")


def compile_cell(file: str, source: str, is_test: bool, is_hidden: bool, own_names: Collection[str]) -> Compiled:
    """Raises SyntaxError. `own_names` are the builtins to which the notebook is meant to give a meaning of its own."""
    capture = _CAPTURE.match(source)
    python = _as_python(_CAPTURE.sub("", source))
    with warnings.catch_warnings(record=True, action="always") as warned:
        compile(python, file, "exec", dont_inherit=True)
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(python, file)
        gives_result = bool(tree.body) and not capture and _gives_result(python, tree.body[-1])
        tree = ast.fix_missing_locations(_Guards(_BUILTINS - {*own_names} - _bound_in(tree), is_test).visit(tree))
        last = ast.Expression(tree.body.pop().value) if gives_result else None
        code = (
            compile(tree, file, "exec", dont_inherit=True, optimize=0),
            compile(last, file, "eval", dont_inherit=True) if last else None,
        )
    return Compiled(
        file,
        base64.b64encode(marshal.dumps(code)).decode(),
        secrets.token_hex(16),
        [(str(each.message), each.lineno) for each in warned if each.category is SyntaxWarning],
        capture[1].split() if capture else None,
        "get_ipython" in python,
        is_hidden,
    )

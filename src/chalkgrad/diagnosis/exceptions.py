"""An exception in plain words, with the student's line and the shapes of its operands.

numpy's messages do not say which operands they mean. So the line's expressions are evaluated again, innermost first,
in the frame that raised: the first to raise the same error is the one to blame, and its operands are then at hand.
"""

from __future__ import annotations

import ast
import contextlib
import io
import linecache
import traceback
import warnings
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import numpy as np

from chalkgrad.core.words import cut
from chalkgrad.diagnosis.findings import Cause, Finding
from chalkgrad.diagnosis.plain_words import RaisedIn, in_plain_words

_CHANGING_METHODS = {
    "pop",
    "popleft",
    "append",
    "extend",
    "insert",
    "remove",
    "add",
    "update",
    "clear",
    "at",
    "backward",
}
_OWN_SCOPE = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def _cached_source(filename: str) -> str:
    return "".join(linecache.getlines(filename))


def explain_error(
    error: BaseException, notebook: dict[str, Any], source_of: Callable[[str], str] = _cached_source
) -> Finding | None:
    """Why `error` was raised in a function whose globals are `notebook`. `source_of` gives a cell by its file name."""
    frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is notebook and frame.f_code.co_name != "<module>"
    ]
    if not frames:
        return None
    frame, line = frames[-1]
    source = source_of(frame.f_code.co_filename)
    lines = source.split("\n")
    if not 0 < line <= len(lines):
        return None
    quiet = contextlib.redirect_stdout(io.StringIO())
    with quiet, warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        failure = _find_failure(error, frame, _statement_at(source, line, "truth value" in str(error)), line)
        try:
            general, particular = in_plain_words(failure)
        except Exception:
            # The operands are the student's objects, and looking at one may raise anything.
            return None
    if not particular:
        return None
    code = ast.unparse(failure.node) if failure.is_exact and failure.node else lines[line - 1].strip()
    named = [frame.f_code.co_name for frame, _ in frames if not frame.f_code.co_name.startswith("<")]
    place = f"Line {line}" if len(set(named)) < 2 else f"In `{named[-1]}`, line {line}"
    return Finding(Cause.EXCEPTION, f"{place}, `{cut(code, 100)}`: {particular}", general)


def _statement_at(source: str, line: int, is_test: bool) -> ast.stmt | None:
    try:
        # A cell may hold magics, which are no Python.
        tree = ast.parse("\n".join("" if text.startswith(("%", "!")) else text for text in source.split("\n")))
    except (SyntaxError, ValueError):
        return None
    around = [
        node for node in ast.walk(tree) if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
    ]
    # An `if` may have its body on the same line.
    tests = [node for node in around if is_test and isinstance(node, (ast.If, ast.While)) and node.lineno == line]
    return (tests or around)[-1] if around else None


def _innermost_first(node: ast.AST) -> Iterator[ast.expr]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (ast.stmt, ast.ExceptHandler)):
            yield from _innermost_first(child)
    if isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        yield node


def _can_repeat(node: ast.AST) -> bool:
    names = {getattr(each.func, "attr", "") for each in ast.walk(node) if isinstance(each, ast.Call)}
    return not names & _CHANGING_METHODS


def _find_failure(error: BaseException, frame: FrameType, statement: ast.stmt | None, line: int) -> RaisedIn:
    scope = {**frame.f_globals, **frame.f_locals}

    def evaluate(node: ast.expr) -> Any:
        if not _can_repeat(node):
            raise LookupError("evaluating this again would change something")
        if isinstance(node, ast.Slice) or any(isinstance(each, ast.Slice) for each in getattr(node, "elts", ())):
            return eval(f"index[{ast.unparse(node).strip('()')}]", {**scope, "index": np.s_})
        return eval(compile(ast.Expression(node), "<again>", "eval"), scope)

    failure = RaisedIn(error, statement, False, evaluate, dict(frame.f_locals), frame.f_globals)
    if statement is None or isinstance(error, (RecursionError, MemoryError)):
        return failure
    for node in _innermost_first(statement):
        if isinstance(node, (ast.Constant, *_OWN_SCOPE)) or not node.lineno <= line <= (node.end_lineno or 0):
            continue
        try:
            evaluate(node)
        except Exception as again:
            if type(again) is type(error) and str(again) == str(error):
                return failure._replace(node=node, is_exact=True)
    return failure

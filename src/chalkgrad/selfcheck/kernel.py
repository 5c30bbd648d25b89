"""Hooks in the notebook's kernel, which keep checks private and let Run All reach the end.

A failed check is shown as an error, which is what `nbgrader validate` looks for. But the kernel replies that the cell
went well, which is what Run All goes by.
"""

from __future__ import annotations

import ast
import sys
from pathlib import Path
from typing import Any

import numpy as np

from chalkgrad.core.call import own_frames, undefined_name
from chalkgrad.core.record import RECORD_FILE
from chalkgrad.core.steps import join_steps
from chalkgrad.core.words import in_words
from chalkgrad.diagnosis.slips import unreadable
from chalkgrad.selfcheck.check import CheckFailed
from chalkgrad.selfcheck.definitions import Definitions
from chalkgrad.selfcheck.readiness import blank_frame, name_of_function, steps_not_run
from chalkgrad.selfcheck.session import Session


def attend_kernel() -> None:
    """Outside a kernel this does nothing, and a failed check is an ordinary exception."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is None or any(type(each).__name__ == _Hooks.__name__ for each in shell.ast_transformers):
        return
    hooks = _Hooks(shell)
    shell.ast_transformers.append(hooks)
    shell.events.register("pre_run_cell", hooks.before_cell)
    shell.events.register("post_run_cell", hooks.after_cell)
    shell.set_custom_exc((Exception,), lambda _, kind, error, trace, tb_offset=None: hooks.show(error))
    files = Session.of(shell.user_ns).record.get("files", [])
    if missing := [name for name in (RECORD_FILE, *files) if not Path(__file__).parent.joinpath(name).exists()]:
        print(
            f"This notebook also needs {in_words(missing)}, from the assignment's folder, beside it.", file=sys.stderr
        )


class _Hooks:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._definitions = Definitions()
        self._statements: list[ast.stmt] = []
        self._excused: BaseException | None = None
        self._unfinished: dict[str, str] = {}
        """Names that a cell was to set or fill, and the answer at which it stopped."""

    @property
    def _session(self) -> Session:
        return Session.of(self._shell.user_ns)

    def visit(self, cell: ast.Module) -> ast.Module:
        """IPython passes each cell through this before running it."""
        cell.body = [_made_private(each) if _is_check(each) else each for each in cell.body]
        self._statements = self._statements or list(cell.body)
        return cell

    def before_cell(self, info: Any = None) -> None:
        self._statements = []
        self._definitions.before_cell(self._session)

    def after_cell(self, result: Any) -> None:
        if result is None:
            return
        error = result.error_before_exec or result.error_in_exec
        self._definitions.after_cell(self._session, getattr(result.info, "cell_id", None), result.info.raw_cell, error)
        join_steps(self._session.names)
        if error is None:
            for name in self._set_by(self._statements):
                self._unfinished.pop(name, None)
        elif error is self._excused:
            result.error_in_exec = None
        self._excused = None

    def show(self, error: Exception) -> None:
        """In place of IPython's report of an exception."""
        if isinstance(error, SyntaxError) and not self._statements:
            self._shell.showsyntaxerror()
            if slip := unreadable(error.text or ""):
                print(slip.text)
            return
        session = self._session
        read = session.reached_from(_names_of(self._statements, ast.Load))
        blank, missing = blank_frame(error, session), undefined_name(error)
        blanks = (
            [name_of_function(blank[0])]
            if blank
            else [name for name in session.exercises if name in read and session.names.get(name) is ...]
        )
        own = _names_of(self._statements, ast.Store)
        awaited = [name for name in ([missing] if missing else sorted(set(read) - own)) if name in self._unfinished]
        files = [name for name in session.record.get("files", ()) if name in str(error)]
        if isinstance(error, CheckFailed):
            self._shell.showtraceback()
            self._excused = error
        elif isinstance(error, FileNotFoundError) and files:
            self._excuse(
                error, files[0], f"This cell needs {files[0]}, from the assignment's folder, beside the notebook."
            )
        elif isinstance(error, (OSError, ImportError)):
            self._shell.showtraceback()
        elif absent := steps_not_run(error, session):
            self._excuse(error, absent[0], f"This cell waits for `{absent[0]}`, whose cell has not been run.")
        elif blanks and not missing:
            self._excuse(error, blanks[0], f"This cell waits for `{blanks[0]}`, which is not answered yet.")
        elif awaited:
            cause, seen = self._unfinished[awaited[0]], "" if missing else f" (Without it: {error!r:.100})"
            self._excuse(
                error, cause, f"This cell waits for `{awaited[0]}`, from a cell above that stopped at `{cause}`.{seen}"
            )
        else:
            self._shell.showtraceback(running_compiled_code=True)
            if missing in session.private:
                print(
                    f"`{missing}` belongs to the check of `{session.private[missing]}`. To use it, copy its line from there."
                )
            elif missing in session.exercises:
                print(f"The cell of `{missing}` has not been run, or it stopped with an error.")
            elif failing := session.failing(read):
                self._excuse(
                    error, failing[0], f"This cell uses `{failing[0]}`, which has not passed its check. Start there."
                )

    def _excuse(self, error: Exception, cause: str, message: str) -> None:
        self._excused = error
        lines = [line for _, line in own_frames(error, self._session.names)]
        left = [each for each in self._statements if (each.end_lineno or 0) >= (lines[0] if lines else 0)]
        self._unfinished.update(dict.fromkeys(self._set_by(left), cause))
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")  # Half-drawn figures would be shown.
        print(message)

    def _set_by(self, statements: list[ast.stmt]) -> set[str]:
        """The names that they bind, and the lists, dicts and arrays that they may fill."""
        names = _names_of(statements, ast.Store)
        for node in (node for each in statements for node in ast.walk(each)):
            if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
                names.add(node.name)
            elif isinstance(node, ast.alias):
                names.add((node.asname or node.name).partition(".")[0])
            elif isinstance(node, (ast.Subscript, ast.Attribute)) and isinstance(node.value, ast.Name):
                value = self._session.names.get(node.value.id)
                if isinstance(value, (list, dict, set)) or (
                    isinstance(value, np.ndarray) and isinstance(node.ctx, ast.Store)
                ):
                    names.add(node.value.id)
        return names


def _names_of(statements: list[ast.stmt], context: type) -> set[str]:
    nodes = (node for each in statements for node in ast.walk(each))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, context)}


def _is_check(statement: ast.stmt) -> bool:
    call = statement.items[0].context_expr if isinstance(statement, ast.With) else None
    return isinstance(call, ast.Call) and getattr(call.func, "id", "") == "check"


def _made_private(statement: ast.stmt) -> ast.stmt:
    (call,) = ast.parse(f"__import__('selfcheck').check.privately({ast.unparse(statement)!r}, globals())").body
    for node in ast.walk(call):
        ast.copy_location(node, statement)
    return call

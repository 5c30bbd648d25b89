"""Running the instructor's cells in a student's namespace, out of reach of the shell's hooks.

They come compiled, and do not pass through IPython. So no transformer, handler, event or method that the notebook has
set decides what runs, or what is reported.
"""

import builtins
import contextlib
import linecache
import sys
import warnings
from binascii import a2b_base64
from marshal import loads
from sys import setprofile, settrace
from traceback import format_exception
from types import CodeType, FunctionType
from typing import Any

from IPython.utils.capture import capture_output

from chalkgrad.sandboxed.cell_outputs import MAX_TEXT, shown
from chalkgrad.sandboxed.cell_request import BUILTINS, UNGUARDED, WATCH, CellRequest, Compiled
from chalkgrad.sandboxed.equality import Watch

# A function keeps the builtins that its module had when it was defined, so a notebook cannot change these.
globals().update(__builtins__=dict(vars(builtins)))


class _Builtins:
    """Where a test finds `abs`, `len` and the rest."""


class _ShellAsMade:
    """For what a locked cell does ask of the shell, such as `%run tests.py`."""

    def __init__(self, shell: Any) -> None:
        self._shell, manager = shell, shell.input_transformer_manager
        self._methods = [
            (kind, name, method)
            for owner in (shell, manager)
            for kind in type(owner).__mro__
            for name, method in vars(kind).items()
            if isinstance(method, FunctionType) and not name.startswith("__")
        ]
        self._own = [(owner, set(vars(owner))) for owner in (shell, manager)]
        self._magics = {kind: dict(table) for kind, table in shell.magics_manager.magics.items()}
        names = ("cleanup_transforms", "line_transforms", "token_transformers")
        self._transforms = {name: list(getattr(manager, name)) for name in names}

    def restore(self) -> None:
        shell = self._shell
        for kind, name, method in self._methods:
            if vars(kind).get(name) is not method:
                setattr(kind, name, method)
        methods = {name for _, name, _ in self._methods}
        for owner, names in self._own:
            for name in (vars(owner).keys() - names) & methods:
                del vars(owner)[name]
        for name, transforms in self._transforms.items():
            setattr(shell.input_transformer_manager, name, list(transforms))
        for kind, table in self._magics.items():
            shell.magics_manager.magics[kind].update(table)
        shell.input_transformers_post, shell.ast_transformers, shell.custom_exceptions = [], [], ()


class LockedCells:
    """Made before any student's code has run."""

    def __init__(self, shell: Any) -> None:
        self._shell, self._names = shell, shell.user_ns
        self._shell_as_made = _ShellAsMade(shell)
        self._live = vars(builtins)
        self._live["get_ipython"] = self._names["get_ipython"]
        self._as_made = {name: each for name, each in self._live.items() if callable(each) and name not in UNGUARDED}
        self._builtins, self._watch = _Builtins(), Watch()

    def _changed_builtins(self, own_names: list[str]) -> list[str]:
        changed = (name for name, each in self._as_made.items() if self._live.get(name) is not each)
        return [name for name in changed if name not in own_names]

    def restore_builtins(self, own_names: list[str] | None) -> list[str]:
        """Returns the names that were changed, or that the notebook's own names hide."""
        if own_names is None:
            return []
        changed = self._changed_builtins(own_names)
        self._live.update({name: self._as_made[name] for name in changed})
        return changed + [name for name, each in self._as_made.items() if self._names.get(name, each) is not each]

    def run(self, request: CellRequest, outputs: list[dict[str, Any]], remarks: dict[str, Any]) -> BaseException | None:
        """Adds to `outputs`, and to `remarks`: the token if the code `ran`, and any class that is `equal_to_all`."""
        cell, own_names = request.locked, request.own_names or []
        assert cell is not None
        self._get_ready(request.source, cell)
        self.restore_builtins(own_names)
        value, error = None, None
        try:
            value = self._evaluate(cell)
        except BaseException as raised:
            error = raised
        if error is None and (changed := self._changed_builtins(own_names)):
            error = RuntimeError(f"the builtin `{changed[0]}` was replaced while this cell ran")
        remarks |= {"changed": self.restore_builtins(own_names), "equal_to_all": sorted(self._watch.found)}
        # Only the cell's own last expression can give partial credit.
        outputs += [each | {"output_type": "display_data"} if "data" in each else each for each in shown.take()]
        if error is not None:
            outputs.append({"output_type": "error", "text": _traceback(error)})
        else:
            remarks["ran"] = cell.token
            if value is not None:
                shown.show("execute_result", self._formatted(value))
                outputs += shown.take()
        if inline := sys.modules.get("matplotlib_inline.backend_inline"):
            inline.flush_figures()
        return error

    def _get_ready(self, source: str, cell: Compiled) -> None:
        # A test may look at the cell above it, through `In`.
        with contextlib.suppress(Exception):
            self._shell.execution_count += 1
            self._shell.history_manager.store_inputs(self._shell.execution_count - 1, source)
        if not cell.is_hidden:
            linecache.cache[cell.file] = (len(source), None, source.splitlines(keepends=True), cell.file)
        if cell.uses_shell:
            self._shell_as_made.restore()
        settrace(None)
        setprofile(None)
        # As IPython does before each cell. Otherwise a line that warns would cost only the first test to reach it.
        self._names.pop("__warningregistry__", None)
        self._watch.found.clear()
        self._names["__builtins__"] = builtins
        # After `sum = 0`, a test that calls `sum` fails, as it did before the student's eyes.
        hiding = {name: self._names[name] for name in self._as_made.keys() & self._names.keys()}
        data = {name: each for name, each in hiding.items() if not callable(each) and not isinstance(each, tuple)}
        vars(self._builtins).update(self._as_made | data)

    def _evaluate(self, cell: Compiled) -> Any:
        statements, last = (each and self._linked(each) for each in loads(a2b_base64(cell.code)))
        for text, line in cell.warnings:
            warnings.warn_explicit(text, SyntaxWarning, cell.file, line)
        if cell.capture is None:
            exec(statements, self._names)
            return eval(last, self._names) if last else None
        streams = (f"--no-{name}" not in cell.capture for name in ("stdout", "stderr", "display"))
        capturing = capture_output(*streams)
        captured = capturing.__enter__()
        # Not `with`, by which a replaced `__exit__` could swallow a failure.
        try:
            exec(statements, self._names)
        finally:
            capturing.__exit__(None, None, None)
            self._names.update({name: captured for name in cell.capture if name.isidentifier()})
        return None

    def _linked(self, code: CodeType) -> CodeType:
        objects = {BUILTINS: self._builtins, WATCH: self._watch}
        constants = [
            self._linked(each) if isinstance(each, CodeType) else objects.get(each, each) if type(each) is str else each
            for each in code.co_consts
        ]
        code = code.replace(co_consts=tuple(constants))
        if code.co_name.startswith("__"):
            self._watch.instructors.append(code)
        return code

    def _formatted(self, value: Any) -> dict[str, Any]:
        """A number is partial credit, so no formatter of the notebook's may touch it."""
        if type(value) not in (int, float):
            with contextlib.suppress(Exception):
                return dict(self._shell.display_formatter.format(value)[0])
        return {"text/plain": repr(value) if type(value) in (int, float) else type(value).__name__}


def _traceback(error: BaseException) -> str:
    """A hidden test's lines are not in it, since its source never enters this process."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals is globals():
        trace = trace.tb_next
    return "".join(format_exception(type(error), error, trace))[-MAX_TEXT:]

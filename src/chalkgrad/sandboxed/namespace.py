"""A notebook's namespace: loading its statements, and calling what they define.

Students' answers run here inside the sandbox. The reference and the catalogue run through the same code in the
supervisor's process, so both are treated alike.
"""

import __future__

import builtins
import contextlib
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.core.call import ArgumentWatch, Call, error_summary, fault_of, undefined_name
from chalkgrad.core.packages import LIBRARY_RULE, is_unloaded_library, noting_calls
from chalkgrad.core.tensors import seeded_torch
from chalkgrad.core.values import NotPlainData
from chalkgrad.core.words import cut
from chalkgrad.sandboxed import codec
from chalkgrad.sandboxed.displays import Inert
from chalkgrad.sandboxed.imports import SELFCHECK
from chalkgrad.sandboxed.messages import Kind, Reply
from chalkgrad.sandboxed.shell import OwnFiles, Shell
from chalkgrad.sandboxed.stand_in import Blocked

RECURSION_LIMIT = 3000  # As in a Jupyter kernel once it has completed a name.
_NO_ACCESS = "Marked code may not start processes, use the network or touch files outside its folder"


class Step(NamedTuple):
    """One top-level statement, and where the student wrote it."""

    source: str
    cell: str
    line: int
    binds: tuple[str, ...] = ()
    only_defines: bool = False
    """A `def`, a `class` or an import."""


class _Silence(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


def _quietly(action: Callable[[], Any]) -> Any:
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return action()


def _is_definition(value: Any) -> bool:
    return not is_unloaded_library(value) and (callable(value) or isinstance(value, ModuleType))


class Namespace:
    """`problems` says why names are missing, or with "" that they are not answered.

    `quiet` turns numerical warnings off, whatever the notebook has set.
    The `kept` names stay functions, classes or modules. `files` are the student's own, where there are any.
    """

    def __init__(
        self,
        problems: dict[str, str] | None = None,
        quiet: bool = True,
        kept: Iterable[str] = (),
        files: OwnFiles | None = None,
    ) -> None:
        sys.modules["selfcheck"] = SELFCHECK
        self.module = ModuleType("__main__")
        self.names = vars(self.module)
        shell = Shell(self.names, files)
        self.names.update(get_ipython=lambda: shell, display=Inert())
        self._quiet = quiet
        self._definitions = {name: getattr(builtins, name, None) for name in kept}
        self._substitutes: dict[str, Any] = {}
        self._problems = dict(problems or {})
        self._lines: dict[tuple[str, int], str] = {}
        self._recursion_limit = RECURSION_LIMIT

    def substitute(self, name: str, function: Callable[..., Any]) -> None:
        self._substitutes[name] = self.names[name] = function

    def _execute(self, step: Step) -> None:
        filename = f"<{step.cell}>"
        self._lines.update({(filename, step.line + i): text for i, text in enumerate(step.source.split("\n"))})
        # Annotations are not evaluated, so that a slip in one costs nothing.
        code = compile("\n" * (step.line - 1) + step.source, filename, "exec", __future__.annotations.compiler_flag)
        try:
            exec(code, self.names)
        finally:
            self._keep_definitions()

    def load(self, step: Step) -> Reply:
        """Run a statement. If it fails, remember why, for whoever misses the names that it would have bound."""
        reply = self._attempt(lambda: self._execute(step))
        if reply.kind != Kind.VALUE:
            self._problems.update(dict.fromkeys(step.binds, reply.text))
        return reply

    def _keep_definitions(self) -> None:
        """Undo `entropy = entropy(p)` and its like: a value or a library's function never replaces a definition."""
        for name, earlier in self._definitions.items():
            if _is_definition(self.names.get(name)):
                self._definitions[name] = self.names[name]
            elif earlier is not None:
                self.names[name] = earlier
        self.names.update(self._substitutes)

    def answer(self, request: bytes) -> bytes:
        """Carry out an encoded call to a function of the notebook, or to a scenario that comes with the call."""
        return encoded(self.reply_to(codec.decode_call(request)))

    def reply_to(self, call: Call) -> Reply:
        if not call.scenario and call.name not in self.names:
            return self._missing(call.name)
        function, watch = call.function(self.names), ArgumentWatch(call.args, call.kwargs)
        with seeded_torch():
            reply = self._attempt(lambda: function(*call.args, **call.kwargs), call.ruled_out)
        return reply._replace(changed=watch.changed(function))

    def _missing(self, name: str) -> Reply:
        if self._problems.get(name):
            return Reply(Kind.ERROR, "Undefined", f"`{name}` is not defined: {self._problems[name]}")
        return Reply(Kind.UNANSWERED, None, f"`{name}` is not answered")

    def _attempt(self, action: Callable[[], Any], ruled_out: Sequence[str] = ()) -> Reply:
        # A notebook may raise the limit for itself, but not for the others in the supervisor's process.
        outer_limit = sys.getrecursionlimit()
        sys.setrecursionlimit(self._recursion_limit)
        try:
            with contextlib.redirect_stdout(_Silence()), noting_calls(ruled_out.__contains__) as used:
                reply = Reply(Kind.VALUE, _quietly(action) if self._quiet else action())
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            reply = self._explain(error)
        finally:
            self._recursion_limit = sys.getrecursionlimit()
            sys.setrecursionlimit(outer_limit)
        if used:
            return Reply(Kind.LIBRARY, None, f"it hands the work to `{used[0]}`. {LIBRARY_RULE}")
        return reply

    def _explain(self, error: BaseException) -> Reply:
        if isinstance(error, Blocked):
            return Reply(Kind.BLOCKED, None, str(error))
        missing = undefined_name(error)
        if self._problems.get(missing):
            return self._missing(missing)
        frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        own = [frame for frame in frames if frame in self._lines]
        place = (
            f" ({own[-1][0].strip('<>')}, line {own[-1][1]}: `{cut(self._lines[own[-1]].strip(), 120)}`)" if own else ""
        )
        summary = error_summary(error)
        # A leftover stub is not run, so Python's own words would deny that the notebook defines it.
        if missing in self._problems:
            return Reply(Kind.ERROR, summary, f"it uses `{missing}`, which is not answered{place}")
        if isinstance(error, NotImplementedError):
            return Reply(Kind.UNANSWERED, None, f"it reaches a part that is not answered{place}")
        if isinstance(error, MemoryError):
            return Reply(Kind.RUNAWAY, "MemoryError", "it needs more memory than the limit")
        if isinstance(error, PermissionError):
            return Reply(Kind.ERROR, summary, f"{summary}{place}. {_NO_ACCESS}")
        if isinstance(error, ModuleNotFoundError):
            return Reply(Kind.ERROR, summary, f"{summary}{place}. Answers may use numpy and the standard library")
        return Reply(Kind.ERROR, summary, summary + place, fault=fault_of(error).value)


def encoded(reply: Reply) -> bytes:
    try:
        return reply.encode()
    except NotPlainData as error:
        return Reply(Kind.ERROR, "NotPlainData", f"it returned {error}").encode()

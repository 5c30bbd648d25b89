"""A notebook's namespace: loading its statements, and calling what they define.

Students' answers run here inside the sandbox. The reference and the catalogue run through the same code in the
judge's process, so both are treated alike.
"""

import __future__

import builtins
import contextlib
import inspect
import io
import math
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.sandboxed import codec, libraries, tracing
from chalkgrad.sandboxed.displays import Inert
from chalkgrad.sandboxed.messages import Kind, Reply
from chalkgrad.sandboxed.shell import OwnFiles, Shell
from chalkgrad.sandboxed.stand_in import Blocked
from chalkgrad.selfcheck import visible as selfcheck

_RECURSION_LIMIT = 3000  # As in a Jupyter kernel once it has completed a name.
_FIXED = (type(None), bool, int, float, str)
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


def _cut(line: str) -> str:
    return line if len(line) <= 120 else f"{line[:117]}..."


def _is_definition(value: Any) -> bool:
    return not isinstance(value, libraries.StandIn) and (callable(value) or isinstance(value, ModuleType))


class Namespace:
    """`problems` says why names are missing. `quiet` turns numerical warnings off, whatever the notebook has set.

    The `kept` names stay functions, classes or modules. `files` are the student's own, where there are any.
    """

    def __init__(
        self,
        problems: dict[str, str] | None = None,
        quiet: bool = True,
        kept: Iterable[str] = (),
        files: OwnFiles | None = None,
    ) -> None:
        sys.modules["selfcheck"] = selfcheck
        self.module = ModuleType("__main__")
        self.names = vars(self.module)
        shell = Shell(self.names, files)
        self.names.update(get_ipython=lambda: shell, display=Inert())
        self._quiet = quiet
        self._definitions = {name: getattr(builtins, name, None) for name in kept}
        self._substitutes: dict[str, Any] = {}
        self._problems = dict(problems or {})
        self._lines: dict[tuple[str, int], str] = {}
        self._recursion_limit = _RECURSION_LIMIT

    def substitute(self, name: str, function: Callable[..., Any]) -> None:
        self._substitutes[name] = self.names[name] = function

    def execute(self, step: Step, mode: str = "exec") -> Any:
        filename = f"<{step.cell}>"
        self._lines.update({(filename, step.line + i): text for i, text in enumerate(step.source.split("\n"))})
        # Annotations are not evaluated, so that a slip in one costs nothing.
        code = compile("\n" * (step.line - 1) + step.source, filename, mode, __future__.annotations.compiler_flag)
        try:
            return eval(code, self.names)
        finally:
            self._keep_definitions()

    def load(self, step: Step) -> Reply:
        """Run a statement. If it fails, remember why, for whoever misses the names that it would have bound."""
        reply = self._attempt(lambda: self.execute(step))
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
        name, scenario, args, kwargs, ruled_out = codec.decode(request, generators=True)
        if scenario:
            scope = {"np": np, "math": math, "tracing": tracing}
            exec(scenario, scope)
            function, first = scope[name], [_Notebook(self.names)]
        elif name in self.names:
            function, first = self.names[name], []
        else:
            return self._missing(name).encode()
        arguments = {key: value for key, value in (*enumerate(args), *kwargs.items()) if type(value) not in _FIXED}
        before = {key: _snapshot(value) for key, value in arguments.items()}
        reply = self._attempt(lambda: function(*first, *args, **kwargs), ruled_out)  # type: ignore[operator]
        for key, value in arguments.items():
            if _snapshot(value) != before[key]:
                reply = reply._replace(changed=_parameter_name(function, key, len(first)))
        try:
            return reply.encode()
        except codec.NotPlainData as error:
            return Reply(Kind.ERROR, "NotPlainData", f"it returned {error}").encode()

    def _missing(self, name: str) -> Reply:
        if name in self._problems:
            return Reply(Kind.ERROR, "Undefined", f"`{name}` is not defined: {self._problems[name]}")
        return Reply(Kind.UNANSWERED, None, f"`{name}` is not answered")

    def _attempt(self, action: Callable[[], Any], ruled_out: Iterable[str] = ()) -> Reply:
        # A notebook may raise the limit for itself, but not for the others in the supervisor's process.
        outer_limit = sys.getrecursionlimit()
        sys.setrecursionlimit(self._recursion_limit)
        try:
            with contextlib.redirect_stdout(_Silence()), libraries.ruling_out(ruled_out):
                reply = Reply(Kind.VALUE, _quietly(action) if self._quiet else action())
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            reply = self.explain(error)
        finally:
            self._recursion_limit = sys.getrecursionlimit()
            sys.setrecursionlimit(outer_limit)
        if libraries.used:
            rule = "Answers may use numpy and the standard library, less any call that the stub rules out"
            return Reply(Kind.LIBRARY, None, f"it hands the work to `{libraries.used[0]}`. {rule}")
        return reply

    def explain(self, error: BaseException) -> Reply:
        if isinstance(error, Blocked):
            return Reply(Kind.BLOCKED, None, str(error))
        if isinstance(error, NameError) and error.name in self._problems:
            return self._missing(str(error.name))
        frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        own = [frame for frame in frames if frame in self._lines]
        place = f" ({own[-1][0].strip('<>')}, line {own[-1][1]}: `{_cut(self._lines[own[-1]].strip())}`)" if own else ""
        summary = f"{type(error).__name__}: {str(error)[:250].strip()}".rstrip(": ")
        if isinstance(error, NotImplementedError):
            return Reply(Kind.UNANSWERED, None, f"it reaches a part that is not answered{place}")
        if isinstance(error, MemoryError):
            return Reply(Kind.RUNAWAY, "MemoryError", "it needs more memory than the limit")
        if isinstance(error, PermissionError):
            return Reply(Kind.ERROR, summary, f"{summary}{place}. {_NO_ACCESS}")
        if isinstance(error, ModuleNotFoundError):
            return Reply(Kind.ERROR, summary, f"{summary}{place}. Answers may use numpy and the standard library")
        return Reply(Kind.ERROR, summary, summary + place)


class _Notebook:
    """A scenario's first argument: the notebook's names, as attributes."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace

    def __getattr__(self, name: str) -> Any:
        if name not in self._namespace:
            raise NameError(f"name {name!r} is not defined", name=name)
        return self._namespace[name]


def _snapshot(argument: Any) -> object:
    """Drawing from a generator is no change to it."""
    if type(argument) is np.ndarray:
        return argument.shape, argument.dtype, argument.tobytes()
    with contextlib.suppress(codec.NotPlainData):
        return b"" if isinstance(argument, np.random.Generator) else codec.encode(argument)
    return None


def _parameter_name(function: Any, key: int | str, offset: int) -> str:
    if isinstance(key, str):
        return key
    with contextlib.suppress(ValueError, TypeError, IndexError):
        return list(inspect.signature(function).parameters)[key + offset]
    return f"number {key + 1}"

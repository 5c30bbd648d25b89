"""Runs in which a check has passed, so that an answer which gives the very same results needs no grader.

Everyone is marked on the same inputs, and a right answer often agrees to the last bit with an earlier one. It still gets
every call, one after another. Only the drawing of the inputs and the comparing are saved.
"""

import ast
import contextlib
import functools
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from chalkgrad.core.packages import LIBRARIES
from chalkgrad.marking.checker import Checker, CheckResult
from chalkgrad.marking.graders import Check
from chalkgrad.program.slicing import Slicer
from chalkgrad.program.statements import statements_in
from chalkgrad.program.usage import holds_state
from chalkgrad.recording import Ask, Recording
from chalkgrad.sandboxed.messages import Kind, Reply

# For each check.
_MAX_RUNS, _MAX_BYTES = 16, 2**17
_WITHOUT_CLOCKS = LIBRARIES.union(
    ("chalkgrad", "pytest", "numpy", "math", "random", "itertools", "functools", "collections", "contextlib", "typing")
)


@dataclass(frozen=True)
class RememberingChecker(Checker):
    passes: dict[tuple[Check, str], list[CheckResult]]
    """By check and seed. Where there is no list, nothing is remembered."""
    trusted: set[Check]

    @classmethod
    def like(cls, checker: Checker) -> "RememberingChecker":
        # A quick verdict could be timed, and that of a value or a choice is withheld.
        shown = (checks for name, checks in checker.scheme.checks.items() if not checker.scheme.items[name].is_assigned)
        passes: dict[tuple[Check, str], list[CheckResult]] = {
            (check, checker.seed): [] for checks in shown for check in checks
        }
        return cls(checker.scheme, checker.seed, checker.seconds, passes, set())

    def run(self, check: Check, ask: Ask, recording: Recording) -> CheckResult:
        known = None if recording.keeps_comparisons or recording.atol else self._passes_of(check)
        if known is None:
            return super().run(check, ask, recording)
        made: list[tuple[bytes, bytes]] = []
        alike = known
        while alike:
            if len(made) == len(alike[0].calls):
                recording.calls += alike[0].calls
                return alike[0]
            request = alike[0].calls[len(made)].request
            reply = ask(request)
            alike = [each for each in alike if each.calls[len(made)].reply == reply]
            made.append((request, reply))
        result = super().run(check, _going_on_from(made, ask), recording)
        size = sum(len(call.request) + len(call.reply) for call in result.calls)
        if result.passed and len(known) < _MAX_RUNS and size <= _MAX_BYTES:
            known.append(result)
        return result

    def _passes_of(self, check: Check) -> list[CheckResult] | None:
        """The grader is looked into only when there is a pass to use, which marking one notebook does not wait for."""
        known = self.passes.get((check, self.seed))
        if known and check not in self.trusted:
            # One that draws from a generator of its own asks something else each time.
            again = _going_on_from([call[:2] for call in known[0].calls], lambda _: Reply(Kind.ERROR).encode())
            is_plain = check.needs_only_our_fixtures and check.item.originalname in _self_contained(check.item.module)
            if not (is_plain and super().run(check, again, Recording()) == known[0]):
                del self.passes[check, self.seed]
                return None
            self.trusted.add(check)
        return known


def _going_on_from(made: Sequence[tuple[bytes, bytes]], ask: Ask) -> Ask:
    """It gives these replies again, so that the answer gets no call twice."""
    waiting = [*reversed(made)]
    return lambda request: waiting.pop()[1] if waiting and waiting[-1][0] == request else ask(request)


@functools.cache
def _self_contained(graders: ModuleType) -> set[str]:
    """The names in that file whose code can neither time a call, nor leave anything for a later check."""
    statements = statements_in(inspect.getsource(graders))
    nodes = [node for each in statements if each.node for node in ast.walk(each.node)]
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    if any(each.error for each in statements) or {name.partition(".")[0] for name in modules} - _WITHOUT_CLOCKS:
        return set()
    changing = {name for each in statements if _may_change(each.node, vars(graders)) for name in each.binds}
    changing |= {name for each in statements for part in each.usage for name in part.stores & each.reads}
    read_by = functools.partial(Slicer(statements).read_by, through_changes=False)
    return {name for each in statements for name in each.binds if changing.isdisjoint(read_by(name))}


def _may_change(node: ast.stmt | None, names: dict[str, Any]) -> bool:
    """A table of cases does not, if it is still as it was written now that every check has passed on the reference."""
    match node:
        case None | ast.Import() | ast.ImportFrom():
            return False
        case ast.FunctionDef(args=arguments):
            return holds_state(arguments)
        case ast.Assign([ast.Name(name)], value):
            with contextlib.suppress(ValueError, TypeError):
                return not (written := ast.literal_eval(value)) or bool(written != names.get(name))
    return holds_state(node)

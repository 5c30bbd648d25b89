"""All that an explanation may use: the student's process, the right answers to compare it with, and the checks."""

import enum
import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.catalogue.variants import Variant
from chalkgrad.core.compare import RTOL, difference
from chalkgrad.core.values import ResultPath, all_numbers, part_at
from chalkgrad.explaining.named_calls import NamedCall, Signatures
from chalkgrad.explaining.right_steps import RightSteps
from chalkgrad.recording import Ask
from chalkgrad.running.limits import Overtime, cpu_limit
from chalkgrad.sandboxed import codec
from chalkgrad.sandboxed.messages import Kind, Reply
from chalkgrad.sandboxed.namespace import Step

# The course's own code may loop on an input that no grader gives it.
_SECONDS_FOR_OWN_CODE = 0.5
# Studying a result is the supervisor's work, which the student's time limit does not bound.
MAX_REPLY_BYTES = 2**18
_MAX_REPORT_BYTES = 2**22
_LONG_RUN = 400
_SCENARIO = """
def trace(notebook, tool, *args):
    from chalkgrad.sandboxed import tracing

    return getattr(tracing, tool)(notebook._names, *args)
"""
_RESEED = codec.encode(("trace", _SCENARIO, ["reseed"], {}, ()))


class Exhausted(BaseException):
    """A call had to be stopped, so the experiments end. It passes through a check that is running."""


class Judged(NamedTuple):
    """A part of a result that has one right value, which the reference gives, and how closely it must be met."""

    path: ResultPath
    rtol: float | None
    atol: float | None

    def at_most(self, rtol: float) -> "Judged":
        return self._replace(rtol=min(RTOL if self.rtol is None else self.rtol, rtol))


class Agreement(enum.Enum):
    RIGHT = enum.auto()
    WRONG = enum.auto()
    RAISES = enum.auto()
    UNKNOWN = enum.auto()


@dataclass
class FailedAnswer:
    exercise: str
    student: Ask
    reference: Ask
    alternatives: Callable[[], Sequence[Ask]]
    right_steps: Callable[[], Sequence[RightSteps]]
    """The reference, and then the alternatives."""
    mistakes: Sequence[Variant]
    asking: Callable[[Variant], Ask]
    signatures: Signatures
    run_check: Callable[..., bool]
    """Whether the check at this place passes when it is given an `Ask`, and perhaps a `Recording` to fill."""
    fails_at: Callable[[int, Ask], list[float]]
    """The line numbers at which it then fails. A greater list is further on."""
    is_repeatable: bool
    """Whether its code shows that the same call always gives the same result."""
    steps: Sequence[Step]
    """Those that the student's process has loaded."""
    editable: Sequence[Step]
    """The answer, and the student's own helpers."""
    stub: str
    """The code that was given in the answer cells, which holds no slip."""
    holds_randomness: bool = False
    """Whether every call starts from the same seed."""
    _is_exhausted: bool = field(default=False, init=False)

    @functools.cached_property
    def converges(self) -> bool:
        """Whether the exercise is one that right answers solve by a loop down to a tolerance."""
        sources = (source for each in self.right_steps() for source in each.sources)
        return any(returned_by_a_solver(source, 0) for source in sources if f"def {self.exercise}(" in source)

    def reached(self, place: int, request: NamedCall, result: Any) -> list[float]:
        """How far the check gets if `request` gives this `result`, and the reference answers the others."""
        reply = Reply(Kind.VALUE, result).encode()
        return self.fails_at(place, lambda data: reply if data == request.encoded else self.reference(data))

    def stop(self) -> None:
        self._is_exhausted = True

    def ask(self, request: bytes, max_bytes: int = MAX_REPLY_BYTES) -> bytes:
        if self._is_exhausted:
            raise Exhausted
        if self.holds_randomness:
            self.student(_RESEED)
        data = self.student(request)
        if len(data) > max_bytes or Reply.decode(data).kind == Kind.RUNAWAY:
            self.stop()
            raise Exhausted
        return data

    def use_tool(self, tool: str, ruled_out: Any, *args: Any) -> Any:
        """Call a function of `sandboxed.tracing`. None if it failed."""
        request = codec.encode(("trace", _SCENARIO, [tool, *args], {}, ruled_out))
        reply = Reply.decode(self.ask(request, _MAX_REPORT_BYTES))
        return reply.value if reply.kind == Kind.VALUE else None

    def request(self, data: bytes) -> NamedCall:
        return NamedCall.decode(data, self.exercise, self.signatures)

    def yours(self, request: NamedCall) -> Reply:
        return Reply.decode(self.ask(request.encoded))

    def right(self, request: NamedCall) -> Reply:
        return self.course_reply(self.reference, request)

    def course_reply(self, ask: Ask, request: NamedCall) -> Reply:
        try:
            with cpu_limit(_SECONDS_FOR_OWN_CODE):
                return Reply.decode(ask(request.encoded))
        except Overtime:
            raise Exhausted from None

    def agreement(self, request: NamedCall, judged: Sequence[Judged]) -> Agreement:
        """On an input of our own making. With nothing `judged`, any result is right."""
        right = self.right(request)
        if not is_usable(right):
            return Agreement.UNKNOWN
        yours = self.yours(request)
        if yours.kind != Kind.VALUE:
            return Agreement.RAISES
        return Agreement.RIGHT if agrees(yours.value, right.value, judged) else Agreement.WRONG

    def is_fair(self, request: NamedCall, judged: Sequence[Judged]) -> bool:
        """Outside what the stub promises, right answers by other routes tend to part from the reference."""
        right = self.right(request)
        others = (self.course_reply(ask, request) for ask in self.alternatives())
        return all(other.kind == Kind.VALUE and agrees(other.value, right.value, judged) for other in others)


def has_loop(source: str) -> bool:
    return bool(re.search(r"(?m)^\s*(for|while)\b", source))


def returned_by_a_solver(source: str, cost: int) -> str:
    """The last expression that it returns, if it loops down to a tolerance, or a fixed and large number of times."""
    returns = re.findall(r"(?m)^\s*return (.+)", source)
    may_stop, has_tolerance = re.search(r"\b(while|break)\b", source), re.search(r"\de-\d|\.000", source)
    is_long = cost > _LONG_RUN and (may_stop or re.search(r"[(=] ?\d\d+\b", source))
    return returns[-1] if returns and (is_long or (may_stop and has_tolerance)) else ""


def subscripted(path: ResultPath) -> str:
    """Such as `result[0]['W']`."""
    return f"`result{''.join(f'[{key!r}]' for key in path)}`"


def agrees(value: Any, right: Any, judged: Sequence[Judged]) -> bool:
    return not any(difference(part_at(value, path), part_at(right, path), rtol, atol) for path, rtol, atol in judged)


def is_usable(right: Reply) -> bool:
    """Whether the reference could answer an input of our own making."""
    return right.kind == Kind.VALUE and not np.isnan(all_numbers(right.value)).any()

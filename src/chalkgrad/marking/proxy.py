"""The `student` and `reference` objects that a grader calls."""

from collections.abc import Callable, Sequence
from typing import Any

from chalkgrad.checks.asserting import Mismatch
from chalkgrad.checks.scenarios import scenario
from chalkgrad.core.call import Call
from chalkgrad.core.compare import Difference, Fault
from chalkgrad.core.values import Receiver
from chalkgrad.errors import CourseError
from chalkgrad.recording import Ask, Exchange, Recording
from chalkgrad.sandboxed import codec
from chalkgrad.sandboxed.messages import Kind, Reply


class ReferenceFailed(Exception):
    """Its message quotes the reference's source, so no student may see it."""


class Proxy:
    """`proxy.sigmoid(a)` calls that answer and returns its result as plain data."""

    def __init__(self, ask: Ask, recording: Recording | None = None, ruled_out: Sequence[str] = ()) -> None:
        """A student's calls are recorded. With no `recording`, it is the reference that is asked."""
        self._ask, self._recording, self._ruled_out = ask, recording, list(ruled_out)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *args, **kwargs: self._call(name, "", args, kwargs)

    def run(self, function: scenario, /, *args: Any, **kwargs: Any) -> Any:
        """Run a `@scenario` beside the answers, and return its result."""
        if not isinstance(function, scenario):
            raise CourseError("`run` takes a function that is marked with @scenario.")
        return self._call(function.name, function.source, args, kwargs)

    def _call(self, name: str, source: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        __tracebackhide__ = True
        request = codec.encode(Call(name, source, list(args), kwargs, self._ruled_out))
        data = self._ask(request)
        reply = Reply.decode(data, Receiver.GRADER)
        if self._recording:
            self._recording.add_call(Exchange(request, data, reply.kind, reply.changed), reply.value)
        if reply.kind != Kind.VALUE:
            raise (
                Mismatch(Difference(Fault(reply.fault), reply.text)) if self._recording else ReferenceFailed(reply.text)
            )
        return reply.value

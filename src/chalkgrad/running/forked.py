"""One notebook's code in a confined process, which is replaced whenever it has to be stopped."""

import contextlib
import functools
from collections.abc import Sequence
from typing import NamedTuple

from chalkgrad.core.compare import Fault
from chalkgrad.core.values import NotPlainData
from chalkgrad.program.program import Moment, Program, State
from chalkgrad.running.limits import TICK, Runaway
from chalkgrad.running.process import Process, Relay, Workspace
from chalkgrad.sandboxed import codec
from chalkgrad.sandboxed.messages import Frame, Kind, Reply
from chalkgrad.sandboxed.namespace import Step

_MAX_STOPPED_STATEMENTS = 20


class StandIns(NamedTuple):
    """Exercises for which the reference answers, from a process of its own, so that its code stays out of this one."""

    names: tuple[str, ...]
    reference: "ForkedRunner"
    """It serves several runners, so whoever made it closes it."""
    taking_objects: tuple[str, ...] = ()
    """Those of the `names` to which the student's own objects may be lent."""
    repeatable: tuple[str, ...] = ()
    """Those whose replies the student's process may remember."""


class ForkedRunner:
    """Nothing runs until the first question. `state` is by default the program's end. The reference `stands_in`."""

    def __init__(
        self,
        workspace: Workspace,
        program: Program,
        state: State | None = None,
        stand_ins: StandIns | None = None,
        stopped: dict[Step, str] | None = None,
        stands_in: bool = False,
    ) -> None:
        self._stands_in = stands_in
        self._workspace, self._problems, self._stand_ins = workspace, program.problems, stand_ins
        self._state = state or program.at_end()
        self._substituted = stand_ins.names if stand_ins else ()
        self._replaced = [(name,) for name in self._substituted]
        self._steps = self._own(self._state)
        self.stopped = {} if stopped is None else stopped
        """Top-level statements that ran away, and how. They are not run again."""
        self._process: Process | None = None
        self._share = 1.0
        # Every call to a stand-in crosses two sockets, which an optimiser's inner loop feels.
        self._seconds = workspace.server.settings.time_limit * (3 if stand_ins else 1)

    def _own(self, state: State) -> list[Step]:
        return [each for each in state.steps if not (each.only_defines and each.binds in self._replaced)]

    def go_to(self, state: State) -> None:
        """Run on to a later state, or else start afresh."""
        steps = self._own(state)
        if steps[: len(self._steps)] != self._steps or Moment.END_WITHOUT_OVERWRITES in (
            state.moment,
            self._state.moment,
        ):
            self.close()
            self._steps = []
        self._state = state
        self.load(steps[len(self._steps) :])

    def clear(self) -> None:
        """Forget all that was loaded, but keep the process, which costs more than most exercises to replace."""
        self._steps = []
        if self._process and self._process.is_open:
            # If that ends the process, the next question starts another.
            with contextlib.suppress(Runaway):
                self._process.send(Frame.CLEAR, b"")

    def load(self, steps: Sequence[Step]) -> None:
        self._steps += steps
        if self._process and self._process.is_open:
            self._load(self._process, steps)

    def start_check(self, share: float = 1) -> None:
        """Allow the next calls this share of the time limit between them."""
        self._share = share
        if self._process and self._process.is_open:
            self._process.meter.restart(self._seconds * share)
        if self._stand_ins:
            self._stand_ins.reference.start_check()

    def ask(self, request: bytes) -> bytes:
        try:
            return self._call(request, self._relay)[1]
        except Runaway as error:
            return Reply(Kind.RUNAWAY, None, str(error), fault=Fault.TOO_SLOW.value).encode()

    def _call(self, request: bytes, relay: Relay) -> tuple[Reply, bytes]:
        if not (self._process and self._process.is_open):
            self._process = self._start()
            self.start_check(self._share)
        self._process.send(Frame.CALL, request)
        return self._process.receive(relay, reads_value=not self._stands_in)

    def _relay(self, process: Process, request: bytes) -> bytes:
        """Only a plain call to a substituted exercise goes through, and only a value comes back."""
        match codec.outline(request):
            case ["tuple", name, "", ["list", *_], ["dict", *_], ["tuple"]] if (
                self._stand_ins and name in self._substituted
            ):
                reply, data = self._stand_ins.reference._call(
                    request, functools.partial(self._pass_back, process, name)
                )
                return data if reply.kind == Kind.VALUE else Reply(Kind.ERROR).encode()
        raise NotPlainData("a call that was not offered")

    def _pass_back(self, process: Process, name: str, _: Process, request: bytes) -> bytes:
        """The reference uses an object that `process` has lent it."""
        if not (self._stand_ins and name in self._stand_ins.taking_objects):
            return Reply(Kind.ERROR).encode()
        process.send(Frame.CALL, request)
        return process.receive(self._relay)[1]

    def _start(self) -> Process:
        while True:
            process = Process(
                self._workspace,
                problems=self._problems | {name: why for each, why in self.stopped.items() for name in each.binds},
                quiet=self._state.moment is Moment.END_WITHOUT_OVERWRITES,
                kept=self._state.kept,
                substituted=self._substituted,
                repeatable=self._stand_ins.repeatable if self._stand_ins else (),
                stands_in=self._stands_in,
            )
            self._load(process, self._steps)
            if process.is_open:
                return process

    def _load(self, process: Process, steps: Sequence[Step]) -> None:
        steps = [step for step in steps if step not in self.stopped]
        # Each statement that is stopped costs a fresh start, so a notebook full of them is cut down to its definitions.
        if len(self.stopped) >= _MAX_STOPPED_STATEMENTS:
            steps = [step for step in steps if step.only_defines]
        if not steps or len(self.stopped) >= 2 * _MAX_STOPPED_STATEMENTS:
            return
        step = steps[0]
        try:
            process.meter.restart(self._seconds)
            process.send(Frame.LOAD, codec.encode(steps))
            for step in steps:
                process.meter.restart(self._seconds, at_least=1.0 if step.only_defines else 2 * TICK)
                process.receive(self._relay)
        except Runaway as error:
            self.stopped[step] = f"{step.cell}, line {step.line} was stopped: {error}"

    def close(self) -> None:
        """End the process. A later question starts a fresh one."""
        if self._process:
            self._process.close()

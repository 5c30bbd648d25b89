"""One notebook's code in a confined process, which is replaced whenever it has to be stopped."""

import contextlib
import signal
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chalkgrad.course import write_files
from chalkgrad.errors import CourseError, ProcessLost
from chalkgrad.grading.forks import ForkServer, sandbox_refusal
from chalkgrad.grading.watch import TICK, Runaway, Watch
from chalkgrad.notebooks.program import Program
from chalkgrad.settings import Settings
from chalkgrad.student import codec
from chalkgrad.student.answers import Step
from chalkgrad.student.messages import Channel, Frame, Kind, Reply

_MAX_STOPPED_STATEMENTS = 3


@dataclass(frozen=True)
class Workspace:
    """What a process is given besides code: files for its folder, and the library calls to watch."""

    server: ForkServer
    files: dict[str, bytes]
    watched: list[str] = field(default_factory=list)


class Process:
    """A fork of the server. Whatever it sends is untrusted."""

    def __init__(self, workspace: Workspace, **start: Any) -> None:
        self._server = workspace.server
        self._scratch = tempfile.TemporaryDirectory(dir=self._server.scratch.name, ignore_cleanup_errors=True)
        write_files(Path(self._scratch.name), workspace.files)
        self._id, connection = self._server.fork()
        self._status: int | None = None
        connection.settimeout(TICK)
        self.watch = Watch(self._id, self._server.settings)
        self.watch.restart(60)
        self._channel = Channel(connection, self.watch)
        start = {"protected": [], "problems": {}, "substituted": [], **start}
        try:
            self.send(Frame.START, codec.encode({"scratch": self._scratch.name, "watched": workspace.watched, **start}))
            ready = Reply.decode(self.receive())
        except Runaway as error:
            raise ProcessLost(f"A process for student code did not start: {error}.") from error
        if ready.kind != Kind.VALUE:
            self.close()
            raise sandbox_refusal(ready.text) if self._server.settings.sandbox else CourseError(ready.text)

    def send(self, frame: Frame, payload: bytes) -> None:
        self._or_stop(lambda: self._channel.send(frame, payload))

    def receive(self, relay: Callable[[bytes], bytes] | None = None) -> bytes:
        """The next reply, checked to be one. Calls that come first are answered by `relay`."""

        def converse() -> bytes:
            frame, payload = self._channel.receive()
            while frame == Frame.CALL and relay:
                self._channel.send(Frame.REPLY, relay(payload))
                frame, payload = self._channel.receive()
            if Reply.decode(payload).kind == Kind.RUNAWAY:
                raise Runaway(f"it needs more memory than the limit of {self._server.settings.memory_limit_mb} MB")
            return payload

        return bytes(self._or_stop(converse))

    def _or_stop(self, action: Callable[[], Any]) -> Any:
        try:
            return action()
        except codec.NotPlainData as error:
            self.close()
            raise Runaway("it wrote to the connection with the graders") from error
        except (EOFError, ConnectionError) as error:
            is_dead = self.watch.ended_by_itself()
            status = self.close()
            # Inside the sandbox no process can send this signal, even to itself.
            if is_dead and status == -signal.SIGKILL and self._server.settings.sandbox:
                raise ProcessLost(
                    "A student's process was killed from outside; is the machine out of memory?"
                ) from error
            how = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"ended (exit status {status})"
            raise Runaway(f"its process {how}" if is_dead else "it closed the connection with the graders") from error
        except BaseException:
            self.close()
            raise

    @property
    def is_open(self) -> bool:
        return self._status is None

    def close(self) -> int:
        if self._status is None:
            self._status = 0
            try:
                self._status = self._server.end(self._id)
            finally:
                self._channel.connection.close()
                with contextlib.suppress(RecursionError):
                    self._scratch.cleanup()
        return self._status


class Session:
    """A program, loaded on demand. `helper` answers for the `substituted` exercises from a process of its own."""

    def __init__(
        self,
        workspace: Workspace,
        program: Program,
        substituted: tuple[str, ...] = (),
        helper: "Session | None" = None,
        stopped: dict[Step, str] | None = None,
    ) -> None:
        self._workspace, self._program = workspace, program
        self._substituted, self._helper = substituted, helper
        self.stopped = {} if stopped is None else stopped
        """Top-level statements that ran away, and how. They are not run again."""
        self._process: Process | None = None
        self._share = 1.0
        # Every call to the helper crosses two sockets, which an optimiser's inner loop feels.
        self._seconds = workspace.server.settings.time_limit * (3 if helper else 1)

    def start_check(self, share: float = 1) -> None:
        """Allow the next calls this share of the time limit between them."""
        self._share = share
        if self._process and self._process.is_open:
            self._process.watch.restart(self._seconds * share)
        if self._helper:
            self._helper.start_check()

    def ask(self, request: bytes) -> bytes:
        if not (self._process and self._process.is_open):
            self._process = self._start()
            self.start_check(self._share)
        try:
            self._process.send(Frame.CALL, request)
            return self._process.receive(self._relay)
        except Runaway as error:
            return Reply(Kind.RUNAWAY, None, str(error)).encode()

    def _relay(self, request: bytes) -> bytes:
        """Only a plain call to a substituted exercise goes through, and only a value comes back."""
        match codec.decode(request, generators=True):
            case (str(name), "", list(), dict(), ()) if self._helper and name in self._substituted:
                data = self._helper.ask(request)
                reply = Reply.decode(data)
                if reply.kind == Kind.RUNAWAY:
                    raise Runaway(reply.text)
                return data if reply.kind == Kind.VALUE else Reply(Kind.ERROR).encode()
        raise codec.NotPlainData("a call that was not offered")

    def _start(self) -> Process:
        while True:
            steps = [step for step in self._program.steps(self._substituted) if step not in self.stopped]
            if len(self.stopped) >= _MAX_STOPPED_STATEMENTS:
                steps = [step for step in steps if step.source.startswith(("def ", "class ", "import ", "from ", "@"))]
            if len(self.stopped) >= 2 * _MAX_STOPPED_STATEMENTS:
                steps = []
            problems = self._program.problems | {name: why for each, why in self.stopped.items() for name in each.binds}
            process = Process(
                self._workspace, protected=self._program.protected, problems=problems, substituted=self._substituted
            )
            if self._load(process, steps):
                return process

    def _load(self, process: Process, steps: list[Step]) -> bool:
        if not steps:
            return True
        step = steps[0]
        try:
            process.send(Frame.LOAD, codec.encode(steps))
            for step in steps:  # noqa: B007 - the handler needs the statement that was running
                process.watch.restart(self._seconds)
                process.receive(self._relay)
        except Runaway as error:
            self.stopped[step] = f"{step.cell}, line {step.line} was stopped: {error}"
        return process.is_open

    def close(self) -> None:
        """End the process. A later question starts a fresh one."""
        if self._process:
            self._process.close()
        if self._helper:
            self._helper.close()


def can_sandbox(settings: Settings) -> bool:
    with contextlib.suppress(CourseError), contextlib.closing(ForkServer(settings, [])) as server:
        Process(Workspace(server, {})).close()
        return True
    return False

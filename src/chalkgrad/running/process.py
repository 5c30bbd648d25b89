"""One confined process, and the conversation with it."""

import contextlib
import signal
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from chalkgrad.core.values import NotPlainData
from chalkgrad.errors import CourseError, ProcessLost
from chalkgrad.files import fill_scratch
from chalkgrad.running.fork_server import ForkServer, sandbox_refusal
from chalkgrad.running.limits import TICK, Budget, Meter, Runaway
from chalkgrad.running.scratch_watch import ScratchWatch
from chalkgrad.sandboxed import codec, old_numpy
from chalkgrad.sandboxed.messages import ENDLESS, Channel, Frame, Kind, Reply
from chalkgrad.sandboxed.scratch import remove_tree
from chalkgrad.settings import Settings


@dataclass(frozen=True)
class Workspace:
    """What a process is given besides code: files for its folder, and the library calls to guard."""

    server: ForkServer
    files: dict[str, bytes]
    guarded: list[str] = field(default_factory=list)
    folder: str = "."
    """Where among the files the notebook lies."""
    budget: Budget = field(default_factory=Budget)


class Process:
    """A fork of the server. Whatever it sends is untrusted.

    `link` is a pipe from another fork and one to it. If that is the `reference`, standing in, it is metered and closed with this one.
    """

    def __init__(
        self, workspace: Workspace, link: Sequence[int] = (), reference: "Process | None" = None, **start: Any
    ) -> None:
        self._server, self._reference = workspace.server, reference
        # A server that cannot start removes its folder, and its reason is the one to give.
        self._server.wait_until_ready()
        try:
            self.folder = Path(tempfile.mkdtemp(dir=self._server.scratch.name))
            """Where the workspace's files lie, until the process is closed."""
            fill_scratch(self.folder, workspace.files)
            (self.folder / workspace.folder).mkdir(parents=True, exist_ok=True)
            self._id, self._connection = self._server.fork(link)
        except OSError as error:
            raise ProcessLost(f"A process for student code could not be set up: {error.strerror}.") from error
        self._status: int | None = None
        self._scratch = ScratchWatch(self._id, self.folder, workspace.files, self._server.settings.scratch_limit_mb)
        self._connection.settimeout(TICK)
        self.meter = Meter([self._id, *([reference._id] if reference else [])], self._server.settings, workspace.budget)
        self.meter.exempt(60)
        self._channel = Channel(self._connection, self.meter)
        start |= {"scratch": str(self.folder), "folder": workspace.folder, "guarded": workspace.guarded}
        try:
            self.send(Frame.START, codec.encode(start))
            ready, _ = self.receive()
        except Runaway as error:
            raise ProcessLost(f"A process for student code did not start: {error}.") from error
        if ready.kind != Kind.VALUE:
            self.close()
            raise sandbox_refusal(ready.text) if self._server.settings.sandbox else CourseError(ready.text)

    def send(self, frame: Frame, payload: bytes) -> None:
        try:
            self._channel.send(frame, payload)
        except BaseException as error:
            self._stop_for(error)

    def receive(self) -> tuple[Reply, bytes]:
        """The next reply, and its bytes."""
        try:
            frame, payload = self._channel.receive()
            self._scratch.after_reply()
            if self._scratch.problem:
                raise Runaway(self._scratch.problem)
            if frame != Frame.REPLY:
                raise NotPlainData("a frame that is no reply")
            if (reply := Reply.decode(payload)).kind == Kind.RUNAWAY:
                raise Runaway(self._why_it_gave_up(reply))
            if reply.kind == Kind.ERROR and isinstance(reply.value, str) and old_numpy.ran_before(reply.value):
                raise CourseError(
                    f"The code needs an older numpy than this one, so it has to be marked by hand: {reply.text}."
                )
        except BaseException as error:
            self._stop_for(error)
        return reply, payload

    def _why_it_gave_up(self, reply: Reply) -> str:
        settings = self._server.settings
        if isinstance(reply.value, str) and reply.value == ENDLESS:
            loop = f"the loop around {reply.text[:40]} keeps coming back to the same values"
            return f"it would run past the time limit of {settings.time_limit:g} s, because {loop}"
        return f"it needs more memory than the limit of {settings.memory_limit_mb} MB"

    def _stop_for(self, error: BaseException) -> NoReturn:
        """End the process, and raise what the error means."""
        has_hung_up = isinstance(error, (EOFError, ConnectionError))
        if has_hung_up and self._reference and self._reference.meter.ended_by_itself():
            # It went first, and its last frame or its exit status says why.
            with contextlib.closing(self):
                self._reference.receive()
        is_dead = has_hung_up and self.meter.ended_by_itself()
        status = self.close()
        if isinstance(error, NotPlainData):
            raise Runaway("it wrote to the connection with the graders") from error
        if not has_hung_up:
            raise error
        if self._scratch.problem:
            raise Runaway(self._scratch.problem) from error
        # Inside the sandbox no process can send this signal, even to itself. In a container it is how memory runs out.
        if is_dead and status == -signal.SIGKILL and (self._server.settings.sandbox or self._server.settings.run_as):
            raise ProcessLost("A student's process was killed from outside; is the machine out of memory?") from error
        how = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"ended (exit status {status})"
        raise Runaway(f"its process {how}" if is_dead else "it closed the connection with the graders") from error

    @property
    def is_open(self) -> bool:
        return self._status is None

    def close(self) -> int:
        if self._status is None:
            self._status = 0
            self._scratch.close()
            try:
                self._status = self._server.end(self._id)
            finally:
                self._connection.close()
                remove_tree(self.folder)
                if self._reference:
                    self._reference.close()
        return self._status


def can_sandbox(settings: Settings) -> bool:
    with contextlib.suppress(CourseError), contextlib.closing(ForkServer(settings, [])) as server:
        Process(Workspace(server, {})).close()
        return True
    return False

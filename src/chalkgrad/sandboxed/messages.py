"""What the supervisor and a student's process say to each other, and how it is framed on their socket."""

import functools
import os
import socket
import struct
from collections.abc import Callable
from enum import StrEnum
from time import monotonic
from typing import Any, NamedTuple

from chalkgrad.core.compare import Fault
from chalkgrad.core.trial import Outcome
from chalkgrad.core.values import MAX_BYTES, NotPlainData, Receiver
from chalkgrad.sandboxed import codec


class Frame(StrEnum):
    START = "S"
    LOAD = "L"
    CALL = "C"
    FLAT_CALL = "c"
    FLAT_REPLY = "r"
    CLEAR = "X"
    STAND_IN = "I"
    RERUN = "D"
    REPLY = "R"


class Kind(StrEnum):
    VALUE = "value"
    ERROR = "error"
    UNANSWERED = "unanswered"
    LIBRARY = "library"
    BLOCKED = "blocked"
    RUNAWAY = "runaway"


_HEADER, _PIECE = struct.Struct("!BI"), 2**16
_KINDS, _FAULTS = frozenset(Kind), {each.value for each in Fault}
# The value of a RUNAWAY reply for a loop that cannot end. Its text is the place.
ENDLESS = "endless"


class Reply(NamedTuple):
    """How a call ended. For an error, `value` is its type and message, and `text` is what the student reads."""

    kind: str
    value: Any = None
    text: str = ""
    changed: str = ""
    """The name of an argument that the call changed."""
    fault: str = Fault.ERROR.value
    """How the call failed, if it gave no value."""

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.value, self.kind != Kind.VALUE, bool(self.changed))

    def encode(self) -> bytes:
        return codec.encode((str(self.kind), *self[1:]), generators=False)

    @classmethod
    def decode(cls, data: bytes, receiver: Receiver = Receiver.ENGINE) -> "Reply":
        match codec.decode(data, receiver=receiver):
            case (str(kind), value, str(text), str(changed), str(fault)) if kind in _KINDS and fault in _FAULTS:
                return cls(kind, value, text[:600], changed[:100], fault)
        raise NotPlainData("bytes that are no reply")


class Pipes:
    """One end of the link between two forks. A call and its reply take half as long as on a socket."""

    def __init__(self, reading: int, writing: int) -> None:
        self.recv, self.send = functools.partial(os.read, reading), functools.partial(os.write, writing)


class Channel:
    """Frames on a socket, or on pipes.

    `waiting` is told of progress and of each timeout, with the seconds that the last try took. It may raise to give up.
    """

    def __init__(self, connection: socket.socket | Pipes, waiting: Callable[[bool, float], None] | None = None) -> None:
        self.connection = connection
        self._send: Callable[[Any], int] = connection.send
        self._recv: Callable[[int], bytes] = connection.recv
        if waiting:
            self._send, self._recv = (
                functools.partial(self._patiently, waiting, each) for each in (self._send, self._recv)
            )
        self._waited, self._unread = 0.0, b""

    def send(self, frame: Frame, payload: bytes) -> None:
        rest: bytes | memoryview = _HEADER.pack(ord(frame), len(payload)) + payload
        while (sent := self._send(rest)) < len(rest):
            rest = memoryview(rest)[sent:]

    def receive(self) -> tuple[str, bytes]:
        data, start = self._unread or self._recv(_PIECE), _HEADER.size
        if len(data) < start:
            data = self._with_more(data, start)
        frame, size = _HEADER.unpack_from(data)
        if size > MAX_BYTES:
            raise NotPlainData("a frame over the size limit")
        if len(data) < (end := start + size):
            data = self._with_more(data, end)
        self._unread = data[end:]
        return chr(frame), data[start:end]

    def _with_more(self, data: bytes, size: int) -> bytes:
        received = bytearray(data)
        while len(received) < size:
            if not (piece := self._recv(_PIECE)):
                raise EOFError
            received += piece
        return bytes(received)

    def _patiently(self, waiting: Callable[[bool, float], None], operation: Callable[[Any], Any], argument: Any) -> Any:
        timed_out = False
        while True:
            waiting(timed_out, self._waited)
            started = monotonic()
            try:
                return operation(argument)
            except TimeoutError:
                timed_out = True
            finally:
                self._waited = monotonic() - started

"""What the supervisor and a student's process say to each other, and how it is framed on their socket."""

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


class Channel:
    """Frames on a socket.

    `waiting` is told of progress and of each timeout, with the seconds that the last try took. It may raise to give up.
    """

    _HEADER = struct.Struct("!cI")

    def __init__(self, connection: socket.socket, waiting: Callable[[bool, float], None] | None = None) -> None:
        self.connection = connection
        self._waiting, self._waited = waiting, 0.0
        self._received = bytearray()

    def send(self, frame: Frame, payload: bytes) -> None:
        rest: bytes | memoryview = self._HEADER.pack(frame.encode(), len(payload)) + payload
        while (sent := self._patiently(self.connection.send, rest)) < len(rest):
            rest = memoryview(rest)[sent:]

    def receive(self) -> tuple[str, bytes]:
        received, start = self._received, self._HEADER.size
        while len(received) < start:
            self._receive_more()
        frame, size = self._HEADER.unpack_from(received)
        if size > MAX_BYTES:
            raise NotPlainData("a frame over the size limit")
        while len(received) < start + size:
            self._receive_more()
        payload = bytes(received[start : start + size])
        del received[: start + size]
        return frame.decode("latin-1"), payload

    def _receive_more(self) -> None:
        if not (data := self._patiently(self.connection.recv, 2**16)):
            raise EOFError
        self._received += data

    def _patiently(self, operation: Callable[[Any], Any], argument: Any) -> Any:
        if not self._waiting:
            return operation(argument)
        timed_out = False
        while True:
            self._waiting(timed_out, self._waited)
            started = monotonic()
            try:
                return operation(argument)
            except TimeoutError:
                timed_out = True
            finally:
                self._waited = monotonic() - started

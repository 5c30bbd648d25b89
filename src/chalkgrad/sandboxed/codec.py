"""Plain data as bytes, for the socket between the supervisor and a student's process."""

from typing import Any

import msgpack

from chalkgrad.core.call import Call
from chalkgrad.core.values import MAX_BYTES, NotPlainData, Receiver, flatten, restore


def encode(value: Any, *, generators: bool = True) -> bytes:
    return _within_limit(msgpack.packb(flatten(value, generators), unicode_errors="replace"))


def decode(data: bytes, *, receiver: Receiver = Receiver.ENGINE) -> Any:
    _within_limit(data)
    try:
        return restore(msgpack.unpackb(data), receiver)
    except (ValueError, TypeError, LookupError, OverflowError, ImportError, AttributeError, RuntimeError) as error:
        raise NotPlainData("bytes that encode no value") from error


def decode_call(data: bytes) -> Call:
    return Call(*decode(data, receiver=Receiver.ANSWER))


def _within_limit(data: bytes) -> bytes:
    if len(data) > MAX_BYTES:
        raise NotPlainData(f"more than the limit of {MAX_BYTES // 2**20} MB")
    return data

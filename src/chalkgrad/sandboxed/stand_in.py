"""The reference standing in for an earlier answer, from a process of its own, so that its code stays there.

Plain data is copied. Any other object of the student's, such as a graph's node or a callback, stays where it is: the
reference gets a label for it, and asks the student's process for each thing that it does with it. Nothing is ever lent
the other way. The two processes talk directly, since an optimiser may ask at every step.
"""

import builtins
import contextlib
import functools
import operator
import os
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from chalkgrad.core.call import Call
from chalkgrad.core.tensors import seeded_torch
from chalkgrad.core.values import NotPlainData, Receiver, flatten, mapped
from chalkgrad.sandboxed import codec, flat
from chalkgrad.sandboxed.gradients import UPSTREAM, gradients_of, with_gradients
from chalkgrad.sandboxed.messages import Channel, Frame, Kind, Reply

_LABEL = "\0object "
_SENT_AS_THEY_ARE = frozenset({np.ndarray, float, int, bool, str, type(None)})
_REFUSED = Frame.REPLY, Reply(Kind.ERROR).encode()
# An enum's members are slow to look up, and these are needed at each of an optimiser's steps.
_FLAT_CALL, _FLAT_REPLY = Frame.FLAT_CALL, Frame.FLAT_REPLY
_CALLS = frozenset({Frame.CALL, _FLAT_CALL})
_MAX_REMEMBERED_BYTES = 16 * 2**20
_BINARY = ("add", "sub", "mul", "truediv", "matmul", "pow")
# What may be done with a lent object, by the name of the special method that does it.
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(builtins, name) for name in ("getattr", "setattr", "len", "bool", "float", "iter", "next")},
    **{name: getattr(operator, name) for name in (*_BINARY, "neg", "getitem", "setitem", "contains", "call")},
    **{f"r{name}": lambda own, other, name=name: getattr(operator, name)(other, own) for name in _BINARY},
}

Message = tuple[Frame, bytes]
"""A flat call holds its name, a count of keywords, its arguments, the keywords and their values.

A flat reply holds whether the result is a tuple, and its parts.
"""


class Blocked(BaseException):
    """The reference cannot answer for an earlier exercise, with these objects of the student's."""


class Remembered:
    """Replies for these `names`, by request. A descent that has settled, or an explanation, asks the same again."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = names
        self.replies: dict[bytes, tuple[str, bytes]] = {}
        self._size = 0

    def add(self, request: bytes, reply: tuple[str, bytes]) -> None:
        self.replies[request] = reply
        self._size += len(request) + len(reply[1])
        if self._size > _MAX_REMEMBERED_BYTES:
            self.replies, self._size = {}, 0


def _exchange(
    channel: Channel, frame: Frame, request: bytes, serve: Callable[[str, bytes], Message]
) -> tuple[str, bytes]:
    """Send a call, and answer those that come back, until its reply does."""
    channel.send(frame, request)
    while (received := channel.receive())[0] in _CALLS:
        channel.send(*serve(*received))
    return received


def ask_reference(channel: Channel, remembered: Remembered, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """In the student's process, in the place of their function `name`."""
    if request := flat.encode((name, len(kwargs), *args, *kwargs, *kwargs.values()), as_arguments=True):
        return _result(channel, remembered, name, _FLAT_CALL, request, None)
    return with_gradients(functools.partial(_ask, channel, remembered, name), args, kwargs)


def _ask(channel: Channel, remembered: Remembered, name: str, args: Any, kwargs: Any) -> Any:
    lent = _Lent()
    try:
        request = codec.encode(Call(name, "", lent.sent(list(args)), lent.sent(kwargs)))
    except NotPlainData:
        raise Blocked(name) from None
    return _result(channel, remembered, name, Frame.CALL, request, lent if lent.objects else None)


def _result(
    channel: Channel, remembered: Remembered, name: str, frame: Frame, request: bytes, lent: "_Lent | None"
) -> Any:
    try:
        if not (received := remembered.replies.get(request)):
            received = _exchange(channel, frame, request, lent.serve if lent else _refuse)
            if not lent and name in remembered.names:
                remembered.add(request, received)
        if received[0] == _FLAT_REPLY:
            is_tuple, *parts = flat.decode(received[1])
            value = tuple(parts) if is_tuple else parts[0]
        elif (reply := Reply.decode(received[1], Receiver.ANSWER)).kind == Kind.VALUE:
            value = reply.value
        else:
            raise Blocked(name) if lent else ValueError(f"`{name}` does not accept these arguments")
    except NotPlainData:
        raise Blocked(name) from None
    except (EOFError, ConnectionError):
        # The reference has ended, and the supervisor learns from it why. The answer could catch an exception.
        os._exit(0)
    # numpy's scalars have methods, such as .sum(), on which the caller may rely.
    return np.float64(value) if type(value) is float else lent.taken_back(value) if lent else value


def _refuse(frame: str, request: bytes) -> Message:
    return _REFUSED


class _Lent:
    """The student's objects in one call, by their labels."""

    def __init__(self) -> None:
        self.objects: dict[str, Any] = {}

    def sent(self, value: Any) -> Any:
        return mapped(value, self._as_sent)

    def _as_sent(self, value: Any) -> Any:
        if type(value) in _SENT_AS_THEY_ARE:
            return value
        # The reference draws from a copy, so each call gets a new generator and the student's own moves on.
        if isinstance(value, np.random.Generator):
            return np.random.default_rng(value.integers(2**62))
        # A numpy float would arrive as Python's, which has no .shape or .sum().
        if isinstance(value, (np.ndarray, np.floating)):
            return np.asarray(value)
        with contextlib.suppress(NotPlainData):
            flatten(value)
            return value
        self.objects[label := f"{_LABEL}{id(value)}"] = value
        return label

    def taken_back(self, value: Any) -> Any:
        return mapped(value, lambda each: self.objects.get(each, each) if type(each) is str else each)

    def serve(self, frame: str, request: bytes) -> Message:
        call = codec.decode_call(request)
        try:
            result = _OPERATIONS[call.name](*self.taken_back(call.args), **self.taken_back(call.kwargs))
            reply = Reply(Kind.VALUE, self.sent(result))
        except Exception as error:
            reply = Reply(Kind.ERROR, type(error).__name__)
        return Frame.REPLY, reply.encode()


class Reference:
    """In the reference's process, whose notebook has these `names`. Whatever comes over the `link` is untrusted.

    It answers only for the `offered` exercises, and uses the student's objects only for those `taking_objects`.
    """

    def __init__(
        self, link: Channel, names: dict[str, Any], offered: Collection[str], taking_objects: Collection[str]
    ) -> None:
        self.link, self._taking_objects = link, taking_objects
        self._offered = {name: names[name] for name in offered if name in names}

    def reply_to(self, frame: str, request: bytes) -> Message:
        """Only a value goes back, since an error's words could quote the reference."""
        try:
            result = self._flat_result(request) if frame == _FLAT_CALL else self._other_result(request)
            if data := flat.encode((True, *result) if type(result) is tuple else (False, result)):
                return _FLAT_REPLY, data
            return Frame.REPLY, Reply(Kind.VALUE, result).encode()
        except MemoryError:
            raise
        except BaseException:
            return _REFUSED

    def _flat_result(self, request: bytes) -> Any:
        name, named, *args = flat.decode(request)
        kwargs = {}
        if named:
            args, kwargs = args[: -2 * named], dict(zip(args[-2 * named : -named], args[-named:], strict=True))
        with seeded_torch():
            return self._offered[name](*args, **kwargs)

    def _other_result(self, request: bytes) -> Any:
        call = codec.decode_call(request)
        has_objects = _LABEL.encode() in request or UPSTREAM in call.kwargs
        return self._with_objects(call) if has_objects else self._result(call)

    def _result(self, call: Call) -> Any:
        with seeded_torch():
            return self._offered[call.name](*call.args, **call.kwargs)

    def _with_objects(self, call: Call) -> Any:
        borrowed: dict[str, Any] = {}
        labels: dict[int, str] = {}

        def received(value: Any) -> Any:
            if type(value) is not str or not value.startswith(_LABEL):
                return value
            if value not in borrowed:
                borrowed[value] = _Borrowed(use)
                labels[id(borrowed[value])] = value
            return borrowed[value]

        def labelled(value: Any) -> Any:
            return mapped(value, lambda each: labels.get(id(each), each))

        def use(operation: str, args: Any, kwargs: Any) -> Any:
            if call.name not in self._taking_objects:
                raise TypeError
            # A callback may itself need the reference.
            asked = codec.encode(Call(operation, "", labelled(list(args)), labelled(kwargs)))
            reply = Reply.decode(_exchange(self.link, Frame.CALL, asked, self.reply_to)[1], Receiver.ANSWER)
            if reply.kind != Kind.VALUE:
                raise {"AttributeError": AttributeError, "StopIteration": StopIteration}.get(reply.value, TypeError)
            return mapped(reply.value, received)

        upstream = call.kwargs.pop(UPSTREAM, None)
        call = call._replace(args=mapped(call.args, received), kwargs=mapped(call.kwargs, received))
        return labelled(self._result(call)) if upstream is None else gradients_of(self._result, call, upstream)


class _Borrowed:
    """An object that lives in the student's process."""

    def __init__(self, use: Callable[[str, Any, Any], Any]) -> None:
        vars(self)["_use"] = use


def _forwarding(operation: str) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        # numpy and Python probe for these.
        if operation == "getattr" and args[0].startswith("__"):
            raise AttributeError(args[0])
        return self._use(operation, (self, *args), kwargs)

    return method


for _operation in _OPERATIONS:
    setattr(_Borrowed, f"__{_operation}__", _forwarding(_operation))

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
from chalkgrad.sandboxed import codec
from chalkgrad.sandboxed.gradients import UPSTREAM, gradients_of, with_gradients
from chalkgrad.sandboxed.messages import Channel, Frame, Kind, Reply

_LABEL = "\0object "
_SENT_AS_THEY_ARE = frozenset({np.ndarray, float, int, bool, str, type(None)})
_REFUSED = Reply(Kind.ERROR).encode()
_MAX_REMEMBERED_BYTES = 16 * 2**20
_BINARY = ("add", "sub", "mul", "truediv", "matmul", "pow")
# What may be done with a lent object, by the name of the special method that does it.
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(builtins, name) for name in ("getattr", "setattr", "len", "bool", "float", "iter", "next")},
    **{name: getattr(operator, name) for name in (*_BINARY, "neg", "getitem", "setitem", "contains", "call")},
    **{f"r{name}": lambda own, other, name=name: getattr(operator, name)(other, own) for name in _BINARY},
}


class Blocked(BaseException):
    """The reference cannot answer for an earlier exercise, with these objects of the student's."""


class Remembered:
    """Replies for these `names`, by request. A descent that has settled, or an explanation, asks the same again."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = names
        self.replies: dict[bytes, bytes] = {}
        self._size = 0

    def add(self, request: bytes, reply: bytes) -> None:
        self.replies[request] = reply
        self._size += len(request) + len(reply)
        if self._size > _MAX_REMEMBERED_BYTES:
            self.replies, self._size = {}, 0


def _exchange(channel: Channel, request: bytes, serve: Callable[[bytes], bytes]) -> bytes:
    """Send a call, and answer those that come back, until its reply does."""
    channel.send(Frame.CALL, request)
    while (received := channel.receive())[0] == Frame.CALL:
        channel.send(Frame.REPLY, serve(received[1]))
    return received[1]


def ask_reference(channel: Channel, remembered: Remembered, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """In the student's process, in the place of their function `name`."""
    return with_gradients(functools.partial(_ask, channel, remembered, name), args, kwargs)


def _ask(channel: Channel, remembered: Remembered, name: str, args: Any, kwargs: Any) -> Any:
    lent: dict[str, Any] = {}

    def sent(value: Any) -> Any:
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
        lent[label := f"{_LABEL}{id(value)}"] = value
        return label

    def taken_back(value: Any) -> Any:
        return mapped(value, lambda each: lent.get(each, each) if type(each) is str else each) if lent else value

    def serve(request: bytes) -> bytes:
        call = codec.decode_call(request)
        try:
            result = _OPERATIONS[call.name](*taken_back(call.args), **taken_back(call.kwargs))
            reply = Reply(Kind.VALUE, mapped(result, sent))
        except Exception as error:
            reply = Reply(Kind.ERROR, type(error).__name__)
        return reply.encode()

    args = [each if type(each) in _SENT_AS_THEY_ARE else mapped(each, sent) for each in args]
    try:
        request = codec.encode(Call(name, "", args, kwargs and mapped(kwargs, sent)))
        if not (data := remembered.replies.get(request)):
            data = _exchange(channel, request, serve)
            if name in remembered.names and not lent:
                remembered.add(request, data)
        reply = Reply.decode(data, Receiver.ANSWER)
    except NotPlainData:
        raise Blocked(name) from None
    except (EOFError, ConnectionError):
        # The reference has ended, and the supervisor learns from it why. The answer could catch an exception.
        os._exit(0)
    if reply.kind != Kind.VALUE:
        raise Blocked(name) if lent else ValueError(f"`{name}` does not accept these arguments")
    # numpy's scalars have methods, such as .sum(), on which the caller may rely.
    return np.float64(reply.value) if type(reply.value) is float else taken_back(reply.value)


class Reference:
    """In the reference's process, whose notebook has these `names`. Whatever comes over the `link` is untrusted.

    It answers only for the `offered` exercises, and uses the student's objects only for those `taking_objects`.
    """

    def __init__(
        self, link: Channel, names: dict[str, Any], offered: Collection[str], taking_objects: Collection[str]
    ) -> None:
        self.link, self._names, self._offered, self._taking_objects = link, names, offered, taking_objects

    def reply_to(self, request: bytes) -> bytes:
        """Only a value goes back, since an error's words could quote the reference."""
        try:
            call = codec.decode_call(request)
            if call.name not in self._offered:
                return _REFUSED
            has_objects = _LABEL.encode() in request or UPSTREAM in call.kwargs
            return Reply(Kind.VALUE, self._with_objects(call) if has_objects else self._result(call)).encode()
        except MemoryError:
            raise
        except BaseException:
            return _REFUSED

    def _result(self, call: Call) -> Any:
        with seeded_torch():
            return self._names[call.name](*call.args, **call.kwargs)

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
            reply = Reply.decode(_exchange(self.link, asked, self.reply_to), Receiver.ANSWER)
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

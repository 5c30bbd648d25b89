"""What a hidden check demands of each call by itself, found by recording the check at work.

The reference's result is not always the only right one. So a value counts as demanded only if the check compares the
untouched result with it, and if neither it nor the call's arguments depend on what the answer gave before.
"""

import contextlib
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.core.call import Call
from chalkgrad.core.values import NotPlainData, ResultPath, mapped
from chalkgrad.marking.checker import Checker
from chalkgrad.marking.graders import Check
from chalkgrad.recording import Ask, Compared, Recording
from chalkgrad.sandboxed import codec
from chalkgrad.sandboxed.messages import Reply


class Demand(NamedTuple):
    """On one part of a result: a value within `tolerance`, or with none, finite numbers of this shape."""

    call: int
    part: ResultPath
    what: str
    expected: bytes
    tolerance: tuple[float | None, float | None] | None


class _Seen(NamedTuple):
    """One run of the check. An altered result may well stop it, and what came before still counts."""

    requests: list[bytes]
    demands: list[Demand | None]
    truths: dict[int, bool]
    """The calls that gave a yes or a no."""
    has_ended: bool


def _as_demand(compared: Compared) -> Demand | None:
    with contextlib.suppress(NotPlainData):
        if compared.source:
            return Demand(*compared.source, compared.what, codec.encode(compared.expected), compared.tolerance)
    return None


def _nudged(value: Any) -> Any:
    """Too small a change to stop a check, which shows in all that the check computes from it."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return value * value.dtype.type(1 + 128 * np.finfo(value.dtype).eps)
    return value * (1 + 2**-45) if isinstance(value, float) else value


def _negated(value: Any) -> Any:
    """Shows a check that follows the answer's choice of a sign or an index."""
    is_signed = type(value) in (int, float) or (isinstance(value, np.ndarray) and value.dtype.kind in "if")
    return -value - 1 if is_signed else value


def _denying(place: int) -> Callable[[Any], Any]:
    """Turns round one yes or no, counted among all that the check gets."""
    count = itertools.count()
    return lambda value: value != (next(count) == place) if isinstance(value, bool) else value


def demanding_calls(checker: Checker, check: Check) -> list[tuple[Call, list[Demand]]]:
    """The calls that the check makes whatever a right answer gives. Each must at least end, and change no argument."""
    scheme, atol = checker.scheme, checker.atol_for(check)

    def watch(ask: Ask = scheme.reference.ask, alter: Callable[[Any], Any] | None = None) -> _Seen:
        def altered(request: bytes) -> bytes:
            reply = Reply.decode(ask(request))
            return reply._replace(value=mapped(reply.value, alter)).encode()  # type: ignore[arg-type]

        recording = Recording(keeps_comparisons=True, atol=atol)
        has_ended = checker.run(check, altered if alter else ask, recording).passed
        results = (Reply.decode(each.reply).value for each in recording.calls)
        truths = {index: value for index, value in enumerate(results) if isinstance(value, bool)}
        return _Seen(
            [each.request for each in recording.calls], list(map(_as_demand, recording.comparisons)), truths, has_ended
        )

    plain, negated = watch(), watch(alter=_negated)
    others = [
        watch(alter=_nudged),
        *(watch(scheme.answers(each).ask) for each in scheme.alternatives.of(check.exercise)),
    ]

    def holds(index: int, seen: Callable[[_Seen], list[Any]]) -> bool:
        own, at = [seen(plain)[index]], slice(index, index + 1)
        return all(seen(each)[at] == own for each in others) and seen(negated)[at] in (own, [])

    demands: dict[int, list[Demand]] = {
        index: [] for index in range(len(plain.requests)) if holds(index, lambda seen: seen.requests)
    }
    for index, demand in enumerate(plain.demands):
        if demand and demand.call in demands and holds(index, lambda seen: seen.demands):
            demands[demand.call].append(demand)
    # A yes or no is usually put to a bare `assert`. It is demanded if the other one stops the check.
    for place, (index, truth) in enumerate(plain.truths.items()):
        if plain.has_ended and index in demands and not any(each.tolerance for each in demands[index]):
            denied = watch(alter=_denying(place))
            if not denied.has_ended and denied.truths.get(index) is (not truth):
                demands[index].append(Demand(index, (), "", codec.encode(truth), (0, 0)))
    calls = [(codec.decode_call(plain.requests[index]), own) for index, own in demands.items()]
    return [(call, own) for call, own in calls if call.scenario or call.name == check.exercise]

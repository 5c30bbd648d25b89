"""Naming the misconception: finding the catalogued mistake that behaves like a failed answer on the same inputs."""

import contextlib
import re
from typing import Any

import numpy as np

from chalkgrad.grading.judge import Attempt, Judge, Overtime, cpu_limit
from chalkgrad.grading.proxy import Call
from chalkgrad.grading.variants import Variant
from chalkgrad.student.messages import Kind, Reply
from chalkgrad.student.selfcheck import difference


def diagnose(judge: Judge, exercise: str, attempts: list[Attempt]) -> list[Variant | None]:
    """The mistake behind each attempt. Wrong advice is worse than none, so coincidences are not accepted."""
    failed = [attempt for attempt in attempts if attempt.calls and not attempt.passed]
    found: dict[int, Variant] = {}
    if failed and not any(each.ended(kind) for each in attempts for kind in (Kind.LIBRARY, Kind.UNANSWERED)):
        with contextlib.suppress(Overtime), cpu_limit(judge.seconds), np.errstate(all="ignore"):
            found = _search(judge, judge.kit.mistakes.of(exercise), attempts, failed)
    return [found.get(id(attempt)) for attempt in attempts]


def _search(
    judge: Judge, mistakes: list[Variant], attempts: list[Attempt], failed: list[Attempt]
) -> dict[int, Variant]:
    def agreeing(mistake: Variant, some: list[Attempt]) -> bool:
        ask = judge.kit.answers(mistake).ask
        # The last call is the one that failed, and so the likeliest to tell.
        calls = (call for attempt in some for call in reversed(attempt.calls))
        return all(_alike(call, ask(call.request), mistake.rtol) for call in calls)

    passed = [attempt for attempt in attempts if attempt.passed]
    for mistake in mistakes:
        if agreeing(mistake, failed + passed):
            return {id(attempt): mistake for attempt in failed}
    # With two slips, or one slip in another method, only some checks agree. NaN or 0 could come from anything there.
    found = {}
    for attempt in failed:
        last = attempt.calls[-1]
        if _is_telling(Reply.decode(last.reply).value):
            matching = [mistake for mistake in mistakes if agreeing(mistake, [attempt])]
            if len(matching) == 1 and not _alike(last, judge.kit.reference.ask(last.request), matching[0].rtol):
                found[id(attempt)] = matching[0]
    return found


def _alike(call: Call, data: bytes, rtol: float) -> bool:
    if call.reply == data:
        return True
    got, known = Reply.decode(call.reply), Reply.decode(data)
    if got.kind != known.kind or bool(got.changed) != bool(known.changed):
        return False
    if got.kind == Kind.VALUE:
        return difference(got.value, known.value, rtol, rtol * 1e-3, nan_equal=True) is None
    return _gist(got.value) == _gist(known.value)


def _gist(error: Any) -> list[str]:
    """An error's message, whichever operand came first and wherever the recursion ran out."""
    return sorted(re.findall(r"\w+", re.sub(r"(?<=depth exceeded).*", "", str(error))))


def _is_telling(value: Any) -> bool:
    if isinstance(value, (list, tuple, dict)):
        return any(map(_is_telling, value.values() if isinstance(value, dict) else value))
    if not isinstance(value, (float, np.ndarray)) or np.iscomplexobj(value):
        return False
    finite = np.asarray(value, float)[np.isfinite(value)]
    is_pattern = np.size(value) >= 8 and len(np.unique(finite)) > 1 and finite.size == np.size(value)
    return is_pattern or bool((abs(finite - finite.round(1)) > 1e-6).any())

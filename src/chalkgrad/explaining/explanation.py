"""Putting together what was seen of one failed exercise: what is wrong, when, where, and a call to try."""

import contextlib
from collections.abc import Sequence

import numpy as np

from chalkgrad.core.compare import ATOL, RTOL, difference
from chalkgrad.core.precision import rounded_numbers
from chalkgrad.core.values import all_numbers
from chalkgrad.diagnosis.findings import Cause, Finding
from chalkgrad.explaining.arguments import ignored, mistaken_for, never_read
from chalkgrad.explaining.catalogued import Observed
from chalkgrad.explaining.conditions import by_experiment
from chalkgrad.explaining.example import failing_call
from chalkgrad.explaining.failed_answer import MAX_REPLY_BYTES, Exhausted, FailedAnswer, agrees
from chalkgrad.explaining.input_rules import InputRules
from chalkgrad.explaining.inside import Watched
from chalkgrad.explaining.locating import locate
from chalkgrad.explaining.seen_calls import SeenCall, judge_by_agreement, relations_in, replay
from chalkgrad.explaining.telling import WEAK, Explanation
from chalkgrad.recording import Recording
from chalkgrad.sandboxed.messages import Kind, Reply

# The most lines that some calls may run between them, if each is to be made some dozens of times.
_CHEAP = 5000
_MAX_CHECKS_STUDIED = 8
_MAX_CALLS_TRIED = 2
_MAX_RIGHT = 40


class Explainer:
    """Fills in `explanations`, by the place of each failed check, so that what was found survives an interruption."""

    def __init__(self, answer: FailedAnswer, checks: Sequence[Observed], explanations: dict[int, Explanation]) -> None:
        self._answer, self._checks, self._explanations = answer, checks, explanations
        self._calls: dict[int, list[SeenCall]] = {}
        self._watched: dict[SeenCall, Watched] = {}
        self._rules: dict[str, InputRules] = {}
        self._studied: set[SeenCall] = set()
        self._effort = 0

    def run(self, may_edit: bool, may_show_call: bool) -> None:
        # The reason for a blank, or for the use of a library, says all there is.
        failed = [
            place
            for place in self._explanations
            if self._checks[place].calls
            and self._checks[place].calls[-1].kind in (Kind.VALUE, Kind.ERROR, Kind.RUNAWAY)
        ]
        unexplained = [place for place in failed if not self._explanations[place].mistake]
        if not failed or any(len(call.reply) > MAX_REPLY_BYTES for check in self._checks for call in check.calls):
            return
        with contextlib.suppress(Exhausted):
            self._gather(failed)
            unexplained = [place for place in unexplained if self._wrong(place)]
            for place in unexplained:
                rounding = None if may_edit else _rounded_constant(self._answer, self._wrong(place))
                self._explanations[place].findings += [rounding] if rounding else relations_in(self._wrong(place))
            # The catalogue's advice does not know this student's lines and shapes.
            for place in (each for each in failed if each not in unexplained and self._wrong(each)):
                self._explanations[place].findings += filter(None, [self._breakdown(self._wrong(place)[0])])
            # It may be the reference that is stopped, on an input of our own making.
            with contextlib.suppress(Exhausted):
                for place in unexplained[:_MAX_CHECKS_STUDIED]:
                    self._study(place)
            if may_show_call:
                with contextlib.suppress(Exhausted):
                    self._add_calls([place for place in failed if self._wrong(place)])
            # The search comes last, because an edit is the likeliest thing to have to be stopped.
            if may_edit:
                self._locate(unexplained)

    def _wrong(self, place: int) -> list[SeenCall]:
        """A check's calls that failed as its first did: by an error, or by their result."""
        wrong = [each for each in self._calls[place] if each.is_wrong and each.reply.kind in (Kind.VALUE, Kind.ERROR)]
        return [call for call in wrong if call.raised == wrong[0].raised]

    @property
    def _all(self) -> list[SeenCall]:
        return [call for calls in self._calls.values() for call in calls]

    def _rules_for(self, call: SeenCall) -> InputRules:
        name = call.request.name
        if name not in self._rules:
            self._rules[name] = InputRules([each.request for each in self._all if each.request.name == name])
        return self._rules[name]

    def _watch(self, call: SeenCall) -> Watched:
        if call not in self._watched:
            self._watched[call] = Watched.of(self._answer, call.request)
        return self._watched[call]

    def _gather(self, failed: list[int]) -> None:
        stopped = [place for place in failed if self._checks[place].calls[-1].kind == Kind.RUNAWAY]
        is_steady = True
        with contextlib.suppress(Exhausted):
            if stopped:
                self._find_loop(stopped[0])
            else:
                repeats, is_steady = self._repeats(failed[0])
                if self._draws and not (is_steady or self._explanations[failed[0]].mistake):
                    # A solver is free to start, or to pick its steps, at random.
                    repeats, is_steady = True, self._answer.converges
                    self._hold_randomness()
            if stopped or not repeats:
                # Only the record can be afforded, or trusted.
                self._answer.stop()
        self._calls = {place: replay(self._answer, place, check) for place, check in enumerate(self._checks)}
        # Where a check asks only for properties of the result, an answer is free to draw at random.
        may_draw = self._draws and not any(call.judged for call in self._wrong(failed[0]))
        if not (is_steady or self._explanations[failed[0]].mistake or may_draw):
            sentence = "The same call does not always give the same result: it depends on earlier calls, or on chance."
            self._explanations[failed[0]].findings.append(Finding.saying(Cause.UNSTEADY, sentence))
        for place in failed:
            judge_by_agreement(self._answer, self._wrong(place), self._all)

    @property
    def _draws(self) -> bool:
        return any("random" in step.source for step in self._answer.editable)

    def _hold_randomness(self) -> None:
        """The checks are seen again with one seed for every call."""
        self._answer.holds_randomness = True
        recordings = [Recording() for _ in self._checks]
        self._checks = [
            Observed(self._answer.run_check(place, self._answer.ask, recording), recording.calls)
            for place, recording in enumerate(recordings)
        ]

    def _find_loop(self, place: int) -> None:
        if not self._explanations[place].mistake and any("while " in step.source for step in self._answer.editable):
            request = self._answer.request(self._checks[place].calls[-1].request)
            self._explanations[place].findings += filter(None, [Watched.of(self._answer, request).endless_loop()])

    def _repeats(self, place: int) -> tuple[bool, bool]:
        """Whether a fresh process gives the reply that was marked, and whether it does so twice."""
        if self._answer.is_repeatable:
            return True, True
        call = self._checks[place].calls[-1]
        first, second = (self._answer.ask(call.request) for _ in range(2))
        kinds = {call.kind, Reply.decode(first).kind, Reply.decode(second).kind}
        if kinds == {Kind.ERROR} or first == second == call.reply:
            return True, True
        return _is_rounding(call.reply, first), _is_rounding(call.reply, first, second)

    def _study(self, place: int) -> None:
        answer, wrong, explanation = self._answer, self._wrong(place), self._explanations[place]
        first, findings = wrong[0], explanation.findings
        if first.only_changed_argument:
            findings += filter(None, [Watched.of(answer, first.request, follow_arguments=True).changed_argument()])
            return
        self._studied.add(first)
        # Watching is slow for the very calls that use up the effort.
        if self._effort <= _CHEAP:
            self._effort += self._watch(first).cost
        is_cheap = self._effort <= _CHEAP
        is_related = any(each.cause not in WEAK for each in findings)
        right = [] if is_related else self._right(first)
        found: Finding | None = None
        if first.raised or self._is_not_finite(first):
            found = self._breakdown(first)
        elif not is_related:
            found = never_read(answer, first)
            if is_cheap and not found:
                found = ignored(answer, wrong, right) or mistaken_for(answer, wrong, right)
            is_related = found is not None
        findings += filter(None, [found])
        if is_cheap and not is_related:
            all_wrong = [call for call in self._all if call.is_wrong]
            findings += filter(None, [by_experiment(answer, wrong, all_wrong, self._rules_for(first))])

    def _is_not_finite(self, call: SeenCall) -> bool:
        return _count_not_finite(call.reply.value) > _count_not_finite(self._answer.right(call.request).value)

    def _breakdown(self, call: SeenCall) -> Finding | None:
        """The line that raises, or that first makes NaN or inf."""
        if call.raised:
            return self._watch(call).error()
        return self._watch(call).not_finite() if self._is_not_finite(call) else None

    def _right(self, like: SeenCall) -> list[SeenCall]:
        """Calls whose checks found no fault, not even in a part that they do not look at."""
        calls = [call for call in self._all if call.is_wrong is False and call.request.name == like.request.name]
        return [
            each
            for each in calls[:_MAX_RIGHT]
            if agrees(each.reply.value, self._answer.right(each.request).value, like.judged)
        ]

    def _add_calls(self, places: list[int]) -> None:
        """One call in all, which goes with each check that was lost to its cause."""
        calls: dict[tuple[object, ...], str] = {}
        for place in places:
            explanation, wrong = self._explanations[place], self._wrong(place)
            groups = [finding.group for finding in explanation.findings]
            cause = (explanation.mistake,) if explanation.mistake else tuple(groups) or (place,)
            is_due = explanation.has_room_for_a_call and cause not in calls
            if is_due and not any(calls.values()) and len(calls) < _MAX_CALLS_TRIED:
                is_measured = wrong[0] in self._studied or wrong[0] in self._watched
                tries = 12 if is_measured and self._watch(wrong[0]).cost > _CHEAP else 40
                calls[cause] = failing_call(self._answer, wrong, self._rules_for(wrong[0]), tries)
            explanation.call = calls.get(cause, "")

    def _locate(self, places: list[int]) -> None:
        """Two slips that cost different checks are sought one after the other."""
        passed = [check.passed for check in self._checks]
        earlier = Explanation()
        for _ in range(2):
            if not places:
                return
            # A wrong edit may well hit the result of a tiny call, and a large call is slow.
            candidates = self._wrong(places[0])[:6]
            probe = min(candidates, key=lambda call: (not call.judged, abs(np.log(len(call.request.encoded) / 600))))
            known = self._explanations[places[0]].findings
            found = locate(self._answer, passed, places[0], probe, self._watch(probe), self._rules_for(probe), known)
            if not found and (
                probe.raised or self._answer.converges or any(each.has_cause for each in self._explanations.values())
            ):
                return
            if not found:
                # An edge that takes more than an edit may come first, and the same slip may be plain in the next check.
                places = places[1:]
                continue
            first, *others = [place for place in places if place in found.places]
            if earlier.code and earlier.code & Explanation(findings=found.findings).code:
                # The edit that was found there mended only a part of that line's slip.
                self._explanations.update(dict.fromkeys(places, Explanation()))
                return
            leading = earlier = self._explanations[first]
            leading.findings += found.findings
            leading.mistake = leading.mistake or found.mistake
            # One edit mends them all, so they have one cause, and a second call would show nothing new.
            for place in others:
                leading.call = leading.call or self._explanations[place].call
                self._explanations[place] = leading
            if found.is_the_only_slip:
                # A catalogued mistake that fits only some of the checks is then a likeness, and no second slip.
                self._explanations.update(dict.fromkeys(self._explanations, leading))
            places = [place for place in places if place not in found.places and found.is_mended]


def _rounded_constant(answer: FailedAnswer, wrong: Sequence[SeenCall]) -> Finding | None:
    """For a formula or a value that is off by no more than a short decimal in it could be."""
    source = "\n".join(step.source for step in answer.steps if answer.exercise in step.binds)
    misses = [comparison for call in wrong for _, comparison in call.misses]
    for number in rounded_numbers(source, *misses[0][3:]) if misses else ():
        error = 10.0 ** -len(number.partition(".")[2]) / 2
        if all(each._replace(rtol=error / float(number), atol=error).is_right for each in misses):
            text = f"The error could come from rounding to `{number}`. Write that number exactly, as in `1 / 3` or `np.log(2)`."
            return Finding(Cause.ROUNDING, text, "A number in it is rounded.")
    return None


def _is_rounding(*replies: bytes) -> bool:
    first, *others = (Reply.decode(data).value for data in replies)
    return not any(difference(other, first, RTOL, ATOL, nan_equal=True) for other in others)


def _count_not_finite(value: object) -> int:
    numbers = all_numbers(value)
    return int(np.sum(~np.isfinite(numbers)) + np.isnan(numbers).sum())

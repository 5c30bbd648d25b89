"""Asking `explaining` about an exercise whose marks are already settled."""

import contextlib
import functools
import inspect
import logging
import re
import traceback
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chalkgrad.catalogue.variants import Variant
from chalkgrad.core.compare import Difference, Fault
from chalkgrad.core.forms import ELEMENTARY
from chalkgrad.diagnosis.findings import Cause
from chalkgrad.diagnosis.slips import typing_slip
from chalkgrad.explaining.catalogued import Observed, find_mistakes
from chalkgrad.explaining.explanation import Explainer
from chalkgrad.explaining.failed_answer import FailedAnswer
from chalkgrad.explaining.right_steps import RightSteps
from chalkgrad.explaining.telling import POINTERS, Explanation, said_once
from chalkgrad.marking.checker import GRADERS_ERRORS, Checker, CheckResult
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.marks import NO_CAUSE, CheckMark, total
from chalkgrad.notebooks.cells import Role
from chalkgrad.notebooks.items import Item, ItemKind
from chalkgrad.notebooks.run_order import place
from chalkgrad.program.program import Program
from chalkgrad.recording import Ask, Recording
from chalkgrad.running.forked import ForkedRunner
from chalkgrad.running.limits import Overtime, cpu_limit
from chalkgrad.sandboxed.messages import Kind
from chalkgrad.sandboxed.namespace import Step

# For all the experiments on one exercise. Counts end them long before, unless the answer is very slow.
_SHARE_OF_TIME_LIMIT = 0.3
_MAX_ALTERNATIVES = 3
_MAX_DRAWS = 8
_QUOTED_LINE = re.compile(r"(?<=\d): `.*`\)")
_log = logging.getLogger(__name__)


class Answer(NamedTuple):
    """An exercise as it was marked: the statements that were loaded, and a fresh runner with them."""

    exercise: str
    steps: Sequence[Step]
    runner: ForkedRunner
    marked: list[CheckResult]
    """On the course's inputs, for which the catalogue's results are worked out once for a whole class."""
    is_repeatable: bool


def on_own_inputs(own: Checker, runner: ForkedRunner, results: list[CheckResult]) -> list[CheckResult]:
    """Each failed check as it fails on the student's own inputs, so that feedback keeps the course's to itself.

    Only a fault that none of a few draws brings out is shown on the inputs that it was marked on.
    """

    def again(result: CheckResult) -> CheckResult:
        check = result.check
        if (
            result.passed
            or not (result.calls and check.has_random_inputs)
            or result.fault is Fault.TOO_SLOW
            or result.score
        ):
            return result
        for draw in range(_MAX_DRAWS):
            checker = replace(own, seed=f"{own.seed}/{draw}" if draw else own.seed)
            runner.start_check(_SHARE_OF_TIME_LIMIT)
            found = checker.attempt(check, runner.ask)
            if found.passed and result.fault is Fault.CHANGED_ARGUMENT and found.changed:
                return found.failing(found.changed)
            if not found.passed and found.fault is Fault.TOO_SLOW:
                break
            if not found.passed and not found.score and checker.attempt(check, own.scheme.reference.ask).passed:
                return found
        return result

    return results if any(result.ended(Kind.LIBRARY) for result in results) else list(map(again, results))


def check_marks(results: list[CheckResult], explanations: Mapping[int, Explanation] = {}) -> list[CheckMark]:
    """A check that earned a share of its points becomes two: the part that was earned, and the part that was not."""
    marks = []
    for index, result in enumerate(results):
        check, explanation = result.check, explanations.get(index, Explanation())
        groups = [finding.group for finding in explanation.findings if finding.cause not in POINTERS]
        group = " ".join(groups) or NO_CAUSE.format(check.description)
        finding = group if explanation.advice and not explanation.mistake else ""
        mark = CheckMark(check.description, check.points, result.passed, result.reason, explanation.advice, finding)
        mark = replace(
            mark, fault="" if result.passed else result.fault.value, score=result.score and result.score.value
        )
        if result.earned and not result.passed:
            marks.append(CheckMark(f"{check.description}, in part", result.earned, True))
            mark = replace(mark, points=total([check.points, -result.earned]))
        marks.append(mark)
    return marks


def unreadable_attempt(program: Program, item: Item, results: list[CheckResult]) -> list[CheckMark] | None:
    """The marks of the lost `results`, if an assignment to the name has a syntax error, and so binds nothing."""
    for placed in program.statements:
        statement = placed.statement
        if statement.error and re.match(rf"\s*{item.name} *[=:]", statement.source):
            why = Difference(Fault.ERROR, f"{placed.cell}, line {statement.line}: {statement.error}")
            results = [result.failing(why) for result in results]
            return typing_advice(program, item, statement.source, results) or check_marks(results)
    return None


def typing_advice(program: Program, item: Item, source: str, results: list[CheckResult]) -> list[CheckMark] | None:
    """The marks of `results`, if a typing slip explains them. `source` is the answer's own statement."""
    statements = [each.statement for each in program.statements]
    defined = {name for each in statements for name in each.binds}
    defined |= ELEMENTARY if any("*" in dict(each.imports) for each in statements) else set()
    cells = {each.cell for each in program.statements if each.statement.source == source}
    used = program.used_by(item.name)
    parts = [each.statement.source for each in program.statements if each.cell in cells and each.statement.binds & used]
    is_well_formed = all(result.calls and result.fault is Fault.VALUE for result in results)
    is_well_formed &= not any(result.ended(Kind.ERROR) for result in results)
    slip = typing_slip("\n".join([*parts, source]), item.kind.value, defined, is_well_formed)
    if not slip:
        return None
    if item.kind is ItemKind.FORMULA:
        # As an error, it is shown while the right values are still withheld.
        misread = Difference(Fault.ERROR, "Python reads it as another formula")
        results = [each if each.passed or each.fault is Fault.ERROR else each.failing(misread) for each in results]
    failed = [index for index, result in enumerate(results) if not result.passed]
    return check_marks(results, dict.fromkeys(failed, Explanation(findings=[slip])))


def advise(checker: Checker, answer: Answer, results: list[CheckResult], show_call: bool) -> list[CheckMark]:
    """The marks of `results`, each lost one with its explanation. An error is spelt out once."""
    explanations = explain(checker, answer, results, show_call)
    results, seen = list(results), set()
    for index, explanation in explanations.items():
        result = results[index]
        # One error on one line comes with other lengths in each check.
        key = explanation.advice, re.sub(r"\d+", "", result.reason)
        if key in seen and result.ended(Kind.ERROR):
            results[index] = replace(result, reason="the same error")
        elif any(each.cause is Cause.EXCEPTION for each in explanation.told):
            results[index] = replace(result, reason=_QUOTED_LINE.sub(")", result.reason))
        seen.add(key)
    return check_marks(results, explanations)


def explain(checker: Checker, answer: Answer, results: list[CheckResult], show_call: bool) -> dict[int, Explanation]:
    """By the place of each failed check."""
    known = diagnose(checker, answer.exercise, answer.marked)
    explanations = {index: Explanation(known[index]) for index, result in enumerate(results) if not result.passed}
    item = checker.scheme.items[answer.exercise]
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            answer.runner.start_check(_SHARE_OF_TIME_LIMIT)
            explainer = Explainer(_for_explaining(checker, answer, results), _observed(results), explanations)
            explainer.run(may_edit=not item.is_secret, may_show_call=show_call and not item.is_secret)
    except Exception:
        # The experiments handle whatever a student's code returns, and no surprise among that may cost a mark.
        _log.debug("The explanation of %s was cut short.", answer.exercise, exc_info=True)
    return said_once(explanations)


def _for_explaining(checker: Checker, answer: Answer, results: list[CheckResult]) -> FailedAnswer:
    scheme, name = checker.scheme, answer.exercise

    def run_check(place: int, ask: Ask, recording: Recording | None = None) -> bool:
        same, check = replace(checker, seed=results[place].seed), results[place].check
        return (same.run(check, ask, recording) if recording else same.attempt(check, ask)).passed

    def fails_at(place: int, ask: Ask) -> list[float]:
        same, check = replace(checker, seed=results[place].seed), results[place].check
        try:
            with cpu_limit(checker.seconds):
                check.run(**same.fixtures(check, ask, Recording()))
        except (*GRADERS_ERRORS, Overtime) as error:
            return [line for _, line in traceback.walk_tb(error.__traceback__)]
        return [np.inf]

    others = set(scheme.master.exercises) - {name}
    given = others | {bound for each in place(scheme.master.having(Role.SETUP)) for bound in each.statement.binds}
    own = [step for step in answer.steps if step.only_defines or "lambda" in step.source]
    # Only the last definition of a name is in force.
    last = {step.binds: step for step in own if step.binds and given.isdisjoint(step.binds)}
    return FailedAnswer(
        exercise=name,
        student=answer.runner.ask,
        reference=scheme.reference.ask,
        alternatives=lambda: [scheme.answers(each).ask for each in scheme.alternatives.of(name)[:_MAX_ALTERNATIVES]],
        right_steps=functools.cache(lambda: _right_steps(scheme, name)),
        mistakes=scheme.mistakes.of(name),
        asking=lambda mistake: scheme.answers(mistake).ask,
        signatures=functools.cache(functools.partial(_signature, scheme)),
        run_check=run_check,
        fails_at=fails_at,
        is_repeatable=answer.is_repeatable,
        steps=answer.steps,
        editable=sorted(last.values(), key=lambda step: name not in step.binds),
        stub="\n".join(cell.source for cell in scheme.released.having(Role.ANSWER)),
    )


def _right_steps(scheme: MarkScheme, name: str) -> list[RightSteps]:
    found = []
    for variant in (None, *scheme.alternatives.of(name)[:_MAX_ALTERNATIVES]):
        program, runner = scheme.program(variant), scheme.answers(variant) if variant else scheme.reference
        used = {name, *program.used_by(name)}
        sources = [step.source for step in program.steps() if step.only_defines and not used.isdisjoint(step.binds)]
        found.append(RightSteps(runner.namespace.names, sources))
    return found


def _signature(scheme: MarkScheme, name: str) -> inspect.Signature | None:
    function = scheme.reference.namespace.names.get(name)
    return inspect.signature(function) if inspect.isfunction(function) else None


def _observed(results: list[CheckResult]) -> list[Observed]:
    return [Observed(result.passed, result.calls) for result in results]


def diagnose(checker: Checker, exercise: str, results: list[CheckResult]) -> list[Variant | None]:
    """The catalogued mistake behind each result."""
    scheme = checker.scheme
    found: dict[int, Variant] = {}
    with contextlib.suppress(Overtime), cpu_limit(checker.seconds), np.errstate(all="ignore"):
        mistakes = scheme.mistakes.of(exercise)
        found = find_mistakes(_observed(results), mistakes, lambda each: scheme.answers(each).ask, scheme.reference.ask)
    return [found.get(index) for index in range(len(results))]

"""Asking `explaining` about an exercise whose marks are already settled."""

import contextlib
import functools
import inspect
import logging
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from chalkgrad.explaining.bench import Bench
from chalkgrad.explaining.catalogued import Observed, find_mistakes
from chalkgrad.explaining.explanation import Explainer, Explanation
from chalkgrad.marking.checker import Checker, CheckResult
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.marks import NO_CAUSE, CheckMark
from chalkgrad.notebooks.cells import Role
from chalkgrad.notebooks.run_order import place
from chalkgrad.notebooks.variants import Variant
from chalkgrad.running.forked import ForkedRunner
from chalkgrad.running.limits import Overtime, cpu_limit
from chalkgrad.sandboxed.namespace import Step
from chalkgrad.selfcheck.plain_words import without_signatures

# For all the experiments on one exercise. Counts end them long before, unless the answer is very slow.
_SHARE_OF_TIME_LIMIT = 0.3
_MAX_ALTERNATIVES = 3
_log = logging.getLogger(__name__)


class Answer(NamedTuple):
    """An exercise as it was marked: the statements that were loaded, and a way to start a fresh runner with them."""

    exercise: str
    steps: Sequence[Step]
    start: Callable[[], ForkedRunner]


def advise(checker: Checker, answer: Answer, results: list[CheckResult], show_call: bool) -> list[CheckMark]:
    """The marks of `results`, each lost one with its explanation."""
    explanations = explain(checker, answer, results, show_call)
    marks = []
    for index, result in enumerate(results):
        check, explanation = result.check, explanations.get(index, Explanation())
        groups = [finding.group for finding in explanation.findings if finding.kind != "line"]
        group = " ".join(groups) or NO_CAUSE.format(check.description)
        finding = group if explanation.advice and not explanation.mistake else ""
        reason = without_signatures(result.reason)
        marks.append(CheckMark(check.description, check.points, result.passed, reason, explanation.advice, finding))
    return marks


def explain(checker: Checker, answer: Answer, results: list[CheckResult], show_call: bool) -> dict[int, Explanation]:
    """By the place of each failed check."""
    if all(result.passed for result in results):
        return {}
    known = diagnose(checker, answer.exercise, results)
    explanations = {index: Explanation(known[index]) for index, result in enumerate(results) if not result.passed}
    item = checker.scheme.items[answer.exercise]
    try:
        with (
            contextlib.closing(answer.start()) as runner,
            np.errstate(all="ignore"),
            warnings.catch_warnings(action="ignore"),
        ):
            runner.start_check(_SHARE_OF_TIME_LIMIT)
            explainer = Explainer(_bench(checker, answer, runner), _observed(results), explanations)
            explainer.run(may_edit=not item.is_secret, may_show_call=show_call and not item.is_secret)
    except Exception:
        # The experiments handle whatever a student's code returns, and no surprise among that may cost a mark.
        _log.debug("The explanation of %s was cut short.", answer.exercise, exc_info=True)
    return _said_once(explanations)


def _said_once(explanations: dict[int, Explanation]) -> dict[int, Explanation]:
    """Checks that were lost in the same way get the same words, which the pages then show once."""
    first: dict[tuple[object, ...], Explanation] = {}
    return {
        index: first.setdefault((each.mistake, each.call, *(finding.group for finding in each.findings)), each)
        for index, each in explanations.items()
    }


def _bench(checker: Checker, answer: Answer, runner: ForkedRunner) -> Bench:
    scheme, name = checker.scheme, answer.exercise
    others = set(scheme.checks) - {name}
    given = others | {bound for each in place(scheme.master.having(Role.SETUP)) for bound in each.statement.binds}
    own = [step for step in answer.steps if step.only_defines or "lambda" in step.source]
    # Only the last definition of a name is in force.
    last = {step.binds: step for step in own if step.binds and given.isdisjoint(step.binds)}
    return Bench(
        exercise=name,
        student=runner.ask,
        reference=scheme.reference.ask,
        alternatives=lambda: [scheme.answers(each).ask for each in scheme.alternatives.of(name)[:_MAX_ALTERNATIVES]],
        mistakes=scheme.mistakes.of(name),
        asking=lambda mistake: scheme.answers(mistake).ask,
        signatures=functools.cache(functools.partial(_signature, scheme)),
        run_check=lambda index, ask: checker.attempt(scheme.checks[name][index], ask).passed,
        steps=answer.steps,
        editable=sorted(last.values(), key=lambda step: name not in step.binds),
        stub="\n".join(cell.source for cell in scheme.released.having(Role.ANSWER)),
    )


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

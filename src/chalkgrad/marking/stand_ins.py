"""For which of a student's earlier answers the reference may stand in."""

import ast
from collections.abc import Iterator, Mapping

import numpy as np

from chalkgrad.core.compare import Comparison, difference
from chalkgrad.core.values import all_numbers
from chalkgrad.diagnosis.findings import Cause
from chalkgrad.diagnosis.relations import relate
from chalkgrad.marking.advice import diagnose
from chalkgrad.marking.checker import Checker
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.marking.tries import Dependencies, Try
from chalkgrad.program.program import Program
from chalkgrad.sandboxed import codec
from chalkgrad.sandboxed.messages import Kind, Reply

# Any junk can be related to the right result in these ways.
_NO_LIKENESS = (Cause.CONSTANT, Cause.ARGUMENT, Cause.NO_RESULT, Cause.EXTENT, Cause.PART)
_CHANCE_AND_CLOCKS = {"random", "time", "urandom", "secrets", "datetime"}


def dependencies_of(name: str, earlier: Mapping[str, Try], program: Program, checker: Checker) -> Dependencies:
    """A slip is made good for any answer that uses it. A blank, or junk, only where the exercise is meant to build on it.

    Otherwise a gradient by finite differences of a blank loss would earn marks, though it can run nowhere but here.
    """
    scheme = checker.scheme
    used = [each for each in earlier if each in program.used_by(name) and scheme.can_stand_in(each)]
    # The plans show in a function's marks, so they must not go by the verdict on a value or a choice.
    failed = {each for each, marked in earlier.items() if not (marked.passed or scheme.items[each].is_assigned)}

    def is_allowed(other: str) -> bool:
        is_circular = name in program.used_by(other, through_changes=False)
        return (not is_circular and other in scheme.builds_on(name)) or _is_an_attempt(other, earlier[other], checker)

    callers = [each for each in used if each not in failed and not failed.isdisjoint(program.used_by(each))]
    return Dependencies(
        failed=tuple(each for each in used if each in failed and is_allowed(each)),
        callers=tuple(callers),
        others=tuple(each for each in used if each not in failed and each not in callers),
    )


def is_inexact(passed: Try, scheme: MarkScheme) -> bool:
    """Whether what a later answer gets from it could differ by more than rounding from what the reference gives."""
    return any(
        type(got) is not type(right) or difference(got, right, 1e-10, 1e-12, nan_equal=True)
        for got, right, *_ in _beside_the_reference(passed, scheme)
    )


def _beside_the_reference(made: Try, scheme: MarkScheme) -> Iterator[Comparison]:
    for call in (call for result in made.results for call in result.calls if call.kind == Kind.VALUE):
        if (right := scheme.reference.ask(call.request)) != call.reply:
            yield Comparison(Reply.decode(call.reply).value, Reply.decode(right).value)


def _is_an_attempt(name: str, made: Try, checker: Checker) -> bool:
    """It takes evidence: a check passed, a known mistake, results that follow the right ones, or code of the right kind."""
    if any(result.passed for result in made.results):
        return True
    if not _computes(made):
        return False
    relation = relate(list(_beside_the_reference(made, checker.scheme))[:6])
    if (relation and relation.cause not in _NO_LIKENESS) or any(diagnose(checker, name, made.results)):
        return True
    answer = made.plan.state.definition(name)
    own = _operations(answer.source if answer else "")
    right = [checker.scheme.items[name].cell.source, *(each.source for each in checker.scheme.alternatives.of(name))]
    return any(2 * len(own & due) > len(due) and own & _CHANCE_AND_CLOCKS <= due for due in map(_operations, right))


def _computes(made: Try) -> bool:
    """A constant, or an argument handed back, is a blank in disguise."""
    numbers: set[float] = set()
    for call in (call for result in made.results for call in result.calls if call.kind == Kind.VALUE):
        value = Reply.decode(call.reply).value
        if codec.encode(value) not in map(codec.encode, codec.decode_call(call.request).args):
            numbers.update(each for each in np.unique(all_numbers(value))[:3] if np.isfinite(each))
    return len(numbers) > 2


def _operations(source: str) -> set[str]:
    """The operators, attributes and called names in the bodies of its functions."""
    nodes = [node for each in ast.parse(source).body for part in getattr(each, "body", ()) for node in ast.walk(part)]
    found = {type(node).__name__ for node in nodes if isinstance(node, ast.operator)}
    found |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    found |= {node.id for node in nodes if isinstance(node, ast.Name)} & _CHANCE_AND_CLOCKS
    return found | {node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}

"""The order of an exercise's tries, on a runner that only looks its results up."""

from types import SimpleNamespace

from chalkgrad.marking.checker import CheckResult
from chalkgrad.marking.tries import Dependencies, Try, best, carry_out, plans
from chalkgrad.program.program import Moment, State
from chalkgrad.recording import Exchange
from chalkgrad.sandboxed.messages import Kind

STATES = [State((), Moment.CHECK), State((), Moment.END)]
KINDS = {"+": Kind.VALUE, "-": Kind.VALUE, "e": Kind.ERROR, "t": Kind.RUNAWAY}


def label(plan):
    return " ".join([plan.state.moment.name.lower(), *plan.stand_ins, *["hurried"] * plan.has_short_limit])


def tried(outcomes, uses=Dependencies(), states=STATES[:1], points=1):  # noqa: B008
    """`outcomes` has a letter for each check: passed, wrong, error or time-out. Returns the tries and the best."""

    def run(plan):
        if outcomes[label(plan)] is None:
            return None
        check = SimpleNamespace(points=points)
        results = [
            CheckResult(check, each == "+", "", [Exchange(b"", b"", KINDS[each], "")]) for each in outcomes[label(plan)]
        ]
        return Try(plan, results)

    tries = carry_out(plans(states, uses), run)
    assert [label(each.plan) for each in tries] == [name for name in outcomes if outcomes[name]]
    return label(best(tries, uses).plan)


def test_full_marks_end_the_tries():
    assert tried({"check hurried": "++"}, Dependencies(failed=("a",)), STATES) == "check hurried"


def test_the_end_counts_only_if_it_is_better():
    assert tried({"check": "+-", "end": "-+"}, states=STATES) == "check"
    assert tried({"check": "--", "end": "-+"}, states=STATES) == "end"
    assert tried({"check": "--", "end": "-+"}, states=STATES, points=0) == "end"


def test_the_students_own_code_is_tried_in_every_state_before_the_reference_helps():
    outcomes = {"check hurried": "--", "end hurried": "--", "check a": "e-", "end a": "++"}
    assert tried(outcomes, Dependencies(failed=("a",)), STATES) == "end a"


def test_at_equal_marks_the_helped_try_shows_the_exercises_own_faults():
    assert tried({"check hurried": "+-", "check a": "-+"}, Dependencies(failed=("a",))) == "check a"
    assert tried({"check hurried": "+-", "check a": "--"}, Dependencies(failed=("a",))) == "check hurried"


def test_a_hurried_try_is_made_again_in_full_only_if_help_does_not_do():
    assert tried({"check hurried": "t-", "check a": "++"}, Dependencies(failed=("a",))) == "check a"
    assert tried({"check hurried": "t-", "check a": "--", "check": "++"}, Dependencies(failed=("a",))) == "check"
    assert tried({"check hurried": "t-", "check a": None, "check": "t-"}, Dependencies(failed=("a",))) == "check"


def test_the_students_own_callers_come_back_after_an_error():
    uses = Dependencies(failed=("a",), callers=("b",))
    assert tried({"check hurried": "--", "check a b": "ee", "check a": "++"}, uses) == "check a"
    assert tried({"check hurried": "--", "check a b": "+-"}, uses) == "check a b"


def test_answers_that_passed_are_replaced_only_after_an_error_and_only_to_gain():
    uses = Dependencies(others=("c",))
    assert tried({"check": "--"}, uses) == "check"
    assert tried({"check": "e-", "check c": "--"}, uses) == "check"
    assert tried({"check": "e-", "check c": "+-"}, uses) == "check c"

"""The benchmarks are seldom run, so what they set up is tried here."""

import json

import pytest

from benchmarks import classes, own_time, peers
from chalkgrad.authoring.init import copy_course
from chalkgrad.settings import activate_environment

SOFTMAX = "09_softmax"


def test_half_of_the_long_descents_have_a_slip_in_the_gradient_and_no_other():
    right, *others = classes.long_descents()
    differing = [[name for name in right if each[name] != right[name]] for each in (right, *others)]
    assert differing == [[], ["softmax_gradient"]] * (classes.ANSWER_SETS // 2)


@pytest.mark.end_to_end
def test_stock_gets_a_release_of_its_own_that_it_may_mark(tmp_path):
    activate_environment()
    root = peers.for_stock(copy_course(tmp_path / "course", [SOFTMAX]), SOFTMAX)
    release = json.loads((root / "release" / SOFTMAX / f"{SOFTMAX}.ipynb").read_bytes())
    assert any("raise NotImplementedError" in "".join(cell["source"]) for cell in release["cells"])
    assert "refuse_to_award_marks" not in (root / "source" / SOFTMAX / f"{SOFTMAX}.ipynb").read_text()


def test_the_limit_counts_only_calls_to_the_answers(course, monkeypatch):
    # With this clock, each call that is timed takes one second.
    monkeypatch.setattr(own_time.time, "thread_time", iter(range(10**6)).__next__)
    raising = "def sigmoid(*_):\n    raise ValueError"
    (name,) = course.names()
    whole, without = (own_time.with_graders(course, name, [answers]) for answers in ({}, {"sigmoid": raising}))
    scheme, calls = own_time.MarkScheme(course.assignment(name)), []
    checker = own_time.Checker.of(scheme, course.settings)
    for exercise in scheme.checks:
        calls += [exercise for result in checker.exercise(exercise, scheme.reference.ask) for _ in result.calls]
    assert (whole, without) == (len(calls), len(calls) - calls.count("sigmoid"))

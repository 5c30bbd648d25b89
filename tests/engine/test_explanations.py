"""What a student reads about a wrong answer that the catalogue does not hold."""

import logging
import re

import numpy as np
import pytest
from support import FULL, exercise, mistake, sampler, scores, worked

from chalkgrad.explaining import explanation
from chalkgrad.marks import CheckMark
from chalkgrad.pages.views import exercise_text

AUTODIFF = "14_autodiff"
NLL = """
def logistic_nll(w, b, X, y, lam=0.0):
    a = X @ w + b
    each = np.logaddexp(0, a) - y * a
    penalty = lam / 2 * (w @ w)
    return each.mean() + penalty
"""


@pytest.fixture(autouse=True)
def no_explanation_breaks_down(caplog):
    caplog.set_level(logging.DEBUG, "chalkgrad.marking.advice")
    yield
    assert not [record.exc_text for record in caplog.get_records("call")]


@pytest.fixture
def told(mark):
    def advice(name, source, assignment="08_logistic", **settings):
        marks = mark(worked(assignment, **{name: source}), assignment, **settings)
        return "\n".join(dict.fromkeys(check.advice for check in exercise(marks, name).checks))

    return advice


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("each.mean() + penalty", "(each.mean() + penalty) / len(w)", "which here is `len(w)`"),
        ("lam / 2", "lam**2 / 2", "which here is `lam`"),
        ("X @ w + b", "X @ w + b + b", "would be right for `2 * b` in place of `b`"),
        ("X @ w + b", "X @ w + 0.37", "Changing `b` leaves your result as it is"),
        ("- y * a", "- y * (X @ w - b)", "A change to line 3 alone makes every check pass:\n    each = np.logaddexp("),
        ("X @ w", "w @ X", "Line 2, `w @ X`: `w` has shape ("),
        ("np.logaddexp(0, a)", "a + np.log(np.exp(-a) + 1)", "comes from line 3: `np.exp(-a)` overflows to inf"),
        ("np.logaddexp(0, a)", "np.logaddexp(0, a.clip(-77, 77))", "It goes wrong for large numbers in `X`"),
        ("    return", "    X *= 2\n    return", "is changed on line 5:\n    X *= 2"),
        ("return each", "each", "is `None`, as when a function ends without reaching a `return`"),
        ("+ penalty", "+ penalty + np.random.rand()", "does not always give the same result"),
    ],
)
def test_each_kind_of_finding(told, old, new, said):
    assert said in told("logistic_nll", NLL.replace(old, new))


def test_the_line_is_named_and_the_edit_is_not(told):
    advice = told("logistic_nll", NLL.replace("- y * a", "- y * a * a"))
    assert [line.strip() for line in advice.split("\n") if "logaddexp" in line] == [
        "each = np.logaddexp(0, a) - y * a * a"
    ]


def test_a_slip_in_a_helper_is_found_there(told):
    helper = "def size(w):\n    return w @ w + 1\n"
    assert "line 2 (in `size`)" in told("logistic_nll", helper + NLL.replace("(w @ w)", "size(w)"))


def test_the_call_fails_as_promised_and_gives_the_right_result(told):
    answer = NLL.replace("each.mean()", "np.median(each)")
    due, call = re.search(r"should give `(.+)`\.\n    (.+)", told("logistic_nll", answer)).groups()
    right, wrong = {"np": np}, {"np": np}
    exec(NLL, right), exec(answer, wrong)
    assert len(call) < 240
    assert eval(call, right) == pytest.approx(float(due), rel=1e-3) != eval(call, wrong)


def test_an_error_is_spelt_out_once_with_one_call(mark):
    text = exercise_text(exercise(mark(worked(logistic_nll=NLL.replace("y * a", "y * a.shape[1]"))), "logistic_nll"))
    assert text.count("IndexError") == text.count("Try it") == 1 and "the same error" in text


def test_no_condition_is_named_if_the_answer_fails_without_it_too(told):
    clipped = NLL.replace("np.logaddexp(0, a)", "np.logaddexp(0, a.clip(-77, 77))")
    assert "It goes wrong for large" in told("logistic_nll", clipped)
    assert "It goes wrong" not in told("logistic_nll", clipped.replace("+ penalty", "+ np.sin(penalty)"))


@pytest.mark.parametrize(
    ("line", "right"),
    [
        ("y, w, X = w, X, y", "w, X, y = w, X, y"),
        ("X = X.T.reshape(len(y), -1)", "X = X.T.T"),
        (
            "X = np.array([row @ np.ones(1) for row in X])[..., 0]",
            "X = np.array([np.outer(row, 1) for row in X])[..., 0]",
        ),
    ],
    ids=["reordered", "reshape for transpose", "inner for outer"],
)
def test_the_line_of_a_slip_in_arranging_is_found(told, line, right):
    assert not told("logistic_nll", NLL.replace("    a = X", f"    {right}\n    a = X"))
    assert "A change to line 2 alone" in told("logistic_nll", NLL.replace("    a = X", f"    {line}\n    a = X"))


def test_a_setting_turns_the_call_off(told):
    advice = told("logistic_nll", NLL.replace("each.mean()", "np.median(each)"), show_failing_call=False)
    assert "line 5" in advice and "Try it" not in advice and "np.array(" not in advice


def test_numpys_signatures_are_not_shown(mark):
    checks = exercise(mark(worked(logistic_nll=NLL.replace("X @ w", "w @ X"))), "logistic_nll").checks
    assert "do not match" in checks[0].reason and "gufunc" not in str(checks)


@pytest.mark.parametrize("returned", ["each.sum() + penalty + 1e-4", "-(each.sum() + penalty)", "each.sum() - penalty"])
def test_the_catalogues_advice_survives_a_variation_or_a_second_slip(told, returned):
    advice = told("logistic_nll", NLL.replace("each.mean() + penalty", returned))
    assert advice.startswith(mistake("sum_for_mean").advice)


def test_a_wrong_factor_is_not_taken_for_a_catalogued_one_and_a_second_slip(mark):
    marks = mark(worked(logistic_nll=NLL.replace("each.mean() + penalty", "3 * (each.mean() + penalty)")))
    checks = exercise(marks, "logistic_nll").checks
    assert "times 3" in checks[0].advice and not any(check.misconception for check in checks)


def test_a_step_of_a_class_gets_its_line(told):
    source = sampler(AUTODIFF).references["Tensor_functions"].replace("grad / self.data", "grad / self.data + 1")
    assert "self.data + 1" in told("Tensor_functions", source, AUTODIFF)


def test_an_endless_loop_is_pointed_at(told):
    source = "def log_odds(p):\n    n = 1\n    while n:\n        n += 1"
    assert "still in the loop on line 3:\n    while n:" in told("log_odds", source, time_limit=1.5)


def test_students_with_one_slip_share_a_finding_and_a_regrade_says_the_same(mark):
    notebook = worked(logistic_nll=NLL.replace("each.mean() + penalty", "(each.mean() + penalty) / len(w)"))
    first, again, other = (exercise(mark(notebook, student=name), "logistic_nll").checks for name in "aab")
    assert first == again and first[0].advice != other[0].advice
    assert first[0].finding == other[0].finding == "Your result is the right one divided by `len(w)`."
    assert not first[0].misconception


def test_the_catalogues_advice_comes_first_and_is_what_the_report_groups_by(mark):
    known = mistake("sum_for_mean")
    check = next(
        each for each in exercise(mark(worked(logistic_nll=known.source)), "logistic_nll").checks if each.advice
    )
    assert check.advice.startswith(f"{known.advice}\nTry it") and check.misconception == known.advice
    assert CheckMark("stored before there were findings", 1, False, "", "Advice.").misconception == "Advice."


@pytest.mark.parametrize(
    "body",
    [
        "return {1: [None, 'x' * 999], (2,): (b'', np.empty((0, 3)))}",
        "return [2**9999, 1j]",
        "import sys; sys.gettrace() and __import__('os')._exit(0); return p",
        "import sys; sys.modules['chalkgrad.sandboxed.tracing'].try_edits = lambda *args: []; return p",
    ],
)
def test_a_strange_answer_costs_only_its_own_marks(mark, body):
    assert scores(mark(worked(log_odds=f"def log_odds(p):\n    {body}"))) == FULL | {"log_odds": 0}


def test_an_explanation_that_breaks_down_changes_no_mark(mark, monkeypatch, caplog):
    notebook = worked(logistic_nll=NLL.replace("lam / 2", "lam / 7"))
    before = scores(mark(notebook))
    monkeypatch.setattr(explanation, "relations_in", lambda wrong: 1 / 0)
    assert scores(mark(notebook)) == before != FULL
    assert "ZeroDivisionError" in caplog.text
    caplog.clear()

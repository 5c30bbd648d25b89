"""Marks that nobody earned, and marks that nobody should lose, under the default settings."""

import json
import math

import numpy as np
import pytest
from every_kind import FULL as QUIZ
from every_kind import GRADERS, RELEASE, SCRIPT, answered, marked
from support import FULL, ROOT, as_bytes, edit, exercise, reasons, scores, worked
from test_in_the_kernel import run_all

from chalkgrad.authoring.sample import Sampler
from chalkgrad.checks.asserting import assert_close
from chalkgrad.course import Course
from chalkgrad.diagnosis.matching import is_near
from chalkgrad.marking.marker import Marker
from chalkgrad.notebooks.submission import Submission


@pytest.mark.parametrize(
    ("got", "expected", "tolerance", "agree"),
    [
        (0, 0.5**40, {"rtol": 0.01}, False),
        (9.09e-10, 0.5**40, {"rtol": 0.01}, False),
        (9.09e-13, 0.5**40, {"rtol": 0.01}, True),
        (np.zeros(2), np.array([1e-30, 3e-30]), {}, False),
        (np.array([1e-17, 1.0]), np.array([-2e-17, 1.0]), {}, True),
        (1e-12, 0.0, {}, True),
        (0, 1e-12, {"atol": 1e-9}, True),
        (13983815.0, math.comb(49, 6), {}, False),
        (13983816 * (1 + 1e-14), math.comb(49, 6), {}, True),
        (float(math.comb(50, 25) - 1), math.comb(50, 25), {}, False),
        (1.00001, np.float32(1), {}, True),
        (np.ones(2) + 1e-5, np.ones(2, np.float32), {}, True),
        (np.ones(2) + 1e-3, np.ones(2, np.float32), {}, False),
        (np.ones(2, np.float32) + 1e-5, np.ones(2), {}, False),
    ],
)
def test_a_default_tolerance_follows_the_right_values_size_and_dtype(got, expected, tolerance, agree):
    if agree:
        assert_close(got, expected, **tolerance)
    else:
        with pytest.raises(AssertionError, match="expected"):
            assert_close(got, expected, **tolerance)


@pytest.mark.parametrize(
    ("right", "earning", "losing"),
    [
        ("0.5**60", ["2.0**-60"], ["0", "1e-18"]),
        ("49 * 48 * 47 * 46 * 45 * 44 / 720", ["13983816"], ["13983815.0"]),
        ("np.array([0.5**40, 1])", ["[2**-40, 1]"], ["[0, 1]"]),
        ("np.linalg.det(np.array([[1, 2, 3], [4, 5, 6], [7, 8, 9]]) / 10)", ["0"], ["0.001"]),
        ("np.sin(np.pi)", ["0"], ["1e-6"]),
    ],
)
def test_a_tiny_value_is_told_from_zero_unless_it_is_a_rounding_error(quiz, chalkgrad, right, earning, losing):
    edit(SCRIPT, "n_params = weights + 41", f"n_params = {right}")
    edit(GRADERS, ', wrong=[(1230, "You left out the biases.")]', "")
    chalkgrad("build")
    marker = Marker(quiz.assignment("quiz"), quiz.settings)
    notebooks = [as_bytes(answered(n_params=f"n_params = {typed}")) for typed in (*earning, *losing)]
    earned = [scores(marker.mark(Submission("s", {"quiz.ipynb": each})).marks)["n_params"] for each in notebooks]
    marker.close()
    assert earned == [1] * len(earning) + [0] * len(losing)


@pytest.mark.end_to_end
def test_a_reference_may_loop_until_its_numbers_are_exactly_equal(quiz, chalkgrad):
    loop = "while (doubled := x * 2).tolist() != [each * 2 for each in x.tolist()]:\n        pass\n    "
    edit(SCRIPT, "return np.mean(x**2)", f"{loop}return np.mean(doubled**2) / 4")
    chalkgrad("build")
    assert scores(marked(answered())) == QUIZ


def test_the_audit_tries_zero_the_negative_and_a_near_miss(quiz, chalkgrad):
    edit(GRADERS, "atol=1e-3", "atol=2")
    edit(GRADERS, "n=range(2, 30)", "n=range(2, 30), atol=1000")
    printed = chalkgrad("audit", "--seeds", 1, "--jobs", 1, status=1)
    for name in ("unit", "uniform_mean_square"):
        assert all(f"{name}: {each} earns marks" in printed for each in ("zero", "the negative", "a near miss"))


def test_the_audit_names_a_mistake_whose_mark_depends_on_the_seed(quiz, chalkgrad):
    entry = '@mistake("mean_square", "Mind the first sign.")\ndef by_luck(x):\n    return np.mean(x**2) + (x[0] > 0)\n'
    with GRADERS.with_name("mistakes.py").open("a") as catalogue:
        catalogue.write(entry)
    assert "wavers    mean_square: the mark of the mistake by_luck" in chalkgrad("audit", "--seeds", 30, status=1)


def test_borderline_code_gets_one_mark_whoever_wrote_it_and_is_shown_on_their_own_inputs(mark):
    by_luck = "def sigmoid(a): return np.exp(-np.logaddexp(0, -a)) + 0.01 * (np.ravel(a)[0] % 1 > 0.3)"
    found = [mark(worked(sigmoid=by_luck), student=f"s{number}") for number in range(8)]
    assert len({json.dumps(scores(each)) for each in found}) == 1 and scores(found[0]) != FULL
    assert len({reasons(each, "sigmoid") for each in found}) == 8


def test_what_feedback_shows_cannot_be_hard_coded(mark):
    telling = "def log_odds(p): raise ValueError(repr(np.ravel(p)[0]))"
    shown = reasons(mark(worked(log_odds=telling)), "log_odds").split("float64(")[1].split(")")[0]
    tailored = f"def log_odds(p): return np.log(p / (1 - p)) if np.ravel(p)[0] == {shown} else 0 * p"
    assert scores(mark(worked(log_odds=tailored)))["log_odds"] == 0


def test_a_rounded_number_is_warned_of_in_the_notebook_and_named_in_the_feedback(quiz):
    assert "one number, exact" in RELEASE.read_text() and "right to within 0.001" in RELEASE.read_text()
    rough = answered(
        uniform_mean_square="def uniform_mean_square(width, n):\n    return 0.3333 * n * width**2",
        unit="unit = [0.45, 0.89]",
    )
    shown, exact = run_all(rough, RELEASE.parent), run_all(answered(unit="unit = [0.4472, 0.8944]"), RELEASE.parent)
    assert "If 0.3333 is rounded" in shown["check_uniform_mean_square"] and "If 0.45 is rounded" in shown["check_unit"]
    assert not any("rounded" in each for each in exact.values())
    marks = marked(rough)
    assert scores(marks) == QUIZ | {"uniform_mean_square": 0, "unit": 0}
    assert all("rounding to" in exercise(marks, name).checks[0].advice for name in ("uniform_mean_square", "unit"))


def test_a_choice_or_a_value_is_one_guess(quiz):
    wrong = "def mean_square(x): return np.sum(x**2)"
    for name, right, other in (("shifted", "'B'", "'A'"), ("n_params", 1271, 5)):
        for test in ("hasattr(mean_square, '__code__')", "mean_square(np.ones(2)) > 1.5"):
            guesses = [f"{name} = {a} if {test} else {b}" for a, b in ((right, other), (other, right))]
            assert sum(scores(marked(answered(mean_square=wrong, **{name: each})))[name] for each in guesses) == 1


@pytest.mark.parametrize(
    ("result", "call", "earned"),
    [
        ("np.float32(np.mean(x**2))", "(mean_square(np.array([1e4])) + 1271) - 1e8", 1),
        ("np.float32(np.mean(x**2))", "mean_square(np.array([0.1])) * 127200", 0),
        ("np.float32(np.mean(x**2)) * times", "mean_square(np.ones(1), times=1271)", 1),
        ("np.sum(x**2) * times", "mean_square(np.ones(1), times=1271)", 1),
        ("np.sum(x**2) * times", "mean_square(np.ones(2), times=1271)", 0),
    ],
)
def test_a_value_is_not_charged_for_the_function_that_works_it_out(quiz, result, call, earned):
    notebook = answered(mean_square=f"def mean_square(x, times=1): return {result}", n_params=f"n_params = {call}")
    assert scores(marked(notebook))["n_params"] == earned


def marked_in_the_bundled_course(name, **answers):
    course = Course(ROOT)
    sampler, marker = Sampler(course.assignment(name)), Marker(course.assignment(name), course.settings)
    notebook = as_bytes(sampler.notebook(sampler.references | answers))
    marks = marker.mark(Submission("s", {f"{name}.ipynb": notebook})).marks
    marker.close()
    return marks


@pytest.mark.parametrize(
    ("body", "is_made_good"),
    [
        ("np.random.rand()", False),
        ("np.sin(40 * mu) + len(x)", False),
        ("-np.sum(np.where(x == 1, np.log(mu), np.log1p(-mu)))", True),
    ],
)
def test_outside_builds_on_only_an_attempt_is_made_good(body, is_made_good):
    search = """
def bernoulli_mle(x):
    low, high = 0.0, 1.0
    for _ in range(70):
        a, b = low + 0.382 * (high - low), low + 0.618 * (high - low)
        low, high = (a, high) if bernoulli_log_likelihood(x, a) < bernoulli_log_likelihood(x, b) else (low, b)
    return low
"""
    loss = f"def bernoulli_log_likelihood(x, mu): return {body}"
    marks = marked_in_the_bundled_course("02_mle", bernoulli_log_likelihood=loss, bernoulli_mle=search)
    assert (exercise(marks, "bernoulli_mle").earned > 0) == is_made_good


@pytest.mark.parametrize(
    ("assignment", "name", "answer"),
    [
        ("09_softmax", "accepted_step", "accepted_step = 0.063"),
        ("13_backprop", "least_gaussian_nll", "def least_gaussian_nll(mse): return 1.4189 + 0.5 * np.log(mse)"),
    ],
)
def test_a_rounded_constant_in_the_bundled_course_is_named(assignment, name, answer):
    mark = exercise(marked_in_the_bundled_course(assignment, **{name: answer}), name)
    assert mark.earned == 0 and "rounding to" in mark.checks[0].advice


def test_an_earlier_answer_in_float32_costs_a_later_one_nothing():
    forward = """
def rnn_forward(X, h0, Wx, Wh, b):
    states = [h0]
    for x in X.swapaxes(0, 1):
        states.append(rnn_step(x, states[-1], Wx, Wh, b))
    return np.stack(states[1:], 1).astype(np.float32)
"""
    marks = marked_in_the_bundled_course("19_rnn", rnn_forward=forward)
    assert marks.earned == marks.points and "float32" in exercise(marks, "rnn_backward").note


def test_an_argument_may_be_called_labels(quiz, chalkgrad):
    edit(GRADERS, "import assert_close", "import agrees, assert_close")
    with GRADERS.open("a") as graders:
        graders.write('test_labels = agrees("mean_square", points=1, labels=lambda rng: rng.normal(size=4))\n')
    chalkgrad("build")
    assert scores(marked(answered()))["mean_square"] == 4


def test_a_result_whose_text_differs_is_not_near_a_mistake():
    right, known = ["buffer", 2.0], ["parameter", 2.0]
    assert is_near(known, known, right, 0.01) and not is_near(["tensor", 2.0], known, right, 0.01)
    assert not is_near(["a"], ["b"], ["c"], 0.01)

"""Answers as learners write them, and the checks that each should lose, whatever the seed."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from support import ROOT

from chalkgrad.catalogue.variants import Variant
from chalkgrad.course import Course
from chalkgrad.marking.checker import Checker
from chalkgrad.marking.scheme import MarkScheme

COURSE = Course(ROOT)


@functools.cache
def scheme_of(assignment):
    return MarkScheme(COURSE.assignment(assignment))


def lost(assignment, exercise, source, seeds=5):
    """The points that the answer loses, by check. They must be the same on the course's seed and on others."""
    scheme, found = scheme_of(assignment), []
    marking = Checker.of(scheme, COURSE.settings)
    for number in range(seeds):
        checker = replace(marking, seed=f"fair/{number}") if number else marking
        # As a student's process starts.
        np.random.seed(0)
        results = checker.exercise(exercise, scheme.answers(Variant(exercise, f"try_{number}", source)).ask)
        found.append({each.check.item.name: each.check.points for each in results if not each.passed})
    assert found == found[:1] * seeds
    return found[0]


def around_the_reference(assignment, exercise, body):
    """An answer whose `body` has the arguments as `args` and `options`, and may call the reference as `right`."""
    right = scheme_of(assignment).items[exercise].cell.source.replace(f"def {exercise}(", "def right(")
    return f"{right}\ndef {exercise}(*args, **options):\n    {body}\n"


def test_a_vote_between_two_classes_loses_the_check_on_more_classes():
    source = """
def choose_k(X_train, y_train, X_val, y_val, candidates):
    labels = y_train[np.linalg.norm(X_val[:, None] - X_train, axis=2).argsort(axis=1)]
    return max(candidates, key=lambda k: np.sum((labels[:, :k].mean(axis=1) > 0.5) == y_val))
"""
    assert list(lost("22_generalization", "choose_k", source, seeds=30)) == ["test_choose_k_more_classes"]


THREE_AXES = """
def attention_backward(dout, Q, K, V, mask=None):
    P = attention(Q, K, V, mask)[1]
    G = softmax_backward(dout @ V.transpose(0, 2, 1), P) / np.sqrt(Q.shape[-1])
    return G @ K, G.transpose(0, 2, 1) @ Q, P.transpose(0, 2, 1) @ dout
"""


def test_a_transpose_of_three_axes_loses_only_the_check_on_leading_axes():
    assert list(lost("20_attention", "attention_backward", THREE_AXES)) == ["test_backward_with_leading_axes"]


def test_a_transpose_of_three_axes_excuses_no_slip_in_the_calculus():
    unscaled = THREE_AXES.replace(" / np.sqrt(Q.shape[-1])", "")
    checks = lost("20_attention", "attention_backward", unscaled)
    assert {"test_gradient_of_the_queries", "test_gradient_of_the_keys"} <= set(checks)
    assert "test_gradient_of_the_values" not in checks


@pytest.mark.parametrize(
    ("assignment", "exercise", "checks"),
    [
        ("20_attention", "attention", 1),
        # A single row is an edge of its own.
        ("20_attention", "softmax_backward", 2),
        ("21_transformer", "attention", 1),
        ("21_transformer", "attention_backward", 1),
        ("21_transformer", "layer_norm", 1),
        ("21_transformer", "layer_norm_backward", 1),
        ("21_transformer", "feed_forward", 1),
        ("21_transformer", "feed_forward_backward", 1),
    ],
)
def test_an_answer_for_batches_alone_loses_only_that_edge(assignment, exercise, checks):
    source = around_the_reference(assignment, exercise, "N, T, D = args[0].shape; return right(*args, **options)")
    assert len(lost(assignment, exercise, source, seeds=2)) == checks


@pytest.mark.parametrize(
    ("assignment", "exercise"),
    [
        ("09_softmax", "logsumexp"),
        ("09_softmax", "softmax"),
        ("09_softmax", "log_softmax"),
        ("20_attention", "softmax"),
    ],
)
def test_an_answer_for_matrices_alone_loses_only_that_edge(assignment, exercise):
    source = around_the_reference(assignment, exercise, "N, K = args[0].shape; return right(*args, **options)")
    assert len(lost(assignment, exercise, source, seeds=2)) == 1


SIMPLIFIED_SMO = """
def solve_dual(K, y, C, tol=1e-3):
    n, alpha, b, passes = len(y), np.zeros(len(y)), 0.0, 0
    while passes < %d:
        passes += 1
        for i in range(n):
            Ei = K[i] @ (alpha * y) + b - y[i]
            if (y[i] * Ei < -tol and alpha[i] < C) or (y[i] * Ei > tol and alpha[i] > 0):
                j = (i + np.random.randint(1, n)) %% n
                Ej, ai, aj = K[j] @ (alpha * y) + b - y[j], alpha[i], alpha[j]
                low = aj - ai if y[i] != y[j] else ai + aj - C
                low, high, bend = max(0, low), min(C, low + C), K[i, i] + K[j, j] - 2 * K[i, j]
                if low == high or bend <= 0:
                    continue
                new = min(max(aj + y[j] * (Ei - Ej) / bend, low), high)
                if abs(new - aj) < 1e-5:
                    continue
                alpha[i], alpha[j] = ai + y[i] * y[j] * (aj - new), new
                moved = y[i] * (alpha[i] - ai) * K[i] + y[j] * (new - aj) * K[j]
                bi, bj = b - Ei - moved[i], b - Ej - moved[j]
                b, passes = bi if 0 < alpha[i] < C else bj if 0 < new < C else (bi + bj) / 2, 0
    return alpha
"""


@pytest.mark.parametrize("quiet_passes", [5, 10, 50])
def test_smo_with_random_pairs_gets_one_mark_on_every_seed(quiet_passes):
    checks = lost("10_svm_dual", "solve_dual", SIMPLIFIED_SMO % quiet_passes, seeds=6)
    # It skips the pairs with no curvature. An impatient one may also stop short.
    assert "test_solve_repeated_examples" in checks
    assert len(checks) == 1 or quiet_passes < 50


def test_a_solver_that_has_learnt_the_fixed_problems_by_heart_earns_nothing():
    body = "return right(*args) if len(args[1]) != 4 else np.full(4, 0.25)"
    assert sum(lost("10_svm_dual", "solve_dual", around_the_reference("10_svm_dual", "solve_dual", body)).values()) == 5


@pytest.mark.parametrize("exercise", ["bernoulli_log_likelihood", "gaussian_log_likelihood", "mvn_log_likelihood"])
@pytest.mark.parametrize("places", [3, 4, 5])
def test_a_rounded_log_likelihood_gets_one_mark_on_every_seed(exercise, places):
    source = around_the_reference("02_mle", exercise, f"return np.round(right(*args, **options), {places})")
    assert bool(lost("02_mle", exercise, source, seeds=30)) == (places < 5)


@pytest.mark.parametrize(
    ("assignment", "exercise"),
    [
        ("01_probability", "posterior"),
        ("01_probability", "conditional_expectation"),
        ("02_mle", "gaussian_log_likelihood"),
        ("03_entropy_kl", "entropy"),
        ("03_entropy_kl", "kl_divergence"),
        ("03_entropy_kl", "mutual_information"),
        ("04_normal_equation", "normal_equation"),
        ("07_linear_classifiers", "signed_distance"),
        ("07_linear_classifiers", "gaussian_posterior"),
    ],
)
def test_rounding_to_three_places_costs_half_or_more(assignment, exercise):
    source = around_the_reference(assignment, exercise, "return np.round(right(*args, **options), 3)")
    assert sum(lost(assignment, exercise, source, seeds=1).values()) >= scheme_of(assignment).points[exercise] / 2


@pytest.mark.parametrize("constant", [1e-12, 1e-8])
@pytest.mark.parametrize(
    ("exercise", "answer", "edges"),
    [
        ("entropy", "(p, base=np.e): return -np.sum(p * np.log(p + %g)) / np.log(base)", set()),
        (
            "gaussian_entropy",
            "(var): return np.log(2 * np.pi * np.e * var + %g) / 2",
            {"test_gaussian_entropy_extremes"},
        ),
        (
            "kl_divergence",
            "(p, q): return np.sum(p * np.log(p / q + %g), where=p > 0)",
            set(),
        ),
        (
            "cross_entropy",
            "(p, q): return np.inf if p[q == 0].any() else -np.sum(p * np.log(q + %g))",
            {"test_cross_entropy_tiny_q"},
        ),
    ],
)
def test_a_safety_constant_in_a_log_costs_no_ordinary_check(exercise, answer, edges, constant):
    assert set(lost("03_entropy_kl", exercise, f"def {exercise}{answer % constant}")) == edges

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from scipy import optimize, special
from sklearn.metrics import hinge_loss, zero_one_loss
from sklearn.svm import SVC

from chalkgrad.checks.asserting import assert_close


@pytest.fixture
def data(rng):
    y = np.where(np.arange(30) % 3 == 0, 1, -1)
    return rng.normal(0.4, size=(30, 3)) + 0.6 * y[:, None], y


def fitted(X, y, C):
    model = SVC(kernel="linear", C=C, tol=1e-10).fit(X, y)
    alpha = np.zeros(len(y))
    alpha[model.support_] = np.abs(model.dual_coef_[0])
    return alpha, model.coef_[0], model.intercept_[0]


def test_hard_margin_of_scikit_learn_has_the_canonical_width(solution, data):
    X, y = data[0] + 2 * data[1][:, None], data[1]
    _, w, b = fitted(X, y, 1e4)
    assert_close(solution.geometric_margin(7 * w, 7 * b, X, y), 2 / np.linalg.norm(w), rtol=1e-4)


def test_losses_match_scipy_and_scikit_learn(solution, data):
    X, y = data
    margins = y * X[:, 0]
    assert_close(solution.surrogate_loss(margins, "zero_one").mean(), zero_one_loss(y, np.sign(X[:, 0])))
    assert_close(solution.surrogate_loss(margins, "hinge").mean(), hinge_loss(y, X[:, 0]))
    assert_close(solution.surrogate_loss(margins, "exponential"), 1 / special.expit(margins) - 1)
    assert_close(solution.surrogate_loss(500 * margins, "logistic"), -special.log_expit(500 * margins))


def test_primal_matches_scikit_learn_and_autograd(solution, data, rng):
    (X, y), w = data, rng.normal(size=3)

    def objective(w, b):
        return anp.sum(w**2) / 2 + 0.7 * anp.sum(anp.maximum(0, 1 - y * (X @ w + b)))

    assert_close(solution.primal_objective(w, 0.4, X, y, 0.7), w @ w / 2 + 0.7 * len(y) * hinge_loss(y, X @ w + 0.4))
    assert_close(solution.primal_subgradient(w, 0.4, X, y, 0.7), autograd.grad(objective, (0, 1))(w, 0.4))


def test_dual_is_the_minimum_of_the_lagrangian(solution, data):
    X, y = data
    alpha = np.where(y == 1, 0.2, 0.1)
    least = optimize.minimize(lambda w: w @ w / 2 - alpha @ (y * (X @ w + 0.4) - 1), np.zeros(3))
    assert_close(solution.dual_objective(alpha, X @ X.T, y), least.fun)


@pytest.mark.parametrize("C", [0.05, 0.7, 10])
def test_solution_matches_scikit_learn(solution, data, C):
    X, y = data
    alpha, w, b = fitted(X, y, C)
    assert_close(solution.solve_dual(X @ X.T, y, C), alpha, atol=1e-3)
    assert_close(solution.duality_gap(alpha, w, b, X, y, C), 0, atol=1e-3)
    ours = solution.recover_primal(alpha, X, y, C)
    assert_close(ours[0], w)
    assert solution.primal_objective(*ours, X, y, C) <= solution.primal_objective(w, b, X, y, C) + 1e-9


def test_lagrangian_minimum_matches_an_optimiser(solution, data):
    X, y = data
    alpha, C = np.where(y == 1, 0.2, 0.1), 0.7

    def lagrangian(point):
        w, b, slack = point[:3], point[3], point[4:]
        return w @ w / 2 + C * slack.sum() - alpha @ (y * (X @ w + b) - 1 + slack) - (C - alpha) @ slack

    assert_close(solution.lagrangian_minimum(alpha, X, y), optimize.minimize(lagrangian, np.ones(34)).fun, atol=1e-5)


def test_two_point_alpha_matches_scikit_learn(solution, rng):
    X = rng.normal(size=(2, 3))
    alpha, _, _ = fitted(X, np.array([1, -1]), 1e4)
    assert_close(alpha, [solution.two_point_alpha(np.linalg.norm(X[0] - X[1]))] * 2, rtol=1e-4)


def test_an_example_inside_the_band_has_the_greatest_multiplier(solution, data):
    X, y = data
    alpha, w, b = fitted(X, y, 2.0)
    inside = np.abs(y * (X @ w + b) - 0.5) < 0.45
    assert set(alpha[inside]) == {2.0}
    assert solution.inside_the_band == "C"


def test_the_worked_run_of_smo_ends_at_scikit_learns_solution():
    X, y = np.array([[4.0], [2.0], [0.0]]), np.array([1, 1, -1])
    assert_close(fitted(X, y, 1.0), ([0, 0.5, 0.5], [1], -1), atol=1e-6)


def test_experiment_thins_the_support_vectors_and_closes_the_gap(after_running):
    counts, widths, sizes, gaps, descent = after_running("counts", "widths", "sizes", "gaps", "descent_gaps")
    assert counts[0] > counts[1] > counts[2]
    assert widths[0] > widths[1] > widths[2]
    assert gaps[0] > 1 and 0 <= gaps[-1] < 1e-3
    assert 0.2 < sizes[-1] / 178 < 0.3
    assert 0 < descent[-1] < descent[0] / 100


@pytest.mark.parametrize(("a", "C"), [(0.5, 0.4), (2.0, 0.05)])
def test_the_two_risks_are_those_of_sklearns_svm(solution, a, C):
    X, y = np.array([[a], [-a]]), np.array([1, -1])
    model = SVC(kernel="linear", C=C).fit(X, y)
    risks = [model.coef_[0, 0] ** 2 / 2, 2 * hinge_loss(y, model.decision_function(X))]
    assert_close(solution.risks_at_the_optimum(a, C), risks)

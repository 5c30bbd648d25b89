import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from chalkgrad.checks.asserting import assert_close


@pytest.fixture
def problem(rng):
    return rng.normal(size=3), 0.4, rng.normal(size=(30, 3)), rng.integers(2, size=30)


def test_sigmoid_and_log_odds_match_scipy(solution, rng):
    a, p = np.append(rng.normal(size=5), [1000, -1000]), np.append(rng.uniform(size=5), 1e-30)
    assert_close(solution.sigmoid(a), special.expit(a))
    assert_close(solution.log_odds(p), special.logit(p))


def test_loss_matches_scikit_learn(solution, problem):
    w, b, X, y = problem
    assert_close(solution.logistic_nll(w, b, X, y), log_loss(y, special.expit(X @ w + b)))


def test_derivatives_match_autograd(solution, problem):
    w, b, X, y = problem

    def loss(w, b):
        return anp.mean(anp.log1p(anp.exp(-(2 * y - 1) * (X @ w + b)))) + 0.15 * anp.sum(w**2)

    assert_close(solution.logistic_nll(w, b, X, y, 0.3), loss(w, b))
    assert_close(solution.logistic_gradient(w, b, X, y, 0.3), autograd.grad(loss, (0, 1))(w, b))
    assert_close(solution.logistic_hessian(w, b, X, 0.3), autograd.hessian(loss)(w, b))


@pytest.mark.parametrize("y", [0, 1])
def test_logit_slope_matches_finite_differences(solution, y):
    slope = optimize.approx_fprime([0.7], lambda a: log_loss([y], special.expit(a), labels=[0, 1]))[0]
    assert_close(solution.logit_slope(special.expit(0.7), y), slope, atol=1e-6)


def test_first_newton_step_matches_autograd(solution, problem):
    _, _, X, y = problem

    def loss(w):
        return anp.mean(anp.log1p(anp.exp(-(2 * y - 1) * (X @ w))))

    step = -np.linalg.solve(autograd.hessian(loss)(np.zeros(3)), autograd.grad(loss)(np.zeros(3)))
    assert_close(solution.first_newton_step(X, y), step)


def test_fit_matches_scikit_learn(solution, problem):
    _, _, X, y = problem
    fitted = LogisticRegression(C=1 / (0.05 * len(X)), tol=1e-10).fit(X, y)
    assert_close(solution.fit_logistic(X, y, 0.05), (fitted.coef_[0], fitted.intercept_[0]), atol=1e-5)


def test_experiment_reaches_the_stated_accuracy(after_running):
    accuracy, norms = after_running("accuracy", "norms")
    assert 0.92 < accuracy < 0.95
    assert norms[-1] == pytest.approx(norms[-500])

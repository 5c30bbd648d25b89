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
    return rng.normal(size=(3, 4)), rng.normal(size=4), rng.normal(size=(30, 3)), rng.integers(4, size=30)


@pytest.mark.parametrize("name", ["logsumexp", "softmax", "log_softmax"])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_normalisers_match_scipy(solution, rng, name, axis):
    a = rng.normal(size=(2, 3, 5)) + [[1000], [0], [-1000]]
    assert_close(getattr(solution, name)(a, axis), getattr(special, name)(a, axis=axis))


def test_jacobian_matches_autograd(solution, rng):
    a = rng.normal(size=5)
    assert_close(solution.softmax_jacobian(a), autograd.jacobian(lambda a: anp.exp(a) / anp.sum(anp.exp(a)))(a))


def test_loss_matches_scikit_learn(solution, problem):
    W, b, X, y = problem
    assert_close(solution.softmax_nll(W, b, X, y), log_loss(y, special.softmax(X @ W + b, axis=1)))


def test_gradient_matches_autograd(solution, problem):
    W, b, X, y = problem

    def loss(W, b):
        logits = X @ W + b
        return anp.mean(anp.log(anp.sum(anp.exp(logits), axis=1)) - logits[np.arange(30), y]) + 0.15 * anp.sum(W**2)

    assert_close(solution.softmax_nll(W, b, X, y, 0.3), loss(W, b))
    assert_close(solution.softmax_gradient(W, b, X, y, 0.3), autograd.grad(loss, (0, 1))(W, b))


def test_fit_matches_scikit_learn_up_to_a_shift_of_the_biases(solution, problem):
    _, _, X, y = problem
    fitted = LogisticRegression(C=1 / (0.05 * len(X)), tol=1e-10).fit(X, y)
    W, b = solution.fit_softmax(X, y, 4, 0.05)
    assert_close((W, b - b[0]), (fitted.coef_.T, fitted.intercept_ - fitted.intercept_[0]), atol=2e-3)


def test_greatest_probability_matches_an_optimiser(solution):
    best = optimize.minimize(lambda a: -special.softmax(a)[0], np.zeros(5), bounds=[(-0.8, 0.8)] * 5)
    assert_close(solution.greatest_probability(5, 0.8), -best.fun)


def test_two_class_penalty_gives_scikit_learns_logistic_regression(solution, problem):
    X, y = problem[2], problem[3] % 2
    W, b = solution.fit_softmax(X, y, 2, 0.3)
    fitted = LogisticRegression(C=1 / (solution.two_class_penalty(0.3) * len(X)), tol=1e-10).fit(X, y)
    assert_close((W[:, 1] - W[:, 0], b[1] - b[0]), (fitted.coef_[0], fitted.intercept_[0]), atol=2e-3)


def test_accepted_step_is_the_first_to_deliver_half_the_promise(solution):
    def loss(theta):
        return 5 * theta**2

    g = autograd.grad(loss)(3.0)
    passing = [step for step in 0.5 ** np.arange(10) if loss(3 - step * g) <= loss(3) - step * g**2 / 2]
    assert solution.accepted_step == passing[0]


def test_experiment_shows_what_the_text_claims(after_running):
    first_loss, accuracy, confidence, W, factors, nll = after_running(
        "first_loss", "accuracy", "confidence", "W", "factors", "held_out_nll"
    )
    assert first_loss == pytest.approx(np.log(10))
    assert 0.925 < accuracy < 0.94
    assert confidence == pytest.approx(0.69, abs=0.01)
    assert np.abs(np.sum(W, axis=1)).max() < 0.005
    assert (np.reshape(W, (8, 8, 10))[3:5, 3:5, 0] < 0).all(), "ink in the centre should count against a 0"
    assert factors[np.argmin(nll)] == pytest.approx(3, abs=0.5)
    assert np.diff(nll)[-1] == pytest.approx(np.diff(nll)[-5], rel=0.1)

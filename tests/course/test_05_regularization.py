import numpy as np
import pytest
from scipy import optimize, sparse, stats
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import KFold, cross_val_predict

from chalkgrad.checks.asserting import assert_close


@pytest.fixture
def problem(rng):
    return rng.normal(0.5, size=(23, 6)), rng.normal(2, size=23)


@pytest.mark.parametrize("rows", [23, 4])
def test_ridge_matches_scikit_learn(solution, problem, rows):
    Phi, t = (each[:rows] for each in problem)
    assert_close(solution.ridge(Phi, t, 2.5), Ridge(2.5, fit_intercept=False).fit(Phi, t).coef_)


def test_l0_norm_matches_scipy(solution):
    w = np.array([0, -2, 1e-300, 0, 0.5])
    assert solution.l0_norm(w) == sparse.csr_array(w[None]).nnz
    assert solution.l0_norm(w, 0.5) == 1


@pytest.mark.parametrize("z", [-3, -0.4, 0, 0.7, 1.2])
def test_soft_threshold_minimises_its_objective(solution, z):
    best = optimize.minimize_scalar(lambda u: (u - z) ** 2 / 2 + 0.7 * abs(u), bracket=(-5, 5))
    assert_close(solution.soft_threshold(z, 0.7), best.x, atol=1e-6)


@pytest.mark.parametrize("lam", [0.1, 8, 20, 500])
def test_lasso_matches_scikit_learn(solution, problem, lam):
    Phi, t = problem
    w, expected = solution.lasso(Phi, t, lam), Lasso(lam / len(t), fit_intercept=False, tol=1e-12).fit(Phi, t).coef_
    assert_close(w, expected, atol=1e-7)
    assert_close(w == 0, expected == 0)


@pytest.mark.parametrize("k", [2, 5, 23])
def test_cross_validation_matches_scikit_learn(solution, problem, k):
    Phi, t = problem
    predicted = cross_val_predict(Ridge(2.5, fit_intercept=False), Phi, t, cv=KFold(k))
    assert_close(solution.cross_validation_error(Phi, t, 2.5, k), mean_squared_error(t, predicted))


def test_bias_and_variance_add_up_to_the_squared_error(solution, rng):
    predictions, truth = rng.normal(size=(7, 4)), rng.normal(size=4)
    squared_bias, variance = solution.bias_variance(predictions, truth)
    assert_close(variance, stats.moment(predictions, 2).mean())
    assert_close(squared_bias + variance, mean_squared_error(np.tile(truth, (7, 1)), predictions))


def test_ridge_lambda_gives_the_mode_of_scipys_posterior(solution, problem):
    (Phi, t), noise, prior = problem, stats.norm(scale=1.5), stats.norm(scale=0.4)
    mode = optimize.minimize(lambda w: -noise.logpdf(t - Phi @ w).sum() - prior.logpdf(w).sum(), np.zeros(6))
    assert_close(solution.ridge(Phi, t, solution.ridge_lambda(noise.var(), prior.var())), mode.x, atol=1e-5)


def test_expected_squared_error_matches_a_simulated_training_error(solution, rng):
    truth, noise = 2.0, rng.normal(scale=1.5, size=(100_000, 3))
    predictions = (truth + noise).sum(axis=1) / 4
    (variance, cov), _ = np.cov(predictions, noise[:, 0])
    expected = solution.expected_squared_error(predictions.mean() - truth, variance, 1.5**2, cov)
    assert_close(expected, mean_squared_error(truth + noise[:, 0], predictions), rtol=0.02)


def test_experiment_shows_what_the_text_claims(after_running):
    expressions = "in_use['ridge']", "paths['lasso']", "lams", "abs(chemistry.T @ alcohol).max()", "penalties"
    in_ridge, path, lams, largest_pull, penalties, bias, variance, error, validated = map(
        np.array, after_running(*expressions, "squared_bias", "variance", "expected_error", "validated")
    )
    assert set(in_ridge) == {12}
    assert {tuple(np.flatnonzero(w)) for w in path if np.count_nonzero(w) == 2} == {(8, 11)}
    assert largest_pull == pytest.approx(115, abs=0.5)
    assert list(path.any(axis=1)) == list(lams < largest_pull)
    assert (np.diff(variance) < 0).all() and (np.diff(bias[penalties > 0.05]) > 0).all()
    assert bias[0] == pytest.approx(variance[0] / 100, rel=0.5)
    assert penalties[error.argmin()] == pytest.approx(1)
    assert validated.argmin() < error.argmin() and error[validated.argmin()] < 1.15 * error.min()


def test_the_stand_in_is_the_lower_convex_hull_of_the_count(solution, rng):
    bounds = np.array([2.0, 5.0])
    grid = np.stack(np.meshgrid(*np.outer(bounds, np.arange(-4, 5) / 4)), axis=-1).reshape(-1, 2)
    for w in bounds * rng.uniform(-1, 1, size=(4, 2)):
        # The least average count among all mixtures of points whose mean is w.
        hull = optimize.linprog(np.count_nonzero(grid, axis=1), A_eq=[*grid.T, np.ones(len(grid))], b_eq=[*w, 1])
        assert_close(solution.convex_stand_in(w, bounds), hull.fun)

import numpy as np
import pytest
from scipy import linalg, optimize, stats
from sklearn.linear_model import LinearRegression, SGDRegressor
from sklearn.metrics import mean_squared_error
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import PolynomialFeatures, add_dummy_feature

from chalkgrad.checks.asserting import assert_close


@pytest.fixture
def problem(rng):
    return rng.normal(size=(12, 4)), rng.normal(1, size=12), rng.normal(size=4)


def test_features_match_scikit_learn(solution, rng):
    x, centers = np.append(rng.normal(size=6), 0), rng.normal(size=3)
    assert_close(solution.polynomial_features(x, 4), PolynomialFeatures(4).fit_transform(x[:, None]))
    bumps = rbf_kernel(x[:, None], centers[:, None], gamma=1 / (2 * 0.7**2))
    assert_close(solution.gaussian_features(x, centers, 0.7), add_dummy_feature(bumps))


def test_error_matches_scikit_learn(solution, problem):
    Phi, t, w = problem
    assert_close(solution.sum_of_squares(Phi, t, w), len(t) / 2 * mean_squared_error(t, Phi @ w))


@pytest.mark.parametrize("shape", [(12,), (12, 3)])
def test_normal_equation_matches_scikit_learn(solution, problem, rng, shape):
    Phi, t = problem[0], rng.normal(size=shape)
    assert_close(solution.normal_equation(Phi, t), LinearRegression(fit_intercept=False).fit(Phi, t).coef_.T)


@pytest.mark.parametrize("rcond", [1e-12, 0.5])
@pytest.mark.parametrize(("rows", "rank", "columns"), [(9, 4, 4), (9, 2, 4), (3, 3, 7), (4, 2, 6)])
def test_svd_solution_matches_scipy(solution, rng, rows, rank, columns, rcond):
    Phi, t = rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, columns)), rng.normal(size=rows)
    assert_close(solution.least_squares_svd(Phi, t, rcond), linalg.lstsq(Phi, t, cond=rcond)[0])


def test_noise_variance_maximises_the_likelihood(solution, problem):
    Phi, t, w = problem
    best = optimize.minimize_scalar(lambda var: -stats.norm.logpdf(t, Phi @ w, var**0.5).sum(), bounds=(0.01, 100))
    assert_close(solution.noise_variance(Phi, t, w), best.x, rtol=1e-4)


@pytest.mark.parametrize("var", [2.5, 1e-5])
def test_log_density_matches_scipy(solution, problem, var):
    Phi, t, w = problem
    assert_close(solution.predictive_log_density(Phi, t, w, var), stats.norm.logpdf(t, Phi @ w, var**0.5))


def test_sgd_matches_scikit_learn(solution, problem):
    Phi, t, w = problem
    model = SGDRegressor(
        penalty=None, fit_intercept=False, learning_rate="constant", eta0=0.07, shuffle=False, max_iter=1, tol=None
    )
    assert_close(solution.sgd_epoch(Phi, t, w, 0.07), model.fit(Phi, t, coef_init=w.copy()).coef_)


def test_gradient_matches_finite_differences(solution, problem):
    Phi, t, w = problem
    slopes = optimize.approx_fprime(w, lambda v: len(t) / 2 * mean_squared_error(t, Phi @ v))
    assert_close(solution.sum_of_squares_gradient(Phi, t, w), slopes, atol=1e-4)


def test_expected_noise_variance_matches_a_simulation(solution, problem, rng):
    Phi, _, w = problem
    targets = (Phi @ w)[:, None] + rng.normal(scale=1.5, size=(len(Phi), 20_000))
    residuals = targets - Phi @ linalg.lstsq(Phi, targets)[0]
    assert_close(solution.expected_noise_variance(1.5**2, *Phi.shape), np.mean(residuals**2), rtol=0.02)


def test_experiment_shows_what_the_text_claims(after_running):
    train, test, scores, conditions, (normal, svd), sigma, small, (fast, slow) = after_running(
        "train_rms",
        "test_rms",
        "list(log_density.values())",
        "conditions",
        "list(errors.values())",
        "sigma",
        "(width - Phi @ w_best)[length < 2.5]",
        "list(excess.values())",
    )
    assert train[9] < 1e-6 and np.argmin(test) == 3 and min(test) > 0.3
    assert scores[1] > scores[0] > scores[2] and test[7] < test[1]
    assert normal[-1] > 0.003 and svd[-1] < 1e-6
    normal_slope, svd_slope = (np.polyfit(np.log(conditions), np.log(each), 1)[0] for each in (normal, svd))
    assert normal_slope == pytest.approx(2, abs=0.3) and svd_slope == pytest.approx(1, abs=0.3)
    assert sigma == pytest.approx(0.19, abs=0.01) and np.std(small) < 0.7 * sigma
    assert fast[0] < slow[0] and fast[-1] > slow[-1] > 0

import numpy as np
import pytest
from scipy import optimize, stats
from sklearn.covariance import EmpiricalCovariance

from chalkgrad.checks.asserting import assert_close


def test_log_likelihoods_match_scipy(solution, rng):
    tosses, x, X = rng.integers(2, size=30), rng.normal(size=30), rng.normal(size=(9, 3))
    for theta in (0.0, 0.3, 1.0):
        assert_close(solution.bernoulli_log_likelihood(tosses, theta), stats.bernoulli(theta).logpmf(tosses).sum())
    assert_close(solution.gaussian_log_likelihood(x, 0.7, 2.5), stats.norm(0.7, np.sqrt(2.5)).logpdf(x).sum())
    mu, cov = rng.normal(size=3), np.cov(X.T)
    assert_close(solution.mvn_log_likelihood(X, mu, cov), stats.multivariate_normal(mu, cov).logpdf(X).sum())


def test_discrete_estimates_maximise_scipys_likelihood(solution, rng):
    tosses, rolls = rng.integers(2, size=30), rng.integers(3, size=40)
    best = optimize.minimize_scalar(lambda p: -stats.bernoulli(p).logpmf(tosses).sum(), bounds=(0, 1))
    assert_close(solution.bernoulli_mle(tosses), best.x, atol=1e-4)
    assert_close(solution.categorical_mle(rolls, 4), stats.relfreq(rolls, 4, (-0.5, 3.5)).frequency)


def test_gaussian_estimates_match_scipy_and_scikit_learn(solution, rng):
    X = rng.normal(2, 3, size=(20, 3))
    mu, sigma = stats.norm.fit(X[:, 0])
    assert_close(solution.gaussian_mle(X[:, 0]), (mu, sigma**2))
    fitted = EmpiricalCovariance().fit(X)
    assert_close(solution.mvn_mle(X), (fitted.location_, fitted.covariance_))


def test_linked_class_maximises_scipys_likelihood(solution):
    counts, r = [7, 2, 11], 2.5
    best = optimize.minimize_scalar(
        lambda p: -stats.multinomial.logpmf(counts, 20, [1 - (1 + r) * p, p, r * p]), bounds=(0, 1 / (1 + r))
    )
    assert_close(solution.linked_class_mle(*counts, r), best.x, atol=1e-4)


@pytest.mark.parametrize("n", [2, 6])
def test_best_divisor_has_the_least_error_in_a_simulation(solution, rng, n):
    sums = n * rng.normal(3, 2, size=(200_000, n)).var(axis=1)
    best = optimize.minimize_scalar(lambda c: np.mean((sums / c - 4) ** 2), bounds=(0.5, 20))
    assert_close(solution.best_variance_divisor(n), best.x, atol=0.1)


def test_experiment_shows_the_bias_of_the_variance(after_running):
    sizes, averages = after_running("sizes", "averages")
    assert_close(averages, 1 - 1 / np.array(sizes), atol=0.03)

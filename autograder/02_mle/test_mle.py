import numpy as np
import pytest

from chalkgrad.checks import assert_close


def tosses(rng, count):
    """Both outcomes occur, and ones are clearly the fewer."""
    return rng.permutation(np.arange(count) < rng.integers(count // 5, 2 * count // 5 + 1)).astype(int)


def integers(rng, count, *columns):
    """No column's mean is an integer."""
    values = rng.integers(-9, 20, size=(count, *columns))
    values[0] += count // 2 - values.sum(axis=0) % count
    return values


def covariance(rng, size):
    """Correlated, with a determinant far from 1."""
    factor = rng.normal(size=(size, size))
    return factor @ factor.T + 2 * np.eye(size)


@pytest.mark.exercise("bernoulli_log_likelihood", points=1)
def test_bernoulli_values(student, reference, rng):
    """Gives the summed log-likelihood, for a few observations and for thousands."""
    for count in (9, 5000):
        x, theta = tosses(rng, count), rng.uniform(0.6, 0.9)
        assert_close(student.bernoulli_log_likelihood(x, theta), reference.bernoulli_log_likelihood(x, theta))


@pytest.mark.exercise("bernoulli_log_likelihood", points=1)
def test_bernoulli_ends(student, reference, rng):
    """At theta = 0 and theta = 1, gives 0 for certain data and -inf for impossible data; is right close to them."""
    for outcome in (0, 1):
        certain, theta = np.full(rng.integers(3, 9), outcome), float(outcome)
        assert_close(student.bernoulli_log_likelihood(certain, theta), 0, f"for certain data at theta = {outcome}")
        for impossible in (tosses(rng, 9), 1 - certain):
            got = student.bernoulli_log_likelihood(impossible, theta)
            assert_close(got, -np.inf, f"for impossible data at theta = {outcome}")
    for theta, name in ((1e-30, "1e-30"), (1 - 2.0**-50, "1 - 2**-50")):
        args = tosses(rng, 9), theta
        got = student.bernoulli_log_likelihood(*args)
        assert_close(got, reference.bernoulli_log_likelihood(*args), f"at theta = {name}")


@pytest.mark.exercise("bernoulli_mle", points=1)
def test_bernoulli_estimate(student, reference, rng):
    """Gives the estimate, also when all the observations are the same."""
    for x in (tosses(rng, 37), 1 - tosses(rng, 11), np.zeros(4, int), np.ones(1, int)):
        assert_close(student.bernoulli_mle(x), reference.bernoulli_mle(x))


@pytest.mark.exercise("categorical_mle", points=1)
def test_categorical_all_seen(student, reference, rng):
    """Gives the estimate when every class occurs."""
    x = rng.permutation(np.repeat(np.arange(5), rng.permutation([1, 2, 4, 7, rng.integers(8, 15)])))
    assert_close(student.categorical_mle(x, 5), reference.categorical_mle(x, 5))


@pytest.mark.exercise("categorical_mle", points=1)
def test_categorical_unseen(student, reference, rng):
    """Gives probability 0 to unseen classes, whether first, last or in the middle."""
    for x, num_classes in ((np.append(rng.choice([1, 3, 4], size=11), [1, 4]), 7), (np.array([0]), 3)):
        assert_close(student.categorical_mle(x, num_classes), reference.categorical_mle(x, num_classes))


@pytest.mark.exercise("gaussian_log_likelihood", points=2)
def test_gaussian_values(student, reference, rng):
    """Gives the summed log-likelihood, for a wide Gaussian, a narrow one and a very narrow one."""
    for count, var in ((7, rng.uniform(3, 6)), (1, rng.uniform(0.01, 0.05)), (4, rng.uniform(1e-14, 1e-13))):
        mu = rng.uniform(1, 3)
        x = rng.normal(mu, np.sqrt(var), size=count)
        assert_close(student.gaussian_log_likelihood(x, mu, var), reference.gaussian_log_likelihood(x, mu, var))


@pytest.mark.exercise("gaussian_log_likelihood", points=1)
def test_gaussian_stability(student, reference, rng):
    """Stays finite and right for 10,000 points, and for a far outlier."""
    mu, var = rng.uniform(1, 3), rng.uniform(3, 6)
    for x in (rng.normal(mu, 2, size=10_000), np.append(rng.normal(size=4), rng.uniform(500, 900))):
        assert_close(student.gaussian_log_likelihood(x, mu, var), reference.gaussian_log_likelihood(x, mu, var))


@pytest.mark.exercise("gaussian_mle", points=1)
def test_gaussian_mean(student, rng):
    """Gives the estimate of the mean."""
    for x in (rng.exponential(3, size=9), rng.normal(-4, size=2), integers(rng, 7)):
        mu, _ = student.gaussian_mle(x)
        assert_close(mu, x.mean(), "mu")


@pytest.mark.exercise("gaussian_mle", points=1)
def test_gaussian_variance(student, rng):
    """Gives the maximum-likelihood estimate of the variance, also for integers and for very small values."""
    for x in (rng.exponential(3, size=9), rng.normal(-4, size=2), integers(rng, 7)):
        _, var = student.gaussian_mle(x)
        assert_close(var, x.var(), "var")
    x = rng.normal(scale=1e-7, size=6)
    assert_close(student.gaussian_mle(x)[1], x.var(), "var, for values near 1e-7", atol=0)


@pytest.mark.exercise("mvn_log_likelihood", points=3)
def test_mvn_values(student, reference, rng):
    """Gives the summed log-likelihood, with correlated features, one row or one feature."""
    for rows, size in ((7, 3), (1, 4), (5, 1)):
        args = rng.normal(scale=2, size=(rows, size)), rng.normal(size=size), covariance(rng, size)
        assert_close(student.mvn_log_likelihood(*args), reference.mvn_log_likelihood(*args))


@pytest.mark.exercise("mvn_log_likelihood", points=1)
def test_mvn_tiny_determinant(student, reference, rng):
    """Stays finite and right where det(cov) underflows."""
    # At the larger size, the square root of the determinant underflows too.
    for size in (60, 120):
        mu = rng.normal(size=size)
        args = mu + rng.normal(scale=1e-4, size=(3, size)), mu, 1e-9 * covariance(rng, size)
        assert_close(student.mvn_log_likelihood(*args), reference.mvn_log_likelihood(*args))


@pytest.mark.exercise("mvn_mle", points=1)
def test_mvn_mean(student, rng):
    """Gives the estimate of the mean, of shape (D,)."""
    for X in (rng.exponential(3, size=(8, 3)), rng.normal(2, size=(4, 1)), integers(rng, 7, 2)):
        mu, _ = student.mvn_mle(X)
        assert_close(mu, X.mean(axis=0), "mu")


@pytest.mark.exercise("mvn_mle", points=2)
def test_mvn_covariance(student, reference, rng):
    """Gives the maximum-likelihood covariance, of shape (D, D), also for integers and for very small values."""
    for X in (rng.normal(2, size=(8, 3)) @ covariance(rng, 3), rng.normal(2, size=(4, 1)), integers(rng, 7, 2)):
        _, cov = student.mvn_mle(X)
        assert_close(cov, reference.mvn_mle(X)[1], "cov")
    X = rng.normal(scale=1e-7, size=(6, 2))
    assert_close(student.mvn_mle(X)[1], reference.mvn_mle(X)[1], "cov, for values near 1e-7", atol=1e-22)

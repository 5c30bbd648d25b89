import numpy as np
import pytest

from chalkgrad.checks import assert_close

# An estimate is to be derived, so it may not search over the reference's log-likelihood.
BUILDS_ON = {
    "bernoulli_mle": [],
    "categorical_mle": ["bernoulli_mle"],
    "gaussian_mle": [],
    "mvn_log_likelihood": ["gaussian_log_likelihood"],
    "mvn_mle": ["gaussian_mle"],
}

# A small constant added for safety is charged for by the checks on tiny values, and not by the others too.
# The room is too small for a rounded result.
ROUGHLY = {"atol": 2e-6}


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


def gaussian_sample(rng, count, var):
    mu = rng.uniform(1, 3)
    return rng.normal(mu, np.sqrt(var), size=count), mu, var


def mvn_sample(rng, rows, size):
    return rng.normal(scale=2, size=(rows, size)), rng.normal(size=size), covariance(rng, size)


def far_from_round(log_likelihood, draw, places=4, atol=ROUGHLY["atol"]):
    """Arguments at which a result that is rounded to so many places is wrong, and one with a place more is right.

    A log-likelihood is large enough for such a rounding to pass by luck.
    """
    while True:
        right = log_likelihood(*(args := draw()))
        room = atol + 1e-6 * abs(right)
        if abs(round(right, places) - right) > 1.1 * room and room > 0.5 * 10 ** -(places + 1):
            return args


@pytest.mark.exercise("bernoulli_log_likelihood", points=1)
def test_bernoulli_values(student, reference, rng):
    """Gives the log-likelihood, summed over the observations."""
    first = far_from_round(reference.bernoulli_log_likelihood, lambda: (tosses(rng, 9), rng.uniform(0.6, 0.9)))
    for args in (first, (1 - tosses(rng, 14), rng.uniform(0.2, 0.4))):
        assert_close(student.bernoulli_log_likelihood(*args), reference.bernoulli_log_likelihood(*args), **ROUGHLY)


@pytest.mark.exercise("bernoulli_log_likelihood", points=0.25)
def test_bernoulli_many(student, reference, rng):
    """Stays finite and right for thousands of observations."""
    args = tosses(rng, 5000), rng.uniform(0.6, 0.9)
    assert_close(student.bernoulli_log_likelihood(*args), reference.bernoulli_log_likelihood(*args), **ROUGHLY)


@pytest.mark.exercise("bernoulli_log_likelihood", points=0.5)
def test_bernoulli_ends(student, rng):
    """At theta = 0 and theta = 1, gives 0 for certain data and -inf for impossible data."""
    for outcome in (0, 1):
        certain, theta = np.full(rng.integers(3, 9), outcome), float(outcome)
        assert_close(student.bernoulli_log_likelihood(certain, theta), 0, f"for certain data at theta = {outcome}")
        for impossible in (tosses(rng, 9), 1 - certain):
            got = student.bernoulli_log_likelihood(impossible, theta)
            assert_close(got, -np.inf, f"for impossible data at theta = {outcome}")


@pytest.mark.exercise("bernoulli_log_likelihood", points=0.25)
def test_bernoulli_near_the_ends(student, reference, rng):
    """Is right when theta is very close to 0 or 1, with no constant added to it."""
    for theta, name in ((1e-30, "1e-30"), (1 - 2.0**-50, "1 - 2**-50")):
        args = far_from_round(reference.bernoulli_log_likelihood, lambda at=theta: (tosses(rng, 9), at), places=3)
        got = student.bernoulli_log_likelihood(*args)
        assert_close(got, reference.bernoulli_log_likelihood(*args), f"at theta = {name}")


@pytest.mark.exercise("bernoulli_mle", points=0.75)
def test_bernoulli_estimate(student, reference, rng):
    """Gives the estimate when both outcomes occur."""
    for x in (tosses(rng, 37), 1 - tosses(rng, 11)):
        assert_close(student.bernoulli_mle(x), reference.bernoulli_mle(x))


@pytest.mark.exercise("bernoulli_mle", points=0.25)
def test_bernoulli_all_the_same(student, rng):
    """Gives the estimate when the observations are all the same."""
    for outcome in (0, 1):
        assert_close(student.bernoulli_mle(np.full(rng.integers(3, 9), outcome)), outcome)


@pytest.mark.exercise("categorical_mle", points=1.5)
def test_categorical_all_seen(student, reference, rng):
    """Gives the estimate when every class occurs."""
    x = rng.permutation(np.repeat(np.arange(5), rng.permutation([1, 2, 4, 7, rng.integers(8, 15)])))
    assert_close(student.categorical_mle(x, 5), reference.categorical_mle(x, 5))


@pytest.mark.exercise("categorical_mle", points=0.5)
def test_categorical_unseen(student, reference, rng):
    """Gives probability 0 to unseen classes, whether first, last or in the middle."""
    for x, num_classes in ((np.append(rng.choice([1, 3, 4], size=11), [1, 4]), 7), (np.array([0]), 3)):
        assert_close(student.categorical_mle(x, num_classes), reference.categorical_mle(x, num_classes))


@pytest.mark.exercise("gaussian_log_likelihood", points=1.5)
def test_gaussian_values(student, reference, rng):
    """Gives the summed log-likelihood, for a wide Gaussian and a narrow one."""
    # A narrow Gaussian magnifies a constant that is added to its variance.
    right, atol = reference.gaussian_log_likelihood, 2e-5
    narrow = far_from_round(right, lambda: gaussian_sample(rng, 3, rng.uniform(0.2, 0.5)), atol=atol)
    for args in (gaussian_sample(rng, 7, rng.uniform(3, 6)), narrow):
        assert_close(student.gaussian_log_likelihood(*args), right(*args), atol=atol)


@pytest.mark.exercise("gaussian_log_likelihood", points=0.25)
def test_gaussian_one_point(student, reference, rng):
    """Is right for a single point."""
    args = far_from_round(reference.gaussian_log_likelihood, lambda: gaussian_sample(rng, 1, rng.uniform(60, 90)))
    assert_close(student.gaussian_log_likelihood(*args), reference.gaussian_log_likelihood(*args), **ROUGHLY)


@pytest.mark.exercise("gaussian_log_likelihood", points=0.25)
def test_gaussian_tiny_variance(student, reference, rng):
    """Is right for a tiny variance, with no constant added to it."""
    var = rng.uniform(1e-14, 1e-13)
    args = far_from_round(reference.gaussian_log_likelihood, lambda: gaussian_sample(rng, 6, var), places=3)
    assert_close(student.gaussian_log_likelihood(*args), reference.gaussian_log_likelihood(*args))


@pytest.mark.exercise("gaussian_log_likelihood", points=0.5)
def test_gaussian_many(student, reference, rng):
    """Stays finite and right for 10,000 points."""
    args = gaussian_sample(rng, 10_000, rng.uniform(3, 6))
    assert_close(student.gaussian_log_likelihood(*args), reference.gaussian_log_likelihood(*args), **ROUGHLY)


@pytest.mark.exercise("gaussian_log_likelihood", points=0.5)
def test_gaussian_outlier(student, reference, rng):
    """Stays finite and right for a far outlier."""
    x, mu, var = gaussian_sample(rng, 4, rng.uniform(3, 6))
    args = np.append(x, rng.uniform(500, 900)), mu, var
    assert_close(student.gaussian_log_likelihood(*args), reference.gaussian_log_likelihood(*args), **ROUGHLY)


@pytest.mark.exercise("gaussian_mle", points=0.75)
def test_gaussian_mean(student, rng):
    """Gives the estimate of the mean."""
    for x in (rng.exponential(3, size=9), rng.normal(-4, size=2)):
        mu, _ = student.gaussian_mle(x)
        assert_close(mu, x.mean(), "mu")


@pytest.mark.exercise("gaussian_mle", points=0.75)
def test_gaussian_variance(student, rng):
    """Gives the maximum-likelihood estimate of the variance."""
    for x in (rng.exponential(3, size=9), rng.normal(-4, size=3)):
        _, var = student.gaussian_mle(x)
        assert_close(var, x.var(), "var", **ROUGHLY)


@pytest.mark.exercise("gaussian_mle", points=0.25)
def test_gaussian_integers(student, rng):
    """Is right for integers."""
    x = integers(rng, 7)
    assert_close(student.gaussian_mle(x), (x.mean(), x.var()), **ROUGHLY)


@pytest.mark.exercise("gaussian_mle", points=0.25)
def test_gaussian_small_values(student, rng):
    """Is right for very small values, with no floor under the variance."""
    x = rng.uniform(1e-7, 4e-7, size=6)
    assert_close(student.gaussian_mle(x)[1], x.var(), "var, for values near 1e-7", atol=0)


@pytest.mark.exercise("mvn_log_likelihood", points=2.5)
def test_mvn_values(student, reference, rng):
    """Gives the summed log-likelihood, with correlated features."""
    for args in (mvn_sample(rng, 7, 3), far_from_round(reference.mvn_log_likelihood, lambda: mvn_sample(rng, 2, 4))):
        assert_close(student.mvn_log_likelihood(*args), reference.mvn_log_likelihood(*args), **ROUGHLY)


@pytest.mark.exercise("mvn_log_likelihood", points=0.25)
def test_mvn_one_row(student, reference, rng):
    """Is right for a single row."""
    args = far_from_round(reference.mvn_log_likelihood, lambda: mvn_sample(rng, 1, 4))
    assert_close(student.mvn_log_likelihood(*args), reference.mvn_log_likelihood(*args), **ROUGHLY)


@pytest.mark.exercise("mvn_log_likelihood", points=0.25)
def test_mvn_one_feature(student, reference, rng):
    """Is right for a single feature."""
    args = far_from_round(reference.mvn_log_likelihood, lambda: mvn_sample(rng, 5, 1))
    assert_close(student.mvn_log_likelihood(*args), reference.mvn_log_likelihood(*args), **ROUGHLY)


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
    X = rng.exponential(3, size=(8, 3))
    mu, _ = student.mvn_mle(X)
    assert_close(mu, X.mean(axis=0), "mu")


@pytest.mark.exercise("mvn_mle", points=1.25)
def test_mvn_covariance(student, reference, rng):
    """Gives the maximum-likelihood covariance, of shape (D, D)."""
    X = rng.normal(2, size=(8, 3)) @ covariance(rng, 3)
    _, cov = student.mvn_mle(X)
    assert_close(cov, reference.mvn_mle(X)[1], "cov", **ROUGHLY)


@pytest.mark.exercise("mvn_mle", points=0.25)
def test_mvn_estimate_one_feature(student, reference, rng):
    """Keeps the shapes (1,) and (1, 1) for a single feature."""
    X = rng.normal(2, size=(4, 1))
    assert_close(student.mvn_mle(X), reference.mvn_mle(X), **ROUGHLY)


@pytest.mark.exercise("mvn_mle", points=0.25)
def test_mvn_integers(student, reference, rng):
    """Is right for integers."""
    X = integers(rng, 7, 2)
    assert_close(student.mvn_mle(X), reference.mvn_mle(X), **ROUGHLY)


@pytest.mark.exercise("mvn_mle", points=0.25)
def test_mvn_small_values(student, reference, rng):
    """Is right for very small values, with nothing added to the covariance."""
    X = rng.normal(scale=1e-7, size=(6, 2))
    assert_close(student.mvn_mle(X)[1], reference.mvn_mle(X)[1], "cov, for values near 1e-7", atol=1e-22)

import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close

BUILDS_ON = {"least_squares_classifier": ["one_hot"], "fit_gaussian_classifier": ["one_hot"], "gaussian_posterior": []}

# A small constant added for safety is charged for by the checks on small scales, and not by the others too.
# The room is too small for a rounded result.
ROUGHLY = {"atol": 2e-6}


def labels(rng, counts):
    """Shuffled labels with these class sizes. The last class comes first, so the order of appearance misleads."""
    y = np.repeat(np.arange(len(counts)), counts)
    return np.append(y[-1], rng.permutation(y[:-1]))


@pytest.mark.exercise("one_hot", points=1.5)
def test_one_hot_values(student, reference, rng):
    """Puts a single 1 in each row, in the label's column."""
    for counts in ((3, 1, 2, 3), (2, 3)):
        y = labels(rng, counts)
        assert_close(student.one_hot(y, len(counts)), reference.one_hot(y, len(counts)))


@pytest.mark.exercise("one_hot", points=0.5)
def test_one_hot_absent_classes(student, reference, rng):
    """Keeps a column for every class, also for those that do not occur, and a row for a single label."""
    for counts in ((0, 3, 0, 2, 2, 0), (0, 1, 0)):
        y = labels(rng, counts)
        assert_close(student.one_hot(y, num_classes=len(counts)), reference.one_hot(y, len(counts)))


def data(rng, counts=(7, 3, 5, 4), columns=3):
    """Unbalanced, off-centre classes of different spreads, with correlated features."""
    y = labels(rng, counts)
    noise = rng.normal(size=(len(y), columns)) @ (np.eye(columns) + 0.4) * (0.5 + 0.3 * y[:, None])
    return rng.normal(1.5, size=(len(counts), columns))[y] + noise, y, len(counts)


def part(result, names, name):
    """One part of a tuple, so that each can earn its own points."""
    assert len(result) == len(names), f"expected the {len(names)} parts ({', '.join(names)}), got {len(result)}"
    return result[names.index(name)]


def assert_part_right(got, expected, args, names, name):
    assert_close(part(got(*args), names, name), part(expected(*args), names, name), name, **ROUGHLY)


def assert_least_squares(student, reference, rng, name):
    for args in (data(rng), data(rng, (5, 6))):
        assert_part_right(student.least_squares_classifier, reference.least_squares_classifier, args, ("W", "b"), name)


@pytest.mark.exercise("least_squares_classifier", points=2)
def test_least_squares_weights(student, reference, rng):
    """Gives the (D, K) weights of the least-squares fit to one-hot targets."""
    assert_least_squares(student, reference, rng, "W")


@pytest.mark.exercise("least_squares_classifier", points=1)
def test_least_squares_biases(student, reference, rng):
    """Gives the (K,) biases, for features that are not centred."""
    assert_least_squares(student, reference, rng, "b")


@pytest.mark.exercise("least_squares_classifier", points=0.25)
def test_least_squares_small_scale(student, reference, rng):
    """Adds no penalty, which would show for features on a small scale."""
    X, y, classes = data(rng, columns=2)
    W = part(student.least_squares_classifier(X / 1000, y, classes), ("W", "b"), "W")
    expected = reference.least_squares_classifier(X / 1000, y, classes)[0]
    assert_close(W, expected, "W", atol=1e-4)


@pytest.mark.exercise("least_squares_classifier", points=0.5)
def test_least_squares_absent_classes(student, reference, rng):
    """Has weights and a bias for every class, also for those that do not occur."""
    X, y, classes = data(rng, (5, 0, 3, 4, 0), columns=2)
    got = student.least_squares_classifier(X, y, num_classes=classes)
    assert_close(got, reference.least_squares_classifier(X, y, classes), **ROUGHLY)


@pytest.mark.exercise("least_squares_classifier", points=0.25)
def test_least_squares_one_feature(student, reference, rng):
    """Gives W one row for a single feature."""
    args = data(rng, (3, 6), columns=1)
    assert_close(student.least_squares_classifier(*args), reference.least_squares_classifier(*args), **ROUGHLY)


def assert_gaussian_fit(student, reference, rng, name):
    names = ("priors", "means", "cov")
    for args in (data(rng), data(rng, (4, 9), columns=5)):
        assert_part_right(student.fit_gaussian_classifier, reference.fit_gaussian_classifier, args, names, name)


@pytest.mark.exercise("fit_gaussian_classifier", points=1)
def test_gaussian_priors(student, reference, rng):
    """Gives each class's share of the examples as its prior."""
    assert_gaussian_fit(student, reference, rng, "priors")


@pytest.mark.exercise("fit_gaussian_classifier", points=1)
def test_gaussian_means(student, reference, rng):
    """Gives the mean of class k in row k."""
    assert_gaussian_fit(student, reference, rng, "means")


@pytest.mark.exercise("fit_gaussian_classifier", points=2)
def test_gaussian_covariance(student, reference, rng):
    """Gives the shared maximum-likelihood covariance, for classes of different sizes and spreads."""
    assert_gaussian_fit(student, reference, rng, "cov")


@pytest.mark.exercise("fit_gaussian_classifier", points=0.5)
def test_gaussian_class_of_one(student, reference, rng):
    """Is right for a class of one example."""
    args = data(rng, (4, 1, 6), columns=2)
    assert_close(student.fit_gaussian_classifier(*args), reference.fit_gaussian_classifier(*args), **ROUGHLY)


@pytest.mark.exercise("fit_gaussian_classifier", points=0.25)
def test_gaussian_one_feature(student, reference, rng):
    """Keeps every axis for a single feature."""
    X, y, classes = data(rng, (3, 5), columns=1)
    # In one dimension, two random means may nearly coincide.
    args = X + 9 * y[:, None], y, classes
    assert_close(student.fit_gaussian_classifier(*args), reference.fit_gaussian_classifier(*args), **ROUGHLY)


@pytest.mark.exercise("fit_gaussian_classifier", points=0.25)
def test_gaussian_small_scale(student, reference, rng):
    """Adds nothing to the covariance, which would show for features on a small scale."""
    X, y, classes = data(rng, columns=2)
    got = student.fit_gaussian_classifier(1e-5 * X, y, num_classes=classes)
    assert_close(got, reference.fit_gaussian_classifier(1e-5 * X, y, classes), atol=1e-19)


def model(rng, classes, columns):
    """Unequal priors, overlapping classes, and a covariance that is far from diagonal and from the identity."""
    priors = rng.permutation(classes) + rng.uniform(0.5, 0.8, size=classes)
    deviations = rng.uniform(1.3, 2, size=columns)
    cov = np.outer(deviations, deviations) * (np.eye(columns) + 1) / 2
    return priors / priors.sum(), rng.normal(0.5, size=(classes, columns)), cov


@pytest.mark.exercise("gaussian_posterior", points=1.5)
def test_posterior_equal_priors(student, reference, rng):
    """Gives the (N, K) posterior for correlated features, when the priors are equal."""
    for args in (with_equal_priors(rng, 7, 4, 3), with_equal_priors(rng, 5, 2, 4)):
        assert_close(student.gaussian_posterior(*args), reference.gaussian_posterior(*args), **ROUGHLY)


@pytest.mark.exercise("gaussian_posterior", points=0.75)
def test_posterior_priors(student, rng):
    """Weights each class by its prior, as Bayes' rule says."""
    assert_weighted_by_priors(student, rng.normal(scale=2, size=(6, 3)), *model(rng, 4, 3))


@pytest.mark.exercise("gaussian_posterior", points=0.25)
def test_posterior_tiny_prior(student, rng):
    """Is right when a prior is tiny."""
    # Near x = 8.6 the densities favour the rare class by about as much as the priors favour the other.
    X, means = rng.uniform([8.3, -1], [8.9, 1], size=(3, 2)), np.array([[-2.0, 0], [2.0, 0]])
    assert_weighted_by_priors(student, X, np.array([1 - 1e-15, 1e-15]), means, np.eye(2))


@pytest.mark.exercise("gaussian_posterior", points=0.25)
def test_posterior_one_example(student, reference, rng):
    """Gives one row for a single example."""
    X, *parameters = with_equal_priors(rng, 1, 3, 2)
    # Near the means, so that no class is certain.
    args = X / 4, *parameters
    assert_close(student.gaussian_posterior(*args), reference.gaussian_posterior(*args), **ROUGHLY)


@pytest.mark.exercise("gaussian_posterior", points=0.25)
def test_posterior_one_feature(student, reference, rng):
    """Is right for a single feature."""
    args = with_equal_priors(rng, 5, 2, 1)
    assert_close(student.gaussian_posterior(*args), reference.gaussian_posterior(*args), **ROUGHLY)


@pytest.mark.exercise("gaussian_posterior", points=0.25)
def test_posterior_small_scale(student, reference, rng):
    """Adds nothing to the covariance, which would show for features on a small scale."""
    args = with_equal_priors(rng, 4, 3, 2, scale=1e-5)
    assert_close(student.gaussian_posterior(*args), reference.gaussian_posterior(*args))


@pytest.mark.exercise("gaussian_posterior", points=0.75)
def test_posterior_far_away(student, reference, rng):
    """Is right for points thousands of standard deviations from every mean, with ordinary points beside them."""
    priors, means, cov = model(rng, 3, 4)
    normals = np.linalg.solve(cov, (means[1:] - means[0]).T).T
    # Along the boundaries the posterior stays away from 0 and 1, so picking the nearest mean is not enough.
    along, across = np.linalg.svd(normals)[2][-1], normals[0] / np.linalg.norm(normals[0])
    X = rng.normal(size=(7, 4))
    X[2:] += [100 * along, -3000 * along, 8000 * across, -8000 * across, 6000 * means[0] / np.linalg.norm(means[0])]
    # At the last point every class has a huge score, so clipping the scores makes them equal.
    X = np.vstack([X, np.linalg.pinv(np.linalg.solve(cov, means.T).T) @ [1500, 2000, 1000]])
    # In large units, a small constant added to cov does not show even so far away.
    args = 16 * X, priors, 16 * means, 256 * cov
    assert_close(student.gaussian_posterior(*args), reference.gaussian_posterior(*args))


def assert_weighted_by_priors(student, X, priors, means, cov):
    classes = len(priors)
    # Starting from the answer's own posterior for equal priors means that a slip in the density does not cost this point.
    weighted = priors * as_array(
        student.gaussian_posterior(X, np.full(classes, 1 / classes), means, cov), (len(X), classes)
    )
    got = student.gaussian_posterior(X, priors, means, cov)
    assert_close(got, weighted / weighted.sum(axis=1, keepdims=True), "from your own result for equal priors")


def with_equal_priors(rng, rows, classes, columns, scale=1.0):
    _, means, cov = model(rng, classes, columns)
    X = rng.normal(scale=2, size=(rows, columns))
    return scale * X, np.full(classes, 1 / classes), scale * means, scale**2 * cov

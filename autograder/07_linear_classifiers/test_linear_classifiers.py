import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close


def boundary(rng, rows, columns, length):
    """Points on alternate sides of a boundary that misses the origin, with a normal of mixed signs and this length."""
    normal = rng.uniform(0.4, 1, size=columns) * (-1) ** np.arange(1, columns + 1)
    normal /= np.linalg.norm(normal)
    offset = rng.choice([-1, 1]) * rng.uniform(0.5, 1.5)
    X = rng.normal(scale=2, size=(rows, columns))
    distances = rng.uniform(0.5, 3, size=rows) * (-1) ** np.arange(1, rows + 1)
    return X + np.outer(distances - X @ normal - offset, normal), length * normal, length * offset


def boundaries_of_any_length(rng):
    long, short = rng.uniform(2, 5), rng.uniform(0.1, 0.5)
    cases = (7, 3, long), (4, 4, short), (1, 2, long), (5, 1, short), (3, 2, 1e-14 * long), (3, 2, 1e14 * long)
    # A weight and a bias of 0, with one point exactly on the boundary.
    through_the_origin = rng.normal(size=(3, 2)) * [[1, 1], [1, 0], [1, 1]], np.array([0, -long]), 0.0
    return [*(boundary(rng, *case) for case in cases), through_the_origin]


@pytest.mark.exercise("signed_distance", points=1)
def test_distance_unit_normal(student, reference, rng):
    """Gives the distance and its sign on both sides of the boundary, when w has norm 1."""
    args = boundary(rng, 7, 3, 1)
    assert_close(student.signed_distance(*args), reference.signed_distance(*args))


@pytest.mark.exercise("signed_distance", points=1)
def test_distance_any_normal(student, reference, rng):
    """Is right for a w of any norm, however small or large, also with zeros, one example or one feature."""
    for args in boundaries_of_any_length(rng):
        assert_close(student.signed_distance(*args), reference.signed_distance(*args))


@pytest.mark.exercise("project_onto_boundary", points=1)
def test_projection_unit_normal(student, reference, rng):
    """Finds the nearest point of the boundary from both sides, when w has norm 1."""
    args = boundary(rng, 7, 3, 1)
    assert_close(student.project_onto_boundary(*args), reference.project_onto_boundary(*args))


@pytest.mark.exercise("project_onto_boundary", points=1)
def test_projection_any_normal(student, reference, rng):
    """Is right for a w of any norm, however small or large, also with zeros, one example or one feature."""
    for args in boundaries_of_any_length(rng):
        assert_close(student.project_onto_boundary(*args), reference.project_onto_boundary(*args))


def labels(rng, counts):
    """Shuffled labels with these class sizes. The last class comes first, so the order of appearance misleads."""
    y = np.repeat(np.arange(len(counts)), counts)
    return np.append(y[-1], rng.permutation(y[:-1]))


@pytest.mark.exercise("one_hot", points=1)
def test_one_hot_values(student, reference, rng):
    """Puts a single 1 in each row, in the label's column."""
    for counts in ((3, 1, 2, 3), (2, 3)):
        y = labels(rng, counts)
        assert_close(student.one_hot(y, len(counts)), reference.one_hot(y, len(counts)))


@pytest.mark.exercise("one_hot", points=1)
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
    assert_close(part(got(*args), names, name), part(expected(*args), names, name), name, atol=1e-7)


def assert_least_squares(student, reference, rng, name):
    for args in (data(rng), data(rng, (3, 6), columns=1)):
        assert_part_right(student.least_squares_classifier, reference.least_squares_classifier, args, ("W", "b"), name)


@pytest.mark.exercise("least_squares_classifier", points=2)
def test_least_squares_weights(student, reference, rng):
    """Gives the (D, K) weights of the least-squares fit to one-hot targets."""
    assert_least_squares(student, reference, rng, "W")


@pytest.mark.exercise("least_squares_classifier", points=1)
def test_least_squares_biases(student, reference, rng):
    """Gives the (K,) biases, for features that are not centred."""
    assert_least_squares(student, reference, rng, "b")


@pytest.mark.exercise("least_squares_classifier", points=0.5)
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
    assert_close(got, reference.least_squares_classifier(X, y, classes), atol=1e-7)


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


@pytest.mark.exercise("fit_gaussian_classifier", points=1)
def test_gaussian_small_cases(student, reference, rng):
    """Is right for a class of one example, and for a single feature on a small scale."""
    for (X, y, classes), scale in ((data(rng, (4, 1, 6), columns=2), 1), (data(rng, (3, 5), columns=1), 1e-5)):
        got = student.fit_gaussian_classifier(scale * X, y, num_classes=classes)
        assert_close(got, reference.fit_gaussian_classifier(scale * X, y, classes), atol=1e-9 * scale**2)


def model(rng, classes, columns):
    """Unequal priors, overlapping classes, and a covariance that is far from diagonal and from the identity."""
    priors = rng.permutation(classes) + rng.uniform(0.5, 0.8, size=classes)
    deviations = rng.uniform(1.3, 2, size=columns)
    cov = np.outer(deviations, deviations) * (np.eye(columns) + 1) / 2
    return priors / priors.sum(), rng.normal(0.5, size=(classes, columns)), cov


@pytest.mark.exercise("gaussian_posterior", points=2)
def test_posterior_equal_priors(student, reference, rng):
    """Gives the (N, K) posterior for correlated features on any scale, when the priors are equal."""
    for rows, classes, columns, scale in ((7, 4, 3, 1), (1, 3, 2, 1), (5, 2, 1, 1), (4, 3, 2, 1e-5)):
        _, means, cov = model(rng, classes, columns)
        X = rng.normal(scale=2, size=(rows, columns))
        args = scale * X, np.full(classes, 1 / classes), scale * means, scale**2 * cov
        assert_close(student.gaussian_posterior(*args), reference.gaussian_posterior(*args))


def assert_weighted_by_priors(student, X, priors, means, cov):
    classes = len(priors)
    # Starting from the answer's own posterior for equal priors means that a slip in the density does not cost this point.
    weighted = priors * as_array(
        student.gaussian_posterior(X, np.full(classes, 1 / classes), means, cov), (len(X), classes)
    )
    got = student.gaussian_posterior(X, priors, means, cov)
    assert_close(got, weighted / weighted.sum(axis=1, keepdims=True), "from your own result for equal priors")


@pytest.mark.exercise("gaussian_posterior", points=1)
def test_posterior_priors(student, rng):
    """Weights each class by its prior, as Bayes' rule says, even when a prior is tiny."""
    assert_weighted_by_priors(student, rng.normal(scale=2, size=(6, 3)), *model(rng, 4, 3))
    # Near x = 8.6 the densities favour the rare class by about as much as the priors favour the other.
    X, means = rng.uniform(8.3, 8.9, size=(3, 1)), np.array([[-2.0], [2.0]])
    assert_weighted_by_priors(student, X, np.array([1 - 1e-15, 1e-15]), means, np.eye(1))


@pytest.mark.exercise("gaussian_posterior", points=1)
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
    args = X, priors, means, cov
    assert_close(student.gaussian_posterior(*args), reference.gaussian_posterior(*args))

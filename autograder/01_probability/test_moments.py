import numpy as np
import pytest

from chalkgrad.checks import assert_close

BUILDS_ON = {
    "variance": ["expectation"],
    "conditional_expectation": ["marginal", "conditional", "expectation"],
    "covariance_matrix": ["expectation", "variance"],
}

# On a square table the wrong axis gives wrong numbers, which say more than an error about shapes does.
SHAPES = [(4, 4), (3, 5), (6, 2)]
SINGLE_LINES = [(1, 3), (3, 1)]
# A small constant in a denominator is charged for once, by the check whose denominator is small too.
# This is the room that 1e-6 needs beside the smallest ordinary row.
ROUGHLY = 4e-5


def distribution(rng, shape, zeros=()):
    """Uneven probabilities, none of them tiny, with exact zeros at the given indices."""
    weights = rng.uniform(0.3, 1, size=shape) ** 2
    for index in zeros:
        weights[index] = 0
    return weights / weights.sum()


def with_a_rare_row(rng):
    joint = distribution(rng, (4, 3), [np.s_[1, :]])
    joint[1] = distribution(rng, 3) * rng.uniform(1, 2) * 1e-3
    return joint / joint.sum()


def variables(rng):
    return (rng.normal(1, 4, size=7), distribution(rng, 7)), (rng.uniform(-9, -1, size=3), distribution(rng, 3))


def with_repeated_values(rng):
    return rng.uniform([1, 4, 7], [3, 6, 9])[[0, 1, 0, 2, 1]], distribution(rng, 5)


def with_impossible_values(rng):
    return (rng.normal(1, 4, size=5), distribution(rng, 5, [0, 3])), (rng.uniform(2, 5, size=3), np.eye(3)[1])


def assert_row_means(student, reference, rng, tables):
    for joint in tables:
        args = joint, rng.normal(1, 4, size=joint.shape[1])
        got, expected = student.conditional_expectation(*args), reference.conditional_expectation(*args)
        assert_close(got, expected, f"for shape {joint.shape}", rtol=ROUGHLY)


@pytest.mark.exercise("expectation", points=0.5)
def test_expectation(student, reference, rng):
    """Weights each value by its probability."""
    for args in variables(rng):
        assert_close(student.expectation(*args), reference.expectation(*args))


@pytest.mark.exercise("expectation", points=0.25)
def test_expectation_repeats(student, reference, rng):
    """Counts a repeated value each time that it is listed."""
    args = with_repeated_values(rng)
    assert_close(student.expectation(*args), reference.expectation(*args))


@pytest.mark.exercise("expectation", points=0.25)
def test_expectation_zeros(student, reference, rng):
    """Is right when some probabilities are 0."""
    for args in with_impossible_values(rng):
        assert_close(student.expectation(*args), reference.expectation(*args))


@pytest.mark.exercise("variance", points=1.5)
def test_variance_values(student, reference, rng):
    """Gives the expected squared distance from the mean."""
    for args in variables(rng):
        assert_close(student.variance(*args), reference.variance(*args))


@pytest.mark.exercise("variance", points=0.25)
def test_variance_repeats(student, reference, rng):
    """Counts a repeated value each time that it is listed."""
    args = with_repeated_values(rng)
    assert_close(student.variance(*args), reference.variance(*args))


@pytest.mark.exercise("variance", points=0.25)
def test_variance_zeros(student, reference, rng):
    """Is right when some probabilities are 0, and gives 0 for a certain value."""
    for args in with_impossible_values(rng):
        assert_close(student.variance(*args), reference.variance(*args))


@pytest.mark.exercise("variance", points=1)
def test_variance_at_a_large_mean(student, reference, rng):
    """Stays accurate when the mean is 1e8 and the variance is about 1."""
    # Halving is exact, so every way to write E[X^2] - E[X]^2 rounds alike on the coin and gets the same advice.
    coin = 1e8 + np.array([0, rng.uniform(1.1, 1.9)]), np.array([0.5, 0.5])
    for args in (coin, (1e8 + rng.permutation(6) * rng.uniform(0.5, 0.8), distribution(rng, 6))):
        assert_close(student.variance(*args), reference.variance(*args), rtol=1e-5)
    args = np.pad(coin[0], 1), np.pad(coin[1], 1, constant_values=1e-30)
    assert_close(student.variance(*args), reference.variance(*args), "with distant, very unlikely values", rtol=1e-5)


@pytest.mark.exercise("conditional_expectation", points=1.25)
def test_conditional_expectation(student, reference, rng):
    """Gives the mean of Y within each row, for square, wide and tall tables."""
    assert_row_means(student, reference, rng, [distribution(rng, shape) for shape in SHAPES])


@pytest.mark.exercise("conditional_expectation", points=0.25)
def test_conditional_expectation_single_line(student, reference, rng):
    """Gives a vector for a table with a single row or column."""
    assert_row_means(student, reference, rng, [distribution(rng, shape) for shape in SINGLE_LINES])


@pytest.mark.exercise("conditional_expectation", points=0.25)
def test_conditional_expectation_zeros(student, reference, rng):
    """Is right when some entries are 0."""
    assert_row_means(student, reference, rng, [distribution(rng, (3, 4), [(0, 0), (2, 3), np.s_[:, 1]])])


@pytest.mark.exercise("conditional_expectation", points=0.25)
def test_conditional_expectation_rare_row(student, reference, rng):
    """Is right for a row whose sum is small."""
    assert_row_means(student, reference, rng, [with_a_rare_row(rng)])


def cloud(rng, rows, columns, zeros=()):
    """(points, probs). The coordinates are correlated, and have means and scales of their own."""
    points = rng.normal(size=(rows, columns)) @ rng.normal(size=(columns, columns)) + rng.uniform(1, 4, size=columns)
    return points, distribution(rng, rows, zeros)


@pytest.mark.exercise("covariance_matrix", points=2)
def test_covariance_values(student, reference, rng):
    """Gives the (D, D) covariance of points with unequal probabilities."""
    for args in (cloud(rng, 7, 3), cloud(rng, 4, 4), cloud(rng, 3, 5)):
        assert_close(student.covariance_matrix(*args), reference.covariance_matrix(*args))


@pytest.mark.exercise("covariance_matrix", points=0.5)
def test_covariance_one_dimension(student, reference, rng):
    """Gives a (1, 1) matrix in one dimension."""
    args = cloud(rng, 5, 1)
    assert_close(student.covariance_matrix(*args), reference.covariance_matrix(*args))


@pytest.mark.exercise("covariance_matrix", points=0.25)
def test_covariance_zeros(student, reference, rng):
    """Is right with points of probability 0."""
    args = cloud(rng, 6, 2, [0, 3])
    assert_close(student.covariance_matrix(*args), reference.covariance_matrix(*args))


@pytest.mark.exercise("covariance_matrix", points=0.25)
def test_covariance_one_point(student, reference, rng):
    """Gives zeros for a single point, and not for two."""
    for args in (cloud(rng, 1, 3), cloud(rng, 2, 3)):
        assert_close(student.covariance_matrix(*args), reference.covariance_matrix(*args))

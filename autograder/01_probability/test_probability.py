import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close

# On a square table the wrong axis gives wrong numbers, which say more than an error about shapes does.
SHAPES = [(4, 4), (3, 5), (6, 2), (1, 3), (3, 1)]


def distribution(rng, shape, zeros=()):
    """Uneven probabilities, none of them tiny, with exact zeros at the given indices."""
    weights = rng.uniform(0.3, 1, size=shape) ** 2
    for index in zeros:
        weights[index] = 0
    return weights / weights.sum()


def variables(rng):
    """Values and their probabilities: ordinary, with repeats and an impossible value, and certain."""
    yield rng.normal(1, 4, size=7), distribution(rng, 7)
    yield rng.uniform(-9, -1, size=3)[[0, 1, 0, 2, 1]], distribution(rng, 5, [3])
    yield rng.uniform(2, 5, size=1), np.ones(1)


@pytest.mark.exercise("marginal", points=2)
def test_marginal(student, reference, rng):
    """Gives the distribution of the row variable for axis 0, and of the column variable for axis 1."""
    empty_lines = distribution(rng, (3, 4), [np.s_[2, :], np.s_[:, 1]])
    for joint in (*(distribution(rng, shape) for shape in SHAPES), empty_lines):
        for axis in (0, 1):
            case = f"for shape {joint.shape} and axis {axis}"
            assert_close(student.marginal(joint, axis=axis), reference.marginal(joint, axis), case)


@pytest.mark.exercise("conditional", points=2)
def test_conditional_values(student, reference, rng):
    """Gives P(Y=j | X=i) at [i, j], for square, wide and tall tables."""
    for shape in SHAPES:
        joint = distribution(rng, shape)
        assert_close(student.conditional(joint), reference.conditional(joint), f"for shape {shape}")


@pytest.mark.exercise("conditional", points=1)
def test_conditional_on_rare_rows(student, reference, rng):
    """Is right when some entries are 0, and for a row whose sum is small."""
    joint = distribution(rng, (3, 5), [(0, 1), np.s_[:, 4], np.s_[1, :]])
    joint[1, :3] = distribution(rng, 3) * rng.uniform(1, 2) * 1e-3
    joint /= joint.sum()
    assert_close(student.conditional(joint), reference.conditional(joint), rtol=1e-4)


@pytest.mark.exercise("posterior", points=2)
def test_posterior_values(student, reference, rng):
    """Applies Bayes' rule to any number of hypotheses, with probabilities or densities as the likelihood."""
    for size, largest in ((5, 1), (2, 1), (7, 6), (1, 1)):
        args = distribution(rng, size), rng.uniform(0.1, largest, size=size)
        assert_close(student.posterior(*args), reference.posterior(*args), f"for {size} hypotheses")


@pytest.mark.exercise("posterior", points=1)
def test_posterior_extremes(student, reference, rng):
    """Gives 0 to a hypothesis whose prior or likelihood is 0, and is right when the evidence is tiny."""
    prior, likelihood = distribution(rng, 6, [1]), distribution(rng, 6, [4])
    for scale in (1, rng.uniform(1, 2) * 1e-100 / (prior @ likelihood)):
        assert_close(student.posterior(prior, scale * likelihood), reference.posterior(prior, scale * likelihood))


def independent(rng, rows, columns):
    return np.outer(distribution(rng, rows), distribution(rng, columns))


def nudged(rng, size):
    """An independent table with one cell moved by `size`, and others by at most half that to keep the marginals."""
    # The moved cells are small enough that the relative tolerance of np.allclose cannot change a verdict.
    rows = np.append(1, min(1, 1e3 * abs(size)) * rng.uniform(1, 2, size=3))
    nudge = size * np.outer([0, -0.5, 1, -0.5], [0, -0.5, -0.5, 1, 0])
    return np.outer(rows / rows.sum(), distribution(rng, 5)) + nudge


def assert_verdicts(student, cases):
    # A single True or False says little about the slip, so every case is asked before any is judged.
    verdicts = [student.is_independent(joint, **options) for _, joint, options, _ in cases]
    for verdict, (case, _, _, expected) in zip(verdicts, cases):
        assert as_array(verdict, (), f"for {case}") == expected, f"for {case}: expected {expected}, got {verdict}"


@pytest.mark.exercise("is_independent", points=2)
def test_independence(student, rng):
    """Tells independent tables from dependent ones, also when they have zeros or no correlation."""
    empty_lines = np.outer(distribution(rng, 3, [0]), distribution(rng, 4, [2]))
    side = rng.uniform(0.2, 0.4)
    uncorrelated = np.array([[0, side], [1 - 2 * side, 0], [0, side]])
    cases = [(f"an independent table of shape {shape}", independent(rng, *shape), {}, True) for shape in SHAPES]
    cases += [
        ("an independent table with an empty row and column", empty_lines, {}, True),
        ("a variable and its copy", np.diag(distribution(rng, 3)), {}, False),
        ("a dependent table whose first row and column fit", nudged(rng, 0.002), {}, False),
        ("dependent variables with a covariance of 0", uncorrelated, {}, False),
    ]
    assert_verdicts(student, cases)


@pytest.mark.exercise("is_independent", points=1)
def test_independence_tolerance(student, rng):
    """Allows each entry an absolute error of tol in either direction, and 1e-9 by default."""
    cases = []
    for tol, options in ((1e-9, {}), (1e-3, {"tol": 1e-3}), (1e-12, {"tol": 1e-12})):
        for share in (0.8, -0.8, 1.3, -1.3):
            case = f"a table whose worst entry is off by {share * tol:.2g}, with tol = {tol:g}"
            cases.append((case, nudged(rng, share * tol), options, abs(share) < 1))
    joint = np.outer([0.48, 0.48, 0.04], [0.05, 0.475, 0.475])
    joint -= joint[2, 0] * np.outer([-0.5, -0.5, 1], [1, -0.5, -0.5])
    cases.append(("a table whose worst entry is 0 and off by 0.002, with tol = 0.0015", joint, {"tol": 0.0015}, False))
    assert_verdicts(student, cases)


@pytest.mark.exercise("expectation", points=1)
def test_expectation(student, reference, rng):
    """Weights each value by its probability."""
    for args in variables(rng):
        assert_close(student.expectation(*args), reference.expectation(*args))


@pytest.mark.exercise("variance", points=2)
def test_variance_values(student, reference, rng):
    """Gives the expected squared distance from the mean, which is 0 for a certain value."""
    for args in variables(rng):
        assert_close(student.variance(*args), reference.variance(*args))


@pytest.mark.exercise("variance", points=1)
def test_variance_at_a_large_mean(student, reference, rng):
    """Stays accurate when the mean is 1e8 and the variance is about 1."""
    # Halving is exact, so every way to write E[X^2] - E[X]^2 rounds alike on the coin and gets the same advice.
    coin = 1e8 + np.array([0, rng.uniform(1.1, 1.9)]), np.array([0.5, 0.5])
    for args in (coin, (1e8 + rng.permutation(6) * rng.uniform(0.5, 0.8), distribution(rng, 6))):
        assert_close(student.variance(*args), reference.variance(*args), rtol=1e-5)
    args = np.pad(coin[0], 1), np.pad(coin[1], 1)
    assert_close(student.variance(*args), reference.variance(*args), "with distant values of probability 0", rtol=1e-5)


@pytest.mark.exercise("conditional_expectation", points=2)
def test_conditional_expectation(student, reference, rng):
    """Gives the mean of Y within each row, for square, wide and tall tables, also with zeros or a rare row."""
    with_zeros = distribution(rng, (3, 4), [(0, 0), (2, 3), np.s_[:, 1]])
    rare_row = distribution(rng, (4, 3), [np.s_[1, :]])
    rare_row[1] = distribution(rng, 3) * rng.uniform(1, 2) * 1e-3
    rare_row /= rare_row.sum()
    for joint in (*(distribution(rng, shape) for shape in SHAPES), with_zeros, rare_row):
        args = joint, rng.normal(1, 4, size=joint.shape[1])
        case = f"for shape {joint.shape}"
        assert_close(student.conditional_expectation(*args), reference.conditional_expectation(*args), case, rtol=1e-4)


def cloud(rng, rows, columns):
    """Points whose coordinates are correlated, and have means and scales of their own."""
    return rng.normal(size=(rows, columns)) @ rng.normal(size=(columns, columns)) + rng.uniform(1, 4, size=columns)


@pytest.mark.exercise("covariance_matrix", points=2)
def test_covariance_values(student, reference, rng):
    """Gives the (D, D) covariance of points with unequal probabilities."""
    for rows, columns in ((7, 3), (4, 4), (3, 5)):
        args = cloud(rng, rows, columns), distribution(rng, rows)
        assert_close(student.covariance_matrix(*args), reference.covariance_matrix(*args))


@pytest.mark.exercise("covariance_matrix", points=1)
def test_covariance_edge_cases(student, reference, rng):
    """Is right in one dimension, with points of probability 0, and for a single point."""
    for rows, columns, zeros in ((5, 1, []), (6, 2, [0, 3]), (1, 3, [])):
        args = cloud(rng, rows, columns), distribution(rng, rows, zeros)
        case = f"for points of shape {(rows, columns)}"
        assert_close(student.covariance_matrix(*args), reference.covariance_matrix(*args), case)

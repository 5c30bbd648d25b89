import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close

BUILDS_ON = {
    "conditional": ["marginal"],
    "posterior": ["marginal", "conditional"],
    "is_independent": ["marginal", "conditional"],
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


def assert_marginals(student, reference, tables):
    for joint in tables:
        for axis in (0, 1):
            case = f"for shape {joint.shape} and axis {axis}"
            assert_close(student.marginal(joint, axis=axis), reference.marginal(joint, axis), case)


def assert_conditionals(student, reference, tables):
    for joint in tables:
        assert_close(student.conditional(joint), reference.conditional(joint), f"for shape {joint.shape}", rtol=ROUGHLY)


@pytest.mark.exercise("marginal", points=1.5)
def test_marginal(student, reference, rng):
    """Gives the distribution of the row variable for axis 0, and of the column variable for axis 1."""
    assert_marginals(student, reference, [distribution(rng, shape) for shape in SHAPES])


@pytest.mark.exercise("marginal", points=0.25)
def test_marginal_single_line(student, reference, rng):
    """Gives a vector for a table with a single row or column."""
    assert_marginals(student, reference, [distribution(rng, shape) for shape in SINGLE_LINES])


@pytest.mark.exercise("marginal", points=0.25)
def test_marginal_zeros(student, reference, rng):
    """Keeps an entry for an outcome of probability 0."""
    assert_marginals(student, reference, [distribution(rng, (3, 4), [np.s_[2, :], np.s_[:, 1]])])


@pytest.mark.exercise("conditional", points=2)
def test_conditional_values(student, reference, rng):
    """Gives P(Y=j | X=i) at [i, j], for square, wide and tall tables."""
    assert_conditionals(student, reference, [distribution(rng, shape) for shape in SHAPES])


@pytest.mark.exercise("conditional", points=0.25)
def test_conditional_single_line(student, reference, rng):
    """Gives a table for a table with a single row or column."""
    assert_conditionals(student, reference, [distribution(rng, shape) for shape in SINGLE_LINES])


@pytest.mark.exercise("conditional", points=0.25)
def test_conditional_zeros(student, reference, rng):
    """Is right when some entries are 0."""
    assert_conditionals(student, reference, [distribution(rng, (3, 4), [(0, 0), (2, 3), np.s_[:, 1]])])


@pytest.mark.exercise("conditional", points=0.5)
def test_conditional_on_rare_rows(student, reference, rng):
    """Is right for a row whose sum is small."""
    assert_conditionals(student, reference, [with_a_rare_row(rng)])


@pytest.mark.exercise("posterior", points=2)
def test_posterior_values(student, reference, rng):
    """Applies Bayes' rule to two or more hypotheses, with probabilities or densities as the likelihood."""
    for size, largest in ((5, 1), (2, 1), (7, 6)):
        args = distribution(rng, size), rng.uniform(0.1, largest, size=size)
        assert_close(student.posterior(*args), reference.posterior(*args), f"for {size} hypotheses", rtol=ROUGHLY)


@pytest.mark.exercise("posterior", points=0.5)
def test_posterior_zeros(student, reference, rng):
    """Gives 0 to a hypothesis whose prior or likelihood is 0."""
    args = distribution(rng, 6, [1]), distribution(rng, 6, [4])
    assert_close(student.posterior(*args), reference.posterior(*args), rtol=ROUGHLY)


@pytest.mark.exercise("posterior", points=0.5)
def test_posterior_tiny_evidence(student, reference, rng):
    """Is right when the evidence is tiny."""
    prior, likelihood = distribution(rng, 6), distribution(rng, 6)
    args = prior, likelihood * rng.uniform(1, 2) * 1e-100 / (prior @ likelihood)
    assert_close(student.posterior(*args), reference.posterior(*args))


def independent(rng, rows, columns):
    """The factor stands for rounding, so that the table never equals the product of its marginals exactly."""
    return np.outer(distribution(rng, rows), distribution(rng, columns)) * (1 + 1e-14)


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


@pytest.mark.exercise("is_independent", points=1.25)
def test_independence(student, rng):
    """Tells independent tables from dependent ones, also when they have no correlation."""
    side = rng.uniform(0.2, 0.3)
    uncorrelated = np.array([[0.05, side], [0.85 - 2 * side, 0.05], [0.05, side]])
    cases = [(f"an independent table of shape {shape}", independent(rng, *shape), {}, True) for shape in SHAPES]
    cases += [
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
    assert_verdicts(student, cases)


@pytest.mark.exercise("is_independent", points=0.5)
def test_independence_zeros(student, rng):
    """Is right when entries, or whole rows and columns, are 0."""
    empty_lines = np.insert(np.insert(independent(rng, 2, 3), 0, 0, axis=0), 2, 0, axis=1)
    joint = np.outer([0.48, 0.48, 0.04], [0.05, 0.475, 0.475])
    joint -= joint[2, 0] * np.outer([-0.5, -0.5, 1], [1, -0.5, -0.5])
    cases = [
        ("an independent table with an empty row and column", empty_lines, {}, True),
        ("a variable and its copy", np.diag(distribution(rng, 3)), {}, False),
        ("a table whose worst entry is 0 and off by 0.002, with tol = 0.0015", joint, {"tol": 0.0015}, False),
    ]
    assert_verdicts(student, cases)


@pytest.mark.exercise("is_independent", points=0.25)
def test_independence_single_line(student, rng):
    """Calls a table with a single row or column independent, unlike a dependent one."""
    cases = [(f"a table of shape {shape}", independent(rng, *shape), {}, True) for shape in SINGLE_LINES]
    assert_verdicts(student, [*cases, ("a dependent table", nudged(rng, 0.002), {}, False)])

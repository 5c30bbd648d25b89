import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close


def distribution(rng, shape, zeros=()):
    """Uneven probabilities, none of them tiny, with exact zeros at the given indices."""
    weights = rng.uniform(0.3, 1, size=shape) ** 2
    for index in zeros:
        weights[index] = 0
    return weights / weights.sum()


def pair(rng, size):
    """A truth and a model that lean opposite ways, so that their order matters."""
    lean = np.linspace(1, 3, size)
    p, q = distribution(rng, size) * lean**4, distribution(rng, size) / lean
    return p / p.sum(), q / q.sum()


def pairs_with_impossible_outcomes(rng):
    yield "p is 0 and q is not", distribution(rng, 6, [0, 3]), distribution(rng, 6)
    yield "p and q are both 0", distribution(rng, 7, [1, 2, 6]), distribution(rng, 7, [1, 6])
    yield "p is certain", np.array([0.0, 0, 1, 0]), distribution(rng, 4, [1])


def pairs_with_a_surprised_model(rng):
    q = distribution(rng, 5, [3])
    tiny = np.eye(5)[3] * 10 ** -rng.uniform(60, 100)
    yield "q is 0 and p is not", distribution(rng, 5), q
    yield "p and q are 0 in different places", distribution(rng, 5, [0, 4]), q
    yield "q is tiny", distribution(rng, 5), q + tiny
    yield "q is 0 and p is tiny", distribution(rng, 5, [3]) + tiny, q


@pytest.mark.exercise("information", points=1)
def test_information_in_nats(student, reference, rng):
    """Gives nats by default, for a number, a vector and a matrix, and for probabilities that are 1, tiny or 0."""
    ends = np.array([1, 10 ** -rng.uniform(60, 100), 0])
    for p in (rng.uniform(0.05, 0.95, size=6), rng.uniform(0.05, 0.95, size=(2, 5)), rng.uniform(0.1, 0.3), ends):
        assert_close(student.information(p), reference.information(p))


@pytest.mark.exercise("information", points=1)
def test_information_in_other_bases(student, reference, rng):
    """Uses the base that it is given."""
    p = rng.uniform(0.05, 0.9, size=6)
    for base in (2, 10, rng.uniform(3, 8)):
        assert_close(student.information(p, base=base), reference.information(p, base), f"in base {base:.3g}")


@pytest.mark.exercise("entropy", points=1)
def test_entropy_in_nats(student, reference, rng):
    """Gives the entropy, in nats by default."""
    for p in (distribution(rng, 7), distribution(rng, 2), np.full(5, 0.2), np.ones(1)):
        assert_close(student.entropy(p), reference.entropy(p), atol=1e-7)


@pytest.mark.exercise("entropy", points=1)
def test_entropy_in_other_bases(student, reference, rng):
    """Uses the base that it is given."""
    p = distribution(rng, 6)
    for base in (2, 10, rng.uniform(3, 8)):
        assert_close(student.entropy(p, base=base), reference.entropy(p, base), f"in base {base:.3g}")


@pytest.mark.exercise("entropy", points=1)
def test_entropy_with_zeros(student, reference, rng):
    """Counts nothing for an outcome of probability 0, and still counts a rare one."""
    rare = 10 ** -rng.uniform(5, 6)
    for p in (distribution(rng, 7, [0, 2, 6]), np.array([0.0, 1, 0]), np.array([rare, 0, 1 - rare])):
        assert_close(student.entropy(p), reference.entropy(p), atol=1e-7)


@pytest.mark.exercise("cross_entropy", points=1)
def test_cross_entropy_values(student, reference, rng):
    """Gives the average under p of the information in q."""
    for p, q in (pair(rng, 7), pair(rng, 2), [distribution(rng, 4)] * 2):
        assert_close(student.cross_entropy(p, q), reference.cross_entropy(p, q))


@pytest.mark.exercise("cross_entropy", points=1)
def test_cross_entropy_where_p_is_zero(student, reference, rng):
    """Counts nothing where p is 0, whatever q is there."""
    for case, p, q in pairs_with_impossible_outcomes(rng):
        assert_close(student.cross_entropy(p, q), reference.cross_entropy(p, q), f"where {case}")


@pytest.mark.exercise("cross_entropy", points=1)
def test_cross_entropy_where_q_is_zero(student, reference, rng):
    """Is inf where q = 0 < p, and finite and right where q is only tiny."""
    for case, p, q in pairs_with_a_surprised_model(rng):
        assert_close(student.cross_entropy(p, q), reference.cross_entropy(p, q), f"where {case}")


@pytest.mark.exercise("kl_divergence", points=1)
def test_kl_values(student, reference, rng):
    """Gives KL(p || q), which is 0 when the two are equal."""
    for p, q in (pair(rng, 7), pair(rng, 2), [distribution(rng, 4)] * 2):
        assert_close(student.kl_divergence(p, q), reference.kl_divergence(p, q), atol=1e-7)


@pytest.mark.exercise("kl_divergence", points=1)
def test_kl_where_p_is_zero(student, reference, rng):
    """Counts nothing where p is 0, whatever q is there."""
    for case, p, q in pairs_with_impossible_outcomes(rng):
        assert_close(student.kl_divergence(p, q), reference.kl_divergence(p, q), f"where {case}", atol=1e-7)


@pytest.mark.exercise("kl_divergence", points=1)
def test_kl_where_q_is_zero(student, reference, rng):
    """Is inf where q = 0 < p, and finite and right where q is only tiny."""
    for case, p, q in pairs_with_a_surprised_model(rng):
        assert_close(student.kl_divergence(p, q), reference.kl_divergence(p, q), f"where {case}")


@pytest.mark.exercise("mutual_information", points=2)
def test_mutual_information_values(student, reference, rng):
    """Gives the mutual information of square, wide and tall tables, and 0 for independent variables."""
    tables = [distribution(rng, shape) for shape in ((4, 4), (3, 5), (6, 2), (1, 3))]
    for joint in (*tables, np.outer(distribution(rng, 3), distribution(rng, 4))):
        assert_close(student.mutual_information(joint), reference.mutual_information(joint), atol=1e-7)


@pytest.mark.exercise("mutual_information", points=1)
def test_mutual_information_with_zeros(student, reference, rng):
    """Is right when cells, whole rows and whole columns are 0."""
    scattered = distribution(rng, (3, 4), [(0, 0), (1, 2), (2, 1)])
    empty_lines = distribution(rng, (4, 5), [np.s_[1, :], np.s_[:, 3], (0, 0)])
    for joint in (scattered, empty_lines, np.diag(distribution(rng, 3))):
        assert_close(student.mutual_information(joint), reference.mutual_information(joint), atol=1e-7)


@pytest.mark.exercise("gaussian_entropy", points=1)
def test_gaussian_entropy(student, reference, rng):
    """Gives the differential entropy of wide Gaussians, and of narrow ones, for which it is negative."""
    for var in (rng.uniform(2, 9), rng.uniform(0.001, 0.03), 10 ** rng.uniform(3, 6), 10 ** -rng.uniform(10, 14)):
        assert_close(student.gaussian_entropy(var), reference.gaussian_entropy(var), f"with var = {var:.3g}")


@pytest.mark.exercise("gaussian_kl", points=1)
def test_gaussian_kl_equal_variances(student, reference, rng):
    """Is right when only the means differ."""
    for var in (rng.uniform(2, 5), rng.uniform(0.1, 0.5)):
        low, high = rng.uniform(-3, -1.5), rng.uniform(0.5, 1.2)
        for args in ((low, var, high, var), (high, var, low, var), (low, var, low, var)):
            assert_close(student.gaussian_kl(*args), reference.gaussian_kl(*args))


@pytest.mark.exercise("gaussian_kl", points=2)
def test_gaussian_kl_values(student, reference, rng):
    """Gives KL(p || q) when the variances differ too, whichever is the larger."""
    narrow, wide = (rng.uniform(-3, -1.5), rng.uniform(0.2, 0.6)), (rng.uniform(0.5, 1.2), rng.uniform(2, 5))
    for args in (narrow + wide, wide + narrow, (wide[0], narrow[1], *wide)):
        assert_close(student.gaussian_kl(*args), reference.gaussian_kl(*args))


def assert_maximises(student, reference, values, position):
    """`position` places the mean between the smallest value (0) and the largest (1)."""
    spread = np.ptp(values)
    mean = float(values.min() + position * spread)
    case = f"for {len(values)} values from {values.min():.6g} to {values.max():.6g} and a mean of {mean:.6g}"
    p = as_array(student.max_entropy(values, mean), values.shape, case)
    assert p.min() > -1e-12, f"{case}, you give a probability of {p.min():.3g}"
    assert abs(p.sum() - 1) <= 1e-6, f"{case}, your probabilities sum to {p.sum():.8g}"
    p = p / p.sum()
    reached = float(p @ values)
    assert abs(reached - mean) <= 1e-4 * spread, f"{case}, your distribution has a mean of {reached:.8g}"
    # Comparing at the mean that was reached keeps a permitted error in the mean from counting as lost entropy.
    shortfall = reference.entropy(reference.max_entropy(values, reached)) - reference.entropy(p)
    assert shortfall <= 1e-4, f"{case}, another distribution with your mean has {shortfall:.2g} nats more entropy"


def uneven_values(rng, size, low, high):
    """Shuffled values from `low` to `high`, with gaps that widen."""
    steps = np.cumsum(rng.uniform(0.8, 1.2, size=size) * np.linspace(1, 2.5, size))
    return rng.permutation(low + (high - low) * (steps - steps[0]) / np.ptp(steps))


@pytest.mark.exercise("max_entropy", points=2)
def test_max_entropy_values(student, reference, rng):
    """Finds the distribution for means on either side of the values' average, and for the average itself."""
    assert_maximises(student, reference, np.arange(1.0, 7.0), rng.uniform(0.62, 0.72))
    assert_maximises(student, reference, uneven_values(rng, 7, -2, 3), rng.uniform(0.22, 0.3))
    assert_maximises(student, reference, uneven_values(rng, 4, -4, -1), rng.uniform(0.6, 0.7))
    assert_maximises(student, reference, np.array([2.5, -1.0]), rng.uniform(0.25, 0.4))
    assert_maximises(student, reference, np.arange(-2.0, 3.0), 0.5)


@pytest.mark.exercise("max_entropy", points=1)
def test_max_entropy_near_the_ends(student, reference, rng):
    """Finds the distribution when the mean is near the smallest or the largest value, and the values cluster."""
    # A mean beyond the cluster needs a large multiplier, and one across the gap makes Newton's method overshoot.
    values = rng.permutation([0, *rng.uniform(0.08, 0.16, size=10), 1])
    for sign in (1, -1):
        for position in (rng.uniform(0.051, 0.055), rng.uniform(0.93, 0.949)):
            assert_maximises(student, reference, sign * values, position if sign > 0 else 1 - position)


@pytest.mark.exercise("max_entropy", points=1)
def test_max_entropy_shifted_values(student, reference, rng):
    """Finds the distribution for values away from 0, whether close together or far apart."""
    assert_maximises(student, reference, uneven_values(rng, 5, 7, 10), rng.uniform(0.8, 0.85))
    assert_maximises(student, reference, uneven_values(rng, 5, -10, -8), rng.uniform(0.15, 0.25))
    assert_maximises(student, reference, uneven_values(rng, 8, -9, 10), rng.uniform(0.6, 0.7))

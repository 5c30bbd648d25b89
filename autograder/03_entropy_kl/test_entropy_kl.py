import numpy as np
import pytest

from chalkgrad.checks import assert_close

BUILDS_ON = {
    "entropy": ["information"],
    "cross_entropy": ["information", "entropy"],
    "kl_divergence": ["information", "entropy", "cross_entropy"],
    "mutual_information": ["information", "entropy", "cross_entropy", "kl_divergence"],
    "gaussian_entropy": ["information"],
    "gaussian_kl": ["gaussian_entropy"],
}

# A small constant inside a log is charged for by the checks on zeros and tiny values, and not by the others too.
# The room is too small for a rounded result.
ROUGHLY = {"atol": 2e-6}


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


def pairs_with_zeros(rng):
    yield "p is 0 and q is not", distribution(rng, 6, [0, 3]), distribution(rng, 6)
    yield "p and q are both 0", distribution(rng, 7, [1, 2, 6]), distribution(rng, 7, [1, 6])
    yield "p is certain", np.array([0.0, 0, 1, 0]), distribution(rng, 4, [1])
    q = distribution(rng, 5, [3])
    yield "q is 0 and p is not", distribution(rng, 5), q
    yield "p and q are 0 in different places", distribution(rng, 5, [0, 4]), q
    yield "q is 0 and p is tiny", with_a_tiny_entry(rng), q


def with_a_tiny_entry(rng):
    return distribution(rng, 5, [3]) + np.eye(5)[3] * 10 ** -rng.uniform(60, 100)


@pytest.mark.exercise("information", points=0.5)
def test_information_in_nats(student, reference, rng):
    """Gives nats by default, for each entry of a vector."""
    p = rng.uniform(0.05, 0.95, size=6)
    assert_close(student.information(p), reference.information(p), **ROUGHLY)


@pytest.mark.exercise("information", points=0.5)
def test_information_in_other_bases(student, reference, rng):
    """Uses the base that it is given."""
    p = rng.uniform(0.05, 0.9, size=6)
    for base in (2, 10, rng.uniform(3, 8)):
        assert_close(
            student.information(p, base=base), reference.information(p, base), f"in base {base:.3g}", **ROUGHLY
        )


@pytest.mark.exercise("information", points=0.25)
def test_information_of_a_number(student, reference, rng):
    """Takes a plain number."""
    p = rng.uniform(0.1, 0.3)
    assert_close(student.information(p), reference.information(p), **ROUGHLY)


@pytest.mark.exercise("information", points=0.25)
def test_information_of_a_matrix(student, reference, rng):
    """Takes a matrix."""
    p = rng.uniform(0.05, 0.95, size=(2, 5))
    assert_close(student.information(p), reference.information(p), **ROUGHLY)


@pytest.mark.exercise("information", points=0.25)
def test_information_of_zero(student, reference, rng):
    """Gives 0 for a certain event, and inf for an impossible one."""
    p = np.array([1, rng.uniform(0.1, 0.9), 0])
    assert_close(student.information(p), reference.information(p))


@pytest.mark.exercise("information", points=0.25)
def test_information_of_tiny_values(student, reference, rng):
    """Is right for a tiny probability, with no constant added to it."""
    p = 10 ** -rng.uniform(60, 100, size=2)
    assert_close(student.information(p), reference.information(p))


@pytest.mark.exercise("entropy", points=1.25)
def test_entropy_in_nats(student, reference, rng):
    """Gives the entropy, in nats by default."""
    for p in (distribution(rng, 7), distribution(rng, 2), np.full(5, 0.2)):
        assert_close(student.entropy(p), reference.entropy(p), **ROUGHLY)


@pytest.mark.exercise("entropy", points=1)
def test_entropy_in_other_bases(student, reference, rng):
    """Uses the base that it is given."""
    p = distribution(rng, 6)
    for base in (2, 10, rng.uniform(3, 8)):
        assert_close(student.entropy(p, base=base), reference.entropy(p, base), f"in base {base:.3g}", **ROUGHLY)


@pytest.mark.exercise("entropy", points=0.5)
def test_entropy_with_zeros(student, reference, rng):
    """Counts nothing for an outcome of probability 0."""
    for p in (distribution(rng, 7, [0, 2, 6]), np.array([0.0, 1, 0])):
        assert_close(student.entropy(p), reference.entropy(p), **ROUGHLY)


@pytest.mark.exercise("entropy", points=0.25)
def test_entropy_with_a_rare_outcome(student, reference, rng):
    """Counts a rare outcome, with no constant added to its probability."""
    rare = 10 ** -rng.uniform(5, 6)
    for p in (np.array([rare, 1 - rare]), np.append(distribution(rng, 6) * (1 - rare), rare)):
        assert_close(student.entropy(p), reference.entropy(p), atol=1e-7)


@pytest.mark.exercise("cross_entropy", points=1.75)
def test_cross_entropy_values(student, reference, rng):
    """Gives the average under p of the information in q."""
    for args in (pair(rng, 7), pair(rng, 2), [distribution(rng, 4)] * 2):
        assert_close(student.cross_entropy(*args), reference.cross_entropy(*args), **ROUGHLY)


@pytest.mark.exercise("cross_entropy", points=1)
def test_cross_entropy_with_zeros(student, reference, rng):
    """Counts nothing where p is 0, and is inf where q = 0 < p, with no constant added to hide that."""
    for case, p, q in pairs_with_zeros(rng):
        assert_close(student.cross_entropy(p, q), reference.cross_entropy(p, q), f"where {case}", atol=1e-7)


@pytest.mark.exercise("cross_entropy", points=0.25)
def test_cross_entropy_tiny_q(student, reference, rng):
    """Is finite and right where q is tiny, with no constant added to it."""
    args = distribution(rng, 5), with_a_tiny_entry(rng)
    assert_close(student.cross_entropy(*args), reference.cross_entropy(*args), "where an entry of q is below 1e-60")


@pytest.mark.exercise("kl_divergence", points=1.75)
def test_kl_values(student, reference, rng):
    """Gives KL(p || q), which is 0 when the two are equal."""
    for args in (pair(rng, 7), pair(rng, 2), [distribution(rng, 4)] * 2):
        assert_close(student.kl_divergence(*args), reference.kl_divergence(*args), **ROUGHLY)


@pytest.mark.exercise("kl_divergence", points=1)
def test_kl_with_zeros(student, reference, rng):
    """Counts nothing where p is 0, and is inf where q = 0 < p, with no constant added to hide that."""
    for case, p, q in pairs_with_zeros(rng):
        assert_close(student.kl_divergence(p, q), reference.kl_divergence(p, q), f"where {case}", atol=1e-7)


@pytest.mark.exercise("kl_divergence", points=0.25)
def test_kl_tiny_q(student, reference, rng):
    """Is finite and right where q is tiny, with no constant added to it."""
    args = distribution(rng, 5), with_a_tiny_entry(rng)
    assert_close(student.kl_divergence(*args), reference.kl_divergence(*args), "where an entry of q is below 1e-60")


@pytest.mark.exercise("mutual_information", points=2)
def test_mutual_information_values(student, reference, rng):
    """Gives the mutual information of square, wide and tall tables, and 0 for independent variables."""
    tables = [distribution(rng, shape) for shape in ((4, 4), (3, 5), (6, 2))]
    for joint in (*tables, np.outer(distribution(rng, 3), distribution(rng, 4))):
        assert_close(student.mutual_information(joint), reference.mutual_information(joint), **ROUGHLY)


@pytest.mark.exercise("mutual_information", points=0.75)
def test_mutual_information_with_zeros(student, reference, rng):
    """Is right when cells, whole rows and whole columns are 0, with no constant added to them."""
    scattered = distribution(rng, (3, 4), [(0, 0), (1, 2), (2, 1)])
    empty_lines = distribution(rng, (4, 5), [np.s_[1, :], np.s_[:, 3], (0, 0)])
    for joint in (scattered, empty_lines, np.diag(distribution(rng, 3))):
        assert_close(student.mutual_information(joint), reference.mutual_information(joint), atol=1e-7)


@pytest.mark.exercise("mutual_information", points=0.25)
def test_mutual_information_single_row(student, reference, rng):
    """Gives 0 for a table with a single row, and not for a dependent one."""
    tables = {"for a single row": distribution(rng, (1, 3)), "for a dependent table": np.array(pair(rng, 3)) / 2}
    for what, joint in tables.items():
        assert_close(student.mutual_information(joint), reference.mutual_information(joint), what, **ROUGHLY)


@pytest.mark.exercise("gaussian_entropy", points=0.75)
def test_gaussian_entropy(student, reference, rng):
    """Gives the differential entropy of wide Gaussians, and of narrow ones, for which it is negative."""
    for var in (rng.uniform(2, 9), rng.uniform(0.01, 0.03)):
        assert_close(student.gaussian_entropy(var), reference.gaussian_entropy(var), f"with var = {var:.3g}", **ROUGHLY)


@pytest.mark.exercise("gaussian_entropy", points=0.25)
def test_gaussian_entropy_extremes(student, reference, rng):
    """Is right for a huge variance and a tiny one."""
    for var in (10 ** rng.uniform(3, 6), 10 ** -rng.uniform(10, 14)):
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

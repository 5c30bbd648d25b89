import numpy as np
import pytest

from chalkgrad.checks import assert_close

RULED_OUT = {"least_squares_svd": ["numpy.linalg.pinv", "numpy.linalg.lstsq"]}
# The solvers are to be derived, so none may search over the reference's error or hand its work to another.
BUILDS_ON = {"normal_equation": [], "least_squares_svd": []}

# A small constant on the diagonal is charged for by the check on small features, and not by the others too.
# The room is too small for a rounded result.
ROUGHLY = {"atol": 2e-6}


def with_singular_values(rng, rows, columns, values):
    """Any singular values beyond the given ones are 0, up to rounding."""
    U, V = (np.linalg.qr(rng.normal(size=(size, len(values))))[0] for size in (rows, columns))
    return U * values @ V.T


def well_conditioned(rng, rows, columns):
    return with_singular_values(rng, rows, columns, rng.uniform(1.5, 6, size=min(rows, columns)))


def system(rng, rows, columns, *targets):
    return well_conditioned(rng, rows, columns), rng.normal(1, size=(rows, *targets))


@pytest.mark.exercise("normal_equation", points=1.5)
def test_one_target(student, reference, rng):
    """Gives the least-squares weights for t of shape (N,)."""
    for args in (system(rng, 11, 4), system(rng, 3, 3)):
        assert_close(student.normal_equation(*args), reference.normal_equation(*args), **ROUGHLY)


@pytest.mark.exercise("normal_equation", points=0.75)
def test_several_targets(student, reference, rng):
    """Gives weights of shape (M, K) for t of shape (N, K)."""
    for args in (system(rng, 11, 4, 3), system(rng, 7, 2, 5)):
        assert_close(student.normal_equation(*args), reference.normal_equation(*args), **ROUGHLY)


@pytest.mark.exercise("normal_equation", points=0.5)
def test_axes_of_length_one(student, reference, rng):
    """Keeps an axis of length 1, when M or K is 1."""
    for args in (system(rng, 6, 1), system(rng, 6, 3, 1), system(rng, 5, 1, 2), system(rng, 4, 1, 1)):
        assert_close(student.normal_equation(*args), reference.normal_equation(*args), **ROUGHLY)


@pytest.mark.exercise("normal_equation", points=0.25)
def test_small_features(student, reference, rng):
    """Adds nothing to the diagonal, which would show for features on a small scale."""
    Phi, t = system(rng, 8, 3)
    args = 1e-3 * Phi, t
    assert_close(student.normal_equation(*args), reference.normal_equation(*args))


@pytest.mark.exercise("least_squares_svd", points=1.25)
def test_svd_independent_columns(student, reference, rng):
    """Gives the least-squares weights when the columns are independent."""
    for args in (system(rng, 11, 4), system(rng, 3, 3)):
        assert_close(student.least_squares_svd(*args), reference.least_squares_svd(*args))


@pytest.mark.exercise("least_squares_svd", points=1.25)
def test_svd_shortest(student, reference, rng):
    """Gives the shortest solution when the columns are dependent."""
    cases = {
        "with a column of zeros": well_conditioned(rng, 5, 3) * [1, 1, 0],
        "with a repeated column": well_conditioned(rng, 9, 3)[:, [0, 1, 0, 2]],
        "with four columns of rank 2": with_singular_values(rng, 6, 4, [5, 2]),
    }
    for what, Phi in cases.items():
        t = rng.normal(1, size=len(Phi))
        assert_close(student.least_squares_svd(Phi, t), reference.least_squares_svd(Phi, t), what)


@pytest.mark.exercise("least_squares_svd", points=0.5)
def test_svd_cutoff(student, reference, rng):
    """Counts singular values below rcond times the largest as 0, at any scale."""
    t = rng.normal(1, size=7)
    for scale in (0.01, 300):
        Phi = scale * with_singular_values(rng, 7, 4, [1, 0.13, 0.08, 0.004])
        got, expected = student.least_squares_svd(Phi, t, rcond=0.1), reference.least_squares_svd(Phi, t, 0.1)
        assert_close(got, expected, f"with rcond = 0.1 and a largest singular value of {scale}")
    Phi = np.eye(7, 3) * [1e6, 3e-6, 3e-7]
    what = "with singular values on both sides of the default cut-off"
    assert_close(student.least_squares_svd(Phi, t), reference.least_squares_svd(Phi, t), what)


@pytest.mark.exercise("least_squares_svd", points=0.25)
def test_svd_at_the_cutoff(student, reference, rng):
    """Counts a singular value exactly at the cut-off as 0, also when Phi is all zeros."""
    # The SVD of a diagonal matrix is exact, so rounding cannot move a value across the cut-off.
    t = rng.normal(1, size=7)
    for args in ((np.eye(7, 3) * [4, 1, 2], t, 0.25), (np.zeros((7, 3)), t)):
        assert_close(student.least_squares_svd(*args), reference.least_squares_svd(*args))


@pytest.mark.exercise("least_squares_svd", points=0.5)
def test_svd_wide(student, reference, rng):
    """Gives the shortest solution when the columns outnumber the rows."""
    args = system(rng, 3, 7)
    assert_close(student.least_squares_svd(*args), reference.least_squares_svd(*args))


@pytest.mark.exercise("least_squares_svd", points=0.25)
def test_svd_one_column(student, reference, rng):
    """Is right for a single column."""
    args = system(rng, 6, 1)
    assert_close(student.least_squares_svd(*args), reference.least_squares_svd(*args))


@pytest.mark.exercise("least_squares_svd", points=1)
def test_svd_ill_conditioned(student, rng):
    """Recovers four digits of the weights at a condition number of 1e9."""
    Phi, w = with_singular_values(rng, 12, 5, np.geomspace(10, 1e-8, 5)), rng.uniform(1, 2, size=5)
    assert_close(student.least_squares_svd(Phi, Phi @ w), w, rtol=1e-4)

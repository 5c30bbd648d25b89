import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close

BUILDS_ON = {"lasso": ["ridge", "l0_norm", "soft_threshold"]}


def around(rng, gamma, *more):
    """Entries of either sign inside and outside the threshold, and then these multiples of it."""
    return gamma * rng.permutation([*rng.uniform([1.1, -3, 0.1, -0.9], [3, -1.1, 0.9, -0.1]), *more]), gamma


@pytest.mark.exercise("soft_threshold", points=1.75)
def test_soft_threshold_vector(student, reference, rng):
    """Is right for entries of either sign, inside and outside the threshold."""
    for z, gamma in (around(rng, rng.uniform(0.2, 0.6)), around(rng, rng.uniform(2, 4))):
        assert_close(student.soft_threshold(z, gamma=gamma), reference.soft_threshold(z, gamma))


@pytest.mark.exercise("soft_threshold", points=0.25)
def test_soft_threshold_at_the_threshold(student, reference, rng):
    """Gives 0 for entries exactly at the threshold."""
    args = around(rng, rng.uniform(2, 4), 1, -1)
    assert_close(student.soft_threshold(*args), reference.soft_threshold(*args))


@pytest.mark.exercise("soft_threshold", points=0.25)
def test_soft_threshold_of_zero(student, reference, rng):
    """Gives 0 for an entry of 0."""
    args = around(rng, rng.uniform(2, 4), 0)
    assert_close(student.soft_threshold(*args), reference.soft_threshold(*args))


@pytest.mark.exercise("soft_threshold", points=0.25)
def test_soft_threshold_matrix(student, reference, rng):
    """Takes a matrix."""
    z, gamma = around(rng, 0.6, 1.5, -2)
    args = z.reshape(2, 3), gamma
    assert_close(student.soft_threshold(*args), reference.soft_threshold(*args))


@pytest.mark.exercise("soft_threshold", points=0.25)
def test_soft_threshold_number(student, reference, rng):
    """Takes a plain number, whether a float or an integer."""
    size = rng.uniform(1, 2)
    for args in ((size, 0.7), (-size, 0.7), (size, 2.5), (3, 0.7)):
        assert_close(student.soft_threshold(*args), reference.soft_threshold(*args))


@pytest.mark.exercise("soft_threshold", points=0.25)
def test_soft_threshold_no_penalty(student, reference, rng):
    """Changes nothing when gamma is 0, and a little when it is small."""
    z, _ = around(rng, 1.0, 1.5)
    for gamma in (0.0, 0.01):
        assert_close(student.soft_threshold(z, gamma), reference.soft_threshold(z, gamma), f"with gamma = {gamma:g}")


def planted(rng, rows, w, scale=1.0, condition=3.0):
    """(best, Phi, t, lam) with the one minimiser `best`: the targets are built to satisfy the optimality conditions.

    How near an iteration comes depends on the angles between the columns, so those are the same on every seed.
    The seed turns the rows, flips the signs of columns, and scales w and lam together.
    """
    fixed, size = np.random.default_rng([rows, len(w), 0]), rng.uniform(0.95, 1.05)
    U, V = np.linalg.qr(rng.normal(size=(rows, len(w))))[0], np.linalg.qr(fixed.normal(size=(len(w), len(w))))[0]
    Phi = U * (0.7 * scale * np.geomspace(condition, 1, len(w))) @ V.T
    lam, signs = 0.25 * size * scale**2, rng.choice([-1, 1], size=len(w))
    # The pull on a zero weight stays well below lam, so a method that is within tolerance also finds the zeros.
    weak = fixed.uniform(0.2, 0.7, size=len(w)) * fixed.choice([-1, 1], size=len(w))
    pulls, best = lam * np.where(np.equal(w, 0), weak, np.sign(w)), size * np.array(w)
    noise = scale * rng.normal(1, size=rows)
    t = Phi @ (best + np.linalg.solve(Phi.T @ Phi, pulls)) + noise - U @ (U.T @ noise)
    return signs * best + 0.0, signs * Phi, t, lam


def assert_minimises(student, best, Phi, t, lam, atol=1e-3):
    w = as_array(student.lasso(Phi, t, lam=lam), best.shape)
    assert_close(w, best, "compared with the true minimiser", rtol=0, atol=atol)


def assert_finds_zeros(student, best, *problem):
    w = as_array(student.lasso(*problem), best.shape)
    for j in range(len(w)):
        assert w[j] == 0 or best[j] != 0, f"weight {j} should be exactly 0, and is {w[j]:.3g}"
        assert w[j] != 0 or best[j] == 0, f"weight {j} should be {best[j]:.3g}, and is 0"


@pytest.mark.exercise("lasso", points=2.5)
def test_lasso_minimum(student, rng):
    """Comes within 1e-3 of the minimiser, for correlated columns of different lengths."""
    for rows, w in ((7, [1.4, 0, -0.7, 1.9]), (12, [0, -1.1, 0.6, 0, 1.7])):
        assert_minimises(student, *planted(rng, rows, w))


@pytest.mark.exercise("lasso", points=1.5)
def test_lasso_zeros(student, rng):
    """Gives exactly 0 for the weights that are 0 at the minimum, and for no others."""
    for rows, w in ((14, [0, 1.6, 0, 0, -0.6, 0, 1.1]), (9, [0, -1.8, 0, 0, 0.8])):
        best, Phi, t, lam = planted(rng, rows, w)
        # The zeros change places. The last weight stays in use, since one that settles at once has its own check.
        order = [*rng.permutation(len(w) - 1), -1]
        assert_finds_zeros(student, best[order], Phi[:, order], t, lam)


@pytest.mark.exercise("lasso", points=0.25)
def test_lasso_all_zeros(student, rng):
    """Gives all zeros where that is the minimum, and not where one weight is in use."""
    for w in ([0, 0, 0], [0, 0, 1.3]):
        assert_finds_zeros(student, *planted(rng, 6, w))


@pytest.mark.exercise("lasso", points=0.25)
def test_lasso_small_weight(student, rng):
    """Keeps a weight that is small but not 0."""
    assert_minimises(student, *planted(rng, 7, [1.5, 0, -0.006, 0.7]))


@pytest.mark.exercise("lasso", points=0.25)
def test_lasso_one_column(student, rng):
    """Is right for a single column."""
    best, Phi, t, lam = planted(rng, 4, [1.2])
    for sign in (1, -1):
        assert_minimises(student, sign * best, sign * Phi, t, lam)


@pytest.mark.exercise("lasso", points=0.5)
def test_lasso_scales(student, rng):
    """Still arrives when the columns are long or short."""
    for scale in (20, 0.2):
        assert_minimises(student, *planted(rng, 9, [0.9, -1.7, 0, 0.6, -1.3], scale))


@pytest.mark.exercise("lasso", points=0.5)
def test_lasso_correlated(student, rng):
    """Comes within 1e-2 when the columns are strongly correlated."""
    # The usual stopping rule leaves an error that grows with the square of the condition number.
    assert_minimises(student, *planted(rng, 9, [-1.5, 0, 0.8, 1.9, -1.1], condition=6), atol=1e-2)


@pytest.mark.exercise("lasso", points=0.25)
def test_lasso_settled_weights(student, rng):
    """Goes on when some weights settle at once and others are still moving."""
    # The outer columns are perpendicular to the rest, so their weights stay at 0.
    w, inner, t, lam = planted(rng, 7, [1.2, -0.7, 1.8, -1.4])
    Phi = np.pad(inner, 1)
    Phi[0, 0] = Phi[-1, -1] = 1
    assert_minimises(student, np.pad(w, 1), Phi, np.pad(t, 1, constant_values=lam / 2), lam)

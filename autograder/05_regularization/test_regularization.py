import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close


def problem(rng, rows, columns):
    """Neither the features nor the targets are centred."""
    return rng.normal(0.5, size=(rows, columns)), rng.normal(2, size=rows)


@pytest.mark.exercise("ridge", points=2)
def test_ridge_values(student, reference, rng):
    """Gives the ridge weights for weak and strong penalties, and least squares for none."""
    for rows, columns, lam in ((11, 4, rng.uniform(2, 5)), (6, 1, rng.uniform(0.2, 0.6)), (9, 3, 300), (12, 3, 0.0)):
        Phi, t = problem(rng, rows, columns)
        assert_close(student.ridge(Phi, t, lam=lam), reference.ridge(Phi, t, lam), f"with lam = {lam:.3g}")


@pytest.mark.exercise("ridge", points=1)
def test_ridge_special_columns(student, reference, rng):
    """Is right with a column of ones, a repeated column, and more columns than rows."""
    Phi, t = problem(rng, 7, 3)
    cases = {
        "with a column of ones": (np.column_stack([np.ones(7), Phi]), t),
        "with a repeated column": (Phi[:, [0, 1, 0, 2]], t),
        "with more columns than rows": problem(rng, 3, 8),
    }
    for what, args in cases.items():
        lam = rng.uniform(0.2, 0.6)
        assert_close(student.ridge(*args, lam), reference.ridge(*args, lam), what)


@pytest.mark.exercise("l0_norm", points=1)
def test_l0_default(student, rng):
    """Counts the non-zero entries of either sign, however small."""
    mixed = np.concatenate([rng.uniform(2, 3, size=rng.integers(2, 6)), -rng.uniform(0.1, 0.9, size=4)])
    for entries, zeros in ((mixed, 3), ([1e-300, -1e-14, 1e-9, 4], 1), ([], 4), (mixed[:2], 0)):
        w = rng.permutation(np.append(entries, np.zeros(zeros)))
        assert_close(student.l0_norm(w), len(entries))


@pytest.mark.exercise("l0_norm", points=1)
def test_l0_tolerance(student, rng):
    """Counts only the entries whose size is strictly greater than tol."""
    for tol, count in ((rng.uniform(0.1, 0.4), 3), (rng.uniform(3, 5), 7)):
        above = np.geomspace(1.1, 4, count) * (-1) ** np.arange(count)
        w = tol * rng.permutation(np.append(above, [1, -1, 0.9, -0.5, 0]))
        assert_close(student.l0_norm(w, tol=tol), count)


@pytest.mark.exercise("soft_threshold", points=2)
def test_soft_threshold_vector(student, reference, rng):
    """Is right for entries of either sign, inside, outside and exactly at the threshold."""
    for gamma in (rng.uniform(0.2, 0.6), rng.uniform(2, 4)):
        z = gamma * rng.permutation([*rng.uniform([1.1, -3, 0.1, -0.9], [3, -1.1, 0.9, -0.1]), 1, -1, 0])
        assert_close(student.soft_threshold(z, gamma=gamma), reference.soft_threshold(z, gamma))


@pytest.mark.exercise("soft_threshold", points=1)
def test_soft_threshold_shapes(student, reference, rng):
    """Takes a matrix or a single number, and changes nothing when gamma is 0."""
    matrix, size = rng.normal(size=(2, 5)), rng.uniform(1, 2)
    for z, gamma in ((matrix, 0.6), (size, 0.7), (-size, 0.7), (size, 2.5), (3, 0.7), (matrix[0], 0.0)):
        assert_close(student.soft_threshold(z, gamma), reference.soft_threshold(z, gamma))


def planted(rng, rows, w, scale=1.0, condition=3.0):
    """(Phi, t, lam) whose one minimiser is w: the targets are built to satisfy the optimality conditions there."""
    U, V = (np.linalg.qr(rng.normal(size=(size, len(w))))[0] for size in (rows, len(w)))
    Phi = U * (0.7 * scale * np.geomspace(condition, 1, len(w))) @ V.T
    lam = scale**2 * rng.uniform(0.2, 0.3)
    # The pull on a zero weight stays well below lam, so a method that is within tolerance also finds the zeros.
    pulls = lam * np.where(w == 0, rng.uniform(0.2, 0.7, size=len(w)) * rng.choice([-1, 1], size=len(w)), np.sign(w))
    noise = scale * rng.normal(1, size=rows)
    return Phi, Phi @ (w + np.linalg.solve(Phi.T @ Phi, pulls)) + noise - U @ (U.T @ noise), lam


def sparse_weights(rng, used, unused):
    return rng.permutation(np.append(rng.uniform(0.5, 2, size=used) * (-1) ** np.arange(used), np.zeros(unused)))


def assert_minimises(student, best, Phi, t, lam, atol=1e-3):
    w = as_array(student.lasso(Phi, t, lam=lam), best.shape)
    assert_close(w, best, "compared with the true minimiser", rtol=0, atol=atol)


@pytest.mark.exercise("lasso", points=3)
def test_lasso_minimum(student, rng):
    """Comes within 1e-3 of the minimiser, for correlated columns of different lengths."""
    small_weight = np.array([1.5, 0, -rng.uniform(0.004, 0.008), 0.7])
    for rows, w in ((7, small_weight), (12, sparse_weights(rng, 3, 2)), (4, -sparse_weights(rng, 1, 0))):
        assert_minimises(student, w, *planted(rng, rows, w))


@pytest.mark.exercise("lasso", points=1)
def test_lasso_scales(student, rng):
    """Still arrives when the columns are long, short or more strongly correlated, or some weights settle at once."""
    # The usual stopping rule leaves an error that grows with the square of the condition number.
    for scale, condition, atol in ((1, 6, 1e-2), (20, 3, 1e-3), (0.2, 3, 1e-3)):
        w = sparse_weights(rng, 4, 1)
        assert_minimises(student, w, *planted(rng, 9, w, scale, condition), atol)

    # The outer columns are perpendicular to the rest, so their weights stay at 0 while the others are still moving.
    w = sparse_weights(rng, 4, 0)
    inner, t, lam = planted(rng, 7, w)
    Phi = np.pad(inner, 1)
    Phi[0, 0] = Phi[-1, -1] = 1
    assert_minimises(student, np.pad(w, 1), Phi, np.pad(t, 1, constant_values=lam / 2), lam)


@pytest.mark.exercise("lasso", points=2)
def test_lasso_zeros(student, rng):
    """Gives exactly 0 for the weights that are 0 at the minimum, and for no others."""
    for rows, used, unused in ((14, 3, 4), (9, 2, 3), (6, 0, 3)):
        best = sparse_weights(rng, used, unused)
        w = as_array(student.lasso(*planted(rng, rows, best)), best.shape)
        for j in range(len(w)):
            assert w[j] == 0 or best[j] != 0, f"weight {j} should be exactly 0, and is {w[j]:.3g}"
            assert w[j] != 0 or best[j] == 0, f"weight {j} should be {best[j]:.3g}, and is 0"


def assert_validates(student, reference, rng, sizes):
    for rows, columns, k in sizes:
        Phi, t = problem(rng, rows, columns)
        lam = rng.uniform(1.5, 4)
        assert_close(
            student.cross_validation_error(Phi, t, lam=lam, k=k),
            reference.cross_validation_error(Phi, t, lam, k),
            f"with {rows} rows and k = {k}",
        )


@pytest.mark.exercise("cross_validation_error", points=2)
def test_equal_folds(student, reference, rng):
    """Gives the mean held-out squared error when k divides N, from two folds to leave-one-out."""
    assert_validates(student, reference, rng, [(12, 5, 3), (8, 6, 2), (7, 1, 7)])


@pytest.mark.exercise("cross_validation_error", points=2)
def test_unequal_folds(student, reference, rng):
    """Counts every row once when the folds differ in size."""
    assert_validates(student, reference, rng, [(14, 3, 4), (7, 2, 5), (9, 4, 2)])


def simulations(rng):
    """The fits miss the truth by a different amount at each point, in either direction."""
    for datasets, points in ((7, 4), (3, 8), (5, 1), (1, 6)):
        truth = rng.normal(scale=2, size=points)
        offsets = rng.uniform(1, 2, size=points) * (-1) ** np.arange(points)
        yield truth + offsets + rng.normal(scale=0.6, size=(datasets, points)), truth


def assert_part(student, reference, rng, part, what):
    for args in simulations(rng):
        squared_bias, variance = student.bias_variance(*args)
        assert_close((squared_bias, variance)[part], reference.bias_variance(*args)[part], what)


@pytest.mark.exercise("bias_variance", points=2)
def test_squared_bias(student, reference, rng):
    """Gives the squared bias, averaged over the points."""
    assert_part(student, reference, rng, 0, "the squared bias")


@pytest.mark.exercise("bias_variance", points=2)
def test_variance(student, reference, rng):
    """Gives the variance across the data sets, averaged over the points."""
    assert_part(student, reference, rng, 1, "the variance")

import numpy as np
import pytest

from chalkgrad.checks import assert_close

RULED_OUT = {"least_squares_svd": ["numpy.linalg.pinv", "numpy.linalg.lstsq"]}


def problems(rng):
    """(Phi, t, w) of several shapes. The weights are not the best ones, so the residuals are not centred."""
    for rows, columns in ((11, 4), (3, 5), (6, 1), (1, 3)):
        Phi, w = rng.normal(0.3, size=(rows, columns)), rng.normal(size=columns)
        yield Phi, Phi @ w + rng.permutation(np.resize([2, -1, 1], rows)) * rng.uniform(0.5, 1.5, size=rows), w


def with_singular_values(rng, rows, columns, values):
    """Any singular values beyond the given ones are 0, up to rounding."""
    U, V = (np.linalg.qr(rng.normal(size=(size, len(values))))[0] for size in (rows, columns))
    return U * values @ V.T


def well_conditioned(rng, rows, columns):
    return with_singular_values(rng, rows, columns, rng.uniform(1.5, 6, size=min(rows, columns)))


@pytest.mark.exercise("polynomial_features", points=1)
def test_polynomial_values(student, reference, rng):
    """Gives the powers from 0 to the degree, with one example in each row."""
    for rows, degree in ((7, 3), (3, 8)):
        x = rng.uniform(0.3, 2, size=rows) * (-1) ** np.arange(rows)
        assert_close(student.polynomial_features(x, degree), reference.polynomial_features(x, degree))


@pytest.mark.exercise("polynomial_features", points=1)
def test_polynomial_edges(student, reference, rng):
    """Is right for degrees 0 and 1, for a single input, and where x is 0."""
    x = np.append(rng.normal(size=4), 0)
    for inputs, degree in ((x, 0), (x, 1), (x[:1], 2), (x, 3)):
        assert_close(
            student.polynomial_features(inputs, degree=degree),
            reference.polynomial_features(inputs, degree),
            f"with degree {degree}",
        )


@pytest.mark.exercise("gaussian_features", points=2)
def test_gaussian_values(student, reference, rng):
    """Gives a column of ones and then a bump for each centre, for narrow and wide bumps."""
    for rows, count, width in ((7, 3, 0.7), (2, 5, 3), (1, 2, 1.4), (4, 1, 0.3)):
        x, centers = rng.normal(scale=width, size=rows), rng.normal(scale=width, size=count)
        width *= rng.uniform(0.9, 1.1)
        assert_close(
            student.gaussian_features(x, centers=centers, width=width), reference.gaussian_features(x, centers, width)
        )


@pytest.mark.exercise("sum_of_squares", points=2)
def test_sum_of_squares(student, reference, rng):
    """Gives half the sum of the squared residuals."""
    for args in problems(rng):
        assert_close(student.sum_of_squares(*args), reference.sum_of_squares(*args))


@pytest.mark.exercise("normal_equation", points=2)
def test_one_target(student, reference, rng):
    """Gives the least-squares weights for t of shape (N,)."""
    # At the small scale, a constant added to the diagonal shows, although the conditioning is as good.
    for rows, columns, scale in ((11, 4, 1), (6, 1, 1), (3, 3, 1), (8, 3, 1e-3)):
        Phi, t = scale * well_conditioned(rng, rows, columns), rng.normal(1, size=rows)
        assert_close(student.normal_equation(Phi, t), reference.normal_equation(Phi, t))


@pytest.mark.exercise("normal_equation", points=1)
def test_several_targets(student, reference, rng):
    """Gives weights of shape (M, K) for t of shape (N, K), also when K is 1."""
    for rows, columns, targets in ((11, 4, 3), (7, 2, 5), (6, 3, 1), (5, 1, 2), (4, 1, 1)):
        Phi, t = well_conditioned(rng, rows, columns), rng.normal(1, size=(rows, targets))
        assert_close(student.normal_equation(Phi, t), reference.normal_equation(Phi, t), f"with K = {targets}")


@pytest.mark.exercise("least_squares_svd", points=1)
def test_svd_independent_columns(student, reference, rng):
    """Gives the least-squares weights when the columns are independent."""
    for rows, columns in ((11, 4), (6, 1), (3, 3)):
        Phi, t = well_conditioned(rng, rows, columns), rng.normal(1, size=rows)
        assert_close(student.least_squares_svd(Phi, t), reference.least_squares_svd(Phi, t))


@pytest.mark.exercise("least_squares_svd", points=2)
def test_svd_shortest(student, reference, rng):
    """Gives the shortest solution when the columns are dependent or outnumber the rows."""
    cases = {
        "with a column of zeros": well_conditioned(rng, 5, 3) * [1, 1, 0],
        "with a repeated column": well_conditioned(rng, 9, 3)[:, [0, 1, 0, 2]],
        "with more columns than rows": well_conditioned(rng, 3, 7),
        "with a wide Phi of rank 2": with_singular_values(rng, 4, 6, [5, 2]),
    }
    for what, Phi in cases.items():
        t = rng.normal(1, size=len(Phi))
        assert_close(student.least_squares_svd(Phi, t), reference.least_squares_svd(Phi, t), what)


@pytest.mark.exercise("least_squares_svd", points=1)
def test_svd_cutoff(student, reference, rng):
    """Counts singular values up to and including rcond times the largest as 0, at any scale."""
    t = rng.normal(1, size=7)
    for scale in (0.01, 300):
        Phi = scale * with_singular_values(rng, 7, 4, [1, 0.13, 0.08, 0.004])
        got, expected = student.least_squares_svd(Phi, t, rcond=0.1), reference.least_squares_svd(Phi, t, 0.1)
        assert_close(got, expected, f"with rcond = 0.1 and a largest singular value of {scale}")
    # The SVD of a diagonal matrix is exact, so rounding cannot move a value across the cut-off.
    diagonal = np.eye(7, 3)
    cases = {
        "with a singular value exactly at the cut-off": (diagonal * [4, 1, 2], 0.25),
        "with singular values on both sides of the default cut-off": (diagonal * [1e6, 3e-6, 3e-7],),
        "with Phi all zeros": (0 * diagonal,),
    }
    for what, (Phi, *rcond) in cases.items():
        assert_close(student.least_squares_svd(Phi, t, *rcond), reference.least_squares_svd(Phi, t, *rcond), what)


@pytest.mark.exercise("least_squares_svd", points=1)
def test_svd_ill_conditioned(student, rng):
    """Recovers four digits of the weights at a condition number of 1e9."""
    Phi, w = with_singular_values(rng, 12, 5, np.geomspace(10, 1e-8, 5)), rng.uniform(1, 2, size=5)
    assert_close(student.least_squares_svd(Phi, Phi @ w), w, rtol=1e-4)


@pytest.mark.exercise("noise_variance", points=2)
def test_noise_variance(student, reference, rng):
    """Gives the maximum-likelihood variance for the given weights, which is 0 for an exact fit."""
    for args in problems(rng):
        assert_close(student.noise_variance(*args), reference.noise_variance(*args))
    Phi, w = rng.normal(size=(7, 3)), rng.normal(size=3)
    assert_close(student.noise_variance(Phi, Phi @ w, w), 0, "for an exact fit")


@pytest.mark.exercise("predictive_log_density", points=2)
def test_log_density_values(student, reference, rng):
    """Gives one log density for each example, for variances above and below 1."""
    for args, var in zip(problems(rng), rng.uniform(0.9, 1.1, size=4) * [3, 0.5, 0.6, 7]):
        assert_close(student.predictive_log_density(*args, var=var), reference.predictive_log_density(*args, var))


@pytest.mark.exercise("predictive_log_density", points=1)
def test_log_density_outliers(student, reference, rng):
    """Is right for targets up to 1000 standard deviations from their predictions."""
    Phi, w, deviation = rng.normal(size=(5, 3)), rng.normal(size=3), rng.uniform(0.02, 0.1)
    args = Phi, Phi @ w + deviation * np.array([1000, 0.5, -1000, 50, 0]), w, deviation**2
    assert_close(student.predictive_log_density(*args), reference.predictive_log_density(*args))


@pytest.mark.exercise("sgd_epoch", points=1)
def test_sgd_one_step(student, reference, rng):
    """Takes the right step for a single example."""
    args = rng.normal(size=(1, 4)), rng.normal(3, size=1), rng.normal(size=4), rng.uniform(0.05, 0.2)
    assert_close(student.sgd_epoch(*args), reference.sgd_epoch(*args))


@pytest.mark.exercise("sgd_epoch", points=2)
def test_sgd_whole_epoch(student, reference, rng):
    """Visits the rows in order, starting each step where the last one ended."""
    for args in problems(rng):
        lr = rng.uniform(0.03, 0.12)
        assert_close(student.sgd_epoch(*args, lr=lr), reference.sgd_epoch(*args, lr))
    Phi, t, w = next(problems(rng))
    t[0] = Phi[0] @ w
    got = student.sgd_epoch(Phi, t, w, lr)
    assert_close(got, reference.sgd_epoch(Phi, t, w, lr), "when w already fits the first row")

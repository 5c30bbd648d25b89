import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close, choice, formula

BUILDS_ON = {
    "quadratic_features": [],
    "rbf_kernel": ["polynomial_kernel"],
    "fit_kernel_svm": ["rkhs_norm", "svm_decision"],
}

# (N, M, D). For different sets of one size, a transpose raises no error.
ORDINARY_SIZES = (5, 5, 3), (6, 4, 3), (3, 7, 2)
SIZES_OF_ONE = (1, 3, 5), (4, 1, 2), (3, 7, 1)


def pairs_of_sets(rng, sizes=ORDINARY_SIZES):
    for n, m, d in sizes:
        yield rng.normal(0.2, 0.7, size=(n, d)), rng.normal(-0.2, 0.7, size=(m, d))


def grid_points(rng, rows, columns):
    """Small whole numbers of either sign, as floats, with a row of ones so that they are never all 0."""
    return np.vstack([np.ones(columns), rng.integers(-2, 3, size=(rows - 1, columns))])


def gram(rng, size, rank):
    features = rng.normal(size=(size, rank)) / np.sqrt(rank)
    return features @ features.T


@pytest.mark.exercise("polynomial_kernel", points=1)
def test_polynomial_default(student, reference, rng):
    """Gives the (N, M) kernel values for several degrees, with c = 1 by default."""
    for (X, Z), degree in zip(pairs_of_sets(rng), (3, 2, 5)):
        assert_close(student.polynomial_kernel(X, Z, degree), reference.polynomial_kernel(X, Z, degree))


@pytest.mark.exercise("polynomial_kernel", points=0.5)
def test_polynomial_constant(student, reference, rng):
    """Uses the given c, above and below 1."""
    for (X, Z), degree, c in zip(pairs_of_sets(rng), (2, 3, 1), rng.uniform([1.5, 0.2, 0.2], [3, 0.7, 0.7])):
        assert_close(student.polynomial_kernel(X, Z, degree=degree, c=c), reference.polynomial_kernel(X, Z, degree, c))


@pytest.mark.exercise("polynomial_kernel", points=0.25)
def test_polynomial_without_constant(student, reference, rng):
    """Is right for c = 0."""
    X, Z = next(pairs_of_sets(rng))
    assert_close(student.polynomial_kernel(X, Z, 3, 0.0), reference.polynomial_kernel(X, Z, 3, 0.0))


@pytest.mark.exercise("polynomial_kernel", points=0.25)
def test_polynomial_sizes_of_one(student, reference, rng):
    """Keeps both axes for one point on either side, and is right for one feature."""
    for (X, Z), degree in zip(pairs_of_sets(rng, SIZES_OF_ONE), (2, 1, 4)):
        assert_close(student.polynomial_kernel(X, Z, degree), reference.polynomial_kernel(X, Z, degree))


def assert_reproduces_kernel(student, rng, columns, *more_sets):
    """Separate calls, because features fitted to one set's Gram matrix are no feature map."""
    sets = [*(rng.normal(0.3, size=(rows, columns)) for rows in (7, 6)), *more_sets]
    features = [as_array(student.quadratic_features(X), (len(X), None), "the features") for X in sets]
    assert len({each.shape[1] for each in features}) == 1, "the number of features changes from one call to the next"
    X, Phi = np.vstack(sets), np.vstack(features)
    assert_close(Phi @ Phi.T, (X @ X.T + 1) ** 2, f"the inner products for D = {columns}", atol=1e-7)


@pytest.mark.exercise("quadratic_features", points=1)
def test_features_in_the_plane(student, rng):
    """The inner products are (x.z + 1)^2 for points with two coordinates, also between calls."""
    assert_reproduces_kernel(student, rng, 2)


@pytest.mark.exercise("quadratic_features", points=1.5)
def test_features_in_any_dimension(student, rng):
    """The inner products are (x.z + 1)^2 for points with three and five coordinates, also between calls."""
    for columns in (5, 3):
        assert_reproduces_kernel(student, rng, columns)


@pytest.mark.exercise("quadratic_features", points=0.25)
def test_features_of_zeros(student, rng):
    """Uses the same features for points whose coordinates are 0."""
    assert_reproduces_kernel(student, rng, 2, grid_points(rng, 4, 2), np.zeros((2, 2)))


@pytest.mark.exercise("quadratic_features", points=0.25)
def test_features_sizes_of_one(student, rng):
    """Is right for one point, and for one coordinate."""
    assert_reproduces_kernel(student, rng, 2, rng.normal(size=(1, 2)))
    assert_reproduces_kernel(student, rng, 1)


@pytest.mark.exercise("rbf_kernel", points=1.5)
def test_rbf_values(student, reference, rng):
    """Gives the (N, M) kernel values for gamma above and below 1."""
    for (X, Z), gamma in zip(pairs_of_sets(rng), np.array([0.3, 1.6, 0.1]) * rng.uniform(0.8, 1.2)):
        assert_close(student.rbf_kernel(X, Z, gamma=gamma), reference.rbf_kernel(X, Z, gamma))


@pytest.mark.exercise("rbf_kernel", points=0.75)
def test_rbf_far_from_the_origin(student, reference, rng):
    """Is right for coordinates near 100, for points that are close and that are far apart."""
    X, Z = rng.uniform(98, 100, size=(2, 12, 3)) * np.where(np.arange(12) % 4, 1, -1)[:, None]
    for gamma in rng.uniform(0.2, 0.4) * np.array([1, 1e-4]):
        assert_close(student.rbf_kernel(X, Z, gamma), reference.rbf_kernel(X, Z, gamma))


@pytest.mark.exercise("rbf_kernel", points=0.25)
def test_rbf_of_equal_points(student, reference, rng):
    """Gives 1 where two points coincide."""
    X = rng.normal(size=(30, 3))
    assert_close(student.rbf_kernel(X, X.copy(), 0.3), reference.rbf_kernel(X, X.copy(), 0.3))


@pytest.mark.exercise("rbf_kernel", points=0.25)
def test_rbf_when_narrow(student, reference, rng):
    """Is right for gamma = 1000."""
    X, Z = (each / 40 for each in next(pairs_of_sets(rng)))
    assert_close(student.rbf_kernel(X, Z, 1000.0), reference.rbf_kernel(X, Z, 1000.0))


@pytest.mark.exercise("rbf_kernel", points=0.25)
def test_rbf_sizes_of_one(student, reference, rng):
    """Keeps both axes for one point on either side, and is right for one feature."""
    for X, Z in pairs_of_sets(rng, SIZES_OF_ONE):
        assert_close(student.rbf_kernel(X, Z, 0.3), reference.rbf_kernel(X, Z, 0.3))


test_rbf_squared_distance = formula("rbf_squared_distance", points=2, d=(0.2, 2), gamma=(0.1, 0.9))


def with_eigenvalues(rng, *eigenvalues):
    """Exactly symmetric. The first eigenvector is spread evenly, so that no diagonal entry gives it away."""
    size = len(eigenvalues)
    spread = rng.permutation(np.arange(size) % 2 - 0.5)
    basis, _ = np.linalg.qr(np.column_stack([spread, rng.normal(size=(size, size))]))
    K = basis * eigenvalues * rng.uniform(0.8, 1) @ basis.T
    return (K + K.T) / 2


def lopsided(rng, amount, at):
    """Positive definite but for one corner. That is otherwise 0, so a relative tolerance changes no verdict."""
    K = np.diag(rng.uniform(1, 1.5, size=4)) + rng.uniform(0.1, 0.3) * (np.eye(4, k=1) + np.eye(4, k=-1))
    K[at] = amount
    return K


def assert_verdicts(student, cases):
    """Every case is asked before any is judged: it takes many yes-or-no answers to tell one mistake from another."""
    verdicts = [student.is_valid_gram(K, **options) for _, K, options, _ in cases]
    for verdict, (what, _, _, expected) in zip(verdicts, cases):
        assert np.ndim(verdict) == 0 and verdict in (True, False), "expected a single True or False"
        assert verdict == expected, f"for {what}, expected {expected}, got {verdict}"


@pytest.mark.exercise("is_valid_gram", points=1)
def test_gram_eigenvalues(student, rng):
    """Tells positive definite matrices from symmetric ones with negative eigenvalues."""
    cases = [
        ("a valid matrix with negative entries", with_eigenvalues(rng, 6, 0.5, 1, 0.7, 0.4), True),
        ("a valid matrix with positive entries", np.eye(3) + rng.uniform(0.2, 2), True),
        ("one negative eigenvalue", with_eigenvalues(rng, -0.1, 1, 1.5, 2, 1.2, 1.7), False),
        ("positive entries and two negative eigenvalues", rng.uniform(1.5, 2) - np.eye(3), False),
        ("a valid matrix with an uneven diagonal", np.array([[1.0, 2], [2, rng.integers(5, 9)]]), True),
    ]
    assert_verdicts(student, [(what, K, {}, expected) for what, K, expected in cases])


@pytest.mark.exercise("is_valid_gram", points=0.75)
def test_gram_symmetry(student, rng):
    """Rejects a matrix that is not symmetric, even if its eigenvalues are positive."""
    cases = [("a symmetric, positive definite matrix", lopsided(rng, 0, (0, 3)), {}, True)]
    cases += [("a matrix that is not symmetric", lopsided(rng, 0.2, at), {}, False) for at in ((0, 3), (3, 0))]
    assert_verdicts(student, cases)


@pytest.mark.exercise("is_valid_gram", points=0.5)
def test_gram_tolerance(student, rng):
    """Accepts errors within tol, and rejects errors beyond it."""
    cases = []
    for tol, options in ((1e-8, {}), (1e-3, {"tol": 1e-3}), (1e-11, {"tol": 1e-11})):
        for error in (tol / 30, tol * 30):
            for what, K in (
                (f"an eigenvalue near {-error:.0e}", with_eigenvalues(rng, -error, 1, 0.6, 1.5)),
                (f"an asymmetry of {error:.0e}", lopsided(rng, error, (0, 3))),
            ):
                cases.append((f"{what} with tol = {tol:g}", K, options, error < tol))
    cases.append(("an asymmetry of 1e-03 between entries near 1", lopsided(rng, 1e-3, (0, 3)) + 1, {}, False))
    assert_verdicts(student, cases)


@pytest.mark.exercise("is_valid_gram", points=0.5)
def test_gram_singular(student, rng):
    """Judges singular matrices by their other eigenvalues."""
    cases = [
        ("a singular Gram matrix", gram(rng, 7, 2), {}, True),
        ("a matrix of zeros", np.zeros((3, 3)), {}, True),
        ("a row of zeros and a negative eigenvalue", np.pad(with_eigenvalues(rng, -0.3, 1, 2), (1, 0)), {}, False),
    ]
    assert_verdicts(student, cases)


@pytest.mark.exercise("is_valid_gram", points=0.25)
def test_gram_of_one_point(student, rng):
    """Judges a 1 by 1 matrix by its sign."""
    K = rng.uniform(1, 2, size=(1, 1))
    assert_verdicts(student, [("a positive entry", K, {}, True), ("a negative entry", -K, {}, False)])


test_always_kernels = choice(
    "always_kernels",
    points=1,
    A="A sum is a kernel: put the two feature vectors end to end.",
    B="A difference can make k(x, x) negative, and that is a squared length.",
    C="For two points, the squared distances have 0 on the diagonal and a positive number off it. One eigenvalue is negative.",
    D="g(x) g(z) is a kernel with the single feature g. Kernel values may be negative.",
    E="A product is a kernel: its features are all products of a feature of one with a feature of the other.",
)


def assert_norm(student, reference, rng, size, scale):
    alpha = scale * rng.uniform(0.5, 1.5, size) * (-1) ** np.arange(1, size + 1)
    # Far from singular, so that the bumps never come near to cancelling.
    K = gram(rng, size, size + 3) + np.eye(size)
    assert_close(student.rkhs_norm(alpha, K), reference.rkhs_norm(alpha, K))


@pytest.mark.exercise("rkhs_norm", points=1.25)
def test_rkhs_norm(student, reference, rng):
    """Gives the norm for weights of either sign, above and below 1."""
    assert_norm(student, reference, rng, size=6, scale=2)
    assert_norm(student, reference, rng, size=4, scale=0.01)


@pytest.mark.exercise("rkhs_norm", points=0.25)
def test_rkhs_norm_singular(student, reference, rng):
    """Gives the norm when K is singular, and about 0 when the bumps cancel."""
    alpha, K = rng.normal(size=7), np.pad(gram(rng, 6, 3), (1, 0))
    assert_close(student.rkhs_norm(alpha, K), reference.rkhs_norm(alpha, K))
    # One point twice, so that the square is exactly 0 in any order of summation.
    K = np.full((2, 2), rng.uniform(1, 2))
    assert_close(student.rkhs_norm(np.array([1.0, -1.0]), K), 0, "when two bumps cancel", atol=1e-5)


@pytest.mark.exercise("rkhs_norm", points=0.25)
def test_rkhs_norm_after_rounding(student, reference, rng):
    """Gives about 0 when rounding takes the square just below 0, and keeps a small norm that is real."""
    # One point twice, with the error in K itself, so that the square is negative in any order of summation.
    K = rng.uniform(1, 2) * (1 + 1e-15 * (1 - np.eye(2)))
    assert_close(student.rkhs_norm(np.array([1.0, -1.0]), K), 0, "when two bumps cancel", atol=1e-5)
    alpha = rng.uniform(0.001, 0.002, size=2)
    assert_close(student.rkhs_norm(alpha, K), reference.rkhs_norm(alpha, K), "when two small bumps add up")


@pytest.mark.exercise("rkhs_norm", points=0.25)
def test_rkhs_norm_of_one_bump(student, reference, rng):
    """Gives the norm for one point."""
    assert_norm(student, reference, rng, size=1, scale=1)


def assert_ridge(student, reference, rng, K, lam):
    t = rng.normal(1, size=len(K))
    assert_close(student.kernel_ridge(K, t, lam=lam), reference.kernel_ridge(K, t, lam), atol=1e-7)


@pytest.mark.exercise("kernel_ridge", points=2)
def test_kernel_ridge(student, reference, rng):
    """Solves (K + lam I) alpha = t for lam above and below 1."""
    for size, lam in ((6, rng.uniform(0.2, 0.6)), (9, rng.uniform(2, 4))):
        assert_ridge(student, reference, rng, gram(rng, size, 12), lam)


@pytest.mark.exercise("kernel_ridge", points=0.5)
def test_kernel_ridge_singular(student, reference, rng):
    """Solves the system when K is singular, with a point that is repeated with another target."""
    rows = [0, 1, 2, 3, 4, 5, 2]
    assert_ridge(student, reference, rng, gram(rng, 6, 3)[np.ix_(rows, rows)], rng.uniform(0.05, 0.1))


@pytest.mark.exercise("kernel_ridge", points=0.25)
def test_kernel_ridge_tiny(student, reference, rng):
    """Solves the system when K and lam are near 1e-6."""
    assert_ridge(student, reference, rng, 1e-6 * gram(rng, 4, 12), 1e-6)


@pytest.mark.exercise("kernel_ridge", points=0.25)
def test_kernel_ridge_of_one_point(student, reference, rng):
    """Gives an alpha of shape (1,) for one point."""
    assert_ridge(student, reference, rng, gram(rng, 1, 12), rng.uniform(0.2, 0.6))


test_ridge_shrinkage = formula("ridge_shrinkage", points=2, mu=(0.1, 5), lam=(0.1, 3))


def machine(rng, new, sign=1):
    """(alpha, y, b, K_new), with a feasible alpha."""
    y, alpha = np.array([1, -1, -1, 1, -1, -1, 1]), rng.uniform(0.2, 2, size=7) * [1, 1, 0, 1, 1, 1, 0]
    alpha[y == 1] *= alpha[y == -1].sum() / alpha[y == 1].sum()
    return alpha, sign * y, sign * rng.uniform(0.3, 0.9), rng.normal(0.3, size=(new, 7))


@pytest.mark.exercise("svm_decision", points=1.5)
def test_svm_decision(student, reference, rng):
    """Gives one score for each new point, whether they are fewer than the examples, as many, or more."""
    for args in (machine(rng, 7), machine(rng, 4, sign=-1), machine(rng, 10)):
        assert_close(student.svm_decision(*args), reference.svm_decision(*args))


@pytest.mark.exercise("svm_decision", points=0.25)
def test_decision_with_small_multipliers(student, reference, rng):
    """Counts small multipliers too."""
    alpha, y, b, K_new = machine(rng, 3)
    # These stay above the usual thresholds for a support vector.
    args = alpha * 0.01, y, b, K_new * 100
    assert_close(student.svm_decision(*args), reference.svm_decision(*args))


@pytest.mark.exercise("svm_decision", points=0.25)
def test_decision_sizes_of_one(student, reference, rng):
    """Is right for one new point, and for one training example."""
    one_example = np.array([2.0]), np.array([-1]), rng.uniform(0.3, 0.9), rng.normal(size=(3, 1))
    for args in (machine(rng, 1, sign=-1), one_example):
        assert_close(student.svm_decision(*args), reference.svm_decision(*args))


def curved_problem(rng):
    """(K, y) for overlapping rings of unequal size. The linear term gives K an uneven diagonal and negative entries."""
    y = rng.permutation(np.repeat([1, -1], [6, 10]))
    angle, radius = rng.uniform(0, 2 * np.pi, 16), np.where(y == 1, 0.8, 1.6) + rng.uniform(-0.5, 0.5, 16)
    X = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return np.exp(-np.sum((X[:, None] - X) ** 2, axis=2)) + X @ X.T, y


def assert_trains(student, reference, K, y, C):
    """Judges alpha by the dual objective, and returns the pair."""
    alpha, b = student.fit_kernel_svm(K, y, C)
    alpha = as_array(alpha, y.shape, "alpha")
    low, high = alpha.min(), alpha.max()
    assert low >= -1e-4 and high <= C + 1e-4, f"alpha runs from {low:.5g} to {high:.5g}, outside the box [0, {C:.5g}]"
    assert abs(alpha @ y) <= 1e-4, f"the sum of alpha_i y_i is {alpha @ y:.3g}, and should be 0"
    got, best = (each.sum() - (each * y) @ K @ (each * y) / 2 for each in (alpha, reference.fit_kernel_svm(K, y, C)[0]))
    assert got >= 0.999 * best, f"the dual objective is {got:.5g} at your alpha, and the maximum is {best:.5g}"
    return alpha, b


def assert_best_bias(student, reference, K, y, C):
    alpha, b = assert_trains(student, reference, K, y, C)
    f = K @ (alpha * y)
    # The sum is piecewise linear in b, so it is least at one of its kinks.
    got, *at_kinks = (np.maximum(0, 1 - y * (f + each)).sum() for each in (as_array(b, (), "b"), *(y - f)))
    assert got <= min(at_kinks) + 0.05, (
        f"your b leaves hinge losses of {got:.4g} in all, and the best leaves {min(at_kinks):.4g}"
    )


@pytest.mark.exercise("fit_kernel_svm", points=1.5)
def test_fit_multipliers(student, reference, rng):
    """Finds the dual's feasible maximum for a kernel that is not linear."""
    for C in (rng.uniform(0.4, 0.7), rng.uniform(3, 5)):
        assert_trains(student, reference, *curved_problem(rng), C)


@pytest.mark.exercise("fit_kernel_svm", points=1)
def test_fit_bias(student, reference, rng):
    """Gives the best bias with those multipliers."""
    for sign in (1, -1, 1):
        while True:
            (K, y), C = curved_problem(rng), rng.uniform(0.4, 0.7)
            # Having no multiplier strictly inside the box has its own check.
            if np.any(np.abs(reference.fit_kernel_svm(K, sign * y, C)[0] / C - 0.5) < 0.45):
                break
        assert_best_bias(student, reference, K, sign * y, C)


@pytest.mark.exercise("fit_kernel_svm", points=0.5)
def test_fit_bias_with_none_inside(student, reference, rng):
    """Gives a best bias when every multiplier is 0 or C."""
    # With equal classes and so small a C, every multiplier is C. Both classes lie far from the origin, which rules out b = 0.
    y = np.repeat([1, -1], 3)
    x = np.where(y == 1, 3, 2.6) + rng.uniform(-0.03, 0.03, size=6)
    assert_best_bias(student, reference, (np.outer(x, x) + 1) ** 2, y, 0.03)


test_kernel_of_lines = formula("kernel_of_lines", points=2, x=(-1.5, 1.5), z=(-1.5, 1.5), a=(1.6, 3))

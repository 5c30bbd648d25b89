import numpy as np
import pytest
from scipy import integrate, linalg, special
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import pairwise
from sklearn.svm import SVC

from chalkgrad.checks.asserting import assert_close


@pytest.fixture
def points(rng):
    return rng.normal(size=(20, 3)), rng.normal(size=(7, 3))


def test_kernels_match_scikit_learn(solution, points):
    assert_close(
        solution.polynomial_kernel(*points, 3, 0.4), pairwise.polynomial_kernel(*points, 3, gamma=1, coef0=0.4)
    )
    assert_close(solution.rbf_kernel(*points, 0.7), pairwise.rbf_kernel(*points, gamma=0.7))


def test_features_give_scikit_learns_quadratic_kernel(solution, points):
    products = np.inner(*map(solution.quadratic_features, points))
    assert_close(products, pairwise.polynomial_kernel(*points, 2, gamma=1, coef0=1))


def test_kernels_are_valid_and_other_similarities_are_not(solution, points):
    X, Z = points
    for kernel in (pairwise.linear_kernel, pairwise.rbf_kernel, pairwise.laplacian_kernel):
        assert solution.is_valid_gram(kernel(X))
    for K in (pairwise.sigmoid_kernel(X), pairwise.euclidean_distances(X)):
        assert linalg.eigvals(K).real.min() < -0.01
        assert not solution.is_valid_gram(K)
    assert not solution.is_valid_gram(pairwise.rbf_kernel(X[:7], Z))


def test_norm_under_the_linear_kernel_is_the_length_of_the_weights(solution, points, rng):
    X, t = points[0], rng.normal(size=20)
    assert_close(solution.rkhs_norm(t, pairwise.linear_kernel(X)), linalg.norm(X.T @ t))


def test_ridge_matches_scikit_learn(solution, points, rng):
    X, t = points[0], rng.normal(size=20)
    fitted = KernelRidge(alpha=0.3, kernel="rbf", gamma=0.7).fit(X, t)
    assert_close(solution.kernel_ridge(pairwise.rbf_kernel(X, gamma=0.7), t, 0.3), fitted.dual_coef_)


def test_decision_matches_scikit_learn(solution, points):
    X, Z = points
    y = np.where(X[:, 0] * X[:, 1] > 0, 1, -1)
    fitted = SVC(C=3, gamma=0.7).fit(X, y)
    K_new = pairwise.rbf_kernel(Z, fitted.support_vectors_, gamma=0.7)
    scores = solution.svm_decision(np.abs(fitted.dual_coef_[0]), y[fitted.support_], fitted.intercept_[0], K_new)
    assert_close(scores, fitted.decision_function(Z))


@pytest.mark.parametrize("C", [0.3, 4])
def test_fit_matches_scikit_learn(solution, points, C):
    X, Z = points
    y = np.where(X[:, 0] * X[:, 1] > 0, 1, -1)
    alpha, b = solution.fit_kernel_svm(pairwise.rbf_kernel(X, gamma=0.7), y, C)
    expected = SVC(C=C, gamma=0.7, tol=1e-10).fit(X, y).decision_function(Z)
    assert_close(solution.svm_decision(alpha, y, b, pairwise.rbf_kernel(Z, X, gamma=0.7)), expected, atol=1e-4)


def test_feature_distance_matches_the_series_of_features(solution):
    def features(x, gamma=0.4):
        degrees = np.arange(40)
        return np.exp(-gamma * x**2) * np.sqrt((2 * gamma) ** degrees / special.factorial(degrees)) * x**degrees

    assert_close(solution.rbf_squared_distance(1.3, 0.4), np.sum((features(-0.5) - features(0.8)) ** 2))


def test_shrinkage_matches_scikit_learn(solution, points):
    K = pairwise.rbf_kernel(points[0], gamma=0.7)
    eigenvalues, vectors = linalg.eigh(K)
    fitted = KernelRidge(alpha=0.3, kernel="precomputed").fit(K, vectors).predict(K)
    assert_close(fitted, vectors * solution.ridge_shrinkage(eigenvalues, 0.3))


def test_the_chosen_kernels_are_those_with_valid_gram_matrices(solution, points):
    X = points[0]
    first, second, g = pairwise.rbf_kernel(X), pairwise.linear_kernel(X), np.sin(X[:, 0])
    options = first + second, first - second, pairwise.euclidean_distances(X) ** 2, np.outer(g, g), first * second
    valid = [letter for letter, K in zip("ABCDE", options, strict=True) if linalg.eigvalsh(K)[0] > -1e-9]
    assert solution.always_kernels == valid


def test_experiments_show_what_the_text_claims(after_running):
    rings, excess, supports, linear, best, training, held_out = after_running(
        "ring_accuracies",
        "np.divide(peaks, norms)",
        "supports",
        "linear[2]",
        "accuracies[best]",
        "training",
        "held_out",
    )
    assert rings[0] < 0.6 and min(rings[1:3]) > 0.95
    assert excess[1] > 2 and max(excess[2:]) < 1
    assert supports[3] == 80 > 2 * supports[2]
    assert (linear, best) == pytest.approx((0.88, 0.98), abs=0.01)
    assert (training[-1], held_out[-1]) == pytest.approx((0.1 / 1.1, 1), abs=0.005)


@pytest.mark.parametrize(("x", "a"), [(0.7, 2.0), (-0.3, 0.5)])
def test_the_kernel_of_lines_reads_off_a_value_under_scipys_integral(solution, rng, x, a):
    line = np.polynomial.Polynomial(rng.normal(size=2))
    assert_close(integrate.quad(lambda z: line(z) * solution.kernel_of_lines(x, z, a), -a, a)[0], line(x))
    assert_close(np.diff([solution.kernel_of_lines(x, z, a) for z in (-a, 0, a)], 2), [0], "a line has no bend")

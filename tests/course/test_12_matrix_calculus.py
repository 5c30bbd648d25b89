import autograd
import autograd.numpy as anp
import numpy as np
from scipy import linalg, optimize, sparse

from chalkgrad.checks.asserting import assert_close


def test_difference_quotient_matches_scipy(solution):
    for h in (0.3, 1e-4):
        expected = optimize.approx_fprime([0.7], lambda x: np.sin(x[0]), h)[0]
        assert_close(solution.difference_quotient(np.sin, 0.7, h), expected)


def test_numerical_jacobian_matches_autograd(solution, rng):
    A, x = rng.normal(size=(4, 3)), rng.normal(size=3)

    def f(x):
        return anp.tanh(A @ x) * x[0]

    assert_close(solution.numerical_jacobian(f, x), autograd.jacobian(f)(x))


def test_quadratic_form_gradient_matches_autograd(solution, rng):
    A, x = rng.normal(size=(4, 4)), rng.normal(size=4)
    assert_close(solution.quadratic_form_gradient(A, x), autograd.grad(lambda x: x @ A @ x)(x))


def test_chain_jacobian_matches_autograd(solution, rng):
    A, B, x = rng.normal(size=(5, 2)), rng.normal(size=(3, 5)), rng.normal(size=2)
    f, g, h = lambda x: anp.sin(A @ x), lambda u: B @ u**2, anp.cumsum
    jacobians = [autograd.jacobian(each)(point) for each, point in [(f, x), (g, f(x)), (h, g(f(x)))]]
    assert_close(solution.chain_jacobian(jacobians), autograd.jacobian(lambda x: h(g(f(x))))(x))


def test_vec_and_kronecker_match_scipy(solution, rng):
    A, B = rng.normal(size=(2, 3)), rng.normal(size=(4, 5))
    assert_close(solution.vec(A), sparse.csc_array(A).data)
    assert_close(solution.kronecker(A, B), sparse.kron(A, B).toarray())


def test_sandwich_jacobian_matches_autograd(solution, rng):
    A, X, B = rng.normal(size=(2, 3)), rng.normal(size=(3, 4)), rng.normal(size=(4, 5))
    four_axes = autograd.jacobian(lambda X: A @ X @ B)(X)
    assert_close(solution.sandwich_jacobian(A, B), four_axes.reshape(10, 12, order="F"))


def test_gram_derivative_matches_autograd(solution, rng):
    R = rng.normal(size=(4, 3))
    assert_close(solution.gram_derivative(R), autograd.jacobian(lambda R: R.T @ R)(R))


def test_inverse_derivative_matches_finite_differences(solution, rng):
    A, E = rng.normal(size=(2, 4, 4))
    expected = (linalg.inv(A + 1e-7 * E) - linalg.inv(A - 1e-7 * E)) / 2e-7
    assert_close(solution.inverse_derivative(A, E), expected, rtol=1e-5)


def test_log_det_gradient_matches_finite_differences_for_either_sign(solution, rng):
    A = rng.normal(size=(3, 3))
    for each in (A, -A):
        slopes = optimize.approx_fprime(each.ravel(), lambda a: np.log(abs(linalg.det(a.reshape(3, 3)))))
        assert_close(solution.log_det_gradient(each), slopes.reshape(3, 3), atol=1e-5)


def test_experiments_show_what_the_text_claims(after_running):
    values = after_running("steps", "forward_error", "central_error", "list(errors.values())")
    steps, forward, central, errors = map(np.array, values)
    for error, best_step, digits in ((forward, -8, 8), (central, -5, 11)):
        # Rounding errors are erratic, so one lucky step says nothing. A median over a decade does.
        typical = np.median(np.lib.stride_tricks.sliding_window_view(error, 11), axis=1)
        assert abs(np.log10(steps[5 + typical.argmin()]) - best_step) < 1
        assert abs(np.log10(typical.min()) + digits) < 1
    assert errors[:, 0].max() < 1e-8
    assert errors[:3, 1].max() < 1e-13
    assert errors[3, 1] > 0.01


def test_the_denominator_layout_is_autograds_jacobian_transposed(solution, rng):
    A, B, x = rng.normal(size=(4, 3)), rng.normal(size=(2, 4)), rng.normal(size=3)
    assert_close(solution.denominator_derivative(A, B, x), autograd.jacobian(lambda x: B @ anp.sin(A @ x))(x).T)

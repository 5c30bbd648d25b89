"""Functions cannot cross to the judge, so the finite differences run in scenarios that build them from arrays."""

import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close, formula, scenario

RULED_OUT = {"kronecker": ["numpy.kron"]}
BUILDS_ON = {
    "numerical_jacobian": ["difference_quotient"],
    "quadratic_form_gradient": [],
    "kronecker": ["vec"],
    "sandwich_jacobian": ["vec", "kronecker"],
    "gram_derivative": ["vec", "kronecker"],
}


def either_sign(rng, shape):
    """No entry is near 0, so none can hide a misplaced factor."""
    return rng.choice([-1, 1], size=shape) * rng.uniform(0.5, 2, size=shape)


@scenario
def quotient_of_a_curve(nb, rate, x, h):
    return nb.difference_quotient(lambda x: np.exp(rate * x) + x**3, x, h)


def assert_quotients(student, reference, rng, points_and_steps, steepness=1):
    for x, h in points_and_steps:
        args = steepness * rng.uniform(1.2, 1.8), x, h
        got, expected = student.run(quotient_of_a_curve, *args), reference.run(quotient_of_a_curve, *args)
        assert_close(got, expected, f"at x = {x:.3g} with h = {h:.3g}")


@pytest.mark.exercise("difference_quotient", points=1.25)
def test_quotient_with_positive_steps(student, reference, rng):
    """Gives the forward difference for large steps and for small ones."""
    cases = [(rng.uniform(1.2, 2), rng.uniform(0.2, 0.6)), (0.0, 2.0), (rng.uniform(-2, -1.2), 1e-4)]
    assert_quotients(student, reference, rng, cases)


@pytest.mark.exercise("difference_quotient", points=0.5)
def test_quotient_with_negative_steps(student, reference, rng):
    """Gives the slope between x and x + h when h is negative."""
    assert_quotients(student, reference, rng, [(rng.uniform(1.2, 2), -rng.uniform(0.2, 0.6)), (-0.7, -1e-3)])


@pytest.mark.exercise("difference_quotient", points=0.25)
def test_quotient_with_a_tiny_step(student, reference, rng):
    """Gives the forward difference for a step below 1e-10."""
    # The curve bends within the step, so that the kind of difference decides the result, and rounding does not.
    assert_quotients(student, reference, rng, [(0.0, 2.0**-34)], steepness=2.0**33)


@scenario
def jacobian_of_waves(nb, A, x, options):
    def f(point):
        assert np.shape(point) == x.shape, f"f takes an array of shape {x.shape}, and got {np.shape(point)}"
        return np.sin(A @ point + 0.5)

    return nb.numerical_jacobian(f, x, **options)


def central_differences_of_waves(A, x, h):
    """In closed form, since sin(u + d) - sin(u - d) = 2 cos(u) sin(d)."""
    return np.cos(A @ x + 0.5)[:, None] * np.sin(A * h) / h


def assert_layout(student, rng, *sizes):
    for m, n in sizes:
        A, x = either_sign(rng, (m, n)), either_sign(rng, n)
        # Loose enough for a one-sided difference, which loses the later points instead.
        expected = np.cos(A @ x + 0.5)[:, None] * A
        assert_close(student.run(jacobian_of_waves, A, x, {}), expected, f"from {n} inputs to {m} outputs", atol=1e-3)


@pytest.mark.exercise("numerical_jacobian", points=1.75)
def test_jacobian_layout(student, rng):
    """Comes close to the true Jacobian, with outputs in rows and inputs in columns."""
    assert_layout(student, rng, (3, 3), (4, 3), (2, 5))


@pytest.mark.exercise("numerical_jacobian", points=0.25)
def test_jacobian_sizes_of_one(student, rng):
    """Keeps both axes for one input or one output."""
    assert_layout(student, rng, (1, 4), (3, 1), (1, 1))


@pytest.mark.exercise("numerical_jacobian", points=0.75)
def test_jacobian_with_a_given_step(student, rng):
    """Takes central differences with the given h, whatever the size of each input."""
    A, x, h = either_sign(rng, (4, 3)), either_sign(rng, 3) * [1, 0.1, 10], rng.uniform(0.2, 0.4)
    assert_close(student.run(jacobian_of_waves, A, x, {"h": h}), central_differences_of_waves(A, x, h))


@pytest.mark.exercise("numerical_jacobian", points=0.25)
def test_jacobian_with_a_tiny_step(student, rng):
    """Takes central differences with a step below 1e-10."""
    A, x, h = either_sign(rng, (4, 3)) * 1e10, either_sign(rng, 3) * [1, 0, 10] / 1e10, rng.uniform(0.2, 0.4) / 1e10
    got = student.run(jacobian_of_waves, A, x, {"h": h})
    assert_close(got, central_differences_of_waves(A, x, h), f"with h = {h:.3g}", atol=10)


@pytest.mark.exercise("numerical_jacobian", points=0.5)
def test_jacobian_with_the_default_step(student, rng):
    """Takes central differences with h = 1e-5 by default."""
    # Only waves this short tell one small step from another.
    A, x = either_sign(rng, (2, 3)) * 3e4, either_sign(rng, 3) / 3e4
    assert_close(student.run(jacobian_of_waves, A, x, {}), central_differences_of_waves(A, x, 1e-5), atol=1e-4)


@scenario
def jacobian_of_a_slice(nb, x, start):
    return nb.numerical_jacobian(lambda point: np.asarray(point)[start:], x)


@pytest.mark.exercise("numerical_jacobian", points=0.5)
def test_jacobian_of_a_view(student, rng):
    """Is right when f returns a view of its argument."""
    for start in (1, 0):
        assert_close(student.run(jacobian_of_a_slice, either_sign(rng, 4), start), np.eye(4)[start:])


def assert_exact(got, expected, what=""):
    """On entries near 1, a formula rounds to within 1e-14, and a small finite-difference step to about 1e-11."""
    assert_close(got, expected, what)
    error = np.abs(np.subtract(got, expected)).max()
    assert error < 1e-13 * max(1, np.abs(expected).max() / 10), f"it is off by {error:.0e}, as an estimate would be"


def symmetric(rng, n):
    A = rng.normal(size=(n, n))
    return A + A.T


@pytest.mark.exercise("quadratic_form_gradient", points=1)
def test_gradient_for_symmetric_matrices(student, reference, rng):
    """Gives the gradient, of shape (n,), for a symmetric matrix."""
    args = symmetric(rng, 4), either_sign(rng, 4)
    assert_close(student.quadratic_form_gradient(*args), reference.quadratic_form_gradient(*args))


@pytest.mark.exercise("quadratic_form_gradient", points=1.5)
def test_gradient_for_any_matrix(student, reference, rng):
    """Gives the exact gradient for a matrix that is not symmetric."""
    for n in (5, 2):
        args = rng.normal(size=(n, n)), either_sign(rng, n)
        assert_exact(student.quadratic_form_gradient(*args), reference.quadratic_form_gradient(*args))


@pytest.mark.exercise("quadratic_form_gradient", points=0.25)
def test_gradient_at_a_huge_point(student, reference, rng):
    """Is right where the entries of x range from 0 to 1e12."""
    args = symmetric(rng, 3), either_sign(rng, 3) * [5e11, 0, 1]
    assert_close(student.quadratic_form_gradient(*args), reference.quadratic_form_gradient(*args))


@pytest.mark.exercise("quadratic_form_gradient", points=0.25)
def test_gradient_in_one_variable(student, reference, rng):
    """Gives a gradient of shape (1,) for n = 1."""
    args = either_sign(rng, (1, 1)), either_sign(rng, 1)
    assert_close(student.quadratic_form_gradient(*args), reference.quadratic_form_gradient(*args))


def assert_chains(student, reference, rng, *chains):
    """A chain lists the number of variables before each function, and after the last."""
    for sizes in chains:
        jacobians = [rng.normal(size=(m, n)) for n, m in zip(sizes, sizes[1:])]
        shapes = ", ".join(str(each.shape) for each in jacobians)
        assert_close(student.chain_jacobian(jacobians), reference.chain_jacobian(jacobians), f"for shapes {shapes}")


@pytest.mark.exercise("chain_jacobian", points=1)
def test_chain_of_two(student, reference, rng):
    """Composes two functions in the right order."""
    assert_chains(student, reference, rng, (3, 3, 3), (2, 4, 3))


@pytest.mark.exercise("chain_jacobian", points=1.25)
def test_longer_chains(student, reference, rng):
    """Composes three functions and more, with square and with rectangular Jacobians."""
    assert_chains(student, reference, rng, (3, 3, 3, 3), (2, 5, 4, 3), (3, 2, 6, 4, 5, 2))


@pytest.mark.exercise("chain_jacobian", points=0.5)
def test_chain_of_one(student, reference, rng):
    """Works for a list of one Jacobian."""
    assert_chains(student, reference, rng, (4, 2), (3, 3))


@pytest.mark.exercise("chain_jacobian", points=0.25)
def test_chain_sizes_of_one(student, reference, rng):
    """Keeps both axes when a function has one input or one output."""
    assert_chains(student, reference, rng, (1, 3, 1), (4, 1, 2), (3, 2, 1))


def assert_stacks(student, reference, rng, *shapes):
    for shape in shapes:
        A = rng.normal(size=shape)
        assert_close(student.vec(A), reference.vec(A), f"for shape {shape}")


@pytest.mark.exercise("vec", points=0.75)
def test_vec(student, reference, rng):
    """Stacks the columns into an array with one axis."""
    assert_stacks(student, reference, rng, (3, 4), (5, 2), (3, 3))


@pytest.mark.exercise("vec", points=0.25)
def test_vec_sizes_of_one(student, reference, rng):
    """Gives one axis for the smallest matrices: a row, a column, one entry, and 2 by 2."""
    # Any flattening suits those, so the last shape keeps the wrong order from earning this.
    assert_stacks(student, reference, rng, (1, 4), (4, 1), (1, 1), (2, 2))


def assert_on_pairs(answer, right, rng, *shapes):
    for first, second in shapes:
        A, B = either_sign(rng, first), either_sign(rng, second)
        assert_close(answer(A, B), right(A, B), f"for shapes {first} and {second}")


@pytest.mark.exercise("kronecker", points=1.5)
def test_kronecker_of_square_matrices(student, reference, rng):
    """Gives the Kronecker product of square matrices, of one size and of two."""
    shapes = ((3, 3), (3, 3)), ((2, 2), (3, 3))
    assert_on_pairs(student.kronecker, reference.kronecker, rng, *shapes)


@pytest.mark.exercise("kronecker", points=1.25)
def test_kronecker_of_any_shapes(student, reference, rng):
    """Gives the Kronecker product of matrices that are not square."""
    shapes = ((2, 3), (4, 5)), ((5, 2), (3, 4))
    assert_on_pairs(student.kronecker, reference.kronecker, rng, *shapes)


@pytest.mark.exercise("kronecker", points=0.25)
def test_kronecker_sizes_of_one(student, reference, rng):
    """Keeps both axes for single rows, columns and entries."""
    shapes = ((1, 3), (4, 1)), ((3, 1), (1, 2)), ((1, 1), (1, 1))
    assert_on_pairs(student.kronecker, reference.kronecker, rng, *shapes)


@pytest.mark.exercise("sandwich_jacobian", points=1.5)
def test_sandwich_of_square_matrices(student, reference, rng):
    """Gives the Jacobian when A and B are square, of one size and of two."""
    shapes = ((3, 3), (3, 3)), ((2, 2), (3, 3))
    assert_on_pairs(student.sandwich_jacobian, reference.sandwich_jacobian, rng, *shapes)


@pytest.mark.exercise("sandwich_jacobian", points=1.25)
def test_sandwich_of_any_shapes(student, reference, rng):
    """Gives the (m * n, p * q) Jacobian when the four sizes differ."""
    shapes = ((2, 3), (4, 5)), ((5, 2), (4, 3))
    assert_on_pairs(student.sandwich_jacobian, reference.sandwich_jacobian, rng, *shapes)


@pytest.mark.exercise("sandwich_jacobian", points=0.25)
def test_sandwich_sizes_of_one(student, reference, rng):
    """Keeps both axes when some of the sizes are 1."""
    shapes = ((1, 3), (4, 1)), ((3, 1), (1, 2)), ((1, 1), (1, 1))
    assert_on_pairs(student.sandwich_jacobian, reference.sandwich_jacobian, rng, *shapes)


def assert_gram_entries(student, reference, rng, on_diagonal):
    for m, n in ((3, 3), (4, 3), (2, 5)):
        R = either_sign(rng, (m, n))
        got, expected = as_array(student.gram_derivative(R), (n, n, m, n)), reference.gram_derivative(R)
        for i, j in np.argwhere(np.eye(n, dtype=bool) == on_diagonal):
            assert_exact(got[i, j], expected[i, j], f"for R of shape {R.shape}, the derivative of K[{i}, {j}]")


@pytest.mark.exercise("gram_derivative", points=1.75)
def test_gram_off_the_diagonal(student, reference, rng):
    """Gives the exact derivative of each K[i, j] with i different from j."""
    assert_gram_entries(student, reference, rng, on_diagonal=False)


@pytest.mark.exercise("gram_derivative", points=0.75)
def test_gram_on_the_diagonal(student, reference, rng):
    """Gives the exact derivative of each K[i, i]."""
    assert_gram_entries(student, reference, rng, on_diagonal=True)


@pytest.mark.exercise("gram_derivative", points=0.25)
def test_gram_of_huge_entries(student, reference, rng):
    """Is right where the entries of R range from 0 to 1e12."""
    R = either_sign(rng, (2, 3)) * [[5e11, 1, 0], [1, 5e11, 1]]
    assert_close(student.gram_derivative(R), reference.gram_derivative(R))


@pytest.mark.exercise("gram_derivative", points=0.25)
def test_gram_sizes_of_one(student, reference, rng):
    """Keeps all four axes for a single row or column."""
    for R in (either_sign(rng, (1, 2)), either_sign(rng, (3, 1))):
        assert_exact(student.gram_derivative(R), reference.gram_derivative(R))


def invertible(rng):
    """Far from singular and from symmetric, with a determinant of either sign."""
    return rng.permutation(np.diag(3 * rng.choice([-1, 1], size=3)) + rng.uniform(-1, 1, size=(3, 3)))


test_inverse_derivative = formula("inverse_derivative", points=2, A=invertible, E=lambda rng: either_sign(rng, (3, 3)))
test_log_det_gradient = formula("log_det_gradient", points=2, A=invertible)
test_denominator_derivative = formula(
    "denominator_derivative", points=2, draw=lambda rng: [either_sign(rng, shape) for shape in ((4, 3), (2, 4), 3)]
)

import numpy as np

from chalkgrad.catalogue import mistake


@mistake("difference_quotient", "This is the central difference. The forward difference compares x + h with x itself.")
def central_for_forward(f, x, h):
    return (f(x + h) - f(x - h)) / (2 * h)


@mistake("difference_quotient", "This is the backward difference. The second point is x + h.")
def backward_for_forward(f, x, h):
    return (f(x) - f(x - h)) / h


@mistake(
    "difference_quotient", "Division comes before subtraction, so only f(x) is divided by h. Bracket the difference."
)
def missing_brackets(f, x, h):
    return f(x + h) - f(x) / h


@mistake("difference_quotient", "This is the change in f. A slope divides it by the change in x.")
def rise_without_run(f, x, h):
    return f(x + h) - f(x)


@mistake("difference_quotient", "The sign is wrong. Subtract the value at x from the value at x + h.")
def difference_reversed(f, x, h):
    return (f(x) - f(x + h)) / h


@mistake(
    "difference_quotient",
    "You divide by the size of h. When the step is negative, so is the change in x.",
    edge="negative",
)
def size_of_the_step(f, x, h):
    return (f(x + h) - f(x)) / abs(h)


@mistake(
    "difference_quotient",
    "You drop the sign of h. When the step is negative, the second point lies to the left of x.",
    edge="negative",
)
def always_to_the_right(f, x, h):
    return (f(x + abs(h)) - f(x)) / abs(h)


@mistake(
    "difference_quotient",
    "You add a constant to h, which distorts the slope for a tiny step. h is never 0.",
    edge="as small as 1e-11",
)
def padded_step(f, x, h):
    return (f(x + h) - f(x)) / (h + 1e-12)


def differences(f, x, steps):
    """One column for each row of `steps`."""
    return np.column_stack([f(x + step) - f(x - step) for step in steps])


@mistake(
    "numerical_jacobian", "Your Jacobian is transposed. Moving one input gives a column, with one row for each output."
)
def denominator_layout(f, x, h=1e-5):
    return differences(f, x, h * np.eye(len(x))).T / (2 * h)


@mistake("numerical_jacobian", "Every entry is twice too large. The two points are 2h apart.")
def divided_by_one_step(f, x, h=1e-5):
    return differences(f, x, h * np.eye(len(x))) / h


@mistake("numerical_jacobian", "`/ 2 * h` divides by 2 and then multiplies by h. Bracket the denominator.")
def multiplied_by_the_step(f, x, h=1e-5):
    return differences(f, x, h * np.eye(len(x))) / 2 * h


@mistake("numerical_jacobian", "These are forward differences, whose error is of order h. Step to both sides of x.")
def one_sided(f, x, h=1e-5):
    return np.column_stack([(f(x + step) - f(x)) / h for step in h * np.eye(len(x))])


@mistake("numerical_jacobian", "You move each input by h / 2. Move it by the whole of h in either direction.")
def half_steps(f, x, h=1e-5):
    return differences(f, x, h / 2 * np.eye(len(x))) / h


@mistake("numerical_jacobian", "Your result does not depend on h. Use the step that you are given.")
def step_ignored(f, x, h=1e-5):
    return differences(f, x, 1e-5 * np.eye(len(x))) / 2e-5


@mistake("numerical_jacobian", "Your default step is not the stub's. Keep h = 1e-5 in the signature.")
def default_changed(f, x, h=1e-6):
    return differences(f, x, h * np.eye(len(x))) / (2 * h)


@mistake(
    "numerical_jacobian", "You move every input at once, so all columns agree. A partial derivative moves only one."
)
def all_inputs_at_once(f, x, h=1e-5):
    return differences(f, x, np.full((len(x), len(x)), h)) / (2 * h)


@mistake("numerical_jacobian", "Earlier inputs are still displaced when you move later ones. Start each column from x.")
def steps_left_in_place(f, x, h=1e-5):
    upper, lower, columns = x.copy(), x.copy(), []
    for j in range(len(x)):
        upper[j] += h
        lower[j] -= h
        columns.append((f(upper) - f(lower)) / (2 * h))
    return np.column_stack(columns)


@mistake(
    "numerical_jacobian",
    "You reuse one array for both points. If f returns a view of it, the first result changes with it.",
    edge="a view",
)
def view_overwritten(f, x, h=1e-5):
    columns = []
    for j in range(len(x)):
        point = x.copy()
        point[j] = x[j] + h
        upper = f(point)
        point[j] = x[j] - h
        columns.append((upper - f(point)) / (2 * h))
    return np.column_stack(columns)


@mistake(
    "numerical_jacobian",
    "Assigning an array to a new name does not copy it, so your two steps cancel. Make two new arrays.",
)
def both_points_are_x(f, x, h=1e-5):
    columns = []
    for j in range(len(x)):
        upper = lower = x.copy()
        upper[j] += h
        lower[j] -= h
        columns.append((f(upper) - f(lower)) / (2 * h))
    return np.column_stack(columns)


@mistake("numerical_jacobian", "You assume as many outputs as inputs. Find m from what f returns.")
def square_jacobian_assumed(f, x, h=1e-5):
    J = np.zeros((len(x), len(x)))
    for j, step in enumerate(h * np.eye(len(x))):
        J[:, j] = (f(x + step) - f(x - step)) / (2 * h)
    return J


@mistake(
    "numerical_jacobian",
    "An axis of length 1 has gone. The Jacobian has two axes even for one output or one input.",
    edge="m or n may be 1",
)
def axis_squeezed_away(f, x, h=1e-5):
    return np.squeeze(differences(f, x, h * np.eye(len(x)))) / (2 * h)


@mistake(
    "numerical_jacobian",
    "You add a constant to the denominator, which distorts the slopes for a tiny step. Divide by 2h.",
    edge="as small as 1e-11",
)
def padded_denominator(f, x, h=1e-5):
    return differences(f, x, h * np.eye(len(x))) / (2 * h + 1e-12)


@mistake(
    "quadratic_form_gradient",
    "2 A x is right only for a symmetric A. One of the product rule's two sums runs down a column of A.",
    edge="not necessarily symmetric",
)
def symmetry_assumed(A, x):
    return 2 * A @ x


@mistake(
    "quadratic_form_gradient",
    "2 A' x is right only for a symmetric A. One of the product rule's two sums runs along a row of A.",
    edge="not necessarily symmetric",
)
def transpose_doubled(A, x):
    return 2 * x @ A


@mistake(
    "quadratic_form_gradient",
    "x appears twice in the form, and you differentiate only one of them. Use the product rule.",
)
def one_factor_held_still(A, x):
    return A @ x


@mistake("quadratic_form_gradient", "This is the gradient of half the form. There is no 1/2 in x' A x.")
def half_of_the_form(A, x):
    return (A + A.T) @ x / 2


@mistake("quadratic_form_gradient", "This is the Jacobian, of shape (1, n). A gradient has the shape of x.")
def row_for_gradient(A, x):
    return x[None, :] @ (A + A.T)


@mistake("quadratic_form_gradient", "`*` multiplies entry by entry. A matrix times a vector needs `@`.")
def entrywise_product(A, x):
    return (A + A.T) * x


@mistake(
    "quadratic_form_gradient",
    "Finite differences are only an estimate, and a useless one when x is large. Derive the formula.",
)
def gradient_estimated(A, x):
    return differences(lambda point: point @ A @ point, x, 1e-5 * np.eye(len(x)))[0] / 2e-5


def product(matrices):
    total = matrices[0]
    for matrix in matrices[1:]:
        total = total @ matrix
    return total


@mistake(
    "chain_jacobian",
    "You multiply in the order of the list. The first function acts on v first, so its Jacobian stands next to v.",
)
def multiplied_as_listed(jacobians):
    return product(jacobians)


@mistake("chain_jacobian", "Your result is in the denominator layout. Keep outputs in rows: no transpose is needed.")
def chain_transposed(jacobians):
    return product([each.T for each in jacobians])


@mistake(
    "chain_jacobian", "You multiply entry by entry. The chain rule sums over the routes, which is a matrix product."
)
def multiplied_entrywise(jacobians):
    total = jacobians[0]
    for jacobian in jacobians[1:]:
        total = jacobian * total
    return total


@mistake("chain_jacobian", "You use only the first two Jacobians. The list may be of any length.")
def two_functions_only(jacobians):
    return jacobians[1] @ jacobians[0]


@mistake("chain_jacobian", "Your starting identity has the wrong size. It must match the inputs of the first function.")
def identity_sized_by_outputs(jacobians):
    return product([*jacobians[::-1], np.eye(len(jacobians[0]))])


@mistake(
    "chain_jacobian", "np.linalg.multi_dot needs at least two matrices. The list may hold only one.", edge="one or more"
)
def one_function_refused(jacobians):
    return np.linalg.multi_dot(jacobians[::-1])


@mistake("chain_jacobian", "`reverse()` changes the caller's list. Loop over a reversed copy instead.")
def list_reversed_in_place(jacobians):
    jacobians.reverse()
    return product(jacobians)


@mistake("vec", "You stack the rows, as numpy does by default. vec stacks the columns.")
def rows_stacked(A):
    return A.flatten()


@mistake("vec", "This is a column of shape (m * n, 1). The result has one axis.")
def column_returned(A):
    return A.T.reshape(-1, 1)


@mistake("vec", "The result is still a matrix. Join the columns into one array.")
def only_transposed(A):
    return A.T


@mistake("vec", "squeeze leaves no axis at all for a 1 by 1 matrix. The result always has one.", edge="m or n may be 1")
def column_squeezed(A):
    return np.squeeze(A.T.reshape(-1, 1))


def blocks(A, B):
    return np.block([[entry * B for entry in row] for row in A])


@mistake("kronecker", "Your blocks are multiples of A. Each entry of A scales a whole copy of B.")
def factors_swapped(A, B):
    return blocks(B, A)


@mistake("kronecker", "The products are right but misplaced. Before a reshape, the two row axes must be neighbours.")
def outer_product_reshaped(A, B):
    return np.outer(A, B).reshape(len(A) * len(B), -1)


@mistake("kronecker", "This is the outer product of the flattened matrices. Each multiple of B must keep B's shape.")
def outer_product_alone(A, B):
    return np.outer(A, B)


@mistake(
    "kronecker", "Your grid of blocks is transposed. The multiple A[i, j] belongs in block row i and block column j."
)
def blocks_transposed(A, B):
    return blocks(A.T, B)


@mistake("kronecker", "You step from block to block by the sizes of A. Each block has the shape of B.")
def offsets_from_the_wrong_factor(A, B):
    (m, n), (p, q) = A.shape, B.shape
    result = np.zeros((m * p, n * q))
    for i, j, k, l in np.ndindex(m, n, p, q):
        result[i * m + k, j * n + l] = A[i, j] * B[k, l]
    return result


@mistake(
    "kronecker",
    "You step across by the height of B. Blocks need not be square, so step across by its width.",
    edge="need not be square",
)
def square_blocks_assumed(A, B):
    (m, n), (p, q) = A.shape, B.shape
    result = np.zeros((m * p, n * q))
    for i, j, k, l in np.ndindex(m, n, p, q):
        result[i * p + k, j * p + l] = A[i, j] * B[k, l]
    return result


@mistake("kronecker", "Your result array holds integers, so every product is cut short. Make it an array of floats.")
def integer_result(A, B):
    (m, n), (p, q) = A.shape, B.shape
    result = np.zeros((m * p, n * q), dtype=int)
    for i, j, k, l in np.ndindex(m, n, p, q):
        result[i * p + k, j * q + l] = A[i, j] * B[k, l]
    return result


@mistake(
    "sandwich_jacobian",
    "This Jacobian is for flattening row by row. vec stacks columns, so the column indices pick the block.",
)
def rows_flattened(A, B):
    return blocks(A, B.T)


@mistake("sandwich_jacobian", "B needs a transpose. The block in row j and column l is scaled by B[l, j].")
def transpose_missing(A, B):
    return blocks(B, A)


@mistake(
    "sandwich_jacobian",
    "Your Jacobian is transposed, of shape (p * q, m * n). Outputs go in rows and inputs in columns.",
)
def inputs_by_outputs(A, B):
    return blocks(B, A.T)


@mistake(
    "sandwich_jacobian",
    "You take the factors as they stand in A X B. Work out which one picks the block, and in what index order.",
)
def factors_as_written(A, B):
    return blocks(A, B)


@mistake("sandwich_jacobian", "A needs no transpose. Inside a block, row i and column k hold A[i, k].")
def both_transposed(A, B):
    return blocks(B.T, A.T)


@mistake("sandwich_jacobian", "You return an array with four axes. Flatten the outputs and the inputs as vec does.")
def four_axes_kept(A, B):
    return np.einsum("ik,lj->ijkl", A, B)


@mistake(
    "sandwich_jacobian", "Your rows list the entries of A X B row by row. vec stacks the columns of the output too."
)
def outputs_flattened_by_rows(A, B):
    return np.einsum("ik,lj->ijlk", A, B).reshape(len(A) * B.shape[1], -1)


@mistake(
    "sandwich_jacobian",
    "You take X to have the shape of A X B. Its shape is (p, q), and the result need not be square.",
    edge="need not be square",
)
def square_sandwich_assumed(A, B):
    return blocks(B.T, A).reshape(len(A) * B.shape[1], len(A) * B.shape[1])


def gram_terms(R):
    """The product rule's two terms: through column i, and through column j."""
    identity = np.eye(R.shape[1])
    return np.einsum("il,kj->ijkl", identity, R), np.einsum("jl,ki->ijkl", identity, R)


@mistake(
    "gram_derivative",
    "You differentiate only column i. K[i, j] depends on column j too, so the product rule has two terms.",
)
def first_term_only(R):
    return gram_terms(R)[0]


@mistake(
    "gram_derivative",
    "You differentiate only column j. K[i, j] depends on column i too, so the product rule has two terms.",
)
def second_term_only(R):
    return gram_terms(R)[1]


@mistake(
    "gram_derivative", "You double the term for column i, as for a square. The two terms are equal only when i = j."
)
def first_term_doubled(R):
    return 2 * gram_terms(R)[0]


@mistake(
    "gram_derivative", "You double the term for column j, as for a square. The two terms are equal only when i = j."
)
def second_term_doubled(R):
    return 2 * gram_terms(R)[1]


@mistake("gram_derivative", "When i = j = l both terms apply, and you keep only one. They add up.")
def diagonal_counted_once(R):
    first, second = gram_terms(R)
    return np.where(first != 0, first, second)


@mistake(
    "gram_derivative", "Each term keeps the column that was differentiated. The product rule leaves the other one."
)
def wrong_column_kept(R):
    return sum(
        np.einsum(axes, np.eye(R.shape[1]), R, np.ones(R.shape[1])) for axes in ("il,ki,j->ijkl", "jl,kj,i->ijkl")
    )


@mistake("gram_derivative", "This is the derivative of R R'. K = R' R holds the inner products of the columns.")
def gram_of_the_rows(R):
    return sum(gram_terms(R.T)).swapaxes(2, 3)


@mistake("gram_derivative", "The axes of R come first in your result. The order is [i, j, k, l]: outputs, then inputs.")
def input_axes_first(R):
    return sum(gram_terms(R)).transpose(2, 3, 0, 1)


@mistake("gram_derivative", "Your last two axes are swapped. The result at [i, j] has the shape of R.")
def input_axes_swapped(R):
    return sum(gram_terms(R)).swapaxes(2, 3)


@mistake(
    "gram_derivative", "Finite differences are only an estimate, and a useless one when R is large. Derive the formula."
)
def derivative_estimated(R):
    m, n = R.shape
    steps = 1e-5 * np.eye(R.size).reshape(-1, m, n)
    return differences(lambda point: (point.T @ point).ravel(), R, steps).reshape(n, n, m, n) / 2e-5


@mistake(
    "gram_derivative",
    "squeeze removes every axis of length 1. The result always has four axes.",
    edge="m or n may be 1",
)
def derivative_squeezed(R):
    return np.squeeze(sum(gram_terms(R)))


@mistake(
    "inverse_derivative",
    "You move E past an inverse, as for numbers. Matrices do not commute, so undo A on the side where it stands.",
)
def inverse_squared_first(A, E):
    return -np.linalg.inv(A) @ np.linalg.inv(A) @ E


@mistake(
    "inverse_derivative",
    "Both of your inverses stand to the right of E. Matrices do not commute, so keep each factor on its own side.",
)
def inverse_squared_last(A, E):
    return -E @ np.linalg.inv(A) @ np.linalg.inv(A)


@mistake("inverse_derivative", "The sign is wrong. For numbers, 1/a falls as a grows.")
def inverse_grows(A, E):
    return np.linalg.inv(A) @ E @ np.linalg.inv(A)


@mistake(
    "log_det_gradient",
    "This is right only for a symmetric A. In the trace, E[i, j] meets entry [j, i] of the other factor.",
)
def symmetric_matrix_assumed(A):
    return np.linalg.inv(A)


@mistake("log_det_gradient", "This is the gradient of the determinant itself. The log divides by it.")
def gradient_of_the_determinant(A):
    return np.linalg.det(A) * np.linalg.inv(A).T


@mistake(
    "log_det_gradient", "The determinant is not the product of the entries, so its log is not the sum of their logs."
)
def reciprocal_of_each_entry(A):
    return 1 / A


@mistake(
    "denominator_derivative",
    "This is the numerator layout, with a row for each output. The other has a row for each input.",
)
def numerator_layout_kept(A, B, x):
    return B @ np.diag(np.cos(A @ x)) @ A


@mistake(
    "denominator_derivative", "This is the derivative of B A x. The sine between the two matrices has a Jacobian too."
)
def sine_passed_over(A, B, x):
    return A.T @ B.T


@mistake("denominator_derivative", "Your middle factor holds the values of the sine. It needs the slopes.")
def sine_for_its_slope(A, B, x):
    return A.T @ np.diag(np.sin(A @ x)) @ B.T

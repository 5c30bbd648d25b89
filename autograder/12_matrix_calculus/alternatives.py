from functools import reduce

import numpy as np

from chalkgrad.catalogue import alternative, notebook


@alternative("difference_quotient")
def slope_between_two_points(f, x, h):
    other = x + h
    return float(f(x) - f(other)) / (x - other)


@alternative("difference_quotient")
def divided_before_subtracting(f, x, h):
    return float(f(x + h) / h - f(x) / h)


@alternative("numerical_jacobian")
def entry_by_entry(f, x, h=1e-5):
    J = [[0.0] * len(x) for _ in f(x)]
    for i, row in enumerate(J):
        for j in range(len(x)):
            upper, lower = x.copy(), x.copy()
            upper[j] += h
            lower[j] -= h
            row[j] = (f(upper)[i] - f(lower)[i]) / (2 * h)
    return J


@alternative("numerical_jacobian")
def mean_of_both_quotients(f, x, h=1e-5):
    def column(direction):
        slopes = [notebook.difference_quotient(lambda s: f(x + s * direction), 0.0, step) for step in (h, -h)]
        return np.mean(slopes, axis=0)

    return np.array([column(direction) for direction in np.eye(len(x))]).T


@alternative("numerical_jacobian")
def one_array_with_copied_results(f, x, h=1e-5):
    point, columns = np.array(x), []
    for j, value in enumerate(x):
        point[j] = value + h
        upper = np.array(f(point))
        point[j] = value - h
        columns.append((upper - f(point)) / (2 * h))
        point[j] = value
    return np.stack(columns, axis=1)


@alternative("quadratic_form_gradient")
def term_by_term(A, x):
    gradient = [0.0] * len(x)
    for i, j in np.ndindex(A.shape):
        gradient[i] += A[i, j] * x[j]
        gradient[j] += A[i, j] * x[i]
    return gradient


@alternative("quadratic_form_gradient")
def from_both_sides(A, x):
    return A.dot(x) + x.dot(A)


@alternative("chain_jacobian")
def from_the_output_backwards(jacobians):
    return reduce(np.matmul, reversed(jacobians))


@alternative("chain_jacobian")
def one_input_at_a_time(jacobians):
    columns = []
    for v in np.eye(jacobians[0].shape[1]):
        for jacobian in jacobians:
            v = [sum(a * b for a, b in zip(row, v)) for row in jacobian]
        columns.append(v)
    return np.transpose(columns)


@alternative("chain_jacobian")
def one_output_at_a_time(jacobians):
    return [reduce(np.matmul, reversed(jacobians), row).tolist() for row in np.eye(len(jacobians[-1]))]


@alternative("vec")
def fortran_order(A):
    return A.reshape(-1, order="F")


@alternative("vec")
def column_by_column(A):
    return [A[i][j] for j in range(A.shape[1]) for i in range(A.shape[0])]


@alternative("kronecker")
def by_broadcasting(A, B):
    return (A[:, None, :, None] * B[None, :, None, :]).reshape(len(A) * len(B), -1)


@alternative("kronecker")
def by_index_arithmetic(A, B):
    (m, n), (p, q) = A.shape, B.shape
    return [[A[i // p, j // q] * B[i % p, j % q] for j in range(n * q)] for i in range(m * p)]


@alternative("kronecker")
def by_pairs_of_rows(A, B):
    kron = [[float(a * b) for a in left for b in right] for left in A for right in B]
    return kron


@alternative("sandwich_jacobian")
def with_numpy_kron(A, B):
    return np.kron(B.T, A)


@alternative("sandwich_jacobian")
def images_of_the_basis(A, B):
    return np.column_stack([notebook.vec(np.outer(column, row)) for row in B for column in A.T])


@alternative("sandwich_jacobian")
def placed_by_loops(A, B):
    (m, p), (q, n) = A.shape, B.shape
    J = np.zeros((m * n, p * q))
    for i, j, k, l in np.ndindex(m, n, p, q):
        J[i + m * j, k + p * l] = A[i, k] * B[l, j]
    return J


@alternative("gram_derivative")
def four_loops(R):
    m, n = R.shape
    result = np.zeros((n, n, m, n))
    for i, j, k, l in np.ndindex(result.shape):
        result[i, j, k, l] = (l == i) * R[k, j] + (l == j) * R[k, i]
    return result


@alternative("gram_derivative")
def product_rule_on_matrices(R):
    slices = [E.T @ R + R.T @ E for E in np.eye(R.size).reshape(-1, *R.shape)]
    return np.stack(slices, axis=-1).reshape(R.shape[1], R.shape[1], *R.shape)

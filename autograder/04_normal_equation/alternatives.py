import math
import statistics

import numpy as np

from chalkgrad.catalogue import alternative, notebook


@alternative("polynomial_features")
def vandermonde(x, degree):
    return np.vander(x, degree + 1, increasing=True)


@alternative("polynomial_features")
def repeated_multiplication(x, degree):
    rows = []
    for value in x:
        row = [1]
        for _ in range(degree):
            row.append(row[-1] * value)
        rows.append(row)
    return rows


@alternative("gaussian_features")
def loop_over_bumps(x, centers, width):
    return [[1] + [math.exp(-0.5 * ((value - c) / width) ** 2) for c in centers] for value in x]


@alternative("gaussian_features")
def ones_inserted(x, centers, width):
    return np.insert(np.exp(-0.5 * np.square(np.subtract.outer(x, centers) / width)), 0, 1, axis=1)


@alternative("sum_of_squares")
def loop_over_residuals(Phi, t, w):
    return float(sum((sum(phi * w) - target) ** 2 for phi, target in zip(Phi, t)) / 2)


@alternative("sum_of_squares")
def expanded_square(Phi, t, w):
    return 0.5 * w @ Phi.T @ Phi @ w - t @ Phi @ w + 0.5 * t @ t


@alternative("normal_equation")
def explicit_inverse(Phi, t):
    return np.linalg.inv(Phi.T @ Phi) @ Phi.T @ t


@alternative("normal_equation")
def through_qr(Phi, t):
    Q, R = np.linalg.qr(Phi)
    return np.linalg.solve(R, Q.T @ t)


@alternative("normal_equation")
def through_lstsq(Phi, t):
    return np.linalg.lstsq(Phi, t, rcond=None)[0]


@alternative("normal_equation")
def gauss_jordan(Phi, t):
    A, b = Phi.T @ Phi, Phi.T @ t
    for i in range(len(A)):
        b[i], A[i] = b[i] / A[i, i], A[i] / A[i, i]
        for j in range(len(A)):
            if j != i:
                b[j], A[j] = b[j] - A[j, i] * b[i], A[j] - A[j, i] * A[i]
    return b.tolist()


@alternative("normal_equation")
def back_substitution(Phi, t):
    Q, R = np.linalg.qr(Phi)
    w = Q.T @ t
    for i in reversed(range(len(R))):
        w[i] = (w[i] - R[i, i + 1 :] @ w[i + 1 :]) / R[i, i]
    return w.tolist()


@alternative("least_squares_svd")
def loop_over_directions(Phi, t, rcond=1e-12):
    U, s, Vt = np.linalg.svd(Phi)
    w = np.zeros(Phi.shape[1])
    for i, value in enumerate(s):
        if value > rcond * s[0]:
            w += (U[:, i] @ t) / value * Vt[i]
    return w


@alternative("least_squares_svd")
def pseudo_inverse_built(Phi, t, rcond=1e-12):
    V, s, Ut = np.linalg.svd(Phi.T, full_matrices=False)
    return V @ np.diag(np.where(s <= rcond * s[0], 0, 1 / s)) @ Ut @ t


@alternative("least_squares_svd")
def qr_then_svd(Phi, t, rcond=1e-12):
    Q, R = np.linalg.qr(Phi)
    U, s, Vt = np.linalg.svd(R, full_matrices=False)
    s[s <= rcond * s[0]] = np.inf
    return (t @ Q @ U / s) @ Vt


@alternative("noise_variance")
def from_the_error(Phi, t, w):
    return 2 * notebook.sum_of_squares(Phi, t, w) / len(t)


@alternative("noise_variance")
def running_total(Phi, t, w):
    total = 0.0
    for phi, target in zip(Phi, t):
        total += (target - sum(phi * w)) ** 2
    return total / len(t)


@alternative("noise_variance")
def mean_from_the_standard_library(Phi, t, w):
    return statistics.fmean((target - np.dot(phi, w)) ** 2 for phi, target in zip(Phi, t))


@alternative("predictive_log_density")
def loop_over_z_scores(Phi, t, w, var):
    sigma = math.sqrt(var)
    scores = [(target - phi @ w) / sigma for phi, target in zip(Phi, t)]
    return [-z * z / 2 - math.log(sigma) - math.log(math.tau) / 2 for z in scores]


@alternative("sgd_epoch")
def loop_over_weights(Phi, t, w, lr):
    w = list(w)
    for n in range(len(t)):
        residual = t[n] - sum(w[j] * Phi[n, j] for j in range(len(w)))
        for j in range(len(w)):
            w[j] += lr * residual * Phi[n, j]
    return w


@alternative("sgd_epoch")
def all_residuals_at_once(Phi, t, w, lr):
    # Each residual depends linearly on the earlier ones, which makes a triangular system.
    residuals = np.linalg.solve(np.eye(len(t)) + lr * np.tril(Phi @ Phi.T, -1), t - Phi @ w)
    return w + lr * Phi.T @ residuals

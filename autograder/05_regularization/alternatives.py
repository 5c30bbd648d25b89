import itertools
import statistics

import numpy as np

from chalkgrad.catalogue import alternative, harmless, notebook


@alternative("ridge")
def extra_rows(Phi, t, lam):
    M = Phi.shape[1]
    return np.linalg.lstsq(np.vstack([Phi, lam**0.5 * np.eye(M)]), np.append(t, np.zeros(M)), rcond=None)[0]


@alternative("ridge")
def shrunk_singular_values(Phi, t, lam):
    U, s, Vt = np.linalg.svd(Phi, full_matrices=False)
    return Vt.T @ (s / (s**2 + lam) * (U.T @ t))


@alternative("ridge")
def loop_and_inverse(Phi, t, lam):
    A, b = np.diag([float(lam)] * Phi.shape[1]), 0
    for phi, target in zip(Phi, t):
        A, b = A + np.outer(phi, phi), b + target * phi
    return list(np.linalg.inv(A) @ b)


@alternative("l0_norm")
def loop_over_entries(w, tol=0.0):
    return len([value for value in w if value > tol or value < -tol])


@alternative("l0_norm")
def through_the_norm(w, tol=0.0):
    return np.linalg.norm(np.where(abs(w) <= tol, 0, w), 0)


@alternative("soft_threshold")
def minus_the_clipped_part(z, gamma):
    return z - np.clip(z, -gamma, gamma)


@alternative("soft_threshold")
def three_cases(z, gamma):
    result = np.zeros(np.shape(z))
    for index, value in np.ndenumerate(z):
        if value > gamma:
            result[index] = value - gamma
        elif value < -gamma:
            result[index] = value + gamma
    return result


@alternative("soft_threshold")
def nested_lists(z, gamma):
    if np.ndim(z):
        return [notebook.soft_threshold(part, gamma) for part in z]
    return float(z - gamma) if z > gamma else float(z + gamma) if z < -gamma else 0


@alternative("lasso")
def ista_until_still(Phi, t, lam):
    step, w = 1 / np.linalg.eigvalsh(Phi.T @ Phi)[-1], np.zeros(Phi.shape[1])
    while True:
        before, w = w, notebook.soft_threshold(w - step * Phi.T @ (Phi @ w - t), step * lam)
        if np.abs(w - before).max() <= 1e-7:
            return w


@alternative("lasso")
def ista_with_a_cautious_step(Phi, t, lam):
    step, w = 1 / np.sum(Phi**2), np.zeros(Phi.shape[1])
    for _ in range(1000):
        w = notebook.soft_threshold(w - step * Phi.T @ (Phi @ w - t), step * lam)
    return w


@alternative("lasso")
def coordinate_descent_in_loops(Phi, t, lam):
    N, M = Phi.shape
    w, moved = [0.0] * M, 1.0
    while moved > 1e-5:
        moved = 0.0
        for j in range(M):
            pull = sum(Phi[n, j] * (t[n] - sum(Phi[n, i] * w[i] for i in range(M) if i != j)) for n in range(N))
            new = (max(pull - lam, 0) + min(pull + lam, 0)) / sum(Phi[:, j] ** 2)
            moved, w[j] = max(moved, abs(new - w[j])), new
    return w


@alternative("lasso")
def admm(Phi, t, lam):
    gram, M = Phi.T @ Phi, Phi.shape[1]
    rho = np.trace(gram) / M / 3
    inverse, w, dual = np.linalg.inv(gram + rho * np.eye(M)), np.zeros(M), np.zeros(M)
    for _ in range(300):
        dense = inverse @ (Phi.T @ t + rho * (w - dual))
        w = notebook.soft_threshold(dense + dual, lam / rho)
        dual = dual + dense - w
    return w


@alternative("lasso")
def search_over_signs(Phi, t, lam):
    for signs in map(np.array, itertools.product([0, 1, -1], repeat=Phi.shape[1])):
        used, w = signs != 0, np.zeros(len(signs))
        w[used] = np.linalg.solve(Phi[:, used].T @ Phi[:, used], Phi[:, used].T @ t - lam * signs[used])
        if (np.sign(w) == signs).all() and (np.abs(Phi.T @ (t - Phi @ w))[~used] <= lam).all():
            break
    return w


@alternative("lasso")
def ista_with_a_loose_stop(Phi, t, lam):
    step, w = 1 / np.linalg.norm(Phi, 2) ** 2, np.zeros(Phi.shape[1])
    while True:
        before, w = w, notebook.soft_threshold(w - step * Phi.T @ (Phi @ w - t), step * lam)
        if np.abs(w - before).max() < 1e-4:
            return w


@alternative("cross_validation_error")
def loop_with_fold_sizes(Phi, t, lam, k):
    N, start, errors = len(t), 0, []
    for i in range(k):
        end = start + N // k + (i < N % k)
        train = [n for n in range(N) if not start <= n < end]
        w = notebook.ridge(Phi[train], t[train], lam)
        errors += [(sum(Phi[n] * w) - t[n]) ** 2 for n in range(start, end)]
        start = end
    return sum(errors) / N


@alternative("cross_validation_error")
def one_fit_and_the_hat_matrix(Phi, t, lam, k):
    rest = np.eye(len(t)) - Phi @ np.linalg.solve(Phi.T @ Phi + lam * np.eye(Phi.shape[1]), Phi.T)
    folds = np.array_split(np.arange(len(t)), k)
    return np.mean(np.concatenate([np.linalg.solve(rest[np.ix_(f, f)], rest[f] @ t) for f in folds]) ** 2)


@alternative("bias_variance")
def loop_over_points(predictions, truth):
    bias = variance = 0.0
    for column, value in zip(predictions.T, truth):
        average = sum(column) / len(column)
        bias += (average - value) ** 2 / len(truth)
        variance += sum((y - average) ** 2 for y in column) / predictions.size
    return [bias, variance]


@alternative("bias_variance")
def variance_as_the_remainder(predictions, truth):
    errors = predictions - truth
    bias = np.mean(errors.mean(axis=0) ** 2)
    return np.array([bias, np.mean(errors**2) - bias])


@alternative("bias_variance")
def with_the_standard_library(predictions, truth):
    columns = predictions.T.tolist()
    bias = statistics.fmean((statistics.fmean(column) - value) ** 2 for column, value in zip(columns, truth))
    return bias, statistics.fmean(map(statistics.pvariance, columns))


harmless(
    "lasso",
    "The loop still stops far inside the stated tolerance.",
    "if np.abs(w - before).max() <= 1e-09:",
    "if np.abs(w - before).max() < 2e-09:",
)
harmless("lasso", "The minimiser is unique, so the starting point does not matter.", "w = np.ones(Phi.shape[1])")

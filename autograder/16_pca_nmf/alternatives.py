import numpy as np

from chalkgrad.catalogue import alternative, harmless, notebook


@alternative("pca")
def eigenvectors_of_the_covariance(X, k):
    values, vectors = np.linalg.eigh(np.atleast_2d(np.cov(X, rowvar=False, ddof=0)))
    order = np.argsort(values)[::-1][:k]
    return [np.mean(X, axis=0), -vectors[:, order].T, values[order]]


@alternative("pca")
def orthogonal_iteration(X, k):
    mean = sum(X) / len(X)
    covariance = sum(np.outer(x - mean, x - mean) for x in X) / len(X)
    basis = np.random.default_rng(0).normal(size=(X.shape[1], k))
    for _ in range(60):
        basis = np.linalg.qr(covariance @ basis)[0]
    return mean.tolist(), basis.T.tolist(), [float(u @ covariance @ u) for u in basis.T]


@alternative("pca_encode")
def dot_products_in_a_loop(X, mean, components):
    return [[sum((x - mean) * u) for u in components] for x in X]


@alternative("pca_encode")
def by_least_squares(X, mean, components):
    return np.linalg.lstsq(components.T, (X - mean).T)[0].T


@alternative("pca_decode")
def one_component_at_a_time(Z, mean, components):
    return [mean + sum(weight * u for weight, u in zip(z, components)) for z in Z]


@alternative("explained_variance_ratio")
def through_the_gram_matrix(X):
    centred = X - X.mean(axis=0)
    gram = centred @ centred.T
    return sorted(np.linalg.eigvalsh(gram) / np.trace(gram), reverse=True)[: X.shape[1]]


@alternative("nmf_step")
def entry_by_entry(V, W, H):
    def improved(V, W, H):
        product, new = W @ H, np.zeros(H.shape)
        for j, d in np.ndindex(H.shape):
            if H[j, d] > 0:
                new[j, d] = H[j, d] * sum(W[:, j] * V[:, d]) / sum(W[:, j] * product[:, d])
        return new

    H = improved(V, W, H)
    return [improved(V.T, H.T, W.T).T, H]


@alternative("nmf_step")
def dividing_only_where_possible(V, W, H):
    def ratio(top, bottom):
        return np.divide(top, bottom, out=np.ones(top.shape), where=bottom > 0)

    H = H * ratio(W.T @ V, W.T @ W @ H)
    return (W * ratio(V @ H.T, W @ H @ H.T)).tolist(), H.tolist()


@alternative("nmf_step")
def gradient_step_with_the_largest_constant(V, W, H):
    H = np.maximum(0, H - H / (W.T @ W @ H + 1e-6) * (W.T @ (W @ H - V)))
    return np.maximum(0, W - W / (W @ H @ H.T + 1e-6) * ((W @ H - V) @ H.T)), H


@alternative("nmf")
def scaled_start_in_the_other_order(V, k, steps, rng):
    H, W = (np.sqrt(V.mean() / k) * abs(rng.normal(size=shape)) for shape in ((k, V.shape[1]), (len(V), k)))
    for _ in range(steps):
        W, H = notebook.nmf_step(V, W, H)
    return W, H


@alternative("nmf")
def nearly_flat_start(V, k, steps, rng):
    (own,) = rng.spawn(1)
    factors = 1 + 0.01 * own.random((len(V), k)), 1 + 0.01 * own.random((k, V.shape[1]))
    for _ in range(steps):
        factors = notebook.nmf_step(V, *factors)
    return [factor.tolist() for factor in factors]


@alternative("nmf")
def one_pattern_at_a_time(V, k, steps, rng):
    W, H = rng.uniform(0.1, 1, size=(len(V), k)), rng.uniform(0.1, 1, size=(k, V.shape[1]))
    for _ in range(steps):
        for j in range(k):
            rest = V - W @ H + np.outer(W[:, j], H[j])
            H[j] = np.maximum(1e-9, W[:, j] @ rest / (W[:, j] @ W[:, j]))
            W[:, j] = np.maximum(1e-9, rest @ H[j] / (H[j] @ H[j]))
    return W, H


@alternative("nmf")
def small_start_with_the_largest_constant(V, k, steps, rng):
    H, W = rng.uniform(0.01, 0.02, size=(V.shape[1], k)).T, rng.uniform(0.01, 0.02, size=(k, len(V))).T
    for _ in range(steps):
        H = H * (W.T @ V + 1e-6) / (W.T @ W @ H + 1e-6)
        W = W * (V @ H.T + 1e-6) / (W @ H @ H.T + 1e-6)
    return W, H


harmless(
    "pca",
    "The full decomposition starts with the same min(N, D) directions.",
    "_, singular_values, directions = np.linalg.svd(X - mean, full_matrices=True)",
)
harmless(
    "nmf_step",
    "The constant still keeps 0 / 0 away, and is far too small to show in any other entry.",
    "tiny = 2e-12",
    "H = H * (W.T @ V) / (W.T @ W @ H - tiny)",
    "W = W * (V @ H.T) / (W @ H @ H.T - tiny)",
)

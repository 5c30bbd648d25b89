import numpy as np

from chalkgrad.catalogue import alternative, harmless, notebook


@alternative("assign_clusters")
def through_dot_products(X, centres):
    return np.argmax(X @ centres.T - np.sum(centres**2, axis=1) / 2, axis=1)


@alternative("update_centres")
def over_a_copy(X, labels, centres):
    result = centres.astype(float)
    for k in set(labels):
        result[k] = X[labels == k].mean(axis=0)
    return result


@alternative("kmeans")
def until_the_centres_settle(X, centres):
    while True:
        labels = notebook.assign_clusters(X, centres)
        moved = notebook.update_centres(X, labels, centres)
        if np.array_equal(moved, centres):
            return moved, labels
        centres = moved


@alternative("mixture_log_likelihood")
def less_the_largest(X, weights, means, covs):
    logs = np.array([np.log(w) + notebook.log_gaussian(X, m, c) for w, m, c in zip(weights, means, covs)])
    return float(np.sum(logs.max(axis=0) + np.log(np.exp(logs - logs.max(axis=0)).sum(axis=0))))


@alternative("e_step")
def over_the_evidence(X, weights, means, covs):
    evidence = np.array([notebook.mixture_log_likelihood(x[None], weights, means, covs) for x in X])
    logs = [np.log(w) + notebook.log_gaussian(X, m, c) - evidence for w, m, c in zip(weights, means, covs)]
    return np.exp(logs).T


@alternative("m_step")
def from_second_moments(X, responsibilities):
    means = [np.average(X, axis=0, weights=r) for r in responsibilities.T]
    covs = [(X.T * r) @ X / r.sum() - np.outer(mean, mean) for r, mean in zip(responsibilities.T, means)]
    return responsibilities.mean(axis=0), means, covs


harmless(
    "assign_clusters",
    "Dividing every distance by D keeps their order.",
    "return np.mean((X[:, None] - centres) ** 2, axis=2).argmin(axis=1)",
)
harmless(
    "m_step",
    "The weighted deviations add up to 0, so shifting the other factor changes nothing.",
    "covs = np.array([share * (X - mean).T @ (X + mean) for share, mean in zip(shares, means)])",
    "covs = np.array([share * (X - mean).T @ X for share, mean in zip(shares, means)])",
    "covs = np.array([share * (X + mean).T @ (X - mean) for share, mean in zip(shares, means)])",
    "covs = np.array([share * X.T @ (X - mean) for share, mean in zip(shares, means)])",
)

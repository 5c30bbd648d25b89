import numpy as np

from chalkgrad.catalogue import alternative, harmless, notebook


@alternative("best_stump")
def trying_each_from_the_last(X, y, weights):
    features, thresholds, _ = notebook.all_splits(X)
    stumps = [(j, cut, side, -side) for j, cut in zip(features, thresholds) for side in (1, -1)]
    return min(reversed(stumps), key=lambda stump: weights[notebook.predict_stump(stump, X) != y].sum())


@alternative("staged_scores")
def by_a_triangle(stumps, X):
    return np.tri(len(stumps)) @ [notebook.predict_stump(stump, X) for stump in stumps]


@alternative("reweight")
def wrong_ones_twice_as_far(weights, y, predictions, alpha):
    raised = np.where(y == predictions, weights, weights * np.exp(2 * alpha))
    return raised / sum(raised)


@alternative("adaboost")
def weights_from_the_scores(X, y, rounds):
    stumps = []
    for _ in range(rounds):
        losses = np.exp(-y * notebook.staged_scores(stumps, X)[-1]) if stumps else np.ones(len(y))
        stump = notebook.best_stump(X, y, losses / losses.sum())
        alpha = np.arctanh(np.average(y * notebook.predict_stump(stump, X), weights=losses))
        stumps.append([*stump[:2], alpha * stump[2], alpha * stump[3]])
    return stumps


@alternative("logistic_derivatives")
def through_tanh(scores, y):
    mean = np.tanh(scores / 2)
    return (mean - y) / 2, (1 - mean**2) / 4


@alternative("newton_stump")
def q_at_each_split(X, g, h, lam):
    found = []
    for feature, threshold, mask in zip(*notebook.all_splits(X)):
        sums = [(g[side].sum(), h[side].sum() + lam) for side in (mask, ~mask)]
        values = [-G / H for G, H in sums]
        found.append((sum(G * v + H * v**2 / 2 for (G, H), v in zip(sums, values)), -feature, threshold, *values))
    _, feature, *rest = min(found)
    return -feature, *rest


@alternative("gradient_boost")
def scores_afresh(X, y, rounds, rate, lam):
    stumps = []
    while len(stumps) < rounds:
        scores = notebook.staged_scores(stumps, X)[-1] if stumps else np.zeros(len(X))
        g, h = notebook.logistic_derivatives(scores, y)
        stumps.append(notebook.newton_stump(X, rate * g, h, lam))
    return stumps


harmless(
    "best_stump",
    "Dividing by -1 or +1 is the same as multiplying.",
    "leads = np.where(goes_left, 1, -1) @ (weights / y)",
)
harmless(
    "reweight",
    "Dividing by -1 or +1 is the same as multiplying.",
    "terms = weights * np.exp(-alpha * y / predictions)",
    "terms = weights * np.exp(-alpha / y * predictions)",
)
harmless(
    "adaboost",
    "Dividing by -1 or +1 is the same as multiplying.",
    "stumps.append((feature, threshold, alpha / left, alpha * right))",
    "stumps.append((feature, threshold, alpha * left, alpha / right))",
)
harmless("newton_stump", "Halving every total keeps their order.", "best = np.mean(G * values, axis=0).argmin()")

import math
from collections import Counter

import numpy as np

from chalkgrad.catalogue import alternative, harmless, notebook


@alternative("gini")
def share_of_unequal_pairs(y):
    return sum(int(a != b) for a in y for b in y) / len(y) ** 2


@alternative("information_gain")
def as_mutual_information(y, goes_left):
    n, labels, sides = len(y), Counter(y), Counter(goes_left)
    pairs = Counter(zip(y, goes_left))
    return sum(count / n * math.log(count * n / (labels[k] * sides[side])) for (k, side), count in pairs.items())


@alternative("best_split")
def loop_over_values(X, y):
    """The threshold is a value of the feature, and the last of equally good splits wins."""
    best, least = None, math.inf
    for feature in range(X.shape[1]):
        for threshold in sorted(set(X[:, feature]))[:-1]:
            left, right = y[X[:, feature] <= threshold], y[X[:, feature] > threshold]
            cost = len(left) * notebook.gini(left) + len(right) * notebook.gini(right)
            if cost <= least:
                best, least = [feature, threshold], cost
    return best


@alternative("best_split")
def moving_rows_across(X, y):
    candidates = []
    for feature in range(X.shape[1]):
        pairs = sorted(zip(X[:, feature].tolist(), y.tolist()))
        left, right = Counter(), Counter(y.tolist())
        for (value, label), (following, _) in zip(pairs, pairs[1:]):
            left[label] += 1
            right[label] -= 1
            if value != following:
                cost = sum(side.total() - sum(n * n for n in side.values()) / side.total() for side in (left, right))
                candidates.append((cost, np.int64(feature), 0.1 * value + 0.9 * following))
    return min(candidates)[1:] if candidates else None


@alternative("best_split")
def top_of_each_gap(X, y):
    """The threshold is the last float below the next value."""

    def cost(split):
        goes_left = X[:, split[0]] <= split[1]
        return sum(side.sum() * notebook.gini(y[side]) for side in (goes_left, ~goes_left))

    splits = [(j, math.nextafter(value, -math.inf)) for j, column in enumerate(X.T) for value in np.unique(column)[1:]]
    return min(reversed(splits), key=cost, default=None)


@alternative("grow_tree")
def breadth_first(X, y, max_depth, max_features=None, rng=None):
    """Hides the features that were not drawn by making them constant."""
    root = {}
    queue = [(root, np.arange(len(y)), 0)]
    for node, rows, depth in queue:
        visible = X[rows]
        if max_features is not None:
            visible[:, rng.permutation(X.shape[1])[max_features:]] = 0
        split = notebook.best_split(visible, y[rows]) if depth < max_depth and notebook.gini(y[rows]) > 0 else None
        if split is None:
            node["label"] = max(sorted(y[rows]), key=list(y[rows]).count)
            continue
        node.update(feature=split[0], threshold=split[1], left={}, right={})
        queue.append((node["right"], rows[X[rows, split[0]] > split[1]], depth + 1))
        queue.append((node["left"], rows[X[rows, split[0]] <= split[1]], depth + 1))
    return root


@alternative("grow_tree")
def drawing_again(X, y, max_depth, max_features=None, rng=None):
    """Gives each child a generator of its own."""
    if max_depth == 0 or (y == y[0]).all() or (X[0] == X).all():
        values, counts = np.unique(y, return_counts=True)
        return {"label": values[counts.argmax()]}
    split = None
    while split is None:
        features = np.sort(np.argsort(rng.random(X.shape[1]))[:max_features]) if max_features else range(X.shape[1])
        split = notebook.best_split(X[:, features], y)
    node = {"feature": features[split[0]], "threshold": split[1]}
    goes_left = X[:, node["feature"]] <= node["threshold"]
    for side, rows in (("left", goes_left), ("right", ~goes_left)):
        node[side] = drawing_again(X[rows], y[rows], max_depth - 1, max_features, rng and rng.spawn(1)[0])
    return node


@alternative("predict_tree")
def all_rows_at_once(tree, X):
    if "label" in tree:
        return np.full(len(X), tree["label"])
    goes_right = X[:, tree["feature"]] > tree["threshold"]
    return np.where(goes_right, all_rows_at_once(tree["right"], X), all_rows_at_once(tree["left"], X))


@alternative("predict_tree")
def list_of_python_integers(tree, X):
    labels = []
    for x in X.tolist():
        node = tree
        while "label" not in node:
            node = node["right" if x[node["feature"]] > node["threshold"] else "left"]
        labels.append(int(node["label"]))
    return labels


@alternative("bootstrap")
def one_draw_at_a_time(n, rng):
    indices = [int(rng.random() * n) for _ in range(n)]
    return [indices, list(set(range(n)) - set(indices))[::-1]]


@alternative("bootstrap")
def multinomial_counts(n, rng):
    counts = rng.multinomial(n, np.full(n, 1 / n))
    return np.repeat(np.arange(n), counts), np.flatnonzero(counts == 0)


@alternative("fit_forest")
def all_samples_first(X, y, num_trees, max_depth, max_features, rng):
    samples = rng.choice(len(y), size=(num_trees, len(y)))
    return tuple(notebook.grow_tree(X[rows], y[rows], max_depth, max_features, rng) for rows in samples)


@alternative("fit_forest")
def a_generator_for_each_tree(X, y, num_trees, max_depth, max_features, rng):
    forest = []
    for own in rng.spawn(num_trees):
        rows = np.sort(notebook.bootstrap(len(y), own)[0])
        forest.append(notebook.grow_tree(X[rows], y[rows], max_depth, max_features, own))
    return forest


@alternative("predict_forest")
def one_row_at_a_time(forest, X):
    winners = []
    for x in X:
        votes = sorted(int(notebook.predict_tree(tree, x[None])[0]) for tree in forest)
        winners.append(max(votes, key=votes.count))
    return winners


@alternative("out_of_bag_votes")
def loop_over_rows(X, y, num_trees, max_depth, max_features, rng):
    samples = [rng.choice(len(y), len(y)) for _ in range(num_trees)]
    trees = [notebook.grow_tree(X[rows], y[rows], max_depth, max_features, rng) for rows in samples]
    votes = np.zeros((len(y), max(y) + 1))
    for n in range(len(y)):
        for rows, tree in zip(samples, trees):
            if n not in rows:
                votes[n, notebook.predict_tree(tree, X[n : n + 1])[0]] += 1
    return votes


@alternative("bootstrap")
def difference_of_sets(n, rng):
    indices = rng.integers(n, size=n)
    return indices, np.array(sorted(set(range(n)) - set(indices)))


harmless(
    "best_split",
    "Every candidate's purity changes by the same term or the same factor, so the same split wins.",
    "is_class = y[:, None] != np.unique(y)",
    "purity = sum(((counts ** 2).mean(axis=1) / counts.sum(axis=1) for counts in (left, right)))",
    "purity = sum(((counts ** 2).sum(axis=1) / counts.mean(axis=1) for counts in (left, right)))",
)
harmless(
    "best_split",
    "The lower end of a gap divides the rows as its midpoint does.",
    "candidates.append((purity.max(), feature, (values[gap] + values[gap]) / 2))",
)
harmless(
    "grow_tree",
    "The reference's thresholds are midpoints, which no row of the node equals.",
    "goes_left = X[:, feature] < threshold",
)

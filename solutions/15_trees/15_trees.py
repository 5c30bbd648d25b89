# %% [markdown]
# # Decision trees and random forests
#
# A decision tree classifies by asking questions: is this pixel dark? If so, is that one? It needs no gradients and no
# scaling of the features, but it is unstable: other training data give quite another tree. A random forest eases that
# by letting many trees vote. By the end you will be able to
#
# - measure how mixed a set of labels is, and find the question that unmixes it most;
# - grow a tree and a forest, and predict with them;
# - explain why voting helps, and estimate a forest's error without a test set.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** `X` has shape `(N, D)`, with one example in each row. The labels `y` are integers from 0 to $K - 1$, and
# some classes may be absent. Logs are natural. Take every random number from the argument `rng`, in any order you like.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## How mixed are the labels?
#
# Let $p_k$ be the share of class $k$ in a set of labels. Draw two labels from it, with replacement. Both are of class
# $k$ with probability $p_k^2$, so they differ with probability
#
# $$G = 1 - \sum_k p_k^2.$$
#
# This is the **Gini impurity**. It is 0 for a **pure** set, which has one class, and at most $1 - 1/K$.
#
# ### Exercise: `gini` (1 point)

# %%
def gini(y: np.ndarray) -> float:
    """The Gini impurity of the labels y, of shape (N,) with N >= 1.

    There may be any number of classes, from one up, and a class may be absent.
    Example: [0, 2, 2, 2] gives 1 - 1/16 - 9/16 = 0.375.
    """
    # BEGIN SOLUTION
    return 1 - np.sum((np.bincount(y) / len(y)) ** 2)
    # END SOLUTION


# %%
with check("gini"):
    expect(gini(np.array([0, 3, 1, 3, 3, 0, 3])), 4 / 7)
    expect(gini(np.array([2, 2, 2])), 0, "for a pure set")


# %% [markdown]
# The **entropy** $H = -\sum_k p_k \log p_k$, with $0 \log 0 = 0$, measures the same thing in another way. A question
# sends $N_L$ rows to the left and $N_R$ to the right. Its **information gain** is the entropy that it removes:
#
# $$H(y) - \frac{N_L}{N} H(y_L) - \frac{N_R}{N} H(y_R).$$
#
# The weights are the chances that a row lands on each side. Without them, cutting off a single row would look
# excellent, since one row is always pure. The gain is the mutual information between answer and label, so it is never
# negative.
#
# ### Exercise: `information_gain` (2 points)

# %%
def information_gain(y: np.ndarray, goes_left: np.ndarray) -> float:
    """The information gain, in nats, of dividing the labels y by the mask goes_left.

    y: (N,)   goes_left: (N,), boolean
    A class may be absent from a side. The mask may be all True or all False, which gains 0.
    Example: [0, 0, 1, 1] with [True, True, False, False] gives log 2.
    """
    # BEGIN SOLUTION
    def entropy(labels):
        shares = np.unique(labels, return_counts=True)[1] / len(labels)
        return -np.sum(shares * np.log(shares))

    return entropy(y) - sum(side.mean() * entropy(y[side]) for side in (goes_left, ~goes_left))
    # END SOLUTION


# %%
with check("information_gain"):
    y = np.array([0, 1, 0, 1, 2, 2])
    # The left side holds (0, 1, 0, 1) and the right (2, 2).
    expect(information_gain(y, np.arange(6) < 4), np.log(3) - 4 / 6 * np.log(2))
    expect(information_gain(y, np.full(6, True)), 0, "when every row goes left")


# %% [markdown]
# ## The best question
#
# The two measures usually rank questions alike. We go on with Gini, which needs no logarithm. A **split** is a feature
# $j$ and a threshold $t$ that leave rows on both sides. A row goes left if $x_j \le t$. We want the least **weighted Gini**
#
# $$\frac{N_L}{N} G(y_L) + \frac{N_R}{N} G(y_R).$$
#
# All thresholds between two neighbouring values of a feature divide the rows in the same way, so try one in each gap.
# The midpoint is usual. There is no gap between equal values: no threshold can part them.
#
# Take one feature with the values 1, 2, 2, 5, 7 and the labels 0, 0, 1, 1, 1. There are three gaps:
#
# | threshold | left labels | right labels | weighted Gini |
# |---|---|---|---|
# | 1.5 | 0 | 0, 1, 1, 1 | $\frac15 \cdot 0 + \frac45 \cdot \frac38 = 0.30$ |
# | 3.5 | 0, 0, 1 | 1, 1 | $\frac35 \cdot \frac49 + \frac25 \cdot 0 \approx 0.27$ |
# | 6 | 0, 0, 1, 1 | 1 | $\frac45 \cdot \frac12 + \frac15 \cdot 0 = 0.40$ |
#
# So 3.5 wins. A cut between the two 2s would score 0, but no threshold makes it.
#
# A loop that calls `gini` for each candidate earns full marks, but costs up to $O(N^2)$ for each feature. For speed,
# sort the rows by the feature. Running totals of the class counts then give every candidate's two sides at once.
#
# ### Exercise: `best_split` (4 points)

# %%
def best_split(X: np.ndarray, y: np.ndarray) -> "tuple | None":
    """A split (feature, threshold) of least weighted Gini. Rows with X[:, feature] <= threshold go left.

    X: (N, D) with N >= 1   y: (N,)   feature: an integer   threshold: any number that gives that division
    There may be just one feature, and a class may be absent.
    Values may repeat or lie just 1e-7 apart, and a feature may be constant. Of equally good splits, any will do.
    Return the best split even if it gains nothing. Return None only if there is no split: all rows of X are equal.
    Example: X = [[7, 1], [7, 2], [7, 4]] and y = [0, 0, 1] give (1, t) for any t with 2 <= t < 4.
    """
    # BEGIN SOLUTION
    is_class = y[:, None] == np.unique(y)
    candidates = []
    for feature, column in enumerate(X.T):
        order = np.argsort(column)
        values = column[order]
        gaps = np.flatnonzero(values[:-1] < values[1:])
        if len(gaps):
            running = np.cumsum(is_class[order], axis=0)
            left, right = running[gaps], running[-1] - running[gaps]
            # The weighted Gini is 1 - purity / N.
            purity = sum((counts**2).sum(axis=1) / counts.sum(axis=1) for counts in (left, right))
            gap = gaps[purity.argmax()]
            candidates.append((purity.max(), feature, (values[gap] + values[gap + 1]) / 2))
    return max(candidates)[1:] if candidates else None
    # END SOLUTION


# %%
with check("best_split"):
    X = np.array([[5.0, 1, 6], [5, 2, 1], [5, 2, 5], [5, 2, 2], [5, 2, 7], [5, 2, 3], [5, 2, 4], [5, 2, 8]])
    y = np.array([2, 0, 0, 0, 2, 0, 2, 1])
    feature, threshold = best_split(X, y)
    expect(feature, 2, "the feature")
    expect(np.sum(X[:, feature] <= threshold), 3, "the number of rows that go left")
    expect(best_split(np.ones((3, 2)), np.array([0, 1, 1])), None, "when all rows are equal")


# %% [markdown]
# ## Growing a tree
#
# Finding the smallest tree that fits the data is NP-hard. So we are **greedy**: take the best split, then treat each side
# as a smaller problem of the same kind. A tree is made of nested dicts. A **leaf** has the one key `"label"`, and every
# other node has the four keys shown here:
#
# ```python
# {"feature": 2, "threshold": 0.5,
#  "left": {"label": 1},
#  "right": {"feature": 0, "threshold": -3.0, "left": {"label": 0}, "right": {"label": 2}}}
# ```
#
# The **depth** is the largest number of questions on the way to a leaf: 2 here, and 0 for a lone leaf.
#
# Do not stop just because the best split gains nothing. If the label is the exclusive-or of two binary features, neither
# helps alone, yet two levels classify perfectly.
#
# The forest will need one more option: a node may look at only a few features, drawn at random. Get the tree working
# without it first. `rng.choice` can draw without replacement.
#
# ### Exercise: `grow_tree` (5 points)

# %%
def grow_tree(
    X: np.ndarray,
    y: np.ndarray,
    max_depth: int,
    max_features: "int | None" = None,
    rng: "np.random.Generator | None" = None,
) -> dict:
    """The greedy tree of depth at most max_depth (which may be 0), in the form above.

    A node is a leaf if no depth is left, if its labels are pure, or if its rows have no split. A leaf holds the commonest
    label of its rows, the lowest in a tie. Every other node holds a best split of its rows, even one that gains
    nothing. X may have one row, one feature, or constant features.
    If max_features is None, all features compete and rng is not needed. If it is a number from 1 to D, each node draws
    that many different features afresh from all D, every set equally likely, and takes the best split among them. If none
    of them has a split, make a leaf (drawing again is accepted too). "feature" always numbers the columns of the whole X.
    Example: X = [[1], [3]], y = [4, 0] and max_depth = 5 may give
    {"feature": 0, "threshold": 2.0, "left": {"label": 4}, "right": {"label": 0}}.
    """
    # BEGIN SOLUTION
    leaf = {"label": int(np.bincount(y).argmax())}
    if max_depth == 0 or len(set(y)) == 1:
        return leaf
    features = np.arange(X.shape[1]) if max_features is None else rng.choice(X.shape[1], max_features, replace=False)
    split = best_split(X[:, features], y)
    if split is None:
        return leaf
    feature, threshold = int(features[split[0]]), split[1]
    goes_left = X[:, feature] <= threshold
    left, right = (grow_tree(X[side], y[side], max_depth - 1, max_features, rng) for side in (goes_left, ~goes_left))
    return {"feature": feature, "threshold": threshold, "left": left, "right": right}
    # END SOLUTION


# %%
with check("grow_tree"):
    X, y = np.array([[0.0, 1], [1, 2], [0, 3], [0, 4], [1, 5], [0, 6]]), np.array([2, 2, 2, 1, 0, 1])
    expect(grow_tree(X[3:5], y[3:5], 0), {"label": 0}, "for a tie at depth 0")
    tree = grow_tree(X, y, 1)
    expect((tree["feature"], tree["left"], tree["right"]), (1, {"label": 2}, {"label": 1}), "at depth 1")
    tree = grow_tree(X, y, 5)
    expect((tree["left"], tree["right"]["feature"], tree["right"]["right"]), ({"label": 2}, 0, {"label": 0}), "at depth 5")
    rng = np.random.default_rng(0)
    roots = {grow_tree(X, y, 1, max_features=1, rng=rng)["feature"] for _ in range(50)}
    expect(sorted(roots), [0, 1], "the features at the roots of 50 trees with max_features=1")
    X, y = np.column_stack([np.arange(16.0)] * 2), np.repeat([0, 1, 2, 3], [2, 6, 6, 2])
    pairs = {(tree["feature"], tree["left"]["feature"]) for tree in (grow_tree(X, y, 2, 1, rng) for _ in range(60))}
    expect(len(pairs), 4, "how many pairings of a root's feature with its left child's occur, of two equally good features")
    # Feature 0 is perfect, feature 1 is constant, and feature 2 is better than feature 3.
    X = np.array([[0.0, 0, 0, 0, 1, 1, 1, 1], [5] * 8, [0, 0, 0, 1, 1, 1, 1, 1], [1, 0, 0, 0, 0, 1, 1, 1]]).T
    for drawn, possible in [(2, [0, 2, 3]), (4, [0])]:
        roots = {grow_tree(X, np.repeat([0, 1], 4), 1, drawn, rng).get("feature", -1) for _ in range(100)}
        expect(sorted(roots), possible, f"the features at the roots (-1 for a leaf) with max_features={drawn}")


# %% [markdown]
# To predict, start at the root and answer questions until you reach a leaf. Each leaf owns a box whose sides are parallel
# to the axes, and the prediction is constant inside it. Here is the tree from above, with its three boxes.
#
# ![A tree of two questions and three leaves, beside the plane of features 0 and 2, which its questions cut into three
# boxes](attachment:boxes.png)
#
# ### Exercise: `predict_tree` (2 points)

# %%
def predict_tree(tree: dict, X: np.ndarray) -> np.ndarray:
    """The label of the leaf that each row of X reaches, as an integer array of shape (N,).

    A value equal to the threshold goes left. The tree may be a lone leaf, and X may have one row.
    Example: the tree shown above sends [9, 9, 0.5] to label 1, and [9, 9, 0.6] to label 2.
    """
    # BEGIN SOLUTION
    def descend(node, x):
        while "feature" in node:
            node = node["left"] if x[node["feature"]] <= node["threshold"] else node["right"]
        return node["label"]

    return np.array([descend(tree, x) for x in X], dtype=int)
    # END SOLUTION


# %%
with check("predict_tree"):
    branch = {"feature": 0, "threshold": -3.0, "left": {"label": 0}, "right": {"label": 2}}
    tree = {"feature": 2, "threshold": 0.5, "left": {"label": 1}, "right": branch}
    X = np.array([[9, 9, 0.6], [9, 9, 0.5], [-4, 0, 1], [-4, 0, 0]])
    expect(predict_tree(tree, X), [2, 1, 0, 1])
    expect(predict_tree({"label": 3}, X), [3, 3, 3, 3], "for a lone leaf")
    expect(np.asarray(predict_tree(tree, X)).dtype.kind in "iu", True, "whether the labels are integers")


# %% [markdown]
# ## Many trees from one data set
#
# A deep tree has low bias and high **variance**: change a few rows, and the root may change, with everything below it.
# Can a vote of such trees be better than each of them? Start with the best case. Three classifiers choose between two
# classes. Each is wrong with probability $\varepsilon$, independently of the others, and the majority decides.
#
# List the ways in which the vote can be wrong, find the probability of each, and add them. Then try your formula at
# $\varepsilon = 0.1$ and at $\varepsilon = 0.6$. When does voting help?
#
# ### Exercise: `majority_error` (1 point)

# %% tags=["formula"]
def majority_error(eps: float) -> float:
    """The probability that the majority of three independent classifiers is wrong, if each is with probability eps."""
    # BEGIN SOLUTION
    return 3 * eps**2 * (1 - eps) + eps**3
    # END SOLUTION


# %% [markdown]
# Real trees are not independent, since they learn from the same data. What does that cost? It is easier to see for a
# mean than for a vote. Let $f_1, \dots, f_T$ be $T$ trees' numerical predictions for one row. Over training sets and
# random draws, each has variance $\sigma^2$, and any two have the correlation $\rho$, so their covariance is $\rho \sigma^2$.
# The variance of a sum adds up the covariances of all ordered pairs:
#
# $$\operatorname{Var} \sum_i f_i = \sum_i \sum_j \operatorname{Cov}(f_i, f_j).$$
#
# Count the terms with $i = j$ and those with $i \ne j$. Then go from the sum to the mean. As a test, $T$ copies of one
# tree, for which $\rho = 1$, should be no better than that tree.
#
# ### Exercise: `variance_of_mean` (2 points)

# %% tags=["formula"]
def variance_of_mean(var: float, rho: float, num_trees: int) -> float:
    """The variance of the mean of num_trees predictions, each of variance var, any two with correlation rho."""
    # BEGIN SOLUTION
    return rho * var + (1 - rho) * var / num_trees
    # END SOLUTION


# %% [markdown]
# A vote behaves much like a mean. So we want many trees that differ, but we have only one data set. The **bootstrap**
# imitates a new one by drawing $N$ of its $N$ rows with replacement. Some rows come twice or more. One draw misses a
# given row with probability $1 - 1/N$, so all the draws miss it with probability $(1 - 1/N)^N \approx 1/e \approx 0.37$.
# Such a row is **out of bag**.
#
# ![Three bootstrap samples of eight rows, as counts of how often each row was drawn. Each sample misses a different few
# rows](attachment:bootstrap.png)
#
# ### Exercise: `bootstrap` (2 points)

# %%
def bootstrap(n: int, rng: np.random.Generator) -> tuple:
    """A bootstrap sample of n >= 1 rows, as the pair of integer arrays (indices, out_of_bag).

    indices: (n,), independent draws from 0..n-1, each equally likely, in any order
    out_of_bag: the numbers in 0..n-1 that were never drawn, each once, in any order. There may be one or none.
    Example: if n = 5 and the draws are [3, 0, 3, 3, 1], then out_of_bag is [2, 4].
    """
    # BEGIN SOLUTION
    indices = rng.integers(n, size=n)
    return indices, np.setdiff1d(np.arange(n), indices)
    # END SOLUTION


# %%
with check("bootstrap"):
    indices, out_of_bag = bootstrap(10_000, np.random.default_rng(0))
    expect(len(indices), 10_000, "the number of draws")
    expect(round(len(set(indices)) / 10_000, 1), 0.6, "the share of rows drawn, to one decimal")
    expect(sorted([*set(indices), *out_of_bag]) == list(range(10_000)), True, "each row is either drawn or out of bag")
    rng = np.random.default_rng(1)
    samples = [tuple(bootstrap(3, rng)[0]) for _ in range(30)]
    expect(len(set(samples)) > 1, True, "whether 30 samples from one rng differ")
    expect(np.unique(samples), [0, 1, 2], "the rows, of three, that are ever drawn")


# %% [markdown]
# Fitting a model to each bootstrap sample and letting them vote is called **bagging**. Bagged trees are still alike,
# because the same strong feature wins at most roots. A **random forest** lowers $\rho$ further by showing each node only
# a few features, often about $\sqrt D$. Each tree gets worse, and yet the vote usually gets better.
#
# ### Exercise: `fit_forest` (4 points)

# %%
def fit_forest(
    X: np.ndarray, y: np.ndarray, num_trees: int, max_depth: int, max_features: "int | None", rng: np.random.Generator
) -> list:
    """A list of num_trees trees, each grown on a bootstrap sample of its own. A row drawn twice counts twice.

    max_depth and max_features mean what they do in `grow_tree`.
    Example: if every label is 4, then num_trees = 2 gives [{"label": 4}, {"label": 4}].
    """
    # BEGIN SOLUTION
    forest = []
    for _ in range(num_trees):
        rows, _ = bootstrap(len(X), rng)
        forest.append(grow_tree(X[rows], y[rows], max_depth, max_features, rng))
    return forest
    # END SOLUTION


# %%
with check("fit_forest"):
    y = np.arange(40) % 2
    # Feature 1 is the label itself, and feature 0 says nothing about it.
    X, rng = np.column_stack([np.arange(40.0) // 2, y]), np.random.default_rng(0)
    forest = fit_forest(X, y, 50, 0, 2, rng)
    expect(len(forest), 50, "the number of trees")
    expect(sorted({tree["label"] for tree in forest}), [0, 1], "the labels that win in different samples")
    expect(sorted({tree["feature"] for tree in fit_forest(X, y, 50, 1, 2, rng)}), [1], "the roots with max_features=2")
    expect(sorted({tree["feature"] for tree in fit_forest(X, y, 50, 1, 1, rng)}), [0, 1], "the roots with max_features=1")
    # Each row is a class of its own, so a lone leaf names the row that was drawn most often.
    winners = [tree["label"] for tree in fit_forest(X, np.arange(40), 50, 0, 2, rng)]
    expect(bool(max(winners) > 15), True, "whether a late row ever wins by being drawn more than once")


# %% [markdown]
# Each tree has one vote. Labels are names and not amounts, so count them: a 3 and a 7 do not make a 5.
#
# ### Exercise: `predict_forest` (2 points)

# %%
def predict_forest(forest: list, X: np.ndarray) -> np.ndarray:
    """For each row of X, the label that gets the most votes, as an integer array of shape (N,).

    The forest has at least one tree. The winner need not have half of the votes. In a tie, the lowest label wins.
    Labels may be of any size, and X may have one row.
    Example: the votes 5, 1, 5, 0 give 5, and the votes 5, 1, 5, 1 give 1.
    """
    # BEGIN SOLUTION
    votes = np.array([predict_tree(tree, X) for tree in forest])
    return np.array([np.bincount(column).argmax() for column in votes.T])
    # END SOLUTION


# %%
with check("predict_forest"):
    leaves = [(5, 4), (1, 2), (5, 4), (0, 2)]
    forest = [{"feature": 0, "threshold": 0.0, "left": {"label": a}, "right": {"label": b}} for a, b in leaves]
    expect(predict_forest(forest, np.array([[-1.0], [1.0], [-2.0]])), [5, 2, 5])


# %% [markdown]
# ## A test set for free
#
# A forest of deep trees is nearly perfect on its training rows, which tells us nothing. Instead, let a tree vote only
# on the rows that are out of its bag. The share of rows on which the vote is wrong is the **out-of-bag error**.
# `fit_forest` forgets which rows each tree missed, so this function grows its own trees.
#
# ### Exercise: `out_of_bag_votes` (2 points)

# %%
def out_of_bag_votes(
    X: np.ndarray, y: np.ndarray, num_trees: int, max_depth: int, max_features: "int | None", rng: np.random.Generator
) -> np.ndarray:
    """Grow trees as `fit_forest` does, and count their votes on the rows that they did not see.

    The result has shape (N, K), where K is the largest label plus 1. Entry [n, k] is the number of trees for which row n
    was out of bag and which predict k for it.
    A class may be absent. You may assume that every sample leaves some row out.
    Example: if every label is 1, and row 0 is out of bag for 4 trees in 10, then row 0 of the result is [0, 4].
    """
    # BEGIN SOLUTION
    votes = np.zeros((len(X), y.max() + 1), dtype=int)
    for _ in range(num_trees):
        rows, out_of_bag = bootstrap(len(X), rng)
        tree = grow_tree(X[rows], y[rows], max_depth, max_features, rng)
        votes[out_of_bag, predict_tree(tree, X[out_of_bag])] += 1
    return votes
    # END SOLUTION


# %%
with check("out_of_bag_votes"):
    # Each row is a class of its own, so a tree that has not seen a row cannot get it right.
    votes = np.asarray(out_of_bag_votes(np.arange(30.0)[:, None], np.arange(30), 50, 3, 1, np.random.default_rng(0)))
    expect(votes.shape, (30, 30), "the shape")
    expect(bool(np.trace(votes) == 0), True, "no row gets a vote for its own label")
    expect(bool(0.3 < votes.sum() / (30 * 50) < 0.42), True, "about 36% of the trees vote on a row")
    y = np.arange(40) % 2
    X, rng = np.column_stack([np.arange(40.0) // 2, y]), np.random.default_rng(0)
    votes = np.asarray(out_of_bag_votes(X, y, 30, 1, 1, rng))
    expect(bool(votes[np.arange(40), 1 - y].any()), True, "whether trees that draw only the useless feature cast wrong votes")
    votes = np.asarray(out_of_bag_votes(X, np.arange(40), 50, 0, 2, rng))
    expect(bool(votes[:, 16:].any()), True, "whether a lone leaf ever votes for a late row that was drawn more than once")

# %% [markdown]
# ## Experiment: one tree against a forest
#
# `digits.csv` holds 1,797 real handwritten digits of 8 by 8 pixels (`DATA.md` gives the source). We make two separate
# training sets of 600, and hold out the rest. First, one tree at several depths. Expect it to learn its training set
# perfectly and still get about 20% of the held-out digits wrong.
#
# The whole experiment takes about five seconds if `best_split` uses running totals, and two or three times as long if it
# calls `gini` for each candidate.

# %%
table = np.random.default_rng(0).permutation(np.loadtxt("digits.csv", delimiter=",", skiprows=1))
(X_train, y_train), (X_other, y_other), (X_test, y_test) = (
    (part[:, :-1], part[:, -1].astype(int)) for part in np.split(table, [600, 1200])
)

for depth in [2, 5, 30]:
    tree = grow_tree(X_train, y_train, depth)
    training_error = np.mean(predict_tree(tree, X_train) != y_train)
    tree_error = np.mean(predict_tree(tree, X_test) != y_test)
    print(f"one tree, max_depth {depth:2}: training error {training_error:5.1%}, held-out error {tree_error:.1%}")

# %% [markdown]
# Now forests of up to 40 deep trees, with $\sqrt{64} = 8$ features at each node. To see the variance, we fit to both
# training sets and count how often the two models disagree on a held-out digit. Your figures depend on the order in which
# you draw random numbers, but expect a held-out error of 3% to 7% with 40 trees, and an out-of-bag error of 4% to 9%.

# %%
rng = np.random.default_rng(1)
forest, other_forest = fit_forest(X_train, y_train, 40, 30, 8, rng), fit_forest(X_other, y_other, 40, 30, 8, rng)
votes = np.cumsum([out_of_bag_votes(X_train, y_train, 1, 30, 8, rng) for _ in range(40)], axis=0)

sizes = [1, 3, 5, 10, 20, 40]
forest_errors, out_of_bag_errors, disagreements = [], [], []
for size in sizes:
    predicted = np.asarray(predict_forest(forest[:size], X_test))
    forest_errors.append(np.mean(predicted != y_test))
    disagreements.append(np.mean(predicted != predict_forest(other_forest[:size], X_test)))
    has_votes = votes[size - 1].any(axis=1)
    out_of_bag_errors.append(np.mean(votes[size - 1, has_votes].argmax(axis=1) != y_train[has_votes]))
other_tree = grow_tree(X_other, y_other, 30)
tree_disagreement = np.mean(np.not_equal(predict_tree(tree, X_test), predict_tree(other_tree, X_test)))
print(f"40 trees: held-out error {forest_errors[-1]:.1%}, out-of-bag error {out_of_bag_errors[-1]:.1%}")

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
left.semilogx(sizes, forest_errors, "o-", label="forest, held out")
left.semilogx(sizes, out_of_bag_errors, "s--", label="forest, out of bag")
left.axhline(tree_error, color="black", linestyle=":", label="one plain tree, held out")
left.set(ylabel="error rate", title="A forest beats one tree")
right.semilogx(sizes, disagreements, "o-", label="two forests")
right.axhline(tree_disagreement, color="black", linestyle=":", label="two plain trees")
right.set(ylabel="share of digits on which they disagree", title="Variance falls with the number of trees")
for axes in (left, right):
    axes.set(xlabel="number of trees", xticks=sizes, xticklabels=sizes, ylim=(0, None))
    axes.minorticks_off()
    axes.legend(loc="lower left", fontsize="small")
plt.show()

# %% [markdown]
# ### Question 1 (2 points)
#
# A forest of one tree is worse than one plain tree, yet a forest of 40 is far better. Explain both facts. Would a million
# trees bring the variance to zero? Use your formula for the variance of a mean.

# %% [markdown] tags=["written:why_voting_helps", "points:2"]
# A forest's tree sees only about 63% of the rows, and often cannot use the best feature, so alone it is worse. The same
# randomness makes the trees' errors differ: $\rho$ is small, so most of the variance lies in the term
# $(1 - \rho)\sigma^2 / T$, which voting removes. The term $\rho \sigma^2$ stays however large $T$ is, because all the
# trees come from one training set.
#
# **Marking guide.**
#
# - 0.5 points: the randomness makes each tree weaker.
# - 0.5 points: it also decorrelates the trees, so that the vote cancels their errors.
# - 1 point: no, with the floor $\rho \sigma^2$ or the shared training set as the reason.

# %% [markdown]
# ### Question 2 (2 points)
#
# Why is it fair to estimate the error on new digits from out-of-bag votes, although every row is a training row? And why
# is that estimate too high for a forest of ten trees?

# %% [markdown] tags=["written:out_of_bag_error", "points:2"]
# The trees that vote on a row were grown without it, so to them it is a new digit. But only about 37% of the trees vote
# on each row. With ten trees the estimate describes a forest of three or four, which makes more errors. The gap closes
# as the error curve flattens.
#
# **Marking guide.**
#
# - 1 point: no tree votes on a row that it was grown on.
# - 1 point: each row is judged by a smaller forest, of about $0.37\,T$ trees.
#
# "Each tree sees less data" does not earn the second point: that holds for both curves.

# %% [markdown]
# ## Further reading
#
# - Hastie, Tibshirani and Friedman, *The Elements of Statistical Learning*, section 9.2, "Tree-Based Methods".
# - The same book's chapter 15, on random forests. Section 15.3.1 treats out-of-bag samples, and 15.4.1 the correlation
#   between trees.

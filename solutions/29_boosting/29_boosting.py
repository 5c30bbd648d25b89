# %% [markdown]
# # Boosting
#
# A random forest lets strong trees vote, each grown without regard to the others. Boosting takes feeble trees and trains
# them in turn, each on what the others still get wrong. On tables of data it is often the method to beat. By the end you
# will be able to
#
# - build AdaBoost, and prove how fast its training error falls;
# - boost a smooth loss with Newton's method, as XGBoost does;
# - say what boosting mends that voting does not, and why small steps help.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** `X` has shape `(N, D)`, with one example $x_n$ in each row. Labels $y_n$ are $-1$ and $+1$. Logs are natural.
# A **stump** is a tree of one question, written `(feature, threshold, left, right)`. It gives `left` where that feature is
# at most the threshold, and `right` elsewhere. Your answers may call the set-up's `predict_stump` and `all_splits`.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


def predict_stump(stump, X):
    """The stump's value for each row of X, of shape (N,)."""
    feature, threshold, left, right = stump
    return np.where(X[:, int(feature)] <= threshold, left, right)


def all_splits(X):
    """The S ways to divide the rows of X, at the midpoints between a feature's neighbouring, different values.

    Gives (features, thresholds, goes_left), of shapes (S,), (S,) and (S, N). goes_left[s, n] is True if split s sends
    row n left. So `goes_left @ v` adds up v over the left side of every split at once.
    """
    ordered = np.sort(X, axis=0).T
    features, gaps = np.nonzero(ordered[:, :-1] < ordered[:, 1:])
    thresholds = (ordered[features, gaps] + ordered[features, gaps + 1]) / 2
    return features, thresholds, X.T[features] <= thresholds[:, None]


# %% [markdown]
# ## A weak learner that takes advice
#
# To tell a learner which examples matter, give each a **weight** $w_n$, with a total of 1. The **weighted error**
# $\varepsilon$ of a classifier is the total weight of the examples that it gets wrong.
#
# Take the points $1, 2, 3, 4, 5$ with the labels $+, +, -, -, +$. Under equal weights, the best stump says $+$ up to 2.5
# and $-$ beyond, with $\varepsilon = 0.2$. Give the last point the weight 0.6 and the others 0.1, and it is better to
# say $-$ up to 4.5 and $+$ beyond. Each split can face either way.
#
# ### Exercise: `best_stump` (3 points)

# %%
def best_stump(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple:
    """The stump (feature, threshold, left, right) of least weighted error, whose sides are -1 and +1 in either order.

    X: (N, D)   y: (N,)   weights: (N,), positive and adding up to 1
    The split is one of `all_splits(X)`, and there is at least one. Of equally good stumps, any will do.
    Values may repeat, even all through a feature, and D may be 1. One label may outweigh the other on both sides.
    Example: X = [[1], [2], [4]], y = [1, 1, -1] and any weights give (0, 3.0, 1, -1).
    """
    # BEGIN SOLUTION
    features, thresholds, goes_left = all_splits(X)
    # For the stump with +1 on the left, this is the weight that it gets right less the weight that it gets wrong.
    leads = np.where(goes_left, 1, -1) @ (weights * y)
    best = np.abs(leads).argmax()
    left = -1 if np.signbit(leads[best]) else 1
    return features[best], thresholds[best], left, -left
    # END SOLUTION


# %%
with check("best_stump"):
    X, y = np.array([[2.0, 1], [1, 2], [2, 3], [1, 4], [2, 5]]), np.array([1, 1, -1, -1, 1])
    expect(best_stump(X, y, np.full(5, 0.2)), (1, 2.5, 1, -1), "for equal weights")
    expect(best_stump(X, y, np.array([0.05, 0.1, 0.2, 0.15, 0.5])), (1, 4.5, -1, 1), "when the last example is heavy")


# %% [markdown]
# ## Adding stumps up
#
# Our model is a list of stumps. Its **score** $F(x)$ is the sum of their values, which may be any numbers, and it predicts
# the sign of the score. Because the model only grows, one run gives us every shorter model too.
#
# ### Exercise: `staged_scores` (1 point)

# %%
def staged_scores(stumps: list, X: np.ndarray) -> np.ndarray:
    """An array of shape (T, N), whose row t holds the scores that stumps 0 to t, together, give to the rows of X.

    stumps: a list of T stumps   X: (N, D)   T or N may be 1. A value may equal a threshold.
    Example: [(0, 2.0, 1.0, -1.0), (0, 4.0, 0.5, 3.0)] and X = [[1], [3], [5]] give [[1, -1, -1], [1.5, -0.5, 2]].
    """
    # BEGIN SOLUTION
    return np.cumsum([predict_stump(stump, X) for stump in stumps], axis=0)
    # END SOLUTION


# %%
with check("staged_scores"):
    stumps, X = [(0, 2.0, 1.0, -1.0), (1, 4.0, 0.5, 3.0), (0, 0.0, 2.0, -0.25)], np.array([[1.0, 5], [3, 2]])
    expect(staged_scores(stumps, X), [[1, -1], [4, -0.5], [3.75, -0.75]])


# %% [markdown]
# ## AdaBoost
#
# An example is classified rightly when its **margin** $y_n F(x_n)$ is positive. A count of errors has no slope to follow,
# so we lower the **exponential loss**, which is never below the error rate:
#
# $$L = \frac1N \sum_n e^{-y_n F(x_n)}.$$
#
# Start with $F = 0$. In each round keep the old stumps, and add $\alpha f$, where the new stump $f$ gives $\pm 1$. Then
#
# $$L_\text{new} = \frac1N \sum_n e^{-y_n F(x_n)}\, e^{-\alpha y_n f(x_n)}
# = L \sum_n w_n\, e^{-\alpha y_n f(x_n)}, \qquad w_n = \frac{e^{-y_n F(x_n)}}{N L}.$$
#
# The weights have appeared by themselves: each is an example's share of the present loss. Now $y_n f(x_n)$ is $+1$ where
# the stump is right, and $-1$ where it is wrong. So
#
# $$L_\text{new} / L = (1 - \varepsilon)\, e^{-\alpha} + \varepsilon\, e^{\alpha}.$$
#
# For any $\alpha > 0$, the best $f$ has the least weighted error. Setting the derivative in $\alpha$ to 0 gives its **vote**,
#
# $$\alpha = \frac12 \log \frac{1 - \varepsilon}{\varepsilon}.$$
#
# The next weights are the shares of the *new* loss. Our first stump has $\varepsilon = 0.2$, so $e^\alpha = 2$. The terms
# of $L_\text{new}$ are $0.1, 0.1, 0.1, 0.1, 0.4$, and their shares are $\frac18, \frac18, \frac18, \frac18, \frac12$.
#
# ### Exercise: `reweight` (2 points)

# %%
def reweight(weights: np.ndarray, y: np.ndarray, predictions: np.ndarray, alpha: float) -> np.ndarray:
    """The next weights, adding up to 1, after a stump with these predictions is added with the vote alpha.

    weights: (N,), positive and adding up to 1   y, predictions: (N,), each -1 or +1
    alpha need not be the best vote, and may be negative.
    Example: [0.5, 0.5], y = [1, -1], predictions = [1, 1] and alpha = log 2 give [0.2, 0.8].
    """
    # BEGIN SOLUTION
    terms = weights * np.exp(-alpha * y * predictions)
    return terms / terms.sum()
    # END SOLUTION


# %%
with check("reweight"):
    weights, y, predictions = np.array([0.4, 0.2, 0.1, 0.3]), np.array([1, -1, -1, 1]), np.array([1, -1, 1, -1])
    expect(reweight(weights, y, predictions, np.log(2)), np.array([2, 1, 2, 6]) / 11)


# %% [markdown]
# That is all of AdaBoost: fit a stump, find its vote, reweight, and repeat.
#
# ![Three rounds on ten points. The points that one stump gets wrong are larger in the next round. The three stumps together
# get every point right.](attachment:rounds.png)
#
# ### Exercise: `adaboost` (3 points)

# %%
def adaboost(X: np.ndarray, y: np.ndarray, rounds: int) -> list:
    """The list of AdaBoost's stumps, one for each round, each with its left and right multiplied by its vote.

    X: (N, D)   y: (N,)   rounds: at least 1. The weights start equal. No stump classifies all the rows rightly.
    Example: the five points above and one round give [(0, 2.5, log 2, -log 2)].
    """
    # BEGIN SOLUTION
    weights, stumps = np.ones(len(y)) / len(y), []
    for _ in range(rounds):
        feature, threshold, left, right = stump = best_stump(X, y, weights)
        predictions = predict_stump(stump, X)
        error = weights[predictions != y].sum()
        alpha = np.log((1 - error) / error) / 2
        stumps.append((feature, threshold, alpha * left, alpha * right))
        weights = reweight(weights, y, predictions, alpha)
    return stumps
    # END SOLUTION


# %%
with check("adaboost"):
    X, y = np.arange(1.0, 6)[:, None], np.array([1, 1, -1, -1, 1])
    expected = [(0, 2.5, 0.69314718, -0.69314718), (0, 4.5, -0.54930614, 0.54930614), (0, 2.5, 0.34657359, -0.34657359)]
    expect(adaboost(X, y, 3), expected)


# %% [markdown]
# How much does a round achieve? Put the best vote into $L_\text{new} / L$, and simplify until no log or exponential is
# left. As a test, a stump that is no better than a coin should achieve nothing.
#
# ### Exercise: `loss_factor` (2 points)

# %% tags=["formula"]
def loss_factor(error: float) -> float:
    """The factor by which a round multiplies the exponential loss, if its stump has this weighted error."""
    # BEGIN SOLUTION
    return 2 * np.sqrt(error * (1 - error))
    # END SOLUTION


# %% [markdown]
# ### Exercise: `rounds_to_be_sure` (1 point)
#
# There are 1,000 training examples, and every round multiplies $L$ by 0.98. After how many rounds does the value of $L$
# first prove that *no* training example is wrong? Give the exact whole number.

# %% tags=["value"]
rounds_to_be_sure = 342

# %% [markdown]
# ### Question 1 (2 points)
#
# Show that, for any $\varepsilon$ between 0 and $\frac12$, the stump just added has a weighted error of exactly $\frac12$
# under the next weights. What vote would it get if we chose it again at once, and why does that make sense?

# %% [markdown] tags=["written:why_a_stump_is_spent", "points:2"]
# Before we normalise, the wrong examples weigh $\varepsilon e^\alpha$ in all, and the right ones
# $(1 - \varepsilon) e^{-\alpha}$. Their ratio is $e^{2\alpha} \varepsilon / (1 - \varepsilon) = 1$, so each group gets
# half. The vote would be $\frac12 \log 1 = 0$. We have just minimised the loss along this stump, so its slope there is 0.
#
# **Marking guide.**
#
# - 1 point: the two totals are equal for a general error. One example is not enough.
# - 0.5 points: the vote is 0.
# - 0.5 points: the last vote was already the best, so this stump has nothing to add.

# %% [markdown]
# ## Experiment: boosting against voting
#
# Is a handwritten digit odd? `digits.csv` holds 1,797 real ones (`DATA.md` gives the source). We round the ink to five
# levels, which leaves fewer splits to try, and train on 400. The rival is **bagging**, the forest's recipe: each stump
# is fitted to rows drawn with replacement, and all vote equally. Expect about 20% held-out error for one stump, and 7% to
# 11% after boosting. Each experiment takes a second or so, or several if you loop over the splits.

# %%
rng = np.random.default_rng(0)
table = rng.permutation(np.loadtxt("digits.csv", delimiter=",", skiprows=1))
ink, odd = table[:, :-1] // 4, np.where(table[:, -1] % 2 == 1, 1, -1)
train, test = slice(400), slice(400, None)


def margins(stumps, labels, rows):
    return labels[rows] * np.asarray(staged_scores(stumps, ink[rows]))


boosted = adaboost(ink[train], odd[train], 150)
bagged = [best_stump(ink[rows], odd[rows], np.full(400, 1 / 400)) for rows in rng.integers(400, size=(150, 400))]
boosted_error, bagged_error = (np.mean(margins(model, odd, test) <= 0, axis=1) for model in (boosted, bagged))
training_error = np.mean(margins(boosted, odd, train) <= 0, axis=1)
training_loss = np.exp(-margins(boosted, odd, train)).mean(axis=1)

fig, panels = plt.subplots(1, 2, figsize=(10, 3.5), layout="constrained")
panels[0].plot(range(1, 151), training_loss, "--", label="exponential loss")
panels[0].plot(range(1, 151), training_error, label="error rate")
panels[0].set(ylabel="loss or error rate", title="AdaBoost on the training set")
panels[1].plot(range(1, 151), bagged_error, "--", label="bagging")
panels[1].plot(range(1, 151), boosted_error, label="AdaBoost")
panels[1].set(ylabel="error rate", title="Held-out digits")
for ax in panels:
    ax.set(xlabel="number of stumps", ylim=(0, None))
    ax.legend(loc="center right")
plt.show()

# %% [markdown]
# ### Exercise: `what_stumps_can_add_up_to` (1 point)
#
# Four examples sit at the corners of a square: $x_1$ and $x_2$ are each 0 or 1. Which labellings can the sign of a sum of
# stumps, with any values on their sides, get wholly right? Choose all that apply. The label is $+1$ just when
#
# - **A.** both features are 1.
# - **B.** the features differ.
# - **C.** $x_1 \ge x_2$.
# - **D.** the features are equal.

# %% tags=["choice"]
what_stumps_can_add_up_to = ["A", "C"]


# %% [markdown]
# ## Gradient boosting
#
# An example with a wrong label keeps a negative margin, and its weight grows exponentially. The **logistic loss**
# $\ell = \log(1 + e^{-yF})$ is calmer, and makes $F$ an estimate of the log-odds that $y = +1$.
#
# ![Left, three losses against the margin. Right, their pull on an example: the exponential loss pulls ever harder as the
# margin falls, and the logistic loss's pull levels off.](attachment:losses.png)
#
# To boost any smooth loss, treat the $N$ scores as its parameters, with the derivatives
# $g_n = \partial \ell_n / \partial F_n$ and $h_n = \partial^2 \ell_n / \partial F_n^2$. Gradient descent would move each
# score along $-g_n$, but that says nothing about a new $x$. So **gradient boosting** fits a tree to imitate the step. For
# the squared loss $\frac12 (F - y)^2$, it fits the residuals $y - F$.
#
# Differentiate the logistic loss twice, using $y^2 = 1$. As $e^{800}$ overflows, remember that
# $1 / (1 + e^m)$ is `np.exp(-np.logaddexp(0, m))`.
#
# ### Exercise: `logistic_derivatives` (2 points)

# %%
def logistic_derivatives(scores: np.ndarray, y: np.ndarray) -> tuple:
    """The pair (g, h): the first and second derivatives of each example's own logistic loss in its score.

    scores, y, g, h: (N,). The labels are -1 and +1. It is right for huge scores, such as 1000 and -1000.
    Example: scores = [0] and y = [1] give ([-0.5], [0.25]).
    """
    # BEGIN SOLUTION
    miss = np.exp(-np.logaddexp(0, y * scores))
    return -y * miss, miss * (1 - miss)
    # END SOLUTION


# %%
with check("logistic_derivatives"):
    g, h = logistic_derivatives(np.log([3.0, 4.0, 1 / 9]), np.array([1, -1, -1]))
    expect(g, [-0.25, 0.8, 0.1], "g")
    expect(h, [0.1875, 0.16, 0.09], "h")
    expect(logistic_derivatives(np.array([1000.0, -1000.0]), np.array([1, 1])), ([0, -1], [0, 0]), "for huge scores")


# %% [markdown]
# ## Newton's leaves
#
# Each side of a stump, a **leaf**, adds one value $v$ to the scores of its examples. Let $G$ and $H$ be the sums of their
# $g_n$ and $h_n$. By Taylor's theorem, and with a penalty $\frac12 \lambda v^2$, their total loss changes by about
#
# $$q(v) = G v + \tfrac12 (H + \lambda)\, v^2, \qquad \text{which is least at} \quad v = -\frac{G}{H + \lambda}.$$
#
# Say that a leaf holds three positive examples and a negative one, all with the score 0. Then $G = -1$ and $H = 1$. With
# $\lambda = 0$ we get $v = 1$, near the exact minimum at $\log 3 = 1.10$. With $\lambda = 1$ we get a cautious $v = 0.5$.
#
# ![The change in that leaf's loss against its value, with the parabola that follows it near 0. The penalty makes the
# parabola narrower, and moves its lowest point towards 0.](attachment:newton.png)
#
# ### Exercise: `leaf_gain` (1 point)

# %% tags=["formula"]
def leaf_gain(G: float, H: float, lam: float) -> float:
    """How far q falls, as a positive number, when the leaf's value moves from 0 to the best v."""
    # BEGIN SOLUTION
    return G**2 / (2 * (H + lam))
    # END SOLUTION


# %% [markdown]
# This also tells us where to split. Give both leaves their best values, and take the split for which their two $q$ add up
# to the least.
#
# ### Exercise: `newton_stump` (4 points)

# %%
def newton_stump(X: np.ndarray, g: np.ndarray, h: np.ndarray, lam: float) -> tuple:
    """The stump (feature, threshold, left, right) that minimises q(left) + q(right), each q with its own leaf's G and H.

    X: (N, D)   g: (N,)   h: (N,), positive   lam: positive, or 0
    The split is one of `all_splits(X)`, and there is at least one. Of equally good stumps, any will do.
    Values may repeat, even all through a feature, and D may be 1.
    Example: X = [[1], [3]], g = [-2, 6], h = [1, 2] and lam = 1 give (0, 2.0, 1.0, -2.0).
    """
    # BEGIN SOLUTION
    features, thresholds, goes_left = all_splits(X)
    sides = np.array([goes_left, ~goes_left])
    G, H = sides @ g, sides @ h
    values = -G / (H + lam)
    # At its best value, a leaf's q is G * v / 2.
    best = np.sum(G * values, axis=0).argmin()
    return features[best], thresholds[best], *values[:, best]
    # END SOLUTION


# %%
with check("newton_stump"):
    X = np.array([[2.0, 1], [1, 2], [2, 3], [1, 4], [2, 5]])
    g, h = np.array([-2.0, -1, -2, 3, 1]), np.array([0.25, 1, 2, 1, 2])
    expect(newton_stump(X, g, h, 0.75), (1, 3.5, 1.25, -4 / 3.75))
    expect(newton_stump(X, g, h, 0.0), (1, 1.5, 8, -1 / 6), "with no penalty")


# %% [markdown]
# ## Shrinkage
#
# A stump chosen as the best of hundreds owes some of its gain to luck. So we trust it only in part, and multiply both its
# leaves by a **rate** between 0 and 1. Whatever is real will still be there for later stumps to find.
#
# ### Exercise: `gradient_boost` (3 points)

# %%
def gradient_boost(X: np.ndarray, y: np.ndarray, rounds: int, rate: float, lam: float) -> list:
    """The list of Newton stumps for the logistic loss, one for each round, each with its leaves multiplied by the rate.

    X: (N, D)   y: (N,)   rounds: at least 1. The scores start at 0, and are always the sum of the stumps in the list.
    Example: X = [[1], [3]], y = [1, -1], one round, rate = 0.1 and lam = 0.25 give [(0, 2.0, 0.1, -0.1)].
    """
    # BEGIN SOLUTION
    scores, stumps = np.zeros(len(y)), []
    for _ in range(rounds):
        feature, threshold, left, right = newton_stump(X, *logistic_derivatives(scores, y), lam)
        stumps.append((feature, threshold, rate * left, rate * right))
        scores = scores + predict_stump(stumps[-1], X)
    return stumps
    # END SOLUTION


# %%
with check("gradient_boost"):
    X, y = np.arange(1.0, 6)[:, None], np.array([1, 1, -1, -1, 1])
    expected = [(0, 2.5, 0.8, -0.32), (0, 4.5, -0.12509612, 0.62317416), (0, 2.5, 0.56997863, -0.23355008)]
    expect(gradient_boost(X, y, 3, 0.8, 0.5), expected)


# %% [markdown]
# What does caution cost? Follow one leaf of $n$ examples under the *squared* loss, and suppose that every round chooses
# this same leaf. Write its $G$ and $H$ in terms of the mean residual, and see what one shrunken step does to that mean.
#
# ### Exercise: `residual_left` (2 points)

# %% tags=["formula"]
def residual_left(n: int, lam: float, rate: float, rounds: int) -> float:
    """The leaf's mean residual after these rounds, as a share of what it was at the start."""
    # BEGIN SOLUTION
    return (1 - rate * n / (n + lam)) ** rounds
    # END SOLUTION


# %% [markdown]
# ## Experiment: small steps on noisy labels
#
# We flip a tenth of all the labels, so that there is noise to memorise, and boost at two rates. Expect the full steps to
# reach their least held-out loss within 50 rounds. The small steps take far longer, and get a little lower.

# %%
noisy = np.where(rng.random(len(odd)) < 0.1, -odd, odd)
fig, panels = plt.subplots(1, 2, figsize=(10, 3.5), sharey=True, layout="constrained")
held_out = {}
for rate, style in [(1.0, "--"), (0.2, "-")]:
    model = gradient_boost(ink[train], noisy[train], 300, rate, 1.0)
    fitted, held_out[rate] = (np.logaddexp(0, -margins(model, noisy, rows)).mean(axis=1) for rows in (train, test))
    print(f"rate {rate}: least held-out loss {held_out[rate].min():.3f}, in round {held_out[rate].argmin() + 1}")
    for ax, losses in zip(panels, [fitted, held_out[rate]]):
        ax.plot(range(1, 301), losses, style, label=f"rate {rate}")
panels[0].set(xlabel="number of stumps", ylabel="mean logistic loss", title="Training set")
panels[1].set(xlabel="number of stumps", title="Held-out digits")
panels[0].legend()
plt.show()

# %% [markdown]
# ### Question 2 (3 points)
#
# Bagging helps deep trees greatly. Why did it do so little for stumps, and why did boosting do so much? A colleague says:
# "More trees never make a forest overfit, so boost for as long as you can afford." What is wrong with that, and what would
# you do instead?

# %% [markdown] tags=["written:boosting_against_bagging", "points:3"]
# Averaging lowers variance. A stump's fault is bias: nearly every sample gives the same stump, so their vote is that stump
# again. Boosting changes the task each round, so the stumps differ and their sum is a richer function. For the same
# reason it can go on to fit noise, as at rate 1, while a forest only settles towards its average. Choose the number of rounds
# on a validation set.
#
# **Marking guide.**
#
# - 1 point: bagging lowers variance, but stumps suffer from bias, or are all alike.
# - 1 point: each boosted stump corrects the others, which lowers the bias.
# - 0.5 points: further rounds fit noise, and the held-out loss rises.
# - 0.5 points: stop by a validation set or cross-validation. A smaller rate alone only delays the rise.

# %% [markdown]
# ## Further reading
#
# - Hastie, Tibshirani and Friedman, *The Elements of Statistical Learning*, chapter 10, which also boosts deeper trees.
# - Chen and Guestrin, "XGBoost: A Scalable Tree Boosting System" (2016), for Newton's leaves at scale.

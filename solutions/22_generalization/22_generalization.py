# %% [markdown]
# # Learning and generalisation
#
# A program that memorises its examples gets every one of them right, and may have learned nothing. What counts is how
# it does on examples that it has not seen. That is called **generalisation**. By the end you will be able to
#
# - state a learning problem, and name its kind;
# - choose a model and measure it without fooling yourself, and say how much data that takes;
# - explain why many features make learning hard, and why no learner can do without assumptions.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** `X` has shape `(N, D)`, with one example in each row. Labels are integers from 0. Logs are natural.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")

# %% [markdown]
# ## What it is to learn
#
# A program **learns** if it gets better at something with experience. To make that precise, name three things.
#
# | | in general | in this notebook |
# |---|---|---|
# | **task** | what the program must do | say whether a tumour is malignant |
# | **experience** | what it learns from | past biopsies, with their diagnoses |
# | **performance** | the number that judges it | its **error**: the share of new biopsies that it gets wrong |
#
# The kind of experience gives the kind of learning.
#
# - **Supervised:** each input comes with a target that somebody supplied, such as a diagnosis.
# - **Unsupervised:** there are only inputs, and the task is to find their structure, such as groups of similar patients.
# - **Self-supervised:** there are only inputs, but the program makes its own targets out of them.
#
# ### Exercise: `kind_of_learning` (1 point)
#
# We have a million upright photographs, with no captions. A script turns each by 0, 90, 180 or 270 degrees, at random. We
# then train an ordinary classifier with four classes to say which turn it was, and count its errors just as for the
# biopsies. Which kind describes this best?
#
# - **A.** Supervised.
# - **B.** Unsupervised, with no targets.
# - **C.** Self-supervised.

# %% tags=["choice"]
kind_of_learning = "C"


# %% [markdown]
# ## Three sets, three jobs
#
# We assume that all examples, past and future, are independent draws from one distribution. Then examples that we hold
# back can stand in for the future, as long as they had no say in the model. So we split the data.
#
# ![The data is shuffled and cut into three. The training set fits each candidate model, the validation set chooses one
# of them, and the test set measures that one, once.](attachment:split.png)
#
# Why three? If you try many models and keep the one with the least validation error, then you have also kept the
# luckiest. Its validation error tends to be too low, and only the untouched test set can tell by how much.
#
# Files are often sorted, by class or by hospital, so shuffle first. If `rng.permutation(6)` gives $(3, 5, 0, 2, 4, 1)$,
# then the sizes 3, 2 and 1 give the parts $(3, 5, 0)$, $(2, 4)$ and $(1)$. We split *indices*, so that the same parts serve
# for `X` and for `y`. The random generator `rng` is an argument, so that a result can be repeated.
#
# ### Exercise: `split_indices` (3 points)

# %%
def split_indices(n: int, sizes: list, rng: np.random.Generator) -> list:
    """A list of integer arrays, one of each size in `sizes`, drawn at random from 0 to n - 1. No index occurs twice.

    Any index can land in any part, and all the randomness comes from `rng`.
    The sizes may add up to less than n, which leaves random indices unused. A size may be 0.
    Example: n = 6 and sizes = [3, 2, 1] might give [[3, 5, 0], [2, 4], [1]].
    """
    # BEGIN SOLUTION
    return np.split(rng.permutation(n), np.cumsum(sizes))[:-1]
    # END SOLUTION


# %%
with check("split_indices"):
    parts = split_indices(20, [10, 6, 4], np.random.default_rng(0))
    expect([len(part) for part in parts], [10, 6, 4], "the sizes")
    expect(np.sort(np.concatenate(parts)), np.arange(20), "all the indices, sorted")
    expect(list(split_indices(20, [10, 6, 4], np.random.default_rng(0))[0]), list(parts[0]), "with the same seed again")
    other = split_indices(20, [10, 6, 4], np.random.default_rng(1))
    expect(set(other[0]) != set(parts[0]), True, "whether another seed gives another first part")
    drawn = [np.concatenate(split_indices(20, [3, 2], np.random.default_rng(seed))) for seed in range(10)]
    expect(bool(max(map(max, drawn)) >= 5), True, "whether 5 indices out of 20 can include one above 4")

# %% [markdown]
# A **leak** is any path by which a model gets information in the test that it will not have in use. Its test error then
# promises too much. Ask of every step: could I have done this before the test cases existed, and are they as new to the
# model as real cases will be?
#
# ### Exercise: `which_leak` (1 point)
#
# The model is meant for new patients. Which of these leak? Choose all that apply.
#
# - **A.** Keeping the ten features that agree best with the labels over all rows, and then splitting.
# - **B.** Rescaling the test rows with the mean and standard deviation of the training rows.
# - **C.** Splitting rows at random, when each patient has five almost equal rows.
# - **D.** Trying twenty models on the validation set, and reporting the winner's error on the test set.

# %% tags=["choice"]
which_leak = ["A", "C"]


# %% [markdown]
# ## A first learner: nearest neighbours
#
# To label a new point, find the $k$ training examples nearest to it, and let them vote. Say that the training inputs are
# $(0, 2, 3, 7)$, with the labels $(1, 0, 0, 1)$, and the new point is 0.5. The distances are $(0.5, 1.5, 2.5, 6.5)$. With
# $k = 1$ the answer is 1. With $k = 3$ the votes are $(1, 0, 0)$, and the answer is 0.
#
# ![A new point among circles and triangles. Its nearest neighbour is a triangle, but three of its five nearest are
# circles.](attachment:neighbours.png)
#
# With several features we use the Euclidean distance, $\sqrt{\sum_d (x_d - z_d)^2}$. Ties need a rule, so that everyone
# gets the same answer: at equal distances, the earlier training row counts as nearer. A sort that keeps equal values in
# their order is called **stable**. Python's `sorted` is. `np.argsort` is stable only if you pass `kind="stable"`. Without
# that, it may look right on a small example, and reorder the ties of a larger one or on another computer.
#
# For the vote, `np.bincount` counts labels, and `np.argmax` gives the first of equal maxima.
#
# ### Exercise: `knn_predict` (4 points)

# %%
def knn_predict(X_train: np.ndarray, y_train: np.ndarray, X: np.ndarray, k: int) -> np.ndarray:
    """For each row of X, the commonest label among the k nearest rows of X_train. The result has shape (N,).

    X_train: (M, D)   y_train: (M,), integers from 0   X: (N, D)   1 <= k <= M
    At equal distances, the earlier training row counts as nearer. With equal votes, the lowest label wins.
    N or D may be 1, and k may equal M.
    Example: X_train = [[0], [2], [3], [7]], y_train = [1, 0, 0, 1], X = [[0.5]] and k = 3 give [0].
    """
    # BEGIN SOLUTION
    distances = np.sum((X[:, None] - X_train) ** 2, axis=2)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.array([np.bincount(votes).argmax() for votes in y_train[nearest]])
    # END SOLUTION


# %%
with check("knn_predict"):
    X_train, y_train = np.array([[0.0, 0.0], [2.0, 0.5], [3.0, -1.0], [7.0, 1.0], [8.0, 0.0]]), np.array([1, 0, 0, 2, 2])
    X = np.array([[0.5, 0.0], [6.0, 1.0], [4.8, -1.0]])
    expect(knn_predict(X_train, y_train, X, 1), [1, 2, 0], "with k = 1")
    expect(knn_predict(X_train, y_train, X, 3), [0, 2, 0], "with k = 3")
    expect(knn_predict(X_train, y_train, X[:1], 2), [0], "with equal votes")
    # Fifty copies of each of eight points. Only the first copy of each has the label 0.
    X_train, y_train = np.random.default_rng(0).permutation(400)[:, None] % 8.0, np.ones(400, dtype=int)
    points, first_copies = np.unique(X_train, return_index=True)
    y_train[first_copies] = 0
    earliest = not np.any(knn_predict(X_train, y_train, points[:, None], 1))
    expect(earliest, True, "whether the earliest row wins at equal distances, as it does after a stable sort")


# %% [markdown]
# ## Choosing k
#
# A small $k$ follows every accident of the training set: it **overfits**. A large $k$ blurs real structure, until every
# point gets the commonest label: it **underfits**. A setting such as $k$, which the learner does not find by itself, is a
# **hyperparameter**. Choosing it is the validation set's job. If the candidates $(1, 5, 25)$ get 9, 4 and 7 of the
# validation examples wrong, we choose 5.
#
# ### Exercise: `choose_k` (3 points)

# %%
def choose_k(X_train: np.ndarray, y_train: np.ndarray, X_val: np.ndarray, y_val: np.ndarray, candidates: list) -> int:
    """The value in `candidates` with which `knn_predict` gets the fewest validation examples wrong.

    The neighbours come from the training set alone, and there may be more than two classes.
    If several candidates tie, give the first in the list, which need not be sorted.
    Example: candidates [1, 5, 25] with 9, 4 and 7 wrong give 5.
    """
    # BEGIN SOLUTION
    errors = [np.mean(knn_predict(X_train, y_train, X_val, k) != y_val) for k in candidates]
    return candidates[np.argmin(errors)]
    # END SOLUTION


# %%
with check("choose_k"):
    X_train, y_train = np.array([[0.0], [1.0], [2.1], [3.3], [8.0], [9.0], [10.5]]), np.array([0, 0, 1, 0, 1, 1, 1])
    expect(choose_k(X_train, y_train, np.array([[2.0], [0.2], [9.2]]), np.array([0, 0, 1]), [1, 3, 7]), 3)

# %% [markdown]
# ## Experiment: the three sets at work
#
# `biopsies.csv` holds ten measurements of 569 real biopsies (`DATA.md` gives the source). We train on 200, choose $k$ on
# 169, and test on 200. Expect a test error between 3% and 12%, depending on your shuffle. Each experiment here should
# take about a second.

# %%
table = np.loadtxt("biopsies.csv", delimiter=",", skiprows=1)
train, val, test = split_indices(len(table), [200, 169, 200], np.random.default_rng(0))
features = (table[:, :-1] - table[train, :-1].mean(axis=0)) / table[train, :-1].std(axis=0)
malignant = table[:, -1].astype(int)


def error_on(rows, inputs, k):
    return np.mean(np.asarray(knn_predict(inputs[train], malignant[train], inputs[rows], k)) != malignant[rows])


ks = [1, 3, 5, 9, 15, 31, 63, 127, 199]
best_k = choose_k(features[train], malignant[train], features[val], malignant[val], ks)
test_error = error_on(test, features, best_k)
print(f"chosen k: {best_k}   test error: {test_error:.1%}")

fig, ax = plt.subplots(figsize=(6, 3.5), layout="constrained")
ax.semilogx(ks, [error_on(train, features, k) for k in ks], "o-", label="training")
ax.semilogx(ks, [error_on(val, features, k) for k in ks], "s--", label="validation")
ax.set(xlabel="neighbours k", ylabel="error", title="The training error cannot choose k")
ax.legend()
plt.show()


# %% [markdown]
# ### Question 1 (2 points)
#
# Explain the training error at $k = 1$, and the value that both curves reach at $k = 199$.

# %% [markdown] tags=["written:two_ends_of_k", "points:2"]
# At $k = 1$ each training example is its own nearest neighbour, so the training error is 0 whatever the labels are. It
# says nothing of new cases. At $k = 199$ nearly the whole training set votes on every point, so the answer is always the
# commoner class, benign. The error is then the share of malignant cases, a little under 40%.
#
# **Marking guide.**
#
# - 1 point: each training example is its own nearest neighbour, so that error is 0 by construction.
# - 0.5 points: with nearly everyone voting, the prediction is always the majority class.
# - 0.5 points: so the error is the share of the minority class.

# %% [markdown]
# ## How many examples must we hold out?
#
# An error measured on $n$ held-out examples is a mean of $n$ independent zeros and ones, so it is noisy. **Hoeffding's
# inequality** limits the chance that it misses the true error by more than $\varepsilon$, in either direction. For one
# model, fixed before we look,
#
# $$P\big(\lvert \text{measured} - \text{true} \rvert > \varepsilon\big) \le 2 e^{-2 n \varepsilon^2}.$$
#
# With $n = 200$ and $\varepsilon = 0.1$ that is $2 e^{-4} = 0.037$. But we compare several models, and the winner depends
# on the data. To trust its figure, we ask that *none* of the figures misses. The **union bound** says that the chance of
# at least one of several events is at most the sum of their chances, whether or not they are independent. With 9 models,
# the chance of any miss is at most $9 \times 0.037 = 0.33$.
#
# Now turn it round. Set the bound for all the models equal to a risk $\delta$ that you accept, and solve for $n$. Then
# look at which costs more: ten times as many models, or a tenth of the $\varepsilon$.
#
# ### Exercise: `holdout_size` (2 points)

# %% tags=["formula"]
def holdout_size(eps: float, delta: float, models: int) -> float:
    """The n, not rounded, at which the bound on the chance that any of the models misses by over eps equals delta."""
    # BEGIN SOLUTION
    return np.log(2 * models / delta) / (2 * eps**2)
    # END SOLUTION


# %% [markdown]
# ## The curse of dimensionality
#
# Nearest neighbours needs neighbours that are near. To put an example in each cell of a grid with 10 steps on an axis,
# you need 10 examples for one feature, 100 for two, and ten billion for ten. In many dimensions, all data is sparse.
#
# Volume also sits in an odd place. Peel a shell of thickness 0.1 from a ball of radius 1. On a line, the ball is the
# interval from $-1$ to 1, and the shell is 10% of it. In the plane, the core has area $\pi \cdot 0.9^2$, so the shell is 19%.
#
# ![An interval and a disc, each of radius 1, with an outer shell of thickness epsilon shaded.](attachment:shell.png)
#
# In $d$ dimensions, stretching every axis by $r$ multiplies a volume by $r$ once for each axis. That is all you need: the
# volume of the unit ball itself cancels. When you have the formula, try $d = 100$.
#
# ### Exercise: `shell_share` (2 points)

# %% tags=["formula"]
def shell_share(d: int, eps: float) -> float:
    """The share of the volume of a ball of radius 1, in d dimensions, that lies within eps of its surface."""
    # BEGIN SOLUTION
    return 1 - (1 - eps) ** d
    # END SOLUTION


# %% [markdown]
# So in many dimensions, if the density of the points is roughly uniform within some distance of you, nearly all of
# those points are at almost exactly that distance.
#
# ## Experiment: features that mean nothing
#
# We add columns of pure noise to the biopsies. Every real measurement is still there. The right panel compares each
# validation example's nearest training example with its farthest.

# %%
extras, noisy_errors, ratios = [0, 10, 30, 100, 300], [], []
for extra in extras:
    padded = np.hstack([features, np.random.default_rng(1).normal(size=(len(table), extra))])
    noisy_errors.append(error_on(val, padded, 1))
    apart = np.array([np.linalg.norm(padded[train] - row, axis=1) for row in padded[val]])
    ratios.append(np.mean(apart.min(axis=1) / apart.max(axis=1)))

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.4), layout="constrained")
left.plot(extras, noisy_errors, "o-")
left.set(xlabel="columns of noise", ylabel="validation error, k = 1", ylim=(0, None), title="The error rises")
right.plot(extras, ratios, "o-")
right.set(xlabel="columns of noise", ylabel="nearest / farthest distance", ylim=(0, 1), title="Distances grow alike")
plt.show()


# %% [markdown]
# ## Why learning is possible anyway
#
# A small photograph has thousands of pixels, and yet its nearest neighbours often look like it. Real data does not fill
# its space: random pixels never make a face. Photographs of one head as it turns and nods vary in only two ways, so they
# lie near a curved sheet of two dimensions, however many pixels they have. The **manifold hypothesis** says that real data
# lies near such a set, whose **intrinsic dimension** $d$ is far below the number of features. It is $d$ that decides how
# many examples we need. Each column of noise above added a direction in which the data really varies, and so raised $d$.
#
# We can measure $d$ by counting. Close to an example, the set is nearly flat and the density on it nearly uniform. So the
# number of neighbours within a radius is in proportion to the volume of a ball in $d$ dimensions. Count them within one
# radius, and again within a larger one. Write down the ratio of the two counts, and solve for $d$.
#
# ### Exercise: `intrinsic_dimension` (2 points)

# %% tags=["formula"]
def intrinsic_dimension(near: int, far: int, stretch: float) -> float:
    """The d, not rounded, if `near` neighbours lie within some radius and `far` within `stretch` times that radius.

    The second count includes the first, and stretch > 1.
    """
    # BEGIN SOLUTION
    return np.log(far / near) / np.log(stretch)
    # END SOLUTION


# %% [markdown]
# The radii must be large beside the noise that lifts the data off the set, and small beside the set's bends.
#
# ## No free lunch
#
# Is there a learner that is best at everything? Take a world small enough to list. An input is 2 bits, so there are 4
# inputs. A **target function** gives each of them a label, 0 or 1, so there are $2^4 = 16$ targets. Suppose that we have
# seen $00 \to 0$, $01 \to 1$ and $10 \to 1$. Two targets fit: "or", which gives $11 \to 1$, and "exclusive or", which gives
# $11 \to 0$. Whatever a learner says for $11$, it is right for one of them and wrong for the other.
#
# ### Exercise: `targets_that_fit` (1 point)
#
# Now an input is 4 bits, and we have seen the labels of 10 different inputs. How many target functions fit them all?

# %% tags=["value"]
targets_that_fit = 2 ** (16 - 10)

# %% [markdown]
# ## Experiment: every possible target
#
# With 3 bits there are 256 targets, and we can try them all. Each learner sees the labels of five inputs, and is tested on
# the other three. One is your nearest neighbour. One is perverse, and says the opposite. We average over all the targets,
# and then over the six **simple** ones, which copy one bit of the input or negate it.

# %%
bits = (np.arange(8)[:, None] >> np.arange(3)) & 1
every_target = (np.arange(256)[:, None] >> np.arange(8)) & 1
seen, unseen = [0, 1, 2, 4, 7], [3, 5, 6]
lunch = []
for name, targets in [("all 256", every_target), ("simple", np.vstack([bits.T, 1 - bits.T]))]:
    guesses = np.array([knn_predict(bits[seen].astype(float), f[seen], bits[unseen].astype(float), 1) for f in targets])
    lunch.append([np.mean(guess != targets[:, unseen]) for guess in (guesses, 1 - guesses, 0)])
    print("{:>8} targets:  nearest neighbour {:.1%}   perverse {:.1%}   always 0 {:.1%}".format(name, *lunch[-1]))

# %% [markdown]
# The first line is the **no free lunch theorem**: averaged evenly over all targets, every learner has the same error on
# unseen inputs. A learner gains on some targets only by losing on others. The assumptions that decide which ones are
# its **inductive bias**. A linear model assumes straight boundaries, and a convolutional network assumes that a pattern
# means the same anywhere in an image. To choose a model is to choose a bias that suits the world.
#
# ### Question 2 (3 points)
#
# Why must the errors on the first line be exactly 50%, for any learner at all? Then state the inductive bias of nearest
# neighbours, and use it to explain what the columns of noise did to the biopsies.

# %% [markdown] tags=["written:bias_and_lunch", "points:3"]
# Fix an unseen input. Pair each target with the one that differs from it only there. Both give the same training data, so
# the learner makes the same guess, and is wrong for exactly one of the two. Nearest neighbours assumes that inputs which
# are close, with every feature counting alike, have the same label. Each column of noise adds a random term to every
# squared distance. Together they swamp the ten real terms, so being nearest says less and less about the label.
#
# **Marking guide.**
#
# - 1 point: among the targets that fit the training data, each unseen input has either label equally often.
# - 1 point: the bias is that nearby inputs share a label.
# - 1 point: noise dominates the distance, so that nearness stops reflecting the label.

# %% [markdown]
# ## Further reading
#
# - Goodfellow, Bengio and Courville, *Deep Learning*, sections 5.1 to 5.3: tasks, overfitting, no free lunch and
#   validation sets.
# - Shalev-Shwartz and Ben-David, *Understanding Machine Learning*, chapter 4, "Learning via Uniform Convergence", builds a
#   theory of learning from Hoeffding's inequality and the union bound.

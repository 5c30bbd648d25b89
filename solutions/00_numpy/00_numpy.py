# %% [markdown]
# # Thinking in arrays
#
# Every assignment in this course turns a formula into a few lines of numpy. This one teaches the moves that they all
# use, and ends with a classifier built from them. You need only basic Python. By the end you will be able to
#
# - predict the shape of a result before you run the code;
# - replace loops by axes, broadcasting, masks and paired indices;
# - avoid three silent faults: a changed argument, a lost fraction and an overflow.
#
# **How this works.** Run the cells from the top, with Shift+Enter. There are three kinds of task.
#
# - **A function.** Replace `raise NotImplementedError()` with your code, run that cell, then run the check below it. A ✓
#   is good news, but it is not your mark. Hidden checks follow when you hand in. They use other inputs and test what the
#   docstring promises, so read it closely. Each has its own points, so a missed special case costs only a part.
# - **A formula, a value or a choice**, which you work out on paper. Its check looks only at the form of your answer.
# - **A written question**, which a person marks. Double-click the cell below it, and type your answer there.
#
# Use numpy and the standard library only, and never modify an array that your function is given. A loop that gives the
# right result earns full marks, so write one first if it helps. Before you hand in, restart the kernel and run all
# cells. The last one lists what is still open.
#
# **Notation.** `X` has shape `(N, D)`: N examples in its rows, and D features in its columns. Indices count from 0.

# %% tags=["setup"]
import time

import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")

# %% [markdown]
# ## Shapes and axes
#
# An array is a grid of numbers of one type. Its **shape** gives the length of each **axis**. In a matrix, axis 0 counts
# the rows and axis 1 the columns. Arithmetic works entry by entry, so `A * A` squares each entry. The matrix product is
# `A @ B`, and `A.T` is the transpose.
#
# `sum`, `mean`, `std`, `min` and `max` take an `axis`. The rule is that **the axis you name disappears**. With
# `keepdims=True` it stays, with length 1. Predict each line of output, then run the cell.

# %%
A = np.array([[1, 2, 3], [4, 5, 6]])
print("shape:", A.shape, "  row 1:", A[1], "  column 1:", A[:, 1])
print("everything:", A.sum(), "  axis 0:", A.sum(axis=0), "  axis 1:", A.sum(axis=1))
print("with keepdims:", A.sum(axis=1, keepdims=True).shape)

# %% [markdown]
# ## Broadcasting
#
# `A - A.mean(axis=0)` takes 3 numbers from 6. numpy **broadcasts**: it repeats the smaller array until the shapes agree.
#
# 1. Write one shape above the other, lined up at the **right**. A missing length counts as 1.
# 2. In each position the lengths must be equal, or one of them must be 1.
# 3. An axis of length 1 is repeated to match the other.
#
# So `(2, 3)` goes with `(3,)` and with `(2, 1)`, but not with `(2,)`. An index of `None` adds an axis of length 1: if `v`
# has shape `(2,)`, then `v[:, None]` has shape `(2, 1)`. Both arrays may be stretched at once.
#
# ![A column holding 10 and 20 is repeated to the right, and a row holding 1, 2 and 3 is repeated downward. Their sum has
# two rows and three columns.](attachment:broadcasting.png)
#
# That is also a trap. `(N, 1)` minus `(N,)` raises no error, and gives `(N, N)`. When a result looks odd, print its shape.
#
# ### Exercise: `result_shape` (1 point)
#
# `P` has shape `(5, 1, 3)` and `Q` has shape `(4, 1)`. Without running it, what is the shape of
# `(P * Q).sum(axis=0)`?
#
# - **A.** `(1, 3)`
# - **B.** `(5, 3)`
# - **C.** `(5, 4)`
# - **D.** `(4, 3)`
# - **E.** `(1, 4, 3)`
# - **F.** `(5, 4, 3)`
# - **G.** It has none, because `P * Q` raises an error.

# %% tags=["choice"]
result_shape = "D"

# %% [markdown]
# ## Masks
#
# A comparison gives an array of `True` and `False`, called a **mask**. As an index, it selects the places that are true,
# for reading or for writing. In arithmetic it counts as 1 and 0, so its mean is a share. Combine masks with `&`, `|` and
# `~`, and not with `and`, `or` and `not`. `np.where(mask, a, b)` takes `a` where the mask is true and `b` elsewhere.

# %%
v = np.array([3.0, -1.0, 4.0, -2.0])
print("mask:", v > 0, "  selected:", v[v > 0], "  share:", np.mean(v > 0))
print("where:", np.where(v > 0, v, 0), "  between:", v[(v > -2) & (v < 4)])
print("columns 0 and 2 of A:", A[:, np.array([True, False, True])].tolist())

# %% [markdown]
# ## Three silent faults
#
# **A view shares its numbers.** A slice such as `v[1:3]`, a row `A[0]` and `A.T` are **views** of the same memory, and
# `w = v` is just a second name. Writing to any of them changes the original. Arithmetic, `v.copy()`, and reading through
# a mask or a list of indices all make a new array. Note that `v -= 1` writes into `v`, while `v = v - 1` makes a new one.
#
# **An integer array holds no fractions.** `np.array([1, 2])` has an integer type, and so has `np.zeros_like` of it. Store
# 0.75 there, and you get 0. `np.zeros(shape)` and `v.astype(float)` give floats.
#
# **Numbers have limits.** Pixels often come as `uint8`, which holds 0 to 255 and wraps around beyond them. A float
# overflows to `inf` near $10^{308}$, and keeps about 16 digits, so results that are equal on paper may differ a little.

# %%
whole = np.zeros_like(np.array([1, 2]))
whole[0] = 0.75
pixels = np.array([10, 200], dtype=np.uint8)
print("a lost fraction:", whole)
print("wrapped around:", pixels - pixels[::-1], "and", pixels * pixels)
print("the deviation of three equal numbers:", np.array([0.1, 0.1, 0.1]).std())

# %% [markdown]
# ### Exercise: `changes_the_original` (1 point)
#
# `v` is `np.array([3.0, -1.0, 4.0])`. Which of these change it? Choose all that apply.
#
# - **A.** `w = v[::-1][1:]; w[w > 0] = 0`
# - **B.** `v[v > 0][:1] = 0`
# - **C.** `for w in [v, v + 1]: w *= 2`
# - **D.** `w = v[:2]; w = w * 1; w -= 1`

# %% tags=["choice"]
changes_the_original = ["A", "C"]


# %% [markdown]
# ## Putting features on one scale
#
# One feature may be in grams and another in kilometres. To **standardise** a column, subtract its mean $\mu$ and divide
# by its standard deviation $\sigma$:
#
# $$\mu = \frac1N \sum_n x_n, \qquad \sigma^2 = \frac1N \sum_n (x_n - \mu)^2, \qquad z_n = \frac{x_n - \mu}{\sigma}.$$
#
# The column $(1, 5)$ has $\mu = 3$ and $\sigma = 2$, and becomes $(-1, 1)$. A constant column would give $0 / 0$, so we
# define its result to be 0. You saw above that its computed deviation need not be exactly 0. Find a test for "constant"
# that rounding cannot upset.
#
# ### Exercise: `standardize` (3 points)

# %%
def standardize(X: np.ndarray) -> np.ndarray:
    """A new (N, D) array in which each column of X has mean 0 and standard deviation 1 (dividing by N).

    A constant column becomes 0, even if its value, such as 0.1, makes the mean round.
    X may hold integers, and may have one feature. A warning costs nothing if the result is right.
    Example: [[1, 7], [5, 7]] gives [[-1, 0], [1, 0]].
    """
    # BEGIN SOLUTION
    varies = X.max(axis=0) > X.min(axis=0)
    result = np.zeros(X.shape)
    result[:, varies] = (X - X.mean(axis=0))[:, varies] / X.std(axis=0)[varies]
    return result
    # END SOLUTION


# %%
with check("standardize"):
    X = np.array([[1.0, 10.0], [2.0, 40.0], [6.0, 10.0]])
    expect(standardize(X), [[-0.9258201, -0.70710678], [-0.46291005, 1.41421356], [1.38873015, -0.70710678]])
    expect(standardize(np.array([[1.0, 7.0], [5.0, 7.0]])), [[-1, 0], [1, 0]], "with a constant column")

# %% [markdown]
# ## Paired indices
#
# An array of integers can be an index too. With one for each axis, numpy walks along them **in pairs**:
# `A[[0, 1], [2, 0]]` holds `A[0, 2]` and `A[1, 0]`. A colon does not pair up. It takes every row with every listed column.
#
# ![The same matrix of two rows, twice. With paired indices, one entry of each row is selected. With a colon, two whole
# columns are selected.](attachment:pairs.png)

# %%
print("paired:", A[[0, 1], [2, 0]], "  with a colon:", A[:, [2, 0]].tolist())
print("counting:", np.arange(4))


# %% [markdown]
# A classifier gives each example a row of K scores, one for each class. To judge it, we will often need the score of
# each example's true class. Those **labels** are integers from 0 to K - 1.
#
# ### Exercise: `pick` (2 points)

# %%
def pick(A: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The entry A[n, y[n]] of each row n, as an array of shape (N,).

    A: (N, K)   y: (N,), integers from 0 to K - 1. There may be only one row.
    Example: A = [[1, 2, 3], [4, 5, 6]] and y = [2, 0] give [3, 4].
    """
    # BEGIN SOLUTION
    return A[np.arange(len(y)), y]
    # END SOLUTION


# %%
with check("pick"):
    expect(pick(np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]), np.array([1, 0, 1])), [2, 3, 6])


# %% [markdown]
# A label can also be written as a row of zeros with a single 1, its **one-hot** code. With four classes, the label 2
# becomes $(0, 0, 1, 0)$. You can write into an array through paired indices, or broadcast a comparison. Try both.
#
# ### Exercise: `one_hot` (2 points)

# %%
def one_hot(y: np.ndarray, num_classes: int) -> np.ndarray:
    """An (N, num_classes) array of numbers whose row n has a 1 in column y[n], and 0 elsewhere.

    y: (N,), integers from 0 to num_classes - 1. Some classes may not occur, and there may be only one label.
    Example: y = [2, 0] with 3 classes gives [[0, 0, 1], [1, 0, 0]].
    """
    # BEGIN SOLUTION
    return (y[:, None] == np.arange(num_classes)).astype(float)
    # END SOLUTION


# %%
with check("one_hot"):
    expect(one_hot(np.array([2, 0, 1, 0]), 3), [[0, 0, 1], [1, 0, 0], [0, 1, 0], [1, 0, 0]])


# %% [markdown]
# ## A matrix product is a loop
#
# Entry $(i, j)$ of `P @ Q` is $\sum_n P_{in} Q_{nj}$. The shapes `(I, N)` and `(N, J)` give `(I, J)`, and the shared axis
# is summed away. So when a formula sums a product over an index, look for a matrix product.
#
# Say that the labels are $(0, 1, 0)$ and one feature has the values $(2, 9, 4)$. Column 0 of the one-hot matrix is
# $(1, 0, 1)$. Its dot product with the feature is 6, the total of class 0, and its own sum is 2, the size of that class.
# The class's mean is 3. One product can give the totals of every class and feature at once.
#
# ### Exercise: `class_means` (3 points)

# %%
def class_means(X: np.ndarray, y: np.ndarray, num_classes: int) -> np.ndarray:
    """A (num_classes, D) array whose row k is the mean of the rows of X that have the label k.

    X: (N, D)   y: (N,), in which every class from 0 to num_classes - 1 occurs
    A class may have one example. X may hold integers, and may have one feature.
    Example: X = [[2], [9], [4]] and y = [0, 1, 0] give [[3], [9]].
    """
    # BEGIN SOLUTION
    members = one_hot(y, num_classes)
    return members.T @ X / members.sum(axis=0)[:, None]
    # END SOLUTION


# %%
with check("class_means"):
    X = np.array([[2.0, 0.0, 1.0], [9.0, 1.0, 1.0], [4.0, 5.0, 1.0], [7.0, 2.0, 0.0], [0.0, 1.0, 4.0]])
    expect(class_means(X, np.array([1, 0, 1, 0, 1]), 2), [[8, 1.5, 0.5], [2, 2, 2]])


# %% [markdown]
# ## From two loops to none
#
# We want the squared distance $\lVert x - z \rVert^2 = \sum_d (x_d - z_d)^2$ from every row of `X` to every row of `Z`.
# From $(1, 2)$ to $(4, 6)$ it is $9 + 16 = 25$. The plain way has two loops. Broadcasting one row against the whole of
# `Z` removes the inner one.

# %%
def with_two_loops(X, Z):
    result = np.zeros((len(X), len(Z)))
    for n in range(len(X)):
        for m in range(len(Z)):
            result[n, m] = np.sum((X[n] - Z[m]) ** 2)
    return result


def with_one_loop(X, Z):
    result = np.zeros((len(X), len(Z)))
    for n in range(len(X)):
        result[n] = np.sum((X[n] - Z) ** 2, axis=1)  # (D,) against (M, D)
    return result


# %% [markdown]
# There are two ways to lose the last loop. One gives `X` and `Z` each a new axis, so that their difference has shape
# `(N, M, D)`. It is short, but for 10,000 images of 1,000 pixels against themselves, that array takes 800 GB.
#
# The other starts on paper. Multiply out $(x - z) \cdot (x - z)$, as you would for numbers.
#
# ### Exercise: `distance_from_dots` (1 point)

# %% tags=["formula"]
def distance_from_dots(xx: float, zz: float, xz: float) -> float:
    """The squared distance between x and z, from the dot products xx = x . x, zz = z . z and xz = x . z."""
    # BEGIN SOLUTION
    return xx + zz - 2 * xz
    # END SOLUTION


# %% [markdown]
# One matrix product holds $x \cdot z$ for every pair, and the other two quantities broadcast as a column and a row. No
# array has three axes. The price is rounding: a distance that should be 0 may come out as $-10^{-15}$, whose square root
# is NaN. `np.maximum` mends that. Use either way.
#
# ### Exercise: `squared_distances` (3 points)

# %%
def squared_distances(X: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """An (N, M) array whose entry [n, m] is the squared distance between X[n] and Z[m].

    X: (N, D)   Z: (M, D)   N, M or D may be 1.
    No entry is negative, even for equal rows. The arrays may hold pixels of type uint8.
    Example: X = [[1, 2]] and Z = [[4, 6], [1, 2]] give [[25, 0]].
    """
    # BEGIN SOLUTION
    X, Z = X.astype(float), Z.astype(float)
    return np.maximum(np.sum(X**2, axis=1)[:, None] + np.sum(Z**2, axis=1) - 2 * X @ Z.T, 0)
    # END SOLUTION


# %%
with check("squared_distances"):
    X, Z = np.array([[1.0, 2.0], [0.0, -1.0], [3.0, 1.0]]), np.array([[4.0, 6.0], [1.0, 0.0], [2.0, 2.0], [0.0, 3.0]])
    expect(squared_distances(X, Z), [[25, 4, 1, 2], [65, 2, 13, 16], [26, 5, 2, 13]])
    X = np.random.default_rng(0).normal(size=(80, 12))
    expect(bool(np.min(squared_distances(X, X[1:])) >= 0), True, "whether no entry is negative")


# %% [markdown]
# A result that you can predict makes a good test. Let `S` be a standardised array with no constant column. What is the
# mean of all $N^2$ entries of `squared_distances(S, S)`? Take one column first. Average $(s_n - s_m)^2$ over both $n$ and
# $m$, using what you know of the mean of $s$ and the mean of $s^2$. Then add up the columns.
#
# ### Exercise: `mean_squared_distance` (2 points)

# %% tags=["formula"]
def mean_squared_distance(n: int, d: int) -> float:
    """The mean entry of squared_distances(S, S), diagonal included, for a standardised S with n rows and d columns."""
    # BEGIN SOLUTION
    return 2 * d
    # END SOLUTION


# %% [markdown]
# ## Experiment: what a loop costs
#
# The cell times all three versions on the same 200 points. Expect one loop to be much faster than two. What yours gains
# beyond that depends on its route. The matrix product is usually faster again. The `(N, M, D)` route has a large array to
# fill, and may be no faster than one loop, or even slower. Other programs disturb a timing, so we keep the best of three.
# On a busy computer, run the cell again before you trust the order.

# %%
points = np.random.default_rng(0).normal(size=(200, 30))
for label, version in [("two loops", with_two_loops), ("one loop", with_one_loop), ("yours", squared_distances)]:
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        version(points, points)
        seconds.append(time.perf_counter() - start)
    print(f"{label:>10}: {1000 * min(seconds):7.1f} ms")

# %% [markdown]
# ### Question 1 (2 points)
#
# `with_two_loops` and `with_one_loop` do the same subtractions, squares and additions. Why is one so much faster? And
# how many numbers does `with_one_loop` hold at once, besides its result? Say when that makes it the better choice than
# broadcasting with shape `(N, M, D)`.

# %% [markdown] tags=["written:what_a_loop_costs", "points:2"]
# Each pass through a Python loop pays for the interpreter, for several calls into numpy and for new small arrays. That
# costs far more than the arithmetic on 30 numbers. Two loops pay it $NM$ times, and one loop $N$ times, with the rest done
# in compiled code. Full broadcasting holds $NMD$ numbers at once, while one loop holds only $MD$ besides the result. So
# one loop is better when the large array would not fit in memory.
#
# **Marking guide.**
#
# - 1 point: the time goes on Python's overhead for each pass or call, which numpy's compiled loops avoid.
# - 1 point: one loop holds about $MD$ numbers, against $NMD$, so it wins when memory is short.

# %% [markdown]
# ## Experiment: a classifier from your functions
#
# `wine.csv` holds 13 chemical measurements of 178 real wines, from three kinds of vine (`DATA.md` gives the source). We
# give each wine the class whose mean is nearest, first with the raw features and then with standardised ones. Expect
# about 72% and 98% to be right. These are the same wines that gave the means, which flatters both figures a little.

# %%
table = np.loadtxt("wine.csv", delimiter=",", skiprows=1)
raw, vine = table[:, :-1], table[:, -1].astype(int) - 1
accuracies = []

fig, panels = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
for ax, title, features in zip(panels, ["Raw", "Standardised"], [raw, np.asarray(standardize(raw))]):
    means = np.asarray(class_means(features, vine, 3))
    distances = np.asarray(squared_distances(features, means))
    right = np.isclose(pick(distances, vine), distances.min(axis=1))
    accuracies.append(right.mean())
    for k, marker in enumerate("o^s"):
        ax.scatter(*features[vine == k][:, [12, 6]].T, marker=marker, s=18, label=f"vine {k}")
    ax.scatter(*features[~right][:, [12, 6]].T, s=80, facecolors="none", edgecolors="black", label="wrong")
    ax.set(xlabel="proline", ylabel="flavanoids", title=f"{title}: {right.mean():.0%} right")
panels[1].legend()
plt.show()

# %% [markdown]
# ### Question 2 (2 points)
#
# The plots show two of the 13 features, and the points lie alike in both. Read the numbers on the axes. Why does the
# classifier do so much worse on the raw features, and what does standardising change?

# %% [markdown] tags=["written:why_scale_matters", "points:2"]
# Proline differs between wines by hundreds, and flavanoids by one or two. A squared distance adds the squares of such
# differences, so proline all but decides it. The classifier in effect uses that one feature, on which vines 1 and 2
# overlap. After standardising, every feature has the same spread, so those that separate the two vines count as well.
#
# **Marking guide.**
#
# - 1 point: the feature with the largest spread, proline, dominates the raw distance.
# - 1 point: standardising gives the features equal spread, so the others that tell the classes apart can contribute.

# %% [markdown]
# ## Further reading
#
# - The [NumPy user guide](https://numpy.org/doc/stable/user/basics.html), under "NumPy fundamentals": the pages
#   "Indexing on ndarrays", "Broadcasting", "Copies and views" and "Data types".
# - If arrays are quite new to you, start with its "NumPy: the absolute basics for beginners".

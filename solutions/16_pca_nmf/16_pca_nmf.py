# %% [markdown]
# # PCA and non-negative matrix factorisation
#
# An image of a digit has 64 pixels, but they are far from independent: ink comes in strokes. Could 16 numbers say almost
# as much? Both methods here write each example as a weighted sum of a few patterns, which they learn without labels. They
# differ in what they ask of the patterns. By the end you will be able to
#
# - derive principal component analysis (PCA), and compress and reconstruct data with it;
# - say how much of the variance a given number of components keeps;
# - factorise non-negative data by multiplicative updates, and explain why that favours parts.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** `X` has shape `(N, D)`, with one example $x_n$ in each row. There are $k$ patterns, also held in rows.
# $\lVert A \rVert_F$ is the **Frobenius norm**, the root of the sum of a matrix's squared entries.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## The direction of greatest variance
#
# Suppose that we may keep one number for each example: its coordinate $z_n = u \cdot (x_n - \mu)$ along a unit vector
# $u$, where $\mu$ is the mean row. A coordinate that hardly varies cannot tell examples apart, so choose $u$ to maximise
#
# $$\frac1N \sum_n z_n^2 = u^\top \Sigma u, \qquad \Sigma = \frac1N \sum_n (x_n - \mu)(x_n - \mu)^\top.$$
#
# $\Sigma$ is the **covariance matrix**. Without the constraint $u^\top u = 1$ we could gain just by lengthening $u$. At the
# best unit vector no turn gains anything, so the gradient must point along $u$ itself. A Lagrange multiplier $\lambda$ says
# just that. The gradient of
# $u^\top \Sigma u - \lambda (u^\top u - 1)$ is $2 \Sigma u - 2 \lambda u$, which vanishes when
#
# $$\Sigma u = \lambda u.$$
#
# So $u$ is an eigenvector, and the variance along it is $u^\top \Sigma u = \lambda$. The best one has the largest eigenvalue.
# The best direction at right angles to it has the second largest, and so on. These are the **principal components**.
# They are not unique: $-u$ is as good as $u$, and where eigenvalues are equal, so is any rotation among their vectors.
#
# For example, take $\Sigma = \begin{pmatrix} 5 & 2 \\ 2 & 2 \end{pmatrix}$. Then $\Sigma\,(2, 1)^\top = (12, 6)^\top$, so
# $u_1 = (2, 1)/\sqrt5$ is an eigenvector with $\lambda_1 = 6$. At right angles, $u_2 = (-1, 2)/\sqrt5$ has $\lambda_2 = 1$. The
# better feature has a variance of 5, and the best direction has 6. The total is 7 either way: the eigenvalues add up to
# the trace.
#
# ![A tilted cloud of points. The first component runs along it and the second across it. One point x is dropped at
# right angles onto the first, where its reconstruction lies](attachment:components.png)
#
# There are two good ways to compute them.
#
# - `np.linalg.eigh` is made for symmetric matrices. Read in which order, and along which axis, it returns the vectors.
#   Avoid `np.linalg.eig`: it does not sort, and for equal eigenvalues its vectors need not be orthogonal, or even real.
# - `np.linalg.svd` writes the centred data as $U S Q^\top$, where $U$ and $Q$ have orthonormal columns and $S$
#   is diagonal. Then $N \Sigma = Q S^2 Q^\top$, from which you can read off the eigenvectors and eigenvalues. This never
#   forms $\Sigma$, so it is more accurate for small variances, and faster when $D$ is much larger than $N$.
#
# ### Exercise: `pca` (5 points)

# %%
def pca(X: np.ndarray, k: int) -> tuple:
    """The first k principal components of X, as (mean, components, variances).

    X: (N, D)   k: from 1 to min(N, D)
    mean: (D,)   components: (k, D), with orthonormal rows, each of either sign
    variances: (k,), the variance along each component (a mean over N, not N - 1), largest first
    There may be just one feature, and N may be less than D. Variances may be equal or 0; any valid choice of
    components will do. Use any method that is accurate to 1e-5 of the largest variance, however small or large X is.
    Example: X = [[1, 5], [5, 5]] and k = 1 give ([3, 5], [[1, 0]], [4]), or the same with [[-1, 0]].
    """
    # BEGIN SOLUTION
    mean = X.mean(axis=0)
    _, singular_values, directions = np.linalg.svd(X - mean, full_matrices=False)
    return mean, directions[:k], singular_values[:k] ** 2 / len(X)
    # END SOLUTION


# %%
with check("pca"):
    # The rows are (1, 2, 3) ± 2a and (1, 2, 3) ± b, where a = (2, 3, 6) and b = (6, 2, -3) are orthogonal and of length 7.
    X = np.array([[5.0, 8, 15], [-3, -4, -9], [7, 4, 0], [-5, 0, 6]])
    mean, components, variances = pca(X, 2)
    expect(mean, [1, 2, 3], "the mean")
    expect(variances, [98, 24.5], "the variances", rtol=1e-4)
    upright = [np.multiply(row, np.sign(row[0])) for row in components]
    expect(upright, np.array([[2, 3, 6], [6, 2, -3]]) / 7, "the components, with first entries made positive", atol=1e-4)
    components = np.asarray(pca(np.eye(8), 7)[1])
    is_orthonormal = np.allclose(components @ components.T, np.eye(7), atol=1e-4)
    expect(is_orthonormal, True, "whether the components are orthonormal when seven variances are equal")


# %% [markdown]
# ## Compressing and reconstructing
#
# The **code** of an example is its $k$ coordinates $z_j = u_j \cdot (x - \mu)$. Over the training data each has mean 0
# and variance $\lambda_j$. They are also uncorrelated, since $u_i^\top \Sigma u_j = \lambda_j\, u_i \cdot u_j = 0$ for $i \ne j$.
#
# New examples are centred with the *training* mean. Otherwise a digit's code would depend on which other digits happened
# to arrive with it.
#
# ### Exercise: `pca_encode` (2 points)

# %%
def pca_encode(X: np.ndarray, mean: np.ndarray, components: np.ndarray) -> np.ndarray:
    """The code of each row of X, of shape (N, k). X need not be the data that gave the mean and the components.

    X: (N, D)   mean: (D,)   components: (k, D), with orthonormal rows   N or k may be 1.
    Example: X = [[4, 6]], mean = [1, 2] and components = [[0.6, 0.8]] give [[5]].
    """
    # BEGIN SOLUTION
    return (X - mean) @ components.T
    # END SOLUTION


# %%
with check("pca_encode"):
    mean, components = np.array([1.0, 2, 3]), np.array([[2, 3, 6], [6, 2, -3]]) / 7
    X = np.array([[8.0, 2, 3], [1, 9, 3], [1, 2, 10], [3, 5, 9]])
    expect(pca_encode(X, mean, components), [[2, 6], [3, 2], [6, -3], [7, 0]])


# %% [markdown]
# To go back, start at the mean and move $z_j$ along each component:
#
# $$\hat x = \mu + \sum_{j=1}^k z_j u_j.$$
#
# The components are orthonormal, so $\hat x$ is the point nearest to $x$ among all that can be written in this way. With
# $k = D$ it is $x$ itself.
#
# ### Exercise: `pca_decode` (2 points)

# %%
def pca_decode(Z: np.ndarray, mean: np.ndarray, components: np.ndarray) -> np.ndarray:
    """The reconstruction of each code in the rows of Z, of shape (N, D).

    Z: (N, k)   mean: (D,)   components: (k, D), with orthonormal rows   N or k may be 1.
    Example: Z = [[5]], mean = [1, 2] and components = [[0.6, 0.8]] give [[4, 6]].
    """
    # BEGIN SOLUTION
    return Z @ components + mean
    # END SOLUTION


# %%
with check("pca_decode"):
    mean, components = np.array([1.0, 2, 3]), np.array([[2, 3, 6], [6, 2, -3]]) / 7
    Z = np.array([[7.0, 0], [0, 7], [14, -7], [0, 0]])
    expect(pca_decode(Z, mean, components), [[3, 5, 9], [7, 4, 0], [-1, 6, 18], [1, 2, 3]])


# %% [markdown]
# ## How many components?
#
# The error $x - \hat x$ consists of the coordinates that we dropped. So on the training data,
#
# $$\frac1N \sum_n \lVert x_n - \hat x_n \rVert^2 = \sum_{j > k} \lambda_j.$$
#
# Keeping the most variance and making the least squared error are the same aim. The **explained variance ratio** of a
# component is its share $\lambda_j / \sum_i \lambda_i$ of the total. A common rule keeps enough components to reach 90%.
#
# Variance depends on units. Measure one feature in millimetres and not metres, and its variance grows a million times.
# Standardise features whose units differ. Pixels share a unit, so nothing is standardised in this assignment.
#
# ### Exercise: `explained_variance_ratio` (2 points)

# %%
def explained_variance_ratio(X: np.ndarray) -> np.ndarray:
    """Each principal component's share of the total variance, largest first, of shape (min(N, D),).

    X: (N, D), with rows that are not all equal. There may be just one feature, and N may be less than D.
    Shares of 0 are included, and the sum is 1, however small or large the entries of X are.
    Example: X = [[2, 0], [-2, 0], [0, 1], [0, -1]] has the variances 2 and 0.5, and so gives [0.8, 0.2].
    """
    # BEGIN SOLUTION
    variances = pca(X, min(X.shape))[2]
    return variances / variances.sum()
    # END SOLUTION


# %%
with check("explained_variance_ratio"):
    X = np.array([[5.0, 8, 15], [-3, -4, -9], [7, 4, 0], [-5, 0, 6]])
    expect(explained_variance_ratio(X), [0.8, 0.2, 0], atol=1e-5)
    expect(explained_variance_ratio(X[:2]), [1, 0], "for two rows", atol=1e-5)


# %% [markdown]
# How much PCA can compress depends on how the features are related. Take two **standardised** features, each of variance 1,
# with the correlation $\rho$. Write down their $2 \times 2$ covariance matrix, and solve $\det(\Sigma - \lambda I) = 0$.
# Which root is the larger? Your answer has to hold for either sign of $\rho$.
#
# ### Exercise: `first_component_share` (1 point)

# %% tags=["formula"]
def first_component_share(rho: float) -> float:
    """The first component's share of the total variance. rho lies between -1 and 1, and may be negative."""
    # BEGIN SOLUTION
    return (1 + abs(rho)) / 2
    # END SOLUTION


# %% [markdown]
# To know whether PCA does well, we need something to compare it with. Pick $k$ orthonormal directions at random, with every
# orientation equally likely, and add up the variances of the data along them. What do we keep on average?
#
# Write one such direction in the basis of the principal components, as $u = \sum_j c_j u_j$, and express
# $u^\top \Sigma u$ through the $c_j$ and $\lambda_j$. Since $u$ has length 1, $\sum_j c_j^2 = 1$, and by symmetry every $c_j^2$
# has the same expectation. Expectations add, even though the $k$ directions depend on each other.
#
# ### Exercise: `random_directions_variance` (2 points)

# %% tags=["formula"]
def random_directions_variance(variances: np.ndarray, k: int) -> float:
    """The expected variance kept by k random orthonormal directions. variances: (D,), all the eigenvalues, largest first."""
    # BEGIN SOLUTION
    return k * np.mean(variances)
    # END SOLUTION


# %% [markdown]
# ## Adding without subtracting
#
# PCA's codes and components may have entries of either sign. **Non-negative matrix factorisation** (NMF) forbids that.
# For data $V \ge 0$ of shape `(N, D)`, it seeks weights $W \ge 0$ of shape `(N, k)` and patterns $H \ge 0$ of shape
# `(k, D)` that minimise
#
# $$L(W, H) = \tfrac12 \lVert V - W H \rVert_F^2.$$
#
# ![The matrix V as the product of a tall matrix W and a wide matrix H. A row of V is the sum of the rows of H, weighted
# by the same row of W](attachment:factors.png)
#
# The data are not centred, as that would make entries negative, and the patterns need not be orthogonal. No formula gives
# the minimum. So we improve one factor at a time, with the other held fixed. The gradient in $H$ is the difference of two
# non-negative matrices:
#
# $$\nabla_H L = W^\top W H - W^\top V.$$
#
# An ordinary gradient step could take an entry below zero. Instead, give each entry its own step size,
# $\eta = H \oslash (W^\top W H)$, where $\oslash$ and $\odot$ divide and multiply entry by entry. The subtraction cancels:
#
# $$H \leftarrow H - \eta \odot \nabla_H L = H \odot (W^\top V) \oslash (W^\top W H).$$
#
# This is Lee and Seung's **multiplicative update**. An entry grows where its gradient is negative, shrinks where it is
# positive, and never changes sign. They proved that the update never raises $L$.
#
# With one pattern, take $V = (6, 2)$, $W = (2)$ and $H = (1, 4)$. The fit $WH = (2, 8)$ is too low in the first pixel and
# too high in the second. Here $W^\top V = (12, 4)$ and $W^\top W H = (4, 16)$, so the entries of $H$ are multiplied by 3 and
# by $1/4$. That gives $H = (3, 1)$, which fits exactly.
#
# Derive the update for $W$ yourself, either from $\nabla_W L$ or by transposing $V \approx W H$. The proof needs the other
# factor to stay fixed during each update, so $W$'s must use the *new* $H$.
#
# If a pixel is blank in every image, one update makes its column of $H$ zero, and the next computes $0 / 0$. A tiny
# constant added to each denominator prevents that.
#
# ### Exercise: `nmf_step` (4 points)

# %%
def nmf_step(V: np.ndarray, W: np.ndarray, H: np.ndarray) -> tuple:
    """One multiplicative update of H, and then one of W that uses the new H. Returns new arrays, in the order (W, H).

    V: (N, D)   W: (N, k)   H: (k, D), all non-negative   k may be 1.
    Any entry may be 0, and so may whole rows of V and W, and whole columns of V and H.
    An entry of W or H that is 0 stays exactly 0, and never becomes NaN.
    Any constant up to 1e-6 may be added to the denominators.
    Example: V = [[6, 2]], W = [[2]] and H = [[1, 4]] give H = [[3, 1]]. That fits exactly, so W stays [[2]].
    """
    # BEGIN SOLUTION
    tiny = 1e-12
    H = H * (W.T @ V) / (W.T @ W @ H + tiny)
    W = W * (V @ H.T) / (W @ H @ H.T + tiny)
    return W, H
    # END SOLUTION


# %%
with check("nmf_step"):
    V = np.array([[1.0, 2, 0, 3], [4, 0, 2, 1], [2, 5, 1, 0]])
    W, H = np.array([[1.0, 2], [3, 1], [1, 1]]), np.array([[1.0, 2, 1, 1], [2, 1, 1, 3]])
    new_W, new_H = nmf_step(V, W, H)
    expect(new_H, [[15 / 23, 14 / 28, 7 / 17, 6 / 29], [16 / 18, 9 / 18, 3 / 12, 21 / 24]], "the new H", rtol=1e-4)
    expect(new_W, [[0.729637, 1.861327], [2.890679, 0.94649], [2.10661, 1.518403]], "the new W", rtol=1e-4)
    new_W, new_H = nmf_step(np.array([[6.0, 0], [0, 0]]), np.array([[2.0], [0]]), np.array([[1.0, 0]]))
    expect((new_W, new_H), ([[2], [0]], [[3, 0]]), "with a blank row and column", rtol=1e-4, atol=0)


# %% [markdown]
# ## The whole factorisation
#
# All that is missing is a start. It must be positive, because a multiplicative update never moves an entry that is zero.
# It must also be irregular: patterns that start alike, with like weights, get the same updates and stay alike for ever.
#
# $L$ is convex in each factor but not in both together, so different starts can end at different answers. Even one
# answer has many forms: reorder the patterns, or double one and halve its weights, and $WH$ is unchanged. So we judge a
# factorisation by its **relative residual** $\lVert V - WH \rVert_F / \lVert V \rVert_F$.
#
# ### Exercise: `nmf` (4 points)

# %%
def nmf(V: np.ndarray, k: int, steps: int, rng: np.random.Generator) -> tuple:
    """Non-negative factors (W, H) of V: a random positive start, drawn from rng in any way, then `steps` updates.

    V: (N, D), non-negative, perhaps with rows and columns of zeros   W: (N, k)   H: (k, D)   k, steps: at least 1
    The hidden checks use matrices of up to 12 by 12 that are made of k clearly different parts, some with noise added.
    After 300 steps your relative residual must be at most 0.05 above that of the true parts.
    Example: V = [[1, 2], [3, 6]] and k = 1 may give W = [[1], [3]] and H = [[1, 2]], or 2 W and H / 2.
    """
    # BEGIN SOLUTION
    W, H = rng.random((len(V), k)), rng.random((k, V.shape[1]))
    for _ in range(steps):
        W, H = nmf_step(V, W, H)
    return W, H
    # END SOLUTION


# %%
with check("nmf"):
    # Every row is a mixture of the first two.
    V = np.array([[4.0, 2, 0, 1], [0, 1, 3, 5], [4, 3, 3, 6], [8, 4, 0, 2], [2, 3, 6, 10.5]])
    W, H = map(np.asarray, nmf(V, 2, 300, np.random.default_rng(0)))
    expect((W.shape, H.shape), ((5, 2), (2, 4)), "the shapes of W and H")
    expect(bool(W.min() >= 0 and H.min() >= 0), True, "no entry is negative")
    residual = np.linalg.norm(V - W @ H) / np.linalg.norm(V)
    expect(max(residual, 0.05), 0.05, "the relative residual, if it is above 0.05")
    V[2] = 0
    first, second = (np.matmul(*nmf(V, 2, 1, np.random.default_rng(seed))) for seed in (1, 2))
    expect(bool(min(first.min(), second.min()) >= 0), True, "whether W H has no negative entry after one step")
    expect(bool(first[2].max() <= 1e-3 * first.max()), True, "whether one step makes a blank row of V blank in W H")
    expect(np.array_equal(first, second), False, "whether two seeds give the same result")

# %% [markdown]
# ## Experiment: how much do 16 numbers keep?
#
# `digits.csv` holds 1,797 real handwritten digits of 8 by 8 pixels (`DATA.md` gives the source). We fit PCA to 1,200 of
# them and hold out the rest. To see whether a code keeps what matters, we give each held-out digit the label of the
# training digit whose code is nearest. Random directions serve as a control: they keep distances roughly in
# proportion, so they classify well too, but they need a longer code.
#
# Expect 16 components to explain about 85% of the variance, on the held-out digits too, and to classify about 98% of them
# correctly. That is within one point of all 64 pixels. The whole experiment takes a few seconds.

# %%
rng = np.random.default_rng(0)
table = rng.permutation(np.loadtxt("digits.csv", delimiter=",", skiprows=1))
X_train, y_train, X_test, y_test = table[:1200, :-1], table[:1200, -1], table[1200:, :-1], table[1200:, -1]
mean, components, _ = map(np.asarray, pca(X_train, 64))
random_directions = np.linalg.qr(rng.normal(size=(64, 64)))[0]


def held_out_scores(directions):
    """The share of the held-out variance that these directions keep, and the accuracy of the nearest code."""
    Z_train, Z_test = (np.asarray(pca_encode(X, mean, directions)) for X in (X_train, X_test))
    lost = np.sum((X_test - pca_decode(Z_test, mean, directions)) ** 2) / np.sum((X_test - mean) ** 2)
    nearest = [np.linalg.norm(Z_train - z, axis=1).argmin() for z in Z_test]
    return 1 - lost, np.mean(y_train[nearest] == y_test)


sizes = [1, 2, 4, 8, 16, 32, 64]
kept, accuracy = np.transpose([held_out_scores(components[:k]) for k in sizes])
random_kept, random_accuracy = np.transpose([held_out_scores(random_directions[:k]) for k in sizes])
explained = np.cumsum(explained_variance_ratio(X_train))
print(f"16 components explain {explained[15]:.1%} of the training variance and {kept[4]:.1%} of the held-out variance")
print(f"accuracy: {accuracy[4]:.1%} with 16 components, {accuracy[-1]:.1%} with all 64")

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
left.semilogx(np.arange(1, 65), explained, ":", color="black", label="PCA, training")
left.semilogx(sizes, kept, "o", label="PCA, held out")
left.semilogx(sizes, random_kept, "s--", label="random directions, held out")
left.set(ylabel="share of the variance kept", title="A few components hold most of the variance")
right.semilogx(sizes, accuracy, "o-", label="PCA")
right.semilogx(sizes, random_accuracy, "s--", label="random directions")
right.set(ylabel="held-out accuracy", title="and most of what tells digits apart")
for axes in (left, right):
    axes.set(xlabel="length k of the code", xticks=sizes, xticklabels=sizes, ylim=(0, 1.05))
    axes.minorticks_off()
left.legend(loc="upper left", fontsize="small")
right.legend(loc="lower right", fontsize="small")
plt.show()

# %% [markdown]
# Here is what those numbers look like, for one held-out example of each digit. Two components give little more than a
# blur. With 16 you should be able to read nearly all of them.

# %%
examples = X_test[np.unique(y_test, return_index=True)[1]]
versions = {f"k = {k}": pca_decode(pca_encode(examples, mean, components[:k]), mean, components[:k]) for k in (2, 8, 16)}
fig, grid = plt.subplots(4, 10, figsize=(9, 3.8), layout="constrained", subplot_kw={"xticks": [], "yticks": []})
fig.suptitle("Held-out digits, rebuilt from k numbers")
for row, (name, images) in zip(grid, (versions | {"original": examples}).items()):
    row[0].set_ylabel(name)
    for axes, image in zip(row, images):
        axes.imshow(np.reshape(image, (8, 8)), cmap="gray_r", vmin=0, vmax=16)
plt.show()

# %% [markdown]
# ### Question 1 (2 points)
#
# PCA never saw a label, yet its first few components classify well. Describe two classes in the plane for which the first
# component is useless and the second separates them perfectly. What must be true of the digits for PCA to work here?

# %% [markdown] tags=["written:variance_and_labels", "points:2"]
# Take two long, thin, parallel clouds, with $x_1$ spread from $-10$ to 10 in both, and $x_2$ near 1 in one class and near
# $-1$ in the other. The first component lies along $x_1$, where the classes overlap completely, and the second separates
# them. PCA works on the digits because the differences between classes are among the largest sources of variance in the
# pixels. Nothing guarantees that in general.
#
# **Marking guide.**
#
# - 1 point: an example whose largest variance is shared by both classes, with the classes apart along a direction of
#   small variance.
# - 1 point: for digits, the directions of large variance are ones along which the classes differ.

# %% [markdown]
# ## Experiment: whole digits against parts
#
# Now we look at the patterns: 16 from each method, fitted to the same training digits. Expect PCA's to spread over the
# whole digit, with both signs, and NMF's to be strokes and blobs. Your strokes depend on your random start. Expect a
# relative residual of about 0.22 for PCA, and of 0.25 to 0.29 for NMF.

# %%
W, H = map(np.asarray, nmf(X_train, 16, 500, np.random.default_rng(1)))
top = components[:16]
pca_residual = np.linalg.norm(X_train - pca_decode(pca_encode(X_train, mean, top), mean, top)) / np.linalg.norm(X_train)
nmf_residual = np.linalg.norm(X_train - W @ H) / np.linalg.norm(X_train)
print(f"relative residual: PCA {pca_residual:.3f}, NMF {nmf_residual:.3f}")

fig = plt.figure(figsize=(10, 5.3), layout="constrained")
panels = fig.subfigures(1, 2, wspace=0.05)
for panel, patterns, title in zip(panels, (top, H), ("PCA: whole digits, with both signs", "NMF: parts that only add")):
    panel.suptitle(title)
    grid = panel.subplots(4, 4, subplot_kw={"xticks": [], "yticks": []})
    for axes, pattern in zip(grid.flat, patterns):
        image = axes.imshow(pattern.reshape(8, 8) / np.abs(pattern).max(), cmap="RdBu_r", vmin=-1, vmax=1)
    panel.colorbar(image, ax=grid, location="bottom", shrink=0.7, ticks=[-1, 0, 1], label="pixel, relative to the pattern's largest")
plt.show()

# %% [markdown]
# ### Question 2 (2 points)
#
# Both methods minimise a squared error. Why do NMF's patterns tend to be parts, while PCA's do not? And could more steps,
# or a luckier start, bring its training residual below that of PCA with the same $k$?

# %% [markdown] tags=["written:parts_and_residual", "points:2"]
# In NMF nothing can cancel. Ink that one pattern puts in the wrong place stays there, which favours small pieces that
# many digits share. PCA can correct one broad pattern with another. It is only a tendency: with $k = 1$ the one pattern
# must serve every digit alone, and is close to the mean digit.
#
# No. The rows of $WH$ lie in a subspace of dimension at most $k$. PCA has the least squared error of all such subspaces,
# shifted ones included, and puts no constraint on signs. NMF chooses from a smaller set, so it can at best draw level.
#
# **Marking guide.**
#
# - 1 point: without subtraction there is no cancellation, which favours local patterns.
# - 1 point: no, because PCA is optimal over a set of reconstructions that includes NMF's.
#
# "NMF finds only a local minimum" does not earn the second point.

# %% [markdown]
# ## Further reading
#
# - Hastie, Tibshirani and Friedman, *The Elements of Statistical Learning*, section 14.5.1, "Principal Components".
# - Lee and Seung, "Algorithms for Non-negative Matrix Factorization" (NIPS 13), proves that the updates never raise the loss.

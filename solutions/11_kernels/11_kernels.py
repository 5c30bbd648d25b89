# %% [markdown]
# # Kernels
#
# No line separates a ring from the ring around it. Add the feature $x_1^2 + x_2^2$, and a plane does. Kernels let a
# linear method use millions of such features, or infinitely many, without computing any. By the end you will be able to
#
# - compute polynomial and Gaussian kernels, and show the features behind one;
# - test whether a matrix could have come from a kernel;
# - measure the size of a function, and say what that size controls;
# - fit and predict with inner products alone, and give your SVM a curved boundary.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** `X` has shape `(N, D)` and `Z` has shape `(M, D)`, with one example in each row. Labels $y_i$ are $-1$ or
# $+1$, and targets $t_i$ are real numbers. All arrays hold floats, except labels.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## Inner products without features
#
# A **feature map** $\phi$ turns an example into a vector of features. Many methods, such as the dual of the support
# vector machine (SVM), use the features only through their inner products. The **kernel** is that inner product, as a
# function of the original examples:
#
# $$k(x, z) = \phi(x) \cdot \phi(z).$$
#
# ![Left: points on a line, with one class between the two halves of the other, so that no threshold separates them.
# Right: the same points lifted to the parabola x squared, where a straight line does.](attachment:lift.png)
#
# The **kernel trick** is to compute $k$ by a shortcut. Take the **polynomial kernel** of degree $p$, with $c \ge 0$:
#
# $$k(x, z) = (x \cdot z + c)^p.$$
#
# With $p = 1$ we call it the **linear kernel**. For $c > 0$, multiplying it out gives one feature for each monomial of
# degree at most $p$. There are $\binom{D + p}{p}$ of them: over 11 million for 64 pixels and $p = 5$. The shortcut costs
# one dot product of length 64.
#
# ### Exercise: `polynomial_kernel` (2 points)

# %%
def polynomial_kernel(X: np.ndarray, Z: np.ndarray, degree: int, c: float = 1.0) -> np.ndarray:
    """The array of shape (N, M) whose entry [i, j] is the polynomial kernel of X[i] and Z[j].

    X: (N, D)   Z: (M, D)   degree: a whole number, at least 1   c: a positive number, or exactly 0
    N, M or D may be 1.
    Example: X = [[1, 2]], Z = [[3, -1], [0, 1]] and degree = 2 give [[4, 9]].
    """
    # BEGIN SOLUTION
    return (X @ Z.T + c) ** degree
    # END SOLUTION


# %%
with check("polynomial_kernel"):
    X, Z = np.array([[1.0, 2.0], [-2.0, 0.0]]), np.array([[3.0, -1.0], [0.0, 1.0], [1.0, 1.0]])
    expect(polynomial_kernel(X, Z, 2), [[4, 9, 16], [25, 1, 1]])
    expect(polynomial_kernel(X, Z, 3, c=2.0), [[27, 64, 125], [-64, 8, 0]], "with degree 3 and c = 2")


# %% [markdown]
# Now find the features for $p = 2$ and $c = 1$. In one dimension,
#
# $$(xz + 1)^2 = 1 \cdot 1 + (\sqrt2\, x)(\sqrt2\, z) + x^2 z^2, \qquad \text{so} \quad \phi(x) = (1, \sqrt2\, x, x^2).$$
#
# In $D$ dimensions, expand $(\sum_d x_d z_d + 1)^2$ in the same way. Write each term as something of $x$ times the same
# thing of $z$, and count how often it occurs. The answer is not unique: reordering or rotating the features changes no
# inner product. The kernel is what matters, and the features are only one way to get it.
#
# ### Exercise: `quadratic_features` (3 points)

# %%
def quadratic_features(X: np.ndarray) -> np.ndarray:
    """An array of shape (N, P) with phi(X[i]) in row i, where phi(x) . phi(z) = (x . z + 1)^2 for every x and z.

    X has shape (N, D), for any D >= 1. Any such phi is accepted, with any number P of features in any order.
    It must be the same phi in every call with the same D, so that new points can be compared with old ones.
    N or D may be 1, and X may hold zeros.
    Example: [[3]] may give [[1, 3 sqrt 2, 9]], whose squared length is (9 + 1)^2.
    """
    # BEGIN SOLUTION
    with_ones = np.column_stack([np.ones(len(X)), X])
    return np.array([np.outer(x, x).ravel() for x in with_ones])
    # END SOLUTION


# %%
with check("quadratic_features"):
    X, Z = np.array([[1.0, 2, -1], [-2, 0, 3]]), np.array([[3.0, -1, 2], [0, 1, 0], [1, 1, 1]])
    expect(np.inner(quadratic_features(X), quadratic_features(Z)), [[0, 9, 9], [1, 1, 4]], "the inner products")
    expect(np.inner(quadratic_features(X), quadratic_features(np.zeros((1, 3)))), [[1], [1]], "with the origin")


# %% [markdown]
# ## Infinitely many features
#
# The **Gaussian** or **radial basis function** (RBF) kernel is 1 for equal points, and falls to 0 as they move apart:
#
# $$k(x, z) = \exp(-\gamma \lVert x - z \rVert^2).$$
#
# A large $\gamma$ makes it narrow. Books that use a width $\sigma$ have $\gamma = 1 / (2 \sigma^2)$. To see its features, use
# $\lVert x - z \rVert^2 = \lVert x \rVert^2 - 2\, x \cdot z + \lVert z \rVert^2$ and the series for the exponential:
#
# $$k(x, z) = e^{-\gamma \lVert x \rVert^2} e^{-\gamma \lVert z \rVert^2} \sum_{p=0}^\infty \frac{(2 \gamma)^p}{p!} (x \cdot z)^p.$$
#
# The sum has polynomial kernels of every degree. This product is for proofs only: far from the origin, its first factors
# underflow to 0 while the last overflows. In code, find the squared distances first.
#
# ### Exercise: `rbf_kernel` (3 points)

# %%
def rbf_kernel(X: np.ndarray, Z: np.ndarray, gamma: float) -> np.ndarray:
    """The array of shape (N, M) whose entry [i, j] is the Gaussian kernel of X[i] and Z[j].

    X: (N, D)   Z: (M, D)   gamma: a positive number, up to 1000
    Points may coincide, and their coordinates may be as large as 100. N, M or D may be 1.
    Example: X = [[0, 0]], Z = [[0, 0], [1, 1]] and gamma = log 2 give [[1, 0.25]].
    """
    # BEGIN SOLUTION
    squared_distances = np.sum(X**2, axis=1)[:, None] - 2 * X @ Z.T + np.sum(Z**2, axis=1)
    return np.exp(-gamma * squared_distances)
    # END SOLUTION


# %%
with check("rbf_kernel"):
    X, Z = np.array([[0.0, 0.0], [1.0, 2.0]]), np.array([[1.0, 0.0], [1.0, 2.0], [-1.0, 1.0]])
    expect(rbf_kernel(X, Z, np.log(2)), [[1 / 2, 1 / 32, 1 / 4], [1 / 16, 1, 1 / 32]])
    expect(rbf_kernel(np.array([[99.0]]), np.array([[100.0]]), np.log(2)), [[0.5]], "far from the origin")


# %% [markdown]
# We cannot write down $\phi(x)$, but we can still measure it, because lengths and distances are made of inner products.
# Expand $\lVert \phi(x) - \phi(z) \rVert^2$ as we expanded $\lVert x - z \rVert^2$, and replace each inner product with the kernel.
# Then look at the limit: how far apart can two points ever be in this feature space?
#
# ### Exercise: `rbf_squared_distance` (2 points)

# %% tags=["formula"]
def rbf_squared_distance(d: float, gamma: float) -> float:
    """The squared distance between phi(x) and phi(z) under the Gaussian kernel, for x and z a distance d apart."""
    # BEGIN SOLUTION
    return 2 - 2 * np.exp(-gamma * d**2)
    # END SOLUTION


# %% [markdown]
# ## Which functions are kernels?
#
# Not every measure of similarity is an inner product. Given $N$ points, the **Gram matrix** has $K_{ij} = k(x_i, x_j)$. If
# $k$ is a kernel then $K$ is symmetric, and for any vector $v$,
#
# $$v^\top K v = \sum_{i,j} v_i v_j\, \phi(x_i) \cdot \phi(x_j) = \Big\lVert \sum_i v_i \phi(x_i) \Big\rVert^2 \ge 0.$$
#
# So $K$ is **positive semi-definite**: none of its eigenvalues is negative. The converse holds too. If every Gram matrix
# of $k$ is symmetric and positive semi-definite, then $k$ has a feature map. One bad matrix refutes a kernel, but one
# good matrix does not prove it.
#
# With more points than features, some eigenvalues are 0, and rounding may report them as $-10^{-16}$. A test needs a
# tolerance. Note that `np.linalg.eigvalsh` assumes symmetry, and reads only one triangle of its argument.
#
# ### Exercise: `is_valid_gram` (3 points)

# %%
def is_valid_gram(K: np.ndarray, tol: float = 1e-8) -> bool:
    """Whether K, of shape (N, N), is symmetric and positive semi-definite, within `tol`.

    K[i, j] and K[j, i] may differ by up to tol, and an eigenvalue may be as low as -tol. No hidden case is a close call.
    K may be singular, and N may be 1.
    Example: [[1, -1], [-1, 1]] has the eigenvalues 0 and 2, and is valid. [[1, 2], [2, 1]] has -1 and 3, and is not.
    """
    # BEGIN SOLUTION
    return bool(np.abs(K - K.T).max() <= tol and np.linalg.eigvalsh(K).min() >= -tol)
    # END SOLUTION


# %%
with check("is_valid_gram"):
    expect(is_valid_gram(np.array([[1.0, -1.0], [-1.0, 1.0]])), True, "with an eigenvalue of 0")
    expect(is_valid_gram(np.array([[1.0, 2, 2], [2, 1, 2], [2, 2, 1]])), False, "with the eigenvalues -1, -1 and 5")
    expect(is_valid_gram(np.array([[0.0, 0.0], [0.0, -1.0]])), False, "with the eigenvalues 0 and -1")
    expect(is_valid_gram(np.array([[2.0, 1.0], [0.0, 2.0]])), False, "when not symmetric")
    expect(is_valid_gram(np.array([[2.0, 1.0], [1.001, 2.0]])), False, "with an asymmetry of 1e-3")
    expect(is_valid_gram(np.array([[1.0, 1e-5], [0.0, -1e-5]]), tol=1e-3), True, "with errors of 1e-5 and tol = 1e-3")

# %% [markdown]
# To prove that a function is a kernel, find its features. To refute it, find one or two points with a bad Gram matrix.
#
# ### Exercise: `always_kernels` (1 point)
#
# Let $k_1$ and $k_2$ be any kernels, and $g$ any real function. Which of these are always kernels? Choose all that are.
#
# - **A.** $k_1(x, z) + k_2(x, z)$
# - **B.** $k_1(x, z) - k_2(x, z)$
# - **C.** $\lVert x - z \rVert^2$
# - **D.** $g(x)\, g(z)$, even if $g$ takes negative values
# - **E.** $k_1(x, z)\, k_2(x, z)$

# %% tags=["choice"]
always_kernels = ["A", "D", "E"]


# %% [markdown]
# ## A space of functions
#
# Fix one argument of the kernel, and what is left is a function, written $k(\cdot, x)$. For the Gaussian kernel it is a bump
# centred on $x$. A kernel method builds its predictor as a weighted sum of such bumps, $f = \sum_i \alpha_i k(\cdot, x_i)$.
#
# Take one dimension and $\gamma = \log 2$, so that points 0, 1 and 2 apart have the kernel values 1, 1/2 and 1/16. Let
#
# $$f = 2\, k(\cdot, 0) - k(\cdot, 1), \qquad \text{so} \quad f(0) = 2 - \tfrac12 = 1.5, \quad f(1) = 1 - 1 = 0.$$
#
# ![A bump of height 2 at 0, a bump of height -1 at 1, and their sum f, which is 1.5 at 0 and crosses zero at
# 1.](attachment:bumps.png)
#
# Functions can be added and scaled, just as vectors can. To measure lengths and angles we also need an inner product. We
# *define* it for two bumps, and extend it to sums by multiplying out:
#
# $$\langle k(\cdot, x), k(\cdot, z) \rangle = k(x, z).$$
#
# So $x \mapsto k(\cdot, x)$ is a feature map, whose features are functions. Try the inner product on our $f$ and the bump at 0:
#
# $$\langle f, k(\cdot, 0) \rangle = 2\, k(0, 0) - k(1, 0) = 1.5.$$
#
# That is $f(0)$, and it is no accident. An inner product with a bump always reads off a value:
#
# $$\langle f, k(\cdot, x) \rangle = \sum_i \alpha_i k(x_i, x) = f(x).$$
#
# This is the **reproducing property**. The sums of bumps, with their limits, form the **reproducing kernel Hilbert space**
# (RKHS) of $k$. A Hilbert space is a vector space with an inner product, and with no limits missing.
#
# The norm is $\lVert f \rVert = \sqrt{\langle f, f \rangle}$. Our example has $\langle f, f \rangle = 2 f(0) - f(1) = 3$,
# and so the norm $\sqrt3$. For the general case, expand both sums, and write the result with $\alpha$ and $K$.
#
# ### Exercise: `rkhs_norm` (2 points)

# %%
def rkhs_norm(alpha: np.ndarray, K: np.ndarray) -> float:
    """The norm of the function f = sum_i alpha_i k(., x_i), as one number.

    alpha: (N,), of either sign   K: (N, N), the Gram matrix of the x_i, which may be singular   N may be 1.
    Rounding may take a square that is truly 0 just below 0. The norm is then about 0, and not NaN.
    Example: alpha = [3, -4] and K = [[1, 0], [0, 1]] give 5.
    """
    # BEGIN SOLUTION
    return np.sqrt(max(alpha @ K @ alpha, 0))
    # END SOLUTION


# %%
with check("rkhs_norm"):
    expect(rkhs_norm(np.array([2.0, -1.0]), np.array([[3.0, 2.0], [2.0, 5.0]])), 3)
    expect(rkhs_norm(np.array([1.0, -1.0]), np.ones((2, 2))), 0, "when two bumps cancel", atol=1e-5)
    K = np.array([[1, 1 + 1e-15], [1 + 1e-15, 1]])
    expect(rkhs_norm(np.array([1.0, -1.0]), K), 0, "when they cancel, and K has a rounding error", atol=1e-5)


# %% [markdown]
# ## What the norm controls
#
# The map from $f$ to the number $f(x)$ is the **evaluation functional** at $x$. It is linear, and the Cauchy–Schwarz
# inequality shows that it is **bounded**, which means no larger than a constant times the norm:
#
# $$|f(x)| = |\langle f, k(\cdot, x) \rangle| \le \lVert f \rVert\, \lVert k(\cdot, x) \rVert = \lVert f \rVert \sqrt{k(x, x)}.$$
#
# Our example can therefore never pass $\sqrt3 \approx 1.73$. Applied to a difference of two functions, the bound says that
# functions which are close in this norm are close at every point. The norm $(\int f^2)^{1/2}$ makes no such promise, since a
# very thin spike can be tall and still have a tiny integral.
#
# The argument also runs backward. In $\mathbb R^n$, every linear map to numbers is a dot product with some vector:
# $v \mapsto 3 v_1 - v_2$ is the product with $(3, -1)$. **Riesz's representation theorem** says that in any Hilbert space, every
# *bounded* linear functional is the inner product with some element. So take any Hilbert space of functions in which
# evaluation is bounded. For each $x$ it has an element $k_x$ with $f(x) = \langle f, k_x \rangle$ for all $f$, and
# $k(x, z) = \langle k_x, k_z \rangle$ is a kernel that reproduces it.
#
# **A space has only one such kernel.** If $k_x$ and $k'_x$ both read off $f(x)$, then $\langle f, k_x - k'_x \rangle = 0$ for every
# $f$. Choose $f = k_x - k'_x$. Its norm is 0, so the two are equal. A kernel has many feature maps, but to choose a kernel is
# to choose one space of functions, and one way to measure their size.
#
# Use Riesz's theorem to find a kernel. Take the straight lines $f(z) = c_0 + c_1 z$ on the interval from $-a$ to $a$, with
#
# $$\langle f, g \rangle = \int_{-a}^{a} f(z)\, g(z)\, dz.$$
#
# A line cannot have a thin spike, so here evaluation is bounded. Hence for each $x$ there is a line $k_x(z) = u + v z$ with
# $\langle f, k_x \rangle = f(x)$ for every $f$. Both sides are linear in $f$, so it is enough to ask this of $f(z) = 1$ and
# of $f(z) = z$. Solve for $u$ and $v$. As a test, your result should be symmetric in $x$ and $z$.
#
# ### Exercise: `kernel_of_lines` (2 points)

# %% tags=["formula"]
def kernel_of_lines(x: float, z: float, a: float) -> float:
    """The value k_x(z) of the line that reads off f(x), for x and z between -a and a."""
    # BEGIN SOLUTION
    return 1 / (2 * a) + 3 * x * z / (2 * a**3)
    # END SOLUTION


# %% [markdown]
# ## Kernel ridge regression
#
# Now search the whole space for a function that fits the targets and has a small norm:
#
# $$\min_f\ \tfrac12 \sum_i (f(x_i) - t_i)^2 + \tfrac{\lambda}{2} \lVert f \rVert^2.$$
#
# Split $f$ into a weighted sum of the $N$ training bumps, and a remainder orthogonal to them all. By the reproducing
# property, the remainder is 0 at every $x_i$. It cannot improve the fit and only adds to the norm, so the best $f$ has
# none. This is the **representer theorem**: however large the space, we need only $N$ numbers.
#
# The values of $f = \sum_i \alpha_i k(\cdot, x_i)$ at the training points are $K \alpha$. The objective is convex in $\alpha$,
# and its gradient is
#
# $$K (K \alpha - t) + \lambda K \alpha = K \big[ (K + \lambda I)\, \alpha - t \big].$$
#
# It vanishes when the bracket does. Adding $\lambda I$ raises every eigenvalue by $\lambda$, so that system has exactly one
# solution even when $K$ is singular. Solving it takes about $N^3$ operations, whatever the number of features.
#
# ### Exercise: `kernel_ridge` (3 points)

# %%
def kernel_ridge(K: np.ndarray, t: np.ndarray, lam: float) -> np.ndarray:
    """The alpha of shape (N,) for which (K + lam I) alpha = t.

    K: (N, N), a Gram matrix, which may be singular   t: (N,)   lam: a positive number
    N may be 1, and K and lam may be as small as 1e-6.
    Example: K = [[1, 1], [1, 1]], t = [4, 4] and lam = 2 give [1, 1].
    """
    # BEGIN SOLUTION
    return np.linalg.solve(K + lam * np.eye(len(K)), t)
    # END SOLUTION


# %%
with check("kernel_ridge"):
    expect(kernel_ridge(np.array([[3.0, 2.0], [2.0, 5.0]]), np.array([5.0, -1.5]), 0.5), [2, -1])


# %% [markdown]
# What does the penalty do to the fit? Suppose that the targets happen to be an eigenvector of the Gram matrix, $K t = \mu\, t$.
# Solve for $\alpha$, and you will find that the fitted values are a multiple of $t$. Any targets are a sum of eigenvectors, so
# this tells you which patterns ridge keeps and which it damps. For a Gaussian kernel, the smooth ones have a large $\mu$.
#
# ### Exercise: `ridge_shrinkage` (2 points)

# %% tags=["formula"]
def ridge_shrinkage(mu: float, lam: float) -> float:
    """The number c for which kernel ridge's fitted values are c t, when t is an eigenvector of K with eigenvalue mu."""
    # BEGIN SOLUTION
    return mu / (mu + lam)
    # END SOLUTION


# %% [markdown]
# ## The kernel SVM
#
# A linear SVM scores a point $z$ by $w \cdot z + b$. Its dual problem gives one multiplier $\alpha_i \ge 0$ to each training
# example, and with features the weights are
#
# $$w = \sum_i \alpha_i y_i\, \phi(x_i).$$
#
# Here the labels carry the signs, whereas ridge's $\alpha$ had its own. We may be unable to store $w$, but we do not need
# it. Substitute it into $w \cdot \phi(z) + b$, and only kernel values remain. The sign of this score is the predicted class.
# Only the examples with $\alpha_i > 0$, the **support vectors**, contribute.
#
# ### Exercise: `svm_decision` (2 points)

# %%
def svm_decision(alpha: np.ndarray, y: np.ndarray, b: float, K_new: np.ndarray) -> np.ndarray:
    """The score of each of M new points, of shape (M,). Return the scores themselves, not their signs.

    alpha: (N,), each at least 0   y: (N,), each -1 or +1   b: a number
    K_new: (M, N), where K_new[m, i] is the kernel of new point m and training example i
    M or N may be 1, and an alpha as small as 0.001 still counts.
    Example: alpha = [2, 2], y = [1, -1], b = 0.5 and K_new = [[1, 0.25]] give [2].
    """
    # BEGIN SOLUTION
    return K_new @ (alpha * y) + b
    # END SOLUTION


# %%
with check("svm_decision"):
    K_new = np.array([[1.0, 0.5, 0.2], [0.1, 0.4, 0.9]])
    expect(svm_decision(np.array([2.0, 0.5, 1.5]), np.array([1, -1, -1]), 0.3, K_new), [1.75, -1.05])


# %% [markdown]
# Training needs no features either. The dual problem sees the examples only through $K$, so the solver that you wrote for
# the linear SVM works unchanged with any kernel. Bring it here. If you have none, this is sequential minimal optimisation.
# Start at $\alpha = 0$, and repeat:
#
# 1. Compute $s_i = y_i - \sum_k \alpha_k y_k K_{ik}$, the bias that would give example $i$ a margin of exactly 1.
# 2. A move adds $y_i u$ to $\alpha_i$ and takes $y_j u$ from $\alpha_j$, and both must stay in $[0, C]$. Among the entries with room
#    for some $u > 0$, take the $i$ with the largest $s_i$ and the $j$ with the smallest $s_j$. Stop if $s_i - s_j < 10^{-6}$.
# 3. Move by $u = (s_i - s_j) / (K_{ii} + K_{jj} - 2 K_{ij})$, or by less if there is not that much room.
#
# One thing is new. For the linear SVM you found $b$ from $w$, and here there is no $w$ to hold. An example with
# $0 < \alpha_i < C$ has a margin of exactly 1, which gives $b$ from kernel values alone. If there is no such example, look at
# what the last $s_i$ and $s_j$ say about $b$.
#
# ### Exercise: `fit_kernel_svm` (3 points)

# %%
def fit_kernel_svm(K: np.ndarray, y: np.ndarray, C: float) -> tuple:
    """The pair (alpha, b) of the soft-margin SVM, for use in `svm_decision`. alpha has shape (N,), and b is one number.

    K: (N, N), the Gram matrix of distinct examples   y: (N,), each -1 or +1, and both occur
    alpha must meet the dual's constraints to within 1e-4, and bring its objective within 0.1% of the maximum.
    The three steps above do that. b must bring the summed hinge loss within 0.05 of the least for your alpha.
    It may be that every alpha is 0 or C. In the hidden checks N <= 20 and 0.01 <= C <= 5.
    Example: K = [[1, 0], [0, 3]], y = [1, -1] and C = 2 give ([0.5, 0.5], 0.5).
    """
    # BEGIN SOLUTION
    alpha = np.zeros(len(y))
    while True:
        s = y - K @ (alpha * y)
        room_as_i = np.where(y == 1, C - alpha, alpha)
        room_as_j = C - room_as_i
        i = np.argmax(np.where(room_as_i > 1e-12, s, -np.inf))
        j = np.argmin(np.where(room_as_j > 1e-12, s, np.inf))
        if s[i] - s[j] < 1e-6:
            return alpha, (s[i] + s[j]) / 2
        u = min((s[i] - s[j]) / (K[i, i] + K[j, j] - 2 * K[i, j]), room_as_i[i], room_as_j[j])
        alpha[i] += y[i] * u
        alpha[j] -= y[j] * u
    # END SOLUTION


# %%
with check("fit_kernel_svm"):
    x, y = np.array([-2.0, -0.5, 1.0, 1.5, 4.0]), np.array([-1, 1, 1, -1, -1])
    K = np.exp(-np.subtract.outer(x, x) ** 2 / 4)
    expect(fit_kernel_svm(K, y, 2.0), ([1.726, 2.0, 2.0, 2.0, 0.274], -0.530), atol=0.02)


# %% [markdown]
# ## Experiment: rings
#
# Your solver now meets two rings, with four kernels and $C = 1$. Only the Gram matrix changes between the panels. The
# score is $f + b$, where $f = \sum_i \alpha_i y_i k(\cdot, x_i)$ is a function in the kernel's space.
#
# Expect the linear kernel to do little better than a coin on fresh points, and the next two to score above 95%. The last
# is so narrow that it memorises: every point is a support vector, and between them $f$ is almost 0, so that $b$ decides.
# This cell and the next should each take a second or two, and several times longer with loops in your kernels or solver.

# %%
def rings(rng, count):
    y = np.where(np.arange(count) % 2, 1, -1)
    angle, radius = rng.uniform(0, 2 * np.pi, count), np.where(y == 1, 1, 2) + rng.normal(scale=0.2, size=count)
    return radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]), y


rng = np.random.default_rng(0)
(X, y), (X_test, y_test) = rings(rng, 80), rings(rng, 1000)
across, up = np.meshgrid(np.linspace(-3, 3, 70), np.linspace(-3, 3, 70))
grid = np.column_stack([across.ravel(), up.ravel()])
kernels = {
    "Linear": lambda A, B: polynomial_kernel(A, B, 1),
    "Quadratic": lambda A, B: polynomial_kernel(A, B, 2),
    "Gaussian, γ = 0.5": lambda A, B: rbf_kernel(A, B, 0.5),
    "Gaussian, γ = 50": lambda A, B: rbf_kernel(A, B, 50.0),
}

shades = ["#fdb863", "#fed49c", "#feebd0", "white", "#deebf7", "#bdd7e7", "#8fbfe0"]
ring_accuracies, supports, norms, peaks = [], [], [], []
fig, axes = plt.subplots(1, 4, figsize=(12, 3.9), sharey=True, layout="constrained")
for ax, (name, kernel) in zip(axes, kernels.items()):
    K = np.asarray(kernel(X, X))
    alpha, b = fit_kernel_svm(K, y, 1.0)
    alpha = np.where(np.asarray(alpha) > 1e-8, alpha, 0)
    scores = np.reshape(svm_decision(alpha, y, b, kernel(grid, X)), across.shape)
    ring_accuracies.append(np.mean(y_test * svm_decision(alpha, y, b, kernel(X_test, X)) > 0))
    supports.append(np.count_nonzero(alpha))
    norms.append(rkhs_norm(alpha * y, K))
    peaks.append(np.abs(scores - b).max())
    print(f"{name:18} valid K: {is_valid_gram(K)}   ‖f‖ = {norms[-1]:.2f}   largest |f| drawn = {peaks[-1]:.2f}")
    shading = ax.contourf(across, up, scores, [-1, -0.5, -0.1, 0.1, 0.5, 1], colors=shades, extend="both")
    ax.scatter(*X[y == 1].T, marker="o", s=18, edgecolors="black", linewidths=0.5, label="y = +1")
    ax.scatter(*X[y == -1].T, marker="^", s=22, edgecolors="black", linewidths=0.5, label="y = −1")
    title = f"{name}\n{ring_accuracies[-1]:.1%} right, {supports[-1]} support vectors"
    ax.set_title(title, fontsize=10)
    ax.set(xlabel="$x_1$", aspect="equal")
axes[0].set(ylabel="$x_2$")
fig.colorbar(shading, ax=axes, label="score f + b", shrink=0.7)
fig.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2)
plt.show()

difference = np.abs(np.inner(quadratic_features(X), quadratic_features(X)) - polynomial_kernel(X, X, 2)).max()
print(f"Your features and your quadratic kernel differ by at most {difference:.0e}.")

# %% [markdown]
# ### Question 1 (2 points)
#
# For both Gaussian kernels, the largest $|f|$ is below $\lVert f \rVert$. For the quadratic kernel it is far above. Explain
# why the first is guaranteed, and why the second breaks no rule.

# %% [markdown] tags=["written:norm_bounds_values", "points:2"]
# The reproducing property and Cauchy–Schwarz give $|f(x)| \le \lVert f \rVert \sqrt{k(x, x)}$. A Gaussian kernel has
# $k(x, x) = 1$ everywhere, so $|f|$ never exceeds $\lVert f \rVert$. The quadratic kernel has
# $\sqrt{k(x, x)} = \lVert x \rVert^2 + 1$, which is 19 in the corners of the plot. There the bound is $19 \lVert f \rVert$.
#
# **Marking guide.**
#
# - 1 point: the bound, as an inequality, with $k(x, x) = 1$ for the Gaussian kernel.
# - 1 point: the quadratic kernel's $k(x, x)$ grows with $\lVert x \rVert$, and the bound grows with it.

# %% [markdown]
# ## Experiment: odd or even?
#
# `digits.csv` holds real handwritten digits of 8 by 8 pixels (`DATA.md` gives the source). The odd digits have no shape
# in common, so this is a hard task for a line. We fit kernel ridge to the labels $\pm 1$ of 300 digits, and test on 400
# others. Expect about 88% from the linear kernel, and about 98% from the best Gaussian one. The second figure is a
# little optimistic, because the same 400 digits choose $\gamma$.

# %%
table = np.random.default_rng(1).permutation(np.loadtxt("digits.csv", delimiter=",", skiprows=1))[:700]
pixels, parity = table[:, :-1] / 16, np.where(table[:, -1] % 2, 1.0, -1.0)


def ridge_errors(K):
    """The root-mean-square error on the training and held-out rows, and the held-out accuracy."""
    K = np.asarray(K)
    scores = K @ kernel_ridge(K[:300], parity[:300], 0.1)
    training, held_out = (np.sqrt(np.mean(part**2)) for part in np.split(scores - parity, [300]))
    return training, held_out, np.mean((scores * parity)[300:] > 0)


gammas = [0.001, 0.005, 0.03, 0.2, 1, 5, 25]
linear = ridge_errors(polynomial_kernel(pixels, pixels[:300], 1))
training, held_out, accuracies = np.transpose([ridge_errors(rbf_kernel(pixels, pixels[:300], g)) for g in gammas])
best = np.argmin(held_out)
print(f"held-out accuracy: linear {linear[2]:.1%}, Gaussian with γ = {gammas[best]} {accuracies[best]:.1%}")

fig, ax = plt.subplots(figsize=(7.5, 3.6), layout="constrained")
ax.semilogx(gammas, training, "o-", label="Gaussian, training")
ax.semilogx(gammas, held_out, "s--", label="Gaussian, held out")
ax.axhline(linear[1], color="black", linestyle=":", label="linear, held out")
ax.set(xlabel="γ", ylabel="root-mean-square error", title="Too wide underfits; too narrow memorises")
fig.legend(loc="outside right center")
plt.show()

# %% [markdown]
# ### Question 2 (2 points)
#
# As $\gamma$ grows, the training error levels off near 0.09 and the held-out error at 1. Work out what $K$, $\alpha$ and the
# predictions become in that limit, and derive both numbers. Here $\lambda = 0.1$, and no two images are the same.

# %% [markdown] tags=["written:narrow_kernel", "points:2"]
# Each point is similar only to itself, so $K \to I$ and $\alpha \to t / (1 + \lambda)$. The training predictions are
# $K \alpha = t / 1.1$, so each misses by $\lambda / (1 + \lambda) \approx 0.09$. A held-out point has a kernel value near 0 with
# every training point. Its prediction tends to 0, which misses a target of $\pm 1$ by 1.
#
# **Marking guide.**
#
# - 1 point: $K \to I$, which gives $\alpha = t / (1 + \lambda)$ and the training error.
# - 1 point: the new points' kernel values vanish, so their predictions are 0.
#
# "It overfits", with no argument, earns nothing.

# %% [markdown]
# ## Further reading
#
# - Bishop, *Pattern Recognition and Machine Learning*, sections 6.1 and 6.2: kernel ridge, and rules for building kernels.
# - Hastie, Tibshirani and Friedman, *The Elements of Statistical Learning*, section 5.8: penalties and the RKHS.

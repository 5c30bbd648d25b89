# %% [markdown]
# # Matrix calculus
#
# Training a model means differentiating a loss with respect to vectors and matrices. The calculus is the one that you
# know. What is new is the bookkeeping: which derivative goes where. By the end you will be able to
#
# - derive gradients and Jacobians entry by entry, and combine them with the sum, product and chain rules;
# - differentiate a matrix with respect to a matrix, as an array with four axes or as a flat Jacobian;
# - check any derivative numerically, and choose the step for doing so.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** A vector is a column on paper, and an array of shape `(n,)` in code. Indices start at 0. The symbol
# $\delta_{ij}$ is 1 if $i = j$, and 0 otherwise. Every array holds floats, and any of its sizes may be 1. In
# docstrings, `A'` is the transpose of `A`.

# %% tags=["setup"]
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## A derivative is a slope
#
# The **difference quotient** is the slope of the line through two points on the graph of $f$. The derivative is its
# limit as the points come together:
#
# $$f'(x) = \lim_{h \to 0} \frac{f(x + h) - f(x)}{h}.$$
#
# A computer cannot take the limit, but it can try a small $h$. This estimate is called the **forward difference**.
#
# ### Exercise: `difference_quotient` (2 points)

# %%
def difference_quotient(f: Callable, x: float, h: float) -> float:
    """The forward difference of f at x with the step h, as one number.

    f maps a number to a number. h is not 0, but may be negative, or as small as 1e-11.
    Example: f(x) = x^2, x = 3 and h = 0.5 give (12.25 - 9) / 0.5 = 6.5.
    """
    # BEGIN SOLUTION
    return (f(x + h) - f(x)) / h
    # END SOLUTION


# %%
with check("difference_quotient"):
    expect(difference_quotient(lambda x: x**2, 3.0, 0.5), 6.5)
    expect(difference_quotient(lambda x: x**3, 2.0, -0.5), 9.25, "with a negative step")


# %% [markdown]
# How good is the estimate? Taylor's theorem gives
#
# $$f(x \pm h) = f(x) \pm h f'(x) + \frac{h^2}{2} f''(x) \pm \frac{h^3}{6} f'''(x) + \dots$$
#
# So the forward difference is off by about $h f''(x) / 2$, its **truncation error**. Subtract the two expansions
# instead, and the even powers cancel. This gives the **central difference**, which is far better for small $h$:
#
# $$\frac{f(x + h) - f(x - h)}{2h} = f'(x) + \frac{h^2}{6} f'''(x) + \dots$$
#
# ![A curve with its tangent at x. The line through x and x + h is visibly steeper than the tangent. The line through x
# - h and x + h is almost parallel to it.](attachment:differences.png)
#
# ## The Jacobian
#
# Now let $f$ map $\mathbb R^n$ to $\mathbb R^m$. A **partial derivative** varies one input and holds the others still.
# The **Jacobian** collects all of them, with a row for each output and a column for each input:
#
# $$J_{ij} = \frac{\partial f_i}{\partial x_j}, \qquad f(x + v) \approx f(x) + J v \quad \text{for small } v.$$
#
# It is the matrix of the best linear approximation to $f$. For $f(x) = Ax$ it is $A$ itself. For another example,
#
# $$f(x) = \begin{bmatrix} x_0 x_1 \\ x_0^2 \\ 5 x_1 \end{bmatrix} \quad \text{has} \quad
# J = \begin{bmatrix} x_1 & x_0 \\ 2 x_0 & 0 \\ 0 & 5 \end{bmatrix}.$$
#
# At $x = (2, 3)$ its first column is $(3, 4, 0)$. Moving $x_0$ by 0.01 takes $f$ from $(6, 4, 15)$ to $(6.03, 4.0401, 15)$, which is
# almost exactly 0.01 times that column.
#
# **There are two layouts.** Ours, of shape $(m, n)$, is the **numerator layout**. The **denominator layout** is its
# transpose. Both are in common use, so find out which one a book means before you borrow a formula. When $f$ gives one
# number, our Jacobian is a single row. The **gradient** holds the same numbers in the shape of $x$, ready to be
# subtracted from it.
#
# Moving one input while you watch every output gives one column of $J$. Take care with numpy: a slice such as `x[:2]`
# is a **view**, which changes when `x` does.
#
# ### Exercise: `numerical_jacobian` (4 points)

# %%
def numerical_jacobian(f: Callable, x: np.ndarray, h: float = 1e-5) -> np.ndarray:
    """The (m, n) Jacobian of f at x, by central differences: each input in turn moves by h in either direction.

    x: (n,)   f maps an array of shape (n,) to one of shape (m,), which may be a view of its argument.
    m or n may be 1, and h may be as small as 1e-11.
    Example: f(x) = [x[0] * x[1]] at x = [2, 3] gives [[3, 2]].
    """
    # BEGIN SOLUTION
    return np.column_stack([(f(x + step) - f(x - step)) / (2 * h) for step in h * np.eye(len(x))])
    # END SOLUTION


# %%
with check("numerical_jacobian"):

    def f(x):
        return np.array([x[0] * x[1], x[0] ** 3, 5 * x[1]])

    expect(numerical_jacobian(f, np.array([2.0, 3.0]), h=0.5), [[3, 2], [12.25, 0], [0, 5]], "with h = 0.5")
    expect(numerical_jacobian(f, np.array([2.0, 3.0])), [[3, 2], [12, 0], [0, 5]], "with the default step")
    expect(numerical_jacobian(lambda x: x[1:], np.array([2.0, 3.0])), [[0, 1]], "when f returns a view")


# %% [markdown]
# ## Three rules
#
# The familiar rules carry over. Matrices do not commute, so the order of the factors now matters.
#
# | rule | function | Jacobian |
# |---|---|---|
# | sum | $f(x) + g(x)$ | $J_f + J_g$ |
# | product | $f(x)^\top g(x)$ | $g(x)^\top J_f + f(x)^\top J_g$ |
# | chain | $g(f(x))$ | $J_g J_f$, with $J_g$ taken at $f(x)$ |
#
# When in doubt, write out the indices and use $\partial x_i / \partial x_k = \delta_{ik}$. For the **quadratic form**
# $q(x) = x^\top A x = \sum_{i,j} x_i A_{ij} x_j$, the product rule gives
#
# $$\frac{\partial q}{\partial x_k} = \sum_{i,j} \big( \delta_{ik} A_{ij} x_j + x_i A_{ij} \delta_{jk} \big).$$
#
# Each $\delta$ removes one sum. Write each remaining sum as an entry of a matrix times a vector. Is it the same matrix
# both times? You can confirm your answer with the table's product rule, taking $f(x) = x$ and $g(x) = Ax$.
#
# ### Exercise: `quadratic_form_gradient` (3 points)

# %%
def quadratic_form_gradient(A: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The exact gradient of x' A x with respect to x, of shape (n,).

    A: (n, n), not necessarily symmetric   x: (n,), with entries as large as 1e12   n may be 1.
    Derive a formula: finite differences are not exact enough.
    Example: A = [[0, 1], [0, 0]] makes the form x[0] * x[1], so x = [2, 3] gives [3, 2].
    """
    # BEGIN SOLUTION
    return (A + A.T) @ x
    # END SOLUTION


# %%
with check("quadratic_form_gradient"):
    expect(quadratic_form_gradient(np.array([[1.0, 4.0], [-1.0, 2.0]]), np.array([2.0, 3.0])), [13, 18])


# %% [markdown]
# The chain rule follows from the linear approximation. A small change $v$ in $x$ becomes $J_f v$ after $f$, and $g$
# turns that into $J_g (J_f v)$. In indices, it adds up every route from an input to an output:
#
# $$\frac{\partial g_i}{\partial x_j} = \sum_k \frac{\partial g_i}{\partial f_k} \frac{\partial f_k}{\partial x_j}.$$
#
# ![A function f takes 2 numbers to 4, and g takes those 4 to 3. The 3 by 2 Jacobian of the composition is the 3 by 4
# Jacobian of g times the 4 by 2 Jacobian of f. One entry is a row of the first times a column of the
# second.](attachment:chain.png)
#
# A deep network is a long composition. Follow $v$ through a third function, and then a fourth. The shapes are a useful
# guide, but they cannot warn you when every matrix is square.
#
# ### Exercise: `chain_jacobian` (3 points)

# %%
def chain_jacobian(jacobians: list) -> np.ndarray:
    """The Jacobian of a composition, of shape (outputs of the last function, inputs of the first).

    jacobians: a list of one or more 2-D arrays, in the order in which the functions are applied.
    Each is already taken at the right point, and any of their sizes may be 1.
    Example: x -> (x, 2x) and then (u, v) -> 3u + 4v have the Jacobians [[1], [2]] and [[3, 4]], which give [[11]].
    """
    # BEGIN SOLUTION
    total = jacobians[0]
    for jacobian in jacobians[1:]:
        total = jacobian @ total
    return total
    # END SOLUTION


# %%
with check("chain_jacobian"):
    shear, swap, stretch = np.array([[1.0, 2.0], [0.0, 1.0]]), np.array([[0.0, 1.0], [1.0, 0.0]]), np.diag([3.0, 5.0])
    expect(chain_jacobian([shear, swap, stretch]), [[0, 3], [5, 10]], "for three square matrices")
    expect(chain_jacobian([np.array([[1.0], [2.0]]), np.array([[3.0, 4.0]])]), [[11]], "for the example")
    expect(chain_jacobian([shear]), [[1, 2], [0, 1]], "for one function")


# %% [markdown]
# Half of the books that you will read use the denominator layout, so practise translating. Let $y = B \sin(Ax)$, where the
# sine acts on each entry. Find the Jacobian of each of the three steps, and chain them. Then write the derivative as such a
# book would, with $\partial y_i / \partial x_j$ in row $j$ and column $i$. What has become of the order of the factors?
#
# ### Exercise: `denominator_derivative` (2 points)

# %% tags=["formula"]
def denominator_derivative(A: np.ndarray, B: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The derivative of B sin(A x) with respect to x, in the denominator layout.

    A: (k, n)   B: (m, k)   x: (n,)   np.diag turns a vector into a diagonal matrix.
    """
    # BEGIN SOLUTION
    return A.T @ np.diag(np.cos(A @ x)) @ B.T
    # END SOLUTION


# %% [markdown]
# ## Matrices in, matrices out
#
# If a matrix $Y$ of shape $(m, n)$ depends on a matrix $X$ of shape $(p, q)$, each derivative
# $\partial Y_{ij} / \partial X_{kl}$ has four indices. We can keep them in an array of shape $(m, n, p, q)$. Or we can
# flatten both matrices into vectors, and get an ordinary Jacobian of shape $(mn, pq)$: outputs by inputs, as always.
# The chain rule is then a matrix product again.
#
# The operator $\operatorname{vec}$ flattens a matrix by stacking its **columns**, so $X_{kl}$ lands at position
# $k + p\,l$. Left to itself, numpy reads an array row by row.
#
# ### Exercise: `vec` (1 point)

# %%
def vec(A: np.ndarray) -> np.ndarray:
    """The columns of the (m, n) matrix A, one after another, as an array of shape (m * n,). m or n may be 1.

    Example: [[1, 2], [3, 4]] gives [1, 3, 2, 4].
    """
    # BEGIN SOLUTION
    return A.T.flatten()
    # END SOLUTION


# %%
with check("vec"):
    expect(vec(np.array([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])), [1, 4, 2, 5, 3, 6])


# %% [markdown]
# Flat Jacobians are often made of repeated blocks. The **Kronecker product** describes such matrices. It replaces each
# entry of $A$ with that multiple of the whole of $B$:
#
# $$A \otimes B = \begin{bmatrix} A_{00} B & A_{01} B & \cdots \\ A_{10} B & A_{11} B & \cdots \\
# \vdots & \vdots & \ddots \end{bmatrix}.$$
#
# ![Left: vec reads a 2 by 3 matrix down each column in turn. Right: the Kronecker product of a 2 by 2 matrix A and a 2
# by 3 matrix B is a 2 by 2 grid of scaled copies of B.](attachment:blocks.png)
#
# The left factor picks the block, and the right factor picks the place inside it. Any two shapes will do. In general
# $A \otimes B$ and $B \otimes A$ differ: they hold the same numbers in different places.
#
# ### Exercise: `kronecker` (3 points)

# %%
def kronecker(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The Kronecker product of A, of shape (m, n), and B, of shape (p, q). It has shape (m * p, n * q).

    Build it yourself: an answer that calls np.kron earns nothing. Loops are fine.
    The matrices need not be square, and any size may be 1.
    Example: A = [[1, 2]] and B = [[1, 10], [0, 3]] give [[1, 10, 2, 20], [0, 3, 0, 6]].
    """
    # BEGIN SOLUTION
    return np.block([[entry * B for entry in row] for row in A])
    # END SOLUTION


# %%
with check("kronecker"):
    A, B = np.array([[1.0, 2.0], [3.0, -1.0]]), np.array([[1.0, 10.0, 100.0], [0.0, 0.5, 0.0]])
    expected = [[1, 10, 100, 2, 20, 200], [0, 0.5, 0, 0, 1, 0], [3, 30, 300, -1, -10, -100], [0, 1.5, 0, 0, -0.5, 0]]
    expect(kronecker(A, B), expected)


# %% [markdown]
# Now take $Y = AXB$, with $X$ sandwiched between two constant matrices. Since
# $Y_{ij} = \sum_{k,l} A_{ik} X_{kl} B_{lj}$, each entry of $X$ appears in just one term, and
#
# $$\frac{\partial Y_{ij}}{\partial X_{kl}} = A_{ik} B_{lj}.$$
#
# In the flat Jacobian this number belongs in row $i + m\,j$ and column $k + p\,l$. So $(j, l)$ picks a block, and
# $(i, k)$ picks the place inside it. That is a Kronecker product. Work out its two factors, and look closely at the order
# of the indices in each. From here on you may use `np.kron` or your own function.
#
# The map is linear, so the approximation is exact: $\operatorname{vec}(AXB) = J \operatorname{vec}(X)$ for every $X$.
#
# ### Exercise: `sandwich_jacobian` (3 points)

# %%
def sandwich_jacobian(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The Jacobian of vec(A X B) with respect to vec(X), of shape (m * n, p * q).

    A: (m, p)   B: (q, n)   X has shape (p, q), but the result does not depend on it.
    The matrices need not be square, and any size may be 1.
    Example: A = [[1, 2]] and B = [[1], [10]] give A X B = X00 + 2 X10 + 10 X01 + 20 X11, and so [[1, 2, 10, 20]].
    """
    # BEGIN SOLUTION
    return kronecker(B.T, A)
    # END SOLUTION


# %%
with check("sandwich_jacobian"):
    A, B = np.array([[1.0, 2.0]]), np.array([[1.0, 3.0], [10.0, -1.0]])
    expect(sandwich_jacobian(A, B), [[1, 2, 10, 20], [3, 6, -1, -2]])


# %% [markdown]
# Our last function is not linear, and we keep all four axes. The **Gram matrix** $K = R^\top R$ holds the inner products
# of the columns of $R$. It appears in least squares, covariances and kernels:
#
# $$K_{ij} = \sum_s R_{si} R_{sj}, \qquad \frac{\partial R_{si}}{\partial R_{kl}} = \delta_{sk} \delta_{il}.$$
#
# Apply the product rule to each term, and let a $\delta$ remove the sum over $s$. To test your result, note that $K_{ij}$
# depends only on columns $i$ and $j$ of $R$. What happens when they are the same column?
#
# ### Exercise: `gram_derivative` (3 points)

# %%
def gram_derivative(R: np.ndarray) -> np.ndarray:
    """The exact derivative of K = R' R, with dK[i, j] / dR[k, l] at the index [i, j, k, l].

    R has shape (m, n), and the result has shape (n, n, m, n). m or n may be 1, and entries as large as 1e12.
    Loops are fine, but finite differences are not exact enough.
    Example: R = [[3, 5]] has K[0, 1] = R[0, 0] * R[0, 1], so the result at [0, 1] is [[5, 3]].
    """
    # BEGIN SOLUTION
    through_first = np.einsum("il,kj->ijkl", np.eye(R.shape[1]), R)
    return through_first + through_first.swapaxes(0, 1)
    # END SOLUTION


# %%
with check("gram_derivative"):
    expected = [[[[6, 0], [2, 0]], [[5, 3], [-2, 1]]], [[[5, 3], [-2, 1]], [[0, 10], [0, -4]]]]
    expect(gram_derivative(np.array([[3.0, 5.0], [1.0, -2.0]])), np.array(expected))
    expect(np.shape(gram_derivative(np.ones((3, 2)))), (2, 2, 3, 2), "the shape for R of shape (3, 2)")


# %% [markdown]
# ## Two derivatives without indices
#
# Four axes are rarely needed. It is often easier to nudge the whole matrix, from $A$ to $A + hE$, and keep only the terms of
# first order in $h$. For example,
#
# $$(A + hE)^2 = A^2 + h\, (AE + EA) + h^2 E^2,$$
#
# so the derivative of $A^2$ in the direction $E$ is $AE + EA$. It is not $2AE$, because the factors do not commute.
#
# Now take the inverse. Write $(A + hE)^{-1} = A^{-1} + hZ + \dots$, multiply by $A + hE$, and ask that the terms in $h$ cancel.
# For $1 \times 1$ matrices, your $Z$ should agree with the derivative of $1/a$.
#
# ### Exercise: `inverse_derivative` (2 points)

# %% tags=["formula"]
def inverse_derivative(A: np.ndarray, E: np.ndarray) -> np.ndarray:
    """The derivative in h of the inverse of A + h E, at h = 0. A is invertible, and all three are (n, n)."""
    # BEGIN SOLUTION
    inverse = np.linalg.inv(A)
    return -inverse @ E @ inverse
    # END SOLUTION


# %% [markdown]
# The log of a determinant appears in every Gaussian likelihood. Start at the identity. In $\det(I + hM)$, only the product
# of the diagonal has terms of first order, so
#
# $$\det(I + hM) = 1 + h \operatorname{tr} M + \dots, \qquad \operatorname{tr} M = \sum_i M_{ii}.$$
#
# For any other invertible $A$, take $A$ out of $A + hE$ as a factor, and use $\det(AB) = \det A \det B$. Then take the log of the
# absolute value. The **gradient** is the matrix $G$ for which the change is $h \sum_{i,j} G_{ij} E_{ij}$, so write your trace as a
# double sum, and watch the order of the indices.
#
# ### Exercise: `log_det_gradient` (2 points)

# %% tags=["formula"]
def log_det_gradient(A: np.ndarray) -> np.ndarray:
    """The (n, n) gradient of log |det A|. A is invertible. It need not be symmetric, nor its determinant positive."""
    # BEGIN SOLUTION
    return np.linalg.inv(A).T
    # END SOLUTION


# %% [markdown]
# ## Experiment: how small should the step be?
#
# Truncation error falls as $h$ shrinks. But a float64 keeps only about 16 digits: each value of $f$ may be off by about
# $\varepsilon |f|$, where $\varepsilon \approx 2 \times 10^{-16}$. Subtracting two close values keeps this **rounding
# error**, and dividing by $h$ magnifies it.
#
# The cell differentiates $e^x$ at $x = 1$ with your two functions. Sketch the error against $h$ before you run it. Expect
# the forward difference to get about 8 digits right at best, and the central difference about 11. Each experiment
# takes about a second.

# %%
steps = np.logspace(-16, 0, 161)
forward_error = np.array([abs(difference_quotient(np.exp, 1.0, h) / np.e - 1) for h in steps])
central_error = np.array([abs(numerical_jacobian(np.exp, np.array([1.0]), h)[0][0] / np.e - 1) for h in steps])

fig, ax = plt.subplots(figsize=(8, 4.2), layout="constrained")
ax.loglog(steps, forward_error, "o", markersize=3, label="forward difference")
ax.loglog(steps, central_error, "^", markersize=3, label="central difference")
ax.loglog(steps, steps / 2, "--", color="black", linewidth=1, label="truncation: h / 2")
ax.loglog(steps, steps**2 / 6, "-.", color="black", linewidth=1, label="truncation: h² / 6")
ax.loglog(steps, np.finfo(float).eps / steps, ":", color="black", label="rounding: ε / h")
ax.set(xlabel="step h", ylabel="relative error", ylim=(1e-14, 10), title="A smaller step helps only up to a point")
ax.legend(loc="upper center")
plt.show()


# %% [markdown]
# ### Question 1 (2 points)
#
# Model the total error as $h + \varepsilon / h$ for the forward difference, and as $h^2 + \varepsilon / h$ for the
# central one. Find the best $h$ and the least error for each, as powers of $\varepsilon$, and compare them with the plot.
# What central step would you use in float32, where $\varepsilon \approx 10^{-7}$, and how many digits would you trust?

# %% [markdown] tags=["written:best_step", "points:2"]
# Forward: $1 - \varepsilon / h^2 = 0$ gives $h = \varepsilon^{1/2} \approx 10^{-8}$, with an error of that order.
# Central: $2h - \varepsilon / h^2 = 0$ gives $h \sim \varepsilon^{1/3} \approx 10^{-5}$, with an error of order
# $\varepsilon^{2/3}$, between $10^{-11}$ and $10^{-10}$. These are the two valleys of the plot. In float32 the best
# central step is about $5 \times 10^{-3}$, and the error is of order $10^{-5}$: four or five digits.
#
# **Marking guide.**
#
# - 0.5 points: the forward step $\varepsilon^{1/2}$, with an error of that order.
# - 0.5 points: the central step $\varepsilon^{1/3}$, with an error of order $\varepsilon^{2/3}$.
# - 1 point: for float32, a step between $10^{-3}$ and $10^{-2}$, and four or five digits.
#
# Ignore constant factors.

# %% [markdown]
# ## Experiment: a gradient check
#
# A **gradient check** compares a formula with finite differences. It is how you will find the bugs in any derivative
# that you write. Here it tests three of your formulas, and then their composition:
#
# $$X \;\longmapsto\; R = AXB \;\longmapsto\; K = R^\top R \;\longmapsto\;
# \operatorname{vec}(K)^\top M \operatorname{vec}(K).$$
#
# With $h = 10^{-5}$, expect every relative error to be below $10^{-8}$. A wrong formula usually gives an error near 1.
# The pictures show the three Jacobians. Find the scaled copies of $A$ in the first, and see why the second has its zeros.

# %%
def positions(shape):
    """Where each entry of vec(X) lies in numpy's own row-by-row order."""
    return np.asarray(vec(np.arange(np.prod(shape), dtype=float).reshape(shape))).astype(int)


def unvec(vector, shape):
    return np.asarray(vector)[np.argsort(positions(shape))].reshape(shape)


def sandwich(x):
    return np.asarray(vec(A @ unvec(x, (3, 2)) @ B))


def gram(r):
    return np.asarray(vec(unvec(r, (4, 3)).T @ unvec(r, (4, 3))))


def form(k):
    return np.array([k @ M @ k])


rng = np.random.default_rng(0)
A, B = np.array([[2.0, 0, 0], [1, 2, 0], [0, 1, 2], [0, 0, 1]]) / 2, np.array([[1, -0.5, 0.75], [-1, 1, 0.5]])
M, x = rng.normal(size=(9, 9)), rng.uniform(-2, 2, size=6)
r = sandwich(x)
k = gram(r)
J_sandwich = np.asarray(sandwich_jacobian(A, B))
J_gram = np.reshape(gram_derivative(unvec(r, (4, 3))), (9, 12))[np.ix_(positions((3, 3)), positions((4, 3)))]
J_form = np.array([quadratic_form_gradient(M, k)])
stages = {
    "sandwich": (sandwich, x, J_sandwich),
    "Gram matrix": (gram, r, J_gram),
    "quadratic form": (form, k, J_form),
    "all three": (lambda x: form(gram(sandwich(x))), x, np.asarray(chain_jacobian([J_sandwich, J_gram, J_form]))),
}

errors = {}
print(f"{'relative error':16}{'h = 1e-5':>10}{'h = 1':>10}")
for name, (f, point, J) in stages.items():
    errors[name] = [np.linalg.norm(numerical_jacobian(f, point, h) - J) / np.linalg.norm(J) for h in (1e-5, 1.0)]
    print(f"{name:16}{errors[name][0]:10.0e}{errors[name][1]:10.0e}")

fig, axes = plt.subplots(1, 3, figsize=(11, 3.8), width_ratios=[6, 12, 9], layout="constrained")
for ax, name, inputs, outputs in zip(axes, stages, ["vec X", "vec R", "vec K"], ["vec R", "vec K", "the form"]):
    J = stages[name][2]
    image = ax.imshow(J / np.abs(J).max(), cmap="RdBu_r", vmin=-1, vmax=1)
    ax.set(xticks=range(J.shape[1]), yticks=range(len(J)), xlabel=f"entry of {inputs}", ylabel=outputs)
    ax.set_title(f"{name}: {J.shape}")
fig.colorbar(image, label="derivative / largest in its panel")
plt.show()

# %% [markdown]
# ### Question 2 (2 points)
#
# Even with the huge step $h = 1$, each of the three stages passes its check to within rounding error. Their composition
# does not. Explain both facts. Does the large error show that `chain_jacobian` is wrong?

# %% [markdown] tags=["written:exact_for_quadratics", "points:2"]
# The central difference's truncation error holds only the third and higher odd derivatives. The sandwich is linear, and
# the other two stages are quadratic, so these derivatives vanish and any step is exact. The composition has degree 4.
# Its third derivative is not 0, so the estimate is off by $h^2 f''' / 6$. The fault lies in the estimate: the formula
# agrees with it at $h = 10^{-5}$.
#
# **Marking guide.**
#
# - 1 point: central differences are exact up to degree 2.
# - 1 point: the composition has degree 4, so this is truncation error and no bug.

# %% [markdown]
# ## Further reading
#
# - Deisenroth, Faisal and Ong, *Mathematics for Machine Learning*, sections 5.3 to 5.5: Jacobians, gradients of
#   matrices, and a list of identities.
# - Petersen and Pedersen, *The Matrix Cookbook*: many more identities, without proofs. Check one numerically before you use it.

# %% [markdown]
# # Linear regression and the normal equation
#
# You have noisy measurements of a curve. Which curve was it, and how far off will the next measurement be? Linear
# regression answers both questions in closed form. By the end you will be able to
#
# - fit curves with a linear model, by choosing its basis functions;
# - derive least squares from maximum likelihood, and predict a distribution as well as a value;
# - solve least squares in three ways, and say when each is the right one.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** There are $N$ inputs $x_n$, each with a target $t_n$, and $M$ weights. Logs are natural.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## What should we predict?
#
# The same $x$ can come with different targets, so no prediction $y(x)$ is always right. Charge it the squared error,
# and weight each pair $(x, t)$ by its density:
#
# $$\mathbb{E}[L] = \iint (y(x) - t)^2\, p(x, t)\, dx\, dt.$$
#
# Let $h(x) = \mathbb{E}[t \mid x]$, and write $y - t = (y - h) + (h - t)$. At each $x$ the second bracket has mean 0,
# so the cross term of the square vanishes:
#
# $$\mathbb{E}[L] = \int (y(x) - h(x))^2\, p(x)\, dx + \int \operatorname{var}[t \mid x]\, p(x)\, dx.$$
#
# The best prediction is therefore $h$, the **regression function**. The second term is noise, which no model can
# remove. We do not know $p$, so we must estimate $h$ from data.
#
# ## Basis functions
#
# Choose $M$ fixed functions $\phi_0, \dots, \phi_{M-1}$ and combine them: $y(x) = w \cdot \phi(x)$. The model is linear
# in $w$, but it can bend in $x$. The **design matrix** $\Phi$ has shape `(N, M)` and holds $\phi(x_n)$ in row $n$, so
# $\Phi w$ is the vector of all predictions. Taking $\phi_0 = 1$ makes $w_0$ an intercept. The powers
# $\phi_j(x) = x^j$ give polynomials.
#
# ### Exercise: `polynomial_features` (2 points)

# %%
def polynomial_features(x: np.ndarray, degree: int) -> np.ndarray:
    """The design matrix whose columns are the powers of x, rising from 0 to `degree`.

    x: (N,), perhaps a single input   degree: 0 or more   result: (N, degree + 1)
    The first column is all ones, also where x is 0.
    Example: x = [2, 3] and degree = 2 give [[1, 2, 4], [1, 3, 9]].
    """
    # BEGIN SOLUTION
    return x[:, None] ** np.arange(degree + 1)
    # END SOLUTION


# %%
with check("polynomial_features"):
    expect(polynomial_features(np.array([2.0, -3.0, 0.0]), 3), [[1, 2, 4, 8], [1, -3, 9, -27], [1, 0, 0, 0]])


# %% [markdown]
# A power is global: changing its weight moves the curve almost everywhere. A **Gaussian basis function** is a local
# bump, with centre $c_j$ and width $s$:
#
# $$\phi_j(x) = \exp\Big(-\frac{(x - c_j)^2}{2 s^2}\Big).$$
#
# It is not a density, and needs no normalising constant, because its weight sets its height.
#
# ![Left: the powers of x from 1 to 4, which all grow together across the interval. Right: four Gaussian bumps, each of
# which is near 0 away from its own centre.](attachment:bases.png)
#
# ### Exercise: `gaussian_features` (2 points)

# %%
def gaussian_features(x: np.ndarray, centers: np.ndarray, width: float) -> np.ndarray:
    """The design matrix with a column of ones, and then one bump for each centre, in the order given.

    x: (N,)   centers: (C,)   width: the positive number s   result: (N, C + 1)
    There may be a single input or a single centre.
    Example: x = [3], centers = [3, 1] and width = 2 give [[1, 1, exp(-1/2)]].
    """
    # BEGIN SOLUTION
    bumps = np.exp(-((x[:, None] - centers) ** 2) / (2 * width**2))
    return np.column_stack([np.ones(len(x)), bumps])
    # END SOLUTION


# %%
with check("gaussian_features"):
    features = gaussian_features(np.array([0.0, 3.0, 9.0]), np.array([6.0, 0.0]), 3.0)
    expect(features, np.exp([[0, -2, 0], [0, -0.5, -0.5], [0, -0.5, -4.5]]))


# %% [markdown]
# ## From likelihood to least squares
#
# Suppose that each target is the model's prediction plus independent Gaussian noise of variance $\sigma^2$:
#
# $$p(t \mid x) = \frac{1}{\sqrt{2 \pi \sigma^2}} \exp\Big(-\frac{(t - w \cdot \phi(x))^2}{2 \sigma^2}\Big).$$
#
# Independent densities multiply, so their logs add. The log-likelihood of the data is
#
# $$\ell(w, \sigma^2) = -\frac{N}{2} \log (2 \pi \sigma^2) - \frac{E(w)}{\sigma^2},
# \qquad E(w) = \frac12 \lVert \Phi w - t \rVert^2.$$
#
# Whatever $\sigma^2$ is, the most likely $w$ is the one that minimises the **sum-of-squares error** $E$. The entries
# of $t - \Phi w$ are called **residuals**.
#
# ### Exercise: `sum_of_squares` (2 points)

# %%
def sum_of_squares(Phi: np.ndarray, t: np.ndarray, w: np.ndarray) -> float:
    """The error E(w): half the sum of the squared residuals.

    Phi: (N, M)   t: (N,)   w: (M,)   result: one number
    There may be a single example or a single feature.
    Example: Phi = [[1], [2]], t = [4, 1] and w = [1] leave the residuals [3, -1], and so give 5.
    """
    # BEGIN SOLUTION
    return np.sum((Phi @ w - t) ** 2) / 2
    # END SOLUTION


# %%
with check("sum_of_squares"):
    Phi, t = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 3.0]]), np.array([2.0, 1.0, 11.0])
    expect(sum_of_squares(Phi, t, np.array([1.0, 2.0])), 10.5)


# %% [markdown]
# ## The normal equation
#
# Start with one weight, two examples, $\Phi = (1, 2)^\top$ and $t = (4, 1)$. Then $E = \frac12 (w - 4)^2 + \frac12 (2w - 1)^2$.
# By the chain rule its slope is $(w - 4) \cdot 1 + (2w - 1) \cdot 2 = 5w - 6$, which vanishes at $w = 1.2$.
#
# With $M$ weights, the **gradient** $\nabla E$ is the vector of all $M$ slopes. Write out the sums,
#
# $$E(w) = \frac12 \sum_n \Big( \sum_j \Phi_{nj} w_j - t_n \Big)^2,$$
#
# and differentiate with respect to one weight $w_i$. Then recognise each sum in your result as a matrix product. Work on
# paper, and type only the result. The check below a formula looks at its form alone, so test it yourself: nudge one weight
# by $10^{-6}$, and see how much your `sum_of_squares` moves.
#
# ### Exercise: `sum_of_squares_gradient` (2 points)

# %% tags=["formula"]
def sum_of_squares_gradient(Phi: np.ndarray, t: np.ndarray, w: np.ndarray) -> np.ndarray:
    """The gradient of E with respect to w.

    Phi: (N, M)   t: (N,)   w: (M,)   result: (M,)
    """
    # BEGIN SOLUTION
    return Phi.T @ (Phi @ w - t)
    # END SOLUTION


# %% [markdown]
# The error is convex, so it is least where your gradient is 0. That condition is the **normal equation**, and its name comes
# from a picture. As $w$ varies, the predictions $\Phi w$ fill the space that the columns of $\Phi$ span. The point of that
# space nearest to $t$ is the projection of $t$, and the way from there to $t$ is normal, or perpendicular, to the space.
#
# ![Two columns of the design matrix span a plane. The target vector points out of it. The best prediction is the point of
# the plane directly below the target, and the residual meets the plane at a right angle.](attachment:projection.png)
#
# Rearrange the condition into $M$ linear equations for $w$. They have exactly one solution if the columns are linearly
# independent. Use `np.linalg.solve`, which is cheaper and usually more accurate than an inverse.
#
# **Several outputs.** With $K$ targets for each input, the targets form an `(N, K)` matrix $T$ and the weights an `(M, K)`
# matrix $W$. Let the noise in every output be independent, with the same variance. The log-likelihood then has $NK$ terms:
#
# $$\ell(W, \sigma^2) = -\frac{NK}{2} \log (2 \pi \sigma^2) - \frac{1}{2 \sigma^2} \operatorname{tr}\big( R^\top R \big),
# \qquad R = T - \Phi W.$$
#
# The **trace** of a square matrix is the sum of its diagonal. Entry $(k, k)$ of $R^\top R$ is the squared length of column
# $k$ of $R$, so the trace is a compact way to write the sum of all the squared residuals. Column $k$ of $R$ depends only on
# column $k$ of $W$. So every output is a separate problem with the same $\Phi$, and `np.linalg.solve` can do all at once.
#
# ### Exercise: `normal_equation` (3 points)

# %%
def normal_equation(Phi: np.ndarray, t: np.ndarray) -> np.ndarray:
    """The weights that minimise the sum-of-squares error.

    Phi: (N, M), with N >= M and columns that are far from linearly dependent. They may be on a small scale.
    If t is (N,), the result is (M,). If t is (N, K), it is (M, K), also when M or K is 1.
    Example: Phi = [[1], [1], [1]] and t = [1, 2, 6] give the mean, [3].
    """
    # BEGIN SOLUTION
    return np.linalg.solve(Phi.T @ Phi, Phi.T @ t)
    # END SOLUTION


# %%
with check("normal_equation"):
    Phi = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0], [1.0, 3.0]])
    expect(normal_equation(Phi, np.array([1.0, 2.0, 2.0, 5.0])), [0.7, 1.2], "with one target")
    t = np.array([[1.0, 3.0, 2.0], [2.0, 2.0, 2.0], [2.0, 1.0, 2.0], [5.0, 0.0, 2.0]])
    expect(normal_equation(Phi, t), [[0.7, 3, 2], [1.2, -1, 0]], "with three targets")


# %% [markdown]
# ## When the columns are dependent
#
# If a feature is repeated, or $M > N$, then $\Phi^\top \Phi$ is singular and many $w$ fit equally well. We choose the
# shortest. The **singular value decomposition** (SVD) finds it. It writes $\Phi = U S V^\top$, where $U$ and $V$ have
# orthonormal columns and $S$ is diagonal, with entries $s_1 \ge s_2 \ge \dots \ge 0$. In the coordinates
# $z = V^\top w$ and $c = U^\top t$, the problem falls apart:
#
# $$E = \frac12 \sum_i (s_i z_i - c_i)^2 + \text{constant}.$$
#
# The shortest $w$ with these coordinates is $V z$, and its length is $\lVert z \rVert$. Which $z_i$ is best where
# $s_i > 0$? Where $s_i = 0$, every $z_i$ fits equally well. Which keeps $w$ shortest?
#
# For example, $\Phi = (1, 1)$ with $t = 4$ has one example and two weights. Its SVD has $U = 1$, $s_1 = \sqrt2$ and
# $V = (1, 1)^\top / \sqrt2$. The data see only $z_1 = (w_0 + w_1) / \sqrt2$. So $(4, 0)$, $(3, 1)$ and $(2, 2)$ all fit exactly, and
# the last is the shortest, because it spends no length on the direction $(1, -1)$, which the data cannot see.
#
# Rounding turns a singular value of 0 into one near $10^{-16} s_1$, and dividing by that gives nonsense. So we treat
# all values up to a small fraction of $s_1$ as 0. Note that `np.linalg.svd(Phi, full_matrices=False)` returns $U$, the
# vector $s$ and $V^\top$, not $V$.
#
# The ratio of the largest singular value to the smallest is the **condition number** $\kappa$. Solving a linear system
# can cost about $\log_{10} \kappa$ of a float64's 16 digits. The experiment will show why that matters here.
#
# ### Exercise: `least_squares_svd` (5 points)

# %%
def least_squares_svd(Phi: np.ndarray, t: np.ndarray, rcond: float = 1e-12) -> np.ndarray:
    """The shortest w that minimises the sum-of-squares error.

    Phi: (N, M), tall, wide or a single column, of any rank, even all zeros   t: (N,)   result: (M,)
    Singular values up to and including `rcond` times the largest count as 0.
    For targets that can be fitted exactly, w has four correct digits even at a condition number of 1e9.
    Use np.linalg.svd. np.linalg.pinv and np.linalg.lstsq are ruled out, since they are this exercise.
    Example: Phi = [[1, 1]] and t = [4] are fitted by any w that sums to 4, and the shortest is [2, 2].
    """
    # BEGIN SOLUTION
    U, s, Vt = np.linalg.svd(Phi, full_matrices=False)
    keep = s > rcond * s.max()
    return Vt[keep].T @ (U[:, keep].T @ t / s[keep])
    # END SOLUTION


# %%
with check("least_squares_svd"):
    Phi, t = np.array([[4.0, 0.0], [0.0, 1e-14], [0.0, 0.0]]), np.array([2.0, 3.0, 1.0])
    expect(least_squares_svd(Phi, t), [0.5, 0], "with a singular value of 1e-14")
    Phi, t = np.array([[1.0, 0.0, 0.0], [1.0, 1.0, 2.0]]), np.array([1.0, 6.0])
    expect(least_squares_svd(Phi, t), [1, 1, 2], "with dependent columns")
    Phi, t = np.array([[0.0, 2.0, 0.0], [100.0, 0.0, 0.0]]), np.array([6.0, 50.0])
    expect(least_squares_svd(Phi, t), [0.5, 3, 0], "with more weights than examples")
    expect(least_squares_svd(Phi, t, rcond=0.1), [0.5, 0, 0], "with rcond = 0.1")


# %% [markdown]
# ## How sure is a prediction?
#
# The likelihood has a second parameter. Differentiate $\ell$ with respect to $\sigma^2$, as a single variable:
#
# $$\frac{\partial \ell}{\partial \sigma^2} = -\frac{N}{2 \sigma^2} + \frac{E(w)}{(\sigma^2)^2}.$$
#
# Set this to 0 and solve. If $w$ was fitted to the same data, the estimate tends to be too small, because the weights
# have absorbed some of the noise. Maximum likelihood makes no correction for that.
#
# ### Exercise: `noise_variance` (2 points)

# %%
def noise_variance(Phi: np.ndarray, t: np.ndarray, w: np.ndarray) -> float:
    """The maximum-likelihood variance of the noise, given the weights w, which need not be the best ones.

    Phi: (N, M)   t: (N,)   w: (M,)   result: one number
    There may be a single example or a single feature, and the fit may be exact.
    Example: the residuals [3, -1, 2, 2] give 4.5.
    """
    # BEGIN SOLUTION
    return np.mean((Phi @ w - t) ** 2)
    # END SOLUTION


# %%
with check("noise_variance"):
    Phi, t = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 3.0]]), np.array([2.0, 1.0, 11.0])
    expect(noise_variance(Phi, t, np.array([1.0, 2.0])), 7)


# %% [markdown]
# How much too small? Suppose that the model is true, so that $t = \Phi w^* + \epsilon$ for some weights $w^*$ and noise
# $\epsilon$, and that the columns are independent. Look at the picture of the projection again. The part $\Phi w^*$ already
# lies in the span of the columns, so the residuals of the best fit are the part of $\epsilon$ that sticks out of it.
#
# Choose $N$ perpendicular unit vectors as axes, with as many as possible inside that span. Along any unit vector $u$, the
# noise has the coordinate $u \cdot \epsilon$. What is its expected square? Which coordinates are left in the residuals?
#
# ### Exercise: `expected_noise_variance` (2 points)

# %% tags=["formula"]
def expected_noise_variance(var: float, n: int, m: int) -> float:
    """The expectation of the maximum-likelihood noise variance, when the weights are fitted by least squares.

    The true variance is var. Phi has n rows and m <= n independent columns, counting any column of ones.
    """
    # BEGIN SOLUTION
    return var * (n - m) / n
    # END SOLUTION


# %% [markdown]
# With $w$ and $\sigma^2$ in hand, $p(t \mid x)$ is a **predictive distribution**. Its log density at held-out targets
# judges the curve and the error bars together. A model that is sure and wrong scores very badly.
#
# Take the log on paper. Forty standard deviations from the mean, the density itself underflows to 0.
#
# ### Exercise: `predictive_log_density` (3 points)

# %%
def predictive_log_density(Phi: np.ndarray, t: np.ndarray, w: np.ndarray, var: float) -> np.ndarray:
    """log p(t_n | x_n) for each example, where the noise has the variance `var`.

    Phi: (N, M)   t: (N,)   w: (M,)   var: a positive number   result: (N,)
    There may be a single example or a single feature.
    It is right for targets that lie 1000 standard deviations from their predictions.
    Example: with var = 4, a residual of 2 gives -log(8 pi)/2 - 1/2.
    """
    # BEGIN SOLUTION
    return -np.log(2 * np.pi * var) / 2 - (t - Phi @ w) ** 2 / (2 * var)
    # END SOLUTION


# %%
with check("predictive_log_density"):
    Phi, w = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 3.0]]), np.array([1.0, 2.0])
    expect(predictive_log_density(Phi, np.array([1.0, 1.0, 11.0]), w, 4.0), [-1.6120857, -2.1120857, -3.6120857])
    expect(predictive_log_density(Phi[:1], np.array([201.0]), w, 4.0), [-5001.6120857], "far from the prediction")


# %% [markdown]
# ## One example at a time
#
# A direct solution takes about $N M^2$ operations, which may be too many. **Stochastic gradient descent** (SGD) looks
# at one example, takes a step against the gradient of that example's error, and moves on:
#
# $$w \leftarrow w - \eta\, \nabla E_n(w), \qquad E_n(w) = \frac12 (w \cdot \phi(x_n) - t_n)^2.$$
#
# A step takes about $M$ operations, and starts where the last one ended. One pass through the data is an **epoch**. The
# examples pull in different directions, so with a fixed **learning rate** $\eta$ the weights generally end up near the
# minimum, and not at it.
#
# ### Exercise: `sgd_epoch` (3 points)

# %%
def sgd_epoch(Phi: np.ndarray, t: np.ndarray, w: np.ndarray, lr: float) -> np.ndarray:
    """The weights after one step for each row of Phi, in order, starting from w. Do not shuffle.

    Phi: (N, M)   t: (N,)   w: (M,)   lr: the learning rate   result: (M,)
    There may be a single example or a single feature, and w may already fit a row.
    The array w that was passed in must keep its values.
    Example: Phi = [[1], [2]], t = [4, 1], w = [0] and lr = 0.5 step to [2], and then to the result [-1].
    """
    # BEGIN SOLUTION
    for phi, target in zip(Phi, t):
        w = w - lr * (w @ phi - target) * phi
    return w
    # END SOLUTION


# %%
with check("sgd_epoch"):
    Phi, t = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 3.0]]), np.array([2.0, 1.0, 11.0])
    expect(sgd_epoch(Phi, t, np.array([1.0, 2.0]), 0.1), [1.364, 3.212])

# %% [markdown]
# ## Experiment: how many powers?
#
# We draw ten targets from $\sin 2\pi x$ plus noise of standard deviation 0.3, so here we know the regression function.
# We fit polynomials, and measure their root-mean-square (RMS) error on those points and on 1,000 new ones. Expect the
# training error to fall to 0, and the held-out error to be least at degree 3. (Another draw of the noise may favour a
# somewhat higher degree.) Degree 7 has a smaller held-out error than the straight line, but a far worse log density,
# because it underestimates $\sigma$. Each cell of the experiment should take about a second.

# %%
rng = np.random.default_rng(13)
x_train, x_test = np.linspace(0, 1, 10), np.linspace(0, 1, 1000)
t_train, t_test = (np.sin(2 * np.pi * x) + rng.normal(scale=0.3, size=len(x)) for x in (x_train, x_test))

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
left.plot(x_test, np.sin(2 * np.pi * x_test), color="0.8", linewidth=4, label="sin 2πx")
left.scatter(x_train, t_train, color="black", zorder=3, label="training data")
styles, train_rms, test_rms, log_density = {1: "k:", 3: "C0-", 9: "C1--"}, [], [], {}
for degree in range(10):
    Phi, Phi_test = polynomial_features(x_train, degree), polynomial_features(x_test, degree)
    w = least_squares_svd(Phi, t_train)
    var = noise_variance(Phi, t_train, w)
    train_rms.append(np.sqrt(var))
    test_rms.append(np.sqrt(noise_variance(Phi_test, t_test, w)))
    if degree in styles:
        left.plot(x_test, Phi_test @ w, styles[degree], label=f"degree {degree}")
    if degree in (1, 3, 7):
        log_density[degree] = np.mean(predictive_log_density(Phi_test, t_test, w, var))
        print(f"degree {degree}: estimated σ = {np.sqrt(var):.2f}, mean held-out log density = {log_density[degree]:.2f}")
left.set(xlabel="x", ylabel="t", title="Too stiff, about right, too flexible")
right.plot(train_rms, "o-", label="training")
right.plot(test_rms, "s--", label="held out")
right.axhline(0.3, color="black", linestyle=":", label="noise")
right.set(xlabel="degree", ylabel="RMS error", xticks=range(10), title="Only new data shows overfitting")
left.legend()
right.legend()
plt.show()

# %% [markdown]
# ### Question 1 (2 points)
#
# The training error falls below the noise level of 0.3, and is 0 at degree 9. Why? Why can no model, however good,
# bring its expected squared error on new data below $0.3^2$?

# %% [markdown] tags=["written:training_error_and_noise", "points:2"]
# The weights are chosen after seeing the training noise, so they fit part of it. At degree 9 there are ten weights and
# ten distinct inputs, so $\Phi$ is square and invertible, and the curve passes through every target. The noise in a new
# target is independent of the fit. The expected squared error is then the mean of $(y - h)^2$ plus the noise variance
# $0.3^2$, so even $y = h$ has an RMS error of 0.3.
#
# **Marking guide.**
#
# - 0.5 points: the fit absorbs part of the training noise.
# - 0.5 points: ten weights can interpolate ten points.
# - 1 point: the noise term of the expected loss does not depend on the model.
#
# "It overfits", with no argument, earns nothing.

# %% [markdown]
# ## Experiment: conditioning
#
# On $[0, 1]$, high powers look alike, so the columns of $\Phi$ are nearly dependent. We make targets from known
# weights, with no noise, and ask both solvers to recover them. Any error is due to rounding. Expect the normal equation
# to lose nearly every digit by degree 12, where the SVD still has about eight. (If your `normal_equation` applies
# `lstsq`, `pinv` or `qr` to $\Phi$, it never forms $\Phi^\top \Phi$, and the curves will be alike.)

# %%
conditions, errors = [], {normal_equation: [], least_squares_svd: []}
for degree in range(2, 13):
    Phi, w_true = polynomial_features(np.linspace(0, 1, 50), degree), rng.normal(size=degree + 1)
    conditions.append(np.linalg.cond(Phi))
    for solver, found in errors.items():
        try:
            found.append(np.linalg.norm(solver(Phi, Phi @ w_true) - w_true) / np.linalg.norm(w_true))
        except np.linalg.LinAlgError:
            found.append(1.0)  # Rounding can make the matrix exactly singular, and then no digit is right.

fig, ax = plt.subplots(figsize=(6, 3.8), layout="constrained")
for (solver, found), style in zip(errors.items(), ["o-", "s--"]):
    ax.loglog(conditions, found, style, label=solver.__name__)
ax.set(xlabel="condition number κ of Φ (degrees 2 to 12)", ylabel="relative error in w", title="Equal on paper only")
ax.legend()
plt.show()

# %% [markdown]
# ### Question 2 (2 points)
#
# On these axes, one line is about twice as steep as the other. Explain why, by substituting $\Phi = U S V^\top$ into
# $\Phi^\top \Phi$. At about what $\kappa$ should the normal equation have no correct digit left?

# %% [markdown] tags=["written:squared_condition_number", "points:2"]
# Since $U^\top U = I$, we have $\Phi^\top \Phi = V S^2 V^\top$. Its singular values are the $s_i^2$, so its condition
# number is $\kappa^2$. The normal equation's error therefore grows like $10^{-16} \kappa^2$, which has slope 2 on
# log-log axes. The SVD works on $\Phi$ itself, and on these exact targets its error grows like $10^{-16} \kappa$. The
# normal equation's error reaches 1 near $\kappa = 10^8$.
#
# **Marking guide.**
#
# - 1 point: forming $\Phi^\top\Phi$ squares the singular values, and so the condition number.
# - 1 point: $\kappa$ near $10^8$ (accept up to $10^9$), argued from the 16 digits of a float64.

# %% [markdown]
# ## Experiment: real measurements
#
# `iris.csv` describes 150 flowers (`DATA.md` gives the source). We predict petal width from petal length with four
# bumps, and shade two standard deviations on each side. Expect $\sigma$ to be about 0.19 cm. One variance for all $x$
# is an assumption: the band is too wide for the small flowers.
#
# SGD then solves the same problem. The larger learning rate gets close sooner, but stalls further from the minimum.

# %%
length, width = np.random.default_rng(0).permutation(np.loadtxt("iris.csv", delimiter=",", skiprows=1))[:, 2:4].T
centers, grid = np.linspace(1.5, 6.5, 4), np.linspace(1, 7, 200)
Phi = gaussian_features(length, centers, 1.0)
w_best = normal_equation(Phi, width)
curve, sigma = gaussian_features(grid, centers, 1.0) @ w_best, np.sqrt(noise_variance(Phi, width, w_best))
print(f"estimated σ = {sigma:.2f} cm")

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
left.fill_between(grid, curve - 2 * sigma, curve + 2 * sigma, alpha=0.2, label="± 2σ")
left.plot(grid, curve, label="prediction")
left.scatter(length, width, s=10, color="black", label="flowers")
left.set(xlabel="petal length (cm)", ylabel="petal width (cm)", title="The predictive distribution")
excess = {0.2: [], 0.02: []}
for lr, style in zip(excess, ["-", "--"]):
    w = np.zeros(len(w_best))
    for _ in range(300):
        w = sgd_epoch(Phi, width, w, lr)
        excess[lr].append(sum_of_squares(Phi, width, w) - sum_of_squares(Phi, width, w_best))
    right.loglog(range(1, 301), excess[lr], style, label=f"η = {lr}")
right.set(xlabel="epoch", ylabel="E(w) above its minimum", title="A large learning rate stalls early")
left.legend()
right.legend()
plt.show()

# %% [markdown]
# ## Further reading
#
# - Bishop, *Pattern Recognition and Machine Learning*, section 3.1, "Linear Basis Function Models", follows the same
#   route from likelihood to least squares.
# - Hastie, Tibshirani and Friedman, *The Elements of Statistical Learning* (second edition), section 3.2, "Linear
#   Regression Models and Least Squares", asks how uncertain the weights are.

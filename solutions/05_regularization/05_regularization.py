# %% [markdown]
# # Regularisation: ridge and the lasso
#
# Give least squares enough features and it fits the noise, with large weights that cancel each other.
# **Regularisation** puts a price on the weights. By the end you will be able to
#
# - fit ridge regression and the lasso, and explain why only the lasso sets weights to zero;
# - read a penalty as a prior belief about the weights;
# - choose the strength of a penalty by cross-validation;
# - split a model's error into bias, variance and noise.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** The design matrix $\Phi$ has shape `(N, M)`, with the features of one example in each row. Its column
# $j$ is $\phi_j$. The targets are $t$, the predictions $\Phi w$, and the residuals $t - \Phi w$. Every weight is
# penalised. For an intercept that is not, subtract the mean from $t$ and from each column before fitting.
# All arrays hold floats.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## Ridge regression
#
# **Ridge regression** adds the squared Euclidean (L2) norm of the weights to the sum-of-squares error:
#
# $$E(w) = \frac12 \lVert \Phi w - t \rVert^2 + \frac{\lambda}{2} \lVert w \rVert^2.$$
#
# At $\lambda = 0$ this is least squares. As $\lambda$ grows, the fit counts for less and $w$ shrinks toward 0. The
# error is convex, so it is least where its gradient vanishes:
#
# $$\Phi^\top (\Phi w - t) + \lambda w = 0.$$
#
# Collect the terms in $w$ to get $M$ linear equations, and give them to `np.linalg.solve`. Their matrix is
# $\Phi^\top \Phi$ with every eigenvalue raised by $\lambda$. So for $\lambda > 0$ there is exactly one solution, even
# if a feature is repeated or there are more features than examples.
#
# ### Exercise: `ridge` (3 points)

# %%
def ridge(Phi: np.ndarray, t: np.ndarray, lam: float) -> np.ndarray:
    """The w that minimises 1/2 ||Phi w - t||^2 + lam/2 ||w||^2.

    Phi: (N, M)   t: (N,)   lam: 0 or more   result: (M,)
    Every weight is penalised, even that of a column of ones. Do not add a column, or centre the data.
    If lam is 0 the columns are independent. Otherwise a column may be repeated, and M may exceed N.
    There may be a single column.
    Example: Phi = [[1], [1]], t = [3, 7] and lam = 3 give [2], where least squares gives [5].
    """
    # BEGIN SOLUTION
    return np.linalg.solve(Phi.T @ Phi + lam * np.eye(Phi.shape[1]), Phi.T @ t)
    # END SOLUTION


# %%
with check("ridge"):
    Phi, t = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0], [1.0, 3.0]]), np.array([1.0, 2.0, 2.0, 5.0])
    expect(ridge(Phi, t, 2.0), [17 / 30, 1.1])
    expect(ridge(np.array([[1.0, 2.0]]), np.array([16.0]), 3.0), [2, 4], "with more weights than examples")


# %% [markdown]
# Neural networks use the same penalty under the name **weight decay**. It adds $\lambda w$ to the gradient, so a gradient
# step of size $\eta$ multiplies the weights by $1 - \eta \lambda$, besides following the data. With $\eta \lambda = 0.01$, a
# weight that the data do not support loses 1% at every step.
#
# ## A penalty is a prior
#
# Why the *square* of the weights? Suppose that, before seeing any data, you believe that each weight is an independent
# Gaussian of mean 0 and variance $\tau^2$. Each target is its prediction plus independent Gaussian noise of variance
# $\sigma^2$. By Bayes' rule,
#
# $$p(w \mid t) \propto \prod_n \exp\Big( -\frac{(t_n - (\Phi w)_n)^2}{2 \sigma^2} \Big)
# \prod_j \exp\Big( -\frac{w_j^2}{2 \tau^2} \Big).$$
#
# The most probable $w$ is called the **posterior mode**. Take minus the logarithm, and compare it with $E$. Multiplying a
# function by a positive constant does not move its minimum, so for one value of $\lambda$ ridge finds the mode. Which?
#
# Work on paper, and type only the result. The check below a formula looks at its form alone, so test it yourself: should
# noisier data make the penalty stronger or weaker? What about a vaguer prior?
#
# ### Exercise: `ridge_lambda` (2 points)

# %% tags=["formula"]
def ridge_lambda(noise_var: float, prior_var: float) -> float:
    """The lam at which `ridge` gives the posterior mode. The arguments are the variances sigma^2 and tau^2."""
    # BEGIN SOLUTION
    return noise_var / prior_var
    # END SOLUTION


# %% [markdown]
# ## Counting the features in use
#
# Ridge makes weights small, but it does not make them zero, so the model still needs every feature. If each feature is
# a costly measurement, we would prefer a **sparse** $w$, with few non-zero entries. Their number is called the **L0
# norm**, $\lVert w \rVert_0$. It is not a true norm, since doubling $w$ does not double it.
#
# ### Exercise: `l0_norm` (2 points)

# %%
def l0_norm(w: np.ndarray, tol: float = 0.0) -> int:
    """The number of entries of w, which has shape (M,), whose size is strictly greater than tol.

    With the default tol, every non-zero entry counts, however small it is. The entries may be all 0.
    Example: [0, -3, 0.5] gives 2, and with tol = 0.5 it gives 1.
    """
    # BEGIN SOLUTION
    return int(np.sum(np.abs(w) > tol))
    # END SOLUTION


# %%
with check("l0_norm"):
    w = np.array([0.0, -3.0, 0.5, 1e-20, 2.0, 0.0, -0.25])
    expect(l0_norm(w), 5)
    expect(l0_norm(w, tol=0.5), 2, "with tol = 0.5")


# %% [markdown]
# ## A convex stand-in
#
# Why not penalise $\lVert w \rVert_0$ itself? It is flat except for a jump at 0, so gradients say nothing about it. To
# find the minimum we would have to search among the $2^M$ subsets of the features, and the problem is NP-hard.
#
# So we look for a stand-in that is **convex**, which means that its graph never rises above any of its chords. It should
# never exceed the count, and be as close to it as it can: the *largest* such function.
#
# Take one weight, and suppose that we know a bound $|w| \le B$. The count is 0 at $w = 0$ and 1 everywhere else. How high
# can the stand-in be at 0, and at $\pm B$? What do the chords between those points allow in between? Check that the
# function which uses all of that room is itself convex. With several weights, each with its own bound, the best stand-in
# is the sum of theirs.
#
# ### Exercise: `convex_stand_in` (2 points)

# %% tags=["formula"]
def convex_stand_in(w: np.ndarray, bounds: np.ndarray) -> float:
    """At w, the largest convex function that never exceeds the L0 norm on the box |w_j| <= bounds_j.

    w: (M,), inside the box   bounds: (M,), all above 0
    """
    # BEGIN SOLUTION
    return np.sum(np.abs(w) / bounds)
    # END SOLUTION


# %% [markdown]
# With features on one scale, it is fair to give every weight the same bound, and $\lambda$ can absorb it. That leaves the
# **L1 norm**, $\lVert w \rVert_1 = \sum_j |w_j|$, as the penalty. The result is the **lasso**:
#
# $$E(w) = \frac12 \lVert \Phi w - t \rVert^2 + \lambda \lVert w \rVert_1.$$
#
# This is convex, and it keeps a corner at $w_j = 0$. A picture shows why that matters. Among all the weights that pay the
# same penalty, the solution has the least squared error. Those weights form a circle for ridge, and a diamond for the
# lasso. Let the contours of the error grow until they touch that shape. They often meet the diamond at a corner, where a
# weight is 0. The circle has no such favoured points.
#
# ![Elliptical contours of the squared error grow until they touch a ball around the origin. They touch the round L2 ball
# where both weights are non-zero, and the diamond-shaped L1 ball at a corner, where one is 0.](attachment:balls.png)
#
# To see the same in symbols, take one weight, which the data would like to be $z$, and a penalty $\gamma \ge 0$:
#
# $$f(u) = \frac12 (u - z)^2 + \gamma |u|, \qquad
# f'(u) = \begin{cases} u - z + \gamma & u > 0, \\ u - z - \gamma & u < 0. \end{cases}$$
#
# Let $\gamma = 2$. With $z = 5$, the slope on the right is $u - 3$, which vanishes at $u = 3$. With $z = 1$ it is $u + 1$,
# which is positive all along that side. On the left it is $u - 3$, which is negative all along that side.
#
# Now take any $z$, and set each slope to 0. For which $z$ does the solution lie on its own side of 0? For all other
# $z$, the function rises on both sides of the corner, so the minimum is at exactly 0. The minimiser is called the
# **soft threshold** of $z$, written $S(z, \gamma)$.
#
# ### Exercise: `soft_threshold` (3 points)

# %%
def soft_threshold(z: np.ndarray, gamma: float) -> np.ndarray:
    """For each entry of z, the u that minimises 1/2 (u - z)^2 + gamma |u|.

    z is a plain number (perhaps an integer) or an array of any shape, and the result has that shape.
    An entry may be 0, or exactly at the threshold. gamma is a number, 0 or more.
    Example: z = [5, -1, -3] and gamma = 2 give [3, 0, -1].
    """
    # BEGIN SOLUTION
    return np.sign(z) * np.maximum(np.abs(z) - gamma, 0)
    # END SOLUTION


# %%
with check("soft_threshold"):
    expect(soft_threshold(np.array([4.0, 1.0, 0.0, -1.5, -2.0]), 1.5), [2.5, 0, 0, 0, -0.5])
    expect(soft_threshold(-4.0, 1.5), -2.5, "for a single number")


# %% [markdown]
# ## Solving the lasso
#
# The data pulls on weight $j$ with the force $c_j = \phi_j \cdot (t - \Phi w)$, which is minus the slope of the squared
# error. The penalty pulls back with $\lambda$. So $w$ is a minimum exactly when, for every $j$,
#
# $$c_j = \lambda \operatorname{sign}(w_j) \ \text{ if } w_j \ne 0, \qquad |c_j| \le \lambda \ \text{ if } w_j = 0.$$
#
# Use this to test your answer. No formula solves it in general, and plain gradient descent hops across the corners
# without landing on them. Either of two methods will do, starting from zero.

# %% [markdown]
# **Coordinate descent** minimises over one weight at a time, and sweeps through them repeatedly. Let $r$ be the
# residuals that the other weights leave, at their latest values. Completing the square gives
#
# $$\frac12 \lVert \phi_j w_j - r \rVert^2 + \lambda |w_j| = \lVert \phi_j \rVert^2 \Big[ \frac12
# \Big( w_j - \frac{\phi_j \cdot r}{\lVert \phi_j \rVert^2} \Big)^2 + \frac{\lambda}{\lVert \phi_j \rVert^2} |w_j| \Big]
# + \text{constant},$$
#
# and you know how to minimise the bracket. Expect tens or hundreds of sweeps.
#
# **Iterative soft thresholding** (ISTA) moves all the weights at once. A gradient step of size $\eta$ on the squared
# error alone leads to a point $z$. The new $w$ minimises
# $\frac{1}{2 \eta} \lVert w - z \rVert^2 + \lambda \lVert w \rVert_1$, which you can solve entry by entry. The step
# $\eta = 1 / L$ is safe, where $L$ is the largest eigenvalue of $\Phi^\top \Phi$. Expect hundreds or thousands of steps.
#
# With either method, it is enough to stop when a whole sweep or step moves no weight by more than $10^{-7}$.
#
# ### Exercise: `lasso` (6 points)

# %%
def lasso(Phi: np.ndarray, t: np.ndarray, lam: float) -> np.ndarray:
    """The w that minimises 1/2 ||Phi w - t||^2 + lam ||w||_1, by any method.

    Phi: (N, M)   t: (N,)   lam: a positive number   result: (M,)
    Each weight must be within 1e-3 of the true minimiser's, and exactly 0 wherever that is 0.
    For strongly correlated columns, 1e-2 is close enough.
    Every weight is penalised. The columns may be long or short, and need not be centred or perpendicular.
    There may be a single column. Weights may be small without being 0, or be all 0, and some may settle at once.
    You may assume that M <= N, that Phi's singular values lie between 0.1 and 100, that the largest is at most 10
    times the smallest, and that no weight exceeds 10 in size. The checks use at most 20 rows and 8 columns.
    Example: Phi = [[2, 0], [0, 1]], t = [5, 1] and lam = 2 give [2, 0].
    """
    # BEGIN SOLUTION
    w = np.zeros(Phi.shape[1])
    while True:
        before = w.copy()
        for j, column in enumerate(Phi.T):
            left_by_others = t - Phi @ w + column * w[j]
            w[j] = soft_threshold(column @ left_by_others, lam) / (column @ column)
        if np.abs(w - before).max() < 1e-9:
            return w
    # END SOLUTION


# %%
with check("lasso"):
    Phi = np.array([[2.0, 1.0, 0.0], [1.0, 2.0, 1.0], [0.0, 1.0, 2.0], [1.0, 0.0, -1.0], [1.0, 1.0, 1.0]])
    w = lasso(Phi, np.array([5.0, 1.0, -4.0, 4.0, 1.0]), 2.0)
    expect(w, [53 / 24, 0, -35 / 24], atol=1e-3)
    expect(w[1], 0, "the middle weight, which should be exactly 0", atol=0)


# %% [markdown]
# ## Choosing the penalty
#
# The training error cannot choose $\lambda$, because it is always least at $\lambda = 0$. We need targets that the fit
# has not seen. **$k$-fold cross-validation** finds them without new data. Cut the rows into $k$ folds. For each fold,
# fit on all the other rows and predict the fold. Every row is then predicted once, by a model that never saw it:
#
# $$\text{CV}(\lambda) = \frac1N \sum_n (\hat t_n - t_n)^2,$$
#
# where $\hat t_n$ is that prediction. If $k$ does not divide $N$, the folds differ in size, but every row still counts
# equally. The case $k = N$ is called leave-one-out. If the rows are sorted in some way, the caller should shuffle them
# first.
#
# ![Ten rows cut into folds of 4, 3 and 3. In each of three rounds a different fold is held out and predicted, and the
# other rows are fitted.](attachment:folds.png)
#
# ### Exercise: `cross_validation_error` (4 points)

# %%
def cross_validation_error(Phi: np.ndarray, t: np.ndarray, lam: float, k: int) -> float:
    """The held-out squared error of `ridge` with the penalty lam, averaged over all N rows.

    Phi: (N, M)   t: (N,)   lam: a positive number   k: from 2 to N   result: one number
    The folds are the runs of rows that np.array_split(np.arange(N), k) gives. Do not shuffle.
    They may differ in size, or be one row each. There may be a single feature.
    Example: Phi = [[1], [1]], t = [3, 6], lam = 2 and k = 2 give the predictions [2, 1], and so (1 + 25) / 2 = 13.
    """
    # BEGIN SOLUTION
    total = 0.0
    for fold in np.array_split(np.arange(len(t)), k):
        w = ridge(np.delete(Phi, fold, axis=0), np.delete(t, fold), lam)
        total += np.sum((Phi[fold] @ w - t[fold]) ** 2)
    return total / len(t)
    # END SOLUTION


# %%
with check("cross_validation_error"):
    Phi, t = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0], [1.0, 3.0], [1.0, 5.0]]), np.array([1.0, 2.0, 2.0, 5.0, 4.0])
    expect(cross_validation_error(Phi, t, 2.0, 5), 2.1275205, "leaving one out")
    expect(cross_validation_error(Phi, t, 2.0, 2), 1.5356509, "with folds of 3 and 2 rows")


# %% [markdown]
# ## Bias and variance
#
# Why should a worse fit to the training data predict better? Suppose that $t = h(x) + \epsilon$, where the noise $\epsilon$
# has mean 0 and variance $\sigma^2$. Imagine drawing many data sets $\mathcal{D}$ and fitting a curve $y_\mathcal{D}$
# to each. Fix $x$, and let $\bar y$ be the average of their predictions there.
#
# - The **bias**, $\bar y - h$, is the error of the average fit.
# - The **variance**, $\mathbb{E}\big[(y_\mathcal{D} - \bar y)^2\big]$, is how much a fit depends on the data set that it got.
#
# Say that $h = 0$, and that the fits predict 1 and 5 equally often. The bias is 3, and the variance is 4.
#
# How do these combine into the expected squared error? Add and subtract $\bar y$:
#
# $$y_\mathcal{D} - t = (\bar y - h) + (y_\mathcal{D} - \bar y) - \epsilon.$$
#
# Square the right side, which gives three squares and three cross terms, and take the expectation of each. Ask which parts
# are constant, and which have mean 0. Do not assume that the prediction is independent of $\epsilon$, since this very
# target may have been in the training data. Allow the two a covariance.
#
# ### Exercise: `expected_squared_error` (2 points)

# %% tags=["formula"]
def expected_squared_error(bias: float, variance: float, noise_var: float, cov: float) -> float:
    """The expectation of (y - t)^2 at one input.

    The prediction y has this bias, which is not squared, and this variance. The noise in t has the variance noise_var.
    cov is the covariance of y with that noise.
    """
    # BEGIN SOLUTION
    return bias**2 + variance + noise_var - 2 * cov
    # END SOLUTION


# %% [markdown]
# A new target has noise that the fit never saw, so its covariance is 0. That case is the **bias-variance decomposition**.
# A training target pulls the fit toward its own noise: does your formula say that its error is too high, or too low?
#
# A penalty accepts some bias to remove some variance. In a simulation we know $h$, so we can measure both at each of many
# points $x$, and then average over the points.
#
# ### Exercise: `bias_variance` (4 points)

# %%
def bias_variance(predictions: np.ndarray, truth: np.ndarray) -> tuple:
    """The pair (squared bias, variance). Each is one number, an average over the points.

    predictions: (L, P), where row l holds what the fit to data set l predicts at P points   truth: (P,), h at each
    The variance divides by L, not L - 1, so a single data set has a variance of 0. There may be a single point.
    Example: predictions = [[1], [5]] and truth = [0] have the average 3, and so give (9, 4).
    """
    # BEGIN SOLUTION
    return np.mean((predictions.mean(axis=0) - truth) ** 2), np.mean(predictions.var(axis=0))
    # END SOLUTION


# %%
with check("bias_variance"):
    expect(bias_variance(np.array([[1.0, 0.0, 7.0], [5.0, 2.0, 3.0]]), np.array([0.0, 3.0, 4.0])), (14 / 3, 3))

# %% [markdown]
# ## Experiment: which measurements matter?
#
# `wine.csv` holds the chemistry of 178 wines (`DATA.md` gives the source). We predict alcohol content from the other
# twelve measurements. Every column is standardised, since a penalty would otherwise favour features with large numbers,
# which need only small weights. A **regularisation path** shows each weight as $\lambda$ varies.
#
# Expect ridge to keep all twelve features throughout. The lasso drops them, until only proline and colour intensity
# remain, then proline alone, then none. The cell should take about a second, or several if your `lasso` loops over rows.

# %%
table = np.loadtxt("wine.csv", delimiter=",", skiprows=1)
table = (table - table.mean(axis=0)) / table.std(axis=0)
alcohol, chemistry = table[:, 0], table[:, 1:]
lams = np.geomspace(0.3, 3000, 33)
paths = {fit.__name__: np.array([fit(chemistry, alcohol, lam) for lam in lams]) for fit in (ridge, lasso)}
in_use = {name: [l0_norm(w) for w in path] for name, path in paths.items()}

fig, axes = plt.subplots(1, 3, figsize=(11, 3.6), layout="constrained")
axes[1].sharey(axes[0])
for ax, (name, path), style in zip(axes, paths.items(), ["k--", "k-"]):
    ax.semilogx(lams, np.delete(path, [8, 11], axis=1), color="0.7", linewidth=1)
    ax.semilogx(lams, path[:, 11], "C0-", label="proline")
    ax.semilogx(lams, path[:, 8], "C1-.", label="colour intensity")
    ax.set(xlabel="penalty λ", ylabel="weight")
    axes[2].semilogx(lams, in_use[name], style, drawstyle="steps-mid", label=name)
axes[0].set(title="Ridge shrinks")
axes[1].set(title="The lasso selects")
axes[2].set(xlabel="penalty λ", ylabel="non-zero weights", title="Features in use")
axes[1].legend(loc="lower right")
axes[2].legend()
plt.show()

# %% [markdown]
# ### Question 1 (2 points)
#
# Compare the slopes of the two penalties near $w_j = 0$, and explain why the lasso's weights reach exactly 0 while
# ridge's do not. Then find, in terms of $\Phi$ and $t$, the smallest $\lambda$ at which all the lasso's weights are 0.

# %% [markdown] tags=["written:why_lasso_is_sparse", "points:2"]
# Ridge's penalty has the slope $\lambda w_j$, which vanishes at 0. Any pull from the data, however weak, therefore moves
# the weight off 0. The lasso's slope has size $\lambda$ right up to 0, so the weight stays there whenever
# $|c_j| \le \lambda$. At $w = 0$ the pulls are $c_j = \phi_j \cdot t$. So $w = 0$ is the minimum exactly when
# $\lambda \ge \max_j |\phi_j \cdot t|$, which is about 115 for the wines.
#
# **Marking guide.**
#
# - 1 point: the L2 slope vanishes at 0 and the L1 slope does not, so only L1 can resist a small pull.
# - 0.5 points: finds that the pull on weight $j$ at $w=0$ is $\phi_j\cdot{t}$.
# - 0.5 points: takes the largest pull, by absolute value.
#
# The number for the wines is not required.

# %% [markdown]
# ## Experiment: trading bias for variance
#
# We draw 100 data sets of 25 points from $h(x) = \sin 2\pi x$ with noise of standard deviation 0.3, and fit 24
# bump-shaped features to each by ridge. The first two plots show 20 of the fits. Expect the variance to fall and the
# bias to rise with $\lambda$, and their sum to be least near $\lambda = 1$. (At the far left, the measured bias is inflated,
# because the average of only 100 fits keeps a hundredth of their variance.)
#
# That sum needs $h$, which real data never reveals. Cross-validation needs only one data set. The crosses show it for
# the first. It is a rough estimate, which may miss on either side. Here it chooses a smaller $\lambda$, but the valley
# is flat and little is lost. Both cells should take about a second.

# %%
rng = np.random.default_rng(0)
grid, inputs = np.linspace(0, 1, 100), rng.uniform(size=(100, 25))
truth, targets = np.sin(2 * np.pi * grid), np.sin(2 * np.pi * inputs) + rng.normal(scale=0.3, size=inputs.shape)
designs, Phi_grid = (1 / (1 + ((x[..., None] - np.linspace(0, 1, 24)) / 0.1) ** 2) for x in (inputs, grid))

penalties = np.geomspace(0.001, 100, 21)
curves = [np.array([Phi_grid @ ridge(Phi, t, lam) for Phi, t in zip(designs, targets)]) for lam in penalties]
squared_bias, variance = np.transpose([bias_variance(predictions, truth) for predictions in curves])
expected_error = squared_bias + variance + 0.3**2
validated = [cross_validation_error(designs[0], targets[0], lam, 5) for lam in penalties]
print(f"least expected error at λ = {penalties[np.argmin(expected_error)]:.2g}")
print(f"cross-validation chooses λ = {penalties[np.argmin(validated)]:.2g}")

# %%
fig, axes = plt.subplots(1, 3, figsize=(11, 3.8), layout="constrained")
for ax, i, verdict in [(axes[0], 0, "high variance"), (axes[1], 18, "high bias")]:
    ax.plot(grid, curves[i][:20].T, color="C0", alpha=0.3, linewidth=1)
    ax.plot(grid, curves[i].mean(axis=0), "C1-", linewidth=2.5, label="average fit")
    ax.plot(grid, truth, "k--", label="h(x)")
    ax.set(xlabel="x", ylabel="prediction", ylim=(-2, 2), title=f"λ = {penalties[i]:.2g}: {verdict}")
axes[2].loglog(penalties, squared_bias, "C1--", label="bias²")
axes[2].loglog(penalties, variance, "C0-.", label="variance")
axes[2].loglog(penalties, expected_error, "k-", label="their sum + noise")
axes[2].loglog(penalties, validated, "kx", label="cross-validation")
axes[2].set(xlabel="penalty λ", ylabel="squared error", title="The best λ lies between")
axes[1].legend()
fig.legend(*axes[2].get_legend_handles_labels(), loc="outside lower right", ncols=4)
plt.show()

# %% [markdown]
# ### Question 2 (2 points)
#
# What do the squared bias and the variance tend to as $\lambda \to \infty$? Give numbers. Now suppose that you keep
# $\lambda = 0.001$, but predict with the average of the 100 fits. What happens to each of the three parts of the error,
# and why is this not a free improvement?

# %% [markdown] tags=["written:limits_and_averaging", "points:2"]
# As $\lambda \to \infty$, every fit tends to $y = 0$ whatever its data. The variance tends to 0, and the squared bias to
# the mean of $\sin^2 2\pi x$, which is about 1/2. An average of 100 independent fits has the same expectation as one
# fit, so the bias is unchanged. Its variance is 100 times smaller, and the noise in a new target stays at 0.09. But it
# takes 100 independent data sets, and so 100 times as much data.
#
# **Marking guide.**
#
# - 0.5 points: the variance tends to 0, because every prediction does.
# - 0.5 points: the squared bias tends to about 1/2.
# - 0.5 points: averaging lowers the variance, and leaves the bias and the noise as they are.
# - 0.5 points: it takes more data.

# %% [markdown]
# ## Further reading
#
# - Hastie, Tibshirani and Friedman, *The Elements of Statistical Learning* (second edition), section 3.4, "Shrinkage
#   Methods", and section 7.10, "Cross-Validation".
# - Bishop, *Pattern Recognition and Machine Learning*, section 3.2, "The Bias-Variance Decomposition". Section 3.3
#   keeps the whole posterior, and not only its mode.

# %% [markdown]
# # Linear classifiers
#
# The simplest way to tell two classes apart is to draw a straight line between them. But which line? This assignment
# fits one in two ways, and then breaks both. By the end you will be able to
#
# - read a boundary's direction, and a point's distance from it, off the weights;
# - fit a classifier by least squares, and explain when that goes wrong;
# - fit a Gaussian to each class, and turn the fit into class probabilities by Bayes' rule;
# - tell a discriminant function from a discriminative model and a generative model.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** `X` has shape `(N, D)`, with one example $x_n$ in each row. There are $K$ classes, and the labels $y_n$
# are integers from 0 to $K - 1$. All other arrays hold floats, which may be on any scale. Logs are natural.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## Three ways to classify
#
# | approach | what it learns | what it can tell you | example |
# |---|---|---|---|
# | **discriminant function** | a rule from $x$ to a class | the class | least squares |
# | **discriminative model** | $p(y \mid x)$ | also how sure it is | logistic regression |
# | **generative model** | $p(y)$ and $p(x \mid y)$ | also what each class looks like | a Gaussian for each class |
#
# Each row learns more than the one above it. With $p(y \mid x)$ you can weigh the costs of different errors, or decline
# to answer. With $p(x \mid y)$ you can also draw new examples, or notice an input that is unlike any class. The price is
# more to estimate, and more assumptions that may be false. You will build the first and the third.

# %% [markdown]
# ## The geometry of a linear boundary
#
# A linear discriminant for two classes computes the score $f(x) = w \cdot x + b$, and decides by its sign. The
# **decision boundary** is the set where $f(x) = 0$: a line in two dimensions, and a hyperplane in general.
#
# If $u$ and $v$ both lie on the boundary, then $w \cdot (u - v) = f(u) - f(v) = 0$. So $w$ is perpendicular to the
# boundary, and it points to the positive side. Any point can therefore be reached by starting at its nearest point on
# the boundary, $x_\perp$, and walking along the unit normal:
#
# $$x = x_\perp + r\, \frac{w}{\lVert w \rVert}.$$
#
# ![A straight boundary with the normal w pointing to its positive side. A point x is reached from its nearest point on
# the boundary by walking the distance r parallel to w.](attachment:normal.png)
#
# The number $r$ is the **signed distance**. Apply $f$ to both sides, use $f(x_\perp) = 0$, and solve for $r$. As a test,
# doubling both $w$ and $b$ doubles every score but leaves the boundary where it is, so it must not change $r$.
#
# ### Exercise: `signed_distance` (2 points)

# %%
def signed_distance(X: np.ndarray, w: np.ndarray, b: float) -> np.ndarray:
    """The Euclidean distance of each row of `X` from the boundary w.x + b = 0, negative where w.x + b < 0.

    X: (N, D)   w: (D,), of any norm but 0   b: a number   result: (N,)
    The norm of w may be tiny or huge. There may be a single example or a single feature.
    A weight or b may be 0, and a point may lie on the boundary.
    Example: with w = [3, 4] and b = -10, the origin has the signed distance -2.
    """
    # BEGIN SOLUTION
    return (X @ w + b) / np.linalg.norm(w)
    # END SOLUTION


# %%
with check("signed_distance"):
    X = np.array([[0.0, 0.0], [5.0, 5.0], [2.0, 1.0]])
    expect(signed_distance(X, np.array([3.0, 4.0]), -10.0), [-2, 5, 0])


# %% [markdown]
# The same equation gives $x_\perp$, the **projection** of $x$ onto the boundary. The step from $x$ to $x_\perp$ is the
# smallest change to the input that leaves the classifier undecided. A little further, and it changes its mind.
#
# ### Exercise: `project_onto_boundary` (2 points)

# %%
def project_onto_boundary(X: np.ndarray, w: np.ndarray, b: float) -> np.ndarray:
    """For each row of `X`, the nearest point on the boundary w.x + b = 0.

    X: (N, D)   w: (D,), of any norm but 0   b: a number   result: (N, D)
    The norm of w may be tiny or huge. There may be a single example or a single feature.
    A weight or b may be 0, and a point may lie on the boundary.
    Example: with w = [3, 4] and b = -10, the origin goes to [1.2, 1.6].
    """
    # BEGIN SOLUTION
    return X - np.outer(signed_distance(X, w, b), w / np.linalg.norm(w))
    # END SOLUTION


# %%
with check("project_onto_boundary"):
    X = np.array([[0.0, 0.0], [5.0, 5.0], [2.0, 1.0]])
    expect(project_onto_boundary(X, np.array([3.0, 4.0]), -10.0), [[1.2, 1.6], [2, 1], [2, 1]])


# %% [markdown]
# ## More than two classes
#
# We could ask $K$ separate questions of the form "class $k$ or not?", but some points would get two yeses and others
# none. Instead, give each class a score $f_k(x) = w_k \cdot x + b_k$, and let the largest win. Classes $j$ and $k$ tie
# where $(w_j - w_k) \cdot x + (b_j - b_k) = 0$, which is a boundary of the kind that you have just met. The vectors $w_k$
# are the columns of a `(D, K)` matrix $W$.
#
# To learn the scores we need targets for them. The label itself will not do: class 2 is not twice class 1. We use its
# **one-hot** vector $t_n$, in which $t_{nk}$ is 1 if $k = y_n$ and 0 otherwise.
#
# ### Exercise: `one_hot` (2 points)

# %%
def one_hot(y: np.ndarray, num_classes: int) -> np.ndarray:
    """The (N, num_classes) array whose row n has a 1 in column y[n], and 0 elsewhere.

    y: (N,), integers from 0 to num_classes - 1, and N may be 1. A class that does not occur still has its column.
    Example: y = [2, 0] with 3 classes gives [[0, 0, 1], [1, 0, 0]].
    """
    # BEGIN SOLUTION
    return np.eye(num_classes)[y]
    # END SOLUTION


# %%
with check("one_hot"):
    expect(one_hot(np.array([2, 0, 2]), 4), [[0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 1, 0]])


# %% [markdown]
# ## A discriminant function by least squares
#
# Now treat classification as regression, and choose the scores that come closest to the one-hot targets:
#
# $$E(W, b) = \frac12 \sum_n \sum_k \big( w_k \cdot x_n + b_k - t_{nk} \big)^2.$$
#
# There is a reason to hope that this works. Among all functions, the best predictor under squared error is the
# conditional mean, and $\mathbb{E}[t_k \mid x] = p(y{=}k \mid x)$. But a linear function is a poor stand-in for a
# probability. The fitted scores do sum to 1 at every $x$, yet they can be negative or above 1.
#
# A bias is the weight of an extra feature that is always 1. Let $\tilde X$ be $X$ with that column added, let $\tilde W$
# be $W$ with $b$ as the matching row, and let $T$ have the rows $t_n$. The gradient of $E$ is then
# $\tilde X^\top (\tilde X \tilde W - T)$. Setting it to 0 gives a linear system with one right-hand side for each class.
# You may use `np.linalg.solve` or `np.linalg.lstsq`.
#
# ### Exercise: `least_squares_classifier` (4 points)

# %%
def least_squares_classifier(X: np.ndarray, y: np.ndarray, num_classes: int) -> tuple:
    """The pair (W, b) that minimises E, with no penalty. W has shape (D, num_classes) and b (num_classes,).

    X: (N, D)   y: (N,), integers from 0 to num_classes - 1. Some classes may not occur.
    There may be a single feature, and the features may be on a small scale.
    You may assume that the columns of X and a column of ones are linearly independent, so the answer is unique.
    Example: X = [[1], [3]] and y = [0, 1] can be fitted exactly, by W = [[-0.5, 0.5]] and b = [1.5, -0.5].
    """
    # BEGIN SOLUTION
    with_ones = np.column_stack([X, np.ones(len(X))])
    weights = np.linalg.lstsq(with_ones, one_hot(y, num_classes), rcond=None)[0]
    return weights[:-1], weights[-1]
    # END SOLUTION


# %%
with check("least_squares_classifier"):
    X = np.array([[0.0, 1.0], [4.0, 0.0], [2.0, 1.0], [-1.0, 3.0], [1.0, 4.0], [6.0, 2.0]])
    W = [[-0.0908142, 0.16701461, -0.07620042], [-0.0125261, -0.04592902, 0.05845511]]
    expect(least_squares_classifier(X, np.array([0, 1, 0, 2, 0, 1]), 3), (W, [0.7045929, 0.08350731, 0.21189979]))


# %% [markdown]
# ## A generative model
#
# A generative model tells a story of how the data arose. Here is a simple one. First pick class $k$ with the **prior**
# probability $\pi_k$. Then draw $x$ from a Gaussian with that class's mean $\mu_k$, and a covariance $\Sigma$ that all
# the classes share:
#
# $$\log p(x \mid y{=}k) = -\tfrac12 (x - \mu_k)^\top \Sigma^{-1} (x - \mu_k) - \tfrac12 \log \det \Sigma + \text{const}.$$
#
# This model is also called **linear discriminant analysis**. Write $r_n = x_n - \mu_{y_n}$ for the offset of an example
# from the mean of *its own* class, and $N_k$ for the size of class $k$. Up to a constant, the log-likelihood is
#
# $$\sum_k N_k \log \pi_k - \frac12 \sum_n r_n^\top \Sigma^{-1} r_n + \frac N2 \log \det \Sigma^{-1}.$$
#
# Maximise it one part at a time.
#
# - The priors must sum to 1. A Lagrange multiplier shows that $N_k / \pi_k$ is the same for every class.
# - The gradient in $\mu_k$ is $\Sigma^{-1} \sum_{n:\, y_n = k} r_n$, so each class's offsets must sum to 0.
# - The gradient in $\Sigma^{-1}$ is $\frac N2 \Sigma - \frac12 \sum_n r_n r_n^\top$, which must vanish too.
#
# For example, let class 0 hold the points 0 and 2, and class 1 the point 7. The offsets are $-1$, 1 and 0. The gap between
# the classes is in none of them: $\Sigma$ describes the spread *within* a class.
#
# Notice that every example counts equally in $\Sigma$, so a large class has more say than a small one.
#
# ### Exercise: `fit_gaussian_classifier` (5 points)

# %%
def fit_gaussian_classifier(X: np.ndarray, y: np.ndarray, num_classes: int) -> tuple:
    """The maximum-likelihood (priors, means, cov), with the shapes (K,), (K, D) and (D, D), where K = num_classes.

    X: (N, D)   y: (N,), integers from 0 to K - 1, in any order. Every class occurs, though perhaps only once.
    `cov` is the one shared covariance, with nothing added to it. It is a matrix even when D is 1.
    The features may be on a small scale.
    Example: X = [[0], [2], [7]] and y = [0, 0, 1] give ([2/3, 1/3], [[1], [7]], [[2/3]]).
    """
    # BEGIN SOLUTION
    priors = np.bincount(y) / len(y)
    means = np.array([X[y == k].mean(axis=0) for k in range(num_classes)])
    offsets = X - means[y]
    return priors, means, offsets.T @ offsets / len(y)
    # END SOLUTION


# %%
with check("fit_gaussian_classifier"):
    X = np.array([[4.0, 0.0], [0.0, 1.0], [2.0, 1.0], [-1.0, 3.0], [1.0, 4.0], [6.0, 2.0]])
    fitted = fit_gaussian_classifier(X, np.array([1, 0, 0, 2, 0, 1]), 3)
    expect(fitted, ([3 / 6, 2 / 6, 1 / 6], [[1, 2], [5, 1], [-1, 3]], [[4 / 6, 2 / 6], [2 / 6, 8 / 6]]))


# %% [markdown]
# ## From the story to a decision
#
# Bayes' rule turns the story around, and gives the **posterior** probability of each class:
#
# $$p(y{=}k \mid x) = \frac{\pi_k\, p(x \mid y{=}k)}{\sum_j \pi_j\, p(x \mid y{=}j)} = \frac{e^{a_k}}{\sum_j e^{a_j}},
# \qquad a_k = \log \pi_k + \log p(x \mid y{=}k).$$
#
# Any part of $a_k$ that is the same for every class cancels between the top and the bottom. The determinant is one such
# part. Expand the quadratic form, using the symmetry of $\Sigma$, and you will find another:
#
# $$(x - \mu_k)^\top \Sigma^{-1} (x - \mu_k) = x^\top \Sigma^{-1} x - 2\, \mu_k^\top \Sigma^{-1} x + \mu_k^\top \Sigma^{-1} \mu_k.$$
#
# What remains is linear in $x$, with $w_k = \Sigma^{-1} \mu_k$. So the boundaries are straight again, and the priors
# enter only the biases. If each class had its own covariance, the first term would stay and the boundaries would curve.
#
# Do not compute the densities themselves. Forty standard deviations from every mean, they all underflow to 0, and the
# posterior is `0 / 0`. The linear scores have the opposite trouble, because a float64 overflows beyond about $e^{709}$.
# Use the cancellation once more: for each example, shift the scores so that the largest is 0 before you exponentiate.
#
# ### Exercise: `gaussian_posterior` (4 points)

# %%
def gaussian_posterior(X: np.ndarray, priors: np.ndarray, means: np.ndarray, cov: np.ndarray) -> np.ndarray:
    """The (N, K) array that holds p(y = k | x_n) at [n, k].

    X: (N, D)   priors: (K,), positive, with sum 1   means: (K, D)   cov: (D, D), symmetric and positive definite
    There may be a single example or a single feature. A prior may be tiny, and the features on a small scale.
    It is right even when some rows of X lie thousands of standard deviations from every mean.
    Example: halfway between the means of two classes the densities are equal, so the posterior is the prior.
    """
    # BEGIN SOLUTION
    W = np.linalg.solve(cov, means.T)
    scores = X @ W + np.log(priors) - np.sum(means.T * W, axis=0) / 2
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
    # END SOLUTION


# %%
with check("gaussian_posterior"):
    priors, means = np.array([0.5, 0.3, 0.2]), np.array([[0.0, 0.0], [2.0, 1.0], [-1.0, 2.0]])
    cov = np.array([[2.0, 0.5], [0.5, 1.0]])
    posterior = [[0.68662838, 0.30959138, 0.00378024], [0.44092154, 0.19880551, 0.36027295]]
    X = np.array([[1.0, 0.0], [0.0, 1.5], [1.0, 0.0], [0.0, 1.5]])
    expect(gaussian_posterior(X, priors, means, cov), posterior + posterior, atol=1e-7)
    X = np.array([[2000.0, 0.0], [-2000.0, 0.0], [0.0, -2000.0], [0.0, 1.5]])
    far = [[0, 1, 0], [0, 0, 1], [1, 0, 0], posterior[1]]
    expect(gaussian_posterior(X, priors, means, cov), far, "far from every mean", atol=1e-7)
    priors, means = np.array([1 - 1e-15, 1e-15]), np.array([[8.0], [0.0]])
    expect(gaussian_posterior(np.zeros((1, 1)), priors, means, np.eye(1)), [[0.9268159, 0.0731841]], "with a tiny prior", atol=1e-6)


# %% [markdown]
# ## Where do the two put the boundary?
#
# With one feature and two classes, a boundary is a single point, and we can find it on paper. Let the classes have the
# means $\mu_0 \ne \mu_1$, the same variance $\sigma^2$, and the priors $1 - \pi_1$ and $\pi_1$. The Gaussian model is
# undecided where the two densities, each weighted by its prior, are equal.
#
# ![Two Gaussian curves, each scaled by its prior. The curve of the rarer class is lower, so they cross nearer to its mean
# than the midpoint is.](attachment:threshold.png)
#
# Set $a_0 = a_1$, expand the squares, and solve for $x$. Work on paper, and type only the result. The check below a formula
# looks at its form alone, so test it yourself: your `gaussian_posterior` should give one half there.
#
# ### Exercise: `gaussian_threshold` (2 points)

# %% tags=["formula"]
def gaussian_threshold(mu0: float, mu1: float, var: float, prior1: float) -> float:
    """The x at which the two classes are equally probable.

    Either mean may be the larger. var is the variance within each class, and 0 < prior1 < 1 is the prior of class 1.
    """
    # BEGIN SOLUTION
    return (mu0 + mu1) / 2 + var * np.log((1 - prior1) / prior1) / (mu1 - mu0)
    # END SOLUTION


# %% [markdown]
# Now give least squares unlimited data from the same two classes. Its target for class 1 is $t$, which is 1 with
# probability $\pi_1$ and otherwise 0. Setting the slopes of $\mathbb{E}[(wx + b - t)^2]$ in $b$ and $w$ to zero gives the score
#
# $$f_1(x) = \mathbb{E}[t] + \frac{\mathrm{Cov}[x, t]}{\mathrm{Var}[x]} \big( x - \mathbb{E}[x] \big).$$
#
# To find these moments, write $x = \mu_0 + (\mu_1 - \mu_0)\, t + \epsilon$, where $\epsilon$ has mean 0 and variance
# $\sigma^2$ and is independent of $t$. The two scores sum to 1, so what is $f_1$ on the boundary? With equal priors, your two
# thresholds should agree. See what each does as class 1 becomes rare.
#
# ### Exercise: `least_squares_threshold` (2 points)

# %% tags=["formula"]
def least_squares_threshold(mu0: float, mu1: float, var: float, prior1: float) -> float:
    """The x at which the two least-squares scores are equal, with unlimited data.

    The arguments are as in `gaussian_threshold`.
    """
    # BEGIN SOLUTION
    gap, target_var = mu1 - mu0, prior1 * (1 - prior1)
    slope = gap * target_var / (var + gap**2 * target_var)
    return mu0 + gap * prior1 + (0.5 - prior1) / slope
    # END SOLUTION


# %% [markdown]
# ## Naive Bayes
#
# With thousands of features, such as which words occur in an email, a covariance has too many entries to estimate. **Naive
# Bayes** is a generative model that takes the features to be independent *within each class*. Let each $x_d$ be 0 or 1, and
# let it be 1 with probability $\theta_{kd}$ in class $k$. Then
#
# $$p(x \mid y{=}k) = \prod_d \theta_{kd}^{\,x_d}\, (1 - \theta_{kd})^{1 - x_d}.$$
#
# Say that "prize" occurs in 40% of spam and 10% of other mail. Seeing it multiplies the odds of spam by 4. Not seeing it is
# evidence too, and multiplies them by $0.6 / 0.9$.
#
# With two classes, write out the log-odds $a_1 - a_0$, and collect the terms in each $x_d$. It has the form
# $w \cdot x + b$, so this boundary is straight as well. What is the weight of one feature?
#
# ### Exercise: `naive_bayes_weight` (2 points)

# %% tags=["formula"]
def naive_bayes_weight(theta0: float, theta1: float) -> float:
    """The weight of a feature in the log-odds of class 1 against class 0.

    The feature is 1 with probability theta0 in class 0, and theta1 in class 1. Both lie strictly between 0 and 1.
    """
    # BEGIN SOLUTION
    return np.log(theta1 / theta0) - np.log((1 - theta1) / (1 - theta0))
    # END SOLUTION


# %% [markdown]
# ## The perceptron
#
# The **perceptron** is a discriminant function that learns from its mistakes alone. Give each example a sign $s_n$, which
# is $+1$ for class 1 and $-1$ for class 0, and leave out the bias, which a constant feature can supply. Start at $w = 0$,
# and go through the examples in order, again and again. Whenever $s_n\, w \cdot x_n \le 0$, update
#
# $$w \leftarrow w + \eta\, s_n x_n,$$
#
# where $\eta > 0$ is the learning rate. Stop after a whole pass with no update.
#
# ### Exercise: `perceptron_weights` (1 point)
#
# Run it by hand with $\eta = 1$. The first example is $(2, 1)$, with the sign $+1$. The second is $(1, 3)$, with the sign
# $-1$. Give the final $w$, as a list of two whole numbers.

# %% tags=["value"]
perceptron_weights = [4, -3]


# %% [markdown]
# Must it stop? Suppose that every example has $\lVert x_n \rVert \le R$, and that some unit vector $u$ separates the
# classes with a **margin** $\gamma > 0$, so that $s_n\, u \cdot x_n \ge \gamma$ for every $n$. Follow two numbers through
# $M$ updates.
#
# 1. By how much, at least, does each update raise $u \cdot w$?
# 2. Expand $\lVert w + \eta\, s_n x_n \rVert^2$, remembering when an update happens. By how much, at most, does each one raise
#    $\lVert w \rVert^2$?
# 3. Since $u$ has length 1, $u \cdot w \le \lVert w \rVert$. Put in your two bounds, and solve for $M$.
#
# ### Exercise: `perceptron_bound` (2 points)

# %% tags=["formula"]
def perceptron_bound(radius: float, margin: float, rate: float) -> float:
    """The bound, not rounded, that these steps give on the number of updates, for R, gamma and eta."""
    # BEGIN SOLUTION
    return (radius / margin) ** 2
    # END SOLUTION


# %% [markdown]
# If no line separates the classes, the updates never stop.
#
# ## Experiment: outliers on the right side
#
# The cell below fits both classifiers to two clouds that a line can separate. It then adds 15 points to class 1, far
# away on class 1's own side of the boundary, and fits again. The first fit already classifies them correctly. Before
# you run it, predict whether its line will move. Each experiment takes about a second.

# %%
rng = np.random.default_rng(0)
y_toy = np.repeat([0, 1, 1], [40, 40, 15])
centres = np.repeat([[-1.0, 1.0], [1.0, -1.0], [9.0, -6.0]], [40, 40, 15], axis=0)
X_toy = centres + rng.normal(size=(95, 2)) @ [[1, 0.75], [0, 0.66]]
grid = np.stack(np.meshgrid(np.linspace(-5, 12, 40), np.linspace(-9, 5, 40)), axis=-1)

fig, axes = plt.subplots(1, 2, figsize=(10, 4.4), sharey=True, layout="constrained")
lines, errors = [], []
for ax, rows, title in zip(axes, [80, 95], ["Two clouds", "With 15 easy points added"]):
    X, y = X_toy[:rows], y_toy[:rows]
    W, b = (np.asarray(part) for part in least_squares_classifier(X, y, 2))
    lines.append((W[:, 1] - W[:, 0], b[1] - b[0]))
    posterior = np.asarray(gaussian_posterior(grid.reshape(-1, 2), *fit_gaussian_classifier(X, y, 2)))
    gaussian_labels = np.argmax(gaussian_posterior(X, *fit_gaussian_classifier(X, y, 2)), axis=1)
    errors.append([np.sum((np.asarray(signed_distance(X, *lines[-1])) > 0) != y), np.sum(gaussian_labels != y)])
    print(f"{title}: least squares makes {errors[-1][0]} errors, and the Gaussian model {errors[-1][1]}.")

    ax.contourf(*grid.transpose(2, 0, 1), posterior[:, 1].reshape(40, 40), [0.5, 1.1], colors="0.9")
    ax.fill([], [], color="0.9", label="Gaussian model says 1")
    for label, marker in [(0, "o"), (1, "^")]:
        ax.scatter(*X[y == label].T, marker=marker, s=20, color=f"C{label}", label=f"y = {label}")
    ax.axline(*project_onto_boundary(grid[[0, -1], [0, -1]], *lines[-1]), color="black", label="least squares")
    ax.set(xlim=(-5, 12), ylim=(-9, 5), xlabel="$x_1$", title=title, aspect="equal")
axes[1].axline(*project_onto_boundary(grid[[0, -1], [0, -1]], *lines[0]), color="black", ls=":", label="the first line")
axes[0].set(ylabel="$x_2$")
fig.legend(*axes[1].get_legend_handles_labels(), loc="outside lower center", ncols=5)
plt.show()

# %% [markdown]
# Expect no errors on the left, and 11 from each classifier on the right. Their agreement is no accident. With two
# classes, both give a normal along $\Sigma^{-1} (\mu_1 - \mu_0)$, so their boundaries are always parallel.

# %% [markdown]
# ### Question 1 (2 points)
#
# The dotted line classifies all 95 points correctly, yet least squares leaves it for a line that makes errors. Use the
# formula for $E$ to explain why. The Gaussian model does no better. Which of its assumptions do the new points break,
# and what does that do to its estimates?

# %% [markdown] tags=["written:why_outliers_hurt", "points:2"]
# Under the first fit, a new point's score for class 1 is far above its target of 1, and its score for class 0 far below
# 0. The squared error charges as much for overshooting as for falling short, so these points, which are "too correct",
# dominate $E$. The fit reduces their error at the cost of points near the boundary. The Gaussian model assumes that each
# class is a single Gaussian cloud, with the same covariance for both. Class 1 is now two clouds. Its mean is dragged
# toward the new points and the shared covariance is stretched toward them, which moves the boundary.
#
# **Marking guide.**
#
# - 1 point: $E$ penalises scores beyond their targets, even on the correct side, and does so quadratically.
# - 0.5 points: class 1 is not one Gaussian, or the two covariances differ.
# - 0.5 points: so its mean or the shared covariance is distorted.
#
# "Least squares is sensitive to outliers", with no argument, earns nothing.

# %% [markdown]
# ## Experiment: a class in the middle
#
# `iris.csv` holds measurements of 150 real flowers of three species (`DATA.md` gives the source). We use the two petal
# measurements, fit on every second flower, and test on the rest.
#
# The species lie nearly along a line, with versicolor in the middle. Its target rises and then falls along that line,
# which no linear score can do. Least squares gives it a score that is almost flat along the line, and that its
# neighbours often beat. This is called **masking**. The Gaussian model's scores are linear too, but they need not match
# any target. Expect about 75% held-out accuracy from least squares, and about 96% from the Gaussian model.
# On the left, look for a boundary that runs along two of the species instead of between them.

# %%
table = np.loadtxt("iris.csv", delimiter=",", skiprows=1)
petals, species = table[:, 2:4], table[:, 4].astype(int)
W, b = least_squares_classifier(petals[::2], species[::2], 3)
model = fit_gaussian_classifier(petals[::2], species[::2], 3)
classifiers = {"Least squares": lambda X: X @ W + b, "Gaussian model": lambda X: gaussian_posterior(X, *model)}
lengths, widths = np.meshgrid(np.linspace(0.5, 7.2, 120), np.linspace(-0.1, 2.8, 80))

fig, axes = plt.subplots(1, 2, figsize=(10, 3.8), sharey=True, layout="constrained")
accuracies = []
for ax, (name, scores) in zip(axes, classifiers.items()):
    accuracies.append(np.mean(np.argmax(scores(petals[1::2]), axis=1) == species[1::2]))
    on_grid = np.asarray(scores(np.column_stack([lengths.ravel(), widths.ravel()])))
    for k, (label, marker) in enumerate([("setosa", "o"), ("versicolor", "^"), ("virginica", "s")]):
        colour = ["C0", "C1", "C3"][k]
        lead = on_grid[:, k] - np.delete(on_grid, k, axis=1).max(axis=1)
        ax.contourf(lengths, widths, lead.reshape(lengths.shape), [0, np.inf], colors=colour, alpha=0.2)
        ax.scatter(*petals[1::2][species[1::2] == k].T, marker=marker, s=20, color=colour, label=label)
    ax.set(xlabel="petal length (cm)", title=f"{name}: {accuracies[-1]:.0%} of held-out flowers")
axes[0].set(ylabel="petal width (cm)")
axes[0].legend(loc="upper left")
plt.show()

# %% [markdown]
# ### Question 2 (2 points)
#
# You take both classifiers to a meadow where 90% of the irises are virginica and the other species have 5% each. Each
# species looks as it did before, and you no longer have the training data. How would you adapt the Gaussian model, and
# what happens to its boundaries? Why does the least-squares classifier offer no such correction?

# %% [markdown] tags=["written:new_priors", "points:2"]
# Only $p(y)$ has changed, so keep the means and the covariance, and replace the priors with $(0.05, 0.05, 0.9)$. The
# priors enter only the biases, through $\log \pi_k$. So virginica's boundaries move parallel to themselves and its region
# grows, while the boundary between the other two stays where it is. Least squares is a discriminant function. The class
# frequencies are mixed into both $W$ and $b$, and its scores are not probabilities, so Bayes' rule cannot reweight them.
#
# **Marking guide.**
#
# - 0.5 points: changes the priors alone.
# - 0.5 points: the boundaries shift without turning, in virginica's favour.
# - 1 point: least squares has no separate prior, and no probabilities to rescale.

# %% [markdown]
# ## Further reading
#
# - Bishop, *Pattern Recognition and Machine Learning*, section 4.1, "Discriminant Functions", and section 4.2,
#   "Probabilistic Generative Models".
# - Hastie, Tibshirani and Friedman, *The Elements of Statistical Learning* (second edition), sections 4.2 and 4.3, on
#   masking and on linear discriminant analysis.

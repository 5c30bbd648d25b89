# %% [markdown]
# # Bayesian learning
#
# A coin lands heads three times out of three. Maximum likelihood concludes that it will never land tails. The trouble is
# that a single best estimate cannot say how little it rests on. A Bayesian keeps *every* value of the parameters, each
# with its probability. By the end you will be able to
#
# - update a prior to a posterior, for a coin and for linear regression;
# - predict with error bars, and compare models without a validation set;
# - do the same for a whole function, with a Gaussian process.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** `Phi` ($\Phi$) has shape `(N, M)`. Its row $\phi_n$ holds the M features of example $n$, whose target is
# $t_n$. The second argument of $\mathcal N$ is always a variance or a covariance matrix. Logs are natural.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## A distribution over a parameter
#
# Let $\theta$ be the coin's chance of heads. A **prior** $p(\theta)$ says what we believe before the data. Bayes' rule
# turns it into the **posterior**:
#
# $$p(\theta \mid \text{data}) = \frac{p(\text{data} \mid \theta)\, p(\theta)}{p(\text{data})}.$$
#
# Say that $\theta$ is either 0.5 or 1, with the prior probabilities 0.9 and 0.1. Three heads have the likelihoods 0.125
# and 1. The products are 0.1125 and 0.1, so the posterior is 0.53 and 0.47. The fair coin is still the better bet.
#
# To allow every $\theta$ from 0 to 1, we need a density. The **beta distribution** has two positive parameters:
#
# $$\mathrm{Beta}(\theta \mid a, b) \propto \theta^{a - 1} (1 - \theta)^{b - 1}, \qquad \text{with mean } \frac{a}{a + b}.$$
#
# Each head has the likelihood $\theta$, and each tail $1 - \theta$. So start from $\mathrm{Beta}(2, 2) \propto \theta (1 - \theta)$,
# and see three heads. The posterior is proportional to $\theta^4 (1 - \theta)$, which is $\mathrm{Beta}(5, 2)$. We never
# computed $p(\text{data})$: recognising the shape was enough. A prior whose posterior stays in its own family is called
# **conjugate** to the likelihood.
#
# ![A broad prior centred on one half, the likelihood of three heads, which is greatest at 1, and the posterior, which
# peaks between them at 0.8.](attachment:beta.png)
#
# ### Exercise: `beta_posterior` (2 points)

# %%
def beta_posterior(a: float, b: float, x: np.ndarray) -> tuple:
    """The parameters (a, b) of the posterior, from the prior Beta(a, b) and the tosses in x.

    x: (N,), with 1 for heads and 0 for tails. The tosses may be all alike, and x may be empty.
    Example: a = 2, b = 2 and x = [1, 1, 1] give (5, 2).
    """
    # BEGIN SOLUTION
    return a + np.sum(x), b + np.sum(1 - x)
    # END SOLUTION


# %%
with check("beta_posterior"):
    expect(beta_posterior(0.5, 3.0, np.array([1, 0, 1, 1, 0, 1])), (4.5, 5))


# %% [markdown]
# The chance that the next toss is a head is the posterior mean, here $5/7$. It lies between the prior mean, $1/2$, and the
# maximum-likelihood estimate, 1. That always holds. With $h$ heads in $n$ tosses, write out the posterior mean, and put it
# in the form
#
# $$\lambda \cdot \frac{a}{a + b} + (1 - \lambda) \cdot \frac{h}{n}.$$
#
# You will find that $\lambda$ does not depend on $h$. What happens to it as the data grows?
#
# ### Exercise: `prior_share` (2 points)

# %% tags=["formula"]
def prior_share(a: float, b: float, n: int) -> float:
    """The weight lambda that the posterior mean gives to the mean of the prior Beta(a, b), after n tosses."""
    # BEGIN SOLUTION
    return (a + b) / (a + b + n)
    # END SOLUTION


# %% [markdown]
# ## A distribution over weights
#
# Linear regression says that $t_n = w \cdot \phi_n + \text{noise}$, where the noise is Gaussian with variance $\sigma^2$
# (`noise_var`). Give the weights the prior $\mathcal N(0, \tau^2 I)$, where $\tau^2$ is `prior_var`. Up to a constant, the
# log of the likelihood times the prior is
#
# $$-\frac{\lVert t - \Phi w \rVert^2}{2 \sigma^2} - \frac{\lVert w \rVert^2}{2 \tau^2}.$$
#
# This is quadratic in $w$, so the posterior is Gaussian too: the prior is conjugate. To see which Gaussian, compare it
# with the log density of $\mathcal N(m, S)$, which up to a constant is
#
# $$-\tfrac12 w^\top S^{-1} w + w^\top S^{-1} m.$$
#
# Try one weight and one example, with $\phi = 2$, $t = 3$, $\sigma^2 = 2$ and $\tau^2 = 1$. Then
# $-\frac14 (3 - 2w)^2 - \frac12 w^2 = -\frac32 w^2 + 3w + \text{const}$. So $S^{-1} = 3$ and $S^{-1} m = 3$, which give
# $S = 1/3$ and $m = 1$. Least squares would say 1.5, and the prior has pulled that toward 0.
#
# Now do the same with matrices. Multiply out $\lVert t - \Phi w \rVert^2$. The terms of second order in $w$ give you
# $S^{-1}$, and then those of first order give you $m$. You should recognise $m$ from ridge regression.
#
# ![Lines drawn from the prior go everywhere. After one example they pass near it, at many slopes. After eight they nearly
# agree.](attachment:lines.png)
#
# ### Exercise: `weight_posterior` (4 points)

# %%
def weight_posterior(Phi: np.ndarray, t: np.ndarray, prior_var: float, noise_var: float) -> tuple:
    """The pair (mean, cov) of the posterior over the weights, of shapes (M,) and (M, M).

    Phi: (N, M)   t: (N,)   Both variances are positive.
    There may be fewer examples than features, or no examples, or one feature.
    Example: Phi = [[2]], t = [3], prior_var = 1 and noise_var = 2 give ([1], [[1/3]]).
    """
    # BEGIN SOLUTION
    cov = np.linalg.inv(Phi.T @ Phi / noise_var + np.eye(Phi.shape[1]) / prior_var)
    return cov @ Phi.T @ t / noise_var, cov
    # END SOLUTION


# %%
with check("weight_posterior"):
    Phi, t = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]), np.array([1.0, 2.0, 2.0])
    mean, cov = weight_posterior(Phi, t, 2.0, 0.5)
    expect(cov, np.array([[42, -24], [-24, 26]]) / 129, "the covariance")
    expect(mean, np.array([132, 72]) / 129, "the mean")


# %% [markdown]
# ## Predicting with error bars
#
# A new target is $w \cdot \phi + \text{noise}$, and we average over every $w$ that the posterior allows. A linear function
# of a Gaussian is Gaussian, so we need only its mean and its variance. The mean is $m \cdot \phi$. For the variance,
#
# $$\mathrm{Var}(w \cdot \phi) = \mathbb E\big[\phi^\top (w - m)(w - m)^\top \phi\big] = \phi^\top S \phi.$$
#
# That is our doubt about the weights. The new noise is independent of it, so their variances add. In the example, at
# $\phi = 3$, the mean is 3 and the variance is $9 \cdot \frac13 + 2 = 5$.
#
# ### Exercise: `predictive` (3 points)

# %%
def predictive(Phi_new: np.ndarray, mean: np.ndarray, cov: np.ndarray, noise_var: float) -> tuple:
    """The pair (means, variances) of the targets at the rows of Phi_new, noise included. Each has shape (N_new,).

    Phi_new: (N_new, M)   mean: (M,)   cov: (M, M)   There may be one row, or one feature.
    Example: Phi_new = [[3]], mean = [1], cov = [[1/3]] and noise_var = 2 give ([3], [5]).
    """
    # BEGIN SOLUTION
    return Phi_new @ mean, np.sum(Phi_new @ cov * Phi_new, axis=1) + noise_var
    # END SOLUTION


# %%
with check("predictive"):
    Phi_new, cov = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 4.0]]), np.array([[2.0, -0.5], [-0.5, 1.0]])
    expect(predictive(Phi_new, np.array([1.0, 0.5]), cov, 0.25), ([1, 1.5, 3], [2.25, 2.25, 14.25]))


# %% [markdown]
# ## The evidence
#
# Which features should we use? The best fit never worsens with more of them. Ask instead how probable the model found
# these targets *before* it saw them, averaged over its prior. That is the denominator of Bayes' rule, the **evidence**:
#
# $$p(t) = \int p(t \mid w)\, p(w)\, dw.$$
#
# A flexible model can explain many data sets. Its probabilities must add up to 1, so it has little to give to each. A
# rigid model bets on a few, and wins if it is right.
#
# ![Over all possible targets, a rigid model's density is tall and narrow, and a flexible model's is low and wide. At the
# observed target, a model between the two is highest.](attachment:evidence.png)
#
# We can avoid the integral. Under the prior, $t = \Phi w + \text{noise}$ is a sum of independent Gaussians with mean 0. So it
# is Gaussian, with mean 0 and some covariance $C$ of shape `(N, N)`, and
#
# $$\log p(t) = -\tfrac12 \big( t^\top C^{-1} t + \log \det C + N \log 2\pi \big).$$
#
# Find $C = \mathbb E[t\, t^\top]$, as we found the variance above. In the example it is $2^2 \cdot 1 + 2 = 6$. A determinant is
# a product of N numbers and soon rounds to 0, so take its log with `np.linalg.slogdet`.
#
# ### Exercise: `log_evidence` (3 points)

# %%
def log_evidence(Phi: np.ndarray, t: np.ndarray, prior_var: float, noise_var: float) -> float:
    """The log of the density of the targets, with the weights averaged out, as one number.

    The arguments are those of `weight_posterior`, with at least one example.
    There may be fewer examples than features, or one feature, or hundreds of examples with little noise.
    Example: Phi = [[2]], t = [3], prior_var = 1 and noise_var = 2 give -(9/6 + log 6 + log(2 pi)) / 2.
    """
    # BEGIN SOLUTION
    C = prior_var * Phi @ Phi.T + noise_var * np.eye(len(t))
    return -(t @ np.linalg.solve(C, t) + np.linalg.slogdet(2 * np.pi * C)[1]) / 2
    # END SOLUTION


# %%
with check("log_evidence"):
    expect(log_evidence(np.array([[2.0]]), np.array([3.0]), 1.0, 2.0), -(9 / 6 + np.log(6) + np.log(2 * np.pi)) / 2)
    Phi, t = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]), np.array([1.0, 2.0, 2.0])
    expect(log_evidence(Phi, t, 2.0, 0.5), -4.6818848, "with three examples")
    expect(log_evidence(np.ones((200, 1)), np.ones(200), 2.0, 0.01), 271.18099, "with 200 examples and little noise")


# %% [markdown]
# The evidence can choose the prior's width too. Take one weight and one example, with the feature $\phi$ and the target
# $t$. Write $\log p(t)$ as a function of the single number $C$, and find the $C$ that maximises it. Then see which $\tau^2$
# gives that $C$.
#
# **Your formula must cover two cases, because a variance cannot be negative.** For a large target, the $\tau^2$ that you
# just found is the answer. For a small one it comes out below 0, which is not allowed, so give the best $\tau^2 \ge 0$
# instead. Both cases are marked, and the points need both. You may use `max` or `if`.
#
# ### Exercise: `best_prior_var` (2 points)

# %% tags=["formula"]
def best_prior_var(phi: float, t: float, noise_var: float) -> float:
    """The prior_var with the greatest evidence, for one example and one feature. phi is not 0.

    The result must never be negative, even when t is small or 0.
    """
    # BEGIN SOLUTION
    return np.maximum(t**2 - noise_var, 0) / phi**2
    # END SOLUTION


# %% [markdown]
# ## Experiment: the evidence picks a degree
#
# We make 15 noisy points from a cubic, so that the truth is known, and fit polynomials of degree 0 to 9. Nothing is held
# out. Expect the evidence to peak at degree 3, and then to fall, with a bump where a further feature happens to fit the
# noise. Degrees 0 to 2 lie far below the plot, which gives their values in figures. Each experiment should take about a
# second.

# %%
rng = np.random.default_rng(3)
x_cubic, grid = np.linspace(-1, 1, 15), np.linspace(-1.4, 1.4, 100)
t_cubic = 4 * x_cubic**3 - 3 * x_cubic + rng.normal(scale=0.2, size=15)


def powers(x, degree):
    """Polynomials of each degree up to this one, all of about the same size between -1 and 1."""
    return np.polynomial.legendre.legvander(x, degree)


evidences, misfits = [], []
for degree in range(10):
    Phi = powers(x_cubic, degree)
    evidences.append(log_evidence(Phi, t_cubic, 1.0, 0.04))
    misfits.append(np.mean((Phi @ np.linalg.lstsq(Phi, t_cubic, rcond=None)[0] - t_cubic) ** 2))
best = int(np.argmax(evidences))
posterior = [np.asarray(part) for part in weight_posterior(powers(x_cubic, best), t_cubic, 1.0, 0.04)]
centre, variances = np.asarray(predictive(powers(grid, best), *posterior, 0.04))

fig, (left, middle, right) = plt.subplots(1, 3, figsize=(11, 3.4), layout="constrained")
left.semilogy(misfits, "o-")
left.set(xlabel="degree", ylabel="mean squared training error", title="Least squares never worsens")
middle.plot(evidences, "o-")
floor = -20  # The worst degrees lie so far below that they would flatten the rest. We write their values instead.
for degree in np.flatnonzero(np.array(evidences) < floor):
    middle.text(degree, floor + 0.2, f"← {evidences[degree]:.0f}", rotation=90, ha="center", va="bottom")
middle.set(xlabel="degree", ylabel="log evidence", ylim=(floor, -10), title=f"The evidence peaks at {best}")
right.plot(grid, centre, label="mean")
right.fill_between(grid, centre - 2 * np.sqrt(variances), centre + 2 * np.sqrt(variances), alpha=0.3, label="± 2 deviations")
right.plot(x_cubic, t_cubic, "k.")
right.set(xlabel="x", ylabel="t", ylim=(-4, 4), title=f"Predictions of degree {best}")
right.legend()
plt.show()


# %% [markdown]
# ### Question 1 (2 points)
#
# Degree 9 includes every cubic, and fits the points better. Say which way each of the two terms $t^\top C^{-1} t$ and
# $\log \det C$ moves from degree 3 to degree 9, and why. Which of them makes the evidence lower, and which rules out
# degree 1?

# %% [markdown] tags=["written:why_evidence_peaks", "points:2"]
# Each further feature widens $C$ in a new direction, so that the prior is spread over more curves. That raises
# $\log \det C$, and lowers $t^\top C^{-1} t$, which falls from 24.4 at degree 3 to 13.2 at degree 9. But past degree 3
# the features fit only noise, and together they buy less than they cost: the determinant's term rises by more. Degree 1
# has a small determinant, but can only explain the bends as noise, so $t^\top C^{-1} t$ is huge.
#
# **Marking guide.**
#
# - 1 point: more features widen $C$, or spread the prior, so $\log \det C$ rises while $t^\top C^{-1} t$ falls.
# - 0.5 points: $\log \det C$ is what penalises degree 9.
# - 0.5 points: $t^\top C^{-1} t$ is what penalises degree 1.

# %% [markdown]
# ## A distribution over functions
#
# The weights were only a means to the function $f(x) = w \cdot \phi(x)$. Under the prior, its values at any two inputs are
# jointly Gaussian, with mean 0 and the covariance $k(x, x') = \tau^2\, \phi(x) \cdot \phi(x')$. So we can skip the features,
# and choose this **kernel** $k$ directly. The result is a **Gaussian process**. A common choice is
#
# $$k(x, x') = \exp\big( -(x - x')^2 / 2 \ell^2 \big),$$
#
# which says that values much closer than the **length scale** $\ell$ are nearly equal, and distant ones unrelated.
#
# Learning is now conditioning. If the vectors $u$ and $v$ are jointly Gaussian with mean 0, then $u$ given $v$ is Gaussian,
# with
#
# $$\text{mean } C_{uv} C_{vv}^{-1} v, \qquad \text{covariance } C_{uu} - C_{uv} C_{vv}^{-1} C_{uv}^\top,$$
#
# where $C_{uv}$ holds the covariances between the entries of $u$ and those of $v$. Here $v$ is the noisy targets, and $u$ is
# the function at some new inputs, *without* noise. Say that $f$ has variance 1 everywhere, and covariance 0.5 between the one
# old input and the new. We see $t = 3$, with $\sigma^2 = 0.25$. Then $C_{vv} = 1.25$. The new value has the mean
# $0.5 \cdot 3 / 1.25 = 1.2$, and the variance $1 - 0.25 / 1.25 = 0.8$.
#
# For the general case, decide which of the three blocks the noise enters, and in which of its entries.
#
# ### Exercise: `gp_posterior` (4 points)

# %%
def gp_posterior(K: np.ndarray, K_cross: np.ndarray, K_new: np.ndarray, t: np.ndarray, noise_var: float) -> tuple:
    """The pair (mean, cov) of the function at the new inputs, without noise, of shapes (N_new,) and (N_new, N_new).

    The kernel's values are K: (N, N) among the old inputs, K_cross: (N_new, N), and K_new: (N_new, N_new).   t: (N,)
    N or N_new may be 1. An old input may be repeated, which makes K singular. If K is invertible, noise_var may be 0.
    Example: K = [[1]], K_cross = [[0.5]], K_new = [[1]], t = [3] and noise_var = 0.25 give ([1.2], [[0.8]]).
    """
    # BEGIN SOLUTION
    gain = np.linalg.solve(K + noise_var * np.eye(len(t)), K_cross.T).T
    return gain @ t, K_new - gain @ K_cross.T
    # END SOLUTION


# %%
with check("gp_posterior"):
    K, K_cross = np.array([[1.0, 0.5], [0.5, 1.0]]), np.array([[1.0, 0.5], [0.5, 0.5], [0.0, 0.0]])
    K_new = np.array([[1.0, 0.5, 0.0], [0.5, 1.0, 0.0], [0.0, 0.0, 1.0]])
    mean, cov = gp_posterior(K, K_cross, K_new, np.array([3.0, 1.0]), 0.5)
    expect(mean, [2, 1, 0], "the mean")
    expect(cov, [[0.3125, 0.125, 0], [0.125, 0.75, 0], [0, 0, 1]], "the covariance")

# %% [markdown]
# ### Exercise: `if_targets_double` (1 point)
#
# We double every target, and keep the inputs, the kernel and the noise variance. What happens to the posterior?
#
# - **A.** Its mean and its standard deviations double.
# - **B.** Its mean doubles, and its standard deviations stay as they were.
# - **C.** Its mean doubles, and its standard deviations shrink, since the signal is stronger.

# %% tags=["choice"]
if_targets_double = "B"

# %% [markdown]
# ## Experiment: a gap in the data
#
# `iris.csv` holds measurements of 150 real flowers (`DATA.md` gives the source). We predict a petal's width from its
# length. No petal is between 2 and 3 cm long, or above 7. The prior has mean 0, so we model the width less its average.

# %%
table = np.loadtxt("iris.csv", delimiter=",", skiprows=1)
length, width, new = table[:, 2], table[:, 3], np.linspace(0, 10, 101)
spreads = []

fig, panels = plt.subplots(1, 2, figsize=(10, 3.6), sharey=True, layout="constrained")
for ax, scale in zip(panels, [0.3, 2.0]):
    pairs = [(length, length), (new, length), (new, new)]
    blocks = [np.exp(-((rows[:, None] - columns) ** 2) / (2 * scale**2)) for rows, columns in pairs]
    curve, doubt = gp_posterior(*blocks, width - width.mean(), 0.04)
    curve, spread = np.asarray(curve) + width.mean(), np.sqrt(np.diag(doubt))
    spreads.append(spread)
    ax.plot(new, curve, label="mean")
    ax.fill_between(new, curve - 2 * spread, curve + 2 * spread, alpha=0.3, label="± 2 deviations of f")
    ax.plot(length, width, "k.", markersize=4)
    ax.set(xlabel="petal length (cm)", title=f"Length scale {scale} cm")
panels[0].set(ylabel="petal width (cm)")
panels[1].legend(loc="upper left")
plt.show()

# %% [markdown]
# ### Question 2 (3 points)
#
# Look at the gap between 2 and 3 cm. Why is the band wide there with the length scale 0.3, but narrow with the length
# scale 2? What do the mean and the band tend to far from all the data? And with the length scale 2, many flowers lie
# outside the band. Is the model wrong?

# %% [markdown] tags=["written:reading_the_band", "points:3"]
# The gap is about 1 cm wide. With a length scale of 0.3 cm, the function in its middle is only weakly correlated with
# any observed value, so little of the prior variance is taken away. With 2 cm, the flowers on both sides pin it down.
# Far away, `K_cross` tends to 0 and the posterior is the prior: the average width, with a standard deviation of 1. The
# band is for the function, and a flower also has noise. A band for flowers would add `noise_var` to the variance, and
# hold most of them. The model is wrong in another way, though. Its noise is constant, while the flowers scatter by
# about 0.10 cm for short petals and 0.28 cm for those over 5 cm.
#
# **Marking guide.**
#
# - 1 point: compares the gap with the length scale, which sets how far an observation informs.
# - 1 point: far away, both the mean and the variance return to the prior's.
# - 1 point: the band leaves out the noise, so it need not hold the observations. Give this point too for seeing that
#   the noise is not constant, but larger for long petals.

# %% [markdown]
# ## Further reading
#
# - Bishop, *Pattern Recognition and Machine Learning*, sections 3.3 to 3.5: Bayesian linear regression, model comparison,
#   and setting both variances by the evidence.
# - Rasmussen and Williams, *Gaussian Processes for Machine Learning*, goes on to many more kernels, to choosing among
#   them, and to classification.

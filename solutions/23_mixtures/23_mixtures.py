# %% [markdown]
# # Clusters, mixtures and EM
#
# Here are 150 flowers, measured but not named. Can we find the species anyway? If we knew the groups, we could describe
# each one. If we had the descriptions, we could sort the flowers into groups. We have neither, so we guess one and
# alternate. By the end you will be able to
#
# - cluster data with k-means, and say why it stops;
# - fit a mixture of Gaussians by expectation-maximisation (EM), and prove that its likelihood never falls;
# - recognise two ways in which the fit goes wrong: a poor start, and a component that collapses.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** `X` has shape `(N, D)`, with one example $x_n$ in each row. There are K clusters, numbered from 0. Logs are
# natural. The set-up gives you `log_gaussian`, which your answers may call.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


def log_gaussian(X, mean, cov):
    """The log density of one Gaussian at each row of X, of shape (N,).   X: (N, D)   mean: (D,)   cov: (D, D)"""
    centred = X - mean
    squared = np.sum(centred * np.linalg.solve(cov, centred.T).T, axis=1)
    return -(squared + np.linalg.slogdet(2 * np.pi * cov)[1]) / 2


# %% [markdown]
# ## k-means
#
# Describe each cluster by one point, its **centre** $\mu_k$, and give each example a label $z_n$ that names its cluster.
# A good clustering has a small **distortion**,
#
# $$J = \sum_n \lVert x_n - \mu_{z_n} \rVert^2.$$
#
# There are $K^N$ ways to choose the labels, far too many to try. But each half of the problem is easy when the other is
# held fixed. With the centres fixed, each term is least when the example takes the **nearest centre**.
#
# Take the points $0, 2, 3, 10$ on a line, and start the centres at 0 and 3. The labels are $(0, 1, 1, 1)$, and
# $J = 0 + 1 + 0 + 49 = 50$.
#
# ### Exercise: `assign_clusters` (2 points)

# %%
def assign_clusters(X: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The index of the centre nearest to each row of X, by Euclidean distance, of shape (N,).

    X: (N, D)   centres: (K, D)   N or D may be 1. In a tie, the lowest index wins.
    Example: X = [[0], [2], [3], [10]] and centres = [[0], [3]] give [0, 1, 1, 1].
    """
    # BEGIN SOLUTION
    return np.sum((X[:, None] - centres) ** 2, axis=2).argmin(axis=1)
    # END SOLUTION


# %%
with check("assign_clusters"):
    X = np.array([[0.0, 0.0], [4.0, 1.0], [-1.0, 5.0], [2.0, 3.0]])
    expect(assign_clusters(X, np.array([[3.0, 0.0], [2.0, 2.0], [0.0, 4.0]])), [1, 0, 2, 1])


# %% [markdown]
# With the labels fixed, the gradient of $J$ in $\mu_k$ is $2 \sum (\mu_k - x_n)$, over the members of cluster $k$. It
# vanishes at their **mean**. In the example, the centres move to 0 and 5, and $J$ falls to $0 + 9 + 4 + 25 = 38$. A cluster
# with no members has no mean, so we leave its centre where it is.
#
# ### Exercise: `update_centres` (3 points)

# %%
def update_centres(X: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """A new (K, D) array whose row k is the mean of the rows of X with the label k.

    X: (N, D)   labels: (N,)   centres: (K, D)
    An empty cluster keeps its centre. A cluster may have one member. X and centres may hold integers, and D may be 1.
    Example: X = [[0], [2], [3], [10]], labels = [0, 1, 1, 1] and centres = [[0], [3]] give [[0], [5]].
    """
    # BEGIN SOLUTION
    return np.array([X[labels == k].mean(axis=0) if k in labels else centre for k, centre in enumerate(centres)])
    # END SOLUTION


# %%
with check("update_centres"):
    X, labels = np.array([[0.0, 0.0], [4.0, 1.0], [-1.0, 5.0], [2.0, 3.0], [4.0, 1.0]]), np.array([1, 0, 1, 0, 1])
    expect(update_centres(X, labels, np.ones((2, 2))), [[3, 2], [1, 2]])
    expect(update_centres(X, labels, np.full((3, 2), 9.0)), [[3, 2], [1, 2], [9, 9]], "with an empty cluster")


# %% [markdown]
# **k-means** repeats the two steps until nothing changes. Our example goes on like this.
#
# | round | labels | new centres | $J$ |
# |---|---|---|---|
# | 1 | 0, 1, 1, 1 | 0 and 5 | 38 |
# | 2 | 0, 0, 1, 1 | 1 and 6.5 | 26.5 |
# | 3 | 0, 0, 0, 1 | 1.67 and 10 | 4.67 |
# | 4 | the same | the same | 4.67 |
#
# Neither step can raise $J$, and it falls whenever a centre moves. So no labelling can come back, and as there are only
# finitely many, the loop ends. It need not end at the *best* clustering. That depends on the start.
#
# ![Three stages of k-means on two clouds. The centres start close together, the boundary between them swings round, and
# at the end each centre sits in one cloud.](attachment:kmeans.png)
#
# ### Exercise: `kmeans` (3 points)

# %%
def kmeans(X: np.ndarray, centres: np.ndarray) -> tuple:
    """The pair (centres, labels) at which assigning and updating, from these centres, changes nothing more.

    The shapes are (K, D) and (N,), and the clusters keep their order. It may take dozens of rounds.
    An empty cluster keeps its centre. X and centres may hold integers.
    Example: X = [[0], [2], [3], [10]] and centres = [[0], [3]] give ([[5/3], [10]], [0, 0, 0, 1]).
    """
    # BEGIN SOLUTION
    previous, labels = None, assign_clusters(X, centres)
    while not np.array_equal(previous, labels):
        centres = update_centres(X, labels, centres)
        previous, labels = labels, assign_clusters(X, centres)
    return centres, labels
    # END SOLUTION


# %%
with check("kmeans"):
    expect(kmeans(np.array([[0.0], [2.0], [3.0], [10.0]]), np.array([[0.0], [3.0]])), ([[5 / 3], [10]], [0, 0, 0, 1]))


# %% [markdown]
# Can $J$ tell us how many clusters there are? Try data that has none: points spread evenly over an interval. The best
# $k$ centres cut it into $k$ equal pieces, with a centre in the middle of each. Find the mean squared distance to the
# centre within one piece, by an integral. Does it ever stop falling as $k$ grows?
#
# ### Exercise: `uniform_distortion` (2 points)

# %% tags=["formula"]
def uniform_distortion(length: float, k: int) -> float:
    """The mean squared distance to the nearest of k best centres, for points uniform on an interval of this length."""
    # BEGIN SOLUTION
    return length**2 / (12 * k**2)
    # END SOLUTION


# %% [markdown]
# ## A mixture of Gaussians
#
# k-means treats every cluster as round and of one size, and it is as sure of a point on a border as of one at a centre.
# A probability model mends both. Suppose that each example was made in two steps. First a **component** $z = k$ was
# picked, with probability $\pi_k$, its **weight**. Then $x$ was drawn from that component's Gaussian. We never see $z$: it is
# a **latent variable**. Summing it out gives the density, and the log-likelihood of the data:
#
# $$p(x) = \sum_k \pi_k\, \mathcal N(x \mid \mu_k, \Sigma_k), \qquad \ell = \sum_n \log p(x_n).$$
#
# Say that the weights are $(0.75, 0.25)$, and at some $x$ the two densities are $(0.1, 0.2)$. Then
# $p(x) = 0.075 + 0.05 = 0.125$.
#
# ![Above, two weighted bell curves and their sum. Below, each one's share of that sum, which passes smoothly from the
# first component to the second.](attachment:mixture.png)
#
# At 40 standard deviations a density is about $e^{-800}$, which rounds to 0, and its log is then $-\infty$. So stay with
# the logs, $a_k = \log \pi_k + \log \mathcal N(x \mid \mu_k, \Sigma_k)$. With $m$ the largest of them,
#
# $$\log \sum_k e^{a_k} = m + \log \sum_k e^{a_k - m},$$
#
# and the last sum is at least 1. Each example needs its own $m$. `np.logaddexp.reduce` does the same job along an axis.
#
# ### Exercise: `mixture_log_likelihood` (3 points)

# %%
def mixture_log_likelihood(X: np.ndarray, weights: np.ndarray, means: np.ndarray, covs: np.ndarray) -> float:
    """The sum over the rows of X of the log of the mixture's density.

    X: (N, D)   weights: (K,), positive and adding up to 1   means: (K, D)   covs: (K, D, D)
    N, D or K may be 1. It is right for an outlier hundreds of standard deviations from every component.
    Example: X = [[0]] and one component with mean [0] and covariance [[1]] give -log(2 pi) / 2.
    """
    # BEGIN SOLUTION
    joint = np.log(weights) + np.column_stack([log_gaussian(X, mean, cov) for mean, cov in zip(means, covs)])
    return np.logaddexp.reduce(joint, axis=1).sum()
    # END SOLUTION


# %%
with check("mixture_log_likelihood"):
    mixture = np.array([0.75, 0.25]), np.array([[0.0], [2.0]]), np.array([[[1.0]], [[4.0]]])
    expect(mixture_log_likelihood(np.array([[0.0], [1.0], [3.0]]), *mixture), -5.6503853)
    expect(mixture_log_likelihood(np.array([[202.0]]), *mixture), -5002.99838, "for an outlier alone")
    expect(mixture_log_likelihood(np.array([[0.0], [202.0]]), *mixture), -5004.10870, "for an outlier and another example")


# %% [markdown]
# ## The E step: who made this point?
#
# The log of a sum does not split up, and no formula gives the parameters that maximise $\ell$. So we alternate again, but
# with soft labels. The **responsibility** $r_{nk}$ is the probability that component $k$ made $x_n$, given $x_n$ and the
# current parameters. Bayes' rule gives it, with the weights as the prior. In the example above, the responsibilities are
# $0.075 / 0.125 = 0.6$ and $0.4$. For an outlier that fraction would be $0 / 0$, so divide by subtracting logs.
#
# ### Exercise: `e_step` (3 points)

# %%
def e_step(X: np.ndarray, weights: np.ndarray, means: np.ndarray, covs: np.ndarray) -> np.ndarray:
    """The responsibilities, of shape (N, K). The arguments are those of `mixture_log_likelihood`.

    N, D or K may be 1. It is right for an outlier hundreds of standard deviations from every component.
    Example: with two components that differ only in their weights, every row equals the weights.
    """
    # BEGIN SOLUTION
    joint = np.log(weights) + np.column_stack([log_gaussian(X, mean, cov) for mean, cov in zip(means, covs)])
    return np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))
    # END SOLUTION


# %%
with check("e_step"):
    mixture = np.array([0.75, 0.25]), np.array([[0.0], [2.0]]), np.array([[[1.0]], [[4.0]]])
    expected = [[0.90819226, 0.09180774], [0.8048299, 0.1951701], [0.07022485, 0.92977515]]
    expect(e_step(np.array([[0.0], [1.0], [3.0]]), *mixture), expected)
    expect(e_step(np.array([[0.0], [202.0]]), *mixture)[1], [0, 1], "for an outlier")


# %% [markdown]
# ## The M step: refit each component
#
# Now treat example $n$ as if a fraction $r_{nk}$ of it had been seen to come from component $k$, and maximise
#
# $$Q = \sum_n \sum_k r_{nk} \big[ \log \pi_k + \log \mathcal N(x_n \mid \mu_k, \Sigma_k) \big].$$
#
# The log is inside the sums, so each component is a separate fit of one Gaussian. Its gradient in $\mu_k$ is
# $\Sigma_k^{-1} \sum_n r_{nk} (x_n - \mu_k)$, which vanishes at a *weighted* mean. In the same way, each usual estimate turns
# into its weighted version, in which the component has $N_k = \sum_n r_{nk}$ examples:
#
# - $\pi_k$ is the component's share of the $N$ examples;
# - $\mu_k$ is the weighted mean of the $x_n$;
# - $\Sigma_k$ is the weighted mean of $(x_n - \mu_k)(x_n - \mu_k)^\top$, about the new $\mu_k$.
#
# If the points 0 and 4 have the responsibilities 0.6 and 0.2, then $N_k = 0.8$ and $\pi_k = 0.4$. The mean is
# $0.8 / 0.8 = 1$, and the variance is $(0.6 \cdot 1 + 0.2 \cdot 9) / 0.8 = 3$.
#
# ### Exercise: `m_step` (4 points)

# %%
def m_step(X: np.ndarray, responsibilities: np.ndarray) -> tuple:
    """The triple (weights, means, covs) that maximises Q, of shapes (K,), (K, D) and (K, D, D).

    X: (N, D)   responsibilities: (N, K), whose rows add up to 1, with no column all 0
    Add nothing to the covariances, even for a component on a single point. D or K may be 1, and X may hold integers.
    Example: X = [[0], [4]] and [[0.6, 0.4], [0.2, 0.8]] give component 0 the weight 0.4, mean [1] and covariance [[3]].
    """
    # BEGIN SOLUTION
    counts = responsibilities.sum(axis=0)
    shares = responsibilities.T / counts[:, None]
    means = shares @ X
    covs = np.array([(share * (X - mean).T) @ (X - mean) for share, mean in zip(shares, means)])
    return counts / len(X), means, covs
    # END SOLUTION


# %%
with check("m_step"):
    X, responsibilities = np.array([[0.0, 1.0], [4.0, 1.0], [2.0, 5.0]]), np.array([[0.6, 0.4], [0.2, 0.8], [0.2, 0.8]])
    weights, means, covs = m_step(X, responsibilities)
    expect(weights, [1 / 3, 2 / 3], "the weights")
    expect(means, [[1.2, 1.8], [2.4, 2.6]], "the means")
    expect(covs, [[[2.56, 0.64], [0.64, 2.56]], [[2.24, -0.64], [-0.64, 3.84]]], "the covariances")

# %% [markdown]
# ## Why the likelihood never falls
#
# We maximised $Q$, but we care about $\ell$. To connect them, take one example and *any* distribution $q$ over its
# components. The product rule says that $p(x) = p(x, k) / p(k \mid x)$ for each $k$. Take logs, multiply the top and the
# bottom by $q_k$, and average over $q$:
#
# $$\log p(x) = \underbrace{\sum_k q_k \log \frac{p(x, k)}{q_k}}_{\text{the bound}}
# + \underbrace{\sum_k q_k \log \frac{q_k}{p(k \mid x)}}_{\text{the gap}}.$$
#
# The gap is a KL divergence, so it is never negative, and the first term is a **lower bound** on $\log p(x)$. In our
# example $\log p(x) = \log 0.125 = -2.079$, and $q = (0.5, 0.5)$ gives the bound $-2.100$. Summed over the examples, with
# $q$ the responsibilities, the bound is $Q$ plus a term that has no parameters in it.
#
# ![The log-likelihood as a curve over a parameter, and a lower bound that touches it at the old value. The M step
# climbs to the top of the bound, and the next E step lifts the bound to the curve again.](attachment:bound.png)
#
# ### Exercise: `after_the_e_step` (1 point)
#
# One example has $p(x, 0) = 0.06$ and $p(x, 1) = 0.02$, and so far $q = (0.5, 0.5)$. We take an E step, which replaces $q$ by
# the responsibilities. Which of these are true? Choose all that apply.
#
# - **A.** The step raises $\log p(x)$ by $\frac12 \log \frac43$.
# - **B.** After the step, the bound is $\log 0.08$.
# - **C.** The step raises the bound by $\frac12 \log \frac43$.
# - **D.** If the parameters then changed so as to swap the 0.06 and the 0.02, the bound would still equal $\log p(x)$.
# - **E.** The step raises the bound by $\frac34 \log \frac32 + \frac14 \log \frac12$.

# %% tags=["choice"]
after_the_e_step = ["B", "C"]

# %% [markdown]
# ### Question 1 (2 points)
#
# Finish the proof. Show in three steps that an E step followed by an M step cannot lower $\ell$. Does it follow that EM
# finds the greatest $\ell$?

# %% [markdown] tags=["written:why_em_climbs", "points:2"]
# Write $B$ for the bound, with $q$ set to the responsibilities at the old parameters. Then
# $\ell(\text{new}) \ge B(\text{new}) \ge B(\text{old}) = \ell(\text{old})$. The first step holds because the gap is never
# negative, the second because the M step maximises $B$, and the third because the E step closed the gap. This only shows
# that EM climbs. It can end at a local maximum, which depends on the start.
#
# **Marking guide.**
#
# - 0.5 points: after the E step, the bound equals the old log-likelihood.
# - 0.5 points: the M step cannot lower the bound.
# - 0.5 points: the new log-likelihood is at least the new bound.
# - 0.5 points: no, it may end at a local maximum or another stationary point.

# %% [markdown]
# ## Experiment: finding the species
#
# `iris.csv` holds four measurements of 150 real flowers (`DATA.md` gives the source). We run your k-means from ten random
# starts, keep the least distortion, and start EM from its clusters. The species serve only to score the result. Expect
# 16 flowers in the wrong cluster with k-means, and 5 with the mixture. It should take about a second.

# %%
table = np.loadtxt("iris.csv", delimiter=",", skiprows=1)
flowers, species = table[:, :4], table[:, 4].astype(int)
rng = np.random.default_rng(0)
runs = [[np.asarray(part) for part in kmeans(flowers, rng.permutation(flowers)[:3])] for _ in range(10)]
distortions = [np.sum((flowers - centres[labels.astype(int)]) ** 2) for centres, labels in runs]
print("distortions:", np.sort(distortions).round(1))

hard = runs[np.argmin(distortions)][1].astype(int)
soft, history = np.eye(3)[hard], []
for _ in range(30):
    fitted = [np.asarray(part) for part in m_step(flowers, soft)]
    history.append(mixture_log_likelihood(flowers, *fitted))
    soft = np.asarray(e_step(flowers, *fitted))

fig, panels = plt.subplots(1, 3, figsize=(11, 3.5), layout="constrained")
misplaced = []
for ax, title, found in zip(panels, ["k-means", "Mixture"], [hard, soft.argmax(axis=1)]):
    commonest = np.array([np.bincount(species[found == k], minlength=3).argmax() for k in range(3)])
    wrong = commonest[found] != species
    misplaced.append(wrong.sum())
    for k, marker in enumerate("o^s"):
        ax.scatter(*flowers[found == k, 2:].T, marker=marker, s=16)
    ax.scatter(*flowers[wrong, 2:].T, s=80, facecolors="none", edgecolors="black", label="wrong cluster")
    ax.set(xlabel="petal length (cm)", ylabel="petal width (cm)", title=f"{title}: {wrong.sum()} wrong")
panels[0].legend()
panels[2].plot(history, ".-")
panels[2].set(xlabel="round of EM", ylabel="log-likelihood", title="It never falls")
plt.show()


# %% [markdown]
# A start can end with a far greater distortion than the others, which is why we try several. The mixture does better
# because its covariances can follow the long, slanted shapes of the species.
#
# ## When a component collapses
#
# A higher likelihood is not always a better model. Put one component's mean exactly on one example, give it the
# covariance $\sigma^2 I$, and shrink $\sigma$. In one dimension its density there is $1 / \sqrt{2 \pi \sigma^2}$, and in $d$
# dimensions it is a product of $d$ such factors. Once $\sigma$ is tiny, this component supplies nearly all of that
# example's density, and nearly none of any other's. The other components look after those. What does $\ell$ gain if we
# shrink $\sigma$ further?
#
# ### Exercise: `collapse_gain` (2 points)

# %% tags=["formula"]
def collapse_gain(d: int, factor: float) -> float:
    """The rise in the log-likelihood when a tiny standard deviation sigma becomes sigma / factor, in d dimensions."""
    # BEGIN SOLUTION
    return d * np.log(factor)
    # END SOLUTION


# %% [markdown]
# ## Experiment: a better likelihood for a worse model
#
# We fit just one Gaussian to all the flowers, and add a spike of weight 1/150 on the first flower. It knows nothing of
# species. Yet with a narrow enough spike, it beats the mixture that found them.

# %%
widths = 10.0 ** -np.arange(0, 41, 4)
spike_weights, spike_means = np.array([149, 1]) / 150, np.array([flowers.mean(axis=0), flowers[0]])
spiked = [
    mixture_log_likelihood(flowers, spike_weights, spike_means, np.array([np.cov(flowers.T), width**2 * np.eye(4)]))
    for width in widths
]
fig, ax = plt.subplots(figsize=(6, 3.5), layout="constrained")
ax.semilogx(widths, spiked, "o-", label="one Gaussian and a spike")
ax.axhline(history[-1], color="black", linestyle="--", label="three components, by EM")
ax.set(xlabel="standard deviation of the spike", ylabel="log-likelihood", title="The likelihood has no maximum")
ax.invert_xaxis()
ax.legend()
plt.show()

# %% [markdown]
# ### Question 2 (2 points)
#
# Why can a single Gaussian not raise its likelihood by the same trick? Give one change to EM that prevents a collapse,
# and say why it works.

# %% [markdown] tags=["written:why_only_mixtures_collapse", "points:2"]
# A single Gaussian must explain every example. As it shrinks onto one, it gains only like $\log(1 / \sigma)$, while each
# other example loses like $1 / \sigma^2$, so $\ell \to -\infty$. In a mixture, the other components keep those examples'
# densities up. One cure is to add a small multiple of $I$ to each covariance after the M step. No variance can then fall
# below that floor, so every density is bounded, and so is $\ell$.
#
# **Marking guide.**
#
# - 1 point: a lone Gaussian loses more on the other examples than it gains, while in a mixture other components cover them.
# - 0.5 points: a cure, such as a floor on the variances, a prior on the covariances, one shared covariance, or restarting
#   a component that shrinks.
# - 0.5 points: why that cure keeps the variances away from 0.

# %% [markdown]
# ## Further reading
#
# - Bishop, *Pattern Recognition and Machine Learning*, sections 9.1 and 9.2: k-means and mixtures of Gaussians.
# - Its section 9.3.2 gets k-means from EM as a limit, and 9.4 gives the lower bound for any model with latent variables.

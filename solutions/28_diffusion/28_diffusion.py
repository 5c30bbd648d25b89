# %% [markdown]
# # Diffusion models
#
# Turning data into noise is easy: add a little, many times over. Turning noise into data looks hopeless, but undoing
# one *small* step is only a regression. A diffusion model learns that step, and repeats it. By the end you will be able
# to
#
# - jump to any level of noise in closed form, and train a network to predict the noise;
# - show that this one loss both learns the slope of the log density and measures a KL divergence;
# - draw samples by running the process backward, and steer them with guidance.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** A batch has shape `(N, D)`, with one example in each row. $x_0$ is a clean example, and $x_t$ is what it
# has become after $t$ of the $T$ steps. Steps count from 1, so $\beta_t$ is `betas[t - 1]`. Noise, $\epsilon$, has
# independent Gaussian entries of mean 0 and variance 1. Your functions are handed their noise, and draw none. Logs are
# natural.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## The forward process
#
# Each step shrinks the example a little, and adds fresh noise of a small variance $\beta_t$:
#
# $$x_t = \sqrt{1 - \beta_t}\; x_{t-1} + \sqrt{\beta_t}\; \epsilon_t.$$
#
# Independent variances add, so an entry of variance 1 keeps that variance. Meanwhile the original fades. After $t$
# steps, $x_0$ has been multiplied by $\sqrt{\bar\alpha_t}$, where $\bar\alpha_t$, "alpha bar", is the product of all
# the factors $1 - \beta$ so far. The list of betas is the **schedule**. It is chosen so that $\bar\alpha_T$ is near 0,
# and $x_T$ is nearly pure noise, whatever the data were.
#
# ![A density with two sharp peaks, at four levels of noise. The peaks widen and slide together, until one standard bell
# curve is left. A fixed process leads to the right, and a learned one leads back.](attachment:process.png)
#
# ### Exercise: `alpha_bars` (1 point)

# %%
def alpha_bars(betas: np.ndarray) -> np.ndarray:
    """Alpha bar after each of the steps 1 to T, of shape (T,).

    betas: (T,), each between 0 and 1
    Example: [0.2, 0.5] gives [0.8, 0.4].
    """
    # BEGIN SOLUTION
    return np.cumprod(1 - betas)
    # END SOLUTION


# %%
with check("alpha_bars"):
    expect(alpha_bars(np.array([0.1, 0.2, 0.75])), [0.9, 0.72, 0.18])


# %% [markdown]
# We need not take the steps one by one. With $\beta = (0.2, 0.5)$, the first step's noise has the variance 0.2. The
# second step halves that, and adds 0.5, which makes 0.6. A sum of independent Gaussians is Gaussian, so the two act as
# one draw. The same holds for any $t$: if the noise so far has the variance $1 - \bar\alpha_{t-1}$, the next step makes
# it $(1 - \beta_t)(1 - \bar\alpha_{t-1}) + \beta_t = 1 - \bar\alpha_t$.
#
# So $x_t$ is the faded $x_0$ plus a single noise $\epsilon$, scaled to have the variance $1 - \bar\alpha_t$. In
# training, each example of a batch jumps to a step of its own.
#
# ### Exercise: `add_noise` (3 points)

# %%
def add_noise(x0: np.ndarray, noise: np.ndarray, alpha_bar: np.ndarray) -> np.ndarray:
    """The noised examples, of shape (N, D).

    x0, noise: (N, D)   alpha_bar: (N,), one for each example, from 0 to 1 inclusive
    N may equal D, and either may be 1. x0 may hold integers.
    Example: x0 = [[10, 0]], noise = [[1, -1]] and alpha_bar = [0.36] give [[6.8, -0.8]].
    """
    # BEGIN SOLUTION
    return np.sqrt(alpha_bar)[:, None] * x0 + np.sqrt(1 - alpha_bar)[:, None] * noise
    # END SOLUTION


# %%
with check("add_noise"):
    x0, noise = np.array([[10.0, 0], [5, -5], [1, 2]]), np.array([[1.0, -1], [0.5, 2], [3, 3]])
    expect(add_noise(x0, noise, np.array([0.36, 0.64, 1])), [[6.8, -0.8], [4.3, -2.8], [1, 2]])
    expect(add_noise(x0[:2], noise[:2], np.array([0.36, 0.64])), [[6.8, -0.8], [4.3, -2.8]], "when N equals D")


# %% [markdown]
# ## Learning to predict the noise
#
# A network sees $x_t$ and $\bar\alpha_t$, and gives a guess $\hat\epsilon$ at the noise. We made that noise ourselves,
# so the targets are free. The loss is the squared distance, averaged over the batch:
#
# $$L = \frac1N \sum_n \lVert \hat\epsilon_n - \epsilon_n \rVert^2.$$
#
# To train, we also need its gradient in each entry of the guess.
#
# ### Exercise: `noise_loss` (2 points)

# %%
def noise_loss(predicted: np.ndarray, noise: np.ndarray) -> tuple:
    """The pair (L, gradient): a number, and its gradient in `predicted`, of shape (N, D).

    predicted, noise: (N, D)   N or D may be 1.
    Example: predicted = [[3, 0]] and noise = [[1, 1]] give (5, [[4, -2]]).
    """
    # BEGIN SOLUTION
    error = predicted - noise
    return np.sum(error**2) / len(error), 2 * error / len(error)
    # END SOLUTION


# %%
with check("noise_loss"):
    loss, gradient = noise_loss(np.array([[3.0, 0], [1, 1], [0, 2], [-1, 0]]), np.array([[1.0, 1], [1, -2], [0, 2], [0, 0]]))
    expect(loss, 3.75, "the loss")
    expect(gradient, [[1, -0.5], [0, 1.5], [0, 0], [-0.5, 0]], "the gradient")


# %% [markdown]
# To guess the noise is to guess the clean example. Solve your formula for $x_0$, with $\hat\epsilon$ in the place of
# $\epsilon$.
#
# ### Exercise: `estimate_clean` (2 points)

# %%
def estimate_clean(x: np.ndarray, predicted: np.ndarray, alpha_bar: np.ndarray) -> np.ndarray:
    """The clean examples, of shape (N, D), that would have become x if the noise had been `predicted`.

    x, predicted: (N, D)   alpha_bar: (N,), above 0 and at most 1   N may equal D, and either may be 1.
    Example: x = [[6.8, -0.8]], predicted = [[1, -1]] and alpha_bar = [0.36] give [[10, 0]].
    """
    # BEGIN SOLUTION
    return (x - np.sqrt(1 - alpha_bar)[:, None] * predicted) / np.sqrt(alpha_bar)[:, None]
    # END SOLUTION


# %%
with check("estimate_clean"):
    x, predicted = np.array([[6.8, -0.8], [4.3, -2.8], [1, 2]]), np.array([[1.0, -1], [0.5, 2], [3, 3]])
    expect(estimate_clean(x, predicted, np.array([0.36, 0.64, 1])), [[10, 0], [5, -5], [1, 2]])
    expect(estimate_clean(x[:2], predicted[:2], np.array([0.36, 0.64])), [[10, 0], [5, -5]], "when N equals D")


# %% [markdown]
# ## The noise and the score
#
# Many clean examples could have led to the same $x_t$. A squared error is least at the mean, so the best guess is
# $\mathbb E[\epsilon \mid x_t]$. That has a second meaning. Write $q$ for the densities of the forward process. Given
# $x_0$, the density of $x_t$ is a Gaussian, whose log has the gradient
# $-(x_t - \sqrt{\bar\alpha_t}\, x_0) / (1 - \bar\alpha_t) = -\epsilon / \sqrt{1 - \bar\alpha_t}$. Now differentiate
# $q(x_t) = \int q(x_t \mid x_0)\, q(x_0)\, dx_0$, and divide by $q(x_t)$. By Bayes' rule, this averages those gradients
# over the $x_0$ that could have led here:
#
# $$\nabla \log q(x_t) = -\frac{\mathbb E[\epsilon \mid x_t]}{\sqrt{1 - \bar\alpha_t}}.$$
#
# The left side is the **score**. It points uphill, to where noised data are more common. So a network that predicts
# noise learns the score, without ever being shown a density.
#
# ![The contours of a density with two peaks. Arrows show the score, which crosses the contours at right angles and
# points uphill.](attachment:score.png)
#
# Try it where all is known. Let the data be one Gaussian on a line. Then $x_t$ is Gaussian too. Find its mean and
# variance, then its score, and from that the best guess.
#
# ### Exercise: `best_noise_guess` (2 points)

# %% tags=["formula"]
def best_noise_guess(x: float, alpha_bar: float, mean: float, var: float) -> float:
    """The expected noise given that x_t = x, when the clean data are Gaussian with this mean and variance."""
    # BEGIN SOLUTION
    return np.sqrt(1 - alpha_bar) * (x - np.sqrt(alpha_bar) * mean) / (alpha_bar * var + 1 - alpha_bar)
    # END SOLUTION


# %% [markdown]
# ## One step back
#
# Where was $x_t$ a step ago? The argument above works for a single step too, with $x_{t-1}$ as the clean example and
# $1 - \beta_t$ in the place of $\bar\alpha_t$. Solving it for the mean of $x_{t-1}$ gives
#
# $$\mu = \frac{x_t + \beta_t\, \nabla \log q(x_t)}{\sqrt{1 - \beta_t}}.$$
#
# In words: go a little uphill, and undo the shrinking. When $\beta_t$ is small, $x_{t-1}$ is nearly Gaussian about
# $\mu$, with a variance near $\beta_t$ in each entry. So the **reverse step** draws from that Gaussian, with the score
# that the network's guess implies.
#
# ### Exercise: `reverse_step` (3 points)

# %%
def reverse_step(x: np.ndarray, predicted: np.ndarray, beta: float, alpha_bar: float, noise: np.ndarray) -> np.ndarray:
    """A draw of x_(t-1), of shape (N, D): the mean mu, plus `noise` scaled to have the variance beta.

    x: (N, D), at step t   predicted: (N, D), the network's guess   noise: (N, D), fresh   N or D may be 1.
    beta and alpha_bar are those of step t. They are single numbers between 0 and 1.
    Example: x = [[2]], predicted = [[1]], beta = 0.36, alpha_bar = 0.19 and noise = [[0]] give [[2]].
    """
    # BEGIN SOLUTION
    score = -predicted / np.sqrt(1 - alpha_bar)
    return (x + beta * score) / np.sqrt(1 - beta) + np.sqrt(beta) * noise
    # END SOLUTION


# %%
with check("reverse_step"):
    x, predicted = np.array([[2.0, 4, 0]]), np.array([[1.0, -2, 3]])
    expect(reverse_step(x, predicted, 0.36, 0.19, np.zeros((1, 3))), [[2, 6, -1.5]], "with no fresh noise")
    expect(reverse_step(x, predicted, 0.36, 0.19, np.array([[1.0, -1, 2]])), [[2.6, 5.4, -0.3]])


# %% [markdown]
# ## The loss is a KL divergence
#
# The reverse steps make a model with the latent variables $x_1, \ldots, x_T$. As for a variational autoencoder, its
# log-likelihood has a lower bound. Apart from a term at each end, the bound subtracts one KL divergence for each step:
# $\mathrm{KL}(q \,\Vert\, p)$, where $p$ is our reverse step and $q(x_{t-1} \mid x_t, x_0)$ is the step of someone who
# knows the clean example.
#
# That informed step is exactly Gaussian. By Bayes' rule it is proportional to
# $q(x_t \mid x_{t-1})\, q(x_{t-1} \mid x_0)$. Write out both exponents in one dimension, and collect the terms in
# $x_{t-1}^2$. A Gaussian of variance $v$ has the coefficient $-1 / (2v)$ there.
#
# ### Exercise: `informed_variance` (2 points)

# %% tags=["formula"]
def informed_variance(beta: float, alpha_bar_before: float) -> float:
    """The variance of x_(t-1), given x_t and x_0. `beta` is that of step t, and `alpha_bar_before` that of step t - 1."""
    # BEGIN SOLUTION
    return 1 / ((1 - beta) / beta + 1 / (1 - alpha_bar_before))
    # END SOLUTION


# %% [markdown]
# The informed step's mean is your $\mu$ again, with the true $\epsilon$ in the place of $\hat\epsilon$. Neither
# variance depends on the network. So, up to a constant, the KL divergence is the squared distance between the two
# means, divided by twice the variance of *our* step, $\beta_t$. Subtract the means, and you will find a multiple of
# $\lVert \hat\epsilon - \epsilon \rVert^2$. Our loss is thus the sum of these divergences, reweighted so that every
# step has the same multiple.
#
# ### Exercise: `kl_weight` (2 points)

# %% tags=["formula"]
def kl_weight(beta: float, alpha_bar: float) -> float:
    """The number that multiplies the squared error of the noise in the KL divergence. Both arguments are those of step t."""
    # BEGIN SOLUTION
    return beta / (2 * (1 - beta) * (1 - alpha_bar))
    # END SOLUTION


# %% [markdown]
# ## Sampling
#
# Start from pure noise as $x_T$, and take the reverse steps $T, T - 1, \ldots, 1$. Ask the network afresh each time.
# Step 1 gives just its mean, since no later step could clean up any noise that it added.
#
# ### Exercise: `sample` (4 points)

# %%
def sample(predict, x: np.ndarray, betas: np.ndarray, noises: np.ndarray) -> np.ndarray:
    """The whole path x_T, ..., x_1, x_0, in that order, of shape (T + 1, N, D).

    predict(x, alpha_bar) gives the guessed noise, (N, D), for a batch at step t and that step's single alpha bar.
    x: (N, D), the start   betas: (T,)   noises: (T, N, D)   T may be 1.
    Step t adds noises[t - 1], but the last step, t = 1, adds none. So noises[0] is not used.
    Example: if predict gives zeros, x = [[4]] and betas = [0.36] give [[[4]], [[5]]].
    """
    # BEGIN SOLUTION
    path, levels = [x], alpha_bars(betas)
    for i in reversed(range(len(betas))):
        noise = noises[i] if i else np.zeros(x.shape)
        path.append(reverse_step(path[-1], predict(path[-1], levels[i]), betas[i], levels[i], noise))
    return np.array(path)
    # END SOLUTION


# %%
with check("sample"):
    noises = np.array([[[7.0, 7]], [[1, -1]], [[0.5, 2]]])
    path = sample(lambda x, alpha_bar: alpha_bar * x, np.array([[4.0, -2]]), np.array([0.1, 0.2, 0.36]), noises)
    expect(path, [[[4.0, -2.0]], [[4.170438, -0.735219]], [[3.841026, -1.045519]], [[2.896489, -0.788418]]], atol=1e-5)


# %% [markdown]
# ## Guidance
#
# To ask for a class $y$, give the network the label as another input. Hide the label in some of its training, and one
# network learns two scores: that of $q(x)$, and that of $q(x \mid y)$. Bayes' rule connects them:
#
# $$\nabla \log q(y \mid x) = \nabla \log q(x \mid y) - \nabla \log q(x).$$
#
# **Classifier-free guidance** follows the score of $q(x)\, q(y \mid x)^w$, for a **strength** $w$ that we choose. Take
# the log, and write its gradient with the two scores. Each is the same multiple of a guessed noise, so the guesses
# combine just as the scores do.
#
# ### Exercise: `guided_noise` (1 point)

# %%
def guided_noise(unlabelled: np.ndarray, labelled: np.ndarray, strength: float) -> np.ndarray:
    """The guess to use in the reverse step, of shape (N, D).

    unlabelled, labelled: (N, D), the network's guesses without and with the label   strength: w, which may be above 1
    Example: unlabelled = [[1]], labelled = [[3]] and a strength of 2 give [[5]].
    """
    # BEGIN SOLUTION
    return unlabelled + strength * (labelled - unlabelled)
    # END SOLUTION


# %%
with check("guided_noise"):
    expect(guided_noise(np.array([[1.0, 4]]), np.array([[3.0, 2]]), 2.5), [[6, -1]])


# %% [markdown]
# ## Experiment: two moons out of noise
#
# The data lie near two half circles, labelled 0 and 1. A network with two hidden layers trains on your `add_noise` and
# `noise_loss`, by Adam, with a third of the labels hidden. Then your `sample` moves 500 points of pure noise, with no
# label. The lower row shows what `estimate_clean` makes of them on the way.
#
# Expect about 30% of the points to start within 0.2 of a moon, by chance, and over 90% to end there. It takes a few
# seconds.

# %%
def moon(angles, label):
    return (1 - 2 * np.reshape(label, (-1, 1))) * np.column_stack([1.4 * np.cos(angles) - 0.7, 1.4 * np.sin(angles) - 0.35])


def layers(x, alpha_bar, label):
    """The input of each layer, with a 1 for its bias, and then the guess. The label 2 means that it is hidden."""
    level = np.sqrt(1 - alpha_bar) * np.ones(len(x))
    H, inputs = np.column_stack([x, np.sin(2 * x), np.cos(2 * x), level, np.eye(3)[label * np.ones(len(x), int)]]), []
    for W in weights:
        inputs.append(np.column_stack([np.maximum(H, 0) if inputs else H, np.ones(len(x))]))
        H = inputs[-1] @ W
    # With much noise, x itself is nearly the answer. The layers learn only a correction to that.
    return inputs, level[:, None] * x + np.sqrt(1 - level[:, None] ** 2) * H


rng, betas = np.random.default_rng(0), np.linspace(0.02, 0.35, 100) ** 2
levels = np.asarray(alpha_bars(betas))
weights = [rng.normal(size=(rows + 1, columns)) / np.sqrt(rows) for rows, columns in [(10, 64), (64, 64), (64, 2)]]
means, squares, losses = [0, 0, 0], [0, 0, 0], []
for step, rate in enumerate(np.linspace(0.01, 0, 3000), start=1):
    labels, noise, alpha_bar = rng.integers(2, size=192), rng.normal(size=(192, 2)), rng.choice(levels, size=192)
    clean = moon(rng.uniform(0, np.pi, size=192), labels) + rng.normal(0, 0.05, size=(192, 2))
    inputs, predicted = layers(add_noise(clean, noise, alpha_bar), alpha_bar, np.where(rng.random(192) < 1 / 3, 2, labels))
    loss, back = map(np.asarray, noise_loss(predicted, noise))
    losses.append(loss)
    back = back * np.sqrt(alpha_bar)[:, None]
    for i in (2, 1, 0):
        gradient, back = inputs[i].T @ back, (back @ weights[i].T * (inputs[i] > 0))[:, :-1]
        means[i], squares[i] = 0.9 * means[i] + 0.1 * gradient, 0.99 * squares[i] + 0.01 * gradient**2
        weights[i] -= rate * means[i] / (1 - 0.9**step) / (np.sqrt(squares[i] / (1 - 0.99**step)) + 1e-8)
print(f"The loss ends near {np.mean(losses[-200:]):.2f}. Always guessing 0 would give 2.")

arcs = np.array([moon(np.linspace(0, np.pi, 200), label) for label in (0, 1)])
near = lambda x: np.linalg.norm(x[:, None, None] - arcs, axis=3).min(axis=2) < 0.2  # For each point and each moon.
start, noises = rng.normal(size=(500, 2)), rng.normal(size=(100, 500, 2))
path = np.asarray(sample(lambda x, alpha_bar: layers(x, alpha_bar, 2)[1], start, betas, noises))


def show(ax, x, title, color="C0"):
    ax.plot(*arcs.T, color="black", linewidth=0.6)
    ax.scatter(*x.T, s=4, color=color)
    ax.set(xlim=(-2.8, 2.8), ylim=(-2.1, 2.1), xticks=[], yticks=[], aspect="equal", title=title)


fig, panels = plt.subplots(2, 5, figsize=(11, 3.6), layout="constrained")
estimates = {}
for (above, below), t in zip(panels.T, [100, 50, 30, 15, 1]):
    x = path[100 - t]
    estimates[t] = np.asarray(estimate_clean(x, layers(x, levels[t - 1], 2)[1], np.full(500, levels[t - 1])))
    show(above, x, f"t = {t}: {near(x).any(axis=1).mean():.0%} near")
    show(below, estimates[t], "", "C1")
panels[0, 0].set(ylabel="samples")
panels[1, 0].set(ylabel="clean estimates")
plt.show()

# %% [markdown]
# ### Question 1 (2 points)
#
# At $t = 100$ the clean estimates huddle in the middle, and show no moons. Explain why a perfect network would do
# the same. Why can even its loss not be 0?

# %% [markdown] tags=["written:why_not_one_jump", "points:2"]
# The best guess is $\mathbb E[\epsilon \mid x_t]$, and `estimate_clean` is linear in the guess, so it gives
# $\mathbb E[x_0 \mid x_t]$. At $t = 100$, $x_t$ says almost nothing about $x_0$, so this is close to the mean of all
# the data. A mean of points on the moons need not lie on one. The loss cannot be 0 because many pairs $(x_0, \epsilon)$
# give the same $x_t$, and one guess has to serve for all. The variance of $\epsilon$ given $x_t$ remains.
#
# **Marking guide.**
#
# - 0.5 points: under a squared error, the estimate is the conditional mean of $x_0$.
# - 0.5 points: $x_t$ says almost nothing about $x_0$, so that is near the mean of the data.
# - 1 point: $x_t$ does not determine the noise, so its conditional variance is left.
#
# "The network is too small" earns nothing.

# %% [markdown]
# ## Experiment: asking for one moon
#
# Now we ask for the upper moon, from the same noise, at three strengths. Expect about half of the samples on it at
# $w = 0$, and over 90% at the others. At $w = 4$, watch its right-hand tip.

# %%
fig, panels = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
guided = {}
for ax, strength in zip(panels, [0, 1, 4]):
    predict = lambda x, a, w=strength: np.asarray(guided_noise(layers(x, a, 2)[1], layers(x, a, 0)[1], w))
    guided[strength] = np.asarray(sample(predict, start, betas, noises))[-1]
    show(ax, guided[strength], f"w = {strength}: {near(guided[strength])[:, 0].mean():.0%} on the upper moon")
plt.show()

# %% [markdown]
# ### Question 2 (2 points)
#
# Which strength draws from the true distribution of the class, if the network is perfect? Show it. At $w = 4$ the
# right-hand tip loses its samples, though it belongs to the class as much as the rest does. Why that part?

# %% [markdown] tags=["written:what_guidance_costs", "points:2"]
# At $w = 1$ we follow the score of $q(x)\, q(y \mid x) = q(x \mid y)\, q(y)$, and the constant $q(y)$ has no gradient.
# So that strength draws from the class. The right-hand tip reaches into the other moon. Noisy points there could have
# come from either class, so $q(y \mid x)$ is well below 1, and its fourth power is tiny. The samples are pushed to
# where the class is unmistakable, and variety is lost.
#
# **Marking guide.**
#
# - 1 point: $w = 1$, by Bayes' rule, or because the guided guess is then the labelled one. Give half with no reason.
# - 0.5 points: the other moon is near, so the class of a *noisy* point is uncertain there.
# - 0.5 points: the power of $q(y \mid x)$ punishes that uncertainty.

# %% [markdown]
# ## Further reading
#
# - Ho, Jain and Abbeel, "Denoising Diffusion Probabilistic Models" (2020): the loss, the bound and this sampler.
# - Song and Ermon, "Generative Modeling by Estimating Gradients of the Data Distribution" (2019): the view from the
#   score.
# - Ho and Salimans, "Classifier-Free Diffusion Guidance" (2022). Their $w$ is ours minus 1.

# %% [markdown]
# # Training a network
#
# Backpropagation gives a gradient. Between that and a trained network lies a loop, and a few tools that nearly every such
# loop uses. Here you write them all. By the end you will be able to
#
# - feed an optimiser with minibatches, and explain what momentum and Adam add to plain descent;
# - write dropout and batch normalisation, and say how each behaves at test time;
# - write the training loop itself, and stop it before the network overfits.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given. So write `w = w - step`,
# and not `w -= step`.
#
# **Notation.** `X` has shape `(N, D)`, with one example in each row. $w$ holds the parameters, $g$ is a gradient of the
# same shape, and $\eta$ (`lr`) is the learning rate. `dX` is the gradient of the loss with respect to `X`.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## Minibatches
#
# The loss is a mean over the examples, and so is its gradient. The mean over a random **minibatch** of them is an unbiased
# estimate of it. Its noise falls only with the square root of the batch's size: 100 times the work buys 10 times the
# accuracy. So many rough steps beat a few exact ones. This is **stochastic gradient descent**.
#
# An **epoch** is one pass over the data. We shuffle the indices, and cut them into batches. Seven examples in batches of
# three might give $(4, 0, 6)$, $(2, 5, 1)$ and $(3)$. The next epoch shuffles again.
#
# ### Exercise: `minibatches` (2 points)

# %%
def minibatches(n: int, size: int, rng: np.random.Generator) -> list:
    """A list of integer arrays that together hold each index from 0 to n - 1 once, shuffled by `rng`.

    Any two indices can share a batch. Each batch has `size` indices, except that a remainder makes a shorter last batch.
    No batch is empty, and `size` may exceed n.
    Example: n = 7 and size = 3 might give [[4, 0, 6], [2, 5, 1], [3]].
    """
    # BEGIN SOLUTION
    order = rng.permutation(n)
    return [order[start : start + size] for start in range(0, n, size)]
    # END SOLUTION


# %%
with check("minibatches"):
    batches = minibatches(23, 10, np.random.default_rng(0))
    expect([len(batch) for batch in batches], [10, 10, 3], "the sizes")
    expect(np.sort(np.concatenate(batches)), np.arange(23), "all the indices, sorted")
    expect([len(batch) for batch in minibatches(6, 3, np.random.default_rng(0))], [3, 3], "the sizes, with no remainder")
    expect(list(minibatches(23, 10, np.random.default_rng(0))[0]), list(batches[0]), "with the same seed again")
    firsts = {frozenset(minibatches(23, 10, np.random.default_rng(seed))[0]) for seed in range(8)}
    expect(len(firsts) > 3, True, "whether other seeds put other indices together")


# %% [markdown]
# ## Momentum
#
# In a narrow valley, the gradient points mostly at the opposite wall. A step small enough to be safe across the valley
# makes little progress along it. **Momentum** keeps a **velocity** $u$, a fading sum of past gradients, and steps along that:
#
# $$u \leftarrow \beta u + g, \qquad \text{then} \quad w \leftarrow w - \eta u.$$
#
# Take $\beta = 0.9$, and start from $u = 0$. Along the valley the gradients $1, 1, 1$ give the velocities $1, 1.9, 2.71$.
# Across it the gradients $1, -1, 1$ give $1, -0.1, 0.91$. What agrees adds up, and what alternates does not.
# So the gain is speed along the valley. Momentum still swings across it, since a velocity takes time to turn round.
#
# ![Two paths of equally many steps down a narrow valley. Plain descent zigzags and covers half the way. Momentum swings
# across the valley too, but nearly reaches its lowest point.](attachment:valley.png)
#
# ### Exercise: `momentum_step` (2 points)

# %%
def momentum_step(w: np.ndarray, velocity: np.ndarray, gradient: np.ndarray, lr: float, beta: float = 0.9) -> tuple:
    """The new pair (w, velocity) after one step with momentum.

    The three arrays have one shape, which may be a matrix. beta may be 0.
    Example: w = [5], velocity = [1], gradient = [1] and lr = 0.1 give ([4.81], [1.9]).
    """
    # BEGIN SOLUTION
    velocity = beta * velocity + gradient
    return w - lr * velocity, velocity
    # END SOLUTION


# %%
with check("momentum_step"):
    expect(momentum_step(np.array([5.0, 2.0]), np.array([1.0, 1.0]), np.array([1.0, -1.0]), 0.1), ([4.81, 2.01], [1.9, -0.1]))
    expect(momentum_step(np.array([5.0]), np.array([1.0]), np.array([2.0]), 0.1, beta=0.5), ([4.75], [2.5]), "with beta = 0.5")


# %% [markdown]
# On a long, even slope the gradient stays the same, and the velocity settles where an update leaves it unchanged. Find how
# far each step then goes. It tells you how to adjust $\eta$ when you change $\beta$.
#
# ### Exercise: `settled_step` (1 point)

# %% tags=["formula"]
def settled_step(g: float, lr: float, beta: float) -> float:
    """The distance that w moves in one step once the velocity has settled, under a constant gradient g > 0."""
    # BEGIN SOLUTION
    return lr * g / (1 - beta)
    # END SOLUTION


# %% [markdown]
# ## Adam
#
# One learning rate seldom suits every parameter, since their gradients differ in size. **Adam** divides each by its own
# typical size. It keeps running averages of the gradient and of its square, entry by entry:
#
# $$m \leftarrow \beta_1 m + (1 - \beta_1)\, g, \qquad v \leftarrow \beta_2 v + (1 - \beta_2)\, g^2.$$
#
# Both start at 0, so at first they are too small. With $\beta_1 = 0.9$ and a constant gradient of 2, $m$ is 0.2 after one
# step and 0.38 after two. Those are only 10% and 19% of what it should estimate. Unroll the update for a constant
# gradient, and sum the geometric series, to find that share after any number of steps.
#
# ### Exercise: `warm_share` (2 points)

# %% tags=["formula"]
def warm_share(beta: float, step: int) -> float:
    """The running average divided by g, after `step` updates from 0 with the factor beta and a constant g."""
    # BEGIN SOLUTION
    return 1 - beta**step
    # END SOLUTION


# %% [markdown]
# Divide each new average by its own share, and call the results $\hat m$ and $\hat v$. This is the **bias correction**. Then
#
# $$w \leftarrow w - \eta\, \frac{\hat m}{\sqrt{\hat v} + \varepsilon}.$$
#
# The tiny $\varepsilon$ prevents $0 / 0$. At the first step $\hat m = g$ and $\hat v = g^2$, so each parameter moves by
# about $\eta$. The corrected values serve this step only. Carry $m$ and $v$ on uncorrected.
#
# ### Exercise: `adam_step` (4 points)

# %%
def adam_step(
    w: np.ndarray,
    m: np.ndarray,
    v: np.ndarray,
    gradient: np.ndarray,
    step: int,
    lr: float = 1e-3,
    beta1: float = 0.9,
    beta2: float = 0.999,
    eps: float = 1e-8,
) -> tuple:
    """The new triple (w, m, v) after one step of Adam. m and v come in and go out uncorrected.

    `step` is this step's number, counting from 1. The four arrays have one shape, which may be a matrix.
    A gradient may be tiny or 0, so it matters that eps is added outside the root.
    Example: w = [5], m = v = [0], gradient = [2], step = 1 and lr = 0.1 give ([4.9], [0.2], [0.004]).
    """
    # BEGIN SOLUTION
    m = beta1 * m + (1 - beta1) * gradient
    v = beta2 * v + (1 - beta2) * gradient**2
    return w - lr * (m / (1 - beta1**step)) / (np.sqrt(v / (1 - beta2**step)) + eps), m, v
    # END SOLUTION


# %%
with check("adam_step"):
    first = adam_step(np.array([5.0, 1.0]), np.zeros(2), np.zeros(2), np.array([2.0, -30.0]), 1, lr=0.1)
    expect(first, ([4.9, 1.1], [0.2, -3], [0.004, 0.9]), "the first step")
    second = adam_step(np.array([4.9]), np.array([0.2]), np.array([0.004]), np.array([-1.0]), 2, lr=0.1)
    expect(second, ([4.8733663], [0.08], [0.004996]), "the second step")
    other = adam_step(np.array([4.9]), np.array([0.2]), np.array([1.0]), np.array([-1.0]), 2, lr=0.1, beta1=0.5, beta2=0.8)
    expect(other, ([4.932], [-0.4], [1]), "with other betas")

# %% [markdown]
# ## Experiment: three optimisers in a valley
#
# The loss is $\frac12 (w_1^2 + 100\, w_2^2)$. Plain descent diverges for any $\eta$ above 0.02, so it and momentum get 0.019,
# with $\beta = 0.7$ for momentum. Adam's $\eta$ is a distance, and it gets 0.3. Expect all three to swing across the valley
# at first, and compare how far along it they are after 30 steps. Each experiment should take a second or two.

# %%
curvature, valley_paths, valley_losses = np.array([1.0, 100.0]), {}, {}
fig, panels = plt.subplot_mosaic([[name, "loss"] for name in ("plain", "momentum", "Adam")], figsize=(10, 5), layout="constrained")
for name, style, color in [("plain", ":", "C0"), ("momentum", "-", "C1"), ("Adam", "--", "C3")]:
    state, path = [np.array([-5.0, 1.0]), np.zeros(2), np.zeros(2)], []
    for step in range(1, 151):
        path.append(state[0])
        if name == "Adam":
            state = np.asarray(adam_step(*state, curvature * state[0], step, lr=0.3))
        else:
            state = np.asarray(momentum_step(*state[:2], curvature * state[0], 0.019, beta=0.7 * (name == "momentum")))
    valley_paths[name] = np.array(path)
    valley_losses[name] = valley_paths[name] ** 2 @ curvature / 2
    panels[name].plot(*valley_paths[name][:31].T, ".-", color=color, linewidth=1)
    panels[name].plot(0, 0, "k*")
    panels[name].set(xlim=(-5.3, 1.8), ylim=(-1.2, 1.2), ylabel="$w_2$", title=f"{name}: the first 30 steps")
    panels["loss"].semilogy(valley_losses[name], style, color=color, label=name)
panels["Adam"].set(xlabel="$w_1$")
panels["loss"].set(xlabel="step", ylabel="loss", title="The losses")
panels["loss"].legend()
plt.show()


# %% [markdown]
# Plain descent crosses the valley at every step, and creeps along it. Momentum's swings fade a little sooner here, and it
# gets much further. But more momentum is not always better. Its swings shrink by a factor of about $\sqrt\beta$ in a step, so
# with $\beta = 0.9$ they outlast those of plain descent. Try it. Adam's $m$ is a kind of velocity too, which is why it
# overshoots the lowest point.
#
# ### Question 1 (2 points)
#
# Suppose that we multiply this loss by 1000 and keep the learning rates. What happens to each of the three paths, and why?

# %% [markdown] tags=["written:loss_rescaled", "points:2"]
# Every gradient grows by 1000. For plain descent and momentum, that is the same as a learning rate of 19, far past the
# limit, so each step overshoots by more than the last and both diverge. In Adam, $\hat m$ and $\sqrt{\hat v}$ both grow by
# 1000. Their ratio is unchanged apart from $\varepsilon$, and so is the path.
#
# **Marking guide.**
#
# - 1 point: plain descent and momentum take steps in proportion to the gradient, and diverge.
# - 1 point: Adam's path stays the same, because the factor cancels between $\hat m$ and $\sqrt{\hat v}$.

# %% [markdown]
# ## Dropout
#
# A large network can memorise its training set, through units that only work in exact combination. **Dropout** breaks
# those up. In each training step, it sets each entry of a layer's output to 0, independently, with the probability `rate`.
#
# ![A layer of five units, twice. In a training step two of them are dropped, along with their connections. At test time
# all five are used.](attachment:dropout.png)
#
# At test time nothing is dropped, and the next layer should see values of the size that it was trained on. So in training
# we scale the survivors up, by the factor that keeps each entry's *expected* value as it was. This is **inverted** dropout.
# At a rate of 0.2, an entry of 4 becomes 0 one time in five, and 5 otherwise. The backward pass must drop the same entries,
# so we return the mask too.
#
# ### Exercise: `dropout` (3 points)

# %%
def dropout(X: np.ndarray, rate: float, rng: np.random.Generator) -> tuple:
    """The pair (out, mask) of inverted dropout, each with the shape of X. All the randomness comes from `rng`.

    mask is 0 or False where an entry is dropped. Elsewhere it is 1 or True, or, if you prefer, the scale factor.
    0 <= rate < 1, so the rate may be 0. X may have any shape, and may hold zeros or integers.
    Example: X = [[4, 8, 2]] and rate = 0.2 might give ([[5, 0, 2.5]], [[True, False, True]]).
    """
    # BEGIN SOLUTION
    mask = rng.random(X.shape) >= rate
    return X * mask / (1 - rate), mask
    # END SOLUTION


# %%
with check("dropout"):
    out, mask = dropout(np.full((200, 50), 4.0), 0.2, np.random.default_rng(0))
    kept = np.asarray(mask) != 0
    expect(kept.shape, (200, 50), "the mask's shape")
    expect(round(float(kept.mean()), 1), 0.8, "the share that is kept")
    expect(out, 5 * kept, "the output, given your mask")
    expect(bool((kept != kept[0]).any()), True, "whether the rows have different masks")
    expect(bool(np.any(dropout(np.zeros((20, 5)), 0.2, np.random.default_rng(0))[1])), True, "whether a 0 can be kept")


# %% [markdown]
# The mean is unchanged, so what dropout adds is noise. How much? An entry $x$ has two possible outcomes. Find the expected
# square, and subtract the square of the mean.
#
# ### Exercise: `dropout_variance` (2 points)

# %% tags=["formula"]
def dropout_variance(x: float, rate: float) -> float:
    """The variance of what inverted dropout makes of one fixed entry x."""
    # BEGIN SOLUTION
    return x**2 * rate / (1 - rate)
    # END SOLUTION


# %% [markdown]
# ## Batch normalisation
#
# Deep networks often train faster, and bear larger learning rates, with **batch normalisation**. Why is disputed. Its
# inventors blamed activations that drift as the early layers learn, but later experiments found that it helps even when
# such drift is put back. It standardises each feature over the examples of the batch. Then it gives the feature a
# learned scale $\gamma$ and shift $\beta$ (which has nothing to do with momentum's). For one column,
#
# $$\mu = \frac1N \sum_n x_n, \qquad s = \sqrt{\frac1N \sum_n (x_n - \mu)^2 + \varepsilon}, \qquad
# \hat x_n = \frac{x_n - \mu}{s}, \qquad y_n = \gamma \hat x_n + \beta.$$
#
# The column $(1, 5)$ has $\mu = 3$ and $s \approx 2$, so $\hat x \approx (-1, 1)$. With $\gamma = 3$ and $\beta = 10$ it becomes
# about $(7, 13)$. At test time there may be no batch, so running averages of the training batches' means and variances take
# their place. You write the training version.
#
# ### Exercise: `batch_norm` (2 points)

# %%
def batch_norm(X: np.ndarray, gamma: np.ndarray, beta: np.ndarray, eps: float = 1e-5) -> np.ndarray:
    """Each column of X standardised over the batch, then scaled and shifted, of shape (N, D).

    X: (N, D)   gamma, beta: (D,)   N or D may be 1.
    A column may be constant or have a tiny spread, so it matters that eps is added inside the root.
    Example: X = [[1], [5]], gamma = [3] and beta = [10] give about [[7], [13]].
    """
    # BEGIN SOLUTION
    return gamma * (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0) + eps) + beta
    # END SOLUTION


# %%
with check("batch_norm"):
    X = np.array([[1.0, 10.0], [2.0, 40.0], [6.0, 10.0]])
    expected = [[7.2225, -1.4142], [8.6113, 2.8284], [14.1662, -1.4142]]
    expect(batch_norm(X, np.array([3.0, 2.0]), np.array([10.0, 0.0])), expected, atol=1e-3)


# %% [markdown]
# Going backward, we are given `dout`, which holds each $\partial L / \partial y_n$. The gradients of $\gamma$ and $\beta$ follow
# at once from $y_n = \gamma \hat x_n + \beta$, summed over the examples that share them. The gradient of $x_n$ takes more care,
# because $x_n$ reaches *every* output of its column, along three paths.
#
# ![The input x reaches the standardised value directly, through the mean, and through the deviation s. The mean also
# enters the deviation. One more arrow leads to the output.](attachment:batch_norm.png)
#
# Write $h_i = \partial L / \partial \hat x_i = \gamma\, \partial L / \partial y_i$. The chain rule adds up the paths:
#
# $$\frac{\partial L}{\partial x_n} = \frac{h_n}{s}
# + \Big( \sum_i h_i \frac{\partial \hat x_i}{\partial \mu} \Big) \frac{\partial \mu}{\partial x_n}
# + \Big( \sum_i h_i \frac{\partial \hat x_i}{\partial s} \Big) \frac{\partial s}{\partial x_n}.$$
#
# The hardest factor is $\partial s / \partial x_n = \hat x_n / N$. (The grey arrow opens a fourth path, but it adds
# nothing. Moving $\mu$ does not change $s$ to first order, because the $x_i - \mu$ add up to 0.) Find the other three.
# To test your result, note that adding a constant to a column changes no output, so each column of `dX` must add up to
# 0.
#
# ### Exercise: `batch_norm_backward` (4 points)

# %%
def batch_norm_backward(dout: np.ndarray, X: np.ndarray, gamma: np.ndarray, eps: float = 1e-5) -> tuple:
    """The triple (dX, dgamma, dbeta), of shapes (N, D), (D,) and (D,), where dout: (N, D) is the output's gradient.

    N or D may be 1. A column may be constant or have a tiny spread.
    Example: with dout all ones, dX and dgamma are 0, and each entry of dbeta is N.
    """
    # BEGIN SOLUTION
    spread = np.sqrt(X.var(axis=0) + eps)
    standard = (X - X.mean(axis=0)) / spread
    dX = gamma / spread * (dout - dout.mean(axis=0) - standard * np.mean(dout * standard, axis=0))
    return dX, np.sum(dout * standard, axis=0), dout.sum(axis=0)
    # END SOLUTION


# %%
with check("batch_norm_backward"):
    X, dout = np.array([[1.0, 10.0], [2.0, 40.0], [6.0, 10.0]]), np.array([[1.0, 2.0], [0.0, -1.0], [3.0, 0.0]])
    dX, dgamma, dbeta = batch_norm_backward(dout, X, np.array([3.0, 2.0]))
    expect(dbeta, [4, 1], "dbeta")
    expect(dgamma, [3.2404, -2.8284], "dgamma", atol=1e-3)
    expect(dX, [[0.9258, 0.1414], [-1.1573, 0], [0.2315, -0.1414]], "dX", atol=1e-3)


# %% [markdown]
# ## The loop, and when to stop it
#
# The training loss goes on falling, but the loss on held-out **validation** examples often turns back up. **Early stopping**
# measures it after every epoch, and remembers the best parameters so far. One bad epoch may be noise, so we give up only
# after `patience` epochs in a row without a new best.
#
# | after epoch | 0 (the start) | 1 | 2 | 3 | 4 | 5 |
# |---|---|---|---|---|---|---|
# | validation loss | 2.3 | 0.9 | 1.0 | 0.7 | 0.8 | 0.75 |
# | epochs since the best | 0 | 0 | 1 | 0 | 1 | 2 |
#
# With a patience of 2 we stop after epoch 5, and return the parameters from epoch 3. Epoch 5 improved on epoch 4, but not on
# the best.
#
# Your loop need know nothing about the model. It gets the parameters as one vector, and two functions to call. Adam's
# averages and its count of steps run on from one epoch to the next.
#
# ### Exercise: `train` (5 points)

# %%
def train(w, gradient, validation_loss, n, batch_size, epochs, lr, patience, rng) -> np.ndarray:
    """The parameters with the least validation loss, among the starting w: (P,) and those at the end of each epoch.

    gradient(w, batch) gives the gradient, of shape (P,), on the training examples with the indices in `batch`.
    validation_loss(w) gives one number.
    Each epoch draws new `minibatches` of the n examples from rng, and takes one `adam_step` on each, with this lr and
    the other defaults. The last batch may be short.
    Stop after `epochs` epochs, or after `patience` epochs in a row that set no new best. An equal loss is no new best.
    If no epoch improves on the start, return the starting w.
    """
    # BEGIN SOLUTION
    m = v = np.zeros(len(w))
    best, least, step, waited = w, validation_loss(w), 0, 0
    for _ in range(epochs):
        for batch in minibatches(n, batch_size, rng):
            step += 1
            w, m, v = adam_step(w, m, v, gradient(w, batch), step, lr)
        loss = validation_loss(w)
        waited += 1
        if loss < least:
            best, least, waited = w, loss, 0
        if waited == patience:
            break
    return best
    # END SOLUTION


# %%
with check("train"):
    # With a constant gradient of -1, each step of Adam adds lr to w. Two steps of 0.5 make w count the epochs.
    downhill = np.zeros(1), lambda w, batch: -np.ones(1), lambda w: -w[0], 6, 3
    expect(train(*downhill, 3, 0.5, 2, np.random.default_rng(0)), [3], "w after three epochs, which are steps 1 to 6 of Adam")
    losses = [2.3, 0.9, 1.0, 0.7, 0.8, 0.75, 0.1, 0.05, 0.2]
    problem = np.zeros(1), lambda w, batch: -np.ones(1), lambda w: np.interp(np.round(w[0]), range(9), losses), 6, 3
    expect(train(*problem, 8, 0.5, 2, np.random.default_rng(0)), [3], "the best epoch, with a patience of 2")
    expect(train(*problem, 8, 0.5, 3, np.random.default_rng(0)), [7], "the best epoch, with a patience of 3")
    losses[0] = 0.5
    expect(train(*problem, 8, 0.5, 2, np.random.default_rng(0)), [0], "the best epoch, when the start is best")

# %% [markdown]
# ## Experiment: all of it together
#
# `digits.csv` holds real handwritten digits (`DATA.md` gives the source). The network below has a linear layer of 64
# units, your batch normalisation, a ReLU, your dropout, and a softmax over the ten digits. To make overfitting easy to
# see, we train on only 200 images, and replace about a quarter of their labels at random. The 300 validation labels are
# right. Expect dropout to slow the rise of the validation loss. Do not read much into the two least losses in the
# titles: from one draw of the random numbers to another, dropout may win by 0.1, or not at all.

# %%
table = np.random.default_rng(0).permutation(np.loadtxt("digits.csv", delimiter=",", skiprows=1))
images, digits = table[:500, :-1] / 16, table[:500, -1].astype(int)
rng = np.random.default_rng(1)
digits[:200] = np.where(rng.random(200) < 0.25, rng.integers(10, size=200), digits[:200])


def unpack(w):
    W1, W2, gamma, beta = np.split(w, np.cumsum([64 * 64, 64 * 10, 64]))
    return W1.reshape(64, 64), W2.reshape(64, 10), gamma, beta


def log_softmax(scores):
    return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)


def network_gradient(w, batch, rate):
    W1, W2, gamma, beta = unpack(w)
    linear = images[batch] @ W1
    hidden = np.asarray(dropout(np.maximum(batch_norm(linear, gamma, beta), 0), rate, rng)[0])
    dscores = (np.exp(log_softmax(hidden @ W2)) - np.eye(10)[digits[batch]]) / len(batch)
    dlinear, dgamma, dbeta = batch_norm_backward(dscores @ W2.T * (hidden > 0) / (1 - rate), linear, gamma)
    return np.concatenate([(images[batch].T @ dlinear).ravel(), (hidden.T @ dscores).ravel(), dgamma, dbeta])


def network_losses(w):
    """The training and the validation loss at test time: no dropout, and the training set's means and variances."""
    W1, W2, gamma, beta = unpack(np.asarray(w))
    linear = images @ W1
    standard = (linear - linear[:200].mean(axis=0)) / np.sqrt(linear[:200].var(axis=0) + 1e-5)
    each = -log_softmax(np.maximum(gamma * standard + beta, 0) @ W2)[np.arange(500), digits]
    return each[:200].mean(), each[200:].mean()


def fit(rate):
    curve = {}  # by parameters, so that measuring the same ones twice adds no epoch

    def validation_loss(w):
        return curve.setdefault(np.asarray(w).tobytes(), network_losses(w))[1]

    start = np.concatenate([np.random.default_rng(2).normal(scale=0.1, size=64 * 74), np.ones(64), np.zeros(64)])
    best = train(start, lambda w, batch: network_gradient(w, batch, rate), validation_loss, 200, 40, 80, 0.01, 30, rng)
    return np.array(list(curve.values())), network_losses(best)[1]


fits = [fit(0.0), fit(0.5)]
fig, panels = plt.subplots(1, 2, figsize=(10, 3.6), sharey=True, layout="constrained")
for ax, title, (curve, returned) in zip(panels, ["No dropout", "Dropout at 0.5"], fits):
    ax.plot(curve[:, 0], label="training")
    ax.plot(curve[:, 1], "--", label="validation")
    ax.axhline(returned, color="black", linestyle=":", label="what train returned")
    ax.set(xlabel="epoch", title=f"{title}: validation loss {returned:.2f}")
panels[0].set(ylabel="mean negative log-likelihood")
panels[0].legend()
plt.show()

# %% [markdown]
# ### Question 2 (3 points)
#
# Without dropout, why does the validation loss fall and then rise, while the training loss keeps falling? What does dropout
# change? And why should you not report the returned validation loss as the loss to expect on new digits?

# %% [markdown] tags=["written:reading_the_curves", "points:3"]
# The network first learns what many examples share, which carries over to new digits. After that, it can lower the training
# loss only by memorising single images, with their wrong labels, and that misleads it on similar images. Dropout's noise makes
# memorising harder, so the training loss falls more slowly, and the validation loss rises later and less. The returned loss
# is the least of many noisy measurements on one validation set, so it tends to be too low. A separate test set is needed.
#
# **Marking guide.**
#
# - 1 point: shared patterns are learned first, and later gains come from memorising the wrong labels.
# - 1 point: dropout slows the memorising, seen as a higher training loss and a smaller rise in the validation loss.
# - 1 point: the validation set chose the epoch, so its least loss is optimistic.

# %% [markdown]
# ## Further reading
#
# - Goodfellow, Bengio and Courville, *Deep Learning*: sections 7.8 on early stopping, 7.12 on dropout, 8.3.2 on momentum,
#   8.5.3 on Adam and 8.7.1 on batch normalisation.
# - Kingma and Ba (2015), *Adam: A Method for Stochastic Optimization*, where the method comes from.

# %% [markdown]
# # Autoencoders and contrastive learning
#
# Images are cheap and labels are dear. Can a network learn useful features before it has seen a single label? It can, if
# we make up a task whose answers are in the data. By the end you will be able to
#
# - train an autoencoder, and say how it relates to principal component analysis (PCA);
# - differentiate through a random sample, and use that to generate new digits;
# - compute a contrastive loss without overflow, and choose what a network learns to ignore;
# - tell transfer, multitask and meta-learning apart, and say when they help.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** `X` has shape `(N, D)`, with one example in each row. In code, `dW` means $\partial L / \partial W$, and
# has the shape of `W`. Every array holds floats, and any size may be 1. Logs are natural.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")

# %% [markdown]
# ## Representations
#
# An **encoder** maps an example $x$ to a **code** $z$ of $K$ numbers. **Representation learning** seeks codes that make
# later tasks easy, so that a task needs only a small last layer of its own, its **head**. There are three common ways to
# let a task with little data borrow from others.
#
# - In **transfer learning** we train the encoder on a task with plenty of data, and then reuse it, frozen or fine-tuned.
# - In **multitask learning** several tasks share one encoder at the same time. We minimise a weighted sum of their losses,
#   so their gradients add at the code.
# - In **meta-learning** the training examples are whole tasks. We train the encoder so that learning a new task from a
#   few examples will go well.
#
# ![Transfer trains an encoder on one task and gives it a new head. Multitask learning trains one encoder under several
# heads. Meta-learning draws one task after another, and judges the encoder by how well each is
# learned](attachment:sharing.png)
#
# All three help only if the tasks need similar features.
#
# ### Exercise: `which_is_meta_learning` (1 point)
#
# We want to read new alphabets from three examples of each letter, and have 50 other alphabets to train on. Which of
# these is meta-learning, with a loss that measures what we want?
#
# - **A.** Train one encoder under 50 heads, one for each alphabet, on the sum of their losses.
# - **B.** Train on the largest alphabet, and then fine-tune on the new one.
# - **C.** Again and again, draw an alphabet, fit a head to three examples of each letter, and update the encoder to lower
#   that head's error on further examples.
# - **D.** Again and again, draw an alphabet, fit a head to three examples of each letter, and update the encoder to lower
#   that head's error on those same examples.
# - **E.** Again and again, draw an alphabet, fit a head to three examples of each letter, and update the encoder to lower
#   that head's error on examples of another alphabet.

# %% tags=["choice"]
which_is_meta_learning = "C"


# %% [markdown]
# As a warm-up, build the layer from which our networks are made:
#
# $$Z_{nk} = \tanh A_{nk}, \qquad A_{nk} = \sum_d X_{nd} W_{dk} + b_k.$$
#
# ### Exercise: `tanh_layer` (1 point)

# %%
def tanh_layer(X: np.ndarray, W: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The layer's output Z, of shape (N, K).

    X: (N, D)   W: (D, K)   b: (K,)   Any size may be 1. The entries of A lie between -1000 and 1000.
    Example: X = [[1, 2]], W = [[4], [-2]] and b = [log 2] give [[tanh(log 2)]], which is [[0.6]].
    """
    # BEGIN SOLUTION
    return np.tanh(X @ W + b)
    # END SOLUTION


# %%
with check("tanh_layer"):
    X, W, b = np.array([[1.0, 0.0], [0.0, -1.0], [1.0, 1.0]]), np.log([[2, 3], [1 / 2, 4]]), np.log([1.5, 2 / 3])
    expect(tanh_layer(X, W, b), [[0.8, 0.6], [0.8, -35 / 37], [5 / 13, 63 / 65]])


# %% [markdown]
# Now go backwards from `dZ`, the gradient of some loss in $Z$. First find the gradient in $A$, using the slope of $\tanh$.
# Then add up every route to the loss: which entries of $A$ does $X_{nd}$ reach, and which do $W_{dk}$ and $b_k$ reach? If
# the loss is a mean, the $1/N$ is already inside `dZ`.
#
# ### Exercise: `tanh_layer_backward` (2 points)

# %%
def tanh_layer_backward(dZ: np.ndarray, X: np.ndarray, W: np.ndarray, b: np.ndarray) -> tuple:
    """The gradients (dX, dW, db) of `tanh_layer`, of shapes (N, D), (D, K) and (K,).

    dZ: (N, K), the gradient of the loss in the layer's output   X, W and b: as for `tanh_layer`
    Any size may be 1. The entries of A lie between -1000 and 1000.
    Example: in the example above the slope is 0.64, so dZ = [[25]] gives ([[64, -32]], [[16], [32]], [16]).
    """
    # BEGIN SOLUTION
    dA = dZ * (1 - tanh_layer(X, W, b) ** 2)
    return dA @ W.T, X.T @ dA, dA.sum(axis=0)
    # END SOLUTION


# %%
with check("tanh_layer_backward"):
    X, W, b = np.array([[1.0, 2.0], [3.0, 3.0], [-1.0, 1.0]]), np.array([[0.5, -1.0], [-1.0, 2.0]]), np.array([1.5, -3.0])
    dZ = np.array([[1.0, 2.0], [-1.0, 3.0], [2.0, -4.0]])
    expect(tanh_layer_backward(dZ, X, W, b), ([[-1.5, 3], [-3.5, 7], [5, -10]], [[-4, 15], [1, 9]], [2, 1]), "where A is 0")
    gradients = [[0.32, -0.64]], [[0.64, 0], [1.28, 0]], [0.64, 0]
    expect(tanh_layer_backward(np.array([[1.0, 0.0]]), X[:1], W, b + np.log(2)), gradients, "where A is log 2")


# %% [markdown]
# ## Autoencoders
#
# The first made-up task is to copy the input. An **autoencoder** follows the encoder with a **decoder**, which turns the
# code into a reconstruction $\hat x$. The loss is
#
# $$L = \frac1N \sum_n \tfrac12 \lVert x_n - \hat x_n \rVert^2.$$
#
# It is a sum over features and a mean over examples. Copying teaches nothing unless something makes it hard. Here that is
# a **bottleneck**, $K < D$. A **denoising** autoencoder instead corrupts the input and asks for the clean version.
#
# ### Exercise: `reconstruction_loss` (2 points)

# %%
def reconstruction_loss(X: np.ndarray, X_hat: np.ndarray) -> tuple:
    """The pair (loss, dX_hat): the loss L, one number, and its gradient in the reconstruction.

    X, X_hat and dX_hat: (N, D)   Any size may be 1. A row may be rebuilt exactly, or very badly.
    Example: X = [[1, 2]] and X_hat = [[4, -2]] give (12.5, [[3, -4]]).
    """
    # BEGIN SOLUTION
    errors = X_hat - X
    return np.sum(errors**2) / (2 * len(X)), errors / len(X)
    # END SOLUTION


# %%
with check("reconstruction_loss"):
    X, X_hat = np.array([[1.0, 2.0, 0.0], [0.0, -1.0, 3.0]]), np.array([[4.0, -2.0, 0.0], [1.0, -1.0, 2.0]])
    expect(reconstruction_loss(X, X_hat), (6.75, [[1.5, -2, 0], [0.5, 0, -0.5]]))


# %% [markdown]
# Our first autoencoder has a tanh code and a linear decoder, so that $\hat x$ can take any value:
#
# $$X \xrightarrow{\;W_1,\, b_1,\, \tanh\;} Z \xrightarrow{\;W_2,\, b_2\;} \hat X \longrightarrow L.$$
#
# Go forward, then visit the steps in reverse. $X$ is both the input and the target, but it is data, and needs no gradient.
#
# ### Exercise: `autoencoder_gradients` (4 points)

# %%
def autoencoder_gradients(W1: np.ndarray, b1: np.ndarray, W2: np.ndarray, b2: np.ndarray, X: np.ndarray) -> tuple:
    """The pair (loss, (dW1, db1, dW2, db2)) for the network above, with `reconstruction_loss` as its loss.

    W1: (D, K)   b1: (K,)   W2: (K, D)   b2: (D,)   X: (N, D)   W1 and W2 are separate parameters. Any size may be 1.
    Example: W1 = [[0]], b1 = [0], W2 = [[3]], b2 = [1] and X = [[2]] give the code 0 and the reconstruction 1,
    and so (0.5, ([[-6]], [-3], [[0]], [-1])).
    """
    # BEGIN SOLUTION
    Z = tanh_layer(X, W1, b1)
    loss, dX_hat = reconstruction_loss(X, Z @ W2 + b2)
    _, dW1, db1 = tanh_layer_backward(dX_hat @ W2.T, X, W1, b1)
    return loss, (dW1, db1, Z.T @ dX_hat, dX_hat.sum(axis=0))
    # END SOLUTION


# %%
with check("autoencoder_gradients"):
    # The two codes are 0.8 and 0.6.
    X, W1, b1 = np.array([[1.0, 0.0, 2.0], [0.0, 1.0, -1.0]]), np.log([[6], [4], [1]]), np.log([0.5])
    loss, grads = autoencoder_gradients(W1, b1, np.array([[5.0, -5.0, 2.5]]), np.array([-1.0, 2.0, 0.5]), X)
    expect(loss, 6.3125, "the loss")
    expect(grads[2:], ([[1.4, -1.4, 1.1]], [2, -2, 1.75]), "(dW2, db2)")
    expect(grads[:2], ([[3.825], [8.8], [-1.15]], [12.625]), "(dW1, db1)")


# %% [markdown]
# ## Variational autoencoders
#
# To generate a new example we would decode a new code, but which? A **variational autoencoder** (VAE) decides in advance
# that codes follow the prior $p(z) = \mathcal N(0, I)$, and that $p(x \mid z) = \mathcal N(\hat x(z), \beta I)$. Its
# encoder outputs a distribution $q(z \mid x)$: independent Gaussians, with means $\mu_k$ and log-variances
# $s_k = \log \sigma_k^2$.
#
# The likelihood $p(x) = \int p(x \mid z)\, p(z)\, dz$ asks how well *every* code explains $x$, which we cannot compute. The
# encoder's job is to guess which codes matter. Multiply and divide by $q$, and the integral becomes an expectation under
# $q$. The log is concave, so by Jensen's inequality the log of a mean is at least the mean of the logs:
#
# $$\log p(x) = \log \mathbb E_q \frac{p(x \mid z)\, p(z)}{q(z \mid x)}
# \ge \mathbb E_q \log p(x \mid z) - \mathrm{KL}\big(q(z \mid x) \,\|\, p(z)\big).$$
#
# This is the **evidence lower bound**. Multiply it by $-\beta$ and drop a constant, and we are left to minimise
#
# $$\mathbb E_q\, \tfrac12 \lVert x - \hat x(z) \rVert^2 + \beta\, \mathrm{KL}(q \,\|\, p).$$
#
# The first term wants codes that pin $x$ down. The second wants every example's codes to look like draws from the prior.
#
# We estimate the expectation with one sample, but cannot differentiate a random number generator. The
# **reparameterisation trick** draws noise $\varepsilon \sim \mathcal N(0, I)$ first, which involves no parameter. Then it
# stretches and shifts that noise to have the wanted mean and variance. Recall what multiplying by $c$ does to a variance.
#
# ![The encoder turns x into a mean and a log-variance. These and separately drawn noise make the code z, from which the
# decoder rebuilds x. The gradient flows back to the encoder, and none goes to the noise](attachment:variational.png)
#
# ### Exercise: `reparameterize` (1 point)

# %%
def reparameterize(mu: np.ndarray, log_var: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The sample Z that standard normal `noise` gives, for Gaussians with these means and log-variances.

    All have shape (N, K). Any size may be 1.
    log_var lies between -20 and 20, and any entry of an argument may be 0.
    Positive noise gives a sample above the mean. Draw no random numbers of your own.
    Example: mu = [[1]], log_var = [[log 9]] and noise = [[2]] give [[7]].
    """
    # BEGIN SOLUTION
    return mu + np.exp(log_var / 2) * noise
    # END SOLUTION


# %%
with check("reparameterize"):
    mu, log_var = np.array([[1.0, -2.0, 0.5], [0.0, 3.0, -1.0]]), np.log([[9, 4, 1], [0.25, 16, 4]])
    noise = np.array([[2.0, -1.0, 0.5], [-3.0, 0.5, 0.0]])
    expect(reparameterize(mu, log_var, noise), [[7, -4, 1], [-1.5, 5, -1]])


# %% [markdown]
# With the noise held fixed, the sample is an ordinary function of $\mu$ and $s$, entry by entry. Differentiate it, and
# the decoder's gradient can reach the encoder.
#
# ### Exercise: `reparameterize_backward` (2 points)

# %%
def reparameterize_backward(dZ: np.ndarray, log_var: np.ndarray, noise: np.ndarray) -> tuple:
    """The gradients (dmu, dlog_var), where dZ is the gradient of a loss in the result of `reparameterize`.

    All have shape (N, K). Any size may be 1.
    log_var lies between -20 and 20, and any entry of an argument may be 0.
    Example: dZ = [[5]], log_var = [[log 9]] and noise = [[2]] give ([[5]], [[15]]).
    """
    # BEGIN SOLUTION
    return dZ.copy(), dZ * noise * np.exp(log_var / 2) / 2
    # END SOLUTION


# %%
with check("reparameterize_backward"):
    dZ, log_var = np.array([[5.0, 2.0, -4.0], [1.0, -3.0, 2.0]]), np.log([[9, 4, 1], [0.25, 16, 4]])
    noise = np.array([[2.0, -1.0, 0.5], [-3.0, 0.5, 0.0]])
    expect(reparameterize_backward(dZ, log_var, noise), ([[5, 2, -4], [1, -3, 2]], [[15, -2, -1], [-0.75, -3, 0]]))
    expect(reparameterize_backward(dZ, np.full((2, 3), -20.0), noise)[1][0][0], 5 * np.exp(-10), "dlog_var[0, 0] for a log_var of -20")


# %% [markdown]
# The KL divergence, $\mathbb E_q [\log q - \log p]$, needs no sampling. The coordinates are independent, so their
# divergences add. For one of them, the constants in the two densities cancel:
#
# $$\log q(z) - \log p(z) = \tfrac12 \Big[ z^2 - \frac{(z - \mu)^2}{\sigma^2} - s \Big].$$
#
# Take the expectation of each term under $q$, and write $\sigma^2$ in terms of $s$. To check your algebra: the result and
# both of its derivatives must vanish at $\mu = 0$, $s = 0$.
#
# ### Exercise: `kl_to_standard_normal` (4 points)

# %%
def kl_to_standard_normal(mu: np.ndarray, log_var: np.ndarray) -> tuple:
    """The triple (loss, dmu, dlog_var). The loss is KL(q || N(0, I)), summed over the code and averaged over the rows.

    The loss is one number. The arguments and both gradients have shape (N, K). Any size may be 1.
    log_var lies between -20 and 20, and any entry of an argument may be 0.
    Example: mu = [[3]] and log_var = [[log 4]] give (6 - log 2, [[3]], [[1.5]]).
    """
    # BEGIN SOLUTION
    var = np.exp(log_var)
    loss = np.sum(mu**2 + var - 1 - log_var) / (2 * len(mu))
    return loss, mu / len(mu), (var - 1) / (2 * len(mu))
    # END SOLUTION


# %%
with check("kl_to_standard_normal"):
    mu, log_var = np.array([[1.0, -2.0, 0.0], [0.0, 3.0, -1.0]]), np.log([[9, 5, 1], [0.2, 3, 1]])
    gradients = [[0.5, -1, 0], [0, 1.5, -0.5]], [[2, 1, 0], [-0.2, 0.5, 0]]
    expect(kl_to_standard_normal(mu, log_var), (7.05 - np.log(27) / 4, *gradients))


# %% [markdown]
# How do the two terms settle their quarrel? Take the smallest VAE: $x$ and $z$ are single numbers, and the decoder is
# $\hat x = w z$. With $z = \mu + \sigma \varepsilon$, we minimise
#
# $$\mathbb E\, \tfrac12 (x - w \mu - w \sigma \varepsilon)^2 + \beta\, \mathrm{KL}(q \,\|\, p).$$
#
# Expand the square, using $\mathbb E\, \varepsilon = 0$ and $\mathbb E\, \varepsilon^2 = 1$, and put in your divergence. Then set
# the derivative in $\sigma^2$ to zero. As a test: a decoder that ignores the code should leave $q$ with the prior's variance.
#
# ### Exercise: `best_code_variance` (2 points)

# %% tags=["formula"]
def best_code_variance(w: float, beta: float) -> float:
    """The variance of q (not its log or its root) at which the loss above is least, for beta > 0."""
    # BEGIN SOLUTION
    return beta / (beta + w**2)
    # END SOLUTION


# %% [markdown]
# ## Contrastive learning
#
# A code that rebuilds every pixel must keep details that we may not care about. **Contrastive learning** drops the decoder
# and sets another task. Make two random **views** of one image, say by moving it slightly. The code of one is the
# **anchor** $a$, and that of the other is the **positive** $c_0$. The codes $c_1, \dots, c_M$ of other images are the
# **negatives**. Given the anchor, pick out the positive.
#
# Score every candidate against the anchor, and treat the scores as the logits of a classifier with $M + 1$ classes. Its
# cross-entropy is the **InfoNCE** loss:
#
# $$u_j = \frac{a \cdot c_j}{\tau}, \qquad p_j = \frac{e^{u_j}}{\sum_{i=0}^{M} e^{u_i}}, \qquad \ell = -\log p_0.$$
#
# The positive is in the denominator too, so $\ell \ge 0$, and equal scores cost $\log(M + 1)$. Many systems first scale the
# codes to length 1; we use plain dot products.
#
# For example, let the positive score 2, and two negatives 1 and 0. The exponentials are 7.39, 2.72 and 1, so $p_0 = 0.67$
# and $\ell = 0.41$. Halving $\tau$ doubles the scores, which gives $p_0 = 0.87$ and $\ell = 0.14$.
#
# A low **temperature** $\tau$ sharpens the probabilities, and makes the scores large. But $e^{1000}$ overflows, and
# $e^{-1000}$ rounds to 0. Subtracting the same number from every score changes no probability: which number is safe? Even
# then $p_0$ may round to 0, so take its logarithm on paper first.
#
# ### Exercise: `info_nce` (5 points)

# %%
def info_nce(anchor: np.ndarray, positive: np.ndarray, negatives: np.ndarray, temperature: float = 1.0) -> float:
    """The InfoNCE loss of one anchor, as one number. The vectors are used as they are, and are not normalised.

    anchor: (K,)   positive: (K,)   negatives: (M, K), with M >= 1   temperature: above 0
    K or M may be 1. Candidates may be equal, and the anchor may be 0.
    The result is right for scores as large as 5000 and as small as -5000.
    Example: anchor = [1], positive = [0] and negatives = [[log 2], [log 3]] give p_0 = 1/6, and so log 6.
    """
    # BEGIN SOLUTION
    scores = np.vstack([positive, negatives]) @ anchor / temperature
    return np.logaddexp.reduce(scores) - scores[0]
    # END SOLUTION


# %%
with check("info_nce"):
    anchor, positive, negatives = np.log([2, 3]), np.array([2.0, 0.0]), np.array([[0.0, 1.0], [1.0, 1.0], [-1.0, 0.0]])
    expect(info_nce(anchor, positive, negatives), np.log(13.5 / 4))
    expect(info_nce(anchor, positive, negatives, temperature=0.5), np.log(61.25 / 16), "at temperature 0.5")
    anchor, positive, negatives = np.array([10.0]), np.array([-1.0]), np.array([[1.0], [1.0]])
    expect(info_nce(anchor, positive, negatives, 0.01), 2000 + np.log(2), "when sure and wrong")
    expect(info_nce(anchor, positive, -negatives, 0.01), np.log(3), "when every score is -1000")


# %% [markdown]
# For the gradient, write $\ell = -u_0 + \log \sum_j e^{u_j}$. The derivative of the second term in $u_j$ is $p_j$, and
# every score depends on the anchor. Finish the chain rule. You should find that descent pulls the anchor toward the
# positive, and pushes it hardest from the negatives that it most mistakes for the positive.
#
# ### Exercise: `info_nce_gradient` (4 points)

# %%
def info_nce_gradient(
    anchor: np.ndarray, positive: np.ndarray, negatives: np.ndarray, temperature: float = 1.0
) -> np.ndarray:
    """The gradient of `info_nce` in the anchor, of shape (K,). The arguments are as there.

    K or M may be 1. Candidates may be equal, and the anchor may be 0.
    The result is right for scores as large as 5000 and as small as -5000.
    Example: anchor = [0], positive = [3] and negatives = [[1], [-1]] make every p_j 1/3, and give [-2].
    """
    # BEGIN SOLUTION
    candidates = np.vstack([positive, negatives])
    scores = candidates @ anchor / temperature
    p = np.exp(scores - np.logaddexp.reduce(scores))
    return (p @ candidates - positive) / temperature
    # END SOLUTION


# %%
with check("info_nce_gradient"):
    anchor, positive, negatives = np.log([2, 3]), np.array([2.0, 0.0]), np.array([[0.0, 1.0], [1.0, 1.0], [-1.0, 0.0]])
    expect(info_nce_gradient(anchor, positive, negatives), [-1, 2 / 3])
    expect(info_nce_gradient(anchor, positive, negatives, temperature=0.5), [-438 / 245, 72 / 49], "at temperature 0.5")
    anchor, positive, negatives = np.array([10.0, 0.0]), np.array([-1.0, 2.0]), np.array([[1.0, 0.0], [1.0, 1.0]])
    expect(info_nce_gradient(anchor, positive, negatives, 0.01), [200, -150], "when sure and wrong")
    expect(info_nce_gradient(anchor, positive, -negatives, 0.01), [0, -500 / 3], "when every score is -1000")


# %% [markdown]
# With plain dot products, longer codes can bring the loss as near to 0 as we like. Codes of length 1 cannot, and that is why
# systems that use them need a low temperature. Between which values does the dot product of two unit vectors lie? Put the
# positive and each of the $M$ negatives where they are best for one anchor, and work out $\ell$. Negatives may coincide.
#
# ### Exercise: `least_info_nce` (1 point)

# %% tags=["formula"]
def least_info_nce(num_negatives: int, temperature: float) -> float:
    """The least InfoNCE loss that one anchor can have, when it and all its candidates have length 1."""
    # BEGIN SOLUTION
    return np.log(1 + num_negatives * np.exp(-2 / temperature))
    # END SOLUTION


# %% [markdown]
# ## Experiment: a linear autoencoder finds PCA's subspace
#
# `digits.csv` holds 1,797 real digits of 8 by 8 pixels (`DATA.md` gives the source). We train on 1,200 with **Adam**, a
# form of gradient descent that scales each parameter's step by the size of its recent gradients. Each experiment takes
# seconds with matrix products, and far longer with loops.

# %%
rng = np.random.default_rng(0)
table = rng.permutation(np.loadtxt("digits.csv", delimiter=",", skiprows=1))
pixels, labels = table[:, :-1] / 8 - 1, table[:, -1]
X_train, X_test = pixels[:1200], pixels[1200:]


def train(gradients, shapes, steps, rate):
    """Adam with a falling rate, from random layers of these shapes. Returns the parameters at each tenth step, and the losses."""
    params = [part for m, n in shapes for part in (rng.normal(scale=0.5 / np.sqrt(m), size=(m, n)), np.zeros(n))]
    means, squares, path, losses = [0] * len(params), [0] * len(params), [], []
    for step in range(1, steps + 1):
        loss, grads = gradients(*params)
        for i, grad in enumerate(map(np.asarray, grads)):
            means[i], squares[i] = 0.9 * means[i] + 0.1 * grad, 0.99 * squares[i] + 0.01 * grad**2
            direction = means[i] / (1 - 0.9**step) / (np.sqrt(squares[i] / (1 - 0.99**step)) + 1e-8)
            params[i] = params[i] - rate * (1 - step / steps) * direction
        losses.append(loss)
        if step % 10 == 0:
            path.append(params.copy())
    return path, losses


def batch(size):
    return X_train[rng.choice(len(X_train), size, replace=False)]


# %% [markdown]
# An autoencoder that is linear throughout could copy PCA, with the first $K$ components as the rows of $W_2$. Will
# descent find them, or at least the subspace that they span?
#
# Your autoencoder becomes linear if we shrink $W_1$ and $b_1$ and enlarge $W_2$ to match, because
# $\tanh(\delta a) / \delta \to a$ as $\delta \to 0$. With $K = 4$, expect the loss to reach PCA's, about 4.79, and the
# largest angle between the two subspaces to fall below one degree.

# %%
def linear_gradients(W1, b1, W2, b2, delta=1e-4):
    loss, grads = autoencoder_gradients(delta * W1, delta * b1, W2 / delta, b2, X_train)
    return loss, [np.multiply(grad, factor) for grad, factor in zip(grads, (delta, delta, 1 / delta, 1))]


def largest_angle(rows, orthonormal_rows):
    cosines = np.linalg.svd(orthonormal_rows @ np.linalg.qr(rows.T)[0], compute_uv=False)
    return np.degrees(np.arccos(min(cosines.min(), 1)))


_, variances, components = np.linalg.svd(np.cov(X_train.T, bias=True))
pca_loss = variances[4:].sum() / 2
path, linear_losses = train(linear_gradients, [(64, 4), (4, 64)], steps=1000, rate=0.02)
angles = [largest_angle(W2, components[:4]) for _, _, W2, _ in path]
decoder_rows = path[-1][2]
overlaps = np.abs(decoder_rows @ components[:8].T) / np.linalg.norm(decoder_rows, axis=1, keepdims=True)
print(f"loss: autoencoder {linear_losses[-1]:.4f}, PCA {pca_loss:.4f}; largest angle {angles[-1]:.3f} degrees")

fig, (left, middle, right) = plt.subplots(1, 3, figsize=(12, 3.4), layout="constrained")
left.loglog(np.arange(1, 1001), linear_losses, label="linear autoencoder")
left.axhline(pca_loss, linestyle="--", color="C1", label="PCA")
left.set(xlabel="step", ylabel="reconstruction loss", title="The same loss")
left.set_yticks([5, 10, 20], labels=[5, 10, 20])
left.minorticks_off()
left.legend()
middle.semilogy(np.arange(10, 1001, 10), angles)
middle.set(xlabel="step", ylabel="largest angle (degrees)", title="The same subspace")
image = right.imshow(overlaps, cmap="Blues", vmin=0, vmax=1, extent=(0.5, 8.5, 4.5, 0.5), aspect="auto")
right.set(xlabel="principal component", ylabel="row of $W_2$", xticks=range(1, 9), yticks=range(1, 5), title="But other axes")
fig.colorbar(image, label="|cosine|")
plt.show()


# %% [markdown]
# ### Question 1 (2 points)
#
# Each row of $W_2$ mixes the first four components. Using $\hat X = (X W_1 + b_1) W_2 + b_2$, show that the loss cannot
# prefer the components themselves. Could a deep, nonlinear encoder with the same linear decoder beat PCA's training loss?

# %% [markdown] tags=["written:subspace_not_axes", "points:2"]
# For any invertible $K \times K$ matrix $R$, the parameters $W_1 R$, $b_1 R$ and $R^{-1} W_2$ give the same reconstructions,
# and so the same loss. The loss fixes only the span of the rows of $W_2$; the random start picks the basis.
#
# No. Whatever the encoder does, the reconstructions lie in a flat subspace of dimension at most $K$. The best that it can do
# is to choose the nearest point there, and PCA does that for the best subspace. To gain, the decoder must be nonlinear.
#
# **Marking guide.**
#
# - 1 point: a change of basis in the code that the decoder undoes. A rotation is enough.
# - 1 point: no, because the decoder confines the outputs to a flat subspace, where PCA is optimal.
#
# "A local minimum" earns nothing.

# %% [markdown]
# ## Experiment: new digits
#
# We train a VAE with $K = 8$, once without its KL term and once with it, and decode draws from $\mathcal N(0, I)$. With
# $\beta = 0$, expect broken samples: $\sigma$ shrinks below 0.1, and nothing puts the codes where we draw. With
# $\beta = 0.2$ the codes have a spread near 1, and the samples look like digits, or blends of them.

# %%
def posterior(X, W, b):
    # The factor lets mu and log_var range from -6 to 6.
    return np.hsplit(np.multiply(6, tanh_layer(X, W, b)), 2)


def vae_gradients(beta, W1, b1, W2, b2, W3, b3):
    X, noise = batch(100), rng.normal(size=(100, 8))
    mu, log_var = posterior(X, W1, b1)
    Z = reparameterize(mu, log_var, noise)
    H = tanh_layer(Z, W2, b2)
    error, dX_hat = reconstruction_loss(X, tanh_layer(H, W3, b3))
    kl, *from_kl = kl_to_standard_normal(mu, log_var)
    dH, dW3, db3 = tanh_layer_backward(dX_hat, H, W3, b3)
    dZ, dW2, db2 = tanh_layer_backward(dH, Z, W2, b2)
    dposterior = np.hstack(reparameterize_backward(dZ, log_var, noise)) + beta * np.hstack(from_kl)
    _, dW1, db1 = tanh_layer_backward(6 * dposterior, X, W1, b1)
    return error + beta * kl, (dW1, db1, dW2, db2, dW3, db3)


def two_layers(X, W1, b1, W2, b2):
    return np.asarray(tanh_layer(tanh_layer(X, W1, b1), W2, b2))


rng = np.random.default_rng(1)
draws, samples, summary = rng.normal(size=(200, 8)), {}, {}
fig, axes = plt.subplots(2, 1, figsize=(10, 3.6), layout="constrained", subplot_kw={"xticks": [], "yticks": []})
for beta, panel in zip((0, 0.2), axes):
    path, _ = train(lambda *params, beta=beta: vae_gradients(beta, *params), [(64, 16), (8, 64), (64, 64)], 3000, 0.01)
    encoder, decoder = path[-1][:2], path[-1][2:]
    mu, log_var = posterior(X_test, *encoder)
    summary[beta] = mu.std(), np.exp(log_var / 2).mean()
    samples[beta] = two_layers(draws, *decoder)
    tiles = np.pad(samples[beta][:28].reshape(2, 14, 8, 8), [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=-1)
    panel.imshow(np.block([list(row) for row in tiles]), cmap="gray_r", vmin=-1, vmax=1)
    panel.set_title("Samples at β = {}: spread of μ {:.2f}, mean σ {:.2f}".format(beta, *summary[beta]))
plt.show()


# %% [markdown]
# ## Experiment: transfer to a task with 100 labels
#
# A view is a digit moved by up to one pixel each way, with noise added. We train the same two-layer encoder twice on such
# views, without labels, with the same steps and rate, so that only the loss differs. As an autoencoder it gets a linear
# decoder, whose target is the view that was given. With InfoNCE, each anchor's negatives are the other 31 images of its
# batch. Only the anchors pass a gradient back; the candidates serve as fixed targets. Expect InfoNCE to fall below 1.
#
# Then we freeze the encoders, label 100 unmoved digits, and give each held-out digit the label of the nearest code. On
# fresh views, expect about 40% accuracy from the pixels and the autoencoder, and about 70% from the contrastive code. On
# unmoved digits, expect the contrastive code to come last: ignoring something has a price.

# %%
def view(X):
    padded = np.pad(X.reshape(-1, 8, 8), [(0, 0), (1, 1), (1, 1)], constant_values=-1)
    moved = [image[i : i + 8, j : j + 8] for image, (i, j) in zip(padded, rng.integers(3, size=(len(X), 2)))]
    return np.reshape(moved, X.shape) + rng.normal(scale=0.2, size=X.shape)


def encoder_gradients(dZ, X, W1, b1, W2, b2):
    dH, dW2, db2 = tanh_layer_backward(dZ, np.asarray(tanh_layer(X, W1, b1)), W2, b2)
    return *tanh_layer_backward(np.asarray(dH), X, W1, b1)[1:], dW2, db2


def copying_gradients(W1, b1, W2, b2, W3, b3):
    X = view(batch(32))
    Z = two_layers(X, W1, b1, W2, b2)
    loss, dX_hat = reconstruction_loss(X, Z @ W3 + b3)
    return loss, (*encoder_gradients(dX_hat @ W3.T, X, W1, b1, W2, b2), Z.T @ dX_hat, np.sum(dX_hat, axis=0))


def contrastive_gradients(*encoder, temperature=0.5):
    X = batch(32)
    first, candidates = view(X), two_layers(view(X), *encoder)
    tasks = [(a, candidates[n], np.delete(candidates, n, axis=0), temperature) for n, a in enumerate(two_layers(first, *encoder))]
    dZ = np.array([info_nce_gradient(*task) for task in tasks]) / len(X)
    return np.mean([info_nce(*task) for task in tasks]), encoder_gradients(dZ, first, *encoder)


def nearest_label_accuracy(encode, X):
    labelled = np.asarray(encode(X_train[:100]))
    nearest = [np.linalg.norm(labelled - z, axis=1).argmin() for z in encode(X)]
    return np.mean(labels[nearest] == labels[1200:])


rng = np.random.default_rng(2)
copier = train(copying_gradients, [(64, 128), (128, 32), (32, 64)], 3000, 0.003)[0][-1]
path, contrastive_losses = train(contrastive_gradients, [(64, 128), (128, 32)], 3000, 0.003)
encoders = {
    "pixels": lambda X: X,
    "autoencoder": lambda X: two_layers(X, *copier[:4]),
    "contrastive": lambda X: two_layers(X, *path[-1]),
}
trials = {"unmoved": X_test, "moved": view(X_test)}
accuracy = {name: [nearest_label_accuracy(encode, X) for encode in encoders.values()] for name, X in trials.items()}

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
left.plot(np.arange(10, 3001, 10), np.reshape(contrastive_losses, (-1, 10)).mean(axis=1), label="mean of ten steps")
left.axhline(np.log(32), linestyle="--", color="C1", label="guessing: log 32")
left.set(xlabel="step", ylabel="InfoNCE loss", ylim=0, title="Learning without labels")
left.legend(loc="center right")
for offset, hatch, (name, values) in zip((-0.2, 0.2), ("", "//"), accuracy.items()):
    right.bar_label(right.bar(np.arange(3) + offset, values, 0.4, hatch=hatch, label=name), fmt="{:.0%}")
right.set(xticks=range(3), xticklabels=list(encoders), ylabel="held-out accuracy", ylim=(0, 1.2), title="Transfer with 100 labels")
right.set_yticks(np.linspace(0, 1, 6))
right.legend(ncols=2, loc="upper right")
plt.show()


# %% [markdown]
# ### Question 2 (2 points)
#
# Both encoders saw moved digits. Use the two losses to explain why only one copes with them. Then name a way of making
# views that would harm the transfer to digit labels, even if InfoNCE fell just as low.

# %% [markdown] tags=["written:choosing_the_views", "points:2"]
# The autoencoder must put the ink back where it was, so its code has to keep the position, and moved copies get distant
# codes. InfoNCE rewards giving two views of one image similar codes, and position is no help in matching them, so the
# encoder learns to discard it. The views decide what is discarded. With half turns among them, a 6 and a 9 would get nearly
# the same code. InfoNCE could still fall, by telling images apart by their handwriting.
#
# **Marking guide.**
#
# - 0.5 points: reconstruction must keep the position.
# - 0.5 points: InfoNCE rewards ignoring it.
# - 1 point: a view that removes something that the label depends on, such as a half turn or a reflection, with the
#   digits that it confuses.

# %% [markdown]
# ## Experiment: three ways to borrow from other tasks
#
# A task here is a wave $t = a \sin(x + \phi)$, with its own height $a$ and phase $\phi$. We are shown just five points of
# a new wave. A frozen encoder turns each $x$ into three numbers, and we fit a linear head to those by ridge regression.
# Only the way in which the encoder was trained differs:
#
# - **transfer:** on one other wave;
# - **multitask:** on ten other waves at once, each with a head of its own;
# - **meta-learning:** on ten fresh waves at every step. We fit their heads to five points, measure the error on others,
#   and differentiate that error *through the fit*.
#
# The errors are medians over 200 new waves. Expect the last two encoders to beat both the first and an untrained one, here
# more than tenfold. The factor varies with the random start, and may be as low as three.
#
# Every such wave is a combination of $\sin x$ and $\cos x$, but it takes more than one wave to reveal both.
# Transfer needs a source task that is rich enough, as telling all the digits' views apart was. On waves that are three
# times as fast, expect all of the gain to vanish. This takes a few seconds.

# %%
def waves(count, x, speed=1):
    """One random wave in each column."""
    return rng.uniform(0.5, 1.5, count) * np.sin(speed * x + rng.uniform(0, 2 * np.pi, count))


def solve_ridge(Z, right_side):
    return np.linalg.solve(Z.T @ Z + 0.01 * np.eye(Z.shape[1]), right_side)


def multitask_gradients(targets, W1, b1, W2, b2, heads, unused_bias):
    Z = two_layers(grid, W1, b1, W2, b2)
    loss, dout = reconstruction_loss(targets, Z @ heads)
    return loss, (*encoder_gradients(dout @ heads.T, grid, W1, b1, W2, b2), Z.T @ dout, 0 * unused_bias)


def new_tasks(encoder, count, speed=1):
    """The inputs; the codes and targets of the five points that are shown; and those of the grid, which are not."""
    x = np.vstack([rng.uniform(-3, 3, (5, 1)), grid])
    Z, targets = two_layers(x, *encoder), waves(count, x, speed)
    return x, (Z[:5], targets[:5]), (Z[5:], targets[5:])


def meta_gradients(*encoder):
    x, (shown, t), (Z, targets) = new_tasks(encoder, 10)
    heads = solve_ridge(shown, shown.T @ t)
    loss, dout = reconstruction_loss(targets, Z @ heads)
    back = solve_ridge(shown, Z.T @ dout)
    through_the_fit = (t - shown @ heads) @ back.T - shown @ back @ heads.T
    return loss, encoder_gradients(np.vstack([through_the_fit, dout @ heads.T]), x, *encoder)


def five_point_error(encoder, speed):
    _, (shown, t), (Z, targets) = new_tasks(encoder, 1, speed)
    return np.mean((Z @ solve_ridge(shown, shown.T @ t) - targets) ** 2)


rng = np.random.default_rng(3)
grid, layers = np.linspace(-3, 3, 30)[:, None], [(1, 16), (16, 3)]
learners = {"untrained": train(meta_gradients, layers, 10, rate=0)[0][-1]}
for name, count in [("transfer", 1), ("multitask", 10)]:
    known = waves(count, grid)
    learners[name] = train(lambda *params, t=known: multitask_gradients(t, *params), [*layers, (3, count)], 1500, 0.02)[0][-1][:4]
learners["meta-learning"] = train(meta_gradients, layers, 1500, 0.02)[0][-1]
wave_errors = {
    name: [np.median([five_point_error(encoder, speed) for _ in range(200)]) for encoder in learners.values()]
    for name, speed in [("a wave of the same family", 1), ("a wave three times as fast", 3)]
}

fig, ax = plt.subplots(figsize=(7, 3.6), layout="constrained")
for offset, hatch, (name, values) in zip((-0.2, 0.2), ("", "//"), wave_errors.items()):
    ax.bar_label(ax.bar(np.arange(4) + offset, values, 0.4, hatch=hatch, label=name), fmt="%.2g")
ax.set(xticks=range(4), xticklabels=list(learners), yscale="log", ylim=(1e-4, 30), ylabel="mean squared error")
ax.set_title("Learning a new wave from five points")
ax.legend(ncols=2, loc="upper center")
plt.show()

# %% [markdown]
# ## Further reading
#
# - Goodfellow, Bengio and Courville, *Deep Learning*: chapter 14 on autoencoders, section 7.7 on multitask learning,
#   15.2 on transfer, and 20.9 on back-propagation through random operations.
# - Van den Oord, Li and Vinyals, "Representation Learning with Contrastive Predictive Coding" (2018), for InfoNCE.
# - Bertinetto, Henriques, Torr and Vedaldi, "Meta-learning with Differentiable Closed-form Solvers" (2019), for learning
#   through a ridge fit.

# %% [markdown]
# # Neural networks and backpropagation
#
# A linear model is only as good as the features that you give it. A neural network learns its features, and
# backpropagation supplies the gradient that makes this possible. By the end you will be able to
#
# - derive the backward pass of a layer, and chain such passes through a network of any depth;
# - train one network to read digits, and another to put error bars on its own predictions;
# - say what universal approximation promises, and what it leaves to inductive bias.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** `X` has shape `(N, D)`, with one example in each row. The loss $L$ is a mean over the examples. In code,
# `dW` means $\partial L / \partial W$, and has the shape of `W`. Logs are natural. All arrays hold floats,
# except class labels. Loops over single entries pass the checks, but are far too slow for the experiments.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## Learned basis functions
#
# A linear model predicts $\sum_j v_j \phi_j(x) + c$, with basis functions $\phi_j$ that you choose in advance. Give each
# of them parameters of its own, $\phi_j(x) = g(w_j \cdot x + b_j)$, and fit those too. That is a network with one
# **hidden layer**. Each $\phi_j$ is a **unit**, $g$ is the **activation**, and the input of $g$ is the
# **pre-activation**. We will use $\tanh$ and $\mathrm{ReLU}(a) = \max(a, 0)$. Without $g$, the two linear maps would
# collapse into one.
#
# Three ReLUs make a tent: $\mathrm{ReLU}(x + 1) - 2\,\mathrm{ReLU}(x) + \mathrm{ReLU}(x - 1)$. Narrow tents, side by
# side, can trace any continuous curve. The **universal approximation theorem** extends this to many inputs: with
# enough units and a continuous activation that is no polynomial, one hidden layer comes as close as you like to any
# continuous function on a closed, bounded set. It says only that such weights exist.
#
# ![Left: three ReLUs add up to a tent. Right: a row of tents, each as tall as a smooth curve is at its peak, adds up to
# a broken line that follows the curve.](attachment:tents.png)
#
# Build such a network yourself. A tent need not be symmetric. Let it be 0 up to $x = l$, rise in a straight line to the
# height $h$ at $x = p$, fall in a straight line to 0 at $x = r$, and stay there. Write it as
#
# $$v_0\, \mathrm{ReLU}(x - l) + v_1\, \mathrm{ReLU}(x - p) + v_2\, \mathrm{ReLU}(x - r).$$
#
# Walk from left to right. What slope do you need on each piece, and what does a unit do to the slope when it switches on?
#
# ### Exercise: `tent_weights` (2 points)

# %% tags=["formula"]
def tent_weights(left: float, peak: float, right: float, height: float) -> np.ndarray:
    """The array [v0, v1, v2] for a tent with its corners at left < peak < right."""
    # BEGIN SOLUTION
    rise, fall = height / (peak - left), height / (right - peak)
    return np.array([rise, -rise - fall, fall])
    # END SOLUTION


# %% [markdown]
# How close do tents come? Cut the interval from 0 to 1 into $n$ equal pieces. At each end of a piece put a tent that is as
# tall as $x^2$ is there, and that falls to 0 at the neighbouring ends. On each piece, their sum is the chord of the
# parabola. Subtract $x^2$ from the chord, and find where the gap is widest. Can you make it as small as you like?
#
# ### Exercise: `tent_error` (1 point)

# %% tags=["formula"]
def tent_error(n: int) -> float:
    """The greatest gap between x^2 and the sum of the tents, for x from 0 to 1 and n equal pieces."""
    # BEGIN SOLUTION
    return 1 / (4 * n**2)
    # END SOLUTION


# %% [markdown]
# Put the vectors $w_j$ in the columns of $W$. Then one **linear layer** computes every pre-activation of every example:
#
# $$Y_{nj} = \sum_d X_{nd} W_{dj} + b_j.$$
#
# ### Exercise: `linear_forward` (1 point)

# %%
def linear_forward(X: np.ndarray, W: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The output Y of a linear layer, of shape (N, M). No activation is applied.

    X: (N, D)   W: (D, M)   b: (M,)   Any size may be 1.
    Example: X = [[1, 2]], W = [[3], [-4]] and b = [1] give [[-4]].
    """
    # BEGIN SOLUTION
    return X @ W + b
    # END SOLUTION


# %%
with check("linear_forward"):
    X, W = np.array([[1.0, 2.0], [0.0, -1.0], [3.0, 1.0]]), np.array([[1.0, -2.0], [3.0, 0.0]])
    expect(linear_forward(X, W, np.array([0.5, 1.0])), [[7.5, -1], [-2.5, 1], [6.5, -5]])


# %% [markdown]
# ## One step backwards
#
# Suppose that we already know $G = \partial L / \partial Y$, the **upstream gradient**, called `dout` in code. The chain
# rule adds up every route from a variable to the loss. The weight $W_{dj}$ reaches it through $Y_{nj}$, once for each
# example $n$:
#
# $$\frac{\partial L}{\partial W_{dj}} = \sum_n G_{nj} \frac{\partial Y_{nj}}{\partial W_{dj}} = \sum_n G_{nj} X_{nd}.$$
#
# That sum is a matrix product. Now do the same for $X_{nd}$ and for $b_j$: which entries of $Y$ does each one reach?
# We need the gradient in $X$ because this layer's input is an earlier layer's output.
#
# The layer needs to know nothing else about the loss. If the loss is a mean, the $1/N$ is already inside $G$.
#
# ### Exercise: `linear_backward` (3 points)

# %%
def linear_backward(dout: np.ndarray, X: np.ndarray, W: np.ndarray) -> tuple:
    """The gradients (dX, dW, db) of a linear layer, of shapes (N, D), (D, M) and (M,).

    dout: (N, M), the gradient of the loss in the layer's output   X: (N, D)   W: (D, M)   Any size may be 1.
    Example: dout = [[2]], X = [[1, 2]] and W = [[3], [-4]] give ([[6, -8]], [[2], [4]], [2]).
    """
    # BEGIN SOLUTION
    return dout @ W.T, X.T @ dout, dout.sum(axis=0)
    # END SOLUTION


# %%
with check("linear_backward"):
    X, W = np.array([[1.0, 2.0], [0.0, -1.0], [3.0, 1.0]]), np.array([[1.0, -2.0], [3.0, 0.0]])
    dout = np.array([[1.0, 2.0], [-1.0, 0.0], [2.0, 3.0]])
    expect(linear_backward(dout, X, W), ([[-3, 3], [-1, -3], [-4, 6]], [[7, 11], [5, 7]], [2, 5]))


# %% [markdown]
# An activation $H = g(A)$ works entry by entry, so each $A_{nj}$ has just one route to the loss:
#
# $$\frac{\partial L}{\partial A_{nj}} = \frac{\partial L}{\partial H_{nj}}\; g'(A_{nj}).$$
#
# Sketch ReLU and read off its slope. At 0 there is a corner, where we agree to use the slope 0.
#
# ### Exercise: `relu_backward` (2 points)

# %%
def relu_backward(dout: np.ndarray, A: np.ndarray) -> np.ndarray:
    """The gradient dA, where A is the input of a ReLU and dout is the gradient in its output. All are (N, M).

    The slope at exactly 0 is 0, and just above 0 it is 1. Any size may be 1.
    Example: dout = [[5, 6, -7]] and A = [[-1, 0, 2]] give [[0, 0, -7]].
    """
    # BEGIN SOLUTION
    return dout * (A > 0)
    # END SOLUTION


# %%
with check("relu_backward"):
    dout, A = np.array([[5.0, 6.0, -7.0], [2.0, -3.0, 4.0]]), np.array([[-1.0, 0.0, 2.0], [0.5, -2.0, 3.0]])
    expect(relu_backward(dout, A), [[0, 0, -7], [2, 0, 4]])


# %% [markdown]
# For $\tanh a = (e^a - e^{-a}) / (e^a + e^{-a})$, apply the quotient rule, and write the result in terms of $\tanh a$
# itself. The slope is almost 0 far from the origin, where the unit is **saturated** and passes little gradient back.
# A ReLU is **active** where its input is positive. There it never saturates, which is one reason why deep networks
# favour it.
#
# ### Exercise: `tanh_backward` (2 points)

# %%
def tanh_backward(dout: np.ndarray, A: np.ndarray) -> np.ndarray:
    """The gradient dA, where A is the input of a tanh and dout is the gradient in its output. All are (N, M).

    The result is right for entries of A as large as 1000 and as small as -1000. Any size may be 1.
    Example: tanh(log 2) = 0.6, so dout = [[5, 10]] and A = [[0, log 2]] give [[5, 6.4]].
    """
    # BEGIN SOLUTION
    return dout * (1 - np.tanh(A) ** 2)
    # END SOLUTION


# %%
with check("tanh_backward"):
    dout = np.array([[5.0, 10.0, -2.0]])
    expect(tanh_backward(dout, np.log([[1, 2, 1 / 3]])), [[5, 6.4, -0.72]])
    expect(tanh_backward(dout, np.array([[1000.0, 0.0, -1000.0]])), [[0, 10, 0]], "when saturated")


# %% [markdown]
# ## Where the gradient starts
#
# The last layer's outputs describe a distribution over the target, and the loss is its mean negative log-likelihood.
#
# **For classes**, the outputs are $K$ **logits** $a_k$. The softmax turns them into probabilities,
# $p_k = e^{a_k} / \sum_j e^{a_j}$. An example with the label $y$ costs the **cross-entropy**
#
# $$\ell = -\log p_y = -a_y + \log \sum_j e^{a_j}.$$
#
# The derivative of the second term in $a_k$ is $p_k$. Differentiate the first term, and remember the mean.
#
# Two things can go wrong on a computer. First, $e^{1000}$ overflows. Subtracting the row's largest logit $m$ changes
# no probability, and gives $\log p_k = a_k - m - \log \sum_j e^{a_j - m}$. Second, $p_y$ may round to 0 although its log
# is an ordinary number. So get $\log p$ from this formula, and never from $p$.
#
# ### Exercise: `softmax_cross_entropy` (4 points)

# %%
def softmax_cross_entropy(logits: np.ndarray, y: np.ndarray) -> tuple:
    """The pair (loss, dlogits): the mean cross-entropy, one number, and its gradient, of shape (N, K).

    logits: (N, K)   y: (N,), integers from 0 to K - 1; some classes may not occur   N or K may be 1.
    Both are right for logits as large as 1000 and as small as -1000, in the same row or in different rows.
    Example: logits = [[0, log 3]] and y = [0] give (log 4, [[-0.75, 0.75]]).
    """
    # BEGIN SOLUTION
    shifted = logits - logits.max(axis=1, keepdims=True)
    log_p = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    is_label = y[:, None] == np.arange(logits.shape[1])
    return -log_p[is_label].mean(), (np.exp(log_p) - is_label) / len(y)
    # END SOLUTION


# %%
with check("softmax_cross_entropy"):
    logits, y = np.log([[1, 3, 4], [5, 2, 3]]), np.array([1, 0])
    expect(softmax_cross_entropy(logits, y), (np.log(16 / 3) / 2, [[0.0625, -0.3125, 0.25], [-0.25, 0.1, 0.15]]))
    logits = np.array([[0.0, 1000.0], [-1000.0, -1000.0]])
    expect(softmax_cross_entropy(logits, np.array([0, 1])), (500.34657359, [[-0.5, 0.5], [0.25, -0.25]]), "at 1000")


# %% [markdown]
# **For a real target** $t$, use a Gaussian. Squared error assumes the same noise everywhere. If the noise depends on
# the input, it is **heteroskedastic**, and the network can predict it too. A variance must be positive and a linear
# layer's output need not be, so the two outputs are the mean $\mu$ and $s = \log \sigma^2$:
#
# $$\ell = -\log \mathcal N(t \mid \mu, e^s) = \tfrac12 \big[ \log 2\pi + s + (t - \mu)^2 e^{-s} \big].$$
#
# Claiming a large variance shrinks the last term, and the term $s$ charges for the claim. Differentiate in $\mu$ and
# in $s$. To check your algebra: the derivative in $s$ should vanish when the variance equals the squared error.
#
# ### Exercise: `gaussian_nll` (4 points)

# %%
def gaussian_nll(mu: np.ndarray, log_var: np.ndarray, t: np.ndarray) -> tuple:
    """The triple (loss, dmu, dlog_var): the mean negative log-likelihood, constant included, and its gradients.

    The loss is one number. The arguments and both gradients have shape (N,), and N may be 1. log_var lies between -20
    and 20. A target may equal its mean, or be so far from it that its density rounds to 0.
    Example: mu = [0], log_var = [0] and t = [2] give (log(2 pi) / 2 + 2, [-2], [-1.5]).
    """
    # BEGIN SOLUTION
    error, precision = mu - t, np.exp(-log_var)
    loss = np.mean(np.log(2 * np.pi) + log_var + error**2 * precision) / 2
    return loss, error * precision / len(t), (1 - error**2 * precision) / (2 * len(t))
    # END SOLUTION


# %%
with check("gaussian_nll"):
    mu, log_var, t = np.array([1.0, -1.0, 0.0]), np.log([4, 0.25, 9]), np.array([4.0, -2.0, 0.0])
    expect(gaussian_nll(mu, log_var, t), (2.32680930, [-1 / 4, 4 / 3, 0], [-5 / 24, -1 / 2, 1 / 6]))


# %% [markdown]
# Suppose that all the examples had to share one $s$. Average $\ell$ over them, so that the errors enter only through their mean
# square. Find the best $s$, and put it back into the loss. This is the score that a network with error bars has to beat.
#
# ### Exercise: `least_gaussian_nll` (2 points)

# %% tags=["formula"]
def least_gaussian_nll(mse: float) -> float:
    """The least mean loss, constant included, that one shared variance can reach when the mean squared error is mse."""
    # BEGIN SOLUTION
    return (np.log(2 * np.pi * mse) + 1) / 2
    # END SOLUTION


# %% [markdown]
# ## A first network
#
# **Backpropagation** is these steps in a row. Go forward, and keep what went into each step. Then start at the loss and
# visit the steps in reverse, handing the gradient in each step's input to the step before it:
#
# ![The forward pass runs from X through a linear layer, tanh, a second linear layer and the loss. The backward pass
# runs the other way beneath it. Each backward step uses the input of its forward step, and each linear layer also gives
# the gradients of its parameters.](attachment:passes.png)
#
# Here it is in numbers, for one ReLU unit with no biases, and the loss $\frac12 (\text{output} - t)^2$. Take $x = 3$, the weights
# $w_1 = 2$ and $w_2 = 0.5$, and $t = 1$.
#
# - **Forward:** $a = w_1 x = 6$, then $h = 6$, and the output is $w_2 h = 3$. The loss is 2.
# - **Backward:** the output's gradient is $3 - 1 = 2$. So $w_2$ gets $2h = 12$, and $h$ gets $2 w_2 = 1$. The unit is active, so $a$
#   gets 1 too, and $w_1$ gets $1 \cdot x = 3$.
#
# ### Exercise: `first_layer_gradient` (1 point)
#
# Do the same by hand for two ReLU units. The input is $x = 2$. The first layer has the weights $(1.5, -1)$ and the biases
# $(-1, 1)$. The output is $3 h_1 + 4 h_2$, the target is 1, and the loss is the same as above. Give the gradient in the first
# layer's two weights, as a list of two numbers.

# %% tags=["value"]
first_layer_gradient = [30, 0]


# %% [markdown]
# Now write the tanh network of the diagram, whose output holds $\mu$ and $s$.
#
# A linear layer does one matrix product going forward and two going back. So the whole gradient costs about three
# forward passes. Finite differences would need at least one pass for every weight.
#
# ### Exercise: `regression_gradients` (2 points)

# %%
def regression_gradients(params: list, X: np.ndarray, t: np.ndarray) -> tuple:
    """The pair (loss, [(dW1, db1), (dW2, db2)]) for the tanh network above, with `gaussian_nll` as its loss.

    params: [(W1, b1), (W2, b2)], of shapes (D, M), (M,), (M, 2) and (2,)   X: (N, D)   t: (N,)
    Column 0 of the network's output is mu, and column 1 is log_var. N, D or M may be 1.
    Example: if every parameter is 0 and t = [2], then db2 = [-2, -1.5] and the other gradients are 0.
    """
    # BEGIN SOLUTION
    (W1, b1), (W2, b2) = params
    A = linear_forward(X, W1, b1)
    H = np.tanh(A)
    mu, log_var = linear_forward(H, W2, b2).T
    loss, dmu, dlog_var = gaussian_nll(mu, log_var, t)
    dH, dW2, db2 = linear_backward(np.column_stack([dmu, dlog_var]), H, W2)
    _, dW1, db1 = linear_backward(tanh_backward(dH, A), X, W1)
    return loss, [(dW1, db1), (dW2, db2)]
    # END SOLUTION


# %%
with check("regression_gradients"):
    first = np.array([[0.5, -1.0, 0.2]]), np.array([0.1, 0.3, -0.4])
    second = np.array([[1.0, 0.5], [-0.5, 0.2], [0.3, -1.0]]), np.array([0.2, -0.3])
    loss, grads = regression_gradients([first, second], np.array([[1.0], [-2.0]]), np.array([2.0, -1.0]))
    expect(loss, 1.23794225, "the loss")
    dW2 = [[-0.20167073, -0.17215993], [0.21233495, 0.23574074], [0.15199841, -0.16054593]]
    expect(grads[1], (dW2, [-0.57152343, 0.2427297]), "(dW2, db2)")
    expect(grads[0], ([[-0.38217125, 0.14778695, 0.15617651]], [-0.32856704, 0.15845955, -0.2908957]), "(dW1, db1)")


# %% [markdown]
# ## Any depth
#
# A **multilayer perceptron** (MLP) stacks layers, so that features are built from features. Starting from $H_0 = X$,
#
# $$A_l = H_{l-1} W_l + b_l, \qquad H_l = \mathrm{ReLU}(A_l).$$
#
# The last layer has no ReLU: its $A_l$ holds the logits, which must be free to be negative. With one layer only, the
# network is softmax regression.
#
# ### Exercise: `mlp_forward` (2 points)

# %%
def mlp_forward(params: list, X: np.ndarray) -> np.ndarray:
    """The logits, of shape (N, K), of a network with ReLU between its layers and none after the last.

    params: a list of one or more pairs (W, b), first layer first   X: (N, D), of either sign   Any size may be 1.
    Example: the layers ([[1, -1]], [0, 0]) and ([[-1], [-1]], [0]) compute -|x|, so X = [[-3]] gives [[-3]].
    """
    # BEGIN SOLUTION
    for W, b in params[:-1]:
        X = np.maximum(linear_forward(X, W, b), 0)
    return linear_forward(X, *params[-1])
    # END SOLUTION


# %%
with check("mlp_forward"):
    X = np.array([[1.0], [-2.0]])
    params = [
        (np.array([[1.0, -1.0]]), np.array([1.0, 0.5])),
        (np.array([[1.0, -1.0], [0.5, 2.0]]), np.array([0.5, -1.0])),
        (np.array([[1.0, -0.5], [0.5, 0.25]]), np.array([-2.0, 1.0])),
    ]
    expect(mlp_forward(params[:1], X), [[2, -0.5], [-1, 2.5]], "with one layer")
    expect(mlp_forward(params, X), [[0.5, -0.25], [1.75, 1.125]], "with three layers")


# %% [markdown]
# The backward pass is now a loop. Before you write it, draw the chain of steps for three layers. Mark the array that
# each backward step needs from the forward pass, and count the ReLUs. `mlp_forward` keeps none of these arrays, so you
# will need a forward pass that does.
#
# ### Exercise: `mlp_gradients` (5 points)

# %%
def mlp_gradients(params: list, X: np.ndarray, y: np.ndarray) -> tuple:
    """The pair (loss, grads) for the network of `mlp_forward`, with `softmax_cross_entropy` as its loss.

    params: a list of one or more pairs (W, b)   X: (N, D)   y: (N,), integers from 0 to K - 1
    grads is a list of pairs (dW, db), in the order of params. As before, ReLU's slope at 0 is 0, some classes may
    not occur, the logits may be as large as 1000, and any size may be 1.
    Example: the one layer ([[0, 0]], [0, 0]), X = [[2]] and y = [0] give (log 2, [([[-1, 1]], [-0.5, 0.5])]).
    """
    # BEGIN SOLUTION
    inputs, pre_activations = [X], []
    for W, b in params[:-1]:
        pre_activations.append(linear_forward(inputs[-1], W, b))
        inputs.append(np.maximum(pre_activations[-1], 0))
    loss, dA = softmax_cross_entropy(linear_forward(inputs[-1], *params[-1]), y)
    grads = []
    for W, _ in reversed(params):
        dH, dW, db = linear_backward(dA, inputs.pop(), W)
        grads.append((dW, db))
        if pre_activations:
            dA = relu_backward(dH, pre_activations.pop())
    return loss, grads[::-1]
    # END SOLUTION


# %%
with check("mlp_gradients"):
    X, y = np.array([[1.0], [-2.0]]), np.array([0, 1])
    params = [
        (np.array([[1.0, -1.0]]), np.array([1.0, 0.5])),
        (np.array([[1.0, -1.0], [0.5, 2.0]]), np.array([0.5, -1.0])),
        (np.array([[1.0, -0.5], [0.5, 0.25]]), np.array([-2.0, 1.0])),
    ]
    loss, grads = mlp_gradients(params, X, y)
    expect(loss, 0.720285842, "the loss")
    expect(grads[2], ([[0.168908881, -0.168908881], [1.302709729, -1.302709729]], [0.165266782, -0.165266782]), "layer 3")
    expect(grads[1], ([[-0.481231951, 0.0], [1.221290371, 0.203548395]], [0.247900173, 0.081419358]), "layer 2")
    expect(grads[0], ([[-0.240615976, -0.814193581]], [-0.240615976, 0.40709679]), "layer 1")
    only_layer = [[-0.06724132, 0.06724132]], [-0.02327297, 0.02327297]
    expect(mlp_gradients(params[:1], X, y), (0.05432008, [only_layer]), "with one layer")


# %% [markdown]
# ## Where the weights start
#
# The weights start at random, because units that start alike get the same gradient and stay alike. Their size matters. If
# each layer multiplies the size of the signal by 0.7, then 20 layers leave less than a thousandth of it, and the gradients
# shrink in the same way. We want a factor of 1.
#
# Measure size by the mean square. A unit computes $a = \sum_{i=1}^n w_i h_i$, and passes on $\mathrm{ReLU}(a)$. Its weights are
# independent of each other and of the inputs, symmetric about 0, and all of the same variance. Each input has the
# mean square $q$.
#
# 1. Expand $a^2$ and take its expectation. What becomes of the terms with two different weights?
# 2. $a$ is as likely to be negative as positive, by the same amounts. How much of its mean square does the ReLU keep?
# 3. Choose the variance so that the output has the mean square $q$ again.
#
# ### Exercise: `relu_weight_variance` (2 points)

# %% tags=["formula"]
def relu_weight_variance(n: int) -> float:
    """The variance of the weights that keeps the signal's mean square through a ReLU layer whose units have n inputs."""
    # BEGIN SOLUTION
    return 2 / n
    # END SOLUTION


# %% [markdown]
# ## Experiment: digits
#
# `train` runs gradient descent with **momentum**: each step follows a decaying sum of past gradients. The hidden layers
# start with your variance. The last layer starts small, so the first loss on ten classes should be near $\log 10 \approx 2.30$.

# %%
def random_params(sizes, rng):
    hidden = [
        (rng.normal(scale=np.sqrt(relu_weight_variance(m)), size=(m, n)), np.zeros(n))
        for m, n in zip(sizes[:-2], sizes[1:-1])
    ]
    return [*hidden, (rng.normal(scale=0.01, size=sizes[-2:]), np.zeros(sizes[-1]))]


def train(gradients, params, X, targets, steps, rate):
    velocity, losses = [(0, 0)] * len(params), []
    for _ in range(steps):
        loss, grads = gradients(params, X, targets)
        velocity = [(0.9 * vW + np.asarray(dW), 0.9 * vb + np.asarray(db)) for (vW, vb), (dW, db) in zip(velocity, grads)]
        params = [(W - rate * vW, b - rate * vb) for (W, b), (vW, vb) in zip(params, velocity)]
        losses.append(loss)
    return params, losses


# %% [markdown]
# Many functions fit a training set. A model's **inductive bias** is the set of assumptions that makes it prefer some of
# them, and it decides what happens on new inputs. Does an MLP assume anything about images?
#
# `digits.csv` holds 1,797 real digits of 8 by 8 pixels (`DATA.md` gives the source). We train a three-layer network on
# 1,000 of them, and test it on the rest in three ways:
#
# - as they are, where you should see about 97% accuracy;
# - with the pixels scrambled, in the same order in every image, both for training and for testing;
# - trained on the originals, but with each test image moved one pixel to the right.
#
# Predict the last two results. Each experiment takes a few seconds with matrix products.

# %%
rng = np.random.default_rng(0)
table = rng.permutation(np.loadtxt("digits.csv", delimiter=",", skiprows=1))
pixels, labels = table[:, :-1] / 16, table[:, -1].astype(int)
scrambled = pixels[:, rng.permutation(64)]
moved = np.pad(pixels.reshape(-1, 8, 8), [(0, 0), (0, 0), (1, 0)])[:, :, :8].reshape(-1, 64)

start = random_params([64, 64, 32, 10], rng)
network, losses = train(mlp_gradients, start, pixels[:1000], labels[:1000], steps=250, rate=0.1)
retrained, scrambled_losses = train(mlp_gradients, start, scrambled[:1000], labels[:1000], steps=250, rate=0.1)
trials = {"original": (network, pixels), "scrambled": (retrained, scrambled), "moved": (network, moved)}

fig, axes = plt.subplot_mosaic([["loss", *trials]], figsize=(10, 3.4), width_ratios=[2, 1, 1, 1], layout="constrained")
axes["loss"].semilogy(losses, label="original")
axes["loss"].semilogy(scrambled_losses, "--", label="scrambled")
axes["loss"].set(xlabel="step", ylabel="training loss", title=f"The loss starts at {losses[0]:.2f}")
axes["loss"].legend()
accuracy = {}
for name, (fitted, images) in trials.items():
    accuracy[name] = np.mean(np.argmax(mlp_forward(fitted, images[1000:]), axis=1) == labels[1000:])
    axes[name].imshow(images[1000 + np.argmax(labels[1000:] == 0)].reshape(8, 8), cmap="gray_r")
    axes[name].set(xticks=[], yticks=[], xlabel=f"a zero, {name}", title=f"{accuracy[name]:.1%} right")
plt.show()


# %% [markdown]
# ### Question 1 (2 points)
#
# Scrambling makes the digits unreadable to you, and costs the network almost nothing. A move that you hardly notice
# costs it about half of its accuracy. Explain the first result using $W_1$. Then explain why the second does not
# contradict universal approximation, and suggest a remedy.

# %% [markdown] tags=["written:inductive_bias", "points:2"]
# Permuting the pixels and the rows of $W_1$ alike leaves every pre-activation unchanged. The starting weights are
# independent and identically distributed, so the scrambled problem is the same problem: an MLP has no notion of
# neighbouring pixels. The theorem says that weights exist which also read moved digits. It does not say that training
# on centred digits will pick them. We must supply that assumption, most directly by training on moved copies. Sharing
# weights between positions, as a convolution does, helps but is no cure: a layer after it that weighs each position
# separately still learns where the ink usually lies.
#
# **Marking guide.**
#
# - 1 point: the rows of $W_1$ absorb the permutation.
# - 0.5 points: representing a function is not learning it from these data.
# - 0.5 points: one remedy, such as moved copies, centring each image, or convolution with pooling.
#
# "More units" is no remedy.

# %% [markdown]
# ## Experiment: error bars
#
# Here we make the data, so that we know the true noise. It grows from left to right. The cell compares your network's
# band $\mu \pm 2\sigma$ with a band of constant width around the same mean. A right band holds about 95% of new points
# *everywhere*. Expect yours to come close in both halves, and the constant one to be too wide on the left and too
# narrow on the right.

# %%
def true_deviation(x):
    return 0.05 + 0.04 * (x + 2) ** 2


def draw(count, rng):
    x = rng.uniform(-2, 2, size=count)
    return x, np.sin(2 * x) + true_deviation(x) * rng.normal(size=count)


def predict(params, x):
    basis = np.tanh(linear_forward(x[:, None], *params[0]))
    mu, log_var = np.transpose(linear_forward(basis, *params[1]))
    return mu, np.exp(log_var / 2), basis


rng = np.random.default_rng(1)
(x, t), (x_new, t_new) = draw(400, rng), draw(4000, rng)
regressor, _ = train(regression_gradients, random_params([1, 8, 2], rng), x[:, None], t, steps=6000, rate=0.003)
constant = np.sqrt(np.mean((t - predict(regressor, x)[0]) ** 2))

mu, deviation, _ = predict(regressor, x_new)
coverage = {}
for name, width in [("learned", deviation), ("constant", constant)]:
    inside = np.abs(t_new - mu) < 2 * width
    coverage[name] = inside[x_new < 0].mean(), inside[x_new >= 0].mean()
    print(f"the {name} band holds {coverage[name][0]:.1%} of new points on the left, {coverage[name][1]:.1%} on the right")

grid = np.linspace(-2, 2, 200)
mu, deviation, basis = predict(regressor, grid)
fig, (left, middle, right) = plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained")
left.fill_between(grid, mu - 2 * deviation, mu + 2 * deviation, alpha=0.25, label="learned μ ± 2σ")
left.scatter(x, t, s=4, color="0.35")
left.plot(grid, mu, color="C0")
left.plot(grid, np.column_stack([mu - 2 * constant, mu + 2 * constant]), "--", color="C1", label=["constant width", None])
left.set(xlabel="x", ylabel="t", title="The band follows the noise")
middle.plot(grid, deviation, label="learned")
middle.axhline(constant, linestyle="--", color="C1", label="constant")
middle.plot(grid, true_deviation(grid), ":", color="black", label="true")
middle.set(xlabel="x", ylabel="standard deviation σ", title="The noise, learned without labels for it")
right.plot(grid, basis, color="C0")
right.set(xlabel="x", ylabel="output of a hidden unit", title="The eight learned basis functions")
left.legend(loc="lower center")
middle.legend()
plt.show()

# %% [markdown]
# ### Question 2 (2 points)
#
# No training example says how large its noise is. Use $\partial \ell / \partial s$ to explain how the network finds out.
# What would happen to the loss and the error bars if the network were flexible enough to pass through every training
# point?

# %% [markdown] tags=["written:learning_the_noise", "points:2"]
# $\partial \ell / \partial s = \frac12 [1 - (t - \mu)^2 / \sigma^2]$, so descent raises the variance where the squared
# error exceeds it, and lowers it elsewhere. Nearby inputs share nearly the same $s$, which settles where $\sigma^2$ is
# their mean squared error. If $\mu = t$ at every training point, the derivative is always $1/2$. Then $s$ and the loss
# fall without bound, and the error bars shrink to nothing although new points are as noisy as ever.
#
# **Marking guide.**
#
# - 1 point: the derivative balances at the local mean squared error.
# - 1 point: with no residuals the variance collapses, and the loss has no minimum.

# %% [markdown]
# ## Further reading
#
# - Bishop, *Pattern Recognition and Machine Learning*, sections 5.1 to 5.3: networks, their losses, and backpropagation.
# - He, Zhang, Ren and Sun (2015), *Delving Deep into Rectifiers*: where the weights of a deep ReLU network should start.

# %% [markdown]
# # From your own Tensor to PyTorch
#
# In `14_autodiff` you built a `Tensor` that records its graph and walks it backward. PyTorch is that idea, with thousands
# of operations and fast hardware behind it. Its worst slips raise no error: the program runs, and learns the wrong thing.
# Having built the machine, you can see why. By the end you will be able to
#
# - take gradients with autograd, and give it a pullback of your own;
# - write modules whose parameters and state PyTorch can find;
# - train and evaluate a network, each in its proper mode.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. This
# assignment needs **PyTorch**, and a CPU is enough. Use it in the code, and numpy in the formulas. Never modify an array or
# a tensor that your function is given.
#
# **Notation.** `X` has shape `(N, D)`, with an example in each row. `y` holds classes, numbered from 0.

# %% tags=["setup"]
try:
    import torch
except ImportError:
    raise ImportError("This assignment needs PyTorch. Run `%pip install torch` in a new cell, then this cell again.") from None
import matplotlib.pyplot as plt
import numpy as np
import torch.nn.functional as F
from selfcheck import check, expect
from torch import nn

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## Tensors
#
# A tensor indexes and broadcasts as an array does, and `axis` is usually spelt `dim`. Two things catch newcomers.
#
# - **Types.** Layers compute in `torch.float32`, and refuse numpy's usual float64. Classes should be `torch.int64`.
#   Convert with `dtype=`, or with `.to(...)`.
# - **Memory.** `torch.tensor(array)` copies. `torch.from_numpy(array)` shares the array's memory, so that writing to one
#   changes the other. `.to(...)` copies only if the type has to change.
#
# ### Exercise: `to_tensors` (2 points)

# %%
def to_tensors(images: np.ndarray, labels: np.ndarray) -> tuple:
    """The pair (X, y) of new tensors, which share no memory with the arrays, whatever their types.

    images: (N, H, W)   labels: (N,), whole numbers that may be stored as floats   N may be 1.
    X is float32, of shape (N, H * W): each image row by row, divided by 16. y is int64, of shape (N,).
    Example: [[[0, 4], [8, 16]]] and [7.0] give ([[0, 0.25, 0.5, 1]], [7]).
    """
    # BEGIN SOLUTION
    X = torch.tensor(images, dtype=torch.float32).flatten(1) / 16
    return X, torch.tensor(labels, dtype=torch.int64)
    # END SOLUTION


# %%
with check("to_tensors"):
    X, y = to_tensors(np.arange(12.0).reshape(2, 2, 3), np.array([7.0, 3.0]))
    expect(f"{X.dtype}, {y.dtype}", "torch.float32, torch.int64", "the types")
    expect(16 * X, [[0, 1, 2, 3, 4, 5], [6, 7, 8, 9, 10, 11]], "16 * X")
    expect(y, [7, 3], "y")


# %% [markdown]
# ## Autograd
#
# | your `Tensor` | PyTorch |
# |---|---|
# | records everything | records what depends on a tensor with `requires_grad=True` |
# | `.parents` and `.pullback` | `.grad_fn` |
# | every node gets a `.grad`, which starts as zeros | only **leaves** do, the tensors that you made and marked. It starts as `None` |
# | `Tensor(t.data)` forgets the graph | `t.detach()` does, and `t.item()` gives a Python number |
#
# After `w = torch.tensor(3.0, requires_grad=True)` and `(w * w).backward()`, `w.grad` is 6. Run `(w * w).backward()` again,
# and it is 12: as in your engine, contributions are **added**. `t.requires_grad_()` marks an existing tensor. Like every
# method whose name ends in an underscore, it works in place.
#
# ![The graph of the loss (w x - y) squared. Gradients flow from the loss back to the leaf w, and are added to w.grad.
# None is computed for x or y.](attachment:graph.png)
#
# ### Exercise: `value_and_grad` (3 points)

# %%
def value_and_grad(f, *tensors: torch.Tensor) -> tuple:
    """The pair (value, gradients): f's result as a Python float, and a list with one tensor for each of `tensors`.

    f takes the tensors as separate arguments, uses at least one, and returns a tensor of shape ().
    An unused tensor has a gradient of zeros. A tensor may already have a `.grad`, which plays no part.
    Each is left as it was, with the same `.requires_grad` and `.grad`.
    Example: f = lambda a, b: a * b at 2 and 3 gives (6.0, [3, 2]).
    """
    # BEGIN SOLUTION
    leaves = [tensor.detach().requires_grad_() for tensor in tensors]
    output = f(*leaves)
    output.backward()
    return output.item(), [torch.zeros_like(leaf) if leaf.grad is None else leaf.grad for leaf in leaves]
    # END SOLUTION


# %%
with check("value_and_grad"):
    a, b = torch.tensor([1.0, 2.0]), torch.tensor(3.0)
    expect(value_and_grad(lambda a, b: (a * b).sum(), a, b), (9, ([3, 3], 3)))
    expect(a.requires_grad, False, "a.requires_grad afterwards")
    expect(value_and_grad(lambda a, b: b * b, a, b), (9, ([0, 0], 6)), "with an unused tensor")


# %% [markdown]
# What if a training loop never clears `.grad`? Take the loss $\frac12 c w^2$. Each step calls `backward`, and then
# subtracts the learning rate times `w.grad` from $w$. With $c = 1$ and a rate of 0.1, it goes from 1 to 0.9, and then to
# 0.71, where gradient descent would reach 0.81. You cannot see `w.grad` below, but the last move tells you what it was.
#
# ### Exercise: `uncleared_step` (2 points)

# %% tags=["formula"]
def uncleared_step(previous: float, w: float, c: float, lr: float) -> float:
    """The next weight, many steps into that loop, if the last step went from `previous` to `w`."""
    # BEGIN SOLUTION
    return 2 * w - previous - lr * c * w
    # END SOLUTION


# %% [markdown]
# ## A pullback of your own
#
# A unit that outputs only $-1$ or $+1$ needs one bit. But the sign is flat on both sides of 0, so its true derivative
# gives learning no direction. Imagine noise added to $x$ first, uniform between $-h$ and $h$. For $|x| < h$, the sign is
# then $+1$ with probability $(x + h) / 2h$, so its *mean* is $x / h$. Further out, the noise never changes the sign. The
# **straight-through estimator** takes the true sign going forward, and the slope of this mean going backward.
#
# ![On the left, the sign, and its mean under noise, which is a ramp from -h to h. On the right, their slopes: zero for
# the sign, and a box over that interval for the ramp.](attachment:sign.png)
#
# To choose a pullback, subclass `torch.autograd.Function`. This one squares its input, and is called as `Square.apply(x)`.
#
# ```python
# class Square(torch.autograd.Function):
#     @staticmethod
#     def forward(ctx, x):
#         ctx.save_for_backward(x)
#         return x * x
#
#     @staticmethod
#     def backward(ctx, grad):
#         (x,) = ctx.saved_tensors
#         return grad * 2 * x
# ```
#
# `ctx` carries what your pullback's closure did. Keep a plain number on it as an attribute. `backward` returns one result
# for each argument of `apply`, with `None` for any that is no tensor.
#
# ### Exercise: `Sign` (3 points)

# %%
class Sign(torch.autograd.Function):
    """`Sign.apply(x, h)` is -1 where x < 0, and +1 elsewhere, even at exactly 0. It has the shape and dtype of x.

    h is a positive number. The pullback uses the slope of the mean sign under uniform noise, taken as 0 at exactly -h and h.
    Example: x = [-3, 0.5] and h = 2 give [-1, 1]. A gradient of [8, 8] comes back as [0, 4].
    """

    @staticmethod
    def forward(ctx, x, h):
        # BEGIN SOLUTION
        ctx.save_for_backward(x)
        ctx.h = h
        return torch.where(x < 0, -1, 1).to(x.dtype)
        # END SOLUTION

    @staticmethod
    def backward(ctx, grad):
        # BEGIN SOLUTION
        (x,) = ctx.saved_tensors
        return grad * (x.abs() < ctx.h) / ctx.h, None
        # END SOLUTION


# %%
with check("Sign"):
    x = torch.tensor([-3.0, -1.5, 0.0, 0.5, 2.5], requires_grad=True)
    signs = Sign.apply(x, 2.0)
    expect(signs, [-1, -1, 1, 1, 1], "the signs")
    signs.backward(torch.tensor([1.0, 2.0, 3.0, -4.0, 5.0]))
    expect(x.grad, [0, 1, 1.5, -2, 0], "x.grad")


# %% [markdown]
# Other noise gives another pullback. Let it be Gaussian, with mean 0 and standard deviation $\sigma$. Write the mean of
# the sign in terms of the probability that the noise exceeds $-x$, and differentiate.
#
# ### Exercise: `gaussian_sign_slope` (2 points)

# %% tags=["formula"]
def gaussian_sign_slope(x: float, sigma: float) -> float:
    """The derivative in x of the mean of sign(x + noise), for Gaussian noise with standard deviation sigma."""
    # BEGIN SOLUTION
    return np.sqrt(2 / np.pi) / sigma * np.exp(-(x**2) / (2 * sigma**2))
    # END SOLUTION


# %% [markdown]
# ## Modules
#
# An `nn.Module` holds a layer's tensors, and its `forward` says what to do with them. Call it as `model(X)`. It watches
# what you assign to `self`, and so builds a tree.
#
# | in `__init__` | makes | trained | saved by `state_dict()` |
# |---|---|---|---|
# | `self.w = nn.Parameter(t)` | a **parameter**, which is a leaf | yes | yes |
# | `self.register_buffer("m", t)` | a **buffer**, `self.m` | no | yes |
# | `self.layer = nn.Linear(3, 2)` | a **child** module | its parameters | its tensors |
#
# `model.parameters()` walks that tree. It does not look inside a Python list. Keep several children in an `nn.ModuleList`,
# or in `nn.Sequential(first, second)`, which also calls them in turn.
#
# ![A model as a tree. A child and its two parameters are reached from the root. A second layer, kept in a Python list,
# is not.](attachment:tree.png)
#
# ### Exercise: `MLP` (3 points)

# %%
class MLP(nn.Module):
    """An `nn.Linear` from each of `sizes` to the next. Make them from first to last.

    Each but the last is followed by a new module, `between(width)`, where width is that layer's number of outputs.
    All of these are in the model's tree. With two sizes there is no hidden layer.
    Example: MLP([4, 5, 3], lambda width: nn.ReLU()) is Linear(4, 5), then ReLU, then Linear(5, 3).
    """

    def __init__(self, sizes, between):
        super().__init__()
        # BEGIN SOLUTION
        self.layers = nn.Sequential(nn.Linear(sizes[0], sizes[1]))
        for width, following in zip(sizes[1:], sizes[2:]):
            self.layers.extend([between(width), nn.Linear(width, following)])
        # END SOLUTION

    def forward(self, X):
        # BEGIN SOLUTION
        return self.layers(X)
        # END SOLUTION


# %%
with check("MLP"):
    torch.manual_seed(0)
    model = MLP([1, 2, 3, 1], lambda width: nn.PReLU(width))  # A ReLU with a parameter for each unit: its slope below 0.
    expect(sum(each.numel() for each in model.parameters()), 22, "the count of numbers in model.parameters()")
    for each in model.parameters():
        nn.init.constant_(each, -0.5)
    expect(model(torch.tensor([[1.0], [-5.0]])), [[-1.25], [-2.375]], "the output")


# %% [markdown]
# ## Two modes
#
# Some layers act differently while they learn. `model.train()` and `model.eval()` set the flag `.training` throughout the
# tree, and do nothing else. Each layer reads its own flag.
#
# Our example is half of batch normalisation. In training it subtracts the batch's mean. In use, examples may come one at a
# time, so it subtracts a **running mean**, gathered during training. Each batch moves that a fraction of the way to its own mean:
# with a fraction of 0.1, a batch whose mean is 7 moves it from 2 to 2.5.
#
# That update is bookkeeping. If autograd recorded it, the buffer would keep every batch's graph alive. Nothing is recorded
# inside `with torch.no_grad():`.
#
# ### Exercise: `Centre` (4 points)

# %%
class Centre(nn.Module):
    """Subtracts a mean from each column of X, of shape (N, width), and adds the parameter `shift`.

    `shift` and the buffer `running_mean` have shape (width,), and start as zeros.
    In training mode the mean is the batch's, and gradients flow through it too. The buffer, which never joins the
    graph, then moves the fraction `rate` of the way to it. In evaluation mode the mean is the buffer, which stays put.
    Example: a new Centre(1, 0.1) turns [[1], [5]] into [[-2], [2]], and its running_mean is then [0.3].
    """

    def __init__(self, width, rate):
        super().__init__()
        # BEGIN SOLUTION
        self.rate = rate
        self.shift = nn.Parameter(torch.zeros(width))
        self.register_buffer("running_mean", torch.zeros(width))
        # END SOLUTION

    def forward(self, X):
        # BEGIN SOLUTION
        if not self.training:
            return X - self.running_mean + self.shift
        mean = X.mean(dim=0)
        self.running_mean += self.rate * (mean.detach() - self.running_mean)
        return X - mean + self.shift
        # END SOLUTION


# %%
with check("Centre"):
    layer, X = Centre(2, 0.25), torch.tensor([[1.0, 8.0], [5.0, 8.0], [6.0, 8.0]], requires_grad=True)
    expect(", ".join(sorted(layer.state_dict())), "running_mean, shift", "what is saved")
    layer(X)
    nn.init.ones_(layer.shift)
    expect(layer(X), [[-2, 1], [2, 1], [3, 1]], "in training mode")
    expect(layer.eval()(X[:1]), [[0.25, 5.5]], "in evaluation mode, after two batches")
    expect(layer.running_mean.requires_grad, False, "running_mean.requires_grad")


# %% [markdown]
# How far apart are the two modes? Take one feature, with mean $\mu$ and variance $v$, and suppose that the running mean has
# reached $\mu$. A *fixed* example $x$ is put in a batch with $n - 1$ others, which are drawn independently. Write down the
# difference between its two outputs. Its mean square is its squared mean plus its variance.
#
# ### Exercise: `mode_gap` (2 points)

# %% tags=["formula"]
def mode_gap(x: float, mu: float, v: float, n: int) -> float:
    """The expected square of the difference between Centre's outputs for x in the two modes, in a batch of n."""
    # BEGIN SOLUTION
    return ((x - mu) ** 2 + (n - 1) * v) / n**2
    # END SOLUTION


# %% [markdown]
# ## Training and evaluating
#
# An **optimizer**, such as `torch.optim.SGD(model.parameters(), lr=0.1)`, holds the parameters and knows nothing of the
# loss. `optimizer.step()` moves each by using its `.grad`, and `optimizer.zero_grad()` clears those.
# `F.cross_entropy(logits, y)` is the mean loss of softmax regression. It takes the raw scores, and applies the softmax itself.
#
# ### Exercise: `train_step` (3 points)

# %%
def train_step(model: nn.Module, optimizer, X: torch.Tensor, y: torch.Tensor) -> float:
    """Take one step on this batch's mean cross-entropy. Return that loss, from before the step, as a Python float.

    Run the model once, in training mode, and leave it so. It may arrive in evaluation mode, or with old gradients,
    which play no part.
    Example: a model whose logits are all 0, for two classes, gives log 2.
    """
    # BEGIN SOLUTION
    model.train()
    optimizer.zero_grad()
    loss = F.cross_entropy(model(X), y)
    loss.backward()
    optimizer.step()
    return loss.item()
    # END SOLUTION


# %%
with check("train_step"):
    model = nn.Linear(1, 2).eval()
    nn.init.zeros_(model.weight), nn.init.zeros_(model.bias)
    optimizer = torch.optim.SGD(model.parameters(), lr=1)
    losses = [train_step(model, optimizer, torch.zeros(3, 1), torch.tensor([0, 0, 0])) for _ in range(2)]
    expect(losses, [0.693147, 0.313262], "the two losses", atol=1e-5)
    expect(model.bias, [0.768941, -0.768941], "the bias after two steps", atol=1e-5)
    expect(model.training, True, "model.training")


# %% [markdown]
# Evaluation should leave no trace, since it often happens in the middle of training. And each example should count
# equally, although the last batch is usually a short one.
#
# ### Exercise: `evaluate` (3 points)

# %%
def evaluate(model: nn.Module, batches: list) -> tuple:
    """The pair (mean cross-entropy, accuracy) over all the examples, as Python floats.

    batches: a list of pairs (X, y), which may be of unequal sizes. The prediction is the class with the largest logit.
    Run the model in evaluation mode, recording no graph, and leave it in the mode in which it came.
    Example: a batch of 3 that are all right and a batch of 1 that is wrong give the accuracy 0.75.
    """
    # BEGIN SOLUTION
    was_training = model.training
    model.eval()
    with torch.no_grad():
        logits = torch.cat([model(X) for X, _ in batches])
    model.train(was_training)
    y = torch.cat([labels for _, labels in batches])
    return F.cross_entropy(logits, y).item(), (logits.argmax(dim=1) == y).float().mean().item()
    # END SOLUTION


# %%
with check("evaluate"):
    model, logits, y = nn.Dropout(0.9), torch.tensor([[2.0, 0], [0, 1], [3, 1], [1, 0]]), torch.tensor([0, 1, 0, 1])
    expect(evaluate(model, [(logits[:3], y[:3]), (logits[3:], y[3:])]), (0.470095, 0.75), atol=1e-5)
    expect(model.training, True, "model.training afterwards")

# %% [markdown]
# ## Experiment: a digit in sixteen bits
#
# `digits.csv` holds 1,797 real handwritten digits (`DATA.md` gives the source). The network has 16 hidden units, each a
# `Centre` and then a sign, so it must describe a digit in 16 bits. We train it twice from the same start: with your `Sign`, and
# with `torch.sign`, whose pullback is the true one. Expect about 96% of the held-out digits right with yours, and 65% to
# 80% with the other.
#
# Then we make the commonest slip in PyTorch, and test a copy of the better network without calling `eval()`. It all takes a few
# seconds.

# %%
import copy

torch.set_num_threads(1)  # On so small a network, more threads only wait for each other.
table = np.loadtxt("digits.csv", delimiter=",", skiprows=1)
pixels, digits = to_tensors(table[:, :64].reshape(-1, 8, 8), table[:, 64])


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, X):
        return self.function(X)


def fit(sign, seed):
    torch.manual_seed(seed)
    seen, held_out = torch.randperm(len(pixels)).split([1400, 397])
    network = MLP([64, 16, 10], lambda width: nn.Sequential(Centre(width, 0.1), Apply(sign)))
    adam, curve = torch.optim.Adam(network.parameters(), lr=0.02), []
    for _ in range(20):
        for rows in seen[torch.randperm(len(seen))].split(100):
            train_step(network, adam, pixels[rows], digits[rows])
        curve.append(evaluate(network, [(pixels[held_out], digits[held_out])])[1])
    return network, held_out, curve


def without_eval(network, held_out, size):
    careless = copy.deepcopy(network).train()
    with torch.no_grad():
        logits = torch.cat([careless(pixels[rows]) for rows in held_out.split(size)])
    return (logits.argmax(dim=1) == digits[held_out]).float().mean().item()


def experiment(seed, sizes=(1, 2, 4, 8, 16, 32, 64)):
    network, held_out, curve = fit(lambda X: Sign.apply(X, 1.0), seed)
    return curve, fit(torch.sign, seed)[2], {size: without_eval(network, held_out, size) for size in sizes}


with_yours, with_true, by_size = experiment(seed=0)
fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), sharey=True, layout="constrained")
left.plot(range(1, 21), with_yours, "o-", label=f"your Sign: {with_yours[-1]:.0%}")
left.plot(range(1, 21), with_true, "s--", label=f"torch.sign: {with_true[-1]:.0%}")
left.set(xlabel="epoch", ylabel="held-out accuracy", title="Two pullbacks", ylim=(0, 1), xticks=[1, 5, 10, 15, 20])
right.axhline(with_yours[-1], color="black", linestyle="--", label="evaluation mode")
right.semilogx(list(by_size), list(by_size.values()), "o-", base=2, label="training mode")
right.set_xticks(list(by_size), list(by_size))
right.set(xlabel="size of the test batches", title="One network, two modes")
left.legend(loc="lower right")
right.legend(loc="lower right")
plt.show()

# %% [markdown]
# ### Question 1 (2 points)
#
# With `torch.sign`, the network still climbs far above the 10% of a guess. Which of its parameters change, and which do
# not? Why? And `torch.autograd.gradcheck`, which compares a pullback with finite differences, accepts `torch.sign` at
# $x = 0.5$. What does it say of your `Sign` there, with $h = 1$, and should you mend anything?

# %% [markdown] tags=["written:which_parameters_learn", "points:2"]
# The true pullback multiplies by 0, so all that comes before the sign gets a zero gradient: the first layer and `shift`
# never move. The last layer's gradient does not pass through the sign, so it learns: it is softmax regression on 16 fixed
# random bits, which still say something about the digit. `gradcheck` rejects `Sign`, because finite differences give 0 and
# the pullback gives 1. There is nothing to mend: it is on purpose the derivative of another function, the mean under noise.
#
# **Marking guide.**
#
# - 0.5 points: the first layer and `shift` stay put, because their gradients pass through the sign.
# - 0.5 points: the last layer learns, from fixed random features.
# - 0.5 points: `gradcheck` fails, since finite differences give 0 and the pullback does not.
# - 0.5 points: that is intended, since the pullback belongs to a smoothed sign.

# %% [markdown]
# ### Question 2 (2 points)
#
# In training mode, with batches of one, the network does no better than a guess. Say exactly what it computes then. And
# `without_eval` takes no step and records no graph, so why does it need a copy of the network? Say what would be wrong
# with later results without one.

# %% [markdown] tags=["written:testing_in_training_mode", "points:2"]
# A batch of one is its own mean, so `Centre` gives `shift` whatever the image. Every digit gets the same 16 bits and the same
# class, which is right about one time in ten. `no_grad` stops the recording and not the update of the buffer, which depends
# on `.training` alone. Without a copy, the running mean would come to reflect the last few held-out digits. Later results
# in evaluation mode would then rest on a noisy mean, and on data that was meant to be unseen.
#
# **Marking guide.**
#
# - 0.5 points: the example less its own mean is 0, so the layer gives `shift`.
# - 0.5 points: so every image gets the same prediction.
# - 0.5 points: the running mean is updated in training mode, even under `no_grad`.
# - 0.5 points: a consequence, either that held-out data leaks into the model or that its mean is spoilt.

# %% [markdown]
# ## Further reading
#
# - PyTorch's documentation, the notes *Autograd mechanics*, *Modules* and *Extending PyTorch*.
# - Bengio, Léonard and Courville (2013), *Estimating or Propagating Gradients Through Stochastic Neurons for Conditional
#   Computation*: the straight-through estimator.

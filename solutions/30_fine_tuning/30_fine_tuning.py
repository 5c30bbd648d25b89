# %% [markdown]
# # Fine-tuning: starting from a trained model
#
# Few models are now trained from nothing. We take one that has learned a large task, and adapt it with far less data.
# By the end you will be able to
#
# - reuse a network's features, frozen or shared between two tasks;
# - adapt a layer with a low-rank update, and find its gradients;
# - train a model on another's predictions, or on people's preferences.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** `X` has shape `(N, D)`, with one example in each row. Layers have no biases here. $\lVert \cdot \rVert^2$ adds
# up the squares of all entries. Logs are natural. Your answers may call the set-up's `log_softmax`.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


def log_softmax(logits):
    """The log of the softmax of each row, safe for huge logits."""
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def fit(gradients, start, rate=0.02):
    """For the experiments: the list of arrays after 200 steps of Adam. gradients(*arrays) gives a gradient for each."""
    arrays, means, squares = ([factor * array for array in start] for factor in (1.0, 0.0, 0.0))
    for step in range(1, 201):
        for array, mean, square, gradient in zip(arrays, means, squares, gradients(*arrays)):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (np.square(gradient) - square)
            array -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return arrays


# %% [markdown]
# ## A linear probe
#
# Think of a network as a **trunk**, which turns inputs into features $Z = \tanh(XW)$, and a **head**, which turns those
# into scores $ZU$. The cheapest **transfer** freezes a trained trunk, and fits a new head: a **linear probe**.
#
# Write the new labels as one-hot rows $Y$, so that label 1 of three classes is $(0, 1, 0)$, and minimise
#
# $$\lVert ZU - Y \rVert^2 + \lambda \lVert U \rVert^2.$$
#
# This is ridge regression for each class. Set the gradient $2 Z^\top (ZU - Y) + 2 \lambda U$ to zero, and solve for $U$.
#
# ### Exercise: `linear_probe` (2 points)

# %%
def linear_probe(Z: np.ndarray, labels: np.ndarray, num_classes: int, lam: float) -> np.ndarray:
    """The head U, of shape (H, num_classes), that minimises the penalised sum above.

    Z: (N, H)   labels: (N,), integers from 0   lam: positive. N may be less than H, and a class may be absent.
    Example: Z = [[1], [2]], labels = [0, 1], two classes and lam = 5 give [[0.1, 0.2]].
    """
    # BEGIN SOLUTION
    return np.linalg.solve(Z.T @ Z + lam * np.eye(Z.shape[1]), Z.T @ np.eye(num_classes)[labels])
    # END SOLUTION


# %%
with check("linear_probe"):
    Z, labels = np.array([[1.0, 0], [1, 1], [0, 2]]), np.array([1, 0, 1])
    expect(linear_probe(Z, labels, 2, 2.0), np.array([[6, 5], [3, 7]]) / 27)
    expect(linear_probe(Z, labels, 3, 2.0), np.array([[6, 5, 0], [3, 7, 0]]) / 27, "with an absent class")


# %% [markdown]
# ## One trunk, two heads
#
# In **multitask learning** the trunk learns from several tasks at once. Task $k$ has its own $N_k$ examples $X_k$, targets
# $Y_k$ and head $U_k$, and a weight $c_k$ that says how much it counts:
#
# $$L = \sum_k \frac{c_k}{2 N_k} \lVert \tanh(X_k W)\, U_k - Y_k \rVert^2.$$
#
# ![Left, a probe: a frozen trunk under a new head. Right, two tasks whose heads share a trunk, so that both losses train
# it.](attachment:heads.png)
#
# The gradient in task $k$'s scores is $c_k / N_k$ times its errors. Pass that back through the head, the tanh, whose slope
# is $1 - Z^2$, and the first layer. Recall that if `out = X @ W` has the gradient `dout`, then `W` has `X.T @ dout`, and `X`
# has `dout @ W.T`. A parameter that is used in several places collects a gradient from each.
#
# ### Exercise: `multitask_gradients` (4 points)

# %%
def multitask_gradients(W: np.ndarray, heads: list, inputs: list, targets: list, weights: list) -> tuple:
    """The pair (dW, dheads): the gradient of L in W, and the list of its gradients in the heads.

    W: (D, H). The lists have an entry for each task, and there may be any number of tasks from one up.
    heads[k]: (H, K_k)   inputs[k]: (N_k, D)   targets[k]: (N_k, K_k)   weights[k]: the number c_k
    Example: W = [[0]] and one task, with head [[2]], input [[1]], target [[3]] and weight 1, give ([[-6]], [[[0]]]).
    """
    # BEGIN SOLUTION
    dW, dheads = 0, []
    for U, X, Y, weight in zip(heads, inputs, targets, weights):
        Z = np.tanh(X @ W)
        dscores = weight * (Z @ U - Y) / len(X)
        dheads.append(Z.T @ dscores)
        dW = dW + X.T @ (dscores @ U.T * (1 - Z**2))
    return dW, dheads
    # END SOLUTION


# %%
with check("multitask_gradients"):
    # The features are 0.5 for an input of 1, and 0.8 for an input of 2.
    W, heads = np.array([[np.arctanh(0.5)]]), [np.array([[2.0]]), np.array([[1.0, -2.0]])]
    inputs, targets = [np.array([[1.0], [2.0]]), np.array([[1.0]])], [np.array([[0.0], [0.6]]), np.array([[1.5, 1.0]])]
    dW, dheads = multitask_gradients(W, heads, inputs, targets, [3.0, 0.5])
    expect(dW, [[5.535]], "dW")
    expect(dheads[0], [[1.95]], "the first head's gradient")
    expect(dheads[1], [[-0.25, -0.5]], "the second head's gradient")

# %% [markdown]
# ## Experiment: 40 labels, and some help
#
# `digits.csv` holds 1,797 real handwritten digits (`DATA.md` gives the source). The large task is to name the digit, from
# 800 examples. The small task is to say whether it is odd, from 40. We average over five such sets of 40. As a control,
# one trunk learns the large task with its labels shuffled. Expect about 90% from the two methods that use its true
# labels, and about 80% from a network alone. Each experiment takes a few seconds at most.

# %%
rng = np.random.default_rng(0)
table = rng.permutation(np.loadtxt("digits.csv", delimiter=",", skiprows=1))
large, spare, test = slice(800), slice(800, 1000), slice(1000, None)
ink, digit = table[:, :-1] / 16, table[:, -1].astype(int)
pixels, odd = ink - ink[large].mean(axis=0), digit % 2
# With no biases, the targets are centred as the pixels are.
digit_targets, odd_targets = np.eye(10)[digit] - 0.1, np.eye(2)[odd] - 0.5
untrained = rng.normal(size=(64, 16)) / 8


def train(inputs, targets, weights):
    def gradients(W, *heads):
        dW, dheads = multitask_gradients(W, list(heads), inputs, targets, weights)
        return dW, *dheads

    return fit(gradients, [untrained, *(np.zeros((16, Y.shape[1])) for Y in targets)])


def accuracy(scores, labels):
    return np.mean(scores[test].argmax(axis=1) == labels[test])


trunk, head = train([pixels[large]], [digit_targets[large]], [1.0])
control, _ = train([pixels[large]], [rng.permutation(digit_targets[large])], [1.0])
runs = []
for few in np.arange(800, 1000).reshape(5, 40):
    alone = train([pixels[few]], [odd_targets[few]], [1.0])
    both = train([pixels[few], pixels[large]], [odd_targets[few], digit_targets[large]], [0.02, 1.0])
    probed = [Z @ linear_probe(Z[few], odd[few], 2, 1.0) for Z in (np.tanh(pixels @ control), pixels, np.tanh(pixels @ trunk))]
    runs.append([accuracy(scores, odd) for scores in [*probed, *(np.tanh(pixels @ W) @ U for W, U, *_ in (alone, both))]])

names = ["probe: shuffled-label trunk", "probe: raw pixels", "probe: trained trunk", "network: alone", "network: both tasks"]
fig, ax = plt.subplots(figsize=(7.5, 3), layout="constrained")
ax.bar_label(ax.barh(names, np.mean(runs, axis=0)), fmt="{:.0%}", padding=3)
ax.set(xlim=(0.5, 1), xlabel="held-out accuracy (a coin gets 0.5)", title="Odd or even, from 40 labels")
ax.invert_yaxis()
plt.show()


# %% [markdown]
# ### Question 1 (2 points)
#
# The trunk's features are computed from the pixels, so they hold no new information. Why does the probe do better on
# them, and what rival explanation does the shuffled-label trunk rule out? Name a task on these images for which you would
# expect the pixels to win, and say why.

# %% [markdown] tags=["written:why_features_transfer", "points:2"]
# A probe can only use what is linear in its inputs. The trunk has learned from 800 labels to make the digit nearly linear
# in 16 features, and oddness depends on the digit alone. The control has the same size, tanh and training, so those are not
# the cause. Pixels should win at "is this pixel dark?": it is linear in them, and the trunk had no reason to keep it.
#
# **Marking guide.**
#
# - 1 point: training made what the new task needs easy to read off linearly.
# - 0.5 points: the gain is not from fewer features, the nonlinearity, or merely seeing more images.
# - 0.5 points: a task that needs what naming digits can discard, such as slant or thickness, with that reason.

# %% [markdown]
# ## Low-rank adaptation
#
# If the features themselves must change, we can train all of $W$. But then each task needs its own copy of a huge matrix.
# **LoRA** freezes $W$, of shape $(D, K)$, and learns a correction of small **rank** $r$:
#
# $$W' = W + s\, AB, \qquad A: (D, r), \quad B: (r, K),$$
#
# where the scale $s$ is a fixed number. With $D = K = 1000$ and $r = 4$, we train 8,000 numbers and not a million.
#
# ![The input goes through a large frozen matrix, and also through two thin trained ones. The two results are
# added.](attachment:lora.png)
#
# The product $AB$ is as large as $W$, so forming it wastes that saving. Matrix products can be bracketed in any way: follow
# the two paths in the picture. The check below looks only at your values. A hidden one also measures the memory.
#
# ### Exercise: `lora_forward` (2 points)

# %%
def lora_forward(X: np.ndarray, W: np.ndarray, A: np.ndarray, B: np.ndarray, scale: float) -> np.ndarray:
    """X times W + scale * A @ B, of shape (N, K). Make no array as large as W on the way.

    X: (N, D)   W: (D, K)   A: (D, r)   B: (r, K)   N or r may be 1.
    Example: X = [[1, 2]], W = [[1], [1]], A = [[1], [0]], B = [[4]] and scale = 0.5 give [[5]].
    """
    # BEGIN SOLUTION
    return X @ W + scale * (X @ A) @ B
    # END SOLUTION


# %%
with check("lora_forward"):
    X, W = np.array([[1.0, 2], [0, -1]]), np.array([[1.0, 0, 2], [1, 3, 0]])
    expect(lora_forward(X, W, np.array([[2.0], [1]]), np.array([[1.0, -1, 2]]), 0.5), [[5, 4, 6], [-1.5, -2.5, -1]])


# %% [markdown]
# The thin path is two linear layers in a row, so apply the rule for a layer twice. $W$ needs no gradient, but $X$ does,
# since earlier layers may have adapters too.
#
# ### Exercise: `lora_backward` (3 points)

# %%
def lora_backward(dout: np.ndarray, X: np.ndarray, W: np.ndarray, A: np.ndarray, B: np.ndarray, scale: float) -> tuple:
    """The gradients (dX, dA, dB) of a loss whose gradient in the result of `lora_forward` is dout, of shape (N, K).

    Each has the shape of its array. N or r may be 1.
    Example: dout = [[1]] in the example above gives ([[3, 1]], [[2], [4]], [[0.5]]).
    """
    # BEGIN SOLUTION
    dmiddle = scale * dout @ B.T
    return dout @ W.T + dmiddle @ A.T, X.T @ dmiddle, scale * (X @ A).T @ dout
    # END SOLUTION


# %%
with check("lora_backward"):
    X, W = np.array([[1.0, 2], [0, -1]]), np.array([[1.0, 0, 2], [1, 3, 0]])
    dX, dA, dB = lora_backward(np.array([[1.0, 0, 1], [2, 1, -1]]), X, W, np.array([[2.0], [1]]), np.array([[1.0, -1, 2]]), 0.5)
    expect(dX, [[6, 2.5], [-1, 4.5]], "dX")
    expect(dA, [[1.5], [3.5]], "dA")
    expect(dB, [[1, -0.5, 2.5]], "dB")


# %% [markdown]
# We start with a random $A$ and with $B = 0$, so the model begins as the trained one. Let $G$ be the loss's gradient in $W'$.
# Full fine-tuning would change $W'$ by $-\text{rate} \cdot G$. What does LoRA do? Write the gradients of $A$ and $B$ in terms
# of $G$, and take one plain gradient step on both.
#
# ### Exercise: `first_lora_step` (2 points)

# %% tags=["formula"]
def first_lora_step(G: np.ndarray, A: np.ndarray, scale: float, rate: float) -> np.ndarray:
    """The change in W + scale * A @ B, of shape (D, K), in the first step from B = 0.   G: (D, K)   A: (D, r)"""
    # BEGIN SOLUTION
    return -rate * scale**2 * A @ A.T @ G
    # END SOLUTION


# %% [markdown]
# ## Distillation
#
# A small **student** model can learn from a large **teacher**. The teacher's probabilities say more than a label does: this
# 8 is a little like a 3, and nothing like a 4. Dividing the logits by a **temperature** $T$ brings those small numbers out.
# The logits $(4, 2, 0)$ give $(0.87, 0.12, 0.02)$, and at $T = 2$ they give $(0.67, 0.24, 0.09)$.
#
# With $p_n$ the teacher's softened probabilities for example $n$, and $q_n$ the student's, the loss is
#
# $$L = \frac{T^2}{N} \sum_n \sum_k p_{nk} \log \frac{p_{nk}}{q_{nk}}.$$
#
# Each inner sum is a KL divergence. Its gradient in the student's *divided* logits is $q_n - p_n$, as for any softmax with
# a cross-entropy. The chain rule does the rest.
#
# ### Exercise: `distillation` (3 points)

# %%
def distillation(logits: np.ndarray, teacher_logits: np.ndarray, temperature: float) -> tuple:
    """The pair (L, dlogits): the loss, and its gradient in the student's logits.

    logits, teacher_logits, dlogits: (N, K). It is right for huge logits, whose probabilities round to 0.
    Example: equal logits give a loss of 0, and a gradient of zeros.
    """
    # BEGIN SOLUTION
    log_p, log_q = log_softmax(teacher_logits / temperature), log_softmax(logits / temperature)
    p, q = np.exp(log_p), np.exp(log_q)
    return temperature**2 * np.sum(p * (log_p - log_q)) / len(p), temperature * (q - p) / len(p)
    # END SOLUTION


# %%
with check("distillation"):
    loss, dlogits = distillation(3 * np.log([[1.0, 1, 2], [1, 2, 2]]), 3 * np.log([[2.0, 1, 1], [3, 1, 1]]), 3.0)
    expect(loss, 4.5 * (0.6 * np.log(3) - 0.15 * np.log(2)), "the loss")
    expect(dlogits, [[-0.375, 0, 0.375], [-0.6, 0.3, 0.3]], "the gradient")
    expect(distillation(np.array([[0.0, 2000]]), np.array([[2000.0, 0]]), 2.0), (4000, [[-2, 2]]), "for huge logits")


# %% [markdown]
# Why the factor $T^2$? Take one example, and let $T$ grow. Put $e^x \approx 1 + x$ into the top and the bottom of each
# softmax, and keep the terms of order $1 / T$. What remains of the gradient? As a test, adding a constant to all the
# student's logits must change nothing.
#
# ### Exercise: `hot_gradient` (2 points)

# %% tags=["formula"]
def hot_gradient(z: np.ndarray, v: np.ndarray, K: int) -> np.ndarray:
    """The limit of the gradient as T grows, for the student's logits z and the teacher's v, each of shape (K,)."""
    # BEGIN SOLUTION
    return (z - v - np.sum(z - v) / K) / K
    # END SOLUTION


# %% [markdown]
# ## Experiment: a crooked scanner, and a missing digit
#
# First, every image slips one pixel to the right, and our network fails. We adapt its trunk on 200 slipped images. Expect
# rank 8 to recover most of what full fine-tuning does. Second, a linear student learns from images that include **no 3**.
# From labels it names next to no 3s. From the teacher's opinions of the other digits, it names a good share of them.

# %%
slipped = np.roll(ink.reshape(-1, 8, 8), 1, axis=2).reshape(-1, 64) - ink[large].mean(axis=0)


def adapter_gradients(A, B):
    Z = np.tanh(lora_forward(slipped[spare], trunk, A, B, 1.0))
    dout = (Z @ head - digit_targets[spare]) @ head.T * (1 - Z**2) / len(Z)
    return lora_backward(dout, slipped[spare], trunk, A, B, 1.0)[1:]


ranks, adapted = [0, 1, 2, 4, 8], [accuracy(np.tanh(slipped @ trunk) @ head, digit)]
for rank in ranks[1:]:
    adapter = fit(adapter_gradients, [rng.normal(size=(64, rank)) / 8, np.zeros((rank, 16))])
    adapted.append(accuracy(np.tanh(lora_forward(slipped, trunk, *adapter, 1.0)) @ head, digit))
[tuned] = fit(lambda W: multitask_gradients(W, [head], [slipped[spare]], [digit_targets[spare]], [1.0])[:1], [trunk])
fully_tuned = accuracy(np.tanh(slipped @ tuned) @ head, digit)

no_threes, known = pixels[large][digit[large] != 3], digit[large][digit[large] != 3]


def threes_named(teacher_logits, temperature):
    [U] = fit(lambda U: [no_threes.T @ distillation(no_threes @ U, teacher_logits, temperature)[1]], [np.zeros((64, 10))], 0.1)
    return np.mean((pixels[test][digit[test] == 3] @ U).argmax(axis=1) == 3)


# A label is a teacher that is certain. The network's scores lie within about 1, so we stretch them into logits.
named = [threes_named(50 * np.eye(10)[known], 1.0), threes_named(10 * np.tanh(no_threes @ trunk) @ head, 4.0)]
fig, panels = plt.subplots(1, 2, figsize=(10, 3.5), layout="constrained")
panels[0].plot(ranks, adapted, "o-", label="LoRA")
panels[0].axhline(fully_tuned, color="black", linestyle="--", label="full fine-tuning")
panels[0].set(xlabel="rank (0: not adapted)", ylabel="held-out accuracy", xticks=ranks, title="Slipped images")
panels[0].legend()
panels[1].bar_label(panels[1].bar(["from labels", "from the teacher"], named), fmt="{:.0%}")
panels[1].set(ylabel="share of held-out 3s named", ylim=(0, 1), title="A student that never saw a 3")
plt.show()


# %% [markdown]
# ## Learning from preferences
#
# It is hard to write the ideal reply to a prompt, but easy to pick the better of two. The **Bradley-Terry** model gives each
# reply a **reward** $R$, and says that $a$ is preferred to $b$ with probability $\sigma(R_a - R_b)$, where
# $\sigma(m) = 1 / (1 + e^{-m})$. A lead of $\log 3$ wins three times in four.
#
# We want a model $\pi$ whose replies earn a high reward, but which stays near the trained **reference** $\rho$. So we maximise
# $\sum_a \pi_a R_a - \beta\, \mathrm{KL}(\pi \,\|\, \rho)$. A Lagrange multiplier for $\sum_a \pi_a = 1$ gives
#
# $$R_a = \beta \log \frac{\pi_a}{\rho_a} + \text{a constant}.$$
#
# The constant cancels in a difference, so the model can serve as its own reward. **Direct preference optimisation** (DPO)
# maximises the likelihood of the choices. For a pair in which $a$ was chosen and $b$ rejected, its loss is
#
# $$-\log \sigma(m), \qquad m = \beta \Big( \log \frac{\pi_a}{\rho_a} - \log \frac{\pi_b}{\rho_b} \Big).$$
#
# At the start $\pi = \rho$, and the loss is $\log 2$. To avoid overflow, `np.logaddexp(0, x)` gives $\log(1 + e^x)$.
#
# ### Exercise: `dpo_loss` (3 points)

# %%
def dpo_loss(log_probs: np.ndarray, reference_log_probs: np.ndarray, beta: float) -> float:
    """The mean of the DPO loss over N pairs.

    Both arrays are (N, 2) and hold logs already: column 0 for the chosen reply, and column 1 for the rejected.
    It is right for long replies, whose logs may differ by thousands.
    Example: log([[0.6, 0.1]]), log([[0.2, 0.1]]) and beta = 1 give -log 0.75.
    """
    # BEGIN SOLUTION
    chosen, rejected = (log_probs - reference_log_probs).T
    return np.mean(np.logaddexp(0, -beta * (chosen - rejected)))
    # END SOLUTION


# %%
with check("dpo_loss"):
    log_probs, reference_log_probs = np.log([[0.9, 0.05], [0.1, 0.4], [0.2, 0.3]]), np.log([[0.2, 0.1], [0.2, 0.2], [0.2, 0.3]])
    expect(dpo_loss(log_probs, reference_log_probs, 0.5), np.log(4 / 3 * 3 * 2) / 3)
    expect(dpo_loss(np.array([[-5000.0, -1000]]), np.array([[-2000.0, -2000]]), 0.5), 2000, "for long replies")


# %% [markdown]
# Where does DPO lead? Let there be just two replies, so that $\pi_b = 1 - \pi_a$. The reference gives $a$ the probability
# `start`, and a `share` of the raters choose $a$. Find the $m$ at which the mean loss is least, and from it $\pi_a$.
#
# ### Exercise: `tuned_probability` (2 points)

# %% tags=["formula"]
def tuned_probability(start: float, share: float, beta: float) -> float:
    """The probability of reply a that minimises the DPO loss. start and share are strictly between 0 and 1."""
    # BEGIN SOLUTION
    odds = start / (1 - start) * (share / (1 - share)) ** (1 / beta)
    return odds / (1 + odds)
    # END SOLUTION

# %% [markdown]
# ### Question 2 (2 points)
#
# In real data, a pair is often rated only once. What does minimising the loss then do to the probabilities of our two
# replies, and can a large $\beta$ prevent it? Suggest a remedy.

# %% [markdown] tags=["written:one_rating", "points:2"]
# The loss $-\log \sigma(m)$ falls for ever as $m$ grows, so the rejected reply's probability goes to 0. That holds for every
# $\beta$, which only rescales $m$: one vote looks like an infinite lead in reward. We can stop early, or smooth the label,
# by counting the choice as a share of 0.9.
#
# **Marking guide.**
#
# - 1 point: the loss has no minimum, and all the probability moves to the chosen reply.
# - 0.5 points: no finite beta prevents it, with a reason.
# - 0.5 points: a remedy, such as early stopping, smoothed labels, more raters, or a loss with a finite best margin.

# %% [markdown]
# ## Further reading
#
# - Hu and others, "LoRA: Low-Rank Adaptation of Large Language Models" (2021).
# - Hinton, Vinyals and Dean, "Distilling the Knowledge in a Neural Network" (2015), the source of the missing 3.
# - Rafailov and others, "Direct Preference Optimization" (2023).

# %% [markdown]
# # Attention
#
# In "the keys that I left on the table are gone", the verb agrees with a noun seven words earlier. Which word matters
# depends on the sentence, so no fixed wiring can fetch it. Attention lets each position ask for what it needs, and lets
# gradient descent learn what to ask. By the end you will be able to
#
# - compute scaled dot-product attention, with a mask and with several heads;
# - derive its backward pass, and train an attention layer with it;
# - read an attention map, and explain why the scores are divided by $\sqrt{d_k}$.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** There are $T_q$ queries and $T_k$ keys, one in each row. Queries and keys have $d_k$ entries, and values
# have $d_v$. In a shape, `...` stands for any number of leading axes, or none. Logs are natural.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## A look-up with a gradient
#
# A dictionary compares a **query** with each **key**, and returns the **value** stored under the key that matches. We
# cannot train that. A small change to the query almost never changes the winner, so the gradient is zero.
#
# Attention gives each key a score $s_j$ for how well it matches, and returns a weighted average of all the values. The
# **softmax** turns the scores into weights that are positive and add up to 1:
#
# $$p_j = \frac{e^{s_j}}{\sum_l e^{s_l}}.$$
#
# A float64 overflows beyond about $e^{709}$. But subtracting one number from all the scores of a row leaves its weights
# unchanged. Which number makes overflow impossible, and keeps the denominator away from 0?
#
# ### Exercise: `softmax` (2 points)

# %%
def softmax(a: np.ndarray, axis: int = -1) -> np.ndarray:
    """A warm-up: turn the scores `a` into weights that add up to 1 along `axis`. The result has the shape of `a`.

    It is right for scores as large as 1000 and as small as -1000, even when rows differ that much from each other.
    A score of -inf gets the weight 0. At least one score in each row is finite.
    Example: [0, log 3, -inf] gives [0.25, 0.75, 0].
    """
    # BEGIN SOLUTION
    weights = np.exp(a - a.max(axis=axis, keepdims=True))
    return weights / weights.sum(axis=axis, keepdims=True)
    # END SOLUTION


# %%
with check("softmax"):
    a = np.log([[1, 3], [4, 1], [5, 5]])
    expect(softmax(a), [[0.25, 0.75], [0.8, 0.2], [0.5, 0.5]])
    expect(softmax(a, axis=0), [[0.1, 1 / 3], [0.4, 1 / 9], [0.5, 5 / 9]], "along axis 0")
    expect(softmax(np.array([[1000.0, 1000.0], [-np.inf, -1000.0]])), [[0.5, 0.5], [0, 1]], "at the extremes")
    expect(softmax(np.array([0.0, -np.inf]))[1], 0, "the weight of -inf, exactly", atol=0)


# %% [markdown]
# How sharp is this look-up? Of $n$ keys, let $n - 1$ have the same score, and let the remaining one lead them by $g$. Write
# down the leader's weight $p$, and solve for $g$. Then see how much more of a lead it takes to hold 90% of the weight among a
# thousand keys than among ten.
#
# ### Exercise: `lead_for_weight` (1 point)

# %% tags=["formula"]
def lead_for_weight(p: float, num_keys: int) -> float:
    """The lead in score that gives one key the weight p, among num_keys keys in all. 0 < p < 1 and num_keys >= 2."""
    # BEGIN SOLUTION
    return np.log((num_keys - 1) * p / (1 - p))
    # END SOLUTION


# %% [markdown]
# ## Who may look at whom
#
# Sometimes a query must not see a key. A **mask** is a boolean array with a row for each query and a column for each
# key, in which `True` means "may be attended to". A **padding mask** hides the filler that brings short sequences up
# to the length of a batch. A **causal mask** hides the future: a model that learns to predict the next word must not
# be able to read it. Each position may see itself and everything before it.
#
# ### Exercise: `causal_mask` (1 point)

# %%
def causal_mask(length: int) -> np.ndarray:
    """The array of shape (length, length) whose entry [i, j] says whether position i may attend to position j.

    Its entries are booleans, not numbers. `length` is at least 1.
    Example: 2 gives [[True, False], [True, True]].
    """
    # BEGIN SOLUTION
    return np.tril(np.ones((length, length), dtype=bool))
    # END SOLUTION


# %%
with check("causal_mask"):
    expect(causal_mask(3), [[True, False, False], [True, True, False], [True, True, True]])
    expect(np.asarray(causal_mask(3)).dtype.name, "bool", "the type of the entries")


# %% [markdown]
# ## Scaled dot-product attention
#
# Query $i$ scores key $j$ with a dot product. Its scores become weights, and the weights average the values:
#
# $$S_{ij} = \frac{q_i \cdot k_j}{\sqrt{d_k}}, \qquad P_{ij} = \frac{e^{S_{ij}}}{\sum_l e^{S_{il}}}, \qquad
# o_i = \sum_j P_{ij}\, v_j.$$
#
# ![One query scores three keys. The softmax turns the scores into the weights 1/8, 2/8 and 5/8, which average the
# values 8, 4 and 16 to give 12](attachment:look_up.png)
#
# In the picture the scores are $\log 1$, $\log 2$ and $\log 5$, so the weights are in the ratio $1 : 2 : 5$. The output leans
# toward the third value, but holds some of each. The reason for the root comes after this exercise.
#
# **Where does the mask go?** A hidden key must get the weight 0, while the other weights still add up to 1. Setting its
# score to 0 fails, since $e^0 = 1$. Setting its weight to 0 afterwards fails too, since the key has already taken its
# share of the denominator. Which score would do the job?
#
# Both sums above are matrix products, and `@` multiplies the last two axes of a whole batch at once. Beware of `.T`,
# which reverses *all* the axes. `np.swapaxes` exchanges just two.
#
# ### Exercise: `attention` (6 points)

# %%
def attention(Q: np.ndarray, K: np.ndarray, V: np.ndarray, mask: "np.ndarray | None" = None) -> tuple:
    """The pair (output, weights), of shapes (..., Tq, d_v) and (..., Tq, Tk).

    Q: (..., Tq, d_k)   K: (..., Tk, d_k)   V: (..., Tk, d_v), all with the same leading axes
    mask: None to allow everything, or booleans that broadcast to the shape of the weights, such as (Tq, Tk) or
    (N, 1, Tk). Where it is False the weight is 0. It leaves every query at least one key. Any size may be 1.
    The result is right for scores as large as 1000 and as small as -1000, hidden or not.
    Example: Q = [[2, 0, 0, 0]] and K = [[0, 0, 0, 0], [log 3, 0, 0, 0]] give the scores [[0, log 3]].
    With V = [[4], [8]] the result is ([[7]], [[0.25, 0.75]]).
    """
    # BEGIN SOLUTION
    scores = Q @ K.swapaxes(-1, -2) / np.sqrt(Q.shape[-1])
    if mask is not None:
        scores = np.where(mask, scores, -np.inf)
    weights = softmax(scores)
    return weights @ V, weights
    # END SOLUTION


# %%
with check("attention"):
    Q = np.array([[2.0, 0, 0, 0], [0, 2, 0, 0]])
    K, V = np.log([[1, 4, 2, 1], [2, 3, 1, 1], [5, 3, 1, 7]]), np.array([[8.0], [4], [16]])
    expect(attention(Q, K, V), ([[12], [9.2]], [[1 / 8, 2 / 8, 5 / 8], [0.4, 0.3, 0.3]]))
    mask = np.array([[True, True, False], [False, True, True]])
    expect(attention(Q, K, V, mask), ([[16 / 3], [10]], [[1 / 3, 2 / 3, 0], [0, 0.5, 0.5]]), "with a mask")
    expect(attention(Q[None], K[None], V[None])[0], [[[12], [9.2]]], "the output for a batch of one")


# %% [markdown]
# **Why the root?** In a layer that has not been trained, suppose that all the entries of $q$ and $k$ are independent, with
# mean 0 and the same variance. Their dot product $\sum_i q_i k_i$ is a sum of $d$ independent terms.
#
# Find the mean of one term, and then its variance, which is the mean of its square less the square of its mean. The
# expectation of a product of independent factors is the product of their expectations. Then add up the terms. What does
# dividing the score by $\sqrt d$ do to your result?
#
# ### Exercise: `score_variance` (2 points)

# %% tags=["formula"]
def score_variance(d: int, var: float) -> float:
    """The variance of q . k, before any scaling, when each has d independent entries of mean 0 and variance var."""
    # BEGIN SOLUTION
    return d * var**2
    # END SOLUTION


# %% [markdown]
# ## Going backward
#
# Training needs the gradient of a loss $L$. We write $dX$ for $\partial L / \partial X$, which has the shape of $X$.
# A backward pass receives the gradient of its output, and returns the gradients of its inputs.
#
# Start with one row of the softmax. Raising a score raises its own weight and lowers all the others. The quotient rule
# gives $\partial p_l / \partial s_j = p_l (\delta_{lj} - p_j)$, where $\delta_{lj}$ is 1 if $l = j$ and 0 otherwise.
# The score reaches the loss through every weight of its row, so
#
# $$ds_j = \sum_l dp_l\; p_l\, (\delta_{lj} - p_j).$$
#
# Split this into two sums. One has a single term, and the other is $p_j$ times a number that the whole row shares. So
# you never need to build the Jacobian. To test your formula, make all the $dp_l$ equal. The weights always add up to 1,
# so what must $ds$ be?
#
# ### Exercise: `softmax_backward` (2 points)

# %%
def softmax_backward(dout: np.ndarray, P: np.ndarray) -> np.ndarray:
    """The gradient of the scores, for a softmax along the last axis.

    P: (..., Tk), the weights that the softmax returned, some of which may be 0   dout: (..., Tk), their gradient
    P may be a single row, or have several leading axes. The result has the shape of P.
    Example: dout = [4, 8] and P = [0.25, 0.75] give [-0.75, 0.75].
    """
    # BEGIN SOLUTION
    return P * (dout - np.sum(dout * P, axis=-1, keepdims=True))
    # END SOLUTION


# %%
with check("softmax_backward"):
    dout, P = np.array([[4.0, 8, 1], [1, -2, 6]]), np.array([[0.25, 0.75, 0], [0.2, 0.3, 0.5]])
    expect(softmax_backward(dout, P), [[-0.75, 0.75, 0], [-0.32, -1.38, 1.7]])


# %% [markdown]
# The other two steps are matrix products. If $C = AB$, then $A_{ij}$ touches every $C_{il}$ with the slope $B_{jl}$.
# Adding up those paths, and doing the same for $B$, gives
#
# $$dA = dC\, B^\top, \qquad dB = A^\top dC.$$
#
# Now undo the three steps, last first: $O = PV$, then the softmax, then $S = QK^\top / \sqrt{d_k}$. In the last of
# these the second factor is $K^\top$, so take care which way round its gradient comes out. You will need the weights,
# which you can compute again. A hidden score has the weight 0. Does the mask need any more work than that?
#
# ### Exercise: `attention_backward` (5 points)

# %%
def attention_backward(
    dout: np.ndarray, Q: np.ndarray, K: np.ndarray, V: np.ndarray, mask: "np.ndarray | None" = None
) -> tuple:
    """The gradients (dQ, dK, dV), with the shapes of Q, K and V.

    dout: (..., Tq, d_v), the gradient of the output of `attention`. The other arguments are as for `attention`:
    there may be any number of leading axes, the mask may broadcast, any size may be 1, and the result is right for
    scores as large as 1000 and as small as -1000.
    Example: Q = [[1]], K = [[0], [0]], V = [[4], [8]] and dout = [[1]] give ([[0]], [[-1], [1]], [[0.5], [0.5]]).
    """
    # BEGIN SOLUTION
    _, weights = attention(Q, K, V, mask)
    dproducts = softmax_backward(dout @ V.swapaxes(-1, -2), weights) / np.sqrt(Q.shape[-1])
    return dproducts @ K, dproducts.swapaxes(-1, -2) @ Q, weights.swapaxes(-1, -2) @ dout
    # END SOLUTION


# %%
with check("attention_backward"):
    Q, K = np.array([[1.0, 0], [-1, 2]]), np.array([[0.0, 1], [1, 1], [2, -1]])
    V, dout = np.array([[1.0], [4], [-2]]), np.array([[2.0], [-1]])
    dQ, dK, dV = attention_backward(dout, Q, K, V, np.array([[True, True, False], [True, True, True]]))
    expect(dQ, [[0.938392, 0.0], [-0.420236, -0.053286]], "dQ", atol=1e-6)
    expect(dK, [[-1.38527, 0.893758], [1.411913, -0.947043], [-0.026643, 0.053286]], "dK", atol=1e-6)
    expect(dV, [[-0.0029], [1.012433], [-0.009532]], "dV", atol=1e-6)


# %% [markdown]
# ## Several heads
#
# In **self-attention** a sequence looks things up in itself. `X` has shape `(N, T, D)`: $N$ sequences of $T$ tokens,
# each a vector of $D$ numbers. Three learned matrices make the queries $XW_q$, the keys $XW_k$ and the values $XW_v$.
#
# One softmax gives a token one average. But a verb may need both its subject and the word just before it, and an
# average would blur the two. So we cut the $D$ columns into $H$ groups of adjacent columns, called **heads**, and let
# each head attend by itself. If the heads form a leading axis, your `attention` runs them all at once.
#
# ![Three tokens of six numbers are cut into three heads. Each head takes two adjacent columns of every
# token](attachment:heads.png)
#
# `reshape` never changes the order in which the numbers are read. It can cut one axis into two, but it cannot move the
# heads in front of the tokens. Asking it for the final shape raises no error, and mixes up different tokens.
#
# ### Exercise: `split_heads` (2 points)

# %%
def split_heads(X: np.ndarray, num_heads: int) -> np.ndarray:
    """Turn (N, T, D) into (N, num_heads, T, D / num_heads). `num_heads` divides D. Any size may be 1.

    Head 0 takes the first D / num_heads columns of every token, head 1 takes the next, and so on.
    Example: [[[1, 2, 3, 4], [5, 6, 7, 8]]] with two heads gives [[[[1, 2], [5, 6]], [[3, 4], [7, 8]]]].
    """
    # BEGIN SOLUTION
    N, T, D = X.shape
    return X.reshape(N, T, num_heads, D // num_heads).swapaxes(1, 2)
    # END SOLUTION


# %%
with check("split_heads"):
    expect(split_heads(np.arange(12.0).reshape(1, 2, 6), 3), [[[[0, 1], [6, 7]], [[2, 3], [8, 9]], [[4, 5], [10, 11]]]])


# %% [markdown]
# Afterwards each token's results are laid side by side again. Undo your steps in the opposite order.
#
# ### Exercise: `merge_heads` (1 point)

# %%
def merge_heads(X: np.ndarray) -> np.ndarray:
    """The inverse of `split_heads`: turn (N, H, T, d) into (N, T, H * d). Any size may be 1.

    Example: [[[[1, 2], [5, 6]], [[3, 4], [7, 8]]]] gives [[[1, 2, 3, 4], [5, 6, 7, 8]]].
    """
    # BEGIN SOLUTION
    N, H, T, d = X.shape
    return X.swapaxes(1, 2).reshape(N, T, H * d)
    # END SOLUTION


# %%
with check("merge_heads"):
    expect(merge_heads(np.arange(12.0).reshape(1, 3, 2, 2)), [[[0, 1, 4, 5, 8, 9], [2, 3, 6, 7, 10, 11]]])


# %% [markdown]
# A fourth matrix mixes what the heads have found. Writing $Q_h$ for head $h$'s columns of $XW_q$, and likewise for the
# keys and values,
#
# $$Y = [\,O_1 \;\cdots\; O_H\,]\, W_o, \qquad O_h = \text{the output of attention}(Q_h, K_h, V_h).$$
#
# The columns are cut after the projection, so every head can read all of a token. Within a head, $d_k = D / H$. The
# layer has $4D^2$ weights whatever $H$ and $T$ are, but it computes $T^2$ scores for each head. That is what makes long
# sequences expensive.
#
# ### Exercise: `multi_head_attention` (4 points)

# %%
def multi_head_attention(
    X: np.ndarray,
    Wq: np.ndarray,
    Wk: np.ndarray,
    Wv: np.ndarray,
    Wo: np.ndarray,
    num_heads: int,
    mask: "np.ndarray | None" = None,
) -> np.ndarray:
    """The output Y of multi-head self-attention, of shape (N, T, D). The attention weights are not returned.

    X: (N, T, D)   Wq, Wk, Wv, Wo: (D, D), each multiplying from the right. `num_heads` divides D.
    mask: None, or (T, T) booleans as for `attention`, shared by all sequences and heads   N or T may be 1.
    Example: with T = 1 the only token attends to itself, so the result is X Wv Wo.
    """
    # BEGIN SOLUTION
    Q, K, V = (split_heads(X @ W, num_heads) for W in (Wq, Wk, Wv))
    output, _ = attention(Q, K, V, mask)
    return merge_heads(output) @ Wo
    # END SOLUTION


# %%
with check("multi_head_attention"):
    X = np.array([[[1.0, 0, -1, 2], [0, 1, 1, 0], [-1, 1, 0, 1]]])
    Wq, Wk, Wv, Wo = np.sin(np.arange(64.0) ** 2).reshape(4, 4, 4)
    Y = multi_head_attention(X, Wq, Wk, Wv, Wo, 2, np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1]], dtype=bool))
    expect(np.shape(Y), (1, 3, 4), "the shape")
    expect(Y[0][1], [-1.24772, 2.314185, -2.065593, -0.91969], "token 1", atol=1e-6)
    expect(Y[0][2], [-2.984389, -0.032608, -2.646461, -1.075262], "token 2", atol=1e-6)

# %% [markdown]
# ## Experiment: attention maps
#
# An **attention map** is a picture of the weights, with a row for each query. Here we wire two causal heads by hand.
# Half of a token's vector says where it stands, and half says which letter it is. One head matches a position with the
# one before it. The other matches equal letters. The values are the positions, so the layer's output is the two maps.
#
# Expect a line just below the diagonal on the left, and weight shared among equal letters on the right. The first token
# can only look at itself. In both maps, everything above the diagonal is 0.

# %%
word = "abracadabra"
T = len(word)
same, before, nothing = np.eye(T), np.eye(T, k=-1), np.zeros((T, T))
letters = np.array([[letter == other for other in word] for letter in word])
X = np.hstack([same, letters])[None]
Wq, Wv = 30 * np.block([[before, nothing], [nothing, same]]), np.block([[same, same], [nothing, nothing]])
Y = multi_head_attention(X, Wq, np.eye(2 * T), Wv, np.eye(2 * T), 2, causal_mask(T))
maps = np.split(Y[0], 2, axis=1)

fig, axes = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
for ax, weights, title in zip(axes, maps, ["Head 0: the previous token", "Head 1: the same letter"]):
    image = ax.imshow(weights, cmap="cividis", vmin=0, vmax=1)
    ax.set(xticks=range(T), xticklabels=word, yticks=range(T), yticklabels=word, xlabel="key", ylabel="query", title=title)
fig.colorbar(image, ax=axes, label="weight")
plt.show()

# %% [markdown]
# ### Question 1 (2 points)
#
# Head 0 works only because we wrote the positions into `X`. Suppose that the tokens held no positions and there were no
# mask. What would happen to the output of `multi_head_attention` if you shuffled the tokens of a sequence? Argue from
# the formulas, and say what follows for "dog bites man" and "man bites dog".

# %% [markdown] tags=["written:shuffled_tokens", "points:2"]
# A token's query, key and value depend on that token alone, since every row is multiplied by the same matrices. Its
# output is a sum over all the keys, as is the softmax's denominator, and a sum does not depend on its order. So each
# token gets the same output as before: the output rows are shuffled just as the input rows were. "Dog" gets the same
# vector in both sentences, so the layer cannot tell who bites whom.
#
# **Marking guide.**
#
# - 1 point: the outputs are shuffled in the same way, because the matrices are shared and the sums ignore order.
# - 1 point: each word has the same output in both sentences, so order must be supplied separately.
#
# "The output is unchanged" earns the first point only if it is said of each token.

# %% [markdown]
# ## Experiment: why the scale matters
#
# We draw 16 keys and a query with entries of variance 1, as in a layer that has not been trained. Multiplying the query
# by $\sqrt{d_k}$ undoes the scale. We record the largest weight, and the size of the gradient that reaches the scores,
# and take medians over 400 draws.
#
# With the scale, expect the largest weight to stay near 0.2. Without it, expect that weight to pass 0.99, and the
# gradient to end more than a hundred times smaller. This takes under a second.

# %%
rng = np.random.default_rng(0)
widths = [4, 16, 64, 256, 1024]
largest, gradient = {"scaled": [], "not scaled": []}, {"scaled": [], "not scaled": []}
for d_k in widths:
    Q, K, V = rng.normal(size=(400, 1, d_k)), rng.normal(size=(400, 16, d_k)), rng.normal(size=(400, 16, 1))
    for name, factor in [("scaled", 1), ("not scaled", np.sqrt(d_k))]:
        _, weights = attention(factor * Q, K, V)
        largest[name].append(np.median(np.max(weights, axis=-1)))
        dscores = softmax_backward(rng.normal(size=(400, 1, 16)), weights)
        gradient[name].append(np.median(np.linalg.norm(dscores, axis=-1)))

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
for name, style in [("scaled", "o-"), ("not scaled", "s--")]:
    left.semilogx(widths, largest[name], style, label=name)
    right.loglog(widths, gradient[name], style, label=name)
left.set(xlabel="$d_k$", ylabel="largest of 16 weights", ylim=(0, 1.05), title="Without the scale, one key takes all")
right.set(xlabel="$d_k$", ylabel="norm of the scores' gradient", title="and the gradient fades")
left.legend()
right.legend()
plt.show()


# %% [markdown]
# ### Question 2 (2 points)
#
# A sharp look-up sounds like just what we want. Use your formula for `softmax_backward` to explain why the gradient
# fades when one weight is near 1. Why is that a problem at the start of training in particular?

# %% [markdown] tags=["written:saturated_softmax", "points:2"]
# The formula is $ds_j = p_j (dp_j - \sum_l p_l\, dp_l)$. For a losing key, $p_j \approx 0$. For the winner, the sum is
# almost exactly its own $dp_j$, so the bracket is near 0. Every entry is therefore small. At the start the queries and
# keys are random, so the winner is usually the wrong key, and hardly any gradient arrives to correct it.
#
# **Marking guide.**
#
# - 0.5 points: a losing key's gradient is small, because its weight is.
# - 0.5 points: the winner's is small, because the bracket nearly cancels.
# - 1 point: the first choice is random, and the queries and keys get too little gradient to change it.
#
# "The exponential overflows" earns nothing.

# %% [markdown]
# ## Experiment: learning to look things up
#
# Now nothing is wired by hand. A phone book pairs 6 of 12 names with a digit each. We ask for the digit of every name
# in it, in a shuffled order. Each book is drawn afresh, so there are no pairs to memorise: the layer must learn to look.
#
# It has three tables that start out random: a query for each name, a key for each name, and a value for each digit. The
# output has ten entries. We want 1 at the right digit and 0 elsewhere, and descend the squared error with your
# `attention_backward`. As a control, we train again with only the values free to move.
#
# On 1,000 new books, expect over 99% of the answers to be right, and under 40% for the control. This takes about a
# second, and much longer if your answers use Python loops.

# %%
def phone_books(count, rng):
    """The names asked for, the names listed, the digits listed and the right answers, each of shape (count, 6)."""
    names = rng.random((count, 12)).argsort(axis=1)[:, :6]
    digits, order = rng.integers(10, size=(count, 6)), rng.random((count, 6)).argsort(axis=1)
    return np.take_along_axis(names, order, axis=1), names, digits, np.take_along_axis(digits, order, axis=1)


def look_up(tables, books):
    """Q, K and V: the rows of the three tables that these books use."""
    return [table[rows] for table, rows in zip(tables, books[:3])]


def train(rates, steps=120):
    """Returns the tables, and the accuracy on each batch before it was learned from. Each table has its own rate."""
    rng = np.random.default_rng(1)
    tables, history = [rng.normal(size=(12, 16)), rng.normal(size=(12, 16)), rng.normal(0, 0.1, size=(10, 10))], []
    for _ in range(steps):
        books = phone_books(32, rng)
        Q, K, V = look_up(tables, books)
        output, _ = attention(Q, K, V)
        history.append(np.mean(np.argmax(output, axis=-1) == books[3]))
        errors = output - np.eye(10)[books[3]]
        for table, rows, rate, grad in zip(tables, books, rates, attention_backward(errors, Q, K, V)):
            np.subtract.at(table, rows, rate * np.asarray(grad))  # A row that is used twice gets both updates.
    return tables, history


# %%
new_books = phone_books(1000, np.random.default_rng(2))
asked, listed, digits, _ = (part[0] for part in new_books)
initials = np.array(list("ABCDEFGHJKLM"))
entries = [f"{name}: {digit}" for name, digit in zip(initials[listed], digits)]
runs, accuracy = {"values only": [0, 0, 0.01], "all three tables": [0.1, 0.1, 0.01]}, {}

fig, (left, *axes) = plt.subplots(1, 3, figsize=(12, 3.8), layout="constrained")
for ax, (name, rates) in zip(axes, runs.items()):
    tables, history = train(rates)
    output, weights = attention(*look_up(tables, new_books))
    accuracy[name] = np.mean(np.argmax(output, axis=-1) == new_books[3])
    print(f"training {name}: {accuracy[name]:.1%} right on new books")
    left.plot(history, "--" if name == "values only" else "-", label=name)
    image = ax.imshow(weights[0], cmap="cividis", vmin=0, vmax=1)
    ax.set(xticks=range(6), xticklabels=entries, yticks=range(6), yticklabels=initials[asked])
    ax.set(xlabel="entry in a new book", ylabel="name asked for", title=f"After training {name}")
left.set(xlabel="step", ylabel="share of answers right", ylim=(0, 1.05), title="The layer learns where to look")
left.legend()
fig.colorbar(image, ax=axes, label="weight")
plt.show()

# %% [markdown]
# Nobody told the layer that the query for a name should match the key for that name. The two tables began unrelated,
# and your $dQ$ and $dK$ brought them into line, because that was the way to lower the error.

# %% [markdown]
# ## Further reading
#
# - Zhang, Lipton, Li and Smola, *Dive into Deep Learning*, the chapter "Attention Mechanisms and Transformers". It starts
#   from queries, keys and values, and goes on to scoring functions and several heads.
# - Vaswani and others, "Attention Is All You Need" (2017), is the source of the scaled, multi-head form.

# %% [markdown]
# # A language model
#
# A language model gives a probability to each token that could come next. Draw one, append it, ask again, and it
# writes. Here we go all the way from a book to a model that babbles in its style. By the end you will be able to
#
# - turn text into tokens by byte-pair encoding, and train their embeddings;
# - score a model by its perplexity, and sample from it;
# - give attention a sense of distance with rotary positions, and speed it up with a cache.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify a list or an array that your function is given.
#
# **Notation.** A token is an integer id below $V$, the size of the vocabulary. Positions count from 0, and logs are
# natural. The set-up gives you `softmax`, which your answers may call.

# %% tags=["setup"]
import time
from collections import Counter

import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


def softmax(scores):
    """Weights that are proportional to exp(scores), and add up to 1 along the last axis."""
    powers = np.exp(scores - np.max(scores, axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


# %% [markdown]
# ## From text to tokens
#
# With a token for each character, sequences are long. With one for each word, a new word cannot be written at all.
# **Byte-pair encoding** lies between. Start from the 256 bytes, which can spell anything. Find the commonest pair of
# neighbours, give it a new id, replace it everywhere, and repeat. Common words become single tokens, and rare ones stay
# in pieces. To encode new text, replay the merges in the order in which they were learned.
#
# ![The letters of "the thin theme". Merging t and h leaves 11 tokens of the 14, and then merging th and e leaves
# 9.](attachment:merges.png)
#
# ### Exercise: `commonest_pair` (2 points)

# %%
def commonest_pair(tokens: list) -> tuple:
    """The pair of ids (first, second) that most often stand next to each other, in that order.

    There are at least two tokens. Pairs that overlap all count: [7, 7, 7] holds (7, 7) twice.
    In a tie, the lowest first id wins, and then the lowest second id.
    Example: [5, 2, 9, 5, 2] gives (5, 2).
    """
    # BEGIN SOLUTION
    counts = Counter(zip(tokens, tokens[1:]))
    return min(counts, key=lambda pair: (-counts[pair], pair))
    # END SOLUTION


# %%
with check("commonest_pair"):
    expect(commonest_pair([1, 5, 2, 9, 1, 8, 5, 2]), (5, 2))
    expect(commonest_pair([4, 1, 3, 8, 3, 6]), (1, 3), "in a tie")


# %% [markdown]
# A merge must lose nothing, so that the text can be spelled out again. A token can therefore join only one pair.
#
# ### Exercise: `merge_pair` (3 points)

# %%
def merge_pair(tokens: list, pair: tuple, new: int) -> list:
    """A new list, in which each occurrence of the pair, from left to right, is replaced by the one id `new`.

    The pair may be one id twice, and occurrences do not overlap: merging (7, 7) turns [7, 7, 7] into [new, 7].
    The list may end in the pair, or in its first id. It may be too short to hold a pair, or even empty.
    Example: tokens = [5, 2, 9, 5, 2, 4], pair = (5, 2) and new = 10 give [10, 9, 10, 4].
    """
    # BEGIN SOLUTION
    merged, i = [], 0
    while i < len(tokens):
        if tuple(tokens[i : i + 2]) == pair:
            merged.append(new)
            i += 2
        else:
            merged.append(tokens[i])
            i += 1
    return merged
    # END SOLUTION


# %%
with check("merge_pair"):
    expect(merge_pair([5, 2, 9, 2, 5, 5, 2, 4], (5, 2), 10), [10, 9, 2, 5, 10, 4])
    expect(merge_pair([7, 7, 7, 1, 7, 7], (7, 7), 8), [8, 7, 1, 8], "with one id twice")


# %% [markdown]
# ## Embeddings
#
# An id is only a name: token 98 is no more like 99 than like 7. So the model looks up a learned vector, its
# **embedding**, in a table $E$ of shape $(V, D)$. The forward pass is just `X = E[tokens]`.
#
# ![Three positions read from a table of four rows. Two of them read the same row, and two rows are never
# read.](attachment:lookup.png)
#
# Going backward, we are given `dout`, the gradient of the loss in `X`. Nudge one row of the table. Which rows of `X`
# move, and by how much? The chain rule has a term for each. Beware that numpy's `a[indices] += b` writes only once to
# an index that repeats. A loop is safe, and so is `np.add.at`.
#
# ### Exercise: `embedding_backward` (3 points)

# %%
def embedding_backward(dout: np.ndarray, tokens: np.ndarray, vocabulary_size: int) -> np.ndarray:
    """The gradient of the loss in the table, of shape (vocabulary_size, D).

    tokens: (T,), or (N, T) for a batch   dout: (T, D) or (N, T, D)
    A token may repeat, and any id may be absent, even the highest. T or D may be 1.
    Example: dout = [[1], [2], [4]], tokens = [2, 0, 2] and a size of 4 give [[2], [0], [5], [0]].
    """
    # BEGIN SOLUTION
    gradient = np.zeros((vocabulary_size, dout.shape[-1]))
    np.add.at(gradient, tokens, dout)
    return gradient
    # END SOLUTION


# %%
with check("embedding_backward"):
    dout, tokens = np.array([[1.0, -1], [2, 0.5], [4, 3]]), np.array([2, 0, 2])
    expect(embedding_backward(dout, tokens, 4), [[2, 0.5], [0, 0], [5, 2], [0, 0]])
    expect(embedding_backward(dout[None], tokens[None], 3), [[2, 0.5], [0, 0], [5, 2]], "for a batch of one")


# %% [markdown]
# ## Perplexity
#
# At each position the model gives $V$ scores, its **logits**, and their softmax is its forecast. Let $p_n$ be the
# probability that it gave to the token that really came. By the product rule, the whole text has the probability
# $p_1 p_2 \cdots p_N$. That shrinks with the length, so we quote the geometric mean of the $1 / p_n$, the
# **perplexity**:
#
# $$(p_1 p_2 \cdots p_N)^{-1/N} = \exp\Big( -\frac1N \sum_n \log p_n \Big).$$
#
# The probabilities $1/2$ and $1/8$ give $\sqrt{2 \cdot 8} = 4$: the model did as well as guessing among 4 tokens each
# time. Work with logs, or the product will round to 0. For logits $z$ whose largest is $m$, token $k$ has
# $\log p = z_k - m - \log \sum_j e^{z_j - m}$, in which nothing overflows.
#
# ### Exercise: `perplexity` (3 points)

# %%
def perplexity(logits: np.ndarray, targets: np.ndarray) -> float:
    """The perplexity of N forecasts. Row n of the logits is the forecast of targets[n], so shift nothing.

    logits: (N, V)   targets: (N,)   N may be 1, or it may be a long text.
    It is right for large logits, near 1000 in one row and near -1000 in another, and for a target as unlikely as 1e-30.
    Example: logits = [[0, 0], [0, log 7]] and targets = [1, 0] give 4.
    """
    # BEGIN SOLUTION
    log_probabilities = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    return np.exp(-log_probabilities[np.arange(len(targets)), targets].mean())
    # END SOLUTION


# %%
with check("perplexity"):
    logits, targets = np.log([[1.0, 3, 2], [5, 2, 1]]), np.array([1, 2])
    expect(perplexity(logits, targets), 4)
    expect(perplexity(logits + [[1000], [-1000]], targets), 4, "for large logits")


# %% [markdown]
# Longer tokens are harder to guess, so two models with different tokens cannot be compared by this number. They can be
# compared by the probability that each gives to the same whole text. Recover that probability from the perplexity. Then
# find the perplexity of a model that gives the text the same probability, but reads one character at a time.
#
# ### Exercise: `character_perplexity` (2 points)

# %% tags=["formula"]
def character_perplexity(per_token: float, num_tokens: int, num_characters: int) -> float:
    """The perplexity per character of a text of these two lengths, whose perplexity per token is `per_token`."""
    # BEGIN SOLUTION
    return per_token ** (num_tokens / num_characters)
    # END SOLUTION


# %% [markdown]
# ## Sampling
#
# To write, we must choose from each forecast. Always taking the likeliest token, **greedy** decoding, is dull. Drawing
# from the whole forecast is erratic: each token in its long tail is unlikely, but together they come up often, and the
# model must then build on its own nonsense. One cure is to divide the logits by a **temperature** below 1, which
# sharpens the forecast. Another is **top-p** sampling, which cuts the tail off. It keeps few tokens when the model is
# sure, and many when it is not.
#
# ![Two forecasts, sorted from the likeliest token down. To reach a total of 0.8, the sharp one needs two tokens and the
# flat one needs six.](attachment:nucleus.png)
#
# Note that `np.argsort` keeps equal values in their order only with `kind="stable"`.
#
# ### Exercise: `top_p` (3 points)

# %%
def top_p(probabilities: np.ndarray, p: float) -> np.ndarray:
    """The distribution on the fewest most likely tokens whose total reaches p, normalised. The others get 0.

    probabilities: (V,), adding up to 1. The result has the same shape and order. 0 < p <= 1.
    A total of exactly p is enough, and one token may be enough. In a tie, the lowest index is kept first.
    If rounding leaves the total of all the tokens just short of p, keep them all.
    Example: [0.1, 0.6, 0.3] and p = 0.8 give [0, 2/3, 1/3].
    """
    # BEGIN SOLUTION
    order = np.argsort(-probabilities, kind="stable")
    dropped = order[np.sum(np.cumsum(probabilities[order]) < p) + 1 :]
    kept = probabilities.copy()
    kept[dropped] = 0
    return kept / kept.sum()
    # END SOLUTION


# %%
with check("top_p"):
    expect(top_p(np.array([0.15, 0.05, 0.5, 0.3]), 0.7), [0, 0, 0.625, 0.375])
    expect(top_p(np.array([0.25, 0.25, 0.5]), 0.75), [1 / 3, 0, 2 / 3], "with a tie, and a total of exactly p")


# %% [markdown]
# ## Rotary positions
#
# In attention, each token makes a query $q$, a key $k$ and a value $v$. A query scores its own key and every earlier
# one by $q \cdot k / \sqrt D$, where $D$ is their length. The softmax of the scores then weights the values. Nothing in
# that says where a key stands, so a query cannot ask for "the token just before me".
#
# **Rotary positions** mend this by turning the queries and keys. Read the entries $(x_{2i}, x_{2i+1})$ as a point in a
# plane. At position $t$, turn it anticlockwise by the angle $\theta = t\, \omega_i$, where $\omega_i = 10000^{-2i/D}$:
#
# $$(a, b) \mapsto (a \cos\theta - b \sin\theta,\; a \sin\theta + b \cos\theta).$$
#
# The first pair turns by a radian at each position, and later pairs more slowly.
#
# ![Two of a longer vector's pairs of entries, at the positions 0 to 3. The first pair swings round a circle, while a
# later one moves only a little.](attachment:rotary.png)
#
# ### Exercise: `rotate` (3 points)

# %%
def rotate(X: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """X with the pairs of row t turned as for the position positions[t]. The result has the shape of X.

    X: (T, D), or (N, T, D) for a batch. D is even, T may be 1, and X may hold integers.
    positions: (T,), any integers, even negative ones
    Example: X = [[1, 0, 0, 2]] and positions = [3] give [[cos 3, sin 3, -2 sin 0.03, 2 cos 0.03]].
    """
    # BEGIN SOLUTION
    D = X.shape[-1]
    angles = positions[:, None] * 10000 ** (-np.arange(0, D, 2) / D)
    a, b, cos, sin = X[..., ::2], X[..., 1::2], np.cos(angles), np.sin(angles)
    return np.stack([a * cos - b * sin, a * sin + b * cos], axis=-1).reshape(X.shape)
    # END SOLUTION


# %%
with check("rotate"):
    expected = [[-0.989992, 0.14112, -0.059991, 1.9991], [-1.14264, 1.922076, 0.99995, 0.01]]
    expect(rotate(np.array([[1.0, 0, 0, 2], [1, 2, 1, 0]]), np.array([3, 1])), expected, atol=1e-5)


# %% [markdown]
# What does this do to a score? Take a single pair, with the frequency $\omega$. Turn the query $(q_0, q_1)$ as for
# position $m$, and the key $(k_0, k_1)$ as for position $n$. Multiply out their dot product, and simplify it with the
# formulas for the sine and cosine of a difference. The entries appear only in two combinations, `dot`
# $= q_0 k_0 + q_1 k_1$ and `cross` $= q_0 k_1 - q_1 k_0$.
#
# ### Exercise: `rotary_score` (2 points)

# %% tags=["formula"]
def rotary_score(dot: float, cross: float, m: int, n: int, omega: float) -> float:
    """The dot product of the turned query and the turned key, with no scaling."""
    # BEGIN SOLUTION
    return dot * np.cos((m - n) * omega) + cross * np.sin((m - n) * omega)
    # END SOLUTION


# %% [markdown]
# ## The key-value cache
#
# The plain way to write is to run the model on the whole text for each new token, and use only its last row of logits.
# Count the cost. We run one attention head on the first token, then afresh on the first two, and so on up to the first
# $n$. In each run, every query scores its own key and all earlier ones, and no others.
#
# ### Exercise: `scores_without_cache` (2 points)

# %% tags=["formula"]
def scores_without_cache(n: int) -> float:
    """The number of scores that are computed in all n runs together, as a closed form with no sum."""
    # BEGIN SOLUTION
    return n * (n + 1) * (n + 2) / 6
    # END SOLUTION


# %% [markdown]
# Nearly all of that work repeats the run before. So keep the keys and values in a **cache**. A new token then needs
# only its own query, key and value. Each key is turned once, as it goes in. Values are never turned.
#
# ### Exercise: `cached_attention` (3 points)

# %%
def cached_attention(
    q: np.ndarray, k: np.ndarray, v: np.ndarray, position: int, keys: np.ndarray, values: np.ndarray
) -> tuple:
    """The triple (output, keys, values): one new token's attention, of shape (M,), and the cache with its row at the end.

    q, k: (D,), not yet turned   v: (M,)   keys: (T, D), already turned   values: (T, M)
    The cache may be empty, with T = 0. Its oldest rows may have been dropped, so `position` may be above T.
    It is right for large scores, such as 1000.
    Example: with an empty cache the token sees only itself, so the output is v.
    """
    # BEGIN SOLUTION
    q, k = rotate(np.array([q, k]), np.array([position, position]))
    keys, values = np.vstack([keys, k]), np.vstack([values, v])
    return softmax(keys @ q / np.sqrt(len(q))) @ values, keys, values
    # END SOLUTION


# %%
with check("cached_attention"):
    q, k, v = np.array([2.0, 0]), np.array([1.0, 1]), np.array([0.0, 4, 1])
    output, keys, values = cached_attention(q, k, v, 1, np.array([[1.0, 0]]), np.array([[2.0, 0, 1]]))
    expect(keys, [[1, 0], [-0.301169, 1.381773]], "the keys", atol=1e-5)
    expect(values, [[2, 0, 1], [0, 4, 1]], "the values")
    expect(output, [0.685929, 2.628142, 1], "the output", atol=1e-5)

# %% [markdown]
# ## Experiment: a model that has read Alice
#
# `alice.txt` holds seven chapters of *Alice's Adventures in Wonderland* (`DATA.md` gives the source). We learn 80
# merges from its opening, encode all of it, and hold out the last tenth. Expect about 1.7 characters to a token.

# %%
with open("alice.txt") as file:
    text = " ".join(file.read().lower().split())
spelling = sorted(set(text))  # Only the bytes that occur, to keep the model small.
ids = [spelling.index(character) for character in text]
opening = ids[:10000]
for _ in range(80):
    pair = tuple(commonest_pair(opening))
    opening, ids = merge_pair(opening, pair, len(spelling)), merge_pair(ids, pair, len(spelling))
    spelling.append(spelling[pair[0]] + spelling[pair[1]])
for_training, held_out = np.split(np.array(ids), [len(ids) * 9 // 10])
print(f"{len(text) / len(ids):.2f} characters to a token:", "|".join(spelling[token] for token in ids[20:60]))


# %% [markdown]
# The model has an embedding, one attention head and a layer of ReLUs. It trains by Adam on windows of 16 tokens, once
# with your `rotate` and once with no positions. Going backward, a turn is undone by the opposite turn. Expect held-out
# perplexities of 18 to 19 against 21 to 22, after about five seconds. In the rotary model's attention, look for a
# stripe.

# %%
def forward(weights, tokens, turn):
    """The logits for a batch of shape (N, T), and what the backward pass needs."""
    table, W, read_out = weights
    positions, X = np.arange(tokens.shape[1]), table[tokens]
    Q, K, values, own = np.split(X @ W, [16, 32, 96], axis=2)
    Q, K = np.asarray(turn(Q, positions)), np.asarray(turn(K, positions))
    A = softmax(np.where(positions[:, None] >= positions, Q @ K.swapaxes(1, 2) / 4, -np.inf))
    H = np.maximum(own + A @ values, 0)
    return H @ read_out, (positions, X, Q, K, values, A, H)


def gradients(weights, tokens, targets, turn):
    logits, (positions, X, Q, K, values, A, H) = forward(weights, tokens, turn)
    dlogits = (softmax(logits) - np.eye(len(spelling))[targets]) / targets.size
    dH = dlogits @ weights[2].T * (H > 0)
    dA = dH @ values.swapaxes(1, 2)
    dS = A * (dA - np.sum(dA * A, axis=2, keepdims=True)) / 4
    dQ, dK = turn(dS @ K, -positions), turn(dS.swapaxes(1, 2) @ Q, -positions)
    dXW = np.concatenate([dQ, dK, A.swapaxes(1, 2) @ dH, dH], axis=2)
    dtable = np.asarray(embedding_backward(dXW @ weights[1].T, tokens, len(spelling)))
    return dtable, np.vstack(X).T @ np.vstack(dXW), np.vstack(H).T @ np.vstack(dlogits)


def train(turn, rng, steps=600):
    weights = [rng.normal(0, 0.15, size=shape) for shape in [(len(spelling), 32), (32, 160), (64, len(spelling))]]
    means, squares, history = [0, 0, 0], [0, 0, 0], []
    for step in range(1, steps + 1):
        batch = for_training[rng.integers(len(for_training) - 16, size=(16, 1)) + np.arange(17)]
        for i, gradient in enumerate(gradients(weights, batch[:, :-1], batch[:, 1:], turn)):
            means[i], squares[i] = 0.9 * means[i] + 0.1 * gradient, 0.99 * squares[i] + 0.01 * gradient**2
            direction = means[i] / (1 - 0.9**step) / (np.sqrt(squares[i] / (1 - 0.99**step)) + 1e-8)
            weights[i] -= 0.02 * (1 - step / steps) * direction
        if step % 100 == 0:
            history.append(perplexity(np.vstack(forward(weights, windows[:, :-1], turn)[0]), windows[:, 1:].ravel()))
    return weights, history


windows = held_out[: len(held_out) // 17 * 17].reshape(-1, 17)
model, with_rotary = train(rotate, np.random.default_rng(0))
_, without = train(lambda X, positions: X, np.random.default_rng(0))
mean_attention = forward(model, windows[:, :-1], rotate)[1][5].mean(axis=0)

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.7), layout="constrained")
for history, style, name in [(without, "s--", "no positions"), (with_rotary, "o-", "rotary")]:
    left.plot(100 * np.arange(1, len(history) + 1), history, style, label=f"{name}: {history[-1]:.1f}")
left.set(xlabel="step", ylabel="held-out perplexity", title="Positions help")
left.legend()
fig.colorbar(right.imshow(mean_attention, cmap="cividis", vmin=0, vmax=1), label="mean weight")
right.set(xlabel="key", ylabel="query", xticks=range(0, 16, 5), yticks=range(0, 16, 5), title="Where the rotary model looks")
plt.show()


# %% [markdown]
# Now it writes, through your cache, of which we keep only the last 15 rows. So small a model learns spelling and stock
# phrases, and no sense. Then we get 300 tokens' logits both ways, with nothing dropped. They should differ only by
# rounding, and the cache should be several times as fast.

# %%
def next_logits(token, position, cache):
    q, k, v, own = np.split(model[0][token] @ model[1], [16, 32, 96])
    output, *cache = map(np.asarray, cached_attention(q, k, v, position, *cache))
    return np.maximum(own + output, 0) @ model[2], cache


empty, rng, written = [np.zeros((0, 16)), np.zeros((0, 64))], np.random.default_rng(0), {}
for name, p in [("greedy", 1e-9), ("p = 0.5", 0.5), ("p = 1", 1.0)]:
    story, cache = [spelling.index(" the ")], empty
    for position in range(160):
        scores, cache = next_logits(story[-1], position, [part[-15:] for part in cache])
        story.append(rng.choice(len(spelling), p=top_p(softmax(scores), p)))
    written[name] = story
    print(f"{name}:", "".join(spelling[token] for token in story), end="\n\n")

start = time.perf_counter()
afresh = [forward(model, held_out[None, : t + 1], rotate)[0][0, -1] for t in range(300)]
middle, cached, cache = time.perf_counter(), [], empty
for position, token in enumerate(held_out[:300]):
    scores, cache = next_logits(token, position, cache)
    cached.append(scores)
difference = np.abs(np.array(afresh) - cached).max()
print(f"afresh: {middle - start:.2f} s   cached: {time.perf_counter() - middle:.2f} s   greatest difference: {difference:.0e}")

# %% [markdown]
# ### Question 1 (2 points)
#
# Greedy text tends to repeat itself. Prove that it must end in a loop, for this model and its short cache. Text drawn
# with $p = 0.5$ tends to have more real words than with $p = 1$. What held-out perplexity would you expect if we scored
# the forecasts after that cut, and why?

# %% [markdown] tags=["written:greedy_and_top_p", "points:2"]
# The greedy token is a fixed function of the last 16 tokens, as the scores depend only on their distances. There are
# finitely many such windows, so one must come back, and from then on all that followed it repeats. After `top_p` the
# perplexity is infinite. Real text often takes a token from the tail, which now has the probability 0, and one such
# token makes the whole product 0. Perplexity rewards covering all that people write, and good samples need only avoid
# what they do not.
#
# **Marking guide.**
#
# - 0.5 points: the next token is determined by a window of bounded length.
# - 0.5 points: there are finitely many windows, so one recurs, and the text then cycles.
# - 1 point: infinite, because some held-out token gets the probability 0. Give half for "higher", with a reason about
#   the tail.

# %% [markdown]
# ### Question 2 (2 points)
#
# Training never showed the model a position above 15, yet it writes as well at position 100. Why? And suppose that a
# model has two layers of attention, in which tokens may also attend to *later* ones. Would a cache still give the same
# logits as running afresh? Say what could be kept, and what could not.

# %% [markdown] tags=["written:why_the_cache_works", "points:2"]
# A rotary score depends on the two positions only through their difference. With 15 rows in the cache, the differences
# run from 0 to 15, just as in training. Without the causal mask the cache fails. The first layer's keys and values each
# come from one token, and could be kept. But that layer's outputs at old positions change when a token is added, and
# the second layer's keys and values are made from them, so they go stale.
#
# **Marking guide.**
#
# - 0.5 points: scores depend only on the difference of the positions.
# - 0.5 points: the short cache keeps the differences among those seen in training.
# - 0.5 points: no, as a new token changes the first layer's outputs at old positions, and so the second layer's keys
#   and values.
# - 0.5 points: the first layer's keys and values could still be kept.

# %% [markdown]
# ## Further reading
#
# - Sennrich, Haddow and Birch, "Neural Machine Translation of Rare Words with Subword Units" (2016): byte-pair
#   encoding.
# - Holtzman and others, "The Curious Case of Neural Text Degeneration" (2020): top-p sampling.
# - Su and others, "RoFormer: Enhanced Transformer with Rotary Position Embedding" (2021).

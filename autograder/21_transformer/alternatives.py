import math

import numpy as np

from chalkgrad.catalogue import alternative, harmless, notebook


@alternative("linear_backward")
def row_by_row(dout, X, W):
    return [[W @ d for d in dout], sum(np.outer(x, d) for x, d in zip(X, dout)), sum(dout)]


@alternative("causal_mask")
def nested_lists(length):
    return [[key <= query for key in range(length)] for query in range(length)]


@alternative("causal_mask")
def compared_positions(length):
    return np.arange(length)[:, None] >= np.arange(length)


@alternative("attention")
def query_by_query(Q, K, V, mask=None):
    weights = np.zeros((*Q.shape[:-1], K.shape[-2]))
    output = np.zeros((*Q.shape[:-1], V.shape[-1]))
    allowed = np.broadcast_to(True if mask is None else mask, weights.shape)
    for row in np.ndindex(Q.shape[:-1]):
        keys, values = K[row[:-1]], V[row[:-1]]
        scores = {j: sum(Q[row] * key) / math.sqrt(len(key)) for j, key in enumerate(keys) if allowed[row][j]}
        powers = {j: math.exp(score - max(scores.values())) for j, score in scores.items()}
        for j, power in powers.items():
            weights[row][j] = power / sum(powers.values())
            output[row] += weights[row][j] * values[j]
    return [output, weights]


@alternative("attention")
def large_penalty(Q, K, V, mask=None):
    scores = np.einsum("...id,...jd->...ij", Q * K.shape[-1] ** -0.5, K)
    if mask is not None:
        scores = scores - 1e9 * ~mask
    weights = np.exp(scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True))
    return np.einsum("...ij,...jd->...id", weights, V), weights


@alternative("attention_backward")
def jacobian_for_each_query(dout, Q, K, V, mask=None):
    weights = notebook.attention(Q, K, V, mask)[1]
    dQ, dK, dV = np.zeros(Q.shape), np.zeros(K.shape), np.zeros(V.shape)
    for row in np.ndindex(Q.shape[:-1]):
        sequence, p = row[:-1], weights[row]
        dscores = (np.diag(p) - np.outer(p, p)) @ (V[sequence] @ dout[row])
        for j, slope in enumerate(dscores / math.sqrt(Q.shape[-1])):
            dQ[row] += slope * K[sequence][j]
            dK[sequence][j] += slope * Q[row]
            dV[sequence][j] += p[j] * dout[row]
    return [dQ, dK, dV]


@alternative("attention_backward")
def shared_term_from_the_output(dout, Q, K, V, mask=None):
    output, P = notebook.attention(Q, K, V, mask)
    dS = P * (np.einsum("...id,...jd->...ij", dout, V) - np.sum(dout * output, axis=-1)[..., None])
    dS = (dS if mask is None else dS * mask) / K.shape[-1] ** 0.5
    return dS @ K, np.einsum("...ij,...id->...jd", dS, Q), np.einsum("...ij,...id->...jd", P, dout)


@alternative("positional_encoding")
def entry_by_entry(length, dim):
    return [
        [(math.cos if j % 2 else math.sin)(t / 10000 ** ((j - j % 2) / dim)) for j in range(dim)] for t in range(length)
    ]


@alternative("positional_encoding")
def strided_columns(length, dim):
    angles = np.outer(np.arange(length), np.exp(-np.arange(0, dim, 2) * math.log(10000) / dim))
    E = np.empty((length, dim))
    E[:, 0::2], E[:, 1::2] = np.sin(angles), np.cos(angles[:, : dim // 2])
    return E


@alternative("layer_norm")
def token_by_token(X, gamma, beta, eps=1e-5):
    Y = np.zeros(X.shape)
    for token in np.ndindex(X.shape[:-1]):
        centred = X[token] - sum(X[token]) / len(gamma)
        Y[token] = centred / math.sqrt(sum(centred**2) / len(gamma) + eps) * gamma + beta
    return Y


@alternative("layer_norm")
def from_two_moments(X, gamma, beta, eps=1e-5):
    first, second = X.mean(axis=-1)[..., None], (X**2).mean(axis=-1)[..., None]
    return (X - first) * (second - first**2 + eps) ** -0.5 * gamma + beta


@alternative("layer_norm")
def centring_matrix(X, gamma, beta, eps=1e-5):
    D = len(gamma)
    centred = X @ (np.eye(D) - 1 / D)
    return centred * gamma / np.hypot(np.linalg.norm(centred, axis=-1)[..., None] / D**0.5, eps**0.5) + beta


@alternative("layer_norm_backward")
def jacobian_for_each_token(dout, X, gamma, eps=1e-5):
    D = len(gamma)
    dX, dgamma, dbeta = np.zeros(X.shape), np.zeros(D), np.zeros(D)
    for token in np.ndindex(X.shape[:-1]):
        s = math.sqrt(np.var(X[token]) + eps)
        z = (X[token] - np.mean(X[token])) / s
        dX[token] = (np.eye(D) - 1 / D - np.outer(z, z) / D) @ (dout[token] * gamma) / s
        dgamma += dout[token] * z
        dbeta += dout[token]
    return [dX, dgamma, dbeta]


@alternative("layer_norm_backward")
def node_by_node(dout, X, gamma, eps=1e-5):
    D = len(gamma)
    centred = X - X.mean(axis=-1, keepdims=True)
    var = np.mean(centred**2, axis=-1, keepdims=True) + eps
    dvar = np.sum(dout * gamma * centred, axis=-1, keepdims=True) * -0.5 * var**-1.5
    dcentred = dout * gamma / np.sqrt(var) + 2 * centred * dvar / D
    dgamma = (dout * notebook.layer_norm(X, np.ones(D), np.zeros(D), eps)).reshape(-1, D).sum(axis=0)
    return dcentred - dcentred.mean(axis=-1, keepdims=True), dgamma, dout.reshape(-1, D).sum(axis=0)


@alternative("feed_forward")
def unit_by_unit(X, W1, b1, W2, b2):
    def one(x):
        return b2 + sum(max(0, x @ into + bias) * out for into, bias, out in zip(W1.T, b1, W2))

    return np.apply_along_axis(one, -1, X)


@alternative("feed_forward_backward")
def outer_products(dout, X, W1, b1, W2):
    dX, dW1, db1, dW2, db2 = np.zeros(X.shape), 0, 0, 0, 0
    for token in np.ndindex(X.shape[:-1]):
        before = X[token] @ W1 + b1
        d = np.where(before > 0, W2 @ dout[token], 0)
        dX[token] = W1 @ d
        dW1, db1 = dW1 + np.outer(X[token], d), db1 + d
        dW2, db2 = dW2 + np.outer(before.clip(0), dout[token]), db2 + dout[token]
    return [dX, dW1, db1, dW2, db2]


@alternative("feed_forward_backward")
def contracted_over_leading_axes(dout, X, W1, b1, W2):
    leading, before = tuple(range(X.ndim - 1)), X @ W1 + b1
    d = np.heaviside(before, 0) * (dout @ W2.T)
    dW1, dW2 = np.tensordot(X, d, (leading, leading)), np.tensordot(before.clip(0), dout, (leading, leading))
    return [d @ W1.T, dW1, d.sum(leading), dW2, dout.sum(leading)]


@alternative("transformer_block")
def loop_on_a_copy(X, attend, feed, norm1, norm2):
    stream = X.copy()
    for layer, norm in ((attend, norm1), (feed, norm2)):
        stream += layer(norm(stream))
    return stream


@alternative("transformer_block")
def attention_computed_twice(X, attend, feed, norm1, norm2):
    return X + attend(norm1(X)) + feed(norm2(X + attend(norm1(X))))


@alternative("next_token_loss")
def prediction_by_prediction(logits, tokens):
    losses = []
    for rows, sequence in zip(logits, tokens):
        for row, target in zip(rows, sequence[1:]):
            losses.append(math.log(sum(math.exp(a - max(row)) for a in row)) + max(row) - row[target])
    return sum(losses) / len(losses)


@alternative("next_token_loss")
def flattened(logits, tokens):
    rows = logits[:, :-1].reshape(-1, logits.shape[2])
    rows = rows - rows.max(axis=1, keepdims=True)
    return float(np.mean(np.log(np.exp(rows).sum(axis=1)) - rows[np.arange(len(rows)), tokens[:, 1:].ravel()]))


@alternative("next_token_gradient")
def position_by_position(logits, tokens):
    N, T = tokens.shape
    gradient = np.zeros(logits.shape)
    for n, t in np.ndindex(N, T - 1):
        powers = np.exp(logits[n, t] - max(logits[n, t]))
        gradient[n, t] = powers / sum(powers)
        gradient[n, t, tokens[n, t + 1]] -= 1
    return gradient / N / (T - 1)


@alternative("generate")
def with_a_list(model, prompt, steps):
    tokens = list(prompt)
    while len(tokens) < len(prompt) + steps:
        last = list(model(tokens)[-1])
        tokens.append(last.index(max(last)))
    return tokens


@alternative("generate")
def into_a_buffer(model, prompt, steps):
    tokens = np.zeros(len(prompt) + steps, dtype=int)
    tokens[: len(prompt)] = prompt
    for t in range(len(prompt), len(tokens)):
        tokens[t] = model(tokens[:t]).argmax(axis=1)[-1]
    return tokens


harmless("feed_forward_backward", "numpy infers a length of -2 just as it does -1.", "rows = X.reshape(-2, len(W1))")

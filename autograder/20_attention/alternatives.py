import math

import numpy as np

from chalkgrad.catalogue import alternative, notebook


@alternative("softmax")
def through_the_log_of_the_sum(a, axis=-1):
    return np.exp(a - np.logaddexp.reduce(a, axis=axis, keepdims=True))


@alternative("softmax")
def row_by_row(a, axis=-1):
    def one(row):
        powers = [math.exp(score - max(row)) for score in row]
        return [power / sum(powers) for power in powers]

    return np.apply_along_axis(one, axis, a)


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
def hidden_keys_left_out(Q, K, V, mask=None):
    weights = np.zeros((*Q.shape[:-1], K.shape[-2]))
    allowed = np.broadcast_to(True if mask is None else mask, weights.shape)
    for row in np.ndindex(Q.shape[:-1]):
        keys = K[row[:-1]][allowed[row]]
        weights[row][allowed[row]] = notebook.softmax(keys @ Q[row] / math.sqrt(Q.shape[-1]))
    return (weights @ V).tolist(), weights.tolist()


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


@alternative("attention_backward")
def values_relative_to_the_output(dout, Q, K, V, mask=None):
    output, P = notebook.attention(Q, K, V, mask)
    gaps = V[..., None, :, :] - output[..., :, None, :]
    dS = P * np.einsum("...ijd,...id->...ij", gaps, dout) / math.sqrt(Q.shape[-1])
    return [(dS @ K).tolist(), (dS.mT @ Q).tolist(), (P.mT @ dout).tolist()]


@alternative("softmax_backward")
def whole_jacobian(dout, P):
    dscores = np.zeros(P.shape)
    for row in np.ndindex(P.shape[:-1]):
        dscores[row] = (np.diag(P[row]) - np.outer(P[row], P[row])) @ dout[row]
    return dscores


@alternative("split_heads")
def stacked_blocks(X, num_heads):
    return np.stack(np.split(X, num_heads, axis=-1), axis=1)


@alternative("split_heads")
def sliced_in_loops(X, num_heads):
    d = X.shape[2] // num_heads
    return [[[list(token[h * d : (h + 1) * d]) for token in sequence] for h in range(num_heads)] for sequence in X]


@alternative("merge_heads")
def concatenated(X):
    return np.concatenate([X[:, head] for head in range(X.shape[1])], axis=-1)


@alternative("merge_heads")
def gathered_in_loops(X):
    return [[[x for head in heads for x in head[t]] for t in range(X.shape[2])] for heads in X]


@alternative("multi_head_attention")
def sum_over_heads(X, Wq, Wk, Wv, Wo, num_heads, mask=None):
    Y = np.zeros(X.shape)
    for n, x in enumerate(X):
        for columns in np.split(np.arange(X.shape[2]), num_heads):
            output, _ = notebook.attention(x @ Wq[:, columns], x @ Wk[:, columns], x @ Wv[:, columns], mask)
            Y[n] += output @ Wo[columns]
    return Y


@alternative("multi_head_attention")
def one_einsum_for_each_step(X, Wq, Wk, Wv, Wo, num_heads, mask=None):
    Q, K, V = ((X @ W).reshape(*X.shape[:2], num_heads, -1) for W in (Wq, Wk, Wv))
    scores = np.einsum("nihd,njhd->nhij", Q, K) / math.sqrt(Q.shape[-1])
    weights = notebook.softmax(scores if mask is None else np.where(mask, scores, -1e30))
    return np.einsum("nhij,njhd->nihd", weights, V).reshape(X.shape) @ Wo

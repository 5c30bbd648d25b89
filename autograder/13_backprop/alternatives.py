import math

import numpy as np

from chalkgrad.catalogue import alternative, notebook


@alternative("linear_forward")
def entry_by_entry(X, W, b):
    return [[sum(x[d] * W[d][j] for d in range(len(W))) + b[j] for j in range(len(b))] for x in X]


@alternative("linear_forward")
def bias_as_a_weight(X, W, b):
    return np.column_stack([X, np.ones(len(X))]) @ np.vstack([W, b])


@alternative("linear_backward")
def route_by_route(dout, X, W):
    dX, dW, db = np.zeros(X.shape), np.zeros(W.shape), np.zeros(W.shape[1])
    for n, j in np.ndindex(dout.shape):
        db[j] += dout[n, j]
        for d in range(len(W)):
            dX[n, d] += dout[n, j] * W[d, j]
            dW[d, j] += dout[n, j] * X[n, d]
    return [dX, dW, db]


@alternative("linear_backward")
def with_einsum(dout, X, W):
    return np.einsum("nj,dj->nd", dout, W), np.einsum("nj,nd->dj", dout, X), np.einsum("nj->j", dout)


@alternative("relu_backward")
def zeros_in_a_copy(dout, A):
    dA = dout.copy()
    dA[A <= 0] = 0
    return dA


@alternative("relu_backward")
def relu_by_loops(dout, A):
    return [[g if a > 0 else 0 for g, a in zip(*rows)] for rows in zip(dout, A)]


@alternative("tanh_backward")
def through_cosh(dout, A):
    return dout / np.cosh(A) ** 2


@alternative("tanh_backward")
def tanh_by_loops(dout, A):
    return [[g * (1 - math.tanh(a)) * (1 + math.tanh(a)) for g, a in zip(*rows)] for rows in zip(dout, A)]


@alternative("softmax_cross_entropy")
def row_by_row(logits, y):
    loss, dlogits = 0.0, []
    for row, label in zip(logits, y):
        log_total = max(row) + math.log(sum(math.exp(a - max(row)) for a in row))
        loss += (log_total - row[label]) / len(y)
        dlogits.append([(math.exp(a - log_total) - (k == label)) / len(y) for k, a in enumerate(row)])
    return [loss, dlogits]


@alternative("softmax_cross_entropy")
def margins_over_the_label(logits, y):
    rows = np.arange(len(y))
    margins = logits - logits[rows, y][:, None]
    losses = np.logaddexp.reduce(margins, axis=1)
    dlogits = np.exp(margins - losses[:, None])
    dlogits[rows, y] -= 1
    return losses.mean(), dlogits / len(y)


@alternative("gaussian_nll")
def through_z_scores(mu, log_var, t):
    loss, dmu, dlog_var = 0.0, [], []
    for mean, s, target in zip(mu, log_var, t):
        deviation = math.exp(s / 2)
        z = (target - mean) / deviation
        loss += z * z / 2 + math.log(deviation * math.sqrt(2 * math.pi))
        dmu.append(-z / deviation / len(t))
        dlog_var.append((0.5 - z * z / 2) / len(t))
    return loss / len(t), dmu, dlog_var


@alternative("regression_gradients")
def regression_by_example(params, X, t):
    (W1, b1), (W2, b2) = params
    loss, dW1, db1, dW2, db2 = 0, 0, 0, 0, 0
    for x, target in zip(X, t):
        h = np.tanh(x @ W1 + b1)
        mu, s = h @ W2 + b2
        scaled = (mu - target) / np.exp(s)
        loss += (np.log(2 * np.pi) + s + scaled * (mu - target)) / (2 * len(t))
        dout = np.array([scaled, (1 - scaled * (mu - target)) / 2]) / len(t)
        da = W2 @ dout * (1 - h * h)
        dW1, db1, dW2, db2 = dW1 + np.outer(x, da), db1 + da, dW2 + np.outer(h, dout), db2 + dout
    return loss, ([dW1, db1], [dW2, db2])


@alternative("mlp_forward")
def forward_by_recursion(params, X):
    (W, b), *rest = params
    A = X @ W + b
    return forward_by_recursion(rest, A * (A > 0)) if rest else A


@alternative("mlp_gradients")
def gradients_by_recursion(params, X, y):
    def from_layer(layer, H):
        W, b = params[layer]
        A = H @ W + b
        if layer == len(params) - 1:
            (loss, dA), later = notebook.softmax_cross_entropy(A, y), []
        else:
            loss, dH, later = from_layer(layer + 1, A.clip(min=0))
            dA = np.where(A > 0, dH, 0)
        return loss, dA @ W.T, [[H.T @ dA, dA.sum(axis=0)], *later]

    loss, _, grads = from_layer(0, X)
    return float(loss), tuple(grads)


@alternative("mlp_gradients")
def gradients_by_example(params, X, y):
    loss, grads = 0.0, [[np.zeros_like(W), np.zeros_like(b)] for W, b in params]
    for x, label in zip(X, y):
        inputs = [x]
        for W, b in params:
            a = inputs[-1] @ W + b
            inputs.append(np.maximum(a, 0))
        log_p = a - np.logaddexp.reduce(a)
        loss -= log_p[label] / len(y)
        delta = (np.exp(log_p) - (np.arange(len(a)) == label)) / len(y)
        for layer in range(len(params) - 1, -1, -1):
            grads[layer][0] += np.outer(inputs[layer], delta)
            grads[layer][1] += delta
            delta = params[layer][0] @ delta * (inputs[layer] > 0)
    return loss, grads


@alternative("regression_gradients")
def complex_steps(params, X, t):
    W1, b1, W2, b2 = arrays = [part.astype(complex) for pair in params for part in pair]

    def loss():
        mu, s = (np.tanh(X @ W1 + b1) @ W2 + b2).T
        return np.mean(np.log(2 * np.pi) + s + (t - mu) ** 2 * np.exp(-s)) / 2

    grads = [np.zeros(array.shape) for array in arrays]
    for array, grad in zip(arrays, grads):
        for index in np.ndindex(array.shape):
            array[index] += 1e-30j
            grad[index] = loss().imag * 1e30
            array[index] = array[index].real
    return loss().real, [grads[:2], grads[2:]]


@alternative("softmax_cross_entropy")
def totals_less_the_labelled_logits(logits, y):
    log_totals, one_hot = np.logaddexp.reduce(logits, axis=1), np.eye(logits.shape[1])[y]
    dlogits = (np.exp(logits - log_totals[:, None]) - one_hot) / len(y)
    return float(log_totals.sum() - np.sum(one_hot * logits)) / len(y), dlogits.tolist()

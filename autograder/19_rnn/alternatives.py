import math
from itertools import accumulate

import numpy as np

from chalkgrad.catalogue import alternative, notebook


@alternative("linear_backward")
def row_by_row(dout, X, W):
    return [np.array([W @ row for row in dout]), sum(np.outer(x, row) for x, row in zip(X, dout)), sum(dout)]


@alternative("softmax_cross_entropy")
def shift_each_row(logits, y):
    loss, dlogits = 0.0, []
    for row, label in zip(logits, y):
        weights = [math.exp(a - max(row)) for a in row]
        loss += (math.log(sum(weights)) + max(row) - row[label]) / len(y)
        dlogits.append([(weight / sum(weights) - (k == label)) / len(y) for k, weight in enumerate(weights)])
    return [loss, dlogits]


@alternative("rnn_step")
def one_joined_layer(x, h, Wx, Wh, b):
    return np.tanh(np.hstack([x, h, np.ones((len(x), 1))]) @ np.vstack([Wx, Wh, b]))


@alternative("rnn_step")
def unit_by_unit(x, h, Wx, Wh, b):
    out = np.zeros(h.shape)
    for n, j in np.ndindex(out.shape):
        out[n, j] = math.tanh(sum(x[n] * Wx[:, j]) + sum(h[n] * Wh[:, j]) + b[j])
    return out


@alternative("rnn_forward")
def all_inputs_first(X, h0, Wx, Wh, b):
    states = accumulate((X @ Wx + b).swapaxes(0, 1), lambda h, drive: np.tanh(drive + h @ Wh), initial=h0)
    return np.array(list(states)[1:]).swapaxes(0, 1)


@alternative("rnn_forward")
def one_sequence_at_a_time(X, h0, Wx, Wh, b):
    states = np.zeros((*X.shape[:2], len(b)))
    for n, t in np.ndindex(X.shape[:2]):
        states[n, t] = np.tanh(Wx.T @ X[n, t] + Wh.T @ (states[n, t - 1] if t else h0[n]) + b)
    return states


@alternative("rnn_step_backward")
def joined_layer_and_cosh(dout, x, h, Wx, Wh, b):
    inputs, W, D = np.hstack([x, h]), np.vstack([Wx, Wh]), len(Wx)
    da = dout / np.cosh(inputs @ W + b) ** 2
    dinputs, dW = da @ W.T, inputs.T @ da
    return [dinputs[:, :D], dinputs[:, D:], dW[:D], dW[D:], da.sum(axis=0)]


@alternative("rnn_step_backward")
def slope_from_exponentials_as_lists(dout, x, h, Wx, Wh, b):
    decay = np.exp(-2 * np.abs(x @ Wx + h @ Wh + b))
    da = dout * 4 * decay / (1 + decay) ** 2
    return [part.tolist() for part in (da @ Wx.T, da @ Wh.T, x.T @ da, h.T @ da, da.sum(axis=0))]


@alternative("rnn_backward")
def weights_after_the_loop(dH, X, h0, Wx, Wh, b):
    states, dA, carried = notebook.rnn_forward(X, h0, Wx, Wh, b), np.zeros(dH.shape), 0
    for t in range(X.shape[1] - 1, -1, -1):
        dA[:, t] = (dH[:, t] + carried) * (1 - states[:, t] ** 2)
        carried = dA[:, t] @ Wh.T
    old = np.concatenate([h0[:, None], states[:, :-1]], axis=1)
    return dA @ Wx.T, carried, np.einsum("ntd,nth->dh", X, dA), np.einsum("nti,ntj->ij", old, dA), dA.sum(axis=(0, 1))


@alternative("rnn_backward")
def one_pass_for_each_output(dH, X, h0, Wx, Wh, b):
    states = notebook.rnn_forward(X, h0, Wx, Wh, b)
    dX, dh0, dWx, dWh, db = map(np.zeros_like, (X, h0, Wx, Wh, b))
    for n, last in np.ndindex(X.shape[:2]):
        g = dH[n, last]
        for t in range(last, -1, -1):
            da = g * (1 - states[n, t] ** 2)
            dX[n, t] += Wx @ da
            dWx += np.outer(X[n, t], da)
            dWh += np.outer(states[n, t - 1] if t else h0[n], da)
            db += da
            g = Wh @ da
        dh0[n] += g
    return [dX, dh0, dWx, dWh, db]


@alternative("clip_by_global_norm")
def one_long_vector(grads, max_norm):
    norm = math.hypot(*np.concatenate([grad.ravel() for grad in grads]))
    return grads if norm <= max_norm else tuple(grad / norm * max_norm for grad in grads)


@alternative("clip_by_global_norm")
def guarded_by_an_epsilon(grads, max_norm):
    norm = np.linalg.norm([np.linalg.norm(grad) for grad in grads])
    return [grad * min(1, max_norm / (norm + 1e-6)) for grad in grads]


@alternative("lstm_step")
def sigmoid_through_tanh(x, h, c, Wx, Wh, b):
    a = (np.hstack([x, h]) @ np.vstack([Wx, Wh]) + b).reshape(len(x), 4, -1)
    gates = (1 + np.tanh(a / 2)) / 2
    cell = gates[:, 1] * c + gates[:, 0] * np.tanh(a[:, 2])
    return [gates[:, 3] * np.tanh(cell), cell]


@alternative("lstm_step")
def python_numbers_in_lists(x, h, c, Wx, Wh, b):
    H, states, cells = h.shape[1], [], []
    for a, old in zip(x @ Wx + h @ Wh + b, c):
        gate = [(1 + math.tanh(entry / 2)) / 2 for entry in a]
        cells.append([gate[H + j] * old[j] + gate[j] * math.tanh(a[2 * H + j]) for j in range(H)])
        states.append([gate[3 * H + j] * math.tanh(cells[-1][j]) for j in range(H)])
    return [states, cells]


@alternative("lstm_step")
def four_layers_and_a_plain_sigmoid(x, h, c, Wx, Wh, b):
    H = h.shape[1]
    i, f, g, o = (x @ Wx[:, k : k + H] + h @ Wh[:, k : k + H] + b[k : k + H] for k in range(0, 4 * H, H))
    cell = c / (1 + np.exp(-f)) + np.tanh(g) / (1 + np.exp(-i))
    return np.tanh(cell) / (1 + np.exp(-o)), cell

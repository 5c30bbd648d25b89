import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from chalkgrad.catalogue import alternative, harmless


@alternative("conv_output_size")
def count_the_starts(size, kernel, stride=1, padding=0):
    return len(range(-padding, size + padding - kernel + 1, stride))


@alternative("conv_output_size")
def ceiling_as_a_numpy_integer(size, kernel, stride=1, padding=0):
    return np.ceil((size + 2 * padding - kernel + 1) / stride).astype(int)


def pad(X, padding):
    return np.pad(X, [(0, 0), (0, 0), (padding, padding), (padding, padding)])


@alternative("conv2d")
def every_index_without_padding(X, W, b, stride=1, padding=0):
    (N, C, height, width), (F, _, kh, kw) = X.shape, W.shape
    out = np.zeros((N, F, (height + 2 * padding - kh) // stride + 1, (width + 2 * padding - kw) // stride + 1))
    for n, f, i, j in np.ndindex(out.shape):
        total = b[f]
        for c in range(C):
            for u in range(kh):
                for v in range(kw):
                    row, col = i * stride + u - padding, j * stride + v - padding
                    if 0 <= row < height and 0 <= col < width:
                        total += X[n, c, row, col] * W[f, c, u, v]
        out[n, f, i, j] = total
    return out


@alternative("conv2d")
def all_windows_at_once(X, W, b, stride=1, padding=0):
    windows = sliding_window_view(pad(X, padding), W.shape[2:], axis=(2, 3))[:, :, ::stride, ::stride]
    return np.einsum("ncijuv,fcuv->nfij", windows, W) + b[:, None, None]


@alternative("conv2d")
def through_the_fourier_transform(X, W, b, stride=1, padding=0):
    padded = pad(X, padding)
    shape = padded.shape[2:]
    spectrum = (np.fft.rfft2(padded)[:, None] * np.fft.rfft2(W, shape).conj()).sum(axis=2)
    rows, cols = shape[0] - W.shape[2] + 1, shape[1] - W.shape[3] + 1
    return np.fft.irfft2(spectrum, shape)[:, :, :rows:stride, :cols:stride] + b[:, None, None]


@alternative("conv2d")
def as_nested_lists(X, W, b, stride=1, padding=0):
    images = sliding_window_view(pad(X, padding), W.shape[2:], axis=(2, 3))[:, :, ::stride, ::stride]
    return [[(np.einsum("cijuv,cuv->ij", x, w) + bias).tolist() for w, bias in zip(W, b)] for x in images]


@alternative("conv2d_backward")
def every_product_in_turn(dout, X, W, stride=1, padding=0):
    dX, dW, db = np.zeros_like(X), np.zeros_like(W), [0.0] * len(W)
    for n, f, i, j in np.ndindex(dout.shape):
        db[f] += dout[n, f, i, j]
        for c in range(W.shape[1]):
            for u in range(W.shape[2]):
                for v in range(W.shape[3]):
                    row, col = i * stride + u - padding, j * stride + v - padding
                    if 0 <= row < X.shape[2] and 0 <= col < X.shape[3]:
                        dX[n, c, row, col] += dout[n, f, i, j] * W[f, c, u, v]
                        dW[f, c, u, v] += dout[n, f, i, j] * X[n, c, row, col]
    return [dX, dW, db]


@alternative("conv2d_backward")
def transposed_convolution(dout, X, W, stride=1, padding=0):
    padded, (kh, kw) = pad(X, padding), W.shape[2:]
    spread = np.zeros((*dout.shape[:2], padded.shape[2] - kh + 1, padded.shape[3] - kw + 1))
    spread[:, :, ::stride, ::stride] = dout
    dW = np.einsum("ncijuv,nfij->fcuv", sliding_window_view(padded, (kh, kw), axis=(2, 3)), spread)
    full = np.pad(spread, [(0, 0), (0, 0), (kh - 1, kh - 1), (kw - 1, kw - 1)])
    dX = np.einsum("nfijuv,fcuv->ncij", sliding_window_view(full, (kh, kw), axis=(2, 3)), W[:, :, ::-1, ::-1])
    return dX[:, :, padding:-padding, padding:-padding] if padding else dX, dW, np.einsum("nfij->f", dout)


@alternative("max_pool")
def one_window_at_a_time(X, size, stride):
    out = np.zeros((*X.shape[:2], (X.shape[2] - size) // stride + 1, (X.shape[3] - size) // stride + 1))
    for n, c, i, j in np.ndindex(out.shape):
        out[n, c, i, j] = max(X[n, c, i * stride + u, j * stride + v] for u in range(size) for v in range(size))
    return out


@alternative("max_pool")
def rows_then_columns(X, size, stride):
    tall = sliding_window_view(X, size, axis=2).max(axis=-1)
    return sliding_window_view(tall, size, axis=3).max(axis=-1)[:, :, ::stride, ::stride]


@alternative("max_pool_backward")
def search_each_window(dout, X, size, stride):
    dX = np.zeros_like(X)
    for n, c, i, j in np.ndindex(dout.shape):
        places = [(n, c, i * stride + u, j * stride + v) for u in range(size) for v in range(size)]
        dX[max(places, key=lambda place: X[place])] += dout[n, c, i, j]
    return dX


@alternative("max_pool_backward")
def scatter_all_at_once(dout, X, size, stride):
    windows = sliding_window_view(X, (size, size), axis=(2, 3))[:, :, ::stride, ::stride]
    winners = windows.reshape(*dout.shape, -1).argmax(axis=-1)
    n, c, i, j = np.indices(dout.shape)
    dX = np.zeros_like(X)
    np.add.at(dX, (n, c, i * stride + winners // size, j * stride + winners % size), dout)
    return dX


@alternative("max_pool_backward")
def one_offset_at_a_time(dout, X, size, stride):
    top = sliding_window_view(X, (size, size), axis=(2, 3))[:, :, ::stride, ::stride].max(axis=(4, 5))
    dX, unclaimed, (rows, cols) = np.zeros(X.shape), np.ones(dout.shape, bool), dout.shape[2:]
    for u, v in np.ndindex(size, size):
        place = np.s_[:, :, u : u + rows * stride : stride, v : v + cols * stride : stride]
        wins = unclaimed & (X[place] == top)
        dX[place] += wins * dout
        unclaimed &= ~wins
    return dX


@alternative("relu_backward")
def zero_a_copy(dout, A):
    dA = dout.copy()
    dA[A <= 0] = 0
    return dA


@alternative("softmax_cross_entropy")
def row_by_row(logits, y):
    loss, dlogits = 0.0, []
    for row, label in zip(logits, y):
        weights = [math.exp(a - max(row)) for a in row]
        loss += (math.log(sum(weights)) + max(row) - row[label]) / len(y)
        dlogits.append([(weight / sum(weights) - (k == label)) / len(y) for k, weight in enumerate(weights)])
    return [loss, dlogits]


harmless(
    "conv2d",
    "numpy infers a length of -2 just as it does -1.",
    "out[:, :, i, j] = window.reshape(len(X), -2) @ W.reshape(len(W), -1).T + b",
    "out[:, :, i, j] = window.reshape(len(X), -1) @ W.reshape(len(W), -2).T + b",
)
harmless(
    "max_pool_backward",
    "numpy infers a length of -2 just as it does -1.",
    "u, v = np.divmod(window.reshape(*n.shape, -2).argmax(axis=2), size)",
)

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from autograd.scipy.signal import convolve
from scipy import ndimage, signal, special
from sklearn.metrics import log_loss

from chalkgrad.checks.asserting import assert_close

SETTINGS = [(1, 0), (1, 2), (2, 0), (3, 1), (4, 5)]
POOLS = [(2, 2), (3, 2), (2, 3), (4, 1)]


@pytest.fixture
def layer(rng):
    return rng.normal(size=(2, 5, 10, 13)), rng.normal(size=(6, 5, 3, 4)), rng.normal(size=6)


@pytest.mark.parametrize(("stride", "padding"), SETTINGS)
def test_convolution_and_its_size_match_scipy(solution, layer, stride, padding):
    X, W, b = layer
    padded = np.pad(X, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    maps = np.array([[signal.correlate(x, w, "valid")[0] + bias for w, bias in zip(W, b, strict=True)] for x in padded])
    expected = maps[:, :, ::stride, ::stride]
    assert_close(solution.conv2d(X, W, b, stride, padding), expected)
    assert solution.conv_output_size(10, 3, stride, padding) == expected.shape[2]
    assert solution.conv_output_size(13, 4, stride, padding) == expected.shape[3]


def pixels_seen(layers, k, stride):
    """How many pixels change the first output of a stack of convolutions."""
    responses = np.eye(120)
    for _ in range(layers):
        responses = signal.correlate(responses, np.ones((1, k)), "valid", "direct")[:, ::stride]
    return np.count_nonzero(responses[:, 0])


@pytest.mark.parametrize(("layers", "k", "stride"), [(1, 4, 2), (4, 3, 2), (3, 5, 3)])
def test_receptive_fields_match_the_pixels_that_reach_a_unit(solution, layers, k, stride):
    assert solution.receptive_field(layers, k) == pixels_seen(layers, k, 1)
    assert solution.strided_receptive_field(layers, k, stride) == pixels_seen(layers, k, stride)


@pytest.mark.parametrize(("stride", "padding"), SETTINGS)
def test_convolution_gradients_match_autograd(solution, layer, rng, stride, padding):
    def forward(X, W, b):
        padded = anp.pad(X, [(0, 0), (0, 0), (padding, padding), (padding, padding)], mode="constant")
        maps = convolve(padded, W[:, :, ::-1, ::-1], axes=([2, 3], [2, 3]), dot_axes=([1], [1]), mode="valid")
        return maps[:, :, ::stride, ::stride] + b[:, None, None]

    dout = rng.normal(size=forward(*layer).shape)
    expected = autograd.grad(lambda *args: anp.sum(forward(*args) * dout), (0, 1, 2))(*layer)
    assert_close(solution.conv2d_backward(dout, *layer[:2], stride, padding), expected)


@pytest.mark.parametrize(("size", "stride"), POOLS)
def test_pooling_matches_scipy(solution, layer, size, stride):
    X = layer[0]
    everywhere = ndimage.maximum_filter(X, size, axes=(2, 3), origin=-(size // 2))
    assert_close(solution.max_pool(X, size, stride), everywhere[:, :, : 11 - size : stride, : 14 - size : stride])


@pytest.mark.parametrize(("size", "stride"), POOLS)
def test_pooling_gradient_matches_autograd_with_ties_broken_toward_the_lowest_index(solution, rng, size, stride):
    X = rng.integers(-2, 1, size=(2, 3, 8, 11)).astype(float)
    dout = rng.normal(size=solution.max_pool(X, size, stride).shape)

    def loss(X):
        return sum(
            anp.sum(dout[:, :, i, j] * anp.max(X[:, :, i * stride :, j * stride :][:, :, :size, :size], axis=(2, 3)))
            for i, j in np.ndindex(dout.shape[2:])
        )

    tilted = X - 1e-3 * np.arange(88).reshape(8, 11)
    assert_close(solution.max_pool_backward(dout, X, size, stride), autograd.grad(loss)(tilted))


def test_relu_and_loss_match_autograd_and_scikit_learn(solution, rng):
    A, dout, y = rng.normal(size=(7, 4)), rng.normal(size=(7, 4)), rng.integers(4, size=7)
    assert_close(solution.relu_backward(dout, A), autograd.grad(lambda A: anp.sum(anp.maximum(A, 0) * dout))(A))
    gradient = autograd.grad(lambda A: anp.mean(anp.log(anp.sum(anp.exp(A), axis=1)) - A[np.arange(7), y]))(A)
    loss = log_loss(y, special.softmax(A, axis=1), labels=range(4))
    assert_close(solution.softmax_cross_entropy(A, y), (loss, gradient))


def test_network_learns_to_read_held_out_digits(after_running):
    losses, accuracies, moved, shared, edges, wrapped_ink = after_running(
        "losses",
        "accuracies",
        "moved_accuracy",
        "np.intersect1d(train, held_out)",
        "edges[0]",
        "images[..., -1].sum() / images.sum()",
    )
    assert shared == []
    assert losses[0] == pytest.approx(np.log(10), abs=0.05)
    assert accuracies[0] < 0.2
    assert accuracies[-1] > 0.95
    assert accuracies[-1] == pytest.approx(0.98, abs=0.01)
    assert moved < 0.8
    assert wrapped_ink < 0.005
    # Row 14 crosses only the sides of the digit 0, and column 14 only its top and bottom.
    sides, tops = np.abs(edges)
    assert sides[14].max() == tops[:, 14].max() == 4
    assert tops[14].max() == sides[:, 14].max() == 0

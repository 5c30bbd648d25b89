import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from autograd.scipy.special import logsumexp
from autograd.scipy.stats import norm
from scipy import interpolate, optimize, special
from sklearn.metrics import log_loss

from chalkgrad.checks.asserting import assert_close


def layers(rng, sizes):
    return [(rng.normal(size=(m, n)) / 2, rng.normal(size=n) / 2) for m, n in zip(sizes, sizes[1:], strict=False)]


def cross_entropy(logits, y):
    return anp.mean(logsumexp(logits, axis=1) - logits[np.arange(len(y)), y])


def gaussian_loss(mu, log_var, t):
    return -anp.mean(norm.logpdf(t, mu, anp.exp(log_var / 2)))


def test_linear_layer_matches_autograd(solution, rng):
    X, (W, b), dout = rng.normal(size=(5, 4)), *layers(rng, (4, 3)), rng.normal(size=(5, 3))
    pullback, value = autograd.make_vjp(lambda X, W, b: anp.einsum("nd,dj->nj", X, W) + b, (0, 1, 2))(X, W, b)
    assert_close(solution.linear_forward(X, W, b), value)
    assert_close(solution.linear_backward(dout, X, W), pullback(dout))


def test_activations_match_autograd(solution, rng):
    dout, A = rng.normal(size=(2, 5, 3))
    assert_close(solution.relu_backward(dout, A), autograd.make_vjp(lambda A: anp.maximum(A, 0))(A)[0](dout))
    assert_close(solution.tanh_backward(dout, A), autograd.make_vjp(anp.tanh)(A)[0](dout))


def test_cross_entropy_matches_scikit_learn_and_autograd(solution, rng):
    logits, y = rng.normal(size=(5, 4)), np.array([0, 2, 2, 1, 0])
    loss, _ = solution.softmax_cross_entropy(logits, y)
    assert_close(loss, log_loss(y, special.softmax(logits, axis=1), labels=range(4)))
    for scaled in (logits, 500 * logits):
        assert_close(solution.softmax_cross_entropy(scaled, y), autograd.value_and_grad(cross_entropy)(scaled, y))


def test_gaussian_nll_matches_autograd(solution, rng):
    args = rng.normal(size=(3, 6))
    assert_close(solution.gaussian_nll(*args), (gaussian_loss(*args), *autograd.grad(gaussian_loss, (0, 1))(*args)))


def test_regression_network_matches_autograd(solution, rng):
    params, X, t = layers(rng, (3, 4, 2)), rng.normal(size=(6, 3)), rng.normal(size=6)

    def loss(params):
        (W1, b1), (W2, b2) = params
        out = anp.tanh(X @ W1 + b1) @ W2 + b2
        return gaussian_loss(out[:, 0], out[:, 1], t)

    assert_close(solution.regression_gradients(params, X, t), autograd.value_and_grad(loss)(params))


@pytest.mark.parametrize("sizes", [(4, 3), (4, 5, 3), (4, 6, 5, 3), (4, 8, 7, 6, 5, 3)])
def test_mlp_matches_autograd(solution, rng, sizes):
    params, X, y = layers(rng, sizes), rng.normal(size=(9, 4)), rng.integers(3, size=9)

    def logits(params):
        H = X
        for W, b in params:
            A = anp.dot(H, W) + b
            H = anp.maximum(A, 0)
        return A

    assert_close(solution.mlp_forward(params, X), logits(params))
    expected = autograd.value_and_grad(lambda params: cross_entropy(logits(params), y))(params)
    assert_close(solution.mlp_gradients(params, X, y), expected)


def test_least_gaussian_nll_matches_an_optimiser(solution, rng):
    t = rng.normal(scale=1.7, size=9)
    best = optimize.minimize_scalar(lambda s: gaussian_loss(0, s, t))
    assert_close(solution.least_gaussian_nll(np.mean(t**2)), best.fun)


def test_first_layer_gradient_matches_autograd(solution):
    def loss(w):
        return (anp.dot(np.array([3.0, 4.0]), anp.maximum(2 * w + np.array([-1, 1]), 0)) - 1) ** 2 / 2

    assert_close(solution.first_layer_gradient, autograd.grad(loss)(np.array([1.5, -1.0])))


def test_relu_weight_variance_keeps_the_mean_square_in_a_simulation(solution, rng):
    h = np.maximum(rng.normal(size=12), 0)
    W = rng.normal(scale=np.sqrt(solution.relu_weight_variance(12)), size=(12, 100_000))
    assert np.mean(np.maximum(h @ W, 0) ** 2) == pytest.approx(np.mean(h**2), rel=0.03)


def test_experiments_show_what_the_text_claims(after_running):
    first_loss, (original, scrambled, moved), learned, constant = after_running(
        "losses[0]", "list(accuracy.values())", "coverage['learned']", "coverage['constant']"
    )
    assert first_loss == pytest.approx(np.log(10), abs=0.02)
    assert 0.96 < original < 0.98
    assert scrambled == pytest.approx(original, abs=0.015)
    assert 0.4 < moved / original < 0.6
    assert learned == pytest.approx([0.95, 0.95], abs=0.025)
    assert constant[0] > 0.99
    assert constant[1] < 0.92


def tent(solution, x, *corners, height):
    return np.maximum(x[:, None] - corners, 0) @ solution.tent_weights(*corners, height)


def test_three_relus_make_scipys_linear_spline(solution):
    x, corners = np.linspace(-4, 6, 101), (-1.5, 0.25, 3.0)
    spline = np.nan_to_num(interpolate.BSpline.basis_element(corners, extrapolate=False)(x))
    assert_close(tent(solution, x, *corners, height=2.5), 2.5 * spline)


@pytest.mark.parametrize("n", [1, 4, 10])
def test_a_row_of_tents_misses_the_parabola_by_the_stated_gap(solution, n):
    x = np.linspace(0, 1, 201)
    total = sum(tent(solution, x, at - 1 / n, at, at + 1 / n, height=at**2) for at in np.linspace(0, 1, n + 1))
    assert_close(np.abs(total - x**2).max(), solution.tent_error(n))

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from scipy import linalg, optimize, special, stats
from sklearn.decomposition import PCA
from sklearn.metrics import mean_squared_error, pairwise_distances

from chalkgrad.checks.asserting import assert_close


def test_layer_matches_autograd(solution, rng):
    X, W, b, dZ = (rng.normal(size=shape) for shape in [(5, 4), (4, 3), 3, (5, 3)])
    backward, Z = autograd.make_vjp(lambda X, W, b: anp.tanh(X @ W + b), (0, 1, 2))(X, W, b)
    assert_close(solution.tanh_layer(X, W, b), Z)
    assert_close(solution.tanh_layer_backward(dZ, X, W, b), backward(dZ))


def test_reconstruction_loss_matches_scikit_learn_and_autograd(solution, rng):
    X, X_hat = rng.normal(size=(2, 5, 3))
    gradient = autograd.grad(lambda Y: anp.mean(anp.sum((X - Y) ** 2, axis=1)) / 2)(X_hat)
    assert_close(solution.reconstruction_loss(X, X_hat), (3 / 2 * mean_squared_error(X, X_hat), gradient))


def test_autoencoder_matches_autograd(solution, rng):
    *params, X = (rng.normal(size=shape) for shape in [(4, 3), 3, (3, 4), 4, (6, 4)])

    def loss(W1, b1, W2, b2):
        return anp.mean(anp.sum((anp.tanh(X @ W1 + b1) @ W2 + b2 - X) ** 2, axis=1)) / 2

    assert_close(solution.autoencoder_gradients(*params, X), autograd.value_and_grad(loss, (0, 1, 2, 3))(*params))


def test_samples_keep_the_quantiles_of_their_noise(solution, rng):
    mu, log_var, noise = rng.normal(size=(3, 5, 2))
    quantiles = stats.norm(mu, np.sqrt(np.exp(log_var))).ppf(stats.norm.cdf(noise))
    assert_close(solution.reparameterize(mu, log_var, noise), quantiles)


def test_sample_gradients_match_autograd(solution, rng):
    mu, log_var, noise, dZ = rng.normal(size=(4, 5, 2))
    backward, _ = autograd.make_vjp(lambda m, s: m + anp.sqrt(anp.exp(s)) * noise, (0, 1))(mu, log_var)
    assert_close(solution.reparameterize_backward(dZ, log_var, noise), backward(dZ))


def test_kl_and_its_gradients_match_quadrature(solution, rng):
    mu, log_var = rng.normal(size=(2, 3, 2))
    nodes, weights = special.roots_hermitenorm(5)

    def divergence(mu, log_var):
        mean, var = mu[..., None], anp.exp(log_var)[..., None]
        z = mean + anp.sqrt(var) * nodes
        log_ratio = -(anp.log(var) + (z - mean) ** 2 / var) / 2 + z**2 / 2
        return anp.sum(log_ratio * weights / weights.sum()) / len(mu)

    loss, gradients = autograd.value_and_grad(divergence, (0, 1))(mu, log_var)
    assert_close(solution.kl_to_standard_normal(mu, log_var), (loss, *gradients))


@pytest.mark.parametrize(("w", "beta"), [(1.5, 0.2), (-0.4, 2)])
def test_best_code_variance_minimises_the_loss_by_quadrature(solution, w, beta):
    nodes, weights = special.roots_hermitenorm(5)

    def loss(params):
        mu, sigma = params[0], np.exp(params[1])
        z = mu + sigma * nodes
        log_ratio = stats.norm.logpdf(z, mu, sigma) - stats.norm.logpdf(z)
        return np.average((0.7 - w * z) ** 2 / 2 + beta * log_ratio, weights=weights)

    assert_close(solution.best_code_variance(w, beta), np.exp(2 * optimize.minimize(loss, [0, 0]).x[1]), rtol=1e-3)


def test_least_info_nce_is_what_an_optimiser_reaches_on_the_circle(solution, rng):
    found = optimize.minimize(lambda angles: -special.log_softmax(np.cos(angles) / 0.7)[0], rng.normal(size=5))
    assert_close(solution.least_info_nce(4, 0.7), found.fun, rtol=1e-5)


@pytest.mark.parametrize("temperature", [2.5, 0.3, 0.0005])
def test_info_nce_matches_scipy(solution, rng, temperature):
    anchor, candidates = rng.normal(size=3), rng.normal(size=(6, 3))
    losses = [solution.info_nce(anchor, c, np.delete(candidates, j, 0), temperature) for j, c in enumerate(candidates)]
    assert_close(losses, -special.log_softmax(candidates @ anchor / temperature))


@pytest.mark.parametrize("temperature", [2.5, 0.3, 0.0005])
def test_info_nce_gradient_matches_autograd(solution, rng, temperature):
    anchor, positive, negatives = rng.normal(size=3), rng.normal(size=3), rng.normal(size=(5, 3))

    def loss(anchor):
        scores = np.vstack([positive, negatives]) @ anchor / temperature
        shifted = scores - anp.max(scores)
        return anp.log(anp.sum(anp.exp(shifted))) - shifted[0]

    # At the lowest temperature the gradient underflows, and whether to 0 depends on the order of the arithmetic.
    gradient = solution.info_nce_gradient(anchor, positive, negatives, temperature)
    assert_close(gradient, autograd.grad(loss)(anchor), atol=1e-300)


@pytest.mark.end_to_end
def test_experiments_show_what_the_text_claims(after_running):
    pixels, rows, linear_loss, overlaps, summary, samples, losses, unmoved, moved, wave_errors = map(
        np.array,
        after_running(
            "pixels",
            "decoder_rows",
            "linear_losses[-1]",
            "overlaps",
            "[summary[0], summary[0.2]]",
            "[samples[0], samples[0.2]]",
            "contrastive_losses",
            "accuracy['unmoved']",
            "accuracy['moved']",
            "list(wave_errors.values())",
        ),
    )
    X = pixels[:1200]
    pca = PCA(4, svd_solver="full").fit(X)
    assert linear_loss == pytest.approx(32 * mean_squared_error(X, pca.inverse_transform(pca.transform(X))), rel=1e-4)
    assert linear_loss == pytest.approx(4.79, abs=0.005)
    assert np.degrees(linalg.subspace_angles(rows.T, pca.components_.T)).max() < 1
    assert overlaps.max() < 0.95

    (_, plain_sigma), (spread, _) = summary
    assert plain_sigma < 0.1
    assert spread == pytest.approx(1, abs=0.15)
    plain_distance, distance = (pairwise_distances(each, pixels[1200:]).min(axis=1).mean() for each in samples)
    assert distance < 0.8 * plain_distance

    assert losses[-100:].mean() < 1
    assert moved[:2] == pytest.approx(0.4, abs=0.06)
    assert moved[2] == pytest.approx(0.7, abs=0.04)
    assert unmoved.argmin() == 2

    related, unrelated = wave_errors
    assert related[2:].max() < related[:2].min() / 10
    assert unrelated[1:].min() > 0.8 * unrelated[0]

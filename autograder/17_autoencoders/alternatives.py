import math

import numpy as np

from chalkgrad.catalogue import alternative, notebook


@alternative("tanh_layer")
def entry_by_entry(X, W, b):
    return np.array([[math.tanh(sum(x * w) + bias) for w, bias in zip(W.T, b)] for x in X])


@alternative("tanh_layer_backward")
def through_cosh(dZ, X, W, b):
    dA = dZ / np.cosh(np.einsum("nd,dk->nk", X, W) + b) ** 2
    return [np.einsum("nk,dk->nd", dA, W), sum(np.outer(x, da) for x, da in zip(X, dA)), sum(dA)]


@alternative("reconstruction_loss")
def norms_of_rows(X, X_hat):
    return [float(np.mean([np.linalg.norm(x - y) ** 2 / 2 for x, y in zip(X, X_hat)])), -(X - X_hat) / X.shape[0]]


@alternative("autoencoder_gradients")
def one_example_at_a_time(W1, b1, W2, b2, X):
    loss, grads = 0.0, [np.zeros_like(part) for part in (W1, b1, W2, b2)]
    for x in X:
        z = np.tanh(W1.T @ x + b1)
        error = W2.T @ z + b2 - x
        da = (W2 @ error) * (1 - z) * (1 + z)
        loss += error @ error / 2
        for total, part in zip(grads, (np.outer(x, da), da, np.outer(z, error), error)):
            total += part / len(X)
    return loss / len(X), grads


@alternative("autoencoder_gradients")
def biases_as_extra_rows(W1, b1, W2, b2, X):
    inputs = np.c_[X, np.ones(len(X))]
    Z = np.tanh(inputs @ np.vstack([W1, b1]))
    codes = np.c_[Z, np.ones(len(X))]
    errors = codes @ np.vstack([W2, b2]) - X
    first, second = inputs.T @ (errors @ W2.T * (1 - Z**2)) / len(X), codes.T @ errors / len(X)
    return np.mean(errors**2) * X.shape[1] / 2, [part.tolist() for g in (first, second) for part in (g[:-1], g[-1])]


@alternative("reparameterize")
def root_of_the_variance(mu, log_var, noise):
    return noise * np.sqrt(np.exp(log_var)) + mu


@alternative("reparameterize_backward")
def through_the_sample(dZ, log_var, noise):
    return dZ, 0.5 * dZ * notebook.reparameterize(np.zeros_like(dZ), log_var, noise)


@alternative("reparameterize_backward")
def stacked_in_one_array(dZ, log_var, noise):
    return np.stack([dZ, dZ * noise * np.sqrt(np.exp(log_var) / 4)])


@alternative("kl_to_standard_normal")
def through_the_deviation(mu, log_var):
    sigma, N = np.exp(log_var / 2), len(mu)
    rows = np.sum(np.log(1 / sigma) + (sigma**2 + mu**2) / 2 - 0.5, axis=1)
    return [rows.mean(), mu / N, (sigma - 1 / sigma) * sigma / 2 / N]


@alternative("kl_to_standard_normal")
def full_covariance_formula(mu, log_var):
    total = 0.0
    for mean, variances in zip(mu, np.exp(log_var)):
        covariance = np.diag(variances)
        total += (np.trace(covariance) + mean @ mean - len(mean) - np.linalg.slogdet(covariance)[1]) / 2
    return total / len(mu), mu / len(mu), np.expm1(log_var) / (2 * len(mu))


@alternative("info_nce")
def shifted_loop(anchor, positive, negatives, temperature=1.0):
    scores = [sum(anchor * candidate) / temperature for candidate in [*negatives, positive]]
    top = max(scores)
    return top - scores[-1] + math.log(sum(math.exp(score - top) for score in scores))


@alternative("info_nce")
def softplus_of_the_margins(anchor, positive, negatives, temperature=1.0):
    return np.logaddexp(0, np.logaddexp.reduce((negatives - positive) @ (anchor / temperature)))


@alternative("info_nce_gradient")
def shifted_before_dividing(anchor, positive, negatives, temperature=1.0):
    dots = np.append(negatives @ anchor, positive @ anchor)
    weights = np.exp((dots - dots.max()) / temperature)
    return sum(w * (negative - positive) for w, negative in zip(weights, negatives)) / (temperature * weights.sum())


@alternative("info_nce_gradient")
def probabilities_from_the_loss(anchor, positive, negatives, temperature=1.0):
    margins = (negatives - positive) / temperature
    return np.exp(margins @ anchor - notebook.info_nce(anchor, positive, negatives, temperature)) @ margins

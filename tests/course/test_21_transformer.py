import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from autograd.scipy.special import logsumexp
from scipy import special, stats
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPRegressor

from chalkgrad.checks.asserting import assert_close


def gradients(function, dout, *args):
    return autograd.grad(lambda *each: anp.sum(dout * function(*each)), tuple(range(len(args))))(*args)


def normal(rng, *shapes):
    return [rng.normal(size=shape) for shape in shapes]


def test_linear_backward_matches_autograd(solution, rng):
    dout, X, W, b = normal(rng, (5, 4), (5, 3), (3, 4), 4)
    assert_close(solution.linear_backward(dout, X, W), gradients(lambda X, W, b: X @ W + b, dout, X, W, b))


def test_causal_attention_matches_scipy_and_autograd(solution, rng):
    dout, Q, K, V = normal(rng, (2, 4, 3), (2, 4, 5), (2, 4, 5), (2, 4, 3))
    mask, future = solution.causal_mask(4), np.triu(np.full((4, 4), -1e9), k=1)

    def attend(Q, K, V):
        scores = anp.einsum("nid,njd->nij", Q, K) / np.sqrt(5) + future
        return anp.einsum("nij,njd->nid", anp.exp(scores - logsumexp(scores, axis=2, keepdims=True)), V)

    weights = special.softmax(np.einsum("nid,njd->nij", Q, K) / np.sqrt(5) + future, axis=2)
    assert_close(solution.attention(Q, K, V, mask), (attend(Q, K, V), weights))
    assert_close(solution.attention_backward(dout, Q, K, V, mask), gradients(attend, dout, Q, K, V))


def test_each_pair_of_encoding_columns_turns_at_a_steady_rate(solution):
    E = solution.positional_encoding(9, 6)
    turns = np.exp(1j * np.geomspace(1, 1e-4, 3, endpoint=False))
    assert_close(E[:, 1::2] + 1j * E[:, ::2], np.vander(turns, 9, increasing=True).T)


def test_shift_matrix_matches_least_squares_on_the_encoding(solution):
    pair = solution.positional_encoding(30, 8)[:, 2:4]
    assert_close(solution.shift_matrix(0.1, 3), np.linalg.lstsq(pair[:-3], pair[3:])[0])
    assert_close(solution.shift_matrix(0.1, -3), np.linalg.lstsq(pair[3:], pair[:-3])[0])


def test_block_parameters_match_a_count_of_real_arrays(solution, rng):
    X = rng.normal(size=(6, 5))
    network = MLPRegressor(hidden_layer_sizes=[13], random_state=0).partial_fit(X, X)
    projections = [np.eye(5)] * 4
    norms = solution.layer_norm_backward(X, X, np.ones(5))[1:] * 2
    arrays = [*projections, *network.coefs_, *network.intercepts_, *norms]
    assert solution.block_parameters(5, 13) == sum(each.size for each in arrays)


def test_layer_norm_matches_scipy(solution, rng):
    X, gamma, beta = normal(rng, (2, 3, 5), 5, 5)
    assert_close(solution.layer_norm(X, gamma, beta, eps=1e-14), stats.zscore(X, axis=-1) * gamma + beta)


@pytest.mark.parametrize("scale", [1, 1e-3])
def test_layer_norm_backward_matches_autograd(solution, rng, scale):
    dout, X, gamma, beta = normal(rng, (2, 3, 5), (2, 3, 5), 5, 5)

    def norm(X, gamma, beta):
        centred = X @ (np.eye(5) - 1 / 5)
        return centred / anp.sqrt(centred**2 @ np.full((5, 5), 1 / 5) + 1e-5) * gamma + beta

    assert_close(solution.layer_norm(scale * X, gamma, beta), norm(scale * X, gamma, beta))
    assert_close(solution.layer_norm_backward(dout, scale * X, gamma), gradients(norm, dout, scale * X, gamma, beta))


def test_feed_forward_matches_scikit_learn(solution, rng):
    X, targets = normal(rng, (6, 4), (6, 3))
    network = MLPRegressor(hidden_layer_sizes=[7], random_state=0).partial_fit(X, targets)
    (W1, W2), (b1, b2) = network.coefs_, network.intercepts_
    assert_close(solution.feed_forward(X, W1, b1, W2, b2), network.predict(X))


def test_feed_forward_backward_matches_autograd(solution, rng):
    dout, *args = normal(rng, (2, 5, 3), (2, 5, 4), (4, 7), 7, (7, 3), 3)
    expected = gradients(lambda X, W1, b1, W2, b2: anp.dot(anp.maximum(anp.dot(X, W1) + b1, 0), W2) + b2, dout, *args)
    assert_close(solution.feed_forward_backward(dout, *args[:-1]), expected)


def test_a_block_of_linear_maps_is_a_product_of_matrices(solution, rng):
    X, A, F, N1, N2 = normal(rng, (2, 5, 3), *[(3, 3)] * 4)
    result = solution.transformer_block(X, *(lambda Z, M=M: Z @ M for M in (A, F, N1, N2)))
    assert_close(result, X @ (np.eye(3) + N1 @ A) @ (np.eye(3) + N2 @ F))


def test_loss_matches_scikit_learn_and_autograd(solution, rng):
    logits, tokens = rng.normal(size=(3, 5, 7)), rng.integers(7, size=(3, 5))
    probabilities = special.softmax(logits[:, :-1], axis=2).reshape(12, 7)
    expected = log_loss(tokens[:, 1:].ravel(), probabilities, labels=range(7))
    assert_close(solution.next_token_loss(logits, tokens), expected)

    def loss(logits):
        return sum(logsumexp(logits[n, t]) - logits[n, t, tokens[n, t + 1]] for n, t in np.ndindex(3, 4)) / 12

    assert_close(solution.next_token_gradient(logits, tokens), autograd.grad(loss)(logits))


def test_generate_follows_a_model_of_the_fibonacci_numbers(solution):
    def model(tokens):
        return np.eye(30)[np.convolve(tokens, [1, 1])[:-1]]

    assert solution.generate(model, np.array([0, 1]), 7).tolist() == [0, 1, 1, 2, 3, 5, 8, 13, 21]


@pytest.mark.end_to_end
def test_the_transformer_learns_to_reverse_and_to_sort(after_running):
    reverse, sort, overlap, last_losses, attention_map, logits, unmasked_losses, unmasked_sort = after_running(
        "accuracy['reverse']",
        "accuracy['sort']",
        "np.isin(held_out, for_training).sum()",
        "[np.mean(each[-50:]) for each in losses.values()]",
        "attention_map",
        "models['sort'](np.array([[3, 1, 4, 1, 5, 9], [3, 1, 4, 7, 5, 9]]))",
        "globals().update(causal_mask=lambda T: None) or [train(np.fliplr, 1, 600, for_training, rng)[1][-1],"
        " (unmasked := train(np.sort, 2, 1500, for_training, rng))[1][-1]]",
        "np.mean([np.all(generate(lambda seen: unmasked[0](seen[None])[0], row[:7], 6) == row) for row in truth])",
    )
    assert reverse >= 0.98
    assert sort >= 0.95
    assert overlap == 0
    assert all(5 * np.log(10) / 12 < loss < 0.98 for loss in last_losses)
    assert np.argmax(attention_map, axis=1)[6:].tolist() == [5, 4, 3, 2, 1, 0]
    assert_close(logits[1][:3], logits[0][:3], "the logits before the changed token")
    assert not np.allclose(logits[1][4], logits[0][4])
    assert max(unmasked_losses) < 0.1
    assert unmasked_sort < 0.1

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from scipy import linalg, optimize, signal, special
from sklearn.metrics import log_loss

from chalkgrad.checks.asserting import assert_close


@pytest.fixture
def network(rng):
    """X, h0, Wx, Wh and b."""
    return [rng.normal(scale=0.6, size=shape) for shape in [(3, 7, 4), (3, 5), (4, 5), (5, 5), (5,)]]


def step(x, h, Wx, Wh, b):
    return anp.tanh(anp.einsum("nd,dj->nj", x, Wx) + anp.einsum("ni,ij->nj", h, Wh) + b)


def unroll(X, h, *weights):
    return anp.stack([h := step(X[:, t], h, *weights) for t in range(X.shape[1])], axis=1)


def gradients(function, dout, *args):
    return autograd.grad(lambda *args: anp.sum(function(*args) * dout), tuple(range(len(args))))(*args)


def test_warm_ups_match_autograd_and_scikit_learn(solution, rng):
    X, W, b, dout = (rng.normal(size=shape) for shape in [(7, 3), (3, 4), (4,), (7, 4)])
    assert_close(solution.linear_backward(dout, X, W), gradients(lambda X, W, b: X @ W + b, dout, X, W, b))
    A, y = X @ W, rng.integers(4, size=7)
    gradient = autograd.grad(lambda A: anp.mean(anp.log(anp.sum(anp.exp(A), axis=1)) - A[np.arange(7), y]))(A)
    loss = log_loss(y, special.softmax(A, axis=1), labels=range(4))
    assert_close(solution.softmax_cross_entropy(A, y), (loss, gradient))


def test_tiny_signals_follow_scipys_linear_system(solution, network):
    X, h0, Wx, Wh, b = network
    system = Wh.T, np.vstack([Wx, b]).T, Wh.T, np.vstack([Wx, b]).T, 1
    expected = [signal.dlsim(system, np.column_stack([x, np.ones(7)]), x0=h)[1] for x, h in zip(X, h0, strict=True)]
    assert_close(solution.rnn_forward(1e-8 * X, 1e-8 * h0, Wx, Wh, 1e-8 * b) / 1e-8, np.array(expected))


def test_step_and_its_gradients_match_autograd(solution, network, rng):
    args, dout = (network[0][:, 0], *network[1:]), rng.normal(size=(3, 5))
    assert_close(solution.rnn_step(*args), step(*args))
    assert_close(solution.rnn_step_backward(dout, *args), gradients(step, dout, *args))


def test_backpropagation_through_time_matches_autograd(solution, network, rng):
    dH = rng.normal(size=(3, 7, 5))
    assert_close(solution.rnn_forward(*network), unroll(*network))
    assert_close(solution.rnn_backward(dH, *network), gradients(unroll, dH, *network))


@pytest.mark.parametrize("w", [0.6, 1.3])
def test_gradient_in_the_initial_state_matches_autograd(solution, w):
    args = np.zeros((1, 7, 1)), np.zeros((1, 1)), np.ones((1, 1)), np.full((1, 1), w), np.zeros(1)
    assert_close(solution.initial_state_gradient(w, 7), gradients(unroll, 1, *args)[1].item())


def test_the_gate_that_halves_an_lstms_cell_in_nine_steps_has_that_half_life(solution):
    def cell_after_nine_steps(bias):
        h, c, weights = np.zeros((1, 1)), np.ones((1, 1)), np.zeros((1, 4))
        for _ in range(9):
            h, c = solution.lstm_step(h, h, c, weights, weights, np.array([-50, bias, 1, 0]))
        return c.item()

    bias = optimize.brentq(lambda bias: cell_after_nine_steps(bias) - 0.5, 0, 9)
    assert_close(solution.memory_half_life(special.expit(bias)), 9)


def test_a_later_input_leaves_earlier_states_alone(solution, network):
    X, *rest = network
    changed = X.copy()
    changed[:, 4] += 1
    same = solution.rnn_forward(X, *rest) == solution.rnn_forward(changed, *rest)
    assert same[:, :4].all()
    assert not same[:, 4:].any()


@pytest.mark.parametrize("limit", [0.7, 100])
def test_clipping_keeps_the_direction_and_bounds_scipys_norm(solution, network, limit):
    before, after = (
        np.concatenate(each, axis=None) for each in (network, solution.clip_by_global_norm(network, limit))
    )
    assert_close(linalg.norm(after), min(limit, linalg.norm(before)))
    assert_close(after / linalg.norm(after), before / linalg.norm(before))


def test_lstm_matches_four_separate_layers_with_scipys_sigmoid(solution, rng):
    x, h, c = rng.normal(size=(3, 2)), rng.normal(size=(3, 5)), rng.normal(size=(3, 5))
    Wx, Wh, b = rng.normal(size=(4, 2, 5)), rng.normal(size=(4, 5, 5)), rng.normal(size=(4, 5))
    i, f, g, o = x @ Wx + h @ Wh + b[:, None]
    cell = special.expit(f) * c + special.expit(i) * np.tanh(g)
    got = solution.lstm_step(x, h, c, np.hstack(Wx), np.hstack(Wh), b.ravel())
    assert_close(got, (special.expit(o) * np.tanh(cell), cell))


def test_examples_in_the_stubs_are_right(solution):
    def call(function, *args):
        return function(*(np.array(arg, float) for arg in args))

    args = [[2]], [[0.5]], [[1]], [[-4]], [np.log(2)]
    assert_close(call(solution.rnn_step, *args), [[0.6]])
    assert_close(call(solution.rnn_step_backward, [[25]], *args), ([[16]], [[-64]], [[32]], [[8]], [16]))
    states = call(solution.rnn_forward, [[[1], [0]]], [[0.5]], [[-1]], [[4]], [0])
    assert_close(states, np.tanh([[[1], [4 * np.tanh(1)]]]))
    got = call(solution.rnn_backward, [[[1], [10]]], [[[0], [0]]], [[0]], [[3]], [[2]], [0])
    assert_close(got, ([[[63], [30]]], [[42]], [[0]], [[0]], [31]))
    got = call(solution.lstm_step, [[1]], [[1]], [[2]], [[0] * 4], [[0] * 4], np.log([1, 3, 2, 1]))
    assert_close(got, ([[np.tanh(1.8) / 2]], [[1.8]]))


@pytest.mark.end_to_end
def test_experiments_show_what_the_text_claims(after_running):
    lengths, reach, memory, K, losses, held_out_loss, bigram_loss, real_words = after_running(
        "lengths",
        "[reach[s] for s in (0.5, 1, 3)]",
        "[memory[bias] for bias in (0, 5)]",
        "K",
        "losses",
        "held_out_losses[updates]",
        "bigram_loss",
        "list(real_words.values())",
    )
    reach, (closed, opened) = np.array(reach), np.array(memory)
    assert (reach <= np.array([[0.5], [1], [3]]) ** lengths).all()
    assert (np.sign(np.diff(reach)) == [[-1], [-1], [1]]).all()
    assert reach[0, -1] < 1e-30
    assert reach[1, -1] < 1e-3
    assert 1e6 < reach[2, -1] < 2.0**100
    assert closed[-1] ** (1 / 100) == pytest.approx(0.5, abs=0.05)
    assert 0.1 < opened.min() <= opened.max() < 10

    assert losses[0] == pytest.approx(np.log(K), abs=0.05)
    assert np.mean(losses[-50:]) + 0.4 < held_out_loss < 1.6 < bigram_loss
    assert real_words == sorted(real_words)
    assert real_words[0] < 0.1
    assert real_words[-1] > 0.6

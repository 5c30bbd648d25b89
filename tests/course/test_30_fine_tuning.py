import autograd.numpy as anp
import numpy as np
import pytest
from autograd import grad
from scipy import optimize, special, stats
from sklearn.linear_model import Ridge

from chalkgrad.checks.asserting import assert_close


def test_linear_probe_matches_scikit_learn(solution, rng):
    Z, labels = rng.normal(size=(6, 8)), np.array([0, 2, 2, 0, 1, 2])
    fitted = Ridge(0.7, fit_intercept=False).fit(Z, np.eye(4)[labels])
    assert_close(solution.linear_probe(Z, labels, 4, 0.7), fitted.coef_.T)


def test_multitask_gradients_match_autograd(solution, rng):
    W, U, V, X0, X1, Y0, Y1 = (rng.normal(size=s) for s in [(4, 3), (3, 2), (3, 5), (6, 4), (7, 4), (6, 2), (7, 5)])

    def loss(W, U, V):
        return 0.3 * anp.sum((anp.tanh(X0 @ W) @ U - Y0) ** 2) / 12 + 2 * anp.sum((anp.tanh(X1 @ W) @ V - Y1) ** 2) / 14

    dW, dheads = solution.multitask_gradients(W, [U, V], [X0, X1], [Y0, Y1], [0.3, 2])
    assert_close((dW, *dheads), grad(loss, (0, 1, 2))(W, U, V))


def test_lora_matches_autograd_on_the_merged_layer(solution, rng):
    dout, X, W, A, B = (rng.normal(size=shape) for shape in [(3, 4), (3, 5), (5, 4), (5, 2), (2, 4)])
    gradients = grad(lambda X, A, B: anp.sum(dout * (X @ (W + 1.7 * A @ B))), (0, 1, 2))
    assert_close(solution.lora_forward(X, W, A, B, 1.7), X @ (W + 1.7 * A @ B))
    assert_close(solution.lora_backward(dout, X, W, A, B, 1.7), gradients(X, A, B))
    _, dA, dB = gradients(X, A, 0 * B)
    assert_close(solution.first_lora_step(X.T @ dout, A, 1.7, 0.1), 1.7 * (A - 0.1 * dA) @ (-0.1 * dB))


def test_distillation_matches_scipy(solution, rng):
    z, v = rng.normal(scale=2, size=(2, 3, 5))

    def loss(flat):
        p, q = (special.softmax(each / 2.5, axis=1) for each in (v, flat.reshape(3, 5)))
        return 2.5**2 * stats.entropy(p, q, axis=1).mean()

    expected = loss(z), optimize.approx_fprime(z.ravel(), loss).reshape(3, 5)
    assert_close(solution.distillation(z, v, 2.5), expected, atol=1e-6)
    assert_close(solution.hot_gradient(z[0], v[0], 5), solution.distillation(z[:1], v[:1], 1e6)[1][0], atol=1e-5)


def test_dpo_matches_scipy_and_finds_the_best_penalised_reward(solution, rng):
    ours, theirs = -rng.uniform(1, 5, size=(2, 4, 2))
    assert_close(solution.dpo_loss(ours, theirs, 0.3), -special.log_expit(0.3 * (ours - theirs) @ [1, -1]).mean())
    # Seven raters in ten choose the first reply.
    pairs, start = np.repeat([[0, 1], [1, 0]], [7, 3], axis=0), np.array([0.2, 0.8])
    for objective in (
        lambda p: solution.dpo_loss(np.log([p, 1 - p])[pairs], np.log(start)[pairs], 0.6),
        lambda p: 0.6 * stats.entropy([p, 1 - p], start) - p * special.logit(0.7),
    ):
        best = optimize.minimize_scalar(objective, bounds=(0.001, 0.999)).x
        assert_close(solution.tuned_probability(0.2, 0.7, 0.6), best, atol=1e-4)


@pytest.mark.end_to_end
def test_experiments_show_what_the_text_says(after_running):
    runs, adapted, fully_tuned, named = after_running("runs", "adapted", "fully_tuned", "named")
    control, raw, probe, alone, both = np.mean(runs, axis=0)
    assert control < raw < probe and min(probe, both) > 0.85 and 0.75 < alone < 0.84
    assert adapted[0] < 0.55 and adapted[-1] - adapted[0] > 0.75 * (fully_tuned - adapted[0])
    assert named[0] < 0.05 and named[1] > 0.2

import autograd
import autograd.numpy as anp
import numpy as np
import pytest

from chalkgrad.checks.asserting import assert_close


def test_forward_mode_matches_autograd(solution, rng):
    def f(z, exp, log, sin):
        return [sin(z[0] * z[1]) / (1 - z[2]) + 2 * exp(-z[0]), 3 / z[1] - log(z[2] + 1) ** 3]

    x, v = rng.uniform(0.2, 0.8, size=3), rng.normal(size=3)
    expected = autograd.make_jvp(lambda z: anp.array(f(z, anp.exp, anp.log, anp.sin)))(x)(v)
    Dual = solution.Dual
    assert_close(solution.jvp(lambda z: f(z, Dual.exp, Dual.log, Dual.sin), x, v), expected)


def test_reverse_mode_matches_autograd(solution, rng):
    def f(X, W, b, exp, log, relu):
        hidden = relu(X @ W + b)
        spread = log(exp(hidden).sum(axis=1, keepdims=True)) - hidden
        return ((1 - spread) * spread / (2 + hidden.sum(axis=0)) + 1 / exp(-b)).sum()

    arrays = rng.normal(size=(5, 3)), rng.normal(size=(3, 4)), rng.normal(size=4)
    oracle = autograd.value_and_grad(lambda *a: f(*a, anp.exp, anp.log, lambda h: anp.maximum(h, 0)), (0, 1, 2))
    Tensor = solution.Tensor
    assert_close(
        solution.value_and_grad(lambda *a: f(*a, Tensor.exp, Tensor.log, Tensor.relu), *arrays), oracle(*arrays)
    )


def test_unbroadcast_is_the_adjoint_of_broadcasting(solution, rng):
    small, grad = rng.normal(size=(4, 1)), rng.normal(size=(2, 4, 3))
    assert_close(solution.unbroadcast(grad, (4, 1)), autograd.grad(lambda a: anp.sum(a * grad))(small))


@pytest.mark.parametrize("n", [1, 2, 7])
def test_naive_visits_matches_a_count(solution, n):
    h = solution.Tensor(1.0)
    for _ in range(n):
        h = h + h

    def visits(node):
        return bool(node.parents) + sum(map(visits, node.parents))

    assert solution.naive_visits(n) == visits(h)


def test_normalize_pullback_matches_autograd(solution, rng):
    a, grad = rng.normal(size=(2, 5))
    pullback, _ = autograd.make_vjp(lambda a: a / anp.linalg.norm(a))(a)
    assert_close(solution.normalize_pullback(a, grad), pullback(grad))


def test_the_worked_graph_has_the_gradients_that_the_text_gives(solution):
    assert_close(solution.value_and_grad(lambda a, b: a * b * (a * b + a), 3.0, 2.0), (54, [36, 45]))


def test_experiment_trains_the_network(after_running):
    losses, accuracy = after_running("losses", "accuracy")
    assert np.isclose(losses[0], 0.25, atol=0.03)
    assert losses[-1] < 0.05
    assert accuracy >= 0.95

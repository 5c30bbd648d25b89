import importlib
import importlib.util

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from scipy import special, stats
from sklearn.metrics import accuracy_score, log_loss
from support import require

from chalkgrad.checks.asserting import assert_close

pytestmark = pytest.mark.end_to_end


@pytest.fixture(scope="module", autouse=True)
def torch():
    require(importlib.util.find_spec("torch"), "PyTorch")
    return importlib.import_module("torch")


def test_to_tensors_matches_numpy(solution, torch, rng):
    images = rng.integers(17, size=(3, 2, 4))
    X, y = solution.to_tensors(images, np.array([7.0, 0.0, 3.0]))
    assert (X.dtype, y.dtype) == (torch.float32, torch.int64)
    assert (X.tolist(), y.tolist()) == ((images.reshape(3, 8) / 16).tolist(), [7, 0, 3])


def test_value_and_grad_matches_the_autograd_package(solution, torch, rng):
    A, b = rng.normal(size=(2, 3)), rng.normal(size=3)
    value, gradients = autograd.value_and_grad(lambda both: anp.tanh(both[0] @ both[1]).sum())([A, b])
    got = solution.value_and_grad(lambda A, b, unused: (A @ b).tanh().sum(), *map(torch.tensor, (A, b, b)))
    assert_close(got, (value, [*gradients, np.zeros(3)]))


def test_uncleared_step_follows_a_real_loop_that_never_clears(solution, torch):
    w = torch.tensor(1.0, dtype=torch.float64, requires_grad=True)
    optimizer, path = torch.optim.SGD([w], lr=0.04), []
    for _ in range(20):
        (2.5 * w**2 / 2).backward()
        optimizer.step()
        path.append(w.item())
    assert_close(path[:2], [0.9, 0.71])
    assert_close(solution.uncleared_step(np.array(path[:-2]), np.array(path[1:-1]), 2.5, 0.04), path[2:])


def slope_of_the_mean_sign(noise, x):
    return (noise.sf(-x - 1e-6) - noise.sf(-x + 1e-6)) / 1e-6


def test_both_slopes_are_those_of_the_mean_sign_under_scipys_noise(solution, torch):
    x = np.array([-2.0, -1.2, 0.0, 0.3, 1.7])
    leaf = torch.tensor(x, requires_grad=True)
    signs = solution.Sign.apply(leaf, 1.5)
    signs.sum().backward()
    assert signs.tolist() == [-1, -1, 1, 1, 1]
    assert_close(leaf.grad.numpy(), slope_of_the_mean_sign(stats.uniform(-1.5, 3), x))
    assert_close(solution.gaussian_sign_slope(x, 0.8), slope_of_the_mean_sign(stats.norm(0, 0.8), x))


def test_gradcheck_says_what_the_model_answer_does(solution, torch):
    x = torch.tensor([0.5], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(torch.sign, x)
    assert not torch.autograd.gradcheck(solution.Sign.apply, (x, 1.0), raise_exception=False)


def test_mlp_matches_numpy(solution, torch, rng):
    model, X = solution.MLP([3, 5, 4, 2], lambda width: torch.nn.Tanh()).double(), rng.normal(size=(6, 3))
    A, a, B, b, C, c = (each.detach().numpy() for each in model.parameters())
    assert_close(model(torch.tensor(X)).detach().numpy(), np.tanh(np.tanh(X @ A.T + a) @ B.T + b) @ C.T + c)


def test_centre_is_pytorchs_batch_normalisation_without_the_scaling(solution, torch, rng):
    # So large an eps swamps the variance, and the weight undoes it.
    ours, theirs = solution.Centre(3, 0.3).double(), torch.nn.BatchNorm1d(3, eps=1e16, momentum=0.3).double()
    theirs.weight.data.fill_(1e8)
    ours.shift.data = theirs.bias.data = torch.tensor(rng.normal(size=3))
    for training in (True, True, False, False):
        X, upstream = torch.tensor(rng.normal(size=(2, 5, 3)))
        results = [layer.train(training)(X.requires_grad_()) for layer in (ours, theirs)]
        torch.testing.assert_close(*results)
        torch.testing.assert_close(*(torch.autograd.grad(each, X, upstream) for each in results))
    torch.testing.assert_close(ours.running_mean, theirs.running_mean)


def test_mode_gap_is_the_mean_over_every_batch_of_a_feature_with_two_values(solution, torch):
    others = torch.cartesian_prod(*[torch.tensor([-1.0, 3.0])] * 3).T
    # Each column is one of the eight batches.
    X, layer = torch.cat([torch.full((1, 8), 2.5), others]), solution.Centre(8, 0)
    layer.running_mean.fill_(1)
    gaps = layer.train()(X)[0] - layer.eval()(X)[0]
    assert_close(solution.mode_gap(2.5, 1, 4, 4), gaps.square().mean().item())


def test_a_step_and_an_evaluation_match_softmax_regression_and_scikit_learn(solution, torch, rng):
    model, X, y = torch.nn.Linear(4, 3).double(), rng.normal(size=(7, 4)), np.arange(7) % 3
    W, b = (each.detach().numpy().copy() for each in model.parameters())
    P = special.softmax(X @ W.T + b, axis=1)
    batches = list(zip(torch.tensor(X).split(5), torch.tensor(y).split(5), strict=True))
    assert_close(solution.evaluate(model, batches), (log_loss(y, P), accuracy_score(y, P.argmax(axis=1))))
    loss = solution.train_step(model, torch.optim.SGD(model.parameters(), lr=0.5), torch.tensor(X), torch.tensor(y))
    assert_close(loss, log_loss(y, P))
    assert_close(model.weight.detach().numpy(), W - 0.5 * (P - np.eye(3)[y]).T @ X / 7)


def test_the_experiment_shows_what_the_text_says_on_other_seeds_too(after_running):
    runs = "[(with_yours, with_true, by_size), *map(experiment, range(1, 4))]"
    (results,) = after_running(f"[(a[-1], b[-1], sizes[1], sizes[64]) for a, b, sizes in {runs}]")
    for yours, true, alone, in_64 in results:
        assert 0.92 < yours < 0.99 and 0.6 < true < 0.85
        assert alone < 0.15 and in_64 > yours - 0.05

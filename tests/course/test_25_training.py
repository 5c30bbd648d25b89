import autograd
import autograd.numpy as anp
import numpy as np
from autograd.misc.optimizers import adam, sgd
from scipy import signal, stats
from sklearn.preprocessing import scale
from sklearn.utils import gen_batches

from chalkgrad.checks.asserting import assert_close


def test_batches_have_scikit_learns_sizes(solution, rng):
    batches = solution.minibatches(23, 5, rng)
    assert [len(batch) for batch in batches] == [part.stop - part.start for part in gen_batches(23, 5)]
    assert sorted(np.concatenate(batches)) == list(range(23))


def test_the_optimisers_match_autograd(solution, rng):
    start = rng.normal(size=3)
    with_momentum, with_adam = (start, 0), (start, 0, 0)
    for step in range(1, 13):
        with_momentum = solution.momentum_step(*with_momentum, with_momentum[0] ** 3, 0.02)
        with_adam = solution.adam_step(*with_adam, with_adam[0] ** 3, step, 0.02)
    # autograd's velocity is an average, so its rate is ours over 1 - beta.
    assert_close(with_momentum[0], sgd(lambda w, _: w**3, start, num_iters=12, step_size=0.2))
    assert_close(with_adam[0], adam(lambda w, _: w**3, start, num_iters=12, step_size=0.02))
    trained = solution.train(start, lambda w, _: w**3, lambda w: w @ w, 10, 4, 4, 0.02, 2, rng)
    assert_close(trained, adam(lambda w, _: w**3, start, num_iters=12, step_size=0.02))


def test_the_running_sums_match_scipys_filter(solution):
    assert_close(solution.settled_step(2, 0.1, 0.8), 0.1 * signal.lfilter([1], [1, -0.8], np.full(200, 2.0))[-1])
    assert_close(solution.warm_share(0.8, 6), signal.lfilter([0.2], [1, -0.8], np.ones(6))[-1])


def test_heavy_momentum_swings_for_longer_than_plain_descent(solution):
    def late_swing(beta):
        w, velocity, sizes = 1.0, 0.0, []
        for _ in range(40):
            w, velocity = solution.momentum_step(w, velocity, 100 * w, 0.019, beta)
            sizes.append(abs(w))
        return max(sizes[30:])

    assert late_swing(0.7) < late_swing(0) < late_swing(0.9)


def test_dropout_has_the_stated_mean_and_variance(solution, rng):
    out, mask = solution.dropout(np.full(100_000, 3.0), 0.3, rng)
    assert stats.binomtest(mask.sum(), mask.size, 0.7).pvalue > 0.001
    assert_close((out.mean(), out.var()), (3, solution.dropout_variance(3, 0.3)), rtol=0.02)


def test_batch_norm_matches_scikit_learn_and_autograd(solution, rng):
    (X, dout), (gamma, beta) = rng.normal(size=(2, 6, 3)), rng.normal(size=(2, 3))
    assert_close(solution.batch_norm(X, gamma, beta, eps=0), gamma * scale(X) + beta)

    def loss(X, gamma, beta):
        return anp.sum(dout * (gamma * (X - anp.mean(X, axis=0)) / anp.sqrt(anp.var(X, axis=0) + 0.1) + beta))

    assert_close(solution.batch_norm_backward(dout, X, gamma, 0.1), autograd.grad(loss, (0, 1, 2))(X, gamma, beta))


def test_experiments_show_what_the_text_says(after_running):
    ends, paths, plain, dropped, returned = after_running(
        "[losses[-1] for losses in valley_losses.values()]",
        "[path[:31].tolist() for path in valley_paths.values()]",
        "fits[0][0]",
        "fits[1][0]",
        "[fit[1] for fit in fits]",
    )
    descent, momentum, with_adam = np.array(paths)
    assert np.all(descent[1:, 1] * descent[:-1, 1] < 0)
    assert np.abs(momentum[10:, 1]).max() < np.abs(descent[10:, 1]).max()
    assert descent[-1, 0] < -2.5 and -1 < momentum[-1, 0] < 0 < with_adam[:, 0].max()
    assert max(ends[1:]) < ends[0] / 100
    plain, dropped = np.array(plain), np.array(dropped)
    assert returned == [plain[:, 1].min(), dropped[:, 1].min()]
    last = len(plain) - 1
    assert plain[last, 1] > 1.2 * returned[0]
    assert dropped[last, 0] > plain[last, 0] and dropped[last, 1] < plain[last, 1]

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats
from sklearn.metrics import mutual_info_score

from chalkgrad.checks.asserting import assert_close

PAIRS = [([0.5, 0.3, 0.2], [0.1, 0.6, 0.3]), ([0.7, 0, 0.3, 0], [0.2, 0.3, 0.5, 0]), ([0.4, 0.6], [1.0, 0])]


def test_information_and_entropy_match_scipy(solution, rng):
    p = np.append(rng.dirichlet(np.ones(5)), 0)
    assert_close(solution.information(p), -special.xlogy(1, p))
    assert_close(solution.information(p, 3), -special.xlogy(1 / np.log(3), p))
    assert_close(solution.entropy(p), stats.entropy(p))
    assert_close(solution.entropy(p, 3), stats.entropy(p, base=3))


@pytest.mark.parametrize(("p", "q"), PAIRS)
def test_cross_entropy_and_divergence_match_scipy(solution, p, q):
    p, q = np.array(p), np.array(q)
    assert_close(solution.cross_entropy(p, q), -special.xlogy(p, q).sum())
    assert_close(solution.kl_divergence(p, q), stats.entropy(p, q))


def test_mutual_information_matches_scikit_learn(solution):
    counts = np.array([[3, 0, 5, 0], [0, 0, 0, 0], [1, 7, 2, 0]])
    assert_close(solution.mutual_information(counts / counts.sum()), mutual_info_score(None, None, contingency=counts))


def test_gaussian_formulas_match_scipy(solution):
    p, q = stats.norm(0.5, 0.2), stats.norm(-1, 1.5)
    divergence, _ = integrate.quad(lambda x: special.rel_entr(p.pdf(x), q.pdf(x)), -2, 3)
    assert_close(solution.gaussian_entropy(p.var()), p.entropy())
    assert_close(solution.gaussian_kl(p.mean(), p.var(), q.mean(), q.var()), divergence)


@pytest.mark.parametrize("mean", [-1.2, 0.9, 3.1])
def test_max_entropy_matches_a_constrained_optimiser(solution, mean):
    values = np.array([1.5, -2, 0, 4, 0.7])
    best = optimize.minimize(
        lambda p: -special.entr(p).sum(),
        np.full(5, 0.2),
        method="SLSQP",
        bounds=[(1e-9, 1)] * 5,
        constraints=optimize.LinearConstraint([np.ones(5), values], [1, mean], [1, mean]),
        tol=1e-12,
    )
    assert_close(solution.max_entropy(values, mean), best.x, atol=1e-5)


@pytest.mark.parametrize("mean", [0.05, 0.95])
@pytest.mark.parametrize("cluster", [0.001, 0.05, 0.07, 0.1, 0.2, 0.5])
def test_stated_interval_holds_the_multiplier_for_the_hardest_inputs(solution, mean, cluster):
    values = np.array([0, *(cluster + np.arange(10) * 1e-6), 1])
    assert_close(solution.max_entropy(values, mean) @ values, mean)


@pytest.mark.parametrize(("k", "wrong_each"), [(2, 3), (5, 1)])
def test_noisy_copy_matches_scikit_learn(solution, k, wrong_each):
    counts = np.where(np.eye(k), 16, wrong_each)
    eps = 1 - 16 / counts[0].sum()
    assert_close(solution.noisy_copy_information(eps, k), mutual_info_score(None, None, contingency=counts))


@pytest.mark.parametrize("mean", [0.2, 3])
def test_half_line_entropy_is_the_limit_of_ever_finer_dice(solution, mean):
    width = mean / 200
    centres = (np.arange(5000) + 0.5) * width
    assert_close(
        solution.max_entropy_on_half_line(mean),
        stats.entropy(solution.max_entropy(centres, mean)) + np.log(width),
        atol=1e-4,
    )
    rivals = [stats.gamma(shape, scale=mean / shape).entropy() for shape in (0.8, 1.25)]
    assert max(rivals) < solution.max_entropy_on_half_line(mean)


def test_experiments_show_what_the_text_claims(after_running):
    bits, label_bits, gaps, data, mean, best = after_running(
        "bits.reshape(8, 8)",
        "entropy(np.bincount(digits) / len(digits), 2)",
        "nll - forward",
        "data",
        "ink.mean()",
        "thetas[np.argmin([nll, forward, reverse], axis=1)]",
    )
    assert np.max(bits) == pytest.approx(0.67, abs=0.005)
    assert np.max(np.array(bits)[:, 0]) < 0.03
    assert label_bits == pytest.approx(3.32, abs=0.005)
    assert_close(gaps, np.full(99, stats.entropy(data)))
    assert_close(best, [0.64, 0.64, 0.95])
    assert best[0] == pytest.approx(mean / 16, abs=0.005)
    assert np.argsort(data)[-2:].tolist() == [0, 16]

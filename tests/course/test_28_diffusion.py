import autograd.numpy as anp
import numpy as np
import pytest
from autograd import grad, value_and_grad
from scipy import integrate, stats

from chalkgrad.checks.asserting import assert_close

GRID = np.linspace(-12, 12, 4001)


def moments(density):
    """The mean and the variance of a density on the grid, which need not be normalised."""
    mean = np.average(GRID, weights=density)
    return mean, np.average((GRID - mean) ** 2, weights=density)


def test_the_jump_has_the_distribution_of_the_single_steps(solution, rng):
    betas, x = np.array([0.1, 0.3, 0.2, 0.4]), np.full(20000, 3.0)
    for beta, alpha_bar in zip(betas, solution.alpha_bars(betas), strict=True):
        x = rng.normal(np.sqrt(1 - beta) * x, np.sqrt(beta))
        jumped = solution.add_noise(np.full((20000, 1), 3.0), rng.normal(size=(20000, 1)), np.full(20000, alpha_bar))
        assert stats.ks_2samp(x, jumped[:, 0]).pvalue > 0.01


def test_the_true_noise_gives_back_the_clean_examples(solution, rng):
    (x0, noise), alpha_bar = rng.normal(size=(2, 4, 3)), rng.uniform(size=4)
    assert_close(solution.estimate_clean(solution.add_noise(x0, noise, alpha_bar), noise, alpha_bar), x0)


def test_the_loss_matches_autograd(solution, rng):
    predicted, noise = rng.normal(size=(2, 4, 3))
    expected = value_and_grad(lambda guess: anp.mean(anp.linalg.norm(guess - noise, axis=1) ** 2))(predicted)
    assert_close(solution.noise_loss(predicted, noise), expected)


def test_the_best_guess_and_the_reverse_mean_match_bayes_rule(solution):
    x, beta, before, mean, var = 0.4, 0.2, 0.75, 1.5, 2.0
    alpha_bar = before * (1 - beta)
    clean = (x - np.sqrt(1 - alpha_bar) * GRID) / np.sqrt(alpha_bar)
    guess = solution.best_noise_guess(x, alpha_bar, mean, var)
    assert_close(guess, moments(stats.norm.pdf(GRID) * stats.norm.pdf(clean, mean, np.sqrt(var)))[0])
    prior = stats.norm.pdf(GRID, np.sqrt(before) * mean, np.sqrt(before * var + 1 - before))
    likelihood = stats.norm.pdf(x, np.sqrt(1 - beta) * GRID, np.sqrt(beta))
    assert_close(solution.reverse_step(x, guess, beta, alpha_bar, 0), moments(prior * likelihood)[0])


def test_the_informed_step_and_its_kl_match_integration(solution):
    x0, noise, beta, before = 1.2, -0.7, 0.2, 0.75
    alpha_bar = before * (1 - beta)
    x = np.sqrt(alpha_bar) * x0 + np.sqrt(1 - alpha_bar) * noise
    informed = stats.norm.pdf(GRID, np.sqrt(before) * x0, np.sqrt(1 - before))
    informed *= stats.norm.pdf(x, np.sqrt(1 - beta) * GRID, np.sqrt(beta))
    informed /= integrate.trapezoid(informed, GRID)
    expected = solution.reverse_step(x, noise, beta, alpha_bar, 0), solution.informed_variance(beta, before)
    assert_close(moments(informed), expected)

    def kl(guess):
        ours = stats.norm.pdf(GRID, solution.reverse_step(x, guess, beta, alpha_bar, 0), np.sqrt(beta))
        return stats.entropy(informed, ours)

    assert_close(solution.kl_weight(beta, alpha_bar) * 1.5**2, kl(noise + 1.5) - kl(noise))


def test_sampling_with_the_best_guess_draws_from_the_data(solution, rng):
    def predict(x, alpha_bar):
        return solution.best_noise_guess(x, alpha_bar, 2, 0.25)

    start, noises = rng.normal(size=(4000, 1)), rng.normal(size=(400, 4000, 1))
    path = solution.sample(predict, start, np.linspace(1e-4, 0.05, 400), noises)
    assert stats.kstest(path[-1, :, 0], stats.norm(2, 0.5).cdf).pvalue > 0.01


def test_guidance_follows_the_score_of_the_sharpened_density(solution):
    def joint(x):
        return anp.exp(-((x - anp.array([1.0, -2.0])) ** 2) / 2)

    unlabelled, labelled = grad(lambda x: anp.log(anp.sum(joint(x)))), grad(lambda x: anp.log(joint(x)[0]))
    sharpened = grad(lambda x: anp.log(anp.sum(joint(x)) * (joint(x)[0] / anp.sum(joint(x))) ** 3))
    assert_close(solution.guided_noise(-unlabelled(0.2), -labelled(0.2), 3), -sharpened(0.2))


@pytest.mark.end_to_end
def test_experiments_show_what_the_text_says(after_running):
    (at_first, at_last), huddle, on_the_upper, at_the_tip = after_running(
        "[near(path[i]).any(axis=1).mean() for i in (0, -1)]",
        "estimates[100].std() / path[-1].std()",
        "[near(x)[:, 0].mean() for x in guided.values()]",
        "[np.mean(x[:, 0] > 0.4) for x in guided.values()]",
    )
    assert 0.2 < at_first < 0.4 and at_last > 0.9
    assert huddle < 0.5
    assert 0.4 < on_the_upper[0] < 0.6 and min(on_the_upper[1:]) > 0.9
    assert at_the_tip[2] < at_the_tip[1] / 4

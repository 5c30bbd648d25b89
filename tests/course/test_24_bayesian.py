import numpy as np
import pytest
from scipy import integrate, optimize, stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct

from chalkgrad.checks.asserting import assert_close


def test_the_beta_posterior_and_its_mean_match_quadrature(solution):
    x = np.array([1, 0, 1, 1, 1])

    def joint(theta):
        return stats.beta.pdf(theta, 2.5, 3) * stats.bernoulli.pmf(x, theta).prod()

    evidence, share = integrate.quad(joint, 0, 1)[0], solution.prior_share(2.5, 3, 5)
    assert_close(stats.beta.pdf(0.3, *solution.beta_posterior(2.5, 3, x)), joint(0.3) / evidence)
    mean = integrate.quad(lambda theta: theta * joint(theta), 0, 1)[0] / evidence
    assert_close(share * stats.beta.mean(2.5, 3) + (1 - share) * x.mean(), mean)


def test_regression_matches_scikit_learn_with_a_linear_kernel(solution, rng):
    Phi, t, Phi_new = rng.normal(size=(8, 3)), rng.normal(size=8), rng.normal(size=(5, 3))
    model = GaussianProcessRegressor(2.0 * DotProduct(1e-9, "fixed"), alpha=0.3, optimizer=None).fit(Phi, t)
    posterior = solution.weight_posterior(Phi, t, 2.0, 0.3)
    assert_close(posterior, model.predict(np.eye(3), return_cov=True))
    means, deviations = model.predict(Phi_new, return_std=True)
    assert_close(solution.predictive(Phi_new, *posterior, 0.3), (means, deviations**2 + 0.3))
    assert_close(solution.log_evidence(Phi, t, 2.0, 0.3), model.log_marginal_likelihood_value_)


@pytest.mark.parametrize("t", [-3, 0.4])
def test_best_prior_var_matches_an_optimiser(solution, t):
    found = optimize.minimize_scalar(lambda var: -stats.norm.logpdf(t, 0, np.sqrt(4 * var + 0.5)), bounds=(0, 20))
    assert_close(solution.best_prior_var(2, t, 0.5), found.x, atol=1e-4)


def test_the_process_matches_scikit_learn(solution, rng):
    X, t, new, kernel = rng.normal(size=(8, 2)), rng.normal(size=8), rng.normal(size=(5, 2)), RBF(0.8)
    mean, cov = solution.gp_posterior(kernel(X), kernel(new, X), kernel(new), t, 0.3)
    for factor in (1, 2):
        model = GaussianProcessRegressor(kernel, alpha=0.3, optimizer=None).fit(X, factor * t)
        assert_close((factor * mean, cov), model.predict(new, return_cov=True))


def test_experiments_show_what_the_text_says(after_running):
    best, misfits, (short, long), evidences, floor, fit_terms, scatter = after_running(
        *("best", "misfits", "spreads", "evidences", "floor"),
        "[t_cubic @ np.linalg.solve(P @ P.T + 0.04 * np.eye(15), t_cubic) for P in map(powers, [x_cubic] * 2, (3, 9))]",
        "[np.std((width - np.interp(length, new, curve))[rows]) for rows in (length < 2.5, length > 5)]",
    )
    assert fit_terms == pytest.approx([24.4, 13.2], abs=0.05)
    assert scatter == pytest.approx([0.10, 0.28], abs=0.01)
    assert max(evidences[:3]) < floor < evidences[9] < evidences[3] - 5 and evidences[3] < -10
    assert best == 3 and misfits == sorted(misfits, reverse=True)
    assert short[25] > 5 * long[25] and short[-1] == pytest.approx(1)

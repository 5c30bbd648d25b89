import numpy as np
import pytest
from scipy import optimize, stats
from scipy.stats import contingency
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import normalize

from chalkgrad.checks.asserting import assert_close


@pytest.fixture
def joint(rng):
    return rng.dirichlet(np.ones(12)).reshape(3, 4)


def test_marginals_match_scipy(solution, joint):
    for axis, margin in enumerate(contingency.margins(joint)):
        assert_close(solution.marginal(joint, axis), margin.ravel())


def test_conditional_matches_scikit_learn(solution, joint):
    assert_close(solution.conditional(joint), normalize(joint, norm="l1"))


def test_posterior_matches_scikit_learn(solution, rng):
    model = CategoricalNB().fit(rng.integers(4, size=(50, 1)), rng.integers(3, size=50))
    prior, likelihood = np.exp(model.class_log_prior_), np.exp(model.feature_log_prob_[0][:, 2])
    assert_close(solution.posterior(prior, likelihood), model.predict_proba([[2]])[0])


def test_independence_matches_scipy(solution, joint):
    expected = contingency.expected_freq(joint)
    worst = np.abs(joint - expected).max()
    assert solution.is_independent(expected)
    assert solution.is_independent(joint, tol=1.01 * worst)
    assert not solution.is_independent(joint, tol=0.99 * worst)


def test_moments_match_scipy(solution, joint):
    values, probs = np.array([-3.0, 0.5, 2, 7]), joint.sum(axis=0)
    variable = stats.rv_discrete(values=(values, probs))
    assert_close(solution.expectation(values, probs), variable.mean())
    assert_close(solution.variance(values, probs), variable.var())
    assert_close(solution.variance(values + 1e8, probs), variable.var())
    row_means = [stats.rv_discrete(values=(values, row)).mean() for row in normalize(joint, norm="l1")]
    assert_close(solution.conditional_expectation(joint, values), row_means)


def test_covariance_matches_scipy(solution):
    counts = stats.multinomial(4, [0.2, 0.3, 0.5])
    points = np.array([(a, b, 4 - a - b) for a in range(5) for b in range(5 - a)])
    assert_close(solution.covariance_matrix(points.astype(float), counts.pmf(points)), counts.cov())


@pytest.mark.parametrize(("tpr", "fpr"), [(0.76, 0.034), (0.6, 0.4)])
def test_break_even_prevalence_is_the_root_that_scipy_finds(solution, tpr, fpr):
    root = optimize.brentq(
        lambda ill: solution.posterior(np.array([ill, 1 - ill]), np.array([tpr, fpr]))[0] - 0.5, 0, 1
    )
    assert_close(solution.break_even_prevalence(tpr, fpr), root)


@pytest.mark.parametrize("mixing", [[[1, 0.5], [0, 2]], [[1, 1.8], [0, 0.4]], [[2, -1], [0, 1]]])
def test_best_blend_minimises_the_variance_of_a_sample(solution, rng, mixing):
    errors = rng.normal(size=(50, 2)) @ mixing
    (var_x, cov), (_, var_y) = np.cov(errors.T)
    best = optimize.minimize_scalar(lambda a: np.var(errors @ [a, 1 - a]))
    assert_close(solution.best_blend(var_x, var_y, cov), best.x, atol=1e-6)


def test_experiments_show_what_the_text_claims(after_running):
    rates, in_file, beliefs, counted, risks, correlation, independent = after_running(
        "positive_rates",
        "[marginal(joint, 0)[1], conditional(joint.T)[1, 1]]",
        "beliefs[::8]",
        "counted",
        "list(risks.values())",
        "correlation",
        "is_independent(results, tol=0.01)",
    )
    assert_close(rates, [0.034, 0.76], atol=0.001)
    assert_close(in_file, [0.37, 0.93], atol=0.005)
    assert_close(counted, beliefs, atol=0.005)
    assert_close(risks, [0.001, 0.022, 0.26, 0.022], rtol=0.02)
    assert correlation > 0.99
    assert not independent

import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Perceptron
from sklearn.naive_bayes import BernoulliNB
from sklearn.preprocessing import label_binarize

from chalkgrad.checks.asserting import assert_close


@pytest.fixture
def data(rng):
    y = rng.permutation(np.repeat(np.arange(4), [12, 5, 9, 7]))
    return rng.normal(size=(33, 3)) + rng.normal(size=(4, 3))[y], y


def test_geometry_matches_a_constrained_minimiser(solution, rng):
    X, w, b = rng.normal(size=(5, 3)), 2 * rng.normal(size=3), 0.2
    on_boundary = optimize.LinearConstraint(w, -b, -b)
    nearest = np.array(
        [optimize.minimize(lambda z, x: np.sum((z - x) ** 2), x, (x,), constraints=on_boundary, tol=1e-12).x for x in X]
    )
    distances = np.sign(X @ w + b) * np.linalg.norm(X - nearest, axis=1)
    assert_close(solution.project_onto_boundary(X, w, b), nearest, atol=1e-5)
    assert_close(solution.signed_distance(X, w, b), distances, atol=1e-5)


def test_least_squares_matches_scikit_learn(solution, data):
    X, y = data
    targets = label_binarize(y, classes=range(5))
    fitted = LinearRegression().fit(X, targets)
    assert_close(solution.one_hot(y, 5), targets)
    assert_close(solution.least_squares_classifier(X, y, 5), (fitted.coef_.T, fitted.intercept_))


def test_gaussian_classifier_matches_scikit_learn(solution, data):
    X, y = data
    fitted = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
    model = solution.fit_gaussian_classifier(X, y, 4)
    assert_close(model, (fitted.priors_, fitted.means_, fitted.covariance_))
    assert_close(solution.gaussian_posterior(X, *model), fitted.predict_proba(X))


def test_posterior_matches_scipy_far_from_the_means(solution, data):
    X, y = data
    priors, means, cov = solution.fit_gaussian_classifier(X, y, 4)
    logs = np.column_stack([stats.multivariate_normal(mean, cov).logpdf(1000 * X) for mean in means]) + np.log(priors)
    assert_close(solution.gaussian_posterior(1000 * X, priors, means, cov), special.softmax(logs, axis=1))


def test_two_class_boundaries_are_parallel(solution, data):
    X, y = data[0], data[1] % 2
    W, _ = solution.least_squares_classifier(X, y, 2)
    _, means, cov = solution.fit_gaussian_classifier(X, y, 2)
    ratios = (W[:, 1] - W[:, 0]) / np.linalg.solve(cov, means[1] - means[0])
    assert_close(ratios, np.full(3, ratios[0]))


@pytest.mark.parametrize(("mu0", "mu1", "prior1"), [(-1, 2, 0.2), (3, 0.5, 0.7)])
def test_thresholds_are_where_scipys_densities_and_scikit_learns_scores_cross(solution, mu0, mu1, prior1):
    first, second = stats.norm(mu0, 1.5), stats.norm(mu1, 1.5)
    root = optimize.brentq(lambda x: (1 - prior1) * first.pdf(x) - prior1 * second.pdf(x), -9, 9)
    assert_close(solution.gaussian_threshold(mu0, mu1, 1.5**2, prior1), root)

    # Least squares sees only means and variances, so two weighted points can stand for each class.
    x, weights = np.add.outer([mu0, mu1], [-1.5, 1.5]).reshape(4, 1), np.repeat([1 - prior1, prior1], 2)
    fitted = LinearRegression().fit(x, np.eye(2)[[0, 0, 1, 1]], weights)
    assert_close(fitted.predict([[solution.least_squares_threshold(mu0, mu1, 1.5**2, prior1)]]), [[0.5, 0.5]])


def test_experiment_shows_what_the_text_claims(after_running):
    errors, first_line_is_right, accuracies = after_running(
        "errors", "(signed_distance(X_toy, *lines[0]) > 0) == y_toy", "accuracies"
    )
    assert errors == [[0, 0], [11, 11]]
    assert all(first_line_is_right)
    assert accuracies == pytest.approx([0.75, 0.96], abs=0.01)


def test_the_naive_bayes_weight_is_sklearns_change_in_the_log_odds(solution, rng):
    y = np.repeat([0, 1], [30, 20])
    model = BernoulliNB().fit(rng.random((50, 3)) < 0.3 + 0.4 * y[:, None], y)
    log_odds = model.predict_log_proba(np.eye(4, 3)) @ [-1, 1]
    assert_close(solution.naive_bayes_weight(*np.exp(model.feature_log_prob_)), log_odds[:3] - log_odds[3])


def perceptron(X, signs, rate=1.0):
    return Perceptron(fit_intercept=False, shuffle=False, tol=None, max_iter=20, eta0=rate).fit(X, signs).coef_[0]


def test_the_perceptron_ends_where_sklearns_does(solution):
    assert_close(solution.perceptron_weights, perceptron([[2, 1], [1, 3]], [1, -1]))


@pytest.mark.parametrize(("count", "radius", "rate"), [(4, 3.0, 0.5), (9, 2.0, 0.1)])
def test_perpendicular_examples_reach_the_perceptrons_bound(solution, count, radius, rate):
    signs = (-1) ** np.arange(count)
    # Each update moves one weight by rate * radius, and the best unit vector is signs / sqrt(count).
    updates = np.abs(perceptron(radius * np.eye(count), signs, rate)).sum() / (rate * radius)
    assert_close(solution.perceptron_bound(radius, radius / np.sqrt(count), rate), updates)

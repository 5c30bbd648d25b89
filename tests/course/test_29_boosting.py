import itertools

import autograd.numpy as anp
import numpy as np
import pytest
from autograd import elementwise_grad
from scipy import optimize
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingRegressor, HistGradientBoostingClassifier

from chalkgrad.checks.asserting import assert_close


@pytest.fixture
def data(rng):
    X = rng.normal(size=(80, 3))
    return X, np.where(X @ [1, -1, 0.5] + rng.normal(size=80) > 0, 1, -1)


def test_best_stump_beats_every_cut_at_a_data_point(solution, data, rng):
    (X, y), weights = data, rng.dirichlet(np.ones(80))
    errors = [weights @ (np.where(x <= cut, s, -s) != y) for x in X.T for cut in np.sort(x)[:-1] for s in (1, -1)]
    assert_close(weights @ (solution.predict_stump(solution.best_stump(X, y, weights), X) != y), min(errors))


def test_adaboost_matches_scikit_learn(solution, data):
    # Its trees split by impurity, so it is given our weak learner, and does the boosting itself.
    class Stump(AdaBoostClassifier):
        def fit(self, X, y, sample_weight):
            self.classes_, self.stump_ = np.unique(y), solution.best_stump(X, y, sample_weight.copy())
            return self

        def predict(self, X):
            return solution.predict_stump(self.stump_, X)

    X, y = data
    model, stumps = AdaBoostClassifier(Stump(), n_estimators=6).fit(X, y), solution.adaboost(X, y, 6)
    assert_close([2 * abs(stump[2]) for stump in stumps], model.estimator_weights_)
    scores = solution.staged_scores(stumps, X)
    assert_close(np.sign(scores), list(model.staged_predict(X)))
    assert_close(np.exp(-y * scores).mean(axis=1), np.cumprod(solution.loss_factor(model.estimator_errors_)))


def test_logistic_derivatives_match_autograd(solution, data):
    scores, y = 3 * data[0][:, 0], data[1]
    slope = elementwise_grad(lambda scores: anp.logaddexp(0, -y * scores))
    assert_close(solution.logistic_derivatives(scores, y), (slope(scores), elementwise_grad(slope)(scores)))


def test_gradient_boost_matches_scikit_learn(solution, data):
    # It starts from the log-odds of the labels, which are 0 for balanced classes.
    X = data[0]
    y = np.where(X.sum(axis=1) > np.median(X.sum(axis=1)), 1, -1)
    settings = {"max_depth": 1, "min_samples_leaf": 1, "learning_rate": 0.4, "l2_regularization": 2.0}
    model = HistGradientBoostingClassifier(max_iter=8, **settings).fit(X, y)
    ours = solution.staged_scores(solution.gradient_boost(X, y, 8, 0.4, 2.0), X)
    assert_close(ours, list(model.staged_decision_function(X)), atol=1e-6)


def test_leaf_gain_matches_scipy(solution):
    assert_close(solution.leaf_gain(-3, 2, 0.7), -optimize.minimize_scalar(lambda v: -3 * v + 2.7 * v**2 / 2).fun)


def test_residual_left_matches_repeated_steps_and_scikit_learn(solution):
    X, targets, scores = np.repeat([[0.0], [1.0]], [3, 5], axis=0), np.repeat([1.0, -4.0], [3, 5]), np.zeros(8)
    for _ in range(4):
        scores += 0.3 * solution.predict_stump(solution.newton_stump(X, scores - targets, np.ones(8), 2.0), X)
    assert_close(solution.residual_left(3, 2.0, 0.3, 4), 1 - scores[0])
    model = GradientBoostingRegressor(n_estimators=4, learning_rate=0.3, init="zero").fit(X, targets)
    assert_close(solution.residual_left(3, 0.0, 0.3, 4), 1 - model.predict(X)[0])


def test_the_typed_answers(solution):
    assert solution.rounds_to_be_sure == next(t for t in itertools.count() if 0.98**t < 1 / 1000)
    a, b = np.array(list(itertools.product([0, 1], repeat=2))).T
    # On the corners, every sum of stumps is an affine function.
    corners, possible = np.column_stack([a, b, np.ones(4)]), []
    for letter, positive in zip("ABCD", [a & b, a != b, a >= b, a == b], strict=True):
        margins = np.where(positive, 1, -1)[:, None] * corners
        if optimize.linprog(np.zeros(3), -margins, -np.ones(4), bounds=(None, None)).success:
            possible.append(letter)
    assert solution.what_stumps_can_add_up_to == possible


@pytest.mark.end_to_end
def test_experiments_show_what_the_text_says(after_running):
    names = "boosted_error", "bagged_error", "training_error", "training_loss", "held_out[1.0]", "held_out[0.2]"
    boosted, bagged, error, loss, full, small = map(np.array, after_running(*names))
    assert 0.18 < boosted[0] < 0.23 and 0.07 <= boosted[-1] <= 0.11 and bagged[-1] > 0.18
    assert np.all(error <= loss) and np.all(np.diff(loss) < 0)
    assert full.argmin() < 50 and small.argmin() > 2 * full.argmin()
    assert small.min() < full.min() < full[-1] - 0.1

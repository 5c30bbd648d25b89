import numpy as np
import pytest
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier

from chalkgrad.checks.asserting import assert_close


@pytest.fixture
def problem(rng):
    y = rng.integers(3, size=300)
    # scikit-learn's trees work in float32.
    return (rng.normal(size=(300, 4)) + np.eye(4)[y] * 1.5).astype(np.float32).astype(float), y


def as_dicts(fitted, node=0):
    tree = fitted.tree_
    if tree.children_left[node] < 0:
        return {"label": int(tree.value[node].argmax())}
    left, right = as_dicts(fitted, tree.children_left[node]), as_dicts(fitted, tree.children_right[node])
    return {"feature": tree.feature[node], "threshold": tree.threshold[node], "left": left, "right": right}


def test_impurities_match_scikit_learn(solution, problem):
    X, y = problem
    assert_close(solution.gini(y), DecisionTreeClassifier(max_depth=1).fit(X, y).tree_.impurity[0])
    assert_close(solution.information_gain(y, X[:, 0] < 1), mutual_info_score(y, X[:, 0] < 1))


def test_split_and_tree_match_scikit_learn(solution, problem):
    expected = as_dicts(DecisionTreeClassifier(max_depth=2, random_state=0).fit(*problem))
    assert_close(solution.best_split(*problem), (expected["feature"], expected["threshold"]))
    assert_close(solution.grow_tree(*problem, 2), expected)


def test_predictions_match_scikit_learn(solution, problem, rng):
    fitted, X = RandomForestClassifier(10, random_state=0).fit(*problem), rng.normal(size=(200, 4))
    forest = [as_dicts(tree) for tree in fitted.estimators_]
    assert_close(solution.predict_tree(forest[0], X), fitted.estimators_[0].predict(X))
    # Full trees have pure leaves, so scikit-learn's mean of probabilities is a vote.
    assert_close(solution.predict_forest(forest, X), fitted.predict(X))


def test_bootstrap_is_uniform_and_misses_one_row_in_e(solution, rng):
    indices, out_of_bag = solution.bootstrap(50_000, rng)
    assert stats.chisquare(np.bincount(indices // 500)).pvalue > 1e-3
    assert len(out_of_bag) / 50_000 == pytest.approx(np.exp(-1), abs=0.01)
    assert_close(out_of_bag, np.flatnonzero(np.bincount(indices, minlength=50_000) == 0))


@pytest.mark.parametrize("eps", [0.1, 0.6])
def test_majority_error_is_a_binomial_tail(solution, eps):
    assert_close(solution.majority_error(eps), stats.binom(3, eps).sf(1))


def test_variance_of_the_mean_matches_a_simulation(solution, rng):
    predictions = rng.multivariate_normal(np.zeros(6), 2.5 * (0.3 + 0.7 * np.eye(6)), size=100_000)
    assert solution.variance_of_mean(2.5, 0.3, 6) == pytest.approx(predictions.mean(axis=1).var(), rel=0.02)


def test_forest_and_out_of_bag_votes_are_close_to_scikit_learns(solution, problem, rng):
    fitted = RandomForestClassifier(100, max_features=2, oob_score=True, random_state=0).fit(*problem)
    X = rng.normal(0.5, size=(300, 4))
    forest = solution.fit_forest(*problem, 100, 50, 2, rng)
    assert np.mean(solution.predict_forest(forest, X) == fitted.predict(X)) > 0.9
    votes = solution.out_of_bag_votes(*problem, 100, 50, 2, rng)
    assert np.abs(votes / votes.sum(axis=1, keepdims=True) - fitted.oob_decision_function_).mean() < 0.06


def test_the_forest_beats_one_tree_on_held_out_digits(after_running):
    training, tree, forest, out_of_bag, disagreements, tree_disagreement = after_running(
        "training_error", "tree_error", "forest_errors", "out_of_bag_errors", "disagreements", "tree_disagreement"
    )
    assert training == 0
    assert 0.17 < tree < 0.23 < forest[0]
    assert 0.03 < forest[-1] < 0.07
    assert 0.04 < out_of_bag[-1] < 0.09
    assert out_of_bag[3] > forest[3]
    assert disagreements == sorted(disagreements, reverse=True)
    assert disagreements[-1] < tree_disagreement / 3

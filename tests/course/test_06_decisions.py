from itertools import product

import numpy as np
import pytest
from scipy import optimize
from sklearn import metrics
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from chalkgrad.checks.asserting import assert_close


def test_losses_match_weighted_averages(solution, rng):
    joint, loss, actions = rng.dirichlet(np.ones(15)).reshape(5, 3), rng.normal(size=(3, 4)), rng.integers(4, size=5)
    paid = [[loss[y, a] for y in range(3)] for a in actions]
    assert_close(solution.expected_loss(joint, loss, actions), np.average(paid, weights=joint))
    risks = [np.average(loss, axis=0, weights=row) for row in joint]
    assert_close(solution.posterior_risk(joint / joint.sum(axis=1, keepdims=True), loss), np.array(risks))


def test_no_rule_beats_the_bayes_action(solution, rng):
    joint, loss = rng.dirichlet(np.ones(15)).reshape(5, 3), rng.normal(size=(3, 4))
    posterior = joint / joint.sum(axis=1, keepdims=True)
    best = min(product(range(4), repeat=5), key=lambda rule: solution.expected_loss(joint, loss, np.array(rule)))
    assert_close(solution.bayes_action(posterior, loss), np.array(best))
    assert_close(solution.bayes_action(posterior, loss + rng.normal(size=(3, 1))), np.array(best))
    assert_close(solution.bayes_action(posterior, 1 - np.eye(3)), posterior.argmax(axis=1))


@pytest.mark.parametrize("loss", [[[0, 1], [10, 0]], [[1, 3], [12, 5]], [[-6, -2], [3, -4]], [[7, 15], [-1, -3]]])
def test_action_one_wins_above_the_threshold(solution, loss):
    loss = np.array(loss, dtype=float)
    threshold = solution.cost_threshold(loss)
    assert_close(threshold, optimize.brentq(lambda p: [1 - p, p] @ loss @ [1, -1], 0, 1))
    p = threshold + np.array([-1e-6, 1e-6])
    assert_close(solution.bayes_action(np.column_stack([1 - p, p]), loss), [0, 1])


def test_rejection_is_a_bayes_action(solution, rng):
    posterior, loss = rng.dirichlet(np.ones(3), size=50), np.column_stack([np.full(3, 2), 5 * (1 - np.eye(3))])
    assert_close(solution.classify_or_reject(posterior, 2, 5), solution.bayes_action(posterior, loss) - 1)


def test_counts_match_scikit_learn(solution, rng):
    y, guess = rng.choice([0, 1, 3], size=(2, 40))
    assert_close(solution.confusion_matrix(y, guess, 5), metrics.confusion_matrix(y, guess, labels=range(5)))
    assert_close(solution.accuracy(y, guess), metrics.accuracy_score(y, guess))
    for pair, beta in product([(y % 2, guess % 2), (y % 2, 0 * y), (0 * y, 0 * y)], [0.5, 1, 3]):
        assert_close(solution.f_beta(*pair, beta), metrics.fbeta_score(*pair, beta=beta, zero_division=0))


@pytest.mark.parametrize("decimals", [0, 1, 12])
def test_curves_match_scikit_learn(solution, rng, decimals):
    y = rng.integers(2, size=60)
    scores = rng.normal(y).round(decimals)
    assert_close(solution.roc_curve(y, scores), metrics.roc_curve(y, scores, drop_intermediate=False)[:2])
    assert_close(solution.roc_auc(y, scores), metrics.roc_auc_score(y, scores))
    precision, recall, _ = metrics.precision_recall_curve(y, scores)
    assert_close(solution.precision_recall_curve(y, scores), (precision[-2::-1], recall[-2::-1]))


@pytest.fixture
def biopsies(assignment):
    p, y = np.loadtxt(assignment.source / "biopsies.csv", delimiter=",", skiprows=1, unpack=True)
    return p, y.astype(int)


def test_data_is_what_its_note_says(biopsies):
    p, y = biopsies
    X, benign = load_breast_cancer(return_X_y=True)
    model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8))
    assert_close(y, 1 - benign)
    assert_close(p, cross_val_predict(model, X[:, [1, 5]], y, cv=10, method="predict_proba")[:, 1], atol=0.0051)


def test_figures_in_the_questions(solution, biopsies):
    p, y = biopsies
    costs = np.array([[0, 1], [10, 0]])
    assert solution.roc_auc(y, p**2) == solution.roc_auc(y, p)
    assert_close([costs[y, (q > 1 / 11).astype(int)].mean() for q in (p, p**2)], [0.4, 0.7], atol=0.05)
    assert np.interp(0.2, *solution.roc_curve(y, p)) == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize("right_cost", [-2, 0, 0.5])
def test_reject_threshold_is_where_the_risks_cross(solution, right_cost):
    naming_the_first = [right_cost, 6, 6]
    root = optimize.brentq(lambda p: np.dot([p, 0.3 * (1 - p), 0.7 * (1 - p)], naming_the_first) - 1.5, 0, 1)
    assert_close(solution.reject_threshold(right_cost, 1.5, 6), root)


@pytest.mark.parametrize("k", [2, 5])
def test_reject_cost_limit_is_the_worst_risk_by_linear_programming(solution, k):
    # The unknowns are the posterior, and a number that no class's risk falls below.
    below_every_risk = np.column_stack([-7 * (1 - np.eye(k)), np.ones(k)])
    worst = optimize.linprog([0] * k + [-1], below_every_risk, np.zeros(k), [[1] * k + [0]], [1])
    assert_close(solution.reject_cost_limit(7, k), -worst.fun)


def test_experiments_show_what_the_text_says(after_running):
    most_probable, bayes, cheapest, most_accurate, summaries, rocs, precisions = map(
        np.array,
        after_running(
            "outcomes['MAP']",
            "outcomes['Bayes']",
            "cuts[losses.argmin()]",
            "cuts[accuracies.argmax()]",
            "summaries",
            "mean_rocs",
            "mean_precisions",
        ),
    )
    assert bayes[0] / most_probable[0] == pytest.approx(1 / 3, abs=0.03)
    assert most_probable[1] - bayes[1] == pytest.approx(0.15, abs=0.01)
    assert cheapest == pytest.approx(1 / 11, abs=0.03)
    assert most_accurate == pytest.approx(0.5, abs=0.1)

    prevalence, auc, average_precision, _, accuracy = summaries.T
    assert_close(prevalence, [0.37, 0.14, 0.04], atol=0.005)
    assert_close(auc, [0.89] * 3, atol=0.015)
    assert np.abs(rocs - rocs[0]).max() < 0.05
    assert average_precision[0] > 0.8
    assert average_precision[-1] == pytest.approx(0.4, abs=0.05)
    assert (np.diff(precisions, axis=0) <= 0).all()
    assert accuracy[-1] < 1 - prevalence[-1]


@pytest.mark.parametrize(("wealth", "loss", "p"), [(100, 75, 0.5), (80, 10, 0.1)])
def test_the_greatest_premium_ties_the_expected_utilities(solution, wealth, loss, p):
    uninsured = np.average(np.log([wealth, wealth - loss]), weights=[1 - p, p])
    tie = optimize.brentq(lambda premium: np.log(wealth - premium) - uninsured, 0, loss)
    assert_close(solution.greatest_premium(wealth, loss, p), tie)
    assert tie > p * loss

import numpy as np
import pytest

from chalkgrad.checks import assert_close


def posteriors(rng, rows, classes):
    return rng.dirichlet(np.full(classes, 0.7), size=rows)


def costs(rng, states, actions):
    """Costs of either sign, none of them 0, in which each action is cheap in some state."""
    loss = rng.uniform(2, 9, size=(states, actions))
    loss[np.arange(actions) % states, np.arange(actions)] = -rng.uniform(0.5, 3, size=actions)
    return loss


def labels(rng, counts):
    """Shuffled (y_true, y_pred) whose confusion matrix is `counts`."""
    counts = np.array(counts)
    return np.divmod(rng.permutation(np.repeat(np.arange(counts.size), counts.ravel())), len(counts))


def ranked(rng, *groups):
    """Shuffled (y_true, scores). Each group spells the labels that share one score, from the highest score down."""
    levels = len(groups) / 2 - np.cumsum(rng.uniform(0.6, 1.4, size=len(groups)))
    y = np.array([int(label) for label in "".join(groups)])
    scores = np.repeat(levels, [len(group) for group in groups])
    # Ties stay in the order written, so that reading them in the order of the input is wrong on every seed.
    order = rng.permutation(len(y))
    for level in levels:
        order[scores[order] == level] = np.flatnonzero(scores == level)
    return y[order], scores[order]


def untied(rng):
    """Scores on both sides of [0, 1]; a negative on top, with scores that differ very little; then awkward ranges."""
    middle = rng.permutation(list("1110000"))
    y, scores = ranked(rng, *"0111", *middle, *"001")
    ranks = scores.argsort().argsort()
    awkward = 0.5 + 1e-10 * scores, 1e3 * scores, ranks / ranks.max(), ranks - ranks.max(), ranks - 1
    return ranked(rng, *"110", *middle, *"1000"), *((y, values) for values in awkward)


def tied(rng):
    """Ties at the top, inside and at the bottom, within a class and across; one score for all; N = 2 and 1000."""
    middle = rng.permutation(["1", "0", "11", "000", "00100"])
    return (
        ranked(rng, "101", *middle, "0001"),
        ranked(rng, "1", "110", "0", "00"),
        ranked(rng, "10010"),
        ranked(rng, *"10"),
        (rng.permutation(1000) % 2, rng.integers(0, 6, size=1000)),
    )


@pytest.mark.exercise("expected_loss", points=1)
def test_expected_loss_square(student, reference, rng):
    """Weights each cost by p(x, y), with as many actions as states."""
    args = rng.dirichlet(np.ones(15)).reshape(5, 3), costs(rng, 3, 3), rng.permutation([0, 1, 2, 2, 1])
    assert_close(student.expected_loss(*args), reference.expected_loss(*args))


@pytest.mark.exercise("expected_loss", points=1)
def test_expected_loss_any_shape(student, reference, rng):
    """Works with more or fewer actions than states, an x that never occurs, a single x, and a negative result."""
    for states, actions in ((2, 4), (4, 3)):
        joint = np.insert(rng.dirichlet(np.ones(5 * states)).reshape(5, states), 2, 0, axis=0)
        args = joint, costs(rng, states, actions), rng.permutation(np.arange(6) % actions)
        assert_close(student.expected_loss(*args), reference.expected_loss(*args))
    for rows, actions in ((4, 2), (1, 2), (4, 1)):
        joint = rng.dirichlet(np.ones(3 * rows)).reshape(rows, 3)
        args = joint, rng.integers(-9, 0, size=(3, actions)), rng.integers(actions, size=rows)
        assert_close(student.expected_loss(*args), reference.expected_loss(*args), "with negative integer costs")


@pytest.mark.exercise("posterior_risk", points=1)
def test_risk_square(student, reference, rng):
    """Gives the risks for a square loss that is not symmetric and has a non-zero diagonal, in floats or integers."""
    for loss in (costs(rng, 3, 3), rng.permutation(9).reshape(3, 3) - 10):
        args = posteriors(rng, 5, 3), loss
        assert_close(student.posterior_risk(*args), reference.posterior_risk(*args))


@pytest.mark.exercise("posterior_risk", points=1)
def test_risk_any_shape(student, reference, rng):
    """Gives shape (N, A) with more or fewer actions than states, and for one example or one action."""
    for rows, states, actions in ((5, 2, 4), (6, 4, 3), (1, 3, 2), (4, 3, 1)):
        args = posteriors(rng, rows, states), costs(rng, states, actions)
        assert_close(student.posterior_risk(*args), reference.posterior_risk(*args))


@pytest.mark.exercise("bayes_action", points=1)
def test_action_square(student, reference, rng):
    """Takes the action of least risk for a square loss, also where that is not the most probable class."""
    p = rng.permutation(np.arange(20) + rng.uniform(0.1, 0.9, size=20)) / 20
    dear_miss = np.array([[1, 3], [12, 4]]) + rng.uniform(0, 0.3, size=(2, 2))
    for args in ((np.column_stack([1 - p, p]), dear_miss), (posteriors(rng, 30, 3), costs(rng, 3, 3))):
        assert_close(student.bayes_action(*args), reference.bayes_action(*args))


@pytest.mark.exercise("bayes_action", points=1)
def test_action_any_shape(student, reference, rng):
    """Gives integers of shape (N,) with more or fewer actions than states, and for one example or one action."""
    for rows, states, actions in ((30, 3, 5), (30, 4, 3), (1, 3, 2), (4, 3, 1)):
        args = posteriors(rng, rows, states), costs(rng, states, actions)
        got = student.bayes_action(*args)
        assert_close(got, reference.bayes_action(*args))
        assert np.asarray(got).dtype.kind in "iu", f"expected integers, got {np.asarray(got).dtype}"


@pytest.mark.exercise("bayes_action", points=1)
def test_action_ties(student, reference, rng):
    """Gives a tie to the lowest index, and tells unequal risks apart, for small, large and negative costs."""
    # Eighths and whole costs make the ties exact, in whatever order the terms are added.
    p = rng.permutation(9) / 8
    loss = np.array([[0.0, 1.0, 3.0, 6.0], [9.0, 6.0, 4.0, 3.0]]) + rng.integers(1, 5, size=(2, 1))
    for rescaled in (loss, loss + 100, loss - 100, loss / 2**16, loss.astype(int)):
        args = np.column_stack([1 - p, p]), rescaled
        assert_close(student.bayes_action(*args), reference.bayes_action(*args))


@pytest.mark.exercise("cost_threshold", points=1)
def test_threshold_zero_diagonal(student, reference, rng):
    """Gives the threshold when the right actions are free, whichever error is dearer."""
    cheap, dear = rng.uniform(0.2, 0.8), rng.uniform(3, 9)
    for loss in (np.array([[0, cheap], [dear, 0]]), np.array([[0, dear], [cheap, 0]])):
        assert_close(student.cost_threshold(loss), reference.cost_threshold(loss))


@pytest.mark.exercise("cost_threshold", points=2)
def test_threshold_any_diagonal(student, reference, rng):
    """Gives the threshold when the right actions have costs too, of either sign."""
    for loss in ([[1, 3], [12, 5]], [[-6, -2], [3, -4]], [[7, 15], [-1, -3]]):
        floats = loss + rng.uniform(0, 0.4, size=(2, 2))
        for table in (floats, floats / 10, np.array(loss)):
            assert_close(student.cost_threshold(table), reference.cost_threshold(table))


def graded_confidence(rng, classes):
    """Rows whose largest probability runs from nearly 1 / classes to nearly 1, in varying columns."""
    top = 1 / classes + (1 - 1 / classes) * (np.arange(14) + rng.uniform(0.2, 0.8, size=14)) / 14
    rows = [np.roll([p, *np.full(classes - 1, (1 - p) / (classes - 1))], i) for i, p in enumerate(top)]
    return rng.permutation(rows)


@pytest.mark.exercise("classify_or_reject", points=2)
def test_reject_values(student, reference, rng):
    """Names the most probable class where it clears the threshold, and gives -1 elsewhere."""
    for posterior, ratio in ((graded_confidence(rng, 4), 0.4), (graded_confidence(rng, 2), 0.2), (np.eye(3)[2:], 0.1)):
        error_cost = rng.uniform(4, 9)
        args = posterior, ratio * error_cost, error_cost
        assert_close(student.classify_or_reject(*args), reference.classify_or_reject(*args))


@pytest.mark.exercise("classify_or_reject", points=1)
def test_reject_edges(student, reference, rng):
    """Handles a probability at or just above the threshold, tied classes, and rejection that is free or very dear."""
    # Eighths make the comparison exact, however the inequality is arranged.
    eighths = [[1, 6, 1], [0, 1, 7], [8, 0, 0], [2, 3, 3], [4, 0, 4], [3, 1, 4], [1, 5, 2]]
    posterior = rng.permutation(eighths) / 8
    for reject_cost in (1.0, 2.0, 3.0, 0.0, 9.0, 4.0, 1 + 2**-10):
        args = posterior, reject_cost, 4.0
        what = f"with reject_cost = {reject_cost:.10g} and error_cost = 4"
        assert_close(student.classify_or_reject(*args), reference.classify_or_reject(*args), what)


@pytest.mark.exercise("confusion_matrix", points=2)
def test_confusion_counts(student, rng):
    """Counts each pair, with the truth in rows."""
    for classes in (3, 2):
        counts = 1 + rng.permutation(classes**2).reshape(classes, classes)
        assert_close(student.confusion_matrix(*labels(rng, counts), classes), counts)
    for counts in (rng.integers(260, 300, size=(2, 2)), np.array([[1]])):
        assert_close(student.confusion_matrix(*labels(rng, counts), len(counts)), counts)


@pytest.mark.exercise("confusion_matrix", points=1)
def test_confusion_absent_classes(student, rng):
    """Keeps a row and a column for a class that is never true, never predicted, or neither."""
    for never_true, never_predicted in (([0, 1, 4], [1, 2, 4]), ([0, 3, 4], [0])):
        counts = rng.integers(1, 4, size=(5, 5))
        counts[never_true], counts[:, never_predicted] = 0, 0
        assert_close(student.confusion_matrix(*labels(rng, counts), 5), counts)


@pytest.mark.exercise("accuracy", points=1)
def test_accuracy(student, reference, rng):
    """Gives the share of all examples that are right, for two classes or more, some of them absent."""
    n = rng.integers(9, 15)
    absent = [[0, 0, 0], [0, 0, 0], [2, 0, n]], [[n, 1, 2], [1, 3, 1], [0, 0, 0]], [[n, 1, 0], [1, 3, 0], [2, 1, 0]]
    for counts in ([[n, 2], [4, 3]], [[3, 1, 2], [1, n, 0], [4, 1, 2]], *absent, [[1]], [[0, 2], [3, 0]]):
        args = labels(rng, counts)
        assert_close(student.accuracy(*args), reference.accuracy(*args))


@pytest.mark.exercise("f_beta", points=2)
def test_f_beta_values(student, reference, rng):
    """Gives the score for beta above, below and equal to 1."""
    for beta in (rng.uniform(1.5, 3), rng.uniform(0.3, 0.7), 1.0):
        args = *labels(rng, [[rng.integers(9, 14), rng.integers(1, 3)], [rng.integers(5, 8), rng.integers(3, 5)]]), beta
        assert_close(student.f_beta(*args), reference.f_beta(*args))


@pytest.mark.exercise("f_beta", points=1)
def test_f_beta_edges(student, reference, rng):
    """Gives 0 with no true positive, and the right score with only one, or with no negatives."""
    no_true_positive = [[[4, 2], [3, 0]], [[4, 0], [3, 0]], [[4, 2], [0, 0]], [[4, 0], [0, 0]]]
    for counts in (*no_true_positive, [[4, 2], [3, 1]], [[0, 0], [2, 5]], [[0, 0], [0, 3]]):
        args = *labels(rng, counts), rng.uniform(1.5, 3)
        assert_close(student.f_beta(*args), reference.f_beta(*args), f"with the confusion matrix {counts}")


@pytest.mark.exercise("roc_curve", points=2)
def test_roc_distinct_scores(student, reference, rng):
    """Gives (0, 0) and then a point for each score, also outside [0, 1] and very close to the next."""
    for args in untied(rng):
        assert_close(student.roc_curve(*args), reference.roc_curve(*args))


@pytest.mark.exercise("roc_curve", points=2)
def test_roc_ties(student, reference, rng):
    """Gives one point for each group of equal scores."""
    for args in tied(rng):
        assert_close(student.roc_curve(*args), reference.roc_curve(*args))


@pytest.mark.exercise("roc_auc", points=2)
def test_auc_distinct_scores(student, reference, rng):
    """Gives the area for distinct scores, however close, above one half and below it."""
    for y, scores in untied(rng):
        for args in ((y, scores), (y, -scores)):
            assert_close(student.roc_auc(*args), reference.roc_auc(*args))


@pytest.mark.exercise("roc_auc", points=1)
def test_auc_ties(student, reference, rng):
    """Counts a tie between a positive and a negative as half."""
    for args in tied(rng):
        assert_close(student.roc_auc(*args), reference.roc_auc(*args))


@pytest.mark.exercise("precision_recall_curve", points=2)
def test_precision_recall_distinct_scores(student, reference, rng):
    """Gives a point for each score, from highest to lowest, also when there are no negatives."""
    for args in (*untied(rng), ranked(rng, *"111"), ranked(rng, "1")):
        assert_close(student.precision_recall_curve(*args), reference.precision_recall_curve(*args))


@pytest.mark.exercise("precision_recall_curve", points=1)
def test_precision_recall_ties(student, reference, rng):
    """Gives one point for each group of equal scores."""
    for args in tied(rng):
        assert_close(student.precision_recall_curve(*args), reference.precision_recall_curve(*args))

import numpy as np
import pytest

from chalkgrad.checks import assert_close

BUILDS_ON = {
    "accuracy": ["confusion_matrix"],
    "f_beta": ["confusion_matrix"],
    "roc_curve": ["confusion_matrix"],
    "roc_auc": ["confusion_matrix", "roc_curve"],
    "precision_recall_curve": ["confusion_matrix", "roc_curve"],
}


def labels(rng, counts):
    """Shuffled (y_true, y_pred) whose confusion matrix is `counts`."""
    counts = np.array(counts)
    return np.divmod(rng.permutation(np.repeat(np.arange(counts.size), counts.ravel())), len(counts))


def ranked(rng, *groups):
    """Shuffled (y_true, scores) inside (0, 1). Each group spells the labels that share one score, highest first."""
    levels = (np.arange(len(groups))[::-1] + rng.uniform(0.2, 0.8, size=len(groups))) / len(groups)
    y = np.array([int(label) for label in "".join(groups)])
    scores = np.repeat(levels, [len(group) for group in groups])
    # Ties stay in the order written, so that reading them in the order of the input is wrong on every seed.
    order = rng.permutation(len(y))
    for level in levels:
        order[scores[order] == level] = np.flatnonzero(scores == level)
    return y[order], scores[order]


def untied(rng, top="01111", bottom="001"):
    """By default the area is above one half, however the middle is shuffled."""
    return ranked(rng, *top, *rng.permutation(list("1110000")), *bottom)


def tied(rng):
    """Ties within a class; at the top, inside and at the bottom; one score for all; N = 1000."""
    middle = rng.permutation(["1", "0", "11", "000", "00100"])
    y = rng.permutation(1000) % 2
    # However it sorts, an answer that makes a point for each example gives the same result for the first.
    return (
        ranked(rng, "11", "0", "1", "000"),
        ranked(rng, "1101", *middle, "0001"),
        ranked(rng, "1", "110", "0", "00"),
        ranked(rng, "10010"),
        (y, (rng.integers(1, 6, size=1000) + y) / 8),
    )


def on_any_scale(rng):
    y, scores = untied(rng)
    ranks = scores.argsort().argsort()
    return [(y, values) for values in (1e3 * (scores - 0.5), ranks - ranks.max(), ranks - 1)]


def very_close(rng):
    y, scores = untied(rng)
    return y, 0.5 + 1e-9 * scores


def from_zero_to_one(rng):
    y, scores = untied(rng)
    return y, (scores - scores.min()) / np.ptp(scores)


@pytest.mark.exercise("confusion_matrix", points=2)
def test_confusion_counts(student, rng):
    """Counts each pair, with the truth in rows."""
    for classes in (3, 2):
        counts = 1 + rng.permutation(classes**2).reshape(classes, classes)
        assert_close(student.confusion_matrix(*labels(rng, counts), classes), counts)


@pytest.mark.exercise("confusion_matrix", points=0.75)
def test_confusion_absent_classes(student, rng):
    """Keeps a row and a column for a class that is never true, never predicted, or neither."""
    for never_true, never_predicted in (([0, 1, 4], [1, 2, 4]), ([0, 3, 4], [0])):
        counts = rng.integers(1, 4, size=(5, 5))
        counts[never_true], counts[:, never_predicted] = 0, 0
        assert_close(student.confusion_matrix(*labels(rng, counts), 5), counts)


@pytest.mark.exercise("confusion_matrix", points=0.25)
def test_confusion_many_examples(student, rng):
    """Is right for counts in the hundreds."""
    counts = rng.integers(260, 300, size=(2, 2))
    assert_close(student.confusion_matrix(*labels(rng, counts), 2), counts)


@pytest.mark.exercise("accuracy", points=0.5)
def test_accuracy(student, reference, rng):
    """Gives the share of all examples that are right, for two classes."""
    n = rng.integers(9, 15)
    for counts in ([[n, 2], [4, 3]], [[0, 2], [3, 0]]):
        args = labels(rng, counts)
        assert_close(student.accuracy(*args), reference.accuracy(*args))


@pytest.mark.exercise("accuracy", points=0.25)
def test_accuracy_more_classes(student, reference, rng):
    """Is right for more than two classes."""
    args = labels(rng, [[3, 1, 2], [1, rng.integers(11, 16), 0], [4, 1, 2]])
    assert_close(student.accuracy(*args), reference.accuracy(*args))


@pytest.mark.exercise("accuracy", points=0.25)
def test_accuracy_absent_classes(student, reference, rng):
    """Is right when a class is absent from either array, down to a single example."""
    n = rng.integers(9, 15)
    for counts in ([[0, 0], [2, n]], [[n, 2], [0, 0]], [[n, 0], [3, 0]], [[0, 0, 0], [0, 0, 0], [2, 0, n]], [[1]]):
        args = labels(rng, counts)
        assert_close(student.accuracy(*args), reference.accuracy(*args))


@pytest.mark.exercise("f_beta", points=2)
def test_f_beta_values(student, reference, rng):
    """Gives the score for beta above, below and equal to 1."""
    for beta in (rng.uniform(1.5, 3), rng.uniform(0.3, 0.7), 1.0):
        args = *labels(rng, [[rng.integers(9, 14), rng.integers(1, 3)], [rng.integers(5, 8), rng.integers(3, 5)]]), beta
        assert_close(student.f_beta(*args), reference.f_beta(*args))


@pytest.mark.exercise("f_beta", points=0.75)
def test_f_beta_no_true_positive(student, reference, rng):
    """Gives 0 with no true positive, and the right score with only one."""
    for counts in ([[4, 2], [3, 0]], [[4, 0], [3, 0]], [[4, 2], [0, 0]], [[4, 0], [0, 0]], [[4, 2], [3, 1]]):
        args = *labels(rng, counts), rng.uniform(1.5, 3)
        assert_close(student.f_beta(*args), reference.f_beta(*args), f"with the confusion matrix {counts}")


@pytest.mark.exercise("f_beta", points=0.25)
def test_f_beta_no_negatives(student, reference, rng):
    """Is right when class 0 is absent."""
    for counts in ([[0, 0], [2, 5]], [[0, 0], [0, 3]]):
        args = *labels(rng, counts), rng.uniform(1.5, 3)
        assert_close(student.f_beta(*args), reference.f_beta(*args), f"with the confusion matrix {counts}")


def assert_coordinate(answer, right, rng, names, name):
    for args in (untied(rng, "110", "1000"), untied(rng)):
        got = answer(*args)
        is_pair = isinstance(got, (tuple, list)) or np.ndim(got) == 2
        assert is_pair and len(got) == 2, f"expected the pair ({', '.join(names)})"
        assert_close(got[names.index(name)], right(*args)[names.index(name)], name)


@pytest.mark.exercise("roc_curve", points=1.25)
def test_roc_false_positive_rates(student, reference, rng):
    """Gives the false positive rates: 0, and then one for each score."""
    assert_coordinate(student.roc_curve, reference.roc_curve, rng, ("fpr", "tpr"), "fpr")


@pytest.mark.exercise("roc_curve", points=1)
def test_roc_true_positive_rates(student, reference, rng):
    """Gives the true positive rates: 0, and then one for each score."""
    assert_coordinate(student.roc_curve, reference.roc_curve, rng, ("fpr", "tpr"), "tpr")


@pytest.mark.exercise("roc_curve", points=1)
def test_roc_ties(student, reference, rng):
    """Gives one point for each group of equal scores."""
    for args in tied(rng):
        assert_close(student.roc_curve(*args), reference.roc_curve(*args))


@pytest.mark.exercise("roc_curve", points=0.25)
def test_roc_any_scale(student, reference, rng):
    """Is right for scores outside [0, 1], whether floats or integers."""
    for args in on_any_scale(rng):
        assert_close(student.roc_curve(*args), reference.roc_curve(*args))


@pytest.mark.exercise("roc_curve", points=0.25)
def test_roc_close_scores(student, reference, rng):
    """Keeps apart scores that are very close."""
    args = very_close(rng)
    assert_close(student.roc_curve(*args), reference.roc_curve(*args))


@pytest.mark.exercise("roc_curve", points=0.25)
def test_roc_score_of_zero(student, reference, rng):
    """Is right when scores are exactly 0 and 1."""
    args = from_zero_to_one(rng)
    assert_close(student.roc_curve(*args), reference.roc_curve(*args))


@pytest.mark.exercise("roc_auc", points=1.5)
def test_auc_distinct_scores(student, reference, rng):
    """Gives the area for distinct scores, above one half and below it."""
    for y, scores in (untied(rng, "110", "1000"), untied(rng)):
        for args in ((y, scores), (y, 1 - scores)):
            assert_close(student.roc_auc(*args), reference.roc_auc(*args))


@pytest.mark.exercise("roc_auc", points=0.75)
def test_auc_ties(student, reference, rng):
    """Counts a tie between a positive and a negative as half."""
    for args in tied(rng):
        assert_close(student.roc_auc(*args), reference.roc_auc(*args))


@pytest.mark.exercise("roc_auc", points=0.25)
def test_auc_any_scale(student, reference, rng):
    """Is right for scores outside [0, 1], whether floats or integers."""
    for args in on_any_scale(rng):
        assert_close(student.roc_auc(*args), reference.roc_auc(*args))


@pytest.mark.exercise("roc_auc", points=0.25)
def test_auc_close_scores(student, reference, rng):
    """Keeps apart scores that are very close."""
    args = very_close(rng)
    assert_close(student.roc_auc(*args), reference.roc_auc(*args))


@pytest.mark.exercise("roc_auc", points=0.25)
def test_auc_score_of_zero(student, reference, rng):
    """Is right when scores are exactly 0 and 1."""
    args = from_zero_to_one(rng)
    assert_close(student.roc_auc(*args), reference.roc_auc(*args))


@pytest.mark.exercise("precision_recall_curve", points=1)
def test_precision_at_distinct_scores(student, reference, rng):
    """Gives the precision at each score, from highest to lowest."""
    names = "precision", "recall"
    assert_coordinate(student.precision_recall_curve, reference.precision_recall_curve, rng, names, "precision")


@pytest.mark.exercise("precision_recall_curve", points=0.5)
def test_recall_at_distinct_scores(student, reference, rng):
    """Gives the recall at each score, from highest to lowest."""
    names = "precision", "recall"
    assert_coordinate(student.precision_recall_curve, reference.precision_recall_curve, rng, names, "recall")


@pytest.mark.exercise("precision_recall_curve", points=0.5)
def test_precision_recall_ties(student, reference, rng):
    """Gives one point for each group of equal scores."""
    for args in tied(rng):
        assert_close(student.precision_recall_curve(*args), reference.precision_recall_curve(*args))


@pytest.mark.exercise("precision_recall_curve", points=0.25)
def test_precision_recall_any_scale(student, reference, rng):
    """Is right for scores outside [0, 1], whether floats or integers."""
    for args in on_any_scale(rng):
        assert_close(student.precision_recall_curve(*args), reference.precision_recall_curve(*args))


@pytest.mark.exercise("precision_recall_curve", points=0.25)
def test_precision_recall_close_scores(student, reference, rng):
    """Keeps apart scores that are very close."""
    args = very_close(rng)
    assert_close(student.precision_recall_curve(*args), reference.precision_recall_curve(*args))


@pytest.mark.exercise("precision_recall_curve", points=0.25)
def test_precision_recall_score_of_zero(student, reference, rng):
    """Is right when scores are exactly 0 and 1."""
    args = from_zero_to_one(rng)
    assert_close(student.precision_recall_curve(*args), reference.precision_recall_curve(*args))


@pytest.mark.exercise("precision_recall_curve", points=0.25)
def test_precision_recall_no_negatives(student, reference, rng):
    """Is right with no negatives, down to a single example."""
    for args in (ranked(rng, *"111"), ranked(rng, "1")):
        assert_close(student.precision_recall_curve(*args), reference.precision_recall_curve(*args))

from collections import Counter
from itertools import groupby

import numpy as np

from chalkgrad.catalogue import alternative, notebook


@alternative("expected_loss")
def double_loop(joint, loss, actions):
    return float(sum(p * loss[y][a] for row, a in zip(joint, actions) for y, p in enumerate(row)))


@alternative("expected_loss")
def risks_weighted_by_the_marginal(joint, loss, actions):
    return sum(row.sum() * (row / row.sum() @ loss[:, a]) for row, a in zip(joint, actions) if row.any())


@alternative("posterior_risk")
def nested_lists(posterior, loss):
    return [[sum(row * column) for column in loss.T] for row in posterior]


@alternative("bayes_action")
def greatest_utility(posterior, loss):
    return np.einsum("nk,ka->na", posterior, -loss).argmax(axis=1)


@alternative("bayes_action")
def list_of_minima(posterior, loss):
    return [min(range(loss.shape[1]), key=lambda a: row @ loss[:, a]) for row in posterior]


@alternative("bayes_action")
def least_regret(posterior, loss):
    return notebook.posterior_risk(posterior, loss - loss.min(axis=1, keepdims=True)).argmin(axis=1)


@alternative("bayes_action")
def close_risks_tied(posterior, loss):
    risk = posterior @ loss
    return np.isclose(risk, risk.min(axis=1, keepdims=True)).argmax(axis=1)


@alternative("cost_threshold")
def through_the_odds(loss):
    odds = (loss[0][0] - loss[0][1]) / (loss[1][1] - loss[1][0])
    return odds / (1 + odds)


@alternative("cost_threshold")
def bisection(loss):
    low, high = 0.0, 1.0
    for _ in range(50):
        p = (low + high) / 2
        low, high = (low, p) if notebook.bayes_action(np.array([[1 - p, p]]), loss)[0] else (p, high)
    return low


@alternative("cost_threshold")
def guarded_denominator(loss):
    false_alarm, miss = loss[0, 1] - loss[0, 0], loss[1, 0] - loss[1, 1]
    return false_alarm / (false_alarm + miss + 1e-12)


@alternative("classify_or_reject")
def rejection_as_the_first_action(posterior, reject_cost, error_cost):
    classes = posterior.shape[1]
    loss = np.column_stack([np.full(classes, reject_cost), error_cost * (1 - np.eye(classes))])
    return notebook.bayes_action(posterior, loss) - 1


@alternative("classify_or_reject")
def risks_compared_in_a_loop(posterior, reject_cost, error_cost):
    return [row.index(max(row)) if (1 - max(row)) * error_cost < reject_cost else -1 for row in posterior.tolist()]


@alternative("confusion_matrix")
def product_of_indicators(y_true, y_pred, num_classes):
    return np.eye(num_classes)[y_true].T @ np.eye(num_classes)[y_pred]


@alternative("confusion_matrix")
def counter_of_pairs(y_true, y_pred, num_classes):
    pairs = Counter(zip(y_true, y_pred))
    return [[pairs[i, j] for j in range(num_classes)] for i in range(num_classes)]


@alternative("accuracy")
def trace_of_the_confusion_matrix(y_true, y_pred):
    return np.trace(notebook.confusion_matrix(y_true, y_pred, max(*y_true, *y_pred) + 1)) / len(y_true)


@alternative("f_beta")
def harmonic_mean(y_true, y_pred, beta):
    if not np.any(y_true & y_pred):
        return 0
    precision, recall = y_true[y_pred == 1].mean(), y_pred[y_true == 1].mean()
    return (1 + beta**2) / (1 / precision + beta**2 / recall)


@alternative("roc_curve")
def sort_and_accumulate(y_true, scores):
    order = np.argsort(-scores)
    last_of_its_score = np.append(np.diff(scores[order]) != 0, True)
    fp, tp = (np.append(0, np.cumsum(y_true[order] == label)[last_of_its_score]) for label in (0, 1))
    return fp / fp[-1], tp / tp[-1]


@alternative("roc_curve")
def confusion_matrix_at_each_threshold(y_true, scores):
    fpr, tpr = [0], [0]
    for threshold in sorted(set(scores), reverse=True):
        (tn, fp), (fn, tp) = notebook.confusion_matrix(y_true, (scores >= threshold).astype(int), 2)
        fpr.append(fp / (fp + tn))
        tpr.append(tp / (tp + fn))
    return [fpr, tpr]


@alternative("roc_curve")
def first_threshold_above_the_highest(y_true, scores):
    flagged = scores >= np.append(scores.max() + 1, np.unique(scores)[::-1])[:, None]
    return flagged[:, y_true == 0].mean(axis=1), flagged[:, y_true == 1].mean(axis=1)


@alternative("roc_auc")
def trapezoids(y_true, scores):
    fpr, tpr = notebook.roc_curve(y_true, scores)
    return sum((fpr[i] - fpr[i - 1]) * (tpr[i] + tpr[i - 1]) / 2 for i in range(1, len(fpr)))


@alternative("roc_auc")
def shared_ranks(y_true, scores):
    _, group, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(sizes) - (sizes - 1) / 2)[group]
    positives = y_true.sum()
    return (ranks @ y_true - positives * (positives + 1) / 2) / (positives * (len(y_true) - positives))


@alternative("precision_recall_curve")
def groups_of_equal_scores(y_true, scores):
    flagged, precision, recall = [], [], []
    for _, group in groupby(sorted(zip(scores, y_true), reverse=True), key=lambda pair: pair[0]):
        flagged += [label for _, label in group]
        precision.append(sum(flagged) / len(flagged))
        recall.append(sum(flagged) / sum(y_true))
    return precision, recall

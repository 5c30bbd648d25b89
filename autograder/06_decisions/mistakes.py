import numpy as np

from chalkgrad.catalogue import mistake, notebook


@mistake("expected_loss", "You add up the costs with no weights. Each counts as often as it is paid, which is p(x, y).")
def no_weights(joint, loss, actions):
    return loss[:, actions].sum()


@mistake("expected_loss", "You weight by p(y|x), which makes a rare x count as much as a common one. Use p(x, y).")
def weighted_by_the_posterior(joint, loss, actions):
    return np.sum(joint / joint.sum(axis=1, keepdims=True) * loss[:, actions].T)


@mistake("expected_loss", "The weights already sum to 1, so the weighted sum is the mean. Do not divide again.")
def averaged_twice(joint, loss, actions):
    return np.mean(np.sum(joint * loss[:, actions].T, axis=1))


@mistake("expected_loss", "You read the loss as [action, state]. The states are its rows.")
def actions_in_rows(joint, loss, actions):
    return np.sum(joint * loss[actions])


@mistake("expected_loss", "This is the loss of the best rule. Use the actions that you are given.")
def given_rule_ignored(joint, loss, actions):
    return (joint @ loss).min(axis=1).sum()


@mistake(
    "expected_loss",
    "You drop the sign. A negative cost is a gain, so the expected loss can be negative too.",
    edge="costs may be negative",
)
def sign_dropped(joint, loss, actions):
    return abs(np.sum(joint * loss[:, actions].T))


@mistake("posterior_risk", "You read the loss as [action, state]. The states are its rows.")
def loss_transposed(posterior, loss):
    return posterior @ loss.T


@mistake("posterior_risk", "Your risks ignore the posterior. Weight each cost by the probability of its state.")
def unweighted_costs(posterior, loss):
    return np.tile(loss.sum(axis=0), (len(posterior), 1))


@mistake("posterior_risk", "The probabilities already sum to 1, so do not divide by the number of states.")
def mean_over_states(posterior, loss):
    return posterior @ loss / len(loss)


@mistake("posterior_risk", "You skip the state y = a. The right action can have a cost too.")
def diagonal_skipped(posterior, loss):
    return posterior @ (loss * (1 - np.eye(*loss.shape)))


@mistake(
    "posterior_risk",
    "You give one column for each state. There is one for each action, and A need not be K.",
    edge="A need not equal K",
)
def one_action_for_each_state(posterior, loss):
    return np.column_stack([posterior @ loss[:, a] for a in range(len(loss))])


@mistake(
    "posterior_risk",
    "With integer costs your risks lose their fractions. Collect them in an array of floats.",
    edge="an integer",
)
def risks_in_the_type_of_the_loss(posterior, loss):
    return (posterior @ loss).astype(loss.dtype)


@mistake("bayes_action", "You take the action of most risk. A utility is maximised, but a loss is minimised.")
def greatest_risk(posterior, loss):
    return (posterior @ loss).argmax(axis=1)


@mistake(
    "bayes_action", "This is the most probable class. It is the best action for zero-one loss, but not for every loss."
)
def most_probable_class(posterior, loss):
    return posterior.argmax(axis=1)


@mistake("bayes_action", "You act as if the most probable state were certain. Every state adds to the risk.")
def best_in_the_likeliest_state(posterior, loss):
    return loss[posterior.argmax(axis=1)].argmin(axis=1)


@mistake(
    "bayes_action",
    "Your ties go to the highest index. Keep the first action of least risk.",
    edge="Ties go to the lowest index",
)
def last_of_tied_actions(posterior, loss):
    return loss.shape[1] - 1 - (posterior @ loss)[:, ::-1].argmin(axis=1)


@mistake("bayes_action", "You round the risks, so small ones all look tied. Compare them as they are.", edge="tiny")
def risks_rounded(posterior, loss):
    return (posterior @ loss).round(4).argmin(axis=1)


@mistake("bayes_action", "You return the least risk itself. Return the action that has it.")
def risk_for_action(posterior, loss):
    return (posterior @ loss).min(axis=1)


@mistake(
    "bayes_action", "Your two-class rule is backwards. Dividing by a negative cost difference flips the inequality."
)
def inequality_not_flipped(posterior, loss):
    if loss.shape != (2, 2):
        return (posterior @ loss).argmin(axis=1)
    ratio = (loss[0, 0] - loss[0, 1]) / (loss[1, 1] - loss[1, 0])
    return (posterior[:, 1] < ratio * posterior[:, 0]).astype(int)


@mistake(
    "bayes_action",
    "The actions are right, but they are floats, which cannot index an array. Return integers.",
    edge="integers and not floats",
)
def actions_as_floats(posterior, loss):
    return (posterior @ loss).argmin(axis=1).astype(float)


@mistake(
    "cost_threshold",
    "This is 1 minus the threshold: a dearer miss should lower it. Check which error is which, and that you flipped "
    "the inequality when you divided by a negative cost difference.",
)
def threshold_of_the_other_class(loss):
    false_alarm, miss = loss[0, 1] - loss[0, 0], loss[1, 0] - loss[1, 1]
    return miss / (false_alarm + miss)


@mistake(
    "cost_threshold",
    "You assume that the right actions are free. What counts is how much more an error costs.",
    edge="the diagonal need not be 0",
)
def diagonal_ignored(loss):
    return loss[0, 1] / (loss[0, 1] + loss[1, 0])


@mistake("cost_threshold", "This is the threshold on the odds p / (1 - p). Solve for p itself.")
def threshold_on_the_odds(loss):
    return (loss[0, 1] - loss[0, 0]) / (loss[1, 0] - loss[1, 1])


@mistake("cost_threshold", "You subtract within a column. Compare the two actions in the same state, which is a row.")
def differences_down_columns(loss):
    false_alarm, miss = loss[0, 1] - loss[1, 1], loss[1, 0] - loss[0, 0]
    return false_alarm / (false_alarm + miss)


@mistake("cost_threshold", "Your threshold is negative. One cost difference is reversed: check the sign of each.")
def one_sign_lost(loss):
    return (loss[0, 0] - loss[0, 1]) / (loss[0, 1] - loss[0, 0] + loss[1, 0] - loss[1, 1])


@mistake("cost_threshold", "You read the loss as [action, state]. The states are its rows, so loss[1, 0] is a miss.")
def states_in_columns(loss):
    false_alarm, miss = loss[1, 0] - loss[0, 0], loss[0, 1] - loss[1, 1]
    return false_alarm / (false_alarm + miss)


@mistake(
    "cost_threshold",
    "You drop the signs of the costs. A negative cost is a gain, and moves the threshold.",
    edge="may be negative",
)
def sizes_of_the_costs(loss):
    (right_0, false_alarm), (miss, right_1) = np.abs(loss)
    return (false_alarm - right_0) / (false_alarm - right_0 + miss - right_1)


@mistake(
    "classify_or_reject",
    "You accept a probability that equals the threshold. It has to exceed it.",
    edge="equal to the threshold",
)
def threshold_included(posterior, reject_cost, error_cost):
    return np.where(posterior.max(axis=1) >= 1 - reject_cost / error_cost, posterior.argmax(axis=1), -1)


@mistake("classify_or_reject", "The ratio of the costs bounds the chance of an error, not the chance of being right.")
def ratio_as_threshold(posterior, reject_cost, error_cost):
    return np.where(posterior.max(axis=1) > reject_cost / error_cost, posterior.argmax(axis=1), -1)


@mistake("classify_or_reject", "You assume that an error costs 1. The threshold depends on the ratio of the two costs.")
def error_cost_ignored(posterior, reject_cost, error_cost):
    return np.where(posterior.max(axis=1) > 1 - reject_cost, posterior.argmax(axis=1), -1)


@mistake(
    "classify_or_reject",
    "Several classes can clear a low threshold. Take the most probable, and not the first.",
    edge="may exceed error_cost",
)
def first_class_above(posterior, reject_cost, error_cost):
    above = posterior > 1 - reject_cost / error_cost
    return np.where(above.any(axis=1), above.argmax(axis=1), -1)


@mistake("classify_or_reject", "You mark a rejection with K, as if it were one more class. Mark it with -1.")
def rejection_as_a_class(posterior, reject_cost, error_cost):
    return np.where(posterior.max(axis=1) > 1 - reject_cost / error_cost, posterior.argmax(axis=1), posterior.shape[1])


def tally(rows, columns, size):
    return np.bincount(rows * size + columns, minlength=size**2).reshape(size, size)


@mistake("confusion_matrix", "Your matrix is transposed. The truth goes in the rows.")
def predictions_in_rows(y_true, y_pred, num_classes):
    return tally(y_pred, y_true, num_classes)


@mistake("confusion_matrix", "With arrays as indices, += 1 counts a repeated pair only once. Count every example.")
def repeated_pairs_lost(y_true, y_pred, num_classes):
    counts = np.zeros((num_classes, num_classes), dtype=int)
    counts[y_true, y_pred] += 1
    return counts


@mistake(
    "confusion_matrix",
    "You size the matrix by the largest label, but the last class may be absent. Use num_classes.",
    edge="may be absent",
)
def size_from_the_labels(y_true, y_pred, num_classes):
    return tally(y_true, y_pred, max(y_true.max(), y_pred.max()) + 1)


@mistake(
    "confusion_matrix",
    "You keep only the classes that occur. An absent class has a row and a column of zeros.",
    edge="may be absent",
)
def absent_classes_dropped(y_true, y_pred, num_classes):
    present = np.union1d(y_true, y_pred)
    return tally(y_true, y_pred, num_classes)[np.ix_(present, present)]


@mistake("confusion_matrix", "Your counts wrap round at 256. Count in ordinary integers.", edge="in the hundreds")
def counts_in_one_byte(y_true, y_pred, num_classes):
    return tally(y_true, y_pred, num_classes).astype(np.uint8)


@mistake(
    "confusion_matrix",
    "You size the matrix by how many classes occur, so a label can fall outside it. Use num_classes.",
    edge="may be absent",
)
def size_from_the_classes_seen(y_true, y_pred, num_classes):
    size = len(np.union1d(y_true, y_pred))
    counts = np.zeros((size, size), dtype=int)
    np.add.at(counts, (y_true, y_pred), 1)
    return counts


@mistake(
    "accuracy",
    "You take the number of classes from y_true. A predicted class may be absent from it.",
    edge="may be absent",
)
def classes_from_the_truth(y_true, y_pred):
    return np.trace(notebook.confusion_matrix(y_true, y_pred, y_true.max() + 1)) / len(y_true)


@mistake("accuracy", "You divide by the number of negatives. Accuracy is a share of all the examples.")
def over_the_negatives(y_true, y_pred):
    return np.sum(y_true == y_pred) / np.sum(y_true == 0)


@mistake("accuracy", "This is the error rate. Count the examples that are right.")
def error_rate(y_true, y_pred):
    return np.mean(y_true != y_pred)


@mistake(
    "accuracy", "You count only classes 0 and 1 as right. There may be more classes.", edge="any number of classes"
)
def two_classes_only(y_true, y_pred):
    return np.mean((y_true == y_pred) & (y_true < 2))


@mistake("accuracy", "You average over the classes, which is balanced accuracy. Give each example the same weight.")
def mean_of_the_recalls(y_true, y_pred):
    return np.mean([np.mean(y_pred[y_true == k] == k) for k in np.unique(y_true)])


def weighted_f(y_true, y_pred, weight):
    tp = y_true @ y_pred
    return (1 + weight) * tp / (weight * y_true.sum() + y_pred.sum()) if tp else 0.0


@mistake("f_beta", "Precision and recall have changed places. A beta above 1 should punish false negatives more.")
def beta_favours_precision(y_true, y_pred, beta):
    return weighted_f(y_pred, y_true, beta**2)


@mistake("f_beta", "You weight by beta. The weight is its square.")
def beta_not_squared(y_true, y_pred, beta):
    return weighted_f(y_true, y_pred, beta)


@mistake("f_beta", "This is F1, whatever beta is. Weight recall by beta squared.")
def always_f1(y_true, y_pred, beta):
    return weighted_f(y_true, y_pred, 1)


@mistake("f_beta", "With no true positive you divide 0 by 0. The score is 0 there.", edge="no true positive")
def zero_over_zero(y_true, y_pred, beta):
    precision, recall = y_true @ y_pred / y_pred.sum(), y_true @ y_pred / y_true.sum()
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall)


@mistake(
    "f_beta",
    "Your denominator is 0 when neither array holds a 1. The score is 0 there too.",
    edge="neither array holds a 1",
)
def no_positives_at_all(y_true, y_pred, beta):
    return (1 + beta**2) * (y_true @ y_pred) / (beta**2 * y_true.sum() + y_pred.sum())


def rates_at(y_true, scores, thresholds):
    flagged = scores >= thresholds[:, None]
    return flagged[:, y_true == 0].mean(axis=1), flagged[:, y_true == 1].mean(axis=1)


def rates_in_order(y):
    return np.append(0, np.cumsum(1 - y)) / np.sum(1 - y), np.append(0, np.cumsum(y)) / y.sum()


def area(fpr, tpr):
    return np.diff(fpr) @ (tpr[1:] + tpr[:-1]) / 2


@mistake(
    "roc_curve",
    "You make a point for each example. No threshold separates equal scores, so they make one step together.",
    edge="may be tied",
)
def ties_by_input_order(y_true, scores):
    return rates_in_order(y_true[np.argsort(-scores, kind="stable")])


@mistake(
    "roc_curve", "A fixed grid of thresholds misses scores outside it or close together. Use the scores themselves."
)
def grid_of_thresholds(y_true, scores):
    return rates_at(y_true, scores, np.linspace(1, 0, 101))


@mistake("roc_curve", "Your curve lacks its first point, (0, 0), at which nothing is flagged.")
def origin_missing(y_true, scores):
    return rates_at(y_true, scores, np.unique(scores)[::-1])


@mistake("roc_curve", "Your curve never reaches (1, 1). A score that equals the threshold is predicted positive.")
def strictly_above(y_true, scores):
    return rates_at(y_true, scores, np.append(np.inf, np.nextafter(np.unique(scores)[::-1], np.inf)))


@mistake("roc_curve", "You add (1, 1) at the end, but the lowest score already gives that point.")
def last_point_twice(y_true, scores):
    return rates_at(y_true, scores, np.concatenate([[np.inf], np.unique(scores)[::-1], [-np.inf]]))


@mistake("roc_curve", "You return (tpr, fpr). The false positive rate comes first.")
def rates_swapped(y_true, scores):
    return rates_at(y_true, scores, np.append(np.inf, np.unique(scores)[::-1]))[::-1]


@mistake("roc_curve", "You divide by the number of all examples. Each rate is a share of one class.")
def rates_over_all_examples(y_true, scores):
    fpr, tpr = rates_at(y_true, scores, np.append(np.inf, np.unique(scores)[::-1]))
    return fpr * (1 - y_true.mean()), tpr * y_true.mean()


def thresholds_by_differences(scores):
    falling = np.sort(scores)[::-1]
    return falling[np.diff(falling, append=0) != 0]


@mistake(
    "roc_curve",
    "You lose the last point when the lowest score is 0. Any number can be a score, so none can mark the end.",
    edge="exactly 0",
)
def roc_ends_at_zero(y_true, scores):
    return rates_at(y_true, scores, np.append(np.inf, thresholds_by_differences(scores)))


@mistake(
    "roc_auc",
    "A positive earns one half however many negatives share its score. Each tied pair counts half.",
    edge="may be tied",
)
def one_tie_for_each_positive(y_true, scores):
    negatives = scores[y_true == 0]
    return np.mean([np.sum(s > negatives) + (s in negatives) / 2 for s in scores[y_true == 1]]) / len(negatives)


@mistake("roc_auc", "You treat close scores as tied. Only equal ones are, so use no tolerance.", edge="very close")
def close_scores_tied(y_true, scores):
    positives, negatives = scores[y_true == 1, None], scores[y_true == 0]
    return np.where(np.isclose(positives, negatives), 0.5, positives > negatives).mean()


@mistake(
    "roc_auc", "A tied pair earns nothing in your area. It counts half, as under a sloping step.", edge="may be tied"
)
def ties_count_nothing(y_true, scores):
    return np.mean(scores[y_true == 1, None] > scores[y_true == 0])


@mistake(
    "roc_auc",
    "A tied pair earns full credit in your area. It counts half, as under a sloping step.",
    edge="may be tied",
)
def ties_count_fully(y_true, scores):
    return np.mean(scores[y_true == 1, None] >= scores[y_true == 0])


@mistake(
    "roc_auc",
    "Your area depends on the order in which tied examples come. A tied pair counts half.",
    edge="may be tied",
)
def area_by_input_order(y_true, scores):
    return area(*rates_in_order(y_true[np.argsort(-scores, kind="stable")]))


@mistake(
    "roc_auc",
    "Your ranks depend on the order in which tied examples come. Equal scores share their mean rank.",
    edge="may be tied",
)
def ranks_not_shared(y_true, scores):
    return area(*rates_in_order(y_true[np.argsort(scores, kind="stable")[::-1]]))


@mistake("roc_auc", "Your area never falls below one half. A model that ranks backwards should get less.")
def never_below_half(y_true, scores):
    auc = area(*notebook.roc_curve(y_true, scores))
    return max(auc, 1 - auc)


@mistake(
    "roc_auc", "This is the area above the curve. Check which class should score higher, and which rate is the height."
)
def area_above(y_true, scores):
    return 1 - area(*notebook.roc_curve(y_true, scores))


@mistake(
    "roc_auc",
    "Your area leaves out the first step, which starts at (0, 0) and slopes if the top scores are tied.",
    edge="may be tied",
)
def first_step_left_out(y_true, scores):
    return area(*rates_at(y_true, scores, np.unique(scores)[::-1]))


def precision_and_recall(y_true, scores):
    flagged = scores >= np.unique(scores)[::-1, None]
    return flagged @ y_true / flagged.sum(axis=1), flagged @ y_true / y_true.sum()


@mistake(
    "precision_recall_curve", "You flag tied examples one by one. Together they give one point.", edge="may be tied"
)
def point_for_each_example(y_true, scores):
    tp = np.cumsum(y_true[np.argsort(-scores, kind="stable")])
    return tp / np.arange(1, len(tp) + 1), tp / tp[-1]


@mistake("precision_recall_curve", "You add a point at recall 0. Precision is undefined there, so leave it out.")
def end_point_added(y_true, scores):
    precision, recall = precision_and_recall(y_true, scores)
    return np.append(1, precision), np.append(0, recall)


@mistake("precision_recall_curve", "Your thresholds rise. Start from the highest score.")
def thresholds_rising(y_true, scores):
    precision, recall = precision_and_recall(y_true, scores)
    return precision[::-1], recall[::-1]


@mistake(
    "precision_recall_curve", "Precision and recall have changed places. Precision, a share of the alarms, is first."
)
def recall_first(y_true, scores):
    return precision_and_recall(y_true, scores)[::-1]


@mistake("precision_recall_curve", "You stop when recall reaches 1. The lower scores give points too.")
def stops_at_full_recall(y_true, scores):
    precision, recall = precision_and_recall(y_true, scores)
    end = recall.argmax() + 1
    return precision[:end], recall[:end]


@mistake(
    "precision_recall_curve", "You compute precision from the two rates, which forgets the class sizes. Use counts."
)
def precision_from_rates(y_true, scores):
    fpr, tpr = rates_at(y_true, scores, np.unique(scores)[::-1])
    return tpr / (tpr + fpr), tpr


@mistake(
    "precision_recall_curve",
    "You lose the last point when the lowest score is 0. Any number can be a score, so none can mark the end.",
    edge="exactly 0",
)
def precision_recall_ends_at_zero(y_true, scores):
    flagged = scores >= thresholds_by_differences(scores)[:, None]
    return flagged @ y_true / flagged.sum(axis=1), flagged @ y_true / y_true.sum()


@mistake("reject_threshold", "You take the right class to be free. Its cost is part of the risk of naming a class.")
def right_class_taken_as_free(right_cost, reject_cost, error_cost):
    return 1 - reject_cost / error_cost


@mistake("reject_threshold", "This bounds the chance of being wrong. The threshold is on the chance of being right.")
def bound_on_the_error(right_cost, reject_cost, error_cost):
    return (reject_cost - right_cost) / (error_cost - right_cost)


@mistake("reject_threshold", "This is the threshold on the odds of being right. Solve for the probability itself.")
def bound_on_the_odds(right_cost, reject_cost, error_cost):
    return (error_cost - reject_cost) / (reject_cost - right_cost)


@mistake(
    "reject_threshold",
    "You treat right_cost as a reward. It is a cost like the others, and is negative if there is a reward.",
)
def right_cost_subtracted(right_cost, reject_cost, error_cost):
    return (error_cost - reject_cost) / (error_cost + right_cost)


@mistake(
    "reject_cost_limit",
    "Nothing is rejected at this cost, but the limit is lower. The likeliest class cannot have a probability near 0.",
)
def limit_at_an_error(error_cost, k):
    return error_cost


@mistake(
    "reject_cost_limit",
    "You weight the cost by the chance that a blind guess is right. It is paid when the guess is wrong.",
)
def chance_of_being_right(error_cost, k):
    return error_cost / k


@mistake(
    "reject_cost_limit",
    "This holds for two classes. With more, the likeliest class can have a probability below one half.",
)
def two_classes_assumed(error_cost, k):
    return error_cost / 2


@mistake(
    "reject_cost_limit", "This is the chance that a blind guess is wrong. A risk also counts what the error costs."
)
def chance_for_cost(error_cost, k):
    return 1 - 1 / k


@mistake("greatest_premium", "This is the expected loss of money. Average the logs of the wealth, and not the wealth.")
def money_averaged(wealth, loss, p):
    return p * loss


@mistake(
    "greatest_premium",
    "This is the sure wealth that is as good as the gamble. The premium is what you give up to be left with it.",
)
def sure_wealth_for_premium(wealth, loss, p):
    return wealth ** (1 - p) * (wealth - loss) ** p


@mistake("greatest_premium", "You give the loss the probability 1 - p. It happens with probability p.")
def chances_swapped(wealth, loss, p):
    return wealth - wealth**p * (wealth - loss) ** (1 - p)

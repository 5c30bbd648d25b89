import itertools

import numpy as np

from chalkgrad.catalogue import mistake, notebook


@mistake("geometric_margin", "This is the distance to the nearest example. The band extends that far on both sides.")
def half_the_width(w, b, X, y):
    return np.min(y * (X @ w + b)) / np.linalg.norm(w)


@mistake("geometric_margin", "Doubling (w, b) doubles your result, but moves nothing. Turn margins into distances.")
def not_normalised(w, b, X, y):
    return 2 * np.min(y * (X @ w + b))


@mistake("geometric_margin", "You divide by the squared norm of w. A distance needs the norm itself.")
def squared_norm(w, b, X, y):
    return 2 * np.min(y * (X @ w + b)) / (w @ w)


@mistake(
    "geometric_margin",
    "An absolute value hides which side an example is on. Let its label supply the sign.",
    edge="misclassified",
)
def unsigned_distance(w, b, X, y):
    return 2 * np.min(np.abs(X @ w + b)) / np.linalg.norm(w)


@mistake("geometric_margin", "The width is 2/||w|| only if the smallest margin is 1. Here (w, b) may have any scale.")
def canonical_scale_assumed(w, b, X, y):
    return 2 / np.linalg.norm(w)


@mistake("geometric_margin", "Your norm includes b. The bias shifts the boundary, and is no part of its normal.")
def bias_in_the_norm(w, b, X, y):
    return 2 * np.min(y * (X @ w + b)) / np.sqrt(w @ w + b**2)


def losses(m, kind, **changed):
    right = {"zero_one": 1.0 * (m < 0), "hinge": np.maximum(0, 1 - m), "exponential": np.exp(-m)}
    return (right | {"logistic": np.logaddexp(0, -m)} | changed)[kind]


@mistake("surrogate_loss", "Your hinge charges for being right. It should charge for how far the margin is short of 1.")
def hinge_of_the_margin(margins, kind):
    return losses(margins, kind, hinge=np.maximum(0, margins))


@mistake("surrogate_loss", "Your hinge bends at 0, which is the perceptron's loss. The SVM's bends at a margin of 1.")
def perceptron_loss(margins, kind):
    return losses(margins, kind, hinge=np.maximum(0, -margins))


@mistake(
    "surrogate_loss",
    "You count a margin of exactly 0 as an error. Here only a margin below 0 is one.",
    edge="exactly 0",
)
def zero_is_an_error(margins, kind):
    return losses(margins, kind, zero_one=1.0 * (margins <= 0))


@mistake("surrogate_loss", "A loss should fall as the margin grows. Check the signs in your exponents.")
def exponents_reversed(margins, kind):
    return losses(margins, kind, exponential=np.exp(margins), logistic=np.logaddexp(0, margins))


@mistake("surrogate_loss", "Your logistic loss is in bits. Some books scale it so, but here the log is natural.")
def logistic_in_bits(margins, kind):
    return losses(margins, kind, logistic=np.logaddexp(0, -margins) / np.log(2))


@mistake(
    "surrogate_loss", "Clipping the margins caps the exponential loss, which should keep growing.", edge="as low as -45"
)
def exponential_clipped(margins, kind):
    return losses(margins, kind, exponential=np.exp(-np.clip(margins, -30, 30)))


@mistake(
    "surrogate_loss",
    "You forgive a margin just below 0. Any negative margin is an error, however small.",
    edge="very close to 0",
)
def small_errors_forgiven(margins, kind):
    return losses(margins, kind, zero_one=1.0 * (margins < -1e-9))


def slack(w, b, X, y):
    return np.maximum(0, 1 - y * (X @ w + b))


@mistake(
    "primal_objective", "You average the hinge losses, which is the C/N form. With a box of [0, C] they are summed."
)
def slack_averaged(w, b, X, y, C):
    return w @ w / 2 + C * slack(w, b, X, y).mean()


@mistake("primal_objective", "Your first term is twice too large. It is half the squared norm.")
def norm_not_halved(w, b, X, y, C):
    return w @ w + C * slack(w, b, X, y).sum()


@mistake("primal_objective", "You use the norm of w where the objective has its square.")
def norm_not_squared(w, b, X, y, C):
    return np.linalg.norm(w) / 2 + C * slack(w, b, X, y).sum()


@mistake("primal_objective", "Your penalty includes the bias. The width of the band depends on w alone.")
def bias_penalised(w, b, X, y, C):
    return (w @ w + b**2) / 2 + C * slack(w, b, X, y).sum()


@mistake("primal_objective", "C is the price of slack. It multiplies the hinge losses, not the norm.")
def price_on_the_norm(w, b, X, y, C):
    return C * (w @ w) / 2 + slack(w, b, X, y).sum()


@mistake("primal_objective", "Examples beyond the band earn you a negative loss. Slack is never below 0.")
def negative_slack(w, b, X, y, C):
    return w @ w / 2 + C * np.sum(1 - y * (X @ w + b))


@mistake("primal_objective", "You charge for the margin itself. The hinge charges for how far it is short of 1.")
def margin_for_shortfall(w, b, X, y, C):
    return w @ w / 2 + C * np.maximum(0, y * (X @ w + b)).sum()


@mistake(
    "primal_objective",
    "When no example has slack you take the mean of nothing, which is NaN. A sum of nothing is 0.",
    edge="beyond the band",
)
def mean_of_no_slack(w, b, X, y, C):
    positive = slack(w, b, X, y)[slack(w, b, X, y) > 0]
    return w @ w / 2 + C * len(positive) * positive.mean()


@mistake("primal_subgradient", "The gradient of half the squared norm is w: the 2 from the square cancels the half.")
def penalty_gradient_halved(w, b, X, y, C):
    pulls = C * y * (slack(w, b, X, y) > 0)
    return w / 2 - X.T @ pulls, -pulls.sum()


@mistake("primal_subgradient", "Only your misclassified examples count. The hinge also slopes for margins from 0 to 1.")
def errors_only(w, b, X, y, C):
    pulls = C * y * (y * (X @ w + b) < 0)
    return w - X.T @ pulls, -pulls.sum()


@mistake("primal_subgradient", "The hinge falls as the margin grows, so its slope is -1, not +1.")
def slope_reversed(w, b, X, y, C):
    pulls = C * y * (slack(w, b, X, y) > 0)
    return w + X.T @ pulls, pulls.sum()


@mistake("primal_subgradient", "You average over the examples. P sums their losses, so nothing is divided by N.")
def slopes_averaged(w, b, X, y, C):
    pulls = C * y * (slack(w, b, X, y) > 0) / len(y)
    return w - X.T @ pulls, -pulls.sum()


@mistake("primal_subgradient", "Your db lacks the factor C. It multiplies the hinge losses in both derivatives.")
def price_missing_from_db(w, b, X, y, C):
    pulls = y * (slack(w, b, X, y) > 0)
    return w - C * X.T @ pulls, -pulls.sum()


@mistake(
    "primal_subgradient",
    "At a kink you use one slope for dw and another for db. Use the same one in both.",
    edge="exactly 1",
)
def two_slopes_at_a_kink(w, b, X, y, C):
    margins = y * (X @ w + b)
    return w - C * X.T @ (y * (margins < 1)), -C * y[margins <= 1].sum()


@mistake(
    "primal_subgradient", "Your slope at a kink is 0 / 0. Choose it by comparing the margin with 1.", edge="exactly 1"
)
def slope_as_a_ratio(w, b, X, y, C):
    pulls = C * y * slack(w, b, X, y) / (1 - y * (X @ w + b))
    return w - X.T @ pulls, -pulls.sum()


@mistake(
    "primal_subgradient",
    "You treat margins near 1 as kinks. Only at exactly 1 is there a choice of slope.",
    edge="very close to 1",
)
def kink_too_wide(w, b, X, y, C):
    pulls = C * y * (slack(w, b, X, y) > 1e-3)
    return w - X.T @ pulls, -pulls.sum()


@mistake(
    "dual_objective",
    "You clip alpha at 0. Evaluate D at the alpha that you are given, feasible or not.",
    edge="whether or not alpha is feasible",
)
def alpha_clipped(alpha, K, y):
    alpha = np.maximum(alpha, 0)
    return alpha.sum() - (alpha * y) @ K @ (alpha * y) / 2


@mistake("dual_objective", "This is -D, the form that a minimiser would take. Return the value to be maximised.")
def dual_negated(alpha, K, y):
    return (alpha * y) @ K @ (alpha * y) / 2 - alpha.sum()


@mistake("dual_objective", "K holds only inner products. The double sum needs both labels too.")
def labels_left_out(alpha, K, y):
    return alpha.sum() - alpha @ K @ alpha / 2


@mistake("dual_objective", "The double sum counts every pair (i, j), and is then halved.")
def double_sum_not_halved(alpha, K, y):
    return alpha.sum() - (alpha * y) @ K @ (alpha * y)


@mistake("dual_objective", "The first sum has no labels. With them it is the equality constraint, 0 when feasible.")
def labels_in_the_first_sum(alpha, K, y):
    return alpha @ y - (alpha * y) @ K @ (alpha * y) / 2


def room(alpha, y, C, i, j):
    """The least and the greatest step for this pair."""
    ends_i, ends_j = (
        sorted(y[i] * (end - alpha[i]) for end in (0, C)),
        sorted(y[j] * (alpha[j] - end) for end in (0, C)),
    )
    return max(ends_i[0], ends_j[0]), min(ends_i[1], ends_j[1])


def sweep(K, y, C, step, sweeps):
    alpha = np.zeros(len(y))
    for _ in range(sweeps):
        for i, j in itertools.combinations(range(len(y)), 2):
            slope = y[i] - y[j] - (K[i] - K[j]) @ (alpha * y)
            t = step(slope, K[i, i] + K[j, j] - 2 * K[i, j], *room(alpha, y, C, i, j))
            alpha[i], alpha[j] = alpha[i] + y[i] * t, alpha[j] - y[j] * t
    return alpha


def smo(K, y, C, length, steps=3000):
    """`length` is given the slope and curvature of the steepest pair, and the room that each entry has."""
    alpha = np.zeros(len(y))
    for _ in range(steps):
        s, up = y - K @ (alpha * y), np.where(y == 1, C - alpha, alpha)
        down = np.where(y == 1, alpha, C - alpha)
        i, j = np.argmax(np.where(up > 1e-12, s, -np.inf)), np.argmin(np.where(down > 1e-12, s, np.inf))
        if s[i] - s[j] < 1e-6:
            break
        t = length(s[i] - s[j], K[i, i] + K[j, j] - 2 * K[i, j], up[i], down[j])
        alpha[i], alpha[j] = np.clip([alpha[i] + y[i] * t, alpha[j] - y[j] * t], 0, C)
    return alpha


def best_step(slope, curvature, *limits):
    return min([slope / max(curvature, 1e-12), *limits])


@mistake(
    "solve_dual",
    "You keep alpha in the box, but ignore sum alpha_i y_i = 0. That solves an SVM with no bias.",
    rtol=1e-2,
)
def equality_ignored(K, y, C):
    alpha, Q = np.zeros(len(y)), K * np.outer(y, y)
    for i in list(range(len(y))) * 100:
        alpha[i] = min(max(alpha[i] + (1 - Q[i] @ alpha) / Q[i, i], 0), C)
    return alpha


@mistake(
    "solve_dual", "Your box is [0, C/N], which belongs to a primal that averages the slack. Ours sums it.", rtol=1e-2
)
def box_of_the_averaged_form(K, y, C):
    return smo(K, y, C / len(y), best_step)


@mistake("solve_dual", "You return alpha_i y_i. The multipliers themselves are never negative.", rtol=1e-2)
def signed_multipliers(K, y, C):
    return y * smo(K, y, C, best_step)


@mistake("solve_dual", "Clipping the two entries separately breaks sum alpha_i y_i = 0. Shorten the step they share.")
def clipped_separately(K, y, C):
    return smo(K, y, C, lambda slope, curvature, *_: best_step(slope, curvature))


@mistake(
    "solve_dual",
    "You make no move when the curvature is 0. D is then a line, which may still rise: follow it to the box.",
    rtol=1e-2,
    edge="repeated",
)
def flat_pairs_skipped(K, y, C):
    return smo(K, y, C, lambda slope, curvature, *limits: best_step(slope, curvature, *limits) if curvature > 0 else 0)


@mistake("solve_dual", "A repeated example makes your step 0 / 0. Treat zero curvature before you divide.", rtol=1e-2)
def zero_curvature_unguarded(K, y, C):
    return sweep(K, y, C, lambda slope, curvature, low, high: min(max(slope / curvature, low), high), sweeps=15)


@mistake(
    "solve_dual",
    "You stop after a fixed number of steps, and a large C needs more. Stop when no pair can help.",
    edge="C <= 10",
)
def too_few_steps(K, y, C):
    return smo(K, y, C, best_step, steps=100)


@mistake("solve_dual", "One sweep is not enough, since each move changes the best step for the other pairs. Repeat.")
def single_sweep(K, y, C):
    return sweep(K, y, C, lambda slope, curvature, low, high: max(best_step(slope, curvature, high), low), sweeps=1)


@mistake(
    "solve_dual",
    "Your alpha never leaves 0. Check each step's limits: from 0, only a pair with opposite labels has room to move.",
)
def limits_swapped(K, y, C):
    alpha = np.zeros(len(y))
    for i, j in itertools.combinations(range(len(y)), 2):
        total, difference = alpha[i] + alpha[j], alpha[j] - alpha[i]
        low, high = (total - C, total) if y[i] != y[j] else (difference, C + difference)
        slope = y[i] - y[j] - (K[i] - K[j]) @ (alpha * y)
        wanted = alpha[j] - y[j] * best_step(slope, K[i, i] + K[j, j] - 2 * K[i, j])
        change = np.clip(wanted, max(low, 0), min(high, C)) - alpha[j]
        alpha[i], alpha[j] = alpha[i] - y[i] * y[j] * change, alpha[j] + change
    return alpha


def from_the_inside(alpha, X, y, C, otherwise):
    w = X.T @ (alpha * y)
    kinks, inside = y - X @ w, (alpha > 0) & (alpha < C)
    return w, kinks[inside].mean() if inside.any() else otherwise(kinks)


@mistake("recover_primal", "Your w adds up the examples of both classes alike. Each needs the sign of its label.")
def labels_missing_from_w(alpha, X, y, C):
    w, inside = X.T @ alpha, (alpha > 0) & (alpha < C)
    return w, np.mean((y - X @ w)[inside])


@mistake(
    "recover_primal", "You take b from every support vector, but those with alpha = C need not have a margin of 1."
)
def all_support_vectors(alpha, X, y, C):
    w = X.T @ (alpha * y)
    return w, np.mean((y - X @ w)[alpha > 0])


@mistake(
    "recover_primal",
    "With no alpha strictly inside the box, you average nothing. The inequalities still bound b.",
    edge="there may be none",
)
def mean_of_nothing(alpha, X, y, C):
    return from_the_inside(alpha, X, y, C, lambda kinks: np.nan)


@mistake(
    "recover_primal",
    "With no alpha strictly inside the box, b = 0 need not be optimal. Each example bounds b.",
    edge="there may be none",
)
def zero_as_fallback(alpha, X, y, C):
    return from_the_inside(alpha, X, y, C, lambda kinks: 0.0)


@mistake(
    "recover_primal",
    "With no alpha strictly inside the box, you average over the support vectors. They give bounds on b, not values.",
    edge="there may be none",
)
def mean_as_fallback(alpha, X, y, C):
    return from_the_inside(alpha, X, y, C, lambda kinks: kinks[alpha > 0].mean())


@mistake(
    "recover_primal",
    "You bound b by the support vectors only. The examples with alpha = 0 bound it too.",
    edge="there may be none",
)
def bounds_from_support_vectors(alpha, X, y, C):
    return from_the_inside(alpha, X, y, C, lambda kinks: np.median(kinks[alpha > 0]))


@mistake("recover_primal", "Midway between the classes' extreme examples is the hard-margin rule. Slack breaks it.")
def hard_margin_midpoint(alpha, X, y, C):
    w = X.T @ (alpha * y)
    return w, -((X @ w)[y == 1].min() + (X @ w)[y == -1].max()) / 2


@mistake("duality_gap", "The dual is the lower bound, so it is the one to subtract.")
def gap_reversed(alpha, w, b, X, y, C):
    return notebook.dual_objective(alpha, X @ X.T, y) - notebook.primal_objective(w, b, X, y, C)


@mistake("duality_gap", "You replace w by the one that alpha gives. Evaluate the primal at the w that was passed in.")
def weights_recomputed(alpha, w, b, X, y, C):
    return notebook.primal_objective(X.T @ (alpha * y), b, X, y, C) - notebook.dual_objective(alpha, X @ X.T, y)


@mistake("duality_gap", "The dual's double sum is ||w||^2 only if w comes from alpha. Compute D from alpha alone.")
def dual_from_the_given_weights(alpha, w, b, X, y, C):
    return notebook.primal_objective(w, b, X, y, C) - (alpha.sum() - w @ w / 2)


@mistake(
    "duality_gap", "Your primal prices slack at C/N, while alpha's box is [0, C]. Both must use the same constant."
)
def two_different_prices(alpha, w, b, X, y, C):
    return notebook.primal_objective(w, b, X, y, C / len(y)) - notebook.dual_objective(alpha, X @ X.T, y)


@mistake(
    "duality_gap",
    "squeeze turns one feature into a vector, whose X @ X.T is one number. Keep both axes of X.",
    edge="one feature",
)
def examples_squeezed(alpha, w, b, X, y, C):
    examples = np.squeeze(X)
    return notebook.primal_objective(w, b, X, y, C) - notebook.dual_objective(alpha, examples @ examples.T, y)


@mistake("lagrangian_minimum", "w also appears in the margins. Substitute it there too, and combine the two terms.")
def margin_term_dropped(alpha, X, y):
    return np.sum(alpha) + np.sum((X.T @ (alpha * y)) ** 2) / 2


@mistake(
    "lagrangian_minimum", "This is the multipliers' term alone. The Lagrangian also holds half the squared norm of w."
)
def norm_term_dropped(alpha, X, y):
    return np.sum(alpha) - np.sum((X.T @ (alpha * y)) ** 2)


@mistake("lagrangian_minimum", "Each constraint asks for a margin of 1. That 1 leaves a term that has no w in it.")
def required_margin_dropped(alpha, X, y):
    return -np.sum((X.T @ (alpha * y)) ** 2) / 2


@mistake("lagrangian_minimum", "This is the negative of the minimum. Check the sign in front of the multipliers.")
def lagrangian_negated(alpha, X, y):
    return np.sum((X.T @ (alpha * y)) ** 2) / 2 - np.sum(alpha)


@mistake(
    "two_point_alpha",
    "The linear term of D adds up both multipliers, and the quadratic term is halved. One of those 2s is lost.",
)
def one_multiplier_summed(d):
    return 1 / d**2


@mistake("two_point_alpha", "This is the sum of the two multipliers. Each example has half of it.")
def both_multipliers_together(d):
    return 4 / d**2


@mistake(
    "two_point_alpha",
    "This is the length of w. w is the multiplier times the difference of the examples, which has a length too.",
)
def length_of_the_weights(d):
    return 2 / d


@mistake(
    "risks_at_the_optimum", "Your w is half what it should be. Both examples have a hinge loss, and both pull on w."
)
def one_example_pulls(a, C):
    return np.array([(C * a) ** 2 / 2, 2 * (1 - C * a**2)])


@mistake("risks_at_the_optimum", "Your second entry includes the factor C. Give the sum of the hinge losses alone.")
def empirical_risk_priced(a, C):
    return np.array([2 * (C * a) ** 2, 2 * C * (1 - 2 * C * a**2)])


@mistake("risks_at_the_optimum", "Your second entry is the hinge loss of one example. There are two.")
def one_hinge_counted(a, C):
    return np.array([2 * (C * a) ** 2, 1 - 2 * C * a**2])

import numpy as np

from chalkgrad.catalogue import mistake, notebook


@mistake("ridge", "You add lam to every entry of the matrix. The term lam * w adds it to the diagonal only.")
def penalty_everywhere(Phi, t, lam):
    return np.linalg.solve(Phi.T @ Phi + lam, Phi.T @ t)


@mistake("ridge", "Your identity has a row for each example. It multiplies w, so it needs one for each weight.")
def identity_sized_by_examples(Phi, t, lam):
    return np.linalg.solve(Phi.T @ Phi + lam * np.eye(len(Phi)), Phi.T @ t)


@mistake(
    "ridge",
    "Your penalty is half as strong as it should be. The 1/2 in lam/2 cancels when you differentiate the square.",
)
def penalty_halved(Phi, t, lam):
    return np.linalg.solve(Phi.T @ Phi + lam / 2 * np.eye(Phi.shape[1]), Phi.T @ t)


@mistake("ridge", "Your penalty is twice too strong. Both terms of the error have a factor of 1/2.")
def penalty_doubled(Phi, t, lam):
    return np.linalg.solve(Phi.T @ Phi + 2 * lam * np.eye(Phi.shape[1]), Phi.T @ t)


@mistake(
    "ridge",
    "This minimises the mean squared error plus the penalty, which makes lam N times too strong. The error is a sum.",
)
def penalty_against_the_mean(Phi, t, lam):
    return np.linalg.solve(Phi.T @ Phi + len(t) * lam * np.eye(Phi.shape[1]), Phi.T @ t)


@mistake(
    "ridge",
    "Your penalty has the strength lam squared. If you stack extra rows under Phi, remember that they get squared.",
)
def penalty_squared(Phi, t, lam):
    return np.linalg.solve(Phi.T @ Phi + lam**2 * np.eye(Phi.shape[1]), Phi.T @ t)


@mistake("ridge", "You subtract the penalty, which rewards large weights. Check its sign.")
def penalty_subtracted(Phi, t, lam):
    return np.linalg.solve(Phi.T @ Phi - lam * np.eye(Phi.shape[1]), Phi.T @ t)


@mistake("ridge", "You leave the first weight unpenalised, as if it were an intercept. Here every weight is penalised.")
def first_weight_spared(Phi, t, lam):
    return np.linalg.solve(Phi.T @ Phi + lam * np.diag(np.arange(Phi.shape[1]) > 0), Phi.T @ t)


@mistake(
    "ridge", "On an array, ** -1 and 1 / A invert each entry, which is not the matrix inverse. Solve the linear system."
)
def elementwise_inverse(Phi, t, lam):
    return (Phi.T @ Phi + lam * np.eye(Phi.shape[1])) ** -1 @ Phi.T @ t


@mistake("ridge", "These are the least-squares weights. Your answer does not depend on lam.")
def penalty_ignored(Phi, t, lam):
    return np.linalg.lstsq(Phi, t, rcond=None)[0]


@mistake(
    "ridge",
    "You spare the weight of a constant column, as if it were an intercept. Here it is penalised too.",
    edge="a column of ones",
)
def constant_column_spared(Phi, t, lam):
    return np.linalg.solve(Phi.T @ Phi + lam * np.diag(np.ptp(Phi, axis=0) > 0), Phi.T @ t)


@mistake("l0_norm", "You count the zeros. The L0 norm counts the entries that are in use.")
def counts_zeros(w, tol=0.0):
    return np.sum(np.abs(w) <= tol)


@mistake("l0_norm", "You miss the negative entries. Compare each entry's size with tol.")
def negatives_missed(w, tol=0.0):
    return np.sum(w > tol)


@mistake(
    "l0_norm", "You count entries whose size equals tol, so by default even zeros count. The comparison is strict."
)
def equal_to_tol_counted(w, tol=0.0):
    return np.sum(np.abs(w) >= tol)


@mistake("l0_norm", "You count every non-zero entry, whatever tol is.")
def tol_ignored(w, tol=0.0):
    return np.count_nonzero(w)


@mistake("l0_norm", "You add up the sizes, which is the L1 norm. The L0 norm only counts.")
def sizes_added(w, tol=0.0):
    return np.sum(np.abs(w[np.abs(w) > tol]))


@mistake(
    "l0_norm",
    "You treat tiny entries as 0, as np.isclose does. Only tol decides what is too small.",
    edge="however small",
)
def hidden_tolerance(w, tol=0.0):
    return np.sum((np.abs(w) > tol) & ~np.isclose(w, 0))


@mistake(
    "soft_threshold",
    "You leave large entries as they are, which is the hard threshold. The penalty pulls on those too.",
)
def hard_threshold(z, gamma):
    return np.where(np.abs(z) > gamma, z, 0)


@mistake("soft_threshold", "Negative entries come out positive. Shrinking changes an entry's size, never its sign.")
def sign_lost(z, gamma):
    return np.maximum(np.abs(z) - gamma, 0)


@mistake(
    "soft_threshold", "You set every negative entry to 0. Those below -gamma should shrink as the positive ones do."
)
def negatives_zeroed(z, gamma):
    return np.maximum(z - gamma, 0)


@mistake(
    "soft_threshold", "Small entries cross to the other side of 0. The penalty can pull them to 0, but no further."
)
def overshoots_zero(z, gamma):
    return z - gamma * np.sign(z)


@mistake("soft_threshold", "You subtract gamma from negative entries too, which moves them away from 0.")
def negatives_pushed_out(z, gamma):
    return np.where(np.abs(z) > gamma, z - gamma, 0)


@mistake("soft_threshold", "Your threshold is gamma/2. The square in this problem already has its factor of 1/2.")
def threshold_halved(z, gamma):
    return np.sign(z) * np.maximum(np.abs(z) - gamma / 2, 0)


@mistake(
    "soft_threshold",
    "`if` and Python's own max and min need one truth value, and an array has many. Use numpy's elementwise functions.",
)
def numbers_only(z, gamma):
    if abs(z) <= gamma:
        return 0.0
    return z - gamma if z > 0 else z + gamma


@mistake(
    "soft_threshold",
    "You loop over z, which may also be a matrix or a single number. numpy's elementwise functions handle every shape.",
    edge="a plain number",
)
def arrays_only(z, gamma):
    return np.array([np.sign(value) * max(abs(value) - gamma, 0) for value in z])


@mistake("soft_threshold", "You write into the caller's array. Make a new one.")
def thresholds_in_place(z, gamma):
    z = np.asarray(z)
    z -= np.clip(z, -gamma, gamma)
    return z


@mistake(
    "soft_threshold",
    "Your result takes its type from z, so an integer z loses the fraction. Make it a float.",
    edge="an integer",
)
def integer_result(z, gamma):
    return shrink(z, gamma).astype(np.asarray(z).dtype)


@mistake(
    "soft_threshold", "You find the sign by dividing z by its size, which is 0/0 at z = 0.", edge="An entry may be 0"
)
def sign_by_division(z, gamma):
    return z / np.abs(z) * np.maximum(np.abs(z) - gamma, 0)


def descend(Phi, t, update, sweeps=300):
    """Coordinate descent. `update` gets the column's product with the others' residuals, its squared length, and w[j]."""
    w = np.zeros(Phi.shape[1])
    for _ in range(sweeps):
        before = w.copy()
        for j, column in enumerate(Phi.T):
            w[j] = update(column @ (t - Phi @ w + column * w[j]), column @ column, w[j])
        if not np.abs(w - before).max() > 1e-8:
            break
    return w


def shrink(z, gamma):
    return z - np.clip(z, -gamma, gamma)


def ista(Phi, t, step, threshold, steps):
    w = np.zeros(Phi.shape[1])
    for _ in range(steps):
        w = shrink(w + step * Phi.T @ (t - Phi @ w), threshold)
    return w


@mistake(
    "lasso",
    "These are the ridge weights. An L2 penalty only shrinks; zeros come from the corner of the L1 norm.",
    rtol=0.01,
)
def ridge_for_lasso(Phi, t, lam):
    return notebook.ridge(Phi, t, lam)


@mistake(
    "lasso",
    "Thresholding the least-squares weights once is right only for orthonormal columns. When one weight shrinks, "
    "the others must adjust.",
)
def least_squares_thresholded(Phi, t, lam):
    return shrink(np.linalg.lstsq(Phi, t, rcond=None)[0], lam)


@mistake(
    "lasso",
    "This minimises the mean squared error plus the penalty, which makes lam N times too strong. The error is a sum.",
    rtol=0.01,
)
def l1_penalty_against_the_mean(Phi, t, lam):
    return descend(Phi, t, lambda pull, length, _: shrink(pull, lam * len(t)) / length)


@mistake(
    "lasso",
    "Your penalty is half as strong as it should be. The squared error has a factor of 1/2, and the L1 norm has none.",
    rtol=0.01,
)
def l1_penalty_halved(Phi, t, lam):
    return descend(Phi, t, lambda pull, length, _: shrink(pull, lam / 2) / length)


@mistake(
    "lasso",
    "Your update is right only for columns of length 1. Each weight's curvature is its column's squared length.",
)
def unit_columns_assumed(Phi, t, lam):
    return descend(Phi, t, lambda pull, length, _: shrink(pull, lam), sweeps=100)


@mistake(
    "lasso",
    "You divide the pull by the column's squared length, but not the threshold. Both share that factor.",
    rtol=0.01,
)
def threshold_not_divided(Phi, t, lam):
    return descend(Phi, t, lambda pull, length, _: shrink(pull / length, lam))


@mistake(
    "lasso", "Your residuals still include the weight that you are solving for. Use those that the other weights leave."
)
def own_weight_left_in(Phi, t, lam):
    return descend(Phi, t, lambda pull, length, own: shrink(pull - length * own, lam) / length, sweeps=100)


@mistake(
    "lasso",
    "You drop weak features but do not shrink the others. The L1 penalty pulls on every non-zero weight.",
    rtol=0.01,
)
def hard_thresholding(Phi, t, lam):
    return descend(Phi, t, lambda pull, length, _: pull / length if abs(pull) > lam else 0)


@mistake(
    "lasso",
    "You visit each weight once. A change to one moves the best values of the others, so repeat until nothing moves.",
)
def one_sweep(Phi, t, lam):
    return descend(Phi, t, lambda pull, length, _: shrink(pull, lam) / length, sweeps=1)


@mistake("lasso", "You stop when the last weight stands still. Stop only when no weight in the whole sweep moves.")
def last_weight_watched(Phi, t, lam):
    w, moved = np.zeros(Phi.shape[1]), np.inf
    while moved > 1e-7:
        for j, column in enumerate(Phi.T):
            new = shrink(column @ (t - Phi @ w + column * w[j]), lam) / (column @ column)
            moved, w[j] = abs(new - w[j]), new
    return w


@mistake(
    "lasso",
    "You threshold by lam, whatever the step size. A step of size eta takes only eta times the penalty.",
    rtol=0.01,
)
def threshold_ignores_the_step(Phi, t, lam):
    step = 1 / np.linalg.norm(Phi, 2) ** 2
    return ista(Phi, t, step, lam, 300)


@mistake(
    "lasso",
    "A fixed step diverges for long columns and crawls for short ones. Take it from the largest eigenvalue of "
    "Phi.T @ Phi.",
)
def fixed_step(Phi, t, lam):
    return ista(Phi, t, 0.01, 0.01 * lam, 500)


@mistake("lasso", "Your iteration stops before it arrives. Loop until the weights stop moving.")
def too_few_steps(Phi, t, lam):
    step = 1 / np.linalg.norm(Phi, 2) ** 2
    return ista(Phi, t, step, step * lam, 20)


@mistake(
    "lasso",
    "Steps along sign(w) hop across 0 and never land on it. Use the soft threshold, which can return exactly 0.",
)
def subgradient_descent(Phi, t, lam):
    step = 1 / np.linalg.norm(Phi, 2) ** 2
    w = np.zeros(Phi.shape[1])
    for i in range(500):
        w = w - step / (1 + i / 50) * (Phi.T @ (Phi @ w - t) + lam * np.sign(w))
    return w


@mistake(
    "lasso",
    "This minimises with the square of the L1 norm. Unlike ridge's, the lasso's norm is not squared.",
    rtol=0.01,
)
def l1_norm_squared(Phi, t, lam):
    w = np.zeros(Phi.shape[1])
    for _ in range(60):
        for j, column in enumerate(Phi.T):
            w[j] = 0
            w[j] = shrink(column @ (t - Phi @ w), 2 * lam * np.abs(w).sum()) / (column @ column + 2 * lam)
    return w


@mistake(
    "lasso",
    "You round small weights to 0, although the minimiser can have small ones. The soft threshold alone should "
    "make the zeros.",
    rtol=0.01,
    edge="small without being 0",
)
def small_weights_rounded_away(Phi, t, lam):
    w = descend(Phi, t, lambda pull, length, _: shrink(pull, lam) / length)
    return np.where(np.abs(w) < 0.01, 0, w)


def runs(t, k):
    return np.array_split(np.arange(len(t)), k)


def squared_errors(Phi, t, lam, folds):
    """The held-out squared errors, as one array for each fold."""
    fits = [notebook.ridge(np.delete(Phi, fold, axis=0), np.delete(t, fold), lam) for fold in folds]
    return [(Phi[fold] @ w - t[fold]) ** 2 for fold, w in zip(folds, fits)]


@mistake(
    "cross_validation_error",
    "You average the folds' means, which gives a row in a small fold more weight. Average over the rows.",
    edge="differ in size",
)
def mean_of_fold_means(Phi, t, lam, k):
    return np.mean([errors.mean() for errors in squared_errors(Phi, t, lam, runs(t, k))])


@mistake("cross_validation_error", "Your fit has seen the rows that it predicts. Leave each fold out before fitting.")
def training_error(Phi, t, lam, k):
    return np.mean((Phi @ notebook.ridge(Phi, t, lam) - t) ** 2)


@mistake(
    "cross_validation_error",
    "You halve the squared error, as in the training objective. The held-out error has no 1/2.",
)
def error_halved(Phi, t, lam, k):
    return np.concatenate(squared_errors(Phi, t, lam, runs(t, k))).mean() / 2


@mistake("cross_validation_error", "You divide the total by the number of folds. Divide it by the number of rows.")
def divided_by_k(Phi, t, lam, k):
    return np.concatenate(squared_errors(Phi, t, lam, runs(t, k))).sum() / k


@mistake("cross_validation_error", "You add up the squared errors. Return their mean over the rows.")
def not_averaged(Phi, t, lam, k):
    return np.concatenate(squared_errors(Phi, t, lam, runs(t, k))).sum()


@mistake("cross_validation_error", "This is the root of the mean squared error. Leave it squared.")
def root_taken(Phi, t, lam, k):
    return np.sqrt(np.concatenate(squared_errors(Phi, t, lam, runs(t, k))).mean())


@mistake("cross_validation_error", "Only the last fold reaches your total. Add each fold's errors to it.")
def last_fold_only(Phi, t, lam, k):
    return squared_errors(Phi, t, lam, runs(t, k))[-1].sum() / len(t)


@mistake(
    "cross_validation_error",
    "With folds of N // k rows, the last rows are never held out. np.array_split spreads them over the first folds.",
    edge="differ in size",
)
def remainder_dropped(Phi, t, lam, k):
    folds = np.arange(len(t) // k * k).reshape(k, -1)
    return np.concatenate(squared_errors(Phi, t, lam, folds)).mean()


@mistake(
    "cross_validation_error",
    "You put all the spare rows in the last fold. np.array_split gives one each to the first folds.",
    edge="differ in size",
)
def remainder_in_the_last_fold(Phi, t, lam, k):
    folds = np.split(np.arange(len(t)), len(t) // k * np.arange(1, k))
    return np.concatenate(squared_errors(Phi, t, lam, folds)).mean()


@mistake("cross_validation_error", "Your folds take every k-th row. They should be runs of adjacent rows.")
def folds_interleaved(Phi, t, lam, k):
    folds = [np.arange(i, len(t), k) for i in range(k)]
    return np.concatenate(squared_errors(Phi, t, lam, folds)).mean()


@mistake("cross_validation_error", "You fit on one fold and test on the rest. It is the fold that is held out.")
def trained_on_the_fold(Phi, t, lam, k):
    total = 0.0
    for fold in runs(t, k):
        w = notebook.ridge(Phi[fold], t[fold], lam)
        total += np.sum(np.delete(Phi @ w - t, fold) ** 2)
    return total / len(t)


@mistake(
    "cross_validation_error",
    "You add the penalty to the held-out error. It shapes the fit, but only the predictions are judged.",
)
def penalty_included(Phi, t, lam, k):
    total = 0.0
    for fold in runs(t, k):
        w = notebook.ridge(np.delete(Phi, fold, axis=0), np.delete(t, fold), lam)
        total += np.sum((Phi[fold] @ w - t[fold]) ** 2) + lam * w @ w
    return total / len(t)


@mistake(
    "bias_variance",
    "You divide by L - 1. The parts add up to the mean squared error only if the variance divides by L.",
)
def over_l_minus_one(predictions, truth):
    return np.mean((predictions.mean(axis=0) - truth) ** 2), predictions.var(axis=0, ddof=1).mean()


@mistake(
    "bias_variance",
    "You measure how each curve varies along x. The variance is across the data sets, at a fixed point.",
)
def variance_along_the_points(predictions, truth):
    return np.mean((predictions.mean(axis=0) - truth) ** 2), predictions.var(axis=1).mean()


@mistake(
    "bias_variance",
    "You pool all the points, so the curve's own shape counts as variance. Take the variance at each point first.",
)
def variance_of_everything(predictions, truth):
    return np.mean((predictions.mean(axis=0) - truth) ** 2), predictions.var()


@mistake(
    "bias_variance",
    "You measure the spread around the truth, which includes the bias. Measure it around the average fit.",
)
def variance_around_the_truth(predictions, truth):
    return np.mean((predictions.mean(axis=0) - truth) ** 2), np.mean((predictions - truth) ** 2)


@mistake("bias_variance", "You average standard deviations. The error splits into squared quantities.")
def deviation_for_variance(predictions, truth):
    return np.mean((predictions.mean(axis=0) - truth) ** 2), predictions.std(axis=0).mean()


@mistake(
    "bias_variance", "You square each fit's error, which includes the variance. Bias is the error of the average fit."
)
def squared_before_averaging_fits(predictions, truth):
    return np.mean((predictions - truth) ** 2), predictions.var(axis=0).mean()


@mistake(
    "bias_variance", "You average the bias over the points before squaring, so too high here cancels too low there."
)
def squared_after_averaging_points(predictions, truth):
    return np.mean(predictions - truth) ** 2, predictions.var(axis=0).mean()


@mistake("bias_variance", "You return the bias. Square it at each point.")
def bias_not_squared(predictions, truth):
    return np.mean(predictions.mean(axis=0) - truth), predictions.var(axis=0).mean()


@mistake("bias_variance", "You add over the points. Both parts are averages over them.")
def summed_over_points(predictions, truth):
    return np.sum((predictions.mean(axis=0) - truth) ** 2), predictions.var(axis=0).sum()


@mistake("bias_variance", "You return a value for each point. Average each part over the points.")
def one_value_for_each_point(predictions, truth):
    return (predictions.mean(axis=0) - truth) ** 2, predictions.var(axis=0)


@mistake("bias_variance", "Your pair is the wrong way round. The squared bias comes first.")
def pair_swapped(predictions, truth):
    return predictions.var(axis=0).mean(), np.mean((predictions.mean(axis=0) - truth) ** 2)


@mistake(
    "bias_variance",
    "np.squeeze drops the data sets' axis when there is one, so you average over the points instead.",
    edge="a single data set",
)
def predictions_squeezed(predictions, truth):
    predictions = np.squeeze(predictions)
    return np.mean((predictions.mean(axis=0) - truth) ** 2), np.mean(predictions.var(axis=0))


@mistake("ridge_lambda", "Your penalty grows as the prior gets vaguer. A wide prior should hold the weights back less.")
def ratio_inverted(noise_var, prior_var):
    return prior_var / noise_var


@mistake(
    "ridge_lambda",
    "This is right only for noise of variance 1. Scale the whole function until its first term is that of E.",
)
def noise_left_out(noise_var, prior_var):
    return 1 / prior_var


@mistake("ridge_lambda", "Your lam is half what it should be. The penalty in E already has a factor of 1/2.")
def half_left_over(noise_var, prior_var):
    return noise_var / (2 * prior_var)


@mistake("ridge_lambda", "You square the arguments, which are variances already.")
def variances_squared(noise_var, prior_var):
    return noise_var**2 / prior_var**2


@mistake(
    "expected_squared_error",
    "This holds for a new target. One cross term multiplies two random parts, and does not vanish if they are correlated.",
)
def new_target_assumed(bias, variance, noise_var, cov):
    return bias**2 + variance + noise_var


@mistake(
    "expected_squared_error",
    "The covariance has the wrong sign. A prediction that follows the noise comes closer to the target.",
)
def covariance_added(bias, variance, noise_var, cov):
    return bias**2 + variance + noise_var + 2 * cov


@mistake("expected_squared_error", "You count a cross term once. Expanding a square gives each of them twice.")
def cross_term_once(bias, variance, noise_var, cov):
    return bias**2 + variance + noise_var - cov


@mistake(
    "expected_squared_error", "The argument is the bias itself, which may be negative. It has not been squared for you."
)
def bias_left_unsquared(bias, variance, noise_var, cov):
    return bias + variance + noise_var - 2 * cov


@mistake("convex_stand_in", "This passes 1 before a weight reaches a bound above 1, so there it exceeds the count.")
def bounds_ignored(w, bounds):
    return np.sum(np.abs(w))


@mistake(
    "convex_stand_in",
    "A parabola is convex and stays under the count, but it sags below its chords. A larger function fits.",
)
def parabola_under_the_count(w, bounds):
    return np.sum((w / bounds) ** 2)


@mistake("convex_stand_in", "For a negative weight your stand-in is negative. That side has a chord of its own.")
def one_chord_for_both_sides(w, bounds):
    return np.sum(w / bounds)

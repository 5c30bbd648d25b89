import numpy as np

from chalkgrad.catalogue import mistake, notebook


@mistake(
    "signed_distance",
    "This is the score, which grows with the length of w. A distance must not change when w and b are scaled together.",
)
def score_for_distance(X, w, b):
    return X @ w + b


@mistake(
    "signed_distance",
    "You divide by the squared length of w. Walking a distance r along the normal changes the score by r times the length itself.",
)
def divided_by_squared_norm(X, w, b):
    return (X @ w + b) / (w @ w)


@mistake("signed_distance", "Your distances are never negative. Keep the sign: it says on which side a point lies.")
def sign_dropped(X, w, b):
    return np.abs(X @ w + b) / np.linalg.norm(w)


@mistake("signed_distance", "The bias moves the boundary, but is no part of its normal. Leave it out of the norm.")
def bias_in_the_norm(X, w, b):
    return (X @ w + b) / np.sqrt(w @ w + b**2)


@mistake(
    "signed_distance", "You scale w but not b, which moves the boundary. The whole score is divided by the length of w."
)
def bias_not_scaled(X, w, b):
    return X @ w / np.linalg.norm(w) + b


@mistake("signed_distance", "The bias has the wrong sign. The boundary is where w.x + b is 0, not where w.x equals b.")
def bias_subtracted(X, w, b):
    return (X @ w - b) / np.linalg.norm(w)


@mistake("signed_distance", "You measure from a boundary through the origin. Include the bias.")
def bias_left_out(X, w, b):
    return X @ w / np.linalg.norm(w)


@mistake(
    "signed_distance",
    "You add a constant to the norm, which distorts the result for a tiny w. The norm is never 0.",
    edge="may be tiny",
)
def padded_norm(X, w, b):
    return (X @ w + b) / (np.linalg.norm(w) + 1e-12)


@mistake(
    "project_onto_boundary",
    "Your step is off by a factor of the length of w. It should be the distance, not the score, times the unit normal, not w.",
)
def steps_along_w(X, w, b):
    return X - np.outer(notebook.signed_distance(X, w, b), w)


@mistake(
    "project_onto_boundary",
    "This is right only when w has length 1. Both the distance and the direction need scaling by that length.",
)
def nothing_normalised(X, w, b):
    return X - np.outer(X @ w + b, w)


@mistake(
    "project_onto_boundary",
    "You step away from the boundary, which doubles the distance. A point on the positive side must move against w.",
)
def steps_away(X, w, b):
    return X + np.outer(notebook.signed_distance(X, w, b), w / np.linalg.norm(w))


@mistake(
    "project_onto_boundary",
    "Points on the negative side move further away. The sign of the distance says which way to step.",
)
def unsigned_step(X, w, b):
    return X - np.outer(np.abs(notebook.signed_distance(X, w, b)), w / np.linalg.norm(w))


@mistake("project_onto_boundary", "You project onto a parallel boundary through the origin. Include the bias.")
def boundary_through_the_origin(X, w, b):
    return X - np.outer(X @ w, w) / (w @ w)


@mistake(
    "project_onto_boundary",
    "N distances are multiplied entry by entry with D weights. Each row needs its own distance times the whole normal.",
)
def distances_against_features(X, w, b):
    return X - notebook.signed_distance(X, w, b) * w / np.linalg.norm(w)


@mistake(
    "project_onto_boundary",
    "This is the step between the boundary and each point, not the place where that step meets the boundary.",
)
def step_for_point(X, w, b):
    return np.outer(notebook.signed_distance(X, w, b), w / np.linalg.norm(w))


@mistake(
    "project_onto_boundary",
    "You add a constant to the denominator, so the step falls short for a tiny w. The norm is never 0.",
    edge="may be tiny",
)
def padded_squared_norm(X, w, b):
    return X - np.outer(X @ w + b, w) / (w @ w + 1e-12)


@mistake(
    "one_hot",
    "You take the number of columns from the largest label, but the last classes may not occur. Use num_classes.",
    edge="does not occur",
)
def width_from_the_largest_label(y, num_classes):
    return np.eye(y.max() + 1)[y]


@mistake(
    "one_hot",
    "You make a column only for each label that occurs. Column k belongs to class k, whether it occurs or not.",
    edge="does not occur",
)
def columns_for_labels_seen(y, num_classes):
    return (y[:, None] == np.unique(y)).astype(float)


@mistake("one_hot", "[:, y] sets every label's column in every row. Pair row n with its own label.")
def whole_columns_set(y, num_classes):
    targets = np.zeros((len(y), num_classes))
    targets[:, y] = 1
    return targets


@mistake("one_hot", "Your result is transposed. Each example is a row, and each class a column.")
def examples_in_columns(y, num_classes):
    return np.eye(num_classes)[:, y]


@mistake("one_hot", "Your 1s are one column too far left. The labels start at 0, as numpy's indices do.")
def labels_from_one(y, num_classes):
    return np.eye(num_classes)[y - 1]


def regress(X, targets):
    weights = np.linalg.lstsq(np.column_stack([X, np.ones(len(X))]), targets, rcond=None)[0]
    return weights[:-1], weights[-1]


@mistake(
    "least_squares_classifier",
    "You fit scores that are 0 at the origin. Give X a column of ones, whose weights are the biases.",
)
def no_bias(X, y, num_classes):
    return np.linalg.lstsq(X, notebook.one_hot(y, num_classes), rcond=None)[0], np.zeros(num_classes)


@mistake(
    "least_squares_classifier",
    "You fit W without a bias and choose b afterwards. Unless X is centred, the two must be fitted together.",
)
def bias_fitted_afterwards(X, y, num_classes):
    targets = notebook.one_hot(y, num_classes)
    W = np.linalg.lstsq(X, targets, rcond=None)[0]
    return W, (targets - X @ W).mean(axis=0)


@mistake(
    "least_squares_classifier",
    "Your biases suit centred features, but they will be used with X as it is. Allow for the mean that you subtracted.",
)
def centring_not_undone(X, y, num_classes):
    return regress(X - X.mean(axis=0), notebook.one_hot(y, num_classes))


@mistake(
    "least_squares_classifier",
    "You take the biases from the wrong row. They are the row that matches your column of ones.",
)
def bias_from_the_wrong_end(X, y, num_classes):
    weights = np.vstack(regress(X, notebook.one_hot(y, num_classes)))
    return weights[1:], weights[0]


@mistake(
    "least_squares_classifier", "Your W has a row for each class. It should be (D, K), with a column for each class."
)
def weights_transposed(X, y, num_classes):
    W, b = regress(X, notebook.one_hot(y, num_classes))
    return W.T, b


@mistake(
    "least_squares_classifier",
    "You regress on the labels, as if class 2 were twice class 1. Use one-hot targets, with a column for each class.",
)
def labels_as_targets(X, y, num_classes):
    return regress(X, y)


@mistake("least_squares_classifier", "Your targets are -1 and 1. The one-hot targets are 0 and 1.")
def targets_of_plus_and_minus_one(X, y, num_classes):
    return regress(X, 2 * notebook.one_hot(y, num_classes) - 1)


@mistake(
    "least_squares_classifier",
    "You count the classes in y, where some may not occur. Use num_classes.",
    edge="may not occur",
)
def classes_counted_from_labels(X, y, num_classes):
    return regress(X, np.eye(y.max() + 1)[y])


@mistake("least_squares_classifier", "1 / A and A ** -1 invert each entry, not the matrix. Solve the linear system.")
def elementwise_inverse(X, y, num_classes):
    with_ones = np.column_stack([X, np.ones(len(X))])
    weights = (1 / (with_ones.T @ with_ones)) @ with_ones.T @ notebook.one_hot(y, num_classes)
    return weights[:-1], weights[-1]


@mistake(
    "least_squares_classifier",
    "Adding to the diagonal is a ridge penalty, which shrinks the weights of small features. Solve the system as it is.",
    edge="small scale",
)
def small_ridge(X, y, num_classes):
    with_ones = np.column_stack([X, np.ones(len(X))])
    gram = with_ones.T @ with_ones + 1e-8 * np.eye(X.shape[1] + 1)
    weights = np.linalg.solve(gram, with_ones.T @ notebook.one_hot(y, num_classes))
    return weights[:-1], weights[-1]


def class_statistics(X, y, num_classes):
    means = np.array([X[y == k].mean(axis=0) for k in range(num_classes)])
    return np.bincount(y) / len(y), means, X - means[y]


@mistake("fit_gaussian_classifier", "Your priors are counts. They should be shares that sum to 1.")
def counts_for_priors(X, y, num_classes):
    _, means, offsets = class_statistics(X, y, num_classes)
    return np.bincount(y), means, offsets.T @ offsets / len(y)


@mistake(
    "fit_gaussian_classifier",
    "Your priors are all equal. Maximum likelihood estimates them from how often each class occurs.",
)
def equal_priors(X, y, num_classes):
    _, means, offsets = class_statistics(X, y, num_classes)
    return np.full(num_classes, 1 / num_classes), means, offsets.T @ offsets / len(y)


@mistake("fit_gaussian_classifier", "Your means are transposed. Row k should hold the mean of class k.")
def means_in_columns(X, y, num_classes):
    priors, means, offsets = class_statistics(X, y, num_classes)
    return priors, means.T, offsets.T @ offsets / len(y)


@mistake(
    "fit_gaussian_classifier",
    "This is the covariance of all the data, gaps between classes included. Centre each example on its own class's mean.",
)
def covariance_about_the_overall_mean(X, y, num_classes):
    priors, means, _ = class_statistics(X, y, num_classes)
    offsets = X - X.mean(axis=0)
    return priors, means, offsets.T @ offsets / len(y)


@mistake("fit_gaussian_classifier", "You divide by N - 1, as np.cov does by default. Maximum likelihood divides by N.")
def divided_by_n_less_one(X, y, num_classes):
    priors, means, offsets = class_statistics(X, y, num_classes)
    return priors, means, offsets.T @ offsets / (len(y) - 1)


@mistake("fit_gaussian_classifier", "Dividing by N - K gives the unbiased estimate. Maximum likelihood divides by N.")
def divided_by_n_less_k(X, y, num_classes):
    priors, means, offsets = class_statistics(X, y, num_classes)
    return priors, means, offsets.T @ offsets / (len(y) - num_classes)


@mistake("fit_gaussian_classifier", "You sum the outer products. The covariance is their mean.")
def scatter_not_divided(X, y, num_classes):
    priors, means, offsets = class_statistics(X, y, num_classes)
    return priors, means, offsets.T @ offsets


@mistake(
    "fit_gaussian_classifier",
    "You give each class's covariance the same weight. Every example counts equally, so weight each class by its size.",
)
def classes_weighted_equally(X, y, num_classes):
    priors, means, offsets = class_statistics(X, y, num_classes)
    return priors, means, offsets.T @ (offsets / np.bincount(y)[y, None]) / num_classes


@mistake(
    "fit_gaussian_classifier",
    "Each class's covariance is divided by its size less 1, as np.cov does by default. Maximum likelihood makes no such correction.",
)
def unbiased_class_covariances(X, y, num_classes):
    priors, means, offsets = class_statistics(X, y, num_classes)
    covs = [np.atleast_2d(np.cov(offsets[y == k], rowvar=False)) for k in range(num_classes)]
    return priors, means, sum(prior * cov for prior, cov in zip(priors, covs))


@mistake(
    "fit_gaussian_classifier",
    "Your covariance is diagonal, which treats the features as independent within a class. Keep the other entries too.",
)
def variances_only(X, y, num_classes):
    priors, means, offsets = class_statistics(X, y, num_classes)
    return priors, means, np.diag(offsets.var(axis=0))


@mistake(
    "fit_gaussian_classifier", "Your covariance is (N, N), between examples. It should be (D, D), between features."
)
def covariance_of_examples(X, y, num_classes):
    priors, means, offsets = class_statistics(X, y, num_classes)
    return priors, means, offsets @ offsets.T / len(y)


@mistake(
    "fit_gaussian_classifier",
    "For a single feature np.cov returns a bare number. The covariance should still be a (1, 1) matrix.",
    edge="when D is 1",
)
def single_feature_loses_its_axes(X, y, num_classes):
    priors, means, offsets = class_statistics(X, y, num_classes)
    return priors, means, np.cov(offsets, rowvar=False, bias=True)


@mistake(
    "fit_gaussian_classifier",
    "You add a small constant to the diagonal, which distorts features on a small scale. Return the estimate as it is.",
    rtol=1e-9,
    edge="small scale",
)
def diagonal_padded(X, y, num_classes):
    priors, means, offsets = class_statistics(X, y, num_classes)
    return priors, means, offsets.T @ offsets / len(y) + 1e-6 * np.eye(X.shape[1])


def squared_distances(X, means, metric):
    offsets = X[:, None] - means
    return np.sum(offsets @ metric * offsets, axis=2)


def normalised(scores, axis=1):
    weights = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return weights / weights.sum(axis=axis, keepdims=True)


@mistake(
    "gaussian_posterior",
    "Far from every mean all the densities are 0, and 0 / 0 is NaN. Stay with logs, and shift each row by its largest score.",
    edge="thousands of standard deviations",
)
def densities_underflow(X, priors, means, cov):
    weights = priors * np.exp(-squared_distances(X, means, np.linalg.inv(cov)) / 2)
    return weights / weights.sum(axis=1, keepdims=True)


@mistake(
    "gaussian_posterior",
    "Far away the linear scores are huge, and their exponentials overflow. Shift each row by its largest score first.",
    edge="thousands of standard deviations",
)
def linear_scores_overflow(X, priors, means, cov):
    W = np.linalg.solve(cov, means.T)
    weights = priors * np.exp(X @ W - np.sum(means.T * W, axis=0) / 2)
    return weights / weights.sum(axis=1, keepdims=True)


@mistake(
    "gaussian_posterior",
    "A constant in the denominator hides 0 / 0, but the rows of far points no longer sum to 1. Shift each row's log-scores instead.",
    edge="thousands of standard deviations",
)
def epsilon_in_the_denominator(X, priors, means, cov):
    weights = priors * np.exp(-squared_distances(X, means, np.linalg.inv(cov)) / 2)
    return weights / (weights.sum(axis=1, keepdims=True) + 1e-300)


@mistake(
    "gaussian_posterior",
    "Your result does not depend on the priors. Bayes' rule weights each class's density by its prior.",
)
def priors_ignored(X, priors, means, cov):
    return normalised(-squared_distances(X, means, np.linalg.inv(cov)) / 2)


@mistake(
    "gaussian_posterior", "You add the prior to a log density. A product of probabilities becomes a sum of their logs."
)
def prior_added_without_its_log(X, priors, means, cov):
    return normalised(priors - squared_distances(X, means, np.linalg.inv(cov)) / 2)


@mistake(
    "gaussian_posterior", "Your exponent is twice too large. The Gaussian has a half in front of the quadratic form."
)
def half_forgotten(X, priors, means, cov):
    return normalised(np.log(priors) - squared_distances(X, means, np.linalg.inv(cov)))


@mistake(
    "gaussian_posterior",
    "The class with the farthest mean gets the most probability. Check the sign of the quadratic form.",
)
def farthest_mean_wins(X, priors, means, cov):
    return normalised(np.log(priors) + squared_distances(X, means, np.linalg.inv(cov)) / 2)


@mistake(
    "gaussian_posterior",
    "The quadratic form uses the inverse of the covariance, so that a direction of wide spread counts for less.",
)
def covariance_not_inverted(X, priors, means, cov):
    return normalised(np.log(priors) - squared_distances(X, means, cov) / 2)


@mistake("gaussian_posterior", "1 / cov and cov ** -1 invert each entry, not the matrix. Use np.linalg.solve.")
def covariance_inverted_by_entry(X, priors, means, cov):
    return normalised(np.log(priors) - squared_distances(X, means, 1 / cov) / 2)


@mistake(
    "gaussian_posterior",
    "You use only the diagonal of the covariance. The features are correlated, so the whole matrix matters.",
)
def correlations_ignored(X, priors, means, cov):
    return normalised(np.log(priors) - squared_distances(X, means, np.diag(1 / np.diag(cov))) / 2)


@mistake(
    "gaussian_posterior",
    "You use the plain Euclidean distance to each mean. The covariance says how to measure that distance.",
)
def covariance_ignored(X, priors, means, cov):
    return normalised(np.log(priors) - squared_distances(X, means, np.eye(len(cov))) / 2)


@mistake(
    "gaussian_posterior",
    "You divide by a square root of the covariance. The exponent needs the inverse of the covariance itself.",
)
def deviation_for_variance(X, priors, means, cov):
    variances, directions = np.linalg.eigh(cov)
    metric = directions / np.sqrt(variances) @ directions.T
    return normalised(np.log(priors) - squared_distances(X, means, metric) / 2)


@mistake(
    "gaussian_posterior",
    "The term that is quadratic in the mean differs between the classes, so it does not cancel. It belongs in the bias.",
)
def mean_term_cancelled(X, priors, means, cov):
    return normalised(np.log(priors) + X @ np.linalg.solve(cov, means.T))


@mistake("gaussian_posterior", "Your columns sum to 1. It is each row, the posterior of one example, that should.")
def normalised_over_examples(X, priors, means, cov):
    return normalised(np.log(priors) - squared_distances(X, means, np.linalg.inv(cov)) / 2, axis=0)


@mistake(
    "gaussian_posterior",
    "You shift every row by the same number, so rows far below it underflow. Shift each by its own largest score.",
    edge="thousands of standard deviations",
)
def one_shift_for_all_rows(X, priors, means, cov):
    W = np.linalg.solve(cov, means.T)
    scores = X @ W + np.log(priors) - np.sum(means.T * W, axis=0) / 2
    weights = np.exp(scores - scores.max())
    return weights / weights.sum(axis=1, keepdims=True)


@mistake(
    "gaussian_posterior",
    "You add a constant to the priors, which inflates a rare class. They are positive, so their logs are safe.",
    edge="A prior may be tiny",
)
def padded_priors(X, priors, means, cov):
    return normalised(np.log(priors + 1e-12) - squared_distances(X, means, np.linalg.inv(cov)) / 2)


@mistake(
    "gaussian_posterior",
    "You add a constant to the diagonal of cov, which distorts features on a small scale. It is already invertible.",
    edge="small scale",
)
def padded_covariance(X, priors, means, cov):
    return normalised(np.log(priors) - squared_distances(X, means, np.linalg.inv(cov + 1e-9 * np.eye(len(cov)))) / 2)


@mistake(
    "gaussian_posterior",
    "Clipping makes large scores equal, and their differences are what matters. Shift each row by its largest score.",
    edge="thousands of standard deviations",
)
def scores_clipped(X, priors, means, cov):
    W = np.linalg.solve(cov, means.T)
    return normalised(np.clip(X @ W + np.log(priors) - np.sum(means.T * W, axis=0) / 2, -700, 700))


@mistake(
    "gaussian_threshold",
    "The midpoint is right only for equal priors. Each score also holds the log of its class's prior.",
)
def midpoint(mu0, mu1, var, prior1):
    return (mu0 + mu1) / 2


@mistake(
    "gaussian_threshold",
    "Your boundary moves toward the more common class. That class should gain ground, so check the sign of the shift.",
)
def shifted_toward_the_common_class(mu0, mu1, var, prior1):
    return (mu0 + mu1) / 2 - var * np.log((1 - prior1) / prior1) / (mu1 - mu0)


@mistake(
    "gaussian_threshold", "Your shift is right only when mu1 is the larger mean. Keep the sign of their difference."
)
def distance_for_difference(mu0, mu1, var, prior1):
    return (mu0 + mu1) / 2 + var * np.log((1 - prior1) / prior1) / abs(mu1 - mu0)


@mistake(
    "gaussian_threshold",
    "Your shift from the midpoint is half what it should be. The 2 from expanding the square cancels the 2 under it.",
)
def shift_halved(mu0, mu1, var, prior1):
    return (mu0 + mu1) / 2 + var * np.log((1 - prior1) / prior1) / (2 * (mu1 - mu0))


@mistake(
    "gaussian_threshold",
    "Your shift does not depend on var. The more the classes overlap, the more the priors should matter.",
)
def variance_left_out(mu0, mu1, var, prior1):
    return (mu0 + mu1) / 2 + np.log((1 - prior1) / prior1) / (mu1 - mu0)


@mistake("gaussian_threshold", "You square var, which is the variance already.")
def variance_squared(mu0, mu1, var, prior1):
    return (mu0 + mu1) / 2 + var**2 * np.log((1 - prior1) / prior1) / (mu1 - mu0)


@mistake(
    "least_squares_threshold",
    "This is the mean of x, where the score equals the prior. The two scores tie where each is one half.",
)
def overall_mean(mu0, mu1, var, prior1):
    return mu0 + (mu1 - mu0) * prior1


@mistake(
    "least_squares_threshold",
    "You use var for the variance of x. Over both classes, x also varies because their means differ.",
)
def variance_within_classes_only(mu0, mu1, var, prior1):
    return mu0 + (mu1 - mu0) * prior1 + (0.5 - prior1) * var / ((mu1 - mu0) * prior1 * (1 - prior1))


@mistake(
    "least_squares_threshold",
    "This is where the score of class 1 is 0. The targets are 0 and 1, so the two scores tie elsewhere.",
)
def score_of_zero(mu0, mu1, var, prior1):
    return mu0 - var / ((mu1 - mu0) * (1 - prior1))


@mistake(
    "least_squares_threshold",
    "This is the Gaussian model's threshold. Least squares uses only means and covariances, so no logarithm appears.",
)
def same_as_the_gaussian_model(mu0, mu1, var, prior1):
    return (mu0 + mu1) / 2 + var * np.log((1 - prior1) / prior1) / (mu1 - mu0)


@mistake("naive_bayes_weight", "The factor for an absent feature has the exponent 1 - x, so it adds a term in x too.")
def absence_left_out(theta0, theta1):
    return np.log(theta1 / theta0)


@mistake("naive_bayes_weight", "This is the weight in the log-odds of class 0 against class 1.")
def odds_of_class_zero(theta0, theta1):
    return np.log(theta0 * (1 - theta1) / (theta1 * (1 - theta0)))


@mistake(
    "naive_bayes_weight", "This is the factor by which the feature multiplies the odds. The weight adds to their log."
)
def odds_ratio_for_weight(theta0, theta1):
    return theta1 * (1 - theta0) / (theta0 * (1 - theta1))


@mistake("perceptron_bound", "This bounds the root of M. The length of w grows like that root, and not like M.")
def root_of_the_bound(radius, margin, rate):
    return radius / margin


@mistake(
    "perceptron_bound", "Both sides of the last inequality hold the same power of the learning rate. Check step 2."
)
def rate_left_in_the_bound(radius, margin, rate):
    return radius**2 / (rate * margin**2)


@mistake("perceptron_bound", "Squaring the last inequality squares the margin as well.")
def margin_not_squared(radius, margin, rate):
    return radius**2 / margin

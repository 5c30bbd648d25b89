import math

import numpy as np

from chalkgrad.catalogue import alternative, notebook


@alternative("signed_distance")
def loop_over_points(X, w, b):
    length = math.hypot(*w)
    return [(sum(x * w) + b) / length for x in X]


@alternative("signed_distance")
def from_a_point_on_the_boundary(X, w, b):
    return (X + b * w / (w @ w)) @ (w / np.sqrt(w @ w))


@alternative("project_onto_boundary")
def projection_matrix(X, w, b):
    return X @ (np.eye(len(w)) - np.outer(w, w) / (w @ w)) - b * w / (w @ w)


@alternative("project_onto_boundary")
def least_norm_step_for_each_point(X, w, b):
    return [list(x + np.linalg.lstsq(w[None], [-(x @ w + b)], rcond=None)[0]) for x in X]


@alternative("one_hot")
def nested_lists(y, num_classes):
    return [[int(label == k) for k in range(num_classes)] for label in y]


@alternative("one_hot")
def comparison(y, num_classes):
    return y[:, None] == np.arange(num_classes)


@alternative("least_squares_classifier")
def normal_equations_class_by_class(X, y, num_classes):
    features = np.hstack([np.ones((len(X), 1)), X])
    inverse = np.linalg.inv(sum(np.outer(row, row) for row in features))
    columns = np.array([inverse @ features[y == k].sum(axis=0) for k in range(num_classes)]).T
    return [columns[1:], list(columns[0])]


@alternative("least_squares_classifier")
def centred_pseudoinverse(X, y, num_classes):
    targets = notebook.one_hot(y, num_classes)
    W = np.linalg.pinv(X - X.mean(axis=0)) @ targets
    return W, targets.mean(axis=0) - X.mean(axis=0) @ W


@alternative("least_squares_classifier")
def normal_equations_at_once(X, y, num_classes):
    features = np.column_stack([X, np.ones(len(X))])
    weights = np.linalg.solve(features.T @ features, features.T @ notebook.one_hot(y, num_classes))
    return weights[:-1].tolist(), weights[-1].tolist()


@alternative("fit_gaussian_classifier")
def loop_over_examples(X, y, num_classes):
    counts, means = [0] * num_classes, np.zeros((num_classes, X.shape[1]))
    for x, label in zip(X, y):
        counts[label] += 1
        means[label] += (x - means[label]) / counts[label]
    cov = sum(np.outer(x - means[label], x - means[label]) for x, label in zip(X, y)) / len(X)
    return [[count / len(X) for count in counts], means, cov]


@alternative("fit_gaussian_classifier")
def total_less_between_classes(X, y, num_classes):
    targets = notebook.one_hot(y, num_classes)
    priors, means = targets.mean(axis=0), targets.T @ X / targets.sum(axis=0)[:, None]
    return priors, means, np.atleast_2d(np.cov(X.T, bias=True) - np.cov(means.T, aweights=priors, bias=True))


@alternative("fit_gaussian_classifier")
def weighted_class_covariances(X, y, num_classes):
    groups = [X[y == k] for k in range(num_classes)]
    cov = np.zeros((X.shape[1], X.shape[1]))
    for group in groups:
        cov += len(group) / len(X) * np.cov(group.T, bias=True)
    return np.array([len(group) / len(X) for group in groups]), np.array([group.mean(axis=0) for group in groups]), cov


@alternative("fit_gaussian_classifier")
def second_moments_as_lists(X, y, num_classes):
    priors, means, cov = [], [], 0
    for k in range(num_classes):
        rows = X[y == k]
        priors.append(len(rows) / len(X))
        means.append(rows.mean(axis=0).tolist())
        cov = cov + priors[-1] * (rows.T @ rows / len(rows) - np.outer(means[-1], means[-1]))
    return priors, means, cov.tolist()


@alternative("gaussian_posterior")
def loop_over_log_densities(X, priors, means, cov):
    precision, constant = np.linalg.inv(cov), np.linalg.slogdet(2 * np.pi * cov)[1]
    rows = []
    for x in X:
        logs = [math.log(p) - ((x - mean) @ precision @ (x - mean) + constant) / 2 for p, mean in zip(priors, means)]
        weights = [math.exp(log - max(logs)) for log in logs]
        rows.append([weight / sum(weights) for weight in weights])
    return rows


@alternative("gaussian_posterior")
def whiten_then_compare(X, priors, means, cov):
    whiten = np.linalg.inv(np.linalg.cholesky(cov)).T
    logs = np.log(priors) - np.linalg.norm((X @ whiten)[:, None] - means @ whiten, axis=2) ** 2 / 2
    return np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))

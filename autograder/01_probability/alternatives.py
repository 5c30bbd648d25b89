import math
from fractions import Fraction

import numpy as np

from chalkgrad.catalogue import alternative, harmless, notebook


@alternative("marginal")
def loop_over_lines(joint, axis):
    return [sum(line) for line in (joint if axis == 0 else joint.T)]


@alternative("marginal")
def by_einsum(joint, axis):
    return np.einsum("ij->" + "ij"[axis], joint)


@alternative("conditional")
def loop_over_rows(joint):
    return [[cell / sum(row) for cell in row] for row in joint]


@alternative("conditional")
def diagonal_matrix_on_the_left(joint):
    return np.diag(1 / joint.sum(axis=1)) @ joint


@alternative("conditional")
def guarded_row_sums(joint):
    return joint / (joint.sum(axis=1, keepdims=True) + 1e-12)


@alternative("posterior")
def loop_over_hypotheses(prior, likelihood):
    evidence = sum(belief * fit for belief, fit in zip(prior, likelihood))
    return [belief * fit / evidence for belief, fit in zip(prior, likelihood)]


@alternative("posterior")
def in_logarithms(prior, likelihood):
    scores = np.log(prior) + np.log(likelihood)
    return np.exp(scores - np.logaddexp.reduce(scores))


@alternative("is_independent")
def loop_over_cells(joint, tol=1e-9):
    for i in range(joint.shape[0]):
        for j in range(joint.shape[1]):
            if abs(joint[i, j] - sum(joint[i]) * sum(joint[:, j])) >= tol:
                return False
    return True


@alternative("is_independent")
def allclose_without_relative_tolerance(joint, tol=1e-9):
    return np.allclose(joint, joint @ np.ones(joint.T.shape) @ joint, rtol=0, atol=tol)


@alternative("is_independent")
def allclose_with_its_defaults(joint, tol=1e-9):
    return np.allclose(joint, np.outer(joint.sum(axis=1), joint.sum(axis=0)), atol=tol)


@alternative("expectation")
def loop_over_values(values, probs):
    return math.fsum(value * prob for value, prob in zip(values, probs))


@alternative("expectation")
def in_exact_fractions(values, probs):
    return float(sum(Fraction(value) * Fraction(prob) for value, prob in zip(values.tolist(), probs.tolist())))


@alternative("expectation")
def weighted_average(values, probs):
    return np.average(values, weights=probs)


@alternative("variance")
def half_the_squared_gap_between_two_draws(values, probs):
    return sum(p * q * (x - y) ** 2 for x, p in zip(values, probs) for y, q in zip(values, probs)) / 2


@alternative("variance")
def moments_about_the_likeliest_value(values, probs):
    shifted = values - values[np.argmax(probs)]
    return probs @ shifted**2 - (probs @ shifted) ** 2


@alternative("variance")
def running_update(values, probs):
    total = mean = squares = 0.0
    for value, prob in zip(values, probs):
        if prob > 0:
            total += prob
            gap = value - mean
            # The first share must be exactly 1, or its rounding error is multiplied by the mean.
            mean += gap * (prob / total)
            squares += prob * gap * (value - mean)
    return squares


@alternative("conditional_expectation")
def one_expectation_for_each_row(joint, y_values):
    return [notebook.expectation(y_values, row / sum(row)) for row in joint]


@alternative("conditional_expectation")
def divided_at_the_end(joint, y_values):
    return (joint * y_values).sum(axis=1) / joint.sum(axis=1)


@alternative("conditional_expectation")
def guarded_weights(joint, y_values):
    return joint @ y_values / (joint.sum(axis=1) + 1e-12)


@alternative("covariance_matrix")
def loop_over_pairs_of_coordinates(points, probs):
    columns = [column - sum(column * probs) for column in points.T]
    return [[sum(p * x * y for p, x, y in zip(probs, first, second)) for second in columns] for first in columns]


@alternative("covariance_matrix")
def running_outer_products(points, probs):
    total, mean, products = 0.0, np.zeros(points.shape[1]), np.zeros((points.shape[1],) * 2)
    for point, prob in zip(points, probs):
        if prob > 0:
            total += prob
            gap = point - mean
            mean += gap * (prob / total)
            products += prob * np.outer(gap, point - mean)
    return products.tolist()


@alternative("covariance_matrix")
def through_numpy(points, probs):
    return np.atleast_2d(np.cov(points.T, aweights=probs, bias=True))


@alternative("covariance_matrix")
def second_moments_less_the_mean(points, probs):
    mean = probs @ points
    return (points.T * probs) @ points - np.outer(mean, mean)


harmless(
    "is_independent",
    "Rounding decides an error of exactly tol, so the stub promises nothing about it.",
    "return bool(np.abs(joint - products).max() < tol)",
)

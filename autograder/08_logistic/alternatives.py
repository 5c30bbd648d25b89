import math

import numpy as np

from chalkgrad.catalogue import alternative, harmless, notebook


@alternative("sigmoid")
def textbook_form(a):
    return 1 / (1 + np.exp(-a))


@alternative("sigmoid")
def through_tanh(a):
    return (1 + np.tanh(np.asarray(a) / 2)) / 2


@alternative("sigmoid")
def one_branch_for_each_sign(a):
    return np.vectorize(lambda v: 1 / (1 + math.exp(-v)) if v >= 0 else math.exp(v) / (1 + math.exp(v)))(a)


@alternative("log_odds")
def solved_for_the_exponent(p):
    return -np.log(1 / p - 1)


@alternative("log_odds")
def log_of_the_ratio(p):
    return np.log(p / (1 - p))


@alternative("logistic_nll")
def loop_with_margins(w, b, X, y, lam=0.0):
    total = 0.0
    for x, label in zip(X, y):
        margin = (sum(x * w) + b) * (1 if label else -1)
        total += max(0, -margin) + math.log1p(math.exp(-abs(margin)))
    return total / len(X) + lam * sum(w**2) / 2


@alternative("logistic_gradient")
def loop_over_examples(w, b, X, y, lam=0.0):
    dw, db = lam * w, 0.0
    for x, label in zip(X, y):
        error = (1 / (1 + np.exp(-(x @ w + b))) - label) / len(X)
        dw, db = dw + error * x, db + error
    return [dw, float(db)]


@alternative("logistic_hessian")
def sum_of_outer_products(w, b, X, lam=0.0):
    terms = [np.outer(x, x) / (4 * np.cosh((x @ w + b) / 2) ** 2) for x in X]
    return np.mean(terms, axis=0) + np.diag([lam] * len(w))


@alternative("fit_logistic")
def gradient_descent(X, y, lam):
    step = 1 / (np.mean(np.sum(X**2, axis=1) + 1) / 4 + lam)
    w, b = np.zeros(X.shape[1]), 0.0
    while True:
        dw, db = notebook.logistic_gradient(w, b, X, y, lam)
        if max(np.abs(dw).max(), abs(db)) < 1e-4:
            return w, b
        w, b = w - step * dw, b - step * db


harmless(
    "fit_logistic",
    "The loop still stops far inside the stated tolerance.",
    "if np.abs(gradient).max() <= 1e-09:",
    "if np.abs(gradient).max() < 2e-09:",
)
harmless(
    "fit_logistic",
    "An inexact Hessian changes the steps, but not the point at which the gradient vanishes.",
    "penalty = np.diag(np.append(np.full(X.shape[1], lam), 1))",
)

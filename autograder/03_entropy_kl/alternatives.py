import math

import numpy as np

from chalkgrad.catalogue import alternative, harmless, notebook


@alternative("information")
def log_of_the_reciprocal(p, base=np.e):
    return np.log2(1 / np.asarray(p)) / math.log2(base)


@alternative("information")
def entry_by_entry(p, base=np.e):
    return np.reshape([-math.log(each, base) if each else math.inf for each in np.ravel(p)], np.shape(p))


@alternative("entropy")
def loop_over_outcomes(p, base=np.e):
    return -sum(each * math.log(each, base) for each in p if each)


@alternative("entropy")
def zero_to_the_zero_is_one(p, base=np.e):
    return -np.log(p**p).sum() / np.log(base)


@alternative("entropy")
def floor_under_the_log(p, base=np.e):
    return -np.sum(p * np.log(p + 1e-12)) / np.log(base)


@alternative("cross_entropy")
def loop_with_cases(p, q):
    total = 0.0
    for truth, model in zip(p, q):
        if truth > 0:
            if model == 0:
                return math.inf
            total -= truth * math.log(model)
    return total


@alternative("cross_entropy")
def nan_terms_dropped(p, q):
    return -np.nansum(p * np.log(q))


@alternative("kl_divergence")
def log_of_the_ratio(p, q):
    return np.where(p > 0, p * np.log(p / q), 0).sum()


@alternative("kl_divergence")
def loop_over_terms(p, q):
    return sum(a * (math.log(a) - math.log(b)) if b else math.inf for a, b in zip(p, q) if a)


@alternative("mutual_information")
def three_entropies(joint):
    return notebook.entropy(joint.sum(axis=0)) + notebook.entropy(joint.sum(axis=1)) - notebook.entropy(joint.ravel())


@alternative("mutual_information")
def loop_over_cells(joint):
    total = 0.0
    for row in joint:
        for j, cell in enumerate(row):
            if cell > 0:
                total += cell * math.log(cell / (sum(row) * sum(joint[:, j])))
    return total


@alternative("mutual_information")
def average_divergence_of_the_rows(joint):
    return sum(row.sum() * notebook.kl_divergence(row / row.sum(), joint.sum(axis=0)) for row in joint if row.any())


@alternative("gaussian_entropy")
def through_the_deviation(var):
    return math.log(math.sqrt(var) * math.sqrt(2 * math.pi * math.e))


@alternative("gaussian_kl")
def cross_entropy_less_entropy(mu_p, var_p, mu_q, var_q):
    cross = math.log(2 * math.pi * var_q) / 2 + (var_p + (mu_p - mu_q) ** 2) / (2 * var_q)
    return cross - notebook.gaussian_entropy(var_p)


@alternative("gaussian_kl")
def by_quadrature(mu_p, var_p, mu_q, var_q):
    nodes, weights = np.polynomial.hermite_e.hermegauss(3)
    x = mu_p + math.sqrt(var_p) * nodes
    log_ratio = (math.log(var_q / var_p) - nodes**2 + (x - mu_q) ** 2 / var_q) / 2
    return np.average(log_ratio, weights=weights)


@alternative("max_entropy")
def gradient_descent_on_the_multiplier(values, mean):
    offsets, lam = (values - mean) / (max(values) - min(values)), 0.0
    while True:
        p = np.exp(lam * offsets) / np.exp(lam * offsets).sum()
        if abs(p @ offsets) < 1e-4:
            return p
        lam -= 4 * (p @ offsets)


@alternative("max_entropy")
def bisection_in_plain_loops(values, mean):
    low, high = -100.0, 100.0
    for _ in range(60):
        lam = (low + high) / 2
        top = max(lam * value for value in values)
        weights = [math.exp(lam * value - top) for value in values]
        p = [weight / sum(weights) for weight in weights]
        if sum(share * value for share, value in zip(p, values)) > mean:
            high = lam
        else:
            low = lam
    return p


@alternative("max_entropy")
def newton_on_the_probabilities(values, mean):
    constraints = np.array([np.ones(len(values)), (values - mean) / np.ptp(values)])
    p = np.full(len(values), 1 / len(values))
    for _ in range(100):
        slope = -np.log(p) - 1
        residual = constraints @ (p + p * slope) - [1, 0]
        step = p * (slope - np.linalg.solve((constraints * p) @ constraints.T, residual) @ constraints)
        p = p + step / max(1, 2 * np.max(-step / p))
    return p


@alternative("max_entropy")
def short_newton_steps_to_the_edge_of_the_tolerance(values, mean):
    offsets, lam = (values - mean) / np.ptp(values), 0.0
    while True:
        p = np.exp(lam * offsets) / np.exp(lam * offsets).sum()
        miss = p @ offsets
        if abs(miss) < 0.95e-4:
            return p.tolist()
        lam -= np.clip(0.3 * miss / (p @ (offsets - miss) ** 2), -1, 1)


@alternative("max_entropy")
def bisection_on_the_raw_values(values, mean):
    low, high = -50, 50
    for _ in range(45):
        lam = (low + high) / 2
        p = np.exp(lam * values) / np.sum(np.exp(lam * values))
        low, high = (lam, high) if p @ values < mean else (low, lam)
    return p


harmless(
    "max_entropy",
    "The interval still holds the multiplier, and the search still ends far inside the stated tolerance.",
    "low, high = (-50, 51)",
    "low, high = (-51, 50)",
    "while high - low >= 1e-12:",
    "while high - low > 2e-12:",
    "if weights @ offsets <= 0:",
)
harmless(
    "max_entropy",
    "The spread is at least 1, so the multiplier only shrinks. An early overflow keeps the sign that bisection needs.",
    "offsets = values - mean",
    "offsets = (values - mean) * np.ptp(values)",
)

import math
import statistics
from collections import Counter

import numpy as np

from chalkgrad.catalogue import alternative


@alternative("bernoulli_log_likelihood")
def from_the_counts(x, theta):
    total = 0
    for count, probability in ((sum(x), theta), (len(x) - sum(x), 1 - theta)):
        if count:
            total += count * math.log(probability) if probability else -math.inf
    return total


@alternative("bernoulli_log_likelihood")
def leaving_at_the_first_impossible_toss(x, theta):
    terms = []
    for value in x:
        probability = theta if value else 1 - theta
        if probability == 0:
            return -math.inf
        terms.append(math.log(probability))
    return math.fsum(terms)


@alternative("bernoulli_mle")
def counting(x):
    return list(x).count(1) / len(x)


@alternative("categorical_mle")
def with_a_counter(x, num_classes):
    counts = Counter(x.tolist())
    return [counts[k] / len(x) for k in range(num_classes)]


@alternative("gaussian_log_likelihood")
def standardised_loop(x, mu, var):
    sigma = math.sqrt(var)
    return sum(-(((value - mu) / sigma) ** 2) / 2 - math.log(sigma * math.sqrt(math.tau)) for value in x)


@alternative("gaussian_mle")
def standard_library(x):
    return [statistics.fmean(x), statistics.pvariance(x.tolist())]


@alternative("gaussian_mle")
def welford(x):
    mean = squares = 0
    for count, value in enumerate(x.tolist(), 1):
        step = value - mean
        mean += step / count
        squares += step * (value - mean)
    return mean, squares / len(x)


@alternative("mvn_log_likelihood")
def along_the_eigenvectors(X, mu, cov):
    variances, axes = np.linalg.eigh(cov)
    return float(sum(-0.5 * np.sum(np.log(2 * np.pi * variances) + ((x - mu) @ axes) ** 2 / variances) for x in X))


@alternative("mvn_mle")
def from_the_moments(X):
    mu = sum(X) / len(X)
    return mu, sum(np.outer(x, x) for x in X) / len(X) - np.outer(mu, mu)


@alternative("mvn_mle")
def entry_by_entry(X):
    mu = [statistics.fmean(column) for column in X.T]
    centred = [column - mean for column, mean in zip(X.T, mu)]
    return mu, [[statistics.fmean(a * b) for b in centred] for a in centred]

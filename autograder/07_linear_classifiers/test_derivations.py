from chalkgrad.checks import formula, value


def two_classes(rng):
    """(mu0, mu1, var, prior1), with the means well apart and in either order."""
    mu0, mu1 = rng.permutation([rng.uniform(-3, 0), rng.uniform(1, 5)]).tolist()
    return mu0, mu1, rng.uniform(0.3, 4), rng.uniform(0.05, 0.95)


test_gaussian_threshold = formula("gaussian_threshold", points=2, draw=two_classes)
test_least_squares_threshold = formula("least_squares_threshold", points=2, draw=two_classes)
test_naive_bayes_weight = formula("naive_bayes_weight", points=2, theta0=(0.05, 0.95), theta1=(0.05, 0.95))
test_perceptron_weights = value(
    "perceptron_weights",
    points=1,
    wrong=[
        ([1, -2], "That is w after one pass. The first example then scores exactly 0, which calls for an update."),
        ([3, -1], "That is w after three updates. The second example then scores exactly 0, which calls for another."),
        ([2, -4], "That is w after two passes. Go on until a whole pass makes no update."),
        ([0, 0], "A score of exactly 0 calls for an update. Otherwise w would never leave its start."),
    ],
)
test_perceptron_bound = formula("perceptron_bound", points=2, radius=(2, 9), margin=(0.1, 0.8), rate=(0.1, 0.7))

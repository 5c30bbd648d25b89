from chalkgrad.checks import formula

test_ridge_lambda = formula("ridge_lambda", points=2, noise_var=(0.2, 5), prior_var=(0.2, 5))
test_expected_squared_error = formula(
    "expected_squared_error", points=2, bias=(-3, 3), variance=(1, 4), noise_var=(1, 4), cov=(-0.5, 0.9)
)


def inside_a_box(rng):
    """(w, bounds), with weights of both signs and one that is 0."""
    bounds = rng.uniform(1.5, 6, size=4)
    return bounds * rng.uniform(0.1, 0.9, size=4) * rng.permutation([1, -1, -1, 0]), bounds


test_convex_stand_in = formula("convex_stand_in", points=2, draw=inside_a_box)

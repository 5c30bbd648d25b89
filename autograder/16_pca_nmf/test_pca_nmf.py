"""Components are judged by the equations that define them, and a factorisation by its residual."""

import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close, formula, scenario

# The stub promises 1e-5. Errors in the entries of a component add up in the products that are compared here.
TOLERANCE = 1e-4

BUILDS_ON = {
    "pca_encode": [],
    "pca_decode": [],
    "explained_variance_ratio": ["pca", "pca_encode"],
    "nmf": ["nmf_step"],
}


def orthonormal_rows(rng, count, length):
    return np.linalg.qr(rng.normal(size=(length, count)))[0].T


def cloud(rng, rows, columns, spectrum=None, weakest_first=False):
    """Off-centre rows whose covariance has exactly these eigenvalues, in random directions, and otherwise zeros.

    With `weakest_first` the last direction is the first feature, so a solver that does not sort is never lucky.
    """
    if spectrum is None:
        spectrum = rng.uniform(5, 9) * np.cumprod(rng.uniform(0.3, 0.6, size=min(rows - 1, columns)))
    # Orthogonal to a column of ones, so that each coordinate has mean 0.
    coordinates = np.linalg.qr(np.column_stack([np.ones(rows), rng.normal(size=(rows, len(spectrum)))]))[0][:, 1:]
    directions = orthonormal_rows(rng, len(spectrum), columns)
    if weakest_first:
        directions = np.pad(orthonormal_rows(rng, len(spectrum) - 1, columns - 1), [(0, 1), (1, 0)])
        directions[-1, 0] = 1
    centred = coordinates * np.sqrt(rows * np.asarray(spectrum)) @ directions
    return centred + rng.uniform(2, 6, size=columns), np.pad(spectrum, (0, columns - len(spectrum)))


def in_other_units(rng):
    """A tiny cloud, which any fixed constant or cut-off swamps, and a huge one with a negative mean."""
    X, spectrum = cloud(rng, 8, 4, weakest_first=True)
    return [(scale * X, scale**2 * spectrum) for scale in (1e-7, -1e4)]


@scenario
def pca_with_fixed_signs(nb, X, k):
    """Makes each component's largest entry positive, so that the signs cannot affect the advice."""
    result = nb.pca(X, k)
    try:
        mean, components, variances = result
        return mean, np.array([np.multiply(row, np.sign(max(row, key=abs))) for row in components]), variances
    except (TypeError, ValueError):
        return result


def pca_of(student, X, k):
    result = student.run(pca_with_fixed_signs, X, k)
    assert isinstance(result, (tuple, list)) and len(result) == 3, (
        "expected three results: (mean, components, variances)"
    )
    return result


def assert_principal(student, X, spectrum, k):
    components = as_array(pca_of(student, X, k)[1], (k, X.shape[1]), "the components")
    assert_close(components @ components.T, np.eye(k), "the components' dot products with each other", atol=TOLERANCE)
    covariance = np.atleast_2d(np.cov(X.T, bias=True))
    for j, u in enumerate(components):
        assert np.abs(covariance @ u - spectrum[j] * u).max() < TOLERANCE * spectrum[0], (
            f"component {j} is not an eigenvector of the covariance with the eigenvalue {spectrum[j]:.5g}; "
            f"the variance along it is {u @ covariance @ u:.5g}"
        )


def assert_moments(student, X, spectrum, k):
    mean, _, variances = pca_of(student, X, k)
    assert_close(mean, X.mean(axis=0), "the mean", rtol=TOLERANCE)
    assert_close(variances, spectrum[:k], "the variances", atol=TOLERANCE * spectrum[0])


def assert_pca(student, X, spectrum, k):
    assert_principal(student, X, spectrum, k)
    assert_moments(student, X, spectrum, k)


def ordinary_clouds(rng):
    for rows, columns, k in ((13, 5, 3), (9, 4, 4)):
        yield *cloud(rng, rows, columns), k
    yield *cloud(rng, 30, 4, weakest_first=True), 2


@pytest.mark.exercise("pca", points=1.5)
def test_components(student, rng):
    """Gives orthonormal directions of greatest variance, in order and of either sign."""
    for case in ordinary_clouds(rng):
        assert_principal(student, *case)


@pytest.mark.exercise("pca", points=1.5)
def test_mean_and_variances(student, rng):
    """Gives the mean, and the k largest variances over N in falling order."""
    for case in ordinary_clouds(rng):
        assert_moments(student, *case)


@pytest.mark.exercise("pca", points=0.25)
def test_one_component(student, rng):
    """Keeps the shapes (1, D) and (1,) when k is 1."""
    assert_pca(student, *cloud(rng, 7, 3, weakest_first=True), 1)


@pytest.mark.exercise("pca", points=0.25)
def test_one_feature(student, rng):
    """Handles data with one feature."""
    assert_pca(student, *cloud(rng, 6, 1), 1)


@pytest.mark.exercise("pca", points=0.5)
def test_fewer_rows_than_features(student, rng):
    """Handles N less than D."""
    assert_pca(student, *cloud(rng, 4, 7, weakest_first=True), 2)
    assert_pca(student, *cloud(rng, 5, 8), 4)


@pytest.mark.exercise("pca", points=0.25)
def test_equal_variances(student, rng):
    """Gives orthonormal components when variances are equal."""
    for spectrum in ([5, 2, 2, 2, 2, 0.5], [3, 3, 3, 3, 3, 1]):
        assert_principal(student, *cloud(rng, 11, 6, np.array(spectrum) * rng.uniform(1, 2)), 5)


@pytest.mark.exercise("pca", points=0.25)
def test_variances_of_zero(student, rng):
    """Gives all k components when the last has a variance of 0."""
    X, spectrum = cloud(rng, 10, 5)
    assert_pca(student, np.insert(X, 2, 3.0, axis=1), np.append(spectrum, 0), 6)
    # The constant feature keeps the two variances of 0 apart. Equal variances have their own check.
    X, spectrum = cloud(rng, 5, 5, weakest_first=True)
    assert_pca(student, np.insert(X, 5, 2.0, axis=1), np.append(spectrum, 0), 5)


@pytest.mark.exercise("pca", points=0.5)
def test_components_in_other_units(student, rng):
    """Is as accurate for tiny data and for huge data."""
    for X, spectrum in in_other_units(rng):
        assert_pca(student, X, spectrum, 3)


# (N, D, k)
SHAPES, THIN = ((7, 5, 3), (6, 4, 4)), ((1, 5, 2), (4, 3, 1))


def assert_encodes(student, reference, rng, shapes):
    for rows, columns, k in shapes:
        args = rng.normal(size=(rows, columns)), rng.uniform(1, 3, size=columns), orthonormal_rows(rng, k, columns)
        assert_close(student.pca_encode(*args), reference.pca_encode(*args))


@pytest.mark.exercise("pca_encode", points=1.5)
def test_encode(student, reference, rng):
    """Gives the codes of new rows, centred with the given mean."""
    assert_encodes(student, reference, rng, SHAPES)


@pytest.mark.exercise("pca_encode", points=0.5)
def test_encode_with_a_size_of_one(student, reference, rng):
    """Keeps both axes when N or k is 1."""
    assert_encodes(student, reference, rng, THIN)


def assert_decodes(student, reference, rng, shapes):
    for rows, columns, k in shapes:
        args = rng.normal(size=(rows, k)), rng.uniform(1, 3, size=columns), orthonormal_rows(rng, k, columns)
        assert_close(student.pca_decode(*args), reference.pca_decode(*args))


@pytest.mark.exercise("pca_decode", points=1.5)
def test_decode(student, reference, rng):
    """Gives the point that each code stands for."""
    assert_decodes(student, reference, rng, SHAPES)


@pytest.mark.exercise("pca_decode", points=0.5)
def test_decode_with_a_size_of_one(student, reference, rng):
    """Keeps both axes when N or k is 1."""
    assert_decodes(student, reference, rng, THIN)


def assert_ratios(student, X, spectrum):
    assert_close(student.explained_variance_ratio(X), spectrum[: min(X.shape)] / spectrum.sum(), atol=TOLERANCE)


@pytest.mark.exercise("explained_variance_ratio", points=1)
def test_ratios(student, rng):
    """Gives each component's share of the variance, largest first."""
    for rows, columns in ((12, 5), (7, 2)):
        assert_ratios(student, *cloud(rng, rows, columns))


@pytest.mark.exercise("explained_variance_ratio", points=0.25)
def test_ratio_of_one_feature(student, rng):
    """Gives a lone feature all of the variance, and shares it out when a second is there."""
    for columns in (1, 2):
        assert_ratios(student, *cloud(rng, 5, columns))


@pytest.mark.exercise("explained_variance_ratio", points=0.25)
def test_ratios_in_other_units(student, rng):
    """Is as accurate for tiny data and for huge data."""
    for X, spectrum in in_other_units(rng):
        assert_ratios(student, X, spectrum)


@pytest.mark.exercise("explained_variance_ratio", points=0.25)
def test_ratios_of_few_rows(student, rng):
    """Gives N shares when N is less than D."""
    assert_ratios(student, *cloud(rng, 4, 7))


@pytest.mark.exercise("explained_variance_ratio", points=0.25)
def test_ratios_with_a_constant_feature(student, rng):
    """Includes the share of 0 that a constant feature brings."""
    X, spectrum = cloud(rng, 9, 3)
    assert_ratios(student, np.insert(X, 1, 3.0, axis=1), np.append(spectrum, 0))


def factors(rng, rows=7, columns=5, k=3):
    """(V, W, H), large enough that 1e-6 in a denominator does not show."""
    return tuple(rng.uniform(0.5, 3, size=shape) for shape in ((rows, columns), (rows, k), (k, columns)))


def step_of(student, V, W, H):
    result = student.nmf_step(V, W, H)
    assert isinstance(result, (tuple, list)) and len(result) == 2, "expected the pair (W, H)"
    return as_array(result[0], W.shape, "W"), as_array(result[1], H.shape, "H")


@pytest.mark.exercise("nmf_step", points=1)
def test_update_of_h(student, reference, rng):
    """Updates H first, using the old W."""
    for args in (factors(rng), factors(rng, 4, 6, 2)):
        assert_close(step_of(student, *args)[1], reference.nmf_step(*args)[1], "H", rtol=1e-4)


@pytest.mark.exercise("nmf_step", points=2)
def test_update_of_w(student, reference, rng):
    """Then updates W, using the new H."""
    for args in (factors(rng), factors(rng, 4, 6, 2)):
        assert_close(step_of(student, *args)[0], reference.nmf_step(*args)[0], "W", rtol=1e-4)


@pytest.mark.exercise("nmf_step", points=0.25)
def test_update_of_one_pattern(student, reference, rng):
    """Updates both factors when k is 1."""
    args = factors(rng, 4, 6, 1)
    assert_close(step_of(student, *args), reference.nmf_step(*args), rtol=1e-4)


@pytest.mark.exercise("nmf_step", points=0.25)
def test_update_with_zeros_in_the_data(student, reference, rng):
    """Is right when V has entries of 0, and the factors have none."""
    V, W, H = factors(rng)
    V[2], V[:, 1], V[4, 3] = 0, 0, 0
    assert_close(
        step_of(student, V, W, H)[0], reference.nmf_step(V, W, H)[0], "W, for zeros in V", rtol=1e-4, atol=1e-5
    )


@pytest.mark.exercise("nmf_step", points=0.5)
def test_update_with_zeros(student, rng):
    """Keeps zeros at zero, without NaN, when V has a blank row and a blank column."""
    V, W, H = factors(rng)
    V[2], V[:, 1], W[2], H[:, 1], W[0, 1], H[2, 3] = 0, 0, 0, 0, 0, 0
    # Only the pattern of zeros is judged, so that a slip in the update does not cost this point too.
    for name, old, new in zip("WH", (W, H), step_of(student, V, W, H)):
        assert_close(new[old == 0], old[old == 0], f"the entries of {name} that were 0", atol=0)
        assert (new[old > 0] > 0).all(), f"a positive entry of {name} is no longer positive"


def made_of_parts(rng, rows, columns, k):
    """Each row leans on one of k patterns, and each pattern has columns of its own, above a faint background."""
    W, H = (
        (rng.permutation(size)[:, None] % k == np.arange(k)) * rng.uniform(1, 1.5, size=(size, k))
        + rng.uniform(0.02, 0.15, size=(size, k))
        for size in (rows, columns)
    )
    return W @ H.T


@scenario
def factorise(nb, V, k, steps, seed):
    return nb.nmf(V, k, steps=steps, rng=np.random.default_rng(seed))


def factors_of(student, V, k, steps, seed):
    result = student.run(factorise, V, k, steps, int(seed))
    assert isinstance(result, (tuple, list)) and len(result) == 2, "expected the pair (W, H)"
    W, H = as_array(result[0], (len(V), k), "W"), as_array(result[1], (k, V.shape[1]), "H")
    assert min(W.min(), H.min()) >= 0, f"a factor has the negative entry {min(W.min(), H.min()):.3g}"
    return W, H


def residual(V, product):
    return np.linalg.norm(V - product) / np.linalg.norm(V)


def assert_fits(student, rng, V, truth, k):
    got = residual(V, np.matmul(*factors_of(student, V, k, 300, rng.integers(2**62))))
    allowed = residual(V, truth) + 0.05
    assert got <= allowed, f"with k = {k} the relative residual after 300 steps is {got:.3f}, and may be {allowed:.3f}"
    # A start of mixed signs may end up positive by luck, but not a dozen times over.
    for seed in rng.integers(2**62, size=12):
        factors_of(student, V, k, 1, seed)


@pytest.mark.exercise("nmf", points=1.5)
def test_exact_products(student, rng):
    """Finds non-negative factors with a small residual, when exact ones exist."""
    for rows, columns, k, scale in ((12, 9, 3, 1), (6, 10, 2, 40)):
        V = scale * made_of_parts(rng, rows, columns, k)
        assert_fits(student, rng, V, V, k)


@pytest.mark.exercise("nmf", points=0.75)
def test_noisy_products(student, rng):
    """Fits noisy data nearly as well as the true parts do."""
    truth = made_of_parts(rng, 9, 6, 3)
    assert_fits(student, rng, truth * rng.uniform(0.8, 1.2, size=truth.shape), truth, 3)


@pytest.mark.exercise("nmf", points=0.5)
def test_blanks(student, rng):
    """Fits data that have a blank row and a blank column."""
    V = np.insert(np.insert(made_of_parts(rng, 9, 6, 3), 4, 0, axis=0), 2, 0, axis=1)
    assert_fits(student, rng, V, V, 3)


@pytest.mark.exercise("nmf", points=0.25)
def test_one_pattern(student, rng):
    """Fits a single pattern."""
    V = 3 * made_of_parts(rng, 5, 4, 1)
    assert_fits(student, rng, V, V, 1)


@pytest.mark.exercise("nmf", points=1)
def test_steps_and_start(student, rng):
    """Takes its start from rng, updates it from the first step on, and fits better with more steps."""
    V, seed = made_of_parts(rng, 8, 11, 4), rng.integers(2**62)
    first, again, other, later = (
        np.matmul(*factors_of(student, V, 4, steps, start))
        for steps, start in ((1, seed), (1, seed), (1, seed + 1), (30, seed))
    )
    assert np.allclose(first, again), "the same seed gives different factors. Draw from rng, and not from np.random"
    assert not np.array_equal(first, other), (
        "different seeds give the same factors. Draw the start from the rng you are given"
    )
    assert residual(V, later) < residual(V, first), "30 steps fit no better than 1 step from the same start"
    # Whatever the start, one update empties the weights of a blank row.
    V[3] = 0
    product = np.matmul(*factors_of(student, V, 4, 1, seed))
    assert product[3].max() <= 1e-3 * product.max(), (
        "with steps = 1, a blank row of V is not blank in W H, as it would be after one update"
    )


def falling_variances(rng):
    return np.sort(rng.uniform(0.2, 6, size=rng.integers(5, 9)))[::-1]


# Mostly negative, since that is the sign that gets forgotten.
test_first_component_share = formula("first_component_share", points=1, rho=(-0.95, 0.7))
test_random_directions_variance = formula(
    "random_directions_variance", points=2, variances=falling_variances, k=range(2, 5)
)

import numpy as np
import pytest

from chalkgrad.checks import assert_close, choice, formula

BUILDS_ON = {
    "assign_clusters": [],
    "update_centres": [],
    "kmeans": ["assign_clusters", "update_centres"],
    "mixture_log_likelihood": [],
    "e_step": ["mixture_log_likelihood"],
    "m_step": [],
}


def assert_agrees(student, reference, name, *args):
    assert_close(getattr(student, name)(*args), getattr(reference, name)(*args))


@pytest.mark.exercise("assign_clusters", points=1.5)
def test_assign(student, reference, rng):
    """Gives the index of the nearest centre."""
    for rows, clusters, columns in ((7, 3, 2), (90, 6, 4)):
        X, centres = rng.normal(size=(rows, columns)), rng.normal(size=(clusters, columns))
        assert_agrees(student, reference, "assign_clusters", X, centres)


@pytest.mark.exercise("assign_clusters", points=0.25)
def test_assign_ties(student, reference, rng):
    """Gives the lowest index in a tie."""
    centres = rng.permutation([[0.0, 0], [4, 0], [0, 4]])
    assert_agrees(student, reference, "assign_clusters", np.array([[2.0, -1], [-1, 2], [5, 5], [2, 2]]), centres)


@pytest.mark.exercise("assign_clusters", points=0.25)
def test_assign_sizes_of_one(student, reference, rng):
    """Is right for one example, and for one feature."""
    centres = rng.uniform(-0.1, 0.1, size=(3, 2)) + [[-2, -1], [3, -1], [0.5, 0.5]]
    # The example's differences from the middle centre nearly cancel, though the last centre is nearer.
    assert_agrees(student, reference, "assign_clusters", rng.uniform(0.95, 1.05, size=(1, 2)), centres)
    assert_agrees(student, reference, "assign_clusters", rng.normal(size=(6, 1)), centres[:, :1])


def clustered(rng, sizes=(3, 4, 5), columns=2):
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return rng.normal(size=(len(labels), columns)), labels, rng.normal(size=(len(sizes), columns))


@pytest.mark.exercise("update_centres", points=1.5)
def test_update(student, reference, rng):
    """Moves each centre to the mean of its cluster."""
    assert_agrees(student, reference, "update_centres", *clustered(rng))


@pytest.mark.exercise("update_centres", points=0.75)
def test_update_empty(student, reference, rng):
    """Leaves the centre of an empty cluster where it is."""
    assert_agrees(student, reference, "update_centres", *clustered(rng, (3, 0, 4, 0)))


@pytest.mark.exercise("update_centres", points=0.25)
def test_update_one_member(student, reference, rng):
    """Moves a centre onto its only member."""
    assert_agrees(student, reference, "update_centres", *clustered(rng, (3, 1, 2)))


@pytest.mark.exercise("update_centres", points=0.25)
def test_update_one_feature(student, reference, rng):
    """Gives shape (K, 1) for one feature."""
    assert_agrees(student, reference, "update_centres", *clustered(rng, columns=1))


def two_integer_clouds(rng):
    """The first cloud's total is odd and its size is even, so that its mean has a fraction."""
    labels = np.array([0, 0, 0, 0, 1, 1, 1])
    X = 2 * rng.integers(3, size=(7, 3)) + 20 * labels[:, None]
    X[0] += 1
    return X, labels, np.array([[-1, -1, -1], [19, 19, 19]])


@pytest.mark.exercise("update_centres", points=0.25)
def test_update_integers(student, reference, rng):
    """Gives fractions when X and the centres hold integers."""
    assert_agrees(student, reference, "update_centres", *two_integer_clouds(rng))


def movers(X, centres):
    """How many centres move in each round until none does. It is empty if a cluster ever is."""
    counts = []
    while True:
        members = np.eye(len(centres))[np.linalg.norm(X[:, None] - centres, axis=2).argmin(axis=1)]
        if not members.any(axis=0).all():
            return []
        moved = members.T @ X / members.sum(axis=0)[:, None]
        if np.allclose(moved, centres):
            return counts
        counts.append(np.any(moved != centres, axis=1).sum())
        centres = moved


def a_few_rounds(rng):
    """One centre pauses while the others have two rounds or more to go."""
    while True:
        X, centres = rng.normal(size=(16, 2)), rng.normal(size=(3, 2))
        counts = movers(X, centres)
        if len(counts) <= 6 and 2 in counts[:-2]:
            return X, centres


@pytest.mark.exercise("kmeans", points=1.25)
def test_kmeans_centres(student, reference, rng):
    """Gives the centres at convergence."""
    args = a_few_rounds(rng)
    centres, _ = student.kmeans(*args)
    assert_close(centres, reference.kmeans(*args)[0], "the centres")


@pytest.mark.exercise("kmeans", points=0.75)
def test_kmeans_labels(student, reference, rng):
    """Gives the labels at convergence."""
    args = a_few_rounds(rng)
    _, labels = student.kmeans(*args)
    assert_close(labels, reference.kmeans(*args)[1], "the labels")


@pytest.mark.exercise("kmeans", points=0.5)
def test_kmeans_many_rounds(student, reference, rng):
    """Goes on until nothing changes, when that takes over 20 rounds."""
    # Centres that all start at one end of a row of points creep along it.
    while True:
        X = np.column_stack([np.arange(64), np.zeros(64)]) + rng.uniform(-0.4, 0.4, size=(64, 2))
        if len(movers(X, X[:6])) > 21:
            break
    assert_agrees(student, reference, "kmeans", X, X[:6].copy())


@pytest.mark.exercise("kmeans", points=0.25)
def test_kmeans_empty(student, reference, rng):
    """Keeps the centre of a cluster that stays empty."""
    X, centres = a_few_rounds(rng)
    assert_agrees(student, reference, "kmeans", X, np.insert(centres, 1, [30, 40], axis=0))


@pytest.mark.exercise("kmeans", points=0.25)
def test_kmeans_integers(student, reference, rng):
    """Gives fractions when X and the centres hold integers."""
    X, _, centres = two_integer_clouds(rng)
    assert_agrees(student, reference, "kmeans", X, centres)


test_uniform_distortion = formula("uniform_distortion", points=2, length=(0.5, 6), k=range(2, 12))


def mixture(rng, rows=5, columns=2, components=3):
    """Data, unequal weights, and components that overlap, with correlated features."""
    weights = rng.permutation(np.arange(components) + rng.uniform(0.5, 1, size=components))
    roots = rng.normal(size=(components, columns, columns))
    covs = roots @ roots.transpose(0, 2, 1) + np.eye(columns)
    return rng.normal(size=(rows, columns)), weights / weights.sum(), rng.normal(size=(components, columns)), covs


def thin_mixtures(rng):
    return mixture(rng, rows=1), mixture(rng, columns=1), mixture(rng, components=1)


def with_an_outlier(rng):
    X, *parameters = mixture(rng)
    X[2] = rng.uniform(600, 900, size=2)
    return X, *parameters


@pytest.mark.exercise("mixture_log_likelihood", points=2)
def test_log_likelihood(student, reference, rng):
    """Adds up the log of the mixture's density over the examples."""
    assert_agrees(student, reference, "mixture_log_likelihood", *mixture(rng))


@pytest.mark.exercise("mixture_log_likelihood", points=0.75)
def test_log_likelihood_outlier(student, reference, rng):
    """Is right for a far outlier, both alone and among ordinary examples."""
    X, *parameters = with_an_outlier(rng)
    for rows in (X[2:3], X):
        assert_agrees(student, reference, "mixture_log_likelihood", rows, *parameters)


@pytest.mark.exercise("mixture_log_likelihood", points=0.25)
def test_log_likelihood_sizes_of_one(student, reference, rng):
    """Is right when N, D or K is 1."""
    for args in thin_mixtures(rng):
        assert_agrees(student, reference, "mixture_log_likelihood", *args)


@pytest.mark.exercise("e_step", points=2)
def test_e_step(student, reference, rng):
    """Gives each component's posterior probability for each example."""
    assert_agrees(student, reference, "e_step", *mixture(rng))


@pytest.mark.exercise("e_step", points=0.75)
def test_e_step_outlier(student, reference, rng):
    """Is right with a far outlier among ordinary examples."""
    assert_agrees(student, reference, "e_step", *with_an_outlier(rng))


@pytest.mark.exercise("e_step", points=0.25)
def test_e_step_sizes_of_one(student, reference, rng):
    """Keeps both axes when N, D or K is 1."""
    for args in thin_mixtures(rng):
        assert_agrees(student, reference, "e_step", *args)


def softly_labelled(rng, columns=2, components=3):
    return rng.normal(1, 2, size=(7, columns)), rng.dirichlet(np.arange(1, components + 1), size=7)


def assert_part(student, reference, rng, index, what):
    args = softly_labelled(rng)
    weights, means, covs = student.m_step(*args)
    # A guard of 1e-6 on the diagonal is left to the check on a single point.
    assert_close((weights, means, covs)[index], reference.m_step(*args)[index], what, atol=1e-5)


@pytest.mark.exercise("m_step", points=0.5)
def test_m_step_weights(student, reference, rng):
    """Gives each component's share of the examples."""
    assert_part(student, reference, rng, 0, "the weights")


@pytest.mark.exercise("m_step", points=1)
def test_m_step_means(student, reference, rng):
    """Gives the weighted means."""
    assert_part(student, reference, rng, 1, "the means")


@pytest.mark.exercise("m_step", points=1.75)
def test_m_step_covariances(student, reference, rng):
    """Gives the weighted covariances about the new means."""
    assert_part(student, reference, rng, 2, "the covariances")


@pytest.mark.exercise("m_step", points=0.25)
def test_m_step_single_point(student, reference, rng):
    """Gives a covariance of 0 to a component on a single point."""
    assert_agrees(student, reference, "m_step", rng.normal(size=(5, 3)), np.eye(2)[rng.permutation([0, 0, 0, 0, 1])])


@pytest.mark.exercise("m_step", points=0.25)
def test_m_step_sizes_of_one(student, reference, rng):
    """Keeps every axis when D or K is 1."""
    for args in (softly_labelled(rng, columns=1), softly_labelled(rng, components=1)):
        assert_close(student.m_step(*args), reference.m_step(*args), atol=1e-5)


@pytest.mark.exercise("m_step", points=0.25)
def test_m_step_integers(student, reference, rng):
    """Gives fractions when X holds integers."""
    args = rng.permutation(14).reshape(7, 2), softly_labelled(rng)[1]
    assert_close(student.m_step(*args), reference.m_step(*args), atol=1e-5)


test_after_the_e_step = choice(
    "after_the_e_step",
    points=1,
    A="The log-likelihood depends on the parameters alone, and the E step does not move them.",
    B="With q equal to the posterior, every log in the gap is log 1, so the bound is all of log p(x).",
    C="The bound and the gap add up to a number that does not change, so the bound gains what the gap was.",
    D="q is the posterior only at the current parameters. Elsewhere the gap opens again.",
    E="That divergence has its two distributions the wrong way round. The gap is an average over the old q.",
)

test_collapse_gain = formula("collapse_gain", points=2, d=range(2, 10), factor=(1.5, 20))

import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close, choice, formula, scenario, value

BUILDS_ON = {"split_indices": [], "knn_predict": [], "choose_k": ["knn_predict"]}

test_kind_of_learning = choice(
    "kind_of_learning",
    points=1,
    A="There are targets, but nobody supplied them. The program made them from the inputs.",
    B="Nobody labelled the data, but the model is trained on targets, which the program made itself.",
)

test_which_leak = choice(
    "which_leak",
    points=1,
    A="Choosing features is part of fitting, and here the test labels had a say in it.",
    B="Those statistics come from the training rows alone, and new patients would be rescaled in the same way.",
    C="Most test rows would have a near copy in the training set, which a new patient will not have.",
    D="The test set had no part in the choice. This is what the three sets are for.",
)


def assert_splits(parts, n, sizes):
    assert len(parts) == len(sizes), f"expected {len(sizes)} parts, got {len(parts)}"
    for number, (part, size) in enumerate(zip(parts, sizes)):
        as_array(part, (size,), f"part {number}")
        assert not size or np.asarray(part).dtype.kind in "iu", (
            f"part {number} must hold integers, to serve as an index"
        )
    used = np.concatenate(parts)
    assert used.min() >= 0 and used.max() < n, f"the indices must lie between 0 and {n - 1}"
    assert len(set(used)) == len(used), "an index occurs twice"


@scenario
def many_splits(notebook, n, sizes, seed):
    rng = np.random.default_rng(seed)
    return [[np.asarray(part).tolist() for part in notebook.split_indices(n, list(sizes), rng)] for _ in range(90)]


def assert_reaches_every_part(student, rng, n, sizes):
    """Each part is at least a quarter of n, so a fair shuffle fails less than once in a billion."""
    splits = student.run(many_splits, n, sizes, int(rng.integers(2**31)))
    for parts in splits:
        assert_splits(parts, n, sizes)
    unused = set(range(n)) - {index for parts in splits for part in parts for index in part}
    assert not unused, (
        f"in {len(splits)} splits of {n} indices with the sizes {sizes}, {sorted(unused)} were never used. "
        f"Every index from 0 to {n - 1} must have a chance"
    )
    for number in range(len(sizes)):
        missed = set(range(n)) - {index for parts in splits for index in parts[number]}
        assert not missed, f"in {len(splits)} splits of {n} indices, {min(missed)} never landed in part {number}"


@pytest.mark.exercise("split_indices", points=1)
def test_split_sizes(student, rng):
    """Gives parts of the sizes asked for, with no index twice."""
    for n, sizes in ((21, [11, 4, 6]), (13, [4, 9]), (20, [8, 3, 5, 4])):
        assert_splits(student.split_indices(n, sizes, rng.spawn(1)[0]), n, sizes)


@pytest.mark.exercise("split_indices", points=1)
def test_split_is_random(student, rng):
    """Can put any index in any part."""
    assert_reaches_every_part(student, rng, 8, [4, 2, 2])


@pytest.mark.exercise("split_indices", points=0.5)
def test_split_follows_the_generator(student, rng):
    """Gives the same split for the same seed, and another for another."""
    seed = int(rng.integers(2**31))
    first, again, other = (student.split_indices(40, [25, 15], np.random.default_rng(seed + i)) for i in (0, 0, 1))
    assert_splits(first, 40, [25, 15])
    assert list(first[0]) == list(again[0]), "the same seed gave two different splits. Draw only from rng"
    assert list(first[0]) != list(other[0]), "two different seeds gave the same split"


@pytest.mark.exercise("split_indices", points=0.25)
def test_split_with_some_unused(student, rng):
    """Draws from all the indices when the sizes add up to less than n."""
    assert_reaches_every_part(student, rng, 8, [3, 2])


@pytest.mark.exercise("split_indices", points=0.25)
def test_split_size_zero(student, rng):
    """Gives an empty part for a size of 0."""
    for sizes in ([5, 0, 3], [6, 2, 0]):
        assert_splits(student.split_indices(8, sizes, rng.spawn(1)[0]), 8, sizes)


def votes(X_train, y_train, X, k):
    nearest = np.linalg.norm(X[:, None] - X_train, axis=2).argsort(axis=1)[:, :k]
    return np.eye(3, dtype=int)[y_train[nearest]].sum(axis=1)


def is_clear(counts):
    return np.sum(counts == counts.max(axis=1, keepdims=True), axis=1) == 1


def neighbours(rng, k, rows=14, columns=3, queries=12):
    """Three classes, and queries with no tied vote, among which every class wins."""
    while True:
        X_train, y_train = rng.normal(size=(rows, columns)), rng.permutation(np.arange(rows) % 3)
        X = rng.normal(size=(5 * queries, columns))
        X = X[is_clear(votes(X_train, y_train, X, k))][:queries]
        if len(set(votes(X_train, y_train, X, k).argmax(axis=1))) == 3:
            return X_train, y_train, X, k


def assert_predicts(student, reference, *args):
    assert_close(student.knn_predict(*args), reference.knn_predict(*args))


@pytest.mark.exercise("knn_predict", points=1)
def test_nearest_neighbour(student, reference, rng):
    """With k = 1, gives the label of the nearest training row."""
    for queries in (8, 60):
        assert_predicts(student, reference, *neighbours(rng, 1, queries=queries))


@pytest.mark.exercise("knn_predict", points=2)
def test_vote(student, reference, rng):
    """Gives the commonest label among the k nearest, with three classes."""
    for k, queries in ((3, 8), (4, 40), (5, 40)):
        assert_predicts(student, reference, *neighbours(rng, k, queries=queries))


@pytest.mark.exercise("knn_predict", points=0.25)
def test_equal_votes(student, reference, rng):
    """Gives the lowest label when votes are equal."""
    X_train = np.column_stack([[0.0, 1, 10, 11, 20, 21], rng.uniform(size=6)])
    X = np.array([[-1.0, 0.5], [9, 0.5], [12, 0.5], [19, 0.5]])
    assert_predicts(student, reference, X_train, np.array([2, 0, 1, 2, 3, 2]), X, 2)


@scenario
def among_copies(notebook, places):
    """The labels from the first copy of each point alone, and whether the later copies leave them unchanged.

    Which ties an unstable sort upsets depends on the processor. That it upsets some does not.
    """
    X_train, first = np.array(places, dtype=float)[:, None], np.unique(places, return_index=True)[1]
    y_train = np.full(len(places), len(first))
    y_train[first] = np.arange(len(first))
    alone = np.asarray(notebook.knn_predict(X_train[first], y_train[first], X_train[first] + 0.25, 1))
    return alone, bool(np.array_equal(alone, notebook.knn_predict(X_train, y_train, X_train[first] + 0.25, 1)))


@pytest.mark.exercise("knn_predict", points=0.25)
def test_equal_distances(student, reference, rng):
    """Prefers the earlier training row at equal distances, as a stable sort does."""
    # Vectorised sorts often leave the first of a tie in place in up to 256 values, so there are more.
    alone, unchanged = student.run(among_copies, rng.permutation(np.arange(400) % 8).tolist())
    assert_close(alone, np.arange(8), "with no ties")
    assert unchanged, "among training rows at equal distances, a later one was taken for the nearest"
    # Whole numbers keep the ties exact by any formula, and over 16 rows upset a sort that is not stable.
    sides = rng.permutation(np.arange(24) % 2)
    X_train = np.column_stack([10.0 * sides, rng.choice([-1.0, 1.0], size=24)])
    y_train = np.zeros(24, dtype=int)
    for side in (0, 1):
        y_train[np.flatnonzero(sides == side)[:3]] = [1 + side, 3, 1 + side]
    for k in (1, 3):
        assert_predicts(student, reference, X_train, y_train, np.array([[1.0, 0], [8, 0], [-2, 0]]), k)


@pytest.mark.exercise("knn_predict", points=0.25)
def test_knn_sizes_of_one(student, reference, rng):
    """Is right for one feature, and for one row of X."""
    assert_predicts(student, reference, *neighbours(rng, 3, columns=1))
    # The three on the diagonals are nearest only by the Euclidean distance, and their winner is not their mean.
    offsets, X = np.array([[1.7, 0], [1, -1], [0, 1.8], [1.1, 1], [-1.9, 0], [-1, 1.2]]), rng.normal(size=(1, 2))
    assert_predicts(student, reference, X + offsets, np.array([1, 2, 1, 0, 1, 2]), X, 3)


@pytest.mark.exercise("knn_predict", points=0.25)
def test_everyone_votes(student, reference, rng):
    """Gives the commonest training label when k equals M."""
    for labels in ([0, 1, 2, 2, 2], [0, 1, 1, 1, 2]):
        assert_predicts(
            student, reference, rng.normal(size=(5, 2)), rng.permutation(labels), rng.normal(size=(3, 2)), 5
        )


def won_by(rng, winner, candidates, classes=2):
    """Sets on which one candidate alone makes no error, and no vote is tied."""
    while True:
        X_train, y_train = rng.normal(size=(13, 2)), rng.permutation(np.arange(13) % classes)
        X_val = rng.normal(size=(30, 2))
        counts = np.array([votes(X_train, y_train, X_val, k) for k in candidates])
        kept = np.flatnonzero(np.all([is_clear(each) for each in counts], axis=0))[:9]
        guesses = counts[:, kept].argmax(axis=2)
        y_val = guesses[candidates.index(winner)]
        if np.all(guesses == y_val, axis=1).sum() == 1:
            return X_train, y_train, X_val[kept], y_val, candidates


@pytest.mark.exercise("choose_k", points=2)
def test_choose_k(student, rng):
    """Gives the candidate with the least validation error."""
    for winner in (5, 1, 7):
        assert_close(student.choose_k(*won_by(rng, winner, [1, 3, 5, 7])), winner)


@pytest.mark.exercise("choose_k", points=0.5)
def test_choose_k_more_classes(student, rng):
    """Counts every wrong label as one error, with more than two classes."""
    # k = 1 gets one example wrong, by a label three away. k = 3 gets two wrong, each by a label one away.
    X_train = np.column_stack([np.add.outer([0, 20, 40], [0, 1, 2]).ravel(), rng.uniform(size=9) / 4])
    X_val = np.array([[-1.0, 0], [19, 0], [39, 0]])
    y_train = np.array([3, 0, 0, 1, 2, 2, 1, 2, 2])
    assert_close(student.choose_k(X_train, y_train, X_val, np.array([0, 1, 1]), [1, 3]), 1)
    # The classes 0 and 1 lie far away and win no vote, so a vote between those two is never right by luck.
    X_train, y_train, X_val, y_val, candidates = won_by(rng, 3, [1, 3, 5], classes=3)
    X_train, y_train = np.vstack([X_train, [[50, 0], [0, 50]]]), np.append(y_train + 2, [0, 1])
    assert_close(student.choose_k(X_train, y_train, X_val, y_val + 2, candidates), 3)


@pytest.mark.exercise("choose_k", points=0.5)
def test_choose_k_ties(student, rng):
    """Gives the first in the list of several candidates that tie."""
    y_train, y_val = rng.permutation(np.arange(13) < 5).astype(int), np.array([0, 1, 1])
    X_train, X_val = (rng.uniform(size=(len(y), 2)) + 5 * y[:, None] for y in (y_train, y_val))
    for candidates in ([11, 5, 3, 7], [11, 3, 1, 5]):
        assert_close(student.choose_k(X_train, y_train, X_val, y_val, candidates), candidates[1])


test_holdout_size = formula("holdout_size", points=2, eps=(0.02, 0.2), delta=(0.01, 0.2), models=range(2, 200))

test_shell_share = formula("shell_share", points=2, d=range(2, 20), eps=(0.02, 0.3))

test_targets_that_fit = value(
    "targets_that_fit",
    points=1,
    wrong=[
        (6, "That is the number of unseen inputs. Each of them can have either label."),
        (12, "The choices for the unseen inputs multiply. They do not add."),
        (36, "That is 6 to the power 2. Each unseen input has two choices, and the choices multiply."),
        (1024, "The ten labels that we saw are fixed. It is the others that are free."),
        (65536, "That counts all the targets. Keep only those that agree with the ten labels."),
        (2**16 - 2**10, "That is 2**16 - 2**10. A label that we see takes away no fixed number: it halves those left."),
        (2**16 - 10, "That rules out one target for each label. Each label rules out half of those that are left."),
    ],
)

test_intrinsic_dimension = formula(
    "intrinsic_dimension", points=2, near=range(5, 30), far=range(60, 900), stretch=(1.3, 2.5)
)

import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close, choice, formula, scenario

BUILDS_ON = {
    "standardize": [],
    "pick": [],
    "one_hot": [],
    "class_means": ["one_hot"],
    "squared_distances": ["distance_from_dots"],
}

test_result_shape = choice(
    "result_shape",
    points=1,
    A="That is the shape of P.sum(axis=0). In the product, P's axis of length 1 is stretched to match Q.",
    B="That is what summing over axis 1 leaves. The axis that you name disappears, and axis 0 is the first.",
    C="That is what summing over the last axis leaves. Axis 0 is the first.",
    E="The summed axis stays, with length 1, only with keepdims=True.",
    F="That is the shape of P * Q. The sum then removes an axis.",
    G="Line the shapes up at the right. In each position, one of the two lengths is 1 or missing.",
)

test_changes_the_original = choice(
    "changes_the_original",
    points=1,
    A="A slice is a view, and so is a slice of a slice. Writing to it, with any index, writes to v.",
    B="Reading through a mask or a list of indices makes a copy, and it is the copy that is written to.",
    C="w is a second name for v, and an operator such as *= or -= writes into the array.",
    D="Arithmetic makes a new array, even if no value changes, and the assignment only moves the name w to it.",
)


def features(rng, rows=6, columns=3):
    return rng.normal(rng.uniform(1, 3, size=columns), rng.uniform(2, 4, size=columns), size=(rows, columns))


@pytest.mark.exercise("standardize", points=2)
def test_standardize(student, reference, rng):
    """Gives each column mean 0 and standard deviation 1."""
    X = features(rng)
    assert_close(student.standardize(X), reference.standardize(X), atol=1e-6)


@pytest.mark.exercise("standardize", points=0.25)
def test_standardize_constant(student, reference, rng):
    """Turns a constant column into 0."""
    X = features(rng, rows=4)
    X[:, 1] = 5
    assert_close(student.standardize(X), reference.standardize(X), atol=1e-6)


@pytest.mark.exercise("standardize", points=0.25)
def test_standardize_rounded_constant(student, reference, rng):
    """Turns a column of 0.1 into 0, although its computed deviation is not exactly 0."""
    X = features(rng, rows=3, columns=2)
    X[:, 0] = 0.1
    assert_close(student.standardize(X), reference.standardize(X), atol=1e-6)


@pytest.mark.exercise("standardize", points=0.25)
def test_standardize_integers(student, reference, rng):
    """Gives fractions when X holds integers."""
    X = rng.permutation(15).reshape(5, 3)
    assert_close(student.standardize(X), reference.standardize(X), atol=1e-6)


@pytest.mark.exercise("standardize", points=0.25)
def test_standardize_one_feature(student, reference, rng):
    """Keeps the shape (N, 1) for one feature."""
    X = features(rng, columns=1)
    assert_close(student.standardize(X), reference.standardize(X), atol=1e-6)


@pytest.mark.exercise("pick", points=1.5)
def test_pick(student, reference, rng):
    """Takes from each row the entry that its label names."""
    for rows, columns in ((5, 3), (3, 6)):
        A, y = rng.normal(size=(rows, columns)), rng.permutation(np.arange(1, rows + 1) % columns)
        assert_close(student.pick(A, y), reference.pick(A, y))


@pytest.mark.exercise("pick", points=0.5)
def test_pick_one_row(student, reference, rng):
    """Gives shape (1,) for one row."""
    A, y = rng.normal(size=(1, 4)), rng.integers(1, 4, size=1)
    # The entry that the label names is never the largest.
    A[0, 0] = A.max() + 1
    assert_close(student.pick(A, y), reference.pick(A, y))


def assert_encodes(student, reference, y, num_classes):
    assert_close(as_array(student.one_hot(y, num_classes), (len(y), num_classes)), reference.one_hot(y, num_classes))


@pytest.mark.exercise("one_hot", points=1.25)
def test_one_hot(student, reference, rng):
    """Puts a single 1 in each row, in the label's column."""
    assert_encodes(student, reference, rng.permutation(np.arange(7) % 4), 4)


@pytest.mark.exercise("one_hot", points=0.5)
def test_one_hot_absent_classes(student, reference, rng):
    """Has a column for a class that does not occur."""
    assert_encodes(student, reference, rng.permutation([0, 2, 3, 2]), 5)


@pytest.mark.exercise("one_hot", points=0.25)
def test_one_hot_one_label(student, reference, rng):
    """Gives one row for one label."""
    label = int(rng.integers(2, 6))
    assert_encodes(student, reference, np.array([label]), label + 1)


def labels(rng, sizes=(2, 4, 3)):
    return rng.permutation(np.repeat(np.arange(len(sizes)), sizes))


@pytest.mark.exercise("class_means", points=2)
def test_class_means(student, reference, rng):
    """Gives the mean of each class, for classes of different sizes."""
    args = features(rng, 9, 4), labels(rng), 3
    assert_close(student.class_means(*args), reference.class_means(*args))


@pytest.mark.exercise("class_means", points=0.5)
def test_class_means_integers(student, reference, rng):
    """Gives fractions when X holds integers."""
    y = labels(rng)
    X = 2 * rng.integers(1, 9, size=(9, 2))
    X[np.argmin(y)] += 1
    assert_close(student.class_means(X, y, 3), reference.class_means(X, y, 3))


@pytest.mark.exercise("class_means", points=0.25)
def test_class_means_one_example(student, reference, rng):
    """Is right for a class with one example."""
    args = features(rng, 5, 3), labels(rng, (4, 1)), 2
    assert_close(student.class_means(*args), reference.class_means(*args))


@pytest.mark.exercise("class_means", points=0.25)
def test_class_means_one_feature(student, reference, rng):
    """Gives shape (K, 1) for one feature."""
    args = features(rng, 9, 1), labels(rng), 3
    assert_close(student.class_means(*args), reference.class_means(*args))


test_distance_from_dots = formula("distance_from_dots", points=1, xx=(2, 5), zz=(2, 5), xz=(-2, 2))


@pytest.mark.exercise("squared_distances", points=2)
def test_squared_distances(student, reference, rng):
    """Gives the squared distance from each row of X to each row of Z."""
    X, Z = rng.normal(size=(5, 3)), rng.normal(size=(4, 3))
    assert_close(student.squared_distances(X, Z), reference.squared_distances(X, Z))


@pytest.mark.exercise("squared_distances", points=0.25)
def test_squared_distances_sizes_of_one(student, reference, rng):
    """Keeps both axes when N, M or D is 1."""
    for n, m, d in ((1, 3, 2), (3, 1, 2), (2, 3, 1)):
        X, Z = rng.normal(size=(n, d)), rng.normal(size=(m, d))
        assert_close(student.squared_distances(X, Z), reference.squared_distances(X, Z))


@scenario
def between_pixels(notebook, X, Z):
    return notebook.squared_distances(X.astype(np.uint8), Z.astype(np.uint8))


@pytest.mark.exercise("squared_distances", points=0.5)
def test_squared_distances_pixels(student, reference, rng):
    """Does not wrap around for pixels of type uint8."""
    X, Z = (rng.integers(256, size=(rows, 4)) for rows in (3, 2))
    assert_close(student.run(between_pixels, X, Z), reference.squared_distances(X, Z))


@pytest.mark.exercise("squared_distances", points=0.25)
def test_squared_distances_equal_rows(student, reference, rng):
    """Gives no negative entry for equal rows."""
    # Rounding takes about one zero in four below 0, so it takes many rows to be sure of seeing it.
    for _ in range(2):
        X = rng.normal(size=(40, 12))
        got = as_array(student.squared_distances(X, X[1:]), (40, 39))
        assert_close(got, reference.squared_distances(X, X[1:]))
        assert got.min() >= 0, "rounding made an entry negative, and its square root would be NaN"


test_mean_squared_distance = formula("mean_squared_distance", points=2, n=range(3, 20), d=range(2, 12))

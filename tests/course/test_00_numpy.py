import numpy as np
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import label_binarize, scale

from chalkgrad.checks.asserting import assert_close


def test_standardize_matches_scikit_learn(solution, rng):
    X = np.column_stack([rng.normal(3, 2, size=(6, 2)), np.full(6, 0.1)])
    assert_close(solution.standardize(X), scale(X))


def test_labels_are_handled_as_by_scikit_learn(solution, rng):
    X, y = rng.normal(size=(10, 4)), rng.permutation(np.arange(10) % 3)
    codes = label_binarize(y, classes=range(4))
    assert_close(solution.one_hot(y, 4), codes)
    assert_close(solution.pick(X, y), X[codes == 1])
    assert_close(solution.class_means(X, y, 3), NearestCentroid().fit(X, y).centroids_)


def test_distances_match_scipy(solution, rng):
    X, Z = (rng.integers(256, size=(rows, 3), dtype=np.uint8) for rows in (5, 4))
    assert_close(solution.squared_distances(X, Z), cdist(X, Z, "sqeuclidean"))


def test_the_formulas_match_scipy(solution, rng):
    S = scale(rng.exponential(size=(7, 3)))
    x, z, distances = S[0], S[1], cdist(S, S, "sqeuclidean")
    assert_close(solution.distance_from_dots(x @ x, z @ z, x @ z), distances[0, 1])
    assert_close(solution.mean_squared_distance(7, 3), distances.mean())


def test_the_short_answers_are_what_numpy_does(solution):
    shapes = {"A": (1, 3), "B": (5, 3), "C": (5, 4), "D": (4, 3), "E": (1, 4, 3), "F": (5, 4, 3)}
    assert shapes[solution.result_shape] == (np.ones((5, 1, 3)) * np.ones((4, 1))).sum(axis=0).shape
    options = {
        "A": "w = v[::-1][1:]; w[w > 0] = 0",
        "B": "v[v > 0][:1] = 0",
        "C": "for w in [v, v + 1]: w *= 2",
        "D": "w = v[:2]; w = w * 1; w -= 1",
    }
    for letter, code in options.items():
        v = np.array([3.0, -1.0, 4.0])
        exec(code, {"v": v})
        assert (v[0] != 3) == (letter in solution.changes_the_original)


def test_experiment_reaches_the_stated_accuracies(after_running):
    assert_close(after_running("accuracies")[0], [0.72, 0.98], atol=0.006)

import numpy as np
import pytest
from scipy import integrate, optimize, stats
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KDTree, KNeighborsClassifier

from chalkgrad.checks.asserting import assert_close


def test_every_index_is_as_likely_in_each_part(solution, rng):
    counts = np.zeros((2, 7))
    for _ in range(500):
        first, second = solution.split_indices(7, [3, 2], rng)
        assert len({*first, *second}) == 5
        counts[0, first] += 1
        counts[1, second] += 1
    assert stats.chisquare(counts, axis=1).pvalue.min() > 0.01


@pytest.mark.parametrize("k", [1, 2, 5, 30])
def test_predictions_match_scikit_learn(solution, rng, k):
    X_train, y_train, X = rng.normal(size=(30, 3)), rng.integers(3, size=30), rng.normal(size=(20, 3))
    assert_close(solution.knn_predict(X_train, y_train, X, k), KNeighborsClassifier(k).fit(X_train, y_train).predict(X))


def test_the_choice_matches_a_grid_search(solution, rng):
    y, candidates = rng.integers(3, size=80), [1, 15, 4, 7]
    X = rng.normal(size=(80, 2)) + y[:, None]
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": candidates}, cv=[(np.arange(50), np.arange(50, 80))])
    assert solution.choose_k(X[:50], y[:50], X[50:], y[50:], candidates) == search.fit(X, y).best_params_["n_neighbors"]


def test_holdout_size_solves_the_bound_and_is_enough(solution):
    n = solution.holdout_size(0.05, 0.1, 9)
    assert_close(n, optimize.brentq(lambda n: 9 * 2 * np.exp(-2 * n * 0.05**2) - 0.1, 1, 1e6))
    assert 9 * 2 * stats.binom.cdf(0.45 * np.ceil(n), np.ceil(n), 0.5) < 0.1


def test_shell_share_matches_quadrature_and_simulation(solution, rng):
    shell, ball = (integrate.quad(lambda r: r**11, start, 1)[0] for start in (0.9, 0))
    assert_close(solution.shell_share(12, 0.1), shell / ball)
    radii = np.linalg.norm(rng.uniform(-1, 1, size=(100_000, 4)), axis=1)
    assert_close(solution.shell_share(4, 0.2), np.mean(radii[radii < 1] > 0.8), atol=0.01)


def test_targets_that_fit_by_enumeration(solution, rng):
    targets = (np.arange(2**16)[:, None] >> rng.permutation(16)[:10]) & 1
    assert np.all(targets == rng.integers(2, size=10), axis=1).sum() == solution.targets_that_fit


def test_experiments_show_what_the_text_says(after_running):
    error, noisy, ratios, lunch = after_running("test_error", "noisy_errors", "ratios", "lunch")
    assert 0.03 < error < 0.12
    assert noisy[-1] > 1.5 * noisy[0] and ratios == sorted(ratios)
    assert lunch[0] == [0.5, 0.5, 0.5] and lunch[1][0] < 0.5 < lunch[1][1]


@pytest.mark.parametrize("d", [1, 2, 3])
def test_counting_neighbours_finds_the_dimension_of_a_bent_sheet_among_more_features(solution, rng, d):
    coordinates = rng.uniform(-1, 1, size=(20_000, d))
    X = np.hstack([coordinates, 0.1 * coordinates**2]) @ stats.ortho_group.rvs(12, random_state=0)[: 2 * d]
    near, far = KDTree(X).query_radius(np.zeros((2, 12)), [0.3, 0.75], count_only=True)
    assert solution.intrinsic_dimension(near, far, 2.5) == pytest.approx(d, abs=0.15)

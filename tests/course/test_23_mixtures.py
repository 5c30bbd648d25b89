import numpy as np
import pytest
from scipy import special, stats
from scipy.cluster.vq import vq
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from chalkgrad.checks.asserting import assert_close


@pytest.fixture
def X(rng):
    return rng.normal(size=(60, 2)) + 2 * rng.integers(3, size=(60, 1))


def test_kmeans_matches_scipy_and_scikit_learn(solution, X):
    assert_close(solution.assign_clusters(X, X[:3]), vq(X, X[:3])[0])
    fitted = KMeans(3, init=X[:3], n_init=1, tol=0).fit(X)
    assert_close(solution.kmeans(X, X[:3]), (fitted.cluster_centers_, fitted.labels_))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_round_of_em_matches_scikit_learn(solution, X):
    weights, covs = np.array([0.2, 0.3, 0.5]), np.array([np.eye(2)] * 3)
    model = GaussianMixture(3, reg_covar=0, max_iter=1, weights_init=weights, means_init=X[:3], precisions_init=covs)
    fitted = solution.m_step(X, solution.e_step(X, weights, X[:3], covs))
    assert_close(fitted, (model.fit(X).weights_, model.means_, model.covariances_))
    for data in (X, np.vstack([X, [500, -500]])):
        assert_close(solution.e_step(data, *fitted), model.predict_proba(data))
        assert_close(solution.mixture_log_likelihood(data, *fitted), model.score_samples(data).sum())


def test_uniform_distortion_matches_scikit_learn(solution):
    points = np.linspace(0, 3, 2000)[:, None]
    fitted = KMeans(4, n_init=1, tol=0, random_state=0).fit(points)
    assert_close(solution.uniform_distortion(3, 4), fitted.inertia_ / 2000, rtol=0.005)


def test_collapse_gain_matches_scipy(solution, X):
    def log_likelihood(width):
        parts = [stats.multivariate_normal(mean, sd**2).logpdf(X) for mean, sd in ((X.mean(axis=0), 2), (X[0], width))]
        return special.logsumexp(parts, axis=0).sum()

    assert_close(solution.collapse_gain(2, 7), log_likelihood(1e-5 / 7) - log_likelihood(1e-5))


def test_experiments_show_what_the_text_says(after_running):
    misplaced, history, spiked, distortions = after_running("misplaced", "history", "spiked", "distortions")
    assert misplaced == [16, 5]
    assert max(distortions) > 1.5 * min(distortions)
    assert np.diff(history).min() >= 0
    assert spiked[0] < history[-1] < spiked[-1]


def test_the_options_about_the_e_step_hold_by_scipys_divergence(solution):
    joint, before, after = np.array([0.06, 0.02]), [0.5, 0.5], [0.75, 0.25]

    def bound(q, joint):
        return -special.rel_entr(q, joint).sum()

    rise = bound(after, joint) - bound(before, joint)
    claims = {
        "B": (bound(after, joint), np.log(0.08)),
        "C": (rise, np.log(4 / 3) / 2),
        "D": (bound(after, joint[::-1]), np.log(0.08)),
        "E": (rise, 0.75 * np.log(1.5) + 0.25 * np.log(0.5)),
    }
    assert [letter for letter, pair in claims.items() if np.isclose(*pair)] == solution.after_the_e_step

import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA, non_negative_factorization

from chalkgrad.checks.asserting import assert_close


@pytest.mark.parametrize("shape", [(30, 6), (5, 9)])
def test_pca_matches_scikit_learn(solution, rng, shape):
    X, new = rng.normal(2, size=shape), rng.normal(size=(4, shape[1]))
    fitted = PCA(3).fit(X)
    mean, components, variances = solution.pca(X, 3)
    assert_close(mean, fitted.mean_)
    assert_close(abs(components @ fitted.components_.T), np.eye(3))
    assert_close(variances, fitted.explained_variance_ * (len(X) - 1) / len(X))
    assert_close(solution.explained_variance_ratio(X), PCA().fit(X).explained_variance_ratio_)
    Z = fitted.transform(new)
    assert_close(solution.pca_encode(new, mean, fitted.components_), Z)
    assert_close(solution.pca_decode(Z, mean, fitted.components_), fitted.inverse_transform(Z))


@pytest.mark.parametrize("slope", [0.7, -2])
def test_first_share_of_two_standardised_features_matches_scikit_learn(solution, rng, slope):
    X = stats.zscore(rng.normal(size=(40, 2)) @ [[1, slope], [0, 1]])
    assert_close(solution.first_component_share(np.corrcoef(X.T)[0, 1]), PCA().fit(X).explained_variance_ratio_[0])


def test_variance_along_random_directions_matches_a_simulation(solution, rng):
    variances, directions = np.array([9, 4, 1, 0.5, 0.1]), stats.ortho_group.rvs(5, 4000, rng)[:, :2]
    kept = np.einsum("nkd,d,nkd->n", directions, variances, directions)
    assert solution.random_directions_variance(variances, 2) == pytest.approx(kept.mean(), rel=0.02)


def test_step_matches_scikit_learn(solution, rng):
    V, W, H = rng.random((7, 5)), rng.random((7, 3)), rng.random((3, 5))
    # scikit-learn updates its left factor first, so it gets the transposed problem.
    left, right, _ = non_negative_factorization(
        V.T, H.T.copy(), W.T.copy(), 3, init="custom", solver="mu", max_iter=1, tol=0
    )
    assert_close(solution.nmf_step(V, W, H), (right.T, left.T))


def test_nmf_fits_as_well_as_scikit_learn(solution, rng):
    V = rng.random((20, 3)) ** 3 @ rng.random((3, 12)) ** 3 + 0.05 * rng.random((20, 12))
    W, H = solution.nmf(V, 3, 2000, rng)
    left, right, _ = non_negative_factorization(V, n_components=3, max_iter=5000, random_state=0)
    assert min(W.min(), H.min()) >= 0
    assert np.linalg.norm(V - W @ H) == pytest.approx(np.linalg.norm(V - left @ right), rel=0.02)


def test_components_generalise_and_nmf_finds_parts(after_running):
    explained, kept, random_kept, accuracy, residuals, top, H = after_running(
        "explained[15]", "kept[4]", "random_kept[4]", "accuracy", "[pca_residual, nmf_residual]", "top", "H"
    )
    assert [explained, kept] == pytest.approx([0.85, 0.85], abs=0.01)
    assert random_kept < 0.35
    assert accuracy[4] > max(0.975, accuracy[-1] - 0.01)
    assert residuals[0] == pytest.approx(0.22, abs=0.005)
    assert 0.25 < residuals[1] < 0.29

    def pixels_used(patterns):
        return np.mean(np.abs(patterns) > 0.1 * np.abs(patterns).max(axis=1, keepdims=True))

    assert np.min(H) >= 0
    assert pixels_used(H) < pixels_used(top) / 2

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from scipy import optimize, special

from chalkgrad.checks.asserting import assert_close


def plain_attention(Q, K, V, mask):
    powers = anp.exp(anp.einsum("nid,njd->nij", Q, K) / np.sqrt(Q.shape[-1])) * mask
    return anp.einsum("nij,njd->nid", powers / anp.sum(powers, axis=-1, keepdims=True), V)


@pytest.fixture
def problem(rng):
    return *(rng.normal(size=shape) for shape in ((2, 4, 5), (2, 6, 5), (2, 6, 3))), np.tri(4, 6, 1, dtype=bool)


def test_softmax_matches_scipy(solution, rng):
    a = rng.normal(size=(3, 5)) + [[1000], [0], [-1000]]
    a[1, 2] = -np.inf
    assert_close(solution.softmax(a), special.softmax(a, axis=-1))
    assert_close(solution.softmax(a, axis=0), special.softmax(a, axis=0))


def test_the_lead_matches_a_root_of_scipys_softmax(solution):
    lead = optimize.brentq(lambda lead: special.softmax(np.append(lead, np.zeros(11)) + 3)[0] - 0.9, 0, 20)
    assert_close(solution.lead_for_weight(0.9, 12), lead)


def test_score_variance_matches_a_simulation_that_is_not_gaussian(solution, rng):
    q, k = rng.uniform(-3, 3, size=(2, 100_000, 7))
    assert solution.score_variance(7, 3) == pytest.approx(np.sum(q * k, axis=1).var(), rel=0.02)


def test_softmax_backward_matches_autograd(solution, rng):
    a, dout = rng.normal(size=(2, 3, 5))
    expected = autograd.grad(lambda a: anp.sum(dout * anp.exp(a) / anp.sum(anp.exp(a), axis=1, keepdims=True)))(a)
    assert_close(solution.softmax_backward(dout, special.softmax(a, axis=1)), expected)


def test_causal_mask_allows_the_past_and_the_present(solution):
    assert solution.causal_mask(5).tolist() == [[j <= i for j in range(5)] for i in range(5)]


def test_attention_matches_scipy(solution, problem):
    Q, K, V, mask = problem
    output, weights = solution.attention(*problem)
    assert_close(output, plain_attention(*problem))
    for n, i in np.ndindex(2, 4):
        assert_close(weights[n, i, mask[i]], special.softmax(K[n, mask[i]] @ Q[n, i] / np.sqrt(5)))
    assert not weights[:, ~mask].any()


def test_attention_backward_matches_autograd(solution, problem, rng):
    dout = rng.normal(size=(2, 4, 3))
    expected = autograd.grad(lambda *args: anp.sum(dout * plain_attention(*args)), (0, 1, 2))(*problem)
    assert_close(solution.attention_backward(dout, *problem), expected)


def test_heads_are_blocks_of_columns(solution, rng):
    X = rng.normal(size=(2, 5, 12))
    blocks = np.stack(np.split(X, 3, axis=-1), axis=1)
    assert_close(solution.split_heads(X, 3), blocks)
    assert_close(solution.merge_heads(blocks), X)


def test_multi_head_attention_is_a_sum_over_heads(solution, rng):
    X, (Wq, Wk, Wv, Wo), mask = rng.normal(size=(2, 5, 12)), rng.normal(size=(4, 12, 12)) / 3, np.tri(5, dtype=bool)
    heads = np.split(np.arange(12), 3)
    expected = sum(plain_attention(X @ Wq[:, h], X @ Wk[:, h], X @ Wv[:, h], mask) @ Wo[h] for h in heads)
    assert_close(solution.multi_head_attention(X, Wq, Wk, Wv, Wo, 3, mask), expected)


def test_experiments_show_what_the_text_claims(after_running):
    maps, largest, gradient, accuracy = map(
        np.array, after_running("maps", *(f"list({name}.values())" for name in ("largest", "gradient", "accuracy")))
    )
    same_letter = np.tril([[a == b for b in "abracadabra"] for a in "abracadabra"])
    assert np.diag(maps[0], k=-1).min() > 0.99
    assert_close(maps[1], same_letter / same_letter.sum(axis=1, keepdims=True), atol=0.01)
    assert not np.triu(maps, k=1).any()

    assert largest[0] == pytest.approx(0.2, abs=0.05)
    assert largest[1, -1] > 0.99
    assert gradient[1, -1] < gradient[0, -1] / 100

    control, trained = accuracy
    assert control < 0.4
    assert trained > 0.99

import re

import numpy as np
import pytest
from autograd import grad
from scipy import linalg, special, stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import log_loss

from chalkgrad.checks.asserting import assert_close


def test_pairs_match_scikit_learn_and_merges_match_replace(solution, rng):
    for _ in range(30):
        tokens = rng.integers(3, size=14).tolist()
        text = "".join(map(str, tokens))
        counter = CountVectorizer(analyzer="char", ngram_range=(2, 2))
        counts = counter.fit_transform([text]).toarray()
        commonest = counter.get_feature_names_out()[counts.argmax()]
        pair = solution.commonest_pair(tokens)
        assert pair == tuple(map(int, commonest))
        assert solution.merge_pair(tokens, pair, 9) == list(map(int, text.replace(commonest, "9")))


def test_embedding_backward_matches_autograd(solution, rng):
    tokens, dout = rng.integers(4, size=(2, 5)), rng.normal(size=(2, 5, 3))
    expected = grad(lambda table: (table[tokens] * dout).sum())(np.ones((6, 3)))
    assert_close(solution.embedding_backward(dout, tokens, 6), expected)


def test_perplexities_match_scikit_learn_and_scipy(solution, rng):
    logits, targets = rng.normal(size=(7, 4)), rng.integers(4, size=7)
    forecasts, per_token = special.softmax(logits, axis=1), solution.perplexity(logits, targets)
    assert_close(per_token, np.exp(log_loss(targets, forecasts, labels=range(4))))
    whole_text = stats.multinomial(1, forecasts).pmf(np.eye(4)[targets]).prod()
    assert_close(solution.character_perplexity(per_token, 7, 18) ** -18 / whole_text, 1)


def test_top_p_is_the_best_of_all_subsets(solution, rng):
    subsets = np.array(list(np.ndindex((2,) * 6)))
    for p in rng.uniform(size=20):
        probabilities = rng.dirichlet(np.ones(6))
        best = min(subsets[subsets @ probabilities >= p], key=lambda kept: (kept.sum(), -kept @ probabilities))
        assert_close(solution.top_p(probabilities, p), best * probabilities / (best @ probabilities))


def turn(position, frequencies):
    return linalg.expm(position * np.kron(np.diag(frequencies), [[0, -1], [1, 0]]))


def test_rotations_match_the_matrix_exponential(solution, rng):
    X, positions = rng.normal(size=(3, 8)), np.array([5, -2, 30])
    expected = [turn(t, [1, 0.1, 0.01, 0.001]) @ x for x, t in zip(X, positions, strict=True)]
    assert_close(solution.rotate(X, positions), expected)
    q, k = rng.normal(size=(2, 2))
    score = (turn(7, [0.3]) @ q) @ (turn(2, [0.3]) @ k)
    assert_close(solution.rotary_score(q @ k, linalg.det([q, k]), 7, 2, 0.3), score)


def test_the_cache_matches_masked_attention(solution, rng):
    Q, K, V = rng.normal(size=(5, 4)), rng.normal(size=(5, 4)), rng.normal(size=(5, 3))
    scores = np.array([[Q[m] @ turn(n - m, [1, 0.01]) @ K[n] / 2 for n in range(5)] for m in range(5)])
    expected = special.softmax(np.where(np.tri(5), scores, -np.inf), axis=1) @ V
    cache = K[:0], V[:0]
    for t in range(5):
        output, *cache = solution.cached_attention(Q[t], K[t], V[t], t, *cache)
        assert_close(output, expected[t])
    for n in range(1, 9):
        assert solution.scores_without_cache(n) == sum(np.tri(t + 1).sum() for t in range(n))


@pytest.mark.end_to_end
def test_experiments_show_what_the_text_says(after_running):
    rotary, without, attention, difference, density, greedy, real = after_running(
        "with_rotary[-1]",
        "without[-1]",
        "mean_attention",
        "difference",
        "len(text) / len(ids)",
        "''.join(spelling[token] for token in written['greedy'])",
        "[np.isin(''.join(spelling[t] for t in written[p]).split(), text.split()).mean() for p in ('p = 0.5', 'p = 1')]",
    )
    assert 18 <= round(rotary) <= 19 and 21 <= round(without) <= 22
    assert np.diag(attention, -1).mean() > 0.35
    assert difference < 1e-10
    assert round(density, 1) == 1.7
    assert re.search(r"(.+)\1\1$", greedy)
    assert real[0] > real[1]

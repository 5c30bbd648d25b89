import numpy as np
import pytest

from chalkgrad.checks import assert_close, formula

BUILDS_ON = {
    "commonest_pair": [],
    "merge_pair": [],
    "embedding_backward": [],
    "perplexity": [],
    "top_p": [],
    "rotate": [],
    "cached_attention": ["rotate"],
}


def assert_agrees(student, reference, name, *args):
    assert_close(getattr(student, name)(*args), getattr(reference, name)(*args))


def some_ids(rng, count):
    """Different ids of three digits, in rising order."""
    return sorted(rng.choice(np.arange(100, 250), size=count, replace=False).tolist())


@pytest.mark.exercise("commonest_pair", points=1)
def test_commonest_pair(student, reference, rng):
    """Gives the commonest pair of neighbours, in their order."""
    a, b, c, d, e, f = some_ids(rng, 6)
    assert_agrees(student, reference, "commonest_pair", [a, d, c, a, b, d, c, a, e, a, f, d, c, b])


@pytest.mark.exercise("commonest_pair", points=0.25)
def test_commonest_pair_at_the_ends(student, reference, rng):
    """Counts the first pair and the last."""
    a, b, c, d, e = some_ids(rng, 5)
    assert_agrees(student, reference, "commonest_pair", [c, d, a, b, e, c, d])


@pytest.mark.exercise("commonest_pair", points=0.5)
def test_commonest_pair_ties(student, reference, rng):
    """Gives the lowest first id in a tie, and then the lowest second id."""
    a, b, c, d, e = some_ids(rng, 5)
    assert_agrees(student, reference, "commonest_pair", [d, b, e, b, c, a])
    assert_agrees(student, reference, "commonest_pair", [d, a, b, e, c, d, a, c, b, e, d])


@pytest.mark.exercise("commonest_pair", points=0.25)
def test_commonest_pair_overlaps(student, reference, rng):
    """Counts pairs that overlap."""
    a, b, c = some_ids(rng, 3)
    assert_agrees(student, reference, "commonest_pair", [a, b, c, c, c, c, a, b])


@pytest.mark.exercise("merge_pair", points=1.25)
def test_merge(student, reference, rng):
    """Replaces each occurrence of the pair, and keeps every other token."""
    a, b, c, d, new = rng.permutation(some_ids(rng, 5)).tolist()
    assert_agrees(student, reference, "merge_pair", [a, b, c, b, a, a, b, a, b, b, a, d, c], (a, b), new)


@pytest.mark.exercise("merge_pair", points=0.5)
def test_merge_one_id_twice(student, reference, rng):
    """Merges one id twice from the left, with no overlap."""
    a, b, new = some_ids(rng, 3)
    assert_agrees(student, reference, "merge_pair", [a, a, a, b, a, a, a, a, b, b], (a, a), new)


@pytest.mark.exercise("merge_pair", points=0.25)
def test_merge_at_the_end(student, reference, rng):
    """Is right when the list ends in the pair."""
    a, b, c, new = some_ids(rng, 4)
    assert_agrees(student, reference, "merge_pair", [c, c, a, b], (a, b), new)


@pytest.mark.exercise("merge_pair", points=0.5)
def test_merge_half_at_the_end(student, reference, rng):
    """Is right when the list ends in the pair's first id."""
    a, b, c, new = some_ids(rng, 4)
    assert_agrees(student, reference, "merge_pair", [b, a, b, c, a], (a, b), new)


@pytest.mark.exercise("merge_pair", points=0.25)
def test_merge_whole_ids(student, reference, rng):
    """Tells an id from a longer one with the same digits."""
    a, b, new = some_ids(rng, 3)
    assert_agrees(student, reference, "merge_pair", [1000 + a, b, a, 10 * b, a, b, b], (a, b), new)


@pytest.mark.exercise("merge_pair", points=0.25)
def test_merge_short(student, reference, rng):
    """Is right for lists of three tokens, one and none."""
    a, b, c, new = some_ids(rng, 4)
    for tokens in ([a, b, c], [c], []):
        assert_agrees(student, reference, "merge_pair", tokens, (a, b), new)


def assert_table(student, reference, rng, tokens, size, columns=3):
    dout = rng.normal(size=(*np.shape(tokens), columns))
    assert_agrees(student, reference, "embedding_backward", dout, np.array(tokens), size)


@pytest.mark.exercise("embedding_backward", points=1)
def test_embedding(student, reference, rng):
    """Sends each row of dout to its token's row of the table."""
    assert_table(student, reference, rng, [2, 5, *rng.permutation([0, 3])], 6)


@pytest.mark.exercise("embedding_backward", points=1)
def test_embedding_repeats(student, reference, rng):
    """Is right when a token repeats."""
    assert_table(student, reference, rng, rng.permutation([0, 0, 0, 1, 3, 3]), 4)


@pytest.mark.exercise("embedding_backward", points=0.25)
def test_embedding_highest_absent(student, reference, rng):
    """Has a row for every id, when the highest are absent."""
    assert_table(student, reference, rng, rng.permutation(4), 7)


@pytest.mark.exercise("embedding_backward", points=0.5)
def test_embedding_batch(student, reference, rng):
    """Is right for a batch of sequences."""
    assert_table(student, reference, rng, rng.permutation([0, 1, 2, 4, 5, 6]).reshape(2, 3), 7, columns=4)


@pytest.mark.exercise("embedding_backward", points=0.25)
def test_embedding_sizes_of_one(student, reference, rng):
    """Keeps both axes when T or D is 1."""
    assert_table(student, reference, rng, [3], 4)
    assert_table(student, reference, rng, [2, 0], 3, columns=1)


def forecasts(rng, rows=4, size=6):
    return rng.normal(size=(rows, size)), rng.integers(size, size=rows)


@pytest.mark.exercise("perplexity", points=1.75)
def test_perplexity(student, reference, rng):
    """Gives the geometric mean of 1 over each target's probability."""
    assert_agrees(student, reference, "perplexity", rng.normal(size=(4, 6)), rng.permutation(6)[:4])


@pytest.mark.exercise("perplexity", points=0.5)
def test_perplexity_large(student, reference, rng):
    """Is right for logits near 1000 in one row and near -1000 in another."""
    logits, targets = forecasts(rng, rows=3)
    assert_agrees(student, reference, "perplexity", logits + [[1000], [0], [-1000]], targets)


@pytest.mark.exercise("perplexity", points=0.25)
def test_perplexity_unlikely(student, reference, rng):
    """Is right for a target as unlikely as 1e-30."""
    logits, targets = forecasts(rng)
    logits[1, targets[1]] = -60
    assert_agrees(student, reference, "perplexity", logits, targets)


@pytest.mark.exercise("perplexity", points=0.25)
def test_perplexity_long(student, reference, rng):
    """Is right for a text so long that its probability rounds to 0."""
    logits, targets = forecasts(rng, rows=120, size=3)
    logits[np.arange(120), targets] -= 8
    assert_agrees(student, reference, "perplexity", logits, targets)


@pytest.mark.exercise("perplexity", points=0.25)
def test_perplexity_one_forecast(student, reference, rng):
    """Is right when N is 1."""
    assert_agrees(student, reference, "perplexity", *forecasts(rng, rows=1))


def uneven(rng):
    """About 0.12, 0.28, 0.04, 0.36 and 0.2, in an order that sorting twice does not restore."""
    weights = np.array([3, 7, 1, 9, 5]) + rng.uniform(-0.2, 0.2, size=5)
    return weights / weights.sum()


@pytest.mark.exercise("top_p", points=1.75)
def test_top_p(student, reference, rng):
    """Keeps the fewest likeliest tokens that reach p, in their places, and normalises them."""
    for p in (0.5, 0.75, 0.9):
        assert_agrees(student, reference, "top_p", uneven(rng), p)


@pytest.mark.exercise("top_p", points=0.25)
def test_top_p_one_token(student, reference, rng):
    """Keeps one token when that is enough."""
    assert_agrees(student, reference, "top_p", uneven(rng), 0.2)


@pytest.mark.exercise("top_p", points=0.25)
def test_top_p_exact(student, reference, rng):
    """Stops at a total of exactly p."""
    assert_agrees(student, reference, "top_p", np.array([*rng.permutation([5, 3, 1]), 7]) / 16, 0.75)


@pytest.mark.exercise("top_p", points=0.5)
def test_top_p_ties(student, reference, rng):
    """Keeps the lowest indices in a tie."""
    assert_agrees(student, reference, "top_p", np.array([*rng.permutation([2, 2, 2, 2, 2, 1, 1]), 4]) / 16, 0.45)


@pytest.mark.exercise("top_p", points=0.25)
def test_top_p_all(student, reference, rng):
    """Keeps every token when p is 1, even if rounding leaves their total just short of it."""
    # These add up exactly in any order, to the float just below 1.
    assert_agrees(student, reference, "top_p", rng.permutation([7 / 16, 5 / 16, 3 / 16, 1 / 16 - 2.0**-53]), 1.0)
    assert_agrees(student, reference, "top_p", np.array([0.0625, 0.6875, 0.25]), 0.9)


test_character_perplexity = formula(
    "character_perplexity", points=2, per_token=(5, 60), num_tokens=range(10, 30), num_characters=range(35, 90)
)


@pytest.mark.exercise("rotate", points=1.75)
def test_rotate(student, reference, rng):
    """Turns each pair of neighbouring entries by its own angle."""
    for rows, columns in ((4, 6), (3, 8)):
        assert_agrees(student, reference, "rotate", rng.normal(size=(rows, columns)), np.arange(rows))


@pytest.mark.exercise("rotate", points=0.5)
def test_rotate_any_positions(student, reference, rng):
    """Uses the positions that it is given, even negative ones."""
    assert_agrees(student, reference, "rotate", rng.normal(size=(3, 4)), rng.permutation([-5, 7, 40]))


@pytest.mark.exercise("rotate", points=0.25)
def test_rotate_batch(student, reference, rng):
    """Is right for a batch of sequences."""
    assert_agrees(student, reference, "rotate", rng.normal(size=(2, 3, 4)), np.arange(3))


@pytest.mark.exercise("rotate", points=0.25)
def test_rotate_one_row(student, reference, rng):
    """Keeps both axes when T is 1."""
    assert_agrees(student, reference, "rotate", rng.normal(size=(1, 4)), rng.integers(1, 9, size=1))


@pytest.mark.exercise("rotate", points=0.25)
def test_rotate_integers(student, reference, rng):
    """Gives fractions when X holds integers."""
    assert_agrees(student, reference, "rotate", rng.integers(1, 9, size=(3, 4)), np.arange(3))


test_rotary_score = formula(
    "rotary_score", points=2, dot=(-3, 3), cross=(-3, 3), m=range(6, 14), n=range(1, 6), omega=(0.1, 1)
)

test_scores_without_cache = formula("scores_without_cache", points=2, n=range(3, 60))


def a_new_token(rng, rows=5, dropped=0):
    q, k, v = rng.normal(size=4), rng.normal(size=4), rng.normal(size=3)
    return q, k, v, rows + dropped, rng.normal(size=(rows, 4)), rng.normal(size=(rows, 3))


def assert_parts(student, reference, args, *parts):
    names, got = ["output", "keys", "values"], student.cached_attention(*args)
    assert isinstance(got, (tuple, list)) and len(got) == 3, "expected (output, keys, values)"
    for index in map(names.index, parts):
        assert_close(got[index], reference.cached_attention(*args)[index], f"the {names[index]}")


@pytest.mark.exercise("cached_attention", points=1.25)
def test_cached_output(student, reference, rng):
    """Attends to the cached tokens and to the new one."""
    assert_parts(student, reference, a_new_token(rng), "output")


@pytest.mark.exercise("cached_attention", points=1)
def test_cached_rows(student, reference, rng):
    """Puts the turned key and the value at the end of the cache."""
    assert_parts(student, reference, a_new_token(rng), "keys", "values")


@pytest.mark.exercise("cached_attention", points=0.25)
def test_cached_empty(student, reference, rng):
    """Is right with an empty cache."""
    assert_parts(student, reference, a_new_token(rng, rows=0), "output", "keys", "values")


@pytest.mark.exercise("cached_attention", points=0.25)
def test_cached_dropped(student, reference, rng):
    """Is right when the oldest rows have been dropped."""
    assert_parts(student, reference, a_new_token(rng, rows=2, dropped=7), "output", "keys")


@pytest.mark.exercise("cached_attention", points=0.25)
def test_cached_large(student, reference, rng):
    """Is right for scores as large as 1000."""
    q, k, v, position, keys, values = a_new_token(rng)
    # The slow pair adds the same 1012.5 to every score, so that no one key takes all the weight.
    q[2:] = k[2:] = 45, 0
    keys[:, 2:] = 45 * np.cos(position / 100), 45 * np.sin(position / 100)
    assert_parts(student, reference, (q, k, v, position, keys, values), "output")

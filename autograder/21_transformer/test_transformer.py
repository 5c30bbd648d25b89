import contextlib

import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close, formula, scenario

BUILDS_ON = {
    "attention_backward": ["linear_backward", "attention"],
    "layer_norm_backward": [],
    "feed_forward_backward": ["linear_backward"],
    "transformer_block": [],
    "next_token_gradient": [],
    "generate": [],
}

# The leading axes of a single token, and of more than a batch of sequences.
OTHER_LEADING_AXES = (), (2, 1, 3)
# How many of the first arguments have the leading axes.
BATCHED_ARGUMENTS = {
    "attention": 3,
    "attention_backward": 4,
    "layer_norm": 1,
    "layer_norm_backward": 2,
    "feed_forward": 1,
    "feed_forward_backward": 2,
}


def parts(result, *names):
    assert isinstance(result, (tuple, list)) and len(result) == len(names), f"expected the tuple ({', '.join(names)})"
    return result


def shapes_in(result):
    return [np.shape(part) for part in result] if isinstance(result, (tuple, list)) else np.shape(result)


def either_way(student, reference, name, *args, **options):
    """The answer's result. If it can only take a batch with one leading axis, it is given the same data as that.

    Other numbers of leading axes have a check of their own, so that this blind spot costs no more.
    """
    answer, expected = getattr(student, name), getattr(reference, name)(*args, **options)
    if args[0].ndim != 2:
        return answer(*args, **options)
    with contextlib.suppress(AssertionError, ValueError):
        if shapes_in(got := answer(*args, **options)) == shapes_in(expected):
            return got
    count = BATCHED_ARGUMENTS[name]
    batch = [each[None] for each in args[:count]] + list(args[count:])
    with contextlib.suppress(AssertionError, ValueError):
        got = answer(*batch, **options)
        if shapes_in(got) == shapes_in(getattr(reference, name)(*batch, **options)):
            if isinstance(expected, tuple):
                return [np.reshape(part, right.shape) for part, right in zip(got, expected)]
            return np.reshape(got, expected.shape)
    # The number of axes is not the fault, so the first call is the one to explain.
    return answer(*args, **options)


def assert_parts(got, expected, *names):
    for name, got_part, expected_part in zip(names, parts(got, *names), expected):
        assert_close(got_part, expected_part, name)


def assert_linear_backward(student, reference, rng, *sizes):
    for N, D, M in sizes:
        args = rng.normal(size=(N, M)), rng.normal(size=(N, D)), rng.normal(size=(D, M))
        assert_parts(student.linear_backward(*args), reference.linear_backward(*args), "dX", "dW", "db")


@pytest.mark.exercise("linear_backward", points=0.75)
def test_linear_backward(student, reference, rng):
    """Gives (dX, dW, db)."""
    assert_linear_backward(student, reference, rng, (5, 3, 4), (3, 4, 2))


@pytest.mark.exercise("linear_backward", points=0.25)
def test_linear_backward_with_a_size_of_one(student, reference, rng):
    """Keeps every axis when a size is 1."""
    assert_linear_backward(student, reference, rng, (1, 4, 2), (3, 2, 1))


@pytest.mark.exercise("causal_mask", points=0.25)
def test_causal_mask(student, reference, rng):
    """Lets each position see itself and the past."""
    for length in (int(rng.integers(4, 9)), 2):
        assert_close(student.causal_mask(length), reference.causal_mask(length), f"for length {length}")


@pytest.mark.exercise("causal_mask", points=0.25)
def test_causal_mask_is_boolean(student, reference, rng):
    """Gives booleans, for any length from 1 up."""
    for length in (int(rng.integers(4, 9)), 1):
        mask = student.causal_mask(length)
        assert_close(mask, reference.causal_mask(length), f"for length {length}")
        assert np.asarray(mask).dtype == bool, f"expected booleans, got entries of type {np.asarray(mask).dtype}"


def attention_problem(rng, leading=(), queries=4, keys=6):
    """Q, K and V, with a different size on every axis."""
    return tuple(rng.normal(size=(*leading, *shape)) for shape in ((queries, 5), (keys, 5), (keys, 3)))


def random_mask(rng):
    """For four queries and six keys. Every row hides one key or more, and allows two or more."""
    return rng.permuted(np.arange(6) < rng.integers(2, 6, size=(4, 1)), axis=-1)


@pytest.mark.exercise("attention", points=0.5)
def test_attention(student, reference, rng):
    """Gives (output, weights) for one sequence, with no mask by default."""
    args = attention_problem(rng)
    assert_parts(either_way(student, reference, "attention", *args), reference.attention(*args), "output", "weights")


@pytest.mark.exercise("attention", points=0.25)
def test_attention_with_a_mask(student, reference, rng):
    """Obeys any mask, for one sequence."""
    args, mask = attention_problem(rng), random_mask(rng)
    assert_parts(
        either_way(student, reference, "attention", *args, mask=mask),
        reference.attention(*args, mask),
        "output",
        "weights",
    )


@pytest.mark.exercise("attention", points=0.25)
def test_attention_with_leading_axes(student, reference, rng):
    """Handles leading axes, also under a causal mask, where a later token leaves the earlier outputs alone."""
    for leading in ((2,), (7, 2), ()):
        args = attention_problem(rng, leading)
        assert_parts(student.attention(*args), reference.attention(*args), "output", "weights")
    args, causal = attention_problem(rng, (2,), keys=4), np.tri(4, dtype=bool)
    changed = [each + rng.normal(size=each.shape) * [[0], [0], [1], [0]] for each in args]
    first, second = (parts(student.attention(*each, causal), "output", "weights")[0] for each in (args, changed))
    assert_close(first, reference.attention(*args, causal)[0], "the output under a causal mask")
    assert_close(as_array(second, (2, 4, 3))[:, :2], np.array(first)[:, :2], "outputs 0 and 1, after token 2 changed")


@pytest.mark.exercise("attention", points=0.5)
def test_attention_extremes(student, reference, rng):
    """Is right for scores near 1000 and -1000, also when a hidden key has by far the best score."""
    # With d_k = 1 the scale plays no part.
    Q, K, V = np.array([[1], [-1], [0.001]]), rng.uniform(996, 1000, size=(5, 1)), rng.normal(size=(5, 2))
    assert_parts(
        either_way(student, reference, "attention", Q, K, V), reference.attention(Q, K, V), "output", "weights"
    )
    K = K * [[-1], [1], [-1], [1], [-1]]
    mask = np.array([[1, 0, 1, 0, 1], [0, 1, 0, 1, 0], [1, 1, 0, 1, 1]], dtype=bool)
    assert_parts(
        either_way(student, reference, "attention", Q, K, V, mask),
        reference.attention(Q, K, V, mask),
        "output",
        "weights",
    )


def assert_attends_backward(student, reference, rng, leading, *sizes, **mask):
    args = rng.normal(size=(*leading, 4, 3)), *attention_problem(rng, leading, *sizes)
    got, expected = (
        either_way(student, reference, "attention_backward", *args, **mask),
        reference.attention_backward(*args, **mask),
    )
    assert_parts(got, expected, "dQ", "dK", "dV")


@pytest.mark.exercise("attention_backward", points=0.5)
def test_attention_backward(student, reference, rng):
    """Gives (dQ, dK, dV) for one sequence, with no mask by default."""
    assert_attends_backward(student, reference, rng, ())


@pytest.mark.exercise("attention_backward", points=0.25)
def test_attention_backward_with_a_mask(student, reference, rng):
    """Gives (dQ, dK, dV) for one sequence under a mask."""
    assert_attends_backward(student, reference, rng, (), mask=random_mask(rng))


@pytest.mark.exercise("attention_backward", points=0.25)
def test_attention_backward_with_leading_axes(student, reference, rng):
    """Gives (dQ, dK, dV) with leading axes, without a mask and with one."""
    for leading in ((2,), (7, 2), ()):
        args = rng.normal(size=(*leading, 4, 3)), *attention_problem(rng, leading)
        assert_parts(student.attention_backward(*args), reference.attention_backward(*args), "dQ", "dK", "dV")
    assert_attends_backward(student, reference, rng, (2,), 4, 4, mask=np.tri(4, dtype=bool))


def assert_encodes(student, reference, *sizes):
    for length, dim in sizes:
        got = student.positional_encoding(length=length, dim=dim)
        assert_close(got, reference.positional_encoding(length, dim), f"for length {length} and dim {dim}")


@pytest.mark.exercise("positional_encoding", points=1.25)
def test_encoding_of_even_width(student, reference, rng):
    """Interleaves sines and cosines at the right frequencies."""
    assert_encodes(student, reference, (int(rng.integers(9, 16)), 8), (3, 10), (40, 2))


@pytest.mark.exercise("positional_encoding", points=0.5)
def test_encoding_of_odd_width(student, reference, rng):
    """Ends with a sine when dim is odd."""
    assert_encodes(student, reference, (int(rng.integers(8, 12)), 7), (2, 5), (4, 1))


@pytest.mark.exercise("positional_encoding", points=0.25)
def test_encoding_of_one_position(student, reference, rng):
    """Keeps both axes for one position, as it does for two."""
    assert_encodes(student, reference, (1, 6), (2, 6))


def norm_problem(rng, shape, scale):
    """X, whose tokens differ in mean and spread, with gamma and beta."""
    tokens = (*shape[:-1], 1)
    steps = rng.permuted(np.broadcast_to(np.arange(shape[-1]) - 1.0, shape), axis=-1) + rng.uniform(0, 0.7, size=shape)
    X = scale * (steps * rng.uniform(0.5, 1.5, size=tokens) + rng.normal(size=tokens))
    return X, rng.uniform(1.3, 2.5, size=shape[-1]) * rng.choice([-1, 1], size=shape[-1]), rng.normal(size=shape[-1])


# At this scale eps is lost in the tolerance, so that a misplaced eps costs only the point that is about it.
LARGE = 1e5


def assert_normalises(student, reference, args, what, **eps):
    assert_close(
        either_way(student, reference, "layer_norm", *args, **eps), reference.layer_norm(*args, **eps), what, atol=1e-7
    )


@pytest.mark.exercise("layer_norm", points=1.25)
def test_layer_norm(student, reference, rng):
    """Standardises each token of a matrix by itself, then scales and shifts it."""
    for shape in ((3, 5), (4, 6)):
        assert_normalises(student, reference, norm_problem(rng, shape, LARGE), f"for shape {shape}")


@pytest.mark.exercise("layer_norm", points=0.5)
def test_layer_norm_of_a_batch(student, reference, rng):
    """Does the same for a batch of sequences."""
    assert_normalises(student, reference, norm_problem(rng, (2, 4, 6), LARGE), "for shape (2, 4, 6)")


@pytest.mark.exercise("layer_norm", points=0.75)
def test_layer_norm_eps(student, reference, rng):
    """Puts eps inside the root: is right at a scale of 1e-3, and for another eps."""
    assert_normalises(student, reference, norm_problem(rng, (3, 5), 1e-3), "at a scale of 1e-3")
    eps = rng.uniform(0.2, 0.6)
    assert_normalises(student, reference, norm_problem(rng, (3, 5), 1), f"with eps = {eps:.2g}", eps=eps)


@pytest.mark.exercise("layer_norm", points=0.25)
def test_layer_norm_of_a_constant_token(student, reference, rng):
    """Is right for a token whose entries are all equal."""
    args = norm_problem(rng, (3, 5), LARGE)
    args[0][1] = 2.5
    assert_normalises(student, reference, args, "with token 1 constant")


@pytest.mark.exercise("layer_norm", points=0.25)
def test_layer_norm_with_other_leading_axes(student, reference, rng):
    """Handles a single token, and three leading axes."""
    for shape in ((*leading, 4) for leading in OTHER_LEADING_AXES):
        assert_normalises(student, reference, norm_problem(rng, shape, LARGE), f"for shape {shape}")


NORM_GRADIENTS = "dX", "dgamma", "dbeta"


def norm_backward_problem(rng, shape, scale):
    X, gamma, _ = norm_problem(rng, shape, scale)
    return rng.normal(size=shape), X, gamma


@pytest.mark.exercise("layer_norm_backward", points=1)
def test_layer_norm_gradient_of_the_input(student, reference, rng):
    """Gives dX, through the mean and the variance too."""
    for shape in ((3, 5), (4, 6)):
        args = norm_backward_problem(rng, shape, 100)
        got = parts(either_way(student, reference, "layer_norm_backward", *args), *NORM_GRADIENTS)
        assert_close(got[0], reference.layer_norm_backward(*args)[0], f"dX for shape {shape}", atol=1e-6)


@pytest.mark.exercise("layer_norm_backward", points=0.5)
def test_layer_norm_gradients_of_the_weights(student, reference, rng):
    """Gives dgamma and dbeta, summed over all the tokens."""
    for shape in ((3, 5), (4, 6)):
        args = norm_backward_problem(rng, shape, LARGE)
        got, expected = (
            parts(either_way(student, reference, "layer_norm_backward", *args), *NORM_GRADIENTS),
            reference.layer_norm_backward(*args),
        )
        assert_close(got[1], expected[1], f"dgamma for shape {shape}", atol=1e-7)
        assert_close(got[2], expected[2], f"dbeta for shape {shape}")


def assert_norm_gradients(student, reference, args, **eps):
    got, expected = (
        either_way(student, reference, "layer_norm_backward", *args, **eps),
        reference.layer_norm_backward(*args, **eps),
    )
    assert_parts(got, expected, *NORM_GRADIENTS)


@pytest.mark.exercise("layer_norm_backward", points=0.25)
def test_layer_norm_backward_of_a_batch(student, reference, rng):
    """Gives all three gradients for a batch of sequences."""
    assert_norm_gradients(student, reference, norm_backward_problem(rng, (2, 4, 6), LARGE))


@pytest.mark.exercise("layer_norm_backward", points=0.5)
def test_layer_norm_backward_eps(student, reference, rng):
    """Gives all three gradients at a scale of 1e-3, and for another eps."""
    assert_norm_gradients(student, reference, norm_backward_problem(rng, (3, 5), 1e-3))
    assert_norm_gradients(student, reference, norm_backward_problem(rng, (3, 5), 1), eps=rng.uniform(0.2, 0.6))


@pytest.mark.exercise("layer_norm_backward", points=0.25)
def test_layer_norm_backward_of_a_constant_token(student, reference, rng):
    """Gives all three gradients for a token whose entries are all equal."""
    dout, X, gamma = norm_backward_problem(rng, (3, 5), LARGE)
    X[1] = 2.5
    assert_norm_gradients(student, reference, (dout, X, gamma))


@pytest.mark.exercise("layer_norm_backward", points=0.25)
def test_layer_norm_backward_with_a_gamma_of_zero(student, reference, rng):
    """Gives all three gradients when an entry of gamma is 0."""
    dout, X, gamma = norm_backward_problem(rng, (3, 5), LARGE)
    gamma[1] = 0
    assert_norm_gradients(student, reference, (dout, X, gamma))


@pytest.mark.exercise("layer_norm_backward", points=0.25)
def test_layer_norm_backward_with_other_leading_axes(student, reference, rng):
    """Gives all three gradients for a single token, and for three leading axes."""
    for leading in OTHER_LEADING_AXES:
        assert_norm_gradients(student, reference, norm_backward_problem(rng, (*leading, 4), LARGE))


def network(rng, leading, D=4, F=7, M=4):
    return tuple(rng.normal(size=shape) for shape in ((*leading, D), (D, F), F, (F, M), M))


def assert_feeds(student, reference, *cases):
    for args in cases:
        assert_close(
            either_way(student, reference, "feed_forward", *args),
            reference.feed_forward(*args),
            f"for X of shape {args[0].shape}",
        )


@pytest.mark.exercise("feed_forward", points=1.5)
def test_feed_forward(student, reference, rng):
    """Applies both layers and both biases to each token, with a ReLU only between them."""
    assert_feeds(student, reference, network(rng, (2, 5)), network(rng, (6,)))


@pytest.mark.exercise("feed_forward", points=0.25)
def test_feed_forward_to_another_width(student, reference, rng):
    """Is right when M is not D."""
    assert_feeds(student, reference, network(rng, (2, 5), M=3))


@pytest.mark.exercise("feed_forward", points=0.25)
def test_feed_forward_with_other_leading_axes(student, reference, rng):
    """Handles a single token, and three leading axes."""
    assert_feeds(student, reference, *(network(rng, leading) for leading in OTHER_LEADING_AXES))


FEED_GRADIENTS = "dX", "dW1", "db1", "dW2", "db2"


def assert_feeds_backward(student, reference, rng, X, W1, b1, W2, b2, judged=FEED_GRADIENTS):
    args = rng.normal(size=(*X.shape[:-1], len(b2))), X, W1, b1, W2
    got = parts(either_way(student, reference, "feed_forward_backward", *args), *FEED_GRADIENTS)
    for name, part, expected in zip(FEED_GRADIENTS, got, reference.feed_forward_backward(*args)):
        if name in judged:
            assert_close(part, expected, name)


@pytest.mark.exercise("feed_forward_backward", points=0.5)
def test_feed_forward_gradient_of_the_input(student, reference, rng):
    """Gives dX for a matrix of tokens."""
    assert_feeds_backward(student, reference, rng, *network(rng, (9,)), judged=["dX"])


@pytest.mark.exercise("feed_forward_backward", points=0.25)
def test_feed_forward_gradients_of_the_first_layer(student, reference, rng):
    """Gives dW1 and db1 for a matrix of tokens."""
    assert_feeds_backward(student, reference, rng, *network(rng, (9,)), judged=["dW1", "db1"])


@pytest.mark.exercise("feed_forward_backward", points=0.25)
def test_feed_forward_gradients_of_the_second_layer(student, reference, rng):
    """Gives dW2 and db2 for a matrix of tokens."""
    assert_feeds_backward(student, reference, rng, *network(rng, (9,)), judged=["dW2", "db2"])


@pytest.mark.exercise("feed_forward_backward", points=0.25)
def test_feed_forward_backward_of_a_batch(student, reference, rng):
    """Gives all five gradients for a batch of sequences."""
    assert_feeds_backward(student, reference, rng, *network(rng, (2, 5)))


@pytest.mark.exercise("feed_forward_backward", points=0.25)
def test_feed_forward_backward_to_another_width(student, reference, rng):
    """Gives all five gradients when M is not D."""
    assert_feeds_backward(student, reference, rng, *network(rng, (9,), M=3))


@pytest.mark.exercise("feed_forward_backward", points=0.25)
def test_feed_forward_backward_with_other_leading_axes(student, reference, rng):
    """Gives all five gradients for a single token, and for three leading axes."""
    for leading in OTHER_LEADING_AXES:
        assert_feeds_backward(student, reference, rng, *network(rng, leading))


@pytest.mark.exercise("feed_forward_backward", points=0.25)
def test_feed_forward_backward_at_the_kink(student, reference, rng):
    """Passes no gradient through a unit whose input is exactly 0."""
    X, W1, b1, W2, b2 = network(rng, (6,))
    # One bias is sure to switch its unit on, so that leaving the biases out always shows.
    X[2], b1[:4] = 0, [0, 0, 0, rng.uniform(0.5, 1)]
    assert_feeds_backward(student, reference, rng, X, W1, b1, W2, b2, judged=["dX", "dW1", "db1"])


@scenario
def block_of_stand_ins(nb, X, A, B, gains, strengths):
    """Four different non-linear functions, no two of which commute. Only `attend` reads earlier tokens."""
    return nb.transformer_block(
        X,
        lambda Z: strengths[0] * np.sin(np.cumsum(Z, axis=1) @ A + 0.3),
        lambda Z: strengths[1] * np.cos(Z @ B - 0.7),
        lambda Z: np.tanh(Z) * gains[0] + 0.2,
        lambda Z: np.arctan(Z) * gains[1] - 0.4,
    )


def block_problem(rng, N=2, T=5, D=3):
    return rng.normal(size=(N, T, D)), *rng.normal(size=(2, D, D)), rng.uniform(0.5, 2, size=(2, D))


@pytest.mark.exercise("transformer_block", points=1)
def test_each_step_of_the_block(student, reference, rng):
    """Each step adds its layer's result to the input as it was, and the layer reads a copy through its own norm."""
    for strengths, what in (([1.5, 0.0], "when `feed` returns zeros"), ([0.0, 1.5], "when `attend` returns zeros")):
        args = *block_problem(rng), strengths
        assert_close(student.run(block_of_stand_ins, *args), reference.run(block_of_stand_ins, *args), what)


@pytest.mark.exercise("transformer_block", points=1)
def test_the_whole_block(student, reference, rng):
    """The second step builds on the first, and changing a later token leaves the earlier outputs alone."""
    X, *rest = *block_problem(rng, N=3, T=4, D=2), [1.5, 0.8]
    changed = X + rng.normal(size=X.shape) * [[0], [0], [1], [0]]
    first, second = (as_array(student.run(block_of_stand_ins, Z, *rest), X.shape) for Z in (X, changed))
    assert_close(first, reference.run(block_of_stand_ins, X, *rest))
    assert_close(second[:, :2], first[:, :2], "outputs 0 and 1, after token 2 changed")


def predictions(rng, N=3, T=5, C=7):
    """Logits and tokens. Token 0 is a target, and the highest token never occurs."""
    tokens = rng.integers(C - 1, size=(N, T))
    tokens[0, :2] = 1, 0
    return rng.normal(scale=2, size=(N, T, C)), tokens


def ordinary_predictions(rng):
    return predictions(rng), predictions(rng, N=2, T=6, C=4)


def smallest_predictions(rng):
    return predictions(rng, N=1, T=6, C=4), predictions(rng, N=4, T=2, C=3)


def extreme_predictions(rng):
    """Whole rows near 1000 and -1000, and one prediction that is sure and wrong."""
    logits, tokens = predictions(rng)
    logits += np.reshape([0, 985, -985, 0, 0], (5, 1))
    logits[0, 0, :2] = -1000, 1000
    return logits, tokens


@pytest.mark.exercise("next_token_loss", points=1.5)
def test_loss(student, reference, rng):
    """Gives the mean loss of each position predicting the token after it."""
    for args in ordinary_predictions(rng):
        assert_close(student.next_token_loss(*args), reference.next_token_loss(*args))


@pytest.mark.exercise("next_token_loss", points=0.25)
def test_loss_of_the_smallest_batches(student, reference, rng):
    """Is right for one sequence, and for sequences of two tokens."""
    for args in smallest_predictions(rng):
        assert_close(student.next_token_loss(*args), reference.next_token_loss(*args))


@pytest.mark.exercise("next_token_loss", points=0.75)
def test_loss_extremes(student, reference, rng):
    """Is right for logits near 1000 and -1000, also when a prediction is sure and wrong."""
    args = extreme_predictions(rng)
    assert_close(student.next_token_loss(*args), reference.next_token_loss(*args))


@pytest.mark.exercise("next_token_gradient", points=0.75)
def test_gradient(student, reference, rng):
    """Gives the gradient of the mean loss, with zeros at the last position."""
    for args in ordinary_predictions(rng):
        assert_close(student.next_token_gradient(*args), reference.next_token_gradient(*args))


@pytest.mark.exercise("next_token_gradient", points=0.25)
def test_gradient_of_the_smallest_batches(student, reference, rng):
    """Is right for one sequence, and for sequences of two tokens."""
    for args in smallest_predictions(rng):
        assert_close(student.next_token_gradient(*args), reference.next_token_gradient(*args))


@pytest.mark.exercise("next_token_gradient", points=0.5)
def test_gradient_extremes(student, reference, rng):
    """Is right for logits near 1000 and -1000."""
    args = extreme_predictions(rng)
    assert_close(student.next_token_gradient(*args), reference.next_token_gradient(*args))


@scenario
def continue_by_table(nb, table, prompt, steps):
    """The model hashes the tokens up to each position, and looks that position's logits up in the table."""

    def model(tokens):
        tokens = np.asarray(tokens)
        assert tokens.ndim == 1, f"the model takes one sequence of shape (T,), and got shape {tokens.shape}"
        assert tokens.dtype.kind in "iu", f"the model takes integer tokens, and got {tokens.dtype}"
        rows = [0]
        for token in tokens.tolist():
            rows.append((5 * rows[-1] + token + 1) % len(table))
        return table[rows[1:]]

    return nb.generate(model, prompt, steps)


def assert_generates(student, reference, cases):
    # Two mistakes can repeat the same token by chance. Running every case first lets the diagnosis tell them apart.
    results = [student.run(continue_by_table, *case) for case in cases]
    for got, (table, prompt, steps) in zip(results, cases):
        what = f"{steps} steps from a prompt of {len(prompt)}"
        assert_close(got, reference.run(continue_by_table, table, prompt, steps), what)
    return results


def prompts(reference, rng, *sizes):
    """Drawn again if the right tokens fall into a rut, where an answer that only repeats itself would be right too."""
    while True:
        table = rng.normal(size=(97, 13))
        cases = [(table, rng.integers(13, size=length), steps) for length, steps in sizes]
        _, prompt, steps = cases[0]
        if len(set(reference.run(continue_by_table, table, prompt, steps)[len(prompt) :])) > 3:
            return cases


@pytest.mark.exercise("generate", points=1)
def test_generate(student, reference, rng):
    """Extends the prompt greedily, showing the model the whole sequence each time."""
    assert_generates(student, reference, prompts(reference, rng, (3, 14), (2, 9), (8, 7), (5, 6)))


@pytest.mark.exercise("generate", points=0.25)
def test_generate_from_little(student, reference, rng):
    """Handles a prompt of one token, one step, and no steps."""
    assert_generates(student, reference, prompts(reference, rng, (1, 9), (4, 1), (2, 0)))


@pytest.mark.exercise("generate", points=0.25)
def test_generated_tokens_are_integers(student, reference, rng):
    """Gives the tokens as integers."""
    (got,) = assert_generates(student, reference, prompts(reference, rng, (3, 9)))
    assert np.asarray(got).dtype.kind in "iu", f"expected integers, got {np.asarray(got).dtype}"


@pytest.mark.exercise("generate", points=0.25)
def test_generate_with_ties(student, reference, rng):
    """Chooses the lowest of several equally likely tokens."""
    table = rng.permuted(np.tile([2.0, 2, 1, 0.5, -1, -3, 0], (97, 1)), axis=1)
    assert_generates(student, reference, [(table, rng.integers(7, size=2), 12) for _ in range(2)])


@pytest.mark.exercise("generate", points=0.25)
def test_generate_extremes(student, reference, rng):
    """Is right for logits near 1000 and -1000."""
    ((table, prompt, steps),) = prompts(reference, rng, (2, 12))
    assert_generates(student, reference, [(table + shift, prompt, steps) for shift in (994, -994)])


test_shift_matrix = formula("shift_matrix", points=2, omega=(0.05, 1), k=[-5, -3, -2, 2, 3, 4, 7])
test_block_parameters = formula("block_parameters", points=1, dim=range(8, 100), hidden=range(100, 500))

import contextlib

import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close, formula

BUILDS_ON = {
    "attention": ["softmax"],
    "softmax_backward": [],
    "attention_backward": ["softmax", "attention", "softmax_backward"],
    "merge_heads": [],
    "multi_head_attention": ["softmax", "attention", "split_heads", "merge_heads"],
}

SEQUENCES = {}, {"queries": 7, "keys": 2, "d_k": 3, "d_v": 4}, {"keys": 4}
THIN = {"queries": 1}, {"keys": 1}, {"leading": (1,)}, {"leading": (1, 2, 1)}
# How many of the first arguments have the leading axes.
BATCHED_ARGUMENTS = {"attention": 3, "softmax_backward": 2, "attention_backward": 4}


def problem(rng, leading=(), queries=4, keys=6, d_k=5, d_v=3):
    """Q, K and V, with a different size on every axis."""
    return tuple(rng.normal(size=(*leading, *shape)) for shape in ((queries, d_k), (keys, d_k), (keys, d_v)))


def backward_problem(rng, **sizes):
    """The upstream gradient is random, since a softmax sends a constant one to zero."""
    Q, K, V = problem(rng, **sizes)
    return rng.normal(size=(*Q.shape[:-1], V.shape[-1])), Q, K, V


def random_mask(rng, *shape):
    """Every row hides one key or more, and allows two or more."""
    allowed = rng.integers(2, shape[-1], size=(*shape[:-1], 1))
    return rng.permuted(np.arange(shape[-1]) < allowed, axis=-1)


def masked_sequences(rng):
    """Sizes, each with a mask."""
    return [({}, random_mask(rng, 4, 6)), ({"queries": 4, "keys": 4}, np.tri(4, dtype=bool))]


def masked_batches(rng):
    """Sizes, each with a mask: one that is shared, one for each sequence, and two for padding."""
    return [
        ({"leading": (2,)}, random_mask(rng, 4, 6)),
        ({"leading": (2,)}, random_mask(rng, 2, 4, 6)),
        ({"leading": (2,)}, np.arange(6) < np.reshape([6, 3], (2, 1, 1))),
        ({"leading": (2, 3), "d_v": 7}, random_mask(rng, 2, 1, 1, 6)),
    ]


def extreme_problems(rng):
    """Scores near 1000 and -1000, without a mask and with one that hides the best. With d_k = 1 there is no scale."""
    Q, K, V = np.array([[1], [-1], [0.001]]), rng.uniform(996, 1000, size=(5, 1)), rng.normal(size=(5, 2))
    mask = np.array([[1, 0, 1, 0, 1], [0, 1, 0, 1, 0], [1, 1, 0, 1, 1]], dtype=bool)
    return [(Q, K, V), (Q, K * [[-1], [1], [-1], [1], [-1]], V, mask)]


def assert_no_weight(weights, hidden, what):
    largest = np.abs(np.where(hidden, weights, 0)).max()
    assert largest == 0, f"{what} must get a weight of exactly 0, got {largest:.3g}"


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
    if args[0].ndim in (1, 3):
        return answer(*args, **options)
    with contextlib.suppress(AssertionError, ValueError):
        if shapes_in(got := answer(*args, **options)) == shapes_in(expected):
            return got
    count = BATCHED_ARGUMENTS[name]
    batch = [each.reshape(-1, *each.shape[-2:]) for each in args[:count]] + list(args[count:])
    flat = dict(options)
    if np.ndim(mask := options.get("mask")) > 3:
        flat["mask"] = np.broadcast_to(mask, args[0].shape[:-2] + mask.shape[-2:]).reshape(-1, *mask.shape[-2:])
    with contextlib.suppress(AssertionError, ValueError):
        got = answer(*batch, **flat)
        if shapes_in(got) == shapes_in(getattr(reference, name)(*batch, **flat)):
            if isinstance(expected, tuple):
                return [np.reshape(part, right.shape) for part, right in zip(got, expected)]
            return np.reshape(got, expected.shape)
    # The number of axes is not the fault, so the first call is the one to explain.
    return answer(*args, **options)


def assert_parts(got, expected, *names):
    for name, got_part, expected_part in zip(names, parts(got, *names), expected):
        assert_close(got_part, expected_part, name)


@pytest.mark.exercise("softmax", points=0.75)
def test_softmax_values(student, reference, rng):
    """Gives the weights along the last axis by default."""
    for shape in ((3, 5), (4, 4)):
        a = rng.normal(scale=2, size=shape)
        assert_close(student.softmax(a), reference.softmax(a))


@pytest.mark.exercise("softmax", points=0.5)
def test_softmax_along_any_axis(student, reference, rng):
    """Gives the weights along any other axis on request, in an array of one axis or more."""
    a = rng.normal(scale=2, size=(2, 3, 4))
    for axis in (0, 1, -2):
        assert_close(student.softmax(a, axis=axis), reference.softmax(a, axis), f"along axis {axis}")
    for each in (a, a[0, 0]):
        assert_close(student.softmax(each), reference.softmax(each), f"for shape {each.shape}")


@pytest.mark.exercise("softmax", points=0.5)
def test_softmax_extremes(student, reference, rng):
    """Is right for rows near 1000, 0 and -1000 together."""
    a = rng.normal(size=(4, 5)) + [[995], [0], [-995], [0]]
    a[3, :2] = 1000, -1000
    assert_close(student.softmax(a), reference.softmax(a))


@pytest.mark.exercise("softmax", points=0.25)
def test_softmax_of_minus_infinity(student, reference, rng):
    """Gives a score of -inf the weight 0."""
    a = np.where(random_mask(rng, 4, 5), rng.normal(size=(4, 5)), -np.inf)
    weights = student.softmax(a)
    assert_close(weights, reference.softmax(a))
    assert_no_weight(weights, np.isinf(a), "a score of -inf")


@pytest.mark.exercise("causal_mask", points=0.75)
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


def assert_attends(student, reference, rng, cases):
    for args in (problem(rng, **sizes) for sizes in cases):
        assert_parts(
            either_way(student, reference, "attention", *args), reference.attention(*args), "output", "weights"
        )


@pytest.mark.exercise("attention", points=2)
def test_attention_of_one_sequence(student, reference, rng):
    """Gives (output, weights) for one sequence, with no mask by default."""
    assert_attends(student, reference, rng, SEQUENCES)


@pytest.mark.exercise("attention", points=1)
def test_attention_with_leading_axes(student, reference, rng):
    """Treats each sequence of a batch by itself, with one leading axis, several or none."""
    for args in (problem(rng, leading) for leading in ((2,), (7, 2), ())):
        assert_parts(student.attention(*args), reference.attention(*args), "output", "weights")


@pytest.mark.exercise("attention", points=0.25)
def test_attention_with_a_size_of_one(student, reference, rng):
    """Keeps every axis for one query, one key or a batch of one."""
    assert_attends(student, reference, rng, THIN)


def assert_masks(student, reference, rng, cases):
    for sizes, mask in cases:
        Q, K, V = problem(rng, **sizes)
        # Starting from the answer's own unmasked weights keeps a slip in the scale from costing these points too.
        _, unmasked = parts(either_way(student, reference, "attention", Q, K, V, None), "output", "weights")
        kept = as_array(unmasked, (*Q.shape[:-1], K.shape[-2]), "weights") * mask
        weights = kept / kept.sum(axis=-1, keepdims=True)
        got = parts(either_way(student, reference, "attention", Q, K, V, mask=mask), "output", "weights")
        assert_close(got[1], weights, f"the weights under a mask of shape {mask.shape}")
        assert_no_weight(got[1], ~mask, "a hidden key")
        assert_close(got[0], weights @ V, f"the output under a mask of shape {mask.shape}")


@pytest.mark.exercise("attention", points=1)
def test_attention_with_a_mask(student, reference, rng):
    """Gives hidden keys no weight, and shares all of it among the rest."""
    assert_masks(student, reference, rng, masked_sequences(rng))


@pytest.mark.exercise("attention", points=0.75)
def test_attention_with_a_broadcast_mask(student, reference, rng):
    """Masks a batch, whether the mask is shared by the sequences, by the queries or by neither."""
    assert_masks(student, reference, rng, masked_batches(rng))


@pytest.mark.exercise("attention", points=1)
def test_attention_extremes(student, reference, rng):
    """Is right for scores near 1000 and -1000, also when a hidden key has by far the best score."""
    for args in extreme_problems(rng):
        assert_parts(
            either_way(student, reference, "attention", *args), reference.attention(*args), "output", "weights"
        )


def assert_softmax_backward(student, reference, rng, *shapes):
    for shape in shapes:
        args = rng.normal(size=shape), rng.dirichlet(np.full(shape[-1], 3), size=shape[:-1])
        assert_close(
            either_way(student, reference, "softmax_backward", *args),
            reference.softmax_backward(*args),
            f"for shape {shape}",
        )


@pytest.mark.exercise("softmax_backward", points=1)
def test_softmax_backward_of_a_matrix(student, reference, rng):
    """Gives the gradient of each row of a matrix by itself."""
    assert_softmax_backward(student, reference, rng, (4, 4), (3, 5))


@pytest.mark.exercise("softmax_backward", points=0.5)
def test_softmax_backward_of_one_row(student, reference, rng):
    """Gives the gradient of a single row, of shape (Tk,)."""
    assert_softmax_backward(student, reference, rng, (5,), (2,))


@pytest.mark.exercise("softmax_backward", points=0.25)
def test_softmax_backward_with_leading_axes(student, reference, rng):
    """Treats each row by itself, with several leading axes."""
    for shape in ((2, 3, 4), (2, 4, 3, 5)):
        args = rng.normal(size=shape), rng.dirichlet(np.full(shape[-1], 3), size=shape[:-1])
        assert_close(student.softmax_backward(*args), reference.softmax_backward(*args), f"for shape {shape}")


@pytest.mark.exercise("softmax_backward", points=0.25)
def test_softmax_backward_with_zeros(student, reference, rng):
    """Is right when some weights are 0."""
    P = rng.uniform(0.2, 1, size=(3, 6)) * random_mask(rng, 3, 6)
    args = rng.normal(size=(3, 6)), P / P.sum(axis=1, keepdims=True)
    assert_close(either_way(student, reference, "softmax_backward", *args), reference.softmax_backward(*args))


def assert_gradient(student, reference, rng, name):
    index = ["dQ", "dK", "dV"].index(name)
    for sizes in SEQUENCES:
        args = backward_problem(rng, **sizes)
        got = parts(either_way(student, reference, "attention_backward", *args), "dQ", "dK", "dV")
        assert_close(got[index], reference.attention_backward(*args)[index], name)


@pytest.mark.exercise("attention_backward", points=1)
def test_gradient_of_the_values(student, reference, rng):
    """Gives dV for one sequence, with no mask by default."""
    assert_gradient(student, reference, rng, "dV")


@pytest.mark.exercise("attention_backward", points=1)
def test_gradient_of_the_queries(student, reference, rng):
    """Gives dQ for one sequence."""
    assert_gradient(student, reference, rng, "dQ")


@pytest.mark.exercise("attention_backward", points=1)
def test_gradient_of_the_keys(student, reference, rng):
    """Gives dK for one sequence."""
    assert_gradient(student, reference, rng, "dK")


def assert_gradients(student, reference, rng, sizes, **mask):
    args = backward_problem(rng, **sizes)
    got, expected = (
        either_way(student, reference, "attention_backward", *args, **mask),
        reference.attention_backward(*args, **mask),
    )
    assert_parts(got, expected, "dQ", "dK", "dV")


@pytest.mark.exercise("attention_backward", points=0.75)
def test_backward_with_leading_axes(student, reference, rng):
    """Gives each sequence of a batch its own gradients, with one leading axis, several or none."""
    for leading in ((2,), (3, 2), ()):
        args = backward_problem(rng, leading=leading, d_v=7)
        assert_parts(student.attention_backward(*args), reference.attention_backward(*args), "dQ", "dK", "dV")


@pytest.mark.exercise("attention_backward", points=0.5)
def test_backward_with_a_mask(student, reference, rng):
    """Gives all three gradients under a mask."""
    for sizes, mask in masked_sequences(rng):
        assert_gradients(student, reference, rng, sizes, mask=mask)


@pytest.mark.exercise("attention_backward", points=0.25)
def test_backward_with_a_broadcast_mask(student, reference, rng):
    """Gives all three gradients for a batch, under any mask that broadcasts."""
    for sizes, mask in masked_batches(rng):
        assert_gradients(student, reference, rng, sizes, mask=mask)


@pytest.mark.exercise("attention_backward", points=0.25)
def test_backward_with_a_size_of_one(student, reference, rng):
    """Keeps every axis for one query, one key or a batch of one."""
    for sizes in THIN:
        assert_gradients(student, reference, rng, sizes)


@pytest.mark.exercise("attention_backward", points=0.25)
def test_backward_extremes(student, reference, rng):
    """Gives all three gradients for scores near 1000 and -1000."""
    for args in extreme_problems(rng):
        args = rng.normal(size=(3, 2)), *args
        got = parts(either_way(student, reference, "attention_backward", *args), "dQ", "dK", "dV")
        # Keys near 1000 magnify the rounding error in the gradient of the scores.
        for name, part, expected in zip(("dQ", "dK", "dV"), got, reference.attention_backward(*args)):
            assert_close(part, expected, name, atol=1e-6)


def assert_splits(student, reference, rng, *cases):
    for shape, heads in cases:
        X = rng.normal(size=shape)
        got = student.split_heads(X, num_heads=heads)
        assert_close(got, reference.split_heads(X, heads), f"for shape {shape} and {heads} heads")


@pytest.mark.exercise("split_heads", points=1.5)
def test_split_heads(student, reference, rng):
    """Gives each head its adjacent columns of every token."""
    assert_splits(student, reference, rng, ((2, 5, 12), 3), ((5, 3, 8), 4))


@pytest.mark.exercise("split_heads", points=0.5)
def test_split_heads_with_a_size_of_one(student, reference, rng):
    """Keeps all four axes for one sequence, one head, one column for each head or one token."""
    assert_splits(student, reference, rng, ((1, 3, 8), 4), ((3, 2, 5), 1), ((3, 2, 5), 5), ((2, 1, 6), 2))


def assert_merges(student, reference, rng, *shapes):
    for shape in shapes:
        X = rng.normal(size=shape)
        assert_close(student.merge_heads(X), reference.merge_heads(X), f"for shape {shape}")


@pytest.mark.exercise("merge_heads", points=0.75)
def test_merge_heads(student, reference, rng):
    """Lays the heads of each token side by side."""
    assert_merges(student, reference, rng, (2, 3, 5, 4), (5, 4, 3, 2))


@pytest.mark.exercise("merge_heads", points=0.25)
def test_merge_heads_with_a_size_of_one(student, reference, rng):
    """Keeps all three axes when a size is 1."""
    assert_merges(student, reference, rng, (1, 4, 3, 2), (3, 1, 2, 5), (3, 5, 2, 1), (2, 4, 1, 3))


def layer(rng, N=2, T=5, D=12):
    """X and the four matrices, which are small enough that the softmax does not saturate."""
    return rng.normal(size=(N, T, D)), *rng.normal(scale=D**-0.5, size=(4, D, D))


@pytest.mark.exercise("multi_head_attention", points=1)
def test_one_head(student, reference, rng):
    """Applies all four matrices, with one head and no mask by default."""
    args = layer(rng, N=2, T=4, D=3)
    assert_close(student.multi_head_attention(*args, 1), reference.multi_head_attention(*args, 1))


def assert_heads(student, reference, *cases):
    for args, heads in cases:
        got = student.multi_head_attention(*args, num_heads=heads)
        assert_close(got, reference.multi_head_attention(*args, heads), f"with {heads} heads")


@pytest.mark.exercise("multi_head_attention", points=1.75)
def test_several_heads(student, reference, rng):
    """Lets each head attend by itself, with its own columns and its own scale."""
    assert_heads(student, reference, (layer(rng), 3), (layer(rng, N=5, T=3, D=8), 4))


@pytest.mark.exercise("multi_head_attention", points=0.25)
def test_heads_with_a_size_of_one(student, reference, rng):
    """Keeps all three axes for one sequence, and for one token."""
    assert_heads(student, reference, (layer(rng, N=1, T=3, D=8), 4), (layer(rng, N=3, T=1, D=4), 2))


@pytest.mark.exercise("multi_head_attention", points=1)
def test_heads_with_a_mask(student, reference, rng):
    """Obeys any mask. Under a causal one, changing a later token leaves the earlier outputs alone."""
    X, *matrices = layer(rng)
    changed = X.copy()
    changed[:, 3] = rng.normal(size=(2, 12))
    causal = np.tri(5, dtype=bool)
    first, second = (as_array(student.multi_head_attention(Z, *matrices, 3, causal), X.shape) for Z in (X, changed))
    assert_close(second[:, :3], first[:, :3], "outputs 0 to 2, after token 3 was changed")
    assert_close(first, reference.multi_head_attention(X, *matrices, 3, causal), "under a causal mask")
    mask = random_mask(rng, 5, 5)
    got = student.multi_head_attention(X, *matrices, 3, mask=mask)
    assert_close(got, reference.multi_head_attention(X, *matrices, 3, mask), "under a mask that is not causal")


test_lead_for_weight = formula("lead_for_weight", points=1, p=(0.3, 0.99), num_keys=range(3, 200))
test_score_variance = formula("score_variance", points=2, d=range(2, 100), var=(0.2, 3))

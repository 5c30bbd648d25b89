import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close, formula, scenario

BUILDS_ON = {
    "minibatches": [],
    "momentum_step": [],
    "adam_step": ["warm_share"],
    "dropout": [],
    "batch_norm": [],
    "batch_norm_backward": [],
    "train": ["minibatches", "adam_step", "warm_share"],
}


def assert_agrees(student, reference, name, *args, **options):
    assert_close(getattr(student, name)(*args, **options), getattr(reference, name)(*args, **options))


def assert_part_agrees(student, reference, name, parts, part, *args, atol=1e-9, **options):
    """`parts` names all that the function returns, of which only `part` is judged."""
    got, index = getattr(student, name)(*args, **options), parts.index(part)
    assert isinstance(got, (tuple, list, np.ndarray)) and len(got) == len(parts), f"expected ({', '.join(parts)})"
    assert_close(got[index], getattr(reference, name)(*args, **options)[index], part, atol=atol)


def seed_from(rng):
    return int(rng.integers(2**31))


def assert_covers(batches, sizes):
    got = [len(batch) for batch in batches]
    assert got == sizes, f"expected batches of the sizes {sizes}, got {got}"
    indices = np.concatenate(batches)
    assert indices.dtype.kind in "iu", "a batch must hold integers, to serve as an index"
    assert_close(np.sort(indices), np.arange(sum(sizes)), "all the indices, sorted")


@pytest.mark.exercise("minibatches", points=0.5)
def test_batches_cover(student, rng):
    """Gives batches of the size asked for, which hold each index once."""
    for count, size in ((3, 4), (5, 3)):
        assert_covers(student.minibatches(count * size, size, rng.spawn(1)[0]), [size] * count)


@scenario
def many_epochs(notebook, seeds):
    return [[list(batch) for batch in notebook.minibatches(6, 3, np.random.default_rng(seed))] for seed in seeds]


@pytest.mark.exercise("minibatches", points=0.75)
def test_batches_are_shuffled(student, rng):
    """Can put any two indices together, and gives the same batches for the same seed."""
    seeds = [seed_from(rng) for _ in range(45)]
    epochs = student.run(many_epochs, seeds + seeds[:5])
    for batches in epochs:
        assert_covers(batches, [3, 3])
    assert epochs[:5] == epochs[45:], "the same seed gave different batches. Draw only from rng"
    together = {(i, j) for batches in epochs for batch in batches for i in batch for j in batch}
    assert len(together) == 36, "with 45 different seeds, some indices never shared a batch"


@pytest.mark.exercise("minibatches", points=0.5)
def test_batches_remainder(student, rng):
    """Puts a remainder in a shorter last batch."""
    assert_covers(student.minibatches(11, 5, rng.spawn(1)[0]), [5, 5, 1])
    assert_covers(student.minibatches(15, 4, rng.spawn(1)[0]), [4, 4, 4, 3])


@pytest.mark.exercise("minibatches", points=0.25)
def test_batches_size_above_n(student, rng):
    """Gives one batch when the size exceeds n."""
    for n in (3, 5):
        assert_covers(student.minibatches(n, 8, rng.spawn(1)[0]), [n])


def assert_momentum_part(student, reference, rng, part, lr=0.3, **options):
    args = *rng.normal(size=(3, 4)), lr
    assert_part_agrees(student, reference, "momentum_step", ("w", "velocity"), part, *args, **options)


@pytest.mark.exercise("momentum_step", points=0.5)
def test_momentum_velocity(student, reference, rng):
    """Gives the new velocity, with the default beta."""
    assert_momentum_part(student, reference, rng, "velocity")


@pytest.mark.exercise("momentum_step", points=0.5)
def test_momentum_parameters(student, reference, rng):
    """Steps along the new velocity, with the default beta."""
    assert_momentum_part(student, reference, rng, "w")


@pytest.mark.exercise("momentum_step", points=0.25)
def test_momentum_velocity_other_beta(student, reference, rng):
    """Gives the new velocity, with another beta."""
    assert_momentum_part(student, reference, rng, "velocity", beta=0.6)


@pytest.mark.exercise("momentum_step", points=0.25)
def test_momentum_parameters_other_beta(student, reference, rng):
    """Steps along the new velocity, with another beta and another lr."""
    assert_momentum_part(student, reference, rng, "w", lr=0.2, beta=0.6)


@pytest.mark.exercise("momentum_step", points=0.25)
def test_momentum_matrix(student, reference, rng):
    """Is right for a matrix of parameters."""
    assert_agrees(student, reference, "momentum_step", *rng.normal(size=(3, 2, 4)), 0.3)


@pytest.mark.exercise("momentum_step", points=0.25)
def test_momentum_none(student, reference, rng):
    """Is plain descent when beta is 0."""
    assert_agrees(student, reference, "momentum_step", *rng.normal(size=(3, 4)), 0.3, beta=0.0)


test_settled_step = formula("settled_step", points=1, g=(0.5, 3), lr=(0.01, 0.5), beta=(0.3, 0.95))

test_warm_share = formula("warm_share", points=2, beta=(0.5, 0.99), step=range(1, 12))


def adam_state(rng, shape=(4,)):
    """w, m, v and a gradient, all large enough for the place of eps not to show."""
    sizes = rng.uniform(1, 2, size=(4, *shape))
    signs = rng.choice([-1, 1], size=sizes.shape)
    signs[2] = 1
    return tuple(sizes * signs)


def assert_adam_part(student, reference, part, *args):
    assert_part_agrees(student, reference, "adam_step", ("w", "m", "v"), part, *args)


@pytest.mark.exercise("adam_step", points=0.5)
def test_adam_first_average(student, reference, rng):
    """Gives the new m, uncorrected."""
    assert_adam_part(student, reference, "m", *adam_state(rng), 3)


@pytest.mark.exercise("adam_step", points=0.5)
def test_adam_second_average(student, reference, rng):
    """Gives the new v, uncorrected."""
    assert_adam_part(student, reference, "v", *adam_state(rng), 3)


@pytest.mark.exercise("adam_step", points=1.75)
def test_adam_parameters(student, reference, rng):
    """Moves w by the corrected averages, at the first step and at later ones."""
    w, m, v, gradient = adam_state(rng)
    for args in ((w, 0 * m, 0 * v, gradient, 1), (w, m, v, gradient, 2, 0.3), (w, m, v, gradient, 5, 0.2)):
        assert_adam_part(student, reference, "w", *args)


@pytest.mark.exercise("adam_step", points=0.5)
def test_adam_other_betas(student, reference, rng):
    """Uses the beta1 and beta2 that it is given."""
    assert_agrees(student, reference, "adam_step", *adam_state(rng), 5, 0.2, beta1=0.7, beta2=0.8)


@pytest.mark.exercise("adam_step", points=0.5)
def test_adam_tiny_gradients(student, reference, rng):
    """Adds eps outside the root, which shows when a gradient is tiny or 0."""
    gradient = np.array([0, 1e-8, -1e-5]) * rng.uniform(1, 2)
    for options in ({}, {"eps": 1e-5}):
        assert_agrees(
            student, reference, "adam_step", rng.normal(size=3), *np.zeros((2, 3)), gradient, 1, 0.1, **options
        )


@pytest.mark.exercise("adam_step", points=0.25)
def test_adam_matrix(student, reference, rng):
    """Is right for a matrix of parameters."""
    assert_agrees(student, reference, "adam_step", *adam_state(rng, (2, 3)), 4, 0.1)


def dropped_out(student, X, rate, seed):
    out, mask = student.dropout(X, rate, np.random.default_rng(seed))
    return as_array(out, X.shape, "out"), as_array(mask, X.shape, "mask")


def assert_scales(student, X, rate, rng):
    """Gives where the entries were kept."""
    out, mask = dropped_out(student, X, rate, seed_from(rng))
    kept = mask != 0
    assert kept.any(), "the mask drops every entry"
    assert np.allclose(mask, kept) or np.allclose(mask * (1 - rate), kept), (
        "the mask should be 1 where an entry is kept"
    )
    assert_close(out, X * kept / (1 - rate), "out, given your mask")
    return kept


@pytest.mark.exercise("dropout", points=1)
def test_dropout_scales(student, rng):
    """Sets the dropped entries to 0, and scales the others to keep the expected value."""
    assert not assert_scales(student, rng.normal(size=(2, 28)), 0.4, rng).all(), (
        "no entry of 56 was dropped at rate 0.4"
    )


@pytest.mark.exercise("dropout", points=0.75)
def test_dropout_rate(student, rng):
    """Drops each entry on its own, with the probability `rate`."""
    for rate in (0.2, 0.7):
        kept = dropped_out(student, rng.normal(size=(60, 50)), rate, seed_from(rng))[1] != 0
        # Each tolerance is six standard deviations or more.
        assert abs(1 - kept.mean() - rate) < 0.055, f"at rate {rate}, a share of {1 - kept.mean():.2f} was dropped"
        for name, lines in (("rows", kept), ("columns", kept.T)):
            alike = np.mean(lines[1:] == lines[:-1])
            assert abs(alike - rate**2 - (1 - rate) ** 2) < 0.08, f"the masks of different {name} are not independent"


@pytest.mark.exercise("dropout", points=0.25)
def test_dropout_follows_the_generator(student, rng):
    """Gives the same mask for the same seed, and another for another."""
    X, seed = rng.normal(size=(8, 7)), seed_from(rng)
    first, again, other = (dropped_out(student, X, 0.4, seed + i)[1] != 0 for i in (0, 0, 1))
    assert np.array_equal(first, again), "the same seed gave two different masks. Draw only from rng"
    assert not np.array_equal(first, other), "two different seeds gave the same mask"


@pytest.mark.exercise("dropout", points=0.25)
def test_dropout_rate_zero(student, rng):
    """Keeps everything at a rate of 0."""
    assert assert_scales(student, rng.normal(size=(3, 4)), 0.0, rng).all(), "an entry was dropped"


@pytest.mark.exercise("dropout", points=0.25)
def test_dropout_shapes(student, rng):
    """Is right for a vector, and for an array with three axes."""
    for shape in ((30,), (2, 3, 12)):
        assert_scales(student, rng.normal(size=shape), 0.3, rng)


@pytest.mark.exercise("dropout", points=0.25)
def test_dropout_integers(student, rng):
    """Gives fractions when X holds integers."""
    assert_scales(student, rng.integers(1, 7, size=(3, 12)), 0.3, rng)


@pytest.mark.exercise("dropout", points=0.25)
def test_dropout_zeros(student, rng):
    """The mask tells a kept 0 from a dropped one."""
    X = rng.normal(size=(4, 15))
    X[::2] = 0
    assert assert_scales(student, X, 0.3, rng)[::2].any(), "the mask marks every 0 of X as dropped"


test_dropout_variance = formula("dropout_variance", points=2, x=(-3, 3), rate=(0.1, 0.8))


def layer(rng, rows=5, columns=3):
    """X, gamma, beta and dout. No column is nearly constant, so that eps hardly shows."""
    X = rng.permuted(np.tile(2.0 * np.arange(rows), (columns, 1)), axis=1).T + rng.uniform(size=(rows, columns))
    return X, rng.uniform(1.5, 2.5, size=columns), rng.normal(size=columns), rng.normal(size=(rows, columns))


def flat_layer(rng):
    X, *others = layer(rng)
    return X * [0, 1e-3, 1], *others


def thin_layers(rng):
    return layer(rng, rows=1), layer(rng, columns=1)


@pytest.mark.exercise("batch_norm", points=1.25)
def test_batch_norm(student, reference, rng):
    """Standardises each column over the batch, then scales and shifts it."""
    args = layer(rng)[:3]
    assert_close(student.batch_norm(*args), reference.batch_norm(*args), atol=1e-4)


@pytest.mark.exercise("batch_norm", points=0.5)
def test_batch_norm_tiny_spread(student, reference, rng):
    """Adds eps inside the root, which shows for a constant column and a tiny spread."""
    for options in ({}, {"eps": 0.01}):
        assert_agrees(student, reference, "batch_norm", *flat_layer(rng)[:3], **options)


@pytest.mark.exercise("batch_norm", points=0.25)
def test_batch_norm_sizes_of_one(student, reference, rng):
    """Is right for one example, and for one feature."""
    for X, gamma, beta, _ in thin_layers(rng):
        assert_close(student.batch_norm(X, gamma, beta), reference.batch_norm(X, gamma, beta), atol=1e-4)


def assert_backward_part(student, reference, rng, part, atol):
    X, gamma, _, dout = layer(rng)
    parts = "dX", "dgamma", "dbeta"
    assert_part_agrees(student, reference, "batch_norm_backward", parts, part, dout, X, gamma, atol=atol)


@pytest.mark.exercise("batch_norm_backward", points=0.5)
def test_backward_scale(student, reference, rng):
    """Gives dgamma."""
    assert_backward_part(student, reference, rng, "dgamma", 1e-4)


@pytest.mark.exercise("batch_norm_backward", points=0.5)
def test_backward_shift(student, reference, rng):
    """Gives dbeta."""
    assert_backward_part(student, reference, rng, "dbeta", 1e-9)


@pytest.mark.exercise("batch_norm_backward", points=2.25)
def test_backward_inputs(student, reference, rng):
    """Gives dX, along all three paths."""
    assert_backward_part(student, reference, rng, "dX", 1e-4)


@pytest.mark.exercise("batch_norm_backward", points=0.5)
def test_backward_tiny_spread(student, reference, rng):
    """Is right for a constant column and a tiny spread, where eps shows."""
    X, gamma, _, dout = flat_layer(rng)
    for options in ({}, {"eps": 0.01}):
        assert_agrees(student, reference, "batch_norm_backward", dout, X, gamma, **options)


@pytest.mark.exercise("batch_norm_backward", points=0.25)
def test_backward_sizes_of_one(student, reference, rng):
    """Is right for one example, and for one feature."""
    for X, gamma, _, dout in thin_layers(rng):
        assert_close(
            student.batch_norm_backward(dout, X, gamma), reference.batch_norm_backward(dout, X, gamma), atol=1e-4
        )


@scenario
def down_a_bowl(notebook, w, n, seed):
    """Three epochs in batches of 4, each of which improves. The gradient ignores the batch, so any shuffle agrees."""
    batches = []

    def gradient(w, batch):
        batches.append(np.asarray(batch).tolist())
        return np.asarray(w) ** 3

    best = notebook.train(
        w.copy(), gradient, lambda w: np.sum(np.square(w)), n, 4, 3, 0.1, 2, np.random.default_rng(seed)
    )
    return best, batches


@scenario
def along_a_slope(notebook, w, losses, patience):
    """Each epoch is two steps, each of which raises w. After epoch i the validation loss is losses[i].

    Steps are counted, so their size does not matter. Gives the result, and the steps that led to it, or None if none did.
    """
    left, met = [], [w]

    def steps_to(w):
        return sum(bool(earlier[0] < w[0] - 1e-9) for earlier in left)

    def gradient(w, batch):
        left.append(np.array(w))
        return -np.ones(2)

    def validation_loss(w):
        met.append(np.array(w))
        return losses[min((steps_to(w) + 1) // 2, len(losses) - 1)]

    rng = np.random.default_rng(0)
    best = notebook.train(w.copy(), gradient, validation_loss, 6, 3, len(losses) - 1, 0.5, patience, rng)
    return best, steps_to(best) if any(np.array_equal(best, each) for each in left + met) else None


def bowl_start(rng):
    return rng.uniform(2, 3, size=3) * [1, -1, 1]


def assert_returns_epoch(student, rng, losses, patience, epoch):
    best, steps = student.run(along_a_slope, rng.uniform(0.05, 0.25, size=2), losses, patience)
    as_array(best, (2,))
    got = "some that were never measured" if steps is None else f"those after epoch {steps / 2:g}"
    assert steps == 2 * epoch, (
        f"with the validation losses {losses} from the start on, and a patience of {patience}, "
        f"expected the parameters after epoch {epoch}, got {got}"
    )


@pytest.mark.exercise("train", points=1.5)
def test_train_steps(student, reference, rng):
    """Takes a step of Adam on each batch, carrying m, v and the count of steps across the epochs."""
    for n in (8, 12):
        args = bowl_start(rng), n, seed_from(rng)
        best, _ = student.run(down_a_bowl, *args)
        assert_close(best, reference.run(down_a_bowl, *args)[0], "w after three epochs", rtol=1e-5)


@pytest.mark.exercise("train", points=0.75)
def test_train_batches(student, rng):
    """Visits every example once in each epoch, in newly shuffled batches."""
    best, batches = student.run(down_a_bowl, np.array([3.0, -4.0]), 20, seed_from(rng))
    assert np.all(np.abs(as_array(best, (2,)) - [1.6, -2.6]) < 1.3), "the result is not where 15 steps downhill lead"
    assert len(batches) == 15, f"three epochs of five batches should ask for 15 gradients, not {len(batches)}"
    epochs = [batches[start : start + 5] for start in (0, 5, 10)]
    for epoch in epochs:
        assert_covers(epoch, [4] * 5)
    assert epochs[0] != epochs[1] != epochs[2], "two epochs in a row had the same batches"


@pytest.mark.exercise("train", points=1)
def test_train_returns_the_best(student, rng):
    """Returns the parameters of the best epoch, and not of the last."""
    assert_returns_epoch(student, rng, [9, 5, 3, 4, 6], 9, 2)
    assert_returns_epoch(student, rng, [9, 5, 6, 4, 2, 3], 9, 4)


@pytest.mark.exercise("train", points=1)
def test_train_patience(student, rng):
    """Stops after exactly `patience` epochs in a row without a new best."""
    assert_returns_epoch(student, rng, [9, 7, 8, 5, 7, 6, 1], 2, 3)
    assert_returns_epoch(student, rng, [9, 6, 8, 7, 5, 6, 7, 4, 8, 7, 6, 1], 3, 7)


@pytest.mark.exercise("train", points=0.25)
def test_train_equal_loss(student, rng):
    """Does not count an equal loss as a new best."""
    assert_returns_epoch(student, rng, [9, 7, 5, 5, 5], 9, 2)
    assert_returns_epoch(student, rng, [9, 5, 5], 9, 1)


@pytest.mark.exercise("train", points=0.25)
def test_train_start_is_best(student, rng):
    """Returns the starting w if no epoch improves on it, and only then."""
    assert_returns_epoch(student, rng, [1, 4, 3, 2], 9, 0)
    assert_returns_epoch(student, rng, [1, 4, 3, 0.5], 3, 3)
    assert_returns_epoch(student, rng, [1, 4, 3, 0.5], 2, 0)


@pytest.mark.exercise("train", points=0.25)
def test_train_short_batch(student, rng):
    """Takes a step on a short last batch too."""
    w, seed = bowl_start(rng), seed_from(rng)
    short, batches = student.run(down_a_bowl, w, 10, seed)
    sizes = [len(batch) for batch in batches]
    assert sizes == [4, 4, 2] * 3, f"three epochs of 10 examples in batches of 4 gave batches of the sizes {sizes}"
    for start in (0, 3, 6):
        assert_covers(batches[start : start + 3], [4, 4, 2])
    left = as_array(short, (3,)) / w
    assert np.all((left > 0) & (left < 1)), "the result is not where 9 steps downhill lead"
    # Held against the answer's own result on full batches, which leaves Adam's steps to the check that is about them.
    full, _ = student.run(down_a_bowl, w, 12, seed)
    assert np.allclose(short, as_array(full, (3,)), rtol=1e-5), (
        "with the same gradients, batches of the sizes 4, 4, 2 and 4, 4, 4 should lead to the same w"
    )

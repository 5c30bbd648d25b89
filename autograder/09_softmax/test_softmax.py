import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close, formula, value

NORMALISERS = ["logsumexp", "softmax", "log_softmax"]
BUILDS_ON = {
    "softmax": ["logsumexp"],
    "log_softmax": ["logsumexp", "softmax"],
    "softmax_jacobian": NORMALISERS,
    "softmax_nll": NORMALISERS,
    "softmax_gradient": [*NORMALISERS, "softmax_jacobian"],
    "fit_softmax": [*NORMALISERS, "softmax_jacobian", "softmax_nll", "softmax_gradient"],
}


def tied_integers(rng):
    return rng.permuted([[2, 2, 0, -1], [1, 1, 1, 1], [0, -3, 1, 0]], axis=1) + rng.integers(-2, 3)


def assert_right_on_last_axis(got, expected, rng, shapes=((3, 5), (4, 4))):
    for shape in shapes:
        a = rng.normal(scale=2, size=shape)
        assert_close(got(a), expected(a), f"for shape {shape}")


def assert_right_on_any_axis(got, expected, rng):
    """Only this check has vectors and arrays of three axes, so that an answer for matrices alone loses no other."""
    for shape, axes in (((3, 5), (0, 1)), ((2, 3, 4), (0, 1, 2, -2)), ((6,), (0,))):
        a = rng.normal(scale=2, size=shape)
        for axis in axes:
            assert_close(got(a, axis=axis), expected(a, axis=axis), f"for shape {shape} and axis={axis}")
    assert_right_on_last_axis(got, expected, rng, [(6,), (2, 3, 4)])


def assert_stable(got, expected, rng):
    """Rows near 1000, -1000 and 0, and one that spans the whole range. Each has close rivals for its maximum."""
    a = rng.uniform(-3, 3, size=(4, 5)) + [[997], [-997], [0], [0]]
    a[3] += rng.permutation([997, 997, -997, -950, 0])
    assert_close(got(a), expected(a))
    assert_close(got(a[[1, 1]]), expected(a[[1, 1]]), "when every row is near -1000")
    assert_close(got(a.T, axis=0), expected(a.T, axis=0), "with axis=0")
    a = rng.uniform(-3, 3, size=(2, 4)) + [-997, 997, 997, -997]
    assert_close(got(a), expected(a), "for rows that start and end far below their maximum")


@pytest.mark.exercise("logsumexp", points=1)
def test_logsumexp_values(student, reference, rng):
    """Reduces the last axis by default, and keeps the others."""
    assert_right_on_last_axis(student.logsumexp, reference.logsumexp, rng)


@pytest.mark.exercise("logsumexp", points=0.75)
def test_logsumexp_axis(student, reference, rng):
    """Reduces whichever axis is asked for, in an array of one axis or more."""
    assert_right_on_any_axis(student.logsumexp, reference.logsumexp, rng)


@pytest.mark.exercise("logsumexp", points=0.75)
def test_logsumexp_extremes(student, reference, rng):
    """Stays accurate when one row is near 1000, one is near -1000 and one spans both."""
    assert_stable(student.logsumexp, reference.logsumexp, rng)


@pytest.mark.exercise("logsumexp", points=0.25)
def test_logsumexp_short_axes(student, reference, rng):
    """Is right when an axis has length 1."""
    assert_right_on_last_axis(student.logsumexp, reference.logsumexp, rng, [(1, 4), (3, 1)])


@pytest.mark.exercise("logsumexp", points=0.25)
def test_logsumexp_integers(student, reference, rng):
    """Is right for integer scores, some of them equal."""
    a = tied_integers(rng)
    assert_close(student.logsumexp(a), reference.logsumexp(a))


@pytest.mark.exercise("softmax", points=1)
def test_softmax_values(student, reference, rng):
    """Gives probabilities along the last axis by default."""
    assert_right_on_last_axis(student.softmax, reference.softmax, rng)


@pytest.mark.exercise("softmax", points=0.75)
def test_softmax_axis(student, reference, rng):
    """Normalises along whichever axis is asked for, in an array of one axis or more."""
    assert_right_on_any_axis(student.softmax, reference.softmax, rng)


@pytest.mark.exercise("softmax", points=0.75)
def test_softmax_extremes(student, reference, rng):
    """Stays accurate when one row is near 1000, one is near -1000 and one spans both."""
    assert_stable(student.softmax, reference.softmax, rng)


@pytest.mark.exercise("softmax", points=0.25)
def test_softmax_short_axes(student, reference, rng):
    """Is right when an axis has length 1."""
    assert_right_on_last_axis(student.softmax, reference.softmax, rng, [(1, 4), (3, 1)])


@pytest.mark.exercise("softmax", points=0.25)
def test_softmax_integers(student, reference, rng):
    """Is right for integer scores, some of them equal."""
    a = tied_integers(rng)
    assert_close(student.softmax(a), reference.softmax(a))


test_greatest_probability = formula("greatest_probability", points=2, k=range(3, 20), bound=(0.3, 2))


@pytest.mark.exercise("log_softmax", points=0.5)
def test_log_softmax_values(student, reference, rng):
    """Gives log-probabilities along the last axis by default."""
    assert_right_on_last_axis(student.log_softmax, reference.log_softmax, rng)


@pytest.mark.exercise("log_softmax", points=0.5)
def test_log_softmax_axis(student, reference, rng):
    """Normalises along whichever axis is asked for, in an array of one axis or more."""
    assert_right_on_any_axis(student.log_softmax, reference.log_softmax, rng)


@pytest.mark.exercise("log_softmax", points=0.5)
def test_log_softmax_extremes(student, reference, rng):
    """Stays accurate for scores near 1000 and -1000, also where the probability rounds to 0."""
    assert_stable(student.log_softmax, reference.log_softmax, rng)


@pytest.mark.exercise("log_softmax", points=0.25)
def test_log_softmax_short_axes(student, reference, rng):
    """Is right when an axis has length 1."""
    assert_right_on_last_axis(student.log_softmax, reference.log_softmax, rng, [(1, 4), (3, 1)])


@pytest.mark.exercise("log_softmax", points=0.25)
def test_log_softmax_integers(student, reference, rng):
    """Is right for integer scores, some of them equal."""
    a = tied_integers(rng)
    assert_close(student.log_softmax(a), reference.log_softmax(a))


@pytest.mark.exercise("softmax_jacobian", points=1)
def test_jacobian_values(student, reference, rng):
    """Gives the (K, K) Jacobian, on and off the diagonal."""
    for a in (rng.normal(size=5), rng.normal(size=2)):
        assert_close(student.softmax_jacobian(a), reference.softmax_jacobian(a))


@pytest.mark.exercise("softmax_jacobian", points=0.25)
def test_jacobian_integers(student, reference, rng):
    """Is right for integer scores, some of them equal."""
    a = tied_integers(rng)[0]
    assert_close(student.softmax_jacobian(a), reference.softmax_jacobian(a))


@pytest.mark.exercise("softmax_jacobian", points=0.25)
def test_jacobian_one_class(student, reference, rng):
    """Is right for the fewest classes: one, where the Jacobian is (1, 1), and two."""
    # That one is 0, so two classes keep an answer of zeros from passing.
    for a, what in ((rng.normal(size=1), "for one class"), (rng.normal(size=2), "for two classes")):
        assert_close(student.softmax_jacobian(a), reference.softmax_jacobian(a), what)


@pytest.mark.exercise("softmax_jacobian", points=0.5)
def test_jacobian_extremes(student, reference, rng):
    """Is right for scores near 1000 and -1000."""
    for offsets in ([998, -998, 998, 998], [-998, -998, -998], [-998, 998, -998, 998, -998]):
        a = rng.uniform(-2, 2, size=len(offsets)) + offsets
        assert_close(student.softmax_jacobian(a), reference.softmax_jacobian(a))


def problem(rng, labels=(0, 0, 0, 0, 1, 1, 2, 3, 3), columns=3, classes=4):
    """Weights, biases that matter, off-centre features and unbalanced labels."""
    b = rng.permutation(np.linspace(-0.5, 1.5, classes)) + rng.uniform(-0.1, 0.1, size=classes)
    X = rng.normal(0.3, size=(len(labels), columns))
    return rng.normal(size=(columns, classes)) / 2, b, X, rng.permutation(labels)


def ordinary_problems(rng):
    return problem(rng), problem(rng, (0, 1, 1, 0, 1), classes=2)


def integer_problem(rng):
    _, _, X, y = problem(rng)
    return tied_integers(rng), rng.permutation([-1, 0, 1, 2]), X, y


def problems_with_absent_classes(rng):
    return problem(rng, (0, 2, 2, 3, 0, 2, 2), classes=5), problem(rng, (1,), columns=2, classes=3)


def extreme_problem(rng):
    """Rows of logits near 1000, near -1000 and near 0, and rows that are sure: rightly, and wrongly by 50 and 2000."""
    logits = [[997] * 3, [-997] * 3, [0] * 3, [997, 0, -997], [997, 0, -997], [0, 0, 50], [-997, 997, 997]]
    X = np.column_stack([logits + rng.uniform(-2, 2, size=(7, 3)), rng.uniform(-1, 1, size=7)])
    W = np.vstack([np.eye(3), rng.uniform(-0.5, 0.5, size=3)])
    return W, rng.uniform(-0.5, 0.5, size=3), X, np.array([1, 2, 0, 0, 2, 1, 1])


@pytest.mark.exercise("softmax_nll", points=1.25)
def test_nll_without_penalty(student, reference, rng):
    """Gives the mean negative log-likelihood, with no penalty by default."""
    for args in ordinary_problems(rng):
        assert_close(student.softmax_nll(*args), reference.softmax_nll(*args))


@pytest.mark.exercise("softmax_nll", points=0.5)
def test_nll_absent_classes(student, reference, rng):
    """Is right when some classes do not occur in y, and for a single example."""
    for args in problems_with_absent_classes(rng):
        assert_close(student.softmax_nll(*args), reference.softmax_nll(*args))


@pytest.mark.exercise("softmax_nll", points=0.75)
def test_nll_penalty(student, rng):
    """Adds lam/2 times the sum of the squared weights, and leaves the biases unpenalised."""
    W, b, X, y = problem(rng)
    lam = rng.uniform(0.2, 0.8)
    # The difference isolates the penalty, so that a slip in the likelihood does not cost this point too.
    with_penalty = as_array(student.softmax_nll(W, b, X, y, lam=lam), ())
    without = as_array(student.softmax_nll(W, b, X, y, 0.0), ())
    assert_close(with_penalty - without, lam / 2 * np.sum(W**2), "the penalty")


@pytest.mark.exercise("softmax_nll", points=1)
def test_nll_extremes(student, reference, rng):
    """Is right for logits near 1000 and -1000, also when the model is sure and wrong."""
    W, b, X, y = problem(rng)
    # Large logits alone come first, which tells an overflow from a probability that rounds to 0.
    for args in ((W, b + 990, X, y), extreme_problem(rng)):
        assert_close(student.softmax_nll(*args), reference.softmax_nll(*args))


@pytest.mark.exercise("softmax_nll", points=0.25)
def test_nll_one_feature(student, reference, rng):
    """Is right for one feature."""
    args = problem(rng, columns=1)
    assert_close(student.softmax_nll(*args), reference.softmax_nll(*args))


@pytest.mark.exercise("softmax_nll", points=0.25)
def test_nll_integers(student, reference, rng):
    """Is right when W and b hold integers."""
    args = integer_problem(rng)
    assert_close(student.softmax_nll(*args), reference.softmax_nll(*args))


@pytest.mark.exercise("softmax_gradient", points=1)
def test_gradient_in_the_weights(student, reference, rng):
    """Gives dW, with no penalty by default."""
    for args in ordinary_problems(rng):
        dW, _ = student.softmax_gradient(*args)
        assert_close(dW, reference.softmax_gradient(*args)[0], "dW")


@pytest.mark.exercise("softmax_gradient", points=0.5)
def test_gradient_in_the_biases(student, reference, rng):
    """Gives db, with one entry for each class."""
    for args in ordinary_problems(rng):
        _, db = student.softmax_gradient(*args)
        assert_close(db, reference.softmax_gradient(*args)[1], "db")


@pytest.mark.exercise("softmax_gradient", points=0.5)
def test_gradient_absent_classes(student, reference, rng):
    """Is right when some classes do not occur in y, and for a single example."""
    for args in problems_with_absent_classes(rng):
        assert_close(student.softmax_gradient(*args), reference.softmax_gradient(*args))


@pytest.mark.exercise("softmax_gradient", points=0.75)
def test_gradient_penalty(student, rng):
    """The penalty adds lam * W to dW, and nothing to db."""
    W, b, X, y = problem(rng)
    lam = rng.uniform(0.2, 0.8)
    dW, db = student.softmax_gradient(W, b, X, y, lam=lam)
    plain_dW, plain_db = student.softmax_gradient(W, b, X, y, 0.0)
    assert_close(as_array(dW, W.shape, "dW") - as_array(plain_dW, W.shape, "dW"), lam * W, "the penalty's part of dW")
    # A wrong shape for db has already cost the other checks.
    assert_close(np.subtract(db, plain_db), np.zeros(np.shape(db)), "the penalty's part of db")


@pytest.mark.exercise("softmax_gradient", points=0.75)
def test_gradient_extremes(student, reference, rng):
    """Is right for logits near 1000 and -1000."""
    args = extreme_problem(rng)
    assert_close(student.softmax_gradient(*args), reference.softmax_gradient(*args))


@pytest.mark.exercise("softmax_gradient", points=0.25)
def test_gradient_one_feature(student, reference, rng):
    """Is right for one feature."""
    args = problem(rng, columns=1)
    assert_close(student.softmax_gradient(*args), reference.softmax_gradient(*args))


@pytest.mark.exercise("softmax_gradient", points=0.25)
def test_gradient_integers(student, reference, rng):
    """Is right when W and b hold integers."""
    args = integer_problem(rng)
    assert_close(student.softmax_gradient(*args), reference.softmax_gradient(*args))


test_two_class_penalty = formula("two_class_penalty", points=2, lam=(0.05, 5))

test_accepted_step = value(
    "accepted_step",
    points=1,
    wrong=[
        (1 / 8, "That step lowers the loss, but by less than half of what the slope promises."),
        (1 / 10, "That is the best step, but the search tries only 1, 1/2, 1/4 and so on."),
        (1 / 32, "That step passes the test, but so does the one before it. The search stops at the first."),
    ],
)


# A loop that watches only the weights' gradient stops with the biases' a little too large. The check on the biases
# charges for that, so the others allow it.
LOOSE_BIAS_LIMIT = 1e-3


def assert_minimises(student, reference, X, y, classes, lam, bias_limit=LOOSE_BIAS_LIMIT):
    """The loss is convex, so a vanishing gradient proves a minimum, whatever the method or the shift of the biases."""
    W, b = student.fit_softmax(X, y, num_classes=classes, lam=lam)
    W, b = as_array(W, (X.shape[1], classes), "W"), as_array(b, (classes,), "b")
    for name, part, limit in zip(("W", "b"), reference.softmax_gradient(W, b, X, y, lam), (1e-4, bias_limit)):
        largest = np.abs(part).max()
        assert largest < limit, (
            f"with lam = {lam:.3g}, the gradient in {name} at your answer has an entry of size {largest:.3g}"
        )


def disguised(rng, X, y):
    """Where a loop stops depends on the shape of the data. So the seed only renames, reorders and jitters them."""
    order = rng.permutation(len(y))
    return (X + rng.uniform(-0.005, 0.005, size=X.shape))[order], rng.permutation(y.max() + 1)[y[order]]


def overlapping(rng):
    y, noise = np.repeat([0, 1, 2, 3], [12, 4, 6, 3]), np.random.default_rng(0).normal(0.3, 0.7, size=(25, 2))
    return disguised(rng, noise + 0.7 * np.cos(2 * y[:, None] + [0, 1]), y)


@pytest.mark.exercise("fit_softmax", points=1.5)
def test_fit_overlapping_classes(student, reference, rng):
    """Finds a minimum when the classes overlap and are unbalanced."""
    assert_minimises(student, reference, *overlapping(rng), 4, rng.uniform(0.1, 0.4))
    # Five correlated features curve the loss enough that an unchecked step of 1 overshoots.
    y = np.repeat([0, 1], [6, 10])
    X = 1.05 * (-1) ** np.arange(16)[:, None] + rng.normal(scale=0.2, size=(16, 5)) + 0.2 * y[:, None]
    assert_minimises(student, reference, X, y, 2, rng.uniform(0.3, 0.4))


@pytest.mark.exercise("fit_softmax", points=0.5)
def test_fit_biases_alone(student, reference, rng):
    """Brings db below 1e-4 too, even when X is all zeros, so that dW is 0 from the start."""
    # One entry of db is four times the size of the rest, first negative and then positive, so a loop must watch both.
    for counts in ([12, 1, 1, 1, 1], [4, 4, 1, 4, 4]):
        y = rng.permutation(np.repeat(np.arange(5), counts))
        assert_minimises(student, reference, np.zeros((len(y), 2)), y, 5, 0.05, bias_limit=1e-4)
    assert_minimises(student, reference, *overlapping(rng), 4, 0.4, bias_limit=1e-4)


@pytest.mark.exercise("fit_softmax", points=0.25)
def test_fit_one_feature(student, reference, rng):
    """Finds a minimum for one feature."""
    y = np.repeat([0, 1, 2], [2, 6, 3])
    X = np.random.default_rng(0).normal(0.4 * y, 0.7)[:, None]
    assert_minimises(student, reference, *disguised(rng, X, y), 3, 0.3)


@pytest.mark.exercise("fit_softmax", points=0.75)
def test_fit_separable_classes(student, reference, rng):
    """Finds a minimum for separable classes and a small penalty, where the loss is flat."""
    y, fixed = np.repeat([0, 1, 2], [8, 4, 6]), np.random.default_rng(0)
    X = np.array([[1.3, 0.3], [-0.3, 1.2], [-0.3, -0.7]])[y] + fixed.uniform(-0.4, 0.4, size=(18, 2))
    assert_minimises(student, reference, *disguised(rng, X, y), 3, 0.01)
    # Features that share an offset keep the safe step short, so plain descent needs over a thousand steps.
    y = np.repeat([0, 1, 2], [5, 2, 3])
    X = 1 + 0.5 * np.eye(5)[y] + fixed.uniform(-0.15, 0.15, size=(10, 5))
    assert_minimises(student, reference, *disguised(rng, X, y), 3, 0.01)

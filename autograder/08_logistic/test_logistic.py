import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close, formula

BUILDS_ON = {
    "log_odds": [],
    "logistic_nll": ["sigmoid"],
    "logistic_gradient": ["sigmoid", "logit_slope"],
    "logistic_hessian": ["sigmoid"],
    "fit_logistic": ["sigmoid", "log_odds", "logistic_nll", "logistic_gradient", "logistic_hessian"],
}


def problem(rng, rows=11, columns=4):
    """Weights, a bias that matters, off-centre features and unbalanced labels."""
    y = rng.permutation(np.arange(rows) % 3 == 0).astype(int)
    return rng.normal(size=columns) / 2, rng.uniform(0.5, 1.5), rng.normal(0.3, size=(rows, columns)), y


def thin_problems(rng):
    return problem(rng, rows=1, columns=3), problem(rng, rows=5, columns=1)


def integer_problem(rng):
    """The labels correlate with the logits, or pairing every label with every logit would give the right loss."""
    _, b, _, y = problem(rng, rows=7)
    w, X = rng.permutation([-1, 0, 1]), rng.permutation(np.arange(21) % 5 - 2).reshape(7, 3)
    return (w, b, X, y) if len(y) * (y @ X @ w) != y.sum() * (X @ w).sum() else integer_problem(rng)


def extreme_problem(rng):
    """Logits near 1000, -1000, 50 and -50, each with both labels."""
    logits = np.repeat([1000, -1000, 50, -50], [2, 3, 2, 2]) * rng.uniform(0.9, 1, size=9)
    return np.array([1.0, 0.5]), 0.0, np.column_stack([logits, rng.normal(size=9)]), np.arange(9) % 2


@pytest.mark.exercise("sigmoid", points=1)
def test_sigmoid_values(student, reference, rng):
    """Gives the sigmoid of each entry of a vector."""
    a = rng.normal(scale=3, size=7)
    assert_close(student.sigmoid(a), reference.sigmoid(a))


@pytest.mark.exercise("sigmoid", points=0.25)
def test_sigmoid_shapes(student, reference, rng):
    """Keeps the shape of a matrix, an array with three axes and a plain number."""
    for a in (rng.normal(scale=3, size=(2, 5)), rng.normal(size=(2, 1, 3)), rng.uniform(0.5, 3)):
        assert_close(student.sigmoid(a), reference.sigmoid(a))


@pytest.mark.exercise("sigmoid", points=0.25)
def test_sigmoid_integers(student, reference, rng):
    """Gives fractions for an array of integers."""
    a = rng.permutation(np.arange(-2, 4))
    assert_close(student.sigmoid(a), reference.sigmoid(a))


@pytest.mark.exercise("sigmoid", points=0.5)
def test_sigmoid_extremes(student, reference, rng):
    """Is right at -1000 and 1000, with ordinary values beside them."""
    a = np.array([1000, -1000, *rng.uniform(-12, 12, size=4), 800, -800, 30, -30])
    assert_close(student.sigmoid(a), reference.sigmoid(a))


@pytest.mark.exercise("log_odds", points=0.5)
def test_log_odds_values(student, reference, rng):
    """Inverts the sigmoid for each entry of a vector."""
    p = np.append(rng.uniform(0.05, 0.95, size=6), 0.5)
    assert_close(student.log_odds(p), reference.log_odds(p))


@pytest.mark.exercise("log_odds", points=0.25)
def test_log_odds_shapes(student, reference, rng):
    """Keeps the shape of a matrix, an array with three axes and a plain number."""
    for p in (rng.uniform(0.05, 0.95, size=(2, 5)), rng.uniform(0.05, 0.95, size=(1, 2, 1)), rng.uniform(0.6, 0.9)):
        assert_close(student.log_odds(p), reference.log_odds(p))


@pytest.mark.exercise("log_odds", points=0.25)
def test_log_odds_extremes(student, reference, rng):
    """Is right for probabilities very close to 0 and to 1."""
    p = np.append(10 ** -rng.uniform([5, 17, 25], [10, 20, 30]), 1 - rng.uniform(1e-9, 2e-9))
    assert_close(student.log_odds(p), reference.log_odds(p))


@pytest.mark.exercise("logistic_nll", points=1.5)
def test_nll_without_penalty(student, reference, rng):
    """Gives the mean negative log-likelihood, with no penalty by default."""
    args = problem(rng)
    assert_close(student.logistic_nll(*args), reference.logistic_nll(*args))


@pytest.mark.exercise("logistic_nll", points=1)
def test_nll_penalty(student, rng):
    """Adds lam/2 times the squared norm of w, and leaves the bias unpenalised."""
    w, b, X, y = problem(rng)
    lam = rng.uniform(0.2, 0.8)
    # The difference isolates the penalty, so that a slip in the likelihood does not cost this point too.
    added = as_array(student.logistic_nll(w, b, X, y, lam=lam), ()) - as_array(
        student.logistic_nll(w, b, X, y, 0.0), ()
    )
    assert_close(added, lam / 2 * (w @ w), "the penalty")


@pytest.mark.exercise("logistic_nll", points=1)
def test_nll_extremes(student, reference, rng):
    """Is right for logits near -1000 and 1000, on either side of the truth."""
    args = extreme_problem(rng)
    assert_close(student.logistic_nll(*args), reference.logistic_nll(*args))


@pytest.mark.exercise("logistic_nll", points=0.25)
def test_nll_sizes_of_one(student, reference, rng):
    """Is right for one example, and for one feature."""
    for args in thin_problems(rng):
        assert_close(student.logistic_nll(*args), reference.logistic_nll(*args))


@pytest.mark.exercise("logistic_nll", points=0.25)
def test_nll_integers(student, reference, rng):
    """Is right when w and X hold integers."""
    args = integer_problem(rng)
    assert_close(student.logistic_nll(*args), reference.logistic_nll(*args))


test_logit_slope = formula("logit_slope", points=2, p=(0.05, 0.95), y=[0, 1])


@pytest.mark.exercise("logistic_gradient", points=1)
def test_gradient_in_the_weights(student, reference, rng):
    """Gives dw, with no penalty by default."""
    args = problem(rng)
    dw, _ = student.logistic_gradient(*args)
    assert_close(dw, reference.logistic_gradient(*args)[0], "dw")


@pytest.mark.exercise("logistic_gradient", points=0.75)
def test_gradient_in_the_bias(student, reference, rng):
    """Gives db, as one number."""
    args = problem(rng)
    _, db = student.logistic_gradient(*args)
    assert_close(db, reference.logistic_gradient(*args)[1], "db")


@pytest.mark.exercise("logistic_gradient", points=1)
def test_gradient_penalty(student, rng):
    """The penalty adds lam * w to dw, and nothing to db."""
    w, b, X, y = problem(rng)
    lam = rng.uniform(0.2, 0.8)
    dw, db = student.logistic_gradient(w, b, X, y, lam=lam)
    plain_dw, plain_db = student.logistic_gradient(w, b, X, y, 0.0)
    assert_close(as_array(dw, w.shape, "dw") - as_array(plain_dw, w.shape, "dw"), lam * w, "the penalty's part of dw")
    assert_close(as_array(db, (), "db") - as_array(plain_db, (), "db"), 0, "the penalty's part of db")


@pytest.mark.exercise("logistic_gradient", points=0.75)
def test_gradient_extremes(student, reference, rng):
    """Is right for logits near -1000 and 1000."""
    args = extreme_problem(rng)
    assert_close(student.logistic_gradient(*args), reference.logistic_gradient(*args))


@pytest.mark.exercise("logistic_gradient", points=0.25)
def test_gradient_sizes_of_one(student, reference, rng):
    """Is right for one example, and for one feature."""
    for args in thin_problems(rng):
        assert_close(student.logistic_gradient(*args), reference.logistic_gradient(*args))


@pytest.mark.exercise("logistic_gradient", points=0.25)
def test_gradient_integers(student, reference, rng):
    """Is right when w and X hold integers."""
    args = integer_problem(rng)
    assert_close(student.logistic_gradient(*args), reference.logistic_gradient(*args))


@pytest.mark.exercise("logistic_hessian", points=1.25)
def test_hessian_without_penalty(student, reference, rng):
    """Gives the (D, D) Hessian, with no penalty by default."""
    w, b, X, _ = problem(rng)
    assert_close(student.logistic_hessian(w, b, X), reference.logistic_hessian(w, b, X))


@pytest.mark.exercise("logistic_hessian", points=0.75)
def test_hessian_penalty(student, rng):
    """The penalty adds lam to the diagonal, and nothing elsewhere."""
    w, b, X, _ = problem(rng)
    lam = rng.uniform(0.2, 0.8)
    with_penalty = as_array(student.logistic_hessian(w, b, X, lam=lam), (4, 4))
    assert_close(
        with_penalty - as_array(student.logistic_hessian(w, b, X, 0.0), (4, 4)), lam * np.eye(4), "the penalty"
    )


@pytest.mark.exercise("logistic_hessian", points=0.5)
def test_hessian_extremes(student, reference, rng):
    """Is right for logits near -1000 and 1000, with ordinary ones beside them."""
    w, b, X, _ = extreme_problem(rng)
    X = np.vstack([X, rng.normal(size=(3, 2))])
    assert_close(student.logistic_hessian(w, b, X), reference.logistic_hessian(w, b, X))


@pytest.mark.exercise("logistic_hessian", points=0.25)
def test_hessian_sizes_of_one(student, reference, rng):
    """Is right for one example, and for one feature."""
    for w, b, X, _ in thin_problems(rng):
        assert_close(student.logistic_hessian(w, b, X), reference.logistic_hessian(w, b, X))


@pytest.mark.exercise("logistic_hessian", points=0.25)
def test_hessian_integers(student, reference, rng):
    """Is right when w and X hold integers."""
    w, b, X, _ = integer_problem(rng)
    assert_close(student.logistic_hessian(w, b, X), reference.logistic_hessian(w, b, X))


test_first_newton_step = formula("first_newton_step", points=2, draw=lambda rng: problem(rng)[2:])


# A loop that watches only the weights' gradient stops with the bias's a little too large. The check on the bias
# charges for that, so the others allow it.
LOOSE_BIAS_LIMIT = 1e-3


def assert_minimises(student, reference, X, y, lam, bias_limit=LOOSE_BIAS_LIMIT):
    """The loss is convex, so a vanishing gradient proves a minimum, however it was found."""
    w, b = student.fit_logistic(X, y, lam)
    w, b = as_array(w, (X.shape[1],), "w"), float(as_array(b, (), "b"))
    for name, part, limit in zip(("w", "b"), reference.logistic_gradient(w, b, X, y, lam), (1e-4, bias_limit)):
        largest = np.abs(part).max()
        assert largest < limit, (
            f"with lam = {lam:.3g}, the gradient in {name} at your answer has an entry of size {largest:.3g}"
        )


def overlapping(rng, rows, columns):
    _, _, X, y = problem(rng, rows, columns)
    return X + y[:, None], y


@pytest.mark.exercise("fit_logistic", points=2)
def test_fit_overlapping_classes(student, reference, rng):
    """Finds the minimum when the classes overlap and are unbalanced."""
    for rows, columns in ((45, 3), (24, 2)):
        assert_minimises(student, reference, *overlapping(rng, rows, columns), rng.uniform(0.1, 0.4))


@pytest.mark.exercise("fit_logistic", points=0.5)
def test_fit_bias_alone(student, reference, rng):
    """Brings db below 1e-4 too, even when X is all zeros, so that dw is 0 from the start."""
    X, y = overlapping(rng, 24, 2)
    # db starts positive and then negative, which stops a loop that looks at only one sign of it.
    for labels in (y, 1 - y):
        assert_minimises(student, reference, np.zeros((24, 2)), labels, 0.3, bias_limit=1e-4)
    assert_minimises(student, reference, X, y, 0.4, bias_limit=1e-4)


@pytest.mark.exercise("fit_logistic", points=0.5)
def test_fit_large_penalty(student, reference, rng):
    """Finds the minimum for lam = 10, where a fixed step above 0.2 diverges."""
    assert_minimises(student, reference, *overlapping(rng, 24, 2), 10.0)


@pytest.mark.exercise("fit_logistic", points=0.25)
def test_fit_one_feature(student, reference, rng):
    """Finds the minimum for one feature."""
    assert_minimises(student, reference, *overlapping(rng, 24, 1), rng.uniform(0.1, 0.4))


@pytest.mark.exercise("fit_logistic", points=0.25)
def test_fit_integers(student, reference, rng):
    """Finds the minimum when X holds integers."""
    _, y = overlapping(rng, 24, 2)
    assert_minimises(student, reference, rng.integers(-1, 2, size=(24, 2)) + y[:, None], y, 0.3)


@pytest.mark.exercise("fit_logistic", points=0.5)
def test_fit_separable_classes(student, reference, rng):
    """Finds the minimum for separable classes and a small penalty, where the loss is flat."""
    _, _, X, y = problem(rng, rows=30, columns=2)
    X[:, 0] = np.where(y, 1, -1) * rng.uniform(0.5, 1.5, size=30) + 0.5
    assert_minimises(student, reference, X, y, 0.01)
    # With many features and few examples, descent at the safe step needs about a thousand steps.
    # The seed only shuffles them, so that a descent takes the same path on every seed.
    X, rows = np.random.default_rng(0).normal(size=(12, 10)), rng.permutation(12)
    X = rng.permutation(X - X.mean(axis=0), axis=1)
    assert_minimises(student, reference, X[rows], (rows > 1).astype(int), 0.01)

"""Any of several equally good stumps is right. So the data is drawn until the best stump is alone, in every round."""

import numpy as np
import pytest

from chalkgrad.checks import assert_close, choice, formula, value

BUILDS_ON = {
    "best_stump": [],
    "staged_scores": [],
    "reweight": [],
    "adaboost": ["best_stump", "staged_scores", "reweight"],
    "logistic_derivatives": [],
    "newton_stump": [],
    "gradient_boost": ["staged_scores", "logistic_derivatives", "newton_stump"],
}


def assert_agrees(student, reference, name, *args):
    assert_close(getattr(student, name)(*args), getattr(reference, name)(*args))


def left_sides(X):
    return np.array([column <= cut for column in X.T for cut in np.unique(column)[:-1]])


def winner(merits):
    """The index of the greatest merit, or None if another comes close."""
    second, first = np.argsort(merits)[-2:]
    return first if merits[first] - merits[second] > 1e-3 else None


def features(rng, rows, columns, repeats=False):
    """With repeats, there are three values, and the first feature has only one of them."""
    if not repeats:
        return rng.normal(size=(rows, columns)).round(4)
    return np.column_stack([np.ones(rows), rng.integers(3, size=(rows, columns - 1))])


def signs(rng, rows):
    return rng.permutation(np.resize([1, -1], rows))


def weighted_problem(rng, left, columns=3, repeats=False):
    """The best stump has this left side, is not perfect, and is not the best by a plain count of errors.

    Each of its sides says what most of the weight there says.
    """
    while True:
        X, y, weights = features(rng, 11, columns, repeats), signs(rng, 11), rng.dirichlet(np.full(11, 2))
        if repeats:
            # A cut between equal values would then be perfect.
            y = np.sort(y)
        if not repeats and any(len(set(column)) < len(X) for column in X.T):
            continue
        votes = np.where(left_sides(X), 1, -1)
        leads, counts = votes @ (weights * y), np.abs(votes @ y)
        best = winner(np.abs(leads))
        if best is None or left * leads[best] < abs(weights @ y) + 1e-3:
            continue
        if counts[best] < counts.max() < len(y):
            return X, y, weights


def assert_best_stump(student, reference, rng, **kind):
    for left in (1, -1):
        assert_agrees(student, reference, "best_stump", *weighted_problem(rng, left, **kind))


@pytest.mark.exercise("best_stump", points=1)
def test_best_stump_plus_on_the_left(student, reference, rng):
    """Finds the stump of least weighted error, when it has +1 on the left."""
    assert_agrees(student, reference, "best_stump", *weighted_problem(rng, 1))


@pytest.mark.exercise("best_stump", points=1)
def test_best_stump_minus_on_the_left(student, reference, rng):
    """Finds the stump of least weighted error, when it has -1 on the left."""
    assert_agrees(student, reference, "best_stump", *weighted_problem(rng, -1))


@pytest.mark.exercise("best_stump", points=0.5)
def test_best_stump_one_majority(student, reference, rng):
    """Faces the better way when one label outweighs the other on both sides."""
    column, weights = np.sort(rng.normal(size=(3, 1)), axis=0), np.array([3, 2, 5]) + rng.uniform(0, 0.3, size=3)
    for X in (column, -column):
        assert_agrees(student, reference, "best_stump", X, np.array([1, -1, 1]), weights / weights.sum())


@pytest.mark.exercise("best_stump", points=0.25)
def test_best_stump_repeats(student, reference, rng):
    """Never cuts between equal values."""
    assert_best_stump(student, reference, rng, columns=4, repeats=True)


@pytest.mark.exercise("best_stump", points=0.25)
def test_best_stump_one_feature(student, reference, rng):
    """Is right for one feature."""
    assert_best_stump(student, reference, rng, columns=1)


def some_stumps(rng, count):
    return [(int(rng.integers(3)), *rng.normal(size=3).tolist()) for _ in range(count)]


@pytest.mark.exercise("staged_scores", points=0.5)
def test_staged_scores(student, reference, rng):
    """Gives the running totals of the stumps' values."""
    assert_agrees(student, reference, "staged_scores", some_stumps(rng, 4), rng.normal(size=(6, 3)))


@pytest.mark.exercise("staged_scores", points=0.25)
def test_staged_scores_on_a_threshold(student, reference, rng):
    """Sends a value that equals a threshold to the left."""
    stumps = some_stumps(rng, 2)
    assert_agrees(student, reference, "staged_scores", stumps, np.outer([stump[1] for stump in stumps], np.ones(3)))


@pytest.mark.exercise("staged_scores", points=0.25)
def test_staged_scores_sizes_of_one(student, reference, rng):
    """Keeps both axes for one stump, and for one example."""
    for count, rows in ((1, 4), (2, 1)):
        assert_agrees(student, reference, "staged_scores", some_stumps(rng, count), rng.normal(size=(rows, 3)))


def a_round(rng):
    """Both labels are predicted both rightly and wrongly."""
    y, predictions = rng.permutation([[1, 1], [1, 1], [-1, -1], [-1, -1], [1, -1], [-1, 1], [1, 1]]).T
    return rng.dirichlet(np.full(7, 3)), y, predictions


@pytest.mark.exercise("reweight", points=1.75)
def test_reweight(student, reference, rng):
    """Gives each example's share of the new loss."""
    for alpha in (rng.uniform(0.2, 0.8), rng.uniform(1.2, 2)):
        assert_agrees(student, reference, "reweight", *a_round(rng), alpha)


@pytest.mark.exercise("reweight", points=0.25)
def test_reweight_negative_vote(student, reference, rng):
    """Is right for a negative vote."""
    assert_agrees(student, reference, "reweight", *a_round(rng), -rng.uniform(0.2, 0.8))


def adaboost_is_unique(X, y, rounds):
    """It also asks that the stumps face both ways, and that no later one's weighted error equals its plain error rate."""
    agreements, weights = np.where(left_sides(X), y, -y), np.ones(len(y)) / len(y)
    facings = set()
    for done in range(rounds):
        best = winner(np.abs(agreements @ weights))
        if best is None:
            return False
        wrong = agreements[best] * (agreements[best] @ weights) < 0
        error = weights[wrong].sum()
        if error == 0 or (done and abs(error - wrong.mean()) < 1e-3):
            return False
        weights = weights / np.where(wrong, 2 * error, 2 - 2 * error)
        facings.add(agreements[best] @ ~wrong > 0)
    return len(facings) == min(rounds, 2)


def for_adaboost(rng, rounds):
    while True:
        X, y = features(rng, 15, 2), signs(rng, 15)
        if adaboost_is_unique(X, y, rounds):
            return X, y, rounds


@pytest.mark.exercise("adaboost", points=1)
def test_adaboost_one_round(student, reference, rng):
    """Gives the first stump, multiplied by its vote."""
    assert_agrees(student, reference, "adaboost", *for_adaboost(rng, 1))


@pytest.mark.exercise("adaboost", points=2)
def test_adaboost(student, reference, rng):
    """Fits each later stump, and finds its vote, under the new weights."""
    assert_agrees(student, reference, "adaboost", *for_adaboost(rng, 4))


test_loss_factor = formula("loss_factor", points=2, error=(0.03, 0.47))

test_rounds_to_be_sure = value(
    "rounds_to_be_sure",
    points=1,
    wrong=[
        (341, "After that many rounds, L is still just large enough to allow one error. Round the other way."),
        (343, "L starts at 1, before any round, and is small enough one round sooner."),
        (50, "Each round takes 2% off what is left of L, and not off its first value."),
        (228, "That brings L under 1%, which still allows several errors among 1,000 examples."),
    ],
)

test_what_stumps_can_add_up_to = choice(
    "what_stumps_can_add_up_to",
    points=1,
    A="A sum of stumps can be any a(x1) + b(x2). Try x1 + x2, less a constant.",
    B="A sum of stumps is a(x1) + b(x2), so both diagonals have the same total score. They cannot differ in sign.",
    C="Each stump sees one feature, but their sum can still compare two. Try x1 - x2, plus a constant.",
    D="The two diagonals have the same total under any a(x1) + b(x2). It takes a deeper tree to tell them apart.",
)


def assert_derivative(student, reference, rng, index):
    args = rng.normal(scale=2, size=6), signs(rng, 6)
    g, h = student.logistic_derivatives(*args)
    assert_close((g, h)[index], reference.logistic_derivatives(*args)[index], "gh"[index])


@pytest.mark.exercise("logistic_derivatives", points=0.75)
def test_first_derivative(student, reference, rng):
    """Gives each example's first derivative."""
    assert_derivative(student, reference, rng, 0)


@pytest.mark.exercise("logistic_derivatives", points=0.75)
def test_second_derivative(student, reference, rng):
    """Gives each example's second derivative."""
    assert_derivative(student, reference, rng, 1)


@pytest.mark.exercise("logistic_derivatives", points=0.5)
def test_derivatives_of_huge_scores(student, reference, rng):
    """Is right for huge scores of either sign."""
    scores = rng.uniform(900, 1100, size=4) * [1, 1, -1, -1]
    assert_agrees(student, reference, "logistic_derivatives", scores, np.array([1, -1, 1, -1]))


def gains(sides, g, h, lam):
    """For each leaf of each split, of shape (2, S)."""
    return (sides @ g) ** 2 / (sides @ h + lam)


def both_sides(X):
    left = left_sides(X)
    return np.array([left, ~left])


def newton_problem(rng, lam, columns=3, repeats=False):
    """The best split is another than the left leaf alone would choose, or the gain with no h or no penalty."""
    while True:
        X, g, h = features(rng, 10, columns, repeats), rng.normal(size=10), rng.uniform(0.05, 1, size=10)
        if repeats:
            g = np.sort(g)
        elif any(len(set(column)) < len(X) for column in X.T):
            continue
        sides = both_sides(X)
        leaves = gains(sides, g, h, lam)
        best = winner(leaves.sum(axis=0))
        rivals = [leaves[0], gains(sides, g, np.ones(10), lam).sum(axis=0)]
        rivals += [gains(sides, g, h, 0).sum(axis=0)] if lam else []
        if best is None or any(rival[best] > rival.max() - 1e-3 for rival in rivals):
            continue
        # With repeats, a cut through the constant feature must be tempting.
        if not repeats or gains(both_sides(g[:, None]), g, h, lam).sum(axis=0).max() > leaves[:, best].sum() + 1e-3:
            return X, g, h, lam


@pytest.mark.exercise("newton_stump", points=1.5)
def test_newton_split(student, reference, rng):
    """Chooses the split whose two leaves gain the most."""
    args = newton_problem(rng, rng.uniform(1.5, 3))
    feature, threshold, _, _ = student.newton_stump(*args)
    assert_close((feature, threshold), reference.newton_stump(*args)[:2], "the feature and the threshold")


@pytest.mark.exercise("newton_stump", points=1.5)
def test_newton_leaves(student, reference, rng):
    """Gives each leaf its best value, when there is only one split."""
    side = signs(rng, 7)
    # The gradients of the two groups point apart, so even a cut between equal values would do no better.
    g = side * rng.uniform(2, 2.5, size=7)
    args = side[:, None] + [2.0], g, rng.uniform(0.4, 0.6, size=7), rng.uniform(1.5, 3)
    assert_agrees(student, reference, "newton_stump", *args)


@pytest.mark.exercise("newton_stump", points=0.5)
def test_newton_no_penalty(student, reference, rng):
    """Is right when lam is 0."""
    assert_agrees(student, reference, "newton_stump", *newton_problem(rng, 0.0))


@pytest.mark.exercise("newton_stump", points=0.25)
def test_newton_repeats(student, reference, rng):
    """Never cuts between equal values."""
    assert_agrees(student, reference, "newton_stump", *newton_problem(rng, 1.5, columns=4, repeats=True))


@pytest.mark.exercise("newton_stump", points=0.25)
def test_newton_one_feature(student, reference, rng):
    """Is right for one feature."""
    assert_agrees(student, reference, "newton_stump", *newton_problem(rng, 1.5, columns=1))


test_leaf_gain = formula("leaf_gain", points=1, G=(-6, 6), H=(0.5, 5), lam=(0.3, 3))


def boosting_is_unique(X, y, rounds, rate, lam):
    sides, scores = both_sides(X), np.zeros(len(y))
    for _ in range(rounds):
        miss = 1 / (1 + np.exp(y * scores))
        g, h = -y * miss, miss * (1 - miss)
        best = winner(gains(sides, g, h, lam).sum(axis=0))
        if best is None:
            return False
        for leaf in sides[:, best]:
            scores[leaf] -= rate * g[leaf].sum() / (h[leaf].sum() + lam)
    return True


def for_gradient_boost(rng, rounds):
    while True:
        args = features(rng, 13, 2), signs(rng, 13), rounds, rng.uniform(0.3, 0.7), rng.uniform(1.5, 3)
        if boosting_is_unique(*args):
            return args


@pytest.mark.exercise("gradient_boost", points=1)
def test_gradient_boost_one_round(student, reference, rng):
    """Gives the first stump, multiplied by the rate."""
    assert_agrees(student, reference, "gradient_boost", *for_gradient_boost(rng, 1))


@pytest.mark.exercise("gradient_boost", points=2)
def test_gradient_boost(student, reference, rng):
    """Fits each later stump at the scores of all the stumps before it."""
    assert_agrees(student, reference, "gradient_boost", *for_gradient_boost(rng, 4))


test_residual_left = formula(
    "residual_left", points=2, n=range(2, 12), lam=(0.5, 5), rate=(0.1, 0.7), rounds=range(2, 7)
)

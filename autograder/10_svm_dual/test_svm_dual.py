import random
from typing import NamedTuple

import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close, choice, formula, scenario

BUILDS_ON = {
    "primal_objective": ["surrogate_loss"],
    "primal_subgradient": ["surrogate_loss"],
    "dual_objective": [],
    "solve_dual": ["dual_objective"],
    "recover_primal": ["surrogate_loss", "primal_objective", "primal_subgradient"],
    "duality_gap": ["surrogate_loss", "primal_objective", "lagrangian_minimum", "dual_objective"],
}


def with_margins(rng, margins, y, w, b):
    """Examples that have these margins, scattered at random along the boundary."""
    X = rng.normal(size=(len(y), len(w)))
    return X + np.outer(y * margins - b - X @ w, w) / (w @ w)


def problem(rng, columns=4):
    """Examples on the wrong side, inside the band and beyond it, with unequal classes in each group."""
    margins = np.concatenate([rng.uniform(-2, -0.2, 3), rng.uniform(0.1, 0.9, 4), rng.uniform(1.1, 1.9, 3), [3]])
    y = np.array([1, 1, -1, 1, 1, 1, -1, -1, -1, 1, -1]) * rng.choice([-1, 1])
    w, b = rng.choice([-1, 1], columns) * rng.uniform(0.6, 0.9, columns), rng.uniform(0.5, 1.5)
    order = rng.permutation(len(y))
    return w, b, with_margins(rng, margins, y, w, b)[order], y[order]


class Solved(NamedTuple):
    alpha: np.ndarray
    w: np.ndarray
    b: float
    X: np.ndarray
    y: np.ndarray
    C: float


def solved(rng, C, groups, columns=4, sign=1):
    """A problem built around its optimum, so that no solver's rounding reaches the student.

    Each group is (label, its alphas, least margin, greatest margin), and obeys the KKT table. What remains is
    w = sum alpha_i y_i x_i. Along w that fixes the norm of w, and across w it is met by shifting the classes.
    """
    y = sign * np.concatenate([np.full(len(alphas), label) for label, alphas, _, _ in groups])
    alpha = np.concatenate([alphas for _, alphas, _, _ in groups]).astype(float)
    margins = np.concatenate([rng.uniform(low, high, len(alphas)) for _, alphas, low, high in groups])
    w, b = rng.normal(size=columns), sign * rng.uniform(0.6, 1)
    w *= np.sqrt(alpha @ margins) / np.linalg.norm(w)
    X = with_margins(rng, margins, y, w, b)
    X += np.outer(y, w - X.T @ (alpha * y)) / alpha.sum()
    order = rng.permutation(len(y))
    return Solved(alpha[order], w, b, X[order], y[order], C)


def overlapping(rng, C, **options):
    """All three kinds of multiplier, in both classes."""
    a, share = rng.uniform(0.2, 0.4), rng.uniform(0.45, 0.55)
    inside = [(1, [a * C], 1, 1), (-1, [(1 + a) * share * C, (1 + a) * (1 - share) * C], 1, 1)]
    on_top = [(1, [C], -0.6, -0.2), (1, [C, C], 0.1, 0.5), (-1, [C, C], 0.5, 0.9)]
    return solved(rng, C, [*inside, *on_top, (1, [0] * 2, 1.2, 2), (-1, [0] * 5, 1.2, 2.5)], **options)


def separable(rng, **options):
    """No multiplier reaches C."""
    a = rng.uniform(0.3, 0.7, size=2)
    groups = [(1, a, 1, 1), (-1, [a.sum()], 1, 1), (1, [0] * 6, 1.1, 2), (-1, [0] * 3, 1.3, 2.5)]
    return solved(rng, 10.0, groups, **options)


def assert_width(student, reference, rng, columns, sign):
    w, b, _, _ = problem(rng, columns)
    y = sign * np.array([1, -1, -1, 1, -1, 1, -1])
    X = with_margins(rng, rng.uniform(1.2, 3, size=7) - (np.arange(7) == 3) * 1.1, y, w, b)
    assert_close(student.geometric_margin(3 * w, 3 * b, X, y), reference.geometric_margin(w, b, X, y))


@pytest.mark.exercise("geometric_margin", points=1)
def test_margin_of_separated_classes(student, reference, rng):
    """Gives the full width of the band, whichever class comes closest and whatever the scale of w."""
    assert_width(student, reference, rng, columns=4, sign=1)
    assert_width(student, reference, rng, columns=3, sign=-1)


@pytest.mark.exercise("geometric_margin", points=0.75)
def test_margin_with_errors(student, reference, rng):
    """Is negative when examples are misclassified, and is set by the worst of them."""
    args = problem(rng)
    assert_close(student.geometric_margin(*args), reference.geometric_margin(*args))


@pytest.mark.exercise("geometric_margin", points=0.25)
def test_margin_with_one_feature(student, reference, rng):
    """Is right for one feature."""
    assert_width(student, reference, rng, columns=1, sign=1)


def assert_losses(student, reference, margins, *kinds):
    for kind in kinds:
        assert_close(student.surrogate_loss(margins, kind=kind), reference.surrogate_loss(margins, kind), kind)


def ordinary_margins(rng):
    return np.array([-0.01, 0.01, rng.uniform(0.2, 0.8), 2.5, *rng.normal(scale=2, size=4)])


@pytest.mark.exercise("surrogate_loss", points=0.5)
def test_zero_one(student, reference, rng):
    """Gives the zero-one loss of each entry of a vector."""
    assert_losses(student, reference, ordinary_margins(rng), "zero_one")


@pytest.mark.exercise("surrogate_loss", points=0.75)
def test_hinge(student, reference, rng):
    """Gives the hinge loss of each entry of a vector."""
    assert_losses(student, reference, ordinary_margins(rng), "hinge")


@pytest.mark.exercise("surrogate_loss", points=0.5)
def test_exponential(student, reference, rng):
    """Gives the exponential loss of each entry of a vector."""
    assert_losses(student, reference, ordinary_margins(rng), "exponential")


@pytest.mark.exercise("surrogate_loss", points=0.5)
def test_logistic(student, reference, rng):
    """Gives the logistic loss of each entry of a vector."""
    assert_losses(student, reference, ordinary_margins(rng), "logistic")


@pytest.mark.exercise("surrogate_loss", points=0.25)
def test_losses_at_the_corners(student, reference, rng):
    """Gives the zero-one and hinge losses at margins of exactly 0 and 1, and just beside 0."""
    assert_losses(student, reference, rng.permutation([0, 1, -1e-13, 1e-13, -0.5]), "zero_one", "hinge")


@pytest.mark.exercise("surrogate_loss", points=0.25)
def test_losses_far_on_the_wrong_side(student, reference, rng):
    """Gives the exponential and logistic losses at margins near -40."""
    assert_losses(student, reference, -rng.uniform(35, 45, size=3), "exponential", "logistic")


@pytest.mark.exercise("surrogate_loss", points=0.25)
def test_losses_of_a_matrix(student, reference, rng):
    """Keeps the shape of a matrix, for every kind of loss."""
    margins = ordinary_margins(rng).reshape(2, 4)
    assert_losses(student, reference, margins, "hinge", "zero_one", "exponential", "logistic")


def priced_problems(rng):
    return [(*problem(rng), rng.uniform(2.2, 4)), (*problem(rng, columns=3), rng.uniform(0.1, 0.4))]


def beyond_the_band(rng):
    w, b, X, y = problem(rng, columns=3)
    beyond = y * (X @ w + b) > 1
    return w, b, X[beyond], y[beyond], rng.uniform(2.2, 4)


@pytest.mark.exercise("primal_objective", points=1.5)
def test_primal_objective(student, reference, rng):
    """Gives P for examples on the wrong side, inside the band and beyond it."""
    for *args, C in priced_problems(rng):
        assert_close(student.primal_objective(*args, C=C), reference.primal_objective(*args, C))


@pytest.mark.exercise("primal_objective", points=0.25)
def test_primal_without_slack(student, reference, rng):
    """Is right when every example lies beyond the band."""
    args = beyond_the_band(rng)
    assert_close(student.primal_objective(*args), reference.primal_objective(*args))


@pytest.mark.exercise("primal_objective", points=0.25)
def test_primal_with_one_feature(student, reference, rng):
    """Is right for one feature."""
    args = *problem(rng, columns=1), rng.uniform(0.1, 0.4)
    assert_close(student.primal_objective(*args), reference.primal_objective(*args))


@pytest.mark.exercise("primal_subgradient", points=1)
def test_subgradient_in_the_weights(student, reference, rng):
    """Gives dw where no margin is near 1."""
    for *args, C in priced_problems(rng):
        dw, _ = student.primal_subgradient(*args, C=C)
        assert_close(dw, reference.primal_subgradient(*args, C)[0], "dw")


@pytest.mark.exercise("primal_subgradient", points=0.5)
def test_subgradient_in_the_bias(student, reference, rng):
    """Gives db where no margin is near 1."""
    for args in priced_problems(rng):
        _, db = student.primal_subgradient(*args)
        assert_close(db, reference.primal_subgradient(*args)[1], "db")


@pytest.mark.exercise("primal_subgradient", points=0.25)
def test_subgradient_without_slack(student, reference, rng):
    """Is right when every example lies beyond the band."""
    args = beyond_the_band(rng)
    assert_close(student.primal_subgradient(*args), reference.primal_subgradient(*args))


@pytest.mark.exercise("primal_subgradient", points=0.25)
def test_subgradient_with_one_feature(student, reference, rng):
    """Is right for one feature."""
    args = *problem(rng, columns=1), rng.uniform(0.1, 0.4)
    assert_close(student.primal_subgradient(*args), reference.primal_subgradient(*args))


@pytest.mark.exercise("primal_subgradient", points=0.25)
def test_subgradient_beside_kinks(student, reference, rng):
    """Gives the gradient where margins are very close to 1, on either side."""
    w, b, _, _ = problem(rng)
    # The two examples inside the band share a label, so that their pulls on b do not cancel.
    y = rng.choice([-1, 1]) * np.array([1, -1, 1])
    X = with_margins(rng, 1 + np.array([-1, 1, -1]) * rng.uniform(5e-5, 9e-5, size=3), y, w, b)
    args = w, b, X, y, rng.uniform(2.2, 4)
    assert_close(student.primal_subgradient(*args), reference.primal_subgradient(*args))


def on_kinks(rng, kinks):
    """Every number is a small multiple of 1/16, so the margins are exact in any order of summation."""
    margins = np.array([1] * kinks + [-1.5, 0.25, 0.75, 1.25, 3])
    w, b = np.array([1, *rng.choice([-1.5, -0.5, 0.5, 2], size=4)]), rng.choice([-0.75, 0.5, 1.25])
    y = rng.choice([-1, 1], size=len(margins))
    X = rng.integers(-8, 9, size=(len(y), 5)) / 4
    # A triangular block makes the kinks' examples independent, so that a subgradient reveals the slope at each.
    X[:kinks, 1 : kinks + 1] = np.triu(X[:kinks, 1 : kinks + 1], 1) + 2 * np.eye(kinks)
    X[:, 0] += y * margins - b - X @ w
    return w, float(b), X, y, rng.uniform(2.2, 4)


@pytest.mark.exercise("primal_subgradient", points=0.75)
def test_subgradient_at_kinks(student, rng):
    """Gives a valid subgradient where some margins are exactly 1."""
    for kinks in (1, 3):
        w, b, X, y, C = on_kinks(rng, kinks)
        dw, db = student.primal_subgradient(w, b, X, y, C)
        got = np.append(as_array(dw, w.shape, "dw"), as_array(db, (), "db"))
        per_slope = C * y[:, None] * np.column_stack([X, np.ones(len(y))])
        from_kinks = got - np.append(w, 0) + per_slope[y * (X @ w + b) < 1].sum(axis=0)
        slopes = np.clip(np.linalg.lstsq(per_slope[:kinks].T, from_kinks)[0], -1, 0)
        miss = np.abs(slopes @ per_slope[:kinks] - from_kinks).max()
        assert miss < 1e-5, "no choice of one slope from -1 to 0 at each kink gives both your dw and your db"


def feasible_point(rng):
    alpha, _, _, X, y, _ = overlapping(rng, rng.uniform(1.5, 2.5))
    return alpha * rng.uniform(0.2, 0.6), X, y


test_lagrangian_minimum = formula("lagrangian_minimum", points=2, draw=feasible_point)


@pytest.mark.exercise("dual_objective", points=1.5)
def test_dual_objective(student, reference, rng):
    """Gives D at a feasible alpha."""
    alpha, _, _, X, y, _ = overlapping(rng, rng.uniform(1.5, 2.5))
    args = alpha / 3, X @ X.T, y
    assert_close(student.dual_objective(*args), reference.dual_objective(*args))


@pytest.mark.exercise("dual_objective", points=0.5)
def test_dual_objective_when_infeasible(student, reference, rng):
    """Gives D at an alpha that is not feasible."""
    X = rng.normal(0.3, size=(5, 8))
    args = rng.uniform(0.1, 2, size=5) * [1, 1, -1, 1, 1], X @ X.T, np.array([1, -1, -1, 1, -1])
    assert_close(student.dual_objective(*args), reference.dual_objective(*args))


test_two_point_alpha = formula("two_point_alpha", points=2, d=(0.3, 5))


def assert_optimal(alpha, reference, K, y, C, optimum):
    alpha = as_array(alpha, y.shape, "alpha")
    low, high = alpha.min(), alpha.max()
    assert low >= -1e-4 and high <= C + 1e-4, f"alpha runs from {low:.5g} to {high:.5g}, outside the box [0, {C:.5g}]"
    assert abs(alpha @ y) <= 1e-4, f"the sum of alpha_i y_i is {alpha @ y:.3g}, and should be 0"
    got, best = reference.dual_objective(alpha, K, y), reference.dual_objective(optimum, K, y)
    assert got >= 0.999 * best, f"your alpha is feasible, but D is {got:.5g} there, and the maximum is {best:.5g}"


@scenario
def solution_on_the_side(nb, K, y, C):
    """The random draws that this takes must not move those of the next problem."""
    numpys, pythons = np.random.get_state(), random.getstate()
    try:
        return nb.solve_dual(K, y, C)
    finally:
        np.random.set_state(numpys)
        random.setstate(pythons)


def assert_solves(student, reference, rng, K, y, C, optimum):
    """A solver that picks pairs at random takes another path if even a last digit changes, and may stop elsewhere.

    So each check's problem is fixed, and the seed only swaps the classes, which changes no rounding. A fixed answer
    could be learnt by heart, so a drawn problem follows, which is so easy that every path ends at its maximum.
    """
    y = y * rng.choice([-1, 1])
    assert_optimal(student.solve_dual(K, y, C), reference, K, y, C, optimum)
    # These examples are nearly orthogonal, so every margin is 1, and the KKT conditions are linear equations.
    X, y = np.diag(rng.uniform(1.5, 2.5, 4)) + rng.uniform(-0.1, 0.1, (4, 4)), rng.permutation([1, 1, -1, -1])
    K = X @ X.T
    optimum = np.linalg.solve(np.block([[K * np.outer(y, y), y[:, None]], [y, 0]]), [1, 1, 1, 1, 0])[:4]
    assert_optimal(student.run(solution_on_the_side, K, y, 10.0), reference, K, y, 10.0, optimum)


@pytest.mark.exercise("solve_dual", points=2)
def test_solve_overlapping_classes(student, reference, rng):
    """Finds a feasible maximum when the classes overlap, so that some multipliers reach C."""
    alpha, _, _, X, y, C = overlapping(np.random.default_rng(0), 0.6)
    assert_solves(student, reference, rng, X @ X.T, y, C, alpha)


@pytest.mark.exercise("solve_dual", points=0.5)
def test_solve_with_a_large_price(student, reference, rng):
    """Finds a feasible maximum when the classes overlap and C is near 10, which takes many steps."""
    # Stretching the examples along the boundary keeps the optimum, and makes SMO take hundreds of steps to reach it.
    alpha, w, _, X, y, C = overlapping(np.random.default_rng(0), 10.0, columns=6)
    X = 2 * X - np.outer(X @ w, w) / (w @ w)
    assert_solves(student, reference, rng, X @ X.T, y, C, alpha)


@pytest.mark.exercise("solve_dual", points=1)
def test_solve_separable_classes(student, reference, rng):
    """Finds a feasible maximum for separable classes and a large C."""
    alpha, _, _, X, y, C = separable(np.random.default_rng(5))
    assert_solves(student, reference, rng, X @ X.T, y, C, alpha)


@pytest.mark.exercise("solve_dual", points=0.5)
def test_solve_full_rank(student, reference, rng):
    """Finds a feasible maximum when there are more features than examples, and most are support vectors."""
    C, a = 2.0, np.array([0.3, 0.7, 0.4, 0.55])
    groups = [(1, [C], 0.2, 0.6), (-1, [C], 0.2, 0.6), (1, a, 1, 1), (-1, a[::-1], 1, 1), (1, [0], 1.2, 2)]
    alpha, _, _, X, y, _ = solved(np.random.default_rng(0), C, groups, columns=14)
    assert_solves(student, reference, rng, X @ X.T, y, C, alpha)


@pytest.mark.exercise("solve_dual", points=1)
def test_solve_repeated_examples(student, reference, rng):
    """Copes with zero curvature: examples that are repeated with the opposite label, or with the same one."""
    C = rng.uniform(0.3, 0.6)
    K, y = np.full((2, 2), rng.uniform(1, 2)), rng.permutation([-1, 1])
    assert_optimal(student.solve_dual(K, y, C), reference, K, y, C, np.full(2, C))
    alpha, w, b, X, y, _ = separable(np.random.default_rng(1))
    # Two copies share their multiplier. A point on the boundary with both labels has two of C, which cancel in w.
    twice = np.append(np.arange(len(y)), np.flatnonzero(alpha))
    optimum = np.append(alpha[twice] / np.bincount(twice)[twice], [0.8, 0.8])
    X, rows = np.vstack([X, -b * w / (w @ w)]), np.append(twice, [-1, -1])
    assert_solves(student, reference, rng, (X @ X.T)[np.ix_(rows, rows)], np.append(y[twice], [1, -1]), 0.8, optimum)


test_inside_the_band = choice(
    "inside_the_band",
    points=1,
    A="The example is on the right side, but its margin is short of 1. It needs slack.",
    B="A multiplier strictly inside the box forces the slack to 0, because (C - alpha) times the slack must vanish.",
    D="The slack is how far the margin falls short of 1, not the margin itself.",
    E="C times the slack is what the example costs. The multiplier is a price for each unit of slack.",
)


def recovered(student, case):
    w, b = student.recover_primal(case.alpha, case.X, case.y, case.C)
    return as_array(w, case.w.shape, "w"), b


def assert_optimal_bias(student, case):
    """Each example's row of the KKT table bounds b by the value that would make its margin 1."""
    b = as_array(recovered(student, case)[1], (), "b")
    kinks, positive = case.y - case.X @ case.w, case.y == 1
    low = kinks[np.where(positive, case.alpha < case.C, case.alpha > 0)].max()
    high = kinks[np.where(positive, case.alpha > 0, case.alpha < case.C)].min()
    wanted = f"{low:.6g}" if high - low < 1e-6 else f"any value from {low:.6g} to {high:.6g}"
    assert low - 1e-4 <= b <= high + 1e-4, f"b: expected {wanted}, got {b:.6g}"


@pytest.mark.exercise("recover_primal", points=1)
def test_recover_weights(student, rng):
    """Gives the optimal w."""
    for case in (overlapping(rng, rng.uniform(1.5, 2.5)), separable(rng, columns=3)):
        assert_close(recovered(student, case)[0], case.w, "w")


@pytest.mark.exercise("recover_primal", points=1.5)
def test_recover_bias(student, rng):
    """Gives the optimal b when both classes have multipliers strictly inside the box."""
    assert_optimal_bias(student, overlapping(rng, rng.uniform(1.5, 2.5)))
    assert_optimal_bias(student, overlapping(rng, rng.uniform(0.1, 0.4), columns=2, sign=-1))
    assert_optimal_bias(student, separable(rng))


@pytest.mark.exercise("recover_primal", points=0.25)
def test_recover_bias_from_one_class(student, rng):
    """Gives the optimal b when only one class has multipliers strictly inside the box."""
    C = rng.uniform(0.1, 0.4)
    groups = [(1, [0.4 * C, 0.6 * C], 1, 1), (1, [C], 0.6, 0.9), (-1, [C, C], -0.2, 0.4), (-1, [0] * 2, 1.3, 2)]
    for sign in (1, -1):
        assert_optimal_bias(student, solved(rng, C, groups, sign=sign))


@pytest.mark.exercise("recover_primal", points=0.25)
def test_recover_with_one_feature(student, rng):
    """Gives the optimal w and b for one feature."""
    case = separable(rng, columns=1)
    assert_close(recovered(student, case)[0], case.w, "w")
    assert_optimal_bias(student, case)


@pytest.mark.exercise("recover_primal", points=1)
def test_recover_bias_with_none_inside(student, rng):
    """Gives an optimal b when every multiplier is 0 or C."""
    C = rng.uniform(0.2, 0.6)
    deep, shallow = (-1, [C] * 3, -0.2, 0.3), (1, [C] * 3, 0.9, 0.97)
    # Between them, these make each label and each bound the one that limits b, to a narrow range.
    for groups in (
        [deep, shallow, (1, [0] * 2, 1.03, 1.1), (-1, [0] * 3, 1.8, 2.5)],
        [deep, (1, [C] * 3, 0.4, 0.6), (1, [0] * 2, 1.03, 1.1), (-1, [0] * 3, 1.03, 1.1)],
        [(-1, [C], 0.9, 0.97), (-1, [C] * 2, -0.8, -0.3), shallow],
    ):
        for sign in (1, -1):
            assert_optimal_bias(student, solved(rng, C, groups, columns=3, sign=sign))


def assert_gaps(student, reference, rng, C, columns):
    alpha, w, b, X, y, _ = overlapping(rng, C, columns=columns)
    args = (alpha * rng.uniform(0.3, 0.6), w + rng.uniform(0.3, 1, size=columns), b - 1.7, X, y, C)
    assert_close(student.duality_gap(*args), reference.duality_gap(*args))
    assert_close(student.duality_gap(alpha, w, b, X, y, C), 0, "at the optimum")


@pytest.mark.exercise("duality_gap", points=1.75)
def test_duality_gap(student, reference, rng):
    """Gives P - D for a (w, b) that does not come from alpha, and 0 at the optimum."""
    assert_gaps(student, reference, rng, rng.uniform(1.5, 2.5), columns=4)


@pytest.mark.exercise("duality_gap", points=0.25)
def test_gap_with_one_feature(student, reference, rng):
    """Is right for one feature."""
    assert_gaps(student, reference, rng, rng.uniform(0.2, 0.6), columns=1)


test_risks_at_the_optimum = formula("risks_at_the_optimum", points=2, a=(0.3, 0.9), C=(0.1, 0.55))

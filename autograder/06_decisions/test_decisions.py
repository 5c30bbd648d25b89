import numpy as np
import pytest

from chalkgrad.checks import assert_close

# The threshold is to be derived, so it may not be found by bisection on the reference's actions.
BUILDS_ON = {
    "posterior_risk": [],
    "bayes_action": ["expected_loss", "posterior_risk"],
    "cost_threshold": [],
    "classify_or_reject": ["posterior_risk", "bayes_action"],
}


def posteriors(rng, rows, classes):
    return rng.dirichlet(np.full(classes, 0.7), size=rows)


def costs(rng, states, actions):
    """Positive costs, in which each action is cheap in some state."""
    loss = rng.uniform(4, 9, size=(states, actions))
    loss[np.arange(actions) % states, np.arange(actions)] = rng.uniform(0.3, 1.5, size=actions)
    return loss


def rule(rng, rows, states, actions):
    """(joint, loss, actions), with every action taken if there are enough rows. The rule is not the best one."""
    joint = rng.dirichlet(np.ones(rows * states)).reshape(rows, states)
    loss = costs(rng, states, actions)
    while True:
        taken = rng.permutation(np.arange(1, rows + 1) % actions)
        if min(rows, actions) == 1 or (taken != (joint @ loss).argmin(axis=1)).any():
            return joint, loss, taken


def choice(rng, rows, states, actions):
    return posteriors(rng, rows, states), costs(rng, states, actions)


def two_states(p):
    return np.column_stack([1 - p, p])


def whole_costs(rng):
    """The two risks are equal where the second state has the probability 1/4."""
    return np.array([[0.0, 1.0], [9.0, 6.0]]) + rng.integers(1, 5, size=(2, 1))


def graded_confidence(rng, classes):
    """Rows whose largest probability runs from nearly 1 / classes to nearly 1, in varying columns."""
    top = 1 / classes + (1 - 1 / classes) * (np.arange(14) + rng.uniform(0.2, 0.8, size=14)) / 14
    rows = [np.roll([p, *np.full(classes - 1, (1 - p) / (classes - 1))], i) for i, p in enumerate(top)]
    return rng.permutation(rows)


def assert_rejects(student, reference, rng, eighths, reject_costs):
    # Eighths make the comparison exact, however the inequality is arranged.
    posterior = rng.permutation(eighths) / 8
    for reject_cost in reject_costs:
        args = posterior, reject_cost, 4.0
        what = f"with reject_cost = {reject_cost:.10g} and error_cost = 4"
        assert_close(student.classify_or_reject(*args), reference.classify_or_reject(*args), what)


@pytest.mark.exercise("expected_loss", points=1)
def test_expected_loss_square(student, reference, rng):
    """Weights each cost by p(x, y), with as many actions as states."""
    args = rule(rng, 5, 3, 3)
    assert_close(student.expected_loss(*args), reference.expected_loss(*args))


@pytest.mark.exercise("expected_loss", points=0.25)
def test_expected_loss_any_shape(student, reference, rng):
    """Works with more or fewer actions than states."""
    for args in (rule(rng, 6, 2, 4), rule(rng, 6, 4, 3), rule(rng, 4, 3, 1)):
        assert_close(student.expected_loss(*args), reference.expected_loss(*args))


@pytest.mark.exercise("expected_loss", points=0.25)
def test_expected_loss_empty_row(student, reference, rng):
    """Works with an x that never occurs."""
    joint, loss, actions = rule(rng, 5, 3, 3)
    args = np.insert(joint, 2, 0, axis=0), loss, np.insert(actions, 2, 1)
    assert_close(student.expected_loss(*args), reference.expected_loss(*args))


@pytest.mark.exercise("expected_loss", points=0.25)
def test_expected_loss_one_row(student, reference, rng):
    """Works with a single x."""
    joint, loss, _ = rule(rng, 1, 3, 3)
    # The given action is never the best one.
    args = joint, loss, 1 + (joint @ loss)[:, 1:].argmax(axis=1)
    assert_close(student.expected_loss(*args), reference.expected_loss(*args))


@pytest.mark.exercise("expected_loss", points=0.25)
def test_expected_loss_of_gains(student, reference, rng):
    """Works with costs that are negative integers."""
    joint, _, actions = rule(rng, 4, 3, 3)
    loss = rng.permutation(np.arange(-9, 0)).reshape(3, 3) - np.array([0, 9, 18])
    actions[0] = (joint[0] @ loss).argmax()
    args = joint, loss, actions
    assert_close(student.expected_loss(*args), reference.expected_loss(*args))


@pytest.mark.exercise("posterior_risk", points=1)
def test_risk_square(student, reference, rng):
    """Gives the risks for a square loss that is not symmetric and has a non-zero diagonal."""
    args = choice(rng, 5, 3, 3)
    assert_close(student.posterior_risk(*args), reference.posterior_risk(*args))


@pytest.mark.exercise("posterior_risk", points=0.25)
def test_risk_any_shape(student, reference, rng):
    """Gives shape (N, A) with more or fewer actions than states, down to one."""
    for args in (choice(rng, 5, 2, 4), choice(rng, 6, 4, 3), choice(rng, 4, 3, 1)):
        assert_close(student.posterior_risk(*args), reference.posterior_risk(*args))


@pytest.mark.exercise("posterior_risk", points=0.25)
def test_risk_one_example(student, reference, rng):
    """Gives one row for a single example."""
    args = choice(rng, 1, 3, 3)
    assert_close(student.posterior_risk(*args), reference.posterior_risk(*args))


@pytest.mark.exercise("posterior_risk", points=0.25)
def test_risk_integer_costs(student, reference, rng):
    """Keeps the fractions when the costs are integers."""
    args = posteriors(rng, 5, 3), rng.permutation(9).reshape(3, 3) + 1
    assert_close(student.posterior_risk(*args), reference.posterior_risk(*args))


@pytest.mark.exercise("posterior_risk", points=0.25)
def test_risk_negative_costs(student, reference, rng):
    """Is right with negative costs."""
    args = posteriors(rng, 5, 3), costs(rng, 3, 3) - 6
    assert_close(student.posterior_risk(*args), reference.posterior_risk(*args))


@pytest.mark.exercise("bayes_action", points=1.5)
def test_action_square(student, reference, rng):
    """Takes the action of least risk for a square loss, also where that is not the most probable class."""
    p = rng.permutation(np.arange(20) + rng.uniform(0.1, 0.9, size=20)) / 20
    dear_miss = np.array([[1, 3], [12, 4]]) + rng.uniform(0, 0.3, size=(2, 2))
    # In the first loss, the action that suits a state does not share its index.
    shifted = posteriors(rng, 30, 3), np.roll(costs(rng, 3, 3), 1, axis=1)
    for args in (shifted, (two_states(p), dear_miss)):
        assert_close(student.bayes_action(*args), reference.bayes_action(*args))


@pytest.mark.exercise("bayes_action", points=0.25)
def test_action_is_an_integer(student, reference, rng):
    """Gives the actions as integers, which can index an array."""
    args = two_states((rng.permutation(8) + 0.5) / 8), whole_costs(rng)
    got = student.bayes_action(*args)
    assert_close(got, reference.bayes_action(*args))
    assert np.asarray(got).dtype.kind in "iu", f"expected integers, got {np.asarray(got).dtype}"


@pytest.mark.exercise("bayes_action", points=0.25)
def test_action_any_shape(student, reference, rng):
    """Works with more or fewer actions than states, down to one."""
    for args in (choice(rng, 30, 3, 5), choice(rng, 30, 4, 3), choice(rng, 4, 3, 1)):
        assert_close(student.bayes_action(*args), reference.bayes_action(*args))


@pytest.mark.exercise("bayes_action", points=0.25)
def test_action_one_example(student, reference, rng):
    """Gives the shape (1,) for a single example."""
    loss = costs(rng, 3, 3)
    for args in ((np.roll([[0.01, 0.01, 0.98]], shift), loss) for shift in range(3)):
        assert_close(student.bayes_action(*args), reference.bayes_action(*args))


@pytest.mark.exercise("bayes_action", points=0.25)
def test_action_ties(student, reference, rng):
    """Gives a tie to the lowest index."""
    # Eighths and whole costs make the ties exact, in whatever order the terms are added.
    for args in (
        (two_states(rng.permutation(np.arange(1, 8)) / 8), whole_costs(rng)),
        (np.array([[1, 3, 4], [1, 1, 6], [2, 3, 3], [3, 2, 3]]) / 8, 3 - 2 * np.eye(3)),
    ):
        assert_close(student.bayes_action(*args), reference.bayes_action(*args))


@pytest.mark.exercise("bayes_action", points=0.25)
def test_action_any_scale(student, reference, rng):
    """Tells close risks apart, for costs that are tiny, large or negative."""
    posterior, loss = two_states((rng.permutation(8) + 0.5) / 8), whole_costs(rng)
    for rescaled in (loss / 2**20, loss + 100, loss - 100):
        assert_close(student.bayes_action(posterior, rescaled), reference.bayes_action(posterior, rescaled))


@pytest.mark.exercise("bayes_action", points=0.25)
def test_action_integer_costs(student, reference, rng):
    """Is right when the costs are integers."""
    args = two_states((rng.permutation(32) + 0.5) / 32), whole_costs(rng).astype(int)
    assert_close(student.bayes_action(*args), reference.bayes_action(*args))


@pytest.mark.exercise("cost_threshold", points=1.5)
def test_threshold_zero_diagonal(student, reference, rng):
    """Gives the threshold when the right actions are free, whichever error is dearer."""
    cheap, dear = rng.uniform(0.2, 0.8), rng.uniform(3, 9)
    for loss in np.array([[[0, cheap], [dear, 0]], [[0, dear], [cheap, 0]]]):
        assert_close(student.cost_threshold(loss), reference.cost_threshold(loss))


@pytest.mark.exercise("cost_threshold", points=1)
def test_threshold_any_diagonal(student, reference, rng):
    """Gives the threshold when the right actions have costs too."""
    for loss in [[[1, 3], [12, 5]], [[7, 15], [3, 1]]] + rng.uniform(0, 0.4, size=(2, 2, 2)):
        assert_close(student.cost_threshold(loss), reference.cost_threshold(loss))


@pytest.mark.exercise("cost_threshold", points=0.25)
def test_threshold_negative_costs(student, reference, rng):
    """Is right with negative costs."""
    for loss in [[[-6, -2], [3, -4]], [[7, 15], [-1, -3]]] + rng.uniform(0, 0.4, size=(2, 2, 2)):
        assert_close(student.cost_threshold(loss), reference.cost_threshold(loss))


@pytest.mark.exercise("cost_threshold", points=0.25)
def test_threshold_integer_costs(student, reference, rng):
    """Is right when the costs are integers."""
    loss = np.array([[0, rng.integers(1, 3)], [rng.integers(9, 13), 0]])
    assert_close(student.cost_threshold(loss), reference.cost_threshold(loss))


@pytest.mark.exercise("classify_or_reject", points=2)
def test_reject_values(student, reference, rng):
    """Names the most probable class where it clears the threshold, and gives -1 elsewhere."""
    for posterior, ratio in ((graded_confidence(rng, 4), 0.4), (graded_confidence(rng, 2), 0.2)):
        error_cost = rng.uniform(4, 9)
        args = posterior, ratio * error_cost, error_cost
        assert_close(student.classify_or_reject(*args), reference.classify_or_reject(*args))


@pytest.mark.exercise("classify_or_reject", points=0.25)
def test_reject_one_example(student, reference, rng):
    """Gives the shape (1,) for a single example."""
    assert_rejects(student, reference, rng, [[1, 2, 5]], [1.0, 2.0])


@pytest.mark.exercise("classify_or_reject", points=0.25)
def test_reject_at_the_threshold(student, reference, rng):
    """Rejects a probability that equals the threshold, and accepts one just above it."""
    eighths = [[1, 6, 1], [0, 1, 7], [8, 0, 0], [3, 1, 4], [1, 5, 2]]
    assert_rejects(student, reference, rng, eighths, [1.0, 2.0, 0.0, 1 + 2**-10])


@pytest.mark.exercise("classify_or_reject", points=0.25)
def test_reject_tied_classes(student, reference, rng):
    """Gives tied classes to the lowest index."""
    assert_rejects(student, reference, rng, [[2, 3, 3], [3, 2, 3], [1, 1, 6]], [2.75])


@pytest.mark.exercise("classify_or_reject", points=0.25)
def test_reject_extreme_costs(student, reference, rng):
    """Is right when rejection is free, and when it is very dear."""
    assert_rejects(student, reference, rng, [[1, 6, 1], [3, 1, 4], [1, 5, 2]], [0.0, 3.0, 4.0, 9.0])

import numpy as np
import pytest

from chalkgrad.checks import assert_close, formula

BUILDS_ON = {
    "discounted_returns": [],
    "action_values": [],
    "evaluate_policy": ["action_values"],
    "value_iteration": ["action_values", "evaluate_policy", "error_bound", "epsilon_greedy"],
    "epsilon_greedy": [],
    "q_update": [],
    "policy_gradient": [],
}


def assert_agrees(student, reference, name, *args, **tolerance):
    assert_close(getattr(student, name)(*args), getattr(reference, name)(*args), **tolerance)


@pytest.mark.exercise("discounted_returns", points=1.25)
def test_returns(student, reference, rng):
    """Gives the discounted sum of the rewards from each step on."""
    assert_agrees(student, reference, "discounted_returns", rng.normal(size=6), rng.uniform(0.6, 0.9))


@pytest.mark.exercise("discounted_returns", points=0.25)
def test_returns_integers(student, reference, rng):
    """Gives fractions when the rewards are integers."""
    assert_agrees(student, reference, "discounted_returns", rng.integers(1, 9, size=4), rng.uniform(0.6, 0.9))


@pytest.mark.exercise("discounted_returns", points=0.25)
def test_returns_extreme_discounts(student, reference, rng):
    """Is right when gamma is 0 or 1."""
    for gamma in (0.0, 1.0):
        assert_agrees(student, reference, "discounted_returns", rng.normal(size=4), gamma)


@pytest.mark.exercise("discounted_returns", points=0.25)
def test_returns_short(student, reference, rng):
    """Is right for episodes of one step and of two."""
    for steps in (1, 2):
        assert_agrees(student, reference, "discounted_returns", rng.normal(size=steps), 0.7)


test_door_value = formula("door_value", points=2, p=(0.1, 0.8), prize=(5, 20), cost=(0.5, 3), gamma=(0.5, 0.95))


def world(rng, states=4, actions=3, gamma=None):
    """P, R and gamma. The rewards are positive, and each state's lie well apart from the next one's."""
    R = rng.uniform(1, 3, size=(states, actions)) + 4 * np.arange(states)[:, None]
    return rng.dirichlet(np.ones(states), size=(states, actions)), R, gamma or rng.uniform(0.6, 0.8)


def world_with_an_end(rng):
    P, R, gamma = world(rng)
    P[1], R[1] = np.eye(4)[1], 0
    return P, R, gamma


def thin_worlds(rng):
    P, R, gamma = world(rng, states=1)
    return (P, R + [0, 3, 6], gamma), world(rng, actions=1)


@pytest.mark.exercise("action_values", points=1.5)
def test_action_values(student, reference, rng):
    """Adds the discounted mean value of the next state to each reward."""
    assert_agrees(student, reference, "action_values", *world(rng), rng.normal(size=4))


@pytest.mark.exercise("action_values", points=0.5)
def test_action_values_sizes_of_one(student, reference, rng):
    """Keeps both axes when S or A is 1."""
    for P, R, gamma in thin_worlds(rng):
        assert_agrees(student, reference, "action_values", P, R, gamma, rng.normal(size=len(P)))


# A loop that stops too soon loses only the check on a high gamma, which holds it to the promised 1e-4.
ROUGHLY, AS_PROMISED = {"rtol": 0, "atol": 1e-2}, {"rtol": 0, "atol": 1.01e-4}


def with_a_policy(rng, P, R, gamma):
    return P, R, gamma, rng.dirichlet(np.full(R.shape[1], 2), size=len(R))


@pytest.mark.exercise("evaluate_policy", points=2.25)
def test_evaluate(student, reference, rng):
    """Gives the values of a policy that mixes its actions."""
    assert_agrees(student, reference, "evaluate_policy", *with_a_policy(rng, *world(rng)), **ROUGHLY)


@pytest.mark.exercise("evaluate_policy", points=0.5)
def test_evaluate_far_sighted(student, reference, rng):
    """Is within 1e-4 when gamma is 0.99."""
    assert_agrees(student, reference, "evaluate_policy", *with_a_policy(rng, *world(rng, gamma=0.99)), **AS_PROMISED)


@pytest.mark.exercise("evaluate_policy", points=0.25)
def test_evaluate_sizes_of_one(student, reference, rng):
    """Is right when S or A is 1."""
    for args, policy in zip(thin_worlds(rng), [np.array([[0.1, 0.2, 0.7]]), np.ones((4, 1))]):
        assert_agrees(student, reference, "evaluate_policy", *args, policy, **ROUGHLY)


test_error_bound = formula("error_bound", points=2, change=(0.01, 0.9), gamma=(0.55, 0.98))


@pytest.mark.exercise("value_iteration", points=2)
def test_optimal(student, reference, rng):
    """Gives the optimal values, when the action that pays most now is not always the best."""
    P, R, gamma = world(rng)
    # From the poorest state, the best action pays least, but leads to the richest.
    P[0], R[0] = np.eye(4)[[0, 3, 0]], [2, 1, 3]
    assert_agrees(student, reference, "value_iteration", P, R, gamma, **ROUGHLY)


@pytest.mark.exercise("value_iteration", points=0.75)
def test_optimal_far_sighted(student, reference, rng):
    """Is within 1e-4 when gamma is 0.99."""
    assert_agrees(student, reference, "value_iteration", *world(rng, gamma=0.99), **AS_PROMISED)


@pytest.mark.exercise("value_iteration", points=0.25)
def test_optimal_with_an_end(student, reference, rng):
    """Is right when a state is the end of an episode."""
    assert_agrees(student, reference, "value_iteration", *world_with_an_end(rng), **ROUGHLY)


@pytest.mark.exercise("value_iteration", points=0.5)
def test_optimal_negative(student, reference, rng):
    """Is right when the rewards are all negative, or all but an end's."""
    for P, R, gamma in (world(rng), world_with_an_end(rng)):
        assert_agrees(student, reference, "value_iteration", P, -R, gamma, **ROUGHLY)


@pytest.mark.exercise("value_iteration", points=0.25)
def test_optimal_integers(student, reference, rng):
    """Gives fractions when the rewards are integers."""
    P, R, gamma = world(rng)
    assert_agrees(student, reference, "value_iteration", P, R.astype(int) + [0, 3, 0], gamma, **ROUGHLY)


@pytest.mark.exercise("value_iteration", points=0.25)
def test_optimal_sizes_of_one(student, reference, rng):
    """Is right when S or A is 1."""
    for args in thin_worlds(rng):
        assert_agrees(student, reference, "value_iteration", *args, **ROUGHLY)


@pytest.mark.exercise("epsilon_greedy", points=1)
def test_explores(student, reference, rng):
    """Shares epsilon among all the actions, and gives the rest to the best."""
    assert_agrees(
        student, reference, "epsilon_greedy", rng.normal(size=(5, 3)) - [[0], [9], [0], [0], [0]], rng.uniform(0.1, 0.4)
    )


@pytest.mark.exercise("epsilon_greedy", points=0.25)
def test_explores_ties(student, reference, rng):
    """Takes the lowest index as greedy in a tie."""
    assert_agrees(student, reference, "epsilon_greedy", np.array([[0.0, 0, 0], [1, 4, 4]]), rng.uniform(0.1, 0.4))


@pytest.mark.exercise("epsilon_greedy", points=0.25)
def test_explores_integers(student, reference, rng):
    """Gives fractions when Q holds integers."""
    assert_agrees(student, reference, "epsilon_greedy", rng.permutation(6).reshape(2, 3), rng.uniform(0.1, 0.4))


@pytest.mark.exercise("epsilon_greedy", points=0.25)
def test_explores_never_or_always(student, reference, rng):
    """Is right when epsilon is 0 or 1."""
    for epsilon in (0.0, 1.0):
        assert_agrees(student, reference, "epsilon_greedy", rng.normal(size=(2, 4)), epsilon)


@pytest.mark.exercise("epsilon_greedy", points=0.25)
def test_explores_sizes_of_one(student, reference, rng):
    """Keeps both axes when S or A is 1."""
    for shape in ((1, 3), (3, 1)):
        assert_agrees(student, reference, "epsilon_greedy", rng.normal(size=shape), rng.uniform(0.1, 0.4))


def assert_learns(student, reference, rng, next_state, done, bonuses=(3, 0, 3)):
    """From state 2 by action 1. With the usual bonuses, it is the best action in no state."""
    Q = rng.uniform(1, 2, size=(4, 3)) + bonuses
    args = Q, 2, 1, rng.uniform(3, 5), next_state, done, rng.uniform(0.1, 0.4), rng.uniform(0.6, 0.9)
    assert_agrees(student, reference, "q_update", *args)


@pytest.mark.exercise("q_update", points=2)
def test_q_update(student, reference, rng):
    """Moves one entry towards the reward plus the next state's best entry, discounted."""
    for next_state in (0, 3):
        assert_learns(student, reference, rng, next_state, False)


@pytest.mark.exercise("q_update", points=0.75)
def test_q_update_done(student, reference, rng):
    """Takes the reward alone as the target when the episode ended."""
    assert_learns(student, reference, rng, 3, True)


@pytest.mark.exercise("q_update", points=0.25)
def test_q_update_staying(student, reference, rng):
    """Is right when the agent stays where it was, whether or not it took the best action."""
    for bonuses in ((3, 0, 3), (0, 3, 0)):
        assert_learns(student, reference, rng, 2, False, bonuses)


def assert_gradient(student, reference, rng, states, offsets=0):
    logits, steps = rng.normal(size=(5, 3)) + offsets, len(states)
    args = logits, np.array(states), rng.integers(3, size=steps), rng.normal(size=steps)
    assert_agrees(student, reference, "policy_gradient", *args)


@pytest.mark.exercise("policy_gradient", points=2.25)
def test_gradient(student, reference, rng):
    """Gives the weighted gradient of the log probabilities of the actions taken."""
    assert_gradient(student, reference, rng, rng.permutation(5)[:4])


@pytest.mark.exercise("policy_gradient", points=1)
def test_gradient_repeats(student, reference, rng):
    """Is right when a state repeats, even with the same action."""
    assert_gradient(student, reference, rng, rng.permutation([1, 1, 1, 1, 3, 4]))


@pytest.mark.exercise("policy_gradient", points=0.5)
def test_gradient_large(student, reference, rng):
    """Is right for logits as large as 1000."""
    assert_gradient(student, reference, rng, [3, 0], offsets=1000 * np.eye(5)[:, :1])


@pytest.mark.exercise("policy_gradient", points=0.25)
def test_gradient_one_step(student, reference, rng):
    """Is right when T is 1."""
    assert_gradient(student, reference, rng, [2])


test_best_baseline = formula("best_baseline", points=2, p=(0.1, 0.9), r0=(-3, 1), r1=(2, 9))

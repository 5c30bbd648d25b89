import autograd.numpy as anp
import numpy as np
import pytest
from autograd import grad
from autograd.scipy.special import logsumexp
from scipy import optimize, signal, special, stats

from chalkgrad.checks.asserting import assert_close


@pytest.fixture
def world(rng):
    return rng.dirichlet(np.ones(4), size=(4, 3)), rng.normal(size=(4, 3)), 0.9


def test_returns_match_a_scipy_filter(solution, rng):
    rewards = rng.normal(size=9)
    assert_close(solution.discounted_returns(rewards, 0.8), signal.lfilter([1], [1, -0.8], rewards[::-1])[::-1])


def test_door_value_is_the_mean_over_a_geometric_number_of_pushes(solution):
    pushes = np.arange(1, 200)
    returns = 7 * 0.9 ** (pushes - 1) - 2 * np.cumsum(0.9 ** (pushes - 1))
    assert_close(solution.door_value(0.3, 7, 2, 0.9), stats.geom(0.3).pmf(pushes) @ returns)


def test_optimal_values_match_a_linear_program(solution, world):
    P, R, gamma = world
    constraints = (gamma * P - np.eye(4)[:, None]).reshape(12, 4)
    program = optimize.linprog(np.ones(4), constraints, -R.ravel(), bounds=(None, None))
    assert_close(solution.value_iteration(*world), program.x)
    Q = solution.action_values(*world, program.x)
    assert_close(Q, program.x[:, None] - program.slack.reshape(4, 3))
    assert_close(solution.evaluate_policy(*world, solution.epsilon_greedy(Q, 0)), program.x)


def test_a_policy_is_worth_its_expected_rewards_step_by_step(solution, world):
    P, R, gamma = world
    policy = solution.epsilon_greedy(R, 0.3)
    assert_close(policy, np.where(stats.rankdata(R, axis=1) == 3, 0.8, 0.1))
    whereabouts, total = np.eye(4), 0
    for t in range(300):
        visits = whereabouts[:, :, None] * policy
        whereabouts, total = np.tensordot(visits, P), total + gamma**t * np.tensordot(visits, R)
    assert_close(solution.evaluate_policy(*world, policy), total)


def test_the_error_bound_holds_and_one_state_attains_it(solution, world):
    before, best = np.zeros(4), solution.value_iteration(*world)
    for _ in range(30):
        after = solution.action_values(*world, before).max(axis=1)
        assert np.abs(after - best).max() <= solution.error_bound(np.abs(after - before).max(), 0.9) + 1e-7
        before = after
    assert_close(
        solution.error_bound(2, 0.9), solution.value_iteration(np.ones((1, 1, 1)), np.array([[2]]), 0.9)[0] - 2
    )


def test_the_mean_q_update_leaves_the_optimal_table_alone(solution, world):
    P, R, gamma = world
    Q = solution.action_values(*world, solution.value_iteration(*world))
    for s, a in np.ndindex(4, 3):
        updates = [solution.q_update(Q, s, a, R[s, a], after, False, 0.3, gamma) for after in range(4)]
        assert_close(np.average(updates, axis=0, weights=P[s, a]), Q)
    assert_close(solution.q_update(Q, 1, 2, 5.0, 0, True, 0.3, gamma)[1, 2], 0.7 * Q[1, 2] + 1.5)


def test_policy_gradient_matches_autograd(solution, rng):
    logits, weights = rng.normal(size=(4, 3)), rng.normal(size=9)
    states, actions = rng.integers(4, size=9), rng.integers(3, size=9)
    expected = grad(lambda z: anp.sum(weights * (z[states, actions] - logsumexp(z, axis=1)[states])))(logits)
    assert_close(solution.policy_gradient(logits, states, actions, weights), expected)


def test_best_baseline_matches_scipy_and_no_baseline_moves_the_mean(solution):
    logits, chances, rewards = np.array([[0, special.logit(0.8)]]), [0.2, 0.8], [1, 6]

    def estimates(b):
        return [solution.policy_gradient(logits, [0], [a], [rewards[a] - b])[0, 1] for a in (0, 1)]

    least = optimize.minimize_scalar(lambda b: np.cov(estimates(b), aweights=chances, ddof=0))
    assert_close(solution.best_baseline(0.8, 1, 6), least.x)
    assert_close(np.dot(chances, estimates(40)), np.dot(chances, estimates(0)))


@pytest.mark.end_to_end
def test_experiments_show_what_the_text_says(after_running):
    values, plain, steadied = after_running(
        "[at_random[start], learned[start], best[start]]", "plain[:, -1]", "steadied[:, -1]"
    )
    at_random, learned, best = values
    assert (round(at_random), round(best, 1)) == (-19, -7.2)
    assert best - 1 < learned <= best + 1e-6
    assert sum(value > -10 for value in steadied) >= 9
    assert min(plain) < -12 and max(plain) > -10

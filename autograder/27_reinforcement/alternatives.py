import numpy as np

from chalkgrad.catalogue import alternative, harmless, notebook


@alternative("discounted_returns")
def each_by_its_sum(rewards, gamma):
    return [sum(gamma**k * reward for k, reward in enumerate(rewards[t:])) for t in range(len(rewards))]


@alternative("action_values")
def inside_the_average(P, R, gamma, V):
    return np.sum(P * (R[:, :, None] + gamma * V), axis=2)


@alternative("evaluate_policy")
def by_sweeps(P, R, gamma, policy):
    V, change = np.zeros(len(P)), np.inf
    while change > 1e-6:
        before, V = V, np.sum(policy * notebook.action_values(P, R, gamma, V), axis=1)
        change = np.abs(V - before).max()
    return V


@alternative("value_iteration")
def stopping_as_soon_as_the_bound_allows(P, R, gamma):
    V = np.zeros(len(P))
    while True:
        before, V = V, notebook.action_values(P, R, gamma, V).max(axis=1)
        if notebook.error_bound(np.abs(V - before).max(), gamma) <= 1e-4:
            return V


@alternative("value_iteration")
def policy_iteration(P, R, gamma):
    V = np.zeros(len(P))
    for _ in range(20):
        V = notebook.evaluate_policy(P, R, gamma, notebook.epsilon_greedy(notebook.action_values(P, R, gamma, V), 0.0))
    return V


@alternative("epsilon_greedy")
def filled_and_topped_up(Q, epsilon):
    policy = np.full(Q.shape, epsilon / Q.shape[1])
    policy[np.arange(len(Q)), np.argmax(Q, axis=1)] += 1 - epsilon
    return policy


@alternative("q_update")
def as_a_blend(Q, state, action, reward, next_state, done, rate, gamma):
    table = np.array(Q)
    table[state][action] = (1 - rate) * Q[state][action] + rate * (reward + gamma * (1 - done) * max(Q[next_state]))
    return table


@alternative("policy_gradient")
def from_weighted_counts(logits, states, actions, weights):
    counts = np.zeros(logits.shape)
    np.add.at(counts, (states, actions), weights)
    return counts - counts.sum(axis=1, keepdims=True) * notebook.softmax(logits)


harmless("value_iteration", "The sweeps reach the same values from any start.", "V = np.ones(len(P))")
harmless(
    "value_iteration",
    "The loop still stops inside the tolerance.",
    "if np.abs(swept - V).max() <= 1e-09:",
    "if np.abs(swept - V).max() < 2e-09:",
)

import numpy as np

from chalkgrad.catalogue import mistake, notebook


def tail_sums(rewards, gamma):
    return np.array([rewards[t:] @ gamma ** np.arange(len(rewards) - t) for t in range(len(rewards))])


@mistake(
    "discounted_returns", "You discount from the start of the episode. Each return counts its own first reward in full."
)
def from_the_start(rewards, gamma):
    return tail_sums(rewards, gamma) * gamma ** np.arange(len(rewards))


@mistake("discounted_returns", "Your returns are right, but the last step's comes first.")
def left_reversed(rewards, gamma):
    return tail_sums(rewards, gamma)[::-1]


@mistake("discounted_returns", "You add up the rewards before each step. A return looks ahead.")
def looking_back(rewards, gamma):
    return tail_sums(rewards[::-1], gamma)[::-1]


@mistake(
    "discounted_returns",
    "For integers, your returns lose their fractions. Perhaps you store them in an array like the rewards.",
    edge="integers",
)
def integer_returns(rewards, gamma):
    return tail_sums(rewards, gamma).astype(rewards.dtype)


@mistake(
    "discounted_returns", "With gamma = 0 you give NaN, as when you divide by a power of gamma.", edge="gamma may be 0"
)
def divides_by_the_discount(rewards, gamma):
    powers = gamma ** np.arange(len(rewards))
    return np.cumsum((rewards * powers)[::-1])[::-1] / powers


@mistake("door_value", "You charge only for the pushes that fail. The one that works has its cost too.")
def success_is_free(p, prize, cost, gamma):
    return (p * prize - (1 - p) * cost) / (1 - gamma * (1 - p))


@mistake(
    "door_value", "In your equation the robot goes on pushing for ever. It comes back only if the door stays shut."
)
def never_ends(p, prize, cost, gamma):
    return (p * prize - cost) / (1 - gamma)


@mistake("door_value", "You discount the prize by one step too many. It is paid in the same step as the push.")
def prize_a_step_late(p, prize, cost, gamma):
    return (gamma * p * prize - cost) / (1 - gamma * (1 - p))


@mistake("action_values", "You discount the reward too. Only what comes after it is discounted.")
def reward_discounted(P, R, gamma, V):
    return gamma * (R + P @ V)


@mistake("action_values", "You leave out the discount.")
def undiscounted(P, R, gamma, V):
    return R + P @ V


@mistake(
    "action_values", "You sum over the first axis of P, the state that is left. The next state is on its last axis."
)
def over_the_first_axis(P, R, gamma, V):
    return R + gamma * np.einsum("sat,s->ta", P, V)


def averaged(P, R, policy):
    return np.einsum("sa,sat->st", policy, P), np.sum(policy * R, axis=1)


def solved(moves, rewards, gamma):
    return np.linalg.solve(np.eye(len(moves)) - gamma * moves, rewards)


@mistake("evaluate_policy", "Your matrix of moves is transposed. Its row is the state that we leave.")
def moves_transposed(P, R, gamma, policy):
    moves, rewards = averaged(P, R, policy)
    return solved(moves.T, rewards, gamma)


@mistake("evaluate_policy", "You solve V = r - gamma P V. Check the sign when you move that term across.")
def sign_kept(P, R, gamma, policy):
    return solved(*averaged(P, R, policy), -gamma)


@mistake("evaluate_policy", "You weight all the actions equally. Weight them by the policy.")
def policy_ignored(P, R, gamma, policy):
    return solved(P.mean(axis=1), R.mean(axis=1), gamma)


@mistake("evaluate_policy", "You stop after 100 sweeps, which is too soon for a high gamma.", edge="as high as 0.99")
def evaluated_a_hundred_times(P, R, gamma, policy):
    (moves, rewards), V = averaged(P, R, policy), np.zeros(len(P))
    for _ in range(100):
        V = rewards + gamma * moves @ V
    return V


@mistake("error_bound", "That bounds the values before the last sweep. Its move has already been made.")
def before_the_sweep(change, gamma):
    return change / (1 - gamma)


@mistake("error_bound", "That bounds the next sweep's move alone. All the later ones add to it.")
def next_sweep_only(change, gamma):
    return gamma * change


def swept(P, R, gamma, sweeps, settled=1e-9, size=np.abs, choose=np.max):
    V = np.zeros(len(P))
    for _ in range(sweeps):
        before, V = V, choose(R + gamma * P @ V, axis=1)
        if size(V - before).max() < settled:
            break
    return V


@mistake(
    "value_iteration", "You average over the actions, which values a random policy. The optimal one takes the best."
)
def mean_for_max(P, R, gamma):
    return swept(P, R, gamma, 5000, choose=np.mean)


@mistake(
    "value_iteration",
    "You give the values after one sweep. Perhaps the old and the new values are one array, so that they never differ.",
)
def one_sweep(P, R, gamma):
    return swept(P, R, gamma, 1)


@mistake(
    "value_iteration",
    "You stop when a sweep changes less than 1e-4, but the error can be far greater than that. Use your error bound.",
    edge="as high as 0.99",
)
def change_taken_for_error(P, R, gamma):
    return swept(P, R, gamma, 5000, settled=1e-4)


@mistake("value_iteration", "You stop after 1,000 sweeps, which is too soon for a high gamma.", edge="as high as 0.99")
def a_thousand_sweeps(P, R, gamma):
    return swept(P, R, gamma, 1000)


@mistake(
    "value_iteration",
    "You stop at once when the values fall. Your test for stopping needs the size of the change, whatever its sign.",
    edge="all negative",
)
def signed_change(P, R, gamma):
    return swept(P, R, gamma, 5000, size=np.positive)


@mistake(
    "value_iteration",
    "You take the greatest change, and then its size. Where the values fall, that is an end's 0. Take the sizes first.",
    edge="all negative",
)
def size_of_the_greatest(P, R, gamma):
    return swept(P, R, gamma, 5000, size=lambda change: np.abs(change.max()))


@mistake(
    "value_iteration",
    "You stop once one state's value stays put, as an end's does. All must have settled.",
    edge="end of an episode",
)
def until_any_settles(P, R, gamma):
    return swept(P, R, gamma, 5000, size=lambda change: np.abs(change).min())


def greedy(Q):
    return np.eye(Q.shape[1])[Q.argmax(axis=1)]


@mistake("epsilon_greedy", "You share epsilon among the other actions only. Exploring may draw the greedy action too.")
def others_only(Q, epsilon):
    return np.where(greedy(Q), 1 - epsilon, epsilon / max(Q.shape[1] - 1, 1))


@mistake("epsilon_greedy", "Your rows add up to less than 1. The greedy action keeps its share of the exploring too.")
def share_overwritten(Q, epsilon):
    return np.where(greedy(Q), 1 - epsilon, epsilon / Q.shape[1])


@mistake("epsilon_greedy", "You are greedy with probability epsilon. That is the probability of exploring.")
def roles_swapped(Q, epsilon):
    return (1 - epsilon) / Q.shape[1] + epsilon * greedy(Q)


@mistake("epsilon_greedy", "In a tie you treat every best action as greedy. Only the lowest index is.", edge="In a tie")
def all_of_a_tie(Q, epsilon):
    return epsilon / Q.shape[1] + (1 - epsilon) * (Q.max(axis=1, keepdims=True) == Q)


def moved(Q, state, action, step):
    updated = Q.copy()
    updated[state, action] += step
    return updated


@mistake("q_update", "You add a share of the target. Add a share of the distance from the entry to the target.")
def target_added(Q, state, action, reward, next_state, done, rate, gamma):
    return moved(Q, state, action, rate * (reward + (not done) * gamma * Q[next_state].max()))


@mistake("q_update", "Your target takes the same action in the next state. It should take the best one there.")
def same_action_next(Q, state, action, reward, next_state, done, rate, gamma):
    return moved(Q, state, action, rate * (reward + (not done) * gamma * Q[next_state, action] - Q[state, action]))


@mistake("q_update", "Your target uses the index of the best action, as argmax gives. It needs that action's value.")
def index_for_value(Q, state, action, reward, next_state, done, rate, gamma):
    return moved(Q, state, action, rate * (reward + (not done) * gamma * Q[next_state].argmax() - Q[state, action]))


@mistake("q_update", "You look past the end of the episode. Nothing follows its last reward.", edge="episode ended")
def done_ignored(Q, state, action, reward, next_state, done, rate, gamma):
    return moved(Q, state, action, rate * (reward + gamma * Q[next_state].max() - Q[state, action]))


@mistake(
    "q_update",
    "You shrink the entry before you read the target, which may be that same entry. Work out the target first.",
    edge="stay where it was",
)
def shrunk_before_read(Q, state, action, reward, next_state, done, rate, gamma):
    shrunk = moved(Q, state, action, -rate * Q[state, action])
    return moved(shrunk, state, action, rate * (reward + (not done) * gamma * shrunk[next_state].max()))


def terms(logits, states, actions):
    taken, policy = np.eye(logits.shape[1])[actions], notebook.softmax(logits)[states]
    return taken, policy


def gathered(logits, states, weights, rows):
    return np.eye(len(logits))[states].T @ (weights[:, None] * rows)


@mistake("policy_gradient", "Your sign is that of a loss. This is the gradient of the log probabilities themselves.")
def descending(logits, states, actions, weights):
    taken, policy = terms(logits, states, actions)
    return gathered(logits, states, weights, policy - taken)


@mistake("policy_gradient", "You change only the logit of the action taken. The others are in the log of the sum too.")
def taken_action_only(logits, states, actions, weights):
    taken, policy = terms(logits, states, actions)
    return gathered(logits, states, weights, taken * (1 - policy))


@mistake("policy_gradient", "You average over the steps. The objective is their sum.")
def mean_over_steps(logits, states, actions, weights):
    taken, policy = terms(logits, states, actions)
    return gathered(logits, states, weights, taken - policy) / len(states)


@mistake(
    "policy_gradient",
    "A state that repeats gets only its last visit's term, as with = or += on an array of indices. Every visit counts.",
    edge="may repeat",
)
def last_visit_only(logits, states, actions, weights):
    (taken, policy), gradient = terms(logits, states, actions), np.zeros(logits.shape)
    gradient[states] += weights[:, None] * (taken - policy)
    return gradient


@mistake(
    "best_baseline",
    "That is the mean reward, which is not the best here. The rarer action has the steeper log probability.",
)
def mean_reward(p, r0, r1):
    return p * r1 + (1 - p) * r0


@mistake(
    "best_baseline", "The midpoint is best only for p = 0.5. The two slopes of the log probability differ in size."
)
def midpoint(p, r0, r1):
    return (r0 + r1) / 2


@mistake("best_baseline", "You weight by the squared slopes, but leave out how often each action is taken.")
def squared_slopes_only(p, r0, r1):
    return (p**2 * r0 + (1 - p) ** 2 * r1) / (p**2 + (1 - p) ** 2)

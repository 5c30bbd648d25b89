# %% [markdown]
# # Reinforcement learning
#
# Nobody tells a robot the right move. It acts, the world changes, and some time later it is paid or fined. Which of its
# moves deserve the credit? By the end you will be able to
#
# - value a way of acting by the Bellman equation, and find the best one when the world's rules are known;
# - learn it from experience alone, by Q-learning;
# - derive the policy gradient, and prove that a baseline leaves it unbiased.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** There are S states and A actions, numbered from 0, as are the time steps. Logs are natural. The set-up
# gives you `softmax`, which your answers may call.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


def softmax(scores):
    """Weights that are proportional to exp(scores), and add up to 1 along the last axis."""
    powers = np.exp(scores - np.max(scores, axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


# %% [markdown]
# ## Rewards and returns
#
# At step $t$ the agent sees a **state** $s_t$, takes an **action** $a_t$, receives a **reward** $r_t$, and finds itself
# in $s_{t+1}$. One run from start to end is an **episode**. An action is judged by all that follows it, its **return**:
#
# $$G_t = r_t + \gamma\, r_{t+1} + \gamma^2 r_{t+2} + \cdots$$
#
# The **discount** $\gamma$ makes later rewards count for less. Below 1, it keeps an endless sum finite. Take $\gamma$
# out of every term but the first, and see what is left in the bracket. That gives all the returns in one pass.
#
# ![An episode of three steps, with the rewards 2, 0 and 8. With a discount of one half, the return is
# 4.](attachment:episode.png)
#
# ### Exercise: `discounted_returns` (2 points)

# %%
def discounted_returns(rewards: np.ndarray, gamma: float) -> np.ndarray:
    """The return from each step on, of shape (T,). Nothing follows the last reward.

    rewards: (T,), which may hold integers. T may be 1. 0 <= gamma <= 1, so gamma may be 0 or 1.
    Example: [2, 0, 8] and gamma = 0.5 give [4, 4, 8].
    """
    # BEGIN SOLUTION
    returns, later = [], 0
    for reward in rewards[::-1]:
        later = reward + gamma * later
        returns.append(later)
    return np.array(returns[::-1])
    # END SOLUTION


# %%
with check("discounted_returns"):
    expect(discounted_returns(np.array([1.0, -2, 0, 8]), 0.5), [1, 0, 4, 8])
    expect(discounted_returns(np.array([3, 1]), 0.25), [3.25, 1], "for integers")


# %% [markdown]
# ## The Bellman equation
#
# In a **Markov decision process**, what happens next depends only on the present state and action. Two tables describe
# it: `P[s, a, s']` is the probability of moving to $s'$, and `R[s, a]` is the mean reward. The end of an episode is a
# state that leads only to itself, and pays 0.
#
# A **policy** $\pi(a \mid s)$ gives the probability of each action in each state. Its **value** $V(s)$ is the expected
# return from $s$, and its **action value** $Q(s, a)$ is the same when the first action is fixed. A return is one reward
# plus a discounted return from the next state, so taking expectations gives the **Bellman equation**:
#
# $$Q(s, a) = R(s, a) + \gamma \sum_{s'} P(s, a, s')\, V(s'), \qquad V(s) = \sum_a \pi(a \mid s)\, Q(s, a).$$
#
# ![A tree. A state branches into two actions, chosen by the policy. Each branches into next states, chosen by the
# world. Values flow back.](attachment:backup.png)
#
# Try it on one state. A robot pushes a stiff door, again and again. Every push costs `cost`, whether it works or not.
# With probability $p$ the door opens: that same step also pays `prize`, and the episode ends. Otherwise nothing
# changes. Write the equation, which has $V$ on both sides, and solve it.
#
# ### Exercise: `door_value` (2 points)

# %% tags=["formula"]
def door_value(p: float, prize: float, cost: float, gamma: float) -> float:
    """The value of standing at the closed door. `cost` is a positive number, which is taken off the reward."""
    # BEGIN SOLUTION
    return (p * prize - cost) / (1 - gamma * (1 - p))
    # END SOLUTION


# %% [markdown]
# The equation's first half looks one step ahead, from any guess at $V$.
#
# ### Exercise: `action_values` (2 points)

# %%
def action_values(P: np.ndarray, R: np.ndarray, gamma: float, V: np.ndarray) -> np.ndarray:
    """The table Q, of shape (S, A), when the next states have the values V.

    P: (S, A, S)   R: (S, A)   V: (S,)   S or A may be 1.
    Example: a reward of 1, gamma = 0.5, and even chances of states worth 4 and 8 give the entry 4.
    """
    # BEGIN SOLUTION
    return R + gamma * (P @ V)
    # END SOLUTION


# %%
with check("action_values"):
    P = np.array([[[1, 0], [0.5, 0.5], [0, 1]], [[0.25, 0.75], [0, 1], [1, 0]]])
    expect(action_values(P, np.array([[0.0, 1, -3], [2, 0, 5]]), 0.5, np.array([4.0, 8])), [[2, 4, 1], [5.5, 4, 7]])


# %% [markdown]
# Put the first half into the second. Averaging over the policy's actions turns `R` into a vector $r_\pi$ of shape
# $(S,)$, and `P` into a matrix $P_\pi$ of shape $(S, S)$, whose row is the state that we leave. Then
# $V = r_\pi + \gamma P_\pi V$. These are $S$ linear equations in $S$ unknowns, which `np.linalg.solve` can take once
# $V$ stands on one side.
#
# ### Exercise: `evaluate_policy` (3 points)

# %%
def evaluate_policy(P: np.ndarray, R: np.ndarray, gamma: float, policy: np.ndarray) -> np.ndarray:
    """The policy's values, of shape (S,), each to within 1e-4. Any method.

    P: (S, A, S)   R: (S, A)   policy: (S, A), whose rows add up to 1   S or A may be 1.
    gamma is above 0, and may be as high as 0.99.
    Example: one state, whose two actions pay 0 and 4 and are equally likely, with gamma = 0.5 gives [4].
    """
    # BEGIN SOLUTION
    moves = np.einsum("sa,sat->st", policy, P)
    return np.linalg.solve(np.eye(len(P)) - gamma * moves, np.sum(policy * R, axis=1))
    # END SOLUTION


# %%
with check("evaluate_policy"):
    P = np.array([[[1, 0], [0.5, 0.5], [0, 1]], [[0.25, 0.75], [0, 1], [1, 0]]])
    R, policy = np.array([[0.0, 1, -3], [2, 0, 5]]), np.array([[0.5, 0.5, 0], [0, 0.25, 0.75]])
    expect(evaluate_policy(P, R, 0.5, policy), [1.8125, 5.0625], atol=1e-4)


# %% [markdown]
# ## Value iteration
#
# The best policy does not average over actions: it takes the best one. So the **optimal values** satisfy
# $V(s) = \max_a Q(s, a)$, with $Q$ made from $V$ as before. The maximum makes this nonlinear, so we iterate. Start
# anywhere, and replace every $V(s)$ by the right side. That is one **sweep**.
#
# Why does it settle? Suppose that two guesses differ by at most $d$ in every state. Their averages over next states
# then differ by at most $d$, their action values by at most $\gamma d$, and so do the maxima. A sweep is a
# **contraction**: it shrinks the greatest difference by the factor $\gamma$ at least.
#
# When may we stop? Say that the last sweep moved no value by more than `change`. Apply the contraction to the guesses
# before and after it, to bound the next sweep's move, and then the next. How far can the values still travel in all?
#
# ### Exercise: `error_bound` (2 points)

# %% tags=["formula"]
def error_bound(change: float, gamma: float) -> float:
    """The furthest that a value can be from its optimum, just after the sweep that moved none by more than `change`."""
    # BEGIN SOLUTION
    return gamma * change / (1 - gamma)
    # END SOLUTION


# %% [markdown]
# Let that bound guide your test for stopping.
#
# ### Exercise: `value_iteration` (4 points)

# %%
def value_iteration(P: np.ndarray, R: np.ndarray, gamma: float) -> np.ndarray:
    """The optimal values, of shape (S,), each to within 1e-4. Any method.

    P: (S, A, S)   R: (S, A), which may be all negative, or hold integers   S or A may be 1.
    gamma is above 0, and may be as high as 0.99. A state may be the end of an episode.
    Example: one state, whose two actions pay 0 and 4, with gamma = 0.5 gives [8].
    """
    # BEGIN SOLUTION
    V = np.zeros(len(P))
    while True:
        swept = action_values(P, R, gamma, V).max(axis=1)
        if np.abs(swept - V).max() < 1e-9:
            return swept
        V = swept
    # END SOLUTION


# %%
with check("value_iteration"):
    P = np.array([[[1, 0], [0.5, 0.5], [0, 1]], [[0.25, 0.75], [0, 1], [1, 0]]])
    R = np.array([[0.0, 1, -3], [2, 0, 5]])
    expect(value_iteration(P, R, 0.5), [3.6, 6.8], atol=1e-4)
    expect(value_iteration(P, R - 6, 0.99), [-367.558528, -364.882943], "for negative rewards and a high gamma", atol=2e-4, rtol=0)


# %% [markdown]
# ## Learning without the rules
#
# A real agent is not given `P` or `R`. It keeps a table of guesses at $Q$, and has to act in order to improve them. If
# it is always **greedy**, taking the action that looks best, it may never try a better one. So with probability
# $\epsilon$ it **explores**: it draws evenly from *all* the actions, the greedy one among them. Otherwise it is greedy.
#
# ### Exercise: `epsilon_greedy` (2 points)

# %%
def epsilon_greedy(Q: np.ndarray, epsilon: float) -> np.ndarray:
    """That policy, as a table of probabilities of shape (S, A).

    Q: (S, A), which may hold integers. S or A may be 1. epsilon may be 0 or 1, or anything between.
    In a tie, the greedy action is the one with the lowest index.
    Example: Q = [[3, 5]] and epsilon = 0.2 give [[0.1, 0.9]].
    """
    # BEGIN SOLUTION
    A = Q.shape[1]
    return epsilon / A + (1 - epsilon) * np.eye(A)[Q.argmax(axis=1)]
    # END SOLUTION


# %%
with check("epsilon_greedy"):
    expect(epsilon_greedy(np.array([[3.0, 5, 4], [-1, -2, -1]]), 0.3), [[0.1, 0.8, 0.1], [0.8, 0.1, 0.1]])


# %% [markdown]
# Each step $(s, a, r, s')$ that the agent takes is one draw from the average in the Bellman equation. It gives a noisy
# **target** for $Q(s, a)$, namely $r + \gamma \max_{a'} Q(s', a')$. If the episode ended there, the target is the
# reward alone. **Q-learning** moves that one entry a fraction, the **rate**, of the way to its target. As the rate
# shrinks, the noise averages out.
#
# With $r = 1$, $\gamma = 0.5$ and a best next entry of 10, the target is 6. A rate of 0.25 then moves 2 to 3.
#
# ### Exercise: `q_update` (3 points)

# %%
def q_update(
    Q: np.ndarray, state: int, action: int, reward: float, next_state: int, done: bool, rate: float, gamma: float
) -> np.ndarray:
    """A new table of shape (S, A): Q after learning from this one step.

    Q: (S, A), of floats. `done` says that the episode ended, whatever Q holds for next_state.
    The agent may stay where it was, so that next_state is state.
    Example: Q = [[2, 0], [4, 10]] and the step (0, 0, 1, 1, False), with rate 0.25 and gamma 0.5, give [[3, 0], [4, 10]].
    """
    # BEGIN SOLUTION
    target = reward if done else reward + gamma * Q[next_state].max()
    updated = Q.copy()
    updated[state, action] += rate * (target - Q[state, action])
    return updated
    # END SOLUTION


# %%
with check("q_update"):
    Q = np.array([[7.0, 2, 0], [4, -1, 10]])
    expect(q_update(Q, 0, 1, 1.0, 1, False, 0.25, 0.5), [[7, 3, 0], [4, -1, 10]])
    expect(q_update(Q, 0, 1, 1.0, 1, True, 0.25, 0.5), [[7, 1.75, 0], [4, -1, 10]], "at the end of an episode")


# %% [markdown]
# ## The policy gradient
#
# We can also improve the policy directly. Give it a table of **logits** $\theta$, let $\pi(\cdot \mid s)$ be the
# softmax of row $s$, and climb the expected return $J = \sum_\tau p(\tau)\, G_0(\tau)$, a sum over all episodes $\tau$.
# Since $\nabla p = p\, \nabla \log p$, its gradient is an expectation too, which we can estimate by playing. And
# $p(\tau)$ is a product of the policy's probabilities and the world's. The world's do not depend on $\theta$, so they
# drop out:
#
# $$\nabla J = \mathbb E \Big[ G_0 \sum_t \nabla \log \pi(a_t \mid s_t) \Big]
# = \mathbb E \Big[ \sum_t \gamma^t G_t\, \nabla \log \pi(a_t \mid s_t) \Big].$$
#
# The last step leaves out the rewards that came before each action, which it cannot affect. This is **REINFORCE**: make
# each action likelier, in proportion to the return that followed it. It remains to differentiate
# $\log \pi(a \mid s) = \theta_{sa} - \log \sum_b e^{\theta_{sb}}$ in each logit. As a test, each row of the gradient
# must add up to 0.
#
# ### Exercise: `policy_gradient` (4 points)

# %%
def policy_gradient(logits: np.ndarray, states: np.ndarray, actions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The gradient in the logits, of shape (S, A), of the sum over t of weights[t] * log pi(actions[t] | states[t]).

    logits: (S, A), which may be large, such as 1000   states, actions, weights: (T,)   T may be 1. A state may repeat.
    Example: logits = [[0, 0]], states = [0], actions = [1] and weights = [4] give [[-2, 2]].
    """
    # BEGIN SOLUTION
    gradient, policy = np.zeros(logits.shape), softmax(logits)
    for state, action, weight in zip(states, actions, weights):
        gradient[state] -= weight * policy[state]
        gradient[state, action] += weight
    return gradient
    # END SOLUTION


# %%
with check("policy_gradient"):
    logits, states, actions = np.log([[1.0, 3], [1, 1], [4, 1]]), np.array([0, 2, 0]), np.array([0, 1, 1])
    expect(policy_gradient(logits, states, actions, np.array([4.0, 5, -2])), [[3.5, -3.5], [0, 0], [-4, 4]])


# %% [markdown]
# ## Baselines
#
# If every return is near 100, each action that is tried gets a hard push, and the good ones only a slightly harder one.
# The estimate is mostly noise. So subtract a **baseline** $b(s_t)$ from $G_t$, such as the mean return so far from that
# state. An action is then pushed up only if it did better than usual.
#
# ### Question 1 (2 points)
#
# Prove that the baseline leaves the expected gradient as it was: for a fixed state $s$, the mean of
# $b(s)\, \nabla \log \pi(a \mid s)$ over the policy's actions is 0. Which step fails if $b$ depends on the action too?

# %% [markdown] tags=["written:baseline_is_unbiased", "points:2"]
# The mean is $\sum_a \pi(a \mid s)\, b(s)\, \nabla \log \pi(a \mid s) = b(s) \sum_a \nabla \pi(a \mid s)$. That sum is
# $\nabla 1 = 0$. A baseline that depends on the action cannot be taken out of the sum. What is left,
# $\sum_a b(s, a)\, \nabla \pi(a \mid s)$, is not 0 in general.
#
# **Marking guide.**
#
# - 0.5 points: writes the mean as a sum weighted by $\pi$, and takes $b(s)$ out.
# - 0.5 points: uses $\pi \nabla \log \pi = \nabla \pi$, or the softmax's own gradient.
# - 0.5 points: the probabilities add up to 1, so the sum is 0.
# - 0.5 points: a baseline that depends on the action cannot be taken out of the sum.

# %% [markdown]
# Is the mean return the best baseline? Take one step and two actions. Action 1 has the probability
# $p = 1 / (1 + e^{-\theta})$ and always pays `r1`, and action 0 always pays `r0`. The estimate
# $(r - b)\, \frac{d}{d\theta} \log \pi(a)$ takes one of two values. Write them both down, and choose $b$ to make its
# variance least.
#
# ### Exercise: `best_baseline` (2 points)

# %% tags=["formula"]
def best_baseline(p: float, r0: float, r1: float) -> float:
    """The baseline b for which the estimate has the least variance. 0 < p < 1."""
    # BEGIN SOLUTION
    return p * r0 + (1 - p) * r1
    # END SOLUTION


# %% [markdown]
# ## Experiment: a slippery grid
#
# A robot walks from S to G. Each step costs 1, and a step into the pit X costs 20 and ends the episode. One time in
# five it slips, and moves in a random direction. Value iteration is given these rules. Q-learning sees only 3,000
# episodes of a robot that acts entirely at random, and we value its greedy policy with your `evaluate_policy`.
#
# Expect the start to be worth about $-19$ to that robot, and $-7.2$ at best. The learned policy should come within 1 of
# the best, in a second or two.

# %%
cells, moves, gamma = np.array(list("....." "....." "S.X.G")), [(-1, 0), (0, 1), (1, 0), (0, -1)], 0.95
start, ends, cost = 10, np.isin(cells, ["X", "G"]), np.where(cells == "X", 20.0, 1.0)
P = np.zeros((15, 4, 15))
for s in range(15):
    for a, (down, across) in enumerate(moves):
        P[s, a, s if ends[s] else 5 * np.clip(s // 5 + down, 0, 2) + np.clip(s % 5 + across, 0, 4)] = 1
P = 0.8 * P + 0.2 * P.mean(axis=1, keepdims=True)
R, thresholds = -(P @ cost) * ~ends[:, None], P.cumsum(axis=2)


def play(policy, rng):
    """One episode, cut off after 100 steps, as a list of (state, action, reward, next state, done)."""
    steps, state, choices = [], start, np.cumsum(policy, axis=1)
    while not ends[state] and len(steps) < 100:
        action = choices[state].searchsorted(rng.random())
        after = thresholds[state, action].searchsorted(rng.random())
        steps.append((state, action, -cost[after], after, ends[after]))
        state = after
    return steps


rng, Q = np.random.default_rng(0), np.zeros((15, 4))
for rate in np.linspace(0.2, 0.001, 3000):
    for step in play(epsilon_greedy(Q, 1.0), rng):
        Q = np.asarray(q_update(Q, *step, rate, gamma))
best = np.asarray(value_iteration(P, R, gamma))
at_random, learned = (np.asarray(evaluate_policy(P, R, gamma, np.asarray(epsilon_greedy(Q, e)))) for e in (1.0, 0.0))
print(f"The start is worth {best[start]:.2f} at best, {learned[start]:.2f} after Q-learning, and {at_random[start]:.2f} at random.")

fig, panels = plt.subplots(1, 2, figsize=(10, 3.1), layout="constrained")
for ax, name, table, values in zip(panels, ["Value iteration", "Q-learning"], [action_values(P, R, gamma, best), Q], [best, learned]):
    image = ax.imshow(np.where(ends, np.nan, values).reshape(3, 5), cmap="Blues_r", vmin=-12, vmax=0)
    for s, a in enumerate(np.argmax(table, axis=1)):
        ax.text(s % 5, s // 5, cells[s].strip(".") + ("" if ends[s] else "↑→↓←"[a]), ha="center", va="center", size=18)
    ax.set(xticks=[], yticks=[], title=f"{name}: S is worth {values[start]:.2f}")
fig.colorbar(image, label="value of the greedy policy")
plt.show()


# %% [markdown]
# ### Question 2 (2 points)
#
# The robot never acted well, and yet its table leads to a good policy. Which part of the update allows that? Suppose
# that the target used the *mean* of the next state's entries. What would the table then converge to, and why?

# %% [markdown] tags=["written:learning_off_policy", "points:2"]
# Given $s$ and $a$, the reward and the next state come from the world, whatever policy chose $a$. The maximum in the
# target then supposes the best next action, and not the one that the robot takes. So on average the update is a step of
# value iteration, and the robot need only keep trying every action in every state. With the mean, the target is a draw
# from the Bellman equation of the policy that picks actions evenly. The table would converge to that random policy's
# action values.
#
# **Marking guide.**
#
# - 1 point: the maximum makes the target independent of the action that is really taken next.
# - 0.5 points: the action values of the uniformly random policy.
# - 0.5 points: because the mean is that policy's average in the Bellman equation.

# %% [markdown]
# ## Experiment: what a baseline buys
#
# Now REINFORCE learns the same grid, ten times with a baseline and ten times without, all with the same step size. The
# baseline is a running mean of each state's returns in earlier episodes.
#
# Expect nearly every run with a baseline to end above $-10$. Without one, some runs do as well, but others are thrown
# early into a poor habit and stay there. It takes a few seconds, or longer if your `evaluate_policy` makes
# many sweeps.

# %%
def reinforce(with_baseline, rng):
    logits, baseline, history = np.zeros((15, 4)), np.zeros(15), []
    for episode in range(601):
        if episode % 20 == 0:
            history.append(evaluate_policy(P, R, gamma, softmax(logits))[start])
        states, actions, rewards, _, _ = map(np.array, zip(*play(softmax(logits), rng)))
        returns = np.asarray(discounted_returns(rewards, gamma))
        weights = gamma ** np.arange(len(states)) * (returns - baseline[states])
        logits += 0.05 * np.asarray(policy_gradient(logits, states, actions, weights))
        if with_baseline:
            for state, seen in zip(states, returns):
                baseline[state] += 0.1 * (seen - baseline[state])
    return history


rng = np.random.default_rng(0)
plain, steadied = (np.array([reinforce(with_baseline, rng) for _ in range(10)]) for with_baseline in (False, True))
fig, ax = plt.subplots(figsize=(7, 3.7), layout="constrained")
for runs, style, name in [(plain, "C1--", "no baseline"), (steadied, "C0-", "baseline")]:
    ax.plot(20 * np.arange(runs.shape[1]), runs.T, style, linewidth=1.2)[0].set_label(name)
ax.axhline(best[start], color="black", linestyle=":", label="the optimum")
ax.set(xlabel="episode", ylabel="value of the start", title="The same expected gradient, with less noise")
ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

# %% [markdown]
# ## Further reading
#
# - Sutton and Barto, *Reinforcement Learning: An Introduction* (2nd edition). Chapters 3, 4, 6 and 13.

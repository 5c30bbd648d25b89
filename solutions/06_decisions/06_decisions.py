# %% [markdown]
# # Decisions, and how to judge them
#
# A model says that a tumour is malignant with probability 0.2. Should the patient be called back? That depends on what
# each error costs. By the end you will be able to
#
# - turn probabilities and costs into the best action, which may be to abstain;
# - judge a classifier by its confusion matrix, ROC curve and precision-recall curve;
# - say which of these measures change when a class becomes rare, and why.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** There are $N$ examples, $K$ classes and $A$ actions. Labels and actions are integers, counted from 0.
# With two classes, 1 is **positive** and 0 is **negative**. Arrays of costs or scores may hold integers or floats.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## Loss and risk
#
# We see $x$ and must choose an action $a$ without knowing the true class, or **state**, $y$. The **loss** $L_{ya}$ is
# the cost of action $a$ in state $y$. Actions need not be guesses: a doctor with two states may discharge, test again
# or operate. Nor need the right action be free.
#
# A **rule** picks an action $a(x)$ for each $x$. Its **expected loss** weights each cost by how often it is paid:
#
# $$\mathbb{E}[L] = \sum_y \int L_{y, a(x)}\, p(x, y)\, dx.$$
#
# When $x$ takes finitely many values, the integral is a sum.
#
# ### Exercise: `expected_loss` (2 points)

# %%
def expected_loss(joint: np.ndarray, loss: np.ndarray, actions: np.ndarray) -> float:
    """The expected loss of the rule that takes `actions[i]` when x = i, as one number.

    joint: (M, K), with p(x=i, y=k) at [i, k]. The whole table sums to 1, and a row may be all zeros.
    loss: (K, A), with the cost of action a in state y at [y, a]   actions: (M,), integers below A
    A need not equal K, M or A may be 1, and costs may be negative or integers.
    Example: joint = [[0.5, 0.1], [0.2, 0.2]], loss = [[0, 1], [5, 0]] and actions = [0, 1] give 0.1 * 5 + 0.2 * 1 = 0.7.
    """
    # BEGIN SOLUTION
    return np.sum(joint * loss[:, actions].T)
    # END SOLUTION


# %%
with check("expected_loss"):
    joint, loss = np.array([[0.5, 0.1], [0.1, 0.05], [0.05, 0.2]]), np.array([[0.0, 2.0, 7.0], [20.0, 6.0, 3.0]])
    expect(expected_loss(joint, loss, np.array([1, 0, 2])), 3.55)


# %% [markdown]
# To find the best rule, write $p(x, y) = p(y \mid x)\, p(x)$:
#
# $$\mathbb{E}[L] = \int R(a(x) \mid x)\, p(x)\, dx, \qquad R(a \mid x) = \sum_y L_{ya}\, p(y \mid x).$$
#
# $R$ is the **posterior risk**: what action $a$ costs on average, given what we have seen. Give the doctor these costs:
#
# | | discharge | test again | operate |
# |---|---|---|---|
# | **healthy** | 0 | 2 | 7 |
# | **ill** | 20 | 6 | 3 |
#
# If a patient is ill with probability 0.2, discharging has the risk $0.8 \cdot 0 + 0.2 \cdot 20 = 4$. Testing again has the
# risk 2.8, and operating 6.2.
#
# ### Exercise: `posterior_risk` (2 points)

# %%
def posterior_risk(posterior: np.ndarray, loss: np.ndarray) -> np.ndarray:
    """The risk of every action for every example, of shape (N, A).

    posterior: (N, K), each row summing to 1   loss: (K, A), with the cost of action a in state y at [y, a]
    A need not equal K, and N or A may be 1. Any cost, on the diagonal too, may be negative or an integer.
    Example: posterior = [[0.8, 0.2]] and loss = [[0, 1, 4], [10, 6, 2]] give [[2, 2, 3.6]].
    """
    # BEGIN SOLUTION
    return posterior @ loss
    # END SOLUTION


# %%
with check("posterior_risk"):
    posterior, loss = np.array([[0.95, 0.05], [0.25, 0.75]]), np.array([[0.0, 2.0, 7.0], [20.0, 6.0, 3.0]])
    expect(posterior_risk(posterior, loss), [[1, 2.2, 6.8], [15, 5, 4]])


# %% [markdown]
# The choice at one $x$ does not restrict the choice at another, and $p(x) \ge 0$. So the integral is smallest when we
# take the action of least risk at each $x$: the **Bayes action**.
#
# ![The risk of each of the doctor's actions is a straight line in the probability of illness. The lowest line is
# discharge at small probabilities, then test again, then operate.](attachment:risks.png)
#
# Under the **zero-one loss**, a right guess costs 0 and a wrong one 1. Then $R(a \mid x) = 1 - p(y{=}a \mid x)$, and
# the Bayes action is the most probable class, or **maximum a posteriori** (MAP) estimate.
#
# Economists maximise **expected utility**, with $U = -L$, and reach the same actions. Adding a constant to one row of
# $L$ changes no action either, since it moves all the risks equally.
#
# ### Exercise: `bayes_action` (3 points)

# %%
def bayes_action(posterior: np.ndarray, loss: np.ndarray) -> np.ndarray:
    """The action of least risk for each example, of shape (N,). Ties go to the lowest index.

    The arguments are as in `posterior_risk`: A need not equal K, and N or A may be 1.
    Costs may be tiny, large, negative or integers.
    The result is used as an index, so it holds integers and not floats.
    Example: posterior = [[0.8, 0.2]] and loss = [[0, 1], [10, 0]] have the risks [[2, 0.8]], and so give [1].
    """
    # BEGIN SOLUTION
    return posterior_risk(posterior, loss).argmin(axis=1)
    # END SOLUTION


# %%
with check("bayes_action"):
    posterior = np.array([[0.95, 0.05], [0.25, 0.75], [0.75, 0.25], [0.875, 0.125]])
    actions = bayes_action(posterior, np.array([[0.0, 2.0, 7.0], [20.0, 6.0, 3.0]]))
    expect(actions, [0, 2, 1, 0], "with a tie in the last row")
    expect(np.issubdtype(np.asarray(actions).dtype, np.integer), True, "whether the actions are integers")


# %% [markdown]
# ## Utility is not money
#
# A **utility** says how much an outcome is worth to you. Your second thousand matters less than your first, so a common
# model gives the wealth $W$ the utility $\log W$. Say that you own 100, and will lose 75 with probability 1/2. Your
# expected wealth is 62.5. But your expected utility is $\frac12 \log 100 + \frac12 \log 25 = \log 50$, so a sure 55 would
# suit you better. This is **risk aversion**.
#
# An insurer offers to make good the whole loss, for a **premium** that you pay whether or not the loss happens. You have
# two actions. Write the expected utility of each, for any wealth, loss and probability, and find the premium at which
# they tie. Then compare it with what the insurer expects to pay out: can both of you gain?
#
# ### Exercise: `greatest_premium` (2 points)

# %% tags=["formula"]
def greatest_premium(wealth: float, loss: float, p: float) -> float:
    """The premium at which insuring and not insuring have the same expected log wealth.

    The loss happens with probability p, and 0 < loss < wealth.
    """
    # BEGIN SOLUTION
    return wealth - wealth ** (1 - p) * (wealth - loss) ** p
    # END SOLUTION


# %% [markdown]
# ## Two classes, two actions
#
# Write $p = p(y{=}1 \mid x)$. Action 1 wins when its risk is the lower:
#
# $$(1 - p) L_{01} + p L_{11} < (1 - p) L_{00} + p L_{10}
# \iff p\,(L_{11} - L_{10}) < (1 - p)(L_{00} - L_{01}).$$
#
# Assume that in each state the wrong action costs strictly more than the right one: $L_{01} > L_{00}$ and
# $L_{10} > L_{11}$. Then $L_{11} - L_{10}$ is negative, and dividing by it **flips** the inequality. For $p < 1$,
#
# $$\frac{p}{1 - p} > \frac{L_{01} - L_{00}}{L_{10} - L_{11}}.$$
#
# Now solve for $p$. Without the assumption, one action may never win, or action 1 may win *below* a threshold.
#
# ### Exercise: `cost_threshold` (3 points)

# %%
def cost_threshold(loss: np.ndarray) -> float:
    """The value of p(y=1|x) above which action 1 has less risk than action 0, as one number.

    loss: (2, 2), with the cost of action a in state y at [y, a]
    Assume, without checking, that loss[0, 1] > loss[0, 0] and loss[1, 0] > loss[1, 1], so that the result lies
    strictly between 0 and 1. Assume nothing else: the diagonal need not be 0, and costs may be negative or integers.
    Example: with [[0, 1], [3, 0]] both risks are 0.75 at p = 0.25, so the result is 0.25.
    """
    # BEGIN SOLUTION
    false_alarm, miss = loss[0, 1] - loss[0, 0], loss[1, 0] - loss[1, 1]
    return false_alarm / (false_alarm + miss)
    # END SOLUTION


# %%
with check("cost_threshold"):
    expect(cost_threshold(np.array([[0.0, 3.0], [13.0, 0.0]])), 0.1875)
    expect(cost_threshold(np.array([[1.0, 4.0], [7.0, 2.0]])), 0.375, "when the right actions cost something too")


# %% [markdown]
# ## The option to reject
#
# A classifier may also **reject** an example, and pass it to a person. This is one more action, whose cost $c_r$ is the
# same in every state. Naming a class costs $c_0$ if it is the right one, and $c_e$ otherwise, with $c_0 < c_r < c_e$.
#
# Write the risk of naming class $k$ in terms of $p(y{=}k \mid x)$. Which class has the least risk? Compare that with the
# risk of rejecting, and solve for the probability, minding the direction of the inequality. Work on paper, and type only the
# result. The check below a formula looks at its form alone, so test it yourself: your `bayes_action` can do that.
#
# ### Exercise: `reject_threshold` (2 points)

# %% tags=["formula"]
def reject_threshold(right_cost: float, reject_cost: float, error_cost: float) -> float:
    """The probability that the likeliest class must exceed, for naming it to have less risk than rejecting.

    right_cost < reject_cost < error_cost. A negative right_cost is a reward.
    """
    # BEGIN SOLUTION
    return (error_cost - reject_cost) / (error_cost - right_cost)
    # END SOLUTION


# %% [markdown]
# From here on the right class is free, so $c_0 = 0$. If an error costs 5, then naming a class of probability 0.9 has the
# risk 0.5, and naming one of probability 0.6 has the risk 2. When rejecting costs 1, we name the first and reject the second.
#
# ### Exercise: `classify_or_reject` (3 points)

# %%
def classify_or_reject(posterior: np.ndarray, reject_cost: float, error_cost: float) -> np.ndarray:
    """For each example, the most probable class if naming it has less risk than rejecting, else -1.

    posterior: (N, K), and N may be 1   reject_cost >= 0, and may exceed error_cost   error_cost > 0
    The right class costs nothing. The result has shape (N,). Tied classes go to the lowest index.
    At a probability equal to the threshold the two risks are equal, and the example is rejected.
    Example: [[0.1, 0.9], [0.6, 0.4]] with reject_cost = 1 and error_cost = 5 gives [1, -1].
    """
    # BEGIN SOLUTION
    confident = posterior.max(axis=1) > 1 - reject_cost / error_cost
    return np.where(confident, posterior.argmax(axis=1), -1)
    # END SOLUTION


# %%
with check("classify_or_reject"):
    posterior = np.array([[0.1, 0.1, 0.8], [0.3, 0.45, 0.25], [0.75, 0.125, 0.125], [0.0, 0.5, 0.5]])
    expect(classify_or_reject(posterior, 2.0, 8.0), [2, -1, -1, -1], "when rejection is cheap")
    expect(classify_or_reject(posterior, 6.0, 8.0), [2, 1, 0, 1], "when rejection is dear")


# %% [markdown]
# As rejection gets dearer, fewer examples are rejected. It falls out of use before it costs as much as an error, because
# even a blind guess is sometimes right. With $K$ classes, which posterior makes the best guess as risky as it can be? What
# is that risk?
#
# ### Exercise: `reject_cost_limit` (2 points)

# %% tags=["formula"]
def reject_cost_limit(error_cost: float, k: int) -> float:
    """The cost of rejecting above which nothing is rejected, whatever the posterior.

    There are k >= 2 classes, and the right one costs nothing.
    """
    # BEGIN SOLUTION
    return error_cost * (k - 1) / k
    # END SOLUTION


# %% [markdown]
# ## Counting the errors
#
# Once the true labels are known, we can judge the decisions. The **confusion matrix** counts each pair of truth and
# prediction, with the truth in rows, like the loss. With two classes its entries have names:
#
# | | predicted 0 | predicted 1 |
# |---|---|---|
# | **truly 0** | true negatives, TN | false positives, FP |
# | **truly 1** | false negatives, FN | true positives, TP |
#
# ### Exercise: `confusion_matrix` (3 points)

# %%
def confusion_matrix(y_true: np.ndarray, y_pred: np.ndarray, num_classes: int) -> np.ndarray:
    """At [i, j], the number of examples of class i that were predicted to be of class j.

    y_true, y_pred: (N,), integers from 0 to num_classes - 1. Any class may be absent from either, or from both.
    The result always has shape (num_classes, num_classes), and a count may be in the hundreds.
    Example: y_true = [0, 0, 0, 1], y_pred = [0, 1, 1, 1] and 2 classes give [[1, 2], [0, 1]].
    """
    # BEGIN SOLUTION
    counts = np.zeros((num_classes, num_classes), dtype=int)
    np.add.at(counts, (y_true, y_pred), 1)
    return counts
    # END SOLUTION


# %%
with check("confusion_matrix"):
    y_true, y_pred = np.array([0, 2, 2, 0, 2, 2]), np.array([0, 2, 1, 0, 0, 2])
    expect(confusion_matrix(y_true, y_pred, 4), [[2, 0, 0, 0], [0, 0, 0, 0], [1, 1, 2, 0], [0, 0, 0, 0]])


# %% [markdown]
# **Accuracy** is the share of all examples that are classified correctly: $(TP + TN) / (TP + TN + FP + FN)$ with two
# classes. It is one minus the mean zero-one loss, so it prices all errors alike. If one person in a hundred is ill,
# calling everyone healthy is 99% accurate.
#
# ### Exercise: `accuracy` (1 point)

# %%
def accuracy(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    """The share of the examples that are classified correctly, as one number from 0 to 1.

    y_true, y_pred: (N,), integer labels of any number of classes, some of which may be absent. N is at least 1.
    Example: y_true = [0, 1, 2, 2] and y_pred = [0, 1, 1, 2] give 0.75.
    """
    # BEGIN SOLUTION
    return np.mean(y_true == y_pred)
    # END SOLUTION


# %%
with check("accuracy"):
    expect(accuracy(np.array([0, 0, 0, 0, 0, 1, 1, 1]), np.array([0, 0, 0, 0, 1, 1, 0, 0])), 0.625)


# %% [markdown]
# Two other measures ignore the true negatives. **Precision**, $P = TP / (TP + FP)$, is the share of alarms that are
# real. **Recall**, $Q = TP / (TP + FN)$, is the share of positives that are found. Flagging everything gives perfect
# recall, so we combine the two in a weighted harmonic mean, which tends to 0 when either does:
#
# $$\frac{1 + \beta^2}{F_\beta} = \frac{1}{P} + \frac{\beta^2}{Q}.$$
#
# A $\beta$ above 1 favours recall. Substitute the counts and simplify, and you will have fewer ways to divide by zero.
#
# ### Exercise: `f_beta` (3 points)

# %%
def f_beta(y_true: np.ndarray, y_pred: np.ndarray, beta: float) -> float:
    """The F-beta score of class 1, as one number.

    y_true, y_pred: (N,), integers, each 0 or 1   beta > 0
    With no true positive the score is 0, even if neither array holds a 1. Either class may be absent.
    Example: y_true = [1, 0, 0] and y_pred = [1, 1, 0] have precision 1/2 and recall 1, so beta = 2 gives 5/6.
    """
    # BEGIN SOLUTION
    (_, fp), (fn, tp) = confusion_matrix(y_true, y_pred, 2)
    if tp == 0:
        return 0.0
    return (1 + beta**2) * tp / ((1 + beta**2) * tp + beta**2 * fn + fp)
    # END SOLUTION


# %%
with check("f_beta"):
    y_true, y_pred = np.array([1, 1, 1, 1, 0, 0, 0, 0]), np.array([1, 1, 0, 0, 1, 0, 0, 0])
    expect(f_beta(y_true, y_pred, 2.0), 10 / 19)
    expect(f_beta(np.zeros(3, dtype=int), np.zeros(3, dtype=int), 2.0), 0, "with no positives")


# %% [markdown]
# ## Every threshold at once
#
# Often the costs are not yet known, and a model gives only a **score** that is higher for likelier positives. Predict
# positive where the score is at least a threshold, and lower the threshold from infinity. The **ROC curve** (receiver
# operating characteristic) plots the true positive rate, which is recall, against the false positive rate:
#
# $$\mathrm{TPR} = \frac{TP}{TP + FN}, \qquad \mathrm{FPR} = \frac{FP}{FP + TN}.$$
#
# The curve runs from $(0, 0)$ to $(1, 1)$, and moves only when the threshold reaches a score. A positive moves it up,
# and a negative moves it right. No threshold can separate equal scores, so tied examples make one step together, which
# slopes if their labels differ.
#
# Here are three positives and four negatives. The first step flags only the score 0.9, which finds one positive in three
# and raises no false alarm. The two examples at 0.5 are flagged together.
#
# | score | 0.9 | 0.8 | 0.7 | 0.5 | 0.5 | 0.3 | 0.1 |
# |---|---|---|---|---|---|---|---|
# | **label** | 1 | 0 | 1 | 1 | 0 | 0 | 0 |
#
# ![The ROC curve of the seven examples, with each point labelled by its threshold. It steps up, right and up, slopes
# across the tie at 0.5, and then runs right to (1, 1).](attachment:roc.png)
#
# ### Exercise: `roc_curve` (4 points)

# %%
def roc_curve(y_true: np.ndarray, scores: np.ndarray) -> tuple:
    """The pair (fpr, tpr), each of shape (T + 1,), where T is the number of distinct scores.

    y_true: (N,), integers, each 0 or 1, and both occur   scores: (N,), any finite numbers, in any order   N <= 1000
    Scores may be tied, very close, exactly 0, integers, or outside [0, 1].
    The first point is (0, 0). Then each distinct score, from highest to lowest, is a threshold and gives one point,
    with score >= threshold predicted positive. Keep every point. Scores are tied only if they are exactly equal.
    Example: y_true = [1, 0, 1] and scores = [0.9, 0.4, 0.4] give ([0, 0, 1], [0, 0.5, 1]).
    """
    # BEGIN SOLUTION
    thresholds = np.append(np.inf, np.unique(scores)[::-1])
    flagged = scores >= thresholds[:, None]
    return flagged[:, y_true == 0].mean(axis=1), flagged[:, y_true == 1].mean(axis=1)
    # END SOLUTION


# %%
with check("roc_curve"):
    y_true, scores = np.array([0, 1, 1, 0, 1, 0]), np.array([0.6, 0.9, 0.4, 0.2, 0.9, 0.1])
    expect(roc_curve(y_true, scores), ([0, 0, 1 / 3, 1 / 3, 2 / 3, 1], [0, 2 / 3, 2 / 3, 1, 1, 1]))
    y_true, scores = np.array([0, 1, 0, 1, 0, 0]), np.array([0.3, 2.0, -1.0, 0.3, 0.7, -0.5])
    expect(roc_curve(y_true, scores), ([0, 0, 0.25, 0.5, 0.75, 1], [0, 0.5, 0.5, 1, 1, 1]), "with a positive and a negative tied")


# %% [markdown]
# Join the points with straight lines, and consider the **area under the curve** (AUC). Each negative adds a strip of
# width $1 / N_0$, where $N_0$ counts the negatives. The strip's height is the share of positives that score above it,
# plus, on a slope, half of those tied with it. Adding the strips gives
#
# $$\mathrm{AUC} = p(s_1 > s_0) + \tfrac12\, p(s_1 = s_0),$$
#
# where $s_1$ is the score of a random positive and $s_0$ that of a random negative. Only the order of the scores
# matters. Guessing gives $1/2$ on average, and a model that ranks backwards gets less.
#
# ### Exercise: `roc_auc` (3 points)

# %%
def roc_auc(y_true: np.ndarray, scores: np.ndarray) -> float:
    """The area under the ROC curve, by any method, as one number from 0 to 1. It may be below 0.5.

    The arguments are as in `roc_curve`. A tie between a positive and a negative counts half.
    Scores may be tied, very close, exactly 0, integers, or outside [0, 1].
    Example: y_true = [1, 0, 1] and scores = [0.9, 0.4, 0.4] have one pair in order and one tied, and give 0.75.
    """
    # BEGIN SOLUTION
    positives, negatives = scores[y_true == 1, None], scores[y_true == 0]
    return np.mean(positives > negatives) + np.mean(positives == negatives) / 2
    # END SOLUTION


# %%
with check("roc_auc"):
    y_true, scores = np.array([0, 1, 0, 1, 0, 0]), np.array([0.3, 2.0, -1.0, 0.3, 0.7, -0.5])
    expect(roc_auc(y_true, scores), 0.8125)
    expect(roc_auc(y_true, -scores), 0.1875, "with the ranking reversed")


# %% [markdown]
# The same sweep gives the **precision-recall curve**. It has no point before the highest score, because with nothing
# flagged precision is $0/0$. Recall never falls along it, but precision can move either way. Its summary is **average
# precision**: the sum of the precisions, each weighted by the recall gained at that point. Guessing gives a precision
# near the **prevalence**, the share of examples that are positive.
#
# ### Exercise: `precision_recall_curve` (3 points)

# %%
def precision_recall_curve(y_true: np.ndarray, scores: np.ndarray) -> tuple:
    """The pair (precision, recall), each of shape (T,), where T is the number of distinct scores.

    The arguments are as in `roc_curve`, except that there may be no negatives. There is at least one positive.
    Scores may be tied, very close, exactly 0, integers, or outside [0, 1].
    Each distinct score, from highest to lowest, gives one point, with score >= threshold predicted positive.
    Add no end point, and keep the points after recall has reached 1.
    Example: y_true = [1, 0, 1] and scores = [0.9, 0.4, 0.4] give ([1, 2/3], [0.5, 1]).
    """
    # BEGIN SOLUTION
    flagged = scores >= np.unique(scores)[::-1, None]
    tp = flagged[:, y_true == 1].sum(axis=1)
    return tp / flagged.sum(axis=1), tp / y_true.sum()
    # END SOLUTION


# %%
with check("precision_recall_curve"):
    y_true, scores = np.array([0, 1, 1, 0, 1, 0]), np.array([0.6, 0.9, 0.4, 0.2, 0.9, 0.1])
    expect(precision_recall_curve(y_true, scores), ([1, 2 / 3, 0.75, 0.6, 0.5], [2 / 3, 2 / 3, 1, 1, 1]))
    y_true, scores = np.array([0, 1, 0, 1, 0, 0]), np.array([0.3, 2.0, -1.0, 0.3, 0.7, -0.5])
    expect(precision_recall_curve(y_true, scores), ([1, 0.5, 0.5, 0.4, 1 / 3], [0.5, 0.5, 1, 1, 1]), "with a mixed tie")

# %% [markdown]
# ## Experiment: the price of accuracy
#
# `biopsies.csv` holds 569 real diagnoses, each with the probability of malignancy from a modest model that was not
# trained on that biopsy (see `DATA.md`). Let a missed cancer cost ten times as much as a false alarm. Expect the Bayes
# action to lose about 15 points of accuracy against MAP, and yet to cut the loss to about a third. Each experiment takes
# about a second, or several with plain loops.

# %%
p, malignant = np.loadtxt("biopsies.csv", delimiter=",", skiprows=1, unpack=True)
malignant = malignant.astype(int)
costs = np.array([[0.0, 1.0], [10.0, 0.0]])


def loss_and_accuracy(actions):
    return costs[malignant, actions].mean(), accuracy(malignant, actions)


outcomes = {}
for name, loss in [("MAP", 1 - np.eye(2)), ("Bayes", costs)]:
    actions = np.asarray(bayes_action(np.column_stack([1 - p, p]), loss))
    outcomes[name] = mean_loss, share_right = loss_and_accuracy(actions)
    (_, alarms), (misses, _) = confusion_matrix(malignant, actions, 2)
    print(f"{name:5}  {misses:3.0f} missed  {alarms:3.0f} false alarms  accuracy {share_right:.0%}  mean loss {mean_loss:.2f}")

cuts = np.arange(0.005, 1, 0.01)
losses, accuracies = np.transpose([loss_and_accuracy((p > cut).astype(int)) for cut in cuts])
fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
for axes, values in [(left, losses), (right, accuracies)]:
    axes.plot(cuts, values)
    axes.axvline(cost_threshold(costs), color="C1", linestyle="--", label="your cost_threshold")
    axes.axvline(0.5, color="black", linestyle=":", label="MAP")
    axes.set(xlabel="threshold on the probability of malignant")
    axes.legend()
left.set(ylabel="mean loss", ylim=0, title="The loss is least near your threshold")
right.set(ylabel="accuracy", title="Accuracy prefers a higher one")
plt.show()

# %% [markdown]
# ### Question 1 (2 points)
#
# A colleague replaces every probability $p$ by $p^2$. What happens to the AUC? What happens to the decisions made with
# your threshold, and to their loss? Give reasons, and use the left plot.

# %% [markdown] tags=["written:ranking_and_calibration", "points:2"]
# Squaring keeps the order of numbers in $[0, 1]$, so the ROC curve and the AUC stay the same. But $p^2 > 1/11$ means
# $p > 0.30$, so fewer patients are called back, more cancers are missed, and the loss rises from about 0.4 to about
# 0.7. The Bayes action needs probabilities that match real frequencies, which the AUC cannot vouch for.
#
# **Marking guide.**
#
# - 1 point: the AUC is unchanged, because the order is.
# - 0.5 points: the effective threshold on $p$ rises, to $\sqrt{1/11}$.
# - 0.5 points: so more cancers are missed, and the loss rises.
#
# "The probabilities get worse", with no direction, earns nothing.

# %% [markdown]
# ## Experiment: when the disease is rare
#
# Of these biopsies 37% are malignant, far more than a screening programme would see. We keep all 357 benign cases and
# draw ever fewer malignant ones, leaving the scores alone. Each curve and number is a mean over 50 draws, because one
# draw of 15 cases is noisy. Expect the AUC to stay near 0.89, while average precision falls from above 0.8 to about
# 0.4. In the last row, compare the model's accuracy with that of always saying benign. The model's probabilities
# still assume a prevalence of 37%, so the threshold 0.5 no longer gives the MAP class.

# %%
rng = np.random.default_rng(0)
benign_rows, malignant_rows = np.flatnonzero(malignant == 0), np.flatnonzero(malignant == 1)
grid = np.linspace(0, 1, 201)
summaries, mean_rocs, mean_precisions = [], [], []

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
print("prevalence    AUC  average precision  F1 at 0.5  accuracy at 0.5  always benign")
for kept, color, style in [(212, "C0", "-"), (60, "C1", "--"), (15, "black", ":")]:
    rocs, precisions, measures = [], [], []
    for _ in range(50):
        rows = np.append(benign_rows, rng.choice(malignant_rows, kept, replace=False))
        y, scores = malignant[rows], p[rows]
        precision, recall = map(np.asarray, precision_recall_curve(y, scores))
        rocs.append(np.interp(grid, *roc_curve(y, scores)))
        precisions.append(precision[np.searchsorted(recall, grid[1:] - 1e-9)])
        average_precision, guess = np.diff(recall, prepend=0) @ precision, (scores > 0.5).astype(int)
        measures.append([y.mean(), roc_auc(y, scores), average_precision, f_beta(y, guess, 1), accuracy(y, guess)])
    summaries.append(np.mean(measures, axis=0))
    mean_rocs.append(np.mean(rocs, axis=0))
    mean_precisions.append(np.mean(precisions, axis=0))
    prevalence = summaries[-1][0]
    print("{:10.0%} {:6.2f} {:18.2f} {:10.2f} {:16.0%} {:14.0%}".format(*summaries[-1], 1 - prevalence))
    left.plot([0, *grid], [0, *mean_rocs[-1]], style, color=color, label=f"{prevalence:.0%} malignant")
    right.plot(grid[1:], mean_precisions[-1], style, color=color, label=f"{prevalence:.0%} malignant")
left.set(xlabel="false positive rate", ylabel="true positive rate", ylim=(0, 1.03), title="The ROC curve stays")
right.set(xlabel="recall", ylabel="precision", ylim=(0, 1.03), title="The precision-recall curve sinks")
left.legend()
right.legend()
plt.show()

# %% [markdown]
# ### Question 2 (3 points)
#
# Why does the ROC curve stay? Write precision in terms of TPR, FPR and the prevalence $\pi$. One threshold gives about
# $\mathrm{TPR} = 0.8$ and $\mathrm{FPR} = 0.2$: what share of its alarms would be real at $\pi = 0.01$?

# %% [markdown] tags=["written:imbalance", "points:3"]
# TPR is computed among the positives alone, and FPR among the negatives alone. Dropping positives at random changes
# their number but not the distribution of their scores, so both rates stay, apart from noise. Precision mixes the
# classes. With $TP = N \pi\, \mathrm{TPR}$ and $FP = N (1 - \pi)\, \mathrm{FPR}$,
#
# $$P = \frac{\pi\, \mathrm{TPR}}{\pi\, \mathrm{TPR} + (1 - \pi)\, \mathrm{FPR}} = \frac{0.008}{0.008 + 0.198} \approx 0.04.$$
#
# **Marking guide.**
#
# - 1 point: each rate is taken within one class, whose scores keep their distribution.
# - 1 point: gives the formula for precision.
# - 1 point: reaches about 4%.

# %% [markdown]
# ## Further reading
#
# - Bishop, *Pattern Recognition and Machine Learning*, section 1.5, "Decision Theory", includes the reject option and
#   losses for regression.
# - Fawcett, "An introduction to ROC analysis", *Pattern Recognition Letters* 27 (2006), pages 861 to 874.

# %% [markdown]
# # Support vector machines and duality
#
# Many lines may separate two classes. A support vector machine (SVM) picks the one with the most room on either side,
# and comes with a proof that it has found the best. By the end you will be able to
#
# - turn a wide margin into a convex objective, and find its subgradients;
# - derive the dual problem, and solve it;
# - read the classifier off the dual solution, and certify it with the duality gap.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** `X` has shape `(N, D)`, with one example $x_i$ in each row. The labels $y_i$ are $-1$ or $+1$.
# Every array but `y` holds floats.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## The hard margin
#
# We predict the sign of $w \cdot x + b$. The **margin** of example $i$ is $m_i = y_i (w \cdot x_i + b)$, which is positive
# when the prediction is right. Doubling $(w, b)$ doubles every margin without moving the boundary, so the real
# distance to the boundary is $m_i / \lVert w \rVert$. The **geometric margin** is the full width of the empty band
# centred on the boundary: twice the smallest of these distances. Many books give that name to the smallest distance
# itself, so ours is twice theirs.
#
# For example, $w = (3, 4)$ has length 5. With $b = -2$, a positive example at $(2, 1)$ has the margin 8, and lies 8/5 from
# the boundary. In the picture, $(w, b)$ is scaled so that the nearest examples have a margin of 1.
#
# ![Two classes with an empty band between them. The boundary runs down the middle of the band, w is perpendicular to
# it, and the nearest examples touch the band's edges.](attachment:margin.png)
#
# ### Exercise: `geometric_margin` (2 points)

# %%
def geometric_margin(w: np.ndarray, b: float, X: np.ndarray, y: np.ndarray) -> float:
    """Twice the smallest signed distance from an example to the boundary. It is negative if any is misclassified.

    w: (D,), not all zero   b: a number   X: (N, D)   y: (N,), each -1 or +1   There may be one feature.
    Example: w = [2], b = -4, X = [[1], [5]] and y = [-1, 1] have distances 1 and 3, and so give 2.
    """
    # BEGIN SOLUTION
    return 2 * np.min(y * (X @ w + b)) / np.linalg.norm(w)
    # END SOLUTION


# %%
with check("geometric_margin"):
    w, X = np.array([3.0, 4.0]), np.array([[2.0, 1.0], [0.0, -1.0], [1.0, 3.0]])
    expect(geometric_margin(w, -2.0, X, np.array([1, -1, 1])), 2.4)
    expect(geometric_margin(w, -2.0, X, np.array([1, -1, -1])), -5.2, "with one example misclassified")


# %% [markdown]
# If the classes are separated, rescale $(w, b)$ so that the smallest margin is 1. The width is then
# $2 / \lVert w \rVert$. So the **hard-margin** SVM minimises $\frac12 \lVert w \rVert^2$ subject to every $m_i \ge 1$.
#
# ## Paying for errors
#
# When the classes overlap, no $(w, b)$ meets those constraints. We could count errors instead, but the count is flat
# almost everywhere and hard to minimise. A **surrogate loss** is a convex stand-in for it.
#
# | `kind` | loss at margin $m$ | used by |
# |---|---|---|
# | `"zero_one"` | 1 if $m < 0$, else 0 | the error count |
# | `"hinge"` | $\max(0, 1 - m)$ | the SVM |
# | `"exponential"` | $e^{-m}$ | AdaBoost |
# | `"logistic"` | $\log(1 + e^{-m})$ | logistic regression |
#
# ![The four losses against the margin. The zero-one loss is a step at 0. The hinge falls in a straight line to 0 at a
# margin of 1. The exponential and logistic losses fall smoothly and never reach 0.](attachment:losses.png)
#
# We count a margin of exactly 0 as no error. Beware of what that allows: $w = 0$ and $b = 0$ put every example on the
# boundary, and so make no errors at all. Many books count $m \le 0$ for that reason. The surrogates are not fooled, as
# each is positive at 0.
#
# Of the three surrogates, only the hinge ever reaches 0. Beware that $e^{1000}$ overflows; `np.logaddexp(u, v)` computes
# $\log(e^u + e^v)$ safely.
#
# ### Exercise: `surrogate_loss` (3 points)

# %%
def surrogate_loss(margins: np.ndarray, kind: str) -> np.ndarray:
    """The loss of each entry of `margins`, an array of any shape. The result has that shape.

    `kind` is "zero_one", "hinge", "exponential" or "logistic". A margin of exactly 0 has a zero-one loss of 0.
    The logistic loss uses the natural log. A margin may be very close to 0, or as low as -45.
    Example: the margins [-1, 0.5, 2] have the hinge losses [2, 0.5, 0].
    """
    # BEGIN SOLUTION
    losses = {
        "zero_one": lambda m: np.where(m < 0, 1.0, 0.0),
        "hinge": lambda m: np.maximum(0, 1 - m),
        "exponential": lambda m: np.exp(-m),
        "logistic": lambda m: np.logaddexp(0, -m),
    }
    return losses[kind](margins)
    # END SOLUTION


# %%
with check("surrogate_loss"):
    expect(surrogate_loss(np.array([-2.0, 0.0, 0.25, 3.0]), "zero_one"), [1, 0, 0, 0], "zero_one")
    expect(surrogate_loss(np.array([-2.0, 0.0, 0.25, 3.0]), "hinge"), [3, 1, 0.75, 0], "hinge")
    expect(surrogate_loss(np.log([0.25, 2]), "exponential"), [4, 0.5], "exponential")
    expect(surrogate_loss(np.array([0, -np.log(4), np.log(2)]), "logistic"), np.log([2, 5, 1.5]), "logistic")


# %% [markdown]
# ## The soft margin
#
# Give each example a **slack** $\xi_i$, by which it may fall short, at a price $C > 0$. This is the **primal** problem:
#
# $$\min_{w, b, \xi}\ \tfrac12 \lVert w \rVert^2 + C \sum_i \xi_i \quad \text{subject to} \quad m_i \ge 1 - \xi_i, \quad \xi_i \ge 0.$$
#
# ![A band that is not empty. An example inside the band has a slack between 0 and 1, and one on the wrong side has a
# slack above 1. Each slack is measured from the example's own edge of the band.](attachment:slack.png)
#
# The cheapest legal slack is the hinge loss, so we can drop the constraints:
#
# $$P(w, b) = \tfrac12 \lVert w \rVert^2 + C \sum_i \max(0, 1 - m_i).$$
#
# The sum measures the **empirical risk**, the misfit to these examples. The first term, the price of a narrow band, is
# sometimes called the **structural risk**. $C$ trades one against the other. The band is still $2 / \lVert w \rVert$ wide,
# but need no longer be empty. For separable classes, a large enough $C$ gives the hard margin.
#
# ### Exercise: `primal_objective` (2 points)

# %%
def primal_objective(w: np.ndarray, b: float, X: np.ndarray, y: np.ndarray, C: float) -> float:
    """The number P(w, b). The hinge losses are summed, and b is not penalised.

    w: (D,)   b: a number   X: (N, D)   y: (N,), each -1 or +1   There may be one feature.
    Every example may lie beyond the band.
    Example: with w = 0 and b = 0 every hinge loss is 1, so P is C times N.
    """
    # BEGIN SOLUTION
    return w @ w / 2 + C * surrogate_loss(y * (X @ w + b), "hinge").sum()
    # END SOLUTION


# %%
with check("primal_objective"):
    X, y = np.array([[2.0, 1.0], [0.0, -1.0], [1.0, 3.0], [-1.0, 0.0]]), np.array([1, -1, -1, 1])
    expect(primal_objective(np.array([1.0, -2.0]), 0.5, X, y, 3.0), 19)


# %% [markdown]
# Watch that trade in the smallest case. There is one feature, a positive example at $x = a$, and a negative one at
# $x = -a$. By symmetry we may take $b = 0$. Suppose that $C$ is so small that both examples end up strictly inside the band.
# Write $P$ as a function of $w$ alone, find its minimum, and work out the two risks there. Which of them rises with $C$?
#
# ### Exercise: `risks_at_the_optimum` (2 points)

# %% tags=["formula"]
def risks_at_the_optimum(a: float, C: float) -> np.ndarray:
    """The array [structural risk, empirical risk] at the best w, when both examples lie inside the band.

    The first is w^2 / 2. The second is the sum of the two hinge losses, without the factor C.
    """
    # BEGIN SOLUTION
    w = 2 * C * a
    return np.array([w**2 / 2, 2 * (1 - a * w)])
    # END SOLUTION


# %% [markdown]
# $P$ has a kink wherever some $m_i = 1$, and no gradient there. A **subgradient** at $\theta = (w, b)$ is any $g$ whose
# plane stays under the function: $P(\theta') \ge P(\theta) + g \cdot (\theta' - \theta)$ for all $\theta'$. Where a
# gradient exists, it is the only subgradient.
#
# The hinge has slope $-1$ for $m < 1$ and 0 for $m > 1$. At the kink, any slope from $-1$ to 0 will do. Choose one slope
# for each example, and finish the chain rule through $m_i$, for both $w$ and $b$.
#
# ### Exercise: `primal_subgradient` (3 points)

# %%
def primal_subgradient(w: np.ndarray, b: float, X: np.ndarray, y: np.ndarray, C: float) -> tuple:
    """A subgradient of `primal_objective`, as the pair (dw, db). dw has shape (D,), and db is one number.

    Some margins may be exactly 1. Any pair that is a subgradient in (w, b) together is then accepted.
    Others may be very close to 1. There may be one feature, and every example may lie beyond the band.
    Example: w = [0], b = 0, X = [[2]], y = [1] and C = 3 give ([-6], -3).
    """
    # BEGIN SOLUTION
    pulls = C * y * (y * (X @ w + b) < 1)
    return w - X.T @ pulls, -pulls.sum()
    # END SOLUTION


# %%
with check("primal_subgradient"):
    X, y = np.array([[2.0, 1.0], [0.0, -1.0], [1.0, 3.0], [-1.0, 0.0]]), np.array([1, -1, -1, 1])
    expect(primal_subgradient(np.array([1.0, -2.0]), 0.5, X, y, 3.0), ([-2, -8], -3))
    dw, db = primal_subgradient(np.array([1.0]), 0.0, np.array([[1.0]]), np.array([1]), 3.0)
    expect(dw[0] - db, 1, "at a kink with x = 1, dw - db is the same for every slope")


# %% [markdown]
# ## The dual
#
# Start with one variable: minimise $\frac12 w^2$ subject to $w \ge 3$. The answer is plainly $4.5$. To reach it another way,
# drop the constraint, and charge a price $\alpha \ge 0$, the **multiplier**, for each unit by which $w$ falls short:
#
# $$\mathcal L(w, \alpha) = \tfrac12 w^2 - \alpha\, (w - 3).$$
#
# For a legal $w$ the charge is a refund, so $\mathcal L \le \frac12 w^2$. The least $\mathcal L$ over *all* $w$ is therefore a lower
# bound on the answer. At the price 1 the best $w$ is 1, and the bound is $2.5$. At the price 2 the bound is 4, at 3 it is
# $4.5$, and at 4 it is back to 4. The best price gives the answer exactly, and makes the best $w$ legal.
#
# The SVM has two constraints for each example. Give them the multipliers $\alpha_i \ge 0$ and $\mu_i \ge 0$, to form the
# **Lagrangian**
#
# $$\mathcal L = \tfrac12 \lVert w \rVert^2 + C \sum_i \xi_i -
# \sum_i \alpha_i \big( y_i (w \cdot x_i + b) - 1 + \xi_i \big) - \sum_i \mu_i \xi_i.$$
#
# As before, its minimum over $(w, b, \xi)$ is a lower bound on every value of $P$. Setting the three derivatives to zero gives
#
# $$w = \sum_i \alpha_i y_i x_i, \qquad \sum_i \alpha_i y_i = 0, \qquad \alpha_i + \mu_i = C.$$
#
# The last two are conditions on the prices: without them, $b$ or $\xi_i$ could drive $\mathcal L$ to $-\infty$. Now substitute all
# three. Collect the terms in $\xi_i$, then those in $b$, and then those in $w$. Only $\alpha$ and the data remain.
#
# ### Exercise: `lagrangian_minimum` (2 points)

# %% tags=["formula"]
def lagrangian_minimum(alpha: np.ndarray, X: np.ndarray, y: np.ndarray) -> float:
    """The minimum of the Lagrangian over w, b and the slacks, for multipliers that meet the last two conditions.

    alpha: (N,)   X: (N, D)   y: (N,), each -1 or +1
    """
    # BEGIN SOLUTION
    w = X.T @ (alpha * y)
    return np.sum(alpha) - w @ w / 2
    # END SOLUTION


# %% [markdown]
# Call that lower bound $D(\alpha)$. The **dual** problem seeks the highest one. Since $\mu_i = C - \alpha_i$ may not be negative,
# it is
#
# $$\max_\alpha\ D(\alpha) \quad \text{subject to} \quad 0 \le \alpha_i \le C, \quad \sum_i \alpha_i y_i = 0.$$
#
# An $\alpha$ that meets these constraints is **feasible**. Write your $D$ with a double sum, and you will see that the
# examples enter only through the **Gram matrix**, $K_{ij} = x_i \cdot x_j$. (In an array's shape, `D` still counts the features.)
#
# The top of the box $[0, C]$ is the price of slack. Some books average the slack, as $\frac{C'}{N} \sum_i \xi_i$. That is
# our problem with $C = C'/N$, so its box is $[0, C'/N]$.
#
# ### Exercise: `dual_objective` (2 points)

# %%
def dual_objective(alpha: np.ndarray, K: np.ndarray, y: np.ndarray) -> float:
    """The number D(alpha), which the dual maximises. Evaluate your formula whether or not alpha is feasible.

    alpha: (N,)   K: (N, N), the Gram matrix, without labels   y: (N,), each -1 or +1
    Example: alpha = [0.5, 0.5], K = [[1, -1], [-1, 1]] and y = [-1, 1] give 0.5.
    """
    # BEGIN SOLUTION
    signed = alpha * y
    return alpha.sum() - signed @ K @ signed / 2
    # END SOLUTION


# %%
with check("dual_objective"):
    X, y = np.array([[2.0, 1.0], [0.0, -1.0], [1.0, 3.0], [-1.0, 0.0]]), np.array([1, -1, -1, 1])
    expect(dual_objective(np.array([0.5, 1, 0.25, 0.75]), X @ X.T, y), 2.21875)


# %% [markdown]
# The smallest dual can be solved by hand. Take one example of each class, a distance $d$ apart, and a $C$ so large that the
# top of the box plays no part: the hard margin. What does the equality constraint say about the two multipliers? Use it
# to write $D$ as a function of one number, and maximise. To check, find $w$: the band should be exactly $d$ wide.
#
# ### Exercise: `two_point_alpha` (2 points)

# %% tags=["formula"]
def two_point_alpha(d: float) -> float:
    """The hard-margin multiplier of either of two examples with opposite labels, a distance d apart."""
    # BEGIN SOLUTION
    return 2 / d**2
    # END SOLUTION


# %% [markdown]
# ## Solving the dual
#
# One $\alpha_i$ cannot move alone without breaking $\sum_i \alpha_i y_i = 0$. **Sequential minimal optimisation** (SMO)
# starts at $\alpha = 0$ and moves two at a time:
#
# $$\alpha_i \leftarrow \alpha_i + y_i t, \qquad \alpha_j \leftarrow \alpha_j - y_j t.$$
#
# Whatever the labels, the first change adds $t$ to $\sum_i \alpha_i y_i$ and the second takes it away. So the pair slides
# along a line, until one of the two meets a wall of the box.
#
# ![The square of allowed values for two multipliers. With opposite labels they rise together along a diagonal. With
# equal labels one rises as the other falls, and here the step stops at a wall before it reaches the best point on the
# line.](attachment:smo.png)
#
# To see what a move gains, write $s_i = y_i - \sum_k \alpha_k y_k K_{ik}$. This is $y_i - w \cdot x_i$: the bias that example $i$
# would need for a margin of exactly 1. Expanding $D$ shows that the move raises it by
#
# $$(s_i - s_j)\, t - \tfrac12 d_{ij}^2\, t^2, \qquad d_{ij}^2 = K_{ii} + K_{jj} - 2 K_{ij} = \lVert x_i - x_j \rVert^2.$$
#
# So there is something to gain while two examples that have room to move disagree about the bias. Each round goes like this.
#
# 1. **Find the room.** How large can $t$ be if an entry plays $i$? With the label $+1$ it rises, and has $C - \alpha_i$ to go. With
#    the label $-1$ it falls, and has $\alpha_i$. For playing $j$ it is the other way round. Count room below $10^{-12}$ as none.
# 2. **Choose the pair.** Among the entries with room to play $i$, take the largest $s_i$. Among those with room to play $j$,
#    take the smallest $s_j$.
# 3. **Stop** if $s_i - s_j$ is below about $10^{-6}$. No pair can help, so $\alpha$ is optimal.
# 4. **Step.** Find the top of the parabola, and shorten $t$ to the room that both entries have. If $x_i = x_j$, the curvature
#    $d_{ij}^2$ is 0 and the parabola is a line: go as far as the room allows.
#
# Here is a whole run, for the one-dimensional examples $x = (4, 2, 0)$ with $y = (+1, +1, -1)$ and $C = 1$. Entries are
# numbered from 0, and ties go to the first. Follow it on paper before you write any code.
#
# | $\alpha$ | $w$ | $s$ | $i, j$ | gain | $t$ |
# |---|---|---|---|---|---|
# | (0, 0, 0) | 0 | (1, 1, −1) | 0, 2 | $2t - 8t^2$ | 1/8 |
# | (1/8, 0, 1/8) | 1/2 | (−1, 0, −1) | 1, 0 | $t - 2t^2$ | 1/8, cut from 1/4 as $\alpha_0$ reaches 0 |
# | (0, 1/8, 1/8) | 1/4 | (0, 1/2, −1) | 1, 2 | $1.5t - 2t^2$ | 3/8 |
# | (0, 1/2, 1/2) | 1 | (−3, −1, −1) | 1, 1 | none | stop |
#
# The far example was taken up and then dropped, and the two that remain agree on the bias $-1$. Larger problems take tens to
# thousands of rounds.
#
# Sweeping over all pairs works too, more slowly. So does gradient ascent, if each step is projected onto both
# constraints at once.
#
# ### Exercise: `solve_dual` (5 points)

# %%
def solve_dual(K: np.ndarray, y: np.ndarray, C: float) -> np.ndarray:
    """A feasible alpha of shape (N,) that maximises `dual_objective`, by any method.

    Each constraint must hold to within 1e-4, and D(alpha) must be within 0.1% of the maximum.
    K is the Gram matrix of any features, and may be singular. Both classes occur, and may overlap.
    An example may be repeated, with the same label or with the opposite one.
    In the hidden checks N <= 20 and 0.05 <= C <= 10; a call should take under two seconds.
    Example: K = [[1, -1], [-1, 1]] and y = [-1, 1] give [0.5, 0.5] if C >= 0.5, and [C, C] otherwise.
    """
    # BEGIN SOLUTION
    alpha = np.zeros(len(y))
    while True:
        s = y - K @ (alpha * y)
        room_as_i = np.where(y == 1, C - alpha, alpha)
        room_as_j = C - room_as_i
        i = np.argmax(np.where(room_as_i > 1e-12, s, -np.inf))
        j = np.argmin(np.where(room_as_j > 1e-12, s, np.inf))
        if s[i] - s[j] < 1e-6:
            return alpha
        curvature = K[i, i] + K[j, j] - 2 * K[i, j]
        top = (s[i] - s[j]) / curvature if curvature > 0 else np.inf
        t = min(top, room_as_i[i], room_as_j[j])
        alpha[i] += y[i] * t
        alpha[j] -= y[j] * t
    # END SOLUTION


# %%
with check("solve_dual"):
    X, y = np.array([[1.0], [3.0], [4.0]]), np.array([-1, 1, 1])
    expect(solve_dual(X @ X.T, y, 2.0), [0.5, 0.5, 0], "inside the box", atol=0.02)
    expect(solve_dual(X @ X.T, y, 0.2), [0.2, 0.2, 0], "on the box", atol=0.02)
    expect(solve_dual(np.ones((2, 2)), np.array([1, -1]), 0.7), [0.7, 0.7], "one point with both labels", atol=0.02)
    X, y = 2 * np.sin(3 * np.arange(48.0).reshape(16, 3) ** 2), np.resize([1, -1, -1], 16)
    alpha = np.asarray(solve_dual(X @ X.T, y, 10.0))
    expect(alpha @ y, 0, "the sum of alpha_i y_i, for 16 overlapping examples", atol=1e-4)
    expect(dual_objective(alpha, X @ X.T, y), 95.554, "your dual_objective there", rtol=1e-3)

# %% [markdown]
# ## Back to the classifier
#
# The primal is convex with linear constraints, so the highest lower bound equals its minimum: **strong duality**. The
# terms subtracted in $\mathcal L$ must then vanish: $\alpha_i (m_i - 1 + \xi_i) = 0$ and $(C - \alpha_i)\, \xi_i = 0$. With
# feasibility and the zero derivatives, these are the **Karush–Kuhn–Tucker** (KKT) conditions. They leave three cases.
#
# | multiplier | margin | the example is |
# |---|---|---|
# | $\alpha_i = 0$ | $m_i \ge 1$ | absent from $w$ |
# | $0 < \alpha_i < C$ | $m_i = 1$ | a **support vector** on its edge of the band |
# | $\alpha_i = C$ | $m_i \le 1$ | a support vector that may have crossed that edge |
#
# ### Exercise: `inside_the_band` (1 point)
#
# At the optimum for $C = 2$, an example has the margin $0.4$. What are its slack and its multiplier?
#
# - **A.** $\xi = 0$ and $\alpha = 0$.
# - **B.** $\xi = 0.6$, and $\alpha$ may be anywhere strictly between 0 and 2.
# - **C.** $\xi = 0.6$ and $\alpha = 2$.
# - **D.** $\xi = 0.4$ and $\alpha = 2$.
# - **E.** $\xi = 0.6$ and $\alpha = 1.2$.

# %% tags=["choice"]
inside_the_band = "C"


# %% [markdown]
# Now recover the classifier. You already have a formula for $w$. Any example in the table's middle row determines $b$.
# If that row is empty, every example still bounds $b$ from above or below, and any $b$ within all the bounds is optimal.
#
# Another route needs no cases. With $w$ fixed, $P$ is convex and piecewise linear in $b$, so one of its $N$ kinks is a minimum.
#
# ### Exercise: `recover_primal` (4 points)

# %%
def recover_primal(alpha: np.ndarray, X: np.ndarray, y: np.ndarray, C: float) -> tuple:
    """A pair (w, b) that minimises `primal_objective`, given an optimal alpha. w has shape (D,), and b is one number.

    Entries of alpha on a bound are exactly 0 or C. Any others are at least 0.001 from both, but there may be none,
    or they may all be in one class. Both classes occur, and there may be one feature.
    Where several b are optimal, any is accepted. b must be within 1e-4 of an optimal value.
    Example: alpha = [0.5, 0.5], X = [[0], [2]], y = [-1, 1] and C = 3 give ([1], -1).
    """
    # BEGIN SOLUTION
    w = X.T @ (alpha * y)
    kinks = y - X @ w
    return w, min(kinks, key=lambda b: primal_objective(w, b, X, y, C))
    # END SOLUTION


# %%
with check("recover_primal"):
    X, y = np.array([[1.0], [3.0], [4.0], [2.5], [2.2]]), np.array([-1, 1, 1, -1, 1])
    expect(recover_primal(np.array([0.8, 0.8, 0, 2, 2]), X, y, 2.0), ([1], -2), atol=1e-4)
    w, b = recover_primal(np.array([0.2, 0.2, 0]), X[:3], y[:3], 0.2)
    expect(b, -0.4, "with every alpha on a bound, any b from -0.6 to -0.2 is optimal", atol=0.2001)


# %% [markdown]
# ## A certificate
#
# For any $(w, b)$ and any feasible $\alpha$, related or not, $D(\alpha) \le \min P \le P(w, b)$. This is **weak duality**.
# The **duality gap** between the two ends therefore limits how far either is from optimal, without our knowing the optimum.
#
# ### Exercise: `duality_gap` (2 points)

# %%
def duality_gap(alpha: np.ndarray, w: np.ndarray, b: float, X: np.ndarray, y: np.ndarray, C: float) -> float:
    """The primal objective at (w, b) minus the dual objective at alpha, as one number.

    alpha is feasible. Neither side need be optimal, and (w, b) need not come from alpha. There may be one feature.
    Example: alpha = 0, w = 0 and b = 0 give C times N.
    """
    # BEGIN SOLUTION
    return primal_objective(w, b, X, y, C) - dual_objective(alpha, X @ X.T, y)
    # END SOLUTION


# %%
with check("duality_gap"):
    X, y = np.array([[2.0, 1.0], [0.0, -1.0], [1.0, 3.0], [-1.0, 0.0]]), np.array([1, -1, -1, 1])
    expect(duality_gap(np.array([0.5, 1, 0.25, 0.75]), np.array([1.0, -2.0]), 0.5, X, y, 3.0), 16.78125)

# %% [markdown]
# ## Experiment: support vectors as C varies
#
# `wine.csv` describes 178 real wines (`DATA.md` gives the source). We tell cultivar 2 from the others, first with 60
# wines and two standardised features. Expect the band to narrow and the support vectors to thin out as $C$ grows. Each
# cell should take a second or two, or longer if you sweep over all pairs or use gradient ascent.

# %%
table = np.loadtxt("wine.csv", delimiter=",", skiprows=1)
wines = (table[:, :-1] - table[:, :-1].mean(axis=0)) / table[:, :-1].std(axis=0)
labels = np.where(table[:, -1] == 2, 1, -1)


def train(X, y, C):
    alpha = np.array(solve_dual(X @ X.T, y, C), dtype=float)
    # Rounding can leave an entry a hair from its bound, and recover_primal expects it to be exact.
    alpha[alpha < 1e-8] = 0
    alpha[alpha > C - 1e-8] = C
    w, b = recover_primal(alpha, X, y, C)
    return alpha, np.asarray(w), b


X, y = wines[::3, [0, 9]], labels[::3]
grid = np.stack(np.meshgrid([-2.5, 2.5], [-2, 3.2]), axis=-1)
counts, widths = [], []
fig, axes = plt.subplots(1, 3, figsize=(11, 4.5), sharey=True, layout="constrained")
for ax, C in zip(axes, [0.05, 0.5, 10.0]):
    alpha, w, b = train(X, y, C)
    counts.append(np.count_nonzero(alpha))
    widths.append(2 / np.linalg.norm(w))
    ax.scatter(*X[y == 1].T, marker="o", s=22, label="cultivar 2")
    ax.scatter(*X[y == -1].T, marker="^", s=22, label="other cultivars")
    ax.scatter(*X[alpha > 0].T, s=110, facecolors="none", edgecolors="black", linewidths=0.7, label="support vector")
    ax.contour(*grid.transpose(2, 0, 1), grid @ w + b, [-1, 0, 1], colors="black", linestyles=[":", "-", ":"])
    ax.set(xlabel="alcohol", title=f"C = {C:g}\n{counts[-1]} support vectors, width {widths[-1]:.2f}")
axes[0].set(ylabel="colour intensity")
fig.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)
plt.show()

# %% [markdown]
# ### Question 1 (2 points)
#
# Why does a small $C$ give more support vectors? And if you deleted a wine that is not circled, why would the solution
# stay optimal?

# %% [markdown] tags=["written:support_vectors", "points:2"]
# A small $C$ makes slack cheap, so the optimum has a small $\lVert w \rVert$ and a wide band. By the KKT conditions, every
# example with $m_i < 1$ has $\alpha_i = C$, and a wide band holds more of them. An uncircled wine has $\alpha_i = 0$ and
# $m_i \ge 1$, so it adds nothing to $D$, to $P$ or to $\sum_i \alpha_i y_i$. Without it $\alpha$ is still feasible and the
# gap is still 0, which proves optimality.
#
# **Marking guide.**
#
# - 1 point: cheap slack widens the band, and every example inside it is a support vector.
# - 1 point: the KKT conditions, or the zero gap, survive the deletion.
#
# "It is far from the boundary", alone, earns nothing.

# %% [markdown]
# ## Experiment: closing the gap
#
# Now take all 178 wines and all 13 features. We solve the dual on a few wines, add the five others with the smallest
# margins, and repeat until none left out has a margin below 1. Padded with zeros, each $\alpha$ is feasible for the whole
# problem, so each round gives a true gap. Expect it to end below 0.001 (if not, tighten your stopping rule), having used
# about a quarter of the wines. For comparison, we also descend along your subgradient, with shrinking steps.

# %%
C = 0.2
chosen = np.isin(np.arange(len(labels)), [0, 60, 130])
sizes, primals, duals, gaps = [], [], [], []
while True:
    alpha = np.zeros(len(labels))
    alpha[chosen], w, b = train(wines[chosen], labels[chosen], C)
    sizes.append(chosen.sum())
    primals.append(primal_objective(w, b, wines, labels, C))
    duals.append(dual_objective(alpha, wines @ wines.T, labels))
    gaps.append(duality_gap(alpha, w, b, wines, labels, C))
    left_out = np.where(chosen, np.inf, labels * (wines @ w + b))
    if not np.any(left_out < 1):
        break
    chosen[np.argsort(left_out)[:5]] = True
print(f"with {sizes[-1]} wines: primal {primals[-1]:.5f}, dual {duals[-1]:.5f}, gap {gaps[-1]:.1e}")

w, b, descent_gaps = np.zeros(13), 0.0, []
for step in range(1, 1001):
    dw, db = primal_subgradient(w, b, wines, labels, C)
    w, b = w - np.asarray(dw) / (step + 10), b - db / (step + 10)
    descent_gaps.append(primal_objective(w, b, wines, labels, C) - duals[-1])

fig, (left, middle, right) = plt.subplots(1, 3, figsize=(11, 3.5), layout="constrained")
left.semilogy(sizes, primals, "o-", label="primal P")
left.semilogy(sizes, duals, "s--", label="dual D")
left.set(xlabel="wines given to the solver", ylabel="objective on all 178 wines", title="The bounds meet")
left.legend()
middle.semilogy(sizes, np.maximum(gaps, 1e-12), "o-", color="black")
middle.set(xlabel="wines given to the solver", ylabel="P − D", title="The gap closes")
right.loglog(np.arange(1, 1001), descent_gaps, color="black", linewidth=0.8)
right.set(xlabel="step", ylabel="P − final D", title="Subgradient descent")
plt.show()

# %% [markdown]
# ### Question 2 (2 points)
#
# For logistic regression we stop when the gradient is small. Why can that rule fail here, even at the exact optimum? What
# does a gap of 0.01 guarantee instead, and what must be true of $\alpha$?

# %% [markdown] tags=["written:when_to_stop", "points:2"]
# The optimum usually lies on a kink, since an example with $0 < \alpha_i < C$ has $m_i = 1$. Zero is one of the
# subgradients there, but it needs the hinge slope $-\alpha_i / C$. Code that picks $-1$ or 0 returns another, which need
# not be small. A gap of 0.01 guarantees $P(w, b) - \min P \le 0.01$, by weak duality. For that, $\alpha$ must be feasible,
# though it need not be optimal.
#
# **Marking guide.**
#
# - 1 point: the optimum is at a kink, where the chosen subgradient need not vanish.
# - 0.5 points: the objective (not the error rate) is within 0.01 of its minimum.
# - 0.5 points: $\alpha$ must be feasible.

# %% [markdown]
# ## Further reading
#
# - Deisenroth, Faisal and Ong, *Mathematics for Machine Learning*, sections 12.2 and 12.3: the primal and the dual.
# - Platt (1998), *Sequential Minimal Optimization: A Fast Algorithm for Training Support Vector Machines*: the first SMO.

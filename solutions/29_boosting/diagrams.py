import numpy as np

from chalkgrad.authoring.diagrams import BLUE, GREY, INK, ORANGE, diagram

# The points are laid out after the toy example in Schapire and Freund's book, Boosting.
with diagram(__file__, "rounds", size=(9, 2.6), columns=4) as panels:
    X = np.array([[1, 4.0], [2, 1.5], [4, 8], [5.5, 9], [7, 7.5], [3.5, 2.5], [4.8, 5.2], [6.3, 3], [9, 8.5], [8.8, 1.5]])
    y = np.repeat([1, -1], 5)
    grid = np.stack(np.meshgrid(*[np.linspace(0, 10, 300)] * 2), axis=-1)
    weights, total = np.full(10, 0.1), 0

    def draw(ax, scores, weights, title):
        ax.contourf(*grid.transpose(2, 0, 1), scores, [-9, 0, 9], colors=[ORANGE, BLUE], alpha=0.13)
        ax.contour(*grid.transpose(2, 0, 1), np.sign(scores), [0], colors=INK, linewidths=1)
        for label, color, marker in [(1, BLUE, "P"), (-1, ORANGE, "o")]:
            ax.scatter(*X[y == label].T, s=700 * weights[y == label], color=color, marker=marker, linewidths=0)
        ax.set(xticks=[], yticks=[], aspect="equal", title=title)
        ax.spines[:].set(visible=True, color=GREY)

    stumps = [(j, cut, side) for j in (0, 1) for cut in np.convolve(np.unique(X[:, j]), [0.5, 0.5], "valid") for side in (1, -1)]
    for number, ax in enumerate(panels[:3], 1):
        wrong = np.array([np.where(X[:, j] <= cut, side, -side) != y for j, cut, side in stumps])
        best = (wrong @ weights).round(9).argmin()
        (j, cut, side), error = stumps[best], wrong[best] @ weights
        alpha = np.log((1 - error) / error) / 2
        scores = alpha * np.where(grid[..., j] <= cut, side, -side)
        draw(ax, scores, weights, f"round {number}: vote {alpha:.2f}")
        ax.scatter(*X[wrong[best]].T, s=330, facecolors="none", edgecolors=INK, linestyle=":")
        weights, total = weights * np.exp(np.where(wrong[best], alpha, -alpha)), total + scores
        weights /= weights.sum()
    draw(panels[3], total, np.full(10, 0.1), "the sign of their sum")
    panels[0].set_xlabel("ringed: wrong")
    panels[1].set_xlabel("area: weight")

with diagram(__file__, "losses", size=(8, 2.8), columns=2) as (left, right):
    margin = np.linspace(-3, 3, 601)
    left.plot(margin, np.exp(-margin), color=BLUE, label="exponential")
    left.plot(margin, np.logaddexp(0, -margin), "--", color=ORANGE, label="logistic")
    left.plot(margin, margin <= 0, ":", color=INK, label="1 for an error")
    left.set(xlabel="margin $yF$", ylabel="loss", ylim=(-0.1, 5))
    left.legend()
    right.plot(margin, np.exp(-margin), color=BLUE)
    right.plot(margin, 1 / (1 + np.exp(margin)), "--", color=ORANGE)
    right.set(xlabel="margin $yF$", ylabel="pull: the size of the slope", ylim=(-0.1, 5))

with diagram(__file__, "newton", size=(5.5, 3)) as ax:
    v = np.linspace(-0.5, 2.3, 200)
    ax.axhline(0, color=GREY, linewidth=0.6)
    ax.plot(v, 3 * np.logaddexp(0, -v) + np.logaddexp(0, v) - 4 * np.log(2), color=INK, label="the true change")
    for lam, color, style in [(0, BLUE, "--"), (1, ORANGE, ":")]:
        ax.plot(v, -v + (1 + lam) * v**2 / 2, style, color=color, linewidth=2, label=rf"$q$, with $\lambda = {lam}$")
        ax.plot(1 / (1 + lam), -0.5 / (1 + lam), "o", color=color)
    ax.set(xlabel="the leaf's value $v$", ylabel="change in the loss", ylim=(-0.65, 0.9), yticks=[0])
    ax.legend(loc="upper left", bbox_to_anchor=(0.2, 1.03))

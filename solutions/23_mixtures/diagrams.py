import numpy as np
from matplotlib.patches import Rectangle

from chalkgrad.authoring.diagrams import BLUE, GREY, INK, ORANGE, arrow, diagram

with diagram(__file__, "kmeans", size=(8, 2.7), axes=False, columns=3) as panels:
    X = np.random.default_rng(2).normal(scale=0.5, size=(40, 2)) + np.repeat([[-1.3, -0.4], [1.3, 0.4]], 20, axis=0)
    centres = np.array([[-0.1, 1.0], [0.2, -0.9]])
    for ax, title, rounds in zip(panels, ["the start", "after one round", "the end"], [0, 1, 10]):
        for _ in range(rounds + 1):
            shown, labels = centres, np.linalg.norm(X[:, None] - centres, axis=2).argmin(axis=1)
            centres = np.array([X[labels == k].mean(axis=0) for k in (0, 1)])
        centres = shown
        for k, (color, marker) in enumerate([(BLUE, "o"), (ORANGE, "^")]):
            ax.scatter(*X[labels == k].T, s=16, color=color, marker=marker)
            ax.scatter(*shown[k], s=170, color=color, marker="X", edgecolor=INK)
        across = (shown[1] - shown[0])[::-1] * [1, -1]
        ax.axline(shown.mean(axis=0), shown.mean(axis=0) + across, color=GREY, linestyle="--")
        ax.set(xlim=(-2.8, 2.8), ylim=(-2, 2), title=title)
        ax.add_patch(Rectangle((-2.8, -2), 5.6, 4, fill=False, edgecolor=GREY, clip_on=False))
    panels[0].figure.get_layout_engine().set(wspace=0.08)

with diagram(__file__, "mixture", size=(6, 3.8), rows=2) as (above, below):
    x = np.linspace(-3, 7, 300)
    parts = [weight * np.exp(-((x - mean) ** 2) / 2) / np.sqrt(2 * np.pi) for weight, mean in ((0.75, 0), (0.25, 3))]
    above.plot(x, sum(parts), color=INK, linewidth=2.5, label="mixture")
    for k, style in enumerate(["--", ":"]):
        above.plot(x, parts[k], style, linewidth=2, label=f"component {k}, weighted")
        below.plot(x, parts[k] / sum(parts), style, linewidth=2)
    above.set(ylabel="density", xticks=[], yticks=[])
    above.legend()
    below.set(xlabel="$x$", ylabel="responsibility", xticks=[], yticks=[0, 0.5, 1])

with diagram(__file__, "bound", size=(6, 3.6)) as ax:
    theta, old, new = np.linspace(-0.6, 2.6, 200), 0.2, 0.2 + np.cos(0.2) / 1.4

    def bound(theta):
        return np.sin(old) + np.cos(old) * (theta - old) - 0.7 * (theta - old) ** 2

    ax.plot(theta, np.sin(theta), color=BLUE, label="log-likelihood")
    ax.plot(theta, bound(theta), "--", color=ORANGE, label="bound")
    ax.vlines([old, new], -0.3, [np.sin(old), bound(new)], GREY, ":")
    arrow(ax, (old + 0.03, np.sin(old)), (new - 0.02, bound(new) - 0.02), bend=0.25)
    arrow(ax, (new, bound(new)), (new, np.sin(new) - 0.01))
    ax.text(0.63, 0.17, "M step", ha="center")
    ax.text(new + 0.06, 0.71, "next E step", va="center")
    ax.plot([old, new, new], [np.sin(old), bound(new), np.sin(new)], "o", color=INK)
    ax.set(xlim=(-0.4, 2.4), ylim=(-0.3, 1.15), yticks=[])
    ax.set_xlabel("parameter", loc="right", labelpad=-12)
    ax.set_xticks([old, new], ["old", "new"])
    ax.legend(loc="upper left")

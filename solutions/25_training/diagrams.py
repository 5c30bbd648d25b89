import numpy as np

from chalkgrad.authoring.diagrams import BLUE, GREY, INK, ORANGE, PALE, arrow, box, diagram

with diagram(__file__, "valley", size=(6.5, 3.4), axes=False, rows=2) as panels:
    curvature = np.array([1, 40])
    x, y = np.meshgrid(np.linspace(-11, 3, 120), np.linspace(-1.5, 1.5, 60))
    for ax, beta, color, title in zip(panels, [0, 0.65], [ORANGE, BLUE], ["plain descent", "momentum"]):
        path, velocity = [np.array([-10, 1])], 0
        for _ in range(15):
            velocity = beta * velocity + curvature * path[-1]
            path.append(path[-1] - 0.046 * velocity)
        ax.contour(x, y, np.sqrt(x**2 + 40 * y**2), 7, colors=GREY, linewidths=0.5)
        ax.plot(*np.array(path).T, ".-", color=color)
        ax.plot(0, 0, "*", color=INK, markersize=11)
        ax.set(title=title)

with diagram(__file__, "dropout", size=(6.5, 2.7), axes=False, columns=2) as panels:
    for ax, dropped, title in zip(panels, [(1, 2), ()], ["one training step", "test time"]):
        for unit in range(5):
            if unit in dropped:
                ax.plot(2.5, unit, "X", color=ORANGE, markersize=13)
                continue
            for side in (0, 5):
                for other in (1, 2, 3):
                    ax.plot([side, 2.5], [other, unit], color=GREY, linewidth=0.7, zorder=1)
            ax.plot(2.5, unit, "o", color=BLUE, markersize=15)
        ax.plot([0, 0, 0, 5, 5, 5], [1, 2, 3] * 2, "o", color=PALE, markeredgecolor=GREY, markersize=15)
        ax.set(xlim=(-0.5, 5.5), ylim=(-0.4, 4.4), title=title)

with diagram(__file__, "batch_norm", size=(6, 2.2), axes=False) as ax:
    ax.set(xlim=(0, 8), ylim=(-1.4, 1.4))
    x, standard, y = box(ax, (0.5, 0), "$x$"), box(ax, (4.5, 0), r"$\hat x$"), box(ax, (7.5, 0), "$y$")
    mean, deviation = box(ax, (1.9, 1), r"mean $\mu$", color=ORANGE), box(ax, (3.1, -1), "deviation $s$", color=ORANGE)
    for middle in (mean, deviation):
        arrow(ax, x, middle)
        arrow(ax, middle, standard)
    arrow(ax, x, standard)
    arrow(ax, mean, deviation, color=GREY)
    arrow(ax, standard, y, r"$\gamma, \beta$")

import numpy as np

from chalkgrad.authoring.diagrams import BLUE, GREY, ORANGE, arrow, diagram

with diagram(__file__, "process", size=(8.5, 2.7), axes=False) as ax:
    x = np.linspace(-3, 3, 300)
    for i, alpha_bar in enumerate([1, 0.9, 0.6, 0.01]):
        var = alpha_bar * 0.04 + 1 - alpha_bar
        peaks = [share * np.exp(-((x - np.sqrt(alpha_bar) * at) ** 2) / (2 * var)) for share, at in ((0.4, -1.2), (0.6, 0.8))]
        ax.fill_between(7 * i + x, 3.5 * sum(peaks) / np.sqrt(2 * np.pi * var), color=BLUE, alpha=0.6)
        ax.text(7 * i, -0.9, f"$\\bar\\alpha = {alpha_bar}$", ha="center")
    arrow(ax, (0, 5), (21, 5), "forward: shrink, and add noise")
    arrow(ax, (21, -2), (0, -2), "reverse: learned", color=ORANGE)
    ax.set(xlim=(-3.2, 24.2), ylim=(-2.6, 5.6))

with diagram(__file__, "score", size=(6, 3.3), axes=False) as ax:
    centres = np.array([[-1.4, -0.35], [1.4, 0.35]])

    def field(columns, rows):
        """A grid, and the density and the score on it."""
        points = np.stack(np.meshgrid(np.linspace(-3.2, 3.2, columns), np.linspace(-1.8, 1.8, rows)), axis=-1)
        towards = centres - points[:, :, None]
        parts = np.exp(-np.sum(towards**2, axis=-1, keepdims=True) / 1.2)
        return points.T, parts.sum(axis=(2, 3)).T, (np.sum(parts * towards, axis=2) / parts.sum(axis=2) / 0.6).T

    points, density, _ = field(150, 90)
    ax.contourf(*points, density, levels=np.linspace(0.05, 1.05, 6), cmap="Blues", alpha=0.6)
    ax.contour(*points, density, levels=np.linspace(0.05, 1.05, 6), colors=GREY, linewidths=0.5)
    points, _, score = field(14, 8)
    ax.quiver(*points, *score, color=ORANGE, angles="xy", scale_units="xy", scale=9, width=0.004)

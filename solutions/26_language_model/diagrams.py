import numpy as np
from matplotlib.patches import Circle, Rectangle

from chalkgrad.authoring.diagrams import BLUE, GREY, INK, ORANGE, PALE, arrow, box, diagram

with diagram(__file__, "merges", size=(7, 1.9), axes=False) as ax:
    rows = [
        ("bytes", list("the thin theme")),
        ("merge t, h", ["th", "e", " ", "th", "i", "n", " ", "th", "e", "m", "e"]),
        ("merge th, e", ["the", " ", "th", "i", "n", " ", "the", "m", "e"]),
    ]
    for row, (title, pieces) in enumerate(rows):
        x, y = 0, -1.3 * row
        ax.text(-0.3, y + 0.5, title, ha="right", va="center")
        for piece in pieces:
            color = [PALE, "#B8DAEE", "#F5C6A0"][len(piece) - 1]
            ax.add_patch(Rectangle((x + 0.06, y), len(piece) - 0.12, 1, facecolor=color, edgecolor=GREY))
            ax.text(x + len(piece) / 2, y + 0.5, piece, ha="center", va="center", family="monospace")
            x += len(piece)
        ax.text(14.3, y + 0.5, f"{len(pieces)} tokens", va="center")
    ax.set(xlim=(-3.3, 17), ylim=(-2.7, 1.1))

with diagram(__file__, "lookup", size=(5.5, 2.4), axes=False) as ax:
    table = [box(ax, (1, 1.8 - 0.55 * i), f"E[{i}]", GREY if i % 2 else BLUE, "square") for i in range(4)]
    for t, token in enumerate([2, 0, 2]):
        arrow(ax, table[token], box(ax, (4.3, 1.7 - 0.7 * t), f"X[{t}]", ORANGE, "square"))
    ax.text(1, 2.25, "the table", ha="center")
    ax.text(4.3, 2.25, "tokens = [2, 0, 2]", ha="center")
    ax.set(xlim=(0, 5.5), ylim=(-0.1, 2.5))

with diagram(__file__, "nucleus", size=(7, 2.4), columns=2) as panels:
    forecasts = [[62, 21, 6, 4, 2, 2, 1, 1, 0.5, 0.5], [19, 17, 15, 12, 11, 9, 7, 5, 3, 2]]
    for ax, title, percent in zip(panels, ["a sharp forecast", "a flat forecast"], forecasts):
        kept, shares = np.searchsorted(np.cumsum(percent), 80) + 1, np.array(percent) / 100
        ax.bar(range(kept), shares[:kept], color=BLUE, label="kept, for $p = 0.8$")
        ax.bar(range(kept, 10), shares[kept:], color=PALE, edgecolor=GREY, label="dropped")
        ax.set(title=title, xticks=[], ylim=(0, 0.65), xlabel="tokens, likeliest first")
    panels[0].set(ylabel="probability")
    panels[1].legend()

with diagram(__file__, "rotary", size=(6, 2.9), axes=False, columns=2) as panels:
    for ax, title, omega in zip(panels, ["a fast pair, $\\omega = 1$", "a slow pair, $\\omega = 0.25$"], [1, 0.25]):
        ax.add_patch(Circle((0, 0), 1, fill=False, color=PALE, linewidth=2))
        for t in range(4):
            tip = np.array([np.cos(0.2 + omega * t), np.sin(0.2 + omega * t)])
            arrow(ax, (0, 0), tuple(tip), color=BLUE if t else INK)
            ax.text(*(tip * [1.3, 1.2]), f"$t = {t}$", ha="center", va="center")
        ax.set(xlim=(-1.6, 1.6), ylim=(-1.1, 1.35), title=title)

from matplotlib.patches import Rectangle

from chalkgrad.authoring.diagrams import BLUE, GREY, INK, ORANGE, arrow, box, diagram

with diagram(__file__, "heads", size=(9, 2.4), axes=False) as ax:
    ax.set(xlim=(0, 9), ylim=(0, 2.4))
    ax.text(1.7, 2.2, "a linear probe", ha="center")
    trunk = box(ax, (1.4, 1), "trunk $W$\nfrozen", color=GREY)
    arrow(ax, box(ax, (0.2, 1), "$X$"), trunk)
    arrow(ax, trunk, box(ax, (2.9, 1), "head $U$\ntrained", color=ORANGE))
    ax.plot([3.75, 3.75], [0.1, 2.3], color=GREY, linewidth=0.8)
    ax.text(6.5, 2.2, "multitask learning", ha="center")
    trunk = box(ax, (5.5, 1), "trunk $W$\ntrained", color=ORANGE)
    total = box(ax, (8.7, 1), "$L$")
    for k, y in [(0, 1.6), (1, 0.4)]:
        head = box(ax, (7.05, y), f"head $U_{k}$\ntrained", color=ORANGE)
        arrow(ax, box(ax, (4.25, y), f"$X_{k}$"), trunk)
        arrow(ax, trunk, head)
        arrow(ax, head, total, f"$c_{k}$")

with diagram(__file__, "lora", size=(7.5, 3.4), axes=False) as ax:
    ax.set(xlim=(0, 7.5), ylim=(-0.3, 3.1))
    for corner, width, height, color in [((2.9, 1.7), 1.6, 1.3, GREY), ((2.2, 0), 0.3, 1.3, ORANGE), ((3.6, 0.5), 1.6, 0.3, ORANGE)]:
        ax.add_patch(Rectangle(corner, width, height, facecolor=color, edgecolor=INK, alpha=0.35))
    ax.text(3.7, 2.35, "$W$, frozen\n$(D, K)$", ha="center", va="center")
    ax.text(2.35, -0.25, "$A$, trained: $(D, r)$", ha="center")
    ax.text(4.4, 0.22, "$B$, trained: $(r, K)$", ha="center")
    start, plus = box(ax, (0.6, 1.5), "$X$\n$(N, D)$"), box(ax, (6.1, 1.5), "$+$", color=BLUE, shape="circle")
    arrow(ax, start, (2.9, 2.35))
    arrow(ax, start, (2.2, 0.65))
    arrow(ax, (2.5, 0.65), (3.6, 0.65))
    ax.text(3.05, 0.8, "$(N, r)$", ha="center")
    arrow(ax, (4.5, 2.35), plus)
    arrow(ax, (5.2, 0.65), plus)
    ax.text(5.75, 0.85, r"$\times\, s$")
    arrow(ax, plus, box(ax, (7.15, 1.5), "$(N, K)$"))

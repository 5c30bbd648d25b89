import numpy as np

from chalkgrad.authoring.diagrams import BLUE, GREEN, GREY, INK, ORANGE, arrow, box, diagram

with diagram(__file__, "graph", size=(7.6, 2.7), axes=False) as ax:
    ax.set(xlim=(0, 7.6), ylim=(0, 2.7))
    w, x = box(ax, (0.7, 1.5), "leaf\n$w = 3$", GREEN), box(ax, (2.7, 0.3), "$x = 2$", GREY)
    y = box(ax, (4.8, 0.3), "$y = 1$", GREY)
    steps = ["$wx = 6$\nMulBackward", "$wx - y = 5$\nSubBackward", "loss $= 25$\nPowBackward"]
    chain = [w, *(box(ax, (at, 1.5), text) for at, text in zip([2.7, 4.8, 6.9], steps))]
    for earlier, later, gradient in zip(chain, chain[1:], ["w.grad += 20", "10", "10"]):
        arrow(ax, earlier, later)
        arrow(ax, later, earlier, gradient, ORANGE, bend=0.75)
    arrow(ax, x, chain[1], color=GREY)
    arrow(ax, y, chain[2], color=GREY)
    ax.text(2.2, 0.3, "requires_grad=False", ha="right", va="center", color=GREY)

with diagram(__file__, "sign", size=(7.5, 2.6), columns=2) as (left, right):
    x = np.linspace(-2.5, 2.5, 1001)
    left.plot([-2.5, 0, np.nan, 0, 2.5], [-1, -1, np.nan, 1, 1], color=BLUE, linewidth=2.5, label="the sign")
    left.plot(x, np.clip(x, -1, 1), "--", color=ORANGE, linewidth=2, label="its mean\nunder noise")
    left.set(title="value", yticks=[-1, 0, 1])
    left.legend(loc="upper left")
    right.plot(x, 0 * x, color=BLUE, linewidth=2.5)
    right.plot(x, abs(x) < 1, "--", color=ORANGE, linewidth=2)
    right.set(title="slope", ylim=(-0.1, 1.3))
    right.set_yticks([0, 1], ["0", "$1/h$"])
    for ax in (left, right):
        ax.set_xticks([-1, 0, 1], ["$-h$", "0", "$h$"])
        ax.set_xlabel("$x$", loc="right", labelpad=-12)

with diagram(__file__, "tree", size=(7, 3), axes=False) as ax:
    ax.set(xlim=(0, 7), ylim=(-0.3, 2.7))
    model = box(ax, (3.5, 2.45), "model")
    for at, text, color, leaves, verdict in [
        (1.6, "self.a = nn.Linear(4, 5)", BLUE, GREEN, "in model.parameters()"),
        (5.4, "self.b = [nn.Linear(5, 3)]", GREY, GREY, "runs, but is never trained or saved"),
    ]:
        layer = box(ax, (at, 1.45), text, color)
        for offset, name in [(-0.7, "weight"), (0.7, "bias")]:
            arrow(ax, layer, box(ax, (at + offset, 0.45), name, leaves), color=INK if color == BLUE else GREY)
        arrow(ax, model, layer, *(() if color == BLUE else ("not followed", ORANGE)))
        ax.text(at, -0.1, verdict, ha="center", va="center")

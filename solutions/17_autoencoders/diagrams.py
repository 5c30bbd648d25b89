"""Draws this notebook's diagrams."""

from chalkgrad.authoring.diagrams import BLUE, GREEN, GREY, ORANGE, arrow, box, diagram

with diagram(__file__, "sharing", size=(9, 2.9), axes=False, columns=3) as (transfer, multitask, meta):
    for ax, title in ((transfer, "transfer"), (multitask, "multitask"), (meta, "meta-learning")):
        ax.set(xlim=(0, 6), ylim=(-0.5, 4.6), title=title)
    for ax in (multitask, meta):
        ax.axvline(-0.15, color=GREY, linewidth=0.8, linestyle=":", clip_on=False)

    first, reused = box(transfer, (1, 0.3), "encoder"), box(transfer, (5, 0.3), "encoder")
    arrow(transfer, first, box(transfer, (1, 3.6), "head for\nold task", GREY))
    arrow(transfer, reused, box(transfer, (5, 3.6), "head for\nnew task", ORANGE))
    arrow(transfer, first, reused, color=BLUE)
    transfer.text(3, 0.6, "copy", color=BLUE, ha="center")

    shared = box(multitask, (3, 0.3), "encoder")
    for task in (1, 2, 3):
        arrow(multitask, shared, box(multitask, (1.9 * task - 0.8, 3.6), f"head {task}", ORANGE))

    shared = box(meta, (1.6, 0.3), "encoder")
    fitted = box(meta, (1.6, 3.6), "learn\na task", ORANGE)
    error = box(meta, (5, 3.6), "how well\ndid it go?", GREEN)
    arrow(meta, shared, fitted)
    arrow(meta, fitted, error)
    arrow(meta, error, shared, "update, then\ndraw a new task", GREEN, bend=-0.35)

with diagram(__file__, "variational", size=(8, 2.7), axes=False) as ax:
    ax.set(xlim=(-0.4, 11.4), ylim=(-1.9, 2.2))
    x, encoder = box(ax, (0, 0), "$x$", GREY, "circle"), box(ax, (1.8, 0), "encoder")
    mean, log_variance = box(ax, (4, 0.7), r"$\mu$", GREY, "circle"), box(ax, (4, -0.7), "$s$", GREY, "circle")
    sample, noise = box(ax, (6, 0), "stretch\nand shift"), box(ax, (6, 1.8), r"noise $\varepsilon$", GREEN)
    z, decoder = box(ax, (7.8, 0), "$z$", GREY, "circle"), box(ax, (9.3, 0), "decoder")
    rebuilt = box(ax, (11, 0), r"$\hat x$", GREY, "circle")
    for route in ([x, encoder, mean, sample, z, decoder, rebuilt], [encoder, log_variance, sample], [noise, sample]):
        for start, end in zip(route, route[1:]):
            arrow(ax, start, end)
    arrow(ax, (11, -1.5), (1.8, -1.5), "the gradient meets no random step", ORANGE)

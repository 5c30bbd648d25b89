"""What a figure shows, as plain data, whichever library drew it."""

from typing import Any

import numpy as np

from chalkgrad.checks.scenarios import scenario


@scenario
def plotted(drawn: Any = None) -> dict[str, Any]:
    """For use in a scenario. `drawn` is an Axes, a figure, one of seaborn's grids, or else the current Axes is taken.

    Gives `lines`, each (N, 2); all `points` as one (N, 2), sorted; `bars` as (N, 2), each one's middle and length;
    `hlines` and `vlines`, the places of `axhline` and `axvline`; `title`, `xlabel` and `ylabel`; and
    `legend`, `xticks` and `yticks`, which are lists of text.
    """
    import matplotlib.pyplot as plt
    from matplotlib.collections import PathCollection
    from matplotlib.patches import Polygon

    figure = getattr(drawn, "figure", None) or plt.gcf()
    ax = drawn if isinstance(drawn, plt.Axes) else (figure.axes or [figure.gca()])[0]  # type: ignore[attr-defined]
    lines: list[Any] = []
    points = [np.empty((0, 2))]
    guides: dict[str, list[float]] = {"hlines": [], "vlines": []}
    # seaborn adds empty lines for its legend, and `plot(x, y, "o")` draws points.
    for line in (each for each in ax.get_lines() if np.size(each.get_xydata())):
        corners = np.array(line.get_xydata(), float)
        # A line that spans the Axes has shares of them, and no data, for one coordinate or both.
        transform = line.get_transform()
        if transform is ax.get_yaxis_transform():
            guides["hlines"].append(corners[0, 1])
        elif transform is ax.get_xaxis_transform():
            guides["vlines"].append(corners[0, 0])
        elif transform.contains_branch(ax.transData):
            (points if line.get_linestyle() in ("None", "", " ") else lines).append(corners)
    scatters: list[Any] = [each.get_offsets() for each in ax.collections if isinstance(each, PathCollection)]
    points += [np.asarray(each, float)[~np.ma.getmaskarray(each).any(axis=1)] for each in scatters]
    bars = []
    for group in ax.containers:
        for bar in getattr(group, "patches", ()):
            x, y = bar.get_center()
            is_upright = getattr(group, "orientation", None) != "horizontal"
            bars += [(x, bar.get_height()) if is_upright else (y, bar.get_width())] * (bar in ax.patches)
    # `hist` with a step style draws one outline in the place of bars. It rises from the axis at its first edge.
    for outline in (each.get_xy() for each in ax.patches if isinstance(each, Polygon)):
        steps = outline[1 : 2 * len(np.unique(outline[:, 0])) - 1]
        if len(steps) % 2 == 0 and outline[0, 1] == 0 and (steps[::2, 1] == steps[1::2, 1]).all():
            bars += list(map(tuple, (steps[::2] + steps[1::2]) / 2))
    every_point, legend = np.vstack(points), ax.get_legend() or next(iter(figure.legends), None)
    found = {
        "lines": lines,
        "points": every_point[np.lexsort(every_point.T[::-1])],
        "bars": np.array(sorted(bars), float).reshape(-1, 2),
        **{name: np.sort(places) for name, places in guides.items()},
        "title": ax.get_title() or figure.get_suptitle(),
        "xlabel": ax.get_xlabel(),
        "ylabel": ax.get_ylabel(),
        "legend": [text.get_text() for text in legend.get_texts()] if legend else [],
        "xticks": [text.get_text() for text in ax.get_xticklabels()],
        "yticks": [text.get_text() for text in ax.get_yticklabels()],
    }
    # Or a notebook would show the figures of its further cases.
    plt.close("all")
    return found

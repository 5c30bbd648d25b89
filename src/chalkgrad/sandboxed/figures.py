"""Showing a matplotlib figure with one drawing of it. IPython draws it twice, which is most of a notebook's time."""

import base64
import io
from typing import Any

from IPython.core import pylabtools

_draw_twice: Any = pylabtools.print_figure


def draw_figures_once() -> None:
    """Before matplotlib is imported, which is when IPython looks its function up."""
    vars(pylabtools).update(print_figure=_print_figure)


def _print_figure(figure: Any, fmt: str = "png", **options: Any) -> Any:
    is_usual = fmt == "png" and options == {"base64": True, "bbox_inches": "tight"}
    png = _whole(figure) if is_usual and figure.axes and hasattr(figure.canvas, "buffer_rgba") else None
    return base64.b64encode(png).decode() if png else _draw_twice(figure, fmt, **options)


def _whole(figure: Any) -> bytes | None:
    """With its own margins, or None if something such as a legend reaches past them."""
    from PIL import Image

    figure.canvas.draw()
    # A figure that lays itself out already fits.
    if not figure.get_constrained_layout():
        drawn = figure.get_tightbbox(figure.canvas.get_renderer())
        if not all(figure.bbox_inches.contains(*corner) for corner in drawn.get_points()):
            return None
    pixels, png = figure.canvas.buffer_rgba(), io.BytesIO()
    Image.frombuffer("RGBA", pixels.shape[1::-1], pixels).save(png, "png", compress_level=3)
    return png.getvalue()

"""A GIF of predictions along one feature, over the data."""

import io
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from foldwise.data.rows import Array
from foldwise.plots.canvas import BLUE, GREY, Style, heading, style_axes, thinned
from foldwise.plots.estimates import padded
from foldwise.plots.export import private_axes
from foldwise.plots.residuals import scatter_rows
from foldwise.plots.text import SIZE, fit, literal

_MOST_PREDICTIONS = 2_000
_MILLISECONDS, _LAST_MILLISECONDS = 300, 1_500


def gif_of(
    x: Array,
    target: Array,
    is_outlier: Array,
    frames: Mapping[str, Array],
    *,
    x_name: str,
    y_name: str,
    as_line: bool,
) -> bytes:
    """`frames` has each row's prediction, by caption."""
    shown = thinned(x, _MOST_PREDICTIONS)
    shown = shown[np.argsort(x[shown], kind="stable")]
    with private_axes(7, 4.2) as ax:
        scatter_rows(ax, x, target, is_outlier, colour=GREY)
        look: Style = (
            {"linewidth": 1.4} if as_line else {"linestyle": "", "marker": "s", "markersize": 2.5}
        )
        [line] = ax.plot(x[shown], target[shown], color=BLUE, label="prediction", **look)
        ax.set_ylim(padded(target.min(), target.max()))
        style_axes(ax, x_name, y_name)
        heading(ax, "caption")
        images = _render(ax, line, {caption: y[shown] for caption, y in frames.items()})
    file, durations = io.BytesIO(), [_MILLISECONDS] * (len(images) - 1) + [_LAST_MILLISECONDS]
    images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)
    return file.getvalue()


def _render(ax: Axes, line: Line2D, frames: Mapping[str, Array]) -> list[Image.Image]:
    """Only the line and the caption are drawn anew for each frame."""
    assert isinstance(ax.figure, Figure)
    canvas = FigureCanvasAgg(ax.figure)
    line.set_visible(False)
    ax.title.set_alpha(0)  # It still takes up its room.
    canvas.draw()
    background, images = canvas.copy_from_bbox(ax.figure.bbox), []
    line.set_visible(True)
    for caption, y in frames.items():
        canvas.restore_region(background)
        line.set_ydata(y)
        ax.title.set(text=fit(caption, 5.5), alpha=1, **literal(caption, SIZE + 1.5))
        ax.draw_artist(line)
        ax.draw_artist(ax.title)
        images.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    # One palette, so that colours do not flicker.
    palette = images[0].quantize(128, Image.Quantize.MAXCOVERAGE)
    return [image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images]

"""What every plot shares: colours, its Axes, its heading and its key."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Array, evenly_spaced
from foldwise.plots.text import LETTERS_PER_INCH, SIZE, fit, literal, name_axis

# From Okabe and Ito (2008), "Color Universal Design". Shapes differ too, wherever colours do.
BLUE, SKY, ORANGE, RED = "#0072B2", "#56B4E9", "#E69F00", "#D55E00"
INK, GREY, FAINT = "#22272E", "#78828E", "#E4E8EC"

Style = dict[str, Any]
"""Keywords for matplotlib."""

MOST_VECTOR_POINTS = 300
"""More points than this are saved as pixels, which keeps SVG and PDF files small."""
_WIDTH, _HEIGHT = 7.0, 4.2
_KEY_LINE = 15


def axes_for(ax: Any, height: float | None = None, is_3d: bool = False) -> Axes:
    """The user's Axes, checked, or those of a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(_WIDTH, height or _HEIGHT), layout="constrained")
        return figure.add_subplot(projection="3d" if is_3d else None)
    if not isinstance(ax, Axes):
        raise FoldwiseError(
            f"ax must be one matplotlib Axes, not this {type(ax).__name__}. Leave it out, or make "
            "one: figure, ax = plt.subplots()."
        )
    if ax.name != ("3d" if is_3d else "rectilinear"):
        remedy = "figure.add_subplot(projection='3d')" if is_3d else "figure.add_subplot()"
        raise FoldwiseError(
            f"This plot needs {'3-D' if is_3d else 'plain 2-D'} Axes. Leave ax out, or make it "
            f"with {remedy}."
        )
    return ax


def inches_of(ax: Axes) -> tuple[float, float]:
    """About how wide and high the plot may be, its labels included."""
    box, scale = ax.bbox, 1.25 / ax.figure.dpi
    return scale * box.width, scale * box.height


def split(ax: Axes, share: float) -> Axes:
    """New Axes that take this share from the left of `ax`, as a colour bar takes its room."""
    if (spec := ax.get_subplotspec()) is None:
        x, y, width, height = ax.get_position().bounds
        ax.set_position(
            Bbox.from_bounds(x + (share + 0.1) * width, y, (0.9 - share) * width, height)
        )
        return ax.figure.add_axes((x, y, (share - 0.05) * width, height))
    engine = ax.figure.get_layout_engine()  # type: ignore[union-attr]
    halves = spec.subgridspec(1, 2, width_ratios=[share, 1 - share], wspace=None if engine else 0.4)
    ax.set_subplotspec(halves[1])
    return ax.figure.add_subplot(halves[0])


def style_axes(ax: Axes, x_name: str = "", y_name: str = "", grid: Any = "y") -> None:
    width, height = inches_of(ax)
    name_axis(ax.xaxis, x_name, 0.7 * width)
    name_axis(ax.yaxis, y_name, 0.75 * height)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(labelsize=SIZE, color=GREY)
    ax.set_axisbelow(True)
    if grid:
        ax.grid(axis=grid, color=FAINT)


def heading(ax: Axes, title: str, share: float = 0.8) -> None:
    """The title and, under it, a key to what is labelled, within this share of the width."""
    inches = share * inches_of(ax)[0]
    handles, labels = ax.get_legend_handles_labels()
    lines = 0
    if labels:
        columns = _key_columns(labels, inches)
        lines = -(-len(labels) // columns)
        ax.legend(
            handles,
            labels,
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=columns,
            frameon=False,
            fontsize=SIZE - 0.5,
            handlelength=1.3,
            handletextpad=0.4,
            columnspacing=1.1,
            borderaxespad=0.1,
        )
    title = fit(title, inches, lines=2)
    ax.set_title(title, pad=9 + _KEY_LINE * lines, **literal(title, SIZE + 1.5))


def thinned(order_by: Array, most: int) -> Array:
    """The positions of at most so many values, evenly by rank, with the lowest and the highest."""
    if len(order_by) <= most:
        return np.arange(len(order_by))
    ranks = evenly_spaced(len(order_by), most)
    return np.sort(np.argsort(order_by, kind="stable")[ranks])


def _key_columns(labels: list[str], inches: float) -> int:
    for columns in range(len(labels), 1, -1):
        widths = (max(map(len, part)) + 3 for part in np.array_split(np.array(labels), columns))
        if sum(widths) <= 1.15 * inches * LETTERS_PER_INCH:
            return columns
    return 1

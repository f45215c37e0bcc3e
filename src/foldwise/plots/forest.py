"""A row for each name: a point and its interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from foldwise.data.rows import Array
from foldwise.plots.canvas import (
    BLUE,
    FAINT,
    GREY,
    INK,
    MOST_VECTOR_POINTS,
    ORANGE,
    RED,
    Style,
    heading,
    inches_of,
    style_axes,
)
from foldwise.plots.estimates import Estimates, padded
from foldwise.plots.text import SIZE, name_ticks

_MOST_NAMED = 20
_ROWS_FOR_THE_REST = 5
_ROW_INCHES, _FRAME_INCHES = 0.34, 1.5


@dataclass(frozen=True)
class Mark:
    """How a kind of row looks, and what the key calls it."""

    label: str
    colour: str
    marker: str
    size: float = 6
    keeps_name: bool = False
    """Whether it is named even far down a long list."""


PLAIN = Mark("", BLUE, "o")
CONTENDER = Mark("could be the best", BLUE, "o")
RULED_OUT = Mark("ruled out", GREY, "s", 5)
BASELINE = Mark("baseline", INK, "D", keeps_name=True)
CONTENDING_BASELINE = Mark("baseline, could be the best", BLUE, "D", keeps_name=True)
BEST = Mark("best", RED, "*", 13, keeps_name=True)
AS_GOOD = Mark("about as good", BLUE, "o")
FOUND = Mark("finding", RED, "o")
NOT_FOUND = Mark("no finding", GREY, "s", 5)
VALIDATION = Mark("", BLUE, "o")
HOLDOUT = Mark("", ORANGE, "s")


def forest_height(n_rows: int) -> float:
    return _FRAME_INCHES + _ROW_INCHES * min(max(n_rows, 2), _MOST_NAMED + _ROWS_FOR_THE_REST + 1)


def forest(
    ax: Axes,
    names: Sequence[str],
    estimates: Estimates,
    marks: Sequence[Mark],
    *,
    title: str,
    x_name: str,
    y_name: str = "",
    notes: Sequence[str] = (),
    margin: float | None = None,
    from_zero: bool = True,
    shows_all: bool = False,
) -> None:
    """Rows run down in the order given. In a long list the later ones are thin and unnamed.

    `notes` has a word for each row, which is shown where a row has no value. Unless it
    `shows_all`, the axis leaves out rows that lie far below the rest.
    """
    y, is_named = name_rows(ax, names, [mark.keeps_name for mark in marks])
    guides = [0.0, -(margin or 0), margin or 0] if from_zero else []
    left, right = padded(*estimates.extent(*guides)) if shows_all else estimates.limits(*guides)
    if (estimates.value < left).any():  # Room for the arrow, so that it is not read as a near miss.
        left -= 0.3 * (right - left)
    if from_zero:
        ax.axvline(0, color=INK, linewidth=0.9, zorder=1.5)
    if margin:
        ax.axvspan(-margin, margin, color=FAINT, zorder=0, label="margin")
    for mark in dict.fromkeys(marks):
        chosen = np.array([each == mark for each in marks]) & ~np.isnan(estimates.value)
        if chosen.any():
            _draw_rows(ax, y[chosen], estimates[chosen], mark, is_named[chosen], (left, right))
    for row in np.flatnonzero(is_named & ~np.isnan(estimates.value)):
        if not left <= (value := estimates.value[row]) <= right:
            _write(ax, y[row], f"{value:+,.3g}", is_right=value > right)
    for row in np.flatnonzero(is_named & np.isnan(estimates.value)) if notes else ():
        _write(ax, y[row], notes[int(row)])
    ax.set_xlim(left, right)
    ax.locator_params(axis="x", nbins=max(4, int(inches_of(ax)[0])), steps=[1, 2, 5, 10])
    style_axes(ax, x_name, y_name, grid="x")
    heading(ax, title, share=0.6)


def name_rows(ax: Axes, names: Sequence[str], needed: Sequence[bool]) -> tuple[Array, Array]:
    """Label the y axis. Returns each row's place, and whether there was room for its name."""
    width, height = inches_of(ax)
    room = max(4, int((height - 1) / 0.19))
    is_named = np.ones(len(names), dtype=bool)
    if len(names) > min(room, _MOST_NAMED + _ROWS_FOR_THE_REST):
        is_named[np.clip(room - _ROWS_FOR_THE_REST, 2, _MOST_NAMED) :] = False
        is_named |= np.array(needed) & (np.cumsum(needed) <= 2)
    heights = np.where(is_named, 1, _ROWS_FOR_THE_REST / max(_ROWS_FOR_THE_REST, (~is_named).sum()))
    y = np.cumsum(heights) - heights / 2 - 0.5
    places, labels = list(y[is_named]), list(compress(names, is_named))
    for run in np.split(np.arange(len(names)), np.flatnonzero(np.diff(is_named)) + 1):
        if not is_named[run[0]] and heights[run].sum() >= 0.8:
            places.append(y[run].mean())
            labels.append(f"({len(run):,} more)")
    lines = 2 if (height - 1) / heights.sum() >= 0.29 else 1
    name_ticks(ax.yaxis, places, labels, 0.38 * width, lines)
    ax.set_ylim(heights.sum() - 0.3, -0.7)
    ax.tick_params(axis="y", length=0, pad=7)
    return y, is_named


def _draw_rows(
    ax: Axes, y: Array, rows: Estimates, mark: Mark, is_named: Array, limits: tuple[float, float]
) -> None:
    look: Style = {"color": mark.colour, "rasterized": len(y) > MOST_VECTOR_POINTS, "zorder": 3}
    low, high = np.clip(rows.low, *limits), np.clip(rows.high, *limits)
    x = np.clip(rows.value, *limits)
    inside = x == rows.value
    drawn = low < high
    widths, is_unbounded = np.where(is_named, 2, 0.4), np.isinf(rows.high - rows.low)
    styles: Any = np.where(is_unbounded, "dotted", "solid")[drawn].tolist() or "solid"
    ax.hlines(
        y[drawn], low[drawn], high[drawn], linewidths=widths[drawn], linestyles=styles, **look
    )
    sizes = np.where(is_named, mark.size, 1.5) ** 2
    ax.scatter(x[inside], y[inside], sizes[inside], marker=mark.marker, **look)
    ax.scatter([], [], mark.size**2, marker=mark.marker, label=mark.label, **look)  # For the key.
    for arrow, beyond in (("<", rows.value < x), (">", rows.value > x)):
        if beyond.any():
            ax.scatter(
                x[beyond], y[beyond], sizes[beyond] + 20, marker=arrow, clip_on=False, **look
            )


def _write(ax: Axes, y: float, text: str, is_right: bool = False) -> None:
    ax.annotate(
        text,
        (float(is_right), y),
        xycoords=ax.get_yaxis_transform(),
        xytext=(-8 if is_right else 8, 0),
        textcoords="offset points",
        ha="right" if is_right else "left",
        va="center",
        fontsize=SIZE - 1,
        bbox={"facecolor": ax.get_facecolor(), "linewidth": 0, "pad": 1},
    )

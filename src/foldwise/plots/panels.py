"""Scores against each of several parameters, in small panels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

from foldwise.data.rows import Array
from foldwise.plots.canvas import BLUE, GREY, MOST_VECTOR_POINTS, RED, Style, inches_of, style_axes
from foldwise.plots.estimates import padded
from foldwise.plots.text import SIZE, fit, literal, name_ticks

_COLUMNS = 2
_FAR = 4
"""A score is off the scale if it trails the median by this many times the best score's lead."""


def height_of(n_panels: int) -> float:
    return 0.7 + 1.6 * -(-n_panels // _COLUMNS) if n_panels > _COLUMNS else 3.2


def score_panels(
    ax: Axes,
    columns: Mapping[str, Sequence[Any]],
    scores: Array,
    *,
    is_finished: Array,
    best: int,
    y_name: str,
    sign: int = 1,
) -> Axes:
    """One panel for each column, in the place of `ax`. A column holds floats, or text, or None.

    A `sign` of -1 draws negated losses as the losses themselves.
    """
    bottom, top = _limits(scores, best)
    width = inches_of(ax)[0] / min(len(columns), _COLUMNS)
    is_best = np.arange(len(scores)) == best
    is_far = scores < bottom
    kinds: list[tuple[str, Array, Style]] = [
        ("dropped", ~is_finished & ~is_far, {"s": 12, "color": GREY, "alpha": 0.6}),
        ("finished", is_finished & ~is_far, {"s": 16, "color": BLUE, "marker": "s"}),
        ("best", is_best, {"s": 110, "color": RED, "marker": "*"}),
        (
            "worse",
            is_far,
            {"s": 16, "color": GREY, "marker": "v" if sign > 0 else "^", "clip_on": False},
        ),
    ]
    panels, drawn = _panels(ax, len(columns)), {}
    for place, (panel, (name, values)) in enumerate(zip(panels, columns.items(), strict=True)):
        x = _place_values(panel, values, width)
        for label, chosen, look in kinds:
            if (chosen := chosen & np.isfinite(scores)).any():
                look = look | {"linewidths": 0, "rasterized": chosen.sum() > MOST_VECTOR_POINTS}
                y = sign * np.maximum(scores[chosen], bottom)
                drawn[label] = panel.scatter(x[chosen], y, **look)
        panel.set_ylim(*sorted([sign * bottom, sign * top]))
        panel.yaxis.set_major_locator(MaxNLocator(4))
        style_axes(panel)
        label = fit(name, 0.9 * width)
        panel.set_xlabel(label, **literal(label))
        panel.tick_params(labelleft=place % _COLUMNS == 0, labelsize=SIZE - 1)
    # Above the first panel, and free to run over the second.
    title = fit(y_name, inches_of(ax)[0] * min(len(columns), _COLUMNS))
    _heading(ax, title, drawn)
    return ax


def _heading(ax: Axes, title: str, drawn: Mapping[str, Any]) -> None:
    key = ax.legend(
        drawn.values(),
        drawn.keys(),
        title=title,
        alignment="left",
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=len(drawn) or 1,
        frameon=False,
        fontsize=SIZE - 0.5,
        handletextpad=0.1,
        columnspacing=0.8,
        borderaxespad=0.1,
    )
    key.get_title().set(**literal(title))
    # The layout would narrow the panel to fit the key, so an empty title makes the room instead.
    key.set_in_layout(False)
    ax.set_title(" ", loc="left", pad=30)


def _panels(ax: Axes, count: int) -> list[Axes]:
    """`ax` becomes the first."""
    n_columns = min(count, _COLUMNS)
    n_rows = -(-count // n_columns)
    if count == 1:
        return [ax]
    if (spec := ax.get_subplotspec()) is None:
        left, bottom, width, height = ax.get_position().bounds
        edges = {"left": left, "bottom": bottom, "right": left + width, "top": bottom + height}
        spec = ax.figure.add_gridspec(1, 1, **edges)[0]
    has_layout = ax.figure.get_layout_engine() is not None  # type: ignore[union-attr]
    grid = spec.subgridspec(n_rows, n_columns, hspace=None if has_layout else 0.7)
    ax.set_subplotspec(grid[0])
    return [ax, *(ax.figure.add_subplot(grid[place]) for place in range(1, count))]


def _place_values(panel: Axes, values: Sequence[Any], width: float) -> Array:
    """Each value's position along the panel, which is given a suitable scale."""
    present = [value for value in values if value is not None]
    if any(isinstance(value, str) for value in present):
        names = sorted(set(present))
        name_ticks(panel.xaxis, range(len(names)), names, 0.8 * width / len(names), lines=2)
        panel.set_xlim(-0.5, len(names) - 0.5)
        return np.array([np.nan if value is None else names.index(value) for value in values])
    low, middle, high = np.quantile(np.unique(present), [0, 0.5, 1])
    if low > 0 and high >= 8 * low and middle < 0.35 * (low + high):
        panel.set_xscale("log")
        steps = (1,) if high > 200 * low else (1, 3)
        panel.xaxis.set_major_locator(LogLocator(subs=steps, numticks=5))
        panel.xaxis.set_minor_locator(NullLocator())
    else:
        are_whole = all(value % 1 == 0 for value in present)
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=are_whole))
    panel.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    return np.array(values, dtype=float)


def _limits(scores: Array, best: int) -> tuple[float, float]:
    known = scores[np.isfinite(scores)]
    if not len(known):
        return 0.0, 1.0
    top, middle = known.max(), np.median(known)
    floor = np.fmin(middle - _FAR * (top - middle), scores[best]) if top > middle else known.min()
    return padded(known[known >= floor].min(), top)

"""Scores as points: fold by fold, or one kind against another."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from foldwise.data.rows import Array
from foldwise.plots.canvas import (
    BLUE,
    GREY,
    INK,
    MOST_VECTOR_POINTS,
    RED,
    SKY,
    Style,
    heading,
    style_axes,
)
from foldwise.plots.estimates import Estimates, padded
from foldwise.plots.text import SIZE, fit, literal

_MOST_NAMED = 10


def fold_differences(
    ax: Axes, differences: Array, mean: Estimates, *, margin: float | None, title: str, y_name: str
) -> None:
    bottom, top = padded(*mean.extent(0, -(margin or 0), margin or 0, *differences))
    low, high = np.clip([mean.low[0], mean.high[0]], bottom, top)
    ax.axhline(0, color=INK, linewidth=0.9)
    if len(differences):
        is_many = len(differences) > MOST_VECTOR_POINTS
        look: Style = {"color": GREY, "linewidths": 0, "rasterized": is_many, "zorder": 2}
        ax.scatter(range(len(differences)), differences, 6 if is_many else 22, label="fold", **look)
    ax.axhline(mean.value[0], color=BLUE, linewidth=2, label="mean", zorder=3)
    if low < high:
        label = "unbounded interval" if np.isinf(mean.high - mean.low).any() else "interval"
        ax.axhspan(low, high, color=SKY, alpha=0.3, linewidth=0, label=label)
    if margin:
        ax.axhline(margin, color=RED, linestyle="--", linewidth=1.2, label="margin")
        ax.axhline(-margin, color=RED, linestyle="--", linewidth=1.2)
    ax.set_ylim(bottom, top)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    if not len(differences):
        ax.set_xticks([])
    style_axes(ax, "fold" if len(differences) else "", y_name)
    heading(ax, title)


def named_scatter(
    ax: Axes, x: Array, y: Array, names: Sequence[str], *, title: str, x_name: str, y_name: str
) -> None:
    """The earlier points get their names, wherever those would not run into each other."""
    ax.scatter(x, y, 34, color=BLUE, zorder=3)
    (left, right), (bottom, top) = padded(x.min(), x.max()), padded(y.min(), y.max())
    ax.set(xlim=(left, right), ylim=(bottom, top))
    taken: list[tuple[float, float]] = []
    for name, here in zip(names, zip(x, y, strict=True), strict=True):
        across, up = (here[0] - left) / (right - left), (here[1] - bottom) / (top - bottom)
        is_free = all(abs(across - a) > 0.6 or abs(up - u) > 0.06 for a, u in taken)
        if is_free and len(taken) < _MOST_NAMED:
            taken.append((across, up))
            label, side = fit(name, 1.7), "right" if across > 0.5 else "left"
            offset: Style = {
                "xytext": (-6 if across > 0.5 else 6, 3),
                "textcoords": "offset points",
            }
            ax.annotate(label, here, ha=side, **offset, **literal(label, SIZE - 1))
    ax.locator_params(nbins=5)
    style_axes(ax, x_name, y_name, grid="both")
    heading(ax, title)

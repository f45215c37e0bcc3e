"""The target beside the errors made on it, outliers marked."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from foldwise.data.rows import Array
from foldwise.plots.canvas import (
    BLUE,
    INK,
    MOST_VECTOR_POINTS,
    RED,
    Style,
    heading,
    inches_of,
    split,
    style_axes,
    thinned,
)
from foldwise.plots.text import name_ticks

_MOST_ORDINARY, _MOST_OUTLIERS = 4_000, 1_000
_MOST_CLASSES = 10


def residuals(ax: Axes, target: Array, prediction: Array, is_outlier: Array, title: str) -> None:
    box = split(ax, 0.2)
    line = {"color": INK, "linewidth": 1.2}
    parts: Style = {f"{part}props": line for part in ("box", "whisker", "cap", "median")}
    whiskers = box.boxplot(target, widths=0.6, showfliers=False, **parts)["caps"]
    low, high = (np.asarray(cap.get_ydata())[0] for cap in whiskers)
    shown = is_outlier | (target < low) | (target > high)
    scatter_rows(box, 1 + _jitter(shown.sum(), 0.2), target[shown], is_outlier[shown])
    box.set_xticks([])
    style_axes(box, y_name="target")

    ax.axhline(0, color=INK, linewidth=0.9)
    scatter_rows(ax, prediction, target - prediction, is_outlier)
    ax.locator_params(axis="x", nbins=5)
    style_axes(ax, "out-of-fold prediction", "residual")
    heading(ax, title)


def class_losses(ax: Axes, labels: Array, losses: Array, is_outlier: Array, title: str) -> None:
    """One row per class, the commonest first. The rarest of many share the last row."""
    width = inches_of(ax)[0]
    codes, classes = pd.factorize(labels)
    order = np.argsort(-np.bincount(codes), kind="stable")
    rows = np.minimum(np.argsort(order)[codes], _MOST_CLASSES - 1)
    names = [str(classes[code]) for code in order]
    if len(names) > _MOST_CLASSES:
        names[_MOST_CLASSES - 1 :] = [f"({len(names) - _MOST_CLASSES + 1:,} more)"]

    counts, places = split(ax, 0.33), range(len(names))
    counts.barh(places, np.bincount(rows), 0.6, color=BLUE, alpha=0.6)
    counts.barh(places, np.bincount(rows, is_outlier), 0.6, color=RED)
    name_ticks(counts.yaxis, places, names, 0.2 * width, lines=1 + (len(names) < 7))
    counts.locator_params(axis="x", nbins=2)
    style_axes(counts, "rows", "class", grid="x")

    scatter_rows(ax, losses, rows + _jitter(len(rows), 0.3), is_outlier, extremes_of=losses)
    ax.set_yticks([])
    for panel in (counts, ax):
        panel.set_ylim(len(names) - 0.5, -0.5)
    style_axes(ax, "each row's log loss", grid="x")
    heading(ax, title)


def scatter_rows(
    ax: Axes,
    x: Array,
    y: Array,
    is_outlier: Array,
    extremes_of: Array | None = None,
    colour: str = BLUE,
) -> None:
    """Draw rows, or an even sample of very many that keeps the extremes (by default of `y`)."""
    kinds: list[tuple[Array, int, str, Style]] = [
        (~is_outlier, _MOST_ORDINARY, "rows", {"color": colour, "alpha": 0.4, "marker": "o"}),
        (is_outlier, _MOST_OUTLIERS, "outliers", {"color": RED, "alpha": 0.85, "marker": "^"}),
    ]
    for (mask, most, label, look), size in zip(kinds, (12, 26), strict=True):
        rows = np.flatnonzero(mask)
        shown = rows[thinned((y if extremes_of is None else extremes_of)[rows], most)]
        label += " (a sample)" * (len(shown) < len(rows))
        look |= {"linewidths": 0, "rasterized": len(shown) > MOST_VECTOR_POINTS}
        if len(shown):
            ax.scatter(x[shown], y[shown], size, label=label, **look)


def _jitter(size: int, reach: float) -> Array:
    return np.random.default_rng(0).uniform(-reach, reach, size)

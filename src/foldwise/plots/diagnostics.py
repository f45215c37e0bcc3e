"""How one model's predictions compare with the target."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from foldwise.data.rows import Array
from foldwise.plots.canvas import (
    BLUE,
    INK,
    MOST_VECTOR_POINTS,
    ORANGE,
    RED,
    Style,
    heading,
    inches_of,
    style_axes,
    thinned,
)
from foldwise.plots.estimates import padded
from foldwise.plots.text import SIZE, name_ticks

_MOST_POINTS, _MOST_THRESHOLDS = 4_000, 250
_Z = 1.96


def predicted_against_actual(ax: Axes, actual: Array, predicted: Array) -> None:
    shown = thinned(actual - predicted, _MOST_POINTS)
    is_many = len(shown) > MOST_VECTOR_POINTS
    look: Style = {"color": BLUE, "linewidths": 0, "alpha": 0.4 if is_many else 0.7}
    ax.scatter(predicted[shown], actual[shown], 8 if is_many else 18, rasterized=is_many, **look)
    ax.set(xlim=padded(predicted.min(), predicted.max()), ylim=padded(actual.min(), actual.max()))
    _diagonal(ax, "perfect prediction")
    ax.locator_params(nbins=5)
    style_axes(ax, "predicted", "actual", grid="both")
    heading(ax, "Predicted against actual values")


def calibration(ax: Axes, stated: Array, observed: Array, n_rows: Array) -> None:
    """Each bin with the interval of Wilson (1927)."""
    weight = _Z**2 / n_rows
    centre = (observed + weight / 2) / (1 + weight)
    reach = np.sqrt(weight * observed * (1 - observed) + weight**2 / 4) / (1 + weight)
    ax.vlines(stated, centre - reach, centre + reach, color=BLUE, linewidth=1, alpha=0.6)
    ax.plot(stated, observed, "o-", color=BLUE, markersize=4.5, linewidth=1.4, label="model")
    low, high = padded(
        min(stated.min(), (centre - reach).min()), max(stated.max(), (centre + reach).max())
    )
    limits = max(low, -0.02), min(high, 1.02)
    ax.set(xlim=limits, ylim=limits)
    _diagonal(ax, "perfect calibration")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=None if high - low < 0.1 else 0))
    style_axes(ax, "stated probability", "actual share", grid="both")
    heading(ax, "Calibration")


def confusion_matrix(ax: Axes, counts: pd.DataFrame) -> None:
    """Actual classes are the rows of `counts`, and predicted ones its columns."""
    values, names, places = counts.to_numpy(), list(counts.index), list(range(len(counts)))
    shares = values / np.maximum(values.sum(axis=1, keepdims=True), 1e-300)
    edges = np.arange(len(names) + 1) - 0.5
    ax.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
    ax.invert_yaxis()
    for (row, column), value in np.ndenumerate(values):
        text = f"{value:,.0f}" if value >= 0.5 or not value else "<1"
        colour = "white" if shares[row, column] > 0.55 else INK
        size = SIZE + 2 if len(names) < 5 else SIZE - 2
        ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=size)
    room = 0.6 * inches_of(ax)[0] / len(names)
    is_crowded = max(map(len, names)) > 14 * room
    name_ticks(ax.xaxis, places, names, 0.9 if is_crowded else room + 0.3)
    name_ticks(ax.yaxis, places, names, 0.9)
    ax.tick_params(axis="x", labelrotation=90 if is_crowded else 0)
    style_axes(ax, "predicted class", "actual class", grid=None)
    heading(ax, "Confusion matrix")


def threshold_curves(
    ax: Axes, thresholds: Array, curves: Mapping[str, Array], in_use: float | None, x_name: str
) -> None:
    grid = np.linspace(thresholds[0], thresholds[-1], _MOST_THRESHOLDS)
    shown = np.searchsorted(thresholds, grid).clip(max=len(thresholds) - 1)
    styles = ((BLUE, "-"), (ORANGE, "--"))
    for (label, values), (colour, line) in zip(curves.items(), styles, strict=True):
        ax.plot(grid, values[shown], line, color=colour, linewidth=1.8, label=label)
    if in_use is not None:
        ax.axvline(in_use, color=RED, linestyle=":", linewidth=1.5, label="in use")
    ax.set_ylim(-0.03, 1.03)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    style_axes(ax, x_name, grid="both")
    heading(ax, "Precision and recall by threshold")


def _diagonal(ax: Axes, label: str) -> None:
    ends = ax.get_xlim()
    ax.plot(ends, ends, color=INK, linewidth=0.9, label=label, scalex=False, scaley=False)

"""A score along one parameter."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

from foldwise.core.rows import Array
from foldwise.plots.canvas import (
    BLUE,
    GREY,
    INK,
    MOST_VECTOR_POINTS,
    ORANGE,
    RED,
    SKY,
    dress,
    heading,
)
from foldwise.plots.estimates import Estimates
from foldwise.plots.forest import name_rows

_MOST_DOTTED = 40
_MOST_TICKED = 7


@dataclass(frozen=True, eq=False)
class Parameter:
    """An axis of a sweep. Values that have an order are sorted."""

    name: str
    labels: list[str]
    numbers: Array | None = None
    """None where the values have no order."""
    is_logarithmic: bool = False


@dataclass(frozen=True, eq=False)
class Findings:
    """Masks over a sweep's values."""

    best: Array
    plateau: Array
    failed: Array
    stopped: Array


def curve(
    ax: Axes,
    parameter: Parameter,
    estimates: Estimates,
    smoothed: Array | None,
    findings: Findings,
    *,
    title: str,
    y_name: str,
) -> None:
    x = _lay_out(ax, parameter)
    bottom, top = _show(ax, estimates)
    if (estimates.low < estimates.high).any():
        low, high = np.clip(estimates.low, bottom, top), np.clip(estimates.high, bottom, top)
        band = {"color": SKY, "alpha": 0.3, "rasterized": len(x) > MOST_VECTOR_POINTS}
        ax.fill_between(x, low, high, linewidth=0, label="95% interval", **band)
        alone = _has_no_neighbour(estimates.low)
        ax.vlines(x[alone], low[alone], high[alone], linewidth=6, **band)
    is_smoothed = smoothed is not None and not np.allclose(smoothed, estimates.value, 1e-6, 0, True)
    _line(ax, x, estimates.value, GREY if is_smoothed else BLUE, "o", "measured", 1)
    if smoothed is not None and is_smoothed:
        ax.plot(x, smoothed, color=BLUE, linewidth=2, label="smoothed")
    if findings.plateau.sum() > 1:
        ends = x[findings.plateau][[0, -1]]
        ax.axvspan(*ends, color=ORANGE, alpha=0.16, linewidth=0, zorder=0.6, label="plateau")
    if findings.best.any():
        peak = np.clip(estimates.value[findings.best], bottom, top)
        star = {"color": RED, "edgecolors": "white", "linewidths": 0.6, "zorder": 5}
        ax.scatter(x[findings.best], peak, 190, marker="*", label="best", **star)
    _on_the_floor(ax, x[findings.failed], "x", RED, "failed")
    _on_the_floor(ax, x[findings.stopped], "|", INK, "stopped early")
    _on_the_floor(ax, x[estimates.value < bottom], "v", GREY, "off the scale")
    dress(ax, parameter.name, y_name)
    heading(ax, title)


def two_curves(
    ax: Axes, parameter: Parameter, curves: Mapping[str, Array], *, title: str, y_name: str
) -> None:
    """Two lines or, where the values have no order, two points a row."""
    looks = zip(curves.items(), (BLUE, ORANGE), "os", strict=True)
    both = Estimates.of(np.concatenate(list(curves.values())))
    if parameter.numbers is None:
        y, is_named = name_rows(ax, parameter.labels, [False] * len(parameter.labels))
        ax.axvline(0, color=INK, linewidth=0.9)
        for (label, values), colour, marker in looks:
            sizes = np.where(is_named, 36, 3)
            ax.scatter(values, y, sizes, color=colour, marker=marker, label=label, alpha=0.85)
        ax.locator_params(axis="x", nbins=4)
        dress(ax, y_name, parameter.name, grid="both")
        return heading(ax, title, share=0.6)
    x = _lay_out(ax, parameter)
    bottom, _ = _show(ax, both)
    for (label, values), colour, marker in looks:
        _line(ax, x, values, colour, marker, label, 2)
    _on_the_floor(ax, np.tile(x, 2)[both.value < bottom], "v", GREY, "off the scale")
    dress(ax, parameter.name, y_name)
    return heading(ax, title)


def _lay_out(ax: Axes, parameter: Parameter) -> Array:
    x = parameter.numbers
    assert x is not None
    if parameter.is_logarithmic:
        ax.set_xscale("log")
        ax.xaxis.set_minor_locator(NullLocator())
        if len(x) <= _MOST_TICKED:
            ax.set_xticks(x)
        else:
            steps = (1,) if x[-1] / x[0] > 200 else (1, 2, 5)
            ax.xaxis.set_major_locator(LogLocator(subs=steps, numticks=_MOST_TICKED))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:.4g}"))
    else:
        is_whole = bool((x == x.round()).all())
        steps = (1, 2, 5, 10)
        ax.xaxis.set_major_locator(MaxNLocator(7, steps=steps, integer=is_whole, min_n_ticks=1))
    return x


def _show(ax: Axes, estimates: Estimates) -> tuple[float, float]:
    ax.axhline(0, color=INK, linewidth=0.9)
    return ax.set_ylim(estimates.limits(0))


def _line(ax: Axes, x: Array, y: Array, colour: str, marker: str, label: str, width: float) -> None:
    dotted = _has_no_neighbour(y) | (len(x) <= _MOST_DOTTED)
    look = {"color": colour, "marker": marker, "markersize": 4, "linewidth": width}
    ax.plot(x, y, markevery=dotted.tolist(), label=label, **look)


def _has_no_neighbour(values: Array) -> Array:
    """Which values a line would not show, having nothing on either side to be joined to."""
    is_known = np.pad(~np.isnan(values), 1)
    return is_known[1:-1] & ~is_known[:-2] & ~is_known[2:]


def _on_the_floor(ax: Axes, x: Array, marker: str, colour: str, label: str) -> None:
    if len(x):
        look = {"color": colour, "marker": marker, "markersize": 6, "linestyle": ""}
        ax.plot(x, np.full(len(x), 0.025), transform=ax.get_xaxis_transform(), label=label, **look)

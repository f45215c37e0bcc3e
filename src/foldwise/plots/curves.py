"""A score along one parameter."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

from foldwise.data.rows import Array
from foldwise.plots.canvas import (
    BLUE,
    GREY,
    INK,
    MOST_VECTOR_POINTS,
    ORANGE,
    RED,
    SKY,
    Style,
    heading,
    style_axes,
)
from foldwise.plots.estimates import Estimates
from foldwise.plots.forest import name_rows

_MOST_DOTTED = 40
_MOST_TICKED = 7
_PAIR = ((BLUE, "o"), (ORANGE, "s"))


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
    bottom, top = _show(ax, estimates, *estimates[findings.plateau].extent())
    if (estimates.low < estimates.high).any():
        low, high = np.clip(estimates.low, bottom, top), np.clip(estimates.high, bottom, top)
        band: Style = {"color": SKY, "alpha": 0.3, "rasterized": len(x) > MOST_VECTOR_POINTS}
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
        star: Style = {"color": RED, "edgecolors": "white", "linewidths": 0.6, "zorder": 5}
        ax.scatter(x[findings.best], peak, 190, marker="*", label="best", **star)
    _on_the_floor(ax, x[findings.failed], "x", RED, "failed")
    _on_the_floor(ax, x[findings.stopped], "|", INK, "stopped")
    _on_the_floor(ax, x[estimates.value < bottom], "v", GREY, "off the scale")
    style_axes(ax, parameter.name, y_name)
    heading(ax, title)


def two_curves(
    ax: Axes, parameter: Parameter, curves: Mapping[str, Array], *, title: str, y_name: str
) -> None:
    x = _lay_out(ax, parameter)
    both = Estimates.of(np.concatenate(list(curves.values())))
    bottom, _ = _show(ax, both)
    for (label, values), (colour, marker) in zip(curves.items(), _PAIR, strict=True):
        _line(ax, x, values, colour, marker, label, 2)
    _on_the_floor(ax, np.tile(x, 2)[both.value < bottom], "v", GREY, "off the scale")
    style_axes(ax, parameter.name, y_name)
    heading(ax, title)


def two_points_per_row(
    ax: Axes, parameter: Parameter, curves: Mapping[str, Array], *, title: str, x_name: str
) -> None:
    """`two_curves` for values that have no order."""
    y, is_named = name_rows(ax, parameter.labels, [False] * len(parameter.labels))
    left, _ = ax.set_xlim(Estimates.of(np.concatenate(list(curves.values()))).limits(0))
    ax.axvline(0, color=INK, linewidth=0.9)
    for (label, x), (colour, marker) in zip(curves.items(), _PAIR, strict=True):
        ax.scatter(x, y, np.where(is_named, 36, 3), color=colour, marker=marker, label=label)
        if (beyond := x < left).any():
            ax.plot(np.full(beyond.sum(), left), y[beyond], "<", color=colour, clip_on=False)
    ax.locator_params(axis="x", nbins=4)
    style_axes(ax, x_name, parameter.name, grid="both")
    heading(ax, title, share=0.6)


def _lay_out(ax: Axes, parameter: Parameter) -> Array:
    x = parameter.numbers
    assert x is not None
    if parameter.is_logarithmic:
        ax.set_xscale("log")
        ax.xaxis.set_minor_locator(NullLocator())
        if len(x) <= _MOST_TICKED or x[-1] / x[0] < 10:
            ax.set_xticks(x[:: -(-len(x) // _MOST_TICKED)])
        else:
            steps = (1,) if x[-1] / x[0] > 200 else (1, 2, 5)
            ax.xaxis.set_major_locator(LogLocator(subs=steps, numticks=_MOST_TICKED))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:.5g}"))
    else:
        is_whole = bool((x == x.round()).all())
        ticks = MaxNLocator(_MOST_TICKED, steps=(1, 2, 5, 10), integer=is_whole, min_n_ticks=1)
        ax.xaxis.set_major_locator(ticks)
    return x


def _show(ax: Axes, estimates: Estimates, *also: float) -> tuple[float, float]:
    ax.axhline(0, color=INK, linewidth=0.9)
    return ax.set_ylim(estimates.limits(0, *also))


def _line(ax: Axes, x: Array, y: Array, colour: str, marker: str, label: str, width: float) -> None:
    dotted = _has_no_neighbour(y) | (len(x) <= _MOST_DOTTED)
    look: Style = {"color": colour, "marker": marker, "markersize": 4, "linewidth": width}
    ax.plot(x, y, markevery=dotted.tolist(), label=label, **look)


def _has_no_neighbour(values: Array) -> Array:
    """Which values a line would not show, having nothing on either side to be joined to."""
    is_known = np.pad(~np.isnan(values), 1)
    return is_known[1:-1] & ~is_known[:-2] & ~is_known[2:]


def _on_the_floor(ax: Axes, x: Array, marker: str, colour: str, label: str) -> None:
    if len(x):
        look: Style = {"color": colour, "marker": marker, "markersize": 6, "linestyle": ""}
        ax.plot(x, np.full(len(x), 0.025), transform=ax.get_xaxis_transform(), label=label, **look)

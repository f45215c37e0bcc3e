"""A score over two parameters. Values have a row for each value of the first."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize

from foldwise.data.rows import Array
from foldwise.plots.canvas import (
    FAINT,
    INK,
    MOST_VECTOR_POINTS,
    RED,
    Style,
    heading,
    inches_of,
    split,
    style_axes,
)
from foldwise.plots.curves import Findings, Parameter
from foldwise.plots.estimates import Estimates, padded
from foldwise.plots.text import LETTERS_PER_INCH, SIZE, name_axis, name_ticks

ParameterPair = Sequence[Parameter]
_COLOURS = "viridis"
_STAR: Style = {"marker": "*", "color": RED, "edgecolors": "white", "label": "best"}


def heat_map(
    ax: Axes,
    parameters: ParameterPair,
    values: Array,
    findings: Findings,
    *,
    title: str,
    value_name: str,
) -> None:
    """The first parameter runs across. Each value gets an equal cell, whatever the scale."""
    cells = _cells(ax, parameters, values, _scale(values))
    if findings.plateau.sum() > 1:
        ax.add_collection(
            LineCollection(_outline(findings.plateau), color=RED, label="plateau", clip_on=False)
        )
    size = min(40, 15_000 / values.size)
    for mask, marker, label in (findings.failed, "x", "failed"), (findings.stopped, "|", "stopped"):
        if mask.any():
            ax.scatter(*_cells_in(mask), s=size, marker=marker, color=INK, label=label)
    if findings.best.any():
        ax.scatter(*_cells_in(findings.best), s=200, zorder=4, **_STAR)
    heading(ax, title, share=0.65)
    _colour_bar([ax], cells, values, value_name)


def two_heat_maps(
    ax: Axes, parameters: ParameterPair, maps: Mapping[str, Array], value_name: str
) -> None:
    """Side by side, on one scale of colours."""
    both = np.stack(list(maps.values()))
    panels = [split(ax, 0.5), ax]
    for panel, (title, values) in zip(panels, maps.items(), strict=True):
        cells = _cells(panel, parameters, values, _scale(both))
        heading(panel, title, share=1)
    ax.set(yticks=[], ylabel="")
    _colour_bar(panels, cells, both, value_name)


def scatter_3d(
    ax: Any,
    parameters: ParameterPair,
    values: Array,
    findings: Findings,
    *,
    title: str,
    value_name: str,
) -> None:
    scale, known = _scale(values), np.isfinite(values)
    floor = padded(*Estimates.of(values).without_far_behind().extent())[0]
    heights = np.maximum(values, floor)
    look: Style = {"cmap": _COLOURS, "norm": scale, "depthshade": False}
    ax.computed_zorder = False  # Keeps the star in front.
    ax.scatter(*np.nonzero(known), heights[known], c=values[known], s=30, **look)
    marks: list[tuple[Array, Style]] = [
        (findings.failed, {"marker": "x", "color": INK, "label": "failed"}),
        (findings.stopped, {"marker": "|", "color": INK, "label": "stopped"}),
        (values < floor, {"marker": "v", "color": INK, "label": "off the scale", "s": 50}),
        (findings.best, _STAR | {"s": 260}),
    ]
    for mask, mark in marks:
        if mask.any():
            z = np.nan_to_num(heights[mask], nan=floor)
            ax.scatter(*np.nonzero(mask), z, depthshade=False, **mark)
    for axis, parameter in zip((ax.xaxis, ax.yaxis), parameters, strict=True):
        _ticks(axis, parameter, 6, 0.9)
        name_axis(axis, parameter.name, 2.5)
    name_axis(ax.zaxis, value_name, 2.5)
    ax.xaxis.labelpad, ax.yaxis.labelpad, ax.zaxis.labelpad = 8, 16, 12
    ax.tick_params(labelsize=SIZE - 1)
    ax.set_box_aspect(None, zoom=0.88)
    heading(ax, title, share=1)


def _cells_in(mask: Array) -> tuple[Array, Array]:
    across, up = np.nonzero(mask)
    return across, up


def _scale(values: Array) -> Normalize:
    low, high = Estimates.of(values).without_far_behind().extent()
    return Normalize(*((low, high) if low < high else padded(low, high)))


def _cells(ax: Axes, parameters: ParameterPair, values: Array, scale: Normalize) -> ScalarMappable:
    across, up = parameters
    width, height = inches_of(ax)
    bounded = np.nan_to_num(values, nan=np.nan, neginf=scale.vmin, posinf=scale.vmax)
    edges = [np.arange(length + 1) - 0.5 for length in values.shape]
    look: Style = {"cmap": _COLOURS, "norm": scale, "rasterized": values.size > MOST_VECTOR_POINTS}
    cells = ax.pcolormesh(*edges, bounded.T, **look)
    cells.set(edgecolor="face", linewidth=0.3)  # Leaves no seams.
    ax.set_facecolor(FAINT)
    fitting = int(0.6 * width * LETTERS_PER_INCH / (max(map(len, across.labels)) + 1.5))
    if across.numbers is None and fitting < len(across.labels):
        _ticks(ax.xaxis, across, int(3 * width), 0.3 * height)
        ax.tick_params(axis="x", labelrotation=90)
    else:
        _ticks(ax.xaxis, across, max(2, fitting), width)
    _ticks(ax.yaxis, up, int(3 * height), 0.25 * width)
    style_axes(ax, across.name, up.name, grid=None)
    return cells


def _ticks(axis: Axis, parameter: Parameter, most: int, inches: float) -> None:
    places = range(0, len(parameter.labels), -(-len(parameter.labels) // max(1, most)))
    name_ticks(axis, places, [parameter.labels[place] for place in places], inches)


def _colour_bar(panels: list[Axes], cells: ScalarMappable, values: Array, name: str) -> None:
    extend = "min" if (values < cells.norm.vmin).any() else "neither"
    bar = panels[0].figure.colorbar(cells, ax=panels, extend=extend, pad=0.03)
    bar.ax.tick_params(labelsize=SIZE)
    bar.ax.spines[:].set_visible(False)
    name_axis(bar.ax.yaxis, name, 0.8 * inches_of(panels[0])[1])


def _outline(mask: Array) -> list[list[tuple[float, float]]]:
    """The edges between cells in the mask and cells out of it."""
    framed = np.pad(mask, 1)
    upright = np.argwhere(np.diff(framed, axis=0)[:, 1:-1]) - 0.5
    level = np.argwhere(np.diff(framed, axis=1)[1:-1]) - 0.5
    return [[(x, y), (x, y + 1)] for x, y in upright] + [[(x, y), (x + 1, y)] for x, y in level]

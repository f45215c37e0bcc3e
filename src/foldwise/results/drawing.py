"""Turn results into the plain arrays that `foldwise.plots` draws.

Each function returns its Axes, which are those of a new figure if `ax` is None.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Array
from foldwise.plots import curves, forest, grids, points, residuals
from foldwise.plots.animation import gif_of
from foldwise.plots.canvas import axes_for
from foldwise.plots.curves import Findings, Parameter
from foldwise.plots.estimates import Estimates
from foldwise.plots.export import write_file
from foldwise.plots.text import fit
from foldwise.results import Comparison, Leaderboard, Look, Outliers, Sweep
from foldwise.results.derive.sweeps import places_of
from foldwise.results.grid import Axis
from foldwise.results.look import Curves
from foldwise.results.phrases import percent, value_text
from foldwise.results.standing import Standing
from foldwise.results.sweep import Film


def comparison(result: Comparison, ax: Axes | None) -> Axes:
    ax = axes_for(ax)
    points.fold_differences(
        ax,
        np.array(result.fold_differences),
        Estimates.of(result.difference, *result.interval),
        margin=result.margin,
        title=result.headline,
        y_name=_gain(result.metric, result.baseline),
    )
    return ax


def leaderboard(result: Leaderboard, ax: Axes | None) -> Axes:
    names, contenders = [each.name for each in result.standings], set(result.contenders)
    marks = [forest.CONTENDER if name in contenders else forest.RULED_OUT for name in names]
    marks[names.index(result.baseline)] = (
        forest.CONTENDING_BASELINE if result.baseline in contenders else forest.BASELINE
    )
    ax = axes_for(ax, height_of(result))
    forest.forest(
        ax,
        names,
        _differences(result.standings),
        marks,
        title="Leaderboard, with 95% intervals",
        x_name=_gain(result.metric, result.baseline),
        margin=result.margin,
    )
    return ax


def outside_scores(result: Leaderboard, ax: Axes | None) -> Axes:
    ax = axes_for(ax)
    noted = [each for each in result.standings if each.name in result.outside_scores]
    points.named_scatter(
        ax,
        np.array([each.score for each in noted]),
        np.array([result.outside_scores[each.name] for each in noted]),
        [each.name for each in noted],
        title="Outside scores against cross-validation",
        x_name=f"cross-validated {result.metric}",
        y_name="outside score",
    )
    return ax


def sweep(result: Sweep, kind: str, ax: Axes | None) -> Axes:
    axes = result.grid.axes
    estimates = _differences(result.standings)
    value_name = _gain(result.metric, result.grid.base_name)
    if kind == "t":
        estimates = Estimates.of([each.paired_t for each in result.standings])
        value_name = "paired t (too sure for a verdict)"
    parameters, order = _arranged(axes)
    if len(axes) == 1 and not axes[0].is_ordered:
        return _choices(result, estimates, value_name, ax)
    ax = axes_for(ax, is_3d=True, height=5.5) if kind == "3d" else axes_for(ax)
    estimates, findings, title = estimates[order], _findings(result, order), result.headline
    if len(axes) == 1:
        smoothed = np.array(result.reading.smoothed)[order] - result.baseline_score
        shown = None if kind == "t" else smoothed
        curves.curve(ax, parameters[0], estimates, shown, findings, title=title, y_name=value_name)
    else:
        draw = grids.scatter_3d if kind == "3d" else grids.heat_map
        draw(ax, parameters, estimates.value, findings, title=title, value_name=value_name)
    return ax


def outliers(result: Outliers, ax: Axes | None) -> Axes:
    ax = axes_for(ax)
    target, prediction, miss, is_outlier = (
        result.rows[name].to_numpy() for name in ("target", "prediction", "miss", "outlier")
    )
    if result.mean_shift is None:
        residuals.class_losses(ax, target, miss, is_outlier, result.headline)
    else:
        residuals.residuals(ax, target, prediction, is_outlier, result.headline)
    return ax


def look(result: Look, ax: Axes | None) -> Axes:
    if result.curves is not None:
        return _look_at_sweep(result, result.curves, ax)
    ax = axes_for(ax, height_of(result))
    if (held := result.comparison) is None:
        names, x_name = ["cross-validation", "holdout (95%)"], result.metric
        rows: Any = [(result.validation_score, np.nan, np.nan), (result.score, *result.interval)]
    else:
        assert result.validation_interval is not None
        names = ["cross-validation (95%)", f"holdout ({percent(held.level)})"]
        x_name = _gain(result.metric, held.baseline)
        validation = (result.validation_difference, *result.validation_interval)
        rows = [validation, (held.difference, *held.interval)]
    forest.forest(
        ax,
        names,
        Estimates.of(*np.transpose(rows)),
        [forest.VALIDATION, forest.HOLDOUT],
        title=result.headline,
        x_name=x_name,
        from_zero=held is not None,
    )
    return ax


def film(film: Film, path: Path) -> None:
    if path.suffix.lower() != ".gif":
        raise FoldwiseError(f"An animation is a GIF, so its name must end in .gif: {path}")
    if not len(film.x):
        raise FoldwiseError(f"The feature {film.feature!r} has no values. Choose another.")
    x_name = f"column {film.feature}" if film.feature.isdigit() else film.feature
    names = {"x_name": x_name, "y_name": film.target_name}
    is_line = film.is_only_feature
    gif = gif_of(film.x, film.target, film.outliers, film.frames, **names, as_line=is_line)
    write_file(path.expanduser(), gif)


def height_of(result: object) -> float | None:
    """The inches that a plot of rows needs. None for a plot that suits any height."""
    if isinstance(result, Leaderboard):
        return forest.forest_height(len(result.standings))
    if isinstance(result, Look) and result.curves is None:
        return forest.forest_height(2)
    swept = result.curves if isinstance(result, Look) else getattr(result, "grid", None)
    if swept is not None and len(swept.axes) == 1 and not swept.axes[0].is_ordered:
        return forest.forest_height(len(swept.axes[0].values))
    return None


def _choices(result: Sweep, estimates: Estimates, x_name: str, ax: Axes | None) -> Axes:
    """Values that have no order, such as seeds or the columns of an ablation, the best on top."""
    [axis] = result.grid.axes
    order = np.argsort([-each.score for each in result.standings], kind="stable")
    found = _findings(result, order)
    marks = [
        forest.BEST if is_best else forest.AS_GOOD if is_as_good else forest.PLAIN
        for is_best, is_as_good in zip(found.best, found.plateau, strict=True)
    ]
    if result.grid.is_ablation:  # An ablation asks what each column is worth, not for a best.
        marks = [forest.PLAIN] * len(order)
    ax = axes_for(ax, height_of(result))
    forest.forest(
        ax,
        [value_text(axis.values[place]) for place in order],
        estimates[order],
        marks,
        title=result.headline,
        x_name=x_name,
        y_name=axis.name,
        notes=np.select([found.failed, found.stopped], ["failed", "stopped early"], "").tolist(),
        shows_all=result.grid.is_ablation,
    )
    return ax


def _look_at_sweep(result: Look, both: Curves, ax: Axes | None) -> Axes:
    parameters, order = _arranged(both.axes)
    values = {
        "cross-validation": np.array(both.validation)[order],
        "holdout": np.array(both.holdout)[order],
    }
    assert result.comparison is not None
    ax, name = axes_for(ax, height_of(result)), _gain(result.metric, result.comparison.baseline)
    if len(parameters) == 2:
        grids.two_heat_maps(ax, parameters, values, name)
    elif both.axes[0].is_ordered:
        curves.two_curves(ax, parameters[0], values, title=result.headline, y_name=name)
    else:
        curves.two_points_a_row(ax, parameters[0], values, title=result.headline, x_name=name)
    return ax


def _gain(metric: str, baseline: str) -> str:
    return f"gain in {metric} over {fit(baseline, 1.7)}"


def _differences(standings: Sequence[Standing]) -> Estimates:
    return Estimates.of(*np.transpose([(s.difference, s.low, s.high) for s in standings]))


def _arranged(axes: Sequence[Axis]) -> tuple[tuple[Parameter, ...], Array]:
    """The axes as they are drawn, and which of the sweep's values stands at each place."""
    parameters, orders = [], []
    for axis in axes:
        numbers = np.array(axis.values, dtype=float) if axis.is_ordered else None
        order = np.arange(len(axis.values)) if numbers is None else np.argsort(numbers)
        labels = _labels([axis.values[place] for place in order])
        numbers = None if numbers is None else numbers[order]
        parameters.append(Parameter(axis.name, labels, numbers, axis.is_logarithmic))
        orders.append(order)
    return tuple(parameters), np.ravel_multi_index(np.ix_(*orders), list(map(len, orders)))


def _labels(values: list[Any]) -> list[str]:
    """Three digits, where those tell the values apart."""
    short = [f"{value:.3g}" if isinstance(value, float) else value_text(value) for value in values]
    return short if len(set(short)) == len(short) else list(map(value_text, values))


def _findings(result: Sweep, order: Array) -> Findings:
    grid, reading = result.grid, result.reading
    has_score = np.array([not np.isnan(each.score) for each in result.standings])[order]
    return Findings(
        best=has_score & np.isin(order, places_of(grid, [reading.best] if reading.best else [])),
        plateau=has_score & np.isin(order, places_of(grid, reading.plateau)),
        failed=np.array([each.name in result.failed for each in result.standings])[order],
        stopped=np.array([key in grid.stopped for key in grid.keys])[order],
    )

"""Turn a sweep into the plain arrays that `foldwise.plots` draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from foldwise.analyses.sweep.curve import Curve
from foldwise.analyses.sweep.grid import Grid
from foldwise.data.rows import Array
from foldwise.data.text import value_text
from foldwise.plots import curves, forest, grids
from foldwise.plots.canvas import axes_for
from foldwise.plots.estimates import Estimates
from foldwise.store.records import SweepRecord


@dataclass(frozen=True)
class SweepDrawing:
    """Each method returns its Axes, which are those of a new figure if `ax` is None."""

    record: SweepRecord
    grid: Grid
    curve: Curve
    values: Estimates
    """One for each trial."""
    title: str
    value_name: str

    def line(self, ax: Axes | None, smoothed: Array | None) -> Axes:
        ax, order = axes_for(ax), self.grid.trial_at
        curves.curve(
            ax,
            parameters_of(self.grid)[0],
            self.values[order],
            None if smoothed is None else smoothed[order],
            self._findings(order),
            title=self.title,
            y_name=self.value_name,
        )
        return ax

    def surface(self, ax: Axes | None, is_3d: bool) -> Axes:
        ax, order = axes_for(ax, 5.5 if is_3d else None, is_3d), self.grid.trial_at
        draw = grids.scatter_3d if is_3d else grids.heat_map
        values, findings = self.values[order].value, self._findings(order)
        draw(
            ax,
            parameters_of(self.grid),
            values,
            findings,
            title=self.title,
            value_name=self.value_name,
        )
        return ax

    def choices(self, ax: Axes | None, scores: Sequence[float]) -> Axes:
        """Values that have no order, such as seeds or the columns of an ablation, best on top."""
        [axis], order = self.grid.axes, np.argsort(np.negative(scores), kind="stable")
        found = self._findings(order)
        marks = [
            forest.BEST if is_best else forest.AS_GOOD if is_as_good else forest.PLAIN
            for is_best, is_as_good in zip(found.best, found.plateau, strict=True)
        ]
        if self.record.is_ablation:  # An ablation asks what each column is worth, not for a best.
            marks = [forest.PLAIN] * len(order)
        ax = axes_for(ax, height_of(self.grid))
        forest.forest(
            ax,
            [value_text(axis.values[trial]) for trial in order],
            self.values[order],
            marks,
            title=self.title,
            x_name=self.value_name,
            y_name=axis.name,
            notes=np.select(
                [found.failed, found.stopped], ["failed", "stopped early"], ""
            ).tolist(),
            shows_all=self.record.is_ablation,
        )
        return ax

    def _findings(self, order: Array) -> curves.Findings:
        has_score = ~np.isnan(self.curve.smoothed)[order]
        stopped = np.array([bool(trial.stopped_after) for trial in self.record.trials])[order]
        best = self.grid.trials_with([self.curve.best] if self.curve.best else [])
        return curves.Findings(
            best=has_score & np.isin(order, best),
            plateau=has_score & np.isin(order, self.grid.trials_with(self.curve.plateau)),
            failed=~has_score & ~stopped,
            stopped=stopped,
        )


def height_of(grid: Grid) -> float | None:
    return forest.forest_height(len(grid.settings)) if grid.is_list_of_choices else None


def parameters_of(grid: Grid) -> tuple[curves.Parameter, ...]:
    return tuple(
        curves.Parameter(
            axis.name,
            _labels(axis.values),
            np.array(axis.values, dtype=float) if axis.is_ordered else None,
            axis.is_logarithmic,
        )
        for axis in grid.axes
    )


def _labels(values: Sequence[Any]) -> list[str]:
    """Three digits, where those tell the values apart."""
    short = [f"{value:.3g}" if isinstance(value, float) else value_text(value) for value in values]
    return short if len(set(short)) == len(short) else list(map(value_text, values))

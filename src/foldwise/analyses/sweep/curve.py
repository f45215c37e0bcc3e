"""What a sweep's scores say: the best value, its plateau, and reasons for caution."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.analyses.sweep.grid import Grid
from foldwise.analyses.sweep.plateau import find_peak
from foldwise.analyses.trials import Scored
from foldwise.data.rows import Array
from foldwise.engine.race import stops_hold
from foldwise.engine.variants import Setting
from foldwise.engine.verdicts import Verdicts
from foldwise.store.records import SweepRecord


@dataclass(frozen=True)
class Curve:
    """A setting here leaves out seeds, and the parameters that make no difference."""

    smoothed: tuple[float, ...]
    """One for each trial."""
    best: Setting | None = None
    plateau: tuple[Setting, ...] = ()
    spike: Setting | None = None
    """Where the highest single score lies, if that is outside the plateau."""
    at_edge: tuple[str, ...] = ()
    """The parameters whose best value is their lowest or highest."""
    without_effect: tuple[str, ...] = ()
    """The parameters whose values all predict the same."""
    tied: tuple[str, ...] = ()
    """The parameters whose values predict differently, but all score the same."""
    stopped_too_soon: bool = False
    """Whether a race under another metric or mask stopped values that could be best here."""


def read_curve(verdicts: Verdicts, sweep: SweepRecord, grid: Grid, scored: Scored) -> Curve:
    by_trial = [verdicts.score(each) if each else math.nan for each in scored]
    if not stops_hold(verdicts.session, verdicts.view, sweep):
        return Curve(tuple(by_trial), stopped_too_soon=True)
    scores = grid.arrange(by_trial)
    identities = grid.arrange(np.array([each and each.identity for each in scored], dtype=object))
    idle = [d for d in range(scores.ndim) if _is_constant_along(identities, d)]
    tied = [d for d in range(scores.ndim) if d not in idle and _is_tied_along(scores, d)]
    flat: dict[str, Any] = {
        "without_effect": tuple(grid.axes[d].name for d in idle),
        "tied": tuple(grid.axes[d].name for d in tied),
    }
    averaged = tuple(d for d, axis in enumerate(grid.axes) if axis.is_seed or d in idle + tied)
    if len(averaged) == scores.ndim:
        return Curve(tuple(by_trial), **flat)
    means = np.ma.masked_invalid(scores).mean(axis=averaged, keepdims=True).filled(np.nan)
    peak = find_peak(means, [axis.is_ordered for axis in grid.axes], verdicts.view.metric.perfect)
    varied = [(d, axis) for d, axis in enumerate(grid.axes) if d not in averaged]

    def setting(point: Any) -> Setting:
        return {axis.name: axis.values[point[d]] for d, axis in varied}

    smoothed = np.empty(len(by_trial))
    smoothed[grid.trial_at] = np.where(np.isnan(scores), np.nan, peak.smoothed)
    highest = np.unravel_index(np.nanargmax(means), means.shape)
    return Curve(
        smoothed=tuple(smoothed.tolist()),
        best=setting(peak.top),
        plateau=tuple(map(setting, np.argwhere(peak.plateau))),
        spike=None if peak.plateau[highest] else setting(highest),
        at_edge=tuple(
            axis.name
            for d, axis in varied
            if axis.is_ordered and len(axis.values) > 1 and peak.top[d] in (0, len(axis.values) - 1)
        ),
        **flat,
    )


def _is_constant_along(identities: Array, dimension: int) -> bool:
    lines = np.moveaxis(identities, dimension, -1).reshape(-1, identities.shape[dimension])
    known = [list(filter(None, line)) for line in lines]
    return any(len(line) > 1 for line in known) and all(len(set(line)) <= 1 for line in known)


def _is_tied_along(scores: Array, dimension: int) -> bool:
    known = np.ma.masked_invalid(scores)
    spread = known.max(axis=dimension) - known.min(axis=dimension)
    has_two = np.any(known.count(axis=dimension) > 1)
    return bool(has_two and np.ma.max(spread) <= 1e-12 * abs(known).max())

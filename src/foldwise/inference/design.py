"""The independent units of a study, and what each adds to a candidate's score."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foldwise.data.folds import Folds
from foldwise.data.rows import Array, Rows
from foldwise.inference.ttests import correction

_MOST_BLOCKS = 10
_PARTS_OF_A_FOLD = 8


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that inference needs to know of one candidate, or of the difference between two."""

    scores: Array
    """One a fold."""
    effects: Array | None = None
    """How far each unit moves the mean score, over all the folds that test it; None if unknown."""
    residuals: Array | None = None
    """What the effects leave unexplained: a row a fold, summed over a few parts of its units."""
    step: float = 0.0
    """For a metric that counts hits, about how far one more hit would move it."""

    @cached_property
    def score(self) -> float:
        return float(self.scores.mean())

    def __sub__(self, other: "Evidence") -> "Evidence":
        scores = self.scores - other.scores
        if self.effects is None or other.effects is None:
            return Evidence(scores)
        assert self.residuals is not None
        step = 0.0 if other is self else self.step
        return Evidence(
            scores, self.effects - other.effects, self.residuals - other.residuals, step
        )


class _Partition(NamedTuple):
    units: Array
    """Each slot's unit."""
    mass: Array
    """Each unit's share of its folds' weight, summed over them."""
    parts: Array
    """Each slot's place in the flattened residuals."""


class Design:
    """Which rows vary together, and how the folds reuse them.

    With `fitted_once`, intervals are for the fitted models at hand, as on a holdout. Otherwise
    they also allow for the luck of the training rows. `hits_among` is `Metric.hits_among`.
    """

    def __init__(
        self,
        rows: Rows,
        folds: Folds,
        ignore: Array | None = None,
        fitted_once: bool = False,
        hits_among: str | None = None,
    ) -> None:
        self.folds, self.fitted_once = folds, fitted_once
        self.correction = correction(folds)
        self.masks_classes = rows.classes is not None and ignore is not None and ignore.any()
        self.train_to_test = float(folds.train_sizes.sum() / folds.test_sizes.sum())
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights.astype(np.float64)
        if ignore is not None:
            weights[ignore] = 0
        counts = (weights > 0) & (folds.times_tested > 0)
        by_slot = weights[folds.tested]
        self._shares = by_slot / self._spread(self._totals(by_slot))
        named = _partitions(rows, counts)
        self.unit = " and ".join(named)
        self._partitions = [self._partition(units[folds.tested]) for units in named.values()]
        self.n_units = min(len(each.mass) for each in self._partitions)
        self.n_rows = int(np.count_nonzero(counts))
        self.n_telling = self.n_rows
        """How many rows a metric can rest on: for classes, those outside the commonest."""
        if rows.classes is not None:
            self.n_telling = max(2, self.n_rows - int(np.bincount(rows.target[counts]).max()))
        self.times_tested = float(folds.times_tested[counts].mean())
        self._step = 1 / {None: np.inf, "rows": self.n_rows, "classes": self.n_telling}[hits_among]

    def evidence(self, scores: Array, influence: Array | None) -> Evidence:
        """Summarise a candidate from what `Scorer.scores_and_influence` gives."""
        partitions = self._partitions
        if influence is None or self.n_units < 2:
            return Evidence(scores)
        if influence.dtype.names:
            bundles, influence = influence["bundle"], influence["value"]
            if len(partitions) > 1:
                return Evidence(scores)
            if bundles.max() + 1 < self.n_units:
                partitions = [self._partition(bundles)]
        # An influence is relative to the slot's own fold; make it relative to the mean score.
        deviations = scores - scores.mean()
        influence = influence + self._shares * self._spread(deviations - self._totals(influence))
        totals = [np.bincount(each.units, influence) for each in partitions]
        units, mass, parts = partitions[0]
        levels = np.divide(totals[0], mass, out=np.zeros(len(mass)), where=mass > 0)
        unexplained = influence - self._shares * levels[units]
        residuals = np.bincount(parts, unexplained, len(scores) * _PARTS_OF_A_FOLD)
        effects = np.concatenate(totals) / len(scores)
        return Evidence(scores, effects, residuals.reshape(len(scores), -1), self._step)

    def _partition(self, units: Array) -> _Partition:
        first_parts = self._spread(np.arange(len(self.folds)) * _PARTS_OF_A_FOLD)
        parts = first_parts + units % _PARTS_OF_A_FOLD
        return _Partition(units, np.bincount(units, self._shares), parts)

    def _totals(self, values: Array) -> Array:
        return np.add.reduceat(values, self.folds.bounds[:-1])

    def _spread(self, values: Array) -> Array:
        return np.repeat(values, self.folds.test_sizes)


def _partitions(rows: Rows, counts: Array) -> dict[str, Array]:
    """For each way in which rows hang together, the unit of each row that counts (0 for others).

    With both groups and time, the two variances are added (Cameron, Gelbach and Miller 2011).
    """
    found = {}
    if rows.groups is not None:
        found["groups"] = np.unique(rows.groups[counts], return_inverse=True)[1]
    if rows.time is not None:
        found["blocks of time"] = _blocks(rows.time[counts])
    if not found:
        found["rows"] = np.arange(np.count_nonzero(counts))
    partitions = {name: np.zeros(len(rows), dtype=np.intp) for name in found}
    for name, units in found.items():
        partitions[name][counts] = units
    return partitions


def _blocks(time: Array) -> Array:
    """Cut time into a few stretches of about equally many rows, keeping equal times together."""
    earlier = np.searchsorted(np.sort(time), time)
    return np.unique(earlier * _MOST_BLOCKS // len(time), return_inverse=True)[1]

"""The independent units of a study, and what each adds to a candidate's score."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foldwise.data.folds import Folds
from foldwise.data.rows import Array, Rows

_MOST_BLOCKS = 10
_PARTS_OF_A_FOLD = 8


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that inference needs to know of one candidate, or of the difference between two."""

    scores: Array
    """One per fold as scored, so one per repeat where the folds are pooled."""
    by_fold: Array
    """One per fitted fold, with the same mean: the scores, or if pooled their pseudo-values."""
    _effects: Array | Callable[[], Array | None] | None = None
    residuals: Array | None = None
    """What the effects leave unexplained: one row per fold, summed over parts of its units."""
    step: float = 0.0
    """For a metric that counts hits, about how far one more hit would move it."""
    concentration: float = 0.0
    """That of the candidate's own effects. A difference keeps the larger of its two."""
    loadings: dict[bool, Array] = field(default_factory=dict, repr=False)
    """What `inference.loadings` has worked out."""

    @cached_property
    def score(self) -> float:
        return float(self.scores.sum() / len(self.scores))

    @property
    def has_effects(self) -> bool:
        return self._effects is not None

    @property
    def effects(self) -> Array | None:
        """How far each unit moves the mean score, over all the folds that test it, if known."""
        return self._effects() if callable(self._effects) else self._effects

    def with_effects_from(self, source: Callable[[], Array | None]) -> "Evidence":
        """The effects take 8 bytes per row, so many candidates cannot all keep theirs."""
        return replace(self, _effects=source)

    def scaled(self, factor: float) -> "Evidence":
        effects, residuals = (
            e if e is None else factor * e for e in (self.effects, self.residuals)
        )
        scores, by_fold, step = factor * self.scores, factor * self.by_fold, factor * self.step
        return Evidence(scores, by_fold, effects, residuals, step, self.concentration)

    def __sub__(self, other: "Evidence") -> "Evidence":
        """Subtracting an object from itself says that two candidates are the same."""
        scores, by_fold = self.scores - other.scores, self.by_fold - other.by_fold
        step = 0.0 if other is self else min(self.step, other.step)
        ours, theirs = self.effects, other.effects
        if ours is None or theirs is None:
            return Evidence(scores, by_fold, step=step)
        assert self.residuals is not None
        effects, residuals = ours - theirs, self.residuals - other.residuals
        larger = max(self.concentration, other.concentration)
        return Evidence(scores, by_fold, effects, residuals, step, larger)


def normalised(effects: Array) -> Array:
    """Scaled to a sum of squares of 1, unless all are 0."""
    if not effects.any():
        return effects
    scaled = effects / np.abs(effects).max()  # So that the squares cannot overflow.
    return scaled / np.linalg.norm(scaled)


def concentration(effects: Array) -> float:
    """About 1 / k, where k units hold all the variance."""
    squares = normalised(effects) ** 2
    return float(squares @ squares)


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
    they also cover the variation due to the training rows. `hits_among` and `hit_scale` are as in
    `Metric`. `pooled` merges the folds as they were merged for scoring.
    """

    def __init__(
        self,
        rows: Rows,
        folds: Folds,
        ignore: Array | None = None,
        fitted_once: bool = False,
        hits_among: str | None = None,
        hit_scale: float = 1.0,
        pooled: Folds | None = None,
    ) -> None:
        self.folds, self.fitted_once = folds, fitted_once
        self._scored = pooled or folds
        self._folds_per_score = len(folds) // len(self._scored)
        n_train, n_test = folds.train_sizes.sum(), folds.test_sizes.sum()
        self.correction = float(1 / len(folds) + n_test / max(n_train, 1))
        """What the corrected t-test multiplies the variance of fold scores by."""
        self.train_to_test = float(n_train / n_test)
        self.masks_classes = rows.classes is not None and ignore is not None and ignore.any()
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights.astype(np.float64)
        if ignore is not None:
            weights[ignore] = 0
        counts = (weights > 0) & (folds.times_tested > 0)
        by_slot = weights[folds.tested]
        self._shares = by_slot / self._spread(self._totals(by_slot)) * self._folds_per_score
        named = _partitions(rows, counts)
        self.unit = " and ".join(named)
        self.follows_time = rows.time is not None
        self._partitions = [self._partition(units[folds.tested]) for units in named.values()]
        self.n_units = min(len(each.mass) for each in self._partitions)
        self.n_rows = int(np.count_nonzero(counts))
        self.n_informative = self.n_rows
        """How many rows a metric can rest on: for classes, those outside the most common one."""
        if rows.classes is not None:
            self.n_informative = max(2, self.n_rows - int(np.bincount(rows.target[counts]).max()))
        self.times_tested = float(folds.times_tested[counts].mean())
        self.residual_df = max(len(folds) - self.times_tested, 0) * (1 - 1 / self.times_tested)
        """The degrees of freedom of the folds' residuals; 0 if no row is tested twice."""
        self.hits_among = hits_among
        self._step = hit_scale / (self.n_rows if hits_among == "rows" else self.n_informative)

    def evidence(self, scores: Array, influence: Array | None) -> Evidence:
        """Summarise a candidate from what `Scorer.scores_and_influence` gives."""
        if influence is None:
            return Evidence(scores, scores, step=self._step_for(scores - scores.mean()))
        partitions = self._partitions
        if influence.dtype.names:
            bundles, influence = influence["bundle"], influence["value"]
            if len(partitions) > 1:
                partitions = []  # Bundles follow only one of the two ways to group the rows.
            elif bundles.max() + 1 < self.n_units:
                partitions = [self._partition(bundles)]
        influence = self._around_mean_score(scores, influence)
        by_fold = scores
        if self._folds_per_score > 1:
            # The jackknife pseudo-values of a pooled score vary as the scores of folds would.
            by_fold = scores.mean() + np.add.reduceat(influence, self.folds.bounds[:-1])
        step = self._step_for(influence)
        if not partitions or self.n_units < 2:
            return Evidence(scores, by_fold, step=step)
        totals = [np.bincount(each.units, influence) for each in partitions]
        units, mass, parts = partitions[0]
        levels = np.divide(totals[0], mass, out=np.zeros(len(mass)), where=mass > 0)
        unexplained = influence - self._shares * levels[units]
        residuals = np.bincount(parts, unexplained, len(by_fold) * _PARTS_OF_A_FOLD)
        effects = np.concatenate(totals) / len(by_fold)
        residuals = residuals.reshape(len(by_fold), -1)
        return Evidence(scores, by_fold, effects, residuals, step, concentration(effects))

    def _around_mean_score(self, scores: Array, influence: Array) -> Array:
        """Measure influences from the mean score, and on the scale of one fitted fold."""
        offsets = scores - scores.mean() - self._totals(influence)
        return influence * self._folds_per_score + self._shares * self._spread(offsets)

    def _step_for(self, deviations: Array) -> float:
        # Ranks have steps too fine to matter, unless a perfect ranking leaves no other variance.
        if self.hits_among == "ranks":
            return self._step if np.abs(deviations).max() < 1e-12 * self._step else 0.0
        return self._step if self.hits_among else 0.0

    def _partition(self, units: Array) -> _Partition:
        first_parts = np.arange(len(self.folds)) * _PARTS_OF_A_FOLD
        parts = np.repeat(first_parts, self.folds.test_sizes) + units % _PARTS_OF_A_FOLD
        return _Partition(units, np.bincount(units, self._shares), parts)

    def _totals(self, values: Array) -> Array:
        return np.add.reduceat(values, self._scored.bounds[:-1])

    def _spread(self, values: Array) -> Array:
        return np.repeat(values, self._scored.test_sizes)


def _partitions(rows: Rows, counts: Array) -> dict[str, Array]:
    """For each kind of dependence, the unit of each row that counts (0 for the others).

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

"""Scores and influences for a metric without a formula, by calling its scorer many times."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
import sklearn

from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Folds
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.data.table import Table
from foldwise.metrics.additive import Additive
from foldwise.metrics.metric import Aggregation, Metric
from foldwise.metrics.slots import Slots
from foldwise.metrics.stand_in import ScorerCaller

_CALLS = 200
"""With few folds, the jackknife takes more bundles, up to this many calls per candidate."""
_FEWEST_BUNDLES = 20


class Replay:
    """`fitted` are the folds as they were fitted, which `slots` may have pooled."""

    def __init__(self, metric: Metric, slots: Slots, fitted: Folds, table: Table | None) -> None:
        self._metric, self._slots, self._fitted = metric, slots, fitted
        self._caller = ScorerCaller(metric, slots.rows, table)
        self._additive = Additive(metric, slots, self._caller)
        self._by_counts: dict[bytes, float] = {}

    def if_additive(self, predictions: Predictions) -> tuple[Array, Array] | None:
        """The scores and the influences, if the scorer adds up a value per row."""
        with _on_made_up_samples():
            return self._additive.scores_and_influence(predictions)

    def scores(self, predictions: Predictions) -> Array:
        folds, tested = self._slots.by_fold(), self._slots.tested
        return np.array([self._caller.score(predictions[fold], tested[fold]) for fold in folds])

    def influence(self, predictions: Predictions, scores: Array) -> Array | None:
        """Each slot's jackknife value, or None if the scorer fails without some of the rows.

        Where rows are left out in bundles, each slot has the two fields `value` and `bundle`.
        """
        slots = self._slots
        has_few_cells = 0 < slots.n_classes**2 <= _FEWEST_BUNDLES
        by_cell = self._metric.ignores_row_identity and has_few_cells and slots.rows.weights is None
        jackknife = self._leave_out_one_per_cell if by_cell else self._leave_out_bundles
        influence = np.zeros(len(predictions))
        try:
            with _on_made_up_samples():
                for fold, score in zip(slots.by_fold(), scores, strict=True):
                    if fold.stop - fold.start > 1:
                        influence[fold] = jackknife(predictions[fold], fold, score)
        except FoldwiseError:
            return None
        if not np.isfinite(influence).all():
            return None
        if by_cell or len(np.unique(self._pieces)) == len(influence):
            return influence
        bundled = np.empty(len(influence), dtype=[("value", np.float64), ("bundle", np.int32)])
        bundled["value"], bundled["bundle"] = influence, self._bundles
        return bundled

    def _leave_out_one_per_cell(self, predictions: Predictions, fold: slice, score: float) -> Array:
        """Rows in one cell of the confusion matrix are alike, so one call serves them all."""
        tested = self._slots.tested[fold]
        cells = self._slots.target[fold] * self._slots.n_classes + predictions.predict
        _, examples, places = np.unique(cells, return_index=True, return_inverse=True)
        without = []
        for example in examples:
            rest = np.delete(np.arange(len(cells)), example)
            counts = np.bincount(cells[rest]).tobytes()  # Folds and candidates often share them.
            if counts not in self._by_counts:
                self._by_counts[counts] = self._caller.score(predictions[rest], tested[rest])
            without.append(self._by_counts[counts])
        return score - np.array(without)[places]

    def _leave_out_bundles(self, predictions: Predictions, fold: slice, score: float) -> Array:
        """Leave out one bundle at a time (Kott 2001), and share the change among its rows."""
        pieces, tested = self._pieces[fold], self._slots.tested[fold]
        present, influence = np.unique(pieces), np.zeros(len(pieces))
        for piece in present if len(present) > 1 else ():
            rest = pieces != piece
            change = score - self._caller.score(predictions[rest], tested[rest])
            shrinkage = 1.0 if self._metric.aggregation == Aggregation.TOTAL else rest.mean()
            influence[~rest] = change * shrinkage / np.count_nonzero(~rest)
        return influence

    @cached_property
    def _pieces(self) -> Array:
        """Bundles, split by fitted fold: pooled scores must still show each fold's part."""
        fitted_fold = np.repeat(np.arange(len(self._fitted)), self._fitted.test_sizes)
        return fitted_fold[self._slots.kept] * (self._bundles.max() + 1) + self._bundles

    @cached_property
    def _bundles(self) -> Array:
        """Each slot's bundle: a stretch of time, or else whole groups or rows dealt at random."""
        rows, tested = self._slots.rows, self._slots.tested
        key = next((key for key in (rows.time, rows.groups) if key is not None), None)
        units = np.unique(tested if key is None else key[tested], return_inverse=True)[1]
        n_units = units.max() + 1
        if rows.time is None:
            units = np.random.default_rng(0).permutation(n_units)[units]
        count = max(_FEWEST_BUNDLES, _CALLS // len(self._fitted))
        return units * min(count, n_units) // n_units


@contextmanager
def _on_made_up_samples() -> Iterator[None]:
    """The scorer's warnings about such samples would only confuse the user."""
    without_checks = sklearn.config_context(skip_parameter_validation=True)
    with warnings.catch_warnings(action="ignore"), without_checks:
        yield

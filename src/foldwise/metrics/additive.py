"""A quick way to score a custom scorer that adds up a value per row, such as a profit.

With two classes, each row has only two possible values. Once those are known, scoring a candidate
takes one call of the scorer, as a check, in place of hundreds.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foldwise.data.errors import FoldwiseError
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.metrics.metric import Aggregation, Metric
from foldwise.metrics.slots import Slots
from foldwise.metrics.stand_in import ScorerCaller

_MOST_ROWS_ASKED_ONE_BY_ONE = 3_000


class _RowValues(NamedTuple):
    table: Array
    """One row per row of the study, and one column per predicted class."""
    is_total: bool


class Additive:
    def __init__(self, metric: Metric, slots: Slots, caller: ScorerCaller) -> None:
        self._metric, self._slots, self._caller = metric, slots, caller

    def scores_and_influence(self, predictions: Predictions) -> tuple[Array, Array] | None:
        """None unless the scorer is additive, on these predictions too."""
        slots, known = self._slots, self._values
        if known is None or not self._agrees(known, predictions.predict[self._one_per_row]):
            return None
        values = known.table[slots.tested, predictions.predict]
        return (slots.totals(values), values) if known.is_total else slots.mean(values)

    @cached_property
    def _one_per_row(self) -> Array:
        """The first slot of each row."""
        return np.unique(self._slots.tested, return_index=True)[1]

    @cached_property
    def _values(self) -> _RowValues | None:
        if self._slots.n_classes != 2 or self._metric.responses != ("predict",):
            return None
        by_cell = self._metric.ignores_row_identity and self._slots.rows.weights is None
        # A limit on the number of flagged rows would show when all are flagged.
        extremes = [np.full(len(self._one_per_row), label) for label in (0, 1)]
        guesses = self._by_cell() if by_cell else self._by_row()
        return next((e for e in guesses if all(self._agrees(e, x) for x in extremes)), None)

    def _by_cell(self) -> list[_RowValues]:
        """Add one row to a sample with all four cells, since many scorers need both classes."""
        slots, labels = self._slots, np.array([0, 1, 0, 1])
        if slots.target.min() == slots.target.max():
            return []
        rows = slots.tested[[slots.target.argmin()] * 2 + [slots.target.argmax()] * 2]
        before = self._call(labels, rows)
        samples = (np.append(np.arange(4), cell) for cell in range(4))
        after = np.reshape([self._call(labels[each], rows[each]) for each in samples], (2, 2))
        target = slots.rows.target
        return [
            _RowValues((after - before)[target], is_total=True),
            _RowValues((5 * after - 4 * before)[target], is_total=False),
        ]

    def _by_row(self) -> list[_RowValues]:
        tested = self._slots.tested[self._one_per_row]
        if not self._metric.is_additive or len(tested) > _MOST_ROWS_ASKED_ONE_BY_ONE:
            return []
        table = np.zeros((len(self._slots.rows), 2))
        for row in tested:
            table[row] = [self._call(np.array([label]), np.array([row])) for label in (0, 1)]
        return [_RowValues(table, self._metric.aggregation == Aggregation.TOTAL)]

    def _agrees(self, known: _RowValues, labels: Array) -> bool:
        """Whether the values give the scorer's own result for all the rows together."""
        tested = self._slots.tested[self._one_per_row]
        weights = self._slots.weights[self._one_per_row]
        values = known.table[tested, labels] * (1 if known.is_total else weights / weights.sum())
        return abs(values.sum() - self._call(labels, tested)) <= 1e-11 * np.abs(values).sum()

    def _call(self, labels: Array, rows: Array) -> float:
        try:
            return self._caller.score(Predictions(labels), rows)
        except FoldwiseError:
            return math.nan

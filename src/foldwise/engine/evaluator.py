"""From a candidate's predictions to its scores, and to the evidence that intervals rest on."""

from dataclasses import replace

import numpy as np

from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Folds
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table
from foldwise.inference import Design, Evidence
from foldwise.metrics import Aggregation, Metric, Scorer, check_folds, pool_if_needed


def with_implied_time(rows: Rows, folds: Folds) -> Rows:
    return replace(rows, time=np.arange(len(rows))) if folds.imply_time(rows) else rows


class Evaluator:
    """One metric on one set of folds, without the rows that `ignore` marks.

    Making one refuses folds that the metric cannot score. `table` holds the features, which only
    a custom scorer reads. `fitted_once` is for the holdout.
    """

    def __init__(
        self,
        metric: Metric,
        rows: Rows,
        folds: Folds,
        ignore: Array | None = None,
        table: Table | None = None,
        *,
        fitted_once: bool = False,
        _pooling: tuple[Folds, str | None] | None = None,
    ) -> None:
        if metric.aggregation is not None:  # Scores stored without traits keep their own bundles.
            rows = with_implied_time(rows, folds)
        scored, reason = _pooling or pool_if_needed(metric, rows, folds, ignore)
        check_folds(metric, rows, scored, ignore, is_holdout=fitted_once)
        self.metric = metric
        self.folds = scored
        """The folds as they are scored: one for each entry of `scores`."""
        self.pooled = reason
        """Why each repeat's predictions are scored together, as a sentence, if they are."""
        rows_per_score = scored.test_sizes.mean() if metric.aggregation == Aggregation.TOTAL else 1
        self.rows_per_score = float(rows_per_score)
        """The number of rows that a score adds up; 1 unless the metric is a total."""
        hit_scale = metric.hit_scale * self.rows_per_score
        self.design = Design(rows, folds, ignore, fitted_once, metric.hits_among, hit_scale, scored)
        self._scorer = Scorer(metric, rows, folds, ignore, table, scored)
        self._rows, self._ignore, self._table = rows, ignore, table

    def scores(self, predictions: Predictions) -> Array:
        return self._scorer.scores(predictions)

    def scores_and_influence(self, predictions: Predictions) -> tuple[Array, Array | None]:
        """Both are plain arrays, which a study stores for readers without the scorer's code."""
        scores, influence = self._scorer.scores_and_influence(predictions)
        if influence is None and self.pooled:
            # The spread between repeats alone would give a far too narrow interval.
            raise FoldwiseError(
                f"The scoring {self.metric.name!r} fails when some rows are left out, so its "
                "pooled scores have no interval. Use fewer, larger folds, or another scoring."
            )
        return scores, influence

    def evidence(self, predictions: Predictions) -> Evidence:
        return self.design.evidence(*self.scores_and_influence(predictions))

    def first_repeats(self, repeats: int) -> "Evaluator | None":
        """The same scoring of the first repeats, or None if only all of them can be scored."""
        if len(self.folds) % self.design.folds.repeats:
            return None
        folds = self.design.folds.first_repeats(repeats)
        pooling = (folds.pooled(repeats) if self.pooled else folds), self.pooled
        return Evaluator(
            self.metric, self._rows, folds, self._ignore, self._table, _pooling=pooling
        )

"""One metric on one set of folds."""

from dataclasses import replace

import numpy as np

from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Folds
from foldwise.data.messages import message
from foldwise.data.predictions import METHODS, Predictions
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table
from foldwise.metrics.metric import Metric
from foldwise.metrics.replay import Replay
from foldwise.metrics.slots import Slots


class Scorer:
    """Scores candidates' predictions, leaving out the rows that `ignore` marks.

    `table` holds the features, which only a custom scorer reads. `pooled` merges the folds for
    scoring. The folds that are scored must have passed `check_folds`.
    """

    def __init__(
        self,
        metric: Metric,
        rows: Rows,
        folds: Folds,
        ignore: Array | None = None,
        table: Table | None = None,
        pooled: Folds | None = None,
    ) -> None:
        self._metric = metric
        self._label_values = None
        if metric.formula and metric.task == "regression" and rows.classes is not None:
            self._label_values = rows.classes.astype(np.float64)
            rows = replace(rows, target=self._label_values[rows.target], classes=None)
        self._slots = Slots(rows, pooled or folds, ignore)
        self._replay = Replay(metric, self._slots, folds, table)

    def scores(self, predictions: Predictions) -> Array:
        """One score per fold."""
        return self._evaluate(predictions[self._slots.kept])[0]

    def mean_or_worst(self, predictions: Predictions) -> float:
        """For putting predictions in order: minus infinity if they cannot be scored."""
        try:
            return float(self.scores(predictions).mean())
        except FoldwiseError:
            return -np.inf

    def scores_and_influence(self, predictions: Predictions) -> tuple[Array, Array | None]:
        """One score per fold, and for each slot about how far its fold's would fall without it.

        Where that is known only for bundles of rows, each slot has the two fields `value` and
        `bundle`. It is None where the scorer gives no way to find it.
        """
        kept = predictions[self._slots.kept]
        scores, influence = self._evaluate(kept, tries_additive=True)
        if influence is None:
            influence = self._replay.influence(kept, scores)
        if influence is None:
            return scores, None
        everywhere = np.zeros(len(predictions), dtype=influence.dtype)
        everywhere[self._slots.kept] = influence
        return scores, everywhere

    def _evaluate(
        self, predictions: Predictions, tries_additive: bool = False
    ) -> tuple[Array, Array | None]:
        self._check_responses(predictions)
        if self._label_values is not None:
            predictions = Predictions(self._label_values[predictions.predict])
        with np.errstate(all="ignore"):
            if self._metric.formula is None:
                quick = self._replay.if_additive(predictions) if tries_additive else None
                scores, influence = quick or (self._replay.scores(predictions), None)
            else:
                scores, influence = self._metric.formula(self._slots, predictions)
        if not np.isfinite(scores).all():
            fold = np.flatnonzero(~np.isfinite(scores))[0]
            raise FoldwiseError(
                f"The scoring {self._metric.name!r} gives {scores[fold]} on fold {fold}. Check "
                "that the target and the predictions are in its range, use fewer folds, or choose "
                "another scoring."
            )
        return scores, influence

    def _check_responses(self, predictions: Predictions) -> None:
        needed = self._metric.responses
        if needed and not set(needed) & set(predictions.responses):
            raise FoldwiseError(
                message(
                    "The scoring {name!r} needs {methods}, which this model lacks. "
                    "{get_probabilities}.",
                    name=self._metric.name,
                    methods=" or ".join(METHODS[each] for each in needed),
                )
            )


def pooled_scorer(metric: Metric, rows: Rows, tested: Array, table: Table | None) -> Scorer:
    """Scores predictions for the rows at these positions all together, as one fold."""
    one_fold = Folds(len(rows), tested, np.array([0, len(tested)]), (None,))
    return Scorer(metric, rows, one_fold, table=table)

"""From a candidate's predictions to its scores, and to the evidence that intervals rest on."""

from foldwise.data.folds import Folds
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table
from foldwise.inference import Design, Evidence
from foldwise.metrics import Metric, Scorer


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
    ) -> None:
        self.metric = metric
        self.folds = folds
        """The folds as they are scored: one for each entry of `scores`."""
        self.pooled: str | None = None
        """Why each repeat's predictions are scored together, as a sentence, if they are."""
        self.design = Design(rows, folds, ignore, fitted_once, metric.hits_among)
        self._scorer = Scorer(metric, rows, folds, ignore, table) if metric.has_code else None

    def scores(self, predictions: Predictions) -> Array:
        assert self._scorer is not None
        return self._scorer.scores(predictions)

    def scores_and_influence(self, predictions: Predictions) -> tuple[Array, Array | None]:
        """Both are plain arrays, which a study stores for readers without the scorer's code."""
        assert self._scorer is not None
        return self._scorer.scores_and_influence(predictions)

    def evidence(self, predictions: Predictions) -> Evidence:
        return self.design.evidence(*self.scores_and_influence(predictions))

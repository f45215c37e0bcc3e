"""One metric on one set of folds."""

import numpy as np

from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Folds
from foldwise.data.predictions import METHODS, Predictions
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table
from foldwise.metrics import labels, probabilities, values
from foldwise.metrics.metric import Metric
from foldwise.metrics.replay import Replay
from foldwise.metrics.slots import Slots

_FORMULAS = values.FORMULAS | labels.FORMULAS | probabilities.FORMULAS
_NEED_TWO_ROWS = ("r2", "explained_variance", "d2_")
_NEED_EVERY_CLASS = ("roc_auc", "average_precision", "d2_log", "top_k", "positive_", "neg_negative")


class Scorer:
    """Scores candidates' predictions, leaving out the rows that `ignore` marks.

    `table` holds the features, which only a custom scorer reads.
    """

    def __init__(
        self,
        metric: Metric,
        rows: Rows,
        folds: Folds,
        ignore: Array | None = None,
        table: Table | None = None,
    ) -> None:
        self.metric = metric
        self._slots = Slots(rows, folds, ignore)
        self._formula = _FORMULAS.get(metric.name) if metric.is_named else None
        self._replay = Replay(metric, self._slots, table)
        _check_folds(metric, self._slots, masked=ignore is not None)
        if self._formula is None:
            self._replay.check_arguments()

    def scores(self, predictions: Predictions) -> Array:
        """One score a fold."""
        return self._evaluate(predictions)[0]

    def scores_and_influence(self, predictions: Predictions) -> tuple[Array, Array | None]:
        """One score a fold, and for each slot about how far its fold's would fall without it.

        Where that is known only for bundles of rows, each slot has the two fields `value` and
        `bundle`. It is None where the scorer gives no way to find it.
        """
        scores, influence = self._evaluate(predictions)
        kept = self._slots.kept
        if influence is None:
            influence = self._replay.exact_influence(predictions[kept], scores)
        if influence is not None:
            everywhere = np.zeros(len(predictions))
            everywhere[kept] = influence
            return scores, everywhere
        influence = self._replay.influence(predictions[kept], scores)
        if influence is None:
            return scores, None
        bundled = np.zeros(len(predictions), dtype=[("value", np.float64), ("bundle", np.int32)])
        bundled["value"][kept], bundled["bundle"][kept] = influence, self._replay.bundles
        return scores, bundled

    def _evaluate(self, predictions: Predictions) -> tuple[Array, Array | None]:
        needed, name = self.metric.responses, self.metric.name
        if needed and not set(needed) & set(predictions.responses):
            raise FoldwiseError(
                f"The scoring {name!r} needs {' or '.join(METHODS[each] for each in needed)}, "
                "which this model lacks. Wrap it in CalibratedClassifierCV, or choose a scoring "
                "such as 'accuracy'."
            )
        scored = predictions[self._slots.kept]
        with np.errstate(all="ignore"):
            if self._formula is None:
                scores, influence = self._replay.scores(scored), None
            else:
                scores, influence = self._formula(self._slots, scored)
        if not np.isfinite(scores).all():
            fold = np.flatnonzero(~np.isfinite(scores))[0]
            raise FoldwiseError(
                f"The scoring {name!r} gives {scores[fold]} on fold {fold}. Check that the target "
                "and the predictions are in its range, use fewer folds, or choose another scoring."
            )
        return scores, influence


def _check_folds(metric: Metric, slots: Slots, masked: bool) -> None:
    def refuse(faulty: Array, fault: str, remedy: str = "") -> None:
        if faulty.any():
            fewer = "Ignore fewer rows, or use" if masked else "Use"
            raise FoldwiseError(
                f"The scoring {metric.name!r} cannot score fold {np.flatnonzero(faulty)[0]}, which "
                f"{fault}. {fewer} fewer, larger folds (cv=){remedy}."
            )

    refuse(slots.sizes == 0, "has no test row left")
    refuse(slots.totals(slots.weights) == 0, "tests only rows of weight 0")
    if not metric.is_named:
        return
    if metric.name.startswith(_NEED_TWO_ROWS) and slots.rows.classes is None:
        counted = slots.totals((slots.weights > 0).astype(np.intp))
        refuse(counted < 2, "tests one row", ", or scoring='neg_mean_squared_error'")
    if metric.name.startswith(_NEED_EVERY_CLASS) and slots.rows.classes is not None:
        absent = slots.tally(slots.target, slots.weights) == 0
        for label, faulty in zip(slots.rows.classes.tolist(), absent.T, strict=True):
            refuse(faulty, f"tests no row of class {label!r}", ", or scoring='neg_log_loss'")

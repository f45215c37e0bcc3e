"""Whether a metric can score each fold alone, must pool the folds, or cannot score them at all.

Averaging F1 or AUC over folds that lack a class is biased. Pooling the predictions cures that for
F1, but not for AUC (Forman and Scholz 2010).
"""

from typing import NamedTuple

import numpy as np

from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Folds
from foldwise.data.messages import message
from foldwise.data.rows import Array, Rows
from foldwise.metrics.metric import Aggregation, Metric


class _Defect(NamedTuple):
    fold: int
    text: str
    """Completes "the fold ..."."""


def pool_if_needed(
    metric: Metric, rows: Rows, folds: Folds, ignore: Array | None
) -> tuple[Folds, str | None]:
    """The folds to score and, if they are pooled, a sentence that says why."""
    if len(folds) == 1 or metric.aggregation in (None, Aggregation.RANKING):
        return folds, None
    defect = _Contents(metric, rows, folds, ignore).reason_to_pool()
    if defect is None:
        return folds, None
    # Repeats that test different rows, as random splits do, may each be as small as one fold.
    repeats_are_complete = np.isin(folds.times_tested, (0, folds.repeats)).all()
    count = folds.repeats if repeats_are_complete else 1
    if count == len(folds):
        return folds, None
    what = "all folds" if count == 1 else "each repeat"
    why = f"because fold {defect.fold} {defect.text}"
    return folds.pooled(count), f"Scores are computed on the pooled predictions of {what}, {why}."


def check_folds(
    metric: Metric, rows: Rows, folds: Folds, ignore: Array | None, is_holdout: bool = False
) -> None:
    """Refuse folds, pooled or not, on which the metric is undefined."""
    contents = _Contents(metric, rows, folds, ignore)
    defect = contents.reason_to_refuse()
    if defect is None:
        return
    mean = "neg_mean_squared_error" if rows.classes is None else "neg_log_loss"
    place = f"fold {defect.fold}" if len(folds) > 1 else "the test set"
    remedy = "Use fewer, larger folds ({cv})" if ignore is None else "Ignore fewer rows"
    if is_holdout:
        place, remedy = "the holdout", "Start a new study with a larger holdout"
    elif metric.aggregation == Aggregation.RANKING:
        remedy = f"Pooling the folds would bias a ranking, as each has its own fit. {remedy}"
    template = "The scoring {name!r} cannot score {place}, which {defect}. " + remedy
    raise FoldwiseError(
        message(
            template + ("." if contents.empty() else ", or use {use_scoring}."),
            name=metric.name,
            place=place,
            defect=defect.text,
            metric=mean,
        )
    )


class _Contents:
    """What each fold tests, counting only rows that have weight and are not ignored."""

    def __init__(self, metric: Metric, rows: Rows, folds: Folds, ignore: Array | None) -> None:
        self._metric, self._rows, self._n_folds = metric, rows, len(folds)
        kept = rows.counted(ignore)[folds.tested]
        self._tested = folds.tested[kept]
        self._fold = np.repeat(np.arange(len(folds)), folds.test_sizes)[kept]
        self._sizes = np.bincount(self._fold, minlength=len(folds))
        self._by_class = rows.classes is not None and metric.task != "regression"

    def reason_to_pool(self) -> _Defect | None:
        if self._metric.is_additive and not self._metric.fails_on_one_class:
            return self.empty() or self._cancelled_weights()
        # Pooling cannot bring back a class that no fold tests.
        tested_classes = np.unique(self._rows.target[self._tested]) if self._by_class else ()
        return self.empty() or self._one_row() or self._lacking(tested_classes) or self._uniform()

    def reason_to_refuse(self) -> _Defect | None:
        aggregation = self._metric.aggregation
        if aggregation not in (Aggregation.RELATIVE, Aggregation.RANKING):
            return self.empty()
        needs_all = self._metric.needs_every_class or aggregation == Aggregation.RANKING
        classes = self._rows.classes if self._by_class else None
        needed = range(len(classes)) if classes is not None and needs_all else ()
        return self.empty() or self._lacking(needed) or self._one_row() or self._uniform()

    def empty(self) -> _Defect | None:
        return _first(self._sizes == 0, "has no test row that has weight and is not ignored")

    def _one_row(self) -> _Defect | None:
        return _first(self._sizes == 1, "has a single row")

    def _uniform(self) -> _Defect | None:
        what = "class" if self._by_class else "target value"
        return _first(self._is_constant(self._rows.target), f"has a single {what}")

    def _lacking(self, classes: Array | range | tuple[()]) -> _Defect | None:
        target = self._rows.target[self._tested]
        for k in classes:
            assert self._rows.classes is not None
            counts = np.bincount(self._fold[target == k], minlength=self._n_folds)
            if not counts.all():
                return _first(
                    counts == 0, f"has no row of class {self._rows.classes.tolist()[k]!r}"
                )
        return None

    def _cancelled_weights(self) -> _Defect | None:
        """A fold's mean divides by its weight, so weights that only differ between folds vanish."""
        weights = self._rows.weights
        if weights is None or self._metric.aggregation != Aggregation.MEAN:
            return None
        if np.ptp(weights[self._tested]) == 0 or not self._is_constant(weights).all():
            return None
        return _Defect(0, "and every other fold has a single weight, which would cancel out")

    def _is_constant(self, values: Array) -> Array:
        """For each fold, whether its rows share one value. No fold may be empty."""
        starts, tested = np.cumsum(self._sizes) - self._sizes, values[self._tested]
        return np.minimum.reduceat(tested, starts) == np.maximum.reduceat(tested, starts)


def _first(is_defective: Array, text: str) -> _Defect | None:
    return _Defect(int(is_defective.argmax()), text) if is_defective.any() else None

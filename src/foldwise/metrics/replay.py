"""Any scorer, run against a stand-in that replays stored predictions."""

import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from foldwise.data.errors import FoldwiseError
from foldwise.data.predictions import METHODS, Predictions
from foldwise.data.rows import Array
from foldwise.data.table import Table, take_rows
from foldwise.metrics.metric import Metric
from foldwise.metrics.slots import Slots

_CALLS = 200
"""With few folds, the jackknife takes more bundles, up to this many calls a candidate."""
_FEWEST_BUNDLES = 20


class _StandIn(BaseEstimator):
    """Has just the response methods that the model had."""

    def __init__(self, responses: dict[str, Array], classes: Array | None) -> None:
        self.responses, self.classes = responses, classes
        if classes is not None:
            self.classes_ = classes
            responses = responses | {"predict": classes[responses["predict"]]}
        for name, values in responses.items():
            setattr(self, METHODS[name], _replaying(METHODS[name], values))


class StoredRegressor(RegressorMixin, _StandIn):
    pass


class StoredClassifier(ClassifierMixin, _StandIn):
    pass


def _replaying(name: str, values: Array) -> Callable[[Table], Array]:
    def method(X: Table) -> Array:
        if np.shape(X)[0] != len(values):
            raise ValueError(f"call {name} on all of X, and pick rows from the result")
        return values.copy()

    method.__name__ = name  # scikit-learn tells the responses apart by it.
    return method


class Replay:
    """Scores one fold at a time, by calling the scorer."""

    def __init__(self, metric: Metric, slots: Slots, table: Table | None) -> None:
        self._metric, self._slots = metric, slots
        # Scorers from scikit-learn only pass the table on to the model.
        is_theirs = type(metric.scorer).__module__.startswith("sklearn.")
        self._table = None if is_theirs else table
        self._lacks_table = table is None and not is_theirs
        self._is_theirs, self._classes = is_theirs, slots.rows.classes
        if self._classes is not None and all(isinstance(label, str) for label in self._classes):
            self._classes = self._classes.astype(str)  # Sorts much faster than objects do.

    def check_arguments(self) -> None:
        """Try the scorer on the target itself, so that it is refused before any fit."""
        first = self._slots.by_fold()[0]
        target, n_classes = self._slots.target[first], self._slots.n_classes
        proba = (target[:, np.newaxis] == np.arange(n_classes)) * 1.0 if n_classes else None
        try:
            with warnings.catch_warnings(action="ignore"):
                self._score(Predictions(target, proba), self._slots.tested[first])
        except FoldwiseError as error:
            # Any other failure may be due to these made-up predictions.
            if any(word in str(error.__cause__) for word in ("sample_weight", "pos_label")):
                raise

    def scores(self, predictions: Predictions) -> Array:
        folds = self._slots.by_fold()
        return np.array([self._score(predictions[f], self._slots.tested[f]) for f in folds])

    def exact_influence(self, predictions: Predictions, scores: Array) -> Array | None:
        """Every row's jackknife value, if the scorer reads only a few true and predicted classes.

        Rows that agree in both are then alike, and one call serves them all.
        """
        slots, labels = self._slots, Predictions(predictions.predict)
        is_few = 0 < slots.n_classes**2 <= _FEWEST_BUNDLES
        if not (self._is_theirs and is_few and slots.rows.weights is None):
            return None
        cells, influence = slots.target * slots.n_classes + labels.predict, np.empty(len(labels))
        first = slots.by_fold()[0]
        try:
            with warnings.catch_warnings(action="ignore"):
                if self._score(labels[first], slots.tested[first]) != scores[0]:
                    return None
                for fold, score in zip(slots.by_fold(), scores, strict=True):
                    for cell, one in zip(*np.unique(cells[fold], return_index=True), strict=True):
                        rest = np.delete(np.arange(fold.start, fold.stop), one)
                        change = score - self._score(labels[rest], slots.tested[rest])
                        influence[fold][cells[fold] == cell] = change
        except FoldwiseError:
            return None
        return influence if np.isfinite(influence).all() else None

    def influence(self, predictions: Predictions, scores: Array) -> Array | None:
        """Leave out one bundle of rows at a time (Kott 2001), and share the change among them.

        None if the scorer cannot do without some bundle.
        """
        influence = np.zeros(len(predictions))
        with warnings.catch_warnings(), sklearn.config_context(skip_parameter_validation=True):
            warnings.simplefilter("ignore")
            for fold, score in zip(self._slots.by_fold(), scores, strict=True):
                bundles, tested = self.bundles[fold], self._slots.tested[fold]
                present = np.unique(bundles)
                for bundle in present if len(present) > 1 else ():
                    rest = bundles != bundle
                    try:
                        change = score - self._score(predictions[fold][rest], tested[rest])
                    except FoldwiseError:
                        return None
                    influence[fold][~rest] = change * rest.mean() / np.count_nonzero(~rest)
        return influence if np.isfinite(influence).all() else None

    @cached_property
    def bundles(self) -> Array:
        """Each slot's bundle: a stretch of time, or else whole groups or rows dealt at random."""
        rows, tested = self._slots.rows, self._slots.tested
        key = next((key for key in (rows.time, rows.groups) if key is not None), None)
        units = np.unique(tested if key is None else key[tested], return_inverse=True)[1]
        n_units = units.max() + 1
        if rows.time is None:
            units = np.random.default_rng(0).permutation(n_units)[units]
        count = max(_FEWEST_BUNDLES, _CALLS // len(self._slots.sizes))
        return units * min(count, n_units) // n_units

    def _score(self, predictions: Predictions, tested: Array) -> float:
        rows = self._slots.rows
        kind = StoredRegressor if rows.classes is None else StoredClassifier
        X = np.empty((len(tested), 0)) if self._table is None else take_rows(self._table, tested)
        y = rows.target[tested] if self._classes is None else self._classes[rows.target[tested]]
        options: dict[str, Any] = {}
        if rows.weights is not None:
            options["sample_weight"] = rows.weights[tested]
        try:
            model = kind(predictions.responses, self._classes)
            return float(self._metric.scorer(model, X, y, **options))
        except Exception as error:
            raise FoldwiseError(self._explain(error)) from error

    def _explain(self, error: Exception) -> str:
        positive = np.asarray(self._slots.rows.positive).item()
        if "sample_weight" in str(error):
            remedy = "This study has weights, so choose a scorer that takes sample_weight."
        elif "pos_label" in str(error):
            remedy = f"Name the positive class: make_scorer(..., pos_label={positive!r})."
        elif self._lacks_table:
            remedy = "If it reads the features, make the Study with its X and y, not Study.open."
        else:
            remedy = (
                "A scorer gets one fold's rows and the model's stored predictions, not the model "
                "itself. Use fewer folds if they are too small for it, or another scoring."
            )
        return (
            f"The scoring {self._metric.name!r} failed ({type(error).__name__}: {error}). {remedy}"
        )

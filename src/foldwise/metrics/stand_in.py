"""Call any scorer on a stand-in for the model, which replays stored predictions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from foldwise.data.errors import FoldwiseError
from foldwise.data.predictions import METHODS, Predictions
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table, take_rows
from foldwise.metrics.matching import find_rows
from foldwise.metrics.metric import Metric


class UnknownRowsError(FoldwiseError):
    """A scorer asked for predictions that were never made."""


def function_of(scorer: Any) -> Callable[..., float] | None:
    """The function inside a `make_scorer` object. scikit-learn has no public name for it."""
    return getattr(scorer, "_score_func", None)


class _StandIn(BaseEstimator):
    """Has only the response methods that the model had, and answers them by `respond`."""

    def __init__(
        self, fields: list[str], respond: Callable[[str, Table], Array], classes: Array | None
    ) -> None:
        self.fields, self.respond, self.classes = fields, respond, classes
        if classes is not None:
            self.classes_ = np.sort(classes)
        for field in fields:
            setattr(self, METHODS[field], self._method(field))

    def _method(self, field: str) -> Callable[[Table], Array]:
        def method(X: Table) -> Array:
            return self.respond(field, X)

        method.__name__ = METHODS[field]  # scikit-learn tells the responses apart by this name.
        return method

    def __sklearn_is_fitted__(self) -> bool:
        return True


class _NotingScore:
    """Notes a call of `score`, which can only be R² or accuracy here."""

    was_scored = False

    def score(self, X: Table, y: Any, sample_weight: Any = None) -> float:
        self.was_scored = True
        return super().score(X, y, sample_weight)  # type: ignore[misc]


class StoredRegressor(_NotingScore, RegressorMixin, _StandIn):
    pass


class StoredClassifier(_NotingScore, ClassifierMixin, _StandIn):
    pass


def _by_label(predictions: Predictions, classes: Array) -> dict[str, Array]:
    """As a classifier responds: with labels, and with its columns in their sorted order."""
    order, responses = np.argsort(classes), {"predict": classes[predictions.predict]}
    for field, values in predictions.responses.items():
        if values.ndim == 2:
            responses[field] = values[:, order]
        elif field == "decision":
            responses[field] = values if order[0] == 0 else -values
    return responses


class ScorerCaller:
    """Gives a scorer the rows, target and weights that scikit-learn would give it."""

    def __init__(self, metric: Metric, rows: Rows, table: Table | None) -> None:
        self._metric, self._rows = metric, rows
        self.responses_read: set[str] = set()
        """Every field of `Predictions` that the scorer has asked for so far."""
        self.has_called_score = False
        # A `make_scorer` object only passes the features on to the model.
        reads_features = function_of(metric.scorer) is None
        self._table = table if reads_features else None
        self._lacks_table = table is None and reads_features
        self._target = rows.labels if rows.given is None or metric.is_named else rows.given

    def score(self, predictions: Predictions, tested: Array) -> float:
        """The score of `predictions`, which are for the rows at the positions `tested`."""
        assert self._metric.scorer is not None
        X = np.empty((len(tested), 0)) if self._table is None else take_rows(self._table, tested)
        classes = self._rows.classes
        responses = predictions.responses if classes is None else _by_label(predictions, classes)
        refusals: list[UnknownRowsError] = []

        def respond(field: str, asked: Table) -> Array:
            self.responses_read.add(field)
            if self._table is None and asked is X:
                return responses[field].copy()
            # The fold's rows are taken afresh, because the scorer may have edited X in place.
            known = None if self._table is None else take_rows(self._table, tested)
            places = None if known is None else find_rows(asked, known, responses[field])
            if places is None:
                refusals.append(self._unknown_rows())
                raise refusals[0]
            return responses[field][places]

        kind = StoredRegressor if classes is None else StoredClassifier
        model = kind(list(responses), respond, classes)
        weights = self._rows.weights
        options = {} if weights is None else {"sample_weight": weights[tested]}
        try:
            score = float(self._metric.scorer(model, X, self._target.take(tested), **options))
        except Exception as error:
            if not refusals:
                raise self._failure(error) from error
        self.has_called_score |= model.was_scored
        if refusals:  # Even if the scorer caught it.
            raise refusals[0]
        return score

    def _unknown_rows(self) -> UnknownRowsError:
        remedy = (
            "Make the Study with its X and y, not with Study.open."
            if self._lacks_table
            else "It may reorder the rows or pick some, but any other change to X belongs in the "
            "model's pipeline."
        )
        return UnknownRowsError(
            f"The scoring {self._metric.name!r} predicts on changed rows, and only the predictions "
            f"for the fold's own rows are stored. {remedy}"
        )

    def _failure(self, error: Exception) -> FoldwiseError:
        remedy = (
            "If it reads the features, make the Study with its X and y, not with Study.open."
            if self._lacks_table
            else "A scorer gets the test rows and the model's stored predictions, not the model "
            "itself. Fix the scorer, or choose another scoring."
        )
        cause = f"{type(error).__name__}: {error}"
        return FoldwiseError(f"The scoring {self._metric.name!r} failed ({cause}). {remedy}")

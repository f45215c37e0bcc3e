"""Nearest neighbours. One query serves every number of neighbours."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse

from foldwise.data.predictions import METHODS, Predictions
from foldwise.data.rows import Array
from foldwise.data.table import Table, take_rows
from foldwise.fitting.adapters.base import classes
from foldwise.fitting.adapters.shortcut import Fold, InexactError, Model, Shortcut
from foldwise.fitting.responses import to_predictions

_TIE, _ROWS_TRIED = 1e-6, 20
_MOST_COLUMNS_FOR_A_TREE = 15


class NeighbourCounts(Shortcut):
    def series(self, model: Model) -> Hashable | None:
        kinds = classes("sklearn.neighbors", "KNeighborsRegressor", "KNeighborsClassifier")
        if type(model) not in kinds or model.weights not in ("uniform", "distance"):
            return None
        is_usual = (
            model.metric in ("minkowski", "euclidean", "manhattan") and not model.metric_params
        )
        is_valid = isinstance(model.n_neighbors, int) and model.n_neighbors > 0
        return self.key_without(model, "n_neighbors") if is_usual and is_valid else None

    def predict(self, models: Sequence[Model], fold: Fold) -> list[Predictions]:
        largest, rows, X = max(models, key=lambda e: e.n_neighbors), fold.train.rows, fold.X_test
        if len(models) > 1 and largest.n_neighbors + 1 >= len(rows) // 2:
            raise InexactError  # From here on, the choice of algorithm depends on the number.
        fitted, coding = fold.fit(largest)
        field = "proba" if coding else "predict"
        with fold.predicting():
            if len(models) == 1:
                found = [getattr(fitted, METHODS[field])(X)]
            else:
                targets = np.eye(len(coding.labels))[coding.codes(rows)] if coding else rows.target
                found = _by_count(fitted, [e.n_neighbors for e in models], X, targets, field)
        return [to_predictions({field: each}, X.shape[0], coding) for each in found]


def _by_count(
    fitted: Model, counts: Sequence[int], X: Table, targets: Array, field: str
) -> list[Array]:
    def predict(count: int, rows: Table) -> Array:
        return getattr(fitted.set_params(n_neighbors=count), METHODS[field])(rows)

    by_row = _searches_a_tree(fitted, X)
    if not by_row:  # One tie then costs a whole query, so a few rows show whether to share one.
        first = take_rows(X, np.arange(min(_ROWS_TRIED, X.shape[0])))
        distances, _ = fitted.kneighbors(first, max(counts) + 1)
        if any(_is_tied(distances, count).any() for count in counts):
            return [predict(count, X) for count in counts]
    distances, neighbours = fitted.kneighbors(X, max(counts) + 1)
    weights = np.ones_like(distances) if fitted.weights == "uniform" else _inverse(distances)
    found = []
    for count in counts:
        own = weights[:, :count].astype(float)
        values = np.einsum("rk,rk...->r...", own, targets[neighbours[:, :count]])
        # Dividing last gives equal votes exactly equal probabilities, which rankings rely on.
        values /= values.sum(axis=1, keepdims=True) if field == "proba" else own.sum(axis=1)
        is_tied = _is_tied(distances, count)
        if field == "proba":  # Rounding must not decide between two equally likely classes.
            likeliest = np.sort(values, axis=1)[:, -2:]
            is_tied |= np.ptp(likeliest, axis=1) < _TIE
        if is_tied.any():
            asked = np.flatnonzero(is_tied | (not by_row))
            values[asked] = predict(count, take_rows(X, asked))
        found.append(values)
    return found


def _is_tied(distances: Array, count: int) -> Array:
    """Which of two equally distant rows is taken depends on the query, so it must be made again."""
    return distances[:, count] - distances[:, count - 1] <= _TIE * distances[:, count]


def _inverse(distances: Array) -> Array:
    """As in scikit-learn, neighbours at distance 0 get all the weight."""
    is_zero = distances == 0
    return np.where(is_zero[:, :1], is_zero, 1 / np.where(is_zero, 1, distances))


def _searches_a_tree(model: Model, X: Table) -> bool:
    """A tree answers each row by itself, whereas brute force rounds by the rows around it."""
    is_narrow = X.shape[1] <= _MOST_COLUMNS_FOR_A_TREE and (model.p or 2) >= 1
    is_chosen = model.algorithm.endswith("tree") or (model.algorithm == "auto" and is_narrow)
    return is_chosen and not sparse.issparse(X)

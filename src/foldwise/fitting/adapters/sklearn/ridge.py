"""Ridge regression: one decomposition for every `alpha`."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.data.table import take_rows
from foldwise.fitting.adapters.base import classes
from foldwise.fitting.adapters.shortcut import Fold, InexactError, Model, Shortcut
from foldwise.fitting.conversion import LINEAR, Conversion
from foldwise.fitting.responses import to_predictions

# Rounding errors grow with the condition number: here to about 1e-7 at the worst.
_WORST_CONDITION = 1e9


class RidgeAlphas(Shortcut):
    def series(self, model: Model) -> Hashable | None:
        if type(model) not in classes("sklearn.linear_model", "Ridge"):
            return None
        is_direct = model.solver in ("auto", "cholesky", "svd") and model.positive is False
        is_valid = isinstance(model.alpha, int | float) and 0 < model.alpha < np.inf
        return self.key_without(model, "alpha") if is_direct and is_valid else None

    def conversion(self, model: Model) -> Conversion | None:
        return LINEAR

    def predict(self, models: Sequence[Model], fold: Fold) -> list[Predictions]:
        may_write = not models[0].copy_X
        if len(models) == 1:
            return [fold.fit_and_predict(models[0], may_write)]
        path = _Path(fold, models[0].fit_intercept)
        # Whatever scikit-learn refuses in the other parameters, it refuses on two rows too.
        fold.copy_of(models[0]).set_params(alpha=1e30).fit(
            take_rows(fold.train.X, np.arange(2)), [0.0, 1.0]
        )
        return [
            to_predictions({"predict": path.predict(model.alpha)}, len(path.test), None)
            if path.condition(model.alpha) < _WORST_CONDITION
            else fold.fit_and_predict(model, may_write)
            for model in models
        ]


class _Path:
    """With X'X = V diag(s) V', the coefficients are V diag(1 / (s + alpha)) V' X'y.

    Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning, section 3.4.1.
    With more columns than rows, XX' takes the place of X'X.
    """

    def __init__(self, fold: Fold, has_intercept: bool):
        X, X_test = _dense_float64(fold.train.X), _dense_float64(fold.X_test)
        y, weights = fold.train.rows.target, fold.train.rows.weights
        centre = np.average(X, axis=0, weights=weights) if has_intercept else 0.0
        self.level = np.average(y, weights=weights) if has_intercept else 0.0
        X, X_test, y = X - centre, X_test - centre, y - self.level
        if weights is not None:
            X *= np.sqrt(weights)[:, np.newaxis]
            y *= np.sqrt(weights)
        is_wide = X.shape[1] > X.shape[0]
        self.spectrum, vectors = np.linalg.eigh(X @ X.T if is_wide else X.T @ X)
        self.signal = vectors.T @ (y if is_wide else X.T @ y)
        self.test = (X_test @ X.T if is_wide else X_test) @ vectors

    def condition(self, alpha: float) -> float:
        return (self.spectrum[-1] + alpha) / (max(self.spectrum[0], 0) + alpha)

    def predict(self, alpha: float) -> Array:
        return self.level + self.test @ (self.signal / (self.spectrum + alpha))


def _dense_float64(X: object) -> Array:
    """Sparse rows get an iterative solver, and float32 rows are solved in float32."""
    if sparse.issparse(X):
        raise InexactError
    array = check_array(X, dtype=[np.float64, np.float32])
    if array.dtype != np.float64:
        raise InexactError
    return array

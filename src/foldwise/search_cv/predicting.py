"""The methods that a fitted `SearchCV` hands on to its final model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from foldwise.data.rows import Array
from foldwise.data.table import Table

_SMALLEST_PROBABILITY = 1e-15


def check_has_final_model(search: Any, method: str) -> None:
    if not search.refit:
        raise AttributeError(
            f"With refit=False there is no final model, and so no {method}. Fit an estimator "
            "with best_params_, or set refit=True."
        )


def _offers(method: str) -> Callable[[Any], bool]:
    """As the best estimator does or, before the fit, the one that is searched."""

    def check(search: Any) -> bool:
        check_has_final_model(search, method)
        return hasattr(getattr(search, "best_estimator_", search.estimator), method)

    return check


class PredictingMixin:
    """For an estimator with `best_estimator_`, and a `_final_model` that may be a blend."""

    best_estimator_: Any
    _final_model: Any

    @available_if(_offers("predict"))
    def predict(self, X: Table) -> Array:
        return self._fitted().predict(X)

    @available_if(_offers("predict_proba"))
    def predict_proba(self, X: Table) -> Array:
        return self._fitted().predict_proba(X)

    @available_if(_offers("predict_log_proba"))
    def predict_log_proba(self, X: Table) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    @available_if(_offers("decision_function"))
    def decision_function(self, X: Table) -> Array:
        """For a blend, the log-odds of two classes, or the log of each class's probability."""
        if hasattr(self._fitted(), "decision_function"):
            return self._fitted().decision_function(X)
        logs = np.log(np.maximum(self.predict_proba(X), _SMALLEST_PROBABILITY))
        return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs

    @available_if(_offers("transform"))
    def transform(self, X: Table) -> Table:
        """With the best estimator, since a blend has no transform."""
        check_is_fitted(self)
        return self.best_estimator_.transform(X)

    @available_if(_offers("inverse_transform"))
    def inverse_transform(self, X: Table) -> Table:
        check_is_fitted(self)
        return self.best_estimator_.inverse_transform(X)

    @property
    def classes_(self) -> Array:
        return self._final_model.classes_

    @property
    def n_features_in_(self) -> int:
        return self.best_estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        return self.best_estimator_.feature_names_in_

    def _fitted(self) -> Any:
        check_is_fitted(self)
        return self._final_model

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
        """Predict with the blend or, if there is none, with the best estimator.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predicted values or labels.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> search = fw.SearchCV(Ridge(), {"alpha": [0.1, 10.0]}).fit(X, y)
        >>> search.predict(X[:2]).shape
        (2,)
        """
        return self._fitted().predict(X)

    @available_if(_offers("predict_proba"))
    def predict_proba(self, X: Table) -> Array:
        """Predict class probabilities with the final model, if the estimator has them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probabilities, in the order of `classes_`.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import make_classification
        >>> from sklearn.linear_model import LogisticRegression
        >>> X, y = make_classification(class_sep=0.5, random_state=0)
        >>> search = fw.SearchCV(LogisticRegression(), {"C": [0.1, 1.0]}).fit(X, y)
        >>> search.predict_proba(X[:2]).shape
        (2, 2)
        """
        return self._fitted().predict_proba(X)

    @available_if(_offers("predict_log_proba"))
    def predict_log_proba(self, X: Table) -> Array:
        """Predict the logarithm of the class probabilities, if the estimator has this method.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The logarithm of `predict_proba`.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import make_classification
        >>> from sklearn.linear_model import LogisticRegression
        >>> X, y = make_classification(class_sep=0.5, random_state=0)
        >>> search = fw.SearchCV(LogisticRegression(), {"C": [0.1, 1.0]}).fit(X, y)
        >>> search.predict_log_proba(X[:2]).shape
        (2, 2)
        """
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    @available_if(_offers("decision_function"))
    def decision_function(self, X: Table) -> Array:
        """Compute the final model's decision values, if the estimator has them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            The decision values. A blend gives the log-odds for two classes, and otherwise the
            logarithm of each class's probability.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import make_classification
        >>> from sklearn.linear_model import LogisticRegression
        >>> X, y = make_classification(class_sep=0.5, random_state=0)
        >>> search = fw.SearchCV(LogisticRegression(), {"C": [0.1, 1.0]}).fit(X, y)
        >>> search.decision_function(X[:2]).shape
        (2,)
        """
        if hasattr(self._fitted(), "decision_function"):
            return self._fitted().decision_function(X)
        logs = np.log(np.maximum(self.predict_proba(X), _SMALLEST_PROBABILITY))
        return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs

    @available_if(_offers("transform"))
    def transform(self, X: Table) -> Table:
        """Transform the features with the best estimator, if it can. The blend is not used.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features.

        Returns
        -------
        array-like
            The result of `best_estimator_.transform`.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.cross_decomposition import PLSRegression
        >>> from sklearn.datasets import load_diabetes
        >>> X, y = load_diabetes(return_X_y=True)
        >>> search = fw.SearchCV(PLSRegression(), {"n_components": [1, 2]}).fit(X, y)
        >>> search.transform(X).shape
        (442, 2)
        """
        check_is_fitted(self)
        return self.best_estimator_.transform(X)

    @available_if(_offers("inverse_transform"))
    def inverse_transform(self, X: Table) -> Table:
        """Undo `transform` with the best estimator, if it can.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components)
            The transformed features.

        Returns
        -------
        array-like of shape (n_samples, n_features)
            The result of `best_estimator_.inverse_transform`.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.cross_decomposition import PLSRegression
        >>> from sklearn.datasets import load_diabetes
        >>> X, y = load_diabetes(return_X_y=True)
        >>> search = fw.SearchCV(PLSRegression(), {"n_components": [1, 2]}).fit(X, y)
        >>> search.inverse_transform(search.transform(X)).shape
        (442, 10)
        """
        check_is_fitted(self)
        return self.best_estimator_.inverse_transform(X)

    @property
    def classes_(self) -> Array:
        """The class labels of a fitted classifier."""
        return self._final_model.classes_

    @property
    def n_features_in_(self) -> int:
        """The number of features that the best estimator saw in `fit`."""
        return self.best_estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        """The names of the features that the best estimator saw in `fit`, if they had names."""
        return self.best_estimator_.feature_names_in_

    def _fitted(self) -> Any:
        check_is_fitted(self)
        return self._final_model

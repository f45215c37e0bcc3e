"""An estimator that leaves its own outliers out of training."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import check_cv
from sklearn.utils import (
    ClassifierTags,
    RegressorTags,
    Tags,
    assert_all_finite,
    check_random_state,
    get_tags,
)
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Split
from foldwise.data.predictions import Predictions, decide, overrides_probabilities
from foldwise.data.rows import Array, Rows
from foldwise.data.splitting import inner_folds
from foldwise.data.table import Table, as_table, take_rows
from foldwise.fitting.adapters.base import Model
from foldwise.fitting.checks import check_offsets
from foldwise.fitting.copying import copy_model, prepared
from foldwise.fitting.models import Wrapper, last_step, may_offer, name_of, task_of_model
from foldwise.fitting.predict import predict
from foldwise.fitting.sample import Sample
from foldwise.fitting.train import train


def _classifies(trimmed: "Trimmed") -> bool:
    task = task_of_model(trimmed.model)
    return task == "classification" if task else hasattr(trimmed.model, "predict_proba")


class Trimmed(Wrapper):
    """An estimator that trains a model without the rows that it predicts worst.

    It finds those rows by cross-validation within its training rows, so it takes `cv` + 1 fits. A
    regressor then adds back its mean residual over all training rows, because dropping outliers can
    move the mean. A classifier drops the same share of each class, corrects its probabilities so
    that they are not overconfident, and keeps the model's decision threshold. Trimming can also do
    harm, so compare the result with the plain model.

    Parameters
    ----------
    model : estimator
        Any object with `fit` and `predict`. A classifier also needs `predict_proba`.
    fraction : float, default=0.02
        The largest share of the rows, or of their weight, to drop: from 0 to 0.5. Rows with equal
        losses are kept or dropped together. 0 gives the plain model.
    cv : int, splitter or iterable of (train, test) pairs, default=5
        The folds with which the outliers are found.
    random_state : int, RandomState instance or None, default=0
        The seed for those folds, and for a `model` that has no seed of its own.

    Attributes
    ----------
    model_ : estimator
        The model, fitted on the rows that were kept.
    outliers_ : ndarray of bool of shape (n_samples,)
        True for each training row that was dropped.
    offset_ : float
        What a regressor adds to the predictions of `model_`.
    classes_ : ndarray of shape (n_classes,)
        The class labels of a classifier.

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> print(fw.Trimmed(Ridge(), fraction=0.05).fit(X, y).outliers_.sum())
    22
    """

    def __init__(self, model: Model, fraction: float = 0.02, cv: Any = 5, random_state: Any = 0):
        self.model = model
        self.fraction = fraction
        self.cv = cv
        self.random_state = random_state

    def fit(
        self, X: Table, y: Any, sample_weight: Any = None, groups: Any = None, **fit_params: Any
    ) -> Self:
        """Find the outliers among these rows, and fit the model without them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row, which the model receives too.
        groups : array-like of shape (n_samples,), default=None
            The group of each row. If `cv` is a number, each group stays in one fold.
        **fit_params : dict
            Arguments for the model's `fit`.

        Returns
        -------
        Trimmed
            The fitted estimator itself.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> fw.Trimmed(Ridge()).fit(X, y).model_.coef_.shape
        (10,)
        """
        self._check_parameters()
        X = as_table(X)
        validate_data(self, X, y, skip_check_array=True)
        rows = _rows(X.shape[0], y, sample_weight, groups, _classifies(self))
        check_offsets(self.model, fit_params, len(rows))
        seed = self.random_state
        if not isinstance(seed, int):
            seed = int(check_random_state(seed).randint(2**31))
        template = prepared(copy_model(self.model), seed, one_thread=False)
        sample = Sample(X, rows, seed, fit_params)
        if context := self.__dict__.pop("_context", None):
            outer, sample_seed = context
            rows_in_study = replace(rows, groups=outer.groups, time=outer.time)
            sample = replace(sample, rows=rows_in_study, seed=sample_seed)

        weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        self.outliers_ = np.zeros(len(rows), dtype=bool)
        if weights[weights > 0].min() <= self.fraction * weights.sum() + 1e-12 * weights.max():
            losses = _losses(template, sample, _splits(self.cv, X, rows, seed))
            self.outliers_ = _worst(losses, rows, weights, self.fraction)
        self.model_, self._coding = train(template, sample.take(np.flatnonzero(~self.outliers_)))
        self.offset_ = 0.0
        if rows.classes is not None:
            self.classes_ = rows.classes
        if self.outliers_.any():
            self._correct_for_trimming(take_rows(X, np.arange(len(rows))), rows, weights)
        return self

    def _correct_for_trimming(self, X: Table, rows: Rows, weights: Array) -> None:
        needed = ["predict" if rows.classes is None else "proba"]
        fitted = predict(self.model_, self._coding, X, needed)
        if rows.classes is None:
            self.offset_ = float(np.average(rows.target - fitted.predict, weights=weights))
        else:
            dropped = np.bincount(rows.target, weights * self.outliers_)
            self._dropped_shares = dropped / weights.sum()
            self._has_own_rule = overrides_probabilities(fitted).any()

    def predict(self, X: Table) -> Array:
        """Predict values, with `offset_` added, or class labels.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predictions.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> fw.Trimmed(Ridge()).fit(X, y).predict(X[:2]).round()
        array([181.,  93.])
        """
        values = self._predictions(X, "predict").predict
        return values + self.offset_ if self._coding is None else self.classes_[values]

    @available_if(_classifies)
    def predict_proba(self, X: Table) -> Any:
        """Predict a classifier's probabilities, corrected for the rows that were dropped.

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
        >>> fw.Trimmed(LogisticRegression()).fit(X, y).predict_proba(X[:2]).shape
        (2, 2)
        """
        return self._predictions(X, "proba").proba

    def score(self, X: Table, y: Any, sample_weight: Any = None) -> float:
        """Compute R² for a regressor, or accuracy for a classifier, on all the given rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The true target.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        float
            The score.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> round(fw.Trimmed(Ridge()).fit(X, y).score(X, y), 2)
        0.44
        """
        metric = accuracy_score if _classifies(self) else r2_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    def describe(self, model: str) -> str:
        return f"Trimmed({model}, fraction={self.fraction!r})"

    def _predictions(self, X: Table, needed: str) -> Predictions:
        check_is_fitted(self, "model_")
        X = as_table(X)
        if len(X.shape) == 2:
            validate_data(self, X, reset=False, skip_check_array=True)
        own = predict(self.model_, self._coding, X, [needed])
        if own.proba is None or not self.outliers_.any():
            return own
        proba = own.proba * (1 - self._dropped_shares.sum()) + self._dropped_shares
        proba /= proba.sum(axis=1, keepdims=True)
        # A rule that is unknown cannot be applied to the new probabilities, so its labels stay.
        stays = self._has_own_rule | overrides_probabilities(own)
        return Predictions(np.where(stays, own.predict, decide(proba, own.threshold)), proba)

    def _check_parameters(self) -> None:
        fraction: Any = self.fraction
        if not isinstance(fraction, Real) or not 0 <= float(fraction) <= 0.5:
            raise FoldwiseError(
                f"fraction is the share of rows to drop, from 0 to 0.5, not {fraction!r}. "
                "For 2%, give 0.02."
            )
        needed = ("fit", "predict", "predict_proba") if _classifies(self) else ("fit", "predict")
        for method in needed:
            if not may_offer(self.model, method):
                raise FoldwiseError(
                    f"Trimmed needs a model with {method}, which {name_of(last_step(self.model))} "
                    "lacks. A classifier gains probabilities inside CalibratedClassifierCV."
                )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if _classifies(self):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        if isinstance(last_step(self.model), BaseEstimator):
            # A precomputed kernel's columns would have to be dropped with its rows.
            tags.input_tags = replace(get_tags(self.model).input_tags, pairwise=False)
        return tags


def _rows(n_rows: int, y: Any, weights: Any, groups: Any, classify: bool) -> Rows:
    given = y if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
    y = column_or_1d(given, dtype=None if classify else np.float64)
    assert_all_finite(y, input_name="y")
    if weights is not None:
        weights = check_array(weights, ensure_2d=False, dtype=float, input_name="sample_weight")
        if weights.min() < 0 or not weights.any():
            raise FoldwiseError("sample_weight must be at least zero, and not all zero.")
    if groups is not None:
        groups = np.unique(column_or_1d(groups), return_inverse=True)[1]
    for name, values in {"y": y, "sample_weight": weights, "groups": groups}.items():
        if values is not None and (values.shape != (n_rows,) or not n_rows):
            raise FoldwiseError(
                f"X has {n_rows:,} rows and {name} has shape {values.shape}. Give one value per "
                "row, and at least one row."
            )
    if not classify:
        return Rows(y, groups=groups, weights=weights, given=given)
    check_classification_targets(y)
    classes, target = np.unique(y, return_inverse=True)
    return Rows(target, classes, groups=groups, weights=weights, given=given)


def _splits(cv: Any, X: Table, rows: Rows, seed: int) -> list[Split]:
    if isinstance(cv, Integral):
        return inner_folds(rows, int(cv), seed)
    return list(check_cv(cv).split(X, rows.target, rows.groups))


def _losses(template: Model, sample: Sample, splits: list[Split]) -> Array:
    """Each row's out-of-fold loss, or 0 for a row that no fold tests."""
    rows = sample.rows
    needed = ["predict" if rows.classes is None else "proba"]
    totals, counts = np.zeros(len(rows)), np.zeros(len(rows))
    for kept, tested in splits:
        model, coding = train(template, sample.take(np.asarray(kept)))
        found, truth = (
            predict(model, coding, take_rows(sample.X, tested), needed),
            rows.target[tested],
        )
        if found.proba is None:
            totals[tested] += np.abs(truth - found.predict)
        else:
            totals[tested] += 1 - found.proba[np.arange(len(truth)), truth]
        counts[tested] += 1
    losses = totals / np.maximum(counts, 1)
    # A loss that is only a rounding error does not make an outlier.
    return np.where(losses > 1e-13 * np.abs(rows.target).max(), losses, 0)


def _worst(losses: Array, rows: Rows, weights: Array, fraction: float) -> Array:
    """The rows above a weighted quantile of their class's losses, so no class is ever emptied."""
    strata = np.zeros(len(rows)) if rows.classes is None else rows.target
    worst = np.zeros(len(rows), dtype=bool)
    for stratum in np.unique(strata[weights > 0]):
        members = strata == stratum
        # Rounding must neither change a whole number of rows nor separate equal losses.
        level = 1 - fraction - 1e-12
        limit = np.quantile(losses[members], level, weights=weights[members], method="inverted_cdf")
        worst[members] = losses[members] > limit * (1 + 1e-9)
    return worst

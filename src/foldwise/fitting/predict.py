"""Asking a fitted model for every response that it offers."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn import get_config
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from foldwise.data.errors import FitError
from foldwise.data.predictions import METHODS, Predictions
from foldwise.data.rows import Array
from foldwise.data.table import Table
from foldwise.fitting.adapters import adapter_of
from foldwise.fitting.adapters.base import Model
from foldwise.fitting.copying import deep_copy
from foldwise.fitting.models import Wrapper, is_search, last_step
from foldwise.fitting.responses import READERS, Responses, to_predictions, with_labels
from foldwise.fitting.sample import Coding


def predict(
    model: Model,
    coding: Coding | None,
    X: Table,
    needed: Collection[str] = ("predict",),
    one_thread: bool = False,
) -> Predictions:
    """The model's predictions. It may write into `X`.

    A classifier's response that raises or is unusable is dropped, unless that leaves none of
    those in `needed`.
    """
    options = _one_thread_options(model) if one_thread else {}
    if coding is None:
        return to_predictions({"predict": model.predict(X, **options)}, X.shape[0], None)
    checked, errors = _ask_classifier(model, coding, X, options)
    if checked.keys().isdisjoint(needed):
        lacking = FitError(f"The model has no {' or '.join(METHODS[name] for name in needed)}.")
        raise next((errors[name] for name in needed if name in errors), lacking)
    predictions = with_labels(checked)
    return replace(predictions, threshold=_threshold(_decider(model), predictions, coding))


def _one_thread_options(model: Model) -> dict[str, Any]:
    last = last_step(model)
    is_reached = last is model or not get_config()["enable_metadata_routing"]
    return adapter_of(last).one_thread_options(last) if is_reached else {}


def _ask_classifier(
    model: Model, coding: Coding, X: Table, options: dict[str, Any]
) -> tuple[Responses, dict[str, Exception]]:
    """The usable responses, and why each of the others is not."""
    n_rows, raw, checked, errors = X.shape[0], {}, {}, {}
    for name, read in READERS.items():
        if not hasattr(model, METHODS[name]):
            continue
        # Each call but the last gets a copy, since a step with `copy=False` would spoil the next.
        table = X if name == "predict" else deep_copy(X)
        try:
            raw[name] = getattr(model, METHODS[name])(table, **options)
            order = coding if name == "predict" else coding.in_order_of(model)
            checked[name] = read(raw[name], n_rows, order)
        except MemoryError:
            raise
        except Exception as error:
            errors[name] = error
    decider = _decider(model)
    if adapter_of(decider).proba_is_margin(decider) and checked.pop("proba", None) is not None:
        errors["proba"] = FitError("predict_proba gives margins, which are not probabilities.")
    if "proba" in raw and checked.keys().isdisjoint(("proba", "decision")):
        with suppress(ValueError):
            checked["decision"] = _as_decision(raw["proba"], n_rows, coding.in_order_of(model))
    return checked, errors


def _as_decision(response: Any, n_rows: int, coding: Coding) -> Array:
    """Scores that are not probabilities still rank the rows, which is all that AUC needs."""
    scores = np.asarray(response)
    if scores.shape != (n_rows, len(coding.labels)):
        raise ValueError("There is no score for each class.")
    return READERS["decision"](scores[:, 1] if scores.shape[1] == 2 else scores, n_rows, coding)


def _decider(model: Model) -> Model:
    """The estimator inside a fitted model whose `predict` gives the model's labels."""
    model = last_step(model)
    if isinstance(model, FrozenEstimator):
        return _decider(model.estimator)
    if isinstance(model, Wrapper):
        return _decider(model.model_)
    return _decider(model.best_estimator_) if is_search(model) else model


def _threshold(decider: Model, predictions: Predictions, coding: Coding) -> Array | None:
    """A scikit-learn threshold classifier's threshold, as a probability of the second class."""
    proba, decision = predictions.proba, predictions.decision
    if proba is None or proba.shape[1] != 2 or len(coding.labels) != 2:
        return None
    if isinstance(decider, TunedThresholdClassifierCV):
        # Its positive label is an argument of its scorer, and is not exposed in any other way.
        threshold, positive = decider.best_threshold_, decider._curve_scorer._get_pos_label()
    elif isinstance(decider, FixedThresholdClassifier) and decider.threshold != "auto":
        threshold, positive = decider.threshold, decider.pos_label
    else:
        return None
    if decider.response_method == "decision_function":
        if decision is None or not np.allclose(expit(decision), proba[:, 1], rtol=0, atol=1e-6):
            return None  # The link from decisions to probabilities is unknown.
        threshold = expit(threshold)
    position = coding.positions[0 if positive == coding.labels[0] else 1]
    return np.full(len(proba), threshold if position == 1 else 1 - threshold, dtype=np.float64)

"""From what a fitted model answers to `Predictions`, checked and in the study's class order."""

from typing import Any

import numpy as np
from sklearn import get_config

from foldwise.data.errors import FitError, listing
from foldwise.data.predictions import METHODS, Predictions
from foldwise.data.rows import Array
from foldwise.data.table import Table
from foldwise.fitting.models import Model, deep_copy, last_step, library_of
from foldwise.fitting.training import Coding


def respond(model: Model, coding: Coding | None, X: Table, **options: Any) -> Predictions:
    """Every response that the model offers. It may write into `X`."""
    offered = ["proba", "decision"] if coding else []
    # Each call but the last gets a copy, since a step with `copy=False` would spoil the next.
    answers = {
        field: getattr(model, METHODS[field])(deep_copy(X), **options)
        for field in offered
        if hasattr(model, METHODS[field])
    }
    n_rows = X.shape[0]
    answers["predict"] = model.predict(X, **options)
    return checked(n_rows, coding, getattr(model, "classes_", None), **answers)


def one_thread(model: Model) -> dict[str, Any]:
    """Options for `respond`: CatBoost predicts on every core, whatever it was fitted on."""
    last = last_step(model)
    is_reached = last is model or not get_config()["enable_metadata_routing"]
    return {"thread_count": 1} if library_of(last) == "catboost" and is_reached else {}


def checked(
    n_rows: int,
    coding: Coding | None,
    columns: Any = None,
    predict: Any = None,
    proba: Any = None,
    decision: Any = None,
) -> Predictions:
    """Check a model's answers. `columns` are its `classes_`; with no `predict`, the likeliest."""
    if coding is None:
        return Predictions(_finite(_flat(predict, n_rows).astype(np.float64), "predict"))
    is_by_column = columns is not None and (proba is not None or decision is not None)
    positions = _positions(np.asarray(columns), coding) if is_by_column else coding.positions
    if proba is not None:
        proba = _probabilities(np.asarray(proba), n_rows, positions, coding.n_classes)
    if decision is not None:
        decision = _decisions(np.asarray(decision), n_rows, positions, coding.n_classes)
    if predict is None:
        return Predictions(proba.argmax(axis=1), proba, decision)
    return Predictions(_positions(_flat(predict, n_rows), coding), proba, decision)


def _flat(values: Any, n_rows: int) -> Array:
    values = np.asarray(values)
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise FitError(f"predict gave shape {values.shape} for {n_rows:,} rows, not a value a row.")
    return values.reshape(n_rows)


def _finite(values: Array, method: str) -> Array:
    if not np.isfinite(values).all():
        raise FitError(f"{method} gave NaN or infinite values.")
    return values


def _positions(labels: Array, coding: Coding) -> Array:
    """Where the model's labels stand in the study's classes."""
    known = dict(zip(coding.labels.tolist(), coding.positions.tolist(), strict=True))
    known = {str(label): at for label, at in known.items()} | known  # CatBoost may give text.
    try:
        return np.array([known[label] for label in labels.tolist()], dtype=np.intp)
    except KeyError as error:
        raise FitError(
            f"The model gave the label {error.args[0]!r}, which is none of the classes that it "
            f"was trained on: {listing(coding.labels.tolist())}."
        ) from None


def _probabilities(proba: Array, n_rows: int, positions: Array, n_classes: int) -> Array:
    if len(positions) == 1 and proba.shape == (n_rows, 2):
        proba = np.ones((n_rows, 1))  # Boosters give two columns even for one class.
    if proba.shape != (n_rows, len(positions)):
        raise FitError(
            f"predict_proba gave shape {proba.shape} for {n_rows:,} rows and "
            f"{len(positions)} classes."
        )
    aligned = np.zeros((n_rows, n_classes), np.float32 if proba.dtype == np.float32 else float)
    aligned[:, positions] = proba
    if _finite(aligned, "predict_proba").min() < -1e-6 or aligned.max() > 1 + 1e-6:
        raise FitError("predict_proba gave values outside 0 to 1.")
    return aligned.clip(0, 1, out=aligned)


def _decisions(decision: Array, n_rows: int, positions: Array, n_classes: int) -> Array | None:
    """None for decisions that are not by class, such as a one-against-one SVM's."""
    decision = decision.astype(np.float64)
    if np.isnan(decision).any():
        raise FitError("decision_function gave NaN.")
    if not np.isfinite(decision).all():
        return None
    if len(positions) == 2 and decision.shape in ((n_rows,), (n_rows, 1)):
        decision = decision.reshape(n_rows, 1) * [-1, 1]
        if n_classes == 2:
            return decision[:, positions.argmax()].copy()
    if decision.shape != (n_rows, len(positions)):
        return None
    # A class that was not trained on ranks below all others.
    aligned = np.full((n_rows, n_classes), decision.min() - 1)
    aligned[:, positions] = decision
    return aligned[:, 1] - aligned[:, 0] if n_classes == 2 else aligned

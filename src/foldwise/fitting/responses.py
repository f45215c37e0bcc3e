"""Check what a model's methods returned, and put it in the study's order of classes."""

from typing import Any

import numpy as np

from foldwise.data.errors import FitError
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.fitting.sample import Coding

Responses = dict[str, Any]
"""What a model's methods returned, by the field names of `Predictions`."""


def to_predictions(responses: Responses, n_rows: int, coding: Coding | None) -> Predictions:
    """Check every response. `coding` must be in the order of the model's columns."""
    if coding is None:
        values = _flat(responses["predict"], n_rows).astype(np.float64)
        return Predictions(_finite(values, "predict"))
    return with_labels({name: READERS[name](responses[name], n_rows, coding) for name in responses})


def with_labels(checked: Responses) -> Predictions:
    """Where the labels are missing, take the class with the highest probability or decision."""
    if "predict" in checked:
        return Predictions(**checked)
    scores = checked["proba"] if "proba" in checked else checked["decision"]
    labels = scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(np.intp)
    return Predictions(labels, **checked)


def _read_labels(labels: Any, n_rows: int, coding: Coding) -> Array:
    return coding.positions_of(_flat(labels, n_rows))


def _read_probabilities(response: Any, n_rows: int, coding: Coding) -> Array:
    proba, positions = np.asarray(response), coding.positions
    if len(positions) == 1 and proba.shape == (n_rows, 2):
        proba = np.ones((n_rows, 1))  # Some models give two columns even for one class.
    if proba.shape != (n_rows, len(positions)):
        raise _wrong_shape("predict_proba", proba, n_rows, coding)
    dtype = np.float32 if proba.dtype == np.float32 else np.float64
    aligned = np.zeros((n_rows, coding.n_classes), dtype)
    aligned[:, positions] = proba
    if _finite(aligned, "predict_proba").min() < -1e-6 or aligned.max() > 1 + 1e-6:
        raise FitError("predict_proba gave values outside 0 to 1.")
    return aligned.clip(0, 1, out=aligned)


def _read_decisions(response: Any, n_rows: int, coding: Coding) -> Array:
    decision = _finite(np.asarray(response, dtype=np.float64), "decision_function")
    positions = coding.positions
    if len(positions) == 2 and decision.shape in ((n_rows,), (n_rows, 1)):
        decision = decision.reshape(n_rows, 1) * [-1, 1]
        if coding.n_classes == 2:
            return decision[:, positions.argmax()].copy()
    if decision.shape != (n_rows, len(positions)):
        raise _wrong_shape("decision_function", decision, n_rows, coding)
    # A class that was not trained on ranks below all others.
    aligned = np.full((n_rows, coding.n_classes), decision.min() - 1)
    aligned[:, positions] = decision
    return aligned[:, 1] - aligned[:, 0] if coding.n_classes == 2 else aligned


READERS = {"proba": _read_probabilities, "decision": _read_decisions, "predict": _read_labels}
"""For each of a classifier's responses, the function that checks it or raises a `FitError`."""


def _flat(response: Any, n_rows: int) -> Array:
    values = np.asarray(response)
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise FitError(
            f"predict gave shape {values.shape} for {n_rows:,} rows, not one value per row."
        )
    return values.reshape(n_rows)


def _finite(values: Array, method: str) -> Array:
    if not np.isfinite(values).all():
        raise FitError(f"{method} gave NaN or infinite values.")
    return values


def _wrong_shape(method: str, values: Array, n_rows: int, coding: Coding) -> FitError:
    return FitError(
        f"{method} gave shape {values.shape} for {n_rows:,} rows and "
        f"{len(coding.positions)} classes."
    )

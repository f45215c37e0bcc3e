"""Predictions that were made elsewhere, on the study's folds."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from foldwise.data.columns import RowArguments
from foldwise.data.errors import FoldwiseError, listing
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.data.setup import Setup

_SUM_TOLERANCE = 1e-3


def read_predictions(given: Any, setup: Setup) -> Predictions:
    folds, labels = setup.folds, setup.index[setup.positions]
    is_list = isinstance(given, Iterable) and not isinstance(given, pd.DataFrame | str | dict)
    arrays = list(islice(given, len(folds) + 1)) if is_list else []
    if len(arrays) != len(folds):
        raise FoldwiseError(
            f"predictions must be a list of {len(folds)} arrays: one for each pair in "
            "study.folds, in that order, with the predictions for its test rows."
        )
    parts = []
    for fold, array in enumerate(arrays):
        test = folds.tested[folds.slots(fold)]
        try:
            if isinstance(array, pd.Series | pd.DataFrame):
                RowArguments(len(test), labels[test]).check_order(array, "each")
            parts.append(_read_fold(array, len(test), setup))
        except (TypeError, ValueError) as error:
            raise FoldwiseError(
                f"The predictions for fold {fold} cannot be used: {error}"
            ) from error
    if len({tuple(part.responses) for part in parts}) > 1:
        raise FoldwiseError("Some folds hold labels and others probabilities. Give one kind.")
    return Predictions.concatenate(parts)


def _read_fold(given: Any, n_rows: int, setup: Setup) -> Predictions:
    rows, classes, values = setup.rows, setup.rows.classes, np.asarray(given)
    if isinstance(given, pd.DataFrame) and classes is not None and set(given) == set(classes):
        values = given[classes.tolist()].to_numpy()
    elif setup.class_order and values.size > len(values):
        raise ValueError(
            "the columns could follow the order of the classes, or scikit-learn's sorted order. "
            "Give a DataFrame whose columns are named by class."
        )
    if values.shape in ((n_rows,), (n_rows, 1)):
        values = values.reshape(n_rows)
        return (
            Predictions(_finite(values))
            if classes is None
            else _from_column(values, classes, rows.positive)
        )
    if classes is not None and values.shape == (n_rows, len(classes)):
        return _from_probabilities(_finite(values))
    expected = f"({n_rows},)" + ("" if classes is None else f" or ({n_rows}, {len(classes)})")
    raise ValueError(f"their shape is {values.shape}, and the fold's test rows need {expected}.")


def _from_column(values: Array, classes: Array, positive: Any) -> Predictions:
    """Labels or, for two classes, the probability of the second."""
    are_shares = values.dtype.kind == "f" and bool(((values >= 0) & (values <= 1)).all())
    if len(classes) == 2 and are_shares:
        if positive != classes[1]:
            raise ValueError("one column could be either class's probability. Give both columns.")
        return _from_probabilities(np.column_stack([1 - _finite(values), values]))
    codes = pd.Index(classes.tolist(), dtype=object).get_indexer(values.tolist())
    if (codes < 0).any():
        raise ValueError(
            f"{values[codes < 0].tolist()[0]!r} is none of the classes {listing(classes.tolist())}."
            " Give labels, or probabilities with one column per class."
        )
    return Predictions(codes.astype(np.intp))


def _from_probabilities(proba: Array) -> Predictions:
    if proba.min() < 0 or np.abs(proba.sum(axis=1) - 1).max() > _SUM_TOLERANCE:
        raise ValueError("probabilities must lie from 0 to 1, and sum to 1 in each row.")
    return Predictions(proba.argmax(axis=1), proba)


def _finite(values: Array) -> Array:
    keeps_precision = values.ndim == 2 and values.dtype == np.float32
    numbers = values if keeps_precision else values.astype(np.float64)
    if not np.isfinite(numbers).all():
        raise ValueError("some are NaN or infinite.")
    return numbers

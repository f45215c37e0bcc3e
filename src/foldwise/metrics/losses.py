"""The out-of-fold loss of each row."""

import numpy as np

from foldwise.data.folds import Folds
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array, Rows


def row_losses(rows: Rows, folds: Folds, predictions: Predictions) -> Array:
    """The absolute error, or log loss, of each row's prediction averaged over the repeats.

    NaN for a row that is never tested.
    """
    if rows.classes is None:
        return np.abs(rows.target - folds.mean_by_row(predictions.predict))
    target = rows.target[folds.tested]
    if predictions.proba is None:
        given = (predictions.predict == target).astype(np.float64)
    else:
        given = predictions.proba[np.arange(len(target)), target]
    # One clip for every model, so that a float32 model's largest loss equals a float64 model's.
    return -np.log(np.clip(folds.mean_by_row(given), np.finfo(np.float32).eps, 1))

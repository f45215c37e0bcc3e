"""Decision thresholds for two classes."""

from typing import Any, NamedTuple

import numpy as np

from foldwise.data.errors import FoldwiseError
from foldwise.data.predictions import METHODS, Predictions
from foldwise.data.rows import Array

USUAL_THRESHOLDS = {"proba": 0.5, "decision": 0.0}


class Threshold(NamedTuple):
    """The second class is predicted where a response reaches this value."""

    response: str
    """The field of `Predictions`: "proba" or "decision"."""
    value: float

    def apply(self, predictions: Predictions) -> Predictions:
        values = values_of(predictions, self.response)
        own = np.full(len(values), self.value) if self.response == "proba" else None
        labels = (values >= self.value).astype(np.intp)
        return Predictions(labels, predictions.proba, predictions.decision, own)


def response_of(predictions: Predictions) -> str | None:
    """The response that a threshold would be put on. None if there are only labels."""
    return next((name for name in USUAL_THRESHOLDS if name in predictions.responses), None)


def values_of(predictions: Predictions, response: str) -> Array:
    """The second class's, in float64, since NumPy would round a threshold to their precision."""
    values = predictions.responses.get(response)
    if values is None or values.shape[1:] not in ((), (2,)):
        raise FoldwiseError(
            f"The threshold needs {METHODS[response]} for two classes, which this fit does not "
            "give. Use the candidate without the threshold."
        )
    return (values if values.ndim == 1 else values[:, 1]).astype(np.float64)


def for_class(position: int, values: Any, response: str) -> Any:
    """Turn the second class's values into those of the class at this position, or back."""
    return values if position == 1 else 2 * USUAL_THRESHOLDS[response] - values

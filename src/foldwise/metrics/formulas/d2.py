"""D², the share of the absolute error around the median that a model removes."""

import numpy as np

from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.metrics.slots import Slots


def absolute_error(slots: Slots, predictions: Predictions) -> tuple[Array, Array]:
    """The influence is the slope of a ratio of two means (the delta method)."""
    medians = [_median(slots.target[fold], slots.weights[fold]) for fold in slots.by_fold()]
    error, on_error = slots.mean(np.abs(slots.target - predictions.predict))
    # The median minimises this mean, so a row's effect on the median does not change it.
    spread, on_spread = slots.mean(np.abs(slots.target - slots.spread(np.array(medians))))
    left = error / spread
    return 1 - left, (slots.spread(left) * on_spread - on_error) / slots.spread(spread)


def _median(values: Array, weights: Array) -> float:
    return float(np.quantile(values, 0.5, method="inverted_cdf", weights=weights))

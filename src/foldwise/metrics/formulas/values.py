"""Regression metrics, for all folds at once."""

from collections.abc import Callable

import numpy as np
from scipy.special import xlogy

from foldwise.data.errors import FoldwiseError
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.metrics.slots import Formula, Slots, ratio


def _mean_loss(loss: Callable[[Array, Array], Array]) -> Formula:
    return lambda slots, predictions: slots.mean(-loss(slots.target, predictions.predict))


def root_of(formula: Formula) -> Formula:
    def root(slots: Slots, predictions: Predictions) -> tuple[Array, Array]:
        scores, influence = formula(slots, predictions)
        roots = np.sqrt(-scores)
        return -roots, ratio(influence, slots.spread(2 * roots))

    return root


def _require_above(limit: int, values: Array, what: str) -> None:
    if values.min() <= limit:
        raise FoldwiseError(
            f"This metric needs {what} above {limit}, but there is one of {values.min():.4g}. "
            "Choose another scoring, such as 'neg_mean_squared_error'."
        )


def _squared_log(target: Array, predicted: Array) -> Array:
    _require_above(-1, target, "targets")
    _require_above(-1, predicted, "predictions")
    return (np.log1p(target) - np.log1p(predicted)) ** 2


def _poisson(target: Array, predicted: Array) -> Array:
    _require_above(0, predicted, "predictions")
    return 2 * (xlogy(target, target / predicted) - target + predicted)


def _gamma(target: Array, predicted: Array) -> Array:
    _require_above(0, target, "targets")
    _require_above(0, predicted, "predictions")
    return 2 * (np.log(predicted / target) + target / predicted - 1)


def _percentage(target: Array, predicted: Array) -> Array:
    return np.abs(target - predicted) / np.maximum(np.abs(target), np.finfo(np.float64).eps)


def _share_explained(slots: Slots, errors: Array) -> tuple[Array, Array]:
    """The influence is the jackknife's: a slope would understate an outlier in the target."""
    variance, leverage = slots.target_variance
    squares = slots.shares * errors**2
    error = slots.totals(squares)
    # A fold may have no variance left without one row, so that row's influence is capped.
    left = np.maximum(1 - leverage, 0.1)
    influence = (slots.spread(error) * leverage - squares) / left
    influence /= slots.spread(variance)
    return 1 - error / variance, influence


def r2(slots: Slots, predictions: Predictions) -> tuple[Array, Array]:
    return _share_explained(slots, slots.target - predictions.predict)


def explained_variance(slots: Slots, predictions: Predictions) -> tuple[Array, Array]:
    errors = slots.target - predictions.predict
    return _share_explained(slots, errors - slots.spread(slots.mean(errors)[0]))


squared_error = _mean_loss(lambda target, predicted: (target - predicted) ** 2)
absolute_error = _mean_loss(lambda target, predicted: np.abs(target - predicted))
percentage_error = _mean_loss(_percentage)
squared_log_error = _mean_loss(_squared_log)
poisson_deviance = _mean_loss(_poisson)
gamma_deviance = _mean_loss(_gamma)

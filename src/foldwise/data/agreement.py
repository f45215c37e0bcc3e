"""Whether two candidates predict the same, up to rounding. Nothing else decides that."""

from functools import cache

import numpy as np

from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array

_CHECKSUM_VALUES = 10_000


def same_predictions(a: Predictions, b: Predictions) -> bool:
    """Whether they agree in every response that both have.

    Equal labels alone prove nothing if either also has probabilities or decision values.
    """
    ours, theirs = a.responses, b.responses
    shared = ours.keys() & theirs.keys()
    if shared == {"predict"} and ours.keys() != theirs.keys():
        return False
    if not all(_agree(ours[name], theirs[name]) for name in shared):
        return False
    # Log loss tells 1e-9 from 1e-12, so small probabilities must agree in their own size.
    return a.proba is None or b.proba is None or np.allclose(a.proba, b.proba, 1e-3, 1e-15)


def distance(a: Predictions, b: Predictions) -> float:
    """The root mean square difference, in the most detailed response."""
    return float(np.sqrt(np.mean((_detailed(a) - _detailed(b)) ** 2)))


def checksum(predictions: Predictions) -> tuple[float, float]:
    """A number for finding equal predictions quickly, and how far rounding can move it.

    Studies store it, so it is part of the file format.
    """
    values = _detailed(predictions).ravel()[:_CHECKSUM_VALUES]
    labels = predictions.predict[:_CHECKSUM_VALUES]
    total = float((values * _weights()[: len(values)]).sum())
    if labels.dtype.kind != "f":
        total += float((labels * _weights()[-len(labels) :]).sum())
    # The weights have random signs, so rounding errors add up as a random walk does.
    return total, 4 * len(values) ** 0.5 * _rounding(values)


def _agree(ours: Array, theirs: Array) -> bool:
    if ours.dtype.kind != "f" or ours.shape != theirs.shape:
        return np.array_equal(ours, theirs)
    largest = np.abs(ours - theirs).max()
    return not largest or largest <= max(_rounding(ours), _rounding(theirs))


def _rounding(values: Array) -> float:
    """The largest difference that is only rounding. A few wild values must not widen it."""
    sample = values.ravel()[:_CHECKSUM_VALUES]
    ordered = np.sort(sample)
    low, high = ordered[len(ordered) // 20], ordered[-1 - len(ordered) // 20]
    with np.errstate(over="ignore"):
        is_single_precision = np.array_equal(sample, sample.astype(np.float32))
    of_spread, of_size = (1e-5, 2e-7) if is_single_precision else (1e-8, 1e-13)
    return float(of_spread * (high - low) + of_size * max(abs(low), abs(high)))


def _detailed(predictions: Predictions) -> Array:
    responses = (predictions.proba, predictions.decision, predictions.predict)
    return next(each for each in responses if each is not None).astype(np.float64, copy=False)


@cache
def _weights() -> Array:
    # NumPy guarantees that `RandomState` draws the same numbers in every release.
    return np.random.RandomState(0).uniform(-1, 1, _CHECKSUM_VALUES)

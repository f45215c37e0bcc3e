"""Metrics of predicted classes, for all folds at once.

Each is a function of a few sums over classes. Leaving a row out changes the terms of at most two
classes, so every row's exact jackknife value comes in linear time.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.metrics.slots import Formula, Slots, ratio


class _Counts(NamedTuple):
    """For a class in a fold: the weight of its hits, its rows and its predictions."""

    hits: Array
    actual: Array
    predicted: Array
    mentions: Array
    """How often it is the target or the prediction, whatever the weight."""
    is_positive: Array


_Terms = Callable[[_Counts], tuple[Array, ...]]


def _jackknife(
    terms: _Terms, combine: Callable[..., Array], slots: Slots, predictions: Predictions
) -> tuple[Array, Array]:
    actual, predicted, weights = slots.target, predictions.predict, slots.weights
    hit = actual == predicted
    mentions = slots.tally(actual, None) + slots.tally(predicted, None)
    counts = _Counts(
        slots.tally(actual, weights * hit),
        slots.tally(actual, weights),
        slots.tally(predicted, weights),
        mentions,
        np.broadcast_to(np.arange(slots.n_classes) == slots.positive, mentions.shape),
    )
    whole = terms(counts)
    sums = [term.sum(axis=1) for term in whole]
    without = [slots.spread(total).astype(np.float64) for total in sums]
    # What a row adds to the counts of its true class and, if that is another, its predicted one.
    for classes, own in (
        (actual, (weights * hit, weights, weights * hit, 1 + hit)),
        (predicted, (0, 0, weights * ~hit, ~hit)),
    ):
        cells = slots.cells(classes)
        *held, is_positive = (count.ravel()[cells] for count in counts)
        left = _Counts._make([*map(np.subtract, held, own), is_positive])
        for total, before, after in zip(without, whole, terms(left), strict=True):
            total += np.subtract(after, before.ravel()[cells], dtype=np.float64)
    scores = combine(*sums)
    return scores, slots.spread(scores) - combine(*without)


def _average(rate: Callable[[_Counts], Array], weight: Callable[[_Counts], Array]) -> Formula:
    return partial(_jackknife, lambda c: (weight(c) * rate(c), weight(c)), ratio)


def _matthews_terms(c: _Counts) -> tuple[Array, ...]:
    return c.hits, c.actual, c.actual * c.predicted, c.actual**2, c.predicted**2


def _matthews(hits: Array, total: Array, both: Array, actual: Array, predicted: Array) -> Array:
    """Gorodkin (2004), equation 8."""
    spreads = (total**2 - actual) * (total**2 - predicted)
    # Where one side has a single class, only rounding keeps this from 0.
    spreads = np.where(spreads > 1e-13 * total**4, spreads, 0)
    return ratio(hits * total - both, np.sqrt(spreads))


def accuracy(slots: Slots, predictions: Predictions) -> tuple[Array, Array]:
    return slots.mean(slots.target == predictions.predict)


def precision(c: _Counts) -> Array:
    return ratio(c.hits, c.predicted)


def recall(c: _Counts) -> Array:
    return ratio(c.hits, c.actual)


def f1(c: _Counts) -> Array:
    return ratio(2 * c.hits, c.actual + c.predicted)


def jaccard(c: _Counts) -> Array:
    return ratio(c.hits, c.actual + c.predicted - c.hits)


# Each of these turns one of the four rates above into a formula.
binary = partial(_average, weight=lambda c: c.is_positive)
macro = partial(_average, weight=lambda c: c.mentions > 0)
weighted = partial(_average, weight=lambda c: c.actual)

balanced_accuracy = _average(recall, lambda c: c.actual > 0)
matthews = partial(_jackknife, _matthews_terms, _matthews)

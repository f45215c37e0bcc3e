"""The slots that count towards a score, and sums over each fold's."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from foldwise.data.folds import Folds
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array, Rows


class Slots:
    """The test rows of all folds, end to end, without the ignored ones."""

    def __init__(self, rows: Rows, folds: Folds, ignore: Array | None) -> None:
        self.rows = rows
        self.kept: slice | Array = slice(None)
        self.bounds = folds.bounds
        if ignore is not None:
            self.kept = np.flatnonzero(~ignore[folds.tested])
            self.bounds = np.searchsorted(self.kept, folds.bounds)
        self.tested = folds.tested[self.kept]
        self.sizes = np.diff(self.bounds)
        self.target = rows.target[self.tested]

    def by_fold(self) -> list[slice]:
        return [slice(*ends) for ends in zip(self.bounds[:-1], self.bounds[1:], strict=True)]

    def totals(self, values: Array) -> Array:
        """One sum per fold. No fold may be empty."""
        return np.add.reduceat(values, self.bounds[:-1])

    def spread(self, values: Array) -> Array:
        """Repeat each fold's value over its slots."""
        return np.repeat(values, self.sizes)

    def mean(self, values: Array) -> tuple[Array, Array]:
        """Each fold's weighted mean, and each slot's influence on it."""
        means = self.totals(self.shares * values)
        return means, self.shares * (values - self.spread(means))

    def tally(self, classes: Array, weights: Array | None) -> Array:
        """The weight of each class in each fold, as a table of folds by classes."""
        shape = (len(self.sizes), self.n_classes)
        return np.bincount(self.cells(classes), weights, shape[0] * shape[1]).reshape(shape)

    def cells(self, classes: Array) -> Array:
        """Each slot's place in a flattened table of folds by classes."""
        return self.spread(np.arange(len(self.sizes)) * self.n_classes) + classes

    @cached_property
    def weights(self) -> Array:
        if self.rows.weights is None:
            return np.broadcast_to(1.0, len(self.tested))
        return self.rows.weights[self.tested].astype(np.float64)

    @cached_property
    def shares(self) -> Array:
        """Each slot's share of its fold's weight."""
        return self.weights / self.spread(self.totals(self.weights))

    @cached_property
    def target_variance(self) -> tuple[Array, Array]:
        """Each fold's variance of the target, and the share of it that goes with each slot."""
        # Measured from a value of the fold, so that a constant target gives exactly 0.
        shifted = self.target - self.spread(self.target[self.bounds[:-1]])
        squares = self.shares * (shifted - self.spread(self.mean(shifted)[0])) ** 2
        variance = self.totals(squares)
        return variance, ratio(squares, self.spread(variance) * (1 - self.shares))

    @property
    def n_classes(self) -> int:
        return self.rows.n_classes

    @property
    def positive(self) -> int:
        """The position of the positive class."""
        return self.rows.positive_position


Formula = Callable[[Slots, Predictions], tuple[Array, Array]]
"""Gives one score per fold, and for each slot about how far that score would fall without it."""


def ratio(above: Array, below: Array) -> Array:
    """Divide, with 0 for a division by 0, as scikit-learn's metrics do."""
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=below != 0)

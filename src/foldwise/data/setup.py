"""The rows, the holdout and the folds of a study."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from foldwise.data.folds import Folds
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table, take_rows
from foldwise.data.time_window import TimeWindow


@dataclass(frozen=True)
class SplitRequest:
    """How the user asked for the holdout and the folds."""

    holdout: float | None
    """The share, or None for the user's own mask."""
    cv: str
    """A description of the folds."""
    source: Literal["drawn", "splitter", "generator", "pairs"]
    """Where the folds came from. A generator, of pairs or of random numbers, runs only once."""

    # The description is stored, so its wording is part of the file format.
    @property
    def is_forward(self) -> bool:
        return "forward" in self.cv

    @property
    def has_window(self) -> bool:
        return " with a " in self.cv


@dataclass(frozen=True)
class TrainingWindow:
    """Which of the earlier rows the user's own forward folds train on, counted in rows."""

    gap: int = 0
    """The number of rows left out just before the test rows."""
    length: int | None = None
    """The largest number of training rows; None for no limit."""

    def before(self, test: Array, train: Array, time: Array | None) -> Array:
        """As `TimeWindow.before`, for training rows that are in order."""
        return self.latest(train[: len(train) - self.gap], time)

    def latest(self, ordered: Array, time: Array | None) -> Array:
        return ordered if self.length is None else ordered[-self.length :]


@dataclass(frozen=True, eq=False)
class Setup:
    """What all candidates of a study share.

    Cross-validation receives only `rows` and `folds`, which leave the holdout out.
    """

    all_rows: Rows
    index: pd.Index
    """The user's label for each of `all_rows`."""
    holdout: Array
    folds: Folds
    """Numbered as `rows`, not as `all_rows`."""
    seed: int
    request: SplitRequest
    class_order: tuple[int, ...] | None = None
    """For an ordered target, the positions in `rows.classes` from lowest to highest."""
    window: TrainingWindow | TimeWindow = TrainingWindow()
    """It is not stored, since only a study that has its data can fit."""

    @cached_property
    def positions(self) -> Array:
        """Where each of `rows` stands in the user's table."""
        return np.flatnonzero(~self.holdout)

    @cached_property
    def rows(self) -> Rows:
        """The rows outside the holdout."""
        return self.all_rows.take(self.positions).without_absent_classes()

    @property
    def classes(self) -> Array | None:
        """The labels in the order that users see: sorted, unless the target has its own order."""
        classes = self.rows.classes
        return None if classes is None else classes[list(self.class_order or range(len(classes)))]

    def without_holdout(self, X: Table) -> Table:
        return take_rows(X, self.positions) if self.holdout.any() else X

    def folds_in(self, repeats: int) -> int:
        return self.folds.count_in(repeats)

    def spread(self, values: Array, fill: object) -> Array:
        """Lay values that have one entry for each of `rows` out over the user's table."""
        spread = np.full((len(self.holdout), *values.shape[1:]), fill, dtype=values.dtype)
        spread[self.positions] = values
        return spread

    @cached_property
    def holdout_is_last(self) -> bool:
        """Whether the holdout follows all other rows in time or, without times, in position."""
        return bool(self.holdout[time_order(self.all_rows)[len(self.positions) :]].all())

    def holdout_fold(self) -> Folds:
        """The holdout as one more fold, numbered as `all_rows`."""
        order = time_order(self.all_rows)
        train, test = order[~self.holdout[order]], np.flatnonzero(self.holdout)
        if self.holdout_is_last or isinstance(self.window, TimeWindow):
            train = self.window.before(test, train, self.all_rows.time)
        return Folds.from_splits([(train, test)], len(self.holdout))

    def final_training_rows(self) -> Array:
        """No gap is left at the end: it lies between these rows and the new ones."""
        return np.sort(self.window.latest(time_order(self.all_rows), self.all_rows.time))


def time_order(rows: Rows) -> Array:
    """The positions from the earliest row to the latest; without times, as they stand."""
    return np.arange(len(rows)) if rows.time is None else np.argsort(rows.time, kind="stable")

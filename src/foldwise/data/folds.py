"""The folds that every candidate shares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, overload

import numpy as np

from foldwise.data.rows import Array, Rows

Split = tuple[Array, Array]

_MOST_PARTS_OF_A_REPEAT = 10


@dataclass(frozen=True, eq=False, repr=False)
class Folds(Sequence[Split]):
    """A sequence of `(train, test)` positions, repeat by repeat.

    The test rows of all folds lie end to end in `tested`. A place in that array is a *slot*:
    one row in one fold. Predictions and influences have one entry per slot.
    """

    n_rows: int
    tested: Array
    bounds: Array
    """Fold `j` owns the slots from `bounds[j]` up to `bounds[j + 1]`."""
    trains: tuple[Array | None, ...]
    """None where a fold trains on every row that it does not test, which saves the space."""
    repeats: int = 1
    """How many equal runs of folds there are, each testing a row at most once."""
    positions: Array | None = None
    """If given, indexing yields `positions[train], positions[test]`: the user's numbering."""

    @classmethod
    def from_splits(cls, splits: Iterable[Split], n_rows: int, repeats: int = 1) -> Self:
        tests, trains = [], []
        for train, test in splits:
            tests.append(np.asarray(test, dtype=np.int32))
            is_rest = np.array_equal(train, _rest(test, n_rows))
            trains.append(None if is_rest else np.asarray(train, dtype=np.int32))
        bounds = np.cumsum([0, *map(len, tests)])
        return cls(n_rows, np.concatenate(tests), bounds, tuple(trains), repeats)

    def __len__(self) -> int:
        return len(self.trains)

    @overload
    def __getitem__(self, fold: int) -> Split: ...
    @overload
    def __getitem__(self, fold: slice) -> list[Split]: ...
    def __getitem__(self, fold: int | slice) -> Split | list[Split]:
        if isinstance(fold, slice):
            return [self[each] for each in range(len(self))[fold]]
        fold = range(len(self))[fold]
        test = self.tested[self.slots(fold)].astype(np.intp)
        kept = self.trains[fold]
        train = _rest(test, self.n_rows) if kept is None else kept.astype(np.intp)
        if self.positions is None:
            return train, test
        return self.positions[train], self.positions[test]

    def __repr__(self) -> str:
        return f"<{len(self)} (train, test) pairs over {self.n_rows:,} rows>"

    def imply_time(self, rows: Rows) -> bool:
        """Folds that all run forward, as in TimeSeriesSplit, put the rows in time order."""
        return rows.time is None and len(self) > 1 and self.runs_forward

    def count_in(self, repeats: int) -> int:
        return repeats * len(self) // self.repeats

    def slots(self, fold: int) -> slice:
        return slice(self.bounds[fold], self.bounds[fold + 1])

    def first_repeats(self, repeats: int) -> "Folds":
        return replace(self.first(self.count_in(repeats)), repeats=repeats)

    def first(self, count: int) -> "Folds":
        """The first folds, which need not make up whole repeats."""
        bounds = self.bounds[: count + 1]
        return Folds(self.n_rows, self.tested[: bounds[-1]], bounds, self.trains[:count])

    def pooled(self, count: int) -> "Folds":
        """Merge equal runs of folds into `count` folds, for scoring. Slots keep their order."""
        untrained = (np.empty(0, dtype=np.int32),) * count
        return Folds(self.n_rows, self.tested, self.bounds[:: len(self) // count], untrained, count)

    def count_covering(self, n_slots: float) -> int:
        """The fewest first folds that have so many slots between them, or else all."""
        return min(int(np.searchsorted(self.bounds, n_slots)), len(self))

    @cached_property
    def parts(self) -> list[range]:
        """Each repeat's folds one by one or, if as many as in leave-one-out, in a few runs."""
        by_repeat = np.arange(len(self)).reshape(self.repeats, -1)
        count = min(by_repeat.shape[1], _MOST_PARTS_OF_A_REPEAT)
        runs = (run for repeat in by_repeat for run in np.array_split(repeat, count))
        return [range(run[0], run[-1] + 1) for run in runs]

    @cached_property
    def first_part_of_row(self) -> Array | None:
        """The part that tests each row in the first repeat. None unless that tests them all."""
        first = self.first_repeats(1)
        if len(first.tested) < self.n_rows:
            return None
        found = np.empty(self.n_rows, dtype=int)
        for number, part in enumerate(first.parts):
            found[self.tested_in(part)] = number
        return found

    def tested_in(self, part: range) -> Array:
        return self.tested[self.bounds[part.start] : self.bounds[part.stop]]

    @cached_property
    def runs_forward(self) -> bool:
        """Whether every fold's training positions all lie before its test positions."""
        return all(train.max(initial=-1) < test.min() for train, test in self)

    @cached_property
    def test_sizes(self) -> Array:
        return np.diff(self.bounds)

    @cached_property
    def train_sizes(self) -> Array:
        pairs = zip(self.trains, self.test_sizes, strict=True)
        return np.array([self.n_rows - n if train is None else len(train) for train, n in pairs])

    @cached_property
    def times_tested(self) -> Array:
        """For each row, the number of folds that test it."""
        return np.bincount(self.tested, minlength=self.n_rows)

    def mean_by_row(self, values: Array) -> Array:
        """Average values that have one entry per slot into one per row; NaN if never tested."""
        if values.ndim == 2:
            return np.column_stack([self.mean_by_row(column) for column in values.T])
        totals = np.bincount(self.tested, weights=values, minlength=self.n_rows)
        return totals / np.where(self.times_tested > 0, self.times_tested, np.nan)


def _rest(test: Array, n_rows: int) -> Array:
    keep = np.ones(n_rows, dtype=bool)
    keep[test] = False
    return np.flatnonzero(keep)


def keep_apart(splits: Iterable[Split], groups: Array) -> bool:
    """Whether no group is on both sides of a split."""
    return not any(np.isin(groups[test], groups[train]).any() for train, test in splits)

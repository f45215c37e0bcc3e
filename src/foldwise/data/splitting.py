"""Draw the holdout and the folds, by rows, by whole groups or forward in time."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import KFold, StratifiedKFold

from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Folds, Split
from foldwise.data.rows import Array, Rows

_KEPT_OF_EACH_CLASS = 2
"""The holdout leaves this many, so that every training fold can see the class."""


def draw_folds(rows: Rows, cv: int, repeats: int, seed: int) -> Folds:
    """`repeats` shuffles of `cv` folds, or one forward chain where the rows have times."""
    if rows.time is not None:
        return Folds.from_splits(_forward_splits(rows.time, cv), len(rows))
    return Folds.from_splits(_shuffled_splits(rows, cv, repeats, seed), len(rows), repeats)


def draw_holdout(rows: Rows, share: float, seed: int) -> Array:
    """A mask of about that share of the rows: the latest, or whole groups, or stratified."""
    wanted = max(1, round(share * len(rows)))
    if rows.time is not None:
        return _latest(rows.time, wanted)
    units, strata = _units(rows)
    sizes = np.bincount(units)
    strata = np.zeros(len(sizes), dtype=int) if strata is None else strata
    order = np.random.RandomState(seed % 2**32).permutation(len(sizes))
    chosen = np.zeros(len(sizes), dtype=bool)
    for stratum, quota in enumerate(_apportion(np.bincount(strata, weights=sizes), wanted)):
        members = order[strata[order] == stratum][:-_KEPT_OF_EACH_CLASS]
        taken = np.cumsum(np.r_[0, sizes[members]])
        chosen[members[: np.abs(taken - quota).argmin()]] = True
    return chosen[units]


def _units(rows: Rows) -> tuple[Array, Array | None]:
    """Each row's unit (itself or its group), and the class by which each unit is stratified."""
    if rows.groups is None:
        return np.arange(len(rows)), None if rows.classes is None else rows.target
    units = np.unique(rows.groups, return_inverse=True)[1]
    if rows.classes is None:
        return units, None
    # A group counts under its rarest class: that is the one a fold could run out of.
    rarity = np.argsort(np.argsort(-np.bincount(rows.target), kind="stable"))
    strata = np.zeros(units.max() + 1, dtype=int)
    np.maximum.at(strata, units, rarity[rows.target])
    return units, strata


def _apportion(sizes: Array, total: int) -> Array:
    """Whole shares of `total` in proportion to `sizes`, by largest remainder."""
    exact = sizes * total / sizes.sum()
    shares = np.floor(exact).astype(int)
    shares[np.argsort(shares - exact, kind="stable")[: total - shares.sum()]] += 1
    return shares


def _shuffled_splits(rows: Rows, cv: int, repeats: int, seed: int) -> Iterator[Split]:
    units, strata = _units(rows)
    n_units = int(units.max()) + 1
    if n_units < cv:
        what = "rows" if rows.groups is None else "groups"
        raise FoldwiseError(
            f"Too few {what} for {cv} folds: {n_units} are left to cross-validate on. "
            f"Give more {what}, a smaller cv, or holdout=None."
        )
    stratify = strata is not None and np.bincount(strata).max() >= cv
    for repeat in range(repeats):
        splitter = (StratifiedKFold if stratify else KFold)(
            cv, shuffle=True, random_state=(1000 * seed + repeat) % 2**32
        )
        with warnings.catch_warnings():
            # A class rarer than the folds is allowed; a metric that cannot bear it says so.
            warnings.simplefilter("ignore", UserWarning)
            tests = [test for _, test in splitter.split(np.empty(n_units), strata)]
        for test in tests:
            tested = np.zeros(n_units, dtype=bool)
            tested[test] = True
            yield np.flatnonzero(~tested[units]), np.flatnonzero(tested[units])


def _forward_splits(time: Array, cv: int) -> Iterator[Split]:
    """As `TimeSeriesSplit`, with each cut moved to where the time changes."""
    order = np.argsort(time, kind="stable")
    starts = np.unique(time[order], return_index=True)[1][1:]
    if len(starts) < cv:
        raise FoldwiseError(
            f"Too few distinct times for {cv} forward folds: they need {cv + 1}, and "
            f"{len(starts) + 1} are left to cross-validate on. Give a smaller cv, finer times, "
            "or holdout=None."
        )
    cuts, first_free = [], 0
    for folds_left in range(cv, 0, -1):
        even_cut = len(time) - folds_left * (len(time) // (cv + 1))
        free = starts[first_free : len(starts) - folds_left + 1]
        first_free += int(np.abs(free - even_cut).argmin()) + 1
        cuts.append(starts[first_free - 1])
    for start, stop in zip(cuts, [*cuts[1:], len(time)], strict=True):
        yield order[:start], order[start:stop]


def _latest(time: Array, wanted: int) -> Array:
    values, starts = np.unique(np.sort(time), return_index=True)
    if len(values) < 2:
        raise FoldwiseError("Every row has the same time. Give finer times, or leave time out.")
    return time >= values[1 + np.abs(len(time) - starts[1:] - wanted).argmin()]

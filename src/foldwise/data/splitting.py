"""Every split that foldwise draws: by rows, by whole groups or forward in time."""

import copy
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
)
from sklearn.utils.metadata_routing import get_routing_for_object

from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Folds, Split, keep_apart
from foldwise.data.messages import message
from foldwise.data.rows import Array, Rows
from foldwise.data.time_window import earlier_by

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


def inner_folds(rows: Rows, cv: Any, seed: int | None = None) -> list[Split]:
    """Folds of a model's own training rows, which keep time in order or groups apart.

    `cv` is the number of folds, or a splitter that `suits_rows`. With a seed, rows are shuffled.
    """
    if rows.time is not None:
        splitter = TimeSeriesSplit(cv) if isinstance(cv, int) else cv
        if splits := list(_in_time_order(splitter, rows.time, rows.gap)):
            return splits
        raise FoldwiseError("The training rows span too little time for inner folds.")
    if isinstance(cv, int):
        is_stratified = rows.classes is not None
        most = np.bincount(rows.target).max() if is_stratified else len(rows)
        if rows.groups is not None:
            most = min(most, len(np.unique(rows.groups)))
        if min(cv, most) < 2:
            raise FoldwiseError(
                "Inner folds need cv of 2 or more, and at least two rows of a class and two groups."
            )
        cv = _splitter(min(cv, most), is_stratified, rows.groups is not None, seed)
    return list(cv.split(rows.target, rows.target, rows.groups))


def suits_rows(splitter: Any, rows: Rows) -> bool:
    """Whether a splitter is meant for such rows, and only needs their time order or groups."""
    if rows.time is not None:
        return isinstance(splitter, TimeSeriesSplit)
    if rows.groups is None or not hasattr(splitter, "get_n_splits"):
        return False
    if type(splitter).__module__.partition(".")[0] == "sklearn":
        return bool(get_routing_for_object(splitter).consumes("split", ["groups"]))
    try:  # The user's own splitter may not declare that it takes groups, so try it.
        splits = copy.deepcopy(splitter).split(rows.target, rows.target, rows.groups)
        return keep_apart(splits, rows.groups)
    except Exception:
        return False


def validation_split(rows: Rows, share: float, seed: int) -> Split:
    """Set rows aside for early stopping: the latest, whole groups, or a share of each class."""
    random = np.random.default_rng(seed)

    def count(units: Array) -> int:
        return max(1, round(share * len(units)))

    if rows.time is not None:
        times = np.unique(rows.time)
        is_held = rows.time >= times[-count(times)]
    elif rows.groups is not None:
        groups = random.permutation(np.unique(rows.groups))
        is_held = np.isin(rows.groups, groups[: count(groups)])
    else:
        strata = np.zeros(len(rows)) if rows.classes is None else rows.target
        is_held = np.zeros(len(rows), dtype=bool)
        for stratum in np.unique(strata):
            members = random.permutation(np.flatnonzero(strata == stratum))
            is_held[members[: count(members)]] = True
    if rows.classes is not None:
        # A class with no training row left cannot be validated on, so its groups go back.
        is_lost = ~np.isin(rows.target, rows.target[~is_held])
        units = np.arange(len(rows)) if rows.groups is None else rows.groups
        is_held &= ~np.isin(units, units[is_lost])
    is_trained = ~is_held
    if rows.time is not None and rows.gap is not None and is_held.any():
        is_trained &= rows.time < earlier_by(rows.time[is_held].min(), rows.gap)
    if not (is_trained.any() and is_held.any()):
        raise FoldwiseError("The training rows are too few to set some aside for early stopping.")
    return np.flatnonzero(is_trained), np.flatnonzero(is_held)


def _splitter(n_folds: int, is_stratified: bool, is_grouped: bool, seed: int | None) -> Any:
    if is_grouped:
        kind = StratifiedGroupKFold if is_stratified else GroupKFold
    else:
        kind = StratifiedKFold if is_stratified else KFold
    return kind(n_folds, shuffle=seed is not None, random_state=seed)


def _in_time_order(splitter: TimeSeriesSplit, time: Array, gap: Any) -> Iterator[Split]:
    """Its splits of the sorted rows, without training rows within the gap of the first test row."""
    order = np.argsort(time, kind="stable")
    for train, test in splitter.split(order):
        earlier = order[train][time[order[train]] < earlier_by(time[order[test[0]]], gap)]
        if len(earlier):
            yield earlier, order[test]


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
            message(
                "Too few {what} for {n_folds} folds: {left} are left to cross-validate on. "
                "Give more {what}, {fewer_folds}, or {no_holdout}.",
                what=what,
                n_folds=cv,
                left=n_units,
            )
        )
    stratify = strata is not None and np.bincount(strata).max() >= cv
    for repeat in range(repeats):
        splitter = _splitter(cv, stratify, is_grouped=False, seed=(1000 * seed + repeat) % 2**32)
        with warnings.catch_warnings():
            # A class rarer than the folds is allowed; a metric that needs it reports that.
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
            message(
                "Too few distinct times for {n_folds} forward folds: they need {needed}, and "
                "{left} are left to cross-validate on. Give {fewer_folds}, finer times, or "
                "{no_holdout}.",
                n_folds=cv,
                needed=cv + 1,
                left=len(starts) + 1,
            )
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

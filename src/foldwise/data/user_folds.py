"""Folds from the user's own splitter or list of `(train, test)` pairs."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit

from foldwise.data import limits
from foldwise.data.errors import FoldwiseError, notice
from foldwise.data.folds import Folds, Split, keep_apart
from foldwise.data.rows import Array, Rows
from foldwise.data.setup import time_order
from foldwise.data.table import Table, take_rows


def is_splitter(cv: Any) -> bool:
    return hasattr(cv, "split") and not isinstance(cv, str | type)


def read_folds(cv: Any, X: Table, rows: Rows, holdout: Array, drops_empty: bool = False) -> Folds:
    """`X` and `holdout` cover the user's table; `rows` and the result leave the holdout out.

    With `drops_empty`, a pair whose test rows have all become the holdout is left out.
    """
    if isinstance(cv, PredefinedSplit):
        if len(cv.test_fold) != len(holdout):
            raise FoldwiseError("The PredefinedSplit must have one entry for each row of X.")
        splits = _without_holdout(cv.split(), holdout, drops_empty)
    elif is_splitter(cv):
        splits = _run_splitter(cv, X, rows, np.flatnonzero(~holdout))
    elif isinstance(cv, Iterable) and not isinstance(cv, str):
        splits = _without_holdout(cv, holdout, drops_empty)
    else:
        raise FoldwiseError(
            f"cv is {cv!r}. Give a number of folds, a splitter, or a list of (train, test) pairs."
        )
    folds = Folds.from_splits(_checked(splits, rows), len(rows))
    return replace(folds, repeats=_count_repeats(folds))


def _run_splitter(splitter: Any, X: Table, rows: Rows, positions: Array) -> Iterator[Split]:
    order = time_order(rows)
    groups = None if rows.groups is None else rows.groups[order]
    arguments = take_rows(X, positions[order]), rows.labels[order], groups
    try:
        if hasattr(splitter, "get_n_splits"):
            check_size(splitter.get_n_splits(*arguments), 0, rows)
        # A copy, so that a RandomState inside the user's splitter does not move on.
        for split in copy.deepcopy(splitter).split(*arguments):
            train, test = _as_positions(split, len(rows))
            yield order[train], order[test]
    except FoldwiseError:
        raise
    except ValueError as error:
        raise FoldwiseError(f"The splitter cannot split these rows: {error}") from error


def _without_holdout(splits: Iterable[Any], holdout: Array, drops_empty: bool) -> Iterator[Split]:
    renumbered = np.cumsum(~holdout) - 1
    for split in splits:
        train, test = _as_positions(split, len(holdout))
        if not (drops_empty and len(test) and holdout[test].all()):
            yield renumbered[train[~holdout[train]]], renumbered[test[~holdout[test]]]


def _as_positions(split: Any, n_rows: int) -> list[Array]:
    sides = [np.asarray(side) for side in split] if isinstance(split, Iterable) else []
    sides = [np.flatnonzero(s) if s.dtype == bool and s.shape == (n_rows,) else s for s in sides]
    if len(sides) != 2 or not all(_are_positions(side, n_rows) for side in sides):
        raise FoldwiseError(
            f"Each fold of cv must be a (train, test) pair of positions from 0 to {n_rows - 1}."
        )
    return [side.astype(np.intp) for side in sides]


def _are_positions(side: Array, n_rows: int) -> bool:
    whole = side.ndim == 1 and (side.dtype.kind in "iu" or side.size == 0)
    return whole and bool(((side >= 0) & (side < n_rows)).all())


def _checked(splits: Iterator[Split], rows: Rows) -> Iterator[Split]:
    fold, n_slots = -1, 0
    for fold, (train, test) in enumerate(splits):
        n_slots += len(test)
        check_size(fold + 1, n_slots, rows)
        problem = _problem(train, test, rows)
        if problem:
            raise FoldwiseError(f"Fold {fold} of cv {problem}")
        yield train, test
    if fold < 0:
        raise FoldwiseError(
            "cv gave no folds outside the holdout. Use holdout=None or, if cv is a generator that "
            "has been used up, a list."
        )


def notice_training_on_the_future(folds: Folds, rows: Rows) -> None:
    """Folds that test new groups need not run forward."""
    time, groups = rows.time, rows.groups
    if time is None or not any(time[train].max() >= time[test].min() for train, test in folds):
        return
    if groups is None or not keep_apart(folds, groups):
        notice(
            "Some folds of cv train on rows as late as, or later than, their test rows. A "
            "splitter's own gap counts rows, not times. Give the study gap=, in units of time."
        )


def check_size(n_folds: int, n_slots: int, rows: Rows) -> None:
    remedy = "Use fewer folds or repeats, or a sample of the rows."
    limits.check_count(n_folds, limits.FOLDS, "folds", remedy)
    size = limits.prediction_bytes(n_slots, rows.n_classes)
    limits.check_bytes(size, limits.CANDIDATE_BYTES, remedy)


def _problem(train: Array, test: Array, rows: Rows) -> str | None:
    if not len(train) or not len(test):
        return "has no training or no test rows outside the holdout. Change it, or holdout=None."
    times_tested = np.bincount(test, minlength=len(rows))
    if times_tested[train].any():
        return "puts a row on both sides, training and test, which leaks. Keep them apart."
    if times_tested.max() > 1:
        return "lists a test row twice. List each once."
    # With time as well, forecasting known groups is a fair question, and the user's to ask.
    grouped = rows.groups if rows.time is None else None
    if grouped is not None and not keep_apart([(train, test)], grouped):
        return (
            "puts a group on both sides, training and test, which leaks. Use a splitter that "
            "knows groups, such as GroupKFold, or a number of folds."
        )
    return None


def _count_repeats(folds: Folds) -> int:
    """The fewest equal runs of folds in which no row is tested twice."""
    for repeats in range(int(folds.times_tested.max()), len(folds)):
        if len(folds) % repeats == 0:
            runs = np.split(folds.tested, folds.bounds[:: len(folds) // repeats][1:-1])
            if all(np.bincount(run).max() == 1 for run in runs):
                return repeats
    return len(folds)

"""Turn the arguments of `Study` into its rows, holdout and folds."""

import numbers
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.data import limits
from foldwise.data.columns import RowArguments, index_of, is_whole
from foldwise.data.errors import FoldwiseError, unknown
from foldwise.data.fold_structure import holdout_for_folds, holdout_for_splitter, window_of
from foldwise.data.folds import Folds, keep_apart
from foldwise.data.messages import message
from foldwise.data.rows import Array, Rows
from foldwise.data.setup import Setup, SplitRequest
from foldwise.data.splitting import draw_folds, draw_holdout
from foldwise.data.table import Table
from foldwise.data.target import class_order, read_target
from foldwise.data.text import without_addresses
from foldwise.data.time_window import TimeWindow, read_time_window
from foldwise.data.user_folds import (
    check_size,
    is_splitter,
    notice_training_on_the_future,
    read_folds,
)

_NEW_ROWS = ("later", "groups")


@dataclass(frozen=True, kw_only=True)
class SetupOptions:
    """The arguments of `Study` that decide its rows and folds, as the user gave them."""

    task: str | None
    positive: Any
    cv: Any
    repeats: int
    groups: Any
    time: Any
    sample_weight: Any
    holdout: Any
    gap: Any = None
    window: Any = None
    new_rows: str | None = None


def new_setup(X: Table, y: Any, options: SetupOptions, seed: int, stored: Setup | None) -> Setup:
    """A `stored` study keeps its holdout, even where this release would draw another."""
    n_rows, index = X.shape[0], index_of(X, y, options.groups, options.time, options.sample_weight)
    if n_rows < 2:
        raise FoldwiseError(f"X has {n_rows} rows, too few to cross-validate. Give more rows.")
    columns, cv = RowArguments(n_rows, index), options.cv
    share, mask = _read_holdout(options.holdout, columns, n_rows)
    rows = _read_rows(y, options, columns, visible=~mask)
    window = read_time_window(options.gap, options.window, options.time, rows.time)
    rows = replace(rows, gap=window.gap) if window else rows
    drawn_on = _what_folds_follow(rows, options, window)
    description, source = _describe(cv, options.repeats, drawn_on)
    description += window.description if window else ""
    request = SplitRequest(None if mask.any() else share, description, source)
    if share and stored and (stored.request.holdout, len(stored.holdout)) == (share, n_rows):
        mask = stored.holdout
    elif share:
        mask, cv = _draw_holdout(cv, X, drawn_on, share, seed)
    _check_holdout(mask, drawn_on, share)
    others = drawn_on.take(np.flatnonzero(~mask)).without_absent_classes()
    if is_whole(cv):
        folds = _draw_folds(others, cv, options.repeats, seed)
    else:
        folds = read_folds(cv, X, others, mask, drops_empty=bool(share))
    if window:
        splits = ((window.before(test, train, others.time), test) for train, test in folds)
        folds = Folds.from_splits(splits, len(others), folds.repeats)
    elif not is_whole(cv):
        notice_training_on_the_future(folds, others)
    index = pd.RangeIndex(n_rows) if index is None else index
    order = class_order(others)
    return Setup(
        rows, index, mask, folds, seed, request, order, window or window_of(cv, folds, others)
    )


def _what_folds_follow(rows: Rows, options: SetupOptions, window: TimeWindow | None) -> Rows:
    """The rows without their times, if they have groups too and new rows will be new groups."""
    new_rows, has_both = options.new_rows, rows.time is not None and rows.groups is not None
    if new_rows not in (None, *_NEW_ROWS):
        raise unknown("kind of new rows", new_rows, _NEW_ROWS)
    if new_rows and not has_both:
        raise FoldwiseError(message("{new_rows} is for rows with both {groups} and {time_column}."))
    if new_rows == "groups" and window:
        raise FoldwiseError(message("{gap} and {window} are for later rows, not for new groups."))
    if has_both and is_whole(options.cv) and not (new_rows or window):
        template = (
            "With both groups and time, only you know whether new rows will be later times or new "
            "groups. Say which: {new_rows}."
        )
        raise FoldwiseError(message(template))
    return replace(rows, time=None) if new_rows == "groups" else rows


def _read_rows(y: Any, options: SetupOptions, columns: RowArguments, visible: Array) -> Rows:
    groups, time, weights = options.groups, options.time, options.sample_weight
    return replace(
        read_target(y, columns, options.task, options.positive, visible),
        groups=None if groups is None else columns.groups(groups),
        time=None if time is None else columns.time(time),
        weights=None if weights is None else columns.weights(weights),
    )


def _read_holdout(holdout: Any, columns: RowArguments, n_rows: int) -> tuple[float, Array]:
    """The share that is still to be drawn, and the rows that are already given."""
    if holdout is not None and not isinstance(holdout, numbers.Real):
        mask = columns.mask(holdout, "holdout")
        if mask.all():
            raise FoldwiseError("The holdout mask takes every row. True marks rows to set aside.")
        return 0.0, mask
    share = float(holdout or 0)
    if not 0 <= share < 1:
        raise FoldwiseError(
            f"holdout is {holdout!r}. Give a share between 0 and 1, a boolean mask, or None."
        )
    return share, np.zeros(n_rows, dtype=bool)


def _draw_holdout(cv: Any, X: Table, rows: Rows, share: float, seed: int) -> tuple[Array, Any]:
    """The mask, and `cv` in a form that can be read again: a generator has been used up."""
    if is_whole(cv):
        return draw_holdout(rows, share, seed), cv
    if (mask := holdout_for_splitter(cv, rows, share, seed)) is not None:
        return mask, cv
    folds = read_folds(cv, X, rows, np.zeros(len(rows), dtype=bool))
    return holdout_for_folds(folds, rows, share, seed), folds if isinstance(cv, Iterator) else cv


def _check_holdout(mask: Array, rows: Rows, share: float) -> None:
    if share and not mask.any():
        raise FoldwiseError(
            message(
                "There are too few {units} to set a share of {share} aside. Give more {units}, a "
                "larger share, or {no_holdout}.",
                units="rows" if rows.groups is None else "groups",
                share=share,
            )
        )
    grouped = rows.groups if rows.time is None and not share else None
    if grouped is not None and not keep_apart([(~mask, mask)], grouped):
        raise FoldwiseError(
            "The holdout mask splits a group, so the holdout would leak. Mask whole groups, or "
            "give a share."
        )


def _draw_folds(rows: Rows, cv: int, repeats: int, seed: int) -> Folds:
    if cv < 2:
        raise FoldwiseError(f"cv is {cv}. Cross-validation needs at least 2 folds.")
    if not is_whole(repeats) or repeats < 1:
        raise FoldwiseError(f"repeats is {repeats!r}. Give a whole number, 1 or more.")
    limits.check_count(repeats, limits.REPEATS, "repeats", "More than 20 rarely change anything.")
    repeats = int(repeats) if rows.time is None else 1
    check_size(min(cv, len(rows)) * repeats, len(rows) * repeats, rows)
    return draw_folds(rows, int(cv), repeats, seed)


def _describe(cv: Any, repeats: int, rows: Rows) -> tuple[str, Any]:
    """The `cv` and `source` of a `SplitRequest`."""
    if is_whole(cv):
        return f"{repeats} x {cv} folds" if rows.time is None else f"{cv} forward folds", "drawn"
    if not is_splitter(cv):
        return "given pairs", "generator" if isinstance(cv, Iterator) else "pairs"
    has_generator = isinstance(getattr(cv, "random_state", None), np.random.RandomState)
    description = " ".join(without_addresses(repr(cv)).split())
    return description, "generator" if has_generator else "splitter"

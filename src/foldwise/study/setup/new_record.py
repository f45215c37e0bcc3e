"""Draw a study's holdout and folds as the user asked."""

import numbers
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.data import limits
from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Folds
from foldwise.data.record import Plan, Record
from foldwise.data.rows import Array, Rows
from foldwise.data.splitting import draw_folds, draw_holdout
from foldwise.data.table import Table
from foldwise.data.text import without_addresses
from foldwise.study.setup.columns import Columns, index_of
from foldwise.study.setup.target import read_target
from foldwise.study.setup.user_folds import check_size, is_splitter, read_folds


def new_record(
    X: Table,
    y: Any,
    *,
    scoring: Any,
    task: str | None,
    positive: Any,
    cv: Any,
    repeats: int,
    groups: Any,
    time: Any,
    sample_weight: Any,
    holdout: Any,
    seed: int,
) -> Record:
    n_rows, index = X.shape[0], index_of(X, y, groups, time, sample_weight)
    if n_rows < 2:
        raise FoldwiseError(f"X has {n_rows} rows, too few to cross-validate. Give more rows.")
    columns = Columns(n_rows, index)
    share, mask = _read_holdout(holdout, columns, n_rows)
    rows = replace(
        read_target(y, columns, task, scoring, positive, visible=~mask),
        groups=None if groups is None else columns.groups(groups),
        time=None if time is None else columns.time(time),
        weights=None if sample_weight is None else columns.weights(sample_weight),
        given=y.copy() if isinstance(y, pd.Series) else np.array(y).reshape(-1),
    )
    if share:
        # Folds that test new groups call for a holdout of new groups, whatever the times.
        by_groups = groups is not None and "Group" in type(cv).__name__
        mask = draw_holdout(replace(rows, time=None) if by_groups else rows, share, seed)
    _check_holdout(mask, rows, share)
    others = rows.take(np.flatnonzero(~mask)).without_absent_classes()
    plan = Plan(None if mask.any() and not share else share, *_describe_cv(cv, repeats, rows))
    folds = _draw(others, cv, repeats, seed) if is_whole(cv) else read_folds(cv, X, others, mask)
    return Record(rows, pd.RangeIndex(n_rows) if index is None else index, mask, folds, seed, plan)


def is_whole(value: Any) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def _read_holdout(holdout: Any, columns: Columns, n_rows: int) -> tuple[float, Array]:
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


def _check_holdout(mask: Array, rows: Rows, share: float) -> None:
    if share and not mask.any():
        what = "rows" if rows.groups is None else "groups"
        raise FoldwiseError(
            f"Too few {what} to set a share of {share} aside. Give more {what}, a larger share, "
            "or holdout=None."
        )
    grouped = rows.groups if rows.time is None else None
    if grouped is not None and np.isin(grouped[mask], grouped[~mask]).any():
        raise FoldwiseError(
            "The holdout mask splits a group, so a look would leak. Mask whole groups, or give "
            "a share."
        )


def _draw(rows: Rows, cv: int, repeats: int, seed: int) -> Folds:
    if cv < 2:
        raise FoldwiseError(f"cv is {cv}. Cross-validation needs at least 2 folds.")
    if not is_whole(repeats) or repeats < 1:
        raise FoldwiseError(f"repeats is {repeats!r}. Give a whole number, 1 or more.")
    limits.check_count(repeats, limits.REPEATS, "repeats", "More than 20 rarely change anything.")
    if rows.time is not None and rows.groups is not None:
        raise FoldwiseError(
            "With both groups and time, only you know what new rows will be. Give cv: GroupKFold "
            "to predict new groups, TimeSeriesSplit to predict later rows, or your own pairs."
        )
    repeats = int(repeats) if rows.time is None else 1
    check_size(min(cv, len(rows)) * repeats, len(rows) * repeats, rows)
    return draw_folds(rows, int(cv), repeats, seed)


def _describe_cv(cv: Any, repeats: int, rows: Rows) -> tuple[str, Any]:
    if is_whole(cv):
        return f"{repeats} x {cv} folds" if rows.time is None else f"{cv} forward folds", "drawn"
    if not is_splitter(cv):
        return "given pairs", "generator" if isinstance(cv, Iterator) else "pairs"
    has_generator = isinstance(getattr(cv, "random_state", None), np.random.RandomState)
    description = " ".join(without_addresses(repr(cv)).split())
    return description, "generator" if has_generator else "splitter"

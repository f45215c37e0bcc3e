"""Run every check on a table, quickly enough to do so whenever a study is made."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from scipy import sparse

from foldwise.data.folds import Folds, keep_apart
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table, column_names, take_rows, to_pandas
from foldwise.data.threads import limit_threads
from foldwise.leaks.columns import Column, Target, columns_of, index_levels
from foldwise.leaks.duplicates import check_duplicates
from foldwise.leaks.entities import check_entity, has_entity_name
from foldwise.leaks.finding import Finding
from foldwise.leaks.order import check_date, check_row_id, is_date, is_row_id
from foldwise.leaks.predictors import check_predictor

_MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS = 10_000, 5_000_000, 200
_WORTH_A_LOOK = 0.4
"""The correlation with the target below which a column of distinct numbers is no near copy."""


def scan(X: Table, rows: Rows, folds: Folds) -> list[Finding]:
    """`X` and `rows` must leave the holdout out. The most serious findings come first."""
    if getattr(X, "ndim", 2) > 2:
        X = X.reshape(len(X), -1)
    if not (sparse.issparse(X) or isinstance(X, np.ndarray)):
        X = to_pandas(X)
    with limit_threads(1, "blas"):
        return _Scan(X, rows, folds).findings()


class _Scan:
    """Single columns are judged on a sample of a large table, and orders on all of its rows."""

    def __init__(self, X: Table, rows: Rows, folds: Folds) -> None:
        self._X, self._rows, self._folds = X, rows, folds
        self._n_columns = len(column_names(X))
        most = int(np.clip(_MOST_CELLS // max(self._n_columns, 1), _FEWEST_ROWS, _MOST_ROWS))
        self._sample = np.arange(len(rows))
        if len(rows) > most and not sparse.issparse(X):
            self._sample = np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))
            X, rows = take_rows(X, self._sample), rows.take(self._sample)
        self._sampled, self._target = X, Target(rows)
        places = _worth_checking(X, self._target)
        self._places = dict(zip(columns_of(X, places), places.tolist(), strict=True))

    def findings(self) -> list[Finding]:
        leaks = {each.column: each for each in filter(None, map(self._predictor, self._places))}
        for each in self._in_the_structure():
            # An entity's name maps to its one target value, as a copy would.
            if (
                each.kind == "entity"
                or each.column not in leaks
                or leaks[each.column].kind != "copy"
            ):
                leaks[each.column] = each
        return sorted(leaks.values(), key=lambda each: each.kind != "copy")

    def _predictor(self, column: Column) -> Finding | None:
        """A category tells a model nothing about the test rows unless it is in both parts."""
        found = check_predictor(column, self._target, self._n_columns)
        is_of_use = found and (column.numbers is not None or self._spans_folds(self._whole(column)))
        return found if is_of_use else None

    def _in_the_structure(self) -> list[Finding]:
        """Forward folds leave only the leak of a row id, whereas groups may be the wrong ones."""
        whole, time, copies, entity = Target(self._rows), None, None, None
        ids = [self._whole(each) for each in self._places if is_row_id(each)]
        ids = [each for each in ids if len(each.sizes) == len(whole)]
        if self._folds.imply_time(self._rows):
            return []  # The order of the rows is their time, and so may an id be.
        if self._rows.time is None:
            dates = [each for each in self._places if is_date(each)]
            orders = [*map(self._whole, dates), *filter(is_date, index_levels(self._X))]
            timed = filter(None, (check_date(each, whole) for each in orders))
            time = max(timed, key=lambda each: each.strength, default=None)
            copies = check_duplicates(self._X, self._rows, [each.name for each in ids])
            others = [*(e for e in self._places if e not in dates), *index_levels(self._sampled)]
            # Copies, groups and neighbouring times share values, which would pass for entities.
            must_be_named = copies or time or self._rows.groups is not None
            entity = self._entity(filter(has_entity_name, others) if must_be_named else others)
        by_id = [] if entity or copies else [check_row_id(each, whole) for each in ids]
        return [each for each in (entity, time, copies, *by_id) if each]

    def _entity(self, columns: Iterable[Column]) -> Finding | None:
        """An entity's traits repeat with it, so only the likeliest column is named."""

        def unlikeliness(column: Column) -> tuple[bool, bool, int]:
            return not has_entity_name(column), column.numbers is not None, -len(column.sizes)

        sampled, others = len(self._sample) / len(self._rows), partial(columns_of, self._sampled)
        for column in sorted(columns, key=unlikeliness):
            if found := check_entity(column, self._target, others, sampled):
                return found if self._spans_folds(self._whole(column)) else None
        return None

    def _spans_folds(self, column: Column) -> bool:
        """The user's own folds may keep it apart already."""
        return not keep_apart(self._folds[:1], column.codes)

    def _whole(self, column: Column) -> Column:
        if len(self._sample) == len(self._rows):
            return column
        if column not in self._places:
            return next(e for e in index_levels(self._X) if e.expression == column.expression)
        return next(columns_of(self._X, np.array([self._places[column]])))


def _worth_checking(X: Table, target: Target) -> Array:
    """The positions of the columns that some check could find. Most numbers drop out here."""
    if sparse.issparse(X):
        return np.flatnonzero(_correlations(X.astype(float), target) > _WORTH_A_LOOK)
    frame = to_pandas(X)
    is_plain = np.array([isinstance(e, np.dtype) and e.kind in "biuf" for e in frame.dtypes], bool)
    values = frame.loc[:, is_plain].to_numpy(float)
    has_gaps = ~np.isfinite(values).all(axis=0)
    values = np.where(has_gaps, 0, values)
    ordered = np.sort(values, axis=0)
    n_values = 1 + np.count_nonzero(np.diff(ordered, axis=0), axis=0)
    is_high = 1.0 * (values > ordered[len(values) // 2])  # Unlike the values, this ignores scale.
    closeness = np.maximum(_correlations(values, target), _correlations(is_high, target))
    first = values[:20]
    may_be_ordered = (first % 1 == 0).all(axis=0) | (np.diff(first, axis=0) >= 0).all(axis=0)
    may_repeat = (n_values < 0.97 * len(values)) | may_be_ordered
    is_worth = ~is_plain
    is_worth[is_plain] = has_gaps | (may_repeat & (n_values >= 8)) | (closeness > _WORTH_A_LOOK)
    return np.flatnonzero(is_worth)


def _correlations(values: Table, target: Target) -> Array:
    """Each column's largest, with the target's ranks, its values or one of its classes."""
    targets = np.column_stack([target.scores, target.values - target.values.mean()])
    with np.errstate(all="ignore"):
        if sparse.issparse(values):
            sums = np.asarray(values.sum(axis=0)).ravel()
            squares = np.asarray(values.power(2).sum(axis=0)).ravel() - sums**2 / values.shape[0]
        else:
            values = values - values.mean(axis=0)
            squares = (values**2).sum(axis=0)
        products = np.abs(values.T @ targets) / np.linalg.norm(targets, axis=0)
        return np.nan_to_num(np.fmax.reduce(products, axis=1) / np.sqrt(squares), posinf=0)

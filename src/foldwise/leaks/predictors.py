"""Columns that give the target away: copies, near copies, and means of the target."""

import math

import numpy as np
from scipy.special import betaln, fdtr

from foldwise.data.rows import Array
from foldwise.data.setup import time_order
from foldwise.leaks.columns import Column, Target, correlation, mean_ranks, ranks
from foldwise.leaks.finding import Finding

_FEWEST_ROWS = 12
_COPY, _NEAR_COPY, _NEAR_COPY_IN_ITS_UNITS = 1 - 1e-5, 0.98, 0.95
"""As shares of the target's variance."""
_RECODED, _SEPARATED = 0.93, 0.985
"""As balanced accuracies: for a column with about one value per class, and for any other."""
_BY_CHANCE = 1e-5
_MOST_BINS = 50


def check_predictor(column: Column, target: Target, n_columns: int) -> Finding | None:
    """`n_columns` is the number of columns that could pass by chance."""
    if np.count_nonzero(column.codes >= 0) < _FEWEST_ROWS and not target.is_classes:
        return None
    if target.is_classes:
        found = _gives_the_class(column, target, n_columns)
    else:
        found = _gives_the_value(column, target)
    return found or _is_a_mean_of_the_target(column, target)


def _gives_the_value(column: Column, target: Target) -> Finding | None:
    known = column.codes >= 0
    if known.mean() < 0.5 or len(column.sizes) < 2:
        return None
    y, least = target.values[known], _NEAR_COPY
    if column.numbers is None:
        explained = _explained_by_values(column.codes[known], y)
        is_copy = explained > _COPY and len(column.sizes) == len(np.unique(y))
    else:
        x = column.numbers[known]
        y_ranks = target.scores if known.all() else ranks(y)
        by_rank = correlation(mean_ranks(column.sizes)[column.codes[known]], y_ranks) ** 2
        if by_rank < 0.8:  # One outlier that both have could otherwise pass for a copy.
            return None
        linear = max(correlation(*pair) ** 2 for pair in _scales(x, y))
        explained, is_copy = max(by_rank, linear), linear > _COPY and by_rank > _NEAR_COPY
        if np.mean((x - y) ** 2) < (1 - _NEAR_COPY_IN_ITS_UNITS) * y.var():
            least = _NEAR_COPY_IN_ITS_UNITS
    if is_copy:
        return _copy(column)
    if explained < max(least, 1 - _unexplained_by_the_past(target) / 2):
        return None
    evidence = f"Column {column.name!r} alone explains {min(explained, 0.999):.1%} of the target."
    return Finding("near copy", column.name, evidence, explained, column.expression)


def _scales(x: Array, y: Array) -> list[tuple[Array, Array]]:
    """Both as they are, and each on a log scale."""

    def logs(values: Array) -> list[Array]:
        return [np.log(values + shift) for shift in (0, 1) if values.min() + shift > 0]

    return [(x, y), *((each, y) for each in logs(x)), *((x, each) for each in logs(y))]


def _explained_by_values(codes: Array, y: Array) -> float:
    """Adjusted for the number of values, which would otherwise explain everything."""
    sizes = np.bincount(codes)
    if 2 * len(sizes) > len(y) or not y.var():
        return 0.0
    within = ((y - (np.bincount(codes, y) / sizes)[codes]) ** 2).sum() / (len(y) - len(sizes))
    return float(1 - within / y.var(ddof=1))


def _unexplained_by_the_past(target: Target) -> float:
    """In a series, the previous value is a fair feature, however well it predicts."""
    rows = target.rows
    if rows.time is None:
        return 1.0
    order = time_order(rows) if rows.groups is None else np.lexsort([rows.time, rows.groups])
    groups = np.zeros(len(order)) if rows.groups is None else rows.groups[order]
    follows = np.diff(groups) == 0
    y = target.values[order]
    return 1 - correlation(y[1:][follows], y[:-1][follows]) ** 2 if follows.any() else 1.0


def _gives_the_class(column: Column, target: Target, n_columns: int) -> Finding | None:
    counts = np.bincount(target.values)
    n_classes, n_rows, others = np.count_nonzero(counts), len(target), len(target) - counts.max()
    # The number of ways to pick the rows outside the most common class.
    log_ways = -math.log(n_rows + 1) - betaln(others + 1, n_rows - others + 1)
    if log_ways < math.log(n_columns / _BY_CHANCE):
        return None
    levels = _levels(column, target)
    cells = levels * len(counts) + target.values
    table = np.bincount(cells, minlength=(levels.max() + 1) * len(counts))
    table = table.reshape(-1, len(counts))[:, counts > 0]
    n_values = len(column.sizes) + (column.codes < 0).any()
    if np.count_nonzero(table) == n_classes and n_classes in (n_values, len(column.sizes)):
        return _copy(column)
    accuracy = _balanced_accuracy(table)
    if accuracy < (_RECODED if n_values <= n_classes + 1 else _SEPARATED):
        return None
    evidence = f"Column {column.name!r} alone gives the right class for {accuracy:.0%} of the rows."
    return Finding("near copy", column.name, evidence, accuracy, column.expression)


def _levels(column: Column, target: Target) -> Array:
    """Its values or, for many numbers, ranges that each class's quantiles mark. Missing is one."""
    if column.numbers is None or len(column.sizes) <= _MOST_BINS:
        return column.codes + 1
    codes, weights = column.codes + 1, 1 / np.bincount(target.values)[target.values]
    below = np.cumsum(np.bincount(codes, weights))
    bins = np.ceil(below * min(_MOST_BINS, len(target) // 8 + 2) / below[-1] - 1e-9).astype(int) + 1
    return np.where(codes == 0, 0, bins[codes])


def _balanced_accuracy(table: Array) -> float:
    """Of predicting each row from the other rows of its level. `table` is levels by classes."""
    counts = table.sum(axis=0)
    shares = table / counts
    largest = np.sort(shares, axis=1)[:, -2:]
    rival = np.where(shares == largest[:, 1:], largest[:, :1], largest[:, 1:])
    return float(((shares - 1 / counts > rival) * shares).sum(axis=0).mean())


def _is_a_mean_of_the_target(column: Column, target: Target) -> Finding | None:
    """The rows with each value then have that mean far more exactly than chance would allow."""
    known, n_values = column.codes >= 0, len(column.sizes)
    if column.numbers is None or (target.is_classes and target.values.max() > 1):
        return None
    if not max(_FEWEST_ROWS, 0.01 * known.sum()) <= n_values <= 0.8 * known.sum():
        return None
    codes, x, y = column.codes[known], column.numbers[known], target.values[known].astype(float)
    explained = correlation(x, y) ** 2
    means = (np.bincount(codes, y) / column.sizes)[codes]
    df = n_values - 2, len(y) - n_values
    off_the_line = (means.var() - explained * y.var()) / df[0]  # The F-test for lack of fit.
    ratio = max(off_the_line, 0) / ((y - means).var() / df[1] or np.inf)
    if explained < 0.03 or not 0 < ratio < 0.6 or fdtr(*df, ratio) > 1e-4:
        return None
    evidence = (
        f"Column {column.name!r} matches the mean target of the rows that share each of its "
        "values, more closely than chance allows."
    )
    return Finding("target mean", column.name, evidence, explained, column.expression)


def _copy(column: Column) -> Finding:
    evidence = f"Column {column.name!r} is a copy of the target, perhaps rescaled or renamed."
    return Finding("copy", column.name, evidence, 1.0, column.expression)

"""Whether rows that are neighbours by a date or a row id have similar targets."""

import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.data.rows import Array
from foldwise.leaks.columns import Column, Target, correlation, ranks
from foldwise.leaks.finding import Finding

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|key|index|unnamed)$|^id[\W_])|[a-z](Id|ID)$|^Unnamed: \d+$"
)
_DATE_WORDS = {"date", "datetime", "timestamp"}
_PERIOD_WORDS = {"time", "day", "week", "month", "year", "period", "step", "t"}
_BIRTH_WORDS = {"birth", "birthday", "birthdate", "born", "dob", "built"}
_SORTABLE_DATE = r"(19|20)\d\d([-/]\d\d\b|\d{4}T)"
_DATE = _SORTABLE_DATE + r"|\d\d?([-/. ])(\d\d?|[A-Za-z]{3})\3(\d\d){1,2}\b"
_FEWEST_VALUES, _FOLLOWS_TIME = 10, 0.5
_LEAST_EXPLAINED, _LEAST_Z = 0.05, 4.0


def has_id_name(name: Any) -> bool:
    return bool(_ID_NAME.search(str(name)))


def is_row_id(column: Column) -> bool:
    """Different in every row, and named like an id, counting the rows, or a code such as A17."""
    n_rows, numbers = len(column.codes), column.numbers
    if len(column.sizes) < n_rows or n_rows < _FEWEST_VALUES or is_date(column):
        return False
    if has_id_name(column.name):
        return True
    if numbers is None:
        first = column.values.iloc[:_FEWEST_VALUES]
        return all(isinstance(each, str) and len(each.split()) == 1 for each in first)
    counts_up = (np.diff(numbers) > 0).all() or np.ptp(numbers) < 2 * n_rows
    return bool(counts_up and (numbers % 1 == 0).all())


def is_date(column: Column) -> bool:
    """By its type or its name. A name such as `day` counts only if the rows are sorted by it."""
    values = column.values
    if values.dtype.kind == "M" or isinstance(values.dtype, pd.PeriodDtype):
        return True
    if column.words & _DATE_WORDS or (column.numbers is None and _starts_with(values, _DATE)):
        return True
    return bool(column.words & _PERIOD_WORDS) and bool((np.diff(column.codes) >= 0).all())


def check_date(column: Column, target: Target) -> Finding | None:
    if column.words & _BIRTH_WORDS or len(column.sizes) < _FEWEST_VALUES:
        return None
    codes = column.codes
    if column.values.dtype.kind == "O" and not isinstance(column.values.dtype, pd.PeriodDtype):
        codes, arguments = _order_of_written_dates(column)
        column = replace(column, expression=f"pd.to_datetime({column.expression}{arguments})")
    if explained := _explained_by_neighbours(codes, target):
        evidence = (
            f"Rows that are close in column {column.name!r} have similar targets "
            f"({explained:.0%} of the variance), so shuffled folds let a model see the future."
        )
        return Finding("time", column.name, evidence, explained, column.expression)
    return None


def check_row_id(column: Column, target: Target) -> Finding | None:
    codes, rows = column.codes, target.rows
    if rows.time is not None and abs(correlation(codes, ranks(rows.time))) > _FOLLOWS_TIME:
        return None
    if rows.groups is not None:  # The folds keep a group together, so one of its rows counts.
        codes = np.where(pd.Series(rows.groups).duplicated(), -1, codes)
    if explained := _explained_by_neighbours(codes, target):
        evidence = (
            f"Column {column.name!r} looks like a row id, and yet its order explains "
            f"{explained:.0%} of the target."
        )
        return Finding("row id", column.name, evidence, explained, column.expression)
    return None


def _order_of_written_dates(column: Column) -> tuple[Array, str]:
    """Each row's place in time, and the argument that makes pandas read the dates in that way."""
    if _starts_with(column.values, _SORTABLE_DATE):
        return column.codes, ""
    codes, texts = pd.factorize(column.values.map(str, na_action="ignore"))
    readings = []
    shows_day_first = texts.str.match(r"(?:1[3-9]|[23]\d)\D").any()
    for day_first in (True,) if shows_day_first else (False, True):
        with warnings.catch_warnings(action="ignore"):
            dates = pd.to_datetime(texts, dayfirst=day_first, errors="coerce", utc=True)
        if not dates.hasnans:
            # With days and months swapped, the dates come in clusters with long gaps between.
            longest_gap = np.diff(np.sort(dates.asi8)).max(initial=0)
            readings.append((longest_gap, day_first, pd.factorize(dates, sort=True)[0]))
    if not readings:  # Such files are usually in order of time.
        return codes, ", format=..."
    _, day_first, places = min(readings, key=lambda each: each[:2])
    return np.where(codes < 0, -1, places[codes]), ", dayfirst=True" * day_first


def _starts_with(values: pd.Series, pattern: str) -> bool:
    first = values.iloc[:_FEWEST_VALUES].dropna()
    return len(first) > 0 and all(re.match(pattern, str(each)) for each in first)


def _explained_by_neighbours(codes: Array, target: Target) -> float:
    """By the mean of a few rows on each side, or of many. It is 0 unless beyond chance."""
    # Ties are shuffled, since the rows of one date may be sorted by something else.
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(codes >= 0))
    scores = target.scores[shuffled[np.argsort(codes[shuffled], kind="stable")]]
    n_rows, best = len(scores), 0.0
    if n_rows < _FEWEST_VALUES:
        return 0.0
    sums, places = np.cumsum(np.vstack([0 * scores[:1], scores]), axis=0), np.arange(n_rows)
    for reach in {1, 4, 16, n_rows // 20 + 1}:
        low, high = np.maximum(places - reach, 0), np.minimum(places + reach + 1, n_rows)
        means = (sums[high] - sums[low] - scores) / (high - low - 1)[:, np.newaxis]
        best = max(best, correlation(scores, means))
    is_real = best * (n_rows / 2) ** 0.5 > _LEAST_Z  # Each pair of neighbours counts twice.
    return best**2 if is_real and best**2 >= _LEAST_EXPLAINED else 0.0

"""A patient, a customer or another entity whose rows repeat and share their target.

An ordinary category, such as a town, also has rows that are alike. It differs in having few values
with many rows each, which new rows will have too. Where that is unclear, the column's name decides.
"""

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np

from foldwise.data.rows import Array
from foldwise.leaks.columns import Column, Target, correlation
from foldwise.leaks.finding import Finding
from foldwise.leaks.order import has_id_name

_ENTITIES = """account animal batch case client customer device donor employee entity group
household individual member participant patient person player respondent session speaker student
subject user"""
_CATEGORIES = """area brand category channel city class country county department district item
location neighborhood neighbourhood postcode product province region segment shop sku state store
town type village zip zipcode zone"""
_ENTITY_WORDS, _CATEGORY_WORDS = set(_ENTITIES.split()), set(_CATEGORIES.split())
_NUMBERING_WORDS = {"code", "name", "no", "nr", "num", "number", "ref"}
_FEWEST_VALUES, _FEWEST_UNNAMED = 8, 25
_LEAST_SHARE, _LEAST_Z, _SLOPE_Z = 0.2, 3.5, 2.0
_MOST_COLUMNS_COMPARED = 60


def has_entity_name(column: Column) -> bool:
    """Such as `patient` or `patient_no`, but not `patient_age`, `age_group` or `town_id`."""
    words = column.words - _NUMBERING_WORDS
    is_named = has_id_name(column.name) or (bool(words) and words <= _ENTITY_WORDS)
    return is_named and not column.words & _CATEGORY_WORDS


def check_entity(
    column: Column, target: Target, others: Callable[[], Iterable[Column]], sampled: float = 1.0
) -> Finding | None:
    """`sampled` is the share of the table's rows that these are. `others` gives all its columns."""
    sizes, n_rows = column.sizes, len(target)
    if np.count_nonzero(sizes > 1) < _FEWEST_VALUES or column.words & _CATEGORY_WORDS:
        return None
    repeated = sizes[sizes > 1].sum() / n_rows
    typical_size = 1 + (sizes @ (sizes - 1)) / sizes.sum() / sampled
    is_named = has_entity_name(column)
    has_many_values = n_rows / sampled / typical_size >= _FEWEST_UNNAMED
    if repeated < _LEAST_SHARE * sampled or not (is_named or has_many_values):
        return None
    alike = _likeness(column, target, beyond_trend=column.numbers is not None and not is_named)
    # Neighbours share a measurement such as a longitude, and new rows will have neighbours too.
    is_measured = column.numbers is not None and bool(np.any(column.numbers % 1 > 0))
    if is_measured and not is_named and alike < 0.8:
        return None
    if not (
        (alike >= 0.1 and is_named)
        or (alike >= 0.5 and typical_size <= 12)
        or (alike >= 0.8 and typical_size <= 50)
        or (alike >= 0.2 and typical_size <= 25 and _count_traits(column, others()) >= 2)
    ):
        return None
    evidence = (
        f"Each value of column {column.name!r} has about {typical_size:,.0f} rows, and they have "
        f"similar targets ({alike:.0%} of the variance), so a model can recognise them."
    )
    return Finding("entity", column.name, evidence, alike, column.expression)


def _likeness(column: Column, target: Target, beyond_trend: bool) -> float:
    """The correlation between rows with the same value. It is 0 unless beyond chance.

    Rows with the same measurement are alike too, but no more than those with the next value.
    """
    known, sizes = column.codes >= 0, column.sizes
    codes, scores, repeats = column.codes[known], target.scores[known], sizes > 1
    sums = np.column_stack([np.bincount(codes, each) for each in scores.T])
    squares = np.bincount(codes, (scores**2).sum(axis=1))
    n_rows = sizes[repeats].sum()
    by_value = ((sums**2).sum(axis=1) - squares)[repeats] / (sizes[repeats] - 1)
    # Measured against these rows' own variance, since they may all have extreme targets.
    variance = squares[repeats].sum() / n_rows or 1.0
    error = variance * np.sqrt(2 * np.sum(sizes[repeats] / (sizes[repeats] - 1)))
    if beyond_trend:
        means = sums / sizes[:, np.newaxis]
        padded = np.pad(means, [(1, 1), (0, 0)], "reflect")
        trend = (sums * (padded[:-2] + padded[2:]) / 2).sum(axis=1)[repeats]
        by_value -= trend if trend.sum() > 0 else 0
        if _has_slope(means):
            # A rare class gathers at one end of a measurement, where a few of its rows share a
            # value by chance. This standard error lets the variance differ by value (White 1980).
            error = max(error, np.linalg.norm(by_value - sizes[repeats] * by_value.sum() / n_rows))
    alike = by_value.sum()
    return float(min(1.0, alike / n_rows / variance)) if alike > _LEAST_Z * error else 0.0


def _has_slope(means: Array) -> bool:
    """Whether the mean target rises or falls along the sorted values. Along an id it does not."""
    places = np.arange(len(means))
    strongest = max(abs(correlation(places, each)) for each in means.T)
    return strongest * len(means) ** 0.5 > _SLOPE_Z


def _count_traits(column: Column, others: Iterable[Column]) -> int:
    """The other columns that stay the same within each value, as a person's sex and age do."""
    known = np.flatnonzero(column.codes >= 0)
    first = known[np.unique(column.codes[known], return_index=True)[1]][column.codes[known]]
    later, first = known[first != known], first[first != known]

    def is_trait(codes: Array) -> bool:
        by_chance = np.sum((np.bincount(codes + 1) / len(codes)) ** 2)
        return bool(by_chance < 0.7 and np.mean(codes[later] == codes[first]) > 0.98)

    compared = islice((each for each in others if each.name != column.name), _MOST_COLUMNS_COMPARED)
    return sum(is_trait(each.codes) for each in compared)

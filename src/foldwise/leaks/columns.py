"""A table's columns and its target, in the form that the checks need."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table, column_names, to_pandas

_MOST_CLASSES = 10
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*")


class Target:
    def __init__(self, rows: Rows) -> None:
        self.rows, self.values, self.is_classes = rows, rows.target, rows.classes is not None

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def scores(self) -> Array:
        """Ranks, or a 0/1 column for each common class; centred, with a total variance of 1."""
        if self.is_classes:
            common = np.argsort(-np.bincount(self.values), kind="stable")[:_MOST_CLASSES]
            scores = 1.0 * (self.values[:, np.newaxis] == common)
        else:
            scores = ranks(self.values)[:, np.newaxis]
        scores -= scores.mean(axis=0)
        return scores / (np.sqrt((scores**2).sum() / len(scores)) or 1.0)


@dataclass(frozen=True, eq=False)
class Column:
    name: Any
    values: pd.Series
    expression: str

    @cached_property
    def words(self) -> set[str]:
        """Those of its name, in lower case: `patientID` and `patient_id` give the same."""
        return {word.lower() for word in _WORD.findall(str(self.name))}

    @cached_property
    def numbers(self) -> Array | None:
        """Floats with NaN where a value is missing. None unless it holds numbers."""
        values = self.values.infer_objects() if self.values.dtype == object else self.values
        if values.dtype.kind not in "biuf":
            return None
        numbers = values.to_numpy(float, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    @cached_property
    def codes(self) -> Array:
        """Each value's place among the sorted values; -1 where it is missing."""
        try:
            return pd.factorize(self.values if self.numbers is None else self.numbers, sort=True)[0]
        except (TypeError, NotImplementedError):  # Lists can be neither hashed nor sorted.
            return pd.factorize(np.array(list(map(repr, self.values)), object), sort=True)[0]

    @cached_property
    def sizes(self) -> Array:
        """The number of rows with each value."""
        return np.bincount(self.codes[self.codes >= 0])

    def take(self, positions: Array | slice) -> "Column":
        return Column(self.name, self.values.iloc[positions], self.expression)


def columns_of(X: Table, positions: Array | None = None) -> Iterator[Column]:
    """The columns at these positions, or all of them. A sparse table gives them one at a time."""
    names, has_names = column_names(X), hasattr(X, "columns")
    chosen = np.arange(len(names)) if positions is None else positions
    frame = None if sparse.issparse(X) else to_pandas(X)
    for place in chosen.tolist():
        values = to_pandas(X[:, [place]])[0] if frame is None else frame.iloc[:, place]
        yield Column(
            names[place], values, f"X[{names[place]!r}]" if has_names else f"X[:, {place}]"
        )


def index_levels(X: Table) -> Iterator[Column]:
    """Those that have a name or hold dates. No model sees them, but they show the structure."""
    index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(0)
    for place, name in enumerate(index.names):
        level = index.get_level_values(place)
        if name is not None or isinstance(level, pd.DatetimeIndex | pd.PeriodIndex):
            expression = f"X.index.get_level_values({place})" if index.nlevels > 1 else "X.index"
            yield Column("the index" if name is None else name, pd.Series(level), expression)


def ranks(values: Array) -> Array:
    """Equal values get their mean rank."""
    _, places, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return mean_ranks(sizes)[places]


def mean_ranks(sizes: Array) -> Array:
    """For sorted values that occur so many times each."""
    return np.cumsum(sizes) - (sizes - 1) / 2


def correlation(a: Array, b: Array) -> float:
    a, b = (each - each.sum() / each.size for each in (a.ravel(), b.ravel()))
    a, b = (each / (np.abs(each).max() or 1.0) for each in (a, b))  # So that squares stay finite.
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) or np.inf))

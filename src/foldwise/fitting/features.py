"""The table that a candidate sees, and the check that it is made row by row."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.errors import FoldwiseError, listing
from foldwise.data.rows import Array
from foldwise.data.table import Table, as_table, column_names, take_columns, take_rows, to_pandas

Features = list[Any] | Callable[[Table], Table] | None
_MOST_ROWS_CHECKED = 2000
_REMEDY = (
    "It must work row by row. Whatever uses other rows or the target (means, ranks, shifts, "
    "dummies, category codes) belongs in a pipeline, where it is fitted within each fold."
)


def apply_features(features: Features, X: Table) -> Table:
    if features is None:
        return X
    if not callable(features):
        return take_columns(X, features)
    try:
        result = features(copy.deepcopy(X))  # It may write into its input.
    except Exception as error:
        raise FoldwiseError(
            f"The features function raised {type(error).__name__} on a table of "
            f"{X.shape[0]:,} rows: {error}"
        ) from error
    table = as_table(result, "What the features function returns")
    if table.shape[0] != X.shape[0]:
        raise FoldwiseError(
            f"The features function turned {X.shape[0]:,} rows into {table.shape[0]:,}. It must "
            "return every row, in order; to train on fewer, use fit_rows."
        )
    return table


@dataclass(frozen=True)
class Without:
    """A features function that leaves some columns out of what another gives."""

    features: Features
    columns: tuple[Any, ...]

    def __call__(self, X: Table) -> Table:
        table = apply_features(self.features, X)
        return take_columns(table, [c for c in column_names(table) if c not in self.columns])


def check_row_by_row(features: Features, X: Table, table: Table) -> None:
    """Refuse a function whose result for a row depends on which other rows it is given."""
    if not callable(features):
        return
    for positions in _samples(X):
        try:
            with warnings.catch_warnings(action="ignore"):
                alone = apply_features(features, take_rows(X, positions))
        except FoldwiseError as error:
            raise FoldwiseError(f"{str(error).rstrip('.')}. {_REMEDY}") from error.__cause__
        among_all = take_rows(table, positions)
        if column_names(alone) != column_names(among_all):
            raise FoldwiseError(
                f"The features function gives other columns for other rows. {_REMEDY}"
            )
        if changed := _differing_columns(alone, among_all):
            raise FoldwiseError(
                f"The features function changes the rows' order, or gives a row other values "
                f"among other rows (in column {listing(changed, 5)}). {_REMEDY}"
            )


def _samples(X: Table) -> list[Array]:
    """Half the rows, shuffled; a pair of them; and rows with missing values, to show filling."""
    n_rows = X.shape[0]
    shuffled = np.random.default_rng(0).permutation(n_rows)[
        : min(_MOST_ROWS_CHECKED, (n_rows + 1) // 2)
    ]
    samples = [shuffled, shuffled[:2]]
    if not sparse.issparse(X):
        missing = to_pandas(X).isna().to_numpy()
        incomplete = np.unique(missing.argmax(axis=0)[missing.any(axis=0)])
        if len(incomplete):
            samples.append(np.union1d(incomplete, shuffled[:2])[::-1].copy())
    return samples


def _differing_columns(first: Table, second: Table) -> list[object]:
    if sparse.issparse(first) and sparse.issparse(second):
        excess = abs(first.astype(float) - second) - 1e-5 * abs(second.astype(float))
        return np.unique((excess > 0).nonzero()[1]).tolist()
    one, other = (to_pandas(table).reset_index(drop=True) for table in (first, second))
    if one.equals(other):
        return []
    pairs = zip(one.items(), other.items(), strict=True)
    return [name for (name, left), (_, right) in pairs if not _same_values(left, right)]


def _same_values(left: pd.Series, right: pd.Series) -> bool:
    if left.equals(right):
        return True
    if not np.array_equal(left.isna(), right.isna()):
        return False
    left, right = left.dropna(), right.dropna()
    if left.dtype.kind != "f" or right.dtype.kind != "f":
        return all(map(np.array_equal, left, right))
    # A matrix product rounds a little differently for another number of rows.
    values = right.to_numpy(float)
    precision = 1e-5 if left.dtype.itemsize < 8 else 1e-11
    size = np.abs(values[np.isfinite(values)]).max(initial=0)
    return np.allclose(left.to_numpy(float), values, rtol=0, atol=precision * size)

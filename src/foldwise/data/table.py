"""The user's features, whatever kind of table holds them."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.errors import FoldwiseError, unknown
from foldwise.data.rows import Array

Table = Any
"""A pandas or other eager data frame, a NumPy array or a SciPy CSR or CSC matrix."""


def as_table(X: Any, name: str = "X") -> Table:
    """Check that `X` has rows that can be picked by position."""
    if sparse.issparse(X):
        return X if X.format in ("csr", "csc") else X.tocsr()
    if isinstance(X, pd.DataFrame | pd.Series):
        return X
    wrapped = nw.from_native(X, pass_through=True)
    if isinstance(wrapped, nw.LazyFrame):
        raise FoldwiseError(f"{name} is a lazy frame. Call .collect() on it first.")
    if isinstance(wrapped, nw.DataFrame):
        return X
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise FoldwiseError(f"The rows of {name} differ in length; make it a table.") from error
    if array.ndim == 0:
        raise FoldwiseError(
            f"{name} is a {type(X).__name__}. Give a pandas or polars frame, a NumPy array or "
            "a SciPy sparse matrix."
        )
    # A list that mixes text and numbers would have its numbers turned to text.
    return np.asarray(X, dtype=object) if array.dtype.kind == "U" and array is not X else array


def take_rows(X: Table, positions: Array) -> Table:
    """Those rows, as a new table that a model may overwrite without harm."""
    if isinstance(X, pd.DataFrame | pd.Series):
        return X.take(positions)
    if isinstance(X, np.ndarray) or sparse.issparse(X):
        return X[positions]
    return nw.from_native(X, eager_only=True)[positions].to_native()


def column_names(X: Table) -> list[Any]:
    """The names of the columns, or their positions where they have none."""
    if isinstance(X, pd.DataFrame):
        return list(X.columns)
    if isinstance(X, np.ndarray | pd.Series) or sparse.issparse(X):
        return list(range(X.shape[1] if X.ndim > 1 else 1))
    return nw.from_native(X, eager_only=True).columns


def take_columns(X: Table, columns: Sequence[Any]) -> Table:
    """Those columns, named as `column_names` names them."""
    names = column_names(X)
    known = set(names)
    for column in columns:
        if column not in known:
            raise unknown("column", column, names)
    if isinstance(X, pd.DataFrame):
        return X.loc[:, list(columns)]
    if isinstance(X, np.ndarray | pd.Series) or sparse.issparse(X):
        return X[:, list(columns)] if X.ndim > 1 else X
    return nw.from_native(X, eager_only=True).select(list(columns)).to_native()


def with_column_reversed(X: Table, column: Any) -> Table:
    """A table of the same kind in which that column's values belong to other rows."""
    if isinstance(X, pd.Series) or getattr(X, "ndim", 2) == 1:
        return X[::-1]
    if sparse.issparse(X):
        return type(X)(with_column_reversed(X.toarray(), column))
    if isinstance(X, np.ndarray):
        changed = X.reshape(len(X), -1).copy()
        changed[:, column] = changed[::-1, column].copy()
        return changed.reshape(X.shape)
    if isinstance(X, pd.DataFrame):
        changed = X.copy()
        changed[column] = X[column].iloc[::-1].set_axis(X.index)
        return changed
    frame = nw.from_native(X, eager_only=True)
    return frame.with_columns(frame[column][::-1]).to_native()


def to_pandas(X: Table) -> pd.DataFrame:
    """A dense pandas frame of the same values, for looking at them and not for fitting."""
    if isinstance(X, pd.DataFrame | pd.Series):
        return pd.DataFrame(X)
    if sparse.issparse(X):
        return pd.DataFrame(X.toarray())
    if isinstance(X, np.ndarray):
        if X.dtype.names:  # Each record is one value.
            return pd.Series(X.tolist()).to_frame()
        return pd.DataFrame(X.reshape(len(X), -1)).infer_objects()
    frame = nw.from_native(X, eager_only=True)
    return pd.DataFrame({name: _values_of(frame[name]) for name in frame.columns})


def _values_of(column: "nw.Series[Any]") -> Any:
    has_no_array = column.dtype.is_nested() or column.dtype == nw.Int128
    return pd.Series(column.to_list()) if has_no_array else column.to_numpy()

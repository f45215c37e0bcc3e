"""Check the arguments that have one value per row."""

import math
import numbers
from typing import Any

import numpy as np
import pandas as pd

from foldwise.data.errors import FoldwiseError, listing
from foldwise.data.messages import message
from foldwise.data.rows import Array


def index_of(*tables: Any) -> pd.Index | None:
    """The index of the first of these that has one."""
    return next((t.index for t in tables if isinstance(t, pd.DataFrame | pd.Series)), None)


class RowArguments:
    """Reads values that must line up, by position, with the rows of `X`."""

    def __init__(self, n_rows: int, index: pd.Index | None) -> None:
        self._n_rows = n_rows
        self._index = index

    def series(self, values: Any, name: str) -> pd.Series:
        """One value per row, none missing."""
        self.check_order(values, name)
        series = _as_series(values, name)
        if len(series) != self._n_rows:
            raise FoldwiseError(
                f"The lengths differ: {name} has {len(series):,} values and X has "
                f"{self._n_rows:,} rows. Give one value for each row of X, holdout included."
            )
        _refuse(series.isna().to_numpy(), f"{name} is missing (NaN or None)")
        return series

    def numbers(self, values: Any, name: str) -> Array:
        series = self.series(values, name)
        if isinstance(series.dtype, pd.CategoricalDtype):
            series = pd.Series(series.to_numpy())
        if not is_numeric(series):
            raise FoldwiseError(
                message(
                    "{name} must hold numbers, and it holds {values}. {convert_to_numbers}.",
                    name=name,
                    values=listing(series.unique()[:3]),
                )
            )
        floats = series.to_numpy(dtype=np.float64, copy=True)
        _refuse(np.isinf(floats), f"{name} is infinite")
        return floats

    def mask(self, values: Any, name: str) -> Array:
        series = self.series(values, f"the {name} mask")
        if not pd.api.types.is_bool_dtype(series):
            raise FoldwiseError(
                f"The {name} mask must be boolean, True or False for each row of X, and it "
                f"holds {series.dtype}. Use a comparison, or .astype(bool)."
            )
        return series.to_numpy(dtype=bool, copy=True)

    def weights(self, values: Any) -> Array:
        weights = self.numbers(values, message("{sample_weight}"))
        _refuse(weights < 0, message("{sample_weight} is negative"))
        if not weights.any():
            raise FoldwiseError(
                message("Every {sample_weight} is zero. Give some rows a positive weight.")
            )
        return weights

    def groups(self, values: Any) -> Array:
        return pd.factorize(self.series(values, "groups"))[0]

    def time(self, values: Any) -> Array:
        series = self.series(values, "time")
        kind = pd.api.types.infer_dtype(series)
        if kind == "period":
            return series.dt.to_timestamp().to_numpy()
        if kind in ("datetime64", "datetime", "date"):
            return pd.to_datetime(series, utc=True).dt.tz_localize(None).to_numpy(copy=True)
        if kind in ("timedelta64", "timedelta"):
            return series.dt.total_seconds().to_numpy()
        if kind == "integer":
            # Floats would merge neighbouring nanosecond stamps.
            return series.to_numpy(dtype=np.int64, copy=True)
        if is_numeric(series):
            return self.numbers(series.to_numpy(), "time")
        raise FoldwiseError(
            f"time must hold dates or numbers, and it holds text such as {series.iloc[0]!r}, "
            "which would sort by its letters. Convert it with pandas.to_datetime(..., format=...)."
        )

    def check_order(self, values: Any, name: str) -> None:
        index, other = self._index, index_of(values)
        if index is None or other is None or len(other) != len(index) or other.equals(index):
            return
        if index.nlevels == other.nlevels and other.isin(index).all() and index.isin(other).all():
            raise FoldwiseError(
                f"{name} has the index labels of X in another order, and rows match by position. "
                "Reorder it with .loc or, if the positions are right, use .to_numpy()."
            )


def is_whole(value: Any) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def is_finite_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)


def is_numeric(series: pd.Series) -> bool:
    numeric = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")
    return pd.api.types.infer_dtype(series) in numeric


def _as_series(values: Any, name: str) -> pd.Series:
    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(values).reset_index(drop=True).infer_objects()
    # NumPy would turn a list's NaN among text into the text "nan".
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim == 0:
        raise FoldwiseError(
            f"{name} is {values!r}, and it must hold a value for each row. For a column of a "
            "table, give table[column]."
        )
    if array.size != len(array):
        raise FoldwiseError(f"{name} has the shape {array.shape}. Give a single column.")
    return pd.Series(array.reshape(-1)).infer_objects()


def _refuse(bad: Array, problem: str) -> None:
    if bad.any():
        raise FoldwiseError(
            message(
                "{problem} in {count:,} of {total:,} rows, first at position {first}. Drop those "
                "rows, or correct them.",
                problem=problem,
                count=bad.sum(),
                total=len(bad),
                first=bad.argmax(),
            )
        )

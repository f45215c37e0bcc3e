"""Converting a table, once, to the array that a model would convert it to in every fit."""

import hashlib
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.rows import Array
from foldwise.data.table import Table, take_rows, to_pandas

# Some libraries refuse these in a column's name. An array would hide that until the final fit.
_REFUSED_IN_NAMES = re.compile(r'[\[\]<>:,"{}]')
_LARGEST_EXACT = 2**53


@dataclass(frozen=True)
class Conversion:
    """How a model would turn a table of plain numbers into an array anyway."""

    dtype: type[np.floating]
    drops_columns_below: float = 0
    """On fewer rows than this, the model ignores constant columns and later copies of a column."""
    keeps_layout: bool = False
    """Whether the model works in the frame's own precision and memory order, and rounds by them."""

    def apply(self, X: Table) -> Table:
        """The array, or `X` itself where the array might give other predictions."""
        if sparse.issparse(X) or len(X.shape) != 2:
            return X
        if self.keeps_layout:
            is_plain = isinstance(X, pd.DataFrame) and _is_plain_numbers(X)
            if not is_plain or np.result_type(*set(X.dtypes)) in (np.float16, np.float32):
                return X
            return take_rows(X, np.arange(len(X))).to_numpy(self.dtype)
        if isinstance(X, np.ndarray):
            # A float64 model may read an array of integers as float32, unlike a frame of them.
            kinds = "f" if self.dtype is np.float64 else "biuf"
            if type(X) is not np.ndarray or X.dtype.kind not in kinds or _has_huge_integers(X):
                return X
            array = X if self.dtype is np.float64 else X.astype(self.dtype, copy=False)
        elif _is_plain_numbers(frame := X if isinstance(X, pd.DataFrame) else to_pandas(X)):
            array = frame.to_numpy(self.dtype)
        else:
            return X
        drops_columns = len(array) < self.drops_columns_below
        return np.ascontiguousarray(_distinct(array) if drops_columns else array)

    def arrange(self, rows: Table, table: Table) -> Table:
        """Rows taken from `table`, in its memory order if that matters."""
        is_by_column = self.keeps_layout and isinstance(table, np.ndarray) and np.isfortran(table)
        return np.asfortranarray(rows) if is_by_column else rows


LINEAR = Conversion(np.float64, keeps_layout=True)


def _is_plain_numbers(frame: pd.DataFrame) -> bool:
    kinds = {dtype.kind if isinstance(dtype, np.dtype) else "?" for dtype in set(frame.dtypes)}
    names = frame.columns
    is_named_well = names.inferred_type == "integer" or (
        names.inferred_type == "string"
        and not _REFUSED_IN_NAMES.search("".join(names))
        and names.str.replace(" ", "_").is_unique  # Some libraries read names this way.
    )
    if not (kinds <= set("biuf") and names.is_unique and is_named_well and frame.size):
        return False
    return not any(
        _has_huge_integers(frame.select_dtypes(kind).to_numpy()) for kind in ("i8", "u8")
    )


def _has_huge_integers(array: Array) -> bool:
    """Whether there are integers that two routes to float32 could round differently."""
    is_whole = array.dtype.kind in "iu" and array.size > 0
    return is_whole and max(-int(array.min()), int(array.max())) > _LARGEST_EXACT


def _distinct(array: Array) -> Array:
    firsts: dict[bytes, int] = {}
    for at, column in enumerate(np.asfortranarray(array).T):
        if not (np.isfinite(column[0]) and (column == column[0]).all()):
            firsts.setdefault(hashlib.sha256(column).digest(), at)
    return array[:, list(firsts.values())] if 0 < len(firsts) < array.shape[1] else array

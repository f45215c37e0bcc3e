"""Hashes that a study stores. Unlike keys, they do not depend on the versions of libraries."""

import hashlib
import json
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.rows import Array
from foldwise.data.table import Table, to_pandas

ALL_COLUMNS = "all columns"
_MOST_COLUMNS = 10_000


def digest_of(*arrays: Array) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]


def digest_of_json(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def column_digests(table: Table) -> dict[str, str]:
    """A hash of each column's values. A sparse or very wide table has one, for `ALL_COLUMNS`."""
    if sparse.issparse(table):
        matrix = table.tocsr().sorted_indices()
        parts = matrix.data, matrix.indices, matrix.indptr
        return {ALL_COLUMNS: digest_of(*(part.astype(np.float64) for part in parts))}
    frame = to_pandas(table)
    if frame.shape[1] > _MOST_COLUMNS:
        numbers = frame.select_dtypes(["number", "bool"]).to_numpy(np.float64, na_value=np.nan)
        others = (
            _values(each) for _, each in frame.select_dtypes(exclude=["number", "bool"]).items()
        )
        return {ALL_COLUMNS: digest_of(numbers, *others)}
    digests: dict[str, str] = {}
    for name, column in frame.items():
        digests[str(name)] = digests.get(str(name), "") + digest_of(_values(column))[:16]
    return digests


def _values(column: pd.Series) -> Array:
    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(dtype=np.float64, na_value=np.nan)
        return np.where(np.isnan(numbers), np.nan, numbers)  # NaN has many bit patterns.
    return pd.util.hash_pandas_object(column, index=False, categorize=False).to_numpy()

"""Tables and arrays by their values, whatever their layout in memory."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.rows import Array

ATOMS = frozenset({type(None), bool, int, float, complex, str, type(Ellipsis)})
"""Types whose `repr` says all about a value."""
_CHUNK = 1 << 17
"""The most values copied at a time."""

Digest = Callable[[object], str]


def is_table(value: object) -> bool:
    return (
        isinstance(value, np.ndarray | np.generic | pd.DataFrame | pd.Series | pd.Index)
        or sparse.issparse(value)
        or nw.dependencies.is_polars_dataframe(value)
        or nw.dependencies.is_polars_series(value)
        or nw.dependencies.is_pyarrow_table(value)
    )


def table_parts(table: Any, digest: Digest) -> Iterator[object]:
    """The names, types and values of a table, without a pandas index.

    `digest` hashes the Python objects that a table may hold.
    """
    if isinstance(table, np.ndarray | np.generic):
        yield _array(np.asarray(table), digest)
        if isinstance(table, np.ma.MaskedArray):
            yield _array(np.ma.getmaskarray(table), digest)
    elif isinstance(table, pd.DataFrame):
        yield from (table.shape, table.columns, *_frame(table, digest))
    elif isinstance(table, pd.Series | pd.Index):
        yield list(table.names) if isinstance(table, pd.Index) else table.name
        yield from _column(table, digest)
    elif sparse.issparse(table):
        yield from _sparse(table, digest)
    else:
        yield from _columnar(table, digest)


def _array(values: Array, digest: Digest) -> str:
    if values.dtype.names:
        # Field by field, because the padding between fields is arbitrary.
        return repr([(name, _array(values[name], digest)) for name in values.dtype.names])
    total = hashlib.sha256(f"{values.dtype}{values.shape}".encode())
    values = np.atleast_1d(values)
    rows = max(1, _CHUNK * len(values) // max(1, values.size))
    for start in range(0, len(values), rows):
        chunk = values[start : start + rows].ravel()
        if chunk.dtype.kind == "i" and chunk.size and 0 <= np.bitwise_or.reduce(chunk) < 256:
            chunk = chunk.astype(np.uint8)  # Flags and counts are common, and hash faster so.
        total.update(chunk.dtype.str.encode())
        total.update(_bytes(chunk, digest))
    return total.hexdigest()


def _bytes(chunk: Array, digest: Digest) -> Any:
    if chunk.dtype.kind in "OT":
        items = chunk.tolist()
        plain = ATOMS.issuperset(map(type, items))
        return repr(items if plain else ("objects", list(map(digest, items)))).encode()
    if chunk.dtype.kind == "f" and (missing := np.isnan(chunk)).any():
        # NaN has many bit patterns.
        chunk = np.where(missing, np.nan, chunk)
    return chunk.view(np.uint8)


def _frame(frame: pd.DataFrame, digest: Digest) -> Iterator[object]:
    """Columns of one NumPy type go together: taking hundreds one by one would cost the most."""
    alike: dict[object, list[int]] = {}
    for position, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            alike.setdefault(dtype, []).append(position)
        else:
            yield from (position, *_column(frame.iloc[:, position], digest))
    width = max(1, 16 * _CHUNK // max(1, len(frame)))
    for positions in alike.values():
        yield positions
        for start in range(0, len(positions), width):
            yield _array(frame.iloc[:, positions[start : start + width]].to_numpy().T, digest)


def _column(column: Any, digest: Digest) -> Iterator[object]:
    dtype = column.dtype
    yield str(dtype)
    if isinstance(dtype, pd.CategoricalDtype):
        yield from (dtype.ordered, dtype.categories, _array(column.array.codes, digest))
    elif isinstance(dtype, np.dtype):
        yield _array(column.to_numpy(), digest)
    else:
        missing = np.asarray(column.isna())
        present = column.array[~missing] if missing.any() else column.array
        kind = dtype.base if isinstance(dtype, pd.DatetimeTZDtype) else None
        yield from (_array(missing, digest), _array(np.asarray(present, dtype=kind), digest))


def _sparse(matrix: Any, digest: Digest) -> Iterator[object]:
    """Stored zeros count, since XGBoost takes only the absent ones for missing."""
    matrix = matrix if matrix.format in ("csr", "csc") else matrix.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    yield from (tuple(map(int, matrix.shape)), _array(matrix.data, digest))
    for positions in (matrix.indptr, matrix.indices):
        for start in range(0, len(positions), _CHUNK):
            yield _array(positions[start : start + _CHUNK].astype(np.int64), digest)


def _columnar(table: Any, digest: Digest) -> Iterator[object]:
    wrapped = nw.from_native(table, eager_only=True, allow_series=True)
    for column in [wrapped] if isinstance(wrapped, nw.Series) else wrapped.iter_columns():
        native = column.to_native()
        yield from (column.name, str(native.dtype if hasattr(native, "dtype") else native.type))
        if column.null_count():
            yield _array(column.is_null().to_numpy(), digest)
            column = column.drop_nulls()
        yield column.to_list() if column.dtype.is_nested() else _array(column.to_numpy(), digest)

"""Recognise a fold's rows after a scorer has reordered them or picked some."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.rows import Array
from foldwise.data.table import Table, as_table, column_names, to_pandas


def find_rows(asked: Table, known: Table, responses: Array) -> Array | None:
    """The position in `known` of each row of `asked`, or None if some row cannot be placed.

    `responses` has one entry per known row. Identical rows may stand in for each other only if
    their responses agree.
    """
    if _is_unchanged(asked, known):
        return np.arange(len(responses))
    asked = as_table(asked)
    if _has_names(asked) and column_names(asked) != column_names(known):
        return None
    asked_keys, known_keys = _row_keys(asked), _row_keys(known)
    by_index = _find_by_index(asked, known)
    if by_index is not None and asked_keys == [known_keys[place] for place in by_index]:
        return by_index
    places: dict[Hashable, int | None] = {}
    for place, key in enumerate(known_keys):
        first = places.setdefault(key, place)
        if first not in (None, place) and not np.allclose(responses[first], responses[place]):
            places[key] = None
    found = [places.get(key) for key in asked_keys]
    return None if None in found else np.array(found, dtype=np.intp)


def _is_unchanged(asked: Table, known: Table) -> bool:
    """A quick test for the usual case."""
    if type(asked) is not type(known) or asked.shape != known.shape:
        return False
    if sparse.issparse(known):
        return bool((asked != known).nnz == 0)
    if isinstance(known, np.ndarray):
        return asked.dtype == known.dtype and asked.tobytes() == known.tobytes()
    return bool(known.equals(asked))


def _has_names(X: Table) -> bool:
    return not (isinstance(X, np.ndarray) or sparse.issparse(X))


def _find_by_index(asked: Table, known: Table) -> Array | None:
    are_pandas = all(isinstance(X, pd.DataFrame | pd.Series) for X in (asked, known))
    if not are_pandas or not known.index.is_unique:
        return None
    places = known.index.get_indexer(asked.index)
    return places if (places >= 0).all() else None


def _row_keys(X: Table) -> list[Hashable]:
    """One key per row, which is equal for rows that hold equal values."""
    if sparse.issparse(X):
        rows = X.tolil()
        return [(*columns, *values) for columns, values in zip(rows.rows, rows.data, strict=True)]
    if not X.shape[0]:
        return []
    values = to_pandas(X).to_numpy()
    if values.dtype.kind in "biuf":
        return [row.tobytes() for row in values.astype(np.float64)]
    return [repr(row) for row in values.tolist()]

import decimal
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from foldwise.keys import fingerprint

DAYS = pd.date_range("2020-01-01", periods=3, unit="ns")
COLUMNS = {
    "float": [0.5, np.nan, 2.0],
    "int": [0, 256, -1],
    "bool": [True, False, False],
    "text": ["a", None, "b"],
    "mixed": pd.Series([1, 1.0, True], dtype=object),
    "objects": [decimal.Decimal(1), [1], {"a": 1}],
    "nullable": pd.array([2**60, 2**60 + 1, None], dtype="Int64"),
    "boolean": pd.array([False, None, True], dtype="boolean"),
    "category": pd.Categorical(["a", "b", None]),
    "date": DAYS,
    "zoned": DAYS.tz_localize("UTC"),
    "duration": DAYS - DAYS[0],
    "period": DAYS.to_period("D"),
    "interval": pd.interval_range(0, 3),
    "sparse": pd.arrays.SparseArray([0.0, 1.0, 0.0]),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_every_dtype_counts_by_value(name):
    frame = pd.DataFrame(COLUMNS)[[name]]
    assert fingerprint(frame) == fingerprint(frame.iloc[::-1].copy().iloc[::-1])
    assert fingerprint(frame) != fingerprint(frame.iloc[[1, 0, 2]])


def test_names_types_and_kind_of_table_count():
    frame = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
    tables = [
        *(frame, frame[["b", "a"]], frame.set_axis(["a", "c"], axis=1), frame["a"]),
        *(frame.astype(kind) for kind in ("int32", "Int64", float, object, "category")),
        frame.astype(pd.CategoricalDtype([1, 2, 3, 4])),
        frame.astype(pd.CategoricalDtype([1, 2, 3, 4], ordered=True)),
        *(frame.to_numpy(), frame.to_numpy().reshape(1, 4), frame.to_numpy()[:0]),
        *(np.ma.masked_equal(frame.to_numpy(), hidden) for hidden in (1, 2)),
        *(sparse.csr_matrix(frame), sparse.csc_matrix(frame), sparse.csr_matrix(frame.T)),
    ]
    assert len(set(map(fingerprint, tables))) == len(tables)


def test_the_index_counts_only_inside_another_object():
    frame = pd.DataFrame({"a": [1, 2]})
    relabelled = frame.set_axis([7, 8])
    assert fingerprint(frame) == fingerprint(relabelled)
    assert fingerprint([frame]) != fingerprint([relabelled])


@given(st.integers(1, 30), st.integers(1, 5), st.integers(0, 1000))
def test_layout_does_not_count_and_each_cell_does(n_rows, n_columns, seed):
    random = np.random.default_rng(seed)
    values = random.integers(seed + 1, size=(n_rows, n_columns))
    by_column = pd.concat([pd.Series(column) for column in values.T], axis=1)
    assert fingerprint(values) == fingerprint(np.asfortranarray(values))
    assert fingerprint(pd.DataFrame(values)) == fingerprint(by_column)
    changed = values.copy()
    changed[random.integers(n_rows), random.integers(n_columns)] += 256
    for kind in (np.asarray, pd.DataFrame, sparse.csr_array):
        assert fingerprint(kind(values)) != fingerprint(kind(changed))


def test_every_nan_is_the_same():
    assert fingerprint(np.array([np.nan])) == fingerprint(-np.array([np.nan]))


def test_the_order_of_sparse_entries_does_not_count():
    ordered = sparse.csr_matrix(([1.0, 2.0], [0, 1], [0, 2]))
    unordered = sparse.csr_matrix(([2.0, 1.0], [1, 0], [0, 2]))
    assert fingerprint(ordered) == fingerprint(unordered)
    assert unordered.indices.tolist() == [1, 0]


def test_polars_counts_by_value_and_not_by_chunk():
    pl = pytest.importorskip("polars")
    columns = {
        "int": [2**60, 2**60 + 1, None],
        "float": [np.nan, None, 1.0],
        "text": ["a", "b", None],
        "category": pl.Series(["a", "b", "a"], dtype=pl.Categorical),
        "date": pl.Series([1, 2, None], dtype=pl.Datetime("ns")),
        "list": [[1], [None], []],
        "struct": [{"a": 1}, {"a": 2}, None],
    }
    for name in columns:
        frame = pl.DataFrame(columns).select(name)
        assert fingerprint(frame) == fingerprint(pl.concat([frame[:1], frame[1:]], rechunk=False))
        assert fingerprint(frame) != fingerprint(frame[[1, 0, 2]])


@pytest.mark.parametrize("kind", [np.asfortranarray, pd.DataFrame])
def test_a_large_table_is_not_copied_whole(kind):
    values = np.ones((500_000, 20))
    table = kind(values)
    tracemalloc.start()
    fingerprint(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 3

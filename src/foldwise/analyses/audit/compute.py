"""Gather a study's findings, and compare its table with new rows."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.analyses.audit.result import Audit, Drift
from foldwise.data.errors import FoldwiseError, StoreError, listing
from foldwise.data.rows import Array
from foldwise.data.table import Table, as_table, column_names, take_rows, to_pandas
from foldwise.engine.audit import NEW_ROWS, store_findings, stored_findings
from foldwise.engine.predictability import cross_validated_auc
from foldwise.engine.session import Session
from foldwise.leaks import Finding
from foldwise.leaks.columns import Column, columns_of
from foldwise.leaks.drift import ColumnDrift, column_drift
from foldwise.leaks.order import is_date, is_row_id

_LEAST_AUC = 0.53
_MOST_ROWS, _FEWEST_ROWS = 3_000, 10
_MOST_SPARSE_COLUMNS = 200


def audit(session: Session, X_new: Any) -> Audit:
    keys = [each.key for each in session.store.names.read_all().values()]
    stored = stored_findings(session.store, keys)
    if X_new is None:
        return Audit(stored)
    if session.runner.X is None:
        raise FoldwiseError("Drift needs the study's table. Make the Study again with its data.")
    drift = _drift(session, session.runner.X, as_table(X_new, "X_new"))
    found = [each.finding for each in drift.columns if each.has_drifted]
    if drift.has_drifted and not found and drift.auc:
        evidence = f"{drift.sentence} No single column shows it."
        found.append(Finding("drift", None, evidence, drift.auc))
    with suppress(StoreError):  # The file may be read-only.
        store_findings(session.store, NEW_ROWS, found)
    return Audit([each for each in stored if each.kind != "drift"] + found, drift)


def drift_by_column(old: Table, new: Table) -> list[ColumnDrift]:
    """The quick form, which takes no fit. Row ids and dates are left out: they are always new."""
    return _by_column(_ordinary(_stacked(old, new), old.shape[0]), old.shape[0])


def _drift(session: Session, old: Table, new: Table) -> Drift:
    both, n_old = _stacked(old, new), old.shape[0]
    columns, random = _ordinary(both, n_old), np.random.default_rng(session.setup.seed)
    sides = np.split(np.arange(both.shape[0]), [n_old])
    sample = np.concatenate([random.permutation(side)[:_MOST_ROWS] for side in sides])
    auc = interval = None
    if columns and new.shape[0] >= _FEWEST_ROWS:
        table = both if sparse.issparse(both) else np.column_stack([e.codes for e in columns])
        table = take_rows(table, sample)
        if measured := cross_validated_auc(session, table, sample >= n_old, repeats=1):
            auc, interval = measured[0], _widened(measured, sample >= n_old)
    has_drifted = bool(auc and interval and interval[0] > 0.5 and auc >= _LEAST_AUC)
    return Drift(auc, interval, has_drifted, tuple(_by_column(columns, n_old)), new.shape[0])


def _widened(measured: list[float], is_new: Array) -> tuple[float, float]:
    """Near chance, two rows that are alike each help to predict the other, so that their luck
    counts twice. That doubles the variance of Mann and Whitney's (1947) statistic."""
    (auc, low, high), n_new, n_old = measured, is_new.sum(), (~is_new).sum()
    variance = 2 * auc * (1 - auc) * (n_old + n_new + 1) / (3 * n_old * n_new)
    reach = 1.96 * float(variance) ** 0.5
    return max(0.0, min(low, auc - reach)), min(1.0, max(high, auc + reach))


def _by_column(columns: list[Column], n_old: int) -> list[ColumnDrift]:
    found = [column_drift(each, n_old, len(columns)) for each in columns]
    return sorted(found, key=lambda each: (not each.has_drifted, -each.auc))


def _ordinary(both: Table, n_old: int) -> list[Column]:
    places = None
    if sparse.issparse(both):  # Only the fullest can show drift by themselves.
        filled = np.asarray(both.astype(bool).sum(axis=0)).ravel()
        places = np.argsort(-filled)[:_MOST_SPARSE_COLUMNS]
    columns = ((each, each.take(slice(n_old))) for each in columns_of(both, places))
    return [each for each, old in columns if not is_row_id(old) and not is_date(old)]


def _with_the_columns_of(old: Table, new: Table) -> Table:
    """The new rows' columns may be in another order."""
    names, given = column_names(old), column_names(new)
    if not new.shape[0]:
        raise FoldwiseError("X_new has no rows. Give the rows that you want to predict.")
    has_names = hasattr(old, "columns") and hasattr(new, "columns")
    if has_names and set(names) != set(given):
        lacking = [each for each in names if each not in given]
        extra = [each for each in given if each not in names]
        problems = {"lacks": lacking, "also has": extra}
        problem = " and ".join(f"{verb} {listing(each)}" for verb, each in problems.items() if each)
        raise FoldwiseError(f"X_new must have the columns of X, and it {problem}.")
    if len(names) != len(given):
        raise FoldwiseError(
            f"X_new must have the {len(names):,} columns of X, and it has {len(given):,}."
        )
    return to_pandas(new)[names] if has_names and names != given else new


def _stacked(old: Table, new: Table) -> Table:
    """The old rows and then the new ones."""
    new = _with_the_columns_of(old, new)
    if sparse.issparse(old):
        return sparse.vstack([old, sparse.csr_matrix(new)], format="csr")
    old, new = to_pandas(old), to_pandas(new)
    new = new.set_axis(old.columns, axis=1)
    for (name, before), (_, after) in zip(old.items(), new.items(), strict=True):
        if before.dtype.kind in "iuf" and after.dtype.kind not in "biuf" and after.notna().any():
            raise FoldwiseError(f"{name!r} holds numbers in X, but not in X_new. Convert it.")
    return pd.concat([old, new], ignore_index=True).infer_objects()

"""Rows that stand in the table more than once, and not just because its columns have few values."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.errors import listing
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table
from foldwise.leaks.columns import Column, columns_of
from foldwise.leaks.finding import Finding

_MANY, _AT_LEAST = 0.08, 10
_AGREEMENT_BY_FEATURES = 3
"""Different cases with equal features agree in their target up to this much more than any two."""


def check_duplicates(X: Table, rows: Rows, ids: Sequence[Any]) -> Finding | None:
    """A copy of a test row among the training rows rewards a model for remembering it."""
    target = rows.target
    many = max(_AT_LEAST, _MANY * len(target))
    if sparse.issparse(X):
        X = X @ np.random.default_rng(0).random((X.shape[1], 2))
    elif isinstance(X, np.ndarray):
        X = X.reshape(len(X), -1)

    def columns() -> Iterable[Column]:
        return (each for each in columns_of(X) if each.name not in ids)

    by_features = _label_rows((each.codes for each in columns()), len(target), many)
    if by_features is None:
        return None
    codes = pd.factorize(target)[0]
    copies = _count_repeats(_combined(by_features, codes))
    agreement = np.sum((np.bincount(codes) / len(codes)) ** 2)
    differing = _count_repeats(by_features) - copies
    if rows.groups is not None:  # Copies within a group stay together.
        copies -= _count_repeats(_combined(_combined(by_features, codes), rows.groups))
    odds = _AGREEMENT_BY_FEATURES * agreement / (1 - agreement or 1)
    is_measured = agreement <= 0.01
    if copies - (0 if is_measured else differing * max(1, odds)) < many:
        return None
    always_agree = is_measured and differing < 0.1 * (len(codes) - copies)
    shuffled = map(np.random.default_rng(0).permutation, (each.codes for each in columns()))
    if not always_agree and _label_rows(shuffled, len(target), copies / 4) is not None:
        return None  # The columns have so few values that any rows would repeat.
    return _finding(copies, len(target), ids, hasattr(X, "columns"))


def _finding(copies: int, n_rows: int, ids: Sequence[Any], has_names: bool) -> Finding:
    apart = f" apart from {listing(ids, 3)}" * bool(ids)
    evidence = (
        f"{copies:,} of {n_rows:,} rows are duplicates of another row{apart}, target "
        "included. Copies fall on both sides of a fold, which favours models that memorise."
    )
    values = f"X.drop(columns={list(ids)!r})" if ids and has_names else "pd.DataFrame(X)"
    return Finding("duplicates", None, evidence, copies / n_rows, values)


def _label_rows(columns: Iterable[Array], n_rows: int, least_repeats: float) -> Array | None:
    """One label for equal rows. None as soon as too few repeat, which is the usual case."""
    labels = np.zeros(n_rows, dtype=np.int64)
    for codes in columns:
        labels = _combined(labels, codes)
        if _count_repeats(labels) < least_repeats:
            return None
    return labels


def _combined(labels: Array, codes: Array) -> Array:
    return pd.factorize(labels * (codes.max() + 2) + codes + 1)[0]


def _count_repeats(labels: Array) -> int:
    return len(labels) - int(labels.max()) - 1

"""Validation sets that the user passes in `fit_params`. They must be new to the study."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline

from foldwise.data.errors import FoldwiseError
from foldwise.data.table import Table, as_table, column_names, take_columns, to_pandas
from foldwise.fitting.adapters import ADAPTERS
from foldwise.fitting.adapters.base import Model
from foldwise.fitting.models import parts, steps_of
from foldwise.fitting.sample import keyword_of

_KEYWORDS = {keyword for adapter in ADAPTERS for keyword in adapter.validation_keywords}
_REMEDY = (
    "so the model could stop early on rows that it is tested on. Leave it out: a model with "
    "early stopping is given rows that are set aside from each training fold."
)


def validation_sets(fit_params: Mapping[str, Any] | None) -> dict[str, Any]:
    return {
        name: value
        for name, value in (fit_params or {}).items()
        if keyword_of(name) in _KEYWORDS and value is not None
    }


def map_tables(name: str, value: Any, change: Callable[[Table], Table]) -> Any:
    """A validation parameter with each of its tables changed, in the shape that it was given."""
    if keyword_of(name) != "eval_set":  # A table, or a tuple of tables.
        return tuple(map(change, value)) if isinstance(value, tuple) else change(value)

    def change_pair(pair: Any) -> Any:
        return (change(pair[0]), *pair[1:]) if isinstance(pair, tuple | list) else change(pair)

    return list(map(change_pair, value)) if isinstance(value, list) else change_pair(value)


def check_unseen(fit_params: Mapping[str, Any] | None, table: Table, whose: str) -> None:
    """Refuse validation rows that are among the table's, or that cannot be compared with them."""
    for name, value in validation_sets(fit_params).items():
        tables: list[Any] = []
        map_tables(name, value, tables.append)
        own = _row_hashes(table)
        for X in tables:
            shared = _row_hashes(_comparable(name, X, table)).isin(own).mean()
            # Where rows repeat within the table, new rows match some of them by chance.
            if shared == 1 or shared > 2 * own.duplicated(keep=False).mean():
                raise FoldwiseError(f"fit_params[{name!r}] holds rows of {whose}, {_REMEDY}")


def check_untransformed(fit_params: Mapping[str, Any] | None, model: Model) -> None:
    """A validation set skips a pipeline's steps, so its rows are no longer those of any table."""
    for name in validation_sets(fit_params):
        pipelines = [part for part in parts(model) if isinstance(part, Pipeline)]
        keyword = keyword_of(name)
        if any(keyword in (each.transform_input or ()) for each in pipelines):
            continue
        if any(not step.is_sampler for each in pipelines for step in steps_of(each)[:-1]):
            raise FoldwiseError(
                f"fit_params[{name!r}] skips the pipeline's earlier steps and cannot be compared "
                f"with X, {_REMEDY}"
            )


def _comparable(name: str, X: Any, table: Table) -> Table:
    error = FoldwiseError(f"fit_params[{name!r}] cannot be compared with X, {_REMEDY}")
    try:
        given = as_table(X)
    except FoldwiseError:  # A library's own container, which does not show its rows.
        raise error from None
    if given.shape[1:] != table.shape[1:]:
        raise error
    names = column_names(table)
    if column_names(given) != names and set(column_names(given)) == set(names):
        given = take_columns(given, names)
    if sparse.issparse(table) and not sparse.issparse(given):
        return sparse.csr_matrix(np.asarray(given, dtype=float))
    return given.toarray() if sparse.issparse(given) and not sparse.issparse(table) else given


def _row_hashes(X: Table) -> pd.Series:
    if sparse.issparse(X):
        return pd.Series(X @ np.random.default_rng(0).random(X.shape[1]))
    frame = to_pandas(X).infer_objects()
    numeric = frame.select_dtypes(["number", "bool"]).columns
    return pd.util.hash_pandas_object(frame.astype(dict.fromkeys(numeric, "float32")), index=False)

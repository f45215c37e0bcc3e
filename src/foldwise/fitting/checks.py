"""What can be known to be wrong with a candidate before any fit."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline

from foldwise.data.errors import FoldwiseError, listing, notice
from foldwise.data.predictions import METHODS
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table, as_table, to_pandas
from foldwise.fitting.early_stopping import check_reachable
from foldwise.fitting.inner_splits import unadaptable
from foldwise.fitting.models import (
    Model,
    attributes,
    deep_copy,
    last_step,
    name_of,
    named_steps,
    offers,
    parts,
    task_of_model,
)
from foldwise.fitting.recipe import Recipe, is_by_row
from foldwise.fitting.shortcuts.pipeline import steps_of
from foldwise.fitting.weights import WEIGHT, route_weights

_STARTS_FITTED = ("xgb_model", "init_model")


def check_model(model: Model, rows: Rows, responses: Collection[str]) -> None:
    steps = named_steps(model) if isinstance(model, Pipeline) else []
    for part in (model, *(step for _, step in steps)):
        if isinstance(part, type):
            raise FoldwiseError(
                f"{part.__name__} is a class. Give an instance of it: {part.__name__}()."
            )
    name = name_of(last_step(model))
    for method in ("fit", "predict"):
        if not offers(model, method):
            raise FoldwiseError(f"A model needs fit and predict, and {name} has no {method}.")
    task = "regression" if rows.classes is None else "classification"
    if task_of_model(model) not in (task, None):
        kind, other = ("classifier", "regressor")[:: 1 if rows.classes is None else -1]
        raise FoldwiseError(
            f"{name} is a {kind}, but this is a {task} study. Give a {other}, or make the study "
            f"with task={task_of_model(model)!r}."
        )
    if "precomputed" in map(str, map(attributes(steps_of(model)[0]).get, ("kernel", "metric"))):
        raise FoldwiseError(
            "A precomputed kernel or distance matrix has a column for each test row too. Give the "
            "features as X, and the kernel or metric as a name or a function."
        )
    methods = [METHODS[response] for response in responses]
    if methods and not any(offers(model, method) for method in methods):
        raise FoldwiseError(
            f"The metric needs {' or '.join(methods)}, which {name} does not offer. Wrap it in "
            "CalibratedClassifierCV, or choose a scoring such as 'accuracy' that needs predict."
        )


def check_fitting(recipe: Recipe, table: Table, rows: Rows) -> None:
    params = recipe.fit_params or {}
    if recipe.fit_rows is not None:
        _check_fit_rows(recipe.fit_rows, len(rows))
    for name, value in params.items():
        if name.endswith(WEIGHT) and not name.endswith(f"eval_{WEIGHT}") and value is not None:
            _check_weights(name, value, len(rows))
    if rows.weights is not None or params.get(WEIGHT) is not None:
        route_weights(deep_copy(recipe.model))
    check_reachable(recipe.model)
    for name, X in _validation_tables(params):
        _check_outside(name, X, table)
    _give_notices(recipe, rows)


def _check_fit_rows(mask: Array, n_rows: int) -> None:
    if mask.dtype != bool or mask.shape != (n_rows,):
        raise FoldwiseError(f"fit_rows must be one True or False for each of the {n_rows:,} rows.")
    if not mask.any():
        raise FoldwiseError("fit_rows leaves no row to train on. True marks the rows to keep.")


def _check_weights(name: str, weights: Any, n_rows: int) -> None:
    values = np.asarray(weights)
    is_numbers = is_by_row(name, weights, n_rows) and values.dtype.kind in "biuf"
    if not (is_numbers and np.isfinite(values).all() and (values >= 0).all()):
        raise FoldwiseError(
            f"fit_params[{name!r}] must hold one finite weight of 0 or more for each row of X."
        )


def _validation_tables(params: Any) -> Iterator[tuple[str, Any]]:
    for name, value in params.items():
        keyword = name.rpartition("__")[2]
        if value is not None and keyword == "eval_set":
            for pair in value if isinstance(value, list) else [value]:
                yield name, pair[0] if isinstance(pair, tuple | list) else pair
        elif value is not None and keyword in ("eval_X", "X_val"):
            yield from ((name, X) for X in (value if isinstance(value, tuple) else [value]))


def _check_outside(name: str, X: Any, table: Table) -> None:
    """Refuse validation rows that are the study's own, or that cannot be told from them."""
    remedy = (
        "so the model could stop on rows that it is tested on. Leave it out: a booster with "
        "early stopping is given rows cut from each training fold."
    )
    if name_of(X) == "Pool" or as_table(X, name).shape[1:] != table.shape[1:]:
        raise FoldwiseError(f"fit_params[{name!r}] cannot be compared with X, {remedy}")
    own, given = _row_hashes(table), _row_hashes(as_table(X, name))
    shared = given.isin(own).mean()
    # Where rows repeat within the study, new rows match some of them by chance.
    if shared == 1 or shared > 2 * own.duplicated(keep=False).mean():
        raise FoldwiseError(f"fit_params[{name!r}] holds rows of the study, {remedy}")


def _row_hashes(X: Table) -> pd.Series:
    if sparse.issparse(X):
        return pd.Series(X @ np.random.default_rng(0).random(X.shape[1]))
    frame = to_pandas(X).infer_objects()
    numeric = frame.select_dtypes(["number", "bool"]).columns
    return pd.util.hash_pandas_object(frame.astype(dict.fromkeys(numeric, "float32")), index=False)


def _give_notices(recipe: Recipe, rows: Rows) -> None:
    if careless := sorted({name_of(part) for part in unadaptable(recipe.model, rows)}):
        what = "groups apart" if rows.groups is not None else "time in order"
        notice(
            f"{listing(careless)} makes an inner split of its training rows that cannot keep "
            f"{what}. Its scores are still honest, but it may tune itself badly."
        )
    given = [name.rpartition("__")[2] for name in recipe.fit_params or ()]
    is_frozen = any(name_of(part) == "FrozenEstimator" for part in parts(recipe.model))
    if is_frozen or any(name in _STARTS_FITTED for name in given):
        notice(
            "This candidate holds a model that is already fitted. If that was on any of the "
            "study's rows, its scores are too good."
        )

"""Refusing, before any fit, a candidate that is sure to fail or to mislead."""

import inspect
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags

from foldwise.data.errors import FoldwiseError, listing, notice
from foldwise.data.messages import message
from foldwise.data.predictions import METHODS
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table
from foldwise.fitting.adapters import ADAPTERS
from foldwise.fitting.adapters.base import Model, library_of
from foldwise.fitting.copying import deep_copy
from foldwise.fitting.early_stopping import check_early_stopping
from foldwise.fitting.features import apply_features
from foldwise.fitting.inner_splits import unadaptable_parts
from foldwise.fitting.models import (
    last_step,
    may_offer,
    members_in,
    name_of,
    parts,
    settings_of,
    steps_of,
    task_of_model,
)
from foldwise.fitting.recipe import Recipe
from foldwise.fitting.sample import WEIGHT, is_per_row, keyword_of
from foldwise.fitting.validation_sets import check_unseen, validation_sets
from foldwise.fitting.weights import route_weights

_OFFSETS = {keyword for adapter in ADAPTERS for keyword in adapter.offset_keywords}
_FITTED_MODELS = {keyword for adapter in ADAPTERS for keyword in adapter.fitted_model_keywords}


def check_model(model: Model, rows: Rows, responses: Collection[str]) -> None:
    for step in steps_of(model):
        if isinstance(step.estimator, type):
            name = step.estimator.__name__
            raise FoldwiseError(f"{name} is a class. Give an instance of it: {name}().")
    name = name_of(last_step(model))
    for method in ("fit", "predict"):
        if not may_offer(model, method):
            raise FoldwiseError(f"A model needs fit and predict, and {name} has no {method}.")
    _check_task(model, rows)
    if _takes_pairwise_matrix(model):
        raise FoldwiseError(
            "A precomputed kernel or distance matrix has a column for each test row too. Give the "
            "features as X, and the kernel or metric as a name or a function."
        )
    methods = [METHODS[response] for response in responses]
    if methods and not any(may_offer(model, method) for method in methods):
        template = "The metric needs {methods}, which {name} does not offer. {get_probabilities}."
        raise FoldwiseError(message(template, methods=" or ".join(methods), name=name))


def _check_task(model: Model, rows: Rows) -> None:
    task = rows.task
    if task_of_model(model) in (task, None):
        return
    if rows.classes is None:
        template = (
            "{name} is a classifier, but this is a regression study. Give a regressor, or make "
            "the study with {as_classification}."
        )
    else:
        template = (
            "{name} is a regressor, but this is a classification study. Give a classifier, or "
            "make the study with {as_regression}."
        )
    raise FoldwiseError(message(template, name=name_of(last_step(model))))


def _takes_pairwise_matrix(model: Model) -> bool:
    """Whether X reaches an estimator that reads its columns as kernel values or distances."""
    first = steps_of(model)[0].estimator
    own = settings_of(first)
    if "precomputed" in (str(own.get("kernel")), str(own.get("metric"))):
        return True
    with suppress(AttributeError, TypeError):
        if get_tags(first).input_tags.pairwise:
            return True
    if library_of(first) not in ("sklearn", "foldwise"):
        return False  # The user's own wrapper may compute the matrix itself.
    return any(map(_takes_pairwise_matrix, members_in(own)))


def check_fitting(recipe: Recipe, rows: Rows) -> None:
    params = recipe.fit_params or {}
    if recipe.fit_rows is not None:
        _check_fit_rows(recipe.fit_rows, len(rows))
    for name, value in params.items():
        if keyword_of(name) == WEIGHT and value is not None:
            _check_weights(name, value, len(rows))
    check_offsets(recipe.model, params, len(rows))
    if rows.weights is not None or params.get(WEIGHT) is not None:
        route_weights(deep_copy(recipe.model))
    check_early_stopping(recipe.model)
    _give_notices(recipe, rows)


def _check_fit_rows(mask: Array, n_rows: int) -> None:
    if mask.dtype != bool or mask.shape != (n_rows,):
        raise FoldwiseError(f"fit_rows must be one True or False for each of the {n_rows:,} rows.")
    if not mask.any():
        raise FoldwiseError("fit_rows leaves no row to train on. True marks the rows to keep.")


def _check_weights(name: str, weights: Any, n_rows: int) -> None:
    values = np.asarray(weights)
    is_numbers = is_per_row(name, weights, n_rows) and values.dtype.kind in "biuf"
    if not (is_numbers and np.isfinite(values).all() and (values >= 0).all()):
        raise FoldwiseError(
            f"fit_params[{name!r}] must hold one finite weight of 0 or more for each row of X."
        )


def check_offsets(model: Model, fit_params: Mapping[str, Any], n_rows: int) -> None:
    """Refuse values that the model is trained relative to, and that predictions would lack."""
    for name, value in fit_params.items():
        keyword = keyword_of(name)
        is_known = keyword in _OFFSETS and hasattr(value, "__len__") and not isinstance(value, str)
        is_per_row_value = keyword != WEIGHT and is_per_row(name, value, n_rows)
        if is_known or (is_per_row_value and keyword in _predict_parameters(model)):
            raise FoldwiseError(
                f"fit_params[{name!r}] is an offset, which every prediction needs too, but predict "
                "is given only X, so the scores would be wrong. For an exposure, predict the rate "
                "y / exposure with the exposure as sample_weight. Otherwise make the offset a "
                "column of X, and wrap the model in a class that applies it in fit and in predict."
            )


def _predict_parameters(model: Model) -> list[str]:
    """What `predict` takes besides X, in the model or in any estimator that it wraps."""
    names = []
    for part in parts(model):
        with suppress(AttributeError, TypeError, ValueError):  # Compiled code has no signature.
            names += list(inspect.signature(part.predict).parameters)[1:]
    return names


def _give_notices(recipe: Recipe, rows: Rows) -> None:
    if names := sorted({name_of(part) for part in unadaptable_parts(recipe.model, rows)}):
        what = "groups apart" if rows.groups is not None else "time in order"
        notice(
            f"{listing(names)} makes an inner split of its training rows that cannot keep "
            f"{what}. Its scores are still valid, but it may tune itself badly."
        )
    keywords = {keyword_of(name) for name in recipe.fit_params or ()}
    is_frozen = any(isinstance(part, FrozenEstimator) for part in parts(recipe.model))
    if is_frozen or keywords & _FITTED_MODELS:
        notice(
            "This candidate holds a model that is already fitted. If it was fitted on any of the "
            "study's rows, its scores are too good."
        )


def check_holdout_unseen(recipe: Recipe, X_holdout: Table) -> None:
    """Refuse a validation set that holds any of the holdout's rows, given before `features`."""
    if X_holdout.shape[0] and validation_sets(recipe.fit_params):
        check_unseen(recipe.fit_params, apply_features(recipe.features, X_holdout), "the holdout")

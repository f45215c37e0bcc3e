"""A booster that stops early does so on rows cut from its own training rows."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Split
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table, take_rows
from foldwise.fitting.models import Model, attributes, booster_of, deep_copy, name_of, parts
from foldwise.fitting.parameters import CATBOOST_COLUMNS
from foldwise.fitting.recipe import cut_params

VALIDATION_SHARE = 0.15
GIVES_VALIDATION = ("eval_set", "eval_X", "X_val")
_ASKS_TO_STOP = (
    *("early_stopping_rounds", "early_stopping_round", "early_stopping", "n_iter_no_change"),
    *("od_type", "od_wait", "od_pval", "use_best_model"),
)


def stops_early(part: Model, fit_params: Mapping[str, Any]) -> bool:
    """Whether this is a booster that needs validation rows and was given none."""
    if not booster_of(part):
        return False
    given = attributes(part) | {key.rpartition("__")[2]: value for key, value in fit_params.items()}
    if any(given.get(name) is not None for name in GIVES_VALIDATION):
        return False
    callbacks = given.get("callbacks") or ()
    asked = [given.get(name) for name in _ASKS_TO_STOP]
    is_asked = any(each > 0 if isinstance(each, int) else each for each in asked)  # -1 means off.
    return is_asked or any("EarlyStop" in name_of(c) for c in callbacks)


def check_reachable(model: Model) -> None:
    booster = _chain(model)[-1]
    if name_of(booster) == "Trimmed":  # It trains its model as a study does.
        check_reachable(booster.model)
        return
    for part in parts(model):
        if part is not booster and stops_early(part, {}):
            raise FoldwiseError(
                f"{name_of(part)} stops early, but inside {name_of(booster)} it cannot be given "
                "rows to stop on. Leave early stopping out there, and sweep the number of trees."
            )


@contextmanager
def stopping_early(
    model: Model, rows: Rows, fit_params: Mapping[str, Any], seed: int
) -> Iterator[Model]:
    """The estimator whose `fit` trains `model`, with validation rows if it needs them."""
    *outer, booster = _chain(model)
    if not stops_early(booster, fit_params):
        yield model
        return
    wrapper = EarlyStopping(booster, rows, seed)
    if not outer:
        yield wrapper
    elif isinstance(outer[-1], Pipeline):
        steps = outer[-1].steps
        steps[-1] = (steps[-1][0], wrapper)
        yield model
        outer[-1].steps[-1] = (steps[-1][0], booster)
    else:
        outer[-1].regressor = wrapper
        yield model
        outer[-1].regressor, outer[-1].regressor_ = booster, outer[-1].regressor_.model


def _chain(model: Model) -> list[Model]:
    """The model and what it wraps, down to the estimator that predicts."""
    if isinstance(model, Pipeline):
        return [model, *_chain(model.steps[-1][1])]
    if name_of(model) == "TransformedTargetRegressor" and model.regressor is not None:
        return [model, *_chain(model.regressor)]
    return [model]


class EarlyStopping(BaseEstimator):
    """Stands in for a booster, so that its validation rows pass through the same steps."""

    def __init__(self, model: Model, rows: Rows, seed: int):
        self.model, self.rows, self.seed = model, rows, seed

    def fit(self, X: Table, y: Array, **fit_params: Any) -> Self:
        y, rows = np.asarray(y), self.rows
        if len(y) != len(rows):  # A sampler came before.
            classes, target = np.unique(y, return_inverse=True)
            rows = Rows(y) if rows.classes is None else Rows(target, classes)
        train, held = validation_split(rows, self.seed)
        weights = fit_params.get("sample_weight")
        held_weights = None if weights is None else np.asarray(weights)[held]
        validation = _validation(self.model, take_rows(X, held), y[held], held_weights, fit_params)
        params = validation | cut_params(fit_params, train, len(y))
        self.model.fit(take_rows(X, train), y[train], **params)
        self.is_fitted_ = True
        return self

    def predict(self, X: Table, **params: Any) -> Array:
        return self.model.predict(X, **params)

    def __sklearn_clone__(self) -> Self:
        return type(self)(deep_copy(self.model), self.rows, self.seed)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.model)


def _validation(
    booster: Model, X: Table, y: Array, weights: Array | None, fit_params: dict[str, Any]
) -> dict[str, Any]:
    listed = None if weights is None else [weights]
    if booster_of(booster) == "xgboost":
        return {"eval_set": [(X, y)], "sample_weight_eval_set": listed, "verbose": False}
    if booster_of(booster) == "lightgbm":
        if "eval_X" in inspect.signature(booster.fit).parameters:  # eval_set warns from 4.7 on.
            return {"eval_X": X, "eval_y": y, "eval_sample_weight": listed}
        return {"eval_set": [(X, y)], "eval_sample_weight": listed}
    if weights is None:
        return {"eval_set": (X, y)}
    from catboost import Pool

    kinds = {name: (booster.get_params() | fit_params).get(name) for name in CATBOOST_COLUMNS}
    return {"eval_set": Pool(X, y, weight=weights, thread_count=1, **kinds)}


def validation_split(rows: Rows, seed: int) -> Split:
    """Hold back the latest rows, or whole groups, or the same share of each class."""
    random = np.random.default_rng(seed)
    if rows.time is not None:
        moments = np.unique(rows.time)
        is_held = rows.time >= moments[-_share_of(len(moments))]
    elif rows.groups is not None:
        groups = random.permutation(np.unique(rows.groups))
        is_held = np.isin(rows.groups, groups[: _share_of(len(groups))])
    else:
        strata = np.zeros(len(rows)) if rows.classes is None else rows.target
        is_held = np.zeros(len(rows), dtype=bool)
        for stratum in np.unique(strata):
            members = random.permutation(np.flatnonzero(strata == stratum))
            is_held[members[: _share_of(len(members))]] = True
    if rows.classes is not None:
        # A class with no training row left cannot be validated on; it goes back, groups and all.
        is_lost = ~np.isin(rows.target, rows.target[~is_held])
        ties = np.arange(len(rows)) if rows.groups is None else rows.groups
        is_held &= ~np.isin(ties, ties[is_lost])
    if is_held.all() or not is_held.any():
        raise FoldwiseError("The training rows are too few to set some aside for early stopping.")
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def _share_of(count: int) -> int:
    return max(1, round(VALIDATION_SHARE * count))

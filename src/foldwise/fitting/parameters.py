"""Setting a model's parameters by name, and refusing names that it does not have."""

import contextlib
import inspect
import io
import warnings
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from foldwise.data.errors import FoldwiseError, unknown
from foldwise.fitting.models import Model, attributes, booster_of, deep_copy, name_of

CATBOOST_COLUMNS = ("cat_features", "text_features", "embedding_features")
# CatBoost raises if it is given two spellings of one parameter.
CATBOOST_SIZES = ("iterations", "n_estimators", "num_boost_round", "num_trees")
_CATBOOST_SPELLINGS = (
    CATBOOST_SIZES,
    ("learning_rate", "eta"),
    ("depth", "max_depth"),
    ("l2_leaf_reg", "reg_lambda"),
    ("random_seed", "random_state"),
    ("rsm", "colsample_bylevel"),
    ("border_count", "max_bin"),
    ("loss_function", "objective"),
    ("min_data_in_leaf", "min_child_samples"),
    ("max_leaves", "num_leaves"),
)


def with_parameters(model: Model, params: Mapping[str, Any]) -> Model:
    """A copy of an unfitted model, with those parameters set."""
    model = deep_copy(model)
    # A whole step is replaced before any parameter inside it is set.
    for path in sorted(params, key=lambda path: path.count("__")):
        value = params[path]
        _set(model, path, value.item() if isinstance(value, np.generic) else value)
    return model


def _set(model: Model, path: str, value: Any) -> None:
    owner, name = model, path
    while "__" in name:
        step, _, name = name.partition("__")
        own = attributes(owner)
        owner = own[step] if step in own else _parameters(owner).get(step)
    if not _has(owner, name, value):
        raise unknown("parameter", path, _all_names(model))
    if booster_of(owner) == "catboost":
        spellings = next((names for names in _CATBOOST_SPELLINGS if name in names), ())
        name = next((each for each in spellings if each in owner.get_params()), name)
    try:
        if hasattr(owner, "set_params"):
            owner.set_params(**{name: value})
        else:
            setattr(owner, name, value)
    except (ValueError, TypeError, AttributeError) as error:
        raise FoldwiseError(f"{name_of(owner)} does not let {name!r} be set: {error}") from error


def _has(owner: Model, name: str, value: Any) -> bool:
    booster = booster_of(owner)
    if booster and name in attributes(owner):
        return True
    if name in _parameters(owner):
        return True
    if booster == "xgboost":
        return _xgboost_knows(name, owner.objective if isinstance(owner.objective, str) else None)
    return booster == "lightgbm" and _lightgbm_knows(name, str(value))


def _parameters(model: Model) -> dict[str, Any]:
    """What can be set on the model, with the present values."""
    if booster_of(model) == "catboost":
        return dict.fromkeys(_constructor_names(model.__class__)) | model.get_params()
    try:
        return model.get_params()
    except AttributeError:  # It has none, or it keeps its arguments under other names.
        return attributes(model)


def _all_names(model: Model) -> list[str]:
    found = _parameters(model)
    names = set(found)
    for name, value in found.items():
        if hasattr(value, "fit") and not isinstance(value, type):
            names.update(f"{name}__{inner}" for inner in _parameters(value))
    return sorted(names, key=lambda name: (name.count("__"), name))


@cache
def _constructor_names(kind: type) -> list[str]:
    return list(inspect.signature(kind).parameters)


@cache
def _xgboost_knows(name: str, objective: str | None) -> bool:
    """XGBoost publishes no list of its parameters, but warns of those that it did not use."""
    import xgboost

    data = xgboost.DMatrix(np.eye(2), label=[0, 1], nthread=1)
    for booster in ("gbtree", "dart", "gblinear"):
        params = {"booster": booster, "objective": objective, "nthread": 1, "verbosity": 1, name: 1}
        with warnings.catch_warnings(record=True) as caught, xgboost.config_context(verbosity=1):
            warnings.simplefilter("always")
            with contextlib.suppress(xgboost.core.XGBoostError):
                xgboost.train(params, data, 1)
        if not any(f'"{name}"' in str(each.message) for each in caught):
            return True
    return False


def _lightgbm_knows(name: str, value: str) -> bool:
    """LightGBM publishes no list of its aliases, but prints the names that it does not know."""
    import lightgbm

    if name.startswith("verbos"):
        return name in ("verbose", "verbosity")
    params = {"verbose": 0, "num_threads": 1, name: "".join(value.strip("[]()").split())}
    with (
        contextlib.redirect_stdout(io.StringIO()) as printed,
        contextlib.suppress(lightgbm.basic.LightGBMError, TypeError, ValueError, OSError),
    ):
        lightgbm.Dataset(np.eye(2), params=params).construct()
    return f"Unknown parameter: {name}" not in printed.getvalue()

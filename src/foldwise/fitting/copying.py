"""Private copies of a model, as it is or with other parameters. The user's is never changed."""

import copy
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_random_state

from foldwise.data.errors import FoldwiseError, unknown
from foldwise.data.rows import python_value
from foldwise.fitting.adapters import adapter_of
from foldwise.fitting.adapters.base import Model, library_of
from foldwise.fitting.models import name_of, parts, settings_of

_FLAT_LIBRARIES = ("sklearn", "xgboost", "lightgbm")
_PLAIN_TYPES = {type(None), bool, int, float, str}


def copy_model(model: Model) -> Model:
    """An unfitted copy that shares nothing with `model`, even where `clone` would refuse."""
    # Copy deeply first: `clone` shares frozen estimators, and may draw from a user's generator.
    # SciPy's distributions hold NumPy's global generator, whose state must not reach a key.
    copies: dict[int, Any] = {id(check_random_state(None)): np.random.RandomState(0)}
    model = deep_copy(model, copies)
    frozen = [each.estimator for each in copies.values() if isinstance(each, FrozenEstimator)]
    kept = set(map(id, parts(frozen)))
    # `clone` does not look into a plain object, where a warm start would continue an earlier fit.
    for each in copies.values():
        is_warm = hasattr(type(each), "fit") and getattr(each, "__dict__", {}).get("warm_start")
        if is_warm and id(each) not in kept:
            fresh = vars(_unfitted(each)).items()
            each.__dict__ = {k: v for k, v in fresh if v is None or not k.endswith("_")}
    return _unfitted(model)


def _unfitted(model: Model) -> Model:
    if type(model) in (list, tuple):
        return type(model)(map(_unfitted, model))
    if type(model) is dict:
        return {name: _unfitted(value) for name, value in model.items()}
    if isinstance(model, type) or not hasattr(model, "get_params"):
        return model
    try:
        return clone(model)
    except (RuntimeError, TypeError, AttributeError):
        pass  # Its constructor, or a nested one, changes its arguments.
    if (rebuilt := adapter_of(model).rebuild(model)) is not None:
        return rebuilt
    twin = copy.copy(model)
    vars(twin).update(_unfitted(vars(model)))
    return twin


def deep_copy(model: Model, copies: dict[int, Any] | None = None) -> Model:
    """An exact copy. For a model known to be unfitted, it is much quicker than `copy_model`."""
    if copies is None and (twin := _flat_copy(model)) is not None:
        return twin
    try:
        return copy.deepcopy(model, copies)
    except TypeError as error:
        raise FoldwiseError(
            f"Each fold needs its own copy of the model, and {name_of(model)} cannot be copied "
            f"({error}). Open files, locks and connections in fit, not in the constructor."
        ) from error


def _flat_copy(model: Model) -> Model | None:
    """Most models hold only numbers and text, and a sweep copies them thousands of times."""
    if library_of(model) not in _FLAT_LIBRARIES or not isinstance(model, BaseEstimator):
        return None
    own = dict(vars(model))
    for name, value in own.items():
        if type(value) is dict and _PLAIN_TYPES.issuperset(map(type, value.values())):
            own[name] = dict(value)
        elif type(value) not in _PLAIN_TYPES:
            return None
    twin = object.__new__(type(model))
    twin.__dict__ = own
    return twin


def prepared(model: Model, seed: int, *, one_thread: bool) -> Model:
    """A copy that is repeatable and quiet, and writes no files."""
    model = deep_copy(model)
    earlier: Counter[type] = Counter()
    for part in parts(model):
        # Identical members of an ensemble are meant to differ, so they get different seeds.
        adapter_of(part).prepare(part, (seed + earlier[type(part)]) % 2**32, one_thread)
        earlier[type(part)] += 1
    return model


def with_parameters(model: Model, params: Mapping[str, Any]) -> Model:
    """A copy of an unfitted model, with those parameters set."""
    model = deep_copy(model)
    # A whole step is replaced before any parameter inside it is set.
    for path in sorted(params, key=lambda path: path.count("__")):
        value = params[path]
        _set(model, path, python_value(value))
    return model


def _set(model: Model, path: str, value: Any) -> None:
    *steps, name = path.split("__")
    owner = model
    for step in steps:
        own = settings_of(owner)
        owner = own[step] if step in own else _parameters(owner).get(step)
    adapter = adapter_of(owner)
    if not adapter.accepts(owner, name, value):
        raise unknown("parameter", path, _all_names(model))
    try:
        adapter.set_parameter(owner, name, value)
    except (ValueError, TypeError, AttributeError) as error:
        raise FoldwiseError(f"{name_of(owner)} does not let {name!r} be set: {error}") from error


def plain_parameters(model: Model) -> dict[str, Any]:
    """The parameters under their full names, without those that hold other estimators."""
    found = _parameters(model).items()
    return {name: value for name, value in found if next(parts(value), None) is None}


def _parameters(model: Model) -> dict[str, Any]:
    return adapter_of(model).parameters(model)


def _all_names(model: Model) -> list[str]:
    found = _parameters(model)
    names = set(found)
    for name, value in found.items():
        if hasattr(value, "fit") and not isinstance(value, type):
            names.update(f"{name}__{inner}" for inner in _parameters(value))
    return sorted(names, key=lambda name: (name.count("__"), name))

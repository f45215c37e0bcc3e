"""Looking into, and copying, any object with `fit` and `predict`."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any, Literal

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import check_random_state, get_tags

from foldwise.data.errors import FoldwiseError
from foldwise.data.text import without_addresses

Model = Any
BOOSTERS = ("xgboost", "lightgbm", "catboost")
_LONGEST_STEP = 60
_SEEDS = ("random_state", "random_seed", "seed")


def copy_model(model: Model) -> Model:
    """An unfitted copy that shares nothing with `model`, even where `clone` would refuse."""
    # Deep first: `clone` shares frozen estimators, and XGBoost's draws from a user's generator.
    # SciPy's distributions hold NumPy's global generator, whose state must not reach a key.
    copies: dict[int, Any] = {id(check_random_state(None)): np.random.RandomState(0)}
    model = deep_copy(model, copies)
    frozen = [each.estimator for each in copies.values() if name_of(each) == "FrozenEstimator"]
    kept = set(map(id, parts(frozen)))
    # `clone` does not look into a plain object, where a warm start would carry on from its rows.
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
        pass  # Its constructor, or a nested one, does not keep its arguments as they came.
    if booster_of(model) == "catboost":
        return type(model)(**model.get_params()) if model.is_fitted() else model
    twin = copy.copy(model)
    vars(twin).update(_unfitted(vars(model)))
    return twin


def deep_copy(model: Model, copies: dict[int, Any] | None = None) -> Model:
    """An exact copy. For a model known to be unfitted, it is much quicker than `copy_model`."""
    try:
        return copy.deepcopy(model, copies)
    except TypeError as error:
        raise FoldwiseError(
            f"Each fold needs its own copy of the model, and {name_of(model)} cannot be copied "
            f"({error}). Open files, locks and connections in fit, not in the constructor."
        ) from error


def name_of(model: Model) -> str:
    return type(model).__name__


def describe(model: Model) -> str:
    """An unfitted model on one line, the same in every process."""
    if isinstance(model, Pipeline):
        *leading, last = [step for _, step in named_steps(model)]
        texts = [(describe(step), name_of(step)) for step in leading if hasattr(step, "fit")]
        after = ", ".join(text if len(text) <= _LONGEST_STEP else name for text, name in texts)
        return describe(last) + (f" after {after}" if after else "")
    if library_of(model) == "foldwise" and name_of(model) == "Trimmed":
        return f"Trimmed({describe(model.model)}, fraction={model.fraction!r})"
    text = None
    # XGBoost's repr lists every unset parameter, and CatBoost's older ones list none.
    if booster_of(model) in (None, "lightgbm") and model.__class__.__repr__ is not object.__repr__:
        with suppress(AttributeError), config_context(print_changed_only=True):
            text = repr(model)
    if text is None:
        usual = attributes(type(model)()) if library_of(model) == "xgboost" else {}
        settings = {name: repr(value) for name, value in attributes(model).items()}
        changed = [f"{k}={v}" for k, v in settings.items() if v != repr(usual.get(k))]
        text = f"{name_of(model)}({', '.join(changed)})"
    return " ".join(without_addresses(text).split())


def library_of(model: Model) -> str:
    """The package that defines the model's very class; a user's subclass is the user's."""
    return type(model).__module__.partition(".")[0]


def booster_of(model: Model) -> str | None:
    """Which of `BOOSTERS` the model comes from or derives from."""
    return _booster_of(model.__class__)


@cache
def _booster_of(kind: type) -> str | None:
    libraries = (base.__module__.partition(".")[0] for base in kind.__mro__)
    found = next((library for library in libraries if library in BOOSTERS), None)
    return found if hasattr(kind, "fit") else None


def attributes(model: Model) -> dict[str, Any]:
    """An unfitted model's settings, read without the cost of `get_params`."""
    booster = booster_of(model)
    if booster == "catboost":
        return model.get_params()
    own = getattr(model, "__dict__", {})
    public = {name: value for name, value in own.items() if not name.startswith("_")}
    if booster == "xgboost":
        extra = public.pop("kwargs", None) or {}
        return public | extra
    return public


def parts(model: Model, _seen: set[int] | None = None) -> Iterator[Model]:
    """The model, then every estimator and splitter nested in it, once each."""
    seen = set() if _seen is None else _seen
    if isinstance(model, str | int | float | type | None) or id(model) in seen:
        return
    if isinstance(model, list | tuple | dict):
        nested = model.values() if isinstance(model, dict) else model
    elif hasattr(model, "fit") or hasattr(model, "get_n_splits"):
        seen.add(id(model))
        yield model
        nested = () if name_of(model) == "FrozenEstimator" else attributes(model).values()
    else:
        return
    for value in nested:
        if value is not None:
            yield from parts(value, seen)


def last_step(model: Model) -> Model:
    """The estimator at the end of a pipeline, or the model itself."""
    while isinstance(model, Pipeline):
        model = named_steps(model)[-1][1]
    return model


def named_steps(pipeline: Pipeline) -> list[tuple[str, Model]]:
    steps = pipeline.steps
    is_list = isinstance(steps, list | tuple) and len(steps) > 0
    if not is_list or not all(isinstance(step, list | tuple) and len(step) == 2 for step in steps):
        raise FoldwiseError(
            "A Pipeline takes a list of (name, estimator) pairs. make_pipeline(step, ..., model) "
            "names the steps for you."
        )
    return list(steps)


def offers(model: Model, method: str) -> bool:
    """Whether the model will have that method once it is fitted."""
    last = last_step(model)
    # Until it is fitted, a stack does not know its default final estimator.
    if name_of(last).startswith("Stacking") and attributes(last).get("final_estimator", 0) is None:
        return hasattr(type(last), method)
    return callable(getattr(model, method, None))


def task_of_model(model: Model) -> Literal["regression", "classification"] | None:
    """What the model says it is for, if it says."""
    model = last_step(model)
    if isinstance(model, type):
        return None
    try:
        kind = get_tags(model).estimator_type
    except (AttributeError, TypeError):
        kind = None
    kind = kind or getattr(model, "_estimator_type", None)
    if kind == "regressor":
        return "regression"
    return "classification" if kind == "classifier" else None


def is_seed(parameter_name: str) -> bool:
    """Whether a parameter, nested or not, only seeds random numbers."""
    name = parameter_name.rpartition("__")[2]
    return name in _SEEDS or name.endswith("_seed")

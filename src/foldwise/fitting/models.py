"""Looking into any object with `fit` and `predict`: its parts, its steps and its traits."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import (
    GammaRegressor,
    LogisticRegressionCV,
    PoissonRegressor,
    TweedieRegressor,
)
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Rows
from foldwise.data.text import without_addresses
from foldwise.fitting.adapters import ADAPTERS, adapter_of
from foldwise.fitting.adapters.base import Model, classes
from foldwise.fitting.sample import keyword_of
from foldwise.keys import release

_LONGEST_STEP = 60
_CALLBACKS = {keyword for adapter in ADAPTERS for keyword in adapter.callback_keywords}


class Wrapper(MetaEstimatorMixin, BaseEstimator):
    """One of foldwise's own estimators, which fits its `model` through `train`, as a study does."""

    model: Model
    model_: Model
    _context: tuple[Rows, int] | None = None
    """While a study fits it: the training rows, for their groups and times, and the seed."""

    def describe(self, model: str) -> str:
        """The estimator on one line, given the description of its model."""
        raise NotImplementedError

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        if self._context is not None:
            twin._context = self._context
        return twin


def name_of(model: Model) -> str:
    """The name of the model's class, for messages."""
    return type(model).__name__


def settings_of(model: Model) -> dict[str, Any]:
    """An unfitted model's parameters, read without the cost of `get_params`."""
    return adapter_of(model).settings(model)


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
        nested = () if isinstance(model, FrozenEstimator) else settings_of(model).values()
    else:
        return
    for value in nested:
        if value is not None:
            yield from parts(value, seen)


def members_in(settings: Mapping[str, Any]) -> list[Model]:
    """The predictors among a meta-estimator's settings that are fitted on its own X."""
    single = [settings.get(name) for name in ("estimator", "regressor", "model")]
    named = [pair[1] for pair in settings.get("estimators") or ()]
    return [each for each in named + single if hasattr(each, "fit")]


class Step(NamedTuple):
    estimator: Model
    prefix: str = ""
    """What its parameters' names start with, such as "ridge__"."""
    pipelines: tuple[Pipeline, ...] = ()
    """The pipelines that it is in, outermost first."""

    @property
    def is_sampler(self) -> bool:
        """Whether it adds or removes training rows, as imbalanced-learn's samplers do."""
        return hasattr(self.estimator, "fit_resample")


def steps_of(model: Model, prefix: str = "", outer: tuple[Pipeline, ...] = ()) -> list[Step]:
    """The steps in order, without those that pass rows through. A lone estimator is one step.

    A last step that is itself a pipeline is replaced by its own steps.
    """
    if not isinstance(model, Pipeline):
        return [Step(model, prefix, outer)]
    *leading, (last_name, last) = _named_steps(model)
    inside = (*outer, model)
    working = [
        Step(step, f"{prefix}{name}__", inside)
        for name, step in leading
        if step is not None and not (isinstance(step, str) and step == "passthrough")
    ]
    return working + steps_of(last, f"{prefix}{last_name}__", inside)


def last_step(model: Model) -> Model:
    """The estimator at the end of a pipeline, or the model itself."""
    return steps_of(model)[-1].estimator


def _named_steps(pipeline: Pipeline) -> list[tuple[str, Model]]:
    steps = pipeline.steps
    is_list = isinstance(steps, list | tuple) and len(steps) > 0
    if not is_list or not all(isinstance(step, list | tuple) and len(step) == 2 for step in steps):
        raise FoldwiseError(
            "A Pipeline takes a list of (name, estimator) pairs. make_pipeline(step, ..., model) "
            "names the steps for you."
        )
    return list(steps)


def describe(model: Model) -> str:
    """An unfitted model on one line, the same in every process."""
    *leading, last = [step.estimator for step in steps_of(model)]
    if isinstance(last, Wrapper):
        text = last.describe(describe(last.model))
    else:
        text = " ".join(without_addresses(adapter_of(last).describe(last)).split())
    texts = [(describe(step), name_of(step)) for step in leading if hasattr(step, "fit")]
    after = ", ".join(full if len(full) <= _LONGEST_STEP else name for full, name in texts)
    return f"{text} after {after}" if after else text


def may_offer(model: Model, method: str) -> bool:
    """False only if the model is sure to lack that method once it is fitted."""
    if callable(getattr(model, method, None)):
        return True
    # A search's methods depend on what it chooses, and a stack's on its default final estimator.
    last = last_step(model)
    nested = parts(last) if hasattr(type(last), method) else ()
    return any(
        (is_search(part) and bool(part.refit)) or (is_stack(part) and part.final_estimator is None)
        for part in nested
    )


def task_of_model(model: Model) -> Literal["regression", "classification"] | None:
    """The task that the model declares, if it declares one."""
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


def is_stack(model: Model) -> bool:
    return isinstance(model, classes("sklearn.ensemble", "StackingRegressor", "StackingClassifier"))


def is_voting(model: Model) -> bool:
    return isinstance(model, classes("sklearn.ensemble", "VotingRegressor", "VotingClassifier"))


def is_halving_search(model: Model) -> bool:
    names = "HalvingGridSearchCV", "HalvingRandomSearchCV"
    return isinstance(model, classes("sklearn.model_selection", *names))


def is_search(model: Model) -> bool:
    searches = classes("sklearn.model_selection", "GridSearchCV", "RandomizedSearchCV")
    return isinstance(model, searches) or is_halving_search(model)


def transforms_target(model: Model) -> bool:
    return isinstance(model, classes("sklearn.compose", "TransformedTargetRegressor"))


def is_thread_safe(model: Model, fit_params: Iterable[str] = ()) -> bool:
    """Whether fits in two threads are sure not to disturb each other, as the user's code might."""
    has_callbacks = any(keyword_of(name) in _CALLBACKS for name in fit_params)
    return not has_callbacks and all(map(_is_safe, parts(model)))


def is_native(model: Model) -> bool:
    """Whether a fit releases Python's global lock nearly throughout, even on few rows."""
    last = last_step(model)
    return adapter_of(last).is_native(last)


def _is_safe(part: Model) -> bool:
    is_known = isinstance(part, Wrapper) or adapter_of(part).is_thread_safe(part)
    return is_known and not any(map(_is_unknown_function, settings_of(part).values()))


def _is_unknown_function(value: Any) -> bool:
    is_numpys = isinstance(value, np.ufunc) or getattr(value, "__module__", None) == "numpy"
    return callable(value) and not is_numpys


def has_its_own_score(model: Model) -> bool:
    """Whether its `score` method may give something other than R² or accuracy."""
    last = last_step(model)
    if isinstance(last, PoissonRegressor | GammaRegressor | TweedieRegressor):
        return True
    if isinstance(last, GridSearchCV | RandomizedSearchCV):
        return last.scoring is not None or has_its_own_score(last.estimator)
    if isinstance(last, LogisticRegressionCV):
        return last.scoring not in (None, "accuracy", "warn")
    owner = next((kind for kind in type(last).__mro__ if "score" in vars(kind)), None)
    return owner is not None and release(owner.__module__) is None

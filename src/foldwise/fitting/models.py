"""Looking into any object with `fit` and `predict`."""

from collections.abc import Iterator
from typing import Any, Literal, Self

from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags

from foldwise.data.rows import Rows
from foldwise.data.text import without_addresses
from foldwise.fitting.adapters import adapter_of
from foldwise.fitting.adapters.base import Model, classes
from foldwise.fitting.pipelines import last_step, steps_of

_LONGEST_STEP = 60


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

"""A model that stops early does so on rows that are set aside from its own training rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Array, Rows
from foldwise.data.splitting import validation_split
from foldwise.data.table import Table, take_rows
from foldwise.fitting.adapters import adapter_of
from foldwise.fitting.adapters.base import Model
from foldwise.fitting.copying import deep_copy
from foldwise.fitting.models import Wrapper, name_of, parts, steps_of, transforms_target
from foldwise.fitting.sample import WEIGHT, take_params

_VALIDATION_SHARE = 0.15


def needs_validation_rows(part: Model, fit_params: Mapping[str, Any] | None = None) -> bool:
    return adapter_of(part).needs_validation_rows(part, fit_params or {})


def check_early_stopping(model: Model) -> None:
    """Refuse early stopping in a part of the model that validation rows cannot be passed to."""
    predictor, _ = _find_predictor(model)
    if isinstance(predictor, Wrapper):
        check_early_stopping(predictor.model)
        return
    for part in parts(model):
        if part is not predictor and needs_validation_rows(part):
            raise FoldwiseError(
                f"{name_of(part)} stops early, but inside {name_of(predictor)} it cannot be given "
                "rows to stop on. Leave early stopping out there, and sweep the number of trees."
            )


@contextmanager
def stopping_early(
    model: Model, rows: Rows, fit_params: Mapping[str, Any], seed: int
) -> Iterator[Model]:
    """The estimator whose `fit` trains `model`, with validation rows if it needs them."""
    predictor, parent = _find_predictor(model)
    if not needs_validation_rows(predictor, fit_params):
        yield model
        return
    stand_in = EarlyStopping(predictor, rows, seed)
    if parent is None:
        yield stand_in
    elif transforms_target(parent):
        parent.regressor = stand_in
        yield model
        parent.regressor, parent.regressor_ = predictor, parent.regressor_.model
    else:
        name = parent.steps[-1][0]
        parent.steps[-1] = (name, stand_in)
        yield model
        parent.steps[-1] = (name, predictor)


def _find_predictor(model: Model, parent: Model = None) -> tuple[Model, Model]:
    """The estimator that predicts, inside pipelines and target transforms, and what holds it."""
    last, _, pipelines = steps_of(model)[-1]
    if transforms_target(last) and last.regressor is not None:
        return _find_predictor(last.regressor, last)
    return last, pipelines[-1] if pipelines else parent


class EarlyStopping(BaseEstimator):
    """Takes a model's place, so that its validation rows pass through the same earlier steps."""

    def __init__(self, model: Model, rows: Rows, seed: int):
        self.model, self.rows, self.seed = model, rows, seed

    def fit(self, X: Table, y: Array, **fit_params: Any) -> Self:
        y, rows = np.asarray(y), self.rows
        if len(y) != len(rows):  # A sampler came before it.
            classes, target = np.unique(y, return_inverse=True)
            rows = Rows(y) if rows.classes is None else Rows(target, classes)
        train, held = validation_split(rows, _VALIDATION_SHARE, self.seed)
        weights = fit_params.get(WEIGHT)
        held_weights = None if weights is None else np.asarray(weights)[held]
        validation = adapter_of(self.model).validation_params(
            self.model, take_rows(X, held), y[held], held_weights, fit_params
        )
        params = validation | take_params(fit_params, train, len(y))
        self.model.fit(take_rows(X, train), y[train], **params)
        self.is_fitted_ = True
        return self

    def predict(self, X: Table, **params: Any) -> Array:
        return self.model.predict(X, **params)

    def __sklearn_clone__(self) -> Self:
        return type(self)(deep_copy(self.model), self.rows, self.seed)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.model)

"""One plain fit of one model."""

from typing import Any

import pandas as pd
from sklearn import config_context, get_config

from foldwise.data.rows import Array, Rows
from foldwise.fitting.adapters import ADAPTERS, adapter_of
from foldwise.fitting.adapters.base import Model, library_of
from foldwise.fitting.copying import deep_copy
from foldwise.fitting.early_stopping import stopping_early
from foldwise.fitting.inner_splits import adapting_splits
from foldwise.fitting.models import parts, settings_of
from foldwise.fitting.sample import Coding, Sample, targets
from foldwise.fitting.seeds import fold_seed, seeded_copy
from foldwise.fitting.weights import route_weights

_LIBRARIES = {adapter.library for adapter in ADAPTERS}


def train(template: Model, sample: Sample) -> tuple[Model, Coding | None]:
    """Fit a copy of an unfitted model."""
    model, rows = seeded_copy(template, sample), sample.rows
    y, coding = target_for(model, rows)
    params = dict(deep_copy(sample.fit_params))
    seed = fold_seed(sample.seed, sample.fold)
    is_routed = get_config()["enable_metadata_routing"]
    with adapting_splits(model, rows, seed), stopping_early(model, rows, params, seed) as estimator:
        if rows.weights is not None:
            keyword, is_routed = route_weights(estimator)
            params.setdefault(keyword, rows.weights.copy())
        with config_context(enable_metadata_routing=is_routed):
            estimator.fit(sample.X, y, **params)
    return model, coding


def target_for(model: Model, rows: Rows) -> tuple[Any, Coding | None]:
    """The `y` for a private copy of a model, which is made to accept those labels."""
    y, coding = targets(rows)
    nested = list(parts(model))
    # The user's code may rely on their Series. The libraries are quicker with an array.
    is_series = isinstance(rows.given, pd.Series) and not all(map(_ignores_type_of_y, nested))
    if coding:
        for part in nested:
            adapter_of(part).accept_labels(part, coding.labels)
    return _as_series(y, rows.given) if is_series else y, coding


def _ignores_type_of_y(part: Model) -> bool:
    return library_of(part) in _LIBRARIES and not any(map(callable, settings_of(part).values()))


def _as_series(y: Array, given: pd.Series) -> pd.Series:
    # scikit-learn refuses numbers that are held as objects.
    return given.astype(y.dtype) if given.dtype == object else given.copy()

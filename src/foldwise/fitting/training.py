"""One plain fit of one model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context, get_config

from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table, take_rows
from foldwise.fitting.early_stopping import stopping_early
from foldwise.fitting.inner_splits import inner_splits
from foldwise.fitting.labels import teach_labels
from foldwise.fitting.models import BOOSTERS, Model, deep_copy, library_of, parts
from foldwise.fitting.recipe import Recipe, cut_params
from foldwise.fitting.seeds import fold_seed, vary_seeds
from foldwise.fitting.weights import WEIGHT, route_weights

_TAKE_ARRAYS = ("sklearn", "imblearn", "foldwise", *BOOSTERS)


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows to train on."""

    X: Table
    rows: Rows
    seed: int
    fit_params: Mapping[str, Any] = field(default_factory=dict)
    fold: int | None = None
    """The fold from which every seed is derived, or None to use the seeds as they are."""

    @classmethod
    def of(cls, recipe: Recipe, table: Table, rows: Rows, positions: Array, seed: int) -> Self:
        """Those of the rows at `positions` that the recipe trains on."""
        if recipe.fit_rows is not None:
            positions = positions[recipe.fit_rows[positions]]
        params = cut_params(recipe.fit_params, positions, len(rows))
        rows = rows.take(positions)
        if (weights := params.pop(WEIGHT, None)) is not None:
            rows = replace(rows, weights=np.asarray(weights))
        return cls(take_rows(table, positions), rows, seed, params)

    @property
    def own_seed(self) -> int:
        """The seed for random choices that the model has no parameter for."""
        return self.seed if self.fold is None else fold_seed(self.seed, self.fold)

    def copy_of(self, template: Model) -> Model:
        """A copy of an unfitted model, seeded for these rows."""
        model = deep_copy(template)
        if self.fold is not None:
            vary_seeds(model, self.seed, self.fold)
        return model


@dataclass(frozen=True, eq=False)
class Coding:
    """How a model was told the classes."""

    labels: Array
    """The classes in its training rows, as the model knows them."""
    positions: Array
    """Where each of them stands in the study's classes."""
    n_classes: int

    def codes(self, rows: Rows) -> Array:
        """The rows' classes as 0, 1, 2 and so on, for a library's native training call."""
        return np.searchsorted(self.positions, rows.target)


def targets(rows: Rows) -> tuple[Array, Coding | None]:
    """The `y` to fit on: the user's own labels, unless no model could take them."""
    if rows.classes is None:
        return rows.target.copy(), None
    is_present = np.bincount(rows.target) > 0
    present, codes = np.flatnonzero(is_present), (is_present.cumsum() - 1)[rows.target]
    labels = rows.classes[present] if _are_usable(rows.classes) else np.arange(len(present))
    return labels[codes], Coding(labels, present, len(rows.classes))


def _are_usable(classes: Array) -> bool:
    """scikit-learn takes labels such as 0.5, or mixed objects, for a continuous target."""
    if classes.dtype.kind == "f":
        return bool((classes % 1 == 0).all())
    return classes.dtype.kind in "biuU" or all(isinstance(label, str) for label in classes)


def as_given(y: Array, sample: Sample, model: Model) -> Any:
    """A Series if the user gave one, for code that may count on it; arrays are quicker."""
    if not isinstance(sample.rows.given, pd.Series) or all(
        library_of(part) in _TAKE_ARRAYS for part in parts(model)
    ):
        return y
    return pd.Series(
        y, index=sample.X.index if isinstance(sample.X, pd.DataFrame | pd.Series) else None
    )


def train(template: Model, sample: Sample) -> tuple[Model, Coding | None]:
    """Fit a copy of an unfitted model."""
    model, rows = sample.copy_of(template), sample.rows
    y, coding = targets(rows)
    params = dict(deep_copy(sample.fit_params))
    if coding:
        teach_labels(model, coding.labels)
    is_routed = get_config()["enable_metadata_routing"]
    with (
        inner_splits(model, rows),
        stopping_early(model, rows, params, sample.own_seed) as estimator,
    ):
        if rows.weights is not None:
            keyword, is_routed = route_weights(estimator)
            params.setdefault(keyword, rows.weights.copy())
        with config_context(enable_metadata_routing=is_routed):
            estimator.fit(sample.X, as_given(y, sample, template), **params)
    return model, coding

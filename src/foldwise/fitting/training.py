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
from foldwise.fitting.models import BOOSTERS, Model, attributes, deep_copy, library_of, parts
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
    """The classes in its training rows, sorted, as the model knows them."""
    positions: Array
    """Where each of them stands in the study's classes."""
    n_classes: int

    def codes(self, rows: Rows) -> Array:
        """The rows' classes as positions in `labels`, for a library's native training call."""
        code_of_class = np.zeros(self.n_classes, dtype=np.intp)
        code_of_class[self.positions] = np.arange(len(self.positions))
        return code_of_class[rows.target]


def targets(rows: Rows) -> tuple[Array, Coding | None]:
    """The `y` to fit on, as an array of the user's own values and dtype."""
    if rows.classes is None:
        return rows.target.astype(_numeric_dtype(rows.given) or np.float64), None
    present = np.flatnonzero(np.bincount(rows.target))
    classes = rows.classes.astype(_numeric_dtype(rows.given) or rows.classes.dtype)
    if not _are_usable(classes):
        classes = np.searchsorted(present, np.arange(len(classes)))
    # Models sort their classes, whereas a study keeps ordered classes in their own order.
    present = present[np.argsort(classes[present])]
    return classes[rows.target], Coding(classes[present], present, len(classes))


def _numeric_dtype(given: Any) -> np.dtype[Any] | None:
    dtype = getattr(given, "dtype", None)
    dtype = getattr(dtype, "numpy_dtype", dtype)  # Nullable dtypes have a NumPy counterpart.
    return dtype if isinstance(dtype, np.dtype) and dtype.kind in "biuf" else None


def _are_usable(classes: Array) -> bool:
    """scikit-learn takes labels such as 0.5, or mixed objects, for a continuous target."""
    if classes.dtype.kind == "f":
        return bool((classes % 1 == 0).all())
    return classes.dtype.kind in "biuU" or all(isinstance(label, str) for label in classes)


def as_given(y: Array, sample: Sample, model: Model) -> Any:
    """The user's own Series, for code that may rely on it. Libraries are quicker with an array."""
    given = sample.rows.given
    if not isinstance(given, pd.Series) or all(map(_takes_arrays, parts(model))):
        return y
    # scikit-learn refuses numbers that are held as objects.
    return given.astype(y.dtype) if given.dtype == object else given.copy()


def _takes_arrays(part: Model) -> bool:
    has_function = any(map(callable, attributes(part).values()))
    return library_of(part) in _TAKE_ARRAYS and not has_function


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

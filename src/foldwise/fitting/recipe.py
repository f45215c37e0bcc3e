"""Everything that defines how a candidate is fitted."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Array, Rows, python_value
from foldwise.data.table import Table, as_table, column_names, take_columns
from foldwise.fitting.adapters.base import Model
from foldwise.fitting.columns import Removal
from foldwise.fitting.copying import copy_model, deep_copy, prepared, with_parameters
from foldwise.fitting.features import Features, Without
from foldwise.fitting.models import describe, parts
from foldwise.fitting.sample import WEIGHT, Sample, take_params
from foldwise.fitting.validation_sets import map_tables, validation_sets
from foldwise.keys import freeze


@dataclass(frozen=True, eq=False)
class Recipe:
    """A private snapshot, which later changes to the user's objects do not affect."""

    model: Model
    features: Features = None
    """Columns, or a function of the table that works row by row."""
    fit_rows: Array | None = None
    """True for the rows that may be trained on."""
    fit_params: Mapping[str, Any] | None = None
    _for_folds: dict[int, Model] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.fit_params, Mapping | None):
            raise FoldwiseError("fit_params must be a dict of keyword arguments for fit.")
        vars(self).update(
            model=_snapshot(self.model),
            features=_snapshot_features(self.features),
            fit_rows=None if self.fit_rows is None else np.array(self.fit_rows),
            fit_params=deep_copy(dict(self.fit_params)) if self.fit_params else None,
        )

    def take(self, positions: Array, n_rows: int) -> Self:
        """The recipe for some of the `n_rows` rows that it was written for."""
        return self._with(
            fit_rows=None if self.fit_rows is None else self.fit_rows[positions],
            fit_params=take_params(self.fit_params, positions, n_rows) or None,
        )

    def with_params(self, params: Mapping[str, Any]) -> Self:
        """The recipe with other values of the model's parameters, nested ones included."""
        values = {name: _snapshot(value) for name, value in params.items()}
        return self._with(model=with_parameters(self.model, values), _for_folds={})

    def without_columns(self, columns: tuple[Any, ...], names: Sequence[Any]) -> Self:
        """The recipe without some of `names`, which are the columns that its model sees.

        Parameters that refer to columns, by name or by position, are changed to match.
        """
        model, params = deep_copy(self.model), dict(self.fit_params or {})
        params |= Removal(columns, names, is_complete=True).apply(model, params)
        kept = [at for at, name in enumerate(names) if name not in columns]

        def narrow(X: Table) -> Table:
            given = column_names(as_table(X))
            return take_columns(as_table(X), [given[at] for at in kept])

        params |= {n: map_tables(n, value, narrow) for n, value in validation_sets(params).items()}
        features: Features = Without(self.features, columns)
        if isinstance(self.features, list):
            features = [name for name in self.features if name not in columns]
        return self._with(model=model, features=features, fit_params=params or None, _for_folds={})

    def sample(self, table: Table, rows: Rows, positions: Array, seed: int) -> Sample:
        """Those of the rows at `positions` that the recipe trains on."""
        if self.fit_rows is not None:
            positions = positions[self.fit_rows[positions]]
        params = dict(self.fit_params or {})
        if (weights := params.pop(WEIGHT, None)) is not None:
            rows = replace(rows, weights=np.asarray(weights))
        return Sample(table, rows, seed, params).take(positions)

    def for_folds(self, seed: int) -> Model:
        """The model as each fold gets it. It is cached, because a key may rely on its identity."""
        if seed not in self._for_folds:
            self._for_folds[seed] = prepared(self.model, seed, one_thread=True)
        return self._for_folds[seed]

    def describe(self) -> str:
        """The model, on one line."""
        return describe(self.model)

    def _with(self, **changes: Any) -> Self:
        """A copy that shares the other fields, by which the plan knows related recipes."""
        twin = copy.copy(self)
        vars(twin).update(changes)
        return twin


def _snapshot(value: Any) -> Any:
    if isinstance(value, str | int | float | np.generic | None):
        return value
    if (frozen := freeze(value)) is not value:
        return frozen
    value = copy_model(value)
    for part in parts(value):
        own = getattr(part, "__dict__", {})
        own.update({name: freeze(f) for name, f in own.items() if callable(f)})
    return value


def _snapshot_features(features: Any) -> Features:
    if features is None:
        return None
    if isinstance(features, type) or hasattr(features, "fit"):
        raise FoldwiseError(
            "features is a transformer or a class. Whatever is fitted belongs in a pipeline with "
            "the model: make_pipeline(transformer, model)."
        )
    if callable(features):
        frozen = freeze(features)
        return deep_copy(features) if frozen is features else frozen
    if isinstance(features, str | set | frozenset) or not isinstance(features, Iterable):
        raise FoldwiseError(
            f"features is a {type(features).__name__}. Give a list of columns, such as "
            "['age', 'height'], or a function of the table."
        )
    columns = [python_value(each) for each in features]
    if not columns:
        raise FoldwiseError("features lists no column. Name at least one, or leave it out.")
    if any(isinstance(column, bool) for column in columns):
        raise FoldwiseError("features is a mask. List the columns themselves.")
    return columns

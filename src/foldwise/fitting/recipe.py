"""Everything that defines how a candidate is fitted."""

import copy
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Array
from foldwise.data.table import Table, as_table, take_rows
from foldwise.fitting.models import Model, copy_model, deep_copy, describe, parts
from foldwise.fitting.parameters import with_parameters
from foldwise.fitting.settings import prepared
from foldwise.keys import freeze

Features = list[Any] | Callable[[Table], Table] | None
# Lists that are never about rows, though their length may match by chance.
_NOT_BY_ROW = re.compile(r"eval_|feature|callbacks|classes")


@dataclass(frozen=True, eq=False)
class Recipe:
    """A private snapshot: neither it nor the user's objects see the other's later changes."""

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
            fit_params=cut_params(self.fit_params, positions, n_rows) or None,
        )

    def with_params(self, params: Mapping[str, Any]) -> Self:
        """The recipe with other values of the model's parameters, nested ones included."""
        values = {name: _snapshot(value) for name, value in params.items()}
        return self._with(model=with_parameters(self.model, values), _for_folds={})

    def for_folds(self, seed: int) -> Model:
        """The model as each fold gets it. It is kept: a key knows an opaque part by identity."""
        if seed not in self._for_folds:
            self._for_folds[seed] = prepared(self.model, seed, one_thread=True)
        return self._for_folds[seed]

    def describe(self) -> str:
        """The model, on one line."""
        return describe(self.model)

    def _with(self, **changes: Any) -> Self:
        """Unlike `dataclasses.replace`, this shares the other fields, which marks siblings."""
        twin = copy.copy(self)
        vars(twin).update(changes)
        return twin


def cut_params(params: Mapping[str, Any] | None, positions: Array, n_rows: int) -> dict[str, Any]:
    """Cut the fit parameters that have one entry a row."""
    return {
        name: take_rows(as_table(value), positions) if is_by_row(name, value, n_rows) else value
        for name, value in (params or {}).items()
    }


def is_by_row(name: str, value: Any, n_rows: int) -> bool:
    shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
    return tuple(shape[:1]) == (n_rows,) and not _NOT_BY_ROW.search(name.rpartition("__")[2])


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
    columns = [each.item() if isinstance(each, np.generic) else each for each in features]
    if not columns:
        raise FoldwiseError("features lists no column. Name at least one, or leave it out.")
    if any(isinstance(column, bool) for column in columns):
        raise FoldwiseError("features is a mask. List the columns themselves.")
    return columns

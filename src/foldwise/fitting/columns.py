"""Leaving columns out of a table, and out of the parameters that refer to them."""

import ast
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin
from sklearn.pipeline import Pipeline

from foldwise.fitting.adapters import adapter_of
from foldwise.fitting.adapters.base import Model, classes
from foldwise.fitting.models import parts, settings_of
from foldwise.fitting.pipelines import Step, steps_of


@dataclass(frozen=True)
class Removal:
    """Columns that are removed from the table that some estimator sees."""

    removed: tuple[Any, ...]
    names: Sequence[Any] | None
    """The table's columns before the removal, or None if an earlier step may have changed them."""

    def apply(self, model: Model) -> None:
        """Edit a private copy of a model, so that it no longer refers to the columns."""
        if isinstance(model, Pipeline):
            removal = self
            for step in steps_of(model):
                removal.apply(step.estimator)
                removal = removal if _keeps_columns(step) else Removal(self.removed, None)
        elif _selects_columns(model):
            model.transformers = [self._edit_transformer(*each) for each in model.transformers]
        else:
            settings = settings_of(model)
            for name, value in self.edits(model, settings).items():
                adapter_of(model).set_parameter(model, name, value)
            for member in _direct_members(model, settings.values()):
                self.apply(member)

    def edits(self, model: Model, params: Mapping[str, Any]) -> dict[str, Any]:
        """New values for those of the parameters that the model's library reads as columns."""
        adapter = adapter_of(model)
        editors = {
            **dict.fromkeys(adapter.column_lists, self._edit_list),
            **dict.fromkeys(adapter.column_groups, self._edit_groups),
            **dict.fromkeys(adapter.column_values, self._edit_values),
        }
        edited = {}
        for name, value in params.items():
            edit = editors.get(name.rpartition("__")[2])
            if edit and isinstance(parsed := _parsed(value), Iterable):
                edited[name] = _spelled_like(value, edit(parsed))
        return edited

    def _edit_transformer(self, name: str, transformer: Model, columns: Any) -> tuple[Any, ...]:
        if callable(columns):
            Removal(self.removed, None).apply(transformer)
            return name, transformer, columns
        if isinstance(columns, str | int | np.integer):  # One column, passed as a vector.
            kept = self._edit_list([columns])
            return (name, transformer, kept[0]) if kept else (name, "drop", [])
        listed = self._listed(columns)
        if listed is None:
            return name, transformer, columns
        Removal(self.removed, [self._name(column) for column in listed]).apply(transformer)
        return name, transformer, self._edit_list(listed)

    def _listed(self, columns: Any) -> list[Any] | None:
        """A slice, a mask or a list of columns as a list of names or positions, if possible."""
        if isinstance(columns, slice) or _is_mask(columns):
            if self.names is None:
                return None
            positions = pd.Series(range(len(self.names)), pd.Index(self.names, dtype=object))
            by_name = isinstance(columns, slice) and str in (
                type(columns.start),
                type(columns.stop),
            )
            return (positions.loc if by_name else positions.to_numpy())[columns].tolist()
        return list(columns)

    def _name(self, column: Any) -> Any:
        if not _is_position(column):
            return column
        return None if self.names is None else self.names[column]

    def _renumbered(self, column: Any) -> Any:
        if not _is_position(column) or self.names is None:
            return column
        return sum(name not in self.removed for name in self.names[:column])

    def _edit_list(self, columns: Any) -> list[Any]:
        if _is_mask(columns):
            return self._edit_values(columns)
        return [self._renumbered(each) for each in columns if self._name(each) not in self.removed]

    def _edit_groups(self, groups: Any) -> list[Any]:
        return [kept for kept in map(self._edit_list, groups) if kept]

    def _edit_values(self, values: Any) -> Any:
        if isinstance(values, Mapping):
            kept = [column for column in values if self._name(column) not in self.removed]
            return {self._renumbered(column): values[column] for column in kept}
        if self.names is None or len(values) > len(self.names):
            return values
        # Some libraries allow the values for the last columns to be left out.
        return [v for name, v in zip(self.names, values, strict=False) if name not in self.removed]


def _selects_columns(model: Model) -> bool:
    return isinstance(model, classes("sklearn.compose", "ColumnTransformer"))


def _keeps_columns(step: Step) -> bool:
    kinds = (OneToOneFeatureMixin, *classes("sklearn.impute", "SimpleImputer", "KNNImputer"))
    return step.is_sampler or isinstance(step.estimator, kinds)


def _direct_members(model: Model, values: Iterable[Any]) -> list[Model]:
    """The estimators directly inside a model that are given its columns."""
    members: list[Model] = []
    # A stack's final estimator sees predictions, and a target transformer sees the target.
    others = [getattr(model, name, None) for name in ("final_estimator", "transformer")]
    seen = {id(part) for part in parts(others)}
    for part in parts(list(values)):
        if id(part) not in seen:
            members.append(part)
            seen.update(map(id, parts(part)))
    return members


def _is_position(column: Any) -> bool:
    return isinstance(column, int | np.integer)


def _is_mask(columns: Any) -> bool:
    return len(columns) > 0 and all(isinstance(each, bool | np.bool_) for each in columns)


def _parsed(value: Any) -> Any:
    """Constraints may be text, such as "(1, 0)" or "age:1,2:-1". Other text gives None."""
    if not isinstance(value, str):
        return value
    try:
        if ":" not in value:
            return ast.literal_eval(value)
        pairs = (each.strip().split(":") for each in value.split(","))
        return {int(key) if key.isdigit() else key: ast.literal_eval(text) for key, text in pairs}
    except (ValueError, SyntaxError):
        return None


def _spelled_like(original: Any, edited: Any) -> Any:
    if isinstance(original, str) and not isinstance(edited, Mapping):
        return json.dumps(edited) if original.startswith("[") else tuple(edited)
    if isinstance(original, np.ndarray):
        return np.array(edited, dtype=original.dtype)
    return tuple(edited) if isinstance(original, tuple) else edited

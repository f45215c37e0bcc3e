"""Leaving columns out of a table, and out of the parameters that refer to them."""

import ast
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin
from sklearn.pipeline import Pipeline

from foldwise.data.errors import FoldwiseError
from foldwise.fitting.adapters import adapter_of
from foldwise.fitting.adapters.base import Model, classes
from foldwise.fitting.models import Step, parts, settings_of, steps_of
from foldwise.fitting.sample import keyword_of


@dataclass(frozen=True)
class Removal:
    """Columns that are removed from the table that some estimator sees."""

    removed: tuple[Any, ...]
    names: Sequence[Any] = ()
    """The table's columns before the removal, from the first one for as far as they are known."""
    is_complete: bool = False
    """Whether `names` holds them all. An earlier step may add any number of columns."""

    def apply(self, model: Model, fit_params: Mapping[str, Any]) -> dict[str, Any]:
        """Edit a private copy of a model, so that it no longer refers to the columns.

        Returns new values for those of its fit parameters that refer to columns.
        """
        edited: dict[str, Any] = {}
        if not self.removed:
            return edited
        if isinstance(model, Pipeline):
            removal = self
            for step in steps_of(model):
                following = removal._after(step.estimator)
                edited |= removal.apply(step.estimator, fit_params)
                removal = following
        elif _selects_columns(model):
            model.transformers = [self._edit_transformer(*each) for each in model.transformers]
        else:
            settings = settings_of(model)
            for name, value in self._edits(model, settings).items():
                adapter_of(model).set_parameter(model, name, value)
            edited = self._edits(model, fit_params)
            for member in _direct_members(model, settings.values()):
                edited |= self.apply(member, fit_params)
        return edited

    def _after(self, transformer: Model) -> "Removal":
        """The removal as it shows in the output of a transformer that has not been edited yet."""
        if not self.removed and not self.is_complete:
            return Removal(())
        if isinstance(transformer, Pipeline):
            return reduce(Removal._after, (each.estimator for each in steps_of(transformer)), self)
        if _selects_columns(transformer):
            return self._after_selection(transformer)
        settings = settings_of(transformer)
        if _keeps_columns(transformer):
            return replace(self, is_complete=False) if settings.get("add_indicator") else self
        has_fixed_width = isinstance(settings.get("n_components"), int)
        return Removal(() if has_fixed_width else self.removed)

    def _after_selection(self, selector: Model) -> "Removal":
        """A ColumnTransformer puts its transformers' outputs side by side, and renames them."""
        given = [(name, each, self._within(cols)) for name, each, cols in selector.transformers]
        rest = Removal(self.removed)
        if self.is_complete and all(own.is_complete for _, _, own in given):
            used = {column for _, _, own in given for column in own.names}
            rest = self._within([at for at, name in enumerate(self.names) if name not in used])
        removed, names, is_complete = [], [], True
        for name, transformer, own in [*given, ("remainder", selector.remainder, rest)]:
            if transformer == "drop" or (own.is_complete and not own.names):
                continue
            output = own._after(transformer)
            prefix = f"{name}__" if selector.verbose_feature_names_out else ""
            removed += [f"{prefix}{column}" for column in output.removed]
            names += [f"{prefix}{column}" for column in output.names if is_complete]
            is_complete &= output.is_complete
        return Removal(tuple(removed), names, is_complete)

    def _within(self, columns: Any) -> "Removal":
        """The removal among the columns that a ColumnTransformer gives to one transformer."""
        listed = self._listed(columns)
        if listed is None:
            return Removal(self.removed)
        names = [self._name(column) for column in listed]
        return Removal(tuple(name for name in names if name in self.removed), names, True)

    def _edits(self, model: Model, params: Mapping[str, Any]) -> dict[str, Any]:
        """New values for those of the parameters that the model's library reads as columns."""
        adapter = adapter_of(model)
        editors = {
            **dict.fromkeys(adapter.column_lists, self._edit_list),
            **dict.fromkeys(adapter.column_groups, self._edit_groups),
            **dict.fromkeys(adapter.column_values, self._edit_values),
        }
        edited = {}
        for name, value in params.items():
            edit = editors.get(keyword_of(name))
            if edit and isinstance(parsed := _parsed(value), Iterable):
                edited[name] = _spelled_like(value, edit(parsed))
        return edited

    def _edit_transformer(self, name: str, transformer: Model, columns: Any) -> tuple[Any, ...]:
        self._within(columns).apply(transformer, {})
        if (listed := self._listed(columns)) is None:
            return name, transformer, columns
        kept = self._edit_list(listed)
        if _is_one_column(columns):  # It is passed as a vector.
            return (name, transformer, kept[0]) if kept else (name, "drop", [])
        return name, transformer, kept

    def _listed(self, columns: Any) -> list[Any] | None:
        """Any selection of columns as a list of names or positions, if possible."""
        if callable(columns):
            return None
        if _is_one_column(columns):
            return [columns]
        if not isinstance(columns, slice) and not _is_mask(columns):
            return list(columns)
        if not self.is_complete:
            return None
        positions = pd.Series(range(len(self.names)), pd.Index(self.names, dtype=object))
        by_name = isinstance(columns, slice) and str in (type(columns.start), type(columns.stop))
        return (positions.loc if by_name else positions.to_numpy())[columns].tolist()

    def _name(self, column: Any) -> Any:
        if not _is_position(column):
            return column
        if not self.is_complete and not 0 <= column < len(self.names):
            raise FoldwiseError(
                f"The model refers to column {column} of what an earlier step returns, and leaving "
                "a column out could put another one at that position. Refer to it by name, or "
                "write the model without the column and add it as a candidate."
            )
        return self.names[column]

    def _renumbered(self, column: Any) -> Any:
        if not _is_position(column):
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
        if len(values) > len(self.names):
            return values  # The library raises if their number no longer matches the columns.
        # Some libraries allow the values for the last columns to be left out.
        return [v for name, v in zip(self.names, values, strict=False) if name not in self.removed]


def _selects_columns(model: Model) -> bool:
    return isinstance(model, classes("sklearn.compose", "ColumnTransformer"))


def _keeps_columns(transformer: Model) -> bool:
    kinds = (OneToOneFeatureMixin, *classes("sklearn.impute", "SimpleImputer", "KNNImputer"))
    passes_through = transformer in (None, "passthrough")
    return passes_through or Step(transformer).is_sampler or isinstance(transformer, kinds)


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


def _is_one_column(columns: Any) -> bool:
    return isinstance(columns, str) or _is_position(columns)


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

"""The variants of a recipe that a sweep or an ablation tries."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sized
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from foldwise.data import limits
from foldwise.data.errors import FoldwiseError, unknown
from foldwise.data.table import Table, column_names
from foldwise.fitting import Recipe
from foldwise.fitting.features import apply_features
from foldwise.results.grid import Axis, from_text, settings_of, to_text
from foldwise.results.phrases import setting_text

_FEWER = "Take a coarser step first, then sweep around the best value."
_MOST_COLUMNS = 1_000_000


@dataclass(frozen=True)
class Variant:
    recipe: Recipe
    change: dict[str, Any]
    """What `rebuild` needs to make the recipe again from its base, ready for JSON."""
    description: str


def read_axes(parameter_values: Mapping[str, Any]) -> tuple[Axis, ...]:
    if not 1 <= len(parameter_values) <= 2:
        raise FoldwiseError(
            f"A sweep takes one or two parameters, not {len(parameter_values)}, as in "
            "study.sweep('base', max_depth=range(2, 9)). For more, keep the best and sweep on."
        )
    axes = tuple(Axis(name, _values(name, given)) for name, given in parameter_values.items())
    size = math.prod(len(axis.values) for axis in axes)
    limits.check_count(size, limits.SWEEP_VALUES, "values in a sweep", _FEWER)
    return axes


def parameter_variants(base: Recipe, axes: tuple[Axis, ...]) -> list[Variant]:
    description = base.describe()
    return [
        Variant(
            base.with_params(setting),
            {"setting": {name: to_text(value) for name, value in setting.items()}},
            f"{description} with {setting_text(setting)}",
        )
        for setting in settings_of(axes)
    ]


def read_column_sets(columns: Any, base: Recipe, X: Table) -> dict[Any, tuple[Any, ...]]:
    """What to leave out in turn, by name. The columns are those that the model sees."""
    if isinstance(columns, Mapping):
        sets = {name: _as_set(each) for name, each in columns.items()}
    else:
        found = map(_as_set, _values("columns", columns))
        sets = {each[0] if len(each) == 1 else ", ".join(map(str, each)): each for each in found}
    features = base.features
    names = features if isinstance(features, list) else column_names(apply_features(features, X))
    known = set(names)
    for name, left_out in sets.items():
        for column in left_out:
            if column not in known:
                raise unknown("column", column, names)
        if not left_out or known <= set(left_out):
            raise FoldwiseError(f"Leaving out {name!r} leaves all columns, or none. Change it.")
    if not sets:
        raise FoldwiseError("columns is empty. Name the columns, or sets of them, to leave out.")
    return sets


def ablation_variants(base: Recipe, sets: Mapping[Any, tuple[Any, ...]], X: Table) -> list[Variant]:
    names = column_names(apply_features(base.features, X))
    description = base.describe()
    return [
        Variant(
            base.without_columns(columns, names),
            {"without": to_text(columns)},
            f"{description} without {name}",
        )
        for name, columns in sets.items()
    ]


def rebuild(base: Recipe, change: Mapping[str, Any], X: Table) -> Recipe | None:
    """The variant that a stored change describes, as far as text can describe it."""
    try:
        if "without" in change:
            names = column_names(apply_features(base.features, X))
            return base.without_columns(from_text(change["without"]), names)
        return base.with_params({name: from_text(text) for name, text in change["setting"].items()})
    except FoldwiseError:
        return None


def _values(name: str, given: Any) -> tuple[Any, ...]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise FoldwiseError(f"{name} is {given!r}. Give a list or a range of values to try.")
    listed = list(islice(given, limits.SWEEP_VALUES + 1))
    limits.check_count(len(listed), limits.SWEEP_VALUES, "values in a sweep", _FEWER)
    if not listed:
        raise FoldwiseError(f"{name} has no values. Give at least one.")
    values = [value.item() if isinstance(value, np.generic) else value for value in listed]
    if isinstance(given, set | frozenset):
        values.sort(key=to_text)
    # Rounded log ranges repeat values. Objects may differ where their descriptions do not.
    is_literal = str | int | float | tuple | None
    distinct = {repr(v) if isinstance(v, is_literal) else id(v): v for v in values}
    return tuple(distinct.values())


def _as_set(columns: Any) -> tuple[Any, ...]:
    is_many = isinstance(columns, Sized) and not isinstance(columns, str)
    listed = list(islice(columns, _MOST_COLUMNS)) if is_many else [columns]
    if not all(isinstance(each, Hashable) for each in listed) or len(listed) == _MOST_COLUMNS:
        raise FoldwiseError("Each thing to leave out must be a column, or a list of columns.")
    return tuple(each.item() if isinstance(each, np.generic) else each for each in listed)

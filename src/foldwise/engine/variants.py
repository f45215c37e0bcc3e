"""The variants of a recipe that a sweep or an ablation tries."""

import itertools
import math
from collections.abc import Hashable, Iterable, Mapping, Sized
from dataclasses import dataclass
from typing import Any

from foldwise.data import limits
from foldwise.data.errors import FoldwiseError, unknown
from foldwise.data.messages import message
from foldwise.data.rows import python_value
from foldwise.data.table import Table, column_names
from foldwise.data.text import from_text, is_literal, numbered, setting_text, to_text
from foldwise.fitting import Recipe, apply_features
from foldwise.store.records import Origin

LEFT_OUT = "without"
"""The one parameter of an ablation."""

Setting = dict[str, Any]
"""A value for each of some parameters."""
ParameterValues = dict[str, dict[str, Any]]
"""For each parameter, its values by their text."""

_FEWER = "Take a coarser step first, then sweep around the best value."
_MOST_COLUMNS = 1_000_000


@dataclass(frozen=True)
class Variant:
    parameters: dict[str, str]
    """As a `Trial` holds them."""
    recipe: Recipe
    origin: Origin
    """What `rebuild` needs, apart from the key of the base."""
    description: str


def read_parameter_values(given: Mapping[str, Any]) -> ParameterValues:
    if not 1 <= len(given) <= 2:
        template = "A sweep takes one or two parameters, not {n}. For more, use {search}."
        raise FoldwiseError(message(template, n=len(given)))
    found = {name: by_text(_values(name, values)) for name, values in given.items()}
    size = math.prod(map(len, found.values()))
    limits.check_count(size, limits.SWEEP_VALUES, "values in a sweep", _FEWER)
    return found


def by_text(values: Iterable[Any]) -> dict[str, Any]:
    values = list(values)
    return dict(zip(numbered(map(to_text, values)), values, strict=True))


def parameter_variants(base: Recipe, values: ParameterValues) -> list[Variant]:
    """Every combination, with the last parameter changing fastest."""
    description, variants = base.describe(), []
    for texts in itertools.product(*values.values()):
        parameters = dict(zip(values, texts, strict=True))
        setting = {name: values[name][text] for name, text in parameters.items()}
        variants.append(variant_of(base, description, parameters, setting))
    return variants


def variant_of(base: Recipe, description: str, texts: dict[str, str], setting: Setting) -> Variant:
    described = f"{description} with {setting_text(setting)}"
    return Variant(texts, base.with_params(setting), Origin(setting=texts), described)


def columns_seen(recipe: Recipe, X: Table) -> list[Any]:
    features = recipe.features
    return features if isinstance(features, list) else column_names(apply_features(features, X))


def read_column_sets(columns: Any, names: list[Any]) -> dict[Any, tuple[Any, ...]]:
    """What to leave out in turn, by name. `names` are the columns that the model sees."""
    known = set(names)
    if isinstance(columns, Mapping):
        sets = {name: _as_set(each, known) for name, each in columns.items()}
    else:
        found = (_as_set(each, known) for each in _values("columns", columns))
        sets = {each[0] if len(each) == 1 else ", ".join(map(str, each)): each for each in found}
    for name, left_out in sets.items():
        for column in left_out:
            if column not in known:
                raise unknown("column", column, names)
        if not left_out or known <= set(left_out):
            raise FoldwiseError(f"Leaving out {name!r} leaves all columns, or none. Change it.")
    if not sets:
        raise FoldwiseError("columns is empty. Name the columns, or sets of them, to leave out.")
    return sets


def ablation_variants(
    base: Recipe, sets: Mapping[Any, tuple[Any, ...]], seen: list[Any]
) -> list[Variant]:
    description = base.describe()
    return [
        Variant(
            {LEFT_OUT: text},
            base.without_columns(sets[name], seen),
            Origin(without=to_text(sets[name])),
            f"{description} without {name}",
        )
        for text, name in by_text(sets).items()
    ]


def rebuild(base: Recipe, origin: Origin, X: Table) -> Recipe | None:
    """The variant that a stored origin describes. An object cannot be made again from its text."""
    texts = [origin.without] if origin.without else list((origin.setting or {}).values())
    if not all(map(is_literal, texts)):
        return None
    if origin.without:
        return base.without_columns(from_text(origin.without), columns_seen(base, X))
    return base.with_params({name: from_text(t) for name, t in (origin.setting or {}).items()})


def _values(name: str, given: Any) -> list[Any]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise FoldwiseError(f"{name} is {given!r}. Give a list or a range of values to try.")
    listed = list(itertools.islice(given, limits.SWEEP_VALUES + 1))
    limits.check_count(len(listed), limits.SWEEP_VALUES, "values in a sweep", _FEWER)
    if not listed:
        raise FoldwiseError(f"{name} has no values. Give at least one.")
    values = [python_value(value) for value in listed]
    if isinstance(given, set | frozenset):
        values.sort(key=to_text)
    # Rounded log ranges repeat values. Objects may differ where their descriptions do not.
    plain = str | int | float | tuple | None
    return list({repr(v) if isinstance(v, plain) else id(v): v for v in values}.values())


def _as_set(columns: Any, known: set[Any]) -> tuple[Any, ...]:
    """A tuple is one column if the table has one of that name, and otherwise several."""
    is_one = isinstance(columns, tuple) and all(isinstance(each, Hashable) for each in columns)
    if (is_one and columns in known) or isinstance(columns, str) or not isinstance(columns, Sized):
        listed = [columns]
    else:
        listed = list(itertools.islice(columns, _MOST_COLUMNS))  # type: ignore[call-overload]
    if not all(isinstance(each, Hashable) for each in listed) or len(listed) == _MOST_COLUMNS:
        raise FoldwiseError("Each thing to leave out must be a column, or a list of columns.")
    return tuple(python_value(each) for each in listed)

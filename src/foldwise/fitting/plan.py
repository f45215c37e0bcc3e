"""Deciding, before any fit, which candidates share work on a fold."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from foldwise.data.digests import digest_of_json
from foldwise.data.folds import Folds
from foldwise.data.rows import Rows
from foldwise.fitting.adapters import adapter_of
from foldwise.fitting.adapters.shortcut import Ladder, Model, Shortcut
from foldwise.fitting.conversion import Conversion
from foldwise.fitting.recipe import Recipe
from foldwise.fitting.sample import WEIGHT
from foldwise.fitting.shared_steps import SharedStep, split_pipeline
from foldwise.keys import fingerprint

_MOST_FITS = 64
_MOST_VALUES, _MOST_VALUES_OF_A_LADDER = 1_000_000, 4_000_000
"""Limits on one task, so that a kill loses little and its results take little memory."""


@dataclass(frozen=True, eq=False)
class PlannedModel:
    """A recipe, taken apart for fitting."""

    recipe: Recipe
    model: Model
    """The estimator that follows the leading steps."""
    steps: tuple[SharedStep, ...] = ()
    shortcut: Shortcut | None = None
    series: Hashable = None
    """Equal for candidates that one fit serves, if they train on the same rows."""
    conversion: Conversion | None = None
    shared_fit: str | None = None
    """As in `Times`. Unlike `series`, it is the same in every process."""


class Task(NamedTuple):
    """Candidates that share work on one fold, series by series."""

    fold: int
    series: tuple[tuple[Any, ...], ...]


def plan_model(recipe: Recipe, model: Model, rows: Rows, shortcuts: bool) -> PlannedModel:
    """`model` is the prepared copy of the recipe's model."""
    params = recipe.fit_params or {}
    if not shortcuts or params.keys() - {WEIGHT}:
        return PlannedModel(recipe, model, series=id(model))
    steps, last = split_pipeline(model, rows, is_weighted=rows.weights is not None or bool(params))
    shortcut, series = _find_shortcut(last)
    conversion = shortcut.conversion(last) if shortcut and not steps else None
    ladder = None
    if isinstance(shortcut, Ladder):
        ladder = digest_of_json([str(series), *(each.key for each in steps)])
    return PlannedModel(
        recipe, last, steps, shortcut, (steps, series or id(last)), conversion, ladder
    )


def one_fit_serves(a: Recipe, b: Recipe, rows: Rows) -> bool:
    """Whether a shortcut reads both off one fit. They must be variants of one recipe."""
    first, second = (plan_model(each, each.for_folds(0), rows, True) for each in (a, b))
    return first.series == second.series


def _find_shortcut(model: Model) -> tuple[Shortcut, Hashable] | tuple[None, None]:
    for shortcut in adapter_of(model).shortcuts:
        if (series := shortcut.series(model)) is not None:
            return shortcut, series
    return None, None


def training_key(recipe: Recipe) -> Hashable:
    """Equal for recipes that train on the same table, rows and fit parameters."""
    is_usual = recipe.fit_rows is None and recipe.fit_params is None
    return id(recipe.features), is_usual or fingerprint(recipe.fit_rows, recipe.fit_params)


def plan(
    candidates: Mapping[Any, PlannedModel],
    todo: Mapping[Any, Sequence[int]],
    folds: Folds,
    rows: Rows,
    workers: int,
) -> list[Task]:
    """The tasks, table by table and then fold by fold, so that a failure is known early."""
    values_per_row = 1 + 2 * rows.n_classes
    tasks, sizes = [], folds.test_sizes.tolist()
    for groups in _groups(candidates).values():
        due: dict[int, dict[Hashable, list[Any]]] = defaultdict(lambda: defaultdict(list))
        for group, keys in groups.items():
            for key in keys:
                for fold in set(todo[key]):
                    due[int(fold)][group].append(key)
        n_left_over = len(due) % workers
        for place, fold in enumerate(sorted(due)):
            # The folds that are left over at the end are split, so that no worker is idle.
            pieces = -(-2 * workers // n_left_over) if place >= len(due) - n_left_over else 1
            for keys in due[fold].values():
                # Splitting a ladder means fitting its first members again.
                is_ladder = isinstance(candidates[keys[0]].shortcut, Ladder)
                most_values = _MOST_VALUES_OF_A_LADDER if is_ladder else _MOST_VALUES
                most_keys = max(1, most_values // max(1, sizes[fold] * values_per_row))
                series = [tuple(same) for _, same in groupby(keys, lambda k: candidates[k].series)]
                most_fits = min(_MOST_FITS, -(-len(series) // pieces))
                tasks += [Task(fold, each) for each in _pack(series, most_fits, most_keys)]
    return tasks


def _groups(candidates: Mapping[Any, PlannedModel]) -> dict[Hashable, dict[Hashable, list[Any]]]:
    """The keys by training rows, then by what they share, with each series in one run."""
    nested: dict[Hashable, Any] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    known: dict[Hashable, Hashable] = {}
    for key, candidate in sorted(candidates.items(), key=lambda item: item[1].steps):
        recipe = candidate.recipe
        identity = id(recipe.features), id(recipe.fit_rows), id(recipe.fit_params)
        if identity not in known:
            known[identity] = training_key(recipe)
        nested[known[identity]][_shared_work(candidate)][candidate.series].append(key)
    return {
        training: {
            group: [key for keys in series.values() for key in keys]
            for group, series in groups.items()
        }
        for training, groups in nested.items()
    }


def _shared_work(candidate: PlannedModel) -> Hashable:
    if candidate.steps:
        return candidate.steps[0]
    if candidate.shortcut and candidate.shortcut.shares_fold:
        return candidate.shortcut, candidate.conversion
    return candidate.series


def _pack(
    series: Sequence[tuple[Any, ...]], most_fits: int, most_keys: int
) -> Iterator[tuple[tuple[Any, ...], ...]]:
    packed: list[tuple[Any, ...]] = []
    for keys in series:
        for start in range(0, len(keys), most_keys):
            part = keys[start : start + most_keys]
            if len(packed) == most_fits or sum(map(len, packed)) + len(part) > most_keys:
                yield tuple(packed)
                packed = []
            packed.append(part)
    yield tuple(packed)

"""Bring one candidate into a study."""

from dataclasses import replace
from typing import Any

from foldwise.data.errors import FitError, FoldwiseError, notice
from foldwise.fitting import Recipe
from foldwise.results.derive.catalog import Catalog
from foldwise.store import Candidate, digest_of
from foldwise.study.inputs import note_columns
from foldwise.study.outside import read_predictions
from foldwise.study.upkeep import bind, note_failure
from foldwise.study.workshop import Workshop


def add_model(workshop: Workshop, name: str, recipe: Recipe) -> None:
    store = workshop.archive.store
    workshop.check(recipe)
    [key] = workshop.keys([recipe])
    workshop.recipes[key] = recipe
    workshop.failures.pop(key, None)
    store.register([Candidate(key, name, recipe.describe())])
    workshop.fill([key])
    if failure := workshop.failures.get(key):
        note_failure(store, name, str(failure))
        error = FitError(f"{name!r} {failure}")
        error.add_note(failure.trace)
        raise error
    with store.transaction():
        bind(store, name, key, added=True)
        note_columns(store, name, recipe, workshop.table)


def add_predictions(workshop: Workshop, name: str, given: Any) -> None:
    predictions = read_predictions(given, workshop.archive.record)
    needed = workshop.archive.metric.responses
    if needed and not set(needed) & set(predictions.responses):
        raise FoldwiseError(
            f"The scoring {workshop.archive.metric.name!r} needs probabilities, and "
            "these predictions are labels. Give what predict_proba returns."
        )
    key = f"outside {digest_of(*predictions.responses.values())}"
    workshop.put(Candidate(key, name, "predictions made elsewhere", {"outside": True}), predictions)
    bind(workshop.archive.store, name, key)


def base_of_sweep(workshop: Workshop, name: str) -> tuple[Candidate, Recipe]:
    """The named candidate and its recipe, fitted anew if code that it uses has changed."""
    catalog = Catalog(workshop.archive.store)
    base = catalog.get(name)
    if base.members:
        raise FoldwiseError(
            f"{name!r} is an average of several models, which has no parameters of its own. "
            "Sweep one of its members, or keep a sweep with values='best'."
        )
    recipe = workshop.recipes.get(base.key)
    if recipe is not None and name in catalog.names:
        [key] = workshop.keys([recipe])
        if key != base.key:
            notice(f"Code or values that {name!r} uses have changed, so it is fitted again.")
            add_model(workshop, name, recipe)
            return replace(base, key=key), recipe
    workshop.members(catalog, base)
    return base, workshop.recipes[base.key]

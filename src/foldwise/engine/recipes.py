"""Finding the models behind a stored candidate, for a look at the holdout or the final fit."""

from typing import Any

from foldwise.data.errors import FoldwiseError, listing
from foldwise.data.table import take_rows
from foldwise.engine.registry import Registry
from foldwise.engine.runner import KnownRecipe
from foldwise.engine.session import Session
from foldwise.engine.variants import rebuild
from foldwise.estimators.final import fit_final
from foldwise.fitting import Recipe
from foldwise.store.records import Candidate

Members = dict[str, tuple[Recipe, float]]
"""By key, the recipe and the weight of each model in a candidate."""


def members_of(session: Session, registry: Registry, candidate: Candidate) -> Members:
    weights = _flatten(registry, candidate)
    parts = [candidate if key == candidate.key else registry.candidates[key] for key in weights]
    recipes = [find_recipe(session, registry, part, candidate) for part in parts]
    runner = session.runner
    if runner.hashes(recipes) != [runner.recipes[key].hash for key in weights]:
        raise FoldwiseError(
            f"Code or values that {candidate.label!r} uses have changed since it was validated. "
            f"Add {_source_names(registry, candidate)} again."
        )
    return {key: (recipe, weights[key]) for key, recipe in zip(weights, recipes, strict=True)}


def find_recipe(
    session: Session, registry: Registry, candidate: Candidate, whole: Candidate
) -> Recipe:
    """`whole` is what the user asked for: the candidate itself, or a blend that it is in."""
    name = whole.label
    if candidate.origin.outside:
        raise FoldwiseError(
            f"{name!r} rests on predictions made elsewhere, so there is no model to fit. Choose a "
            "candidate that study.add was given a model for."
        )
    session.runner.check_has_data()
    if recipe := _recall(session, registry, candidate):
        return recipe
    if any(each.label in session.added for each in registry.sources(whole)):
        raise FoldwiseError(
            f"{name!r} was made from {_source_names(registry, whole)} with other data, code or "
            "objects than it has now. Repeat the calls that made it."
        )
    raise FoldwiseError(
        f"A study's file holds no models. To fit {name!r}, add {_source_names(registry, whole)} "
        "again as before. Its stored predictions are reused."
    )


def fit_on_all_rows(session: Session, name: str) -> Any:
    """The final model. Forward folds with a window limit it to the latest rows too."""
    setup, options, registry = session.setup, session.runner.options, session.registry()
    members = list(members_of(session, registry, registry.get(name)).values())
    X, rows = session.runner.X, setup.all_rows
    if len(positions := setup.final_training_rows()) < len(rows):
        members = [(recipe.take(positions, len(rows)), weight) for recipe, weight in members]
        X, rows = take_rows(X, positions), rows.take(positions)
    return fit_final(
        members, X, rows, seed=setup.seed, n_jobs=options.n_jobs, shortcuts=options.shortcuts
    )


def _recall(session: Session, registry: Registry, candidate: Candidate) -> Recipe | None:
    """The recipe if it is at hand, or can be made again from that of the candidate's base."""
    recipes = session.runner.recipes
    added, own = session.added.get(candidate.label, (None, None))
    if added and added.key == candidate.key and candidate.key in recipes:
        return own  # Two names with one key may still differ in their threads or verbosity.
    if candidate.key not in recipes:
        recipe = _equivalent(session, registry.candidates[candidate.key])
        if recipe is None and candidate.origin.base:
            base = _recall(session, registry, registry.candidates[candidate.origin.base])
            recipe = base and rebuild(base, candidate.origin, session.table)
        if recipe is None:
            return None
        recipes[candidate.key] = KnownRecipe(recipe, session.runner.hashes([recipe])[0])
    return recipes[candidate.key].recipe


def _equivalent(session: Session, stored: Candidate) -> Recipe | None:
    """The same model under a new key, as after an upgrade: same columns, same predictions."""

    def columns(candidate: Candidate) -> set[str]:
        return set(session.store.inputs.get(candidate.inputs or "", ()))

    alike = [
        (added, recipe)
        for added, recipe in session.added.values()
        if added.identity == stored.identity and columns(stored) in (columns(added), set())
    ]
    by_name = (recipe for added, recipe in alike if added.label == stored.label)
    # Version 1 gave one key, and the first one's label, to names that differ only in the holdout.
    renamed = (recipe for added, recipe in alike if added.description == stored.description)
    return next(by_name, None) or (next(renamed, None) if stored.is_from_version_1 else None)


def _source_names(registry: Registry, candidate: Candidate) -> str:
    return listing(dict.fromkeys(each.label for each in registry.sources(candidate)))


def _flatten(registry: Registry, candidate: Candidate) -> dict[str, float]:
    """The weight of each model, through any blends of blends."""
    weights = {candidate.key: 1.0}
    for each in reversed(registry.lineage(candidate)):
        if each.origin.members and (weight := weights.pop(each.key, 0.0)):
            for key, share in each.origin.members:
                weights[key] = weights.get(key, 0.0) + weight * share
    return weights

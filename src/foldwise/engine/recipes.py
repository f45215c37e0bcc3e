"""Finding the models behind a stored candidate, for a look at the holdout or the final fit."""

from typing import Any

from foldwise.data.errors import FoldwiseError, listing
from foldwise.data.table import take_rows
from foldwise.engine.registry import Registry
from foldwise.engine.session import Session
from foldwise.engine.variants import rebuild
from foldwise.estimators.final import Member, fit_final
from foldwise.fitting import Recipe
from foldwise.store.records import Candidate

Members = list[tuple[str, Member]]
"""Each model in a candidate, with its key."""


def members_of(session: Session, registry: Registry, candidate: Candidate) -> Members:
    weights = registry.models_of(candidate)
    keys = list(dict.fromkeys(key for key, _ in weights))
    parts = [candidate if key == candidate.key else registry.candidates[key] for key in keys]
    recipes = {part.key: find_recipe(session, registry, part, candidate) for part in parts}
    runner = session.runner
    if runner.hashes(list(recipes.values())) != [runner.recipes[key].hash for key in keys]:
        raise FoldwiseError(
            f"Code or values that {candidate.label!r} uses have changed since it was validated. "
            f"Add {_source_names(registry, candidate)} again."
        )
    return [(key, Member(recipes[key], weight, rule)) for (key, rule), weight in weights.items()]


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
    members = [each for _, each in members_of(session, registry, registry.get(name))]
    X, rows = session.runner.X, setup.all_rows
    if len(positions := setup.final_training_rows()) < len(rows):
        members = [e._replace(recipe=e.recipe.take(positions, len(rows))) for e in members]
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
        session.runner.remember(candidate.key, recipe)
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

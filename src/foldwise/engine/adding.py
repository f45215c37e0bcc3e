"""Bring one candidate into a study."""

from dataclasses import replace
from typing import Any

from foldwise.data.digests import ALL_COLUMNS, digest_of, digest_of_json
from foldwise.data.errors import FitError, FoldwiseError, notice
from foldwise.data.messages import message
from foldwise.data.outside_predictions import read_predictions
from foldwise.data.text import to_text
from foldwise.engine.audit import store_findings
from foldwise.engine.candidate_audit import audit_candidate
from foldwise.engine.names import bind, note_failure
from foldwise.engine.recipes import find_recipe
from foldwise.engine.session import Session
from foldwise.engine.version_1 import check_adopted_columns
from foldwise.fitting import Recipe, has_its_own_score, plain_parameters
from foldwise.fitting.exposure import check_target_is_hidden
from foldwise.fitting.models import name_of, steps_of
from foldwise.leaks import Finding
from foldwise.store.records import Candidate, Origin, ParametersRecord

_LONGEST_VALUE = 200


def check_recipe(session: Session, recipe: Recipe) -> list[Finding]:
    """Gives the findings on the columns that it sees."""
    session.runner.check_has_data()
    check_target_is_hidden(recipe, session.setup)
    session.runner.check(recipe)
    if session.scoring.metric.calls_score and has_its_own_score(recipe.model):
        raise FoldwiseError(
            "The scorer calls model.score, and this model has a score method of its own. A scorer "
            "gets only stored predictions, so let it call predict, or name the metric."
        )
    return audit_candidate(session, recipe)


def add_model(session: Session, name: str, recipe: Recipe) -> Candidate:
    store, earlier = session.store, session.store.names.get(name)
    candidate = fit_model(session, name, recipe)
    with store.transaction():
        bind(store, name, candidate.key, added=True)
        if earlier:
            check_adopted_columns(session, store.candidate(earlier.key), candidate)
    return candidate


def fit_model(session: Session, label: str, recipe: Recipe) -> Candidate:
    """Fit what is missing, and keep the recipe at hand, without putting a name on the list."""
    findings = check_recipe(session, recipe)
    draft = _draft(session, label, recipe)
    candidate = _fit(session, draft, recipe, verify_again=True)
    store_findings(session.store, candidate.key, findings)
    session.added[label] = replace(candidate, description=draft.description), recipe
    return candidate


def register_model(session: Session, label: str, recipe: Recipe) -> Candidate:
    """Keep a recipe at hand without fitting it, as the base of a search."""
    check_target_is_hidden(recipe, session.setup)
    findings = audit_candidate(session, recipe)
    draft = _draft(session, label, recipe)
    key = _register(session, draft, recipe, False)
    store_findings(session.store, key, findings)
    return replace(session.store.candidate(key), label=label)


def recall_unfitted(session: Session, stored: Candidate, recipe: Recipe) -> None:
    """Give such a base its recipe again. It has no predictions by which to recognise it."""
    session.runner.remember(stored.key, recipe)


def add_predictions(session: Session, name: str, given: Any) -> None:
    predictions, metric = read_predictions(given, session.setup), session.scoring.metric
    if metric.responses and not set(metric.responses) & set(predictions.responses):
        raise FoldwiseError(
            f"The scoring {metric.name!r} needs probabilities, and these predictions are labels. "
            "Give what predict_proba returns."
        )
    key = f"outside {digest_of(*predictions.responses.values())}"
    candidate = Candidate(key, name, "predictions made elsewhere", Origin(outside=True))
    session.runner.put(candidate, predictions, session.setup.folds.repeats)
    bind(session.store, name, key)


def base_of_sweep(session: Session, name: str, verify_again: bool) -> tuple[Candidate, Recipe]:
    """The named candidate and its recipe, fitted again if what its code reads has changed.

    With `verify_again`, that is tested whenever stored trials around it might be reused.
    """
    registry = session.registry()
    stored = registry.get(name)
    if stored.origin.threshold:
        raise FoldwiseError(
            f"{name!r} is a threshold on another candidate, and has no parameters of its own. Tune "
            "that candidate first, and choose its threshold last."
        )
    if stored.origin.members:
        raise FoldwiseError(
            message(
                "{name!r} is an average of several models, which has no parameters of its own. "
                "Choose one of its members, or keep a sweep or a search with {best_value}.",
                name=name,
            )
        )
    recipe = find_recipe(session, registry, stored, stored)
    has_trials = any(each.origin.base == stored.key for each in registry.tried)
    draft = replace(stored, inputs=_note_inputs(session, recipe))
    base = _fit(session, draft, recipe, verify_again and has_trials)
    if base.key != stored.key and name in registry.names:
        if base.identity != stored.identity:
            notice(f"Code or values that {name!r} uses have changed, so it was fitted again.")
        bind(session.store, name, base.key, registry.names[name].added)
    return base, recipe


def _draft(session: Session, label: str, recipe: Recipe) -> Candidate:
    return Candidate("", label, recipe.describe(), inputs=_note_inputs(session, recipe))


def _fit(session: Session, draft: Candidate, recipe: Recipe, verify_again: bool) -> Candidate:
    runner = session.runner
    key = _register(session, draft, recipe, verify_again)
    runner.failures.pop(key, None)
    runner.fill([key])
    if failure := runner.failures.get(key):
        note_failure(session.store, draft.label, str(failure))
        error = FitError(f"{draft.label!r} {failure}")
        error.add_note(failure.trace)
        raise error
    return replace(session.store.candidate(key), label=draft.label)


def _register(session: Session, draft: Candidate, recipe: Recipe, verify_again: bool) -> str:
    [key] = session.runner.register([draft], [recipe], verify_again)
    with session.store.transaction():
        session.store.set_inputs(key, draft.inputs)
        if key not in session.store.parameters:
            session.store.parameters[key] = _parameters_of(recipe)
    return key


def _parameters_of(recipe: Recipe) -> ParametersRecord:
    kind = ", ".join(name_of(step.estimator) for step in steps_of(recipe.model))
    values = {name: to_text(value) for name, value in plain_parameters(recipe.model).items()}
    return ParametersRecord(kind, {name: text[:_LONGEST_VALUE] for name, text in values.items()})


def _note_inputs(session: Session, recipe: Recipe) -> str | None:
    """Record the columns that the recipe is given. A features function may read any of them."""
    columns = session.columns
    if columns is None:
        return None
    if isinstance(recipe.features, list) and ALL_COLUMNS not in columns:
        columns = {name: columns[name] for name in map(str, recipe.features) if name in columns}
    name = digest_of_json(sorted(columns.items()))
    session.store.inputs[name] = dict(columns)
    return name

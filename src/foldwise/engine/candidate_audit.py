"""The checks of what one candidate sees, which may be fewer or other columns than the table has."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.preprocessing import FunctionTransformer

from foldwise.data.agreement import same_predictions
from foldwise.data.errors import FoldwiseError, notice
from foldwise.data.messages import message
from foldwise.data.predictions import METHODS
from foldwise.data.table import (
    Table,
    as_table,
    column_names,
    take_rows,
    to_pandas,
    with_column_reversed,
)
from foldwise.engine.audit import stored_findings, summary
from foldwise.engine.registry import Registry
from foldwise.engine.session import Session
from foldwise.fitting import Recipe, apply_features
from foldwise.fitting.copying import deep_copy
from foldwise.fitting.models import parts, steps_of
from foldwise.fitting.predict import predict
from foldwise.fitting.train import train
from foldwise.keys import has_user_code
from foldwise.leaks import Finding, scan
from foldwise.store.records import Candidate

_ROWS_TRIED = 2_000


def audit_candidate(session: Session, recipe: Recipe) -> list[Finding]:
    """Refuse one that would see a copy of the target. Gives the findings on its columns."""
    setup, found = session.setup, session.findings
    features, table = recipe.features, session.table
    sees_all = features is None or (isinstance(features, list) and features == column_names(table))
    if not sees_all:
        table = apply_features(features, table)
        found = session.audit_rules.applied(scan(table, setup.rows, setup.folds))
    elif (transformed := _after_the_users_function(recipe.model, table)) is not None:
        made = session.audit_rules.applied(scan(transformed, setup.rows, setup.folds))
        found = [
            *found,
            *(
                replace(e, kind="near copy") if e.kind == "copy" else e
                for e in made
                if e.column not in column_names(table)
            ),
        ]
    if isinstance(features, list) and not sees_all and hasattr(table, "columns"):
        found = [_about_these_columns(each, features) for each in found]
    for copy in (each for each in found if each.kind == "copy"):
        if _depends_on(session, recipe, table, copy.column):
            template = "This model would see the target. {finding}"
            raise FoldwiseError(message(template, finding=copy.text))
    # Among fewer columns, more would pass for entities, so those are judged on the whole table.
    own = [each for each in found if each.needs_a_model_to_see_it and each.kind != "copy"]
    said = session.warned | {(each.kind, each.column) for each in session.findings}
    if unsaid := [e for e in own if not e.is_allowed and (e.kind, e.column) not in said]:
        session.warned |= {(each.kind, each.column) for each in unsaid}
        notice(summary("This candidate's scores may mislead.", unsaid))
    return own


def findings_about(
    session: Session, registry: Registry, candidates: Iterable[Candidate]
) -> tuple[Finding, ...]:
    """Without those about columns that none of these candidates sees."""
    keys = {part.key for each in candidates for part in registry.lineage(each)}
    return tuple(stored_findings(session.store, keys, only_if_seen=True))


def _after_the_users_function(model: Any, table: Table) -> Table | None:
    """What a pipeline's first step makes of the table, if that is a function of the user's."""
    first = steps_of(model)[0].estimator
    if type(first) is not FunctionTransformer or not has_user_code(first):
        return None
    try:
        transformed = as_table(deep_copy(first).fit_transform(deep_copy(table)))
    except Exception:  # The fit will report it.
        return None
    return transformed if transformed.shape[0] == table.shape[0] else None


def _about_these_columns(finding: Finding, features: list[Any]) -> Finding:
    if finding.kind != "duplicates":
        return finding
    return replace(finding, expression=finding.expression.replace("X", f"X[{features!r}]", 1))


def _depends_on(session: Session, recipe: Recipe, table: Table, column: object) -> bool:
    """A pipeline may drop the column itself, which one fit shows. If that fails, it is seen."""
    setup = session.setup
    positions = np.random.default_rng(0).permutation(len(setup.rows))[:_ROWS_TRIED]
    cut = recipe.take(setup.positions, len(setup.holdout))
    rows = take_rows(table, positions)
    try:
        sample = cut.sample(table, setup.rows, positions, setup.seed)
        fitted = train(recipe.for_folds(setup.seed), sample)
        changed = with_column_reversed(rows, column)
        before, after = (predict(*fitted, X, METHODS) for X in (rows, changed))
        return not same_predictions(before, after) or _reaches_a_learner(fitted[0], rows, changed)
    except Exception:  # A user's model may raise anything.
        return True


def _reaches_a_learner(fitted: Any, rows: Table, changed: Table) -> bool:
    """A strong penalty may ignore the column, but a sweep of that penalty would not."""
    *leading, last = (step.estimator for step in steps_of(fitted) if not step.is_sampler)
    if has_user_code(last) or isinstance(last, DummyClassifier | DummyRegressor):
        return False
    if any(len(steps_of(each)) > 1 for each in parts(last)):
        return False  # A pipeline inside it may drop the column.
    for step in leading:
        rows, changed = step.transform(rows), step.transform(changed)
    return not to_pandas(rows).equals(to_pandas(changed))

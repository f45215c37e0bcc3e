"""The checks of what one candidate sees, which may be fewer or other columns than the table has."""

from collections.abc import Iterable

import numpy as np

from foldwise.data.agreement import same_predictions
from foldwise.data.errors import FoldwiseError, notice
from foldwise.data.messages import message
from foldwise.data.predictions import METHODS
from foldwise.data.table import Table, column_names, take_rows, with_column_reversed
from foldwise.engine.audit import stored_findings, summary
from foldwise.engine.registry import Registry
from foldwise.engine.session import Session
from foldwise.fitting import Recipe, apply_features
from foldwise.fitting.predict import predict
from foldwise.fitting.train import train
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


def _depends_on(session: Session, recipe: Recipe, table: Table, column: object) -> bool:
    """A pipeline may drop the column itself, which one fit shows. If that fails, it is seen."""
    setup = session.setup
    positions = np.random.default_rng(0).permutation(len(setup.rows))[:_ROWS_TRIED]
    cut = recipe.take(setup.positions, len(setup.holdout))
    rows = take_rows(table, positions)
    try:
        sample = cut.sample(table, setup.rows, positions, setup.seed)
        fitted = train(recipe.for_folds(setup.seed), sample)
        before = predict(*fitted, rows, METHODS)
        after = predict(*fitted, with_column_reversed(rows, column), METHODS)
    except Exception:  # A user's model may raise anything.
        return True
    return not same_predictions(before, after)

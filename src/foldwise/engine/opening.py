"""Start a session from the user's arguments, or from a stored study alone."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from foldwise.data.columns import is_whole
from foldwise.data.errors import FoldwiseError, listing, notice
from foldwise.data.messages import message
from foldwise.data.new_setup import SetupOptions, new_setup
from foldwise.data.reopening import reconcile
from foldwise.data.setup import Setup
from foldwise.data.table import Table
from foldwise.engine.audit import TABLE, AuditRules, audit_table, store_findings
from foldwise.engine.evaluator import Evaluator
from foldwise.engine.runner import FitOptions
from foldwise.engine.session import Session
from foldwise.engine.version_1 import adopt_columns, with_seed_mode
from foldwise.metrics import resolve_metric, task_of_scoring
from foldwise.store import Store, stored_setup
from foldwise.store.records import MetricRecord
from foldwise.store.store import empty_study_error


def start_session(
    X: Table,
    y: Any,
    *,
    path: Path | None,
    scoring: Any,
    random_state: Any,
    setup_options: SetupOptions,
    fit_options: FitOptions,
    audit_rules: AuditRules,
) -> Session:
    """Bad input is refused before any file is made."""
    stored = stored_setup(path) if path and path.exists() else None
    setup_options = replace(setup_options, task=setup_options.task or task_of_scoring(scoring))
    draw = partial(new_setup, X, y, setup_options, _seed(random_state, stored), stored)
    setup = reconcile(stored, draw(), draw, path) if stored and path else draw()
    table = setup.without_holdout(X)
    metric = resolve_metric(scoring, setup.rows, table)
    Evaluator(metric, setup.rows, setup.folds, table=table)  # Refuses folds that it cannot score.
    findings = audit_table(table, setup, audit_rules)
    store = Store(path)
    with store.transaction():
        earlier, stored = stored, store.read_setup()
        if stored and path and (not earlier or len(earlier.folds) != len(stored.folds)):
            setup = reconcile(stored, setup, draw, path)  # Another process was first.
        if not stored or len(stored.folds) < len(setup.folds):
            store.write_setup(setup)
        session = Session(setup, store, metric, X, with_seed_mode(fit_options, store))
        session.audit_rules, session.findings = audit_rules, findings
        store_findings(store, TABLE, findings)
        if session.columns:
            store.settings["columns"] = session.columns
            adopt_columns(store, session.columns)
        session.scoring.prepare_for_readers()
    _notice_outdated(session)
    return session


def open_session(path: Path) -> Session:
    store = Store(path, create=False)
    setup = store.read_setup()
    if setup is None:
        raise empty_study_error(path)
    metric = MetricRecord.from_json(store.settings["scoring"])
    return Session(setup, store, metric, None, FitOptions())


def _seed(random_state: Any, stored: Setup | None) -> int:
    if is_whole(random_state) and 0 <= random_state < 2**32:
        return int(random_state)
    if not isinstance(random_state, np.random.RandomState | None):
        raise FoldwiseError(
            f"random_state is {random_state!r}. Give a whole number from 0 to 2**32."
        )
    return stored.seed if stored else int(check_random_state(random_state).randint(2**20))


def _notice_outdated(session: Session) -> None:
    if not session.columns:
        return
    registry = session.registry()
    changed = {name: registry.changed_columns(registry.get(name)) for name in registry.names}
    if names := [name for name in changed if changed[name]]:
        columns = dict.fromkeys(column for each in changed.values() for column in each)
        notice(
            message(
                "These columns have changed or are gone: {columns}. The candidates that were "
                "fitted on them are outdated, and do not rank: {names}. Add them again, or take "
                "them off the list with {remove}.",
                columns=listing(columns, 5),
                names=listing(names),
            )
        )

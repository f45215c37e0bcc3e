"""An open study: its stored results, and its data and models where it has them."""

from functools import cached_property

from foldwise.data.digests import column_digests
from foldwise.data.setup import Setup
from foldwise.data.table import Table
from foldwise.engine.audit import AuditRules
from foldwise.engine.registry import Registry
from foldwise.engine.runner import FitOptions, Runner
from foldwise.engine.scoring import Scoring
from foldwise.fitting import Recipe
from foldwise.leaks import Finding
from foldwise.metrics import Metric
from foldwise.store import Store
from foldwise.store.records import Candidate, MetricRecord


class Session:
    """What every analysis is given. `X` is None for a study that was opened without its data."""

    def __init__(
        self,
        setup: Setup,
        store: Store,
        metric: Metric | MetricRecord,
        X: Table | None,
        options: FitOptions,
    ) -> None:
        self.setup, self.store = setup, store
        self.table = None if X is None else setup.without_holdout(X)
        """The features outside the holdout."""
        self.scoring = Scoring(setup, store, self.table, metric)
        self.runner = Runner(self.scoring, X, options)
        self.audit_rules = AuditRules()
        self.findings: list[Finding] = []
        """Those of the whole table, if the session has it."""
        self.warned: set[tuple[str, object]] = set()
        """The kind and the column of each finding that a candidate's own features have shown."""
        self.added: dict[str, tuple[Candidate, Recipe]] = {}
        """What each name was last given in this session."""
        self.verified_looks: set[str] = set()
        """The `recipes_hash` of each look that this session has fitted."""
        self.unstored_masks: dict[str, list[str]] = {}
        """As `Store.masks`, for those that a read-only file could not take."""

    @cached_property
    def columns(self) -> dict[str, str] | None:
        """The digest of each column. Only a study on file can meet other data than it had."""
        if self.table is None or self.store.path is None:
            return None
        return column_digests(self.table)

    def registry(self) -> Registry:
        return Registry(self.store, self.columns)

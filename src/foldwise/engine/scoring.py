"""A study's stored predictions, scored under any metric and mask."""

import math
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from foldwise.data.digests import digest_of
from foldwise.data.errors import FoldwiseError, StoreError
from foldwise.data.messages import message
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.data.setup import Setup
from foldwise.data.table import Table
from foldwise.engine.evaluator import Evaluator
from foldwise.inference import Evidence, Family
from foldwise.inference.loadings import loadings
from foldwise.keys import fingerprint, has_user_code
from foldwise.metrics import Metric, resolve_metric
from foldwise.store import Store
from foldwise.store.records import Candidate, MetricRecord

_VIEWS_KEPT = 3
_MOST_BYTES_OF_EFFECTS, _SMALL, _RECENT_EFFECTS = 32_000_000, 16_000, 3
"""Beyond the first limit, a candidate's effects are worked out again when they are needed."""


class Scoring:
    """`table` holds the features outside the holdout; it is None for a study without its data."""

    def __init__(
        self, setup: Setup, store: Store, table: Table | None, metric: Metric | MetricRecord
    ) -> None:
        self.setup, self.store, self.table = setup, store, table
        self._views: OrderedDict[tuple[str, int], View] = OrderedDict()
        self._custom_metrics: dict[str, Metric] = {}
        self._own = metric
        self.metric = self._resolve(None)[0]

    @cached_property
    def table_key(self) -> str:
        return fingerprint(self.table)

    def repeats_of(self, *candidates: Candidate) -> int:
        """The repeats that all of them have. Those from before more were added may lack some."""
        return min(
            [self.setup.folds.repeats, *(each.repeats for each in candidates if each.repeats)]
        )

    def predictions(self, candidate: Candidate, repeats: int | None = None) -> Predictions:
        check_not_freed(candidate)
        n_folds = self.setup.folds_in(repeats or self.repeats_of(candidate))
        return self.store.predictions(candidate.key, range(n_folds))

    def view(
        self, scoring: Any = None, ignore: Array | None = None, repeats: int | None = None
    ) -> "View":
        """`scoring` is what a user gave, a stored `MetricRecord`, or None for the study's own."""
        metric, key = self._resolve(scoring)
        identity = key if ignore is None else f"{key} {digest_of(ignore)}"
        repeats = repeats or self.setup.folds.repeats
        view = self._views.pop((identity, repeats), None)
        if view is None or not view.is_current():
            view = View(self, metric, key, ignore, identity, repeats)
        self._views[identity, repeats] = view
        if len(self._views) > _VIEWS_KEPT:
            self._views.popitem(last=False)
        return view

    def prepare_for_readers(self) -> None:
        """Store the metric's name or, since `Study.open` will not have its code, all its scores."""
        if self.store.path is None and "scoring" in self.store.settings:
            return
        if not self.metric.is_named and self.store.path is not None:
            candidates = [each for each in self.store.candidates().values() if each.repeats]
            for repeats in {self.repeats_of(each) for each in candidates}:
                self.view(repeats=repeats).store_scores(candidates)
        self.store.settings["scoring"] = self.record_of(None)

    def record_of(self, scoring: Any) -> MetricRecord:
        metric, key = self._resolve(scoring)
        return MetricRecord(metric.name, key, metric.traits())

    def _resolve(self, scoring: Any) -> tuple[Metric, str]:
        """The metric and its key. A custom scorer is known by its code."""
        if scoring is None or scoring is getattr(self._own, "scorer", None):
            scoring = self._own
        if isinstance(scoring, MetricRecord) and scoring.key != scoring.name:
            known = self._custom_metrics.get(scoring.key)
            return known or Metric.without_code(scoring.name, scoring.traits), scoring.key
        if isinstance(scoring, MetricRecord):
            scoring = scoring.name
        metric = scoring
        if not isinstance(metric, Metric):
            metric = resolve_metric(scoring, self.setup.rows, self.table)
        if metric.is_named:
            return metric, metric.name
        key = fingerprint(metric.scorer, metric.traits())
        self._custom_metrics[key] = metric
        return metric, key


class View:
    """One metric on one set of rows and repeats. It remembers each candidate's evidence."""

    def __init__(
        self,
        scoring: Scoring,
        metric: Metric,
        key: str,
        ignore: Array | None,
        identity: str,
        repeats: int,
    ) -> None:
        self.metric, self.key, self.ignore = metric, key, ignore
        self.identity, self.repeats = identity, repeats
        setup = scoring.setup
        folds = setup.folds.first_repeats(repeats)
        self.evaluator = Evaluator(metric, setup.rows, folds, ignore, scoring.table)
        self.design = self.evaluator.design
        self._scoring, self._store = scoring, scoring.store
        self._evidence: dict[str | None, Evidence] = {}
        self._bytes_of_effects = 0
        self._recent_effects: OrderedDict[str, Array | None] = OrderedDict()
        self._latest: Candidate | None = None
        self._family: tuple[object, Family] | None = None

    def scores(self, candidate: Candidate) -> Array:
        if self.metric.has_code:
            return self.evaluator.scores(self._scoring.predictions(candidate, self.repeats))
        return self.evidence(candidate).scores.copy()

    def score_or_nan(self, candidate: Candidate) -> float:
        try:
            return float(self.scores(candidate).mean())
        except StoreError:
            raise
        except FoldwiseError:
            return math.nan

    def evidence(self, candidate: Candidate) -> Evidence:
        check_not_freed(candidate)
        if candidate.origin.threshold and self.metric.ignores_labels:
            return self.evidence(self._store.candidate(candidate.origin.parents[0]))
        if candidate.digest not in self._evidence:
            self._remember(candidate, stores=self.ignore is None)
        return self._evidence[candidate.digest]

    def influence(self, candidate: Candidate) -> Array | None:
        return self._measure(candidate, stores=False)[1]

    def family(
        self, members: Sequence[Candidate], unseen: int, anchor: int | None, planned: list[int]
    ) -> Family:
        """The latest is kept, since making one takes a simulation."""
        identity = [each.digest for each in members], unseen, anchor, planned
        if self._family is None or self._family[0] != identity:
            evidence = list(map(self.evidence, members))
            earlier = self._family and self._family[1]
            self._family = identity, Family(self.design, evidence, unseen, anchor, planned, earlier)
        return self._family[1]

    def store_scores(self, candidates: Sequence[Candidate]) -> None:
        """Store a custom scorer's results for readers. Under a mask, nothing else does."""
        for candidate in candidates if self._can_store else ():
            is_stored = self.ignore is None and candidate.digest in self._evidence
            is_stored |= bool(candidate.origin.threshold) and self.metric.ignores_labels
            if not is_stored and candidate.repeats >= self.repeats:
                with suppress(FoldwiseError):  # Results say so when they come to this candidate.
                    self._remember(candidate, stores=True)

    def check_has_code(self) -> None:
        if not self.metric.has_code:
            template = (
                "This needs the custom scorer {name}, and a study's file holds no code. "
                "{give_a_scorer}."
            )
            raise FoldwiseError(message(template, name=self.metric.name))

    def is_current(self) -> bool:
        """A custom scorer may read what its key cannot see, so one candidate is scored again."""
        if self._latest is None or self.metric.is_named or not has_user_code(self.metric.scorer):
            return True
        try:
            return _agree(self.scores(self._latest), self.evidence(self._latest).scores)
        except FoldwiseError:
            return False

    @property
    def _can_store(self) -> bool:
        has_data = self._scoring.table is not None
        return self._store.path is not None and has_data and not self.metric.is_named

    def _remember(self, candidate: Candidate, stores: bool) -> None:
        evidence = self.design.evidence(*self._measure(candidate, stores))
        if (effects := evidence.effects) is not None and self.metric.has_code:
            self._bytes_of_effects += effects.nbytes
            if self._bytes_of_effects > _MOST_BYTES_OF_EFFECTS and effects.nbytes > _SMALL:
                loadings(self.design, evidence, use_effects=True)
                evidence = evidence.with_effects_from(partial(self._effects_again, candidate))
        self._evidence[candidate.digest], self._latest = evidence, candidate

    def _effects_again(self, candidate: Candidate) -> Array | None:
        recent = self._recent_effects
        if candidate.key not in recent:
            # It may have been freed, while another with the same predictions is still in use.
            alike = self._store.with_digest(str(candidate.digest))
            stored = next((each for each in alike if each.repeats), candidate)
            recent[candidate.key] = self.design.evidence(*self._measure(stored, False)).effects
        recent.move_to_end(candidate.key)
        if len(recent) > _RECENT_EFFECTS:
            recent.popitem(last=False)
        return recent[candidate.key]

    def _measure(self, candidate: Candidate, stores: bool) -> tuple[Array, Array | None]:
        """The fold scores, and each prediction's influence on them."""
        name = str(candidate.digest)
        if self.ignore is not None or self.repeats != candidate.repeats:
            name += f" {self.repeats}{self.identity.removeprefix(self.key)}"
        stored = None if self.metric.is_named else self._store.scores(name, self.key)
        if stored and not self.metric.has_code:
            return stored
        self.check_has_code()
        predictions = self._scoring.predictions(candidate, self.repeats)
        if stored and _agree(self.evaluator.scores(predictions), stored[0]):
            return stored
        measured = self.evaluator.scores_and_influence(predictions)
        if stores and self._can_store:
            with suppress(StoreError):  # They can be worked out again.
                self._store.put_scores(name, self.key, *measured)
        return measured


def check_not_freed(candidate: Candidate) -> None:
    if not candidate.repeats:
        raise FoldwiseError(
            f"The predictions of {candidate.label!r} were freed. Repeat the call that made it "
            "to get them back."
        )


def _agree(scores: Array, others: Array) -> bool:
    return scores.shape == others.shape and np.allclose(scores, others, rtol=1e-9, atol=0)

"""Stored predictions, seen through a metric and a mask."""

from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from foldwise.core.errors import FoldwiseError
from foldwise.core.predictions import Predictions
from foldwise.core.record import Record
from foldwise.core.rows import Array
from foldwise.core.table import Table
from foldwise.inference import Design, Evidence, Family
from foldwise.scoring import Metric, Scorer, resolve_metric
from foldwise.store import Candidate, Store, digest_of

_VIEWS_KEPT = 3


@dataclass(frozen=True)
class Yardstick:
    """The study's own metric."""

    metric: Metric
    stored_as: str | None = None
    """For a scorer that has no name to be found by, the key under which its scores are stored."""
    has_code: bool = True

    @property
    def identity(self) -> str:
        return self.stored_as or self.metric.name


class Archive:
    """The way to a study's predictions. `table` is None for a study opened without its data."""

    def __init__(
        self, record: Record, store: Store, table: Table | None, yardstick: Yardstick
    ) -> None:
        self.record, self.store, self.table, self.yardstick = record, store, table, yardstick
        self.masks: dict[str, list[str]] = {}
        """As `Store.masks`, for those that a read-only file could not take."""
        self._views: OrderedDict[tuple[str, str | None], View] = OrderedDict()

    def predictions(self, candidate: Candidate) -> Predictions:
        check_complete(candidate)
        return self.store.predictions(candidate.key, len(self.record.folds))

    def keep_own_scores(self, keys: Iterable[str]) -> None:
        """Score now with the user's own scorer, which a later reader will not have."""
        candidates = self.store.candidates()
        for key in keys:
            with suppress(FoldwiseError):  # Results say so when they come to this candidate.
                self.view().evidence(candidates[key])

    def view(self, scoring: Any = None, ignore: Array | None = None) -> "View":
        metric = self.yardstick.metric
        if scoring is not None and scoring is not metric.scorer:
            metric = resolve_metric(scoring, self.record.rows)
            if not metric.is_named:  # It may be edited between calls, so nothing is kept.
                return View(self, metric, ignore)
        identity = (metric.name * metric.is_named, None if ignore is None else digest_of(ignore))
        view = self._views.pop(identity, None) or View(self, metric, ignore)
        self._views[identity] = view
        if len(self._views) > _VIEWS_KEPT:
            self._views.popitem(last=False)
        return view


class View:
    """One metric on one set of rows. It remembers the evidence of each candidate it has read."""

    def __init__(self, archive: Archive, metric: Metric, ignore: Array | None) -> None:
        rows, folds = archive.record.rows, archive.record.folds
        self.metric, self.ignore = metric, ignore
        self._scorer = Scorer(metric, rows, folds, ignore, archive.table)
        self.design = Design(rows, folds, ignore)
        self._archive = archive
        self._evidence: dict[str | None, Evidence] = {}
        self._family: tuple[object, Family] | None = None

    def scores(self, candidate: Candidate) -> Array:
        if self.metric.is_named:
            return self._scorer.scores(self._archive.predictions(candidate))
        return self.evidence(candidate).scores.copy()

    def evidence(self, candidate: Candidate) -> Evidence:
        check_complete(candidate)
        if candidate.digest not in self._evidence:
            self._evidence[candidate.digest] = self.design.evidence(*self.measure(candidate))
        return self._evidence[candidate.digest]

    def family(self, digests: tuple[str | None, ...], unseen: int, anchor: int | None) -> Family:
        """Of candidates that have been read. The latest is kept: it simulates their noise."""
        if self._family is None or self._family[0] != (digests, unseen, anchor):
            family = Family(self.design, [self._evidence[each] for each in digests], unseen, anchor)
            self._family = (digests, unseen, anchor), family
        return self._family[1]

    def measure(self, candidate: Candidate) -> tuple[Array, Array | None]:
        """The fold scores, and each slot's influence on them."""
        store, yardstick = self._archive.store, self._archive.yardstick
        is_own = self.metric is yardstick.metric
        stored_as = yardstick.stored_as if is_own and self.ignore is None else None
        if stored_as and (stored := store.scores(candidate.key, stored_as)):
            return stored
        if is_own and not yardstick.has_code:
            raise FoldwiseError(
                f"This needs the study's own scorer, {self.metric.name}, and a study's file holds "
                "no code. Pass scoring=, or make the Study again with its data and scorer."
            )
        measured = self._scorer.scores_and_influence(self._archive.predictions(candidate))
        if stored_as:
            store.put_scores(candidate.key, stored_as, *measured)
        return measured


def check_complete(candidate: Candidate) -> None:
    if not candidate.complete:
        raise FoldwiseError(
            f"The predictions of {candidate.label!r} were freed. Repeat the call that made it "
            "(add, sweep, keep or blend) to get them back."
        )

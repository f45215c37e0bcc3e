"""Stored predictions, seen through a metric and a mask."""

from collections import OrderedDict
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

from foldwise.data.errors import FoldwiseError
from foldwise.data.predictions import Predictions
from foldwise.data.record import Record
from foldwise.data.rows import Array
from foldwise.data.table import Table
from foldwise.engine.evaluator import Evaluator
from foldwise.inference import Evidence, Family
from foldwise.keys import fingerprint
from foldwise.metrics import Metric, resolve_metric
from foldwise.store import Candidate, Store, digest_of

_VIEWS_KEPT = 3


class Archive:
    """The way to a study's predictions. `table` is None for a study opened without its data."""

    def __init__(self, record: Record, store: Store, table: Table | None, metric: Metric) -> None:
        self.record, self.store, self.table, self.metric = record, store, table, metric
        self.masks: dict[str, list[str]] = {}
        """As `Store.masks`, for those that a read-only file could not take."""
        self._views: OrderedDict[str, View] = OrderedDict()

    @classmethod
    def without_data(cls, record: Record, store: Store) -> Self:
        stored = store.settings["scoring"]
        if stored["key"] == stored["name"]:
            return cls(record, store, None, resolve_metric(stored["name"], record.rows))
        return cls(
            record, store, None, Metric.without_code(stored["name"], stored.get("traits", {}))
        )

    def predictions(self, candidate: Candidate) -> Predictions:
        check_complete(candidate)
        return self.store.predictions(candidate.key, len(self.record.folds))

    def view(self, scoring: Any = None, ignore: Array | None = None) -> "View":
        is_own = scoring is None or scoring is self.metric.scorer
        metric = self.metric if is_own else resolve_metric(scoring, self.record.rows, self.table)
        identity = self.key_of(metric) + ("" if ignore is None else f" {digest_of(ignore)}")
        view = self._views.pop(identity, None) or View(self, metric, ignore, identity)
        self._views[identity] = view
        if len(self._views) > _VIEWS_KEPT:
            self._views.popitem(last=False)
        return view

    def key_of(self, metric: Metric) -> str:
        """The user's own scorer is known by its code as it is now, and the table it is given."""
        if metric.is_named:
            return metric.name
        if self.lacks_code(metric):
            return str(self.store.settings["scoring"]["key"])
        return fingerprint(metric.scorer, self.table_key)

    def lacks_code(self, metric: Metric) -> bool:
        return metric is self.metric and not metric.is_named and self.table is None

    def prepare_for_readers(self) -> None:
        """Store the metric's name or, as `Study.open` will not have its code, all its scores."""
        if self.store.path is None or self.table is None:
            return
        if not self.metric.is_named:
            view = self.view()
            for candidate in self.store.candidates().values():
                with suppress(FoldwiseError):  # Results say so when they come to this candidate.
                    view.evidence(candidate)
        self.store.settings["scoring"] = {
            "name": self.metric.name,
            "key": self.key_of(self.metric),
            "traits": self.metric.traits(),
        }

    @cached_property
    def table_key(self) -> str:
        return fingerprint(self.table)


class View:
    """One metric on one set of rows. It remembers the evidence of each candidate it has read."""

    def __init__(
        self, archive: Archive, metric: Metric, ignore: Array | None, identity: str
    ) -> None:
        rows, folds = archive.record.rows, archive.record.folds
        self.metric, self.ignore, self.identity = metric, ignore, identity
        has_code = not archive.lacks_code(metric)
        self.evaluator = Evaluator(metric, rows, folds, ignore, archive.table)
        self._scorer = self.evaluator if has_code else None
        self.design = self.evaluator.design
        self._archive = archive
        # The user's own scorer is slow, and absent for a later reader.
        can_store = archive.store.path is not None and (archive.table is not None or not has_code)
        self._is_stored = can_store and not metric.is_named and ignore is None
        self._evidence: dict[str | None, Evidence] = {}
        self._family: tuple[object, Family] | None = None

    def scores(self, candidate: Candidate) -> Array:
        if self._scorer:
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
        store, digest = self._archive.store, str(candidate.digest)
        if self._is_stored and (stored := store.scores(digest, self.identity)):
            return stored
        if self._scorer is None:
            raise FoldwiseError(
                f"This needs the study's own scorer, {self.metric.name}, and a study's file holds "
                "no code. Pass scoring=, or make the Study again with its data and scorer."
            )
        measured = self._scorer.scores_and_influence(self._archive.predictions(candidate))
        if self._is_stored:
            store.put_scores(digest, self.identity, *measured)
        return measured


def check_complete(candidate: Candidate) -> None:
    if not candidate.complete:
        raise FoldwiseError(
            f"The predictions of {candidate.label!r} were freed. Repeat the call that made it "
            "(add, sweep, keep or blend) to get them back."
        )

"""Differences between candidates, adjusted for everything that a study has tried."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from foldwise.data.agreement import same_predictions
from foldwise.data.errors import FoldwiseError, StoreError
from foldwise.data.messages import message
from foldwise.engine.masks import Ignore, resolve_mask
from foldwise.engine.registry import Registry
from foldwise.engine.session import Session
from foldwise.inference import Estimate, Evidence, Family
from foldwise.store.records import Candidate


class Pair(NamedTuple):
    challenger: Evidence
    baseline: Evidence
    adjusted: Estimate
    alone: Estimate
    """The same, had this been the only comparison."""


class Verdicts:
    """Compares candidates under one metric and mask.

    Every analysis asks this class, so a pair has the same verdict in all of them. `compared` are
    those that will be: they decide the repeats that count, and the rows that a share ignores.
    """

    def __init__(
        self,
        session: Session,
        registry: Registry,
        compared: Sequence[Candidate],
        scoring: Any = None,
        ignore: Ignore = None,
    ) -> None:
        self.session, self.registry = session, registry
        compared = [each for each in compared if each.repeats]
        self._mask = resolve_mask(session, ignore, compared)
        rows = self._mask.rows if self._mask else None
        self.view = session.scoring.view(scoring, rows, session.scoring.repeats_of(*compared))
        self.ignored = 0 if rows is None else int(rows.sum())
        self.on_all_rows = Verdicts(session, registry, compared, scoring) if self._mask else None
        self.tried = len({each.identity for each in registry.tried})
        self._compared = compared
        self._pairs: dict[tuple[str, str], Pair] = {}
        self._problems: dict[str, str | None] = {}

    @property
    def positive_class(self) -> Any:
        return self.session.setup.rows.positive if self.view.metric.uses_positive else None

    @property
    def method_notes(self) -> tuple[str, ...]:
        """Sentences on where the scores are not simply those of all folds."""
        notes = [self.view.evaluator.pooled]
        if self.view.repeats < (total := self.session.setup.folds.repeats):
            short = next(each.label for each in self._compared if each.repeats == self.view.repeats)
            notes.append(
                f"This uses {self.view.repeats} of the {total} repeats, since {short!r} has no "
                "more. Repeat the call that made it to fit the others."
            )
        return tuple(filter(None, notes))

    def score(self, candidate: Candidate) -> float:
        return self.view.evidence(candidate).score

    def can_be_scored(self, candidate: Candidate) -> bool:
        """Like `problem`, but without the evidence, which is costly for a custom scorer."""
        is_whole = candidate.repeats >= self.view.repeats
        return is_whole and not math.isnan(self.view.score_or_nan(candidate))

    def problem(self, candidate: Candidate) -> str | None:
        """Why it has no score, if it has none."""
        if candidate.key not in self._problems:
            self._problems[candidate.key] = self._find_problem(candidate)
        return self._problems[candidate.key]

    def pair(self, challenger: Candidate, baseline: Candidate) -> Pair:
        if (challenger.key, baseline.key) not in self._pairs:
            ours, theirs = self._evidence_of(challenger, baseline)
            both = self._family.estimates(ours, theirs, self._has_baseline(challenger, baseline))
            within = (each.within(self.view.metric.largest_difference) for each in both)
            self._pairs[challenger.key, baseline.key] = Pair(ours, theirs, *within)
        return self._pairs[challenger.key, baseline.key]

    def risk(self, choice: Candidate, among: Sequence[Candidate]) -> float:
        """The expected loss of using this one, against the one that is truly the best."""
        pairs = [self.pair(each, choice) for each in among]
        rivals = {
            e.challenger: e.adjusted.posterior for e in pairs if e.challenger is not e.baseline
        }
        return self._family.risk(self.view.evidence(choice), rivals)

    def beats(self, challenger: Candidate, baseline: Candidate) -> bool:
        """Whether the pair's verdict is "better". This is often much quicker than `pair`."""
        if self.score(challenger) <= self.score(baseline):
            return False
        ours, theirs = self._evidence_of(challenger, baseline)
        return self._family.is_above_zero(ours, theirs, self._has_baseline(challenger, baseline))

    def contenders(self, among: Sequence[Candidate]) -> list[Candidate]:
        """Those that neither the highest score nor the study's baseline beats."""
        rivals = [each for each in among if self._has_baseline(each)][:1]
        rivals.append(max(among, key=self.score))
        return [each for each in among if not any(self.beats(rival, each) for rival in rivals)]

    def expected_score(self, winner: Candidate) -> float:
        """The winner's score, corrected for selection bias."""
        place = list(self._members).index(winner.identity)
        offset = self.score(winner) - self.score(self._members[winner.identity])
        return self._family.expected_score(place) + offset

    def favoured(self, *compared: Candidate) -> str | None:
        """Which of these the mask favours: one whose errors, or whose parent's, drew it."""
        drawn_from = self._mask.drawn_from if self._mask else frozenset()
        if not drawn_from or all(each.identity in drawn_from for each in compared):
            return None
        for each in sorted(compared, key=lambda each: each.identity not in drawn_from):
            if any(source.identity in drawn_from for source in self.registry.lineage(each)):
                return each.label
        return None

    @cached_property
    def _members(self) -> dict[str | None, Candidate]:
        """By identity, the latest candidate that has a score."""
        newest_first: dict[str | None, Candidate] = {}
        for each in reversed(self.registry.tried):
            if each.identity not in newest_first and not self.problem(each):
                newest_first[each.identity] = each
        return dict(reversed(newest_first.items()))

    @cached_property
    def _family(self) -> Family:
        """A candidate that has no score still counts as tried, by Bonferroni's correction."""
        members = list(self._members.values())
        anchor = next((at for at, each in enumerate(members) if self._has_baseline(each)), None)
        bases = (self.registry.base_of(each).identity for each in self.registry.sweeps.values())
        starts = {self._baseline_identity, *bases}
        planned = [at for at, each in enumerate(members) if each.identity in starts]
        return self.view.family(members, self.tried - len(members), anchor, planned)

    @cached_property
    def _baseline_identity(self) -> str | None:
        return self.registry.get(None).identity if self.registry.names else None

    def _has_baseline(self, *candidates: Candidate) -> bool:
        return any(each.identity == self._baseline_identity for each in candidates)

    def _find_problem(self, candidate: Candidate) -> str | None:
        if not candidate.repeats:
            return "has had its predictions freed."
        if candidate.repeats < self.view.repeats:
            return "lacks some of the repeats."
        try:
            self.view.evidence(candidate)
        except StoreError:
            raise
        except FoldwiseError as error:
            return message("cannot be scored. {error}", error=error)
        return None

    def _evidence_of(self, a: Candidate, b: Candidate) -> tuple[Evidence, Evidence]:
        """A difference that is only rounding must not get a verdict."""
        ours, theirs = self.view.evidence(a), self.view.evidence(b)
        tolerance = 1e-12 + 1e-5 * np.abs(theirs.scores)
        if ours is not theirs and (np.abs(ours.scores - theirs.scores) <= tolerance).all():
            read, repeats = self.session.scoring.predictions, self.view.repeats
            if same_predictions(read(a, repeats), read(b, repeats)):
                return theirs, theirs
        return ours, theirs

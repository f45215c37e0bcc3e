"""Verdicts that allow for everything that a study has tried."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.data.errors import FoldwiseError, StoreError
from foldwise.data.predictions import Predictions
from foldwise.inference import (
    Estimate,
    Evidence,
    Family,
    contrast,
    corrected_t,
    dominant_rows,
    paired_t,
)
from foldwise.results.comparison import Comparison, DominantRows, verdict_of
from foldwise.results.derive.archive import Archive
from foldwise.results.derive.catalog import Catalog
from foldwise.results.derive.masks import Mask
from foldwise.results.standing import Standing
from foldwise.store import Candidate

_ROUNDING = 1e-9
"""Predictions that differ by less than this share of their spread are the same."""


class Judge:
    """Compares candidates under one metric and mask.

    With `anchor`, the family of comparisons is everyone against it; between two others, all pairs.
    """

    def __init__(
        self,
        archive: Archive,
        catalog: Catalog,
        anchor: Candidate,
        scoring: Any = None,
        mask: Mask | None = None,
        margin: float | None = None,
    ) -> None:
        self.archive, self.catalog, self.margin = archive, catalog, margin
        self._anchor, self._mask = anchor, mask
        self.view = archive.view(scoring, mask.rows if mask else None)
        self.ignored = 0 if mask is None else int(mask.rows.sum())
        self.on_all_rows = Judge(archive, catalog, anchor, scoring, None, margin) if mask else None
        self._places: dict[str | None, int] = {}
        self._problems: dict[str, str] = {}
        tried = [each for each in catalog.candidates.values() if each.digest or each.stopped]
        self.tried = len({each.digest or each.key for each in tried})
        for candidate in tried:
            self._read(candidate)

    @property
    def positive_class(self) -> Any:
        return self.archive.record.rows.positive if self.view.metric.uses_positive else None

    @cached_property
    def family(self) -> Family:
        unseen = self.tried - len(self._places)
        return self.view.family(tuple(self._places), unseen, self._places.get(self._anchor.digest))

    def problem(self, candidate: Candidate) -> str | None:
        """Why it has no score, if it has none."""
        if not candidate.complete:
            return "has had its predictions freed."
        return self._problems.get(candidate.key)

    def place(self, candidate: Candidate) -> int:
        """Where it stands in `family`."""
        self.view.evidence(candidate)  # Raises if it has no score.
        return self._places[candidate.digest]

    def standing(self, candidate: Candidate, baseline: Candidate) -> Standing:
        ours, theirs, joint, alone = self._weigh(candidate, baseline)
        t = paired_t(ours - theirs).statistic
        standing = Standing(candidate.label, ours.score, joint.difference, paired_t=t)
        if self.flattered(candidate, baseline):
            return standing
        return replace(
            standing,
            low=joint.low,
            high=joint.high,
            p_value=joint.p_value,
            verdict=verdict_of(joint.low, joint.high, self.margin),
            alone=verdict_of(alone.low, alone.high, self.margin),
        )

    def comparison(self, challenger: Candidate, baseline: Candidate) -> Comparison:
        record = self.archive.record
        ours, theirs, joint, alone = self._weigh(challenger, baseline)
        flattered = self.flattered(challenger, baseline)
        if flattered:
            joint = alone = replace(joint, low=math.nan, high=math.nan, p_value=math.nan)
        facts: dict[str, Any] = {
            "challenger": challenger.label,
            "baseline": baseline.label,
            "metric": self.view.metric.name,
            "positive_class": self.positive_class,
            "challenger_score": ours.score,
            "baseline_score": theirs.score,
            "n_rows": int(np.count_nonzero(record.folds.times_tested)),
            "margin": self.margin,
            "paired_t": paired_t(ours - theirs),
            "corrected_t": corrected_t(self.view.design, ours - theirs),
            "fold_differences": tuple((ours.scores - theirs.scores).tolist()),
            "repeats": record.folds.repeats,
            "dominant_rows": self._dominant_rows(challenger, baseline, joint.difference),
            "ignored": self.ignored,
            "all_rows": self.on_all_rows and self.on_all_rows.comparison(challenger, baseline),
            "flattered": flattered,
            "has_holdout": bool(record.holdout.any()),
        }
        return comparison_of(joint, **facts, tried=self.tried, _alone=comparison_of(alone, **facts))

    def flattered(self, *compared: Candidate) -> str | None:
        """Which of these the mask favours: one whose errors, or whose parent's, drew it."""
        drawn_from = self._mask.drawn_from if self._mask else frozenset()
        if not drawn_from or all(each.digest in drawn_from for each in compared):
            return None
        for each in sorted(compared, key=lambda each: each.digest not in drawn_from):
            if any(source.digest in drawn_from for source in self.catalog.lineage(each)):
                return each.label
        return None

    def _read(self, candidate: Candidate) -> None:
        """A candidate with no score still counts as tried, by Bonferroni."""
        try:
            if candidate.complete:
                self.view.evidence(candidate)
                self._places.setdefault(candidate.digest, len(self._places))
        except StoreError:
            raise
        except FoldwiseError as error:
            self._problems[candidate.key] = f"cannot be scored. {error}"

    def _weigh(
        self, challenger: Candidate, baseline: Candidate
    ) -> tuple[Evidence, Evidence, Estimate, Estimate]:
        """The evidence of each; then the estimate that allows for the family, and that alone."""
        if self._differ_by_rounding(challenger, baseline):
            challenger = baseline
        ours, theirs = self.view.evidence(challenger), self.view.evidence(baseline)
        joint = self.family.contrast(self.place(challenger), self.place(baseline))
        return ours, theirs, joint, contrast(self.view.design, ours, theirs)

    def _differ_by_rounding(self, a: Candidate, b: Candidate) -> bool:
        scores = self.view.evidence(a).scores, self.view.evidence(b).scores
        if a.digest == b.digest or not np.allclose(*scores, rtol=1e-6, atol=0):
            return False
        return same_predictions(self.archive.predictions(a), self.archive.predictions(b))

    def _dominant_rows(self, a: Candidate, b: Candidate, difference: float) -> DominantRows | None:
        if not self.view.metric.is_named:
            return None
        record = self.archive.record
        influences = self.view.measure(a)[1], self.view.measure(b)[1]
        found = dominant_rows(self.view.evaluator.folds, *influences, difference)
        if found is None:
            return None
        return DominantRows(tuple(record.index[record.positions[found[0]]].tolist()), found[1])


def comparison_of(estimate: Estimate, **facts: Any) -> Comparison:
    return Comparison(
        difference=estimate.difference,
        interval=(estimate.low, estimate.high),
        p_value=estimate.p_value,
        method=estimate.method,
        detectable=estimate.detectable,
        repeat_gain=estimate.repeat_gain,
        **facts,
    )


def same_predictions(a: Predictions, b: Predictions) -> bool:
    """In every response that both have."""
    ours, theirs = a.responses, b.responses
    return all(
        np.abs(ours[name] - theirs[name]).max() <= _ROUNDING * np.ptp(ours[name])
        for name in ours.keys() & theirs.keys()
    )

"""Score predictions on the holdout."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Folds
from foldwise.data.predictions import Predictions
from foldwise.data.table import Table
from foldwise.engine.evaluator import Evaluator
from foldwise.inference import Evidence, contrast
from foldwise.inference.holdout import Observed, holdout_difference, holdout_score_interval
from foldwise.metrics import resolve_metric
from foldwise.results.derive.archive import Archive
from foldwise.results.derive.judge import comparison_of, same_predictions
from foldwise.results.grid import Grid
from foldwise.results.look import Curves, Look
from foldwise.store import Candidate

_ALL_LOOKS_MAY_SPEND = 0.05


class HoldoutJudge:
    """The holdout as one more fold, over all the rows of the user's table."""

    def __init__(self, archive: Archive, table: Table) -> None:
        record, self._validation = archive.record, archive.view()
        rows, train = record.all_rows, record.positions
        if rows.time is not None:
            train = train[np.argsort(rows.time[train], kind="stable")]
        self.folds = Folds.from_splits([(train, np.flatnonzero(record.holdout))], len(rows))
        self._metric = self._validation.metric
        self._positive = rows.positive if self._metric.uses_positive else None
        try:
            if self._metric.is_named:
                resolve_metric(self._metric.name, rows)  # The holdout may have a further class.
            self._scorer = Evaluator(self._metric, rows, self.folds, table=table, fitted_once=True)
            self._design = self._scorer.design
        except FoldwiseError as error:
            cause = str(error).split(". ")[0].replace("fold 0", "the holdout")
            raise FoldwiseError(
                f"No look is possible. {cause}. Make the Study again with another scoring, or "
                "start a new one with a larger holdout."
            ) from error

    def alone(self, candidate: Candidate, predictions: Predictions) -> Look:
        evidence = self._evidence(predictions)
        low, high = holdout_score_interval(
            Observed(self._design, evidence),
            Observed(self._validation.design, self._validation.evidence(candidate)),
        )
        perfect = self._metric.perfect
        return Look(
            name=candidate.label,
            number=0,
            spent=0,
            metric=self._metric.name,
            n_rows=len(predictions),
            score=evidence.score,
            interval=(low, high if perfect is None else min(high, perfect)),
            validation_score=self._validation.evidence(candidate).score,
        )

    def paired(
        self,
        candidate: Candidate,
        baseline: Candidate,
        predictions: Mapping[str, Predictions],
        number: int,
    ) -> Look:
        """Look `number` spends 0.05 / (k (k + 1)), which sums to 0.05 over any number of looks."""
        alpha = _ALL_LOOKS_MAY_SPEND / (number * (number + 1))
        look = self.alone(candidate, predictions[candidate.key])
        theirs = self._evidence(predictions[baseline.key])
        is_same = same_predictions(predictions[candidate.key], predictions[baseline.key])
        ours = theirs if is_same else self._evidence(predictions[candidate.key])
        facts: dict[str, Any] = {
            "challenger": candidate.label,
            "baseline": baseline.label,
            "metric": look.metric,
            "positive_class": self._positive,
            "challenger_score": look.score,
            "baseline_score": theirs.score,
            "n_rows": look.n_rows,
        }
        view = self._validation
        held = Observed(self._design, ours - theirs)
        validated = Observed(view.design, view.evidence(candidate) - view.evidence(baseline))
        alone = comparison_of(holdout_difference(held, validated), **facts)
        estimate = holdout_difference(held, validated, alpha)
        validation = contrast(view.design, view.evidence(candidate), view.evidence(baseline))
        return replace(
            look,
            number=number,
            spent=1,
            comparison=comparison_of(estimate, **facts, level=1 - alpha, _alone=alone),
            validation_difference=validation.difference,
            validation_interval=(validation.low, validation.high),
        )

    def curves(
        self,
        grid: Grid,
        values: list[Candidate | None],
        baseline: Candidate,
        predictions: Mapping[str, Predictions],
    ) -> Curves:
        def validation(candidate: Candidate | None) -> float:
            return self._validation.evidence(candidate).score if candidate else math.nan

        def holdout(candidate: Candidate | None) -> float:
            found = predictions.get(candidate.key) if candidate else None
            return math.nan if found is None else float(self._scorer.scores(found)[0])

        return Curves(
            grid.axes,
            tuple(validation(each) - validation(baseline) for each in values),
            tuple(holdout(each) - holdout(baseline) for each in values),
        )

    def _evidence(self, predictions: Predictions) -> Evidence:
        return self._design.evidence(*self._scorer.scores_and_influence(predictions))

"""Fit candidates on the other rows, and score them on the holdout."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from foldwise.analyses.compare import option_of
from foldwise.analyses.decision import tolerance_of
from foldwise.data.agreement import same_predictions
from foldwise.data.errors import FitError
from foldwise.data.predictions import Failure, Predictions, average
from foldwise.engine.evaluator import Evaluator, with_implied_time
from foldwise.engine.recipes import Members
from foldwise.engine.session import Session
from foldwise.engine.verdicts import Verdicts
from foldwise.engine.version_1 import check_holdout_follows_folds
from foldwise.inference import Estimate, contrast
from foldwise.inference.holdout import Observed, holdout_difference, holdout_score_interval
from foldwise.metrics import Aggregation, resolve_metric
from foldwise.store.records import Candidate, CurvePoint, Difference, LookRecord, SweepRecord

_ALPHA_OF_ALL_LOOKS = 0.05


@dataclass(frozen=True)
class Question:
    """What a look asks."""

    candidate: Candidate
    baseline: Candidate
    sweep: SweepRecord | None = None
    trials: Sequence[Candidate | None] = ()
    """For a sweep, its candidates; None for each trial that has no score."""
    scoring: Any = None

    @property
    def swept(self) -> list[Candidate]:
        return list(filter(None, self.trials))


class HoldoutScores:
    """The answer to one question. Making it does the fits."""

    def __init__(
        self, session: Session, question: Question, members: Mapping[str, Members]
    ) -> None:
        setup = session.setup
        check_holdout_follows_folds(setup)
        compared = [question.candidate, question.baseline, *question.swept]
        self._verdicts = Verdicts(session, session.registry(), compared, question.scoring)
        self._validation = self._verdicts.view
        self._question, self._metric, fold = question, self._validation.metric, setup.holdout_fold()
        if self._metric.is_named:
            resolve_metric(self._metric.name, setup.all_rows)  # The holdout may have a new class.
        self._positive = setup.all_rows.positive if self._metric.uses_positive else None
        # This raises before any fit if either cannot be scored.
        self._pair = self._verdicts.pair(question.candidate, question.baseline)
        rows = with_implied_time(setup.all_rows, setup.folds)
        self._holdout = Evaluator(
            self._metric, rows, fold, table=session.runner.X, fitted_once=True
        )
        self._scale = self._holdout.rows_per_score / self._validation.evaluator.rows_per_score
        """What turns a total over one fold into a total over as many rows as the holdout has."""
        recipes = {key: member.recipe for each in members.values() for key, member in each}
        fitted = session.runner.predict_holdout(recipes, fold)
        for candidate in (question.candidate, question.baseline):
            _check_fitted(candidate, [fitted[key] for key, _ in members[candidate.key]])
        classify = setup.rows.classes is not None
        self._predictions = {key: _combine(each, fitted, classify) for key, each in members.items()}

    @property
    def metric_name(self) -> str:
        return self._metric.name

    def score(self, candidate: Candidate | None) -> float:
        predictions = self._predictions[candidate.key] if candidate else None
        return math.nan if predictions is None else float(self._holdout.scores(predictions)[0])

    def alone(self, recipes_hash: str) -> LookRecord:
        """The candidate's own score, as a look that is not counted."""
        candidate, baseline = self._question.candidate, self._question.baseline
        held, validated = self._observe(candidate)
        return LookRecord(
            candidate_key=candidate.key,
            baseline_key=baseline.key,
            metric_key=self._validation.key,
            recipes_hash=recipes_hash,
            name=candidate.label,
            baseline_name=baseline.label,
            number=0,
            spent=0,
            metric=self._metric.name,
            positive_class=self._positive,
            n_rows=len(self._holdout.folds.tested),
            score=held.evidence.score,
            interval=self._metric.within_range(*holdout_score_interval(held, validated)),
            validation_score=validated.evidence.score,
            is_total=self._metric.aggregation == Aggregation.TOTAL,
        )

    def paired(self, recipes_hash: str, number: int) -> LookRecord:
        """Look k risks a false "better" with the chance 0.05 / (k (k + 1)), which sums to 0.05.

        That is one side of the interval, so the first look has an ordinary 95% interval.
        """
        candidate, baseline = self._question.candidate, self._question.baseline
        alpha = 2 * _ALPHA_OF_ALL_LOOKS / (number * (number + 1))
        theirs = self._observe(baseline)
        ours = theirs if self._predict_the_same(candidate, baseline) else self._observe(candidate)
        held, validated = (
            Observed(a.design, a.evidence - b.evidence) for a, b in zip(ours, theirs, strict=True)
        )
        validation = contrast(validated.design, ours[1].evidence, theirs[1].evidence)
        validation = validation.within(limit := self._metric.largest_difference)
        gain = self._pair.adjusted.posterior
        look = replace(
            self.alone(recipes_hash),
            number=number,
            spent=1,
            baseline_score=theirs[0].evidence.score,
            level=1 - alpha,
            adjusted=_difference(holdout_difference(held, validated, alpha).within(limit)),
            unadjusted=_difference(holdout_difference(held, validated).within(limit)),
            validation_difference=validation.difference,
            validation_interval=(validation.low, validation.high),
            validation_gain=(self._scale * gain.mean, self._scale * gain.error, gain.df),
            seconds=[
                option_of(self._verdicts, each, 0.0).seconds for each in (candidate, baseline)
            ],
            negligible=tolerance_of(
                self._metric, max(e[1].evidence.score for e in (ours, theirs)), None
            ),
        )
        return (
            look if self._question.sweep is None else self._with_curve(look, self._question.sweep)
        )

    def _with_curve(self, look: LookRecord, sweep: SweepRecord) -> LookRecord:
        question = self._question

        def validation(candidate: Candidate | None) -> float:
            return self._scale * self._verdicts.score(candidate) if candidate else math.nan

        origin = validation(question.baseline), self.score(question.baseline)
        curve = [
            CurvePoint(trial.parameters, validation(each) - origin[0], self.score(each) - origin[1])
            for trial, each in zip(sweep.trials, question.trials, strict=True)
        ]
        keys = [each.key for each in question.swept]
        return replace(
            look, curve=curve, trial_keys=keys, spent=len(keys), is_ablation=sweep.is_ablation
        )

    def _observe(self, candidate: Candidate) -> tuple[Observed, Observed]:
        """On the holdout, and in cross-validation."""
        predictions = self._predictions[candidate.key]
        assert predictions is not None
        return (
            Observed(self._holdout.design, self._holdout.evidence(predictions)),
            Observed(
                self._validation.design, self._validation.evidence(candidate).scaled(self._scale)
            ),
        )

    def _predict_the_same(self, a: Candidate, b: Candidate) -> bool:
        """Two different models may agree on a small holdout by chance, so the folds count too."""
        ours, theirs = self._predictions[a.key], self._predictions[b.key]
        assert ours is not None
        assert theirs is not None
        return a.identity == b.identity and same_predictions(ours, theirs)


def _check_fitted(candidate: Candidate, results: Sequence[Predictions | Failure]) -> None:
    for result in results:
        if isinstance(result, Failure):
            raise FitError(
                f"{candidate.label!r} failed on the holdout, so no look was counted: "
                f"{result.message}"
            )


def _combine(
    members: Members, fitted: Mapping[str, Predictions | Failure], classify: bool
) -> Predictions | None:
    parts = []
    for key, member in members:
        if not isinstance(each := fitted[key], Predictions):
            return None
        parts.append(member.threshold.apply(each) if member.threshold else each)
    weights = (member.weight for _, member in members)
    return parts[0] if len(parts) == 1 else average(parts, weights, classify)


def _difference(estimate: Estimate) -> Difference:
    e = estimate
    return Difference(e.difference, e.low, e.high, e.p_value, e.method, e.detectable)

"""Is one candidate better than another, and which should be used?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from foldwise.analyses.comparison import Comparison, DominantRows
from foldwise.analyses.decision import Decision, Option, choose, tolerance_of
from foldwise.analyses.numbers import quoted
from foldwise.analyses.section import Section, Subject
from foldwise.data.messages import message
from foldwise.data.rows import Array
from foldwise.engine.candidate_audit import findings_about
from foldwise.engine.masks import USUAL_OUTLIER_SHARE, Ignore, smallest_losses, worst_rows
from foldwise.engine.overfitting import cost_of_overfitting
from foldwise.engine.registry import Registry
from foldwise.engine.session import Session
from foldwise.engine.times import times_of
from foldwise.engine.verdicts import Verdicts
from foldwise.inference import Estimate, Posterior, corrected_t, dominant_rows, paired_t
from foldwise.inference.sample_size import rows_needed
from foldwise.metrics import title_of
from foldwise.store.records import Candidate, Difference

_MOST_IN_THE_REPORT = 3


def compare(
    session: Session,
    challenger: str,
    baseline: str | None,
    margin: float | None = None,
    scoring: Any = None,
    ignore: Ignore = None,
) -> Comparison:
    registry = session.registry()
    pair = registry.get(challenger), registry.get(baseline)
    compared = [*pair, *(_fellow_trials(registry, *pair) if isinstance(ignore, float) else ())]
    return comparison_of(Verdicts(session, registry, compared, scoring, ignore), *pair, margin)


def with_baseline(subject: Subject) -> Iterator[Comparison]:
    """Each challenger's comparison, on the same repeats as the leaderboard."""
    registry = subject.session.registry()
    baseline, *challengers = compared = list(
        map(registry.get, [subject.baseline, *subject.challengers])
    )
    verdicts = Verdicts(subject.session, registry, compared, subject.scoring)
    return (comparison_of(verdicts, each, baseline) for each in challengers)


def comparison_of(
    verdicts: Verdicts, challenger: Candidate, baseline: Candidate, margin: float | None = None
) -> Comparison:
    setup, view, whole = verdicts.session.setup, verdicts.view, verdicts.on_all_rows
    ours, theirs, adjusted, alone = verdicts.pair(challenger, baseline)
    if favoured := verdicts.favoured(challenger, baseline):
        adjusted = alone = replace(adjusted, low=math.nan, high=math.nan, p_value=math.nan)
    outdated = filter(verdicts.registry.why_outdated, (challenger, baseline))
    can_repeat = setup.request.source == "drawn" and not view.design.follows_time
    unadjusted = Comparison(
        **interval_fields(alone),
        challenger=challenger.label,
        baseline=baseline.label,
        metric=view.metric.name,
        positive_class=verdicts.positive_class,
        challenger_score=ours.score,
        baseline_score=theirs.score,
        n_rows=len(setup.rows),
        margin=margin,
        repeat_gain=adjusted.repeat_gain if can_repeat else 0.0,
        paired_t=paired_t(ours, theirs),
        corrected_t=corrected_t(view.design, ours, theirs),
        fold_differences=tuple((ours.scores - theirs.scores).tolist()),
        repeats=view.repeats,
        dominant_rows=_dominant_rows(verdicts, challenger, baseline, adjusted.difference),
        ignored=verdicts.ignored,
        all_rows=comparison_of(whole, challenger, baseline, margin) if whole else None,
        flattered=favoured,
        findings=findings_about(verdicts.session, verdicts.registry, [challenger, baseline]),
        has_holdout=bool(setup.holdout.any()),
        outdated=tuple(each.label for each in outdated),
        method_notes=(
            *verdicts.method_notes,
            *threshold_notes(verdicts, [challenger, baseline]),
            *unequal_thresholds(verdicts, challenger, baseline),
        ),
    )
    unadjusted = _decided(unadjusted, alone, verdicts, challenger, baseline)
    result = replace(unadjusted, **interval_fields(adjusted), tried=verdicts.tried)
    return replace(_decided(result, adjusted, verdicts, challenger, baseline), _alone=unadjusted)


def option_of(verdicts: Verdicts, candidate: Candidate, gain: float) -> Option:
    times = times_of(verdicts.session.store, verdicts.registry, candidate)
    return Option(candidate.label, gain, times.fit + times.predict if times else math.nan)


def with_unseen_threshold(verdicts: Verdicts, a: Candidate, b: Candidate) -> Candidate | None:
    """The one that is the other with a threshold, if the metric cannot see thresholds.

    It was kept because it does better by another metric, and by this one it loses nothing.
    """
    pairs = ((a, b), (b, a)) if verdicts.view.metric.ignores_labels else ()
    return next(
        (e for e, other in pairs if e.origin.threshold and e.origin.parents == [other.key]), None
    )


def unequal_thresholds(verdicts: Verdicts, a: Candidate, b: Candidate) -> list[str]:
    """Says so if two different models are compared, and only one has a chosen threshold."""
    if verdicts.view.metric.ignores_labels or bool(a.origin.threshold) == bool(b.origin.threshold):
        return []
    tuned, other = (a, b) if a.origin.threshold else (b, a)
    if tuned.origin.parents == [other.key]:
        return []
    return [
        f"{quoted(tuned.label)} has a chosen threshold and {quoted(other.label)} has not, which "
        "may explain most of the difference. To compare the models, choose a threshold for each."
    ]


def threshold_notes(verdicts: Verdicts, candidates: Sequence[Candidate]) -> list[str]:
    """Says so if one of these has a decision threshold that the metric cannot see."""
    names, metric = [e.label for e in candidates if e.origin.threshold], verdicts.view.metric
    if not names or not metric.ignores_labels:
        return []
    template = (
        "The threshold of {name!r} has no effect on {title}. To judge it, use {label_metric}."
    )
    return [message(template, name=names[0], title=title_of(metric.name))]


def interval_fields(estimate: Estimate | Difference) -> dict[str, Any]:
    """The fields of a `Comparison` that change with the confidence level."""
    return {
        "difference": estimate.difference,
        "interval": (estimate.low, estimate.high),
        "p_value": estimate.p_value,
        "method": estimate.method,
        "detectable": estimate.detectable,
    }


def decision_of(
    posterior: Posterior, challenger: Option, baseline: Option, tolerance: float
) -> Decision:
    chosen = choose(baseline, [challenger._replace(gain=posterior.mean)], tolerance)
    if posterior.mean == posterior.error == 0 and chosen["reason"] != "cheaper":
        chosen["reason"] = "same score"
    return Decision(
        **chosen,
        probability=posterior.probability,
        expected_gain=posterior.mean,
        risk=posterior.risk(takes_challenger=chosen["choice"] != baseline.name),
    )


def report_section(subject: Subject) -> Section | None:
    comparisons = list(islice(with_baseline(subject), _MOST_IN_THE_REPORT))
    if not comparisons:
        return None
    plot = "The difference on each fold, with the mean and its interval"
    return Section(
        anchor="folds",
        menu="Folds",
        title="Fold by fold",
        introduction="The leading candidates against the baseline on each fold. Folds share rows, "
        "so it is no proof if many of them agree: go by the interval.",
        cards=[replace(each.card(plot), is_collapsed=True) for each in comparisons],
    )


def _decided(
    comparison: Comparison, estimate: Estimate, verdicts: Verdicts, *pair: Candidate
) -> Comparison:
    if comparison.outdated:
        return replace(comparison, decision=Decision())
    if comparison.flattered and comparison.all_rows:
        return replace(comparison, decision=comparison.all_rows.decision)
    challenger, baseline = (option_of(verdicts, each, 0.0) for each in pair)
    tolerance = tolerance_of(
        verdicts.view.metric, max(map(verdicts.score, pair)), comparison.margin
    )
    decision = decision_of(estimate.posterior, challenger, baseline, tolerance)
    if decision.reason == "same score" and (kept := with_unseen_threshold(verdicts, *pair)):
        rival = next(each.label for each in pair if each is not kept)
        decision = replace(decision, choice=kept.label, rival=rival, reason="threshold")
    if comparison.verdict == "undecided":
        ours, theirs = (cost_of_overfitting(verdicts, each) for each in pair)
        needed, is_bound = rows_needed(
            comparison.n_rows, estimate, comparison.margin, theirs - ours
        )
        decision = replace(decision, rows_needed=needed, rows_needed_is_lower_bound=is_bound)
    return replace(comparison, decision=decision)


def _fellow_trials(registry: Registry, a: Candidate, b: Candidate) -> list[Candidate]:
    """A trial and its base ignore the same share of rows here as they do in their sweep."""
    for sweep in reversed(registry.sweeps.values()):
        if any({sweep.base_key, trial.key} == {a.key, b.key} for trial in sweep.trials):
            return list(filter(None, registry.trials_of(sweep)))
    return []


def _dominant_rows(
    verdicts: Verdicts, a: Candidate, b: Candidate, difference: float
) -> DominantRows | None:
    view, setup = verdicts.view, verdicts.session.setup
    if not view.metric.is_named:
        return None
    found = dominant_rows(view.evaluator.folds, view.influence(a), view.influence(b), difference)
    if found is None:
        return None
    (rows, share), n_tested = found, int(np.count_nonzero(setup.folds.times_tested))
    named = (each for each in (b, a) if each.label in verdicts.registry.names)
    listing = next((e.label for e in named if _are_outliers(verdicts.session, e, rows)), None)
    return DominantRows(
        tuple(setup.index[setup.positions[rows]].tolist()), share, n_tested, listing
    )


def _are_outliers(session: Session, candidate: Candidate, rows: Array) -> bool:
    listed = worst_rows(smallest_losses(session, [candidate]), USUAL_OUTLIER_SHARE)
    return bool(np.all(listed[rows]))

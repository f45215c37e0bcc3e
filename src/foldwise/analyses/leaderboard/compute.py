"""Choose the leaderboard's rows, and put them in order."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import pandas as pd

from foldwise.analyses.compare import threshold_notes
from foldwise.analyses.differing import differing_parameters
from foldwise.analyses.leaderboard.choice import decide
from foldwise.analyses.leaderboard.result import Leaderboard
from foldwise.analyses.search.compute import best_trial
from foldwise.analyses.section import Card, Section, Subject
from foldwise.analyses.standings import Standing, standing_of
from foldwise.analyses.sweep.compute import representative_of
from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message
from foldwise.data.text import unused_name
from foldwise.engine.candidate_audit import findings_about
from foldwise.engine.masks import Ignore
from foldwise.engine.registry import Registry
from foldwise.engine.search.bias import expected_score
from foldwise.engine.session import Session
from foldwise.engine.times import times_of
from foldwise.engine.trials import verdicts_as_asked
from foldwise.engine.verdicts import Verdicts
from foldwise.store.records import Candidate, SweepRecord

_SUSPICIOUS_SCORE = 0.9995


def leaderboard(
    session: Session,
    baseline_name: str | None = None,
    margin: float | None = None,
    scorings: Sequence[Any] = (None,),
    ignore: Ignore = None,
) -> Leaderboard:
    """The first of the scorings decides."""
    registry, scoring = session.registry(), scorings[0]
    baseline, notes = _baseline(session, registry, baseline_name, scoring)
    outdated = _outdated(registry)
    named = [registry.get(name) for name in dict.fromkeys([baseline.label, *registry.names])]
    named = [each for each in named if each.label not in outdated]
    sweeps = [label for label in registry.sweeps if label not in outdated]
    trials = {
        label: list(filter(None, registry.trials_of(registry.sweeps[label]))) for label in sweeps
    }
    verdicts = Verdicts(session, registry, [*named, *chain(*trials.values())], scoring, ignore)
    verdicts.score(baseline)  # Raises the reason if the baseline has no score.
    ranked, failed = _rank(verdicts, named, sweeps, as_asked=scoring is None and ignore is None)
    outside, whole = _outside_scores(session, registry), verdicts.on_all_rows
    is_fair = not verdicts.favoured(*ranked)
    fair = whole if whole and not is_fair else verdicts

    def standings(of: Verdicts) -> tuple[Standing, ...]:
        return tuple(standing_of(of, each, baseline, margin) for each in ranked)

    contenders = fair.contenders(ranked)
    # The name of a sweep's row already says how it differs.
    swept = {e.label for name in sweeps for e in trials[name] if not registry.sweeps[name].search}
    described = [each for each in ranked if each.label not in swept]
    decision, comparison = decide(fair, ranked, baseline, margin)
    times = {each.label: times_of(session.store, registry, each) for each in ranked}
    return Leaderboard(
        baseline=baseline.label,
        metric=verdicts.view.metric.name,
        positive_class=verdicts.positive_class,
        margin=margin,
        standings=standings(verdicts),
        contenders=[each.label for each in contenders],
        expected_score=_expected_score(verdicts, ranked[0]) if is_fair else math.nan,
        tried=verdicts.tried,
        failed=failed,
        outdated=outdated,
        outside_scores={e.label: outside[e.identity] for e in ranked if e.identity in outside},
        is_suspect=verdicts.view.metric.perfect == 1
        and verdicts.score(ranked[0]) > _SUSPICIOUS_SCORE,
        ignored=verdicts.ignored,
        all_rows=standings(whole) if whole else None,
        method_notes=(*notes, *verdicts.method_notes, *threshold_notes(verdicts, ranked)),
        findings=findings_about(session, registry, ranked),
        comparison=comparison,
        metric_key=verdicts.view.key,
        rows_per_score=verdicts.view.evaluator.rows_per_score,
        decision=decision,
        other_scores=_other_scores(verdicts, ranked, scorings[1:]),
        fit_times={name: each.fit for name, each in times.items() if each},
        predict_times={name: each.predict for name, each in times.items() if each},
        parameters=differing_parameters(session, registry, described),
        weights={e.label: registry.weights_of(e) for e in ranked if e.origin.learned_from},
    )


def report_section(subject: Subject) -> Section:
    board, cards = leaderboard(subject.session, scorings=subject.scorings), []
    if subject.challengers:
        how_to_read = (
            "Each point is a candidate's gain over the baseline, and its line is the 95% "
            "interval. Where a line crosses zero, the data cannot tell that candidate from the "
            "baseline. An arrow marks one that is off the scale.",
            "A candidate is ruled out when another is shown to be better. Two lines can overlap "
            "even so, since both are measured on the same rows.",
        )
        card = Card(
            title="Which could be the best",
            plot=board.plot,
            plot_description="Each candidate's gain over the baseline, with its interval",
            plot_height=board.plot_height,
            paragraphs=how_to_read,
            details=board.main_remarks,
        )
        cards.append(card)
    if board.outside_scores:
        card = Card(
            title="Outside scores",
            plot=board.plot_outside,
            plot_description="Outside scores against cross-validated scores",
            paragraphs=[
                "These were noted from elsewhere, such as a public leaderboard. They take no part "
                "in any verdict."
            ],
        )
        cards.append(card)
    return Section(
        anchor="leaderboard",
        menu="Leaderboard",
        title="Leaderboard",
        introduction="Every candidate against the baseline, best first. All were scored on the "
        "same folds. P(better) is the chance that a candidate is really better than the baseline. "
        + board.direction,
        tables=_tables(board),
        cards=cards,
        left_out=board.not_ranked,
        left_out_title="Not ranked",
    )


def _tables(board: Leaderboard) -> dict[str, pd.DataFrame]:
    """Two narrow ones, since all columns together would not fit on a page."""
    table, further = board.table, board.further_columns
    tables = {"Against the baseline": table.drop(columns=list(further))}
    if further:
        heading = "Other metrics" if board.other_scores else "Time"
        heading += ", and the time per fold" * bool(board.other_scores and board.fit_times)
        tables[heading] = table[[*table.columns[:2], *further]]
    return tables


def _baseline(
    session: Session, registry: Registry, name: str | None, scoring: Any
) -> tuple[Candidate, list[str]]:
    """If the study's own is outdated or has no score, another stands in for it, with a note."""
    baseline = registry.get(name)
    if name is not None:
        registry.check_up_to_date(baseline)
        return baseline, []
    candidates = [baseline, *map(registry.get, registry.names)]
    verdicts = Verdicts(session, registry, candidates, scoring)
    reason = registry.why_outdated(baseline) or verdicts.problem(baseline)
    for each in candidates:
        if not registry.why_outdated(each) and not verdicts.problem(each):
            note = f"{each.label} stands in for the study's baseline, {baseline.label}."
            return each, [note] if reason else []
    template = "No candidate can be ranked. {name!r} {reason} Add a candidate, or these again."
    raise FoldwiseError(message(template, name=baseline.label, reason=reason))


def _outdated(registry: Registry) -> dict[str, str]:
    reasons = {label: registry.why_sweep_outdated(each) for label, each in registry.sweeps.items()}
    reasons |= {name: registry.why_outdated(registry.get(name)) for name in registry.names}
    return {name: reason for name, reason in reasons.items() if reason}


def _rank(
    verdicts: Verdicts, named: Sequence[Candidate], sweeps: Sequence[str], as_asked: bool
) -> tuple[list[Candidate], dict[str, str]]:
    """The rows from best to worst, and why the others have no score."""
    failed = dict(verdicts.registry.failed)
    failed |= {each.label: why for each in named if (why := verdicts.problem(each))}
    rows = {each.label: each for each in named if not verdicts.problem(each)}
    named = list(rows.values())
    for label in sweeps:
        record = verdicts.registry.sweeps[label]
        if record.of_thresholds and verdicts.view.metric.ignores_labels:
            continue
        if best := _row_of(verdicts, record, as_asked):
            if not any(_stands_for(verdicts.registry, each, best, record) for each in named):
                rows.setdefault(best.label, best)
        else:
            failed[label] = "has had its predictions freed, or cannot be scored this way."
    return sorted(rows.values(), key=lambda each: -verdicts.score(each)), failed


def _stands_for(registry: Registry, named: Candidate, best: Candidate, record: SweepRecord) -> bool:
    """Whether a listed candidate is the sweep's best trial, or was kept from it with others."""

    def identities(keys: Iterable[str]) -> set[str | None]:
        return {registry.candidates[key].identity for key in keys}

    if named.origin.threshold or not named.origin.members:
        is_kept = record.of_thresholds and named.origin.members == best.origin.members
        return is_kept or named.identity == best.identity
    sources = identities(named.origin.learned_from or named.origin.parents)
    return best.identity in sources and sources <= identities(each.key for each in record.trials)


def _row_of(verdicts: Verdicts, record: SweepRecord, as_asked: bool) -> Candidate | None:
    """The trial that stands for a sweep or a search; None if it has no score here.

    With `as_asked`, its own metric and mask choose the trial, and otherwise the leaderboard's.
    """
    choosers, choose = [verdicts], best_trial if record.search else representative_of
    if as_asked and (record.metric or record.ignore):
        with suppress(FoldwiseError):
            choosers.insert(0, verdicts_as_asked(verdicts.session, verdicts.registry, record))
    for chooser in choosers:
        with suppress(FoldwiseError):
            if not verdicts.problem(best := choose(chooser, record)):
                return best
    return None


def _expected_score(verdicts: Verdicts, winner: Candidate) -> float:
    """The trials that a search dropped have no score here, but the winner was picked over them."""
    estimates, keys = [verdicts.expected_score(winner)], {winner.key, *winner.origin.parents}
    for record in verdicts.registry.sweeps.values() if verdicts.view.metric.has_code else ():
        finished = {trial.key for trial in record.trials if trial.is_finished}
        if record.search and keys & finished and not verdicts.registry.why_sweep_outdated(record):
            with suppress(FoldwiseError):  # Its trials may have been freed.
                estimates.append(expected_score(verdicts.session, verdicts.view, record, winner))
    return min(estimates)


def _other_scores(
    verdicts: Verdicts, ranked: Sequence[Candidate], scorings: Sequence[Any]
) -> dict[str, dict[str, float]]:
    """By metric and name, on the same rows and repeats. NaN where the metric does not apply."""
    own, found = verdicts.view, dict[str, dict[str, float]]()
    for scoring in scorings:
        view = verdicts.session.scoring.view(scoring, own.ignore, own.repeats)
        if view.key != own.key:
            name = unused_name(view.metric.name, {own.metric.name, *found})
            found[name] = {each.label: view.score_or_nan(each) for each in ranked}
    return found


def _outside_scores(session: Session, registry: Registry) -> dict[str | None, float]:
    """By identity, so that a score stays with a candidate that has been given a new key."""
    noted = session.store.outside_scores.read_all()
    return {registry.candidates[key].identity: score for key, score in noted.items()}

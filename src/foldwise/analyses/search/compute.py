"""Work a search's result out from its trials."""

import math
from collections.abc import Sequence

import numpy as np

from foldwise.analyses.compare import comparison_of
from foldwise.analyses.decision import Decision
from foldwise.analyses.search.importance import importance
from foldwise.analyses.search.result import Search
from foldwise.analyses.section import Section, Subject
from foldwise.analyses.standings import Standing
from foldwise.analyses.stored import with_stored_cards
from foldwise.analyses.trials import Scored, failures_of, scored_trials, standings_of_trials
from foldwise.data.rows import Array
from foldwise.data.text import from_text
from foldwise.engine.registry import trial_names
from foldwise.engine.search.bias import early_folds
from foldwise.engine.search.ranking import first_fold_scores
from foldwise.engine.session import Session
from foldwise.engine.trials import verdicts_as_asked
from foldwise.engine.variants import Setting
from foldwise.engine.verdicts import Verdicts
from foldwise.store.records import Candidate, SweepRecord


def search_of(
    session: Session, record: SweepRecord, settings: Sequence[Setting] | None = None
) -> Search:
    """`settings` hold the user's own objects, which a stored text can only describe."""
    assert record.search is not None
    registry = session.registry()
    base, verdicts = registry.base_of(record), verdicts_as_asked(session, registry, record)
    scored = scored_trials(verdicts, record)
    best = best_trial(verdicts, record)
    has_base = not verdicts.problem(base)
    n_folds = session.setup.folds_in(verdicts.view.repeats)
    n_early, early = _early_scores(verdicts, record, scored, n_folds)
    stored = ({name: from_text(t) for name, t in each.parameters.items()} for each in record.trials)
    outdated = registry.why_sweep_outdated(record)
    notes = [f"This search {outdated}"] * bool(outdated)
    if verdicts.ignored:
        notes.append(f"The scores leave out {verdicts.ignored:,} of the rows.")
        verdicts.view.store_scores([base, *filter(None, scored)])
    comparison = comparison_of(verdicts, best, base) if has_base else None
    return Search(
        record=record,
        metric=verdicts.view.metric.name,
        settings=tuple(settings or stored),
        standings=(standings_of_trials if has_base else _scores_alone)(verdicts, record, scored),
        early_scores=tuple(early.tolist()),
        n_early_folds=n_early,
        n_folds=n_folds,
        best_index=scored.index(best),
        comparison=comparison,
        decision=comparison.decision
        if comparison
        else Decision(choice=None if outdated else best.label),
        importance=importance(record.search, record.trials, early),
        failed=failures_of(verdicts, record),
        tried=verdicts.tried,
        method_notes=(*notes, *verdicts.method_notes),
    )


def best_trial(verdicts: Verdicts, record: SweepRecord) -> Candidate:
    return max(filter(None, scored_trials(verdicts, record)), key=verdicts.score)


def report_section(subject: Subject) -> Section | None:
    section = Section(
        anchor="searches",
        menu="Searches",
        title="Searches",
        introduction="Many settings of one model. Each point is a trial, and poor ones were "
        "dropped early. The best trial's score is too high, since it was picked for that score.",
    )
    plot = "Each trial's score against each parameter"
    return with_stored_cards(section, subject.session, search_of, plot, of_searches=True)


def _scores_alone(verdicts: Verdicts, record: SweepRecord, scored: Scored) -> tuple[Standing, ...]:
    scores = (verdicts.score(each) if each else math.nan for each in scored)
    return tuple(map(Standing, trial_names(record), scores))


def _early_scores(
    verdicts: Verdicts, record: SweepRecord, scored: Scored, n_folds: int
) -> tuple[int, Array]:
    """The number of folds that most trials have, and the scores on those; NaN for the others."""
    session, view = verdicts.session, verdicts.view
    n_early, keys = early_folds(session, record)
    if not n_early or not view.metric.has_code:
        return n_folds, np.array([verdicts.score(each) if each else math.nan for each in scored])
    by_key = dict(
        zip(keys, first_fold_scores(session, view, view.ignore, keys, n_early), strict=True)
    )
    scores = np.array([by_key.get(trial.key, math.nan) for trial in record.trials])
    return n_early, np.where(np.isfinite(scores), scores, np.nan)

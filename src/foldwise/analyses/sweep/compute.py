"""Work a sweep's result out from its trials."""

from functools import partial

from foldwise.analyses.compare import comparison_of
from foldwise.analyses.decision import Decision
from foldwise.analyses.section import Section, Subject
from foldwise.analyses.stored import with_stored_cards
from foldwise.analyses.sweep.animation import write_animation
from foldwise.analyses.sweep.curve import Curve, read_curve
from foldwise.analyses.sweep.grid import Grid
from foldwise.analyses.sweep.result import Sweep
from foldwise.analyses.trials import Scored, failures_of, scored_trials, standings_of_trials
from foldwise.engine.session import Session
from foldwise.engine.trials import verdicts_as_asked
from foldwise.engine.variants import ParameterValues
from foldwise.engine.verdicts import Verdicts
from foldwise.store.records import Candidate, SweepRecord


def sweep_of(session: Session, sweep: SweepRecord, given: ParameterValues | None = None) -> Sweep:
    registry = session.registry()
    base, verdicts = registry.base_of(sweep), verdicts_as_asked(session, registry, sweep)
    grid, scored = _grid(sweep, given), scored_trials(verdicts, sweep)
    curve = read_curve(verdicts, sweep, grid, scored)
    best, whole = _representative(verdicts, grid, scored, curve), verdicts.on_all_rows
    standings = standings_of_trials(verdicts, sweep, scored)
    if whole:
        verdicts.view.store_scores([base, *filter(None, scored)])
    outdated = registry.why_sweep_outdated(sweep)
    comparison = comparison_of(verdicts, best, base) if curve.best else None
    return Sweep(
        record=sweep,
        grid=grid,
        metric=verdicts.view.metric.name,
        baseline_score=verdicts.score(base),
        standings=standings,
        failed=failures_of(verdicts, sweep),
        curve=curve,
        is_noise=curve.best is not None and _is_noise(verdicts, sweep, scored),
        representative=best.label,
        comparison=comparison,
        decision=comparison.decision
        if comparison
        else Decision(choice=None if outdated else base.label),
        tried=verdicts.tried,
        positive_class=session.setup.rows.positive if sweep.of_thresholds else None,
        ignored=verdicts.ignored,
        all_rows=standings_of_trials(whole, sweep, scored) if whole else None,
        method_notes=(*[f"This sweep {outdated}"] * bool(outdated), *verdicts.method_notes),
        _write_animation=partial(write_animation, session, sweep, grid),
    )


def representative_of(verdicts: Verdicts, sweep: SweepRecord) -> Candidate:
    """The sweep's row on a leaderboard."""
    grid, scored = _grid(sweep), scored_trials(verdicts, sweep)
    return _representative(verdicts, grid, scored, read_curve(verdicts, sweep, grid, scored))


def report_section(subject: Subject) -> Section | None:
    section = Section(
        anchor="sweeps",
        menu="Sweeps",
        title="Sweeps",
        introduction="How the score changes with a parameter or a threshold. Zero is the "
        "candidate that was swept, and values on the plateau are about as good as the best.",
    )
    plot = "The gain at each value of the sweep"
    return with_stored_cards(section, subject.session, sweep_of, plot, of_searches=False)


def _grid(sweep: SweepRecord, given: ParameterValues | None = None) -> Grid:
    return Grid.of([trial.parameters for trial in sweep.trials], sweep.is_ablation, given)


def _representative(verdicts: Verdicts, grid: Grid, scored: Scored, curve: Curve) -> Candidate:
    """The best value or, among seeds, the median one, so that luck does not stand for the sweep.

    Where a race leaves the best unknown, it is the highest of the values that finished.
    """
    chosen = filter(None, (scored[trial] for trial in grid.trials_with([curve.best or {}])))
    ranked = sorted(chosen, key=verdicts.score)
    return ranked[-1 if curve.stopped_too_soon else (len(ranked) - 1) // 2]


def _is_noise(verdicts: Verdicts, sweep: SweepRecord, scored: Scored) -> bool:
    """Whether no value is shown to differ from the highest one, or from the base among them."""
    distinct = list({each.identity: each for each in scored if each}.values())
    if len(distinct) < 2 or any(trial.stopped_after for trial in sweep.trials):
        return False
    base = verdicts.registry.base_of(sweep)
    rivals = [each for each in distinct if each.identity == base.identity]
    rivals.append(max(distinct, key=verdicts.score))
    lowest_first = sorted(distinct, key=verdicts.score)
    return not any(
        verdicts.beats(rival, each) or verdicts.beats(each, rival)
        for rival in rivals
        for each in lowest_first
    )

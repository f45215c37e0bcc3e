"""Work a sweep's result out from its trials."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from foldwise.analyses.compare import comparison_of
from foldwise.analyses.section import Section, Subject
from foldwise.analyses.standings import Standing, standing_of
from foldwise.analyses.sweep.animation import write_animation
from foldwise.analyses.sweep.curve import Curve, Scored, read_curve
from foldwise.analyses.sweep.grid import Grid
from foldwise.analyses.sweep.result import Sweep
from foldwise.data.errors import FoldwiseError, StoreError, unknown
from foldwise.data.messages import message
from foldwise.engine.masks import Ignore
from foldwise.engine.registry import Registry, trial_names
from foldwise.engine.scoring import check_not_freed
from foldwise.engine.session import Session
from foldwise.engine.variants import ParameterValues
from foldwise.engine.verdicts import Verdicts
from foldwise.store.records import Candidate, SweepRecord


class StoredSweeps(Mapping[str, Sweep]):
    """`study.sweeps`: each is worked out when it is asked for."""

    def __init__(self, session: Session) -> None:
        self._session, self._stored = session, session.store.sweeps

    def __getitem__(self, name: str) -> Sweep:
        if name not in self:
            raise unknown("sweep", name, self)
        return sweep_of(self._session, self._stored[name])

    def __contains__(self, name: object) -> bool:
        return name in self._stored

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)

    def __repr__(self) -> str:
        return f"<sweeps {list(self)}>"

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


def with_scoring(session: Session, sweep: SweepRecord, scoring: Any, ignore: Ignore) -> SweepRecord:
    """The sweep with the metric and the mask that it was asked with, under which it is shown."""
    metric = None if scoring is None else session.scoring.record_of(scoring)
    rows = np.flatnonzero(ignore).tolist() if isinstance(ignore, np.ndarray) else ignore
    return replace(sweep, metric=metric, ignore=rows)


def sweep_of(session: Session, sweep: SweepRecord, given: ParameterValues | None = None) -> Sweep:
    registry = session.registry()
    base, verdicts = registry.base_of(sweep), _verdicts_as_asked(session, registry, sweep)
    grid, scored = _grid(sweep, given), _scored(verdicts, sweep)
    curve = read_curve(verdicts, sweep, grid, scored)
    best, whole = _representative(verdicts, grid, scored, curve), verdicts.on_all_rows
    standings = _standings(verdicts, sweep, scored)
    if whole:
        verdicts.view.store_scores([base, *filter(None, scored)])
    outdated = registry.why_sweep_outdated(sweep)
    return Sweep(
        record=sweep,
        grid=grid,
        metric=verdicts.view.metric.name,
        baseline_score=verdicts.score(base),
        standings=standings,
        failed=_failures(verdicts, sweep),
        curve=curve,
        is_noise=curve.best is not None and _is_noise(verdicts, sweep, scored),
        representative=best.label,
        comparison=comparison_of(verdicts, best, base) if curve.best else None,
        tried=verdicts.tried,
        ignored=verdicts.ignored,
        all_rows=_standings(whole, sweep, scored) if whole else None,
        method_notes=(*[f"This sweep {outdated}"] * bool(outdated), *verdicts.method_notes),
        _write_animation=partial(write_animation, session, sweep, grid),
    )


def representative_of(verdicts: Verdicts, sweep: SweepRecord, as_asked: bool) -> Candidate | None:
    """The sweep's row on a leaderboard; None if it has no score there.

    With `as_asked`, the sweep's own metric and mask choose it, and otherwise the leaderboard's.
    """
    choosers = [verdicts]
    if as_asked and (sweep.metric or sweep.ignore):
        with suppress(FoldwiseError):
            choosers.insert(0, _verdicts_as_asked(verdicts.session, verdicts.registry, sweep))
    for chooser in choosers:
        with suppress(FoldwiseError):
            grid, scored = _grid(sweep), _scored(chooser, sweep)
            best = _representative(chooser, grid, scored, read_curve(chooser, sweep, grid, scored))
            if not verdicts.problem(best):
                return best
    return None


def report_section(subject: Subject) -> Section | None:
    registry, cards, left_out = subject.session.registry(), [], {}
    for label, sweep in registry.sweeps.items():
        if outdated := registry.why_sweep_outdated(sweep):
            left_out[label] = outdated
            continue
        try:
            result = sweep_of(subject.session, sweep)
        except StoreError:
            raise
        except FoldwiseError as error:
            left_out[label] = f"has no curve. {error}"
        else:
            card = result.card("The gain at each value of the sweep")
            cards.append(replace(card, paragraphs=result.findings, failures=result.failed))
    if not registry.sweeps:
        return None
    return Section(
        anchor="sweeps",
        menu="Sweeps",
        title="Sweeps",
        introduction="How the score changes with a parameter. Zero is the candidate that was "
        "swept, and values on the plateau are about as good as the best.",
        cards=cards,
        left_out=left_out,
    )


def _verdicts_as_asked(session: Session, registry: Registry, sweep: SweepRecord) -> Verdicts:
    ignore: Any = sweep.ignore
    if isinstance(ignore, list):
        ignore = np.isin(np.arange(len(session.setup.rows)), ignore)
    compared = [registry.base_of(sweep), *filter(None, registry.trials_of(sweep))]
    return Verdicts(session, registry, compared, sweep.metric, ignore)


def _grid(sweep: SweepRecord, given: ParameterValues | None = None) -> Grid:
    return Grid.of([trial.parameters for trial in sweep.trials], sweep.is_ablation, given)


def _scored(verdicts: Verdicts, sweep: SweepRecord) -> Scored:
    trials = verdicts.registry.trials_of(sweep)
    finished = list(filter(None, trials))
    for candidate in finished:
        check_not_freed(candidate)
    if all(map(verdicts.problem, finished)):
        first, why = finished[0].label, verdicts.problem(finished[0])
        raise FoldwiseError(message("No value has a score. {first} {why}", first=first, why=why))
    return [each if each and not verdicts.problem(each) else None for each in trials]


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


def _standings(verdicts: Verdicts, sweep: SweepRecord, scored: Scored) -> tuple[Standing, ...]:
    base = verdicts.registry.base_of(sweep)
    return tuple(
        standing_of(verdicts, each, base) if each and not verdicts.problem(each) else Standing(name)
        for each, name in zip(scored, trial_names(sweep), strict=True)
    )


def _failures(verdicts: Verdicts, sweep: SweepRecord) -> dict[str, str]:
    found = zip(trial_names(sweep), sweep.trials, verdicts.registry.trials_of(sweep), strict=True)
    why = {name: verdicts.problem(each) if each else trial.failure for name, trial, each in found}
    return {name: reason for name, reason in why.items() if reason}

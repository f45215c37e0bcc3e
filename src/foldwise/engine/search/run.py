"""Run searches, and store them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from foldwise.data.errors import FitError, FitTypeError
from foldwise.engine.masks import Ignore
from foldwise.engine.search.budget import Budget
from foldwise.engine.search.job import Job, Request
from foldwise.engine.search.schedule import Schedule
from foldwise.engine.session import Session
from foldwise.engine.trials import earlier_sweep, store_sweep, with_scoring
from foldwise.engine.variants import Setting
from foldwise.store.records import SweepRecord


class Searched(NamedTuple):
    record: SweepRecord
    settings: list[Setting]
    """Those of the trials, with the user's own objects, which the record only describes."""


def run_searches(
    session: Session,
    requests: Sequence[Request],
    budget: Budget,
    scoring: Any = None,
    ignore: Ignore = None,
    drops_from_grids: bool = True,
) -> list[Searched]:
    """Those that have a finished trial. Several searches share the budget."""
    view = session.scoring.view(scoring, ignore if isinstance(ignore, np.ndarray) else None)
    asked = [budget.seconds, view.identity, ignore if isinstance(ignore, float) else None]

    def start() -> tuple[list[Job], Schedule]:
        jobs = [Job(session, request, budget.is_limited) for request in requests]
        return jobs, Schedule(session, jobs, view, ignore, budget)

    jobs, schedule = start()
    if budget.is_limited:
        if repeated := _repeat_earlier(session, jobs, schedule, asked):
            return repeated
        if any(job.series for job in jobs):
            jobs, schedule = start()
    is_whole = not drops_from_grids and not budget.is_limited and jobs[0].is_whole_grid
    n_folds = schedule.run_all_folds() if is_whole else schedule.run()
    found = []
    for job in jobs:
        record = with_scoring(session, job.record(asked), scoring, ignore)
        trials = schedule.marked(record.trials, n_folds)
        found.append(Searched(replace(record, trials=trials), job.settings))
    return _store(session, found, n_folds)


def _repeat_earlier(
    session: Session, jobs: list[Job], schedule: Schedule, asked: Any
) -> list[Searched]:
    """A search with a budget would end elsewhere each time, so one that has ended stands.

    Only the repeats that its finished trials still lack are fitted.
    """
    registry = session.registry()
    pairs = [(job, earlier_sweep(registry, job.record(asked))) for job in jobs]
    earlier = {job: record for job, record in pairs if record}
    for job, record in earlier.items():
        job.draw(n_trials=len(record.trials))
        if job.keys != [trial.key for trial in record.trials]:
            return []
    finished = {e.key for record in earlier.values() for e in record.trials if e.is_finished}
    repeats = min((registry.candidates[key].repeats for key in finished), default=0)
    if not repeats:
        return []
    n_folds = session.setup.folds_in(repeats)
    schedule.reached |= dict.fromkeys(finished, n_folds)
    series = (each for job in earlier for each in job.series)
    finalists = [replace(e, keys=[key for key in e.keys if key in finished]) for e in series]
    n_folds = schedule.extend(finalists, n_folds)
    found = []
    for job, record in earlier.items():
        marked = schedule.marked(record.trials, n_folds)
        trials = [b if a.is_finished else a for a, b in zip(record.trials, marked, strict=True)]
        found.append(Searched(replace(record, trials=trials), job.settings))
    return _store(session, found, n_folds)


def _store(session: Session, found: list[Searched], n_folds: int) -> list[Searched]:
    trials = [trial for each in found for trial in each.record.trials]
    finished = list(dict.fromkeys(trial.key for trial in trials if trial.is_finished))
    if not finished:
        first = next(session.runner.failures[trial.key] for trial in trials if trial.failure)
        kind = FitTypeError if first.is_type_error else FitError
        error = kind(f"Every trial of the search failed. The first {first}")
        error.add_note(first.trace)
        raise error
    session.runner.mark_finished(finished, n_folds // session.setup.folds_in(1))
    return [
        Searched(store_sweep(session, record), settings)
        for record, settings in found
        if any(trial.is_finished for trial in record.trials)
    ]

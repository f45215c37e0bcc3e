"""Run searches, and store them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from foldwise.engine.masks import Ignore
from foldwise.engine.search.budget import Budget
from foldwise.engine.search.job import Job, Request
from foldwise.engine.search.schedule import Schedule
from foldwise.engine.search.timed_schedule import TimedSchedule
from foldwise.engine.session import Session
from foldwise.engine.trials import all_failed, earlier_sweep, store_sweep, view_for, with_scoring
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
    keeps_all: bool = False,
) -> list[Searched]:
    """Those that have a finished trial. Several searches share the budget.

    With `keeps_all`, no trial of a grid, or of a given number of draws, is dropped.
    """
    view = view_for(session, scoring, ignore)
    asked = [budget.seconds, view.identity, ignore if isinstance(ignore, float) else None]

    def new_jobs() -> list[Job]:
        return [Job(session, request, budget.is_limited) for request in requests]

    jobs = new_jobs()
    schedule: Schedule
    if budget.is_limited:
        timed = TimedSchedule(session, jobs, view, ignore, budget)
        if repeated := _repeat_earlier(session, jobs, timed, asked):
            return repeated
        jobs = new_jobs() if any(job.series for job in jobs) else jobs
        schedule = TimedSchedule(session, jobs, view, ignore, budget)
    else:
        schedule = Schedule(session, jobs, view, ignore)
    is_counted = not budget.is_limited and (jobs[0].is_whole_grid or requests[0].n_iter)
    n_folds = schedule.run_all_folds() if keeps_all and is_counted else schedule.run()
    found = []
    for job in jobs:
        record = with_scoring(session, job.record(asked), scoring, ignore)
        trials = schedule.marked(record.trials, n_folds)
        found.append(Searched(replace(record, trials=trials), job.settings))
    return _store(session, found, n_folds)


def _repeat_earlier(
    session: Session, jobs: list[Job], schedule: TimedSchedule, asked: Any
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
    series = [each for job in earlier for each in job.series if finished.intersection(each.keys)]
    for each in series:
        each.keys[:] = [key for key in each.keys if key in finished]
    n_folds = schedule.resume(series, session.setup.folds_in(repeats))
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
        raise all_failed(session, trials, "trial of the search")
    session.runner.mark_finished(finished, n_folds // session.setup.folds_in(1))
    return [
        Searched(store_sweep(session, record), settings)
        for record, settings in found
        if any(trial.is_finished for trial in record.trials)
    ]

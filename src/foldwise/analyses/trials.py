"""What sweeps and searches both read from their trials."""

from collections.abc import Sequence

from foldwise.analyses.standings import Standing, standing_of
from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message
from foldwise.engine.registry import trial_names
from foldwise.engine.scoring import check_not_freed
from foldwise.engine.verdicts import Verdicts
from foldwise.store.records import Candidate, SweepRecord

Scored = Sequence[Candidate | None]
"""The candidates of the trials, with None for each that has no score."""


def scored_trials(verdicts: Verdicts, sweep: SweepRecord) -> Scored:
    trials = verdicts.registry.trials_of(sweep)
    finished = list(filter(None, trials))
    for candidate in finished:
        check_not_freed(candidate)
    if all(map(verdicts.problem, finished)):
        first, why = finished[0].label, verdicts.problem(finished[0])
        raise FoldwiseError(message("No trial has a score. {first} {why}", first=first, why=why))
    return [each if each and not verdicts.problem(each) else None for each in trials]


def standings_of_trials(
    verdicts: Verdicts, sweep: SweepRecord, scored: Scored
) -> tuple[Standing, ...]:
    base = verdicts.registry.base_of(sweep)
    return tuple(
        standing_of(verdicts, each, base) if each and not verdicts.problem(each) else Standing(name)
        for each, name in zip(scored, trial_names(sweep), strict=True)
    )


def failures_of(verdicts: Verdicts, sweep: SweepRecord) -> dict[str, str]:
    found = zip(trial_names(sweep), sweep.trials, verdicts.registry.trials_of(sweep), strict=True)
    why = {name: verdicts.problem(each) if each else trial.failure for name, trial, each in found}
    return {name: reason for name, reason in why.items() if reason}

"""Fit a list of trials, all of them or in a race, and store it as a sweep."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.data.errors import FitError, FitTypeError
from foldwise.data.text import unused_name
from foldwise.engine.identity import count_stopped
from foldwise.engine.masks import Ignore
from foldwise.engine.race import run_race
from foldwise.engine.registry import Registry, trial_names
from foldwise.engine.scoring import View
from foldwise.engine.session import Session
from foldwise.engine.variants import Variant
from foldwise.engine.verdicts import Verdicts
from foldwise.store.records import Candidate, SweepRecord, Trial


def run_trials(
    session: Session,
    base: Candidate,
    variants: Sequence[Variant],
    *,
    is_ablation: bool = False,
    race_by: View | None = None,
    retry: bool = True,
) -> SweepRecord:
    """The sweep, under a label that `store_sweep` may still change.

    With `retry`, trials that failed earlier in this session get another try.
    """
    label = f"{base.label}: {', '.join(variants[0].parameters)}"
    trials = [Trial(variant.parameters, "") for variant in variants]
    sweep = SweepRecord(
        label, base.label, base.key, trials, is_ablation, race_by.identity if race_by else None
    )
    keys = register_variants(session, base, variants, trial_names(sweep))
    sweep = replace(
        sweep, trials=[replace(e, key=key) for e, key in zip(trials, keys, strict=True)]
    )
    for trial in sweep.trials if retry else ():
        session.runner.failures.pop(trial.key, None)
    sweep = _fit_or_race(session, sweep, race_by)
    if not any(trial.is_finished for trial in sweep.trials):
        raise all_failed(session, sweep.trials, "value of the sweep")
    return sweep


def all_failed(session: Session, trials: Sequence[Trial], what: str) -> FitError:
    first = next(session.runner.failures[e.key] for e in trials if e.key in session.runner.failures)
    kind = FitTypeError if first.is_type_error else FitError
    error = kind(f"Every {what} failed. The first {first}")
    error.add_note(first.trace)
    return error


def store_sweep(session: Session, sweep: SweepRecord) -> SweepRecord:
    """A sweep that is repeated takes the place of the earlier one."""
    store = session.store
    with store.transaction():
        for trial in sweep.trials:
            if n_folds := trial.dropped_after or session.setup.folds_in(trial.stopped_after or 0):
                count_stopped(store, session.setup, trial.key, n_folds)
        registry = session.registry()
        earlier = earlier_sweep(registry, sweep)
        label = earlier.label if earlier else unused_name(sweep.label, registry.sweeps)
        sweep = store.sweeps[label] = replace(sweep, label=label)
    return sweep


def with_scoring(session: Session, sweep: SweepRecord, scoring: Any, ignore: Ignore) -> SweepRecord:
    """The sweep with the metric and the mask that it was asked with, under which it is shown."""
    metric = None if scoring is None else session.scoring.record_of(scoring)
    rows = np.flatnonzero(ignore).tolist() if isinstance(ignore, np.ndarray) else ignore
    return replace(sweep, metric=metric, ignore=rows)


def view_for(session: Session, scoring: Any, ignore: Ignore) -> View:
    """Making it refuses an unsuitable metric or mask before any fit. A share needs predictions."""
    return session.scoring.view(scoring, ignore if isinstance(ignore, np.ndarray) else None)


def verdicts_as_asked(session: Session, registry: Registry, sweep: SweepRecord) -> Verdicts:
    ignore: Any = sweep.ignore
    if isinstance(ignore, list):
        ignore = np.isin(np.arange(len(session.setup.rows)), ignore)
    compared = [registry.base_of(sweep), *filter(None, registry.trials_of(sweep))]
    return Verdicts(session, registry, compared, sweep.metric, ignore)


def register_variants(
    session: Session, base: Candidate, variants: Sequence[Variant], labels: Sequence[str]
) -> list[str]:
    """Their keys."""
    drafts = [
        Candidate(
            "", label, each.description, replace(each.origin, base=base.key), inputs=base.inputs
        )
        for label, each in zip(labels, variants, strict=True)
    ]
    keys = session.runner.register(drafts, [variant.recipe for variant in variants])
    if session.columns:
        registry = session.registry()
        with session.store.transaction():
            for key in keys:  # A trial that is reused on changed data did not depend on the change.
                if registry.changed_columns(registry.candidates[key]):
                    session.store.set_inputs(key, base.inputs)
    return keys


def _fit_or_race(session: Session, sweep: SweepRecord, race_by: View | None) -> SweepRecord:
    if race_by is None:
        return _fit_unstopped(session, sweep, {})
    if resumed := _resume_race(session, sweep):
        return resumed
    while True:
        running = [each.key for each in sweep.trials if each.key not in session.runner.failures]
        n_failed = len(session.runner.failures)
        stopped = run_race(session, race_by, list(dict.fromkeys(running)))
        sweep = _fit_unstopped(session, sweep, stopped)
        # A trial that failed late may have stopped others, so they race again without it.
        if not stopped or len(session.runner.failures) == n_failed:
            return sweep


def _fit_unstopped(session: Session, sweep: SweepRecord, stopped: Mapping[str, int]) -> SweepRecord:
    """Fit the trials that were not stopped, and note how each ended."""
    failures = session.runner.failures
    session.runner.fill(trial.key for trial in sweep.trials if trial.key not in stopped)
    trials = [
        replace(
            trial,
            failure=str(failures[trial.key]) if trial.key in failures else None,
            stopped_after=stopped.get(trial.key),
        )
        for trial in sweep.trials
    ]
    return replace(sweep, trials=trials)


def _resume_race(session: Session, sweep: SweepRecord) -> SweepRecord | None:
    """A race that has been run keeps its stops, unless a trial now fails that did not then."""
    registry = session.registry()
    earlier = earlier_sweep(registry, sweep)
    if earlier is None or registry.why_sweep_outdated(earlier):
        return None
    pairs = list(zip(earlier.trials, sweep.trials, strict=True))
    has_old_keys = registry.base_of(earlier).is_from_version_1
    if not has_old_keys and any(old.key != new.key for old, new in pairs):
        return None
    stopped = {new.key: old.stopped_after for old, new in pairs if old.stopped_after}
    for old, new in pairs if has_old_keys else ():
        if old.stopped_after and not registry.candidates[new.key].identity:
            session.store.identify(new.key, str(registry.candidates[old.key].identity), None)
    raced_by = sweep.raced_by if has_old_keys else earlier.raced_by
    resumed = _fit_unstopped(session, replace(sweep, raced_by=raced_by), stopped)
    pairs = list(zip(earlier.trials, resumed.trials, strict=True))
    return None if any(new.failure and not old.failure for old, new in pairs) else resumed


def earlier_sweep(registry: Registry, sweep: SweepRecord) -> SweepRecord | None:
    """The stored sweep that this one repeats: on the same base, or on one that is outdated."""

    def request(each: SweepRecord) -> tuple[object, ...]:
        if each.search:
            return each.base_name, each.search.request
        parameters = [list(trial.parameters.items()) for trial in each.trials]
        return each.base_name, parameters, each.is_ablation, each.raced_by is None

    def identity(key: str) -> str | None:
        return registry.candidates[key].identity

    def has_same_results(stored: SweepRecord) -> bool:
        pairs = [(stored.base_key, sweep.base_key)]
        if not sweep.search:
            pairs += [(a.key, b.key) for a, b in zip(stored.trials, sweep.trials, strict=True)]
        known = [(identity(old), identity(new)) for old, new in pairs]
        return all(old == new for old, new in known if old and new)

    wanted = request(sweep)
    alike = [stored for stored in registry.sweeps.values() if request(stored) == wanted]
    outdated = (stored for stored in alike if registry.why_sweep_outdated(stored))
    return next(filter(has_same_results, alike), None) or next(outdated, None)

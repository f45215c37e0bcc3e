"""Fit a list of trials, all of them or in a race, and store it as a sweep."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from foldwise.data import limits
from foldwise.data.errors import FitError
from foldwise.data.messages import message
from foldwise.data.text import unused_name
from foldwise.engine.identity import count_stopped
from foldwise.engine.race import run_race
from foldwise.engine.registry import Registry, trial_names
from foldwise.engine.scoring import View
from foldwise.engine.session import Session
from foldwise.engine.variants import Variant
from foldwise.store.records import Candidate, SweepRecord, Trial


def check_room(session: Session, n_trials: int) -> None:
    setup = session.setup
    n_classes = 0 if setup.rows.classes is None else len(setup.rows.classes)
    size = n_trials * limits.prediction_bytes(len(setup.folds.tested), n_classes)
    if session.store.path is None:
        remedy = "Sweep fewer values, use fewer repeats, or keep the study on disk with {path}."
        limits.check_bytes(size, limits.CALL_BYTES_IN_MEMORY, message(remedy))
    limits.check_bytes(size, limits.CALL_BYTES_ON_DISK, "Sweep fewer values or repeats.")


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
    sweep = _register_trials(session, sweep, base, variants)
    for trial in sweep.trials if retry else ():
        session.runner.failures.pop(trial.key, None)
    sweep = _fit_or_race(session, sweep, race_by)
    if not any(trial.is_finished for trial in sweep.trials):
        first = next(trial.failure for trial in sweep.trials if trial.failure)
        raise FitError(f"Every value of the sweep failed. The first {first}")
    return sweep


def store_sweep(session: Session, sweep: SweepRecord) -> SweepRecord:
    """A sweep that is repeated takes the place of the earlier one."""
    store = session.store
    with store.transaction():
        for trial in sweep.trials:
            if trial.stopped_after:
                count_stopped(store, session.setup, trial.key, trial.stopped_after)
        registry = session.registry()
        earlier = _earlier(registry, sweep)
        label = earlier.label if earlier else unused_name(sweep.label, registry.sweeps)
        sweep = store.sweeps[label] = replace(sweep, label=label)
    return sweep


def _register_trials(
    session: Session, sweep: SweepRecord, base: Candidate, variants: Sequence[Variant]
) -> SweepRecord:
    drafts = [
        Candidate(
            "", name, each.description, replace(each.origin, base=base.key), inputs=base.inputs
        )
        for name, each in zip(trial_names(sweep), variants, strict=True)
    ]
    keys = session.runner.register(drafts, [variant.recipe for variant in variants])
    registry = session.registry()
    with session.store.transaction():
        for key in keys:  # A trial that is reused on changed data did not depend on the change.
            if registry.changed_columns(registry.candidates[key]):
                session.store.set_inputs(key, base.inputs)
    trials = [replace(trial, key=key) for trial, key in zip(sweep.trials, keys, strict=True)]
    return replace(sweep, trials=trials)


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
    earlier = _earlier(registry, sweep)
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


def _earlier(registry: Registry, sweep: SweepRecord) -> SweepRecord | None:
    """The stored sweep that this one repeats: on the same base, or on one that is outdated."""

    def request(each: SweepRecord) -> tuple[object, ...]:
        parameters = [list(trial.parameters.items()) for trial in each.trials]
        return each.base_name, parameters, each.is_ablation, each.raced_by is None

    def identity(key: str) -> str | None:
        return registry.candidates[key].identity

    def has_same_results(stored: SweepRecord) -> bool:
        pairs = [(stored.base_key, sweep.base_key)]
        pairs += [(old.key, new.key) for old, new in zip(stored.trials, sweep.trials, strict=True)]
        known = [(identity(old), identity(new)) for old, new in pairs]
        return all(old == new for old, new in known if old and new)

    wanted = request(sweep)
    alike = [stored for stored in registry.sweeps.values() if request(stored) == wanted]
    outdated = (stored for stored in alike if registry.why_sweep_outdated(stored))
    return next(filter(has_same_results, alike), None) or next(outdated, None)

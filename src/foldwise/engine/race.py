"""Stop fitting the trials that are clearly out."""

from collections.abc import Iterable
from contextlib import suppress

from foldwise.data.errors import FoldwiseError
from foldwise.engine.scoring import View
from foldwise.engine.session import Session
from foldwise.inference import still_in_race
from foldwise.store.records import SweepRecord


def run_race(session: Session, view: View, running: list[str]) -> dict[str, int]:
    """For each key that is stopped, the number of repeats that it had."""
    stopped: dict[str, int] = {}
    for repeats in range(1, session.setup.folds.repeats):
        if len(running) < 2:
            break
        session.runner.fill(running, session.setup.folds_in(repeats))
        running = [key for key in running if key not in session.runner.failures]
        out = _clearly_out(session, view, running, repeats)
        stopped |= {key: repeats for key in running if key in out}
        running = [key for key in running if key not in out]
    return stopped


def stops_hold(session: Session, view: View, sweep: SweepRecord) -> bool:
    """Whether the trials that a race stopped were clearly out under this metric and mask too."""
    if view.identity == sweep.raced_by:
        return True
    finished = [trial.key for trial in sweep.trials if trial.is_finished]
    stopped = {trial.key: trial.stopped_after for trial in sweep.trials if trial.stopped_after}
    for repeats in set(stopped.values()):
        later = [key for key, when in stopped.items() if when >= repeats]
        out = _clearly_out(session, view, [*finished, *later], repeats)
        if any(key not in out for key in later if stopped[key] == repeats):
            return False
    return True


def _clearly_out(session: Session, view: View, keys: Iterable[str], repeats: int) -> set[str]:
    """Of the keys, those that the first repeats rule out. One that has no score stays in."""
    evaluator = view.evaluator.first_repeats(repeats) if view.metric.has_code else None
    if evaluator is None:
        return set()
    evidence, folds = {}, range(session.setup.folds_in(repeats))
    for key in keys:
        with suppress(FoldwiseError):
            evidence[key] = evaluator.evidence(session.store.predictions(key, folds))
    if len(evidence) < 2:
        return set()
    stays = still_in_race(evaluator.design, list(evidence.values()), repeats, view.repeats)
    return {key for key, stay in zip(evidence, stays, strict=True) if not stay}

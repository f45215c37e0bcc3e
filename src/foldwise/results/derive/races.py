"""Which values of a race are clearly out."""

from collections.abc import Iterable
from contextlib import suppress

from foldwise.data.errors import FoldwiseError
from foldwise.inference import still_in_race
from foldwise.results.derive.archive import Archive, View
from foldwise.results.grid import Grid


def clearly_out(archive: Archive, view: View, keys: Iterable[str], repeat: int) -> set[str]:
    """Of the keys, those that the first repeats rule out. One that has no score stays in."""
    all_folds, evaluator = archive.record.folds, view.evaluator.first_repeats(repeat)
    if evaluator is None:
        return set()
    design, evidence = evaluator.design, {}
    for key in keys:
        with suppress(FoldwiseError):
            predictions = archive.store.predictions(key, len(design.folds))
            evidence[key] = evaluator.evidence(predictions)
    if len(evidence) < 2:
        return set()
    stays = still_in_race(design, list(evidence.values()), repeat, all_folds.repeats)
    return {key for key, stay in zip(evidence, stays, strict=True) if not stay}


def stops_hold(archive: Archive, view: View, grid: Grid) -> bool:
    """Whether the values that a race stopped were clearly out under this metric and mask too."""
    if view.identity == grid.raced_by:
        return True
    for repeat in set(grid.stopped.values()):
        later = [key for key, when in grid.stopped.items() if when >= repeat]
        out = clearly_out(archive, view, [*grid.finished_keys, *later], repeat)
        if any(key not in out for key in later if grid.stopped[key] == repeat):
            return False
    return True

"""Fit the values of a sweep, all of them or in a race, and keep the record of it."""

from collections.abc import Sequence
from dataclasses import replace

from foldwise.data.errors import FitError
from foldwise.results.derive.archive import View
from foldwise.results.derive.races import clearly_out
from foldwise.results.grid import Axis, Grid, unused_name
from foldwise.store import Candidate, Store
from foldwise.study.variants import Variant
from foldwise.study.workshop import Workshop


def run_sweep(
    workshop: Workshop,
    base: Candidate,
    axes: tuple[Axis, ...],
    variants: Sequence[Variant],
    *,
    race_by: View | None = None,
    retry: bool = True,
) -> Grid:
    """With `retry`, values that failed earlier in this process get another try."""
    store = workshop.archive.store
    keys = workshop.keys(variant.recipe for variant in variants)
    if any(axis.is_seed for axis in axes):
        race_by = None  # It would keep the lucky seeds.
    label = f"{base.label}: {', '.join(axis.name for axis in axes)}"
    grid = Grid(
        label, base.label, base.key, axes, tuple(keys), race_by.identity if race_by else None
    )
    for key, variant in zip(keys, variants, strict=True):
        workshop.recipes[key] = variant.recipe
        if retry:
            workshop.failures.pop(key, None)
    store.register(
        Candidate(key, name, variant.description, {"base": base.key} | variant.change)
        for key, name, variant in zip(keys, grid.names, variants, strict=True)
    )
    grid = _fit(workshop, grid, race_by)
    if not grid.finished_keys:
        first = next(iter(grid.failures.values()))
        raise FitError(f"Every value of the sweep failed. The first {first}")
    return _keep(store, grid)


def _fit(workshop: Workshop, grid: Grid, race_by: View | None) -> Grid:
    def failures() -> dict[str, str]:
        return {key: str(workshop.failures[key]) for key in grid.keys if key in workshop.failures}

    if earlier := _stored_twin(workshop.archive.store, grid):
        grid = replace(grid, raced_by=earlier.raced_by, stopped=earlier.stopped)
        workshop.fill([grid.base_key, *grid.finished_keys])
        if race_by is None or failures().keys() <= earlier.failures.keys():
            return replace(grid, failures=failures())
    while True:
        grid = replace(grid, stopped={}, failures=failures())
        if race_by is not None:
            stopped = _race(workshop, race_by, list(dict.fromkeys(grid.finished_keys)))
            grid = replace(grid, raced_by=race_by.identity, stopped=stopped)
        workshop.fill([grid.base_key, *grid.finished_keys])
        # A value that failed late may have stopped others, so they race again without it.
        if not grid.stopped or failures() == grid.failures:
            return replace(grid, failures=failures())


def _race(workshop: Workshop, view: View, running: list[str]) -> dict[str, int]:
    """After how many repeats each value that is clearly out was stopped."""
    folds = workshop.archive.record.folds
    stopped: dict[str, int] = {}
    for repeat in range(1, folds.repeats):
        if len(running) < 2:
            break
        workshop.fill(running, repeat * len(folds) // folds.repeats)
        running = [key for key in running if key not in workshop.failures]
        out = clearly_out(workshop.archive, view, running, repeat)
        stopped |= {key: repeat for key in running if key in out}
        running = [key for key in running if key not in out]
    return stopped


def _stored_twin(store: Store, grid: Grid) -> Grid | None:
    def identity(each: Grid) -> tuple[object, ...]:
        return each.base_name, each.base_key, each.to_stored()["axes"], each.keys, each.race

    stored = map(Grid.from_stored, dict(store.sweeps).values())
    return next((each for each in stored if identity(each) == identity(grid)), None)


def _keep(store: Store, grid: Grid) -> Grid:
    with store.transaction():
        earlier = _stored_twin(store, grid)
        label = earlier.label if earlier else unused_name(grid.label, store.sweeps)
        grid = replace(grid, label=label)
        store.mark_stopped(grid.stopped)
        store.sweeps[label] = grid.to_stored()
    return grid

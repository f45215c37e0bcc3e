"""Fit the values of a sweep, all of them or in a race, and keep the record of it."""

from collections.abc import Sequence
from dataclasses import replace

from foldwise.core.errors import FitError, FoldwiseError
from foldwise.inference import Design, still_in_race
from foldwise.results.grid import Axis, Grid, unused_name
from foldwise.scoring import Metric, Scorer
from foldwise.store import Candidate, Store
from foldwise.study.variants import Variant
from foldwise.study.workshop import Workshop


def run_sweep(
    workshop: Workshop,
    base: Candidate,
    axes: tuple[Axis, ...],
    variants: Sequence[Variant],
    race_by: Metric | None = None,
) -> Grid:
    store = workshop.archive.store
    keys = workshop.keys(variant.recipe for variant in variants)
    label = f"{base.label}: {', '.join(axis.name for axis in axes)}"
    grid = Grid(label, base.label, base.key, axes, tuple(keys), race=race_by is not None)
    workshop.recipes |= {key: variant.recipe for key, variant in zip(keys, variants, strict=True)}
    store.register(
        Candidate(key, name, variant.description, {"base": base.key} | variant.change)
        for key, name, variant in zip(keys, grid.names, variants, strict=True)
    )
    if earlier := _stored_twin(store, grid):
        grid = replace(grid, stopped=earlier.stopped)
    elif race_by is not None:
        grid = replace(grid, stopped=_race(workshop, list(dict.fromkeys(keys)), race_by))
    workshop.fill([base.key, *grid.finished_keys])
    failures = {key: str(workshop.failures[key]) for key in keys if key in workshop.failures}
    grid = replace(grid, failures=failures)
    if not grid.finished_keys:
        raise FitError(
            f"Every value of the sweep failed. The first {next(iter(failures.values()))}"
        )
    return _keep(store, grid)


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


def _race(workshop: Workshop, running: list[str], metric: Metric) -> dict[str, int]:
    """After how many repeats each value that is clearly out was stopped."""
    archive = workshop.archive
    stopped: dict[str, int] = {}
    rows, repeats = archive.record.rows, archive.record.folds.repeats
    for repeat in range(1, repeats):
        folds = archive.record.folds.first_repeats(repeat)
        workshop.fill(running, len(folds))
        scorer, design = Scorer(metric, rows, folds, table=archive.table), Design(rows, folds)
        evidence = {}
        for key in (key for key in running if key not in workshop.failures):
            predictions = archive.store.predictions(key, len(folds))
            try:
                evidence[key] = design.evidence(*scorer.scores_and_influence(predictions))
            except FoldwiseError:
                continue  # It leaves the race, and the sweep lists it as having no score.
        if len(evidence) < 2:
            break
        stays = still_in_race(design, list(evidence.values()), repeat, repeats)
        stopped |= {key: repeat for key, stay in zip(evidence, stays, strict=True) if not stay}
        running = [key for key in evidence if key not in stopped]
    return stopped

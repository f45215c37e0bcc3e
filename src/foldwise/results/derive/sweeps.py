"""Read a sweep's curve."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from foldwise.data.errors import FoldwiseError, unknown
from foldwise.data.rows import Array
from foldwise.results.derive.archive import Archive, check_complete
from foldwise.results.derive.catalog import Catalog
from foldwise.results.derive.films import film_of
from foldwise.results.derive.hill import find_hill
from foldwise.results.derive.judge import Judge
from foldwise.results.derive.masks import Ignore, resolve_mask
from foldwise.results.derive.races import stops_hold
from foldwise.results.grid import Grid, Setting
from foldwise.results.standing import Standing
from foldwise.results.sweep import Reading, Sweep
from foldwise.store import Candidate

Values = list[Candidate | None]
"""A sweep's candidates, with None for each that takes no part."""


class StoredSweeps(Mapping[str, Sweep]):
    """`study.sweeps`: each is worked out when it is asked for."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self._shelf = archive, archive.store.sweeps

    def __getitem__(self, name: str) -> Sweep:
        if name not in self:
            raise unknown("sweep", name, self)
        return sweep_of(self._archive, Grid.from_stored(self._shelf[name]))

    def __contains__(self, name: object) -> bool:
        return name in self._shelf

    def __iter__(self) -> Iterator[str]:
        return iter(self._shelf)

    def __len__(self) -> int:
        return len(self._shelf)

    def __repr__(self) -> str:
        return f"<sweeps {list(self)}>"

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


def sweep_of(archive: Archive, grid: Grid, scoring: Any = None, ignore: Ignore = None) -> Sweep:
    catalog = Catalog(archive.store)
    base = catalog.labelled(grid.base_key, grid.base_name)
    finished = [each for each in finished_values(catalog, grid) if each]
    for candidate in finished:
        check_complete(candidate)
    judge = Judge(archive, catalog, base, scoring, resolve_mask(archive, ignore, [base, *finished]))
    values = scored_values(judge, grid)
    if not any(values):
        raise FoldwiseError(
            f"No value has a score. {finished[0].label} {judge.problem(finished[0])}"
        )
    reading = read_curve(judge, grid, values)
    best = representative(judge, grid, values, reading)
    return Sweep(
        grid=grid,
        metric=judge.view.metric.name,
        baseline_score=judge.view.evidence(base).score,
        standings=_standings(judge, grid, values, base),
        failed=_failures(judge, grid),
        reading=reading,
        representative=best.label,
        comparison=judge.comparison(best, base) if reading.best else None,
        tried=judge.tried,
        ignored=judge.ignored,
        all_rows=_standings(judge.on_all_rows, grid, values, base) if judge.on_all_rows else None,
        _film=partial(film_of, archive),
    )


def finished_values(catalog: Catalog, grid: Grid) -> Values:
    finished, pairs = set(grid.finished_keys), zip(grid.keys, grid.names, strict=True)
    return [catalog.labelled(key, name) if key in finished else None for key, name in pairs]


def scored_values(judge: Judge, grid: Grid) -> Values:
    values = finished_values(judge.catalog, grid)
    return [each if each and not judge.problem(each) else None for each in values]


def read_curve(judge: Judge, grid: Grid, values: Values) -> Reading:
    scores = np.reshape([_score(judge, each) for each in values], grid.shape)
    digests = np.reshape(np.array([each and each.digest for each in values], object), grid.shape)
    idle = [d for d in range(scores.ndim) if _changes_nothing(digests, d)]
    without_effect = tuple(grid.axes[d].name for d in idle)
    pooled = tuple(d for d, axis in enumerate(grid.axes) if axis.is_seed or d in idle)
    if not stops_hold(judge.archive, judge.view, grid):
        return Reading(tuple(scores.ravel().tolist()), stopped_too_soon=True)
    if len(pooled) == scores.ndim:
        return Reading(tuple(scores.ravel().tolist()), without_effect=without_effect)

    curve = np.ma.masked_invalid(scores).mean(axis=pooled, keepdims=True).filled(np.nan)
    live = [(d, axis) for d, axis in enumerate(grid.axes) if d not in pooled]
    orders = [np.arange(length) for length in curve.shape]
    for d, axis in live:
        if axis.is_ordered:
            orders[d] = np.argsort(axis.values)
    ordered = [axis.is_ordered for axis in grid.axes]
    hill = find_hill(curve[np.ix_(*orders)], ordered, judge.view.metric.perfect)

    def setting(place: Any) -> Setting:
        return {axis.name: axis.values[orders[d][place[d]]] for d, axis in live}

    smoothed = np.empty(curve.shape)
    smoothed[np.ix_(*orders)] = hill.smoothed
    highest = np.unravel_index(np.nanargmax(curve[np.ix_(*orders)]), curve.shape)
    places = list({judge.place(each) for each in values if each})
    return Reading(
        smoothed=tuple(np.where(np.isnan(scores), np.nan, smoothed).ravel().tolist()),
        best=setting(hill.top),
        plateau=tuple(setting(place) for place in np.argwhere(hill.plateau)),
        spike=None if hill.plateau[highest] else setting(highest),
        at_edge=tuple(
            axis.name
            for d, axis in live
            if axis.is_ordered and len(axis.values) > 1 and hill.top[d] in (0, len(axis.values) - 1)
        ),
        without_effect=without_effect,
        is_noise=not grid.stopped and 1 < len(places) == len(judge.family.contenders(places)),
    )


def representative(judge: Judge, grid: Grid, values: Values, reading: Reading) -> Candidate:
    """The best value or, among seeds, the middle one, so that luck does not stand for the sweep."""
    chosen = [values[place] for place in places_of(grid, [reading.best or {}])]
    ranked = sorted((each for each in chosen if each), key=lambda each: _score(judge, each))
    return ranked[(len(ranked) - 1) // 2]


def places_of(grid: Grid, settings: Sequence[Setting]) -> list[int]:
    """Where the values stand that agree with any of these settings, which may be partial."""
    chosen = np.zeros(grid.shape, dtype=bool)
    for setting in settings:
        chosen[np.ix_(*(axis.matches(setting) for axis in grid.axes))] = True
    return np.flatnonzero(chosen).tolist()


def _score(judge: Judge, candidate: Candidate | None) -> float:
    return judge.view.evidence(candidate).score if candidate else math.nan


def _changes_nothing(digests: Array, dimension: int) -> bool:
    lines = np.moveaxis(digests, dimension, -1).reshape(-1, digests.shape[dimension])
    known = [[digest for digest in line if digest] for line in lines]
    return any(len(line) > 1 for line in known) and all(len(set(line)) <= 1 for line in known)


def _standings(judge: Judge, grid: Grid, values: Values, base: Candidate) -> tuple[Standing, ...]:
    return tuple(
        judge.standing(each, base) if each and not judge.problem(each) else Standing(name)
        for each, name in zip(values, grid.names, strict=True)
    )


def _failures(judge: Judge, grid: Grid) -> dict[str, str]:
    values = zip(grid.names, grid.keys, finished_values(judge.catalog, grid), strict=True)
    why = {name: judge.problem(each) if each else grid.failures.get(k) for name, k, each in values}
    return {name: reason for name, reason in why.items() if reason}

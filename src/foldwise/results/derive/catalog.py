"""What a study holds at one moment, and what each name means."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from foldwise.data.errors import FoldwiseError, unknown
from foldwise.results.grid import Grid
from foldwise.store import Candidate, Store


class Catalog:
    """Read anew for each call, since another process may have added to the study."""

    def __init__(self, store: Store) -> None:
        with store.transaction(write=False):
            self.candidates = store.candidates()
            self._names = dict(store.names)
            self._sweeps = dict(store.sweeps)
            self._baseline = store.settings.get("baseline")
            self.failed: dict[str, str] = dict(store.failed_names)

    @property
    def names(self) -> list[str]:
        return list(self._names)

    @property
    def baseline_name(self) -> str | None:
        return self._baseline if self._baseline in self._names else next(iter(self._names), None)

    @cached_property
    def grids(self) -> dict[str, Grid]:
        return {label: Grid.from_stored(stored) for label, stored in self._sweeps.items()}

    def get(self, name: str | None) -> Candidate:
        """The candidate of that name, or a sweep's value of that name. None is the baseline."""
        if name is None and (name := self.baseline_name) is None:
            raise FoldwiseError("The study has no candidate yet. Add one: study.add(name, model).")
        if not isinstance(name, str):
            raise FoldwiseError(
                f"Give a candidate's name here, not a {type(name).__name__}. A model gets one "
                "from study.add(name, model), and a sweep from study.keep(name, sweep)."
            )
        if name in self._names:
            return self.labelled(self._names[name]["key"], name)
        if name in self.failed:
            raise FoldwiseError(f"{name!r} has no score: it {self.failed[name]}")
        return self._sweep_value(name)

    def labelled(self, key: str, label: str) -> Candidate:
        if key not in self.candidates:
            raise FoldwiseError(f"{label!r} belongs to another study. Sweep it again in this one.")
        return replace(self.candidates[key], label=label)

    def lineage(self, candidate: Candidate) -> Iterator[Candidate]:
        """The candidate, and all that it was made from."""
        yield candidate
        for key in candidate.parents:
            yield from self.lineage(self.candidates[key])

    def sources(self, candidate: Candidate) -> list[str]:
        """The added candidates whose models it takes to fit this one."""
        added = [name for name, entry in self._names.items() if entry["added"]]
        holders = [name for name in added if self._names[name]["key"] == candidate.key]
        if holders:
            return [candidate.label if candidate.label in holders else holders[0]]
        if not candidate.parents:
            return [self.candidates[candidate.key].label]
        parents = (self.candidates[key] for key in candidate.parents)
        return list(dict.fromkeys(name for parent in parents for name in self.sources(parent)))

    def _sweep_value(self, name: str) -> Candidate:
        for grid in self.grids.values():
            if name.startswith(grid.label) and name in (names := grid.names):
                key = grid.keys[names.index(name)]
                if key not in grid.finished_keys:
                    why = grid.failures.get(key, "was stopped by the race.")
                    raise FoldwiseError(f"{name!r} has no score: it {why}")
                return self.labelled(key, name)
        if name in self.grids:
            raise FoldwiseError(f"{name!r} is a sweep. Make a candidate of it with study.keep.")
        raise unknown("candidate", name, self._names)

"""What each name of a study means."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from graphlib import TopologicalSorter

from foldwise.data.digests import ALL_COLUMNS
from foldwise.data.errors import FoldwiseError, listing, unknown
from foldwise.data.messages import message
from foldwise.data.text import from_text, numbered, value_text
from foldwise.data.thresholds import Threshold
from foldwise.store import Store
from foldwise.store.records import Candidate, MetricRecord, Name, SweepRecord


class Registry:
    """A snapshot. It is read anew for each call, since another process may add to the study.

    `columns` are the digests of the table's columns. Without the table, the stored ones count.
    """

    def __init__(self, store: Store, columns: Mapping[str, str] | None = None) -> None:
        with store.transaction(write=False):
            self.candidates = store.candidates()
            self.names = store.names.read_all()
            self.failed = store.failed_names.read_all()
            self.sweeps = store.sweeps.read_all()
            self._baseline = store.settings.get("baseline")
            columns = columns or store.settings.get("columns")
            inputs = store.inputs.read_all() if columns else {}
        self._changed = {name: _changed(seen, columns or {}) for name, seen in inputs.items()}

    @property
    def baseline_name(self) -> str | None:
        return self._baseline if self._baseline in self.names else next(iter(self.names), None)

    @property
    def tried(self) -> list[Candidate]:
        return [each for each in self.candidates.values() if each.identity]

    def get(self, name: str | None) -> Candidate:
        """The candidate or the trial of that name. None is the baseline."""
        if name is None and (name := self.baseline_name) is None:
            raise FoldwiseError(message("The study has no candidate yet. Add one: {add}."))
        if not isinstance(name, str):
            raise FoldwiseError(
                f"Give a candidate's name here, not a {type(name).__name__}. A model gets one "
                "from study.add(name, model), and a sweep from study.keep(name, sweep)."
            )
        if name in self.names:
            return self.labelled(self.names[name].key, name)
        if name in self.failed:
            raise FoldwiseError(f"{name!r} has no score: it {self.failed[name]}")
        return self._trial(name)

    def labelled(self, key: str, label: str) -> Candidate:
        if key not in self.candidates:
            raise FoldwiseError(f"{label!r} belongs to another study. Make it again in this one.")
        return replace(self.candidates[key], label=label)

    def base_of(self, sweep: SweepRecord) -> Candidate:
        return self.labelled(sweep.base_key, sweep.base_name)

    def trials_of(self, sweep: SweepRecord) -> list[Candidate | None]:
        """The sweep's candidates under their names; None for one that failed or was stopped."""
        pairs = zip(sweep.trials, trial_names(sweep), strict=True)
        return [self.labelled(each.key, name) if each.is_finished else None for each, name in pairs]

    def metric_of_threshold(self, candidate: Candidate) -> MetricRecord | None:
        """That of the latest sweep of its model's thresholds; None if it has no threshold."""
        if not candidate.origin.threshold:
            return None
        for sweep in (each for each in reversed(self.sweeps.values()) if each.of_thresholds):
            if self.candidates[sweep.trials[0].key].origin.parents == candidate.origin.parents:
                return sweep.metric
        return None

    def lineage(self, candidate: Candidate) -> list[Candidate]:
        """The candidate and all that it was made from, each once and after its own parents."""
        parents, waiting = {}, [candidate.key]
        while waiting:
            if (key := waiting.pop()) not in parents:
                parents[key] = self.candidates[key].origin.parents
                waiting += parents[key]
        return [self.candidates[key] for key in TopologicalSorter(parents).static_order()]

    def weights_of(self, blend: Candidate) -> dict[str, float]:
        """Each member's weight by its name, the largest first. A single model has no members."""
        pool, names = set(blend.origin.learned_from), dict[str, str]()
        # Two searches may share a trial, so the one that gave most of the pool names it.
        for sweep in sorted(
            self.sweeps.values(), key=lambda s: len(pool & {e.key for e in s.trials})
        ):
            names |= zip((trial.key for trial in sweep.trials), trial_names(sweep), strict=True)
        names |= {own.key: name for name, own in reversed(self.names.items())}
        members = sorted(blend.origin.members, key=lambda member: -member[1])
        texts = (names.get(key) or f"the former {self.candidates[key].label}" for key, _ in members)
        return dict(zip(numbered(texts), (weight for _, weight in members), strict=True))

    def models_of(self, candidate: Candidate) -> dict[tuple[str, Threshold | None], float]:
        """The weight of each model, by its key and any threshold, through all blends of blends.

        A threshold on a blend is the same as that threshold on each of its members.
        """
        weights: dict[str, dict[Threshold | None, float]] = defaultdict(dict)
        weights[candidate.key][None] = 1.0
        for each in reversed(self.lineage(candidate)):
            own = Threshold(*each.origin.threshold) if each.origin.threshold else None
            for rule, weight in weights.pop(each.key, {}).items() if each.origin.members else ():
                for key, share in each.origin.members:
                    weights[key][rule or own] = weights[key].get(rule or own, 0.0) + weight * share
        return {(key, rule): w for key, by_rule in weights.items() for rule, w in by_rule.items()}

    def is_sweep(self, name: object) -> bool:
        """Or a search. A candidate of the same name comes first."""
        return isinstance(name, str) and name in self.sweeps and name not in self.names

    def subject(self, name: str) -> Candidate:
        """The candidate of that name or, for a sweep, the one that it is around."""
        return self.base_of(self.sweeps[name]) if self.is_sweep(name) else self.get(name)

    def sources(self, candidate: Candidate) -> list[Candidate]:
        """The added candidates whose models it takes to fit this one."""
        found, needed = [], {candidate.key}
        for each in (each for each in reversed(self.lineage(candidate)) if each.key in needed):
            holders = [name for name, own in self.names.items() if own == Name(each.key, True)]
            if holders:
                found.append(
                    self.get(candidate.label if candidate.label in holders else holders[0])
                )
            elif each.origin.parents:
                needed.update(each.origin.parents)
            else:
                found.append(each)
        return found[::-1]

    def changed_columns(self, candidate: Candidate) -> list[str]:
        """The columns that it was fitted on, and that have since changed or gone."""
        if candidate.inputs or not any(self._changed.values()):
            return self._changed.get(candidate.inputs or "", [])
        changed: dict[str, list[str]] = {}
        for each in self.lineage(candidate):
            inherited = (name for key in each.origin.parents for name in changed[key])
            own = self._changed.get(each.inputs, []) if each.inputs else inherited
            changed[each.key] = list(dict.fromkeys(own))
        return changed[candidate.key]

    def why_sweep_outdated(self, sweep: SweepRecord) -> str | None:
        keys = (sweep.base_key, *(trial.key for trial in sweep.trials if trial.is_finished))
        return next(filter(None, (self.why_outdated(self.candidates[key]) for key in keys)), None)

    def why_outdated(self, candidate: Candidate) -> str | None:
        if changed := self.changed_columns(candidate):
            return (
                f"is outdated: its data have changed since it was fitted ({listing(changed, 3)})."
            )
        return None

    def check_up_to_date(self, candidate: Candidate) -> None:
        if reason := self.why_outdated(candidate):
            raise FoldwiseError(f"{candidate.label!r} {reason} Repeat the call that made it.")

    def _trial(self, name: str) -> Candidate:
        for sweep in self.sweeps.values():
            if name.startswith(sweep.label) and name in (names := trial_names(sweep)):
                trial = sweep.trials[names.index(name)]
                if not trial.is_finished:
                    stop = (
                        "was dropped by the search." if sweep.search else "was stopped by the race."
                    )
                    reason = trial.failure or stop
                    raise FoldwiseError(f"{name!r} has no score: it {reason}")
                return self.labelled(trial.key, name)
        if name in self.sweeps:
            template = "{name!r} is a sweep. Make a candidate of it with {keep}."
            if self.sweeps[name].search:
                template = "{name!r} is a search. Make a candidate of it with {keep_search}."
            raise FoldwiseError(message(template, name=name))
        raise unknown("candidate", name, self.names)


def trial_names(sweep: SweepRecord) -> list[str]:
    """These work wherever a candidate's name does."""
    if sweep.search:
        return [f"{sweep.label} #{number + 1}" for number in range(len(sweep.trials))]
    values = (map(from_text, trial.parameters.values()) for trial in sweep.trials)
    return numbered(f"{sweep.label} = {', '.join(map(value_text, each))}" for each in values)


def _changed(seen: Mapping[str, str | None], now: Mapping[str, str]) -> list[str]:
    """A digest is None where format version 1 kept only the column's name."""
    if ALL_COLUMNS in now:
        return [name for name, digest in seen.items() if digest and digest != now.get(name)]
    return [
        name for name, digest in seen.items() if name not in now or digest not in (None, now[name])
    ]

"""Candidates that average others, from their stored predictions."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from foldwise.data import limits
from foldwise.data.errors import FoldwiseError, unknown
from foldwise.data.predictions import average
from foldwise.results import Sweep
from foldwise.results.derive.archive import check_complete
from foldwise.results.derive.catalog import Catalog
from foldwise.results.derive.sweeps import places_of
from foldwise.results.grid import Setting
from foldwise.results.phrases import setting_text, some
from foldwise.store import Candidate
from foldwise.study.arguments import is_finite_number
from foldwise.study.workshop import Workshop


def blend(workshop: Workshop, name: str, members: Sequence[Candidate], weights: Any) -> str:
    """Store the weighted average, and return its key."""
    shares: dict[str, float] = {}
    for member, share in zip(members, _shares(weights, len(members)), strict=True):
        check_complete(member)
        if share:
            shares[member.key] = shares.get(member.key, 0.0) + share
    if len(shares) == 1:
        return next(iter(shares))
    parts = sorted(shares.items())
    key = hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
    archive, by_key = workshop.archive, {member.key: member for member in members}
    predictions = average(
        (archive.predictions(by_key[part]) for part, _ in parts),
        (share for _, share in parts),
        classify=archive.record.rows.classes is not None,
    )
    model = f"the average of {some(by_key[part].label for part in shares)}"
    workshop.put(Candidate(key, name, model, {"members": parts}), predictions)
    return key


def read_members(members: Any, weights: Any) -> tuple[list[str], Any]:
    """The names, and the weights in their order if those were given by name."""
    is_by_name = isinstance(weights, Mapping) or (
        isinstance(weights, pd.Series) and not is_numeric_dtype(weights.index)
    )
    is_unordered = isinstance(members, set | frozenset) and weights is not None and not is_by_name
    if isinstance(members, str | Mapping) or not isinstance(members, Iterable) or is_unordered:
        raise FoldwiseError("members must be a list of names, such as ['ridge', 'forest'].")
    names = list(members)
    return names, [weights.get(name) for name in names] if is_by_name else weights


def chosen_values(catalog: Catalog, sweep: Sweep, values: Any) -> list[Candidate]:
    """The sweep's candidates that `values` asks for. None has failed or been stopped."""
    grid, names = sweep.grid, sweep.grid.names
    scored = [name not in sweep.failed for name in names]
    usable = {p for p, key in enumerate(grid.keys) if scored[p] and key not in grid.stopped}
    if isinstance(values, str):
        places = [p for p in places_of(grid, _settings_by_word(sweep, values)) if p in usable]
    else:
        places = [p for setting in _listed(sweep, values) for p in _find(sweep, setting, usable)]
    distinct = {grid.keys[place]: names[place] for place in places}
    return [catalog.labelled(key, name) for key, name in distinct.items()]


def _settings_by_word(sweep: Sweep, word: str) -> list[Setting]:
    if word not in ("plateau", "best", "all"):
        raise unknown("values", word, ("plateau", "best", "all"))
    if word == "all":
        return [{}]
    if sweep.best is None:
        raise FoldwiseError(
            f"The sweep {sweep.name!r} has no best value, and so no plateau: print it to see "
            "why. For seeds, use values='all'."
        )
    return [sweep.best] if word == "best" else sweep.plateau


def _listed(sweep: Sweep, values: Any) -> list[Setting]:
    listed = [values] if isinstance(values, Mapping) or not isinstance(values, Iterable) else values
    listed = list(islice(listed, limits.SWEEP_VALUES + 1))
    limits.check_count(len(listed), limits.SWEEP_VALUES, "values", "List some of the sweep's.")
    names = [axis.name for axis in sweep.grid.axes]
    settings = [dict(each) if isinstance(each, Mapping) else {names[0]: each} for each in listed]
    for name in (name for setting in settings for name in setting if name not in names):
        raise unknown("parameter of this sweep", name, names)
    if not settings:
        raise FoldwiseError("values is empty. List some, or say 'plateau', 'best' or 'all'.")
    return settings


def _find(sweep: Sweep, setting: Setting, usable: set[int]) -> list[int]:
    places = places_of(sweep.grid, [setting])
    if not places:
        raise unknown("value", setting_text(setting), map(setting_text, sweep.grid.settings))
    if not usable.issuperset(places):
        raise FoldwiseError(
            f"{setting_text(setting)} failed or was stopped by the race, so it cannot be kept. "
            "Leave it out."
        )
    return places


def _shares(weights: Any, n_members: int) -> list[float]:
    if not n_members:
        raise FoldwiseError("A blend needs members. List the names of some candidates.")
    if weights is None:
        return [1 / n_members] * n_members
    listed = list(weights) if isinstance(weights, Iterable) else []
    valid = all(is_finite_number(weight) and weight >= 0 for weight in listed)
    if len(listed) != n_members or not valid or not any(listed):
        raise FoldwiseError(
            f"weights is {weights!r}. Give one number for each of the {n_members} members, none "
            "negative and not all 0."
        )
    return [float(weight / sum(listed)) for weight in listed]

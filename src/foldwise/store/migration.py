"""Format version 1 to version 2. The arrays stay as they are; candidates and records change."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from foldwise.data.agreement import checksum
from foldwise.data.digests import digest_of_json
from foldwise.data.text import numbered
from foldwise.store.collection import to_json
from foldwise.store.database import Database
from foldwise.store.encoding import decode_predictions, from_npy
from foldwise.store.schema import record_tables

Entries = dict[str, dict[str, Any]]
"""Version 1's JSON values, by kind and name."""

_UNCHANGED = ("settings", "names", "failed names", "outside scores", "masks", "predictability")
_SOURCE_NOTE, _MODEL_NOTE = "command line", "command line model: "


def migrate(database: Database, in_place: bool) -> None:
    """Call this inside a transaction. Unless `in_place`, temporary tables hide the old ones."""
    entries: Entries = defaultdict(dict)
    for kind, name, value in database.read("SELECT shelf, name, value FROM entries ORDER BY rowid"):
        entries[kind][name] = json.loads(value)
    old = database.read("SELECT * FROM candidates ORDER BY rowid")
    if in_place:
        database.write("DROP TABLE entries")
        database.write("DROP TABLE candidates")
    for statement in record_tables("main" if in_place else "temp"):
        database.write(statement)
    # A name that was removed has left its key only in the label of an added candidate.
    keys = {label: key for key, label, _, origin, *_ in old if origin == "{}"}
    keys |= {name: entry["key"] for name, entry in entries["names"].items()}
    inputs = {keys[name]: names for name, names in entries["columns"].items() if name in keys}
    _write_candidates(database, old, inputs)
    for kind, name, value in _records(entries, keys, inputs):
        statement = "INSERT OR REPLACE INTO records (kind, name, value) VALUES (?, ?, ?)"
        database.write(statement, (kind, name, to_json(value)))


def _write_candidates(database: Database, old: list[Any], inputs: dict[str, list[str]]) -> None:
    if not old:
        return
    record = dict(database.read("SELECT * FROM record WHERE name IN ('facts', 'bounds')"))
    repeats = json.loads(record["facts"])["repeats"]
    folds_per_repeat = (len(from_npy(record["bounds"])) - 1) // repeats
    query = "SELECT layout, data FROM predictions WHERE key = ? AND fold < ? ORDER BY fold"
    for key, label, description, origin, digest, complete, stopped in old:
        identity = digest or (key if stopped else None)
        folds = database.read(query, (key, folds_per_repeat)) if identity else []
        total = checksum(decode_predictions(folds))[0] if len(folds) == folds_per_repeat else None
        columns = digest_of_json(inputs[key]) if key in inputs else None
        database.write(
            "INSERT INTO candidates VALUES (?, ?, ?, ?, NULL, ?, ?, ?, ?, ?)",
            (key, label, description, origin, columns, repeats * complete, digest, identity, total),
        )


def _records(
    entries: Entries, keys: dict[str, str], inputs: dict[str, list[str]]
) -> Iterator[tuple[str, str, Any]]:
    for kind in _UNCHANGED:
        yield from ((kind, name, value) for name, value in entries[kind].items())
    yield "settings", "vary_seeds", False
    for columns in inputs.values():
        yield "inputs", digest_of_json(columns), dict.fromkeys(columns)
    yield from (("sweeps", name, _sweep(old)) for name, old in entries["sweeps"].items())
    yield from (("looks", name, _look(old)) for name, old in entries["looks"].items())
    for name, value in entries["notes"].items():
        if name == _SOURCE_NOTE and isinstance(value, dict) and "design" in value:
            yield "source", "file", {"options": value.pop("design")} | value
        elif name.startswith(_MODEL_NOTE) and name.removeprefix(_MODEL_NOTE) in keys:
            yield "specs", keys[name.removeprefix(_MODEL_NOTE)], value
        else:
            yield "notes", name, value


def _settings(axes: dict[str, list[str]]) -> list[dict[str, str]]:
    """Version 1 kept each parameter's values, and tried every combination of them."""
    combinations = itertools.product(*map(numbered, axes.values()))
    return [dict(zip(axes, values, strict=True)) for values in combinations]


def _sweep(old: dict[str, Any]) -> dict[str, Any]:
    trials = [
        {
            "parameters": parameters,
            "key": key,
            "failure": old["failures"].get(key),
            "stopped_after": old["stopped"].get(key),
        }
        for parameters, key in zip(_settings(old["axes"]), old["keys"], strict=True)
    ]
    kept = {name: old[name] for name in ("label", "base_name", "base_key", "raced_by")}
    return kept | {"trials": trials, "is_ablation": list(old["axes"]) == ["without"]}


def _look(old: dict[str, Any]) -> dict[str, Any]:
    question, look = old["question"], old["look"]
    comparison, curves = look.pop("comparison"), look.pop("curves")
    new = look | {
        "candidate_key": question["candidate"],
        "baseline_key": question["baseline"],
        "trial_keys": question.get("values", "").split(),
        "metric_key": question["metric"],
        "recipes_hash": question["holdout"],
        "baseline_name": comparison["baseline"] if comparison else look["name"],
    }
    if comparison:
        new |= {name: comparison[name] for name in ("positive_class", "baseline_score", "level")}
        new |= {
            "adjusted": _difference(comparison),
            "unadjusted": _difference(comparison["_alone"]),
        }
    if curves:
        points = zip(
            _settings(curves["axes"]), curves["validation"], curves["holdout"], strict=True
        )
        names = ("parameters", "validation", "holdout")
        new["curve"] = [dict(zip(names, point, strict=True)) for point in points]
        new["is_ablation"] = list(curves["axes"]) == ["without"]
    return new


def _difference(old: dict[str, Any]) -> dict[str, Any]:
    kept = {name: old[name] for name in ("difference", "p_value", "method", "detectable")}
    return kept | {"low": old["interval"][0], "high": old["interval"][1]}

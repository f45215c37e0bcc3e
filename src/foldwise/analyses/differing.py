"""The parameters in which candidates of one class differ."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from foldwise.data.text import from_text
from foldwise.engine.registry import Registry
from foldwise.engine.session import Session
from foldwise.store.records import Candidate, ParametersRecord


def differing_parameters(
    session: Session, registry: Registry, candidates: Sequence[Candidate]
) -> dict[str, dict[str, Any]]:
    """By label, for each candidate that has others of its class. A trial shows its setting too."""
    by_kind: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    for each in candidates:
        if record := _parameters_of(session, registry, each):
            by_kind[record.kind][each.label] = record.values
    found, settings = {}, {each.label: each.origin.setting or {} for each in candidates}
    for alike in by_kind.values():
        names = dict.fromkeys(name for values in alike.values() for name in values)
        differing = {n for n in names if len({values.get(n) for values in alike.values()}) > 1}
        for label, values in alike.items():
            shown = [name for name in values if name in differing or name in settings[label]]
            if own := {name: from_text(values[name]) for name in shown}:
                found[label] = own
    return found


def _parameters_of(
    session: Session, registry: Registry, candidate: Candidate
) -> ParametersRecord | None:
    """A trial has those of its base, with its own setting. A blend has none."""
    if record := session.store.parameters.get(candidate.key):
        return record
    origin = candidate.origin
    base = origin.base and _parameters_of(session, registry, registry.candidates[origin.base])
    if not base:
        return None
    setting = origin.setting or {}
    replaced = tuple(f"{name}__" for name in setting)  # A step that is swapped takes these along.
    kept = {name: text for name, text in base.values.items() if not name.startswith(replaced)}
    return ParametersRecord(base.kind, kept | setting)

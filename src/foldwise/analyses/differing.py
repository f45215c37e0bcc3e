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
    """By label, for each candidate that has others of its class among these."""
    by_kind: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    for each in candidates:
        if record := _parameters_of(session, registry, each):
            by_kind[record.kind][each.label] = record.values
    found = {}
    for alike in by_kind.values():
        names = dict.fromkeys(name for values in alike.values() for name in values)
        differing = [n for n in names if len({values.get(n) for values in alike.values()}) > 1]
        for label, values in alike.items():
            if own := {name: from_text(values[name]) for name in differing if name in values}:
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
    return ParametersRecord(base.kind, base.values | (origin.setting or {})) if base else None

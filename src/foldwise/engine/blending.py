"""Candidates that average others, from their stored predictions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from foldwise.data.columns import is_finite_number
from foldwise.data.digests import digest_of_json
from foldwise.data.errors import FoldwiseError
from foldwise.data.predictions import average
from foldwise.data.text import first_few
from foldwise.engine.learned_blends import add_learned_blend, all_that_can_be_blended
from foldwise.engine.names import bind
from foldwise.engine.registry import Registry
from foldwise.engine.scoring import check_not_freed
from foldwise.engine.session import Session
from foldwise.engine.verdicts import Verdicts
from foldwise.store.records import Candidate, Origin


def add_blend(
    session: Session,
    registry: Registry,
    name: str,
    members: Sequence[Candidate],
    weights: Any = None,
) -> None:
    """Store the weighted average under that name. The average of one candidate is that one."""
    shares: dict[str, float] = {}
    for member, share in zip(members, _shares(weights, len(members)), strict=True):
        check_not_freed(member)
        registry.check_up_to_date(member)
        if share:
            shares[member.key] = shares.get(member.key, 0.0) + share
    by_key = {member.key: member for member in members}
    parts = [(by_key[key], share) for key, share in shares.items()]
    bind(session.store, name, parts[0][0].key if len(parts) == 1 else _store(session, name, parts))


def blend(session: Session, name: str, members: Any, weights: Any) -> None:
    """`study.blend`: with the given, equal or learned weights."""
    registry, is_learned = session.registry(), isinstance(weights, str) and weights == "learned"
    if members is None and is_learned:
        pool = all_that_can_be_blended(session, registry)
        verdicts = Verdicts(session, registry, pool)
        pool = [each for each in pool if each.label != name and verdicts.can_be_scored(each)]
    else:
        names, weights = _read_members(members, weights)
        pool = list(map(registry.get, names))
    if not pool:
        raise FoldwiseError(
            "A blend needs members. List the names of some candidates; for classes, they must "
            "give probabilities."
        )
    if is_learned:
        view = Verdicts(session, registry, pool).view
        for each in () if members is None else pool:
            view.scores(each)  # Raises the reason if it has none.
        # Listed candidates may serve on all rows, as in any other comparison.
        has_trials = members is None or any(each.label not in registry.names for each in pool)
        searches = registry.sweeps.values() if has_trials else ()
        add_learned_blend(session, registry, name, pool, view, searches)
    else:
        add_blend(session, registry, name, pool, weights)


def _read_members(members: Any, weights: Any) -> tuple[list[str], Any]:
    """The names, and the weights in their order if those were given by name."""
    is_by_name = isinstance(weights, Mapping) or (
        isinstance(weights, pd.Series) and not is_numeric_dtype(weights.index)
    )
    is_unordered = isinstance(members, set | frozenset) and not (
        is_by_name or isinstance(weights, str | None)
    )
    if isinstance(members, str | Mapping) or not isinstance(members, Iterable) or is_unordered:
        raise FoldwiseError(
            "members must be a list of names, such as ['ridge', 'forest']. With "
            "weights='learned' it may be left out."
        )
    names = sorted(members, key=str) if isinstance(members, set | frozenset) else list(members)
    return names, [weights.get(name) for name in names] if is_by_name else weights


def _store(session: Session, name: str, parts: list[tuple[Candidate, float]]) -> str:
    description = f"the average of {first_few(member.label for member, _ in parts)}"
    # In an order that does not depend on keys, so that the sum rounds alike after an upgrade.
    parts = sorted(parts, key=lambda part: (part[0].identity, part[0].key))
    members, shares = zip(*parts, strict=True)
    repeats = session.scoring.repeats_of(*members)
    predictions = average(
        (session.scoring.predictions(member, repeats) for member in members),
        shares,
        classify=session.setup.rows.classes is not None,
    )
    origin = Origin(members=[(member.key, share) for member, share in parts])
    # A blend of members that count as earlier ones counts as the earlier blend.
    recipe_hash = digest_of_json([(member.identity, share) for member, share in parts])
    identity = next((each.identity for each in session.store.with_recipe(recipe_hash)), None)
    key = digest_of_json(sorted(origin.members))
    blend = Candidate(key, name, description, origin, recipe_hash, identity=identity)
    session.runner.put(blend, predictions, repeats)
    return key


def _shares(weights: Any, n_members: int) -> list[float]:
    if weights is None:
        return [1 / n_members] * n_members
    listed = list(weights) if isinstance(weights, Iterable) else []
    valid = all(is_finite_number(weight) and weight >= 0 for weight in listed)
    if len(listed) != n_members or not valid or not any(listed):
        raise FoldwiseError(
            f"weights is {weights!r}. Give one number for each of the {n_members} members, none "
            "negative and not all 0, or say 'learned'."
        )
    return [float(weight / sum(listed)) for weight in listed]

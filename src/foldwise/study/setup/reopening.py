"""A study is its rows: a stored one is reopened with the same, or not at all."""

from dataclasses import replace

import numpy as np

from foldwise.core.errors import StoreError, notice
from foldwise.core.folds import Folds
from foldwise.core.record import Record
from foldwise.core.rows import Array, Rows
from foldwise.store import Store
from foldwise.study.setup.new_record import GENERATOR, GIVEN_MASK, UNSEEDED


def adopt(store: Store, given: Record) -> Record:
    """Store a new study's record, or return the stored one if it is the same study."""
    with store.transaction():
        stored = store.read_record()
        if stored is None:
            store.write_record(given)
            return given
    differences = _row_differences(stored.all_rows, given.all_rows)
    differences = differences or _plan_differences(stored, given)
    if differences:
        raise StoreError(
            f"The study {store.path} was made with other rows or folds: "
            f"{'; '.join(differences)}. Nothing was changed. Give the same as before, or start "
            "a new study at another path."
        )
    return replace(stored, all_rows=given.all_rows, index=given.index)


def _row_differences(stored: Rows, given: Rows) -> list[str]:
    if len(stored) != len(given):
        return [f"it has {len(stored):,} rows, not {len(given):,}"]
    if (stored.classes is None) != (given.classes is None):
        return [f"its task is {'regression' if stored.classes is None else 'classification'}"]
    found = [
        _column_difference("the target y", stored.labels, given.labels),
        _column_difference("groups", stored.groups, given.groups),
        _column_difference("time", stored.time, given.time),
        _column_difference("sample_weight", stored.weights, given.weights),
    ]
    if not any(found) and stored.positive != given.positive:
        return [f"its positive class is {stored.positive!r}, not {given.positive!r}"]
    return [difference for difference in found if difference]


def _column_difference(name: str, stored: Array | None, given: Array | None) -> str | None:
    if stored is None and given is None:
        return None
    if stored is None or given is None:
        return f"it was made {'without' if stored is None else 'with'} {name}"
    differs = stored != given
    if not differs.any():
        return None
    return f"{name} differs in {differs.sum():,} rows, first at position {differs.argmax()}"


def _plan_differences(stored: Record, given: Record) -> list[str]:
    changed = {
        name: f"{name} was {before} and is now {given.plan[name]}"
        for name, before in stored.plan.items()
        if before != given.plan[name]
    }
    if "random_state" in changed:
        return list(changed.values())
    same_draw = "holdout" not in changed and stored.plan["holdout"] != GIVEN_MASK
    if not same_draw and not np.array_equal(stored.holdout, given.holdout):
        return [changed.get("holdout", "the holdout mask marks other rows")]
    if not _same_folds(stored.folds, given.folds) and not _stored_folds_stand(stored, given):
        return [changed.get("cv", "cv gives other folds")]
    return []


def _same_folds(a: Folds, b: Folds) -> bool:
    pairs = zip((a.bounds, a.tested, *a.trains), (b.bounds, b.tested, *b.trains), strict=False)
    return all(np.array_equal(np.asarray(one), np.asarray(other)) for one, other in pairs)


def _stored_folds_stand(stored: Record, given: Record) -> bool:
    """Whether the same request was made again, and only chance drew other folds."""
    cv = stored.plan["cv"]
    if cv != given.plan["cv"] or len(stored.folds) != len(given.folds):
        return False
    if cv == GENERATOR:
        notice("The generator gave other folds this time. The study keeps its stored folds.")
        return True
    drawn_here = cv.endswith(" folds")
    return drawn_here or cv.startswith(UNSEEDED) or stored.plan["random_state"] == UNSEEDED

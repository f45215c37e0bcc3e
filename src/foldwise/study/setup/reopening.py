"""A study is its rows: a stored one is reopened with the same, or not at all."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from foldwise.data.errors import StoreError, notice
from foldwise.data.folds import Folds
from foldwise.data.record import Record
from foldwise.data.rows import Array, Rows
from foldwise.store import Store


def adopt(store: Store, given: Record, draw_again: Callable[[], Record]) -> Record:
    """Store a new study's record, or return the stored one if it is the same study."""
    with store.transaction():
        stored = store.read_record()
        if stored is None:
            store.write_record(given)
            return given
    differences = _row_differences(stored.all_rows, given.all_rows)
    differences = differences or _plan_differences(stored, given, draw_again)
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


def _plan_differences(stored: Record, given: Record, draw_again: Callable[[], Record]) -> list[str]:
    """The same request keeps the stored rows, even if another release would draw others."""
    old, new = stored.plan, given.plan
    if stored.seed != given.seed:
        return [f"random_state was {stored.seed} and is now {given.seed}"]
    same_share = old.holdout is not None and old.holdout == new.holdout
    if not same_share and not np.array_equal(stored.holdout, given.holdout):
        if old.holdout is None and new.holdout is None:
            return ["the holdout mask marks other rows"]
        before, now = ("a mask" if each is None else each for each in (old.holdout, new.holdout))
        return [f"holdout was {before} and is now {now}"]
    if _same_folds(stored.folds, given.folds):
        return []
    if old.cv != new.cv:
        return [f"cv was {old.cv} and is now {new.cv}"]
    if len(stored.folds) == len(given.folds) and _differ_by_chance(given, draw_again):
        return []
    return ["cv gives other folds"]


def _differ_by_chance(given: Record, draw_again: Callable[[], Record]) -> bool:
    source = given.plan.source
    if source == "splitter":
        return not _same_folds(given.folds, draw_again().folds)
    if source == "generator":
        notice("cv gave other folds this time. The study keeps its stored folds.")
    return source != "pairs"


def _same_folds(a: Folds, b: Folds) -> bool:
    pairs = zip((a.bounds, a.tested, *a.trains), (b.bounds, b.tested, *b.trains), strict=False)
    return all(np.array_equal(np.asarray(one), np.asarray(other)) for one, other in pairs)

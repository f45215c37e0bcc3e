"""A stored study is reopened with the same rows and folds, or with more repeats of them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from foldwise.data.errors import StoreError, notice
from foldwise.data.folds import Folds
from foldwise.data.messages import joined, message
from foldwise.data.rows import Array, Rows
from foldwise.data.setup import Setup


def reconcile(stored: Setup, given: Setup, draw_again: Callable[[], Setup], path: Path) -> Setup:
    """The setup to go on with. `draw_again` tells folds that differ by chance from other folds."""
    difference = _row_difference(stored.all_rows, given.all_rows) or _holdout_difference(
        stored, given
    )
    if not difference and _extends(stored.folds, given.folds):
        return given
    if difference := difference or _fold_difference(stored, given, draw_again):
        raise StoreError(
            message(
                "The study {file} was made with other rows or folds: {difference}. Nothing was "
                "changed. Give the same as before, or start a new study at another path.",
                file=path,
                difference=difference,
            )
        )
    return replace(given, folds=stored.folds, request=stored.request)


def _row_difference(stored: Rows, given: Rows) -> str | None:
    if len(stored) != len(given):
        return f"it has {len(stored):,} rows, not {len(given):,}"
    if (stored.classes is None) != (given.classes is None):
        return f"its task is {'regression' if stored.classes is None else 'classification'}"
    columns = {
        "the target y": (stored.labels, given.labels),
        message("{groups_column}"): (stored.groups, given.groups),
        message("{time_column}"): (stored.time, given.time),
        message("{sample_weight}"): (stored.weights, given.weights),
    }
    found = [text for name, pair in columns.items() if (text := _column_difference(name, *pair))]
    if not found and stored.positive != given.positive:
        return f"its positive class is {stored.positive!r}, not {given.positive!r}"
    return joined("; ", found)


def _column_difference(name: str, stored: Array | None, given: Array | None) -> str | None:
    if stored is None and given is None:
        return None
    if stored is None or given is None:
        how = "without" if stored is None else "with"
        return message("it was made {how} {name}", how=how, name=name)
    differs = stored != given
    if not differs.any():
        return None
    where = f"{differs.sum():,} rows, first at position {differs.argmax()}"
    return message("{name} differs in {where}", name=name, where=where)


def _holdout_difference(stored: Setup, given: Setup) -> str | None:
    if stored.seed != given.seed:
        return message("{seed} was {old} and is now {new}", old=stored.seed, new=given.seed)
    if np.array_equal(stored.holdout, given.holdout):
        return None
    shares = stored.request.holdout, given.request.holdout
    if shares == (None, None):
        return "the holdout mask marks other rows"
    old, new = ("a mask" if share is None else share for share in shares)
    return f"holdout was {old} and is now {new}"


def _fold_difference(stored: Setup, given: Setup, draw_again: Callable[[], Setup]) -> str | None:
    old, new = stored.request, given.request
    if old.cv != new.cv:
        has_window = old.has_window or new.has_window
        asked = "{folds_asked}, {gap} or {window}" if has_window else "{folds_asked}"
        return message(asked + " was {old} and is now {new}", old=old.cv, new=new.cv)
    # A drawn holdout may have taken the place of some of the stored pairs.
    may_have_more = new.source == "generator" and new.holdout
    if new.source == "pairs" or (len(stored.folds) != len(given.folds) and not may_have_more):
        return "cv gives other folds"
    if new.source == "splitter" and _extends(given.folds, draw_again().folds):
        return "cv gives other folds"
    if new.source == "generator":
        notice("cv gave other folds this time. The study keeps its stored folds.")
    return None


def _extends(old: Folds, new: Folds) -> bool:
    """Whether `new` has the same folds, perhaps followed by more repeats."""
    if new.repeats < old.repeats:
        return False
    start = new.first_repeats(old.repeats)
    arrays = ((folds.bounds, folds.tested, *folds.trains) for folds in (old, start))
    pairs = zip(*arrays, strict=False)
    return all(np.array_equal(np.asarray(one), np.asarray(other)) for one, other in pairs)

"""Splits that a candidate makes of its own training rows keep groups apart and time in order."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, TimeSeriesSplit
from sklearn.pipeline import Pipeline

from foldwise.data.folds import Split
from foldwise.data.rows import Array, Rows
from foldwise.fitting.early_stopping import stops_early
from foldwise.fitting.models import Model, attributes, library_of, name_of, parts

_PLAIN_SPLITTERS = ("KFold", "StratifiedKFold", "RepeatedKFold", "RepeatedStratifiedKFold")
_HISTOGRAM_STOPS_ABOVE = 10_000


def splitting_parts(model: Model, rows: Rows) -> list[Model]:
    """The parts with a `cv` of their own, if the rows are tied by groups or time."""
    if rows.groups is None and rows.time is None:
        return []
    return [part for part in parts(model) if not isinstance(attributes(part).get("cv", ""), str)]


def unadaptable(model: Model, rows: Rows) -> list[Model]:
    """The parts that will split tied rows as if they were independent."""
    if rows.groups is None and rows.time is None:
        return []
    adapted = {id(part) for part in _adaptable(model, rows)}
    aligned = {id(part) for part in aligned_parts(model)}
    stopping = [
        part
        for part in parts(model)
        if _stops_on_random_rows(part, len(rows))
        or (stops_early(part, {}) and id(part) not in aligned)
    ]
    return stopping + [part for part in splitting_parts(model, rows) if id(part) not in adapted]


@contextmanager
def inner_splits(model: Model, rows: Rows) -> Iterator[None]:
    """While it is fitted on `rows`, give each part that allows it a list of fitting splits."""
    originals = [(part, part.cv) for part in _adaptable(model, rows)]
    for part, cv in originals:
        part.cv = _splits(cv, rows)
    try:
        yield
    finally:
        for part, cv in originals:
            part.cv = cv


def aligned_parts(model: Model) -> Iterator[Model]:
    """The parts whose `fit` is sure to get the model's training rows, all and in order."""
    yield model
    if isinstance(model, Pipeline):
        for _, step in model.steps:
            if hasattr(step, "fit_resample"):
                return
            yield from aligned_parts(step)
    elif name_of(model) == "TransformedTargetRegressor":
        yield from aligned_parts(model.regressor)
    elif name_of(model) in ("VotingRegressor", "VotingClassifier"):
        for _, member in model.estimators:
            yield from aligned_parts(member)


def _adaptable(model: Model, rows: Rows) -> list[Model]:
    splitting = splitting_parts(model, rows)
    aligned = {id(part) for part in aligned_parts(model)} if splitting else set()
    return [part for part in splitting if id(part) in aligned and _takes_splits(part, rows)]


def _takes_splits(part: Model, rows: Rows) -> bool:
    own, name = attributes(part), name_of(part)
    is_known = library_of(part) in ("sklearn", "foldwise")
    if not is_known or name == "TargetEncoder" or own.get("store_cv_results"):
        return False
    # These predict every row once, which forward splits cannot do.
    needs_partition = name.startswith("Stacking") or own.get("ensemble") is False
    if rows.time is not None and (needs_partition or rows.groups is not None):
        return False
    if name.startswith("Halving") and rows.time is not None:
        return False
    cv = own["cv"]
    return isinstance(cv, int | None) or name_of(cv) in _PLAIN_SPLITTERS or _suits(cv, rows)


def _suits(cv: object, rows: Rows) -> bool:
    """Whether the user chose a splitter for such rows, which only lacks their groups or order."""
    return isinstance(cv, TimeSeriesSplit) if rows.time is not None else "Group" in name_of(cv)


def _splits(cv: Model, rows: Rows) -> list[Split]:
    wanted = cv if isinstance(cv, int) else getattr(cv, "n_splits", 5)
    if rows.time is not None:
        return list(_forward(cv if _suits(cv, rows) else TimeSeriesSplit(wanted), rows.time))
    assert rows.groups is not None
    if not _suits(cv, rows):
        kind = GroupKFold if rows.classes is None else StratifiedGroupKFold
        cv = kind(min(wanted, len(np.unique(rows.groups))))
    return list(cv.split(rows.target, rows.target, rows.groups))


def _forward(splitter: TimeSeriesSplit, time: Array) -> Iterator[Split]:
    order = np.argsort(time, kind="stable")
    for train, test in splitter.split(order):
        earlier = order[train][time[order[train]] < time[order[test[0]]]]
        if len(earlier):
            yield earlier, order[test]


def _stops_on_random_rows(part: Model, n_rows: int) -> bool:
    own = attributes(part)
    if own.get("validation_fraction") is None:
        return False
    if "early_stopping" not in own:
        return own.get("n_iter_no_change") is not None
    if own["early_stopping"] == "auto":
        return n_rows > _HISTOGRAM_STOPS_ABOVE
    return bool(own["early_stopping"])

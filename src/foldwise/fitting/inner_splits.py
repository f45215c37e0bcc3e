"""Splits that a candidate makes of its own training rows keep groups apart and time in order."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold, RepeatedKFold, RepeatedStratifiedKFold, StratifiedKFold
from sklearn.preprocessing import TargetEncoder

from foldwise.data.rows import Rows
from foldwise.data.splitting import inner_folds, suits_rows
from foldwise.fitting.adapters import adapter_of
from foldwise.fitting.adapters.base import Model, library_of
from foldwise.fitting.early_stopping import needs_validation_rows
from foldwise.fitting.models import (
    Wrapper,
    is_halving_search,
    is_stack,
    is_voting,
    parts,
    settings_of,
    steps_of,
    transforms_target,
)

_PLAIN_SPLITTERS = (KFold, StratifiedKFold, RepeatedKFold, RepeatedStratifiedKFold)
_DEFAULT_FOLDS = 5


def splitting_parts(model: Model, rows: Rows) -> list[Model]:
    """The parts that cross-validate, if the rows have groups or times."""
    if rows.groups is None and rows.time is None:
        return []
    return [part for part in parts(model) if _cross_validates(settings_of(part))]


def unadaptable_parts(model: Model, rows: Rows) -> list[Model]:
    """The parts that will split rows with groups or times as if they were independent."""
    if rows.groups is None and rows.time is None:
        return []
    reached = {id(part) for part in _given_all_rows(model, through_wrappers=True)}
    stopping = [
        part
        for part in parts(model)
        if adapter_of(part).stops_on_random_rows(part, len(rows))
        or (needs_validation_rows(part) and id(part) not in reached)
    ]
    splitting = splitting_parts(model, rows)
    return stopping + [p for p in splitting if id(p) not in reached or not _takes_splits(p, rows)]


@contextmanager
def adapting_splits(model: Model, rows: Rows, seed: int) -> Iterator[None]:
    """While the model is fitted on `rows`, give suitable splits to each part that takes them."""
    reached = list(_given_all_rows(model))
    splitting = {id(part) for part in splitting_parts(model, rows)}
    adapted = [(p, p.cv) for p in reached if id(p) in splitting and _takes_splits(p, rows)]
    wrappers = [part for part in reached if isinstance(part, Wrapper)]
    for part, cv in adapted:
        n_folds = cv if isinstance(cv, int) else getattr(cv, "n_splits", _DEFAULT_FOLDS)
        part.cv = inner_folds(rows, cv if suits_rows(cv, rows) else n_folds)
    for wrapper in wrappers:
        wrapper._context = rows, seed
    try:
        yield
    finally:
        for part, cv in adapted:
            part.cv = cv
        for wrapper in wrappers:
            wrapper.__dict__.pop("_context", None)


def _given_all_rows(model: Model, through_wrappers: bool = False) -> Iterator[Model]:
    """The parts whose `fit` is sure to get all of the model's training rows, in order."""
    for step in steps_of(model):
        part, nested = step.estimator, []
        if step.is_sampler:
            return
        if step.pipelines:
            nested = [part]
        else:
            yield part
            if transforms_target(part):
                nested = [part.regressor]
            elif is_voting(part):
                nested = [member for _, member in part.estimators]
            elif through_wrappers and isinstance(part, Wrapper):
                nested = [part.model]  # The wrapper adapts these itself, for each of its fits.
        for each in nested:
            yield from _given_all_rows(each, through_wrappers)


def _cross_validates(settings: dict[str, Any]) -> bool:
    # Calibrating a frozen model only predicts each row once, so its folds make no difference.
    is_frozen = isinstance(settings.get("estimator"), FrozenEstimator)
    if is_frozen and settings.get("ensemble") in ("auto", False):
        return False
    return not isinstance(settings.get("cv", ""), str)


def _takes_splits(part: Model, rows: Rows) -> bool:
    own = settings_of(part)
    is_known = library_of(part) in ("sklearn", "foldwise")
    if not is_known or isinstance(part, TargetEncoder) or own.get("store_cv_results"):
        return False
    if rows.time is not None:
        # These predict every row once, which forward splits cannot do.
        needs_partition = is_stack(part) or own.get("ensemble") is False
        if needs_partition or is_halving_search(part) or rows.groups is not None:
            return False
    cv = own["cv"]
    return isinstance(cv, int | None) or type(cv) in _PLAIN_SPLITTERS or suits_rows(cv, rows)

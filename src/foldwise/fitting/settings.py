"""The settings that foldwise gives its private copy of a model: seeds, threads and logs."""

from collections import Counter

import numpy as np
from sklearn.pipeline import Pipeline

from foldwise.fitting.models import Model, attributes, booster_of, deep_copy, library_of, parts
from foldwise.fitting.parameters import CATBOOST_COLUMNS

_THREADS = ("num_threads", "num_thread", "nthread", "nthreads")
_CATBOOST_LOGS = ("verbose", "silent", "logging_level", "verbose_eval")


def prepared(model: Model, seed: int, *, one_thread: bool) -> Model:
    """A copy that is repeatable and quiet, and writes no files."""
    model = deep_copy(model)
    earlier: Counter[type] = Counter()
    for part in parts(model):
        if booster := booster_of(part):
            _BOOSTERS[booster](part, one_thread)
        elif hasattr(part, "__dict__"):
            # Twins in one ensemble are there to differ, so they get different seeds.
            _prepare(part, (seed + earlier[type(part)]) % 2**32, one_thread)
            earlier[type(part)] += 1
    return model


def _prepare(part: Model, seed: int, one_thread: bool) -> None:
    own = part.__dict__
    is_in_order = hasattr(part, "get_n_splits") and own.get("shuffle") is False
    for name in ("random_state", "random_seed", "seed"):
        if own.get(name, 0) is None and not is_in_order:
            own[name] = seed
    if one_thread and own.get("n_jobs") is not None:
        own["n_jobs"] = None if library_of(part) == "sklearn" else 1
    if one_thread and isinstance(part, Pipeline):
        own["memory"] = None
    if one_thread and isinstance(own.get("verbose"), int):
        own["verbose"] = False


def _prepare_xgboost(model: Model, one_thread: bool) -> None:
    if one_thread:
        model.n_jobs, model.verbosity = 1, None
        extra = model.__dict__.pop("kwargs", {})
        if kept := {name: value for name, value in sorted(extra.items()) if name not in _THREADS}:
            model.kwargs = kept


def _prepare_lightgbm(model: Model, one_thread: bool) -> None:
    aliases = ("verbosity", *(_THREADS if one_thread else ()))
    if library_of(model) == "lightgbm":
        _rebuild(model, without=(*aliases, "verbose"))
    else:
        given = [name for name in aliases if name in attributes(model)]
        model.set_params(**{name: -1 if name == "verbosity" else 1 for name in given})
    model.set_params(verbose=-1, **({"n_jobs": 1} if one_thread else {}))


def _prepare_catboost(model: Model, one_thread: bool) -> None:
    if library_of(model) == "catboost":
        _rebuild(model, without=(*_CATBOOST_LOGS, *(["thread_count"] if one_thread else [])))
    if not any(name in model.get_params() for name in _CATBOOST_LOGS):
        model.set_params(logging_level="Silent")
    # A meta-estimator clones it, which works with tuples and not with lists.
    lists = {k: v for k, v in model.get_params().items() if isinstance(v, list | np.ndarray)}
    model.set_params(**{name: tuple(lists[name]) for name in CATBOOST_COLUMNS if name in lists})
    model.set_params(allow_writing_files=False, **({"thread_count": 1} if one_thread else {}))


def _rebuild(model: Model, without: tuple[str, ...]) -> None:
    """Unset parameters in place, and forget the order in which the others were set."""
    params = attributes(model)
    kept = {name: params[name] for name in sorted(params) if name not in without}
    requests = {name: value for name, value in vars(model).items() if "metadata" in name}
    model.__dict__ = vars(type(model)(**kept)) | requests


_BOOSTERS = {
    "xgboost": _prepare_xgboost,
    "lightgbm": _prepare_lightgbm,
    "catboost": _prepare_catboost,
}


def cap_threads(model: Model, most: int) -> None:
    """Limit the two boosters that take no notice of threadpoolctl."""
    for part in parts(model):
        name = {"lightgbm": "n_jobs", "catboost": "thread_count"}.get(booster_of(part) or "")
        if name and not 0 < (attributes(part).get(name) or 0) <= most:
            part.set_params(**{name: most})

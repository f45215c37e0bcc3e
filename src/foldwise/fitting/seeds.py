"""Seeds: a different one for each fold, so that the luck of one seed averages out."""

import hashlib
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from foldwise.fitting.models import Model, attributes, booster_of, is_seed, parts
from foldwise.keys import has_user_code

_GLOBAL_RANDOM = threading.RLock()
_SEED_LIMIT = 2**31  # LightGBM's seeds are 32-bit signed integers.


def takes_seed(model: Model) -> bool:
    """Whether the model may be random: it has a seed parameter, or runs the user's code."""
    has_seed = any(booster_of(p) or any(map(is_seed, attributes(p))) for p in parts(model))
    return has_seed or has_user_code(model)


def fold_seed(seed: int, fold: int) -> int:
    """The seed that replaces `seed` on one fold."""
    digest = hashlib.sha256(f"{int(seed)} {int(fold)}".encode()).digest()
    return int.from_bytes(digest[:4], "big") % _SEED_LIMIT


def vary_seeds(model: Model, study_seed: int, fold: int) -> None:
    """Replace every seed in a private copy of a model with its seed for this fold."""
    for holder in _holders(model, set()):
        if isinstance(holder, dict):
            # In a dict, a key such as "seed" could be the name of a column or a class.
            names = [name for name in holder if str(name).rpartition("__")[2] == "random_state"]
            holder.update({name: _varied(holder[name], fold) for name in names})
        elif booster_of(holder):
            given = {n: v for n, v in attributes(holder).items() if is_seed(n) and v is not None}
            if not given.keys() & {"random_state", "random_seed", "seed"}:
                given["random_state"] = study_seed
            holder.set_params(**{name: _varied(seed, fold) for name, seed in given.items()})
        else:
            own = vars(holder)
            names = [name for name in own if is_seed(name) or _is_generator(own[name])]
            own.update({name: _varied(own[name], fold) for name in names})


def _holders(value: Any, seen: set[int]) -> Iterator[Any]:
    """The estimators, splitters and dicts inside a value, private attributes included."""
    if isinstance(value, str | int | float | type | FrozenEstimator | None) or id(value) in seen:
        return
    seen.add(id(value))
    nested: Any = ()
    if isinstance(value, list | tuple):
        nested = value
    elif isinstance(value, partial):
        nested = [value.keywords]
    elif isinstance(value, dict):
        yield value
        nested = value.values()
    elif hasattr(value, "__dict__") and any(hasattr(type(value), m) for m in ("fit", "split")):
        yield value
        nested = () if booster_of(value) else vars(value).values()
    for each in nested:
        yield from _holders(each, seen)


def _is_generator(value: Any) -> bool:
    return isinstance(value, np.random.RandomState | np.random.Generator | random.Random)


def _varied(seed: Any, fold: int) -> Any:
    """The fold's version of a seed, a generator, or a search's list of seeds."""
    if isinstance(seed, Integral) and not isinstance(seed, bool):
        return fold_seed(int(seed), fold)
    if isinstance(seed, np.random.RandomState):
        return np.random.RandomState(fold_seed(seed.randint(_SEED_LIMIT), fold))
    if isinstance(seed, np.random.Generator):
        return np.random.default_rng(fold_seed(int(seed.integers(_SEED_LIMIT)), fold))
    if isinstance(seed, random.Random):
        return random.Random(fold_seed(seed.randrange(_SEED_LIMIT), fold))
    if isinstance(seed, list | tuple | range):
        return [_varied(each, fold) for each in seed]
    return seed


def global_random_state() -> tuple[Any, Any]:
    """The state of NumPy's and Python's global generators."""
    return np.random.get_state(), random.getstate()  # noqa: NPY002


def set_global_random_state(state: tuple[Any, Any]) -> None:
    np.random.set_state(state[0])  # noqa: NPY002
    random.setstate(state[1])


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seed the global generators for a model that draws from them, and restore them afterwards."""
    with _GLOBAL_RANDOM:
        before = global_random_state()
        np.random.seed(seed % 2**32)  # noqa: NPY002
        random.seed(seed)
        try:
            yield
        finally:
            set_global_random_state(before)

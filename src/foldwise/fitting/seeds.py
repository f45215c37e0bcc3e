"""Seeds: a different one for each fold, so that the luck of one seed averages out."""

import hashlib
import random
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from foldwise.fitting.adapters import adapter_of
from foldwise.fitting.adapters.base import Model, is_seed
from foldwise.fitting.copying import deep_copy
from foldwise.fitting.sample import Sample, keyword_of

_GLOBAL_RANDOM = threading.RLock()
_SEED_LIMIT = 2**31  # Some libraries' seeds are signed 32-bit integers.


def fold_seed(seed: int, fold: int | None) -> int:
    """The seed that replaces `seed` on one fold. With no fold, it stays as it is."""
    if fold is None:
        return seed
    digest = hashlib.sha256(f"{int(seed)} {int(fold)}".encode()).digest()
    return int.from_bytes(digest[:4], "big") % _SEED_LIMIT


def seeded_copy(template: Model, sample: Sample) -> Model:
    """A copy of an unfitted model, with every seed in it derived from the sample's fold."""
    model = deep_copy(template)
    if sample.fold is None:
        return model
    vary = partial(_varied, fold=sample.fold)
    for held_as, holder in _holders("", model, set()):
        if isinstance(holder, dict):
            names = [name for name in holder if _is_seed_in_dict(str(name), held_as)]
            holder.update({name: vary(holder[name]) for name in names})
        else:
            adapter_of(holder).vary_seeds(holder, vary, sample.seed)
    return model


def _is_seed_in_dict(key: str, held_as: str) -> bool:
    """Outside a dict of arguments, a key such as "seed" may name a column or a class."""
    holds_arguments = any(word in held_as for word in ("param", "args", "config"))
    return is_seed(key) if holds_arguments else keyword_of(key) == "random_state"


def _holders(name: str, value: Any, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """The estimators, splitters and dicts inside a value, each with the name that it is held by."""
    if isinstance(value, str | int | float | type | FrozenEstimator | None) or id(value) in seen:
        return
    seen.add(id(value))
    nested: Iterable[tuple[Any, Any]] = ()
    if isinstance(value, list | tuple):
        nested = ((name, each) for each in value)
    elif isinstance(value, partial):
        nested = [("kwargs", value.keywords)]
    elif isinstance(value, dict):
        yield name, value
        nested = value.items()
    elif hasattr(value, "__dict__") and any(hasattr(type(value), m) for m in ("fit", "split")):
        yield name, value
        nested = adapter_of(value).contents(value).items()
    for key, each in nested:
        if each is not None:
            yield from _holders(str(key), each, seen)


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
    if isinstance(seed, list | tuple | range) or getattr(seed, "ndim", None) == 1:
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

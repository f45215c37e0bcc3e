"""What XGBoost, LightGBM and CatBoost have in common."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from foldwise.data.rows import Array
from foldwise.fitting.adapters.base import MAIN_SEEDS, Adapter, Model, is_seed, library_of
from foldwise.fitting.responses import Responses
from foldwise.fitting.sample import keyword_of

THREAD_ALIASES = ("num_threads", "num_thread", "nthread", "nthreads")
_ROUNDS_PER_CALL, _MOST_LEAVES = 4, 2_000_000


class BoosterAdapter(Adapter):
    stopping_parameters: tuple[str, ...] = ()
    """The parameters that turn early stopping on."""

    def accepts(self, model: Model, name: str, value: Any) -> bool:
        return name in self.settings(model) or name in self.parameters(model)

    def vary_seeds(self, model: Model, vary: Callable[[Any], Any], default: int) -> None:
        settings = self.settings(model).items()
        seeds = {name: seed for name, seed in settings if is_seed(name) and seed is not None}
        # An unseeded booster uses one fixed seed, so `prepare` had no need to give it another.
        if seeds.keys().isdisjoint(MAIN_SEEDS):
            seeds["random_state"] = default
        self.set_seeds(model, {name: vary(seed) for name, seed in seeds.items()})

    def set_seeds(self, model: Model, seeds: Mapping[str, Any]) -> None:
        model.set_params(**seeds)

    def contents(self, model: Model) -> Mapping[str, Any]:
        return self.settings(model)

    def is_thread_safe(self, model: Model) -> bool:
        return library_of(model) == self.library and not self.settings(model).get("callbacks")

    def is_native(self, model: Model) -> bool:
        return library_of(model) == self.library

    def needs_validation_rows(self, model: Model, fit_params: Mapping[str, Any]) -> bool:
        passed = {keyword_of(name): value for name, value in fit_params.items()}
        given = self.settings(model) | passed
        if any(given.get(name) is not None for name in self.validation_keywords):
            return False
        switches = (given.get(name) for name in self.stopping_parameters)
        # LightGBM takes a negative number of rounds to mean that it is off.
        is_on = any(each > 0 if isinstance(each, int) else each for each in switches)
        return is_on or any(map(self.is_stopping_callback, given.get("callbacks") or ()))

    def is_stopping_callback(self, callback: Any) -> bool:
        return False

    def unset(self, model: Model, names: Iterable[str]) -> None:
        """Remove parameters, and sort the others so that their order cannot reach a key."""
        settings = self.settings(model)
        kept = {name: settings[name] for name in sorted(settings.keys() - set(names))}
        requests = {
            name: value for name, value in vars(model).items() if name == "_metadata_request"
        }
        model.__dict__ = vars(type(model)(**kept)) | requests

    def cap_parameter(self, model: Model, name: str, most: int) -> None:
        if not 0 < (self.settings(model).get(name) or 0) <= most:
            model.set_params(**{name: most})


class NativeFit(NamedTuple):
    """A library's native booster, trained on shared rows as `model` would have trained it."""

    booster: Any
    model: Model
    rounds_kept: Sequence[int] = ()
    """For a library that may drop rounds, how many it had after each."""


def booster_responses(model: Model, values: Array) -> Responses:
    """A booster's output, which for two classes is the probability of the second."""
    if not hasattr(model, "predict_proba"):
        return {"predict": values}
    return {"proba": values if values.ndim == 2 else np.column_stack([1 - values, values])}


def is_quicker_by_leaves(n_sizes: int, n_rounds: int, n_outputs: int) -> bool:
    """Than with one call per size. That has a fixed cost, and the leaves take time and memory."""
    is_dense = 0 < n_rounds <= _ROUNDS_PER_CALL * (n_sizes - 2)
    return is_dense and n_rounds * n_outputs <= _MOST_LEAVES


def running_totals(
    raw: Array, leaves: Array, values: Sequence[str], separator: str, sizes: Sequence[int]
) -> Array:
    """The raw scores at each size, given those at the first, added up in the library's order.

    `leaves` holds the leaf that each row reaches in each later tree. `values` holds each of those
    trees' values by leaf, as the library writes them when it saves a model.
    """
    table = np.array(separator.join(values).split(separator), dtype=float).astype(raw.dtype)
    starts = np.cumsum([0, *(each.count(separator) + 1 for each in values[:-1])])
    added = table[leaves.reshape(len(raw), -1).astype(np.intp) + starts]
    by_round = added.reshape(len(raw), -1, *raw.shape[1:]).swapaxes(0, 1)
    totals = np.concatenate([raw[np.newaxis], by_round])
    return np.cumsum(totals, axis=0, out=totals)[np.subtract(sizes, sizes[0])]

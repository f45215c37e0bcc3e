"""The questions that an adapter answers, with the answers for any object with fit and predict."""

import random
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn import config_context

from foldwise.data.rows import Array
from foldwise.data.table import Table
from foldwise.fitting.adapters.shortcut import Model, Shortcut, public_attributes
from foldwise.fitting.sample import keyword_of

MAIN_SEEDS = ("random_state", "random_seed", "seed")
GENERATORS = (np.random.RandomState, np.random.Generator, random.Random)


def is_seed(parameter_name: str) -> bool:
    """Whether a parameter, nested or not, only seeds random numbers."""
    name = keyword_of(parameter_name)
    return name in MAIN_SEEDS or name.endswith("_seed")


def library_of(value: object) -> str:
    """The package that defines the object's own class. A user's subclass is the user's."""
    return type(value).__module__.partition(".")[0]


def classes(module: str, *names: str) -> tuple[type, ...]:
    """Those classes, without importing the module: until it is imported, they have no instances."""
    defined = getattr(sys.modules.get(module), "__dict__", {})
    return tuple(defined[name] for name in names if name in defined)


class Adapter:
    """Each method is about one estimator, and not about those nested in it.

    A method that changes the estimator is only ever given a private copy.
    """

    library = ""
    shortcuts: tuple[Shortcut, ...] = ()

    # Parameters, of the estimator or of its fit, that refer to columns by name or position.
    column_lists: tuple[str, ...] = ()
    column_groups: tuple[str, ...] = ()
    column_values: tuple[str, ...] = ()
    """Those that hold one value per column, as a list or a dict."""

    # Parameters of fit that need care.
    validation_keywords: tuple[str, ...] = ()
    offset_keywords: tuple[str, ...] = ()
    fitted_model_keywords: tuple[str, ...] = ()
    callback_keywords: tuple[str, ...] = ()

    # Parameters and copying

    def settings(self, model: Model) -> dict[str, Any]:
        """An unfitted model's parameters, read without the cost of `get_params`."""
        return public_attributes(model)

    def parameters(self, model: Model) -> dict[str, Any]:
        """The parameters to offer the user, with their present values."""
        try:
            return model.get_params()
        except AttributeError:  # It has no such method, or keeps its arguments under other names.
            return self.settings(model)

    def accepts(self, model: Model, name: str, value: Any) -> bool:
        return name in self.parameters(model)

    def set_parameter(self, model: Model, name: str, value: Any) -> None:
        if hasattr(model, "set_params"):
            model.set_params(**{name: value})
        else:
            setattr(model, name, value)

    def rebuild(self, model: Model) -> Model | None:
        """An unfitted version of a model that `clone` refuses, if the library has its own way."""
        return None

    def describe(self, model: Model) -> str:
        if model.__class__.__repr__ is not object.__repr__:
            with suppress(AttributeError), config_context(print_changed_only=True):
                return repr(model)
        return as_call(model, self.settings(model))

    # Seeds and threads

    def prepare(self, model: Model, seed: int, one_thread: bool) -> None:
        """Seed the model if it has no seed. For `one_thread`, also make it serial and quiet."""
        own = getattr(model, "__dict__", {})
        is_unshuffled = hasattr(model, "get_n_splits") and own.get("shuffle") is False
        if not is_unshuffled:
            own.update({name: seed for name in MAIN_SEEDS if own.get(name, 0) is None})
        if one_thread and own.get("n_jobs") is not None:
            own["n_jobs"] = None if library_of(model) == "sklearn" else 1
        if one_thread and isinstance(own.get("verbose"), int):
            own["verbose"] = False

    def vary_seeds(self, model: Model, vary: Callable[[Any], Any], default: int) -> None:
        """Replace each seed with `vary(seed)`. `default` stands in for one that was left unset."""
        own = model.__dict__
        names = [name for name in own if is_seed(name) or isinstance(own[name], GENERATORS)]
        own.update({name: vary(own[name]) for name in names})

    def contents(self, model: Model) -> Mapping[str, Any]:
        """The attributes that may hold further seeds, private ones included."""
        return vars(model)

    def cap_threads(self, model: Model, most: int) -> None:
        """Limit a model that ignores threadpoolctl."""

    def is_thread_safe(self, model: Model) -> bool:
        """Whether fits in two threads are sure not to disturb each other."""
        return False

    def is_native(self, model: Model) -> bool:
        """Whether a fit releases Python's global lock nearly throughout, even on few rows."""
        return False

    # Fitting

    def accept_labels(self, model: Model, labels: Array) -> None:
        """Make a classifier take and predict these labels, which are sorted."""

    def needs_validation_rows(self, model: Model, fit_params: Mapping[str, Any]) -> bool:
        """Whether the model stops early, on rows that must be passed to its fit and were not."""
        return False

    def validation_params(
        self, model: Model, X: Table, y: Array, weights: Array | None, fit_params: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The fit parameters that pass those rows."""
        raise NotImplementedError

    def stops_on_random_rows(self, model: Model, n_rows: int) -> bool:
        """Whether the model stops early on rows that it draws itself."""
        return False

    def error_text(self, error: BaseException) -> str:
        return str(error)

    # Predicting

    def one_thread_options(self, model: Model) -> dict[str, Any]:
        """The arguments that keep a prediction to one thread."""
        return {}

    def proba_is_margin(self, model: Model) -> bool:
        """Whether `predict_proba` gives decision values, even if they look like probabilities."""
        return False

    def predicts_flat_labels(self, n_classes: int) -> bool:
        return True

    def checks_column_names(self, model: Model) -> bool:
        """Whether a fitted model refuses a frame whose columns are in another order."""
        return False


def as_call(model: Model, arguments: Mapping[str, Any]) -> str:
    listed = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    return f"{type(model).__name__}({listed})"

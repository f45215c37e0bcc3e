"""Which models can share a process."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from foldwise.fitting.adapters import ADAPTERS, adapter_of
from foldwise.fitting.adapters.base import Model, library_of
from foldwise.fitting.models import parts, settings_of
from foldwise.fitting.pipelines import last_step

_CALLBACKS = {keyword for adapter in ADAPTERS for keyword in adapter.callback_keywords}


def is_thread_safe(model: Model, fit_params: Iterable[str] = ()) -> bool:
    """Whether fits in two threads are sure not to disturb each other, as the user's code might."""
    has_callbacks = any(name.rpartition("__")[2] in _CALLBACKS for name in fit_params)
    return not has_callbacks and all(map(_is_safe, parts(model)))


def is_native(model: Model) -> bool:
    """Whether a fit releases Python's global lock nearly throughout, even on few rows."""
    last = last_step(model)
    return adapter_of(last).is_native(last)


def _is_safe(part: Model) -> bool:
    is_known = library_of(part) == "foldwise" or adapter_of(part).is_thread_safe(part)
    return is_known and not any(map(_is_unknown_function, settings_of(part).values()))


def _is_unknown_function(value: Any) -> bool:
    is_numpys = isinstance(value, np.ufunc) or getattr(value, "__module__", None) == "numpy"
    return callable(value) and not is_numpys

"""Setting a model's parameters by name, and refusing names that it does not have."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from foldwise.data.errors import FoldwiseError, unknown
from foldwise.fitting.adapters import adapter_of
from foldwise.fitting.adapters.base import Model
from foldwise.fitting.copying import deep_copy
from foldwise.fitting.models import name_of, settings_of


def with_parameters(model: Model, params: Mapping[str, Any]) -> Model:
    """A copy of an unfitted model, with those parameters set."""
    model = deep_copy(model)
    # A whole step is replaced before any parameter inside it is set.
    for path in sorted(params, key=lambda path: path.count("__")):
        value = params[path]
        _set(model, path, value.item() if isinstance(value, np.generic) else value)
    return model


def _set(model: Model, path: str, value: Any) -> None:
    *steps, name = path.split("__")
    owner = model
    for step in steps:
        own = settings_of(owner)
        owner = own[step] if step in own else _parameters(owner).get(step)
    adapter = adapter_of(owner)
    if not adapter.accepts(owner, name, value):
        raise unknown("parameter", path, _all_names(model))
    try:
        adapter.set_parameter(owner, name, value)
    except (ValueError, TypeError, AttributeError) as error:
        raise FoldwiseError(f"{name_of(owner)} does not let {name!r} be set: {error}") from error


def _parameters(model: Model) -> dict[str, Any]:
    return adapter_of(model).parameters(model)


def _all_names(model: Model) -> list[str]:
    found = _parameters(model)
    names = set(found)
    for name, value in found.items():
        if hasattr(value, "fit") and not isinstance(value, type):
            names.update(f"{name}__{inner}" for inner in _parameters(value))
    return sorted(names, key=lambda name: (name.count("__"), name))

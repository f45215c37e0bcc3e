"""A model's parameters under their plain names, however deep the model lies in a pipeline."""

from typing import Any

from sklearn.pipeline import Pipeline

import foldwise as fw
from foldwise.fitting.parameters import with_parameters


def parameter_path(model: Any, name: str, example: Any) -> str:
    """The name as scikit-learn spells it: `model__max_depth` for `max_depth`."""
    if "__" in name:
        return name
    if isinstance(model, Pipeline):
        step, inner = model.steps[-1]
        return f"{step}__{parameter_path(inner, name, example)}"
    if isinstance(model, fw.Trimmed):
        is_own = name in ("trim", "fraction")
        return "fraction" if is_own else f"model__{parameter_path(model.model, name, example)}"
    with_parameters(model, {name: example})  # An unknown name gets this model's short list.
    return name

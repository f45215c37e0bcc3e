"""Parameters go by their plain names here: `max_depth` for a stock model's `model__max_depth`."""

import copy
import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar

from sklearn.pipeline import Pipeline

from foldwise.cli.stock import KernelFeatures
from foldwise.data.errors import FoldwiseError, listing, notice
from foldwise.engine.registry import trial_names
from foldwise.estimators.trimmed import Trimmed
from foldwise.fitting import with_parameters
from foldwise.store.records import SweepRecord
from foldwise.study import Study, session_of

Value = TypeVar("Value")


def parameter_path(model: Any, name: str, example: Any) -> str:
    """The name as scikit-learn spells it, however deep the model lies in a pipeline."""
    if "__" in name:
        return name
    if isinstance(model, Pipeline):
        step, inner = next(
            (each for each in model.steps if _is_kernel_width(each[1], name)), model.steps[-1]
        )
        return f"{step}__{parameter_path(inner, name, example)}"
    if isinstance(model, Trimmed):
        is_own = name in ("trim", "fraction")
        return "fraction" if is_own else f"model__{parameter_path(model.model, name, example)}"
    with_parameters(model, {name: example})  # An unknown name gets this model's short list.
    return name


def _is_kernel_width(step: Any, name: str) -> bool:
    """The stock model `kernel` has one parameter that is not in its last step."""
    return isinstance(step, KernelFeatures) and name == "gamma"


def full_name(study: Study, typed: str) -> str:
    """The study's name for `best`, or for a sweep or one of its values as printed in short."""
    if typed in study.names:
        return typed
    if typed == "best":
        return _best(study)
    return next((full for full, short in _short_names(study).items() if short == typed), typed)


def _best(study: Study) -> str:
    board = study.leaderboard()
    if outdated := [name for name in board.outdated if name in study.names]:
        raise FoldwiseError(
            f"The best is unknown, because these were fitted on other data: {listing(outdated)}. "
            "Repeat `foldwise run`, remove those, or name a candidate."
        )
    notice(f"The best is {shortened(study, board.choice)!r}.")
    return str(board.choice)


def shortened(study: Study, result: Value) -> Value:
    """A copy of a result in which parameters, sweeps and their values have their short names."""
    names = _short_names(study)
    return _rename(result, names) if names else result


def _short_names(study: Study) -> dict[str, str]:
    names: dict[str, str] = {}
    for sweep in session_of(study).store.sweeps.read_all().values():
        if not sweep.is_ablation:
            names |= _short_names_in(sweep)
    return {full: short for full, short in names.items() if full != short}


def _short_names_in(sweep: SweepRecord) -> dict[str, str]:
    parameters = {path: _plain(path) for trial in sweep.trials for path in trial.parameters}
    if sweep.search:
        return parameters
    number = sweep.label.removeprefix(f"{sweep.base_name}: {', '.join(parameters)}")
    short = dataclasses.replace(
        sweep, label=f"{sweep.base_name}: {', '.join(parameters.values())}{number}"
    )
    values = zip(trial_names(sweep), trial_names(short), strict=True)
    return parameters | {sweep.label: short.label} | dict(values)


def _plain(path: str) -> str:
    return _plain(path.removeprefix("model__")) if path.startswith("model__") else path


def _rename(value: Any, names: Mapping[str, str]) -> Any:
    if isinstance(value, str):
        return names.get(value, value)
    if isinstance(value, dict):
        return {_rename(key, names): _rename(each, names) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_rename(each, names) for each in value)
    if dataclasses.is_dataclass(value):
        fields, value = vars(value), copy.copy(value)
        vars(value).update({name: _rename(each, names) for name, each in fields.items()})
    return value

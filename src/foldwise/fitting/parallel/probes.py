"""Test whether worker processes predict what the calling process does.

A script can change more than could be sent to a worker: it may register a pandas accessor or patch
a library. So one fit of each combination of classes and functions is made in both places.
"""

from collections.abc import Hashable, Iterable, Mapping
from inspect import getattr_static
from typing import Any

from foldwise.data.agreement import same_predictions
from foldwise.data.predictions import Failure, Predictions
from foldwise.fitting.models import parts, settings_of
from foldwise.fitting.plan import Task
from foldwise.fitting.recipe import Recipe
from foldwise.fitting.work import Outcome
from foldwise.keys import release

_METHODS = ("fit", "transform", "predict", "predict_proba", "decision_function")


def choose_probes(
    code: Mapping[Hashable, Hashable], tasks: Iterable[Task]
) -> dict[Task, set[Hashable]]:
    """For each combination of classes and functions, its first fit and all of its candidates."""
    first: dict[Hashable, Task] = {}
    for task in tasks:
        for keys in task.series:
            if keys[0] in code:
                first.setdefault(code[keys[0]], Task(task.fold, (keys,)))
    return {probe: {key for key in code if code[key] == each} for each, probe in first.items()}


def code_of(recipe: Recipe) -> frozenset[Any]:
    """Its classes and functions, and the classes' methods, in case the script replaces one."""
    models = list(parts(recipe.model))
    values = [recipe.features, *(recipe.fit_params or {}).values()]
    values += [value for model in models for value in settings_of(model).values()]
    # By name, since a library's class such as `partial` may hold the user's code.
    functions = (getattr(each, "__code__", str(type(each))) for each in values if callable(each))
    kinds = {type(model) for model in models}
    methods = (tuple(id(getattr_static(kind, name, None)) for name in _METHODS) for kind in kinds)
    return frozenset([*kinds, *functions, *methods])


def is_library_code(code: frozenset[Any]) -> bool:
    """It needs one probe for all jobs, whereas the user's code may read something new in each."""
    named = (each for each in code if not isinstance(each, tuple))
    return all(isinstance(each, type) and release(each.__module__) for each in named)


def has_failure(outcome: Outcome) -> bool:
    return any(isinstance(result, Failure) for result in outcome[1].values())


def agree(ours: Outcome, theirs: Outcome) -> bool:
    """Whether two runs of a task both succeeded, with the same predictions."""
    return all(_same(result, theirs[1][key]) for key, result in ours[1].items())


def _same(ours: Predictions | Failure, theirs: Predictions | Failure) -> bool:
    if isinstance(ours, Failure) or isinstance(theirs, Failure):
        return False
    return same_predictions(ours, theirs)

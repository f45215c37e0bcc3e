"""Refuse features and pipeline steps whose code can read the targets of test rows."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from foldwise.data.errors import FoldwiseError
from foldwise.data.setup import Setup
from foldwise.data.table import as_table, to_pandas
from foldwise.fitting.models import name_of, parts, settings_of
from foldwise.fitting.recipe import Recipe
from foldwise.keys import release, variables_read
from foldwise.leaks import scan

_MOST_VALUES = 5_000
_REMEDY = "Put what learns from the target in a pipeline, unfitted, with TargetEncoder for example."


def check_target_is_hidden(recipe: Recipe, setup: Setup) -> None:
    steps = [part for part in parts(recipe.model) if _is_transformer(part)]
    roots = [("The features function", recipe.features)]
    roots += [(f"The step {name_of(step)}", step) for step in steps]
    for owner, root in roots:
        for name, value in _reachable(root):
            if (how := _how_it_holds_the_target(value, setup)) is not None:
                raise FoldwiseError(
                    f"{owner} reads {name!r}, which {how}, so test rows would leak into their own "
                    f"features. Let it read only what new rows will have. {_REMEDY}"
                )
            if value is not root and _was_fitted_on_a_target(value):
                raise FoldwiseError(
                    f"{owner} uses {name!r}, a {name_of(value)} that is already fitted, so it may "
                    f"have seen the targets of test rows. {_REMEDY} If it was fitted on other rows "
                    "than these, apply it to X before you make the study."
                )


def _is_transformer(part: Any) -> bool:
    return hasattr(part, "transform") and not hasattr(part, "steps")


def _reachable(root: Any) -> Iterator[tuple[str, Any]]:
    """The values that the user's code in `root` can read, each with the name that it reads."""
    pending, seen = deque([("", root)]), set[int]()
    while pending and len(seen) < _MOST_VALUES:
        name, value = pending.popleft()
        if not isinstance(value, str | int | float | None) and id(value) not in seen:
            seen.add(id(value))
            yield name, value
            pending += ((own or name, each) for own, each in _held_by(value, value is root))


def _held_by(value: Any, is_root: bool) -> list[tuple[str, Any]]:
    if isinstance(value, FunctionType):
        return [] if release(value.__module__) else list(variables_read(value))
    if isinstance(value, MethodType):
        return [(value.__name__, value.__self__)]
    if isinstance(value, partial):
        return [("", value.func), *(("", each) for each in value.args), *value.keywords.items()]
    if isinstance(value, pd.api.typing.DataFrameGroupBy | pd.api.typing.SeriesGroupBy):
        return [("", value.obj)]
    if isinstance(value, FrozenEstimator):
        return [("its estimator", value.estimator)]
    if isinstance(value, dict | list | tuple):
        members = list(value.values() if isinstance(value, dict) else value)
        return [("", each) for each in members[:100]]
    kind = value if isinstance(value, type) else type(value)
    is_step = is_root and hasattr(value, "fit")
    if release(kind.__module__) or kind.__module__ == "builtins":
        # A step's nested estimators are refitted, and are checked in their own turn.
        settings = settings_of(value).items() if is_step else ()
        return [(n, each) for n, each in settings if n == "kw_args" or not list(parts(each))]
    attributes = {} if value is kind else getattr(value, "__dict__", {})
    if is_step:  # Its own estimators, and what it has learned, are replaced by the next fit.
        attributes = {
            n: each for n, each in attributes.items() if not (n[-1] == "_" or hasattr(each, "fit"))
        }
    defined = (each for base in kind.__mro__ for each in vars(base).values())
    return [*attributes.items(), *(("", e) for e in defined if isinstance(e, FunctionType))]


def _how_it_holds_the_target(value: Any, setup: Setup) -> str | None:
    frame = _rows_of_the_study(value, setup)
    if frame is None:
        return None
    frame = frame.iloc[setup.positions]
    copies = [each.column for each in scan(frame, setup.rows, setup.folds) if each.kind == "copy"]
    with suppress(TypeError, ValueError):  # A few rows, or a rare class, are too little to scan.
        copies += list(frame.columns[(setup.rows.labels == frame.to_numpy().T).all(axis=1)])
    if not copies:
        return None
    return "is the target" if len(value.shape) == 1 else f"holds the target in {copies[0]!r}"


def _rows_of_the_study(value: Any, setup: Setup) -> pd.DataFrame | None:
    """If `value` is a table or a column with the study's rows, those rows in the study's order."""
    n_rows, shape = len(setup.holdout), getattr(value, "shape", None)
    is_table = isinstance(value, np.ndarray | pd.Series) or hasattr(value, "columns")
    if not (is_table and isinstance(shape, tuple) and len(shape) in (1, 2) and shape[0] >= n_rows):
        return None
    frame = to_pandas(as_table(value))
    if hasattr(value, "index") and frame.index.is_unique and setup.index.isin(frame.index).all():
        return frame.loc[setup.index]
    return frame if len(frame) == n_rows else None


def _was_fitted_on_a_target(value: Any) -> bool:
    if isinstance(value, type) or not hasattr(value, "fit"):
        return False
    if isinstance(value, FrozenEstimator):
        return False  # Its estimator is judged.
    for part in parts(value):
        for fitted in [part, *(each for _, each, _ in getattr(part, "transformers_", ()))]:
            with suppress(AttributeError, TypeError, ValueError):
                check_is_fitted(fitted)
                if get_tags(fitted).target_tags.required:
                    return True
    return False

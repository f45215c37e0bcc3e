"""Watch what candidates are fed: columns that have gone since, and the target itself."""

from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd

from foldwise.data.errors import FoldwiseError, listing, notice
from foldwise.data.rows import Rows
from foldwise.data.table import Table, column_names
from foldwise.fitting import Recipe
from foldwise.keys import variables_read
from foldwise.store import Store


def note_columns(store: Store, name: str, recipe: Recipe, X: Table) -> None:
    given = recipe.features if isinstance(recipe.features, list) else column_names(X)
    store.columns[name] = list(map(str, given))


def notice_lost_columns(store: Store, X: Table) -> None:
    """A column is often dropped because it leaks, and what was fitted on it would go on winning."""
    present = set(map(str, column_names(X)))
    lost = {name: set(store.columns.get(name, ())) - present for name in store.names}
    if names := [name for name in lost if lost[name]]:
        notice(
            f"Still on the leaderboard, but fitted with columns that are features no longer "
            f"({listing(sorted(set().union(*lost.values())), 5)}): {listing(names)}. Add them "
            "again, or take them off with study.remove(name)."
        )


def refuse_reading_the_target(features: Any, rows: Rows) -> None:
    if not isinstance(features, FunctionType):
        return
    for name, value in variables_read(features):
        is_column = isinstance(value, pd.Series | np.ndarray) and value.shape == rows.target.shape
        if is_column and np.array_equal(np.asarray(value), rows.labels):
            raise FoldwiseError(
                f"The features function reads {name!r}, which is the target, so test rows would "
                "leak into their own features. Put what learns from the target in a pipeline, "
                "with TargetEncoder for example."
            )

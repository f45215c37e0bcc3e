"""What makes a study that study: its rows, its holdout and its folds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from foldwise.data.folds import Folds
from foldwise.data.rows import Array, Rows


@dataclass(frozen=True)
class Plan:
    """How the holdout and the folds were asked for."""

    holdout: float | None
    """The share, or None for the user's own mask."""
    cv: str
    """In words."""
    source: Literal["drawn", "splitter", "generator", "pairs"]
    """Where the folds came from. A generator, of pairs or of random numbers, runs only once."""


@dataclass(frozen=True, eq=False)
class Record:
    """The part of a study that is fixed when it is made.

    Cross-validation is handed `rows` and `folds`, which hold no trace of the holdout.
    """

    all_rows: Rows
    index: pd.Index
    """The user's label for each of `all_rows`."""
    holdout: Array
    folds: Folds
    """Numbered as `rows`, not as `all_rows`."""
    seed: int
    plan: Plan

    @cached_property
    def positions(self) -> Array:
        """Where each of `rows` stands in the user's table."""
        return np.flatnonzero(~self.holdout)

    @cached_property
    def rows(self) -> Rows:
        """The rows outside the holdout."""
        return self.all_rows.take(self.positions).without_absent_classes()

    def spread(self, values: Array, fill: object) -> Array:
        """Lay values that have one entry for each of `rows` out over the user's table."""
        spread = np.full((len(self.holdout), *values.shape[1:]), fill, dtype=values.dtype)
        spread[self.positions] = values
        return spread

"""The tables that candidates see, each made once."""

import math
import threading
import warnings
from typing import Any

import pandas as pd

from foldwise.data.table import Table
from foldwise.fitting.conversion import Conversion
from foldwise.fitting.features import Features, apply_features
from foldwise.keys import fingerprint

_WIDE = 32


class Tables:
    """Keeps the latest `features` table and its conversions, so that memory holds one at a time.

    `X` itself must not change.
    """

    def __init__(self, X: Table):
        self.X, self.cells = X, math.prod(X.shape)
        self._features: Features = None
        self._table = X
        self._conversions: dict[Conversion | None, Table] = {}
        self._code: str | None = None
        self._digests: tuple[str, str] | None = None
        self._lock = threading.RLock()

    def refresh(self, features: Features) -> Table:
        """Make the table now, with whatever warnings that gives."""
        with self._lock:
            table = apply_features(features, self.X)
            if table is not self._table:
                self._table, self._conversions, self._digests = table, {}, None
            self._features, self._code = features, fingerprint(features)
            return self._table

    def get(self, features: Features) -> Table:
        with self._lock:
            return self._table if features is self._features else self._remake(features)

    def digests(self, features: Features) -> tuple[str, str]:
        """A key for the table as the user's code would make it now, and one for its index.

        The first covers the code too: functions that agree on these rows may differ on new ones.
        """
        with self._lock:
            if features is not self._features or fingerprint(features) != self._code:
                self._remake(features)
            if self._digests is None:
                index = self._table.index if hasattr(self._table, "iloc") else None
                self._digests = fingerprint(self._table), fingerprint(index)
            return f"{self._digests[0]} {self._code}", self._digests[1]

    def converted(self, features: Features, conversion: Conversion | None) -> tuple[Table, Table]:
        """The table that `features` gives, and the one to take folds from."""
        with self._lock:
            table = self.get(features)
            if conversion not in self._conversions:
                self._conversions[conversion] = _compact(
                    table if conversion is None else conversion.apply(table)
                )
            return table, self._conversions[conversion]

    def forget_conversions(self) -> None:
        with self._lock:
            self._conversions = {}

    def _remake(self, features: Features) -> Table:
        with warnings.catch_warnings(action="ignore"):  # They were shown when it was checked.
            return self.refresh(features)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.X,)


def _compact(table: Table) -> Table:
    """`read_csv` stores each column separately, which makes taking rows slow. A copy joins them."""
    return table.copy() if isinstance(table, pd.DataFrame) and table.shape[1] > _WIDE else table

"""Notice rows that stand in the table more than once."""

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.errors import notice
from foldwise.data.messages import message
from foldwise.data.rows import Rows
from foldwise.data.table import Table, column_names, take_columns, take_rows, to_pandas

_MANY = 0.05
_AT_LEAST = 10


def notice_duplicates(X: Table, rows: Rows) -> None:
    """A copy of a test row among the training rows rewards a model for remembering it."""
    if rows.groups is not None or rows.time is not None:
        return
    many = max(_AT_LEAST, _MANY * len(rows))
    copies = _count_copies(X, rows, many)
    if copies >= many:
        notice(
            message(
                "{copies:,} of {total:,} rows are duplicates of another row, target included. "
                "Copies can fall on both sides of a fold, which favours models that memorise. If "
                "copies are the same case, give them one label in {groups}.",
                copies=copies,
                total=len(rows),
            )
        )


def _count_copies(X: Table, rows: Rows, many: float) -> int:
    """Look at ever more columns of ever fewer rows, and stop once too few can be copies."""
    if sparse.issparse(X):
        X = X @ np.random.default_rng(0).random((X.shape[1], 2))
    names, seen = column_names(X), 0
    suspects, hashes = np.arange(len(rows)), pd.util.hash_array(rows.target)
    while True:
        repeated = pd.Index(hashes).duplicated(keep=False)
        suspects, hashes = suspects[repeated], hashes[repeated]
        copies = int(pd.Index(hashes).duplicated().sum())
        if copies < many or seen >= len(names):
            return copies
        batch = list(dict.fromkeys(names[seen : 2 * seen + 1]))
        values = to_pandas(take_rows(take_columns(X, batch), suspects))
        more = pd.util.hash_pandas_object(values, index=False, categorize=False).to_numpy()
        hashes, seen = pd.util.hash_array(hashes) ^ more, 2 * seen + 1

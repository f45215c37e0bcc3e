"""The few rows that make up most of a difference."""

import numpy as np

from foldwise.data.folds import Folds
from foldwise.data.rows import Array

_MOST_ROWS = 10
_MOST_SHARE_OF_ROWS = 0.02


def dominant_rows(
    folds: Folds, influence_a: Array | None, influence_b: Array | None, difference: float
) -> tuple[Array, float] | None:
    """The fewest rows that account for over half of `difference`, and the share that they hold.

    The share exceeds 1 where the other rows lean the other way. None unless the rows are few and
    stand out: any rows at all would outweigh a difference that is near 0.
    """
    if influence_a is None or influence_b is None or influence_a.dtype.names or not difference:
        return None
    totals = np.bincount(folds.tested, influence_a - influence_b, folds.n_rows)
    shares = totals / len(folds) / difference
    most = int(np.clip(_MOST_SHARE_OF_ROWS * np.count_nonzero(folds.times_tested), 1, _MOST_ROWS))
    top = np.argsort(-shares, kind="stable")[:most]
    held = np.cumsum(shares[top])
    if held[-1] <= 0.5:
        return None
    count = int(np.argmax(held > 0.5)) + 1
    stand_out = shares[top[:count]] @ shares[top[:count]] > 0.25 * (shares @ shares)
    return (top[:count], float(held[count - 1])) if stand_out else None

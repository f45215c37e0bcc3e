"""Which values of a sweep are worth another repeat."""

from collections.abc import Sequence

import numpy as np

from foldwise.core.rows import Array
from foldwise.inference.design import Design, Evidence
from foldwise.inference.estimate import contrast


def still_in_race(design: Design, evidence: Sequence[Evidence], look: int, looks: int) -> Array:
    """False for the values that, after `look` of `looks` repeats, will clearly not end on top."""
    leader = max(evidence, key=lambda each: each.score)
    return np.array([contrast(design, each, leader, 0.1 / looks).high >= 0 for each in evidence])

"""Which values of a sweep are worth another repeat."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from foldwise.data.rows import Array
from foldwise.inference.design import Design, Evidence
from foldwise.inference.noise import noise_of, residual_df, shuffle_variance

_RISK = 0.05
"""Of stopping the value that would have ended on top, shared among the looks."""


def still_in_race(design: Design, evidence: Sequence[Evidence], look: int, looks: int) -> Array:
    """False for the values that, after `look` of `looks` repeats, will clearly not end on top.

    The rows stay the same, so only the shuffles still to come can change the order.
    """
    leader = max(evidence, key=lambda each: each.score)
    to_come = 1 / look - 1 / looks

    def can_win(gap: Evidence) -> bool:
        variance, df = _variance_of_a_repeat(design, gap)
        return gap.score <= -stdtrit(df, _RISK / max(looks - 1, 1)) * (variance * to_come) ** 0.5

    return np.array([can_win(leader - each) for each in evidence])


def _variance_of_a_repeat(design: Design, gap: Evidence) -> tuple[float, float]:
    if gap.residuals is not None and residual_df(design) >= 1:
        return shuffle_variance(design, gap), residual_df(design)
    # One repeat cannot tell the shuffle's noise from the rows', so all of it counts.
    noise = noise_of(design, gap)
    return noise.error**2, noise.df

"""Which values of a sweep are worth another repeat."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from foldwise.data.rows import Array
from foldwise.inference.design import Design, Evidence
from foldwise.inference.noise import noise_of, shuffle_variance

_RISK = 0.05
"""The chance of stopping the value that would have won, shared among all checks."""


def still_in_race(design: Design, evidence: Sequence[Evidence], done: int, repeats: int) -> Array:
    """False for the values that, after `done` of the `repeats`, clearly cannot win.

    The rows stay the same, so only the shuffles still to come can change the order.
    """
    leader = max(evidence, key=lambda each: each.score)
    to_come = 1 / done - 1 / repeats

    def can_win(gap: Evidence) -> bool:
        variance, df = _variance_of_a_repeat(design, gap)
        critical = -stdtrit(df, _RISK / max(repeats - 1, 1))
        return gap.score <= critical * (variance * to_come) ** 0.5

    return np.array([can_win(leader - each) for each in evidence])


def _variance_of_a_repeat(design: Design, gap: Evidence) -> tuple[float, float]:
    if gap.residuals is not None and design.residual_df >= 1:
        return shuffle_variance(design, gap), design.residual_df
    # One repeat cannot tell the shuffle's noise from the rows', so all of it counts.
    noise = noise_of(design, gap)
    return noise.error**2, noise.df

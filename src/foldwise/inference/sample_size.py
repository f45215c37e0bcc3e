"""The number of rows that would probably turn an undecided result into a verdict."""

import math

from foldwise.inference.estimate import Estimate

_SPARE = 1.25
"""Without this factor, a difference of just the expected size would show half of the time."""


def rows_needed(n_rows: int, estimate: Estimate, margin: float | None) -> tuple[int, bool]:
    """The rows, and whether that is only a lower bound.

    An interval narrows with the root of the rows, until it leaves out 0 or fits into the margin.
    A difference within one standard error of 0 might be any size down to 0, so it gets the rows
    that would do if it were one standard error larger.
    """
    expected, error = abs(estimate.posterior.mean), estimate.posterior.error
    if not math.isfinite(error):
        return _rounded_up(n_rows + 1), True
    room = max(expected, (margin or 0) - expected)
    is_bound = room < error
    factor = (
        (estimate.reach / (room + error)) ** 2
        if is_bound
        else _SPARE * (estimate.reach / room) ** 2
    )
    return _rounded_up(max(factor * n_rows, n_rows + 1)), is_bound


def _rounded_up(rows: float) -> int:
    """To two digits."""
    unit = 10 ** max(0, math.floor(math.log10(rows)) - 1)
    return math.ceil(rows / unit) * unit

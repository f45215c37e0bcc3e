"""The number of rows that would probably turn an undecided result into a verdict."""

import math

from foldwise.inference.estimate import Estimate

_SPARE = 1.6
"""The differences that get a figure tend to look larger than they are. Tuned by simulation."""


def rows_needed(
    n_rows: int, estimate: Estimate, margin: float | None, from_overfitting: float
) -> tuple[int, bool]:
    """The rows, and whether that is only a lower bound.

    An interval narrows with the root of the rows, until it leaves out 0 or fits into the margin.
    A difference within one standard error of 0 might be any size down to 0, so it gets the rows
    that would do if it were one standard error larger. So does one of which the part
    `from_overfitting` is half or more, since that part shrinks with more rows.
    """
    expected, error = abs(estimate.posterior.mean), estimate.posterior.error
    if not math.isfinite(error):
        return _rounded_up(n_rows + 1), True
    room = max(expected, (margin or 0) - expected)
    may_shrink = (
        room == expected and from_overfitting * estimate.difference >= estimate.difference**2 / 2
    )
    is_bound = room < error or may_shrink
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

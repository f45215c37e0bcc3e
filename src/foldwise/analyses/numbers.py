"""Scores and confidence levels as text."""

import math

import numpy as np


class Numbers:
    """Writes scores with just the digits that an interval of this width makes meaningful."""

    def __init__(self, width: float, size: float) -> None:
        size = abs(size) if size and math.isfinite(size) else 1.0
        resolution = width if 0 < width < math.inf else size / 100
        decimals = 1 - math.floor(math.log10(min(resolution, size / 10)))
        self._format = f",.{max(decimals, 0)}f" if -8 <= decimals <= 8 else ".4g"

    def score(self, value: float) -> str:
        return format(value, self._format) if not math.isnan(value) else ""

    def signed(self, value: float) -> str:
        value += 0.0  # Turns -0.0 into 0.0.
        return format(value, "+" + self._format) if not math.isnan(value) else ""

    def span(self, low: float, high: float) -> str:
        return f"{self._bound(low)} to {self._bound(high)}" if not math.isnan(low) else ""

    def _bound(self, value: float) -> str:
        """The side of zero decides the verdict, so a bound never rounds to it."""
        text = self.signed(value)
        if value == 0 or text.strip("+-0."):
            return text
        return np.format_float_positional(value, precision=1, fractional=False, sign=True)


def percent(level: float) -> str:
    """A confidence level, never rounded up to 100%."""
    decimals = max(1, -math.floor(math.log10(100 * (1 - level))))
    return f"{100 * level:.{decimals}f}".removesuffix(".0") + "%"

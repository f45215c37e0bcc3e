"""Values with intervals, and the range in which they can be told apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from foldwise.data.rows import Array

_FAR = 6
"""A value is off the scale if it trails the better half by this many times that half's range."""


@dataclass(frozen=True, eq=False)
class Estimates:
    """Higher is better. NaN stands for no value or no interval; an end may be infinite."""

    value: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, value: ArrayLike, low: ArrayLike = np.nan, high: ArrayLike = np.nan) -> Self:
        return cls(*np.broadcast_arrays(*(np.array(a, float, ndmin=1) for a in (value, low, high))))

    def __getitem__(self, chosen: Array) -> "Estimates":
        return Estimates(self.value[chosen], self.low[chosen], self.high[chosen])

    def extent(self, *also: float) -> tuple[float, float]:
        """The lowest and highest finite number, among these and `also`."""
        numbers = np.concatenate([self.value.ravel(), self.low.ravel(), self.high.ravel(), also])
        numbers = numbers[np.isfinite(numbers)]
        return (numbers.min(), numbers.max()) if len(numbers) else (0.0, 0.0)

    def without_far_behind(self, *also: float) -> "Estimates":
        """All but those so far behind that they would squeeze the rest into a line."""
        known = self[np.isfinite(self.value)]
        telling = known.value[known.value != 0]  # The baseline says nothing of the scale.
        if len(telling) < 2:
            return known
        low, high = known[known.value >= np.median(telling)].extent(*also)
        return known[known.value >= low - _FAR * (high - low)] if high > low else known

    def limits(self, *also: float) -> tuple[float, float]:
        """Limits for an axis that shows all but the hopeless, and `also`."""
        return padded(*self.without_far_behind(*also).extent(*also))


def padded(low: float, high: float) -> tuple[float, float]:
    pad = 0.08 * (high - low) or 0.1 * abs(high) or 1.0
    return low - pad, high + pad

"""What to expect of a true difference, given the data."""

import math
from dataclasses import dataclass

from scipy.special import ndtr, ndtri, stdtr

_SMALLEST_PROBABILITY = 1e-12


@dataclass(frozen=True)
class Posterior:
    """A t distribution for the challenger's expected score less the baseline's."""

    mean: float
    error: float
    df: float = math.inf

    @classmethod
    def from_interval(cls, mean: float, low: float, high: float) -> "Posterior":
        """From a 95% interval. Its end towards 0 counts, since only that bears on the sign."""
        return cls(mean, (mean - low if mean > 0 else high - mean) / float(ndtri(0.975)))

    @property
    def probability(self) -> float:
        """That the difference is above 0. It is a half for two candidates that are the same."""
        if not self.mean:
            return 0.5
        z = self.mean / self.error if self.error else math.copysign(math.inf, self.mean)
        return min(max(float(stdtr(self.df, z)), _SMALLEST_PROBABILITY), 1 - _SMALLEST_PROBABILITY)

    def risk(self, takes_challenger: bool) -> float:
        """The expected loss of a choice: the normal loss integral (Raiffa and Schlaifer 1961)."""
        lead = self.mean if takes_challenger else -self.mean
        if not 0 < self.error < math.inf:
            return max(-lead, self.error)
        z = lead / self.error
        density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        return max(0.0, self.error * (density - z * float(ndtr(-z))))

    def together_with(self, other: "Posterior") -> "Posterior":
        """Combine independent evidence, each in proportion to its precision."""
        sure, unsure = sorted((self, other), key=lambda each: each.error)
        if not sure.error or unsure.error == math.inf:
            return sure if sure.error or not unsure.error else unsure
        share = 1 / (1 + (sure.error / unsure.error) ** 2)
        mean = share * sure.mean + (1 - share) * unsure.mean
        return Posterior(mean, sure.error * share**0.5, sure.df)

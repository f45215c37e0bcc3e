"""The interval for one difference."""

import math
from dataclasses import dataclass, replace
from typing import Self

from scipy.special import stdtr, stdtrit

from foldwise.inference.design import Design, Evidence
from foldwise.inference.noise import Noise, noise_of
from foldwise.inference.posterior import Posterior

ALPHA = 0.05
_POWER = 0.8
_UNSEEN = 1.5
"""Units that all agree do not give certainty: about twice this many more might have differed."""


@dataclass(frozen=True)
class Estimate:
    """The challenger's score minus the baseline's."""

    difference: float
    low: float
    high: float
    p_value: float
    """Two-sided: below the level exactly when the interval excludes 0."""
    method: str
    detectable: float
    """The true difference that data like this would show 80% of the time."""
    repeat_gain: float
    """The share by which unlimited repeats would narrow the interval."""
    reach: float
    """How large a difference must be for the interval to leave out 0."""
    posterior: Posterior

    def within(self, limit: float) -> Self:
        """Without the differences that are larger than the metric's whole range."""
        return replace(self, low=max(self.low, -limit), high=min(self.high, limit))


def contrast(
    design: Design, challenger: Evidence, baseline: Evidence, alpha: float = ALPHA
) -> Estimate:
    """Compare two candidates as if they were the only ones."""
    difference = challenger - baseline
    return estimate_from(noise_of(design, difference), difference.score, alpha)


def score_interval(
    design: Design, evidence: Evidence, alpha: float = ALPHA, least_error: float = 0.0
) -> tuple[float, float]:
    """The interval for one candidate's own score."""
    noise, score = noise_of(design, evidence), evidence.score
    is_perfect = noise.error < 1e-12 * abs(score)
    unseen = _UNSEEN * abs(score) / (design.n_informative if is_perfect else design.n_rows)
    error = max(noise.error, unseen, least_error)
    below, above = _critical_values(noise, alpha)
    return score - below * error, score + above * error


def estimate_from(noise: Noise, mean: float, alpha: float, tests: float = 1) -> Estimate:
    """The interval for a mean, as one of `tests` that share the level."""
    error = max(noise.error, _UNSEEN * abs(mean) / noise.n_units)
    below, above = _critical_values(noise, alpha / tests)
    return Estimate(
        difference=mean,
        low=-_upper_end(-mean, below, error, noise.extra[0]),
        high=_upper_end(mean, above, error, noise.extra[1]),
        p_value=min(1.0, tests * _p_value(noise, mean / error)) if mean else 1.0,
        method=noise.method,
        detectable=(max(below, above) + float(stdtrit(noise.df, _POWER))) * error,
        repeat_gain=noise.repeat_gain if error == noise.error else 0.0,
        reach=(below if mean > 0 else above) * error,
        posterior=Posterior(mean, error, noise.df),
    )


def _upper_end(mean: float, critical: float, error: float, extra_variance: float) -> float:
    """The extra variance holds only for a positive truth, so it never moves the end across 0."""
    end = mean + critical * error
    return mean + critical * math.hypot(error, extra_variance**0.5) if end > 0 else end


def _critical_values(noise: Noise, alpha: float) -> tuple[float, float]:
    """How many standard errors the interval extends down and up.

    A sample tends to lack the rare rows of a long tail, so that side is lengthened (Johnson 1978).
    The other side is not shortened, because the skewness is itself uncertain.
    """
    plain = -float(stdtrit(noise.df, alpha / 2))
    extra = noise.skew * (2 * plain**2 + 1) / 6
    return plain + max(-extra, 0), plain + max(extra, 0)


def _p_value(noise: Noise, t: float) -> float:
    """The level at which the interval just reaches 0."""
    plain = abs(t)
    if t * noise.skew < 0:
        rest = max(plain - abs(noise.skew) / 6, 0)
        plain = 2 * rest / (1 + (1 + 4 * abs(noise.skew) * rest / 3) ** 0.5)
    return 2 * float(stdtr(noise.df, -plain))

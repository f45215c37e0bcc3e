"""The interval for one difference."""

from dataclasses import dataclass

from scipy.special import stdtr, stdtrit

from foldwise.inference.design import Design, Evidence
from foldwise.inference.noise import noise_of

ALPHA = 0.05
_POWER = 0.8
_UNSEEN = 1.5
"""Units that all agree do not give certainty: about twice this many more might have differed."""


@dataclass(frozen=True)
class Estimate:
    """The challenger's score less the baseline's."""

    difference: float
    low: float
    high: float
    p_value: float
    """Two-sided: below the level exactly when the interval leaves out 0."""
    method: str
    detectable: float
    """The true difference that data like this would show 80% of the time."""
    repeat_gain: float
    """The share by which endless repeats would narrow the interval."""


def contrast(
    design: Design, challenger: Evidence, baseline: Evidence, alpha: float = ALPHA
) -> Estimate:
    """Compare two candidates as if they were the only ones."""
    return estimate(design, challenger - baseline, alpha)


def score_interval(design: Design, evidence: Evidence, alpha: float = ALPHA) -> tuple[float, float]:
    """The interval for one candidate's own score."""
    noise = noise_of(design, evidence)
    # A faultless score on n rows leaves room for 3 faults in n (the rule of three).
    error = max(noise.error, _UNSEEN * abs(evidence.score) / design.n_rows)
    reach = -float(stdtrit(noise.df, alpha / 2)) * error
    return evidence.score - reach, evidence.score + reach


def estimate(design: Design, evidence: Evidence, alpha: float, tests: float = 1) -> Estimate:
    """The interval for the mean of `evidence`, as one of `tests` that share the level."""
    noise, mean = noise_of(design, evidence), evidence.score
    error = max(noise.error, _UNSEEN * abs(mean) / noise.n_units)
    reach = -float(stdtrit(noise.df, alpha / tests / 2)) * error
    p_value = min(1.0, 2 * tests * float(stdtr(noise.df, -abs(mean) / error))) if mean else 1.0
    detectable = reach + float(stdtrit(noise.df, _POWER)) * error
    gain = noise.repeat_gain if error == noise.error else 0.0
    return Estimate(mean, mean - reach, mean + reach, p_value, noise.method, detectable, gain)

"""Which candidate to use, how sure that is, and how many rows would settle it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from foldwise.metrics import Metric

Reason = Literal["score", "small gain", "cheaper", "same score", "threshold"]

_NEGLIGIBLE = 0.001
"""As a share of the loss, which is the distance to a perfect score."""
_TIMES_AS_FAST, _SECONDS_SAVED = 3, 0.05
"""Measured times vary, so a candidate is cheaper only if it saves this much per fold."""


@dataclass(frozen=True, kw_only=True)
class Decision:
    choice: str | None = None
    """None if a candidate was fitted on other data."""
    rival: str | None = None
    """The candidate that `reason` sets the choice against."""
    reason: Reason | None = None
    probability: float = math.nan
    """The chance that the challenger's expected score is higher than the baseline's."""
    expected_gain: float = math.nan
    """The difference in score to expect, corrected for selection bias."""
    risk: float = math.nan
    """The expected loss in score of following the choice, against knowing the truth."""
    rows_needed: int | None = None
    """The rows outside the holdout that would probably give a verdict. None if there is one."""
    rows_needed_is_lower_bound: bool = False
    times_as_fast: float | None = None
    """If the choice is the cheaper candidate, the rival's time over its own."""


class Decided:
    """For a result that has a decision."""

    decision: Decision

    @property
    def choice(self) -> str | None:
        """The name of the candidate to use."""
        return self.decision.choice

    @property
    def probability(self) -> float:
        """The chance that the challenger's expected score is higher than the baseline's."""
        return self.decision.probability

    @property
    def risk(self) -> float:
        """The expected loss in score of following the choice, against knowing the truth."""
        return self.decision.risk

    @property
    def rows_needed(self) -> int | None:
        """The number of rows that would probably give a verdict. None if there is one."""
        return self.decision.rows_needed


class Option(NamedTuple):
    name: str
    gain: float
    """Its expected gain over the baseline."""
    seconds: float = math.nan
    """Per fold, to fit and to predict."""


def tolerance_of(metric: Metric, score: float, margin: float | None) -> float:
    """The largest gain that is not worth a change of model, or a slower one."""
    return _NEGLIGIBLE * abs(score - (metric.perfect or 0.0)) if margin is None else margin


def choose(baseline: Option, challengers: Sequence[Option], tolerance: float) -> dict[str, Any]:
    """The fields of a `Decision` that name the choice and give the reason for it."""
    strongest = max(challengers, key=lambda each: each.gain)
    best = strongest if strongest.gain > baseline.gain else baseline
    as_good = [each for each in (baseline, *challengers) if best.gain - each.gain <= tolerance]
    usual = baseline if baseline in as_good else best
    if cheaper := [each for each in as_good if _is_much_faster(each, usual)]:
        choice = max(cheaper, key=lambda each: each.gain)
        ratio = usual.seconds / choice.seconds
        return _fields(choice, usual, "cheaper") | {"times_as_fast": ratio}
    if usual is not baseline:
        return _fields(usual, baseline, "score")
    return _fields(baseline, strongest, "score" if strongest.gain < 0 else "small gain")


def _fields(choice: Option, rival: Option, reason: Reason) -> dict[str, Any]:
    return {"choice": choice.name, "rival": rival.name, "reason": reason}


def _is_much_faster(option: Option, other: Option) -> bool:
    return other.seconds >= max(_TIMES_AS_FAST * option.seconds, option.seconds + _SECONDS_SAVED)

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
    """Which candidate to use, and how certain that is. It is the `decision` of a result.

    The choice is the candidate that is probably better, even if that is not proven. If the expected
    gain is within your margin or, without one, under 0.1% of the loss, the choice is the baseline,
    or a candidate that is at least three times as fast and saves at least 0.05 seconds per fold.

    Attributes
    ----------
    choice : str or None
        The name of the candidate to use. It is None if a candidate was fitted on other data.
    rival : str or None
        The candidate that the choice was preferred to.
    reason : {"score", "small gain", "cheaper", "same score", "threshold"} or None
        Why: the choice is expected to score higher; the rival gains too little; the choice is much
        faster and about as good; both score the same; or the choice is the rival with a decision
        threshold that you kept.
    probability : float
        The probability that the challenger is really better than the baseline.
    expected_gain : float
        The difference in score to expect, corrected for selection bias.
    risk : float
        How much score you can expect to lose by following the choice, compared with using the
        candidate that is really better.
    rows_needed : int or None
        The number of rows outside the holdout that would probably settle an "undecided" verdict. It
        is None if the verdict is settled.
    rows_needed_is_lower_bound : bool
        Whether far more rows than that may be needed.
    times_as_fast : float or None
        If the reason is "cheaper", the rival's time divided by that of the choice.

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
    >>> decision = study.compare("tuned").decision
    >>> decision.choice, decision.rival, decision.reason
    ('tuned', 'ridge', 'score')
    """

    choice: str | None = None
    rival: str | None = None
    reason: Reason | None = None
    probability: float = math.nan
    expected_gain: float = math.nan
    risk: float = math.nan
    rows_needed: int | None = None
    rows_needed_is_lower_bound: bool = False
    times_as_fast: float | None = None


class Decided:
    """For a result that has a decision."""

    decision: Decision

    @property
    def choice(self) -> str | None:
        """The name of the candidate to use."""
        return self.decision.choice

    @property
    def probability(self) -> float:
        """The probability that the challenger is really better than the baseline."""
        return self.decision.probability

    @property
    def risk(self) -> float:
        """How much score you can expect to lose by following the choice."""
        return self.decision.risk

    @property
    def rows_needed(self) -> int | None:
        """The number of rows that would probably settle the verdict. None if it is settled."""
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

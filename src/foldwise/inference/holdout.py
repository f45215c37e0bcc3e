"""Intervals on the holdout, for models that were fitted once."""

from typing import NamedTuple

from foldwise.inference.design import Design, Evidence
from foldwise.inference.estimate import ALPHA, Estimate, estimate, score_interval


class Observed(NamedTuple):
    """A candidate's evidence, or the difference between two, with the design that it is from."""

    design: Design
    evidence: Evidence


def holdout_difference(holdout: Observed, validation: Observed, alpha: float = ALPHA) -> Estimate:
    """The interval for a difference on the holdout, given the same pair's in cross-validation."""
    return estimate(*holdout, alpha)


def holdout_score_interval(holdout: Observed, validation: Observed) -> tuple[float, float]:
    """The interval for one model's holdout score, given its evidence in cross-validation."""
    return score_interval(*holdout)

"""From fold scores and row influences to intervals. docs/statistics.md gives the method."""

from foldwise.inference.design import Design, Evidence
from foldwise.inference.dominance import dominant_rows
from foldwise.inference.estimate import Estimate, contrast, score_interval
from foldwise.inference.family import Family
from foldwise.inference.posterior import Posterior
from foldwise.inference.race import still_in_race
from foldwise.inference.ttests import TTest, corrected_t, paired_t

__all__ = [
    "Design",
    "Estimate",
    "Evidence",
    "Family",
    "Posterior",
    "TTest",
    "contrast",
    "corrected_t",
    "dominant_rows",
    "paired_t",
    "score_interval",
    "still_in_race",
]

"""What a report shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from foldwise.results import Comparison, Leaderboard, Look, Outliers, Sweep


@dataclass(frozen=True)
class Model:
    name: str
    description: str


@dataclass(frozen=True, kw_only=True)
class Contents:
    title: str
    leaderboard: Leaderboard
    comparisons: Sequence[Comparison]
    """The leading candidates against the baseline, best first."""
    sweeps: Sequence[Sweep]
    missing_sweeps: Mapping[str, str]
    """Why each sweep that cannot be shown cannot."""
    outliers: Outliers
    holdout_rows: int
    looks: Sequence[Look]
    outdated_looks: Sequence[Look]
    """Those of `looks` in which a name stood for another model than it does now."""
    cautions: Sequence[str]
    setting: Sequence[str]
    """The task, the rows and the folds, a line each."""
    models: Sequence[Model]
    versions: Mapping[str, str]

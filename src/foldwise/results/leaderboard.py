"""All candidates side by side."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from foldwise.data.errors import FoldwiseError
from foldwise.results.phrases import count, some
from foldwise.results.result import Result, fields_of
from foldwise.results.standing import (
    Standing,
    masking_remark,
    numbers_for,
    standings_frame,
    standings_text,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED = 20


@dataclass(frozen=True, repr=False, kw_only=True)
class Leaderboard(Result):
    """The candidates from best to worst, each against the baseline. A sweep is one row."""

    baseline: str
    metric: str
    positive_class: Any
    margin: float | None
    standings: tuple[Standing, ...]
    contenders: list[str]
    """Those that cannot be ruled out as the best."""
    expected_score: float
    """The winner's score, with the luck of being picked taken out."""
    tried: int
    failed: Mapping[str, str]
    """Why each candidate that has no score has none. These do not rank."""
    outside_scores: Mapping[str, float]
    """What `holdout.record` noted."""
    is_suspect: bool
    """Whether the winner scores so well that a column may give the target away."""
    ignored: int = 0
    all_rows: tuple[Standing, ...] | None = None
    """Under `ignore=`, the same candidates in the same order, with no row left out."""

    @property
    def winner(self) -> str:
        """The candidate with the highest score, whether or not its lead is certain."""
        return self.standings[0].name

    @property
    def headline(self) -> str:
        if len(self.standings) == 1:
            return f"{self.winner} is the only candidate with a score"
        if len(self.contenders) == 1:
            return f"{self.winner} is the best of {len(self.standings):,}"
        rivals = [
            repr(name) if "," in name else name for name in self.contenders if name != self.winner
        ]
        return f"{self.winner} scores highest, but {some(rivals, 3)} could be as good"

    @property
    def summary(self) -> pd.DataFrame:
        """The top of `table`, and the baseline."""
        table = self.table
        return table[(table.index < _MOST_PRINTED) | (table["candidate"] == self.baseline)]

    @property
    def table(self) -> pd.DataFrame:
        """Every row, as text."""
        table = standings_text(self.standings, self.all_rows, self.metric)
        names = [each.name for each in self.standings]
        table.iloc[names.index(self.baseline), 1:] = ""
        table.loc[names.index(self.baseline), "verdict"] = "baseline"
        table.insert(0, "candidate", names)
        if self.outside_scores:
            outside = {name: f"{score:.6g}" for name, score in self.outside_scores.items()}
            table["outside"] = [outside.get(name, "") for name in names]
        return table

    @property
    def remarks(self) -> list[str]:
        remarks = []
        if len(self.standings) > _MOST_PRINTED + 1:
            remarks.append(f"There are {len(self.standings):,} rows in all; see .to_frame().")
        if self.positive_class is not None:
            remarks.append(f"The positive class is {self.positive_class!r}.")
        if self.is_suspect:
            remarks.append(
                "A score this close to perfect often means that a column leaks the target."
            )
        if self.tried > 1:
            remarks.append(f"The intervals allow for the {count(self.tried, 'candidate')} tried.")
        write = numbers_for(self.standings).score
        if (expected := write(self.expected_score)) not in ("", write(self.standings[0].score)):
            remarks.append(f"Without the luck of being picked, {self.winner} scores {expected}.")
        if self.all_rows is not None:
            remarks.append(masking_remark(self.ignored, self.standings, self.all_rows))
        return remarks + [f"Not ranked: {name} {why}" for name, why in self.failed.items()]

    def to_dict(self) -> dict[str, Any]:
        return {"winner": self.winner} | fields_of(self)

    def to_frame(self) -> pd.DataFrame:
        """A row a candidate, best first, indexed by name."""
        frame = standings_frame(self.standings, self.all_rows).set_index("name")
        frame["contender"] = frame.index.isin(self.contenders)
        if self.outside_scores:
            frame["outside_score"] = pd.Series(self.outside_scores)
        return frame

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each candidate's difference from the baseline with its interval: a forest plot."""
        from foldwise.results import drawing

        return drawing.leaderboard(self, ax)

    def plot_outside(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the scores noted with `holdout.record` against the cross-validated ones."""
        from foldwise.results import drawing

        if not self.outside_scores:
            raise FoldwiseError("No outside score yet. Note one with holdout.record(name, score).")
        return drawing.outside_scores(self, ax)

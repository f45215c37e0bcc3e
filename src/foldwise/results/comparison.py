"""Is one candidate better than another?"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from foldwise.inference import TTest
from foldwise.results.phrases import Numbers, count, percent, some
from foldwise.results.result import Result, fields_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Verdict = Literal["better", "worse", "equivalent", "undecided"]
_WORTH_MORE_REPEATS = 0.1


def verdict_of(low: float, high: float, margin: float | None) -> Verdict:
    """An interval within the margin is "equivalent", even where it leaves out zero."""
    if max(-low, high) <= (margin or 0):
        return "equivalent"
    return "better" if low > 0 else "worse" if high < 0 else "undecided"


@dataclass(frozen=True)
class DominantRows:
    """A few rows that make up most of a difference."""

    labels: tuple[Any, ...]
    share: float


@dataclass(frozen=True, repr=False, kw_only=True)
class Comparison(Result):
    """The challenger's score less the baseline's, and what that shows."""

    challenger: str
    baseline: str
    metric: str
    challenger_score: float
    baseline_score: float
    difference: float
    interval: tuple[float, float]
    p_value: float
    method: str
    """How the interval was computed."""
    n_rows: int
    detectable: float
    """The true difference that data like this would show 80% of the time."""
    level: float = 0.95
    margin: float | None = None
    tried: int = 2
    """The number of distinct candidates that the interval allows for."""
    positive_class: Any = None
    repeat_gain: float = 0.0
    """The share by which endless repeats would narrow the interval."""
    paired_t: TTest | None = None
    """For reference only: it is far too sure. None on the holdout, which has no folds."""
    corrected_t: TTest | None = None
    fold_differences: tuple[float, ...] = ()
    repeats: int = 1
    dominant_rows: DominantRows | None = None
    ignored: int = 0
    all_rows: "Comparison | None" = None
    """Under `ignore=`, the same comparison with no row left out."""
    flattered: str | None = None
    """The candidate from whose errors the `ignore=` mask was drawn. There is then no verdict."""
    has_holdout: bool = False
    _alone: "Comparison | None" = None

    @property
    def verdict(self) -> Verdict | None:
        """None under a mask that favours one of the two."""
        return None if self.flattered else verdict_of(*self.interval, self.margin)

    @property
    def not_worse(self) -> bool:
        """Whether the challenger is shown to lose no more than the margin."""
        return self.interval[0] >= -(self.margin or 0)

    @property
    def alone(self) -> "Comparison":
        """The same comparison, had it been the only one."""
        return self._alone or self

    @property
    def numbers(self) -> Numbers:
        size = max(abs(self.challenger_score), abs(self.baseline_score))
        return Numbers(self.interval[1] - self.interval[0], size)

    @property
    def headline(self) -> str:
        return f"{self.challenger} v {self.baseline}: {self.verdict or 'no verdict'}"

    @property
    def figures(self) -> str:
        """The scores, their difference and its interval, in one line."""
        n = self.numbers
        metric = self.metric
        if self.positive_class is not None:
            metric += f" (positive class {self.positive_class!r})"
        line = (
            f"{metric} {n.score(self.challenger_score)} v {n.score(self.baseline_score)}, "
            f"difference {n.signed(self.difference)}"
        )
        interval = f", {percent(self.level)} interval {n.span(*self.interval)}"
        return line if self.flattered else line + interval

    @property
    def remarks(self) -> list[str]:
        remarks = [self.figures, self._allowance(), self._masking(), self._meaning()]
        if self.verdict == "undecided":
            remarks.append(self._way_forward())
        remarks += [self._few_rows(), self._references()]
        return [remark for remark in remarks if remark]

    def to_dict(self) -> dict[str, Any]:
        alone = fields_of(self.alone)
        verdicts = {"verdict": self.verdict, "not_worse": self.not_worse}
        own = {name: alone[name] for name in ("interval", "p_value")}
        return verdicts | fields_of(self) | {"alone": {"verdict": self.alone.verdict} | own}

    def to_frame(self) -> pd.DataFrame:
        """The difference on each fold."""
        return pd.DataFrame({"difference": self.fold_differences}).rename_axis("fold")

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the difference on each fold, with the mean and its interval."""
        from foldwise.results import drawing

        return drawing.comparison(self, ax)

    def _allowance(self) -> str | None:
        if self.tried <= 2 or self.flattered:
            return None
        allowance = f"That allows for the {self.tried:,} candidates tried."
        if self.alone.verdict == self.verdict:
            return allowance
        return f"{allowance} Had it been the only one: {self.alone.verdict}."

    def _masking(self) -> str | None:
        if self.all_rows is None:
            return None
        whole = self.all_rows
        span = whole.numbers.span(*whole.interval)
        text = f"Scored without {count(self.ignored, 'row')}. On all rows: {whole.verdict}, {span}."
        if self.flattered or whole.verdict == self.verdict:
            return text
        return f"{text} The two disagree: trust this one only if those rows do not matter to you."

    def _meaning(self) -> str | None:
        if self.flattered:
            return (
                f"The mask comes from the errors of {self.flattered}, so it favours that model. "
                "For a verdict give ignore= a share, such as 0.02."
            )
        if self.interval == (0, 0):
            return "The two predict the same."
        if self.margin is None:
            return None
        margin = f"the margin of {self.margin:g}"
        if self.verdict == "equivalent":
            return f"Any difference is within {margin}."
        shown = "is not worse" if self.not_worse else "may be worse"
        return f"{self.challenger} {shown} by more than {margin}."

    def _way_forward(self) -> str:
        if not math.isfinite(self.detectable):
            return f"There is {self.method}."
        reach = f"This data could show a difference of about {self.numbers.score(self.detectable)}."
        if self.repeat_gain >= _WORTH_MORE_REPEATS:
            gain = f"narrow the interval by up to {self.repeat_gain:.0%}"
            return f"{reach} A new study with more repeats would {gain}."
        if self.has_holdout and self.alone.verdict == "better":
            return f"{reach} More repeats will not help; a look at the holdout may settle it."
        return f"{reach} Only more rows would show a smaller one, not more repeats."

    def _few_rows(self) -> str | None:
        if self.dominant_rows is None:
            return None
        labels, share = self.dominant_rows.labels, self.dominant_rows.share
        return (
            f"{len(labels)} of {self.n_rows:,} rows make{'s' * (len(labels) == 1)} up "
            f"{f'{share:.0%}' if share < 1 else 'all'} of the difference "
            f"({some(map(str, labels))}); see study.outliers()."
        )

    def _references(self) -> str | None:
        paired, corrected = self.paired_t, self.corrected_t
        if paired is None or corrected is None or self.interval == (0, 0):
            return None
        if len(self.fold_differences) == 1:
            return f"The interval is from {self.method}." * math.isfinite(self.detectable)
        return (
            f"The interval is from {self.method}. For reference: "
            f"corrected t {corrected.statistic:.2f} "
            f"(p {corrected.pvalue:.2g}); paired t {paired.statistic:.2f}, which is too sure."
        )

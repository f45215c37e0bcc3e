"""One look at the holdout."""

import math
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from foldwise.results.comparison import Comparison
from foldwise.results.grid import Axis, axes_from_stored, axes_to_stored, settings_of
from foldwise.results.phrases import Numbers, count
from foldwise.results.result import Result, fields_of, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Curves:
    """A sweep's differences from the baseline, by cross-validation and on the holdout."""

    axes: tuple[Axis, ...]
    validation: tuple[float, ...]
    holdout: tuple[float, ...]
    """One for each setting of the axes; NaN for a value that failed or was stopped."""


@dataclass(frozen=True, repr=False, kw_only=True)
class Look(Result):
    """A candidate trained on the other rows and scored on the holdout."""

    name: str
    number: int
    """Which look this was; 0 for one at the baseline alone, which spends nothing."""
    spent: int
    """How many looks it counts as: for a sweep, one a value."""
    metric: str
    n_rows: int
    score: float
    interval: tuple[float, float]
    """The 95% interval of the score itself."""
    validation_score: float
    comparison: Comparison | None = None
    """Against the baseline on the holdout, at the level that this look may spend."""
    validation_difference: float | None = None
    validation_interval: tuple[float, float] | None = None
    curves: Curves | None = None

    @property
    def contradicts(self) -> bool:
        """Whether the holdout's paired difference is at odds with cross-validation's."""
        validation = self.validation_difference
        if self.comparison is None or validation is None or self.validation_interval is None:
            return False
        (low, high), (cv_low, cv_high) = self.comparison.alone.interval, self.validation_interval
        ours = self.comparison.difference
        # How far each interval reaches towards the other; the two errors are independent.
        reaches = (
            (high - ours, validation - cv_low)
            if ours < validation
            else (ours - low, cv_high - validation)
        )
        allowed = math.hypot(*reaches) if ours * validation < 0 else sum(reaches)
        return abs(ours - validation) > allowed

    @property
    def headline(self) -> str:
        if self.comparison is None and self.spent:
            return f"Look {self.number} at the holdout: {self.name}, a new baseline, alone"
        if self.comparison is None:
            return f"{self.name} on the holdout: the baseline alone, which spends no look"
        return f"Look {self.number} at the holdout. {self.comparison.headline}"

    @property
    def remarks(self) -> list[str]:
        n = Numbers(self.interval[1] - self.interval[0], self.score)
        own = (
            f"{self.name} scores {n.score(self.score)} ({self.metric}) on {self.n_rows:,} rows, "
            f"95% interval {n.score(self.interval[0])} to {n.score(self.interval[1])}; "
            f"cross-validation gave {n.score(self.validation_score)}."
        )
        if self.comparison is None:
            return [own]
        if not math.isfinite(self.comparison.detectable):
            return [self.comparison.figures, f"There is {self.comparison.method}.", own]
        remarks = [self.comparison.figures, self._allowance(self.comparison), own]
        return remarks + self._agreement(self.comparison)

    def to_dict(self) -> dict[str, Any]:
        curves = self.curves and self.to_frame().to_dict("records")
        return fields_of(self, "curves") | plain(
            {"contradicts": self.contradicts, "curves": curves}
        )

    def to_frame(self) -> pd.DataFrame:
        """Validation beside holdout: a row a value for a sweep, else one row."""
        if self.curves is None:
            scores = {"validation_score": self.validation_score, "holdout_score": self.score}
            return pd.DataFrame(scores, index=pd.Index([self.name], name="name"))
        assert self.comparison is not None
        assert self.validation_difference is not None
        frame = pd.DataFrame(settings_of(self.curves.axes))
        frame["validation_difference"] = self.curves.validation
        frame["holdout_difference"] = self.curves.holdout
        validation_baseline = self.validation_score - self.validation_difference
        frame["validation_score"] = frame["validation_difference"] + validation_baseline
        frame["holdout_score"] = frame["holdout_difference"] + self.comparison.baseline_score
        return frame

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw cross-validation beside the holdout: two intervals, or a sweep's two curves."""
        from foldwise.results import drawing

        return drawing.look(self, ax)

    def renamed(self, name: str, baseline: str) -> Self:
        """The same look, under the names that its candidates have now."""
        comparison = self.comparison
        if comparison is not None:
            alone = replace(comparison.alone, challenger=name, baseline=baseline)
            comparison = replace(comparison, challenger=name, baseline=baseline, _alone=alone)
        return replace(self, name=name, comparison=comparison)

    def to_stored(self) -> dict[str, Any]:
        stored = asdict(self)
        if self.curves is not None:
            stored["curves"]["axes"] = axes_to_stored(self.curves.axes)
        return stored

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        fields = _with_tuples(stored)
        if fields["comparison"]:
            comparison = _with_tuples(fields["comparison"])
            alone = Comparison(**_with_tuples(comparison.pop("_alone")))
            fields["comparison"] = Comparison(**comparison, _alone=alone)
        if fields["curves"]:
            curves = _with_tuples(fields["curves"])
            fields["curves"] = Curves(axes_from_stored(curves.pop("axes")), **curves)
        return cls(**fields)

    def _allowance(self, comparison: Comparison) -> str:
        text = "Each look gets a wider interval, so that a false 'better' stays under 5% over all."
        if self.spent > 1:
            text += f" The sweep's values count as {count(self.spent, 'look')}."
        if comparison.alone.verdict != comparison.verdict:
            text += f" A plain 95% interval would say: {comparison.alone.verdict}."
        return text

    def _agreement(self, comparison: Comparison) -> list[str]:
        assert self.validation_difference is not None
        validation = comparison.numbers.signed(self.validation_difference)
        if self.contradicts:
            return [
                f"This contradicts cross-validation, where the difference was {validation}. "
                "Suspect overfitting to the folds, a leak, or rows that change over time."
            ]
        if comparison.difference * self.validation_difference < 0:
            return [f"Cross-validation leaned the other way ({validation}), which noise explains."]
        return []


def _with_tuples(stored: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}

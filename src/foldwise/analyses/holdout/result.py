"""The result of one look at the holdout: its text, its table and its plot."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from foldwise.analyses.compare import decision_of, interval_fields
from foldwise.analyses.comparison import Comparison
from foldwise.analyses.decision import Decided, Decision, Option
from foldwise.analyses.numbers import Numbers, percent, quoted
from foldwise.analyses.result import Result, fields_of, plain
from foldwise.analyses.sweep.grid import Grid
from foldwise.data.text import count
from foldwise.inference import Posterior
from foldwise.store.records import LookRecord

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class HoldoutCurves:
    """A sweep's differences from the baseline, by cross-validation and on the holdout."""

    parameters: tuple[dict[str, str], ...]
    is_ablation: bool
    validation: tuple[float, ...]
    holdout: tuple[float, ...]
    """One for each trial; NaN for one that failed or was stopped."""

    @property
    def grid(self) -> Grid:
        return Grid.of(self.parameters, self.is_ablation)


@dataclass(frozen=True, repr=False, kw_only=True)
class Look(Decided, Result):
    """One evaluation on the holdout, from `Holdout.look`.

    A small holdout seldom proves a difference, but it can show whether it agrees with
    cross-validation. The choice uses both together or, if they contradict each other, the holdout
    alone. The intervals are for these fitted models, not for models trained on other rows.

    Attributes
    ----------
    name : str
        The name of the candidate.
    metric : str
        The name of the metric.
    score : float
        The candidate's score on the holdout. Higher is better.
    interval : tuple of (float, float)
        The 95% confidence interval of that score.
    validation_score : float
        The candidate's cross-validated score.
    n_rows : int
        The number of rows in the holdout.
    comparison : Comparison or None
        The candidate compared with the baseline on the holdout alone. It is None, and there is no
        choice, if the baseline was evaluated alone.
    decision : Decision
        Which candidate to use, and why. Its `choice`, `probability` and `risk` are attributes of
        this result too.
    number : int
        Which look this was, from 1. It is 0 for one that is not counted.
    spent : int
        How many looks it counts as. A sweep counts as one per value.

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
    >>> look = study.holdout.look("tuned")
    >>> look.number, round(look.score, 2), look.contradicts
    (1, 0.34, False)
    """

    name: str
    number: int
    spent: int
    metric: str
    n_rows: int
    score: float
    interval: tuple[float, float]
    validation_score: float
    comparison: Comparison | None = None
    validation_difference: float | None = None
    validation_interval: tuple[float, float] | None = None
    curves: HoldoutCurves | None = None
    decision: Decision = field(default_factory=Decision)
    is_total: bool = False
    """Whether the metric is a sum. Cross-validation's figures are then for `n_rows` rows too."""
    metric_key: str = ""
    """Tells scorers of the same name apart."""

    @classmethod
    def of(cls, record: LookRecord, outdated: tuple[str, ...] = ()) -> Self:
        look = cls(
            name=record.name,
            number=record.number,
            spent=record.spent,
            metric=record.metric,
            n_rows=record.n_rows,
            score=record.score,
            interval=record.interval,
            validation_score=record.validation_score,
            comparison=_comparison(record, outdated),
            validation_difference=record.validation_difference,
            validation_interval=record.validation_interval,
            curves=_curves(record),
            is_total=record.is_total,
            metric_key=record.metric_key,
        )
        if look.comparison is None or look.contradicts:
            return replace(look, decision=look.comparison.decision) if look.comparison else look
        both = _on_holdout(record).together_with(_in_validation(record))
        return replace(look, decision=_decision(record, both, outdated))

    @property
    def contradicts(self) -> bool:
        """Whether the holdout and cross-validation disagree beyond chance on the difference."""
        validation = self.validation_difference
        if self.comparison is None or validation is None or self.validation_interval is None:
            return False
        (low, high), (cv_low, cv_high) = self.comparison.alone.interval, self.validation_interval
        ours = self.comparison.difference
        # How far each interval extends towards the other; the two errors are independent.
        widths = (
            (high - ours, validation - cv_low)
            if ours < validation
            else (ours - low, cv_high - validation)
        )
        allowed = math.hypot(*widths) if ours * validation < 0 else sum(widths)
        return abs(ours - validation) > allowed

    @property
    def score_text(self) -> str:
        """The score on the holdout, as it is printed."""
        return self._numbers.score(self.score)

    @property
    def agreement(self) -> str:
        """How the holdout relates to cross-validation, such as "agrees with cross-validation"."""
        held, validation = self.comparison, self.validation_difference
        if held is None or validation is None or not math.isfinite(held.detectable):
            return "cannot check cross-validation"
        if self.contradicts:
            return "contradicts cross-validation"
        if held.difference * validation < 0:
            return "differs from cross-validation in sign, but no more than luck can explain"
        return "agrees with cross-validation"

    @property
    def title(self) -> str:
        if self.comparison is None and self.spent:
            return f"Look {self.number} at the holdout: {self.name}, a new baseline, alone"
        if self.comparison is None:
            return f"{self.name} on the holdout: the baseline alone, which does not count as a look"
        return f"Look {self.number} at the holdout: {self.name} vs {self.comparison.baseline}"

    @property
    def headline(self) -> str:
        if self.comparison is None:
            return self.title
        return f"The holdout {self.agreement}. {self.recommendation()}"

    def recommendation(self, show: Callable[[str], str] = quoted) -> str:
        assert self.comparison is not None
        basis = ", by the holdout alone" if self.contradicts else ", by the folds and the holdout"
        if not math.isfinite(self.comparison.detectable):
            basis = ", by the folds alone"
        return self.comparison.recommendation(self.decision, show, basis)

    @property
    def remarks(self) -> list[str]:
        write, held = self._numbers, self.comparison
        own = (
            f"{quoted(self.name)} has {write.title} {write.score(self.score)} on these "
            f"{self.n_rows:,} rows (95% CI {write.scores(*self.interval)}), and "
            f"{write.score(self.validation_score)} in cross-validation"
            f"{' on as many rows' * self.is_total}."
        )
        if held is None or self.validation_difference is None:
            return [own + " Lower is better." * write.is_loss]
        validation = f"Cross-validation gave {held.numbers.signed(self.validation_difference)}."
        if self.contradicts:
            validation += (
                " Suspect overfitting to the folds, a leak, or rows that change over time."
            )
        return [f"Holdout alone: {held.figures}", f"{validation} {self._count(held)}", own]

    @property
    def plot_height(self) -> float | None:
        from foldwise.analyses.sweep import plot
        from foldwise.plots import forest

        return plot.height_of(self.curves.grid) if self.curves else forest.forest_height(2)

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to plain values that can be written as JSON.

        Returns
        -------
        dict
            The result's values by name. A number that is infinite or unknown is None.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
        >>> study.holdout.look("tuned").to_dict()["contradicts"]
        False
        """
        curves = self.curves and self.to_frame().to_dict("records")
        more = {"contradicts": self.contradicts, "curves": curves}
        return (
            fields_of(self.decision)
            | fields_of(self, "curves", "decision", "metric_key")
            | plain(more)
        )

    def to_frame(self) -> pd.DataFrame:
        """Get the cross-validated score beside the holdout score.

        Returns
        -------
        DataFrame
            One row, with `validation_score` and `holdout_score`. A sweep has one row per value, and
            also its parameters, `validation_difference` and `holdout_difference`.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
        >>> study.holdout.look("tuned").to_frame().round(2).to_dict("records")
        [{'validation_score': 0.51, 'holdout_score': 0.34}]
        """
        if self.curves is None or self.comparison is None or self.validation_difference is None:
            scores = {"validation_score": self.validation_score, "holdout_score": self.score}
            return pd.DataFrame(scores, index=pd.Index([self.name], name="name"))
        frame = pd.DataFrame(list(self.curves.grid.settings))
        frame["validation_difference"] = self.curves.validation
        frame["holdout_difference"] = self.curves.holdout
        validation_baseline = self.validation_score - self.validation_difference
        frame["validation_score"] = frame["validation_difference"] + validation_baseline
        frame["holdout_score"] = frame["holdout_difference"] + self.comparison.baseline_score
        return frame

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Plot cross-validation beside the holdout: two intervals, or a sweep's two curves.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            The axes to draw on. None makes a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes with the plot.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
        >>> study.holdout.look("tuned").plot().figure.savefig("look.png")
        """
        from foldwise.plots import canvas

        ax, held = canvas.axes_for(ax, self.plot_height), self.comparison
        value_name = (
            self._numbers.gain_label(held.baseline) if held else self._numbers.title_with_direction
        )
        if self.curves:
            self._plot_curves(ax, self.curves, value_name)
        else:
            self._plot_intervals(ax, value_name)
        return ax

    def _plot_intervals(self, ax: "Axes", x_name: str) -> None:
        from foldwise.plots import estimates, forest

        if (held := self.comparison) is None or self.validation_interval is None:
            names = ["cross-validation", "holdout (95%)"]
            sign = self._numbers.sign
            own = (sign * self.score, *sorted(sign * end for end in self.interval))
            rows: Any = [(sign * self.validation_score, np.nan, np.nan), own]
        else:
            names = ["cross-validation (95%)", f"holdout ({percent(held.level)})"]
            validation = (self.validation_difference, *self.validation_interval)
            rows = [validation, (held.difference, *held.interval)]
        forest.forest(
            ax,
            names,
            estimates.Estimates.of(*np.transpose(rows)),
            [forest.VALIDATION, forest.HOLDOUT],
            title=self.title,
            x_name=x_name,
            from_zero=held is not None,
        )

    def _plot_curves(self, ax: "Axes", both: HoldoutCurves, value_name: str) -> None:
        from foldwise.analyses.sweep import plot
        from foldwise.plots import curves, grids

        grid = both.grid
        parameters = plot.parameters_of(grid)
        values = {
            "cross-validation": grid.arrange(both.validation),
            "holdout": grid.arrange(both.holdout),
        }
        if len(parameters) == 2:
            grids.two_heat_maps(ax, parameters, values, value_name)
        elif grid.is_list_of_choices:
            curves.two_points_per_row(
                ax, parameters[0], values, title=self.title, x_name=value_name
            )
        else:
            curves.two_curves(ax, parameters[0], values, title=self.title, y_name=value_name)

    @property
    def _numbers(self) -> Numbers:
        return Numbers(self.interval[1] - self.interval[0], self.score, self.metric)

    def _count(self, held: Comparison) -> str:
        if not math.isfinite(held.detectable):
            return f"There is {held.method}."
        text = f"This is look {self.number}, and each gets a wider interval than the last."
        if self.spent > 1:
            text += f" The sweep's values count as {count(self.spent, 'look')}."
        if held.alone.verdict != held.verdict:
            text += f" A plain 95% interval would say: {held.alone.verdict}."
        return text


def _on_holdout(record: LookRecord) -> Posterior:
    assert record.unadjusted is not None
    own = record.unadjusted
    error = Posterior.from_interval(own.difference, own.low, own.high).error
    return Posterior(own.difference, error if math.isfinite(own.detectable) else math.inf)


def _in_validation(record: LookRecord) -> Posterior:
    """A look that foldwise 0.1.0 stored has only the interval."""
    if record.validation_gain is not None:
        return Posterior(*record.validation_gain)
    assert record.validation_difference is not None
    assert record.validation_interval is not None
    return Posterior.from_interval(record.validation_difference, *record.validation_interval)


def _decision(record: LookRecord, posterior: Posterior, outdated: tuple[str, ...]) -> Decision:
    options = map(Option, (record.name, record.baseline_name), (0.0, 0.0), record.seconds)
    challenger, baseline = options
    return (
        Decision() if outdated else decision_of(posterior, challenger, baseline, record.negligible)
    )


def _comparison(record: LookRecord, outdated: tuple[str, ...]) -> Comparison | None:
    if record.adjusted is None or record.unadjusted is None or record.baseline_score is None:
        return None
    alone = Comparison(
        **interval_fields(record.unadjusted),
        challenger=record.name,
        baseline=record.baseline_name,
        metric=record.metric,
        positive_class=record.positive_class,
        challenger_score=record.score,
        baseline_score=record.baseline_score,
        n_rows=record.n_rows,
        outdated=outdated,
        decision=_decision(record, _on_holdout(record), outdated),
    )
    return replace(alone, **interval_fields(record.adjusted), level=record.level, _alone=alone)


def _curves(record: LookRecord) -> HoldoutCurves | None:
    if not record.curve:
        return None
    return HoldoutCurves(
        tuple(point.parameters for point in record.curve),
        record.is_ablation,
        tuple(point.validation for point in record.curve),
        tuple(point.holdout for point in record.curve),
    )

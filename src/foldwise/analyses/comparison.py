"""The result of comparing two candidates: its verdict, its decision, its text and its plot."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from foldwise.analyses.audit.result import caution_about, findings_as_dicts
from foldwise.analyses.decision import Decided, Decision
from foldwise.analyses.numbers import Numbers, chance, percent, quoted
from foldwise.analyses.result import Result, fields_of
from foldwise.data.messages import message
from foldwise.data.text import count, first_few
from foldwise.inference import TTest
from foldwise.leaks import Finding

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Verdict = Literal["better", "worse", "equivalent", "undecided"]

_WORTH_MORE_REPEATS, _HARDLY_MORE, _NEARLY_EVEN = 0.1, 1.25, 0.1
_LIKELY = ((0.99, "is very probably"), (0.65, "is probably"), (0, "may be"))


def verdict_of(low: float, high: float, margin: float | None) -> Verdict:
    """An interval within the margin is "equivalent", even where it leaves out zero."""
    if max(-low, high) <= (margin or 0):
        return "equivalent"
    return "better" if low > 0 else "worse" if high < 0 else "undecided"


def adjustment_note(adjusted: Verdict | None, alone: Verdict | None) -> str:
    return "" if adjusted == alone else f"{alone} before the adjustment, but not after"


@dataclass(frozen=True)
class DominantRows:
    """A few rows that make up most of a difference."""

    labels: tuple[Any, ...]
    share: float
    n_tested: int
    outliers_of: str | None = None
    """A candidate among whose outliers all of them are, if there is one."""


@dataclass(frozen=True, repr=False, kw_only=True)
class Comparison(Decided, Result):
    """The result of comparing two candidates, from `compare` or `Study.compare`.

    `choice` says which one to use, and `verdict` says whether the data prove a difference. In the
    attributes higher is always better, as in scikit-learn, so a loss is negative. The printed text
    shows a loss as a positive number.

    Attributes
    ----------
    challenger : str
        The name of the candidate that may be better.
    baseline : str
        The name of the candidate that it is compared with.
    metric : str
        The name of the metric.
    challenger_score : float
        The challenger's mean score.
    baseline_score : float
        The baseline's mean score.
    difference : float
        The challenger's score minus the baseline's.
    interval : tuple of (float, float)
        The confidence interval of the difference, adjusted for the candidates tried.
    level : float
        The confidence level of the interval: 0.95, or more for later holdout evaluations.
    p_value : float
        The p-value of the difference, with the same adjustment.
    margin : float or None
        The largest difference that you said does not matter.
    decision : Decision
        Which candidate to use, and why. Its `choice`, `probability`, `risk` and `rows_needed` are
        attributes of this result too.
    tried : int
        The number of distinct candidates that the interval is adjusted for.
    detectable : float
        The smallest true difference that data like these would show 80% of the time.
    method : str
        How the interval was computed.
    n_rows : int
        The number of rows that the comparison is based on.
    dominant_rows : object or None
        If a few rows make up most of the difference, their index `labels` and their `share`.
    all_rows : Comparison or None
        With `ignore`, the same comparison with no row left out.
    outdated : tuple of str
        Those of the two that were fitted on other data than the study has now.
    paired_t : object or None
        The paired t-test over the folds, with `statistic`, `pvalue` and `interval`. It is
        overconfident, and only for reference. It is None on the holdout.
    corrected_t : object or None
        The same test, corrected for the rows that folds share. It is only for reference too.
    findings : tuple of Finding
        The findings of the audit that affect these two candidates.

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
    >>> result = study.compare("tuned", "ridge")
    >>> result.verdict, result.choice, round(result.difference, 2)
    ('better', 'tuned', 0.09)
    """

    challenger: str
    baseline: str
    metric: str
    challenger_score: float
    baseline_score: float
    difference: float
    interval: tuple[float, float]
    p_value: float
    method: str
    n_rows: int
    detectable: float
    decision: Decision = field(default_factory=Decision)
    level: float = 0.95
    margin: float | None = None
    tried: int = 2
    positive_class: Any = None
    repeat_gain: float = 0.0
    """The share by which further repeats could narrow the interval; 0 if there can be none."""
    paired_t: TTest | None = None
    corrected_t: TTest | None = None
    fold_differences: tuple[float, ...] = ()
    repeats: int = 1
    dominant_rows: DominantRows | None = None
    ignored: int = 0
    all_rows: "Comparison | None" = None
    flattered: str | None = None
    """The candidate from whose errors the `ignore=` mask was drawn. There is then no verdict."""
    has_holdout: bool = False
    outdated: tuple[str, ...] = ()
    method_notes: tuple[str, ...] = ()
    """Says so if the folds were pooled, or if only some of the repeats count."""
    findings: tuple[Finding, ...] = ()
    _alone: "Comparison | None" = None

    @property
    def verdict(self) -> Verdict | None:
        """What the interval shows: "better", "worse", "equivalent" or "undecided".

        The challenger is "better" if the interval lies above 0, and "worse" if it lies below 0.
        "equivalent" comes first: the interval lies within the margin, or the two predict the same.
        "undecided" does not mean that they are equal. The verdict is None if `ignore` is a mask
        from `Study.outliers` that favours one of the two.
        """
        return None if self.flattered else verdict_of(*self.interval, self.margin)

    @property
    def not_worse(self) -> bool:
        """Whether the challenger is shown to lose no more than the margin."""
        return self.interval[0] >= -(self.margin or 0)

    @property
    def alone(self) -> "Comparison":
        """The same comparison without the adjustment for other candidates.

        Trust it only if you had planned this comparison before you saw any score.
        """
        return self._alone or self

    @property
    def numbers(self) -> Numbers:
        """The helper that formats this result's numbers for printing."""
        size = max(abs(self.challenger_score), abs(self.baseline_score))
        return Numbers(self.interval[1] - self.interval[0], size, self.metric)

    @property
    def headline(self) -> str:
        return self.recommendation()

    @property
    def title(self) -> str:
        return f"{self.challenger} vs {self.baseline}: {self.verdict or 'no verdict'}"

    def recommendation(
        self, decision: Decision | None = None, show: Callable[[str], str] = quoted, basis: str = ""
    ) -> str:
        """One sentence on what to use and why. `show` writes a candidate's name.

        `basis` follows the probability, where that rests on more than this comparison.
        """
        decision = decision or self.decision
        if decision.choice is None or decision.rival is None:
            names = " and ".join(map(show, self.outdated))
            verb = "is" if len(self.outdated) == 1 else "are"
            return f"There is no choice, since the data differ: {names} {verb} outdated."
        return f"Use {show(decision.choice)}: {self._why(decision, show(decision.rival), basis)}."

    @property
    def figures(self) -> str:
        """The scores, their difference, its interval and the verdict, in one line."""
        write, notes = self.numbers, ["lower is better"] * self.numbers.is_loss
        if self.positive_class is not None:
            notes.append(f"positive class {self.positive_class!r}")
        scores = f"{write.score(self.challenger_score)} vs {write.score(self.baseline_score)}"
        if self.choice == self.baseline != self.challenger:  # The headline names it first.
            scores = scores.replace(" vs ", f" for {quoted(self.challenger)} vs ", 1)
        scores += f" ({'; '.join(notes)})" * bool(notes)
        line = f"{write.title} {scores}: {write.signed(self.difference)}"
        if self.flattered:
            return line
        adjusted = f", adjusted for {self.tried:,} candidates" * (self.tried > 2)
        interval = f"{percent(self.level)} CI {write.span(*self.interval)}{adjusted}"
        return f"{line} ({interval}). Verdict: {self.verdict}."

    @property
    def way_forward(self) -> str | None:
        """What would turn an undecided result into a verdict."""
        if self.verdict != "undecided" or (self.margin is None and self._is_negligible):
            return None
        note = adjustment_note(self.verdict, self.alone.verdict)
        gain = f"More repeats would narrow the interval by up to {self.repeat_gain:.0%}."
        sentences = [f"It is {note}."] * bool(note) + [self.what_would_settle_it]
        if self.margin is None and abs(self.probability - 0.5) < _NEARLY_EVEN:
            sentences.insert(0, "This is nearly a tie, so the simpler model is a fair choice too.")
        elif self.repeat_gain >= _WORTH_MORE_REPEATS:
            sentences.append(gain)
        return " ".join(filter(None, sentences))

    @property
    def what_would_settle_it(self) -> str:
        """A sentence on how many rows a verdict would take, or an empty string."""
        if not math.isfinite(self.detectable):
            return f"There is {self.method}."
        if (needed := self.rows_needed) is None:
            return ""
        rows = f"About {needed:,} rows would settle it."
        if self.decision.rows_needed_is_lower_bound:
            rows = f"Settling it would take at least {needed:,} rows, and perhaps far more."
            if needed < _HARDLY_MORE * self.n_rows:
                rows = "More rows may settle it, but the data cannot tell how many."
        return f"{rows} You have {self.n_rows:,}{' outside the holdout' * self.has_holdout}."

    @property
    def remarks(self) -> list[str]:
        remarks = [
            *caution_about(self.findings),
            self.figures,
            " ".join(filter(None, [self._against_margin(), self.way_forward])),
            *self.method_notes,
        ]
        return list(filter(None, [*remarks, self._masking(), self._mask_bias(), self._few_rows()]))

    @property
    def details(self) -> list[str]:
        paired, corrected = self.paired_t, self.corrected_t
        if not math.isfinite(self.detectable) or self.interval == (0, 0):
            return []
        lines = [
            f"The interval is from {self.method}. The smallest detectable difference is about "
            f"{self.numbers.size(self.detectable)}."
        ]
        if paired and corrected and len(self.fold_differences) > 1:
            lines.append(
                f"For reference, the corrected t is {corrected.statistic:.2f} (p "
                f"{corrected.pvalue:.2g}), and the overconfident paired t is "
                f"{paired.statistic:.2f}."
            )
        return lines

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
        >>> study.compare("tuned").to_dict()["verdict"]
        'better'
        """
        alone = fields_of(self.alone)
        verdicts = {"verdict": self.verdict, "not_worse": self.not_worse}
        own = {name: alone[name] for name in ("interval", "p_value")}
        own = {"alone": {"verdict": self.alone.verdict} | own}
        head = {"findings": findings_as_dicts(self.findings)} | verdicts | fields_of(self.decision)
        return head | fields_of(self, "decision", "findings") | own

    def to_frame(self) -> pd.DataFrame:
        """Get the difference in score on each fold.

        Returns
        -------
        DataFrame
            The column `difference`, indexed by fold.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
        >>> study.compare("tuned").to_frame().shape
        (5, 1)
        """
        return pd.DataFrame({"difference": self.fold_differences}).rename_axis("fold")

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Plot the difference on each fold, with the mean and its interval.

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
        >>> study.compare("tuned").plot().figure.savefig("comparison.png")
        """
        from foldwise.plots import canvas, estimates, points

        ax = canvas.axes_for(ax)
        points.fold_differences(
            ax,
            np.array(self.fold_differences),
            estimates.Estimates.of(self.difference, *self.interval),
            margin=self.margin,
            title=self.title,
            y_name=self.numbers.gain_label(self.baseline),
        )
        return ax

    @property
    def _is_negligible(self) -> bool:
        return self.decision.reason in ("small gain", "cheaper") and math.isfinite(self.risk)

    def _why(self, decision: Decision, rival: str, basis: str) -> str:
        small = "negligible" if self.margin is None else f"within the margin of {self.margin:g}"
        if decision.reason == "same score":
            return f"{rival} scores exactly the same"
        if decision.reason == "threshold":
            return f"it is {rival} with the threshold that was kept"
        if decision.reason == "small gain":
            return f"the gain to expect from {rival} is {small}"
        if decision.reason == "cheaper":
            speed = f"{decision.times_as_fast:,.0f} times as fast as {rival}"
            return f"it is {speed}, and any loss to expect is {small}"
        if not math.isfinite(decision.risk):
            return f"it scores higher than {rival}, but that is not proven"
        is_baseline = decision.choice == self.baseline
        if is_baseline and self.verdict == "equivalent":
            return f"its difference from {rival} is {small}"
        right = 1 - decision.probability if is_baseline else decision.probability
        low, high = (self.all_rows if self.flattered and self.all_rows else self).interval
        if high < 0 if is_baseline else low > 0:
            return f"it is better than {rival} ({chance(right)}{basis})"
        likely = next(words for least, words in _LIKELY if right >= least)
        unproven = "" if basis else ", but that is not proven"
        return f"it {likely} better than {rival} ({chance(right)}{basis}){unproven}"

    def _against_margin(self) -> str | None:
        if self.margin is None or self.flattered or self.interval == (0, 0):
            return None
        margin = f"the margin of {self.margin:g}"
        if self.verdict == "equivalent":
            return f"Any difference is within {margin}."
        shown = "is not worse" if self.not_worse else "may be worse"
        return f"{quoted(self.challenger)} {shown} by more than {margin}."

    def _masking(self) -> str | None:
        if (whole := self.all_rows) is None:
            return None
        text = (
            f"The scores leave out {count(self.ignored, 'row')}. On all rows the verdict is "
            f"{whole.verdict} ({whole.numbers.span(*whole.interval)})."
        )
        if self.flattered or whole.verdict == self.verdict:
            return text
        return f"{text} The two disagree: trust this one only if those rows do not matter to you."

    def _mask_bias(self) -> str | None:
        if not self.flattered:
            return None
        return message(
            "The mask comes from the errors of {name}, so it favours that model, and the choice is "
            "made on all rows. For a verdict, give {ignore} a share, such as 0.02.",
            name=self.flattered,
        )

    def _few_rows(self) -> str | None:
        if (rows := self.dominant_rows) is None:
            return None
        return message(
            "{few} of {total:,} rows {make} up {share} of the difference ({labels})"
            + ("." if rows.outliers_of is None else "; see {list_outliers}."),
            few=len(rows.labels),
            total=rows.n_tested,
            make="makes" if len(rows.labels) == 1 else "make",
            share=f"{rows.share:.0%}" if rows.share < 1 else "all",
            labels=first_few(map(str, rows.labels)),
            name=rows.outliers_of,
        )

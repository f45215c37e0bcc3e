"""Is one candidate better than another?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from foldwise.analyses.numbers import Numbers, percent
from foldwise.analyses.result import Result, fields_of
from foldwise.analyses.section import Section, Subject
from foldwise.data.errors import listing
from foldwise.data.messages import message
from foldwise.data.text import count, first_few
from foldwise.engine.masks import Ignore
from foldwise.engine.registry import Registry
from foldwise.engine.session import Session
from foldwise.engine.verdicts import Verdicts
from foldwise.inference import Estimate, TTest, corrected_t, dominant_rows, paired_t
from foldwise.store.records import Candidate, Difference

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Verdict = Literal["better", "worse", "equivalent", "undecided"]

_WORTH_MORE_REPEATS = 0.1
_MOST_IN_THE_REPORT = 3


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
    """The number of distinct candidates that the interval is adjusted for."""
    positive_class: Any = None
    repeat_gain: float = 0.0
    """The share by which any number of further repeats could narrow the interval."""
    paired_t: TTest | None = None
    """For reference only, since it is overconfident. None on the holdout, which has no folds."""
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
    outdated: tuple[str, ...] = ()
    """Those of the two that were fitted on other data than the study has now."""
    method_notes: tuple[str, ...] = ()
    """Says so if the folds were pooled, or if only some of the repeats count."""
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
        text = f"{self.challenger} vs {self.baseline}: {self.verdict or 'no verdict'}"
        if not self.outdated:
            return text
        verb = "is" if len(self.outdated) == 1 else "are"
        return f"{text}, but the data differ: {listing(self.outdated)} {verb} outdated"

    @property
    def figures(self) -> str:
        """The scores, their difference and its interval, in one line."""
        write, metric = self.numbers, self.metric
        if self.positive_class is not None:
            metric += f" (positive class {self.positive_class!r})"
        scores = f"{write.score(self.challenger_score)} vs {write.score(self.baseline_score)}"
        line = f"{metric} {scores}: {write.signed(self.difference)}"
        if self.flattered:
            return line
        adjusted = f", adjusted for {self.tried:,} candidates" * (self.tried > 2)
        return f"{line} ({percent(self.level)} CI {write.span(*self.interval)}{adjusted})"

    @property
    def remarks(self) -> list[str]:
        remarks = [self.figures, *self.method_notes, self._adjustment(), self._masking()]
        remarks += [self._meaning(), self._way_forward(), self._few_rows(), self._references()]
        return [remark for remark in remarks if remark]

    def in_short(self, challenger: str) -> list[str]:
        """The verdict and the figures, for a result that has its own words for the challenger."""
        verdict = f"{challenger} vs {self.baseline}: {self.verdict or 'no verdict'}."
        return [" ".join(filter(None, [verdict, self._adjustment()])), self.figures]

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
        from foldwise.plots import canvas, estimates, points, text

        ax = canvas.axes_for(ax)
        points.fold_differences(
            ax,
            np.array(self.fold_differences),
            estimates.Estimates.of(self.difference, *self.interval),
            margin=self.margin,
            title=self.headline,
            y_name=text.gain_label(self.metric, self.baseline),
        )
        return ax

    def _adjustment(self) -> str | None:
        note = adjustment_note(self.verdict, self.alone.verdict)
        return note and f"It is {note}."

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

    def _meaning(self) -> str | None:
        if self.flattered:
            return message(
                "The mask comes from the errors of {name}, so it favours that model. For a "
                "verdict, give {ignore} a share, such as 0.02.",
                name=self.flattered,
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

    def _way_forward(self) -> str | None:
        if self.verdict != "undecided":
            return None
        if not math.isfinite(self.detectable):
            return f"There is {self.method}."
        size = f"The smallest detectable difference is about {self.numbers.score(self.detectable)}."
        if self.repeat_gain >= _WORTH_MORE_REPEATS:
            return f"{size} More repeats would narrow the interval by up to {self.repeat_gain:.0%}."
        if self.has_holdout and self.alone.verdict == "better":
            return f"{size} More repeats will not help, but the holdout may settle it."
        return f"{size} Only more rows would show a smaller one, not more repeats."

    def _few_rows(self) -> str | None:
        if self.dominant_rows is None:
            return None
        labels, share = self.dominant_rows.labels, self.dominant_rows.share
        return message(
            "{few} of {total:,} rows {make} up {share} of the difference ({labels}); see "
            "{list_outliers}.",
            few=len(labels),
            total=self.n_rows,
            make="makes" if len(labels) == 1 else "make",
            share=f"{share:.0%}" if share < 1 else "all",
            labels=first_few(map(str, labels)),
        )

    def _references(self) -> str | None:
        paired, corrected = self.paired_t, self.corrected_t
        if paired is None or corrected is None or self.interval == (0, 0):
            return None
        if len(self.fold_differences) == 1:
            return f"The interval is from {self.method}." * math.isfinite(self.detectable)
        return (
            f"The interval is from {self.method}. For reference, the corrected t is "
            f"{corrected.statistic:.2f} (p {corrected.pvalue:.2g}), and the overconfident paired t "
            f"is {paired.statistic:.2f}."
        )


def compare(
    session: Session,
    challenger: str,
    baseline: str | None,
    margin: float | None = None,
    scoring: Any = None,
    ignore: Ignore = None,
) -> Comparison:
    registry = session.registry()
    pair = registry.get(challenger), registry.get(baseline)
    compared = [*pair, *(_fellow_trials(registry, *pair) if isinstance(ignore, float) else ())]
    return comparison_of(Verdicts(session, registry, compared, scoring, ignore), *pair, margin)


def with_baseline(subject: Subject) -> Iterator[Comparison]:
    """Each challenger's comparison, on the same repeats as the leaderboard."""
    registry = subject.session.registry()
    baseline, *challengers = compared = list(
        map(registry.get, [subject.baseline, *subject.challengers])
    )
    verdicts = Verdicts(subject.session, registry, compared)
    return (comparison_of(verdicts, each, baseline) for each in challengers)


def comparison_of(
    verdicts: Verdicts, challenger: Candidate, baseline: Candidate, margin: float | None = None
) -> Comparison:
    setup, view, whole = verdicts.session.setup, verdicts.view, verdicts.on_all_rows
    ours, theirs, adjusted, alone = verdicts.pair(challenger, baseline)
    if favoured := verdicts.favoured(challenger, baseline):
        adjusted = alone = replace(adjusted, low=math.nan, high=math.nan, p_value=math.nan)
    outdated = filter(verdicts.registry.why_outdated, (challenger, baseline))
    unadjusted = Comparison(
        **interval_fields(alone),
        challenger=challenger.label,
        baseline=baseline.label,
        metric=view.metric.name,
        positive_class=verdicts.positive_class,
        challenger_score=ours.score,
        baseline_score=theirs.score,
        n_rows=int(np.count_nonzero(setup.folds.times_tested)),
        margin=margin,
        repeat_gain=adjusted.repeat_gain,
        paired_t=paired_t(ours - theirs),
        corrected_t=corrected_t(view.design, ours - theirs),
        fold_differences=tuple((ours.scores - theirs.scores).tolist()),
        repeats=view.repeats,
        dominant_rows=_dominant_rows(verdicts, challenger, baseline, adjusted.difference),
        ignored=verdicts.ignored,
        all_rows=comparison_of(whole, challenger, baseline, margin) if whole else None,
        flattered=favoured,
        has_holdout=bool(setup.holdout.any()),
        outdated=tuple(each.label for each in outdated),
        method_notes=verdicts.method_notes,
    )
    return replace(unadjusted, **interval_fields(adjusted), tried=verdicts.tried, _alone=unadjusted)


def interval_fields(estimate: Estimate | Difference) -> dict[str, Any]:
    """The fields of a `Comparison` that change with the confidence level."""
    return {
        "difference": estimate.difference,
        "interval": (estimate.low, estimate.high),
        "p_value": estimate.p_value,
        "method": estimate.method,
        "detectable": estimate.detectable,
    }


def report_section(subject: Subject) -> Section | None:
    comparisons = list(islice(with_baseline(subject), _MOST_IN_THE_REPORT))
    if not comparisons:
        return None
    return Section(
        anchor="folds",
        menu="Folds",
        title="Fold by fold",
        introduction="The leading candidates against the baseline on each fold. Folds share rows, "
        "so it is no proof if many of them agree: go by the interval.",
        cards=[
            each.card("The difference on each fold, with the mean and its interval")
            for each in comparisons
        ],
    )


def _fellow_trials(registry: Registry, a: Candidate, b: Candidate) -> list[Candidate]:
    """A trial and its base ignore the same share of rows here as they do in their sweep."""
    for sweep in reversed(registry.sweeps.values()):
        if any({sweep.base_key, trial.key} == {a.key, b.key} for trial in sweep.trials):
            return list(filter(None, registry.trials_of(sweep)))
    return []


def _dominant_rows(
    verdicts: Verdicts, a: Candidate, b: Candidate, difference: float
) -> DominantRows | None:
    view, setup = verdicts.view, verdicts.session.setup
    if not view.metric.is_named:
        return None
    found = dominant_rows(view.evaluator.folds, view.influence(a), view.influence(b), difference)
    if found is None:
        return None
    return DominantRows(tuple(setup.index[setup.positions[found[0]]].tolist()), found[1])

"""The leaderboard's text, tables and plots."""

import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import median
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from foldwise.analyses.audit.result import caution_about, findings_as_dicts
from foldwise.analyses.comparison import Comparison
from foldwise.analyses.decision import Decided, Decision
from foldwise.analyses.numbers import Numbers, duration, names_text, quoted
from foldwise.analyses.result import Result, fields_of
from foldwise.analyses.standings import (
    Standing,
    adjusted_for,
    differences_of,
    masking_remark,
    numbers_for,
    standings_frame,
    standings_text,
)
from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message
from foldwise.data.text import (
    first_few,
    setting_text,
    short_names,
    unused_name,
    weights_text,
)
from foldwise.leaks import Finding
from foldwise.metrics import is_loss, title_of
from foldwise.metrics.costs import is_cost_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED = 20
_MOST_PARAMETERS = 10
_HEADINGS = ("candidate", "difference", "verdict", "note", "fit", "predict", "parameters")


@dataclass(frozen=True, repr=False, kw_only=True)
class Leaderboard(Decided, Result):
    """All candidates from best to worst, from `Study.leaderboard`.

    A sweep or a search is one row: the candidate that you kept from it, or else its best trial. Use
    `choice`, which can differ from `winner` if another candidate is about as good and is the
    baseline, much faster, or a learned blend. In the attributes, higher scores are better.

    Attributes
    ----------
    baseline : str
        The name of the candidate that the others are compared with.
    metric : str
        The name of the metric.
    decision : Decision
        Which candidate to use, and why. Its `choice`, `probability`, `risk` and `rows_needed` are
        attributes of this result too.
    comparison : Comparison or None
        The choice compared with the baseline or, if the choice is the baseline, its strongest
        rival. `probability` and `rows_needed` come from it, while `risk` considers all candidates.
        It is None if there is only one candidate.
    contenders : list of str
        The candidates that could be the best.
    expected_score : float
        The winner's score, corrected for selection bias.
    tried : int
        The number of distinct candidates that the intervals are adjusted for.
    other_scores : dict
        If `scoring` was a list, the scores under the further metrics, by metric and name.
    fit_times : dict of str to float
        The seconds to fit one fold on one core, by name, where they are known.
    predict_times : dict of str to float
        The seconds to predict one fold, likewise.
    parameters : dict
        For each candidate, the parameters in which the models of its class differ.
    weights : dict
        For each learned blend, the weight of each member.
    failed : dict of str to str
        The reason for each candidate that has no score. These are not ranked.
    outdated : dict of str to str
        What has changed for each candidate that was fitted on other data. These are not ranked.
    outside_scores : dict of str to float
        The scores that you noted with `Holdout.record`.
    findings : tuple of Finding
        The findings of the audit that affect these candidates.

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
    >>> board = study.leaderboard()
    >>> board.choice, board.winner, board.contenders
    ('tuned', 'tuned', ['tuned'])
    """

    baseline: str
    metric: str
    positive_class: Any
    margin: float | None
    standings: tuple[Standing, ...]
    contenders: list[str]
    expected_score: float
    tried: int
    failed: Mapping[str, str]
    outdated: Mapping[str, str] = field(default_factory=dict)
    outside_scores: Mapping[str, float]
    is_suspect: bool
    """Whether the winner scores so well that a column may leak the target."""
    ignored: int = 0
    all_rows: tuple[Standing, ...] | None = None
    """Under `ignore=`, the same candidates in the same order, with no row left out."""
    method_notes: tuple[str, ...] = ()
    decision: Decision
    comparison: Comparison | None
    metric_key: str = ""
    """Tells scorers of the same name apart."""
    rows_per_score: float = 1.0
    """The number of rows that a score adds up; 1 unless the metric is a total."""
    findings: tuple[Finding, ...] = ()
    other_scores: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    fit_times: Mapping[str, float] = field(default_factory=dict)
    predict_times: Mapping[str, float] = field(default_factory=dict)
    parameters: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    weights: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    @property
    def winner(self) -> str:
        """The candidate with the highest score, whether or not its lead is certain."""
        return self.standings[0].name

    @property
    def not_ranked(self) -> dict[str, str]:
        """The reason for each candidate that failed or is outdated, by name."""
        return {**self.failed, **self.outdated}

    @property
    def headline(self) -> str:
        if self.comparison is None:
            return f"{quoted(self.winner)} is the only candidate with a score."
        return self.comparison.recommendation(self.decision)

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
        for heading, column in self.further_columns.items():
            table[heading] = column
        if self.outside_scores:
            outside = {name: f"{score:.6g}" for name, score in self.outside_scores.items()}
            table["outside"] = [outside.get(name, "") for name in names]
        if self.parameters:
            table["parameters"] = [_brief(self.parameters.get(name, {})) for name in names]
        return table

    @property
    def further_columns(self) -> dict[str, list[str]]:
        """Those of `table` that have no part in the verdicts: other metrics, and times."""
        names, columns = [each.name for each in self.standings], dict[str, list[str]]()
        for metric, scores in self.other_scores.items():
            known = [abs(score) for score in scores.values() if not math.isnan(score)]
            write = Numbers(0, median(known or [1.0]), metric)
            heading = unused_name(write.title, {*columns, self.numbers.title, *_HEADINGS})
            columns[heading] = [write.score(scores[name]) for name in names]
        for heading, times in (("fit", self.fit_times), ("predict", self.predict_times)):
            if times:
                columns[heading] = [duration(times.get(name, math.nan)) for name in names]
        return columns

    @property
    def remarks(self) -> list[str]:
        more = [message("There are {n:,} rows in all; {list_rows}.", n=len(self.standings))]
        not_ranked = [
            message("Not ranked: {name} {why}", name=name, why=why)
            for name, why in self.not_ranked.items()
        ]
        return [*more * (len(self.standings) > _MOST_PRINTED + 1), *self.main_remarks, *not_ranked]

    @property
    def main_remarks(self) -> list[str]:
        """The remarks on the rows that rank."""
        remarks = [*caution_about(self.findings), self._way_forward(), self._contenders()]
        remarks += [self._how_to_read(), *self.method_notes]
        remarks.append(self.suspicion)
        remarks += [f"{name} is {weights_text(each)}." for name, each in self.weights.items()]
        if self.all_rows is not None:
            remarks.append(masking_remark(self.ignored, self.standings, self.all_rows))
        return list(filter(None, remarks))

    @property
    def suspicion(self) -> str:
        """A warning if the best score is so close to perfect that it suggests a leak, or ""."""
        text = "A score this close to perfect often means that a column leaks the target."
        return text if self.is_suspect else ""

    @property
    def numbers(self) -> Numbers:
        """The helper that formats this result's numbers for printing."""
        return numbers_for(self.standings, self.metric)

    @property
    def direction(self) -> str:
        """What a reader must know of the metrics, such as for which of them lower is better."""
        losses = [title_of(name) for name in (self.metric, *self.other_scores) if is_loss(name)]
        sentences = [f"Lower is better for {names_text(losses, str)}."] * bool(losses)
        if is_cost_name(self.metric):
            sentences.append("FP is the cost of a false positive, and FN that of a false negative.")
        if self.rows_per_score > 1:
            sentences.append(f"Each score is a total over {self.rows_per_score:,.0f} rows.")
        return " ".join(sentences)

    @property
    def plot_height(self) -> float:
        from foldwise.plots import forest

        return forest.forest_height(len(self.standings))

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
        >>> study.leaderboard().to_dict()["winner"]
        'tuned'
        """
        head = {"findings": findings_as_dicts(self.findings), "winner": self.winner}
        return (
            head | fields_of(self.decision) | fields_of(self, "decision", "findings", "metric_key")
        )

    def to_frame(self) -> pd.DataFrame:
        """Get one row per candidate, best first.

        Returns
        -------
        DataFrame
            It is indexed by name. The columns `score`, `difference`, `low` and `high` (the
            interval), `p_value`, `paired_t`, `verdict`, `alone` (the verdict without the adjustment
            for other candidates) and `probability` compare each row with the baseline. Then come
            `contender`, each further metric, `fit_time`, `predict_time`, any `outside_score`, and a
            `param_` column for each parameter that differs. `ignore` adds `score_all_rows` and
            `verdict_all_rows`.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
        >>> study.leaderboard().to_frame()["score"].round(2).to_dict()
        {'tuned': 0.51, 'ridge': 0.43}
        """
        frame = standings_frame(self.standings, self.all_rows).set_index("name")
        frame["contender"] = frame.index.isin(self.contenders)
        times = {"fit_time": self.fit_times, "predict_time": self.predict_times}
        for heading, by_name in {**self.other_scores, **times}.items():
            frame[heading] = pd.Series(by_name, dtype=float)
        if self.outside_scores:
            frame["outside_score"] = pd.Series(self.outside_scores)
        for path in dict.fromkeys(path for each in self.parameters.values() for path in each):
            values = {name: each[path] for name, each in self.parameters.items() if path in each}
            frame[f"param_{path}"] = pd.Series(values, dtype=object)
        return frame

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Plot each candidate's difference from the baseline, with its interval.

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
        >>> study.leaderboard().plot().figure.savefig("leaderboard.png")
        """
        from foldwise.plots import canvas, estimates, forest

        names, contenders = [each.name for each in self.standings], set(self.contenders)
        marks = [forest.CONTENDER if name in contenders else forest.RULED_OUT for name in names]
        marks[names.index(self.baseline)] = (
            forest.CONTENDING_BASELINE if self.baseline in contenders else forest.BASELINE
        )
        ax = canvas.axes_for(ax, self.plot_height)
        forest.forest(
            ax,
            names,
            estimates.Estimates.of(*differences_of(self.standings)),
            marks,
            title="Leaderboard, with 95% intervals",
            x_name=self.numbers.gain_label(self.baseline),
            margin=self.margin,
        )
        return ax

    def plot_outside(self, ax: "Axes | None" = None) -> "Axes":
        """Plot the scores noted with `Holdout.record` against the cross-validated ones.

        At least one score must have been noted.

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
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> study.holdout.record("ridge", 0.41)
        >>> study.leaderboard().plot_outside().figure.savefig("outside.png")
        """
        from foldwise.plots import canvas, points

        if not self.outside_scores:
            raise FoldwiseError("No outside score yet. Note one with holdout.record(name, score).")
        noted = [each for each in self.standings if each.name in self.outside_scores]
        ax = canvas.axes_for(ax)
        points.named_scatter(
            ax,
            self.numbers.sign * np.array([each.score for each in noted]),
            np.array([self.outside_scores[each.name] for each in noted]),
            [each.name for each in noted],
            title="Outside scores against cross-validation",
            x_name=f"cross-validated {self.numbers.title_with_direction}",
            y_name="outside score",
        )
        return ax

    def _way_forward(self) -> str:
        lead = self.comparison
        if lead is None or not lead.way_forward or self.decision.reason != "score":
            return ""
        return lead.what_would_settle_it

    def _contenders(self) -> str:
        sentences, write = [], self.numbers.score
        if self.choice != self.winner:
            sentences.append(f"{quoted(self.winner)} has the best score.")
        if (expected := write(self.expected_score)) not in ("", write(self.standings[0].score)):
            winner = "it" if sentences else quoted(self.winner)
            sentences.append(f"Corrected for selection bias, {winner} scores {expected}.")
        if rivals := [name for name in self.contenders if name != self.winner]:
            sentences.append(f"{names_text(rivals)} could be as good as {quoted(self.winner)}.")
        if (
            self.choice != self.winner
            and self.decision.reason == "score"
            and self.choice in self.weights
        ):
            sentences.append("The blend is as good, and blends usually do better on new rows.")
        return " ".join(sentences)

    def _how_to_read(self) -> str:
        adjusted = adjusted_for(self.tried)
        positive = f"The positive class is {self.positive_class!r}."
        sentences = (
            adjusted * (self.tried > 1),
            self.direction,
            positive * (self.positive_class is not None),
        )
        return " ".join(filter(None, sentences))


def _brief(setting: Mapping[str, Any]) -> str:
    short = short_names(setting)
    texts = (
        textwrap.shorten(setting_text({short[k]: v}), 50, placeholder="...")
        for k, v in setting.items()
    )
    return first_few(texts, _MOST_PARAMETERS)

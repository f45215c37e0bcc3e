"""The result of a sweep: its text, its table and its plots."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from foldwise.analyses.audit.result import caution_about
from foldwise.analyses.comparison import Comparison
from foldwise.analyses.decision import Decided, Decision
from foldwise.analyses.numbers import quoted
from foldwise.analyses.result import Result, failure_remarks, fields_of, plain
from foldwise.analyses.standings import (
    Standing,
    adjusted_for,
    differences_of,
    masking_remark,
    numbers_for,
    standings_frame,
    standings_text,
)
from foldwise.analyses.sweep.curve import Curve
from foldwise.analyses.sweep.grid import Grid
from foldwise.data.errors import FoldwiseError, unknown
from foldwise.data.messages import message
from foldwise.data.text import count, first_few, setting_text, value_text
from foldwise.engine.variants import Setting
from foldwise.metrics import is_loss, title_of
from foldwise.store.records import SweepRecord

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED = 12


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Sweep(Decided, Result):
    """The values of one or two parameters, each compared with the candidate that was swept.

    `Study.sweep`, `Study.ablate` and `Study.thresholds` return it. Pass it to `Study.keep` to make
    a candidate. A single value also has a name, such as "ridge: alpha = 0.1", that you can use like
    a candidate's.

    Attributes
    ----------
    metric : str
        The name of the metric.
    baseline_score : float
        The score of the candidate that was swept.
    comparison : Comparison or None
        The best value compared with that candidate. If no value is best, it is None and the choice
        is that candidate.
    decision : Decision
        Which candidate to use, and why. Its `choice`, `probability`, `risk` and `rows_needed` are
        attributes of this result too.
    is_noise : bool
        True if there is a `best`, but no value is shown to be better than another.
    failed : dict of str to str
        The reason for each value that failed, by name.
    tried : int
        The number of distinct candidates that the intervals are adjusted for.

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
    >>> sweep = study.sweep("ridge", alpha=[0.1, 1.0, 10.0])
    >>> sweep.best, sweep.choice
    ({'alpha': 0.1}, 'ridge: alpha = 0.1')
    """

    record: SweepRecord
    grid: Grid
    metric: str
    baseline_score: float
    standings: tuple[Standing, ...]
    """One for each trial."""
    failed: dict[str, str]
    curve: Curve
    is_noise: bool
    representative: str
    """The name of the value that stands for the sweep: the best or, among seeds, the median one."""
    comparison: Comparison | None
    decision: Decision
    tried: int
    positive_class: Any = None
    """For thresholds, the class whose probability they are for."""
    ignored: int = 0
    all_rows: tuple[Standing, ...] | None = None
    """Under `ignore=`, the same values with no row left out."""
    method_notes: tuple[str, ...] = ()
    _write_animation: Callable[[Path, Any, int], None] | None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_write_animation": None}  # It refers to the study's open file.

    @property
    def name(self) -> str:
        """The name of this sweep in `Study.sweeps`."""
        return self.record.label

    @property
    def best(self) -> Setting | None:
        """The parameters at the top of the smoothed curve of scores, as a dict.

        Smoothing keeps a single lucky value from winning. It is None for a sweep of seeds, or if
        all values score the same.
        """
        return self.curve.best and dict(self.curve.best)

    @property
    def plateau(self) -> list[Setting]:
        """The consecutive values around `best` that are about as good, as a list of dicts.

        Their smoothed loss, such as 1 - R², is within 0.5% of the best one's.
        """
        return [dict(setting) for setting in self.curve.plateau]

    @property
    def headline(self) -> str:
        if self.record.is_ablation or self.comparison is None or self.best is None:
            return self.title
        best, base = setting_text(self.best), self.record.base_name
        if self.decision.reason == "same score":
            return f"Use {quoted(base)}: the best value, {best}, scores exactly the same."
        return self.comparison.recommendation(show=lambda e: quoted(e) if e == base else best)

    @property
    def title(self) -> str:
        if self.record.is_ablation:
            pairs = zip(self.grid.axes[0].values, self.standings, strict=True)
            needed = first_few(str(left_out) for left_out, each in pairs if each.verdict == "worse")
            finding = f"needs {needed}" if needed else "is not shown to need any one of these"
            return f"{self.record.base_name} {finding}"
        values = count(len(self.standings), "value")
        if self.best is None:
            return f"{self.name} has no best among its {values}"
        return f"{self.record.base_name}: best {setting_text(self.best)}, of {values}"

    @property
    def summary(self) -> pd.DataFrame | None:
        """Every value of a short sweep, and both ends of a long list of choices."""
        is_long = len(self.standings) > _MOST_PRINTED
        if is_long and any(axis.is_ordered or axis.is_seed for axis in self.grid.axes):
            return None
        table = standings_text(self.standings, self.all_rows, self.metric)
        table["verdict"] = table["verdict"].where(table.iloc[:, 0] != "", self._statuses())
        settings = [list(map(value_text, each.values())) for each in self.grid.settings]
        names = [axis.name for axis in self.grid.axes]
        table = pd.concat([pd.DataFrame(settings, columns=names), table], axis=1)
        if not is_long:
            return table
        ranked = pd.Series([each.score for each in self.standings]).dropna().sort_values().index
        ends = [*ranked[: _MOST_PRINTED // 2], *ranked[-_MOST_PRINTED // 2 :]]
        return table.loc[list(dict.fromkeys(ends))[::-1]]

    @property
    def remarks(self) -> list[str]:
        return [*self.main_remarks, *failure_remarks(self.failed, "values")]

    @property
    def main_remarks(self) -> list[str]:
        """The remarks, apart from the failures."""
        remarks = [*self._about_best(), *self.method_notes, *self._cautions()]
        if self.summary is not None and is_loss(self.metric) and self.headline == self.title:
            remarks.append(f"Lower {title_of(self.metric)} is better.")
        if self.all_rows is not None:
            remarks.append(masking_remark(self.ignored, self.standings, self.all_rows))
        if repeats := sorted(filter(None, (trial.stopped_after for trial in self.record.trials))):
            when = " to ".join(map(str, dict.fromkeys([repeats[0], repeats[-1]])))
            remarks.append(f"The race stopped {count(len(repeats), 'value')} after repeat {when}.")
        return remarks

    @property
    def details(self) -> list[str]:
        return self.comparison.details if self.comparison and not self.record.is_ablation else []

    @property
    def plot_height(self) -> float | None:
        from foldwise.analyses.sweep import plot

        return plot.height_of(self.grid)

    def to_frame(self) -> pd.DataFrame:
        """Get one row per value, or per combination of two values.

        Returns
        -------
        DataFrame
            It starts with a column for each parameter. The columns `score`, `difference`, `low` and
            `high` (the interval), `p_value`, `paired_t`, `verdict`, `alone` (the verdict without
            the adjustment for other candidates) and `probability` compare each row with the
            baseline. `smoothed` is the smoothed score. `status` is "ok", or says why a value failed
            or when a race stopped it. A race adds `stopped_after`. `ignore` adds `score_all_rows`
            and `verdict_all_rows`.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> sweep = study.sweep("ridge", alpha=[0.1, 1.0, 10.0])
        >>> sweep.to_frame()[["alpha", "score", "verdict"]].round(2)
           alpha  score     verdict
        0    0.1   0.51      better
        1    1.0   0.43  equivalent
        2   10.0   0.14       worse
        """
        frame = standings_frame(self.standings, self.all_rows).drop(columns="name")
        frame["smoothed"], frame["status"] = self.curve.smoothed, self._statuses()
        if self.record.raced_by:
            frame["stopped_after"] = [each.stopped_after or math.nan for each in self.record.trials]
        for place, axis in enumerate(self.grid.axes):
            # As objects, since pandas would turn 3 and None into 3.0 and NaN.
            values = pd.Series([each[axis.name] for each in self.grid.settings], dtype=object)
            is_uniform = len(set(map(type, axis.values))) == 1 or axis.is_ordered
            column = values.infer_objects() if is_uniform else values
            frame.insert(place, axis.name, column, allow_duplicates=True)
        return frame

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
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> sweep = study.sweep("ridge", alpha=[0.1, 1.0, 10.0])
        >>> sweep.to_dict()["best"]
        {'alpha': 0.1}
        """
        facts = {"name": self.name, "baseline": self.record.base_name}
        curve = {name: value for name, value in vars(self.curve).items() if name != "smoothed"}
        names = ("is_noise", "metric", "baseline_score", "comparison", "tried", "ignored", "failed")
        own = {name: getattr(self, name) for name in (*names, "method_notes")}
        return plain(
            facts
            | fields_of(self.decision)
            | curve
            | own
            | {"values": self.to_frame().to_dict("records")}
        )

    def plot(
        self, ax: "Axes | None" = None, kind: Literal["difference", "t", "3d"] = "difference"
    ) -> "Axes":
        """Plot the difference from the baseline: a curve with its interval, or a heat map.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            The axes to draw on. None makes a new figure.
        kind : "difference", "t" or "3d", default="difference"
            "t" plots the paired t statistic instead, which you should not use to choose a value.
            "3d" plots a sweep of two parameters as a 3-D scatter plot.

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
        >>> sweep = study.sweep("ridge", alpha=[0.1, 1.0, 10.0])
        >>> sweep.plot().figure.savefig("sweep.png")
        """
        from foldwise.analyses.sweep import plot
        from foldwise.plots import estimates

        kinds = ("difference", "t", "3d")[: 1 + len(self.grid.axes)]
        if kind not in kinds:
            raise unknown("kind of plot for this sweep", kind, kinds)
        values = estimates.Estimates.of(*differences_of(self.standings))
        value_name = numbers_for(self.standings, self.metric).gain_label(self.record.base_name)
        smoothed = np.array(self.curve.smoothed) - self.baseline_score
        if kind == "t":
            values = estimates.Estimates.of([each.paired_t for each in self.standings])
            value_name = "paired t (overconfident)"
        drawing = plot.SweepDrawing(
            self.record, self.grid, self.curve, values, self.title, value_name
        )
        if self.grid.is_list_of_choices:
            return drawing.choices(ax, [each.score for each in self.standings])
        if len(self.grid.axes) == 1:
            return drawing.line(ax, None if kind == "t" else smoothed)
        return drawing.surface(ax, is_3d=kind == "3d")

    def animate(self, path: str | os.PathLike[str], feature: Any = None, frames: int = 20) -> Path:
        """Write a GIF of the out-of-fold predictions along one feature, as the parameter grows.

        It needs a sweep of one parameter, from a study that has its data. It makes no fit.

        Parameters
        ----------
        path : str or path-like
            The file to write. Its name must end in ".gif".
        feature : str or int, default=None
            The numeric column for the horizontal axis. It is required if `X` has several.
        frames : int, default=20
            The largest number of frames. Each shows one value of the parameter.

        Returns
        -------
        Path
            The file that was written.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> sweep = study.sweep("ridge", alpha=[0.1, 1.0, 10.0])
        >>> sweep.animate("sweep.gif", feature="bmi", frames=2).name
        'sweep.gif'
        """
        if self._write_animation is None:
            raise FoldwiseError("A copy of a sweep has no predictions. Take it from study.sweeps.")
        self._write_animation(Path(path), feature, frames)
        return Path(path)

    def _statuses(self) -> list[str]:
        return [
            self.failed.get(each.name)
            or (f"stopped after repeat {trial.stopped_after}" if trial.stopped_after else "ok")
            for trial, each in zip(self.record.trials, self.standings, strict=True)
        ]

    def _about_best(self) -> list[str]:
        if (best := self.comparison) is None:
            return []
        if self.record.is_ablation:
            return [adjusted_for(self.tried)]
        line = (
            f"The best of {count(len(self.standings), 'value')} is {setting_text(self.best or {})}."
        )
        if self.positive_class is not None:
            line += f" A threshold is for the class {self.positive_class!r}."
        if len(plateau := self.plateau) > 1:
            ranges = []
            for axis in self.grid.axes:
                if axis.is_ordered and axis.name in plateau[0]:
                    values = [each[axis.name] for each in plateau]
                    ends = map(value_text, sorted({min(values), max(values)}))
                    ranges.append(f"{axis.name} {' to '.join(ends)}")
            line += f" About as good: {', '.join(ranges)} ({len(plateau):,} values)."
        if self.curve.at_edge and self.record.of_thresholds:
            line += " The best threshold puts all rows, or nearly all, into one class."
        elif edges := first_few(self.curve.at_edge):
            line += f" The best {edges} lies at the edge of the range that was tried."
        if self.is_noise:
            line += " No value is shown to be better than another."
        return list(
            filter(None, [*caution_about(best.findings), best.figures, best.way_forward, line])
        )

    def _cautions(self) -> list[str]:
        curve, cautions = self.curve, list[str]()
        if self.record.is_ablation:
            return ["A model that names a column may fail without it."] * bool(self.failed)
        if curve.stopped_too_soon:
            template = (
                "The race went by another metric or other rows, and stopped values that could be "
                "best here. Sweep {no_race} to finish them."
            )
            cautions.append(message(template))
        for name in curve.without_effect:
            cautions.append(
                f"{name} changes nothing: every value gives the same predictions. Check its "
                "spelling, and whether an alias or another parameter overrides it."
            )
        for name in curve.tied:
            cautions.append(
                f"Every value of {name} has the same {self.metric}. Try another metric, or check "
                "the labels that your scorer looks for."
            )
        if seeds := first_few(axis.name for axis in self.grid.axes if axis.is_seed):
            cautions.append(f"Seeds ({seeds}) differ only by chance, so keep them all, not one.")
        if curve.spike and not self.record.of_thresholds:
            spike = setting_text(curve.spike)
            cautions.append(f"The highest single score, at {spike}, is a spike and is not trusted.")
        return cautions

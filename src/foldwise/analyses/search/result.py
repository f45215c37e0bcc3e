"""The result of a search: its text, its table and its plot."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from foldwise.analyses.audit.result import caution_about
from foldwise.analyses.comparison import Comparison
from foldwise.analyses.decision import Decided, Decision
from foldwise.analyses.numbers import Numbers, quoted
from foldwise.analyses.result import Result, failure_remarks, fields_of, plain
from foldwise.analyses.standings import Standing, standings_frame
from foldwise.data.errors import unknown
from foldwise.data.text import are_numbers, count, first_few, setting_text, short_names, value_text
from foldwise.engine.variants import Setting
from foldwise.store.records import SweepRecord

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WORTH_NAMING = 0.05
_MOST_PANELS = 8


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Search(Decided, Result):
    """The trials of a parameter search, from `Study.search`.

    Pass it to `Study.keep` to make a candidate. A finished trial also has a name, such as
    "ridge: search #2", that you can use like a candidate's.

    Attributes
    ----------
    metric : str
        The name of the metric.
    comparison : Comparison or None
        The best trial compared with the candidate that was searched. It is None if that candidate
        has no score, and the choice is then the best trial.
    decision : Decision
        Which candidate to use, and why. Its `choice`, `probability`, `risk` and `rows_needed` are
        attributes of this result too.
    importance : dict of str to float
        For each parameter, the share of the differences in rank between the trials that it explains
        alone. It does not show a parameter that matters only together with another.
    failed : dict of str to str
        The reason for each trial that failed, by name.
    tried : int
        The number of distinct candidates that the intervals are adjusted for.

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
    >>> search = study.search("ridge", {"alpha": [0.1, 10.0]})
    >>> search.name, search.best
    ('ridge: search', {'alpha': 0.1})
    """

    record: SweepRecord
    metric: str
    settings: tuple[Setting, ...]
    """One for each trial, as are `standings` and `early_scores`."""
    standings: tuple[Standing, ...]
    early_scores: tuple[float, ...]
    """The scores on the first folds, which dropped trials have too."""
    n_early_folds: int
    n_folds: int
    """The number of folds that the finished trials are scored on."""
    best_index: int
    comparison: Comparison | None
    decision: Decision
    importance: dict[str, float]
    failed: dict[str, str]
    tried: int
    method_notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The name of this search in `Study.searches`."""
        return self.record.label

    @property
    def best(self) -> Setting:
        """The parameters of the finished trial with the highest score, as a dict."""
        return dict(self.settings[self.best_index])

    @property
    def headline(self) -> str:
        trial, base = f"trial #{self.best_index + 1}", self.record.base_name
        if self.comparison is None:
            return f"Use {trial}: it has the best score." if self.choice else self.title
        return self.comparison.recommendation(show=lambda e: quoted(e) if e == base else trial)

    @property
    def title(self) -> str:
        number, trials = self.best_index + 1, count(len(self.settings), "trial")
        return f"{self.record.base_name}: the best of {trials} is #{number}"

    @property
    def remarks(self) -> list[str]:
        return [*self.main_remarks, *failure_remarks(self.failed, "trials")]

    @property
    def main_remarks(self) -> list[str]:
        """The remarks, apart from the failures."""
        setting = setting_text(self.best) or "the model as it was given"
        best = f"The best of {count(len(self.settings), 'trial')} is #{self.best_index + 1}"
        about_best = f"{best}: {setting}. {self._what_mattered() or ''}".rstrip()
        lines = [*self._gain(), about_best]
        return list(filter(None, [*lines, *self.method_notes]))

    @property
    def details(self) -> list[str]:
        method = self.comparison.details if self.comparison else []
        return list(filter(None, [self._dropped(), *method]))

    @property
    def plot_height(self) -> float:
        from foldwise.plots import panels

        return panels.height_of(len(self._plotted()))

    def to_frame(self) -> pd.DataFrame:
        """Get one row per trial, in the order of their numbers.

        Returns
        -------
        DataFrame
            It is indexed by the trial's name, and starts with a column for each parameter. The
            columns `score`, `difference`, `low` and `high` (the interval), `p_value`, `paired_t`,
            `verdict`, `alone` (the verdict without the adjustment for other candidates) and
            `probability` compare each row with the baseline. Only finished trials have these.
            `early_score` is the score on the first folds, which dropped trials have too. `status`
            is "ok", or says when a trial was dropped or why it failed.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> search = study.search("ridge", {"alpha": [0.1, 10.0]})
        >>> search.to_frame()[["alpha", "score"]].round(2).values.tolist()
        [[0.1, 0.51], [10.0, 0.14]]
        """
        frame = standings_frame(self.standings, None).set_index("name")
        frame["early_score"], frame["status"] = self.early_scores, self._statuses()
        names = dict.fromkeys(name for setting in self.settings for name in setting)
        for place, name in enumerate(names):
            # As objects, since pandas would turn 3 and None into 3.0 and NaN.
            values = [setting.get(name, math.nan) for setting in self.settings]
            column = pd.Series(values, index=frame.index, dtype=object)
            is_uniform = len(set(map(type, values))) == 1
            column = column.infer_objects() if is_uniform else column
            frame.insert(place, name, column, allow_duplicates=True)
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
        >>> search = study.search("ridge", {"alpha": [0.1, 10.0]})
        >>> search.to_dict()["best"]
        {'alpha': 0.1}
        """
        names = "name best metric comparison importance tried failed n_folds method_notes"
        trials = [
            vars(standing) | {"parameters": setting, "early_score": early, "status": status}
            for standing, setting, early, status in zip(
                self.standings, self.settings, self.early_scores, self._statuses(), strict=True
            )
        ]
        own = {name: getattr(self, name) for name in names.split()}
        return plain(
            fields_of(self.decision) | own | {"baseline": self.record.base_name, "trials": trials}
        )

    def plot(self, ax: "Axes | None" = None, parameter: str | None = None) -> "Axes":
        """Plot each trial's score against each parameter, in one panel per parameter.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            The axes to draw on. None makes a new figure.
        parameter : str, default=None
            The only parameter to plot. None plots up to eight, the most important first.

        Returns
        -------
        matplotlib.axes.Axes
            The first panel.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> search = study.search("ridge", {"alpha": [0.1, 10.0]})
        >>> search.plot(parameter="alpha").figure.savefig("search.png")
        """
        from foldwise.plots import canvas, panels

        known = list(dict.fromkeys(name for setting in self.settings for name in setting))
        if parameter is not None and parameter not in known:
            raise unknown("parameter of this search", parameter, known)
        names = [parameter] if parameter else self._plotted() or known[:1]
        short = short_names(known)
        write = Numbers(0, 0, self.metric)
        y_name = write.title_with_direction
        if self.n_early_folds < self.n_folds:
            y_name += f" on the first {count(self.n_early_folds, 'fold')}"
        return panels.score_panels(
            canvas.axes_for(ax, panels.height_of(len(names))),
            {short[name]: self._column(name) for name in names},
            np.array(self.early_scores),
            is_finished=np.isfinite([each.score for each in self.standings]),
            best=self.best_index,
            y_name=y_name,
            sign=write.sign,
        )

    def _plotted(self) -> list[str]:
        return list(self.importance)[:_MOST_PANELS]

    def _column(self, name: str) -> list[Any]:
        """Numbers, or else text. None where a trial does not have the parameter."""
        present = [setting[name] for setting in self.settings if name in setting]
        show = float if are_numbers(present) else value_text
        return [show(setting[name]) if name in setting else None for setting in self.settings]

    def _statuses(self) -> list[str]:
        return [
            self.failed.get(each.name)
            or (
                "ok"
                if trial.is_finished
                else f"dropped after {count(trial.dropped_after or 0, 'fold')}"
            )
            for trial, each in zip(self.record.trials, self.standings, strict=True)
        ]

    def _gain(self) -> list[str | None]:
        if (best := self.comparison) is None:
            score = self.standings[self.best_index].score
            write = Numbers(0, score, self.metric)
            return [f"Its {write.title_with_direction} is {write.score(score)}."]
        return [*caution_about(best.findings), best.figures, best.way_forward]

    def _what_mattered(self) -> str | None:
        if len(self.importance) < 2:
            return None
        named = [f"{n} ({s:.0%})" for n, s in self.importance.items() if s >= _WORTH_NAMING]
        if not named:
            return "No single parameter clearly explains the differences between the trials."
        return f"What mattered, with the share that each explains alone: {first_few(named)}."

    def _dropped(self) -> str | None:
        dropped = sum(trial.dropped_after is not None for trial in self.record.trials)
        if not dropped:
            return None
        finished = sum(trial.is_finished for trial in self.record.trials)
        return (
            f"{count(finished, 'trial')} had {count(self.n_folds, 'fold')}, and the search "
            f"dropped {dropped:,} earlier."
        )

"""The result of an audit: its text, its table and its plot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from foldwise.analyses.result import Result, fields_of, plain
from foldwise.data.messages import PYTHON_TERMS, message, reword
from foldwise.data.text import count
from foldwise.leaks import Finding
from foldwise.leaks.drift import ColumnDrift

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED, _MOST_NOVELTIES, _MOST_PLOTTED = 12, 5, 10


@dataclass(frozen=True)
class Drift:
    """How much new rows differ from the study's rows. It is the `drift` of an `Audit`.

    Row ids and dates are left out, because they are always new.

    Attributes
    ----------
    auc : float or None
        The cross-validated AUC of a model that tries to tell new rows from old ones; 0.5 is chance.
        It is None if there are too few rows.
    interval : tuple of (float, float) or None
        The 95% confidence interval of `auc`.
    has_drifted : bool
        Whether the model tells them apart well enough to matter.
    columns : tuple
        The result for each column, those that differ most first. Each has `column`, `auc`,
        `has_drifted`, `new_categories`, `old_range`, `new_range` and `n_unseen`, which counts the
        new rows with a new category or a value outside the old range.
    n_new_rows : int
        The number of new rows.

    Examples
    --------
    >>> import foldwise as fw
    >>> X, y, X_new, _ = fw.datasets.noisy_sine()
    >>> fw.Study(X, y).audit(X_new + 10).drift.has_drifted
    True
    """

    auc: float | None
    interval: tuple[float, float] | None
    has_drifted: bool
    columns: tuple[ColumnDrift, ...]
    n_new_rows: int

    @property
    def sentence(self) -> str:
        """The result as one sentence."""
        if self.auc is None or self.interval is None:
            return (
                f"There are too few new rows ({self.n_new_rows:,}) to test for drift with a model."
            )
        can = "can" if self.interval[0] > 0.5 else "cannot"
        barely = " barely" * (can == "can" and not self.has_drifted)
        return (
            f"A model {can}{barely} tell the {self.n_new_rows:,} new rows from the old: AUC "
            f"{self.auc:.2f} (95% CI {self.interval[0]:.2f} to {self.interval[1]:.2f})."
        )


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Result):
    """The leaks and drift that could make cross-validation misleading, from `Study.audit`.

    Attributes
    ----------
    findings : list of Finding
        What was found. It is empty if no problem was found.
    drift : Drift or None
        How much the new rows differ. It is None if you gave no new rows.

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> X["bill"] = y + 100 * X["bmi"]
    >>> audit = fw.Study(X, y, allow=["bill"]).audit()
    >>> [(finding.kind, finding.column) for finding in audit.findings]
    [('near copy', 'bill')]
    """

    findings: list[Finding]
    drift: Drift | None = None

    @property
    def headline(self) -> str:
        if self.findings:
            return f"The audit has {count(len(self.findings), 'finding')}."
        return "The audit found no leak" + (" and no drift." if self.drift else ".")

    @property
    def remarks(self) -> list[str]:
        lines = [each.text for each in self.findings[:_MOST_PRINTED]]
        if len(self.findings) > _MOST_PRINTED:
            lines.append(message("There are {n:,} in all; {list_rows}.", n=len(self.findings)))
        if self.drift is None:
            return lines
        named = {each.column for each in self.findings if each.kind == "drift"}
        others = [each for each in self.drift.columns if each.column not in named]
        novel = [each.novelty for each in others if each.new_categories or each.is_far_outside]
        if len(novel) > _MOST_NOVELTIES:
            rest = count(len(novel) - _MOST_NOVELTIES, "more column")
            novel[_MOST_NOVELTIES:] = [f"There are new values in {rest}."]
        return [*lines, *[self.drift.sentence] * (None not in named), *novel]

    @property
    def plot_height(self) -> float:
        from foldwise.plots import forest

        return forest.forest_height(len(self._plotted()[0]))

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to plain values that can be written as JSON.

        Returns
        -------
        dict
            The result's values by name. A number that is infinite or unknown is None.

        Examples
        --------
        >>> import foldwise as fw
        >>> X, y, _, _ = fw.datasets.noisy_sine()
        >>> fw.Study(X, y).audit().to_dict()
        {'findings': [], 'drift': None}
        """
        return {"findings": findings_as_dicts(self.findings), "drift": plain(self.drift)}

    def to_frame(self) -> pd.DataFrame:
        """Get one row per finding.

        Returns
        -------
        DataFrame
            The columns are `kind`, `column`, `evidence`, `remedy`, `strength` and `is_allowed`.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> X["bill"] = y + 100 * X["bmi"]
        >>> audit = fw.Study(X, y, allow=["bill"]).audit()
        >>> audit.to_frame()[["kind", "column", "is_allowed"]]
                kind column  is_allowed
        0  near copy   bill        True
        """
        columns = ["kind", "column", "evidence", "remedy", "strength", "is_allowed"]
        return pd.DataFrame(findings_as_dicts(self.findings), columns=columns)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Plot how well each column tells new rows from old or, without new rows, the findings.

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
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> X["bill"] = y + 100 * X["bmi"]
        >>> audit = fw.Study(X, y, allow=["bill"]).audit()
        >>> audit.plot().figure.savefig("audit.png")
        """
        from foldwise.plots import canvas, estimates, forest

        names, rows, is_found = self._plotted()
        ax = canvas.axes_for(ax, self.plot_height)
        marks = [forest.FOUND if each else forest.NOT_FOUND for each in is_found]
        x_name = "AUC for telling new rows from old" if self.drift else "strength, from 0 to 1"
        values = estimates.Estimates.of(*np.transpose(rows))
        forest.forest(
            ax,
            names,
            values,
            marks,
            title=self.headline,
            x_name=x_name,
            from_zero=False,
            shows_all=True,
        )
        chance = 0.5 if self.drift else 0.0
        ax.axvline(chance, color=canvas.INK, linewidth=0.9)
        ax.set_xlim(min(values.extent(chance)[0], chance) - 0.03, 1.02)
        return ax

    def _plotted(self) -> tuple[list[str], list[tuple[float, float, float]], list[bool]]:
        """Each row's name, its value with any interval, and whether it is a finding."""
        if (drift := self.drift) is None:
            rows = [(f"{e.name}: {e.kind}", e.strength, True) for e in self.findings]
        else:
            rows = [(str(e.column), e.auc, e.has_drifted) for e in drift.columns]
        rows = rows[:_MOST_PLOTTED] or [("nothing found", np.nan, False)]
        names, values, is_found = map(list, zip(*rows, strict=True))
        points = [(each, np.nan, np.nan) for each in values]
        if drift is None or drift.auc is None or drift.interval is None:
            return names, points, is_found
        together = drift.auc, *drift.interval
        return ["all columns", *names], [together, *points], [drift.has_drifted, *is_found]


def findings_as_dicts(
    findings: Sequence[Finding], terms: Mapping[str, str] = PYTHON_TERMS
) -> list[dict[str, Any]]:
    return [fields_of(e, "expression") | {"remedy": str(reword(e.remedy, terms))} for e in findings]


def caution_about(findings: Sequence[Finding]) -> list[str]:
    """One line for a result whose scores these findings put in doubt."""
    open_findings = [each for each in findings if not each.is_allowed and each.kind != "drift"]
    if not open_findings:
        return []
    template = "These scores may mislead. {evidence} See {audit}."
    return [message(template, evidence=open_findings[0].evidence)]

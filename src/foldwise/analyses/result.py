"""What every result can do: print in a terminal, show in a notebook, turn into JSON."""

import dataclasses
import html
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from foldwise.analyses.section import Card
from foldwise.data.messages import PYTHON_TERMS, message, reword

_MOST_FAILURES_PRINTED = 3


class Result(ABC):
    """A result has one wording, which the terminal, notebooks and the report all show."""

    @property
    @abstractmethod
    def headline(self) -> str:
        """The answer, in one line."""

    @property
    @abstractmethod
    def remarks(self) -> list[str]:
        """What a reader should know besides, a sentence or two each."""

    @property
    def main_remarks(self) -> list[str]:
        """The remarks that the report shows beside the plot."""
        return self.remarks

    @property
    def title(self) -> str:
        """A short heading, for its plot and its card in the report."""
        return self.headline

    @property
    def details(self) -> list[str]:
        """Sentences on the method, which only the report shows."""
        return []

    @property
    def summary(self) -> pd.DataFrame | None:
        """A short table of text, where one helps."""
        return None

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON; an infinite or unknown number is None."""

    @abstractmethod
    def plot(self, ax: Any = None) -> Any:
        """Draw on these Axes, or on a new figure, and return the Axes."""

    @property
    def plot_height(self) -> float | None:
        """The inches that a plot of rows needs. None for a plot that suits any height."""
        return None

    def to_text(self, terms: Mapping[str, str] = PYTHON_TERMS) -> str:
        """Get the text that `print` shows.

        Parameters
        ----------
        terms : mapping of str to str, optional
            The wording of the advice in the text. The default is for Python, and the command line
            passes its own.

        Returns
        -------
        str
            The headline, any table, and the remarks.

        Examples
        --------
        >>> import foldwise as fw
        >>> X, y, _, _ = fw.datasets.noisy_sine()
        >>> fw.Study(X, y).audit().to_text()
        'The audit found no leak.'
        """
        table = [] if (summary := self.summary) is None else _aligned(summary)
        return "\n  ".join([self.headline, *table, *(reword(each, terms) for each in self.remarks)])

    def card(self, plot_description: str) -> Card:
        """The result as the report shows it."""
        return Card(
            title=self.title,
            plot=self.plot,
            plot_description=plot_description,
            plot_height=self.plot_height,
            paragraphs=[*[self.headline] * (self.headline != self.title), *self.main_remarks],
            details=self.details,
            numbers=self.summary,
        )

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        summary = self.summary
        table = "" if summary is None else summary.to_html(index=False, border=0, escape=True)
        table = re.sub("<(t[dh])>", r'<\1 style="text-align: left; padding: 0.2em 0.7em">', table)
        remarks = "".join(f"<div>{html.escape(remark)}</div>" for remark in self.remarks)
        # The classes keep MathJax from reading a `$` in a name as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><strong>{html.escape(self.headline)}</strong></p>{table}{remarks}</div>"
        )


def failure_remarks(failed: Mapping[str, str], what: str) -> list[str]:
    """The first few failures, and the number of all."""
    lines: list[str] = [message("{name} {why}", name=name, why=why) for name, why in failed.items()]
    if len(lines) > _MOST_FAILURES_PRINTED:
        rest = message("{n:,} {what} failed; {list_failures}.", n=len(lines), what=what)
        lines[_MOST_FAILURES_PRINTED:] = [rest]
    return lines


def _aligned(table: pd.DataFrame) -> list[str]:
    lines = [list(map(str, table.columns)), *table.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]


def fields_of(instance: Any, *leave_out: str) -> dict[str, Any]:
    """A dataclass's public fields, as plain values."""
    names = (field.name for field in dataclasses.fields(instance))
    kept = (name for name in names if name not in leave_out and not name.startswith("_"))
    return {name: plain(getattr(instance, name)) for name in kept}


def plain(value: Any) -> Any:
    """The value in types that strict JSON has."""
    if isinstance(value, Result):
        return value.to_dict()
    if dataclasses.is_dataclass(value):
        return fields_of(value)
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(name): plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, int | None) else str(value)

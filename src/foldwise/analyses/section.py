"""What an analysis gives to the report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from foldwise.engine.session import Session


@dataclass(frozen=True)
class Subject:
    """What a report is about."""

    session: Session
    baseline: str
    challengers: Sequence[str]
    """The other rows of the leaderboard, best first."""
    choice: str
    scorings: Sequence[Any] = (None,)
    """The metrics to show. The first one decides, and None is the study's own."""

    @property
    def scoring(self) -> Any:
        return self.scorings[0]


@dataclass(frozen=True, kw_only=True)
class Card:
    """A plot with its words."""

    title: str
    plot: Callable[[Any], object]
    """Draws on the Axes that it is given."""
    plot_description: str
    plot_height: float | None = None
    """In inches; None for a plot that suits any height."""
    paragraphs: Sequence[str] = ()
    details: Sequence[str] = ()
    """Sentences that the reader can unfold."""
    is_collapsed: bool = False
    """Whether only the title shows until the reader unfolds it."""
    caution: str | None = None
    numbers: pd.DataFrame | None = None
    """A table of text that the reader can unfold."""
    failures: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Section:
    anchor: str
    menu: str
    title: str
    introduction: str
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Tables of text above the cards, by their headings."""
    cards: Sequence[Card] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why each thing that the section cannot show is missing, by its name."""
    left_out_title: str = "Not shown"

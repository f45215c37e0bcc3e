"""Gather the sections, fill the template, and write the file."""

import base64
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from foldwise.analyses import compare, diagnostics, outliers
from foldwise.analyses.holdout import looks
from foldwise.analyses.leaderboard import compute as leaderboard
from foldwise.analyses.numbers import percent
from foldwise.analyses.overview import describe_models, describe_setup, versions_used
from foldwise.analyses.search import compute as searches
from foldwise.analyses.section import Card, Section, Subject
from foldwise.analyses.sweep import compute as sweeps
from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import reword
from foldwise.data.text import count
from foldwise.data.writing import write_file
from foldwise.engine.arguments import read_scorings
from foldwise.engine.session import Session
from foldwise.plots.export import svg_of
from foldwise.report.answer import Conclusion
from foldwise.report.terms import PLAIN_TERMS
from foldwise.report.threshold import about_threshold

SECTIONS: tuple[Callable[[Subject], Section | None], ...] = (
    leaderboard.report_section,
    diagnostics.report_section,
    looks.report_section,
    searches.report_section,
    sweeps.report_section,
    outliers.report_section,
    compare.report_section,
)

_USUAL_METRICS = {
    "values": ("r2", "mae", "rmse"),
    "two classes": ("log_loss", "auc", "accuracy", "f1"),
    "more classes": ("log_loss", "accuracy", "f1_macro"),
}

# In inches. One width serves a phone and half of a wide page, with legible text on both.
_WIDTH, _HEIGHT = 4.3, 3.2


def write_report(session: Session, path: Path, scoring: Any = None) -> Path:
    own = session.store.path
    with suppress(OSError):  # A path that is not there yet is not the study's.
        if own is not None and path.samefile(own):
            raise FoldwiseError(
                f"{path} is the study's own file, which the report would overwrite. Give another "
                "name, such as report.html."
            )
    write_file(path, _render(session, _scorings(session, scoring)).encode(errors="replace"))
    return path


def _scorings(session: Session, scoring: Any) -> list[Any]:
    """The user's list, or else one metric and those of the usual ones that suit the folds."""
    scorings = read_scorings(scoring)
    if isinstance(scoring, list | tuple):
        return scorings
    classes = session.setup.rows.classes
    task = "values" if classes is None else "two classes" if len(classes) == 2 else "more classes"
    for name in _USUAL_METRICS[task]:
        with suppress(FoldwiseError):
            scorings.append(session.scoring.view(name).metric)
    return scorings


def _render(session: Session, scorings: list[Any]) -> str:
    board, own = leaderboard.leaderboard(session, scorings=scorings[:1]), session.store.path
    challengers = [each.name for each in board.standings if each.name != board.baseline]
    answer = Conclusion(
        board,
        own_baseline=str(session.registry().baseline_name),
        holdout_rows=int(session.setup.holdout.sum()),
        looks=looks.looks_with_status(session),
    )
    about = about_threshold(session, answer.choice, board.baseline, scorings[0])
    answer = replace(answer, about=about)
    subject = Subject(session, board.baseline, challengers, answer.choice, scorings)
    return (
        _environment()
        .get_template("page.html")
        .render(
            title="foldwise report" + (f": {own.name}" if own else ""),
            answer=answer,
            sections=[section for make in SECTIONS if (section := make(subject))],
            setup=describe_setup(session),
            models=describe_models(session),
            versions=versions_used(session),
        )
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("foldwise.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(count=count, percent=percent, picture=_picture)
    environment.filters["plain"] = partial(reword, terms=PLAIN_TERMS)
    return environment


def _picture(card: Card) -> str:
    """The card's plot, as an address that holds the image itself."""
    svg = svg_of(card.plot, _WIDTH, card.plot_height or _HEIGHT)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"

"""Fill the page's template with results and their plots."""

import base64
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from foldwise.plots.export import svg_of
from foldwise.plots.forest import forest_height
from foldwise.report import answer
from foldwise.report.contents import Contents
from foldwise.results import Leaderboard, Look, Sweep
from foldwise.results.phrases import count, percent
from foldwise.results.standing import numbers_for

# In inches. One width serves a phone and half of a wide page, with legible text on both.
_WIDTH, _HEIGHT = 4.6, 3.1


def render(contents: Contents) -> str:
    environment = Environment(
        loader=PackageLoader("foldwise.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(count=count, percent=percent)
    environment.globals.update(picture=_picture, height_of=_height_of)
    board = contents.leaderboard
    return environment.get_template("page.html").render(
        vars(contents),
        headline=answer.headline(board),
        questions=answer.questions(contents),
        numbers=numbers_for(board.standings),
        board_remarks=_board_remarks(board),
    )


def _picture(plot: Callable[..., Any], height: float = _HEIGHT) -> str:
    """A plot as an address that holds the image itself."""
    svg = svg_of(plot, _WIDTH, height)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def _height_of(result: object) -> float:
    if isinstance(result, Leaderboard):
        return forest_height(len(result.standings)) - 0.3
    if isinstance(result, Sweep) and len(result.standings) == len(result.grid.axes[0].values):
        is_curve = result.grid.axes[0].is_ordered
        return _HEIGHT + 0.3 if is_curve else forest_height(len(result.standings))
    if isinstance(result, Look) and result.curves is None:
        return 1.7
    return _HEIGHT + 0.3 * isinstance(result, Sweep)


def _board_remarks(board: Leaderboard) -> list[str]:
    """The page has every row, and lists failures apart."""
    return [text for text in replace(board, failed={}).remarks if ".to_frame()" not in text]

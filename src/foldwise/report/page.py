"""Fill the page's template with results and their plots."""

import base64
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from foldwise.plots.export import svg_of
from foldwise.report import answer
from foldwise.report.contents import Contents
from foldwise.results import Leaderboard, Sweep
from foldwise.results.drawing import height_of
from foldwise.results.phrases import count, percent
from foldwise.results.result import Result
from foldwise.results.standing import numbers_for

# In inches. One width serves a phone and half of a wide page, with legible text on both.
_WIDTH, _HEIGHT = 4.3, 3.2


def render(contents: Contents) -> str:
    environment = Environment(
        loader=PackageLoader("foldwise.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(count=count, percent=percent)
    environment.globals.update(picture=_picture, remarks_of=_remarks_of)
    board = contents.leaderboard
    return environment.get_template("page.html").render(
        vars(contents),
        headline=answer.headline(contents),
        questions=answer.questions(contents),
        numbers=numbers_for(board.standings),
    )


def _picture(plot: Callable[..., Any], result: object = None) -> str:
    """A plot as an address that holds the image itself. The result sets its height."""
    svg = svg_of(plot, _WIDTH, height_of(result) or _HEIGHT)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def _remarks_of(result: Result) -> list[str]:
    """Less what the page shows in full elsewhere: failures, and the leaderboard's later rows."""
    if isinstance(result, Leaderboard | Sweep):
        result = replace(result, failed={})
    return [remark for remark in result.remarks if ".to_frame()" not in remark]

"""The flags that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)


def _together(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _column(flag: str, text: str, **settings: Any) -> Decorator:
    return click.option(flag, metavar="COLUMN", help=text, **settings)


def _separator(_context: click.Context, _flag: click.Parameter, text: str | None) -> str | None:
    return "\t" if text in ("tab", r"\t") else text


def models(text: str) -> Decorator:
    return click.option("--model", "specs", metavar="SPEC", multiple=True, help=text)


study = click.argument("path", metavar="STUDY", type=INPUT)
drop = _column(
    "--drop", "A column that models may not see. Repeat it, or list: a,b.", multiple=True
)
jobs = click.option("--jobs", type=int, default=-1, help="Cores to use.  [default: all]")
baseline = click.option("--baseline", metavar="NAME", help="Instead of the study's baseline.")
scoring = click.option(
    "--scoring", metavar="NAME", help="A metric, such as mae, auc, f1 or cost:fp=1,fn=5."
)
scorings = click.option(
    "--scoring",
    "scorings",
    metavar="NAME",
    multiple=True,
    help="A scikit-learn scorer. Repeat it to show several; the first decides.",
)
margin = click.option(
    "--margin", type=click.FloatRange(0), help="A difference in score too small to matter."
)
ignore = click.option(
    "--ignore",
    type=float,
    metavar="SHARE",
    help="Score without this share of the worst-predicted rows.",
)
require = click.option(
    "--require",
    type=click.Choice(["better", "not-worse"]),
    help="Exit 1 unless this holds against the baseline; not-worse needs --margin.",
)
data = click.option("--data", type=INPUT, help="The study's data file, if it has moved.")
refit = _together(models("A needed model from your own file, given again."), data, jobs)

roles = _together(
    drop,
    _column("--text", "A column of categories, whatever it looks like.", multiple=True),
    _column("--groups", "Rows with the same value stay on one side of each fold."),
    _column("--time", "Train on earlier rows and test on later ones."),
    _column("--weight", "Each row's weight in the fit and the score."),
    click.option("--skip-missing-target", is_flag=True, help="Leave out rows with no target."),
    click.option("--skip-duplicates", is_flag=True, help="Leave out copies of earlier rows."),
    _column("--allow", "Go on despite the audit's finding on it, or on duplicates.", multiple=True),
)

study_options = _together(
    scoring,
    click.option(
        "--task",
        type=click.Choice(["regression", "classification"]),
        help="Needed only if the target does not settle it.",
    ),
    click.option("--positive", metavar="LABEL", help="The positive class, of two."),
    click.option(
        "--holdout",
        type=click.FloatRange(0, 1, max_open=True),
        metavar="SHARE",
        help="Rows to set aside.  [default: 0.2 with --study, else 0]",
    ),
    click.option("--gap", metavar="SPAN", help="Time between training and test rows, such as 7D."),
    click.option(
        "--window", metavar="SPAN", help="Train on only so much of the past, such as 90D."
    ),
    click.option(
        "--new-rows",
        type=click.Choice(["later", "groups"]),
        help="With both --time and --groups: will new rows be later times, or new groups?",
    ),
    click.option("--folds", type=click.IntRange(2), metavar="N", help="Folds.  [default: 5]"),
    click.option(
        "--repeats",
        type=click.IntRange(1),
        metavar="N",
        help="Shuffles.  [default: 10; down to 3 on a large table with no --model]",
    ),
    click.option("--seed", type=click.IntRange(0), metavar="N", help="Random seed.  [default: 0]"),
)

dialect = _together(
    click.option(
        "--sep", metavar="CHAR", callback=_separator, help="Between cells, if not , ; | or tab."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option(
        "--thousands", type=click.Choice(",.' "), metavar="CHAR", help="The mark in 1,000,000."
    ),
    click.option("--encoding", metavar="NAME", help="Such as cp1252.  [default: utf-8]"),
    click.option(
        "--skip-rows", type=click.IntRange(0), metavar="N", help="Lines above the header."
    ),
    click.option(
        "--header/--no-header", default=None, help="Without one, columns are named 0, 1, 2..."
    ),
    click.option("--na", metavar="TEXT", multiple=True, help="A mark for a missing value."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook.  [default: the first]"),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
)

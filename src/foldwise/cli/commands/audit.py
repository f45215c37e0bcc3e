"""`foldwise audit`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import foldwise as fw
from foldwise.cli import flags
from foldwise.cli.console import Answer, command, data_of
from foldwise.cli.outputs import answer_with_plot, check_output, check_picture
from foldwise.data.errors import FoldwiseError

_SQLITE = b"SQLite format 3"


@command
@click.argument("file", type=flags.INPUT)
@click.argument("new", type=flags.INPUT, required=False)
@click.option("--target", metavar="COLUMN", help="The column to predict, if FILE is a table.")
@click.option("--plot", type=flags.OUTPUT, help="Save the plot as .png, .svg or .pdf.")
@flags.roles
@flags.study_options
@flags.data
@flags.jobs
@flags.dialect
def audit(
    file: Path, new: Path | None, plot: Path | None, data: Path | None, jobs: int, **settings: Any
) -> Answer:
    """Look for leaks in a table, and for drift between it and NEW rows.

    FILE is a table, with the flags of `foldwise run`, or a study. The targets of the holdout that
    `foldwise run --study` sets aside are never read.

    \b
    Examples:
      foldwise audit train.csv test.csv --target price
      foldwise audit houses.study new.csv --plot drift.png
    """
    from foldwise.cli.files.dataset import read_new_rows
    from foldwise.cli.loading import LoadedStudy, with_data_if_there
    from foldwise.cli.source import Source, check_study_output, source_of

    check_output(plot, file, new, data)
    check_picture(plot)
    with file.open("rb") as opened:
        is_study = opened.read(len(_SQLITE)) == _SQLITE
    if is_study == bool(settings["target"]):
        raise FoldwiseError("Give a table with --target, or a study without it.")
    if is_study:
        check_study_output(plot, fw.Study.open(file), file)
    if is_study and new is None:
        return _answer(with_data_if_there(file, data).audit(), plot)
    source = (
        source_of(fw.Study.open(file), file, data)
        if is_study
        else Source.from_flags(file, settings)
    )
    loaded, rows = LoadedStudy.resume(source, file if is_study else None, jobs), None
    if new is not None:
        dialect = source.dialect_for_new_rows(settings)
        rows, _ = read_new_rows(new, dialect, loaded.dataset, ())
    return _answer(loaded.study.audit(rows), plot)


def _answer(result: "fw.Audit", plot: Path | None) -> Answer:
    return replace(answer_with_plot(result, plot), data=data_of(result))

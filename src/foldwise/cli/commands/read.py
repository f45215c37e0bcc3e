"""The commands that need only a study's stored predictions."""

from pathlib import Path

import click

import foldwise as fw
from foldwise.cli import flags
from foldwise.cli.console import Answer, command
from foldwise.cli.gate import Gate


@command
@flags.study
@click.argument("challenger")
@click.argument("baseline", required=False)
@flags.require
@flags.margin
@flags.scoring
@flags.ignore
def compare(
    path: Path,
    challenger: str,
    baseline: str | None,
    require: str | None,
    margin: float | None,
    scoring: str | None,
    ignore: float | None,
) -> Answer:
    """Say whether one candidate is better than another.

    \b
    Examples:
      foldwise compare houses.study forest linear
      foldwise compare houses.study forest --require not-worse --margin 0.01
    """
    from foldwise.cli.names import full_name

    gate = Gate(require, margin)
    study = fw.Study.open(path)
    pair = full_name(study, challenger), baseline and full_name(study, baseline)
    comparison = study.compare(*pair, margin=margin, scoring=scoring, ignore=ignore)
    return Answer.of(study, comparison, gate.unmet({challenger: comparison}))


@command
@flags.study
@flags.baseline
@flags.margin
@flags.scorings
@flags.ignore
def leaderboard(
    path: Path,
    baseline: str | None,
    margin: float | None,
    scorings: tuple[str, ...],
    ignore: float | None,
) -> Answer:
    """Rank a study's candidates against its baseline.

    \b
    Example:
      foldwise leaderboard houses.study --scoring mae --scoring r2
    """
    from foldwise.cli.names import full_name

    study = fw.Study.open(path)
    baseline = baseline and full_name(study, baseline)
    return Answer.of(
        study, study.leaderboard(baseline, margin=margin, scoring=scorings or None, ignore=ignore)
    )


@command
@flags.study
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--fraction", type=float, metavar="SHARE", help="Take this share of the rows.")
@click.option("--threshold", type=float, help="Take the rows whose residual or loss is above this.")
@flags.data
def outliers(
    path: Path,
    names: tuple[str, ...],
    fraction: float | None,
    threshold: float | None,
    data: Path | None,
) -> Answer:
    """List the rows that candidates predict worst.

    With the study's data file at hand, it also says whether the features can tell those rows
    from the others.

    \b
    Example:
      foldwise outliers houses.study forest --fraction 0.02
    """
    from foldwise.cli.loading import with_data_if_there
    from foldwise.cli.names import full_name

    study = with_data_if_there(path, data)
    names = tuple(full_name(study, name) for name in names)
    return Answer.of(study, study.outliers(*names, fraction=fraction, threshold=threshold))


@command
@flags.study
@click.argument("file", type=flags.OUTPUT)
@flags.scorings
def report(path: Path, file: Path, scorings: tuple[str, ...]) -> Answer:
    """Write a study as one HTML page that works offline.

    \b
    Example:
      foldwise report houses.study houses.html
    """
    from foldwise.cli.source import check_study_output

    study = fw.Study.open(path)
    check_study_output(file, study, path)
    study.report(file, scoring=scorings[0] if len(scorings) == 1 else scorings or None)
    return Answer(f"Wrote {file}.", {"report": str(file)})

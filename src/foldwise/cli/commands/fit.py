"""The commands that fit models for a study, reading its data file again."""

from pathlib import Path
from typing import Any

import click

import foldwise as fw
from foldwise.cli import flags
from foldwise.cli.console import Answer, command, say
from foldwise.cli.gate import Gate
from foldwise.cli.outputs import answer_with_plot, check_not_a_model, check_picture
from foldwise.cli.values import assignments, parse_values
from foldwise.data.errors import FoldwiseError, unknown


@command
@flags.study
@click.argument("typed", metavar="[SPEC]...", nargs=-1)
@flags.models("The same as a SPEC argument.")
@flags.drop
@flags.data
@flags.jobs
def add(
    path: Path,
    typed: tuple[str, ...],
    specs: tuple[str, ...],
    drop: tuple[str, ...],
    data: Path | None,
    jobs: int,
) -> Answer:
    """Fit more models on a study's folds.

    For SPEC, see `foldwise run --help`. Columns that `run` dropped stay dropped.

    \b
    Examples:
      foldwise add houses.study deep=booster:max_depth=6 mine=models.py:candidate
      foldwise add houses.study no_age=forest --drop age
    """
    from foldwise.cli.files.dataset import find_columns
    from foldwise.cli.loading import LoadedStudy
    from foldwise.cli.source import source_of
    from foldwise.cli.specs import parse_specs
    from foldwise.cli.standings import standings

    models = parse_specs([*typed, *specs])
    if not models:
        raise FoldwiseError("Name a model to add, such as forest or deep=booster:max_depth=6.")
    loaded = LoadedStudy.resume(source_of(fw.Study.open(path), path, data), path, jobs)
    dropped = find_columns(drop, loaded.dataset.columns)
    columns = [name for name in loaded.dataset.features if name not in dropped]
    if not columns:
        raise FoldwiseError("--drop leaves no column to predict from.")
    failed = loaded.add(models, columns)
    return standings(loaded.study, [spec.name for spec in models], failed, Gate(None, None))


@command
@flags.study
@click.argument("name")
@click.argument("ranges", metavar="[PARAMETER=VALUES]...", nargs=-1)
@click.option("--keep", metavar="NAME", help="Keep the average over the plateau as a candidate.")
@click.option(
    "--keep-values",
    type=click.Choice(["plateau", "best", "all"]),
    help="What --keep averages.  [default: plateau]",
)
@click.option("--race", is_flag=True, help="Stop fitting the values that are clearly out.")
@click.option("--plot", type=flags.OUTPUT, help="Save the curve as .png, .svg or .pdf.")
@flags.scoring
@flags.ignore
@flags.refit
def sweep(
    path: Path,
    name: str,
    ranges: tuple[str, ...],
    keep: str | None,
    keep_values: str | None,
    race: bool,
    plot: Path | None,
    scoring: str | None,
    ignore: float | None,
    **refit: Any,
) -> Answer:
    """Vary one or two parameters of a candidate.

    VALUES is a list (2,4,None), a range with both ends (30..150, or 0.1..1:0.1 with a step) or
    a log range (0.01..100.0:log9 has 9 values). With no parameter, NAME is the label of a stored
    sweep, which is shown again.

    \b
    Examples:
      foldwise sweep houses.study booster max_iter=20..200 --keep tuned
      foldwise sweep houses.study linear alpha=0.01..1000:log11 --plot alpha.png
    """
    from foldwise.cli.loading import reopen
    from foldwise.cli.names import full_name, parameter_path, shortened
    from foldwise.cli.source import check_study_output

    values = {parameter: parse_values(text) for parameter, text in assignments(ranges).items()}
    study = fw.Study.open(path)
    name = full_name(study, name)
    check_study_output(plot, study, path, refit["data"])
    check_picture(plot)
    check_not_a_model(study, keep)
    if values:
        loaded = reopen(study, path, [name], **refit)
        study, (model, _) = loaded.study, loaded.recipes[0]
        paths = {parameter_path(model, key, each[0]): each for key, each in values.items()}
        result = study.sweep(name, paths, scoring=scoring, ignore=ignore, race=race)
    elif scoring or ignore is not None or race:
        raise FoldwiseError("--scoring, --ignore and --race need the sweep's PARAMETER=VALUES.")
    elif name in study.sweeps:
        result = study.sweeps[name]
    else:
        hint = "To make one, give values, as in max_depth=2..8."
        raise FoldwiseError(f"{unknown('stored sweep', name, study.sweeps)} {hint}")
    if keep:
        study.keep(keep, result, values=keep_values)
        say(f"Kept as {keep!r}.")
    return answer_with_plot(shortened(study, result), plot)


@command
@flags.study
@click.argument("name")
@flags.baseline
@flags.scoring
@flags.refit
def look(path: Path, name: str, baseline: str | None, scoring: str | None, **refit: Any) -> Answer:
    """Score a candidate on the holdout. Each look is counted permanently.

    \b
    Example:
      foldwise look houses.study tuned
    """
    from foldwise.cli.loading import reopen
    from foldwise.cli.names import full_name

    stored = fw.Study.open(path)
    name, baseline = full_name(stored, name), baseline and full_name(stored, baseline)
    study = reopen(stored, path, [name, baseline or stored.baseline or name], **refit).study
    result = study.holdout.look(name, baseline, scoring=scoring)
    say("To get this look into the report, write it again with `foldwise report STUDY FILE`.")
    return Answer.of(study, result)

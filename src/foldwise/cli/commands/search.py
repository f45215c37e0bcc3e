"""`foldwise search` and `foldwise blend`."""

from pathlib import Path
from typing import Any

import click

import foldwise as fw
from foldwise.cli import flags
from foldwise.cli.console import Answer, command, say
from foldwise.cli.gate import Gate
from foldwise.cli.outputs import answer_with_plot, check_not_a_model, check_picture
from foldwise.cli.values import assignments, parse_space, parse_value, split_list
from foldwise.data.errors import FoldwiseError


@command
@flags.study
@click.argument("name")
@click.argument("ranges", metavar="[PARAMETER=VALUES]...", nargs=-1)
@click.option(
    "--n-iter", type=int, metavar="N", help="Fits per fold.  [default: up to 32, or a grid]"
)
@click.option("--time-budget", type=float, metavar="SECONDS", help="Search for this long.")
@click.option("--keep", metavar="NAME", help="Keep a learned blend of the trials as a candidate.")
@click.option(
    "--keep-values",
    type=click.Choice(["blend", "best"]),
    default="blend",
    help="With best, --keep takes the best trial alone.",
)
@click.option("--plot", type=flags.OUTPUT, help="Save the scores as .png, .svg or .pdf.")
@flags.scoring
@flags.ignore
@flags.refit
def search(
    path: Path,
    name: str,
    ranges: tuple[str, ...],
    keep: str | None,
    keep_values: str,
    plot: Path | None,
    specs: tuple[str, ...],
    data: Path | None,
    jobs: int,
    **options: Any,
) -> Answer:
    """Search any number of a candidate's parameters.

    With no parameter, it searches the model's built-in space. VALUES is as for `foldwise sweep`,
    or a range without a step to draw from: 0.5..1.0 evenly, and 0.01..100:log on a log scale.
    If NAME is the label of a stored search, that is shown again.

    \b
    Examples:
      foldwise search houses.study booster --time-budget 30 --keep tuned
      foldwise search houses.study forest max_features=0.1..1.0 min_samples_leaf=1,3,9
    """
    from foldwise.cli.loading import reopen
    from foldwise.cli.names import full_name, parameter_path, shortened
    from foldwise.cli.source import check_study_output

    values = {parameter: parse_space(text) for parameter, text in assignments(ranges).items()}
    study = fw.Study.open(path)
    name = full_name(study, name)
    check_study_output(plot, study, path, data)
    check_picture(plot)
    check_not_a_model(study, keep)
    if keep_values != "blend" and not keep:
        raise FoldwiseError("--keep-values needs --keep NAME.")
    if name in study.searches and name not in study.names:
        if values or any(option is not None for option in options.values()):
            raise FoldwiseError(f"{name!r} is a search. To make a new one, name a candidate.")
        result = study.searches[name]
    else:
        loaded = reopen(study, path, [name], specs, data, jobs)
        study, (model, _) = loaded.study, loaded.recipes[0]
        space = {parameter_path(model, key, _example(each)): each for key, each in values.items()}
        result = study.search(name, space or loaded.own_space(name), **options)
    if keep:
        study.keep(keep, result, values=keep_values)
        say(f"Kept as {keep!r}: {_members(study, keep)}.")
    return answer_with_plot(shortened(study, result), plot)


@command
@flags.study
@click.argument("name")
@click.argument("members", metavar="[MEMBER]...", nargs=-1)
@click.option(
    "--weights",
    default="learned",
    show_default=True,
    help="learned, equal, or a number for each MEMBER, as in 2,1.",
)
def blend(path: Path, name: str, members: tuple[str, ...], weights: str) -> Answer:
    """Make a candidate that averages others. It takes no fit.

    With no MEMBER, it chooses among all candidates and trials.

    \b
    Examples:
      foldwise blend houses.study mix
      foldwise blend houses.study pair forest linear --weights 2,1
    """
    from foldwise.cli.names import full_name
    from foldwise.cli.standings import standings

    study = fw.Study.open(path)
    check_not_a_model(study, name)
    if weights != "learned" and not members:
        raise FoldwiseError(f"--weights {weights} needs the members: name them after {name!r}.")
    numbers = list(map(parse_value, split_list(weights)))
    chosen = {"learned": "learned", "equal": None}.get(weights, numbers)
    study.blend(name, [full_name(study, each) for each in members] or None, chosen)
    say(f"Kept as {name!r}: {_members(study, name)}.")
    answer = standings(study, [name], {}, Gate(None, None))
    return Answer(answer.text, {"weights": study.weights(name)} | answer.data)


def _example(values: Any) -> Any:
    return values[0] if isinstance(values, list) else values.median()


def _members(study: "fw.Study", name: str) -> str:
    from foldwise.cli.names import shortened
    from foldwise.data.text import weights_text

    weights = study.weights(name)
    return "one model" if list(weights) == [name] else weights_text(shortened(study, weights))

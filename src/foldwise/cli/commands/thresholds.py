"""`foldwise thresholds`."""

from pathlib import Path

import click

import foldwise as fw
from foldwise.cli import flags
from foldwise.cli.console import Answer, command, say
from foldwise.cli.outputs import answer_with_plot, check_not_a_model, check_picture
from foldwise.data.errors import FoldwiseError

_COST = click.FloatRange(0, min_open=True)


@command
@flags.study
@click.argument("name")
@click.option("--fp-cost", type=_COST, metavar="COST", help="What a false positive costs.")
@click.option("--fn-cost", type=_COST, metavar="COST", help="What a false negative costs.")
@flags.scoring
@click.option("--keep", metavar="NAME", help="Keep the best threshold as a candidate.")
@click.option("--keep-value", type=float, metavar="NUMBER", help="Keep this threshold instead.")
@click.option("--plot", type=flags.OUTPUT, help="Save the curve as .png, .svg or .pdf.")
def thresholds(
    path: Path,
    name: str,
    fp_cost: float | None,
    fn_cost: float | None,
    scoring: str | None,
    keep: str | None,
    keep_value: float | None,
    plot: Path | None,
) -> Answer:
    """Choose the probability from which a row counts as positive. It takes no fit.

    Give the costs of the two kinds of error, or a metric of the predicted classes such as f1.

    \b
    Example:
      foldwise thresholds churn.study booster --fp-cost 1 --fn-cost 8 --keep tuned
    """
    from foldwise.cli.names import full_name, shortened
    from foldwise.cli.source import check_study_output
    from foldwise.metrics.costs import cost_name

    if (fp_cost is None) != (fn_cost is None) or (fp_cost and scoring):
        raise FoldwiseError("Give either both --fp-cost and --fn-cost, or --scoring.")
    if keep_value is not None and not keep:
        raise FoldwiseError("--keep-value needs --keep NAME.")
    study = fw.Study.open(path)
    check_study_output(plot, study, path)
    check_picture(plot)
    check_not_a_model(study, keep)
    scoring = cost_name(fp_cost, fn_cost) if fp_cost and fn_cost else scoring
    result = study.thresholds(full_name(study, name), scoring=scoring)
    if keep:
        study.keep(keep, result, values=keep_value)
        asked = scoring or result.metric
        hint = f" To judge it by this metric, add --scoring {asked} to compare, look or report."
        say(f"Kept as {keep!r}." + hint * (result.metric != study.scoring))
    return answer_with_plot(shortened(study, result), plot)

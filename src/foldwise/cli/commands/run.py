"""`foldwise run`: from a file to a verdict."""

from pathlib import Path
from time import monotonic
from typing import Any

import click

from foldwise.cli import flags
from foldwise.cli.console import Answer, command, findings_of, say
from foldwise.cli.gate import Gate
from foldwise.cli.outputs import check_output
from foldwise.data.errors import FoldwiseError

_ROWS_TIMES_REPEATS, _FEWEST_REPEATS, _MOST_REPEATS = 12_000, 3, 10


@command
@click.argument("file", type=flags.INPUT)
@flags.models("A model to try; repeat it. The first is the baseline.")
@click.option("--study", "path", type=flags.OUTPUT, help="Keep the results in this study.")
@click.option("--report", type=flags.OUTPUT, help="Write an HTML report.")
@click.option(
    "--tune",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Search the models for this long, and blend the trials.",
)
@click.option("--target", metavar="COLUMN", required=True, help="The column to predict.")
@flags.roles
@flags.study_options
@flags.require
@flags.margin
@flags.jobs
@flags.dialect
def run(
    file: Path,
    specs: tuple[str, ...],
    path: Path | None,
    report: Path | None,
    tune: float | None,
    require: str | None,
    margin: float | None,
    jobs: int,
    **settings: Any,
) -> Answer:
    """Fit models to a table, and say which is better.

    FILE is CSV, TSV, Excel or Parquet.

    With no --model, it tries linear, forest, booster, splines, kernel and constant, and a learned
    blend of them. The other stock models are ridge, lasso, logistic, knn, svm, tree, extra_trees,
    xgboost, lightgbm and catboost. A SPEC is a stock name with any parameters (trim=0.02 trains
    it without outliers), or a variable in your own file; NAME= may stand in front.

    \b
    Examples:
      foldwise run houses.csv --target price --drop id --study houses.study --report houses.html
      foldwise run houses.csv --target price --tune 60 --study houses.study
      foldwise run houses.csv --target price --model ridge --model deep=booster:max_depth=6
      foldwise run houses.csv --target price --model m.py:old --model m.py:new --require better
    """
    from foldwise.analyses.overview import describe_setup
    from foldwise.cli.describe import column_uses, describe, notice_suspect_columns
    from foldwise.cli.loading import LoadedStudy
    from foldwise.cli.source import Source
    from foldwise.cli.specs import parse_specs
    from foldwise.cli.standings import standings
    from foldwise.cli.stock import DEFAULT_SET
    from foldwise.cli.tuning import blend_everything, tune_models
    from foldwise.study import session_of

    start = monotonic()
    gate = Gate(require, margin)
    if require and len(specs) < 2:
        raise FoldwiseError("--require needs a --model for the baseline and one for a challenger.")
    models = parse_specs(specs or DEFAULT_SET)
    inputs = [file, *(spec.file for spec in models)]
    check_output(path, *inputs)
    check_output(report, path, *inputs)
    if path is None and settings["holdout"] is None:
        settings["holdout"] = 0

    dataset = Source.from_flags(file, settings).read()
    if settings["repeats"] is None:
        settings["repeats"] = _usual_repeats(path, len(dataset.values), bool(tune), not specs)
    source = Source.from_flags(file, settings)
    say(describe(dataset))
    notice_suspect_columns(dataset)
    study = source.study(dataset, path, jobs, stops=True)
    say("\n  ".join(describe_setup(session_of(study))[:2]))  # The study prints any folds' times.
    if path:
        source.remember(study, path)
    loaded = LoadedStudy(source, dataset, study)
    failed = loaded.add(models, dataset.features)

    baseline, *challengers = (spec.name for spec in models)
    if baseline in failed:
        study.baseline = next(name for name in challengers if name not in failed)
        say(f"Note: The baseline {baseline!r} failed, so {study.baseline!r} stands in for it.")
    else:
        study.baseline = baseline
    if tune:
        given = [spec for spec in models if spec.name not in failed] if specs else None
        tune_models(loaded, given, tune, spent=monotonic() - start)
    is_open_search = bool(tune or not specs)
    blends = blend_everything(study) if is_open_search else []
    answer = standings(study, challengers, failed, gate, blends, ends_with_choice=is_open_search)
    if report:
        study.report(report)
        say(f"Wrote {report}.")
    say(_next_steps(path, has_holdout=bool(study.holdout.mask.any())))
    taken = {"task": study.task, "scoring": study.scoring, "columns": column_uses(dataset)}
    return Answer(answer.text, {"findings": findings_of(study)} | taken | answer.data, answer.unmet)


def _next_steps(path: Path | None, has_holdout: bool) -> str:
    if path is None:
        return "Nothing was stored. To predict new rows afterwards, run this with --study FILE."
    check = "check the choice with `foldwise look STUDY best`, and " * has_holdout
    return f"Next, {check}predict with `foldwise predict STUDY best NEW`. STUDY is {path}."


def _usual_repeats(
    path: Path | None, n_rows: int, tunes: bool, tries_all_stock: bool
) -> int | None:
    """A stored study keeps its own. None leaves the choice to the library."""
    from foldwise.store import stored_setup

    if path is not None and path.exists() and (stored := stored_setup(path)):
        return stored.folds.repeats
    if tunes:  # More settings help the final model more than repeats do.
        return 1
    # Repeats only average out the shuffles, whose noise is small on thousands of rows.
    enough = min(max(round(_ROWS_TIMES_REPEATS / n_rows), _FEWEST_REPEATS), _MOST_REPEATS)
    return enough if tries_all_stock else None

"""`foldwise predict`: a file of rows in, a submission file out."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import foldwise as fw
from foldwise.cli import flags
from foldwise.cli.console import Answer, command
from foldwise.data.errors import FoldwiseError, listing, notice
from foldwise.data.writing import write_file

if TYPE_CHECKING:
    from foldwise.cli.loading import LoadedStudy


@command
@flags.study
@click.argument("name")
@click.argument("file", type=flags.INPUT)
@click.option("--out", type=flags.OUTPUT, help="The CSV file to write.  [default: standard output]")
@click.option(
    "--id",
    "ids",
    metavar="COLUMN",
    multiple=True,
    help="Columns to copy, such as date,hour.  [default: one that looks like a row id]",
)
@click.option("--proba", is_flag=True, help="Give each class's probability instead of a class.")
@flags.refit
@flags.dialect
def predict(
    path: Path,
    name: str,
    file: Path,
    out: Path | None,
    ids: tuple[str, ...],
    proba: bool,
    specs: tuple[str, ...],
    data: Path | None,
    jobs: int,
    **settings: Any,
) -> Answer:
    """Predict the rows of a new file.

    The candidate is trained on all rows, holdout included. FILE is read as the training file was,
    apart from --sep, --skip-rows and --sheet.

    \b
    Example:
      foldwise predict houses.study tuned new.csv --id id --out submission.csv
    """
    from foldwise.cli.files.dataset import read_new_rows
    from foldwise.cli.files.writing import to_csv
    from foldwise.cli.loading import reopen
    from foldwise.cli.names import full_name
    from foldwise.cli.source import check_study_output
    from foldwise.cli.specs import parse_specs

    stored = fw.Study.open(path)
    check_study_output(out, stored, path, file, data, *(spec.file for spec in parse_specs(specs)))
    if proba and stored.classes is None:
        raise FoldwiseError("--proba is for classes, and this study predicts numbers.")
    name = full_name(stored, name)
    loaded = reopen(stored, path, [name], specs, data, jobs)
    dialect = loaded.source.dialect_for_new_rows(settings)
    needed = list(dict.fromkeys(column for _, columns in loaded.recipes for column in columns))
    rows, table = read_new_rows(file, dialect, replace(loaded.dataset, features=needed), ids)
    _notice_drift(loaded.dataset.values[needed], rows)
    for heading, values in _predictions(loaded, name, rows, proba).items():
        if heading in table:
            raise FoldwiseError(f"--id {heading!r} is also the name of the predictions.")
        table = table.assign(**{heading: values})

    about = {"rows": len(table), "columns": list(table.columns)}
    if out is None:
        records = table.astype(object).where(table.notna(), None).to_dict("records")
        return Answer(
            to_csv(table).removesuffix("\n"), about | {"predictions": records}, is_csv=True
        )
    write_file(out, to_csv(table).encode())
    return Answer(f"Wrote {len(table):,} predictions to {out}.", about | {"file": str(out)})


def _notice_drift(old: Any, new: Any) -> None:
    from foldwise.analyses.audit.compute import drift_by_column

    columns = drift_by_column(old, new)
    if drifted := [each.column for each in columns if each.has_drifted or each.is_far_outside]:
        notice(
            f"The new rows are unlike the training rows in {listing(drifted, 5)}, "
            "so the predictions may be worse than the scores suggest. For the details, run "
            "`foldwise audit STUDY FILE`."
        )


def _predictions(loaded: "LoadedStudy", name: str, rows: Any, proba: bool) -> dict[str, Any]:
    """The output's columns, by heading."""
    target = loaded.dataset.roles["target"]
    model = loaded.study.fit(name)
    if proba and not hasattr(model, "predict_proba"):
        raise FoldwiseError(f"{name!r} gives no probabilities. Leave out --proba.")
    try:
        if not proba:
            return {target: model.predict(rows)}
        columns = zip(model.classes_, model.predict_proba(rows).T, strict=True)
    except Exception as error:  # A user's model may raise anything.
        raise FoldwiseError(
            f"{name!r} cannot predict these rows: {type(error).__name__}: {error}"
        ) from error
    return {f"{target}_{label}": values for label, values in columns}

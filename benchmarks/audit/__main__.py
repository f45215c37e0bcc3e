"""Run one part of the benchmark: python -m benchmarks.audit --help."""

import os
import warnings

import click
import pandas as pd

from benchmarks.audit.planted import report_planted
from benchmarks.audit.sound import report_drift, report_sound
from benchmarks.audit.tables import NAMES
from benchmarks.audit.timing import report_timing

_PARTS = {
    "planted": (report_planted, 12),
    "sound": (report_sound, 3),
    "drift": (report_drift, 15),
    "timing": (report_timing, 3),
}


@click.command()
@click.argument("part", type=click.Choice(list(_PARTS)))
@click.option("--set", "half", type=click.Choice(list(NAMES)), default="report", show_default=True)
@click.option("--draws", type=click.IntRange(1), help="The number of samples of each case.")
def main(part, half, draws):
    """Measure the audit. FOLDWISE_DATA names the tables' folder."""
    if "FOLDWISE_DATA" not in os.environ:
        raise click.UsageError("Set FOLDWISE_DATA to the folder that holds the public tables.")
    warnings.simplefilter("ignore")
    report, usual = _PARTS[part]
    with pd.option_context("display.max_colwidth", None):
        for table in report(half, draws or usual):
            click.echo(table.round(3).to_string() + "\n")


if __name__ == "__main__":
    main()

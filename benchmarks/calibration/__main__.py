"""Run one part of the benchmark: python -m benchmarks.calibration --help."""

import os

import click
from threadpoolctl import threadpool_limits

from benchmarks.calibration import rows, tuned
from benchmarks.calibration.crowds import report_crowds
from benchmarks.calibration.decisions import report_decisions, report_winners
from benchmarks.calibration.intervals import report_intervals, report_masks
from benchmarks.calibration.looks import report_looks
from benchmarks.calibration.problems import SETS
from benchmarks.calibration.seeds import report_seeds
from benchmarks.calibration.thresholds import report_thresholds

# part: its report, and for each set the problems that it runs on, if not all
_ON_PROBLEMS = {
    "intervals": (report_intervals, {}),
    "masks": (report_masks, {}),
    "decisions": (report_decisions, {}),
    "winners": (report_winners, tuned.PROBLEMS),
    "rows": (rows.report_rows, rows.PROBLEMS),
}
_SIMULATED = {
    "crowds": (report_crowds, 100),
    "looks": (report_looks, 400),
    "seeds": (report_seeds, 60),
}


@click.command()
@click.argument(
    "part", type=click.Choice([*_ON_PROBLEMS, *_SIMULATED, "thresholds"]), default="intervals"
)
@click.option("--set", "chosen", type=click.Choice(list(SETS)), default="report", show_default=True)
@click.option("--problem", "names", multiple=True, help="Only these problems of the set.")
@click.option("--draws", type=click.IntRange(2), help="Fewer samples, for a quick look.")
def main(part, chosen, names, draws):
    """Measure the verdicts against a known truth. FOLDWISE_DATA names the tables' folder."""
    with threadpool_limits(1):
        if part in _SIMULATED:
            report, default = _SIMULATED[part]
            tables = report(draws or default)
        elif part == "thresholds":
            _check_has_tables()
            tables = report_thresholds("tuning" if chosen == "tuning" else "report", draws or 30)
        else:
            report, usual = _ON_PROBLEMS[part]
            problems = _problems(chosen, names, usual.get(chosen, ()))
            tables = report(problems, draws or max(each.draws for each in problems))
    for table in tables:
        click.echo(table.round(4).to_string() + "\n")


def _problems(chosen, names, usual):
    known = {each.name: each for each in SETS[chosen]}
    if set(names) - set(known):
        raise click.UsageError(f"The problems of this set are: {', '.join(known)}.")
    if not names:
        _check_has_tables()
    return [known[name] for name in names or usual or known]


def _check_has_tables():
    if "FOLDWISE_DATA" not in os.environ:
        raise click.UsageError("Set FOLDWISE_DATA to the folder that holds the public tables.")


if __name__ == "__main__":
    main()

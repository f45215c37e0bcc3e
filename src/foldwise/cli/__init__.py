"""Files and flags in, text out.

`foldwise --help` imports every command, so a command imports NumPy, pandas and scikit-learn,
and the modules that need them, only once it runs.
"""

import click

from foldwise.cli.commands import audit, demo, fit, predict, read, remove, run, search, thresholds
from foldwise.cli.console import Group


@click.group(
    cls=Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="foldwise")
def main() -> None:
    """Is this model really better than that one?

    \b
    Examples:
      foldwise demo
      foldwise run houses.csv --target price --study houses.study --report houses.html
      foldwise compare houses.study forest linear --require better

    Exit status: 0 for an answer, 1 if --require does not hold, 2 for bad input.
    """


for _command in (
    run.run,
    audit.audit,
    fit.add,
    search.search,
    fit.sweep,
    search.blend,
    thresholds.thresholds,
    fit.look,
    predict.predict,
    read.compare,
    read.leaderboard,
    read.outliers,
    read.report,
    remove.remove,
    demo.demo,
):
    main.add_command(_command)

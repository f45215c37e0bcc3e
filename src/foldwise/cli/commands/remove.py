"""`foldwise remove`."""

from pathlib import Path

import click

import foldwise as fw
from foldwise.cli import flags
from foldwise.cli.console import Answer, command


@command
@flags.study
@click.argument("name")
def remove(path: Path, name: str) -> Answer:
    """Take a candidate or a sweep off the leaderboard.

    It still counts as tried.

    \b
    Example:
      foldwise remove houses.study forest
    """
    from foldwise.cli.names import full_name

    study = fw.Study.open(path)
    full = full_name(study, name)
    study.remove(full)
    name = full if name == "best" else name
    return Answer(f"Removed {name}.", {"removed": name, "names": study.names})

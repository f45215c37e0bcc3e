"""What every command shares: where its output goes, and its exit status."""

import functools
import json
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from typing import Any, Self

import click

from foldwise.cli.wording import in_flags, result_text
from foldwise.data.errors import FoldwiseError, FoldwiseWarning

_UNMET, _BAD_INPUT, _CRASHED, _INTERRUPTED = 1, 2, 3, 130


@dataclass(frozen=True)
class Answer:
    """A command's result, for people and for programs."""

    text: str
    data: dict[str, Any]
    unmet: str | None = None
    """Why --require does not hold, if it does not."""

    @classmethod
    def of(cls, result: Any, unmet: str | None = None) -> Self:
        return cls(result_text(result), result.to_dict(), unmet)


def say(message: str) -> None:
    """Tell the user something that is not the result."""
    click.echo(message, err=True)


def command(work: Callable[..., Answer]) -> click.Command:
    """Make a command, with --json, of a function that returns an Answer."""

    @functools.wraps(work)
    def run(as_json: bool, **flags: Any) -> None:
        try:
            with _plain_notices(), _prints_to_stderr():
                answer = work(**flags)
        except (FoldwiseError, OSError) as error:
            say(f"Error: {in_flags(str(error))}")
            sys.exit(_BAD_INPUT)
        except KeyboardInterrupt:
            say("Interrupted.")
            sys.exit(_INTERRUPTED)
        except Exception:  # Python's own status, 1, would pass for a verdict.
            say(traceback.format_exc())
            sys.exit(_CRASHED)
        click.echo(json.dumps(answer.data, indent=2, allow_nan=False) if as_json else answer.text)
        if answer.unmet:
            say(answer.unmet)
            sys.exit(_UNMET)

    made = click.command(run)
    made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."))
    return made


@contextmanager
def _plain_notices() -> Iterator[None]:
    """Show each warning once, as a line of text with no source code."""
    seen = set()

    def show(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        label = "Note" if issubclass(category, FoldwiseWarning) else category.__name__
        line = f"{label}: {in_flags(str(message))}"
        if line not in seen:
            seen.add(line)
            say(line)

    with warnings.catch_warnings():
        warnings.simplefilter("always", FoldwiseWarning)
        warnings.showwarning = show
        yield


@contextmanager
def _prints_to_stderr() -> Iterator[None]:
    """Keep what models print out of the result, from compiled code and from workers too."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)

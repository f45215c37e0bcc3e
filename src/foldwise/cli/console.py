"""What every command shares: where its output goes, and its exit status."""

import functools
import json
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, Self

import click

from foldwise.cli.terms import FLAG_TERMS
from foldwise.data.errors import FoldwiseError, FoldwiseWarning
from foldwise.data.messages import reword

if TYPE_CHECKING:
    from foldwise.analyses.result import Result
    from foldwise.study import Study

_UNMET, _BAD_INPUT, _CRASHED, _INTERRUPTED = 1, 2, 3, 130


@dataclass(frozen=True)
class Answer:
    """A command's result, for people and for programs."""

    text: str
    data: dict[str, Any]
    unmet: str | None = None
    """Why --require does not hold, if it does not."""
    is_csv: bool = False

    @classmethod
    def of(cls, study: "Study", result: "Result", unmet: str | None = None) -> Self:
        from foldwise.cli.names import shortened

        return cls(shortened(study, result).to_text(FLAG_TERMS), data_of(result), unmet)


def data_of(result: "Result") -> dict[str, Any]:
    """Its JSON, with the remedies of any findings as flags."""
    from foldwise.analyses.audit.result import findings_as_dicts

    data = result.to_dict()
    if "findings" in data:
        data["findings"] = findings_as_dicts(vars(result)["findings"], FLAG_TERMS)
    return data


def findings_of(study: "Study") -> list[dict[str, Any]]:
    return data_of(study.audit())["findings"]


class Group(click.Group):
    """Python and click exit with status 1 on errors, which here means that --require failed."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        # On Windows, click would expand `--na ?` to file names and `--sep ~` to the home folder.
        options.setdefault("windows_expand_args", False)
        return super().main(*arguments, **options)

    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        with _exit_statuses():
            return super().make_context(*arguments, **options)

    def invoke(self, context: click.Context) -> Any:
        with _exit_statuses():
            return super().invoke(context)


def say(text: str) -> None:
    """Tell the user something that is not the result. If that fails, the result still counts."""
    try:
        click.echo(text, err=True)
    except OSError:
        _discard(sys.stderr)


def command(work: Callable[..., Answer]) -> click.Command:
    """Make a command, with --json, of a function that returns an Answer."""

    @functools.wraps(work)
    def run(as_json: bool, **flags: Any) -> None:
        try:
            with _plain_notices(), _prints_to_stderr():
                answer = work(**flags)
        except SystemExit as error:  # A model's own status must not pass for a verdict.
            if error.code in (None, 0, _UNMET) or not isinstance(error.code, int):
                raise FoldwiseError(f"A model called sys.exit({error.code!r}).") from error
            raise
        _print(answer, as_json)
        if answer.unmet:
            say(answer.unmet)
            sys.exit(_UNMET)

    made = click.command(run)
    made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."))
    return made


def _print(answer: Answer, as_json: bool) -> None:
    """CSV and JSON are UTF-8. Text for people escapes what their terminal cannot show."""
    text = json.dumps(answer.data, indent=2, allow_nan=False) if as_json else answer.text
    encoding = "utf-8" if as_json or answer.is_csv else sys.stdout.encoding
    click.echo(text.encode(encoding, errors="backslashreplace"))


@contextmanager
def _exit_statuses() -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except (FoldwiseError, OSError) as error:
        _stop(f"Error: {reword(error, FLAG_TERMS)}", _BAD_INPUT)
    except KeyboardInterrupt:
        _stop("Interrupted.", _INTERRUPTED)
    except Exception:
        _stop(traceback.format_exc(), _CRASHED)


def _stop(reason: str, status: int) -> NoReturn:
    say(reason)
    try:
        sys.stdout.flush()
    except OSError:
        _discard(sys.stdout)
    sys.exit(status)


def _discard(stream: Any) -> None:
    """Python flushes once more on exit, and would replace the status if that failed."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def _plain_notices() -> Iterator[None]:
    """Show each warning once, as a line of text with no source code."""
    seen = set()

    def show(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        label = "Note" if issubclass(category, FoldwiseWarning) else category.__name__
        line = f"{label}: {reword(message, FLAG_TERMS)}"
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

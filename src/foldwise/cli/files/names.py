"""Finding a column by its name, whatever its spaces and letter case."""

import unicodedata
from collections.abc import Iterable, Sequence

import pandas as pd

from foldwise.cli.files.numbers import is_number
from foldwise.data.errors import FoldwiseError, unknown

UNNAMED = "unnamed"
_SAMPLE_ROWS = 50


def tidy(text: str) -> str:
    """Without stray spaces, and with one spelling for each accented letter."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def which_named(columns: Iterable[str], given: Iterable[str]) -> list[bool]:
    """For each column, whether one of the names given, or of their comma lists, may mean it."""
    wanted = {tidy(name).casefold() for each in given for name in (each, *each.split(","))}
    return [(column or UNNAMED).casefold() in wanted for column in columns]


def matching_columns(name: str, columns: Sequence[str] | pd.Index) -> list[str]:
    """The column of that name, or else those that differ from it in spaces or letter case."""
    if tidy(name) in columns:
        return [tidy(name)]
    return [column for column in columns if column.casefold() == tidy(name).casefold()]


def find_column(name: str, columns: Sequence[str] | pd.Index) -> str:
    matches = matching_columns(name, columns)
    if len(matches) == 1:
        return matches[0]
    error = unknown("column", name, columns, most=20)
    if len(columns) == 1:
        raise FoldwiseError(f"{error} If that should be several columns, give --sep.")
    if name.isdigit():
        raise FoldwiseError(f"{error} If the file has no header, give --no-header.")
    raise error


def check_not_below_header(name: str, cells: pd.DataFrame) -> None:
    """A title with as many cells as the table passes for its header, until a name is missing."""
    for line, row in cells.head(_SAMPLE_ROWS).iterrows():
        if not is_number(name) and matching_columns(name, [tidy(str(cell)) for cell in row]):
            raise FoldwiseError(
                f"{unknown('column', name, cells.columns, most=20)} If the header is line {line}, "
                f"which has that name, use --skip-rows {line - 1}."
            )

"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from typing import Any

import pandas as pd

from foldwise.cli.files.numbers import is_number
from foldwise.data.errors import notice

_FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    rows = [list(frame.columns), *frame.astype(object).where(frame.notna(), "").to_numpy().tolist()]
    if example := next((cell for row in rows for cell in row if _is_formula(cell)), None):
        notice(
            f"Text such as {example!r} has an apostrophe in front, so that a spreadsheet does not "
            "run it as a formula."
        )
    # A carriage return may go unquoted otherwise, and would start a row of its own.
    has_return = any(isinstance(cell, str) and "\r" in cell for row in rows for cell in row)
    quoting: Any = csv.QUOTE_ALL if has_return else csv.QUOTE_MINIMAL
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=quoting).writerows(
        [f"'{c}" if _is_formula(c) else c for c in row] for row in rows
    )
    return text.getvalue()


def _is_formula(cell: object) -> bool:
    if not isinstance(cell, str):
        return False
    # A lone sign, as a class is sometimes named, is text to a spreadsheet too.
    text = cell.strip()
    return len(text) > 1 and text.startswith(_FORMULA_STARTS) and not is_number(text)

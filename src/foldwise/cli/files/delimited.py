"""CSV and TSV files. The csv module checks the rows, and pandas parses the cells."""

import gzip
import io
import warnings
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.cli.files.dialect import MISSING, Dialect
from foldwise.cli.files.layout import Layout, find_layout, name_columns
from foldwise.cli.files.names import which_named
from foldwise.cli.files.numbers import (
    NOT_A_NUMBER,
    is_number,
    points_may_mark_thousands,
    shows_decimal_commas,
)
from foldwise.cli.files.rows import RowSplitter, lines_of
from foldwise.data.errors import FoldwiseError

_SEPARATORS = "\t;,|"  # A tie goes to the earlier one, since commas also occur inside numbers.
_SAMPLE_LINES, _SAMPLE_CELLS = 100, 5_000
_BLOCK_LENGTH = 250_000
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
# Before pandas 3.1, the default parser can get the last bit of a float wrong.
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


def read_delimited(
    path: Path, dialect: Dialect, as_text: Collection[str]
) -> tuple[pd.DataFrame, Dialect]:
    """The cells, and the dialect with the decimal mark that they show."""
    blocks = _blocks(path, dialect)
    first = next(blocks, "")
    sample = lines_of(first)
    sep = dialect.sep or max(_SEPARATORS, key=lambda sep: _lines_alike(sample, sep))
    rows = RowSplitter(chain([first], blocks), sep, dialect.skip_rows)
    layout = find_layout(rows, dialect)
    is_open = sep != "," and not dialect.decimal and dialect.thousands != ","
    if is_open and shows_decimal_commas(layout.sample.to_numpy().ravel()[:_SAMPLE_CELLS]):
        dialect = replace(dialect, decimal=",")
    data = b"".join(compress(rows.texts, layout.is_data[np.cumsum(rows.sizes) - 1]))
    rows.texts.clear()
    table = _parse_columns(data, sep, layout, dialect, as_text)
    return name_columns(table, layout, dialect), dialect


def _blocks(path: Path, dialect: Dialect) -> Iterator[str]:
    """The text after any skipped rows, in pieces of whole lines."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=dialect.encoding, newline="") as file:
            lines = chain([file.readline().removeprefix("\ufeff")], iter(file.readline, ""))
            yield "".join(islice(lines, dialect.skip_rows, dialect.skip_rows + _SAMPLE_LINES))
            while block := file.read(_BLOCK_LENGTH):
                yield block + file.readline()
    except UnicodeError as error:
        raise FoldwiseError(
            f"It is not {dialect.encoding} text. Name its encoding, as in --encoding cp1252 "
            "(Windows in Western Europe), cp1251 (Cyrillic) or utf-16."
        ) from error
    except LookupError as error:
        raise FoldwiseError(f"--encoding {dialect.encoding} is not a known encoding.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FoldwiseError(f"It is not a whole gzip file ({error}).") from error


def _lines_alike(lines: Iterable[str], sep: str) -> int:
    """How many lines this separator splits into one and the same number of cells."""
    unquoted = "".join("".join(lines).split('"')[::2])
    counts = Counter(line.count(sep) for line in unquoted.splitlines() if sep in line)
    return max(counts.values(), default=0)


def _parse_columns(
    data: bytes, sep: str, layout: Layout, dialect: Dialect, as_text: Collection[str]
) -> pd.DataFrame:
    """Numbers for the columns that hold nothing else, and text for the others."""
    places = list(layout.sample.columns)
    # A marker that is a number, such as -200, is compared by its value later.
    missing = MISSING | NOT_A_NUMBER | {mark for mark in dialect.na if not is_number(mark)}
    is_text = which_named(layout.names, as_text)
    candidates = [place for place in places if not is_text[place]] if _is_plain(data, sep) else []
    numeric = {place for place in candidates if _is_numeric(layout.sample[place], missing)}
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        # pandas is not told of --thousands, since it would read 1,5 as 15.
        table = _parse(
            data,
            sep,
            places,
            dtype={place: object for place in places if place not in numeric},
            na_values={place: list(missing) for place in numeric},
            keep_default_na=False,
            decimal=dialect.point,
            **(_EXACT_FLOATS if numeric else {}),
        )
    doubtful = [p for p in sorted(numeric) if _needs_text(table[p], layout.sample[p], dialect)]
    if doubtful:
        table[doubtful] = _parse(data, sep, doubtful, dtype=object, na_filter=False)
    return table


def _is_numeric(sample: pd.Series, missing: frozenset[str]) -> bool:
    values = [cell for cell in sample if cell not in missing]
    return bool(values) and all(map(is_number, values))


def _needs_text(column: pd.Series, sample: pd.Series, dialect: Dialect) -> bool:
    """Whether the column turned out to hold more than numbers, or its points are in doubt."""
    if column.dtype.kind == "f" and dialect.decimal is None:
        return column.abs().max() < 1000 and points_may_mark_thousands(sample)
    return column.dtype.kind not in "iuf"


def _is_plain(data: bytes, sep: str) -> bool:
    """Whether pandas' C parser would read the data correctly.

    It takes only an ASCII separator, cuts a cell short at a NUL, and sees an empty cell in a
    separating space after a lone carriage return.
    """
    return sep.isascii() and b"\0" not in data and not (sep == " " and b"\r " in data)


def _parse(data: bytes, sep: str, places: list[int], **options: Any) -> pd.DataFrame:
    return pd.read_csv(
        io.BytesIO(data),
        sep=sep,
        header=None,
        usecols=places,
        skipinitialspace=True,
        skip_blank_lines=False,
        engine="c" if _is_plain(data, sep) else "python",
        **options,
    )

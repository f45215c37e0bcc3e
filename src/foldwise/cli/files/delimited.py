"""CSV and TSV files. The csv module checks the rows, and pandas parses the cells."""

import csv
import gzip
import io
import warnings
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress, islice, repeat, tee
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.cli.files.dialect import MISSING, Dialect
from foldwise.cli.files.layout import Layout, NumberedRow, find_layout, name_columns
from foldwise.cli.files.names import which_named
from foldwise.cli.files.numbers import (
    NOT_A_NUMBER,
    is_number,
    points_may_mark_thousands,
    shows_decimal_commas,
)
from foldwise.data.errors import FoldwiseError

_SEPARATORS = "\t;,|"  # A tie goes to the earlier one, since commas also occur inside numbers.
_SAMPLE_LINES, _SAMPLE_CELLS = 100, 5_000
_LONGEST_CELL = 2**31 - 1
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
# Before pandas 3.1, the default parser can get the last bit of a float wrong.
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


def read_delimited(
    path: Path, dialect: Dialect, as_text: Collection[str]
) -> tuple[pd.DataFrame, Dialect]:
    """The cells, and the dialect with the decimal mark that they show."""
    lines, kept_lines = tee(islice(_lines(path, dialect), dialect.skip_rows, None))
    sample = list(islice(lines, _SAMPLE_LINES))
    sep = dialect.sep or max(_SEPARATORS, key=lambda sep: _lines_alike(sample, sep))
    layout = find_layout(_rows(chain(sample, lines), sep, dialect.skip_rows), dialect)
    is_open = sep != "," and not dialect.decimal and dialect.thousands != ","
    if is_open and shows_decimal_commas(layout.sample.to_numpy().ravel()[:_SAMPLE_CELLS]):
        dialect = replace(dialect, decimal=",")
    # A quoted cell may span several lines.
    is_data = np.repeat(layout.is_data[:-1], np.diff(layout.lines)).tolist()
    data = "".join(compress(kept_lines, chain(is_data, repeat(layout.is_data[-1])))).encode()
    return name_columns(
        _parse_columns(data, sep, layout, dialect, as_text), layout, dialect
    ), dialect


def _lines(path: Path, dialect: Dialect) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=dialect.encoding, newline="") as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file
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


def _rows(lines: Iterator[str], sep: str, skipped: int) -> Iterator[NumberedRow]:
    """Split the lines. One that plainly has the shape of the row before it is not split.

    Splitting every line would take three times as long as pandas takes to parse the file.
    """
    csv.field_size_limit(_LONGEST_CELL)
    pending: list[str] = []
    source = iter(lambda: pending.pop() if pending else next(lines, None), None)
    # Without `strict`, a quote left open would swallow the rows after it.
    reader = csv.reader(source, delimiter=sep, skipinitialspace=True, strict=True)
    unsplit, n_separators, blank_or_header = 0, None, {""}
    for text in lines:
        line = skipped + unsplit + reader.line_num + 1
        if (
            text.count(sep) == n_separators
            and '"' not in text
            and text.rpartition(sep)[2].strip() not in blank_or_header
        ):
            unsplit += 1
            yield line, None
            continue
        pending.append(text)
        try:
            cells = next(reader)
        except csv.Error as error:
            raise FoldwiseError(
                f"Line {line} cannot be split into cells ({error}). Check its quotes, and --sep."
            ) from error
        yield line, cells
        if len(blank_or_header) == 1:
            blank_or_header.update(map(str.strip, cells))
        # Several spaces are one separator, so counting them says nothing.
        is_pattern = reader.line_num > _SAMPLE_LINES and sep != " " and cells and cells[-1].strip()
        n_separators = len(cells) - 1 if is_pattern else None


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

"""The cells of a CSV, Excel or Parquet file, as they were written."""

import csv
import gzip
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from foldwise.data.errors import FoldwiseError, listing, notice, require, unknown

Record = tuple[int, list[str]]
"""A row's line number, counted from 1, and its cells."""

EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
_SEPARATORS = "\t;,|"  # A tie goes to the earlier: commas also occur inside numbers.
_SAMPLE_LINES = 100


@dataclass(frozen=True)
class Dialect:
    """How a file is written. Each field is a flag of the command line."""

    sep: str | None = None
    decimal: str | None = None
    """None expects a point, and stops if the points look like marks between thousands."""
    thousands: str | None = None
    encoding: str = "utf-8"
    skip_rows: int = 0
    header: bool | None = None
    """None expects a header, and stops if the first row looks like data."""
    na: tuple[str, ...] = ()
    sheet: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        if self.sep is not None and (len(self.sep) != 1 or self.sep in '"\r\n'):
            raise FoldwiseError(f"--sep takes one character or the word tab, not {self.sep!r}.")
        if self.thousands == self.point:
            raise FoldwiseError(f"--thousands {self.point} needs the other mark as --decimal.")

    @property
    def point(self) -> str:
        return self.decimal or "."


def text_records(path: Path, dialect: Dialect) -> Iterator[Record]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=dialect.encoding, newline="") as file:
            lines = chain([file.readline().removeprefix("\ufeff")], file)
            yield from _split(islice(lines, dialect.skip_rows, None), dialect)
    except UnicodeError as error:
        raise FoldwiseError(
            f"It is not {dialect.encoding} text. Name its encoding, as in --encoding cp1252 "
            "(Windows in Western Europe), cp1251 (Cyrillic) or utf-16."
        ) from error
    except LookupError as error:
        raise FoldwiseError(f"--encoding {dialect.encoding} is no known text encoding.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FoldwiseError(f"It is not a whole gzip file ({error}).") from error


def _split(lines: Iterator[str], dialect: Dialect) -> Iterator[Record]:
    sample = list(islice(lines, _SAMPLE_LINES))
    sep = dialect.sep or max(_SEPARATORS, key=lambda sep: _lines_alike(sample, sep))
    # Without `strict`, a quote left open would swallow the rows after it.
    reader = csv.reader(chain(sample, lines), delimiter=sep, skipinitialspace=True, strict=True)
    line = dialect.skip_rows + 1
    try:
        for cells in reader:
            yield line, cells
            line = dialect.skip_rows + reader.line_num + 1
    except csv.Error as error:
        raise FoldwiseError(
            f"Line {line} cannot be split into cells ({error}). Check its quotes, and --sep."
        ) from error


def _lines_alike(lines: Iterable[str], sep: str) -> int:
    """How many lines this separator splits into one and the same number of cells."""
    unquoted = "".join("".join(lines).split('"')[::2])
    counts = Counter(line.count(sep) for line in unquoted.splitlines() if sep in line)
    return max(counts.values(), default=0)


def excel_records(path: Path, dialect: Dialect) -> Iterator[Record]:
    calamine = require("python_calamine", "excel")
    try:
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        sheet = book.get_sheet_by_name(_sheet_name(book.sheet_names, dialect.sheet))
        rows = sheet.to_python(skip_empty_area=False)
    except calamine.CalamineError as error:
        raise FoldwiseError(f"It is not a workbook that can be read ({error}).") from error
    for line, row in islice(enumerate(rows, start=1), dialect.skip_rows, None):
        yield line, [cell_text(cell, dialect.point) for cell in row]


def _sheet_name(names: list[str], wanted: str | None) -> str:
    if wanted is None:
        if len(names) > 1:
            notice(f"Reading the first of the sheets {listing(names)}; --sheet picks another.")
        return names[0]
    if wanted not in names:
        raise unknown("--sheet", wanted, names)
    return wanted


def cell_text(cell: object, decimal: str) -> str:
    """A typed cell as a CSV file would hold it, with no digit lost."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)


def parquet_frame(path: Path) -> pd.DataFrame:
    arrow = require("pyarrow", "parquet")
    try:
        with path.open("rb") as file:
            frame = pd.read_parquet(file)
    except arrow.ArrowException as error:
        raise FoldwiseError(f"It is not a Parquet file that can be read ({error}).") from error
    return frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)

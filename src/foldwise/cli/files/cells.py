"""From a file's rows to named columns of cells. A row that does not fit stops the reading."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.cli.files import formats
from foldwise.cli.files.formats import Dialect, Record
from foldwise.cli.files.numbers import is_number
from foldwise.data.errors import FoldwiseError, listing, unknown
from foldwise.data.rows import Array

MOST_CELLS = 50_000_000
_SAMPLE_ROWS = 50


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of any complaint about its content."""
    try:
        yield
    except FoldwiseError as error:
        raise FoldwiseError(f"{path}: {error}") from error


def read_cells(path: Path, dialect: Dialect) -> pd.DataFrame:
    """The file's cells as text (Parquet's numbers stay numbers), indexed by line."""
    suffix = path.suffix.lower()
    if suffix in formats.PARQUET_SUFFIXES:
        cells = _from_typed(formats.parquet_frame(path), dialect)
    else:
        read = formats.excel_records if suffix in formats.EXCEL_SUFFIXES else formats.text_records
        cells = _from_records(read(path, dialect), dialect)
    if cells.empty:
        raise FoldwiseError("It has no rows of data.")
    if cells.columns.has_duplicates:
        repeated = listing(cells.columns[cells.columns.duplicated()].unique())
        raise FoldwiseError(
            f"More than one column is named {repeated}. Rename them; or, if the names are on a "
            "later line or on none, use --skip-rows or --no-header."
        )
    return cells


def tidy(text: str) -> str:
    """Without stray spaces, and with one spelling for each accented letter."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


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
    """A title with as many cells as the table passes for its header, until a name is missed."""
    for line, row in cells.head(_SAMPLE_ROWS).iterrows():
        if not is_number(name) and matching_columns(name, [tidy(str(cell)) for cell in row]):
            raise FoldwiseError(
                f"{unknown('column', name, cells.columns, most=20)} If the header is line {line}, "
                f"which has that name, use --skip-rows {line - 1}."
            )


def _from_typed(frame: pd.DataFrame, dialect: Dialect) -> pd.DataFrame:
    def text(cell: object) -> str:
        return formats.cell_text(float(cell) if isinstance(cell, Decimal) else cell, dialect.point)

    columns = [
        column
        if column.dtype.kind in "iuf"
        else column.astype(object).map(text).mask(column.isna(), "")
        for _, column in frame.items()
    ]
    cells = pd.concat(columns, axis=1) if columns else frame
    cells.columns = [tidy(str(name)) for name in frame.columns]
    cells.index = pd.RangeIndex(1, len(cells) + 1, name="line")
    return cells


def _from_records(records: Iterable[Record], dialect: Dialect) -> pd.DataFrame:
    lines, grid = _rectangle(_not_empty(records))
    if dialect.header is False:
        names = [str(place) for place in range(grid.shape[1])]
    else:
        # A column with neither a name nor a value is only a stray separator.
        grid = grid[:, [any(map(str.strip, column)) for column in grid.T]]
        _check_header(lines, grid, dialect)
        names = [tidy(name) or "unnamed" for name in grid[0]]
        lines, grid = lines[1:], grid[1:]
    return pd.DataFrame(grid, index=pd.Index(lines, name="line"), columns=names, dtype=object)


def _not_empty(records: Iterable[Record]) -> list[Record]:
    kept, count = [], 0
    for line, cells in records:
        count += len(cells) or 1
        if count > MOST_CELLS:
            raise FoldwiseError(f"It has over {MOST_CELLS:,} cells. Take a sample of its rows.")
        if any(map(str.strip, cells)):
            kept.append((line, cells))
    if not kept:
        raise FoldwiseError("It is empty.")
    return kept


def _rectangle(records: list[Record]) -> tuple[list[int], Array]:
    """Rows may differ in length only by empty cells past the last column in use."""
    usual = Counter(len(cells) for _, cells in reversed(records)).most_common(1)[0][0]
    regular = [(line, cells) for line, cells in records if len(cells) == usual]
    width = usual
    while not any(cells[width - 1].strip() for _, cells in regular):
        width -= 1
    for line, cells in records:
        if len(cells) < width or any(map(str.strip, cells[width:])):
            remedy = (
                f"If the table starts on line {regular[0][0]}, use --skip-rows {regular[0][0] - 1}."
                if line < regular[0][0]
                else "Mend or delete that line."
            )
            raise FoldwiseError(
                f"Line {line} has {len(cells)} cell{'s' * (len(cells) > 1)} "
                f"({listing(cells, 3)}) where most have {width}. {remedy}"
            )
    grid = np.empty((len(records), usual), dtype=object)
    grid[:] = [row if len(row) == usual else (row + [""] * usual)[:usual] for _, row in records]
    return [line for line, _ in records], grid


def _check_header(lines: list[int], grid: Array, dialect: Dialect) -> None:
    # The first column may lack a name: pandas and R write their row labels so.
    if not all(map(str.strip, grid[0, 1:])):
        rows = zip(lines, grid[:_SAMPLE_ROWS], strict=False)
        full = next((line for line, cells in rows if all(map(str.strip, cells[1:]))), None)
        raise FoldwiseError(
            f"Line {lines[0]} ({listing(grid[0], 3)}) does not name every column that has values. "
            f"Name them; or use --skip-rows {full - 1 if full else 'N'} if it is a title, or "
            "--no-header if it is data."
        )
    if dialect.header is None and _looks_like_data(grid[0], grid[1:_SAMPLE_ROWS]):
        raise FoldwiseError(
            f"Line {lines[0]} ({listing(grid[0], 3)}) looks like data. Use --no-header, and the "
            "columns are named 0, 1, 2 and so on; or --header if these are their names."
        )
    for row in np.flatnonzero(grid[1:, 0] == grid[0, 0]) + 1:
        if np.array_equal(grid[row], grid[0]):
            raise FoldwiseError(f"Line {lines[row]} repeats the header. Delete that line.")


def _looks_like_data(first: Array, rest: Array) -> bool:
    """Whether every column of numbers has a number on top, and those do not just count up."""
    tops = [
        top.strip()
        for top, column in zip(first, rest.T, strict=True)
        if any(map(is_number, column))
    ]
    counting = [[str(start + step) for step in range(len(tops))] for start in (0, 1)]
    return bool(tops) and all(map(is_number, tops)) and tops not in counting

"""Where the table lies among a file's rows. A row that does not fit stops the reading.

pandas cannot do these checks: it silently pads a short row, and knows no line numbers.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from foldwise.cli.files.dialect import Dialect
from foldwise.cli.files.names import UNNAMED, tidy
from foldwise.cli.files.numbers import is_number
from foldwise.data.errors import FoldwiseError, listing, notice
from foldwise.data.rows import Array
from foldwise.data.text import count

NumberedRow = tuple[int, list[str] | int]
"""The line on which a row starts, and its cells; or a number of rows shaped like the one before."""
_Shapes = dict[tuple[int, int], tuple[int, list[str]]]
"""The first row with each number of cells, and of cells up to the last value."""

MOST_CELLS = 50_000_000
_SAMPLE_ROWS = 50


@dataclass(frozen=True, eq=False)
class Layout:
    lines: Array
    """The line of every row, including the header and empty rows."""
    is_data: Array
    head: pd.DataFrame
    """The first rows that are not empty, indexed by line, up to the last column in use."""
    has_header: bool
    n_cells: int
    """How many cells most rows have, including empty ones at the end."""
    repeated_header: int | None
    """The first line that is the same as the first row."""

    @cached_property
    def names(self) -> list[str]:
        return [tidy(str(name)) for name in (self.head.iloc[0] if self.has_header else self.head)]

    @cached_property
    def sample(self) -> pd.DataFrame:
        """The first rows of data."""
        return self.head.iloc[int(self.has_header) :]


def find_layout(rows: Iterable[NumberedRow], dialect: Dialect) -> Layout:
    starts, sizes, lengths, total, length, repeated = [], [], [], 0, 0, None
    head: dict[int, list[str]] = {}
    first: list[str] = []
    shapes: _Shapes = {}
    for line, cells in rows:
        if isinstance(cells, list):
            values = _without_empty_end(cells)
            length = len(cells) if values else 0
            if values:
                shapes.setdefault((length, len(values)), (line, cells))
                repeated = repeated or (line if values == first else None)
                first = first or values
                if len(head) < _SAMPLE_ROWS:
                    head[line] = cells
        starts.append(line)
        sizes.append(cells if isinstance(cells, int) else 1)
        lengths.append(length)
        total += (length or 1) * sizes[-1]
        if total > MOST_CELLS:
            raise FoldwiseError(f"It has over {MOST_CELLS:,} cells. Take a sample of its rows.")
    if not head:
        raise FoldwiseError("It is empty.")
    lines = np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sum(sizes))
    by_row = np.repeat(lengths, sizes)
    counts = np.bincount(by_row) * (np.arange(by_row.max() + 1) > 0)
    usual = int(by_row[counts[by_row] == counts.max()][-1])  # A title comes before the table.
    width = _common_width(shapes, usual)
    is_data, has_header = by_row > 0, dialect.header is not False
    is_data[is_data.argmax()] = not has_header
    if not is_data.any():
        raise FoldwiseError("It has no rows of data.")
    frame = pd.DataFrame([cells[:width] for cells in head.values()], list(head), dtype=object)
    _notice_empty_rows(lines, is_data)
    return Layout(lines, is_data, frame, has_header, usual, repeated)


def _notice_empty_rows(lines: Array, is_data: Array) -> None:
    """Predictions for such a file do not line up with its rows."""
    between = slice(*np.flatnonzero(is_data)[[0, -1]])
    if len(empty := lines[between][~is_data[between]]):
        notice(f"Skipped {count(len(empty), 'empty row')}, the first on line {empty[0]}.")


def _without_empty_end(cells: list[str]) -> list[str]:
    used = len(cells)
    while used and not cells[used - 1].strip():
        used -= 1
    return cells if used == len(cells) else cells[:used]


def _common_width(shapes: _Shapes, usual: int) -> int:
    """The number of columns in use. Rows may differ in length only by empty cells after those."""
    width = max(used for length, used in shapes if length == usual)
    start = min(line for (length, _), (line, _) in shapes.items() if length == usual)
    for (length, used), (line, cells) in shapes.items():
        if length < width or used > width:
            remedy = (
                f"If the table starts on line {start}, use --skip-rows {start - 1}."
                if line < start
                else "Fix or delete that line."
            )
            raise FoldwiseError(
                f"Line {line} has {length} cell{'s' * (length > 1)} ({listing(cells, 3)}) where "
                f"most have {width}. {remedy}"
            )
    return width


def name_columns(table: pd.DataFrame, layout: Layout, dialect: Dialect) -> pd.DataFrame:
    """Give the rows of data their lines, and their numbered columns their names."""
    table.index = pd.Index(layout.lines[layout.is_data], name="line")
    if not layout.has_header:
        empty = pd.DataFrame("", table.index, range(table.shape[1], layout.n_cells), dtype=object)
        return pd.concat([table, empty], axis=1).rename(columns=str)
    # A column with neither a name nor a value is only a stray separator.
    kept = [place for place, name in enumerate(layout.names) if name or _has_values(table[place])]
    _check_header(layout.head[kept], dialect)
    if layout.repeated_header:
        raise FoldwiseError(f"Line {layout.repeated_header} repeats the header. Delete that line.")
    return table[kept].rename(columns=lambda place: layout.names[place] or UNNAMED)


def _has_values(column: pd.Series) -> bool:
    return column.dtype.kind != "O" or any(map(str.strip, column))


def _check_header(head: pd.DataFrame, dialect: Dialect) -> None:
    grid = head.to_numpy()
    first = f"Line {head.index[0]} ({listing(grid[0], 3)})"
    # The first column may lack a name: pandas and R write their row labels that way.
    full = head.index[[all(map(str.strip, cells[1:])) for cells in grid]]
    if head.index[0] not in full:
        raise FoldwiseError(
            f"{first} does not name every column that has values. Name them; or use --skip-rows "
            f"{full[0] - 1 if len(full) else 'N'} if it is a title, or --no-header if it is data."
        )
    if dialect.header is None and _looks_like_data(grid[0], grid[1:]):
        raise FoldwiseError(
            f"{first} looks like data. Use --no-header, and the columns are named 0, 1, 2 and so "
            "on; or --header if these are their names."
        )


def _looks_like_data(first: Array, rest: Array) -> bool:
    """Whether every column of numbers has a number on top, and those do not just count up."""
    tops = [
        top.strip()
        for top, column in zip(first, rest.T, strict=True)
        if any(map(is_number, column))
    ]
    counting = [[str(start + step) for step in range(len(tops))] for start in (0, 1)]
    return bool(tops) and all(map(is_number, tops)) and tops not in counting

"""Split delimited text into rows, for the checks that pandas does not make."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator

import numpy as np

from foldwise.cli.files.layout import NumberedRow
from foldwise.data.errors import FoldwiseError

_LONGEST_CELL = 2**31 - 1
_QUOTE, _RETURN, _NEWLINE = b'"\r\n'


def lines_of(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


class RowSplitter:
    """A block of lines that all plainly have the shape of the row before them is not split.

    Splitting every line would take ten times as long as pandas takes to parse the file.
    """

    def __init__(self, blocks: Iterator[str], sep: str, skipped: int) -> None:
        self._blocks, self._sep, self._line = blocks, sep, skipped + 1
        self._pending: deque[str] = deque()
        self._taken: list[str] = []
        self._first_row = b""
        self.texts: list[bytes] = []
        """The text of each row or block that has been given out."""
        self.sizes: list[int] = []
        """The number of rows in each of those."""

    def __iter__(self) -> Iterator[NumberedRow]:
        csv.field_size_limit(_LONGEST_CELL)
        # Without `strict`, a quote left open would swallow the rows after it.
        lines = iter(self._next_line, None)
        reader = csv.reader(lines, delimiter=self._sep, skipinitialspace=True, strict=True)
        cells: list[str] = []
        full_lengths = set()
        for block in self._blocks:
            if len(cells) in full_lengths and (n_rows := self._count_plain_rows(block, len(cells))):
                yield self._note(block, n_rows, n_rows), n_rows
                continue
            self._pending += lines_of(block)
            while self._pending:
                cells = self._split(reader)
                yield self._note("".join(self._taken), 1, len(self._taken)), cells
                self._taken.clear()
                if cells and cells[-1].strip():
                    full_lengths.add(len(cells))
                if not any(map(str.strip, cells)):
                    cells = []
                elif not self._first_row:
                    self._first_row = self._bare(self._sep.join(cells).encode())

    def _next_line(self) -> str | None:
        if not self._pending:  # A quoted cell goes on in the next block.
            self._pending += lines_of(next(self._blocks, ""))
        if not self._pending:
            return None
        self._taken.append(self._pending.popleft())
        return self._taken[-1]

    def _split(self, reader: Iterator[list[str]]) -> list[str]:
        try:
            return next(reader)
        except csv.Error as error:
            raise FoldwiseError(
                f"Line {self._line} cannot be split into cells ({error}). Check its quotes, and "
                "--sep."
            ) from error

    def _note(self, text: str, n_rows: int, n_lines: int) -> int:
        """Gives the line on which the text starts."""
        self.texts.append(text.encode())
        self.sizes.append(n_rows)
        self._line += n_lines
        return self._line - n_lines

    def _count_plain_rows(self, block: str, n_cells: int) -> int:
        """0 unless each line is one row of that many cells, and is neither empty nor the header."""
        if not (self._sep.isascii() and self._sep != " " and block.endswith("\n")):
            return 0  # Several spaces are one separator, so counting them says nothing.
        data, sep = b"\n" + block.encode(), self._sep.encode()
        bare = self._bare(data)
        if any(b"\n%b\n" % row in bare for row in (self._first_row, sep * (n_cells - 1))):
            return 0
        if not block.isascii() and re.search(rf'(?m)^[\s"{re.escape(self._sep)}]+$', block):
            return 0  # A row of other kinds of space is empty too.
        values = np.frombuffer(data, np.uint8)
        ends, seps = np.flatnonzero(values == _NEWLINE), np.flatnonzero(values == sep[0])
        if b"\r" in data and (values[np.flatnonzero(values == _RETURN) + 1] != _NEWLINE).any():
            return 0
        if b'"' in data:
            quotes = np.flatnonzero(values == _QUOTE)
            around = np.append(values[quotes[::2] - 1], values[quotes[1::2] + 1])
            spans_lines = (np.searchsorted(quotes, ends) % 2).any()
            if spans_lines or not np.isin(around, [sep[0], _QUOTE, _RETURN, _NEWLINE]).all():
                return 0
            seps = seps[np.searchsorted(quotes, seps) % 2 == 0]
        return (len(ends) - 1) * bool((np.diff(np.searchsorted(seps, ends)) == n_cells - 1).all())

    def _bare(self, data: bytes) -> bytes:
        padding = bytes(each for each in b'" \r\t' if each in data and chr(each) != self._sep)
        return data.translate(None, padding) if padding else data

"""How a file is written, whatever its format."""

from dataclasses import dataclass, replace

from foldwise.data.errors import FoldwiseError

MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null"})
TYPED_TEXT = "string"
"""The pandas dtype of a column that its file says is text, whatever its cells look like."""


@dataclass(frozen=True)
class Dialect:
    """How a file is written. Each field is a flag of the command line."""

    sep: str | None = None
    decimal: str | None = None
    """None expects a point, and stops if the points look like thousands separators."""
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

    def for_new_rows(self) -> "Dialect":
        """Without what describes only the layout of the training file."""
        return replace(self, sep=None, skip_rows=0, sheet=None)

    @property
    def point(self) -> str:
        return self.decimal or "."


def cell_text(cell: object, decimal: str) -> str:
    """A typed cell as a CSV file would hold it, with no digit lost."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)

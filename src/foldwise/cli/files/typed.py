"""Workbooks and Parquet files, whose cells have types. Their numbers stay numbers."""

import io
import zipfile
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from itertools import compress
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from foldwise.cli.files.dialect import MISSING, TYPED_TEXT, Dialect, cell_text
from foldwise.cli.files.layout import find_layout, name_columns
from foldwise.cli.files.names import tidy, which_named
from foldwise.data.errors import FoldwiseError, listing, notice, require, unknown

_ERROR = b' t="e"'


def read_workbook(path: Path, dialect: Dialect, as_text: Collection[str]) -> pd.DataFrame:
    rows = _sheet_rows(path, dialect.sheet)[dialect.skip_rows :]
    texts = ([cell_text(cell, dialect.point) for cell in row] for row in rows)
    layout = find_layout(enumerate(texts, start=dialect.skip_rows + 1), dialect)
    cells = pd.DataFrame(compress(rows, layout.is_data), dtype=object)
    columns = {
        place: (_as_text if is_text else _sheet_column)(cells[place], dialect)
        for place, is_text in enumerate(which_named(layout.names, as_text))
    }
    return name_columns(pd.DataFrame(columns), layout, dialect)


def _sheet_rows(path: Path, wanted: str | None) -> list[list[Any]]:
    calamine = require("python_calamine", "excel")
    try:
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(_with_errors_as_text(file))
        names = book.sheet_names
        if wanted is None and len(names) > 1:
            notice(f"Reading the first of the sheets {listing(names)}; --sheet picks another.")
        if wanted is not None and wanted not in names:
            raise unknown("--sheet", wanted, names)
        return book.get_sheet_by_name(wanted or names[0]).to_python(skip_empty_area=False)
    except calamine.CalamineError as error:
        raise FoldwiseError(f"It is not a workbook that can be read ({error}).") from error


def _with_errors_as_text(file: BinaryIO) -> BinaryIO:
    """calamine gives an empty cell for an error such as #REF!, which would pass for missing."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as old:  # An .xls file is no zip.
        members = {name: old.read(name) for name in old.namelist()}
        sheets = {name: data for name, data in members.items() if "worksheets/" in name}
        if any(_ERROR in data for data in sheets.values()):
            members |= {name: data.replace(_ERROR, b' t="str"') for name, data in sheets.items()}
            with zipfile.ZipFile(file := io.BytesIO(), "w") as new:
                for name, data in members.items():
                    new.writestr(name, data)
    file.seek(0)
    return file


def _sheet_column(cells: pd.Series, dialect: Dialect) -> pd.Series:
    is_missing = cells.isin(MISSING | set(dialect.na))
    types = set(map(type, cells[~is_missing]))
    if types and types <= {int, float}:
        return cells.where(~is_missing).astype(float).convert_dtypes()
    texts = _as_text(cells, dialect)
    # Numbers are often stored as text by mistake, but not with leading zeros.
    are_codes = types == {str} and texts.str.fullmatch(r"0\d+").any()
    return texts.astype(TYPED_TEXT) if are_codes else texts


def read_parquet(path: Path, dialect: Dialect) -> pd.DataFrame:
    arrow = require("pyarrow", "parquet")
    try:
        with path.open("rb") as file:
            frame = pd.read_parquet(file)
    except arrow.ArrowException as error:
        raise FoldwiseError(f"It is not a Parquet file that can be read ({error}).") from error
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    if frame.empty:
        raise FoldwiseError("It has no rows of data.")
    columns = [_parquet_column(column, dialect) for _, column in frame.items()]
    table = pd.concat(columns, axis=1)
    table.columns = [tidy(str(name)) for name in frame.columns]
    table.index = pd.RangeIndex(1, len(table) + 1, name="line")
    return table


def _parquet_column(column: pd.Series, dialect: Dialect) -> pd.Series:
    if column.dtype.kind in "iuf":
        return column
    is_text = pd.api.types.infer_dtype(column.dropna().astype(object)) == "string"
    return _as_text(column, dialect).astype(TYPED_TEXT if is_text else object)


def _as_text(column: pd.Series, dialect: Dialect) -> pd.Series:
    cells = (float(cell) if isinstance(cell, Decimal) else cell for cell in column.astype(object))
    texts = pd.Series([cell_text(cell, dialect.point) for cell in cells], column.index, object)
    return texts.mask(column.isna(), "")

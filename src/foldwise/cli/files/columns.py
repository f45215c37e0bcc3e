"""What a column holds: numbers, dates or text. A cell that does not fit stops the reading."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from foldwise.cli.files.categories import usual_spellings, without_quotes
from foldwise.cli.files.dates import (
    are_iso_dates,
    check_year_comes_last,
    day_comes_first,
    first_year_of_century,
    meant_as_dates,
    parse_dates,
)
from foldwise.cli.files.dialect import MISSING, TYPED_TEXT, Dialect, cell_text
from foldwise.cli.files.names import tidy
from foldwise.cli.files.numbers import (
    NOT_A_NUMBER,
    check_marks_of_money,
    check_points_are_decimal,
    is_currency,
    meant_as_numbers,
    number_remedy,
    parse_numbers,
    split_unit,
)
from foldwise.data.errors import FoldwiseError, listing, notice
from foldwise.data.rows import Array

_NO_VALUE = NOT_A_NUMBER | {"None"}
"""Missing among numbers and dates, but a category among other text."""
_MOST_CATEGORIES, _MANY_TEXTS = 20, 20_000
_FORMULA_ERRORS = {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!"}


@dataclass(frozen=True)
class Kind:
    """How a column is read, so that new rows can be read in the same way."""

    name: Literal["number", "date", "text"]
    day_first: bool | None = None
    verbatim: bool = False
    """For text: "NA" and its like are values, and only an empty cell or --na is missing."""
    first_year: int | None = None
    """For dates: the first of the hundred years that two-digit years stand for."""
    unit: str = ""
    spellings: Mapping[str, str] | None = None
    """For text: by each category in lower case, how it is spelled."""


NUMBER = Kind("number")
VERBATIM = Kind("text", verbatim=True)


def read_columns(
    cells: pd.DataFrame, dialect: Dialect, known: Mapping[str, Kind]
) -> tuple[pd.DataFrame, dict[str, Kind]]:
    """Typed columns and their kinds; those in `known` must be of the kind given."""
    values, kinds, problems = {}, {}, {}
    for name, column in cells.items():
        try:
            values[name], kinds[name] = _read(column, dialect, known.get(name))
        except FoldwiseError as error:
            problems[name] = error
    if problems:
        first, *others = problems
        message = f"Column {first!r} {problems[first]}"
        if first not in known and cells[first].nunique() <= _MOST_CATEGORIES + _n_codes(
            cells[first]
        ):
            message += f" To take the column as categories, use --text {first!r}."
        if others:
            message += f" Also look at {listing(others)}."
        raise FoldwiseError(message)
    return pd.DataFrame(values, index=cells.index), kinds


def _n_codes(column: pd.Series) -> int:
    """If it has a code such as A17 among its numbers, all its values may be codes."""
    has_code = column.astype(str).str.fullmatch(r"\s*[A-Za-z]+[-_ ]?\d+[A-Za-z]*\s*").any()
    return len(column) if has_code else 0


def _read(column: pd.Series, dialect: Dialect, kind: Kind | None) -> tuple[Array, Kind]:
    if column.dtype.kind in "iuf" and (kind is None or kind.name == "number"):
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
        return _finish_numbers(numbers, column.index, dialect), kind or NUMBER
    if kind is None and column.dtype == TYPED_TEXT:
        kind = None if meant_as_dates(column[column != ""][:2000].tolist()) else VERBATIM
    codes, texts = _distinct(column, dialect, kind)
    texts = texts if kind and kind.verbatim else without_quotes(texts)
    found, rows = kind or _infer(texts), pd.Series(codes, column.index, name=column.name)
    if found.name == "text":
        values, found = _categories(texts, rows, found)
    elif found.name == "date":
        values, found = _dates(texts, rows, dialect, found)
    else:
        values, found = _numbers(texts, rows, dialect, kind)
        return _finish_numbers(values[codes], column.index, dialect), found
    return values[codes], found


def _categories(texts: list[str], rows: pd.Series, kind: Kind) -> tuple[Array, Kind]:
    """These three functions give a value for each text, and then one for a missing cell."""
    spellings = kind.spellings
    if spellings is None:
        counts = np.bincount(rows + 1, minlength=len(texts) + 1)[1:].tolist()
        are_ids = len(texts) > _MANY_TEXTS and len(set(map(str.casefold, texts))) == len(texts)
        spellings = {} if kind.verbatim or are_ids else usual_spellings(texts, counts)
    if not kind.verbatim and (error := next(filter(_FORMULA_ERRORS.__contains__, texts), None)):
        line = (rows == texts.index(error)).idxmax()
        raise FoldwiseError(
            f"holds text, but line {line} has {error!r}. If that formula's error marks a missing "
            f"value, use --na {error!r}."
        )
    values = [spellings.get(text.casefold(), text) for text in texts] if spellings else texts
    if values != texts:
        old, new = next(pair for pair in zip(texts, values, strict=True) if pair[0] != pair[1])
        notice(
            f"In {rows.name!r}, {old!r} is read as {new!r}. To keep letter "
            f"case apart, use --text {rows.name!r}."
        )
    return np.array([*values, np.nan], dtype=object), replace(kind, spellings=spellings)


def _dates(texts: list[str], rows: pd.Series, dialect: Dialect, kind: Kind) -> tuple[Array, Kind]:
    default = kind.day_first if dialect.day_first is None else dialect.day_first
    doubtful = [] if are_iso_dates(texts) else texts
    if default is None:
        check_year_comes_last(doubtful)
    first_year = kind.first_year or first_year_of_century(doubtful)
    kind = Kind("date", day_comes_first(doubtful, default), first_year=first_year)
    dates = np.append(parse_dates(texts, kind.day_first, first_year), np.datetime64("NaT"))
    _check_parsed(dates, texts, rows, kind)
    return dates, kind


def _numbers(
    texts: list[str], rows: pd.Series, dialect: Dialect, known: Kind | None
) -> tuple[Array, Kind]:
    written = [text for text in texts if text not in _NO_VALUE]
    bare, unit = split_unit(written)
    if known and unit not in ("", known.unit):
        raise FoldwiseError(f"has the unit {unit!r}, and it should have {known.unit or 'none'}.")
    if is_currency(unit) and not dialect.thousands:
        if dialect.decimal is None:
            check_marks_of_money(bare, unit)
        dialect = replace(dialect, thousands="," if dialect.point == "." else ".")
    without_unit = dict(zip(written, bare, strict=True))
    texts = [without_unit.get(text, text) for text in texts]
    numbers = np.append(parse_numbers(texts, dialect), np.nan)
    _check_parsed(numbers, texts, rows, NUMBER)
    if known is None and dialect.decimal is None:
        check_points_are_decimal(bare)
    return numbers, known or Kind("number", unit=unit)


def _distinct(column: pd.Series, dialect: Dialect, kind: Kind | None) -> tuple[Array, list[str]]:
    """Each different text once, so that it is parsed once, and each row's code (-1 if missing)."""
    missing = {"", *map(tidy, dialect.na), *(() if kind and kind.verbatim else MISSING)}
    codes, written = pd.factorize(column.to_numpy(dtype=object))
    if len(written) > _MANY_TEXTS and _are_tidy(written) and missing.isdisjoint(written):
        return codes, written.tolist()
    tidied = (tidy(cell_text(cell, dialect.point)) for cell in written)
    texts = [None if text in missing else text for text in tidied]
    merged, distinct = pd.factorize(np.array([*texts, None], dtype=object))
    return merged[codes], list(distinct)


def _are_tidy(cells: Array) -> bool:
    """A quick test for ids and times, which are different in every row."""
    if pd.api.types.infer_dtype(cells) != "string":
        return False
    joined = "|".join(["", *cells, ""])
    has_spaces = " " in joined and any(each in joined for each in ("| ", " |", "  "))
    return joined.isascii() and joined.isprintable() and not has_spaces


def _infer(texts: list[str]) -> Kind:
    sample = texts[:: len(texts) // 2000 + 1]
    if meant_as_dates(sample):
        return Kind("date")
    others = [text for text in sample if text not in NOT_A_NUMBER]
    all_parse = not np.isnan(parse_numbers(others, Dialect())).any()  # Such as "inf", or none.
    return NUMBER if all_parse or meant_as_numbers(sample) else Kind("text")


def _check_parsed(parsed: Array, texts: list[str], codes: pd.Series, kind: Kind) -> None:
    """Refuse the first text that gave no number or date, and does not mark a missing value."""
    for code in np.flatnonzero(pd.isna(parsed[:-1])):
        if (text := texts[code]) in _NO_VALUE:
            continue
        remedy = (
            number_remedy(text)
            if kind.name == "number"
            else f"Write all its dates in one way, or use --na {text!r} if it is a missing value."
        )
        line = (codes == code).idxmax()
        raise FoldwiseError(f"holds {kind.name}s, but line {line} has {text[:60]!r}. {remedy}")


def _finish_numbers(numbers: Array, lines: pd.Index, dialect: Dialect) -> Array:
    # A marker such as -200 may also be written as -200.0.
    numbers = np.where(np.isin(numbers, parse_numbers(dialect.na, dialect)), np.nan, numbers)
    infinite = np.flatnonzero(np.isinf(numbers))
    if len(infinite):
        raise FoldwiseError(
            f"has an infinite number on line {lines[infinite[0]]}. To take it as missing, use "
            f"--na={numbers[infinite[0]]}."
        )
    is_whole = np.all((numbers == np.round(numbers)) & (np.abs(numbers) <= 2**53))
    return numbers.astype(np.int64) if is_whole else numbers

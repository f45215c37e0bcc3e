"""Dates in text. Whether the day or the month comes first is never guessed."""

import re
from collections.abc import Sequence
from itertools import pairwise

import pandas as pd

from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Array

_CLOCK = r"(?:,?[ T]\d{1,2}:\d\d.{0,60})?"
_FIELD = r"(0?[1-9]|[12]\d|3[01])"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR = r"(?:\d{4}|\d\d)"
_YEAR_LAST = re.compile(rf"{_FIELD}[-/.]{_FIELD}[-/.]{_YEAR}{_CLOCK}")
_PLAIN = re.compile(
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d-(?:0[1-9]|1[0-2])"
    rf"|\d\d?[- ]{_MONTH},?[- ]{_YEAR}|{_MONTH} \d\d?,? \d{{4}}){_CLOCK}"
    r"|(?:19|20)\d{6}T\d{4}(?:\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:?\d\d)?",
    re.IGNORECASE,
)
_SHORT_YEAR = re.compile(
    rf"(?i)(?:\d\d?(?:[-/.]\d\d?[-/.]|[- ]{_MONTH},?[- ])|{_MONTH}-)(\d\d)(?!\d)"
)
_SHORT_FIELDS = re.compile(r"(\d\d)[-/.](\d\d)[-/.](\d\d)(?!\d)")
_MONTH_AND_YEAR = re.compile(rf"(?i){_MONTH}(?:-\d\d|[- ]\d{{4}})")
_ZONE = re.compile(r" ?(?:GMT|UTC) ?([-+])(\d\d?):?(\d\d)?(?: \(.*\))?$")
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_ISO_FORM = re.compile(rb"0000-00-00([ T]00:00(:00(\.0+)?)?Z?)?\n")
_LAST_YEAR = 2049
_MOST_YEARS_SPANNED = 90


def _is_date(text: str) -> bool:
    return bool(
        _PLAIN.fullmatch(text) or _YEAR_LAST.fullmatch(text) or _MONTH_AND_YEAR.fullmatch(text)
    )


def meant_as_dates(texts: Sequence[str]) -> bool:
    return 2 * sum(map(_is_date, texts)) > len(texts)


def are_iso_dates(texts: Sequence[str]) -> bool:
    """Whether all have the same one of the usual forms. This is quick for any number of them."""
    joined = ("\n".join(texts) + "\n").encode().translate(_DIGITS_AS_ZERO)
    form = joined[: joined.index(b"\n") + 1]
    return bool(_ISO_FORM.fullmatch(form)) and joined == form * len(texts)


def day_comes_first(texts: Sequence[str], default: bool | None) -> bool | None:
    """The order that these dates show, else the default; None where it makes no difference."""
    pairs = [(int(m[1]), int(m[2]), m[0]) for m in map(_YEAR_LAST.fullmatch, texts) if m]
    if any(first > 12 for first, _, _ in pairs):
        return True
    if any(second > 12 for _, second, _ in pairs):
        return False
    ambiguous = next((text for first, second, text in pairs if first != second), None)
    if ambiguous and default is None:
        raise FoldwiseError(
            f"has dates such as {ambiguous!r}, which can be read in two ways. Use --day-first "
            "or --month-first."
        )
    return default


def check_year_comes_last(texts: Sequence[str]) -> None:
    """In 23-01-31 it may come first. The field with fewer values is then the likelier year."""
    fields = [tuple(map(int, m.groups())) for m in map(_SHORT_FIELDS.match, texts) if m]
    if not fields or any(month > 12 or not 1 <= last <= 31 for _, month, last in fields):
        return
    firsts, _, lasts = map(set, zip(*fields, strict=True))
    if len(lasts) > max(2 * len(firsts), 24):
        raise FoldwiseError(
            f"has dates such as {texts[0]!r}, whose year may come first. Write the years with "
            "four digits; or, if the year comes last, use --day-first or --month-first."
        )


def first_year_of_century(texts: Sequence[str]) -> int | None:
    """The first of the hundred years that two-digit years stand for. None if there are none.

    They are taken to lie as close together as they can, whatever today's date is.
    """
    years = sorted({int(match[1]) for match in map(_SHORT_YEAR.match, texts) if match})
    if not years:
        return None
    gaps = {year: (after - year - 1) % 100 + 1 for year, after in pairwise([*years, years[0]])}
    last = max(gaps, key=gaps.__getitem__)
    if 100 - gaps[last] > _MOST_YEARS_SPANNED:
        raise FoldwiseError(
            "has two-digit years from nearly a whole century, so their order is unknown. Write "
            "the years with four digits."
        )
    return _LAST_YEAR - (_LAST_YEAR - last) % 100 + gaps[last] // 2 - 99


def parse_dates(texts: Sequence[str], day_first: bool | None, first_year: int | None) -> Array:
    """Dates, in UTC where they have an offset; NaT for each text that is not a date."""

    def unambiguous(text: str) -> str | None:
        if first_year and (short := _SHORT_YEAR.match(text)):
            year = first_year + (int(short[1]) - first_year) % 100
            text = f"{text[: short.start(1)]}{year}{text[short.end(1) :]}"
        # pandas would read GMT+2 as POSIX does: as two hours behind.
        text = _ZONE.sub(lambda zone: f" {zone[1]}{zone[2]:0>2}:{zone[3] or '00'}", text)
        match = _YEAR_LAST.fullmatch(text)
        if match is None:
            return text if _is_date(text) else None
        day, month = (match[1], match[2]) if day_first else (match[2], match[1])
        # pandas would swap a month of 13 with the day, for that one date.
        return f"{month}/{day}/{text[match.end(2) + 1 :]}" if int(month) <= 12 else None

    is_iso = are_iso_dates(texts)
    known = pd.Index(texts if is_iso else list(map(unambiguous, texts)), dtype=object)
    form = "ISO8601" if is_iso else "mixed"
    dates = pd.to_datetime(known, format=form, utc=True, errors="coerce", cache=False)
    return dates.tz_localize(None).as_unit("us").to_numpy()

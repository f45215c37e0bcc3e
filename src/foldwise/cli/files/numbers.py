"""Numbers in text, and text that was meant as numbers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from foldwise.cli.files.dialect import Dialect
from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Array

NOT_A_NUMBER = frozenset({"-nan", "+nan", "-NaN", "NAN", "Nan"})
"""How other programs write a float that is missing."""

_DIGITS = r"(?:\d{1,3}(?:[,.'\u2019 ]\d{2,3})*[,.'\u2019 ]\d{3}|\d+)(?:[.,]\d+)?|[.,]\d+"
_ANY_STYLE = re.compile(rf"[-+\u2212]?(?:{_DIGITS})(?:[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_SIGNS = r"(?:[-+\u2212\u2013(<>~'$\u00a2-\u00a5\u20a0-\u20c0 ]|R\$|USD|EUR|GBP|CHF)*"
_WITH_UNIT = re.compile(rf"{_SIGNS}{_ANY_STYLE.pattern}[-) ]*(?P<unit>(?:\D{{1,12}}[23]?)?)")
_CURRENCY = r"(?:[A-Z]{0,2}[$\u00a3\u00a5\u20a0-\u20c0]|USD|EUR|GBP|CHF)"
_NUMBER_AND_UNIT = re.compile(
    rf"(?P<sign>[-+\u2212]?)(?P<before>{_CURRENCY}?) ?(?P<number>{_ANY_STYLE.pattern}) ?"
    r"(?P<after>(?:[^\d\s(),.'\"+-][^\d()]{0,11}[23]?)?)"
)


def is_number(text: str) -> bool:
    """Whether this is a number under some choice of decimal and thousands marks."""
    return _ANY_STYLE.fullmatch(text.strip()) is not None


def parse_numbers(texts: Sequence[str], dialect: Dialect) -> Array:
    """Floats, with NaN for each text that is not a number in this dialect.

    This is for the columns that pandas leaves as text. Its own `thousands` option takes the mark
    anywhere in a number, and so would read 1,5 as 15.
    """
    point = re.escape(dialect.point)
    whole = r"\d+"
    if dialect.thousands:
        whole += rf"|[1-9]\d{{0,2}}(?:{re.escape(dialect.thousands)}\d{{3}})+"
    valid = re.compile(
        rf"[-+\u2212]?(?:(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?|inf(?:inity)?)",
        re.IGNORECASE,
    )
    plain = str.maketrans({dialect.point: ".", dialect.thousands or "_": None, "\u2212": "-"})
    return np.array(
        [float(text.translate(plain)) if valid.fullmatch(text) else np.nan for text in texts]
    )


def meant_as_numbers(texts: Sequence[str]) -> bool:
    """Whether most of these distinct texts are numbers, bare or with one unit such as kg or %."""
    units = Counter(match["unit"] for match in map(_WITH_UNIT.fullmatch, texts) if match)
    bare = units.pop("", 0)
    return 2 * (bare + max(units.values(), default=0)) > len(texts)


def split_unit(texts: Sequence[str]) -> tuple[list[str], str]:
    """The bare numbers, and the one unit or currency that all have; otherwise the same texts."""
    matches = [_NUMBER_AND_UNIT.fullmatch(text) for text in texts]
    units = {f"{match['before']}{match['after']}" if match else "" for match in matches}
    if len(units) != 1 or "" in units:
        return list(texts), ""
    return [f"{match['sign']}{match['number']}" for match in filter(None, matches)], units.pop()


def is_currency(unit: str) -> bool:
    return re.fullmatch(_CURRENCY, unit) is not None


def shows_decimal_commas(cells: Iterable[str]) -> bool:
    """Whether some of these are numbers only with a decimal comma, and none only with a point."""
    numbers = [split_unit([cell.strip()])[0][0] for cell in cells]
    with_point, with_comma = (
        ~np.isnan(parse_numbers(numbers, Dialect(decimal=point, thousands=mark)))
        for point, mark in (".,", ",.")
    )
    return bool((with_comma & ~with_point).any() and not (with_point & ~with_comma).any())


def points_may_mark_thousands(texts: Iterable[str]) -> bool:
    return all(_THOUSANDS.fullmatch(text.strip()) for text in texts if "." in text)


def check_points_are_decimal(texts: Sequence[str]) -> None:
    """In much of Europe, 950 beside 1.200 and 12.345 are all whole numbers."""
    pointed = [text for text in texts if "." in text]
    if not pointed or not points_may_mark_thousands(pointed):
        return
    digits = max((len(text.lstrip("-0")) for text in texts if "." not in text), default=0)
    is_padded = any(text.endswith("0") for text in pointed)
    if digits in ((1, 2, 3) if is_padded else (3,)):
        raise FoldwiseError(
            f"has numbers such as {pointed[0]!r}, whose point may mark thousands. Use "
            "--decimal ',' --thousands '.' if it does, and --decimal '.' if not."
        )


def check_marks_of_money(texts: Sequence[str], unit: str) -> None:
    """$1,200 is over a thousand, but a price in euros may be written in either style."""
    marked = [text for text in texts if "." in text or "," in text]
    is_open = bool(marked) and all(_THOUSANDS.fullmatch(e.replace(",", ".")) for e in marked)
    if is_open and unit in ("\u20ac", "EUR"):
        raise FoldwiseError(
            f"has amounts such as {marked[0]!r}, whose mark may be for thousands or for decimals. "
            "Use --decimal ',' or --decimal '.'."
        )


def number_remedy(text: str) -> str:
    """What would make a number, or a missing value, of this text."""
    if is_number(text):
        marks = [(point, mark) for point in ".," for mark in (None, *",.' ") if mark != point]
        flags = [
            f"--decimal {point!r}" + (f" --thousands {mark!r}" if mark else "")
            for point, mark in marks
            if (mark is None or mark in text)
            and not np.isnan(parse_numbers([text], Dialect(decimal=point, thousands=mark))[0])
        ]
        if flags:
            return f"To read it as a number, use {' or '.join(flags)}."
    if _WITH_UNIT.fullmatch(text):
        return (
            "Save the column as plain numbers, or with the same unit in every row and no brackets."
        )
    return (
        f"If it marks a missing value, use --na {text!r}; if the line is not a row of data "
        "(units, a total), delete it."
    )

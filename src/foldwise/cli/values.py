"""Parameter values as they are typed: one value, a list or a range."""

import ast
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from foldwise.data.errors import FoldwiseError
from foldwise.data.limits import SWEEP_VALUES

_LOG_VALUES = 10
_WORDS = {"none": None, "true": True, "false": False, "inf": float("inf")}
_NUMBER = r"[-+]?(?:\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,2})?"
_RANGE = re.compile(rf"({_NUMBER})\.\.({_NUMBER})(?::({_NUMBER})|:(log)(\d{{0,30}}))?")
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(\[{]*[)\]}])")


def split_list(text: str) -> list[str]:
    return [part.strip() for part in _COMMA_OUTSIDE_BRACKETS.split(text)]


def parse_value(text: str) -> Any:
    """A Python literal, or else the text itself. Nothing is run."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def assignments(texts: Iterable[str]) -> dict[str, str]:
    """The two sides of each `name=value`."""
    pairs = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if not name.isidentifier() or not value:
            raise FoldwiseError(f"Write a parameter as name=value, not {text!r}.")
        if name in pairs:
            raise FoldwiseError(f"The parameter {name!r} is given twice.")
        pairs[name] = value
    return pairs


def parse_values(text: str) -> list[Any]:
    """`2,4,None`, `30..150`, `0.1..1:0.1` or `0.01..100:log9`. A range includes both ends."""
    _check_count(text.count(","), "The list")
    values = []
    for part in split_list(text):
        if match := _RANGE.fullmatch(part):
            values += _expand(match)
        elif not part or re.match(rf"{_NUMBER}(\.\.|:|-\d)|range\(", part):
            raise FoldwiseError(
                f"Cannot read the values {text!r}. Write a list such as 2,4,8, or a range such as "
                "30..150, 30..150:10 or 0.01..100:log9."
            )
        else:
            values.append(parse_value(part))
        _check_count(len(values), text)
    return values


def parse_space(text: str) -> Any:
    """As `parse_values`, but `0.5..1.0` and `0.01..100:log` are distributions to draw from."""
    match = _RANGE.fullmatch(text)
    if not match or match[3] or match[5] or _are_whole(match):
        return parse_values(text)
    from scipy import stats

    low, high = float(match[1]), float(match[2])
    if high <= low or (match[4] and low <= 0):
        raise FoldwiseError(f"The range {text} must rise and, on a log scale, start above 0.")
    return stats.loguniform(low, high) if match[4] else stats.uniform(low, high - low)


def _are_whole(match: re.Match[str]) -> bool:
    return all(re.fullmatch(r"[-+]?\d+", text or "1") for text in match.group(1, 2, 3))


def _expand(match: re.Match[str]) -> list[Any]:
    first, last, step = Decimal(match[1]), Decimal(match[2]), Decimal(match[3] or 1)
    whole = _are_whole(match)
    if last <= first or step <= 0:
        raise FoldwiseError(f"The range {match[0]} must rise, in steps above 0.")
    if match[4]:
        count = int(match[5] or _LOG_VALUES)
        _check_count(count, match[0])
        if first <= 0 or count < 2:
            raise FoldwiseError(f"The log range {match[0]} needs a start above 0 and 2 values.")
        inner = (first * (last / first) ** (Decimal(i) / (count - 1)) for i in range(1, count - 1))
        values = [first, *(Decimal(f"{value:.3g}") for value in inner), last]
    elif whole or match[3]:
        count = int((last - first) / step) + 1
        _check_count(count, match[0])
        values = [first + i * step for i in range(count)]
    else:
        raise FoldwiseError(f"Give the range a step, as in {match[0]}:0.1 or {match[0]}:log9.")
    return list(dict.fromkeys(round(value) if whole else float(value) for value in values))


def _check_count(count: int, text: str) -> None:
    if count > SWEEP_VALUES:
        raise FoldwiseError(f"{text} has over {SWEEP_VALUES:,} values. Take larger steps.")

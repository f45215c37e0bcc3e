"""Names, values and lists as text that is the same in every process."""

import ast
import itertools
import math
import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from typing import Any


def without_addresses(text: str) -> str:
    """A repr without the memory addresses in it."""
    return re.sub(r" at 0x\w+", "", text)


def unused_name(name: str, used: Container[str]) -> str:
    """The name itself, or else the name with the first free number after it."""
    alternatives = (f"{name} ({number})" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], alternatives) if each not in used)


def numbered(texts: Iterable[str]) -> list[str]:
    """The texts, with a number after each that occurred before."""
    found: dict[str, None] = {}
    for text in texts:
        found[unused_name(text, found)] = None
    return list(found)


def to_text(value: Any) -> str:
    """A parameter's value as a study stores it."""
    return " ".join(without_addresses(repr(value)).splitlines())


def from_text(text: str) -> Any:
    """The value if it is a literal. An object, such as an estimator, stays its description."""
    try:
        return int(text) if text.isdecimal() else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return float(text) if text in ("inf", "-inf", "nan") else text


def is_literal(text: str) -> bool:
    return from_text(text) is not text


def are_numbers(values: Iterable[Any]) -> bool:
    return all(type(value) in (int, float) and math.isfinite(value) for value in values)


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each parameter's name without its pipeline steps, unless another would then read the same."""
    short = {path: path.rpartition("__")[2] for path in paths}
    counts = Counter(short.values())
    return {path: name if counts[name] == 1 else path for path, name in short.items()}


def value_text(value: Any) -> str:
    """To scikit-learn, 1 and 1.0 can mean different things, so a float keeps its point."""
    return " ".join(str(float(f"{value:.6g}") if isinstance(value, float) else value).split())


def setting_text(setting: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value_text(value)}" for name, value in setting.items())


def weights_text(weights: Mapping[str, float]) -> str:
    return " + ".join(f"{weight:.0%} {name!r}" for name, weight in weights.items())


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(texts: Iterable[str], most: int = 5) -> str:
    """List the first few, and count the rest."""
    texts = list(texts)
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" * (len(texts) > most))

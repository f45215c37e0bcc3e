"""Users' words in a plot: never mathematics, never wider than the room, in a font that has them."""

import textwrap
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axis import Axis
from matplotlib.ft2font import FT2Font

SIZE = 9.5
LETTERS_PER_INCH = 12.5


def literal(text: str, size: float = SIZE) -> dict[str, Any]:
    """The properties under which matplotlib draws this text as it stands."""
    families = list(matplotlib.rcParams["font.family"])
    if not text.isascii():
        usual = font_manager.findfont(font_manager.FontProperties())
        families += _fonts_for(_lacking(usual, frozenset(text) - {"\n"}))
    return {"parse_math": False, "usetex": False, "fontfamily": families, "fontsize": size}


def fit(text: str, inches: float, lines: int = 1) -> str:
    """The text on at most so many lines. It loses its middle, since names often differ last."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    width = max(6, int(inches * LETTERS_PER_INCH / (1 + wide / (len(text) or 1))))
    if len(text) <= width:
        return text
    if len(wrapped := textwrap.wrap(text, width)) <= lines:
        return "\n".join(wrapped)
    if lines == 2 and len(wrapped) > 2 and len(text) > 2 * width:
        last_words = textwrap.wrap(text[::-1], width, break_on_hyphens=False)[0][::-1]
        return f"{text[: width - 1]}…\n{last_words}"
    room = width * lines
    if len(text) > room:
        text = f"{text[: room // 2 - 1]}…{text[-(room // 2) :]}"
    return "\n".join(text[start : start + width] for start in range(0, len(text), width))


def name_axis(axis: Axis, name: str, inches: float) -> None:
    name = fit(name, inches, lines=2)
    axis.set_label_text(name, **literal(name))


def name_ticks(
    axis: Axis, places: Sequence[float], names: Sequence[str], inches: float, lines: int = 1
) -> None:
    labels = [fit(name, inches, lines) for name in names]
    if len(set(labels)) < len(set(names)):  # Shortening has made twins.
        labels = [fit(f"{number}. {name}", inches, lines) for number, name in enumerate(names, 1)]
    axis.set_ticks(places, labels, linespacing=1, **literal("".join(labels)))


@lru_cache(maxsize=256)
def _fonts_for(letters: frozenset[str]) -> list[str]:
    """Installed families that have these letters.

    Matplotlib's own stand-in boxes come last. Named outright, they raise no warning a letter.
    """
    upright = (font for font in font_manager.fontManager.ttflist if font.style == "normal")
    files = {font.name: font.fname for font in upright if font.weight == 400}
    families = []
    for family in sorted(files, key=lambda name: ("Last" in name, "Sans" not in name, name)):
        if letters and (rest := _lacking(files[family], letters)) != letters:
            families.append(family)
            letters = rest
    return families


def _lacking(font_file: str, letters: frozenset[str]) -> frozenset[str]:
    with suppress(OSError, RuntimeError):  # Matplotlib's list may name a font that is gone.
        font = FT2Font(font_file)
        return frozenset(letter for letter in letters if not font.get_char_index(ord(letter)))
    return letters

"""One category that is spelled in several ways."""

from collections import Counter, defaultdict
from collections.abc import Sequence

_SHORT_WORDS = ("no", "ok")
_TRUTHS = {"true": "True", "false": "False"}
_RARE = 0.1


def usual_spellings(texts: Sequence[str], counts: Sequence[int]) -> dict[str, str]:
    """The most common spelling of each text, by its lower case, apart from codes."""
    if all(text.lower() in _TRUTHS for text in texts):  # A spreadsheet saves True as TRUE.
        return dict(_TRUTHS)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in zip(texts, counts, strict=True):
        spellings[text.casefold()][text] += count
    words = {key: each for key, each in spellings.items() if not _are_codes(key, each)}
    return {key: each.most_common(1)[0][0] for key, each in words.items()}


def _are_codes(key: str, spellings: Counter[str]) -> bool:
    """Such as a and A, AAA and Aaa, or Mbps and MBps; but not Leeds and LEEDS, or No and no."""
    if key not in _SHORT_WORDS and (len(key) < 3 or (len(set(key)) <= 2 and key.isalpha())):
        return True
    usual = (key, key.upper(), key.title(), key.capitalize())
    mixed = [each for each in spellings if each not in usual]
    is_common = min(spellings.values()) >= _RARE * spellings.total()
    return len(mixed) > 1 or (len(spellings) > 1 and bool(mixed) and is_common)


def without_quotes(texts: list[str]) -> list[str]:
    """Some programs put single quotes around every cell."""
    are_quoted = all(len(text) > 2 and text[0] == text[-1] == "'" for text in texts)
    return [text[1:-1] for text in texts] if are_quoted else texts

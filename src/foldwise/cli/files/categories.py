"""One category that is spelled in several ways."""

from collections import Counter, defaultdict
from collections.abc import Sequence

_SHORT_WORDS = ("no", "ok")
_TRUTHS = {"true": "True", "false": "False"}


def usual_spellings(texts: Sequence[str], counts: Sequence[int]) -> dict[str, str]:
    """The most common spelling of each text, by its lower case. Empty if case tells codes apart."""
    if all(text.lower() in _TRUTHS for text in texts):  # A spreadsheet saves True as TRUE.
        return dict(_TRUTHS)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in zip(texts, counts, strict=True):
        spellings[text.casefold()][text] += count
    if any(len(each) > 1 and _are_codes(key, list(each)) for key, each in spellings.items()):
        return {}
    return {key: each.most_common(1)[0][0] for key, each in spellings.items()}


def _are_codes(key: str, spellings: list[str]) -> bool:
    """Such as a and A, Aa and AA, or xK3b and Xk3B; but not Leeds and LEEDS, or No and no."""
    usual = (key, key.upper(), key.title(), key.capitalize())
    is_short = len(key) < 3 and key not in _SHORT_WORDS
    return is_short or sum(each not in usual for each in spellings) > 1


def without_quotes(texts: list[str]) -> list[str]:
    """Some programs put single quotes around every cell."""
    are_quoted = all(len(text) > 2 and text[0] == text[-1] == "'" for text in texts)
    return [text[1:-1] for text in texts] if are_quoted else texts

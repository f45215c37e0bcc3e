"""Describing the user's objects in words that are the same in every process."""

import re


def without_addresses(text: str) -> str:
    """A repr without the memory addresses in it."""
    return re.sub(r" at 0x\w+", "", text)

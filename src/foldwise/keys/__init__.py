"""Keys that change whenever a model's predictions could, and otherwise stay the same."""

from foldwise.keys.content import fingerprint
from foldwise.keys.freezing import freeze

__all__ = ["fingerprint", "freeze"]

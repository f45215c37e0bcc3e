"""Keys that change whenever a model's predictions could, and otherwise stay the same."""

from foldwise.keys.content import fingerprint, reads_index
from foldwise.keys.freezing import freeze

__all__ = ["fingerprint", "freeze", "reads_index"]

"""Keys that change whenever a model's predictions could, and otherwise stay the same."""

from foldwise.keys.content import fingerprint, has_user_code
from foldwise.keys.freezing import freeze
from foldwise.keys.origin import release
from foldwise.keys.scope import inputs as variables_read

__all__ = ["fingerprint", "freeze", "has_user_code", "release", "variables_read"]

"""Keys that hash what is plain to see in a model and its data, and say when that is not all."""

from foldwise.keys.content import fingerprint, has_user_code
from foldwise.keys.freezing import freeze
from foldwise.keys.functions import variables_read
from foldwise.keys.origin import release

__all__ = ["fingerprint", "freeze", "has_user_code", "release", "variables_read"]

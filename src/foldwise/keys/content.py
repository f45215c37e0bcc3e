"""A hash of what objects contain, the same in every process."""

import hashlib
import os
import uuid
import weakref
from collections.abc import Iterable
from typing import Any

import pandas as pd
import sklearn

from foldwise.keys.freezing import is_cached
from foldwise.keys.origin import release
from foldwise.keys.parts import Parts
from foldwise.keys.tables import ATOMS, is_table, table_parts

_ALWAYS = ("numpy", "scipy", "sklearn")
_SETTINGS = ("transform_output", "enable_metadata_routing")
_tokens: dict[int, tuple[str, object]] = {}


def fingerprint(*objects: object, index: object = None) -> str:
    """A hex key that follows the objects' content, the user's code in them and library versions.

    A pandas index counts only inside another object, where the table may serve as a lookup. One
    given as `index` counts if the user's code among the objects names an index.
    Fitted state counts, so give an unfitted copy of a model that is going to be refitted.
    """
    walk = _Walk(Parts())
    digests = [walk.top(each) for each in objects]
    if tallies := walk.parts.met.tallies():
        walk = _Walk(Parts(tallies))
        digests = [walk.top(each) for each in objects]
    if any("index" in word for code in walk.parts.met.code for word in code.words):
        digests.append(walk.digest(index))
    settings = sklearn.get_config()
    shared = [*map(release, _ALWAYS), *(settings[name] for name in _SETTINGS)]
    return _hash([*digests, repr(shared), repr(list(walk.parts.met.inputs()))])


class _Walk:
    """Hashes a graph of objects so that it does not matter which equal parts are shared.

    A cycle is hashed as seen from where the walk entered it, so only that object's digest is
    kept, and only for use from outside. Cycles are found as in Tarjan (1972), "Depth-first
    search and linear graph algorithms".
    """

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        # Both hold on to their objects, so that no id is used twice.
        self._done: dict[int, tuple[str, dict[int, object]]] = {}
        self._open: dict[int, tuple[int, object]] = {}
        self._earliest = 0
        """The first open object that the current one leads back to."""

    def top(self, value: object) -> str:
        if isinstance(value, pd.DataFrame | pd.Series):
            return self._content(value, with_index=False)
        return self.digest(value)

    def digest(self, value: Any) -> str:
        if type(value) in ATOMS or type(value) is bytes:
            if type(value) is str:
                self.parts.met.strings.add(value)
            return hex(value) if type(value) is int else repr(value)
        if id(value) in self._done:
            digest, cycle = self._done[id(value)]
            if self._open.keys().isdisjoint(cycle.keys()):
                return digest
        if id(value) in self._open:
            place = self._open[id(value)][0]
            self._earliest = min(self._earliest, place)
            return f"back {len(self._open) - place}"
        if is_cached(value):
            return self.digest(value.__wrapped__)
        return self._visit(value)

    def _visit(self, value: object) -> str:
        place, outer = len(self._open), self._earliest
        self._open[id(value)] = place, value
        self._earliest = place
        digest = self._content(value)
        if self._earliest == place:
            cycle = [self._open.popitem() for _ in range(len(self._open) - place)]
            self._done[id(value)] = digest, dict(cycle)
        self._earliest = min(outer, self._earliest)
        return digest

    def _content(self, value: Any, with_index: bool = True) -> str:
        try:
            if type(value) in (set, frozenset):
                return _hash([type(value).__name__, *sorted(map(self.digest, value))])
            if type(value) in (list, tuple, dict) or not is_table(value):
                return _hash(map(self.digest, self.parts(value)))
            parts = [type(value), *table_parts(value, self.digest)]
            if with_index and isinstance(value, pd.DataFrame | pd.Series):
                parts.append(value.index)
            return _hash(map(self.digest, parts))
        except Exception:
            # Taking an object apart runs its own code, which may raise anything.
            return _token(value) + self.digest(getattr(value, "__dict__", None))


def _hash(digests: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(digests).encode()).hexdigest()


def _token(value: object) -> str:
    """Stands for an object that cannot be hashed, for as long as it lives in this process."""
    key = id(value)
    if key not in _tokens:
        try:
            holder: object = weakref.ref(value, lambda _: _tokens.pop(key, None))
        except TypeError:
            holder = value
        _tokens[key] = uuid.uuid4().hex, holder
    return f"{_tokens[key][0]} {os.getpid()}"


def has_user_code(*objects: object) -> bool:
    """Whether the objects hold code that may read things which `fingerprint` cannot see."""
    walk = _Walk(Parts())
    for each in objects:
        walk.top(each)
    return bool(walk.parts.met.code)

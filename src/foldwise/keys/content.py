"""A hash of what objects contain, the same in every process."""

import hashlib
import os
import weakref
from collections import Counter
from collections.abc import Iterable
from typing import Any

import pandas as pd
import sklearn

from foldwise.keys.origin import library_name, release
from foldwise.keys.parts import Parts
from foldwise.keys.tables import ATOMS, is_table, table_parts

_LIBRARIES = ("numpy", "scipy", "sklearn")
_SETTINGS = ("transform_output", "enable_metadata_routing")
_opaque_labels: dict[int, tuple[str, object]] = {}
_opaque_counts: Counter[str] = Counter()


def fingerprint(*objects: object, index: object = None) -> str:
    """A hex key that follows the objects' content, the user's code in them and library versions.

    A pandas index counts only inside another object, where the table may serve as a lookup. One
    given as `index` counts if there is user code among the objects.
    Fitted state counts, so give an unfitted copy of a model that is going to be refitted.
    """
    walk = _Walk(objects, Parts())
    if logs := walk.parts.logs():
        # Which attributes are call logs is known only once all the code has been seen.
        walk = _Walk(objects, Parts(logs))
    settings = sklearn.get_config()
    shared = [*map(release, _LIBRARIES), *(settings[name] for name in _SETTINGS)]
    rows = walk.digest(index if walk.parts.has_user_code else None)
    return _hash([*walk.digests, rows, repr(shared)])


def has_user_code(*objects: object) -> bool:
    """Whether the objects may read something that `fingerprint` cannot see.

    It is false only if they consist of plain data and of classes and functions that are known to
    compute from their arguments alone, and none of their parameters names a file.
    """
    walk = _Walk(objects, Parts())
    return walk.parts.has_user_code or any(map(_names_a_file, walk.strings))


def _names_a_file(text: str) -> bool:
    # The suffix finds LightGBM's `forcedsplits_filename` and a vectorizer's `input="filename"`.
    # Unlike pathlib, os.path does not raise on text that could never be a path.
    return text.endswith("filename") or os.path.isfile(text)  # noqa: PTH113


class _Walk:
    """Hashes objects and everything that they lead to, each object once."""

    def __init__(self, objects: Iterable[object], parts: Parts) -> None:
        self.parts = parts
        self.strings: set[str] = set()
        self._seen: dict[int, tuple[str, object]] = {}  # It holds the objects, so no id is reused.
        self._depth = 0
        self.digests = [
            self._table(each) if isinstance(each, pd.DataFrame | pd.Series) else self.digest(each)
            for each in objects
        ]

    def digest(self, value: Any) -> str:
        if type(value) is str:
            self.strings.add(value)
        if type(value) in ATOMS or type(value) is bytes:
            return hex(value) if type(value) is int else repr(value)
        if id(value) not in self._seen:
            self._depth += 1
            self._seen[id(value)] = f"cycle to depth {self._depth}", value
            self._seen[id(value)] = self._content(value), value
            self._depth -= 1
        return self._seen[id(value)][0]

    def _content(self, value: Any) -> str:
        try:
            if type(value) in (set, frozenset):
                return _hash([type(value).__name__, *sorted(map(self._member, value))])
            if type(value) in (list, tuple, dict) or not is_table(value):
                return _hash(map(self.digest, self.parts.of(value)))
            index = value.index if isinstance(value, pd.DataFrame | pd.Series) else None
            return _hash([self._table(value), self.digest(index)])
        except Exception:
            # Taking an object apart runs its own code, which may raise anything.
            self.parts.has_user_code = True
            return _opaque_label(value)

    def _table(self, table: object) -> str:
        kind = library_name(type(table))
        parts = [kind.encode() if kind else type(table), *table_parts(table, self.digest)]
        return _hash(map(self.digest, parts))

    def _member(self, value: object) -> str:
        """A set has no fixed order, so no member's digest may depend on those before it."""
        known = len(self._seen)
        digest = self.digest(value)
        while len(self._seen) > known:
            self._seen.popitem()
        return digest


def _hash(digests: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(digests).encode()).hexdigest()


def _opaque_label(value: object) -> str:
    """A label for an object that cannot be looked into: its type and its order of appearance.

    Two connections in one sweep thus differ, and a rerun of the script gives the same labels.
    """
    key = id(value)
    if key not in _opaque_labels:
        try:
            holder: object = weakref.ref(value, lambda _: _opaque_labels.pop(key, None))
        except TypeError:
            holder = value
        kind = type(value).__qualname__
        _opaque_counts[kind] += 1
        _opaque_labels[key] = f"{kind} {_opaque_counts[kind]}", holder
    return _opaque_labels[key][0]

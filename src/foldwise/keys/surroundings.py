"""The files and environment variables that code names, and the attributes that it only writes."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from foldwise.keys.bytecode import Summary

_READER = re.compile(
    r"(read|load|scan)(_\w+|lines?|txt)?|genfromtxt|fromfile|\w+File|connect|Booster"
)
_LARGEST_READ = 1 << 25
"""A file of more bytes counts by its size and time of change."""
_LONGEST_PATH = 1024
_MOST_FOLDERS = 20


@dataclass
class Surroundings:
    """What one walk over a model has met. Only the whole tells inputs from outputs."""

    code: list[Summary] = field(default_factory=list)
    strings: set[str] = field(default_factory=set)
    named: set[tuple[str, str]] = field(default_factory=set)
    """Each variable or attribute that holds text or a path, with its value."""
    library_calls: set[str] = field(default_factory=set)

    def note(self, name: str, value: object) -> None:
        if isinstance(value, str | Path):
            self.named.add((name, str(value)))

    def tallies(self) -> frozenset[str]:
        """The names of the attributes that are written to and never read."""
        uses = [use for code in self.code for use in code.uses]
        written = {name for use in uses if use.only_writes for name in use.attributes}
        read = {name for use in uses if not use.only_writes for name in use.attributes}
        # A string may be on its way to `getattr`.
        return frozenset(written.difference(read, *(code.strings for code in self.code)))

    def inputs(self) -> Iterator[tuple[str, str]]:
        """The name and content of each file and environment variable that may be read."""
        words = self.library_calls.union(*(code.words for code in self.code))
        outputs = {word for code in self.code for word in code.outputs}
        outputs |= {value for name, value in self.named if name in outputs}
        strings = self.strings.union(*(code.strings for code in self.code))
        if words & {"environ", "getenv"}:
            names = sorted((strings - outputs).intersection(os.environ))
            variables = {name: os.environ[name] for name in names}
            yield from variables.items()
            strings.update(variables.values())
        if not any(map(_READER.fullmatch, words)) and not any(c.opens_to_read for c in self.code):
            # A library may still read one, as with LightGBM's `forcedsplits_filename`.
            strings &= {value for name, value in self.named if name.endswith("filename")}
        for name, path in _files(strings):
            if name not in outputs:
                yield name, _content(path)


def _files(strings: set[str]) -> Iterator[tuple[str, Path]]:
    """The files that the strings name, alone or as folders and a name in them."""
    names = sorted(text for text in strings if 0 < len(text) < _LONGEST_PATH)
    # Unlike pathlib, os.path does not raise on text that could never be a path.
    folders = [name for name in names if os.path.isdir(name)]  # noqa: PTH112
    folders += [str(Path(name).parent) for name in names if name.endswith(".py")]
    for folder in folders:  # The list grows, so that `root / "data" / "raw"` is followed too.
        below = (f"{folder}/{name}" for name in names if name.strip("./"))
        folders += filter(os.path.isdir, below) if len(folders) < _MOST_FOLDERS else ()
    for name in names:
        inside = [f"{folder}/{name}" for folder in folders[:_MOST_FOLDERS] if "." in name]
        for path in (os.path.expanduser(name), *inside):  # noqa: PTH111
            if not name.endswith(".py") and os.path.isfile(path):  # noqa: PTH113
                yield name, Path(path)


def _content(path: Path) -> str:
    try:
        status = path.stat()
        if not 0 < status.st_size <= _LARGEST_READ:
            return f"{status.st_size} {status.st_size and status.st_mtime_ns}"
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"

"""Small named facts of a study: names, sweeps, looks and the like."""

import json
from collections.abc import Iterator, MutableMapping
from typing import Any

from foldwise.data.errors import FoldwiseError
from foldwise.store.database import Database


class Shelf(MutableMapping[str, Any]):
    """A stored mapping of text to JSON values, in the order of first writing."""

    def __init__(self, database: Database, shelf: str) -> None:
        self._run = database.run
        self._shelf = shelf

    def __getitem__(self, name: str) -> Any:
        query = "SELECT value FROM entries WHERE shelf = ? AND name = ?"
        found = self._run(query, (self._shelf, name)) if isinstance(name, str) else None
        if not found:
            raise KeyError(name)
        return json.loads(found[0][0])

    def __setitem__(self, name: str, value: Any) -> None:
        try:
            text = json.dumps(value)
        except TypeError as error:
            raise FoldwiseError(f"{error}. Store plain numbers, text, lists and dicts.") from error
        self._run(
            """INSERT INTO entries (shelf, name, value) VALUES (?, ?, ?) ON CONFLICT (shelf, name)
            DO UPDATE SET value = excluded.value WHERE value != excluded.value""",
            (self._shelf, name, text),
        )

    def __delitem__(self, name: str) -> None:
        self._run("DELETE FROM entries WHERE shelf = ? AND name = ?", (self._shelf, name))

    def __iter__(self) -> Iterator[str]:
        query = "SELECT name FROM entries WHERE shelf = ? ORDER BY position"
        return (name for (name,) in self._run(query, (self._shelf,)))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))

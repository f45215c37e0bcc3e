"""The records of one kind, as a mapping by name."""

import json
from collections.abc import Iterator, MutableMapping
from typing import Any, TypeVar

from foldwise.data.errors import FoldwiseError
from foldwise.store.database import Database
from foldwise.store.records import Record

Value = TypeVar("Value")


class Collection(MutableMapping[str, Value]):
    """Instances of `record_type`, or plain JSON values, in the order of first writing."""

    def __init__(self, database: Database, kind: str, record_type: type[Record] | None = None):
        self._database, self._kind, self._record_type = database, kind, record_type
        self._decoded: dict[str, tuple[str, Any]] = {}

    def __getitem__(self, name: str) -> Value:
        query = "SELECT value FROM records WHERE kind = ? AND name = ?"
        found = self._database.read(query, (self._kind, name)) if isinstance(name, str) else None
        if not found:
            raise KeyError(name)
        return self._decode(name, found[0][0])

    def __setitem__(self, name: str, value: Value) -> None:
        try:
            text = to_json(value)
        except TypeError as error:
            raise FoldwiseError(f"{error}. Store plain numbers, text, lists and dicts.") from error
        self._database.write(
            """INSERT INTO records (kind, name, value) VALUES (?, ?, ?) ON CONFLICT (kind, name)
            DO UPDATE SET value = excluded.value WHERE value != excluded.value""",
            (self._kind, name, text),
        )

    def __delitem__(self, name: str) -> None:
        if name not in self:
            raise KeyError(name)
        self._database.write("DELETE FROM records WHERE kind = ? AND name = ?", (self._kind, name))

    def __iter__(self) -> Iterator[str]:
        query = "SELECT name FROM records WHERE kind = ? ORDER BY position"
        return (name for (name,) in self._database.read(query, (self._kind,)))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(self.read_all())

    def read_all(self) -> dict[str, Value]:
        """All of them, in one query."""
        query = "SELECT name, value FROM records WHERE kind = ? ORDER BY position"
        return {row[0]: self._decode(*row) for row in self._database.read(query, [self._kind])}

    def _decode(self, name: str, text: str) -> Any:
        """Records are frozen, so one whose text is unchanged can be handed out again."""
        if self._record_type is None:
            return json.loads(text)
        if name not in self._decoded or self._decoded[name][0] != text:
            self._decoded[name] = text, self._record_type.from_json(json.loads(text))
        return self._decoded[name][1]


def to_json(value: Any) -> str:
    return json.dumps(value, default=_fields)


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, Record):
        return vars(value)
    raise TypeError(f"An object of type {type(value).__name__} cannot be stored as JSON")

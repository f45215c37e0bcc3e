"""A study's record, candidates and predictions."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from foldwise.data.errors import StoreError
from foldwise.data.predictions import Predictions
from foldwise.data.record import Record
from foldwise.data.rows import Array
from foldwise.store import encoding
from foldwise.store.candidate import Candidate
from foldwise.store.database import Database
from foldwise.store.shelf import Shelf


class Store:
    """Everything a study keeps. It caches nothing, so other processes' work shows at once."""

    def __init__(self, path: Path | None, create: bool = True) -> None:
        database = Database(path, create)
        self.path = path
        self.transaction = database.transaction
        self._run = database.run
        self.settings = Shelf(database, "settings")
        self.names = Shelf(database, "names")
        self.failed_names = Shelf(database, "failed names")
        self.columns = Shelf(database, "columns")
        self.sweeps = Shelf(database, "sweeps")
        self.looks = Shelf(database, "looks")
        self.outside_scores = Shelf(database, "outside scores")
        self.masks = Shelf(database, "masks")
        self.predictability = Shelf(database, "predictability")
        self.notes = Shelf(database, "notes")

    def read_record(self) -> Record | None:
        stored = dict(self._run("SELECT name, value FROM record"))
        try:
            return encoding.decode_record(stored) if stored else None
        except (KeyError, TypeError, ValueError, EOFError) as error:
            raise StoreError(
                f"The study {self.path} is damaged ({error}). Restore it from a copy."
            ) from error

    def write_record(self, record: Record) -> None:
        with self.transaction():
            for name, value in encoding.encode_record(record).items():
                self._run("INSERT INTO record VALUES (?, ?)", (name, value))

    def candidates(self) -> dict[str, Candidate]:
        rows = self._run("SELECT * FROM candidates ORDER BY rowid")
        return {
            key: Candidate(key, label, model, json.loads(origin), digest, bool(full), bool(stop))
            for key, label, model, origin, digest, full, stop in rows
        }

    def register(self, candidates: Iterable[Candidate]) -> None:
        """Note candidates that are about to get predictions; known ones stay as they are."""
        with self.transaction():
            for new in candidates:
                self._run(
                    "INSERT OR IGNORE INTO candidates VALUES (?, ?, ?, ?, NULL, 0, 0)",
                    (new.key, new.label, new.model, json.dumps(new.origin)),
                )

    def stored_folds(self, key: str) -> set[int]:
        return {fold for (fold,) in self._run("SELECT fold FROM predictions WHERE key = ?", (key,))}

    def put_fold(self, fold: int, predictions: Mapping[str, Predictions]) -> None:
        with self.transaction():
            for key, each in predictions.items():
                self._run(
                    "INSERT OR IGNORE INTO predictions VALUES (?, ?, ?, ?)",
                    (key, fold, *encoding.encode_predictions(each)),
                )

    def predictions(self, key: str, n_folds: int) -> Predictions:
        """The candidate's predictions on the first `n_folds` folds, end to end."""
        query = "SELECT layout, data FROM predictions WHERE key = ? AND fold < ? ORDER BY fold"
        folds = self._run(query, (key, n_folds))
        if len(folds) < n_folds:
            raise StoreError("Another process has just freed these predictions. Run this again.")
        return encoding.decode_predictions(folds)

    def finish(self, key: str, n_folds: int) -> None:
        """Mark a candidate whose folds are all stored. From here on it counts as tried."""
        with self.transaction():
            digest = digest_of(*self.predictions(key, n_folds).responses.values())
            self._run("UPDATE candidates SET digest = ?, complete = 1 WHERE key = ?", (digest, key))

    def mark_stopped(self, keys: Iterable[str]) -> None:
        with self.transaction():
            for key in keys:
                self._run("UPDATE candidates SET stopped = 1 WHERE key = ?", (key,))

    def put_scores(self, digest: str, metric: str, scores: Array, influence: Array | None) -> None:
        """Keep what the user's own scorer gave, for readers who do not have its code."""
        stored = None if influence is None else encoding.to_npy(influence)
        self._run(
            "INSERT OR REPLACE INTO scores VALUES (?, ?, ?, ?)",
            (digest, metric, encoding.to_npy(scores), stored),
        )

    def scores(self, digest: str, metric: str) -> tuple[Array, Array | None] | None:
        query = "SELECT scores, influence FROM scores WHERE digest = ? AND metric = ?"
        for scores, influence in self._run(query, (digest, metric)):
            return encoding.from_npy(scores), influence and encoding.from_npy(influence)
        return None

    def drop_predictions(self, keys: Iterable[str]) -> None:
        with self.transaction():
            for key in keys:
                self._run("DELETE FROM predictions WHERE key = ?", (key,))
                self._run("UPDATE candidates SET complete = 0 WHERE key = ?", (key,))
            self._run(
                """DELETE FROM scores WHERE metric != ?
                OR digest NOT IN (SELECT digest FROM candidates WHERE complete)""",
                (self.settings.get("scoring", {}).get("key"),),
            )

    def shrink(self) -> None:
        """Give the space of dropped predictions back to the disk."""
        self._run("VACUUM")


def digest_of(*arrays: Array) -> str:
    """A hash of values. Stored studies hold these, so it is part of the format."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]

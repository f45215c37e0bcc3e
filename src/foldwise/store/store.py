"""A study's setup, candidates, predictions and records."""

import json
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from foldwise.data.errors import StoreError
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.data.setup import Setup
from foldwise.data.thresholds import Threshold
from foldwise.store import encoding, records, schema
from foldwise.store.collection import Collection, to_json
from foldwise.store.database import Database, is_writable
from foldwise.store.migration import migrate
from foldwise.store.records import Candidate, Origin

_CANDIDATE_COLUMNS = (
    "key, label, description, origin, recipe_hash, inputs, repeats, digest, identity"
)


class Store:
    """All that a study keeps. Each call reads the file, so other processes' work shows at once."""

    def __init__(self, path: Path | None, create: bool = True) -> None:
        self.path = path
        self._decoded: dict[tuple[Any, ...], Candidate] = {}
        database = self._database = Database(path, create)
        self.transaction, self.close = database.transaction, database.close
        self.settings = Collection[Any](database, "settings")
        self.names = Collection[records.Name](database, "names", records.Name)
        self.failed_names = Collection[str](database, "failed names")
        self.inputs = Collection[dict[str, str | None]](database, "inputs")
        self.sweeps = Collection[records.SweepRecord](database, "sweeps", records.SweepRecord)
        self.parameters = Collection[records.ParametersRecord](
            database, "parameters", records.ParametersRecord
        )
        self.times = Collection[records.TimesRecord](database, "times", records.TimesRecord)
        self.looks = Collection[records.LookRecord](database, "looks", records.LookRecord)
        self.findings = Collection[records.FindingRecord](
            database, "findings", records.FindingRecord
        )
        self.outside_scores = Collection[float](database, "outside scores")
        self.masks = Collection[list[str]](database, "masks")
        self.predictability = Collection[records.PredictabilityRecord](
            database, "predictability", records.PredictabilityRecord
        )
        self.source = Collection[records.SourceRecord](database, "source", records.SourceRecord)
        self.specs = Collection[records.SpecRecord](database, "specs", records.SpecRecord)
        self.notes = Collection[Any](database, "notes")
        with database.closing_on_error():
            self._bring_up_to_date(create)
        database.watch()

    def read_setup(self) -> Setup | None:
        return _read_setup(self._database)

    def write_setup(self, setup: Setup) -> None:
        with self.transaction():
            for entry in encoding.encode_setup(setup).items():
                self._database.write("INSERT OR REPLACE INTO record VALUES (?, ?)", entry)

    # Candidates

    def candidates(self) -> dict[str, Candidate]:
        return {each.key: each for each in self._select("ORDER BY rowid")}

    def candidate(self, key: str) -> Candidate:
        return self._select("WHERE key = ?", key)[0]

    def with_recipe(self, recipe_hash: str) -> list[Candidate]:
        """Newest first."""
        return self._select("WHERE recipe_hash = ? ORDER BY rowid DESC", recipe_hash)

    def with_digest(self, digest: str) -> list[Candidate]:
        return self._select("WHERE digest = ?", digest)

    def with_checksum(self, checksum: float, within: float) -> list[Candidate]:
        return self._select("WHERE checksum BETWEEN ? AND ?", checksum - within, checksum + within)

    def register(self, candidates: Iterable[Candidate]) -> None:
        """Note candidates that are about to get predictions. Known ones stay as they are."""
        self._database.write_many(
            """INSERT OR IGNORE INTO candidates (key, label, description, origin, recipe_hash,
            inputs) VALUES (?, ?, ?, ?, ?, ?)""",
            [
                (
                    new.key,
                    new.label,
                    new.description,
                    to_json(new.origin),
                    new.recipe_hash,
                    new.inputs,
                )
                for new in candidates
            ],
        )

    def set_inputs(self, key: str, inputs: str | None) -> None:
        statement = "UPDATE candidates SET inputs = ? WHERE key = ? AND inputs IS NOT ?"
        self._database.write(statement, (inputs, key, inputs))

    def identify(self, key: str, identity: str, checksum: float | None) -> None:
        """From here on the candidate counts as tried. An identity never changes."""
        statement = (
            "UPDATE candidates SET identity = ?, checksum = ? WHERE key = ? AND identity IS NULL"
        )
        self._database.write(statement, (identity, checksum, key))

    def finish(self, key: str, repeats: int, digest: str) -> None:
        statement = "UPDATE candidates SET repeats = ?, digest = ? WHERE key = ? AND repeats < ?"
        self._database.write(statement, (repeats, digest, key, repeats))

    # Predictions

    def stored_folds(self, key: str) -> set[int]:
        query = "SELECT fold FROM predictions WHERE key = ?"
        return {fold for (fold,) in self._database.read(query, (key,))}

    def has_probabilities(self, key: str, n_folds: int) -> bool:
        """Whether each of the first folds has them."""
        query = "SELECT DISTINCT layout FROM predictions WHERE key = ? AND fold < ?"
        origin = self.candidate(key).origin
        if origin.threshold:
            return origin.threshold[0] == "proba"
        return all("proba:" in layout for (layout,) in self._database.read(query, (key, n_folds)))

    def put_fold(self, fold: int, predictions: Mapping[str, Predictions]) -> None:
        rows = [(key, fold, *encoding.encode_predictions(e)) for key, e in predictions.items()]
        self._database.write_many("INSERT OR IGNORE INTO predictions VALUES (?, ?, ?, ?)", rows)

    def predictions(self, key: str, folds: range) -> Predictions:
        """The candidate's predictions on those folds, end to end.

        A threshold has none stored: they follow from those of its member.
        """
        found = self._database.read(
            """SELECT layout, data FROM predictions WHERE key = ? AND fold >= ? AND fold < ?
            ORDER BY fold""",
            (key, folds.start, folds.stop),
        )
        if not found and (origin := self.candidate(key).origin).threshold:
            return Threshold(*origin.threshold).apply(self.predictions(origin.parents[0], folds))
        if len(found) < len(folds):
            raise StoreError("Another process has just freed these predictions. Run this again.")
        return encoding.decode_predictions(found)

    def put_scores(self, digest: str, metric: str, scores: Array, influence: Array | None) -> None:
        """Keep what a custom scorer gave, for readers who do not have its code."""
        stored = None if influence is None else encoding.to_npy(influence)
        self._database.write(
            "INSERT OR REPLACE INTO scores VALUES (?, ?, ?, ?)",
            (digest, metric, encoding.to_npy(scores), stored),
        )

    def scores(self, digest: str, metric: str) -> tuple[Array, Array | None] | None:
        query = "SELECT scores, influence FROM scores WHERE digest = ? AND metric = ?"
        for scores, influence in self._database.read(query, (digest, metric)):
            return encoding.from_npy(scores), influence and encoding.from_npy(influence)
        return None

    def drop_predictions(self, keys: Iterable[str], kept_metrics: Sequence[str]) -> None:
        """Scores go with their predictions, and so do those of scorers that are no longer used."""
        with self.transaction():
            for key in keys:
                self._database.write("DELETE FROM predictions WHERE key = ?", (key,))
                self._database.write("UPDATE candidates SET repeats = 0 WHERE key = ?", (key,))
            self._database.write(
                """DELETE FROM scores
                WHERE substr(digest, 1, 32) NOT IN (SELECT digest FROM candidates WHERE repeats)
                OR metric NOT IN (SELECT value FROM json_each(?))""",
                (json.dumps(kept_metrics),),
            )

    def shrink(self) -> None:
        """Give the space of dropped predictions back to the disk."""
        self._database.read("VACUUM")

    def _select(self, clause: str, *parameters: Any) -> list[Candidate]:
        rows = self._database.read(
            f"SELECT {_CANDIDATE_COLUMNS} FROM candidates {clause}", parameters
        )
        for row in rows:
            if row not in self._decoded:
                origin = Origin.from_json(json.loads(row[3]))
                self._decoded[row] = Candidate(row[0], row[1], row[2], origin, *row[4:])
        return [self._decoded[row] for row in rows]

    def _bring_up_to_date(self, create: bool) -> None:
        """Create the tables or migrate them, in one transaction."""
        database = self._database
        [(version,)] = database.read("PRAGMA user_version")
        if version == schema.FORMAT_VERSION:
            return
        if not version and not create:
            raise empty_study_error(self.path)
        in_place = self.path is None or is_writable(self.path)
        with self.transaction(write=in_place):
            [(version,)] = database.read("PRAGMA user_version")  # Another process may be first.
            if version == schema.FORMAT_VERSION:
                return
            if version:
                migrate(database, in_place)
            else:
                for statement in (*schema.ARRAY_TABLES, *schema.record_tables()):
                    database.write(statement)
            self.settings["id"] = uuid.uuid4().hex
            if in_place:
                database.write(f"PRAGMA application_id = {int.from_bytes(schema.APPLICATION_ID)}")
                database.write(f"PRAGMA user_version = {schema.FORMAT_VERSION}")
        database.refuses_writes = not in_place


def empty_study_error(path: Path | None) -> StoreError:
    return StoreError(f"{path} is empty: no study was stored in it. Check the path.")


def stored_setup(path: Path) -> Setup | None:
    """Read it without migrating the file, which stays as it is if the caller's rows are refused."""
    with closing(Database(path, create=True)) as database:
        return _read_setup(database) if database.read("PRAGMA user_version") != [(0,)] else None


def _read_setup(database: Database) -> Setup | None:
    stored = dict(database.read("SELECT name, value FROM record"))
    try:
        return encoding.decode_setup(stored) if stored else None
    except (KeyError, TypeError, ValueError, EOFError) as error:
        raise StoreError(
            f"The study {database.path} is damaged ({error}). Restore it from a copy."
        ) from error

"""Where a study's rows come from, which it stores so that a later command can fit."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from foldwise.cli.files.dataset import Dataset, Roles, find_columns, read_dataset
from foldwise.cli.files.dialect import Dialect
from foldwise.cli.outputs import check_output
from foldwise.cli.values import parse_value
from foldwise.data.errors import FoldwiseError, unknown
from foldwise.engine.audit import AuditRules
from foldwise.leaks import DUPLICATES
from foldwise.store.records import SourceRecord
from foldwise.study import Study, session_of

_RECORD_NAME = "file"
_STUDY_ARGUMENTS = {"folds": "cv", "seed": "random_state"}


def given(flags: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """The flags that were given, of those that are fields of this dataclass."""
    values = {field.name: flags[field.name] for field in fields(kind)}
    return {name: value for name, value in values.items() if value not in (None, ())}


@dataclass(frozen=True)
class StudyFlags:
    """The flags that shape a study. None leaves the choice to the library."""

    scoring: str | None = None
    task: str | None = None
    positive: str | None = None
    holdout: float | None = None
    folds: int | None = None
    repeats: int | None = None
    seed: int | None = None
    gap: str | None = None
    window: str | None = None
    new_rows: str | None = None


@dataclass(frozen=True)
class Source:
    """All that it takes to make the same study again."""

    file: Path
    dialect: Dialect
    roles: Roles
    options: StudyFlags

    @classmethod
    def from_flags(cls, file: Path, flags: Mapping[str, Any]) -> Self:
        return cls(
            file,
            Dialect(**given(flags, Dialect)),
            Roles(**given(flags, Roles)),
            StudyFlags(**given(flags, StudyFlags)),
        )

    @classmethod
    def recall(cls, study: Study, path: Path) -> Self | None:
        """None for a study that was made in Python."""
        record = session_of(study).store.source.get(_RECORD_NAME)
        if record is None:
            return None
        return cls(
            path.resolve().parent / record.file,
            Dialect(**record.dialect),
            Roles(**record.roles),
            StudyFlags(**record.options),
        )

    def remember(self, study: Study, path: Path) -> None:
        file = _stored_path(self.file.resolve(), path.resolve().parent)
        flags = asdict(self.dialect), asdict(self.roles), asdict(self.options)
        session_of(study).store.source[_RECORD_NAME] = SourceRecord(file, *flags)

    def dialect_for_new_rows(self, flags: Mapping[str, Any]) -> Dialect:
        return replace(self.dialect.for_new_rows(), **given(flags, Dialect))

    def read(self) -> Dataset:
        return read_dataset(self.file, self.dialect, self.roles)

    def study(self, dataset: Dataset, path: Path | None, jobs: int, stops: bool = False) -> Study:
        """With `stops`, a finding of the audit that is not allowed is an error."""
        allowed = find_columns(self.roles.allow, [*dataset.columns, DUPLICATES])
        return Study(
            dataset.values[dataset.features],
            dataset.target,
            groups=dataset.column("groups"),
            time=dataset.column("time"),
            sample_weight=dataset.column("weight"),
            path=path,
            n_jobs=jobs,
            allow=AuditRules(allowed, stops, is_quiet=True, left_out=dataset.left_out),
            **_study_arguments(self.options, dataset),
        )


def _stored_path(file: Path, folder: Path) -> str:
    """Relative and with forward slashes, so that a folder with both can move to any system."""
    try:
        return os.path.relpath(file, folder).replace(os.path.sep, "/")
    except ValueError:  # On Windows, no relative path leads to another drive.
        return file.as_posix()


def _study_arguments(options: StudyFlags, dataset: Dataset) -> dict[str, Any]:
    chosen = given(asdict(options), StudyFlags)
    if options.holdout == 0:
        chosen["holdout"] = None
    chosen |= {name: parse_value(chosen[name]) for name in ("gap", "window") if name in chosen}
    if options.positive is not None:
        labels = {str(label): label for label in dataset.target.unique().tolist()}
        if options.positive not in labels:
            raise unknown("--positive class", options.positive, sorted(labels))
        chosen["positive"] = labels[options.positive]
    return {_STUDY_ARGUMENTS.get(name, name): value for name, value in chosen.items()}


def source_of(study: Study, path: Path, data: Path | None) -> Source:
    source = Source.recall(study, path)
    if source is None:
        raise FoldwiseError(
            f"{path} was made in Python and names no data file, so this needs Python too. The "
            "commands compare, leaderboard, outliers and report work without the data."
        )
    if data is None and not source.file.is_file():
        raise FoldwiseError(f"The study's data file {source.file} is gone. Name it with --data.")
    return replace(source, file=data or source.file)


def check_study_output(output: Path | None, study: Study, path: Path, *inputs: Path | None) -> None:
    """An output may replace neither the study nor its data file."""
    source = Source.recall(study, path)
    check_output(output, path, source.file if source else None, *inputs)

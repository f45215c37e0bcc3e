"""A study together with its data file, and the notes that let a later command rebuild both."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import foldwise as fw
from foldwise.cli.paths import check_output
from foldwise.cli.specs import Spec, parse_specs
from foldwise.core.errors import FitError, FoldwiseError, notice, unknown
from foldwise.tables.dataset import Dataset, Roles, read_dataset
from foldwise.tables.formats import Dialect

_SOURCE_NOTE = "command line"
_MODEL_NOTE = "command line model: "
_STUDY_ARGUMENTS = {"folds": "cv", "seed": "random_state"}


def given(flags: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """The flags that were given, of those that are fields of this dataclass."""
    values = {field.name: flags[field.name] for field in fields(kind)}
    return {name: value for name, value in values.items() if value not in (None, ())}


@dataclass(frozen=True)
class Design:
    """The flags that shape a study. None leaves the choice to the library."""

    scoring: str | None = None
    task: str | None = None
    positive: str | None = None
    holdout: float | None = None
    folds: int | None = None
    repeats: int | None = None
    seed: int | None = None


@dataclass(frozen=True)
class Source:
    """All that it takes to make the same study again."""

    file: Path
    dialect: Dialect
    roles: Roles
    design: Design

    @classmethod
    def from_flags(cls, file: Path, flags: Mapping[str, Any]) -> Self:
        return cls(
            file,
            Dialect(**given(flags, Dialect)),
            Roles(**given(flags, Roles)),
            Design(**given(flags, Design)),
        )

    @classmethod
    def recall(cls, study: "fw.Study", path: Path) -> Self | None:
        """None for a study that was made in Python."""
        note = study.notes.get(_SOURCE_NOTE)
        if note is None:
            return None
        return cls(
            path.resolve().parent / note["file"],
            Dialect(**note["dialect"]),
            Roles(**note["roles"]),
            Design(**note["design"]),
        )

    def remember(self, study: "fw.Study", path: Path) -> None:
        # Relative, so that a folder with both can move, and the study names no home folder.
        file = os.path.relpath(self.file.resolve(), path.resolve().parent)
        study.notes[_SOURCE_NOTE] = asdict(self) | {"file": file}


class Workbench:
    """A study that can fit."""

    def __init__(
        self, source: Source, path: Path | None, jobs: int, features: Sequence[str] | None = None
    ) -> None:
        self.source = source
        self.dataset = read_dataset(source.file, source.dialect, source.roles, features)
        self.study = fw.Study(
            self.dataset.values[self.dataset.features],
            self.dataset.target,
            groups=self.dataset.column("groups"),
            time=self.dataset.column("time"),
            sample_weight=self.dataset.column("weight"),
            path=path,
            n_jobs=jobs,
            **_study_arguments(source.design, self.dataset),
        )

    def build(self, spec: Spec, columns: list[str]) -> Any:
        return spec.build(self.dataset.values[columns], self.study.task)

    def add(self, specs: Sequence[Spec]) -> dict[str, str]:
        """Fit the models, and give the error of each that failed. If all do, that is an error."""
        columns = self.dataset.features
        models = [self.build(spec, columns) for spec in specs]
        failed = {}
        for spec, model in zip(specs, models, strict=True):
            try:
                self.study.add(spec.name, model, features=columns)
            except FitError as error:
                failed[spec.name] = str(error)
            else:
                self.study.notes[_MODEL_NOTE + spec.name] = {"spec": spec.text, "columns": columns}
        if len(failed) == len(specs):
            raise FitError("\n".join(failed.values()))
        for name in failed:
            if name in self.study.names:  # An earlier model's score would pass for this one's.
                self.study.remove(name)
                notice(f"{failed[name]} The earlier model of that name is off the leaderboard.")
        return failed


def _study_arguments(design: Design, dataset: Dataset) -> dict[str, Any]:
    chosen = given(asdict(design), Design)
    if design.holdout == 0:
        chosen["holdout"] = None
    if design.positive is not None:
        labels = {str(label): label for label in dataset.target.unique().tolist()}
        if design.positive not in labels:
            raise unknown("--positive class", design.positive, sorted(labels))
        chosen["positive"] = labels[design.positive]
    return {_STUDY_ARGUMENTS.get(name, name): value for name, value in chosen.items()}


def source_of(study: "fw.Study", path: Path, data: Path | None) -> Source:
    source = Source.recall(study, path)
    if source is None:
        raise FoldwiseError(
            f"{path} was made in Python and names no data file, so this needs Python too. The "
            "commands compare, leaderboard, outliers and report work without the data."
        )
    if data is None and not source.file.is_file():
        raise FoldwiseError(f"The study's data file {source.file} is gone. Name it with --data.")
    return replace(source, file=data or source.file)


def check_study_output(
    output: Path | None, study: "fw.Study", path: Path, *inputs: Path | None
) -> None:
    """An output may replace neither the study nor its data file."""
    source = Source.recall(study, path)
    check_output(output, path, source.file if source else None, *inputs)


def with_data_if_there(path: Path, data: Path | None) -> "fw.Study":
    study = fw.Study.open(path)
    source = Source.recall(study, path)
    if data is None and (source is None or not source.file.is_file()):
        return study
    return Workbench(source_of(study, path, data), path, jobs=-1).study


def reopen(
    study: "fw.Study",
    path: Path,
    names: Sequence[str],
    specs: Sequence[str],
    data: Path | None,
    jobs: int,
) -> Workbench:
    """The stored study with its data, and the models that these candidates need."""
    source = source_of(study, path, data)
    needed = dict.fromkeys(base for name in names for base in study.sources(name))
    recipes = [_recipe(study, name, parse_specs(specs)) for name in needed]
    features = list(dict.fromkeys(column for _, columns in recipes for column in columns))
    bench = Workbench(source, path, jobs, features)
    for spec, columns in recipes:
        bench.study.add(spec.name, bench.build(spec, columns), features=columns)
    return bench


def _recipe(study: "fw.Study", name: str, specs: Sequence[Spec]) -> tuple[Spec, list[str]]:
    note = study.notes.get(_MODEL_NOTE + name)
    if note is None:
        raise FoldwiseError(f"{name!r} was added in Python, so only Python can fit it again.")
    stored = Spec(name, note["spec"])
    if stored.file is None:
        return stored, note["columns"]
    for spec in specs:
        if spec.name == name or spec.text == stored.text:
            return Spec(name, spec.text), note["columns"]
    raise FoldwiseError(
        f"{name!r} comes from a Python file, which a study may not run by itself. If you trust "
        f"that file, add --model {stored.text!r}."
    )

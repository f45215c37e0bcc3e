"""Fitting from the command line: adding SPECs to a study, and giving a stored one its models."""

import io
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import foldwise as fw
from foldwise.cli.files.dataset import Dataset
from foldwise.cli.parameters import parameter_path
from foldwise.cli.source import Source, source_of
from foldwise.cli.specs import Spec, parse_specs
from foldwise.data.errors import FitError, FoldwiseError, notice

_MODEL_NOTE = "command line model: "


@dataclass(frozen=True)
class Workbench:
    """A study with its data."""

    source: Source
    dataset: Dataset
    study: "fw.Study"
    models: dict[str, Any] = field(default_factory=dict)
    """Those that were built so far, by name."""

    @classmethod
    def resume(
        cls, source: Source, path: Path, jobs: int, features: Sequence[str] | None = None
    ) -> Self:
        dataset = source.read(features)
        with redirect_stderr(io.StringIO()):  # `run` has said all there is to say of these rows.
            return cls(source, dataset, source.study(dataset, path, jobs))

    def build(self, spec: Spec, columns: list[str]) -> Any:
        self.models[spec.name] = spec.build(self.dataset.values[columns], self.study.task)
        return self.models[spec.name]

    def by_path(self, values: dict[str, Any]) -> dict[str, Any]:
        """A sweep's values under the names that the swept model knows."""
        model = next(iter(self.models.values()))
        paths = {parameter_path(model, name, each[0]): each for name, each in values.items()}
        if taken := sorted(paths.keys() & {"self", "name", "scoring", "ignore", "race"}):
            raise FoldwiseError(f"A sweep cannot vary {taken[0]!r}. For a flag, write two dashes.")
        return paths

    def add(self, specs: Sequence[Spec]) -> dict[str, str]:
        """Fit the models, and give the error of each that failed. If all do, that is an error."""
        columns = self.dataset.features
        models = [self.build(spec, columns) for spec in specs]
        for spec, model in zip(specs, models, strict=True):
            try:
                self.study.check(model)
            except FoldwiseError as error:
                raise FoldwiseError(f"{spec.name!r} does not suit this study. {error}") from error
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
                notice(f"The earlier {name!r} is off the leaderboard, as the new {failed[name]}")
        return failed


def with_data_if_there(path: Path, data: Path | None) -> "fw.Study":
    study = fw.Study.open(path)
    source = Source.recall(study, path)
    if data is None and (source is None or not source.file.is_file()):
        return study
    return Workbench.resume(source_of(study, path, data), path, jobs=-1).study


def reopen(
    stored: "fw.Study",
    path: Path,
    names: Sequence[str],
    specs: Sequence[str],
    data: Path | None,
    jobs: int,
) -> Workbench:
    """The stored study with its data, and the models that these candidates need."""
    source, given = source_of(stored, path, data), parse_specs(specs)
    needed = dict.fromkeys(base for name in names for base in stored.sources(name))
    recipes = [_recipe(stored, name, given) for name in needed]
    features = list(dict.fromkeys(column for _, columns in recipes for column in columns))
    bench = Workbench.resume(source, path, jobs, features)
    for spec, columns in recipes:
        before = _scores(stored, spec.name)
        bench.study.add(spec.name, bench.build(spec, columns), features=columns)
        if before and before != _scores(bench.study, spec.name):
            notice(f"The data or code of {spec.name!r} has changed. It is a new candidate now.")
    return bench


def has_spec(study: "fw.Study", name: str) -> bool:
    return _MODEL_NOTE + name in study.notes


def _scores(study: "fw.Study", name: str) -> list[float]:
    try:
        return study.scores(name).tolist()
    except FoldwiseError:  # Removed, or its predictions were freed.
        return []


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

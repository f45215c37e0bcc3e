"""A study together with its data file: adding SPECs to it, and rebuilding its models."""

import io
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from foldwise.cli.files.dataset import Dataset
from foldwise.cli.source import Source, source_of
from foldwise.cli.spaces import stock_space
from foldwise.cli.specs import Spec, parse_specs
from foldwise.data.errors import FitError, FoldwiseError, notice
from foldwise.data.messages import in_quotes, message
from foldwise.engine.adding import fit_model, recall_unfitted, register_model
from foldwise.fitting import Recipe
from foldwise.store.database import is_writable
from foldwise.store.records import Candidate, Name, SpecRecord
from foldwise.study import Study, session_of


@dataclass(frozen=True)
class LoadedStudy:
    source: Source
    dataset: Dataset
    study: Study
    recipes: list[tuple[Any, list[str]]] = field(default_factory=list)
    """Each model that `rebuild` has built, with its columns."""

    @classmethod
    def resume(cls, source: Source, path: Path | None, jobs: int) -> Self:
        dataset = source.read()
        with redirect_stderr(io.StringIO()):  # `run` has said all there is to say of these rows.
            return cls(source, dataset, source.study(dataset, path, jobs))

    def add(self, specs: Sequence[Spec], columns: list[str]) -> dict[str, str]:
        """Fit the models, and give the error of each that failed. If all do, that is an error."""
        models = [spec.build(self.dataset.values[columns], self.study.task) for spec in specs]
        for spec, model in zip(specs, models, strict=True):
            try:
                self.study.check(model)
            except FoldwiseError as error:
                template = "{name!r} does not suit this study. {error}"
                raise FoldwiseError(message(template, name=spec.name, error=error)) from error
        failed = {}
        for spec, model in zip(specs, models, strict=True):
            try:
                self._add(spec, model, columns)
            except FitError as error:
                failed[spec.name] = str(error)
        if len(failed) == len(specs):
            raise FitError("\n".join(failed.values()))
        for name in failed:
            if name in self.study.names:  # An earlier model's score would pass for this one's.
                self.study.remove(name)
                notice(f"The earlier {name!r} is off the leaderboard, as the new {failed[name]}")
        return failed

    def register(self, spec: Spec) -> tuple[Candidate, Recipe]:
        """The base of a search, which is not fitted itself and is not on the list."""
        session, columns = session_of(self.study), self.dataset.features
        recipe = Recipe(spec.build(self.dataset.values[columns], self.study.task), columns)
        candidate = register_model(session, spec.name, recipe)
        session.store.specs[_spec_key(candidate)] = SpecRecord(spec.text, columns)
        return candidate, recipe

    def own_space(self, name: str) -> Any:
        """The space of a stock model that has more to search than its last step; else None."""
        session = session_of(self.study)
        registry, (model, columns) = session.registry(), self.recipes[0]
        source = registry.sources(registry.get(name))[0]
        spec = Spec(name, session.store.specs[_spec_key(source)].spec)
        return stock_space(spec.stock_name, Recipe(model, columns), session)

    def rebuild(self, stored: Candidate, spec: Spec, columns: list[str]) -> None:
        """Give the study a candidate's model again. One that was removed stays off the list."""
        session = session_of(self.study)
        is_listed = session.store.names.get(stored.label) == Name(stored.key, added=True)
        if not is_listed or not set(columns) <= set(self.dataset.features):
            session.registry().check_up_to_date(stored)
        model = spec.build(self.dataset.values[columns], self.study.task)
        self.recipes.append((model, columns))
        if stored.identity is None:  # Only the trials of a search around it were fitted.
            recall_unfitted(session, stored, Recipe(model, columns))
        elif not is_listed:
            fit_model(session, stored.label, Recipe(model, columns))
        elif self._add(spec, model, columns).identity != stored.identity:
            notice(f"The data or code of {stored.label!r} has changed. It is a new candidate now.")

    def _add(self, spec: Spec, model: Any, columns: list[str]) -> Candidate:
        session = session_of(self.study.add(spec.name, model, features=columns))
        candidate = session.added[spec.name][0]
        session.store.specs[_spec_key(candidate)] = SpecRecord(spec.text, columns)
        return candidate


def with_data_if_there(path: Path, data: Path | None) -> Study:
    study = Study.open(path)
    source = Source.recall(study, path)
    if not is_writable(path) or (data is None and (source is None or not source.file.is_file())):
        return study
    return LoadedStudy.resume(source_of(study, path, data), path, jobs=-1).study


def reopen(
    stored: Study,
    path: Path,
    names: Sequence[str],
    specs: Sequence[str],
    data: Path | None,
    jobs: int,
) -> LoadedStudy:
    """The stored study with its data, and with the models that these candidates need."""
    source, given = source_of(stored, path, data), parse_specs(specs)
    registry = session_of(stored).registry()
    needed = {each.key: each for name in names for each in registry.sources(registry.subject(name))}
    found = [(each, *_spec_of(stored, each, given)) for each in needed.values()]
    loaded = LoadedStudy.resume(source, path, jobs)
    for candidate, spec, columns in found:
        loaded.rebuild(candidate, spec, columns)
    return loaded


def _spec_key(candidate: Candidate) -> str:
    return candidate.recipe_hash or candidate.key


def _spec_of(study: Study, candidate: Candidate, given: Sequence[Spec]) -> tuple[Spec, list[str]]:
    name, record = candidate.label, session_of(study).store.specs.get(_spec_key(candidate))
    if record is None:
        raise FoldwiseError(f"{name!r} was added in Python, so only Python can fit it again.")
    if Spec(name, record.spec).file is None:
        return Spec(name, record.spec), record.columns
    portable = record.spec.replace("\\", "/")  # It may have been typed on Windows.
    for spec in given:
        if spec.name == name or spec.text.replace("\\", "/") == portable:
            return Spec(name, spec.text), record.columns
    raise FoldwiseError(
        f"{name!r} comes from a Python file, which a study may not run by itself. If you trust "
        f"that file, add --model {in_quotes(portable)}."
    )

"""The one door to fitting."""

from collections.abc import Collection, Generator, Mapping, Sequence
from contextlib import closing
from typing import Any

from foldwise.data.errors import FitError
from foldwise.data.folds import Folds
from foldwise.data.predictions import Failure
from foldwise.data.rows import Rows
from foldwise.data.table import Table
from foldwise.data.threads import count_workers
from foldwise.fitting.checks import check_fitting, check_model
from foldwise.fitting.features import check_row_by_row
from foldwise.fitting.parallel.execution import Execution
from foldwise.fitting.parallel.feedback import Progress, warnings_once
from foldwise.fitting.plan import candidate_of, plan
from foldwise.fitting.recipe import Recipe
from foldwise.fitting.tables import Tables
from foldwise.fitting.threads import is_thread_safe
from foldwise.fitting.work import Outcome, Work
from foldwise.keys import fingerprint


class Fitter:
    """Fits recipes on the rows that it is given. It knows nothing of holdouts or of storage.

    `X` must be a table that nothing else changes. A model must offer one of `responses`, if any.
    """

    def __init__(
        self,
        X: Table,
        rows: Rows,
        *,
        seed: int,
        n_jobs: int = -1,
        shortcuts: bool = True,
        vary_seeds: bool = False,
        responses: Collection[str] = (),
    ):
        self._vary_seeds, self._responses = vary_seeds, responses
        self._tables, self._rows = Tables(X), rows
        self._seed, self._shortcuts = int(seed), shortcuts
        self._workers = count_workers(n_jobs)
        self._warned_about: set[Any] = set()
        self._warnings: set[tuple[Any, ...]] = set()

    def check(self, recipe: Recipe) -> None:
        """Refuse what is sure to go wrong."""
        check_model(recipe.model, self._rows, self._responses)
        table = self._tables.refresh(recipe.features)
        check_row_by_row(recipe.features, self._tables.X, table)
        check_fitting(recipe, table, self._rows)

    def keys(self, recipes: Sequence[Recipe]) -> list[str]:
        """For each, a hash of all that its predictions depend on, apart from rows and folds."""
        tables: dict[int, str] = {}
        indexes: dict[int, object] = {}
        data: dict[tuple[int, ...], str] = {}
        keys = []
        for recipe in recipes:
            features, by_row = recipe.features, (recipe.fit_rows, recipe.fit_params)
            if id(features) not in tables:
                tables[id(features)] = self._tables.digest(features)
                indexes[id(features)] = getattr(self._tables.get(features), "index", None)
            identity = (id(features), *map(id, by_row))
            if identity not in data:
                seeding = self._seed, self._vary_seeds
                data[identity] = fingerprint(tables[id(features)], *by_row, *seeding)
            model, index = recipe.for_folds(self._seed), indexes[id(features)]
            keys.append(fingerprint(model, data[identity], index=index))
        return keys

    def run(
        self,
        recipes: Mapping[Any, Recipe],
        folds: Folds,
        todo: Mapping[Any, Sequence[int]],
        progress: bool | None = None,
    ) -> Generator[Outcome, None, None]:
        """Do the listed folds of each key, and yield `(fold, results)` as they finish.

        After a key's `Failure`, nothing more comes for it.
        """
        left = {key: len(set(todo[key])) for key in todo if len(todo[key])}
        if not left:
            return
        work = self._work({key: recipes[key] for key in left}, folds)
        tasks = plan(work.candidates, todo, folds, self._rows, self._workers)
        if not left.keys() <= self._warned_about:  # A race runs the same keys again and again.
            self._warned_about, self._warnings = set(left), set()
        try:
            with (
                warnings_once(self._warnings),
                closing(Progress(sum(left.values()), progress)) as bar,
                closing(Execution(work, self._tables, tasks, self._workers).outcomes()) as outcomes,
            ):
                for fold, results in outcomes:
                    done = {k: left[k] if isinstance(r, Failure) else 1 for k, r in results.items()}
                    left.update({key: left[key] - count for key, count in done.items()})
                    bar.advance(sum(done.values()))
                    yield fold, results
        except MemoryError as error:
            raise FitError(
                "A fit ran out of memory. Finished folds are kept; run it again with a lower "
                "n_jobs, or with a smaller model."
            ) from error
        finally:
            self._tables.forget_forms()

    def _work(self, recipes: Mapping[Any, Recipe], folds: Folds) -> Work:
        models = {key: recipe.for_folds(self._seed) for key, recipe in recipes.items()}
        candidates = {
            key: candidate_of(recipe, models[key], self._rows, self._shortcuts)
            for key, recipe in recipes.items()
        }
        names = {name for recipe in recipes.values() for name in recipe.fit_params or ()}
        calls_back = any(name.endswith(("callbacks", "eval_metric")) for name in names)
        is_safe = not calls_back and all(map(is_thread_safe, models.values()))
        return Work(candidates, self._rows, folds, self._seed, is_safe, self._vary_seeds)

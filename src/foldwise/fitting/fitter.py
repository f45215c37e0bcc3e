"""The entry point for fitting recipes on folds."""

from collections.abc import Collection, Generator, Mapping, Sequence
from contextlib import closing
from typing import Any

from foldwise.data.errors import FitError
from foldwise.data.folds import Folds
from foldwise.data.messages import message
from foldwise.data.predictions import Failure
from foldwise.data.rows import Rows
from foldwise.data.table import Table
from foldwise.data.threads import count_workers
from foldwise.fitting.checks import check_fitting, check_model
from foldwise.fitting.features import check_row_by_row
from foldwise.fitting.models import is_thread_safe
from foldwise.fitting.parallel.execution import Execution
from foldwise.fitting.parallel.feedback import Progress, warnings_once
from foldwise.fitting.plan import plan, plan_model
from foldwise.fitting.recipe import Recipe
from foldwise.fitting.tables import Tables
from foldwise.fitting.validation_sets import check_unseen, check_untransformed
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
        """Refuse a recipe that is sure to fail or to mislead."""
        check_model(recipe.model, self._rows, self._responses)
        table = self._tables.refresh(recipe.features)
        check_row_by_row(recipe.features, self._tables.X, table)
        check_unseen(recipe.fit_params, table, "the study")
        check_untransformed(recipe.fit_params, recipe.model)
        check_fitting(recipe, self._rows)

    def keys(self, recipes: Sequence[Recipe]) -> list[str]:
        """For each, a hash of all that its predictions depend on, apart from rows and folds."""
        tables: dict[int, tuple[str, str]] = {}
        data: dict[tuple[int, ...], str] = {}
        keys = []
        for recipe in recipes:
            features, per_row = recipe.features, (recipe.fit_rows, recipe.fit_params)
            if id(features) not in tables:
                tables[id(features)] = self._tables.digests(features)
            table, index = tables[id(features)]
            identity = (id(features), *map(id, per_row))
            if identity not in data:
                seeding = self._seed, self._vary_seeds
                data[identity] = fingerprint(table, *per_row, *seeding, index=index)
            keys.append(fingerprint(recipe.for_folds(self._seed), data[identity], index=index))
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
            template = (
                "A fit ran out of memory. Finished folds are kept; run it again with a lower "
                "{jobs}, or with a smaller model."
            )
            raise FitError(message(template)) from error
        finally:
            self._tables.forget_conversions()

    def _work(self, recipes: Mapping[Any, Recipe], folds: Folds) -> Work:
        models = {key: recipe.for_folds(self._seed) for key, recipe in recipes.items()}
        candidates = {
            key: plan_model(recipe, models[key], self._rows, self._shortcuts)
            for key, recipe in recipes.items()
        }
        is_safe = all(is_thread_safe(models[k], recipes[k].fit_params or ()) for k in recipes)
        needed = self._responses or ("predict",)
        return Work(candidates, self._rows, folds, self._seed, is_safe, self._vary_seeds, needed)

"""Gets candidates fitted and their folds stored, doing only what is missing."""

import math
import platform
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import median_low
from typing import NamedTuple

from foldwise.data.digests import digest_of_json
from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Folds
from foldwise.data.predictions import Failure, Predictions, TimedPredictions, Times
from foldwise.data.table import Table, take_rows
from foldwise.data.time_window import TimeWindow
from foldwise.engine.clock import monotonic
from foldwise.engine.identity import finish
from foldwise.engine.scoring import Scoring
from foldwise.engine.verification import Verified, verify
from foldwise.fitting import BOOSTERS, Fitter, Recipe, check_holdout_unseen
from foldwise.keys import fingerprint, has_user_code
from foldwise.store import Store
from foldwise.store.fold_writer import FoldWriter
from foldwise.store.records import Candidate, TimesRecord

_LIBRARIES = ("foldwise", "sklearn", "numpy", "scipy", "pandas", *BOOSTERS)


@dataclass(frozen=True)
class FitOptions:
    n_jobs: int = -1
    shortcuts: bool = True
    progress: bool | None = None
    vary_seeds: bool | None = None


class KnownRecipe(NamedTuple):
    recipe: Recipe
    hash: str
    """Its hash when it was last known to give the candidate's predictions."""


class Runner:
    """Holds the recipes, which a study's file does not. `X` includes the holdout's rows."""

    def __init__(self, scoring: Scoring, X: Table | None, options: FitOptions) -> None:
        self._scoring, self.X, self.options = scoring, X, options
        self._setup, self._store = scoring.setup, scoring.store
        self._verified: dict[str, Verified] = {}
        self.recipes: dict[str, KnownRecipe] = {}
        """By candidate key."""
        self.failures: dict[str, Failure] = {}
        """Not stored: the cause may be gone by the next run, so that run tries again."""
        self.seconds: dict[str, dict[int, float]] = defaultdict(dict)
        """By key, the time of each fold fitted here. Candidates that share a fit share its time."""
        self._times: dict[str, list[Times]] = defaultdict(list)

    def check_has_data(self) -> None:
        if self.X is None:
            raise FoldwiseError(
                "This needs a fit, and Study.open reads a study without its data or models. Make "
                "it again with Study(X, y, path=...) and add the candidates again."
            )

    def check(self, recipe: Recipe) -> None:
        self._fitter.check(self._cut(recipe))
        if recipe.fit_params and self._setup.holdout.any():
            check_holdout_unseen(recipe, take_rows(self.X, self._setup.holdout.nonzero()[0]))

    def hashes(self, recipes: Sequence[Recipe]) -> list[str]:
        """Each also covers what the recipe says of the holdout's rows, for the final fit."""
        hashes = self._fitter.keys([self._cut(recipe) for recipe in recipes])
        by_row: dict[tuple[int, int], str] = {}
        for place, recipe in enumerate(recipes):
            if recipe.fit_rows is not None or recipe.fit_params is not None:
                shared = id(recipe.fit_rows), id(recipe.fit_params)
                if shared not in by_row:
                    by_row[shared] = fingerprint(recipe.fit_rows, recipe.fit_params)
                hashes[place] = digest_of_json([hashes[place], by_row[shared]])
        return hashes

    def remember(self, key: str, recipe: Recipe) -> None:
        self.recipes[key] = KnownRecipe(recipe, self.hashes([recipe])[0])

    def register(
        self, drafts: Sequence[Candidate], recipes: Sequence[Recipe], verify_again: bool = False
    ) -> list[str]:
        """Store candidates whose keys are still open, and return the keys.

        A stored candidate with user code is verified once, or each time with `verify_again`.
        """
        hashes = self.hashes(recipes)
        verified = self._verify(dict(zip(hashes, recipes, strict=True)), verify_again)
        keys = [verified[each].key if each in verified else each for each in hashes]
        with self._store.transaction():
            self._store.register(
                replace(draft, key=key, recipe_hash=each)
                for draft, key, each in zip(drafts, keys, hashes, strict=True)
            )
            for key, identity in verified.values():
                if identity:
                    self._store.identify(key, identity, None)
        self.recipes.update(zip(keys, map(KnownRecipe, recipes, hashes), strict=True))
        return keys

    def fill(
        self, keys: Iterable[str], n_folds: int | None = None, deadline: float = math.inf
    ) -> None:
        """Fit the folds that the store lacks, and mark the candidates as finished.

        With `n_folds`, fit only among the first so many, and only until `monotonic()` passes the
        deadline. It is then for the caller to mark them.
        """
        setup, store = self._setup, self._store
        wanted = set(range(n_folds or len(setup.folds)))
        unfinished = [
            key
            for key in dict.fromkeys(keys)
            if key not in self.failures and store.candidate(key).repeats < setup.folds.repeats
        ]
        todo = {key: sorted(wanted - store.stored_folds(key)) for key in unfinished}
        recipes = {key: self._cut(self.recipes[key].recipe) for key in unfinished}
        run = self._fitter.run(recipes, setup.folds, todo, self.options.progress)
        with closing(FoldWriter(store)) as writer, closing(run):
            for fold, results in run:
                done = {k: e for k, e in results.items() if isinstance(e, TimedPredictions)}
                writer.put(fold, done)
                self.failures.update((k, e) for k, e in results.items() if isinstance(e, Failure))
                for key, each in done.items():
                    self.seconds[key][fold] = each.seconds
                    self._times[key].append(each.alone)
                if monotonic() > deadline:
                    break
        if n_folds is None:
            self.mark_finished(
                [key for key in unfinished if key not in self.failures], setup.folds.repeats
            )

    def put(self, candidate: Candidate, predictions: Predictions, repeats: int) -> None:
        """Store predictions that took no fit."""
        store, folds = self._store, self._setup.folds
        with store.transaction():
            store.register([candidate])
            if candidate.identity:
                store.identify(candidate.key, candidate.identity, None)
            for fold in range(self._setup.folds_in(repeats)):
                store.put_fold(fold, {candidate.key: predictions[folds.slots(fold)]})
        self.mark_finished([candidate.key], repeats)

    def mark_finished(self, keys: list[str], repeats: int) -> None:
        """These candidates have every fold of their first repeats, and may now be scored."""
        if not keys:
            return
        with self._store.transaction():
            _note_versions(self._store)
            for key in keys:
                finish(self._store, self._setup, key, repeats)
                if times := self._times.pop(key, None):
                    self._store.times.setdefault(key, _typical(times))
        self._scoring.prepare_for_readers()

    def holdout_hash(self, recipes: Sequence[Recipe], has_custom_scorer: bool) -> str:
        """A custom scorer may read any column, so then the whole table counts."""
        table = fingerprint(self.X) if has_custom_scorer else None
        if isinstance(window := self._setup.window, TimeWindow):
            table = f"{table}{window.description}"  # It may differ where no fold shows it.
        return digest_of_json([table, *self._new_fitter(with_holdout=True).keys(recipes)])

    def predict_holdout(
        self, recipes: Mapping[str, Recipe], fold: Folds
    ) -> dict[str, Predictions | Failure]:
        """These predictions are not stored."""
        run = self._new_fitter(with_holdout=True).run(recipes, fold, dict.fromkeys(recipes, (0,)))
        return {key: result for _, results in run for key, result in results.items()}

    @cached_property
    def _fitter(self) -> Fitter:
        return self._new_fitter(with_holdout=False)

    def _new_fitter(self, with_holdout: bool) -> Fitter:
        self.check_has_data()
        X, options = self.X, self.options
        return Fitter(
            X if with_holdout else self._scoring.table,
            self._setup.all_rows if with_holdout else self._setup.rows,
            seed=self._setup.seed,
            n_jobs=options.n_jobs,
            shortcuts=options.shortcuts,
            vary_seeds=bool(options.vary_seeds) and not with_holdout,
            responses=self._scoring.metric.responses,
        )

    def _cut(self, recipe: Recipe) -> Recipe:
        if recipe.fit_rows is None and recipe.fit_params is None:
            return recipe
        return recipe.take(self._setup.positions, len(self._setup.holdout))

    def _verify(self, recipes: Mapping[str, Recipe], again: bool) -> dict[str, Verified]:
        due = [
            each
            for each, recipe in recipes.items()
            if (again or each not in self._verified)
            and self._store.with_recipe(each)
            and has_user_code(recipe.model, recipe.fit_params)
        ]
        folds = self._setup.folds.first_repeats(1)
        fold = int((folds.train_sizes + folds.test_sizes).argmax())  # It reads the most rows.
        fresh = verify(self._store, due, fold, partial(self._fit_once, recipes))
        for each, now in fresh.items():
            if (before := self._verified.get(each, now)).key != now.key:
                self._forget(before.key)
        self._verified |= fresh
        return {each: self._verified.setdefault(each, Verified(each)) for each in recipes}

    def _forget(self, key: str) -> None:
        """What this candidate's code reads has changed, so it may have for others too."""
        self._verified.clear()
        for each in self._store.candidates().values():
            if key in (each.key, each.origin.base):
                self.recipes.pop(each.key, None)

    def _fit_once(
        self, recipes: Mapping[str, Recipe], folds: Mapping[str, int]
    ) -> dict[str, Predictions | Failure]:
        cut = {each: self._cut(recipes[each]) for each in folds}
        todo = {each: [fold] for each, fold in folds.items()}
        run = self._fitter.run(cut, self._setup.folds, todo, self.options.progress)
        return {each: result for _, results in run for each, result in results.items()}


def _typical(times: Sequence[Times]) -> TimesRecord:
    """The lower medians, since imports and other programs only ever add time to a fold."""
    fit, predict, shared_fit = zip(*times, strict=True)
    return TimesRecord(median_low(fit), median_low(predict), shared_fit[0])


def _note_versions(store: Store) -> None:
    loaded = {name: sys.modules[name].__version__ for name in _LIBRARIES if sys.modules.get(name)}
    noted = store.settings.get("versions", {})
    for name, version in (loaded | {"Python": platform.python_version()}).items():
        if version not in noted.setdefault(name, []):
            noted[name].append(version)
    store.settings["versions"] = noted

"""Get candidates fitted, and their folds stored, doing only what is missing."""

from collections.abc import Iterable, Mapping
from contextlib import closing

from foldwise.data import limits
from foldwise.data.errors import FoldwiseError, listing
from foldwise.data.folds import Folds
from foldwise.data.predictions import Failure, Predictions
from foldwise.data.rows import Rows
from foldwise.data.table import Table, take_rows
from foldwise.fitting import Fitter, Recipe, check_holdout_unseen
from foldwise.results.derive.archive import Archive
from foldwise.results.derive.catalog import Catalog
from foldwise.store import Candidate
from foldwise.study.inputs import refuse_reading_the_target
from foldwise.study.variants import rebuild
from foldwise.study.versions import note_versions


class Workshop:
    """Holds the models, which a study's file does not. `table` includes the holdout's rows."""

    def __init__(
        self,
        archive: Archive,
        table: Table | None,
        n_jobs: int = -1,
        shortcuts: bool = True,
        progress: bool | None = None,
        vary_seeds: bool = True,
    ) -> None:
        self._vary_seeds = vary_seeds
        self.archive, self._table = archive, table
        self.n_jobs, self._shortcuts, self.progress = n_jobs, shortcuts, progress
        self._fitter: Fitter | None = None
        self.recipes: dict[str, Recipe] = {}
        self.failures: dict[str, Failure] = {}
        """Not stored: the cause may have gone by the next run, so that one tries again."""

    @property
    def table(self) -> Table:
        if self._table is None:
            raise FoldwiseError(
                "This needs a fit, and Study.open reads a study without its data or models. Make "
                "it again with Study(X, y, path=...) and add the candidates, which costs no fit."
            )
        return self._table

    def fitter(self, with_holdout: bool = False) -> Fitter:
        table, record = self.table, self.archive.record
        if with_holdout:
            return self._new_fitter(table, record.all_rows, False)
        self._fitter = self._fitter or self._new_fitter(
            self.archive.table, record.rows, self._vary_seeds
        )
        return self._fitter

    def check(self, recipe: Recipe) -> None:
        refuse_reading_the_target(recipe.features, self.archive.record.all_rows)
        self.fitter().check(self._cut(recipe))
        if recipe.fit_params:
            held = self.archive.record.holdout.nonzero()[0]
            check_holdout_unseen(recipe, take_rows(self.table, held))

    def keys(self, recipes: Iterable[Recipe]) -> list[str]:
        return self.fitter().keys([self._cut(recipe) for recipe in recipes])

    def check_room(self, n_candidates: int) -> None:
        record = self.archive.record
        n_classes = 0 if record.rows.classes is None else len(record.rows.classes)
        size = n_candidates * limits.prediction_bytes(len(record.folds.tested), n_classes)
        if self.archive.store.path is None:
            remedy = "Sweep fewer values, use fewer repeats, or keep the study on disk with path=."
            limits.check_bytes(size, limits.CALL_BYTES_IN_MEMORY, remedy)
        limits.check_bytes(size, limits.CALL_BYTES_ON_DISK, "Sweep fewer values or repeats.")

    def fill(self, keys: Iterable[str], n_folds: int | None = None) -> None:
        """Fit the folds that the store lacks, of all or of the first `n_folds`."""
        store, folds = self.archive.store, self.archive.record.folds
        known = store.candidates()
        keys = [k for k in dict.fromkeys(keys) if not known[k].complete and k not in self.failures]
        wanted = set(range(n_folds or len(folds)))
        todo = {key: sorted(wanted - store.stored_folds(key)) for key in keys}
        recipes = {key: self._cut(self.recipes[key]) for key in keys}
        with closing(self.fitter().run(recipes, folds, todo, self.progress)) as outcomes:
            for fold, results in outcomes:
                store.put_fold(
                    fold, {k: r for k, r in results.items() if isinstance(r, Predictions)}
                )
                self.failures |= {k: r for k, r in results.items() if isinstance(r, Failure)}
        if len(wanted) == len(folds):
            self._finish([key for key in keys if key not in self.failures])

    def put(self, candidate: Candidate, predictions: Predictions) -> None:
        """Store predictions that took no fit."""
        store, folds = self.archive.store, self.archive.record.folds
        with store.transaction():
            store.register([candidate])
            for fold in range(len(folds)):
                store.put_fold(fold, {candidate.key: predictions[folds.slots(fold)]})
        self._finish([candidate.key])

    def members(self, catalog: Catalog, candidate: Candidate) -> dict[str, float]:
        """The weight of each fitted model in the candidate. Their recipes are then at hand."""
        weights = _flatten(catalog, candidate.key, 1.0)
        for key in weights:
            if catalog.candidates[key].is_outside:
                raise FoldwiseError(
                    f"{candidate.label!r} rests on predictions made elsewhere, so there is no "
                    "model to fit. Choose a candidate that study.add was given a model for."
                )
        if not all(self._recall(catalog, key) for key in weights):
            sources = catalog.sources(candidate)
            if any(
                name in catalog.names and catalog.get(name).key in self.recipes for name in sources
            ):
                raise FoldwiseError(
                    f"{candidate.label!r} was made from {listing(sources)} with other data, code "
                    "or objects than it has now. Repeat the sweep, keep or blend that made it."
                )
            raise FoldwiseError(
                f"A study's file holds no models. To fit {candidate.label!r}, add "
                f"{listing(sources)} again as before, which costs no fit."
            )
        if self.keys(self.recipes[key] for key in weights) != list(weights):
            raise FoldwiseError(
                f"Code or values that {candidate.label!r} uses have changed since it was "
                f"validated. Add {listing(catalog.sources(candidate))} again."
            )
        return weights

    def predict_once(
        self, recipes: Mapping[str, Recipe], split: Folds
    ) -> dict[str, Predictions | Failure]:
        """Predictions on one split of the whole table. They are not stored."""
        run = self.fitter(with_holdout=True).run(recipes, split, dict.fromkeys(recipes, (0,)))
        return {key: result for _, results in run for key, result in results.items()}

    def _new_fitter(self, table: Table, rows: Rows, vary_seeds: bool) -> Fitter:
        seed = self.archive.record.seed
        return Fitter(
            table,
            rows,
            seed=seed,
            n_jobs=self.n_jobs,
            shortcuts=self._shortcuts,
            vary_seeds=vary_seeds,
            responses=self.archive.metric.responses,
        )

    def _recall(self, catalog: Catalog, key: str) -> bool:
        """Whether the recipe is at hand, or can be made again from that of its base."""
        origin = catalog.candidates[key].origin
        if key not in self.recipes and "base" in origin and self._recall(catalog, origin["base"]):
            recipe = rebuild(self.recipes[origin["base"]], origin, self.archive.table)
            if recipe is not None and self.keys([recipe]) == [key]:
                self.recipes[key] = recipe
        return key in self.recipes

    def _cut(self, recipe: Recipe) -> Recipe:
        record = self.archive.record
        if recipe.fit_rows is None and recipe.fit_params is None:
            return recipe
        return recipe.take(record.positions, len(record.holdout))

    def _finish(self, keys: list[str]) -> None:
        archive = self.archive
        if not keys:
            return
        with archive.store.transaction():
            note_versions(archive.store)
            for key in keys:
                archive.store.finish(key, len(archive.record.folds))
        archive.prepare_for_readers()


def _flatten(catalog: Catalog, key: str, weight: float) -> dict[str, float]:
    weights: dict[str, float] = {}
    for member, share in catalog.candidates[key].members:
        for leaf, part in _flatten(catalog, member, weight * share).items():
            weights[leaf] = weights.get(leaf, 0.0) + part
    return weights or {key: weight}

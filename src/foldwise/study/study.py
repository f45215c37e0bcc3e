"""The study: every public verb, each handed on to the code that does it."""

import math
import os
import sys
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from foldwise.data.errors import unknown
from foldwise.data.folds import Split
from foldwise.data.rows import Array
from foldwise.data.table import as_table, take_rows
from foldwise.estimators.final import fit_final
from foldwise.fitting import Recipe
from foldwise.results import Comparison, Leaderboard, Outliers, Sweep
from foldwise.results.derive.archive import Archive, View
from foldwise.results.derive.catalog import Catalog
from foldwise.results.derive.judge import Judge
from foldwise.results.derive.leaderboards import leaderboard_of
from foldwise.results.derive.masks import Ignore, remember_mask, resolve_mask
from foldwise.results.derive.residuals import outliers_of, predictions_of
from foldwise.results.derive.sweeps import StoredSweeps, sweep_of
from foldwise.results.grid import Axis
from foldwise.store import Store
from foldwise.study import adding, averaging, upkeep, variants
from foldwise.study.arguments import (
    check_fit_params,
    check_margin,
    check_n_jobs,
    check_name,
    read_fit_rows,
    read_ignore,
    read_path,
)
from foldwise.study.holdout import Holdout
from foldwise.study.overview import fold_times, overview
from foldwise.study.predictability import predictability
from foldwise.study.setup.opening import make_archive, open_archive
from foldwise.study.sweeping import run_sweep
from foldwise.study.workshop import Workshop

PathLike = str | os.PathLike[str]


class Study:
    """Candidates fitted on the same folds, and all that follows from their predictions.

    Parameters
    ----------
    X, y : pandas, polars, NumPy or SciPy sparse. Rows match by position.
    scoring : A scikit-learn scorer or its name. Default: "r2", or "neg_log_loss" for classes.
    task : "regression" or "classification", where neither the scorer nor `y` settles it.
    cv, repeats : The numbers of folds and of shuffles; or, as `cv`, a splitter or a list of pairs.
    groups : A group never spans training and test rows.
    time : Dates or numbers. Folds then run forward, and the holdout is the latest rows.
    sample_weight : Reaches the fit, the score and the interval.
    holdout : The share of rows to set aside, a boolean mask, or None.
    path : The file that keeps the study. None keeps it in memory.
    n_jobs : The most cores to keep busy.
    random_state : Seeds the folds, the holdout and any model that has no seed of its own.
    progress : None shows a bar on a terminal or in a notebook.
    positive : The positive one of two classes. Default: 1 if it is a label, else the last.
    shortcuts : False fits every candidate plainly. The predictions are the same.
    """

    # So that a slip such as `study.basline = ...` is an error.
    __slots__ = ("__weakref__", "_workshop")

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        scoring: Any = None,
        task: str | None = None,
        cv: Any = 5,
        repeats: int = 10,
        groups: Any = None,
        time: Any = None,
        sample_weight: Any = None,
        holdout: Any = 0.2,
        path: PathLike | None = None,
        n_jobs: int | None = -1,
        random_state: Any = 0,
        progress: bool | None = None,
        positive: Any = None,
        shortcuts: bool = True,
        vary_seeds: bool = True,
    ) -> None:
        X = as_table(X)
        X = take_rows(X, np.arange(X.shape[0]))  # A copy, which the user's later edits spare.
        n_jobs, file = check_n_jobs(n_jobs), None if path is None else read_path(path)
        design = {"cv": cv, "repeats": repeats, "holdout": holdout}
        columns = {"groups": groups, "time": time, "sample_weight": sample_weight}
        target = {"scoring": scoring, "task": task, "positive": positive}
        archive = make_archive(X, y, file, random_state, **design, **columns, **target)
        self._workshop = Workshop(archive, X, n_jobs, shortcuts, progress, vary_seeds)
        if progress is not False and (lines := fold_times(archive.record)):
            print(*lines, sep="\n", file=sys.stderr)

    @classmethod
    def open(cls, path: PathLike) -> Self:
        """Read a stored study without its data or models, for everything that needs no fit."""
        study = cls.__new__(cls)
        study._workshop = Workshop(open_archive(read_path(path)), None)
        return study

    def __repr__(self) -> str:
        return "\n  ".join(overview(self._archive))

    # What it holds

    @property
    def folds(self) -> Sequence[Split]:
        """The `(train, test)` pairs, repeat by repeat, as positions in the user's `X`."""
        record = self._archive.record
        return replace(record.folds, positions=record.positions)

    @property
    def names(self) -> list[str]:
        return list(self._store.names)

    @property
    def sweeps(self) -> Mapping[str, Sweep]:
        return StoredSweeps(self._archive)

    @property
    def baseline(self) -> str | None:
        """The first candidate added, until it is set."""
        return self._catalog().baseline_name

    @baseline.setter
    def baseline(self, name: str) -> None:
        if name not in self.names:
            raise unknown("candidate", name, self.names)
        self._store.settings["baseline"] = name

    @property
    def holdout(self) -> Holdout:
        return Holdout(self._workshop)

    @property
    def task(self) -> str:
        return "regression" if self.classes is None else "classification"

    @property
    def classes(self) -> Array | None:
        """The labels, in the order of the columns of `predictions`. None for regression."""
        classes = self._archive.record.rows.classes
        return None if classes is None else classes.copy()

    @property
    def scoring(self) -> str:
        return self._archive.metric.name

    @property
    def notes(self) -> MutableMapping[str, Any]:
        """Whatever the user wants kept with the study: text keys, JSON values."""
        return self._store.notes

    # Candidates

    def add(
        self,
        name: str,
        model: Any,
        *,
        features: Any = None,
        fit_rows: Any = None,
        fit_params: Mapping[str, Any] | None = None,
    ) -> Self:
        """Fit any object with `fit` and `predict` on every fold that it is not yet fitted on.

        `features` is a list of columns, or a function of the table that works row by row.
        `fit_rows` is a mask of the rows to train on. Row-length `fit_params` are cut by fold.
        """
        check_name(name)
        check_fit_params(fit_params, self._archive)
        mask = read_fit_rows(fit_rows, self._archive)
        adding.add_model(self._workshop, name, Recipe(model, features, mask, fit_params))
        return self

    def check(self, model: Any) -> None:
        """Refuse a model that `add` would refuse, without fitting it."""
        self._workshop.check(Recipe(model))

    def add_predictions(self, name: str, predictions: Iterable[Any]) -> Self:
        """Add a candidate that was fitted elsewhere on `folds`: one array for each fold."""
        check_name(name)
        adding.add_predictions(self._workshop, name, predictions)
        return self

    def keep(self, name: str, sweep: Sweep | str, values: Any = "plateau") -> Self:
        """Make a candidate of a sweep: its "best", or the average of "plateau", "all" or a list."""
        check_name(name)
        sweep = sweep if isinstance(sweep, Sweep) else self.sweeps[sweep]
        members = averaging.chosen_values(self._catalog(), sweep, values)
        upkeep.bind(self._store, name, averaging.blend(self._workshop, name, members, None))
        return self

    def blend(self, name: str, members: Iterable[str], weights: Any = None) -> Self:
        """Make a candidate that averages others. Classifiers average their probabilities."""
        check_name(name)
        names, weights = averaging.read_members(members, weights)
        found = list(map(self._catalog().get, names))
        upkeep.bind(self._store, name, averaging.blend(self._workshop, name, found, weights))
        return self

    def remove(self, name: str) -> None:
        """Take a candidate or a sweep off the list. It still counts as tried."""
        upkeep.remove(self._store, name)

    def free(self, what: Literal["unused", "sweeps", "all"] = "unused") -> None:
        """Free the space of predictions: those that nothing lists, sweeps' too, or all."""
        upkeep.free(self._store, what)

    def sources(self, name: str) -> list[str]:
        """The candidates that must be added again, after a restart, before this can be fitted."""
        catalog = self._catalog()
        if name in catalog.grids and name not in catalog.names:
            grid = catalog.grids[name]
            return catalog.sources(catalog.labelled(grid.base_key, grid.base_name))
        return catalog.sources(catalog.get(name))

    def fit(self, name: str) -> Any:
        """An estimator trained as the candidate was, on all rows, holdout included."""
        catalog, workshop = self._catalog(), self._workshop
        table, record = workshop.table, self._archive.record
        weights = workshop.members(catalog, catalog.get(name))
        members = [(workshop.recipes[key], weight) for key, weight in weights.items()]
        return fit_final(
            members,
            table,
            record.all_rows,
            seed=record.seed,
            n_jobs=workshop.n_jobs,
            shortcuts=workshop._shortcuts,
        )

    # Sweeps

    def sweep(
        self,
        name: str,
        *,
        scoring: Any = None,
        ignore: Any = None,
        race: bool = False,
        **parameter_values: Iterable[Any],
    ) -> Sweep:
        """Try the values of one or two parameters around a candidate, which is their baseline.

        With `race`, values that are clearly out are not fitted on the remaining repeats.
        """
        axes = variants.read_axes(parameter_values)
        self._workshop.check_room(math.prod(len(axis.values) for axis in axes))
        ignore, view = self._read_view(scoring, ignore)
        base, recipe = adding.base_of_sweep(self._workshop, name)
        tried = variants.parameter_variants(recipe, axes)
        is_plain = scoring is None and ignore is None
        grid = run_sweep(
            self._workshop, base, axes, tried, race_by=view if race else None, retry=is_plain
        )
        return sweep_of(self._archive, grid, scoring, ignore)

    def ablate(self, name: str, columns: Any, *, scoring: Any = None, ignore: Any = None) -> Sweep:
        """Leave out each column of a list in turn, or each named set of columns of a dict."""
        ignore, _ = self._read_view(scoring, ignore)
        base, recipe = adding.base_of_sweep(self._workshop, name)
        sets = variants.read_column_sets(columns, recipe, self._archive.table)
        self._workshop.check_room(len(sets))
        axes, tried = (
            (Axis(Axis.LEFT_OUT, tuple(sets)),),
            variants.ablation_variants(recipe, sets, self._archive.table),
        )
        grid = run_sweep(
            self._workshop, base, axes, tried, retry=scoring is None and ignore is None
        )
        return sweep_of(self._archive, grid, scoring, ignore)

    # Results, which take no fit

    def scores(self, name: str, *, scoring: Any = None, ignore: Any = None) -> Array:
        """One score a fold, as `cross_val_score` gives on `folds`."""
        archive, candidate = self._archive, self._catalog().get(name)
        mask = resolve_mask(archive, read_ignore(ignore, archive.record), [candidate])
        return archive.view(scoring, mask.rows if mask else None).scores(candidate)

    def predictions(self, name: str) -> pd.Series | pd.DataFrame:
        """Out-of-fold predictions averaged over the repeats; NaN for rows never tested."""
        return predictions_of(self._archive, self._catalog().get(name))

    def compare(
        self,
        challenger: str,
        baseline: str | None = None,
        *,
        margin: float | None = None,
        scoring: Any = None,
        ignore: Any = None,
    ) -> Comparison:
        """Is the challenger better than the baseline, allowing for every candidate tried?

        `margin` is the largest difference that does not matter. `ignore` scores without some
        rows: a share, for those that both miss worst, or a mask.
        """
        archive, catalog, margin = self._archive, self._catalog(), check_margin(margin)
        pair = catalog.get(challenger), catalog.get(baseline)
        mask = resolve_mask(archive, read_ignore(ignore, archive.record), pair)
        return Judge(archive, catalog, catalog.get(None), scoring, mask, margin).comparison(*pair)

    def leaderboard(
        self,
        baseline: str | None = None,
        *,
        margin: float | None = None,
        scoring: Any = None,
        ignore: Any = None,
    ) -> Leaderboard:
        """Every candidate against the baseline, best first. A sweep is one row."""
        ignore = read_ignore(ignore, self._archive.record)
        return leaderboard_of(self._archive, baseline, check_margin(margin), scoring, ignore)

    def outliers(
        self, *names: str, fraction: float | None = None, threshold: float | None = None
    ) -> Outliers:
        """The rows that those candidates all miss worst. Default: the baseline's worst 2%."""
        archive = self._archive
        candidates = list(map(self._catalog().get, names or [None]))
        measure = partial(predictability, archive, self._workshop.n_jobs)
        outliers = outliers_of(archive, candidates, fraction, threshold, measure)
        remember_mask(archive, outliers.mask[archive.record.positions], candidates)
        return outliers

    def report(self, path: PathLike) -> Path:
        """Write one HTML file that works offline. It makes no fit and spends no look."""
        from foldwise.study.reporting import write_report

        return write_report(self._archive, self.holdout.looks, read_path(path))

    @property
    def _archive(self) -> Archive:
        return self._workshop.archive

    @property
    def _store(self) -> Store:
        return self._archive.store

    def _catalog(self) -> Catalog:
        return Catalog(self._store)

    def _read_view(self, scoring: Any, ignore: Any) -> tuple[Ignore, View]:
        """Check both before any fit."""
        ignore = read_ignore(ignore, self._archive.record)
        mask = ignore if isinstance(ignore, np.ndarray) else None
        return ignore, self._archive.view(scoring, mask)

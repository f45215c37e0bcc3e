"""The estimator that a user takes away: a candidate trained on all the rows."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from foldwise.data.errors import FitError, FoldwiseError, listing
from foldwise.data.predictions import Predictions, average
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table, as_table, column_names, take_columns, take_rows
from foldwise.data.threads import count_workers, limit_threads
from foldwise.fitting.features import apply_features
from foldwise.fitting.models import Model, deep_copy, library_of, name_of, offers, parts
from foldwise.fitting.plan import candidate_of, training_key
from foldwise.fitting.recipe import Features, Recipe
from foldwise.fitting.responses import respond
from foldwise.fitting.seeds import seeded_globals
from foldwise.fitting.settings import cap_threads, prepared
from foldwise.fitting.shortcuts.pipeline import steps_of, transform
from foldwise.fitting.shortcuts.protocol import InexactError, Ladder
from foldwise.fitting.tables import Tables
from foldwise.fitting.training import Coding, Sample, train

Members = Sequence[tuple[Recipe, float]]
_HUGE_TABLE = 5_000_000
_CHECK_COLUMN_NAMES = ("sklearn", "imblearn", "xgboost", "catboost")


@dataclass(frozen=True, eq=False)
class Fitted:
    """One fit, which serves one member or several sizes of an ensemble."""

    model: Model
    coding: Coding | None
    features: Features
    weights: dict[int, float]
    """The weight of each size, if there is a ladder."""
    ladder: Ladder | None = None

    def respond(self, table: Table) -> Iterator[Predictions]:
        """Predictions in the order of `weights`, for a table that has been through `features`."""
        table = deep_copy(table)
        if self.ladder is None:
            yield respond(self.model, self.coding, table)
            return
        *leading, last = steps_of(self.model)
        table = transform(leading, table)
        for _, each in self.ladder.predict_sizes(last, self.coding, list(self.weights), table):
            yield each


class FinalModel(BaseEstimator):
    """A weighted blend of recipes, which replays their `features` and gives the user's labels."""

    def __init__(self, members: Members, random_state: int = 0, shortcuts: bool = True):
        self.members, self.random_state, self.shortcuts = members, random_state, shortcuts

    def fit(self, X: Table, y: Any, sample_weight: Any = None) -> Self:
        """Train afresh. Masks and fit parameters by row must suit these rows."""
        weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
        if isinstance(self, ClassifierMixin):
            classes, target = np.unique(np.asarray(y), return_inverse=True)
        else:
            classes, target = None, np.asarray(y, dtype=float)
        rows = Rows(target, classes, weights=weights, given=y if isinstance(y, pd.Series) else None)
        return self.fit_rows(Tables(as_table(X)), rows)

    def fit_rows(self, tables: Tables, rows: Rows, threads: int | None = None) -> Self:
        X = tables.X
        series: dict[Hashable, list[tuple[Recipe, Model, float]]] = defaultdict(list)
        total = sum(weight for _, weight in self.members)
        for recipe, weight in self.members:
            model = prepared(recipe.model, self.random_state, one_thread=False)
            if threads:
                cap_threads(model, threads)
            candidate = candidate_of(recipe, model, rows, self.shortcuts)
            shared = candidate.series if isinstance(candidate.shortcut, Ladder) else id(model)
            series[training_key(recipe), shared].append((recipe, model, weight / total))
        self.fits_ = [
            fit for each in series.values() for fit in self._fit_series(each, tables, rows)
        ]
        self.estimators_ = [fit.model for fit in self.fits_]
        self.n_features_in_ = len(column_names(X))
        self.columns_ = column_names(X) if hasattr(X, "columns") else None
        if rows.classes is not None:
            self.classes_ = rows.classes
        return self

    def _fit_series(
        self, members: Sequence[tuple[Recipe, Model, float]], tables: Tables, rows: Rows
    ) -> list[Fitted]:
        recipe = members[0][0]

        def fit(model: Model, weights: dict[int, float], ladder: Ladder | None = None) -> Fitted:
            table, everything = tables.get(recipe.features), np.arange(len(rows))
            with seeded_globals(self.random_state):
                fitted = train(model, Sample.of(recipe, table, rows, everything, self.random_state))
            return Fitted(*fitted, recipe.features, weights, ladder)

        ladder = candidate_of(recipe, members[0][1], rows, self.shortcuts).shortcut
        if len(members) > 1 and isinstance(ladder, Ladder):
            by_size = {ladder.size(steps_of(model)[-1]): model for _, model, _ in members}
            weights = dict.fromkeys(sorted(by_size), 0.0)
            for _, model, weight in members:
                weights[ladder.size(steps_of(model)[-1])] += weight
            shared = fit(by_size[max(by_size)], weights, ladder)
            try:
                list(shared.respond(take_rows(tables.get(recipe.features), np.arange(2))))
                return [shared]
            except InexactError:
                pass
        return [fit(model, {0: weight}) for _, model, weight in members]

    def predict(self, X: Table) -> Array:
        values = self._respond(X).predict
        return self.classes_[values] if isinstance(self, ClassifierMixin) else values

    def _respond(self, X: Table) -> Predictions:
        check_is_fitted(self)
        X = self._in_training_order(as_table(X))
        runs = groupby(self.fits_, lambda fit: fit.features)
        tables = ((apply_features(features, X), fits) for features, fits in runs)
        responses = (each for table, fits in tables for fit in fits for each in fit.respond(table))
        if len(self.members) == 1:
            return next(responses)
        weights = [weight for fit in self.fits_ for weight in fit.weights.values()]
        return average(responses, weights, classify=isinstance(self, ClassifierMixin))

    def _in_training_order(self, X: Table) -> Table:
        given = column_names(X)
        if self.columns_ is None or not hasattr(X, "columns"):
            if len(given) != self.n_features_in_:
                raise FoldwiseError(
                    f"X has {len(given):,} columns, but the model was trained on a table of "
                    f"{self.n_features_in_:,}."
                )
            if self.columns_ is None:
                return X.to_numpy() if hasattr(X, "columns") else X
            return pd.DataFrame(X, columns=self.columns_).infer_objects()
        if given == self.columns_:
            return X
        present = set(given)
        # A list of features may do without the other columns, and names any that it lacks.
        if all(isinstance(fit.features, list) for fit in self.fits_):
            return X
        if missing := [column for column in self.columns_ if column not in present]:
            raise FoldwiseError(
                f"X lacks columns that the model was trained on: {listing(missing)}."
            )
        return take_columns(X, self.columns_)

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.members, self.random_state, self.shortcuts)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        more = f" and {len(self.members) - 1} more" if len(self.members) > 1 else ""
        return f"{name_of(self)}({self.members[0][0].describe()[:N_CHAR_MAX]}{more})"


class FinalRegressor(RegressorMixin, FinalModel):
    pass


class FinalClassifier(ClassifierMixin, FinalModel):
    def _offers(self, method: str) -> bool:
        return all(offers(recipe.model, method) for recipe, _ in self.members)

    @available_if(lambda self: self._offers("predict_proba"))
    def predict_proba(self, X: Table) -> Array | None:
        return self._respond(X).proba

    @available_if(lambda self: len(self.members) == 1 and self._offers("decision_function"))
    def decision_function(self, X: Table) -> Array | None:
        return self._respond(X).decision


def fit_final(
    members: Members, X: Table, rows: Rows, *, seed: int, n_jobs: int = -1, shortcuts: bool = True
) -> Model:
    """Train on all the rows given. Several members make a weighted blend."""
    tables, workers = Tables(X), count_workers(n_jobs)
    # Threads inside a fit save little on most tables, and cost much on a busy machine.
    threads = workers if tables.cells >= _HUGE_TABLE else 1
    one_job = parallel_config("sequential") if workers == 1 else nullcontext()
    kind = FinalRegressor if rows.classes is None else FinalClassifier
    try:
        with one_job, limit_threads(threads):
            final = kind(list(members), seed, shortcuts).fit_rows(tables, rows, threads)
    except (FoldwiseError, MemoryError):
        raise
    except Exception as error:
        raise FitError(f"The fit on all rows raised {type(error).__name__}: {error}") from error
    is_single = len(members) == 1 and members[0][0].features is None
    if is_single and _needs_no_help(final.fits_[0], tables.X, rows):
        return final.fits_[0].model
    return final


def _needs_no_help(fit: Fitted, X: Table, rows: Rows) -> bool:
    """Whether the model itself gives the user's labels, and notices columns in another order."""
    if fit.coding and rows.classes is not None:
        known = getattr(fit.model, "classes_", np.empty(0))
        is_flat = len(rows.classes) == 2 or library_of(steps_of(fit.model)[-1]) != "catboost"
        if repr(np.asarray(known).tolist()) != repr(rows.classes.tolist()) or not is_flat:
            return False
    if not hasattr(fit.model, "score"):
        return False
    if not hasattr(X, "columns"):
        return True
    first = steps_of(fit.model)[0]
    return all(isinstance(name, str) for name in column_names(X)) and all(
        library_of(part) in _CHECK_COLUMN_NAMES and name_of(part) != "FunctionTransformer"
        for part in parts(fit.model if hasattr(first, "fit_resample") else first)
    )

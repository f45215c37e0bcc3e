"""The final estimator: a candidate trained on all the rows."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from foldwise.data.errors import FitError, FoldwiseError, listing
from foldwise.data.predictions import METHODS, Predictions, average
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table, as_table, column_names, take_columns, take_rows
from foldwise.data.threads import count_workers, limit_threads
from foldwise.data.thresholds import Threshold
from foldwise.fitting.adapters import adapter_of
from foldwise.fitting.adapters.shortcut import InexactError, Ladder, Model
from foldwise.fitting.copying import deep_copy, prepared
from foldwise.fitting.features import Features, apply_features
from foldwise.fitting.models import last_step, may_offer, name_of, parts, steps_of
from foldwise.fitting.plan import plan_model, training_key
from foldwise.fitting.predict import predict
from foldwise.fitting.recipe import Recipe
from foldwise.fitting.sample import Coding
from foldwise.fitting.seeds import seeded_globals
from foldwise.fitting.tables import Tables
from foldwise.fitting.train import train

_HUGE_TABLE = 5_000_000


class Member(NamedTuple):
    recipe: Recipe
    weight: float
    threshold: Threshold | None = None
    """It replaces the model's own decision rule."""


@dataclass(frozen=True, eq=False)
class MemberFit:
    """One fit, which serves one member or several sizes of an ensemble."""

    model: Model
    coding: Coding | None
    features: Features
    weights: dict[int, float]
    """The weight of each size, if there is a ladder."""
    ladder: Ladder | None = None
    threshold: Threshold | None = None

    def predict(self, table: Table, needed: Collection[str]) -> Iterator[Predictions]:
        """Predictions in the order of `weights`, for a table that has been through `features`."""
        responses = self._responses(table, needed)
        return map(self.threshold.apply, responses) if self.threshold else responses

    def _responses(self, table: Table, needed: Collection[str]) -> Iterator[Predictions]:
        table = deep_copy(table)
        if self.ladder is None:
            yield predict(self.model, self.coding, table, needed)
            return
        *leading, last = steps_of(self.model)
        for step in leading:
            table = table if step.is_sampler else step.estimator.transform(table)
        sizes = list(self.weights)
        for _, each in self.ladder.predict_sizes(last.estimator, self.coding, sizes, table):
            yield each


class FinalModel(BaseEstimator):
    """A weighted blend of recipes, which applies their `features` and gives the user's labels."""

    def __init__(self, members: Sequence[Member], random_state: int = 0, shortcuts: bool = True):
        self.members, self.random_state, self.shortcuts = members, random_state, shortcuts

    def fit(self, X: Table, y: Any, sample_weight: Any = None) -> Self:
        """Train again. Masks and per-row fit parameters must match these rows."""
        weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
        if isinstance(self, ClassifierMixin):
            classes, target = np.unique(np.asarray(y), return_inverse=True)
        else:
            classes, target = None, np.asarray(y, dtype=float)
        given = y if isinstance(y, pd.Series) else np.asarray(y)
        rows = Rows(target, classes, weights=weights, given=given)
        return self.train_on(Tables(as_table(X)), rows)

    def train_on(self, tables: Tables, rows: Rows, threads: int | None = None) -> Self:
        X = tables.X
        series: dict[Hashable, list[tuple[Member, Model]]] = defaultdict(list)
        total = sum(each.weight for each in self.members)
        for recipe, weight, threshold in self.members:
            model = prepared(recipe.model, self.random_state, one_thread=False)
            if threads:
                for part in parts(model):
                    adapter_of(part).cap_threads(part, threads)
            candidate = plan_model(recipe, model, rows, self.shortcuts)
            shared = candidate.series if isinstance(candidate.shortcut, Ladder) else id(model)
            member = Member(recipe, weight / total, threshold)
            series[training_key(recipe), shared, threshold].append((member, model))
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
        self, members: Sequence[tuple[Member, Model]], tables: Tables, rows: Rows
    ) -> list[MemberFit]:
        recipe, _, threshold = members[0][0]

        def fit(model: Model, weights: dict[int, float], ladder: Ladder | None = None) -> MemberFit:
            table, everything = tables.get(recipe.features), np.arange(len(rows))
            with seeded_globals(self.random_state):
                fitted = train(model, recipe.sample(table, rows, everything, self.random_state))
            return MemberFit(*fitted, recipe.features, weights, ladder, threshold)

        ladder = plan_model(recipe, members[0][1], rows, self.shortcuts).shortcut
        if len(members) > 1 and isinstance(ladder, Ladder):
            by_size = {ladder.size(last_step(model)): model for _, model in members}
            weights = dict.fromkeys(sorted(by_size), 0.0)
            for member, model in members:
                weights[ladder.size(last_step(model))] += member.weight
            shared = fit(by_size[max(by_size)], weights, ladder)
            try:
                list(shared.predict(take_rows(tables.get(recipe.features), np.arange(2)), METHODS))
                return [shared]
            except InexactError:
                pass
        return [fit(model, {0: member.weight}) for member, model in members]

    def predict(self, X: Table) -> Array:
        values = self._predictions(X, METHODS).predict
        return self.classes_[values] if isinstance(self, ClassifierMixin) else values

    def _predictions(self, X: Table, needed: Collection[str]) -> Predictions:
        check_is_fitted(self)
        X = self._in_training_order(as_table(X))
        runs = groupby(self.fits_, lambda fit: fit.features)
        tables = ((apply_features(features, X), fits) for features, fits in runs)
        responses = (
            each for table, fits in tables for fit in fits for each in fit.predict(table, needed)
        )
        if len(self.members) == 1:
            return next(responses)
        weights = [weight for fit in self.fits_ for weight in fit.weights.values()]
        return average(responses, weights, classify=isinstance(self, ClassifierMixin))

    def _in_training_order(self, X: Table) -> Table:
        given = column_names(X)
        if self.columns_ is None or not hasattr(X, "columns"):
            if len(given) != self.n_features_in_:
                raise FoldwiseError(  # In scikit-learn's words, which its checks look for.
                    f"X has {len(given)} features, but {name_of(self)} is expecting "
                    f"{self.n_features_in_} features as input. Reshape your data to the columns "
                    "that it was trained on."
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
        more = f", averaged with {len(self.members) - 1} more" if len(self.members) > 1 else ""
        return f"{name_of(self)}({self.members[0].recipe.describe()[:N_CHAR_MAX]}{more})"


class FinalRegressor(RegressorMixin, FinalModel):
    pass


class FinalClassifier(ClassifierMixin, FinalModel):
    def _offers(self, method: str) -> bool:
        if hasattr(self, "fits_"):
            return all(hasattr(fit.model, method) for fit in self.fits_)
        return all(may_offer(each.recipe.model, method) for each in self.members)

    @available_if(lambda self: self._offers("predict_proba"))
    def predict_proba(self, X: Table) -> Array | None:
        return self._predictions(X, ["proba"]).proba

    @available_if(lambda self: len(self.members) == 1 and self._offers("decision_function"))
    def decision_function(self, X: Table) -> Array | None:
        return self._predictions(X, ["decision"]).decision


def fit_final(
    members: Sequence[Member],
    X: Table,
    rows: Rows,
    *,
    seed: int,
    n_jobs: int = -1,
    shortcuts: bool = True,
) -> Model:
    """Train on all the rows given. Several members make a weighted blend."""
    if rows.classes is not None:  # scikit-learn's scorers rely on sorted `classes_`.
        classes, ranks = np.unique(rows.classes, return_inverse=True)
        rows = replace(rows, target=ranks[rows.target], classes=classes)
    tables, workers = Tables(X), count_workers(n_jobs)
    # Threads inside a fit save little on most tables, and cost much on a busy machine.
    threads = workers if tables.cells >= _HUGE_TABLE else 1
    one_job = parallel_config("sequential") if workers == 1 else nullcontext()
    kind = FinalRegressor if rows.classes is None else FinalClassifier
    try:
        with one_job, limit_threads(threads):
            final = kind(list(members), seed, shortcuts).train_on(tables, rows, threads)
    except (FoldwiseError, MemoryError):
        raise
    except Exception as error:
        raise FitError(f"The fit on all rows raised {type(error).__name__}: {error}") from error
    is_single = (
        len(members) == 1 and members[0].recipe.features is None and not members[0].threshold
    )
    if is_single and _works_unwrapped(final.fits_[0], tables.X, rows):
        return final.fits_[0].model
    return final


def _works_unwrapped(fit: MemberFit, X: Table, rows: Rows) -> bool:
    """Whether the model itself gives the user's labels, and notices columns in another order."""
    if fit.coding and rows.classes is not None:
        known = getattr(fit.model, "classes_", np.empty(0))
        is_flat = adapter_of(last_step(fit.model)).predicts_flat_labels(len(rows.classes))
        # By repr, because True, 1 and 1.0 are equal, but are not the same label.
        if repr(np.asarray(known).tolist()) != repr(rows.classes.tolist()) or not is_flat:
            return False
    if not hasattr(fit.model, "score"):
        return False
    if not hasattr(X, "columns"):
        return True
    first = steps_of(fit.model)[0]
    readers = parts(fit.model if first.is_sampler else first.estimator)
    is_named = all(isinstance(name, str) for name in column_names(X))
    return is_named and all(adapter_of(part).checks_column_names(part) for part in readers)

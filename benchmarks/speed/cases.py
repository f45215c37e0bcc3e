"""The rows of the benchmark: what is fitted, and against which peers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR
from xgboost import XGBRegressor

import foldwise as fw
from benchmarks.speed.peers import Peer, cross_validation, grid_search, lightgbm_cv, xgboost_cv
from benchmarks.speed.tables import Table

COUNTS = range(50, 101)
SOME_COUNTS = (60, 90)
"""They have the mean of all the counts, so a time that is linear in the count scales exactly."""
_MOST_FOR_SLOW = 5_000
RATES = (0.01, 0.02, 0.03, 0.05, 0.07, 0.15, 0.2, 0.3)


@dataclass(frozen=True)
class Rival:
    peers: Sequence[Peer]
    timed_values: Sequence | None = None
    """If given, the peer fits these values only, and its time is scaled up."""
    timed_folds: int | None = None
    """Likewise, only this many folds."""


@dataclass(frozen=True)
class Case:
    name: str
    work: str
    model: Any
    X: Any
    y: Any
    rivals: Sequence[Rival]
    grid: dict[str, Sequence] = field(default_factory=dict)
    cv: int = 5
    repeats: int = 2
    scoring: str = "r2"
    race: bool = False
    is_search: bool = False
    """Whether it is timed through `SearchCV`, final fit included."""

    def study(self, seed: int = 0) -> fw.Study:
        options = {"cv": self.cv, "repeats": self.repeats, "random_state": seed, "progress": False}
        return fw.Study(self.X, self.y, scoring=self.scoring, holdout=None, **options)

    def with_base(self, seed: int = 0) -> fw.Study:
        study = self.study(seed)
        study.add("base", self.model)
        return study


def cases(table: Table) -> Iterator[Case]:
    yield from _tree_counts(table)
    X, y = table.numbers, table.y
    model = XGBRegressor(n_estimators=100, max_depth=3, learning_rate=0.1)
    rival = Rival([grid_search, xgboost_cv], timed_values=RATES[2::3])
    yield Case("rates", "8 learning rates, XGBoost", model, X, y, [rival], {"learning_rate": RATES})
    yield _ridge(table)
    if len(y) <= 400:
        yield race(table)
    rival = Rival([cross_validation])
    yield Case("one-xgboost", "one XGBoost model", model, X, y, [rival], repeats=4)
    yield from _single_models(table)
    yield from _searches(table)


def _tree_counts(table: Table) -> Iterator[Case]:
    boosting = {"max_depth": 3, "learning_rate": 0.1}
    forest = {"min_samples_leaf": 5, "max_features": 0.33, "random_state": 0}
    quiet = {"silent": True, "allow_writing_files": False}
    search = Rival([grid_search], timed_values=SOME_COUNTS)
    # The base of each sweep has 10 trees, so none of the sweep's fits is made beforehand.
    quick = {
        "xgboost": (
            XGBRegressor(n_estimators=10, **boosting),
            [Rival([xgboost_cv]), Rival([grid_search], timed_values=SOME_COUNTS)],
        ),
        "lightgbm": (
            LGBMRegressor(n_estimators=10, verbose=-1, **boosting),
            [Rival([lightgbm_cv]), search],
        ),
        "catboost": (CatBoostRegressor(n_estimators=10, **boosting, **quiet), [search]),
    }
    slow = {
        "histogram": (ensemble.HistGradientBoostingRegressor(max_iter=10, **boosting), [search]),
        "gradient": (ensemble.GradientBoostingRegressor(n_estimators=10, **boosting), [search]),
        "forest": (ensemble.RandomForestRegressor(10, max_samples=0.5, **forest), [search]),
        "extra-trees": (ensemble.ExtraTreesRegressor(10, **forest), [search]),
    }
    for name, (model, rivals) in (quick | (slow if len(table.y) <= _MOST_FOR_SLOW else {})).items():
        work = f"51 tree counts, {type(model).__name__.removesuffix('Regressor')}"
        grid = {"max_iter" if name == "histogram" else "n_estimators": COUNTS}
        folds = {"cv": 4, "repeats": 1} if name in slow else {}
        yield Case(name, work, model, table.numbers, table.y, rivals, grid, **folds)


def _ridge(table: Table) -> Case:
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encode = make_column_transformer((encoder, table.categories), remainder="passthrough")
    model = make_pipeline(encode, StandardScaler(), Ridge())
    alphas = np.logspace(-2, 4, 20).tolist()
    rival = Rival([grid_search], timed_values=alphas[2::5])
    work = "20 ridge alphas behind one-hot and scaling"
    return Case("ridge", work, model, table.X, table.y, [rival], {"ridge__alpha": alphas})


def race(table: Table) -> Case:
    rows = table.sample(400)
    y = (rows.y - rows.y.mean()) / rows.y.std()
    grid = {"svr__C": np.logspace(-3, 2, 6).tolist(), "svr__gamma": np.logspace(-5, 0, 6).tolist()}
    model, rival = make_pipeline(StandardScaler(), SVR()), Rival([grid_search], timed_folds=10)
    work = "6 x 6 SVM grid, raced"
    return Case("race", work, model, rows.numbers, y, [rival], grid, repeats=10, race=True)


def _single_models(table: Table) -> Iterator[Case]:
    def scaled(model: Any) -> Any:
        return make_pipeline(StandardScaler(), model)

    for name, model, n_rows, repeats, scoring in [
        ("ridge", Ridge(), None, 4, "r2"),
        ("lasso", scaled(Lasso(0.01 * table.y.std())), None, 4, "r2"),
        ("forest", ensemble.RandomForestRegressor(20, max_features=0.3), 4000, 2, "r2"),
        ("svr", scaled(SVR()), 2000, 2, "r2"),
        ("logistic", scaled(LogisticRegression(C=0.01)), None, 4, "neg_log_loss"),
    ]:
        rows, classify = table.sample(n_rows), scoring != "r2"
        y = rows.y > rows.y.median() if classify else rows.y
        work = f"one {name} model" + (f", at most {n_rows:,} rows" if n_rows else "")
        rivals = [Rival([cross_validation])]
        options = {"repeats": repeats, "scoring": scoring}
        yield Case(f"one-{name}", work, model, rows.numbers, y, rivals, **options)


def _searches(table: Table) -> Iterator[Case]:
    counts, rates = {"n_estimators": [25, 50, 75, 100]}, {"learning_rate": [0.05, 0.1]}
    trees = {
        "n_estimators": [5, 10, 15, 20],
        "min_samples_leaf": [5, 20],
        "max_features": [0.3, 0.6],
    }
    neighbours = {"n_neighbors": [3, 7, 15], "weights": ["uniform", "distance"], "p": [1, 2]}
    svm = {"svr__C": [0.3, 1, 3], "svr__gamma": [0.01, 0.1], "svr__epsilon": [0.1, 0.3]}
    for name, model, grid, n_rows in [
        ("XGBoost", XGBRegressor(), counts | rates | {"max_depth": [2, 4]}, None),
        ("LightGBM", LGBMRegressor(verbose=-1), counts | rates | {"num_leaves": [4, 16]}, None),
        ("forest", ensemble.RandomForestRegressor(random_state=0), trees, 4000),
        ("neighbours", KNeighborsRegressor(), neighbours, 2000),
        ("SVM", make_pipeline(StandardScaler(), SVR()), svm, 2000),
    ]:
        rows = table.sample(n_rows)
        work = f"SearchCV, {name}" + (f", at most {n_rows:,} rows" if n_rows else "")
        X, y, rivals = rows.numbers, rows.y / rows.y.std(), [Rival([grid_search])]
        yield Case(f"search-{name}", work, model, X, y, rivals, grid, repeats=1, is_search=True)

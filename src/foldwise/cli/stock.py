"""The stock models: pipelines that prepare text, dates and missing values inside each fold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    SplineTransformer,
    StandardScaler,
)

import foldwise as fw
from foldwise.data.errors import FoldwiseError, require
from foldwise.data.rows import Array
from foldwise.fitting import with_parameters

DEFAULT_SET = ("linear", "forest", "booster", "splines", "kernel", "constant")
_MOST_ONE_HOT = 50
_FEW_VALUES = 5
_KERNEL_FEATURES = 250


def date_parts(dates: pd.DataFrame) -> Array:
    """For each column: days since 1970, month, weekday and hour."""
    parts = []
    for _, column in dates.items():
        days = (column - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(days=1).as_unit("s")
        parts += [days, column.dt.month, column.dt.day_of_week, column.dt.hour]
    return np.column_stack(parts).astype(float)


def _by_kind(X: pd.DataFrame, text: Any, scale: bool) -> ColumnTransformer:
    def numeric(*first: Any) -> Pipeline:
        # Trees too: scikit-learn's booster raises on a column that is empty in one fold.
        fill = SimpleImputer(add_indicator=True, keep_empty_features=True)
        return make_pipeline(*first, fill, *([StandardScaler()] if scale else []))

    def columns(kinds: str) -> list[str]:
        return [name for name, dtype in X.dtypes.items() if dtype.kind in kinds]

    branches = [
        ("numbers", numeric(), columns("if")),
        ("dates", numeric(FunctionTransformer(date_parts)), columns("M")),
        ("text", text, columns("O")),
    ]
    # Without a function of ours in it, the pipeline may be fitted in threads.
    return ColumnTransformer([branch for branch in branches if branch[2]])


def _for_trees(X: pd.DataFrame) -> ColumnTransformer:
    codes = OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2
    )
    return _by_kind(X, codes, scale=False)


def _for_distances(X: pd.DataFrame) -> ColumnTransformer:
    one_hot = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=_MOST_ONE_HOT, sparse_output=False
    )
    return _by_kind(X, one_hot, scale=True)


def varied_numbers(X: pd.DataFrame) -> list[str]:
    numbers = X.select_dtypes("number")
    return list(numbers.columns[numbers.nunique() > _FEW_VALUES])


def _with_splines(X: pd.DataFrame) -> FeatureUnion:
    """A smooth curve for each column of many values, which stays level beyond the known range."""
    splines = SplineTransformer(n_knots=4, degree=2, knots="quantile", include_bias=False)
    curves = make_pipeline(SimpleImputer(), splines, StandardScaler())
    return make_union(_for_distances(X), ColumnTransformer([("curves", curves, varied_numbers)]))


def kernel_width(scale: float, X: pd.DataFrame) -> float:
    return float(f"{scale / X.shape[1]:.2g}")


class KernelFeatures(Nystroem):
    """As `Nystroem`, which warns where a fold has fewer rows than `n_components`."""

    n_components: int

    def fit(self, X: Any, y: Any = None) -> Self:
        most = self.n_components
        self.n_components = min(most, X.shape[0])
        try:
            return super().fit(X, y)
        finally:
            self.n_components = most


@dataclass(frozen=True)
class _Stock:
    module: str
    regressor: str | None
    classifier: str | None
    prepare: Callable[[pd.DataFrame], Any] | None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    has_kernel: bool = False
    penalty: float | None = None
    """`alpha` for a regressor, and its inverse `C` for a classifier."""


_LINEAR = "sklearn.linear_model"
_ENSEMBLE = "sklearn.ensemble"
_MORE_ITERATIONS = {"max_iter": 1000}
# The libraries' own defaults grow trees too deep for noisy rows, at three times the cost.
_SMALL_TREES = {"min_samples_leaf": 5, "max_features": 0.33}
STOCK = {
    "linear": _Stock(_LINEAR, "Ridge", "LogisticRegression", _for_distances, _MORE_ITERATIONS),
    "ridge": _Stock(_LINEAR, "Ridge", "LogisticRegression", _for_distances, _MORE_ITERATIONS),
    "lasso": _Stock(_LINEAR, "Lasso", None, _for_distances),
    "logistic": _Stock(_LINEAR, None, "LogisticRegression", _for_distances, _MORE_ITERATIONS),
    "splines": _Stock(
        _LINEAR, "Ridge", "LogisticRegression", _with_splines, _MORE_ITERATIONS, penalty=10
    ),
    "kernel": _Stock(
        _LINEAR,
        "Ridge",
        "LogisticRegression",
        _for_distances,
        _MORE_ITERATIONS,
        has_kernel=True,
        penalty=0.03,
    ),
    "knn": _Stock(
        "sklearn.neighbors", "KNeighborsRegressor", "KNeighborsClassifier", _for_distances
    ),
    "svm": _Stock("sklearn.svm", "SVR", "SVC", _for_distances),
    "tree": _Stock(
        "sklearn.tree",
        "DecisionTreeRegressor",
        "DecisionTreeClassifier",
        _for_trees,
        {"min_samples_leaf": 20},
    ),
    "forest": _Stock(
        _ENSEMBLE,
        "RandomForestRegressor",
        "RandomForestClassifier",
        _for_trees,
        {**_SMALL_TREES, "max_samples": 0.5},
    ),
    "extra_trees": _Stock(
        _ENSEMBLE,
        "ExtraTreesRegressor",
        "ExtraTreesClassifier",
        _for_trees,
        {"n_estimators": 60, "min_samples_leaf": 2, "max_features": 0.6},
    ),
    "booster": _Stock(
        _ENSEMBLE,
        "HistGradientBoostingRegressor",
        "HistGradientBoostingClassifier",
        _for_trees,
        {"max_depth": 3, "early_stopping": False},
    ),
    "xgboost": _Stock("xgboost", "XGBRegressor", "XGBClassifier", _for_trees),
    "lightgbm": _Stock("lightgbm", "LGBMRegressor", "LGBMClassifier", _for_trees),
    "catboost": _Stock("catboost", "CatBoostRegressor", "CatBoostClassifier", _for_trees),
    "constant": _Stock("sklearn.dummy", "DummyRegressor", "DummyClassifier", None),
}


def stock_model(name: str, parameters: Mapping[str, Any], X: pd.DataFrame, task: str) -> Any:
    """An unfitted pipeline for a table like X; with the parameter `trim`, inside `Trimmed`."""
    stock = STOCK[name]
    class_name = stock.regressor if task == "regression" else stock.classifier
    if class_name is None:
        raise FoldwiseError(f"The stock model {name!r} is not for {task}; try 'linear'.")
    is_core = stock.module.startswith("sklearn")
    module = import_module(stock.module) if is_core else require(stock.module, stock.module)
    settings = dict(parameters)
    if stock.penalty:
        penalty = (
            {"alpha": stock.penalty} if task == "regression" else {"C": round(1 / stock.penalty, 1)}
        )
        settings = penalty | settings
    trim = settings.pop("trim", None)
    gamma = settings.pop("gamma", kernel_width(0.1, X)) if stock.has_kernel else None
    model = with_parameters(getattr(module, class_name)(**stock.defaults), settings)
    steps = [("prepare", stock.prepare(X))] if stock.prepare else []
    if stock.has_kernel:
        features = KernelFeatures(gamma=gamma, n_components=_KERNEL_FEATURES)
        steps.append(("kernel", features))
    pipeline = Pipeline([*steps, ("model", model)])
    return pipeline if trim is None else fw.Trimmed(pipeline, fraction=trim)

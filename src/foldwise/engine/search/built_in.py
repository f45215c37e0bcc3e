"""The built-in spaces. They are for tables of a few hundred to a few thousand rows."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse, stats
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message
from foldwise.data.setup import Setup
from foldwise.data.table import Table, column_names
from foldwise.engine.variants import Setting
from foldwise.fitting import BOOSTERS, Recipe, apply_features
from foldwise.fitting.adapters import adapter_of
from foldwise.fitting.adapters.base import Model, classes
from foldwise.fitting.copying import prepared
from foldwise.fitting.models import Wrapper, name_of, steps_of, transforms_target


def built_in_space(recipe: Recipe, X: Table, setup: Setup) -> Setting:
    """The space of the estimator at the end of the recipe. `X` leaves the holdout out."""
    problem, prefix = _find_estimator(recipe, X, setup)
    for module, names, space in _SPACES:
        kinds = classes(module, *names.split())
        # A library's own subclass, such as XGBRFRegressor, is another model. The user's is not.
        if next((kind for kind in type(problem.model).__mro__ if _is_published(kind)), 0) in kinds:
            return {prefix + name: values for name, values in space(problem).items()}
    template = (
        "There is no built-in space for {name}. Give the values to try, as in {a_space}. Built-in "
        "spaces exist for XGBoost, LightGBM and CatBoost, and for scikit-learn's gradient "
        "boosting, forests, linear models with a penalty, SVMs and nearest neighbours."
    )
    raise FoldwiseError(message(template, name=name_of(problem.model)))


def _is_published(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in ("sklearn", *BOOSTERS)


def log_range(low: float, high: float) -> Any:
    """Two digits are enough, and keep a range the same after a small change of the data."""
    return stats.loguniform(float(f"{low:.2g}"), float(f"{high:.2g}"))


def whole_log_range(low: int, high: int) -> list[int]:
    """A list in which small numbers lie closer together."""
    return np.unique(np.geomspace(low, max(low, high), 12).round().astype(int)).tolist()


def _between(low: float, high: float) -> Any:
    return stats.uniform(low, high - low)


@dataclass(frozen=True)
class _Problem:
    """An estimator, and the scale of what it is fitted on."""

    model: Model
    leading: list[Model]
    table: Table
    setup: Setup
    transformer_of_target: Model | None

    @property
    def n_rows(self) -> int:
        return int(self.setup.folds.train_sizes.min())

    def has(self, name: str, usual: Any = None) -> Any:
        value = adapter_of(self.model).parameters(self.model).get(name)
        return usual if value is None else value

    @cached_property
    def target_spread(self) -> float:
        rows = self.setup.rows
        if rows.classes is not None:
            return 1.0
        target = rows.target
        if self.transformer_of_target is not None:
            with suppress(Exception):
                target = self.transformer_of_target.fit_transform(target[:, np.newaxis])
        return float(np.std(target)) or 1.0

    @cached_property
    def total_variance(self) -> float:
        """Of the columns as the estimator sees them. Steps that fail here fail on the folds too."""
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            X = self.table
            if self.leading:
                steps = prepared(make_pipeline(*self.leading), self.setup.seed, one_thread=True)
                X = steps.fit_transform(X, self.setup.rows.labels)
            if sparse.issparse(X):
                return float(X.power(2).mean(axis=0).sum()) or 1.0
            return float(np.nanvar(np.asarray(X, dtype=float), axis=0).sum()) or 1.0
        return float(len(column_names(self.table)))


def _find_estimator(recipe: Recipe, X: Table, setup: Setup) -> tuple[_Problem, str]:
    """Look through pipelines, and through wrappers that fit one model."""
    model, prefix, transformer = recipe.model, "", None
    leading: list[Model] = []
    while True:
        *steps, last = steps_of(model, prefix)
        leading += [step.estimator for step in steps if not step.is_sampler]
        model, prefix = last.estimator, last.prefix
        if isinstance(model, Wrapper):
            inner = "model"
        elif transforms_target(model):
            inner, transformer = "regressor", _transformer_of_target(model)
        elif isinstance(model, classes("sklearn.calibration", "CalibratedClassifierCV")):
            inner = "estimator"
        else:
            break
        if getattr(model, inner) is None:
            break
        model, prefix = getattr(model, inner), f"{prefix}{inner}__"
    table = apply_features(recipe.features, X)
    return _Problem(model, leading, table, setup, transformer), prefix


def _transformer_of_target(model: Model) -> Model:
    if model.transformer is None:
        return FunctionTransformer(model.func)
    return prepared(model.transformer, 0, one_thread=True)


_TREE_COUNTS = [30, 80, 150, 220, 300]
_RATES = log_range(0.02, 0.2)


def _leaf_sizes(problem: _Problem) -> list[int]:
    return whole_log_range(2, int(np.clip(problem.n_rows // 10, 3, 60)))


_LIGHTGBM_ALIASES = {
    "n_estimators": "num_iterations num_iteration n_iter num_tree num_trees num_round num_rounds "
    "nrounds num_boost_round max_iter",
    "learning_rate": "shrinkage_rate eta",
    "num_leaves": "num_leaf max_leaves max_leaf max_leaf_nodes",
    "min_child_samples": "min_data_in_leaf min_data_per_leaf min_data min_samples_leaf",
    "colsample_bytree": "feature_fraction sub_feature",
    "reg_lambda": "lambda_l2 lambda l2_regularization",
    "subsample": "bagging_fraction sub_row bagging",
    "subsample_freq": "bagging_freq",
}


def _lightgbm(problem: _Problem) -> Setting:
    """An alias that the model was given would override the usual name, so it is used instead."""

    def spelled(name: str) -> str:
        aliases = _LIGHTGBM_ALIASES.get(name, "").split()
        return next((each for each in aliases if problem.has(each) is not None), name)

    rows = {"subsample": _between(0.5, 1), "subsample_freq": [1]}
    space = {
        "n_estimators": _TREE_COUNTS,
        "learning_rate": _RATES,
        "num_leaves": whole_log_range(3, 32),
        "min_child_samples": _leaf_sizes(problem),
        "colsample_bytree": _between(0.4, 1),
        "reg_lambda": log_range(0.01, 20),
        "extra_trees": [False, True],
        **(rows if problem.has("boosting_type") != "goss" else {}),
    }
    return {spelled(name): values for name, values in space.items()}


def _xgboost(problem: _Problem) -> Setting:
    if problem.has("booster") == "gblinear":
        return {"reg_lambda": log_range(0.00001, 10)}
    return {
        "n_estimators": _TREE_COUNTS,
        "learning_rate": _RATES,
        "max_depth": [2, 3, 4, 5, 6],
        # It counts rows in a regression, and at most a quarter of each row for classes.
        "min_child_weight": log_range(*(1, 20) if problem.setup.classes is None else (0.1, 5)),
        "subsample": _between(0.5, 1),
        "colsample_bytree": _between(0.4, 1),
        "reg_lambda": log_range(0.1, 20),
    }


def _catboost(_: _Problem) -> Setting:
    return {
        "iterations": [30, 70, 110, 150, 199],  # From 200 on, CatBoost has slower defaults.
        "learning_rate": log_range(0.03, 0.3),
        "depth": [3, 4, 5, 6],
        "l2_leaf_reg": log_range(0.5, 20),
        "random_strength": log_range(0.2, 5),
    }


def _gradient_boosting(problem: _Problem) -> Setting:
    return {
        "n_estimators": _TREE_COUNTS,
        "learning_rate": _RATES,
        "max_depth": [2, 3, 4, 5, 6],
        "min_samples_leaf": _leaf_sizes(problem),
        "subsample": _between(0.5, 1),
        "max_features": _between(0.2, 0.8),
    }


def _histogram_boosting(problem: _Problem) -> Setting:
    return {
        "max_iter": [20, 50, 80, 120, 160],
        "learning_rate": log_range(0.04, 0.3),
        "max_depth": [2, 3, 4, 6],
        "min_samples_leaf": _leaf_sizes(problem),
        "max_features": _between(0.2, 1),
        "l2_regularization": log_range(0.01, 20),
    }


def _forest(problem: _Problem) -> Setting:
    rows = {"max_samples": _between(0.4, 1)} if problem.has("bootstrap") else {}
    return {"min_samples_leaf": [1, 2, 3, 5, 8, 15], "max_features": _between(0.15, 1), **rows}


def _ridge(_: _Problem) -> Setting:
    return {"alpha": log_range(0.001, 10_000)}


def _lasso(problem: _Problem) -> Setting:
    return {"alpha": log_range(0.0001 * problem.target_spread, problem.target_spread)}


def _elastic_net(problem: _Problem) -> Setting:
    # The share of the L2 penalty does not scale with the target, so it needs values near 1.
    return _lasso(problem) | {"l1_ratio": [0.1, 0.5, 0.8, 0.95, 0.99, 0.999, 1.0]}


def _mean_penalty(_: _Problem) -> Setting:
    return {"alpha": log_range(0.00001, 10)}


def _huber(problem: _Problem) -> Setting:
    spread = problem.target_spread
    return {"alpha": log_range(0.001 / spread, 1000 / spread), "epsilon": _between(1.1, 3)}


def _logistic(_: _Problem) -> Setting:
    return {"C": log_range(0.001, 300)}


def _svm(problem: _Problem) -> Setting:
    spread, is_linear = problem.target_spread, problem.has("kernel", "linear") == "linear"
    low, high = (0.001, 10) if is_linear else (0.1, 100)
    space = {"C": log_range(low * spread, high * spread)} if problem.has("C") else {}
    if problem.has("epsilon") is not None:
        space["epsilon"] = log_range(0.01 * spread, 0.5 * spread)
    if spread < 0.1:  # The solver's tolerance is in the target's units.
        space["tol"] = [float(f"{0.001 * spread:.1g}")]
    if problem.has("nu"):
        space["nu"] = _between(0.05, 0.7)
    if not is_linear and isinstance(problem.has("kernel"), str):
        space["gamma"] = log_range(0.02 / problem.total_variance, 4 / problem.total_variance)
    return space


def _neighbours(problem: _Problem) -> Setting:
    counts = whole_log_range(1, min(100, problem.n_rows // 2))
    distances = {"p": [1, 2]} if problem.has("metric") == "minkowski" else {}
    return {"n_neighbors": counts, "weights": ["uniform", "distance"], **distances}


_LINEAR, _ENSEMBLE = "sklearn.linear_model", "sklearn.ensemble"
_SPACES: tuple[tuple[str, str, Callable[[_Problem], Setting]], ...] = (
    ("lightgbm", "LGBMRegressor LGBMClassifier", _lightgbm),
    ("xgboost", "XGBRegressor XGBClassifier", _xgboost),
    ("catboost", "CatBoostRegressor CatBoostClassifier", _catboost),
    (_ENSEMBLE, "GradientBoostingRegressor GradientBoostingClassifier", _gradient_boosting),
    (
        _ENSEMBLE,
        "HistGradientBoostingRegressor HistGradientBoostingClassifier",
        _histogram_boosting,
    ),
    (_ENSEMBLE, "RandomForestRegressor RandomForestClassifier", _forest),
    (_ENSEMBLE, "ExtraTreesRegressor ExtraTreesClassifier", _forest),
    (_LINEAR, "Ridge RidgeClassifier", _ridge),
    (_LINEAR, "Lasso", _lasso),
    (_LINEAR, "ElasticNet", _elastic_net),
    (_LINEAR, "SGDRegressor SGDClassifier QuantileRegressor", _mean_penalty),
    (_LINEAR, "PoissonRegressor GammaRegressor TweedieRegressor", _mean_penalty),
    (_LINEAR, "HuberRegressor", _huber),
    (_LINEAR, "LogisticRegression", _logistic),
    ("sklearn.svm", "SVR SVC NuSVR NuSVC LinearSVR LinearSVC", _svm),
    ("sklearn.neighbors", "KNeighborsRegressor KNeighborsClassifier", _neighbours),
)

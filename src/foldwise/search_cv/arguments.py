"""Read `SearchCV`'s arguments as `GridSearchCV` would."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import get_config
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.multiclass import check_classification_targets

from foldwise.data.errors import FoldwiseError, listing
from foldwise.data.table import Table, as_table
from foldwise.fitting import has_its_own_score, task_of_model
from foldwise.fitting.models import last_step, name_of
from foldwise.fitting.sample import WEIGHT

ONLY_METRIC = "score"
"""What `cv_results_` calls the metric when there is just one."""


def read_space(param_grid: Any, param_distributions: Any) -> Any:
    if param_grid is not None and param_distributions is not None:
        raise FoldwiseError("param_grid and param_distributions mean the same. Give only one.")
    return param_distributions if param_grid is None else param_grid


def read_scorings(scoring: Any, estimator: Any) -> dict[str, Any]:
    """Each scoring by its name in `cv_results_`."""
    if isinstance(scoring, Mapping | list | tuple | set):
        names = sorted(scoring, key=str) if isinstance(scoring, set) else list(scoring)
        if not names or not all(isinstance(name, str) for name in names):
            raise FoldwiseError("Give several metrics as a list of names, or as a dict by name.")
        return dict(scoring) if isinstance(scoring, Mapping) else {name: name for name in names}
    if scoring is not None:
        return {ONLY_METRIC: scoring}
    task = task_of_model(estimator)
    if task is None or has_its_own_score(estimator):
        raise FoldwiseError(
            f"The score of {name_of(last_step(estimator))} is not known to be R² or accuracy, and "
            "only its predictions are kept. Name the metric with scoring=."
        )
    return {ONLY_METRIC: "r2" if task == "regression" else "accuracy"}


def deciding_metric(scorings: Mapping[str, Any], refit: Any) -> str:
    """The name of the metric that the search goes by."""
    if list(scorings) == [ONLY_METRIC] or callable(refit) or refit is False:
        return next(iter(scorings))
    if not isinstance(refit, str) or refit not in scorings:
        raise FoldwiseError(
            f"With several metrics, refit must name the one that decides, or be False or a "
            f"function, not {refit!r}. Choose from {listing(scorings)}."
        )
    return refit


def check_weights_are_requested(estimator: Any, scorings: Mapping[str, Any]) -> None:
    """Weights reach both the fit and the score, so a request for only one of them is refused."""
    if not get_config()["enable_metadata_routing"]:
        return
    users = [(last_step(estimator), "fit"), *((each, "score") for each in scorings.values())]
    for user, method in users:
        requests = getattr(get_routing_for_object(user), method, None)
        if requests is not None and requests.requests.get(WEIGHT) is False:
            raise FoldwiseError(
                f"sample_weight reaches both the fit and the score, but {method} is set not to "
                "request it. Request it in both, or leave the weights out."
            )


def read_data(X: Any, y: Any, task: str | None) -> tuple[Table, Any]:
    """Bad arrays get scikit-learn's own errors, which other tools look for."""
    if y is None:
        raise FoldwiseError(
            "SearchCV requires y to be passed, but the target y is None. It searches regressors "
            "and classifiers."
        )
    X = as_table(X)
    if (isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "biufc") or sparse.issparse(
        X
    ):
        check_array(
            X, accept_sparse=True, dtype=None, ensure_all_finite=False, ensure_min_samples=2
        )
    if np.ndim(np.asarray(y)) != 1 or not hasattr(y, "__len__"):
        if np.asarray(y).ndim == 2 and np.asarray(y).shape[1] > 1:
            raise FoldwiseError("y has several columns. Search for one target at a time.")
        y = column_or_1d(y, warn=True)
    if task == "classification" and np.asarray(y).dtype.kind == "f":
        check_classification_targets(y)
    if task == "classification" and pd.Series(np.asarray(y)).nunique() == 1:
        raise FoldwiseError(
            "y has only one class, so there is nothing to predict. Give two or more."
        )
    return X, y

"""The least that a job can take: its bare training, on arrays, spread over the cores."""

from itertools import product
from time import perf_counter
from typing import Any

import numpy as np
from joblib import Parallel, cpu_count, delayed
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from benchmarks.speed.peers import Job, best_of_three, with_threads

_SIZES = ("n_estimators", "max_iter")


def limit(job: Job) -> float:
    """Only the largest tree count is fitted. Nothing is predicted, scored or sent back."""
    grid = {name: [max(values)] if name in _SIZES else values for name, values in job.grid.items()}
    models = [with_threads(job.model, 1).set_params(**each) for each in ParameterGrid(grid)]
    fits = list(product(models, (train for train, _ in job.folds)))
    shares = [fits[start :: cpu_count()] for start in range(cpu_count())]

    def measure() -> float:
        times = Parallel(n_jobs=-1)(delayed(_train)(job.X, job.y, each) for each in shares)
        return sum(times) / len(times)

    return best_of_three(measure)


def _train(X: Any, y: Any, fits: list) -> float:
    has_text = len(X.select_dtypes("number").columns) < X.shape[1]
    total, array, y = 0.0, None if has_text else X.to_numpy(float), np.asarray(y)
    for model, rows in fits:
        needs_names = has_text or "columntransformer" in getattr(model, "named_steps", ())
        arguments = clone(model), X.iloc[rows] if needs_names else array[rows], y[rows]
        start = perf_counter()
        _fit(*arguments)
        total += perf_counter() - start
    return total


def _fit(model: Any, X: Any, y: Any) -> None:
    library = type(model).__module__.partition(".")[0]
    if library == "xgboost":
        import xgboost

        data = xgboost.DMatrix(X, y, nthread=1)
        booster = xgboost.Booster(model.get_xgb_params(), [data])
        for iteration in range(model.n_estimators):
            booster.update(data, iteration)
    elif library == "lightgbm":
        import lightgbm

        names = ("learning_rate", "max_depth", "num_leaves", "n_jobs", "verbose")
        params = {name: model.get_params()[name] for name in names}
        booster = lightgbm.Booster(params, lightgbm.Dataset(X, y, params=params))
        for _ in range(model.n_estimators):
            booster.update()
    else:
        model.fit(X, y)

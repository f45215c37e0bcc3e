"""Exact ties: one random model against itself with another seed or another order of columns."""

from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from xgboost import XGBRegressor

import foldwise as fw

_ROWS, _COLUMNS = 400, 9
_BOOSTER = {"n_estimators": 20, "max_depth": 3, "learning_rate": 0.1, "colsample_bytree": 0.5}
_MODELS = {
    "forest": partial(RandomForestRegressor, 5, max_depth=4, max_features=0.3),
    "XGBoost": partial(XGBRegressor, max_bin=32, **_BOOSTER),
    "LightGBM": partial(LGBMRegressor, max_bin=31, verbose=-1, **_BOOSTER),
}
# what differs: the challenger, the baseline
_TIES = {
    "seed": ("other seed", "seeded"),
    "order, seeded": ("seeded, reordered", "seeded"),
    "order, unseeded": ("unseeded, reordered", "unseeded"),
}


def _false_verdicts(make_model, draw):
    random = np.random.default_rng([3, draw])
    X = random.normal(size=(_ROWS, _COLUMNS))
    y = X[:, 0] + X[:, 1] + random.normal(size=_ROWS)
    order = random.permutation(_COLUMNS).tolist()
    study = fw.Study(X, y, holdout=None, random_state=draw, n_jobs=1, progress=False)
    for name, options in (("seeded", {"random_state": 1000 + draw}), ("unseeded", {})):
        study.add(name, make_model(**options))
        study.add(f"{name}, reordered", make_model(**options), features=order)
    study.add("other seed", make_model(random_state=2000 + draw))
    verdicts = {tie: study.compare(*pair).alone.verdict for tie, pair in _TIES.items()}
    return {tie: verdict in ("better", "worse") for tie, verdict in verdicts.items()}


def report_seeds(draws):
    """The share of samples in which a tie is called better or worse."""
    rates = {
        name: pd.DataFrame([_false_verdicts(make_model, draw) for draw in range(draws)]).mean()
        for name, make_model in _MODELS.items()
    }
    return [pd.DataFrame(rates)]

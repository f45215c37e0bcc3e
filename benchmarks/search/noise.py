"""Searches on a target of pure noise, where nothing is better than a constant."""

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import get_scorer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVR

import foldwise as fw

_ROWS, _NEW_ROWS, _COLUMNS = 150, 3000, 6


def _cases():
    from lightgbm import LGBMClassifier

    return {
        "LightGBM by AUC": (LGBMClassifier(), DummyClassifier(), "roc_auc"),
        "neighbours by accuracy": (KNeighborsClassifier(), DummyClassifier(), "accuracy"),
        "SVR by MSE": (SVR(), DummyRegressor(), "neg_mean_squared_error"),
    }


def report_noise(draws):
    """Optimism is a stated score less the score on new rows, both relative to the constant's."""
    rows = {}
    for name, case in _cases().items():
        found = pd.DataFrame([_one_draw(*case, seed) for seed in range(draws)])
        rows[name] = {
            "draws": draws,
            **found.mean(),
            "standard error": found["expected_score_"].sem(),
        }
    return pd.DataFrame(rows).T


def _one_draw(model, constant, scoring, seed):
    random = np.random.default_rng([2, seed])
    X, y = random.normal(size=(_ROWS + _NEW_ROWS, _COLUMNS)), random.normal(size=_ROWS + _NEW_ROWS)
    y = y if isinstance(constant, DummyRegressor) else (y > 0).astype(int)
    (X, X_new), (y, y_new) = np.split(X, [_ROWS]), np.split(y, [_ROWS])
    search = fw.SearchCV(model, scoring=scoring, n_jobs=1, random_state=seed).fit(X, y)
    study, score = search.study_.add("constant", constant), get_scorer(scoring)
    study.baseline = "constant"
    offset = study.scores("constant").mean() - score(study.fit("constant"), X_new, y_new)
    of_blend = score(search, X_new, y_new) + offset
    return {
        "called better": study.compare("blend").verdict == "better",
        "best_score_": search.best_score_ - score(search.best_estimator_, X_new, y_new) - offset,
        "expected_score_": search.expected_score_ - of_blend,
    }

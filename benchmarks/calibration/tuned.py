"""Real sweeps and searches on many samples of a problem, and the true score of every setting."""

import itertools
import json
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import foldwise as fw
from benchmarks.calibration.cache import CACHE

PROBLEMS = {
    "tuning": ("linear", "friedman", "outliers", "diamonds", "classes", "bank"),
    "report": ("long tails", "housing", "mercedes", "bikes", "adult", "rare"),
    "fresh": ("large adult", "small bank", "uncommon", "large housing", "small friedman"),
}
_TRAINING_SETS, _NEW_ROWS, _REPEATS = 30, 2000, 3
_BOOSTER = {"max_bin": 31, "n_jobs": 1, "verbose": -1, "force_col_wise": True}


@dataclass(frozen=True)
class Space:
    model: Any
    values: dict[str, list]

    @property
    def settings(self):
        combinations = itertools.product(*self.values.values())
        return [dict(zip(self.values, each, strict=True)) for each in combinations]


def spaces_of(problem):
    """Three sweeps and a search."""
    classify = bool(problem.n_classes)
    booster = (LGBMClassifier if classify else LGBMRegressor)(**_BOOSTER)
    small = clone(booster).set_params(num_leaves=5, min_child_samples=8)
    penalty = Space(Ridge(), {"alpha": np.geomspace(0.3, 300, 13).round(2).tolist()})
    if classify:
        strengths = {"C": np.geomspace(0.02, 20, 7).round(3).tolist()}
        penalty = Space(LogisticRegression(solver="newton-cholesky"), strengths)
    neighbours = KNeighborsClassifier() if classify else KNeighborsRegressor()
    grid = {
        "num_leaves": [3, 6, 14],
        "min_child_samples": [3, 10, 22],
        "colsample_bytree": [0.5, 1.0],
        "n_estimators": [20, 40, 70],
    }
    return {
        "trees": Space(small, {"n_estimators": list(range(10, 101, 5))}),
        "penalty": penalty,
        "neighbours": Space(neighbours, {"n_neighbors": [3, 5, 7, 10, 14, 19, 25, 32, 40]}),
        "search": Space(booster, grid),
    }


def metric_of(problem):
    return "neg_brier_score" if problem.n_classes else "neg_mean_squared_error"


def true_scores(problem, kind):
    """Each setting's mean score on new rows, by plain fits on training sets of the folds' size."""
    path = CACHE / problem.name / f"{kind}.json"
    if not path.exists():
        space, scorer = spaces_of(problem)[kind], get_scorer(metric_of(problem))
        n_train, scores = problem.n_rows * 4 // 5, []
        for number in range(_TRAINING_SETS):
            sample = problem.source(_random(problem, "truth", number), n_train + _NEW_ROWS)
            (X, X_new), (y, y_new) = (np.split(each, [n_train]) for each in (sample.X, sample.y))
            seed = {"random_state": number} if "random_state" in space.model.get_params() else {}
            models = (clone(space.model).set_params(**each, **seed) for each in space.settings)
            scores.append([scorer(model.fit(X, y), X_new, y_new) for model in models])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(np.mean(scores, axis=0).tolist()))
    return np.array(json.loads(path.read_text()))


def reasonable(truth):
    """The better half of the settings, from which a user is taken to start."""
    return np.flatnonzero(truth >= np.median(truth))


def tuned_study(problem, kind, draw):
    """A stored study with one sweep or search, and the number of its base among the settings."""
    space, random = spaces_of(problem)[kind], _random(problem, kind, draw)
    base = random.choice(reasonable(true_scores(problem, kind)))
    path = CACHE / problem.name / f"{kind} {draw}.study"
    if not path.exists():
        sample, unfinished = problem.source(random, problem.n_rows), path.with_suffix(".part")
        options = {"repeats": _REPEATS, "holdout": None, "n_jobs": 1, "random_state": draw}
        with fw.Study(
            sample.X, sample.y, scoring=metric_of(problem), path=unfinished, **options
        ) as study:
            study.add("base", clone(space.model).set_params(**space.settings[base]))
            (study.search if kind == "search" else study.sweep)("base", space.values)
        unfinished.rename(path)
    return fw.Study.open(path), base


def _random(problem, purpose, number):
    return np.random.default_rng([zlib.crc32(f"{problem.name} {purpose}".encode()), number])

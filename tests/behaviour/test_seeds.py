"""Each fold fits with its own seed, so one seed's luck cannot decide a verdict."""

import importlib
import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingRegressor, RandomForestRegressor, VotingRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import ExtraTreeRegressor

import foldwise as fw

SAME_SPLIT = [(np.arange(80), np.arange(80, 120))] * 4
"""Identical folds, on which only a seed can change a score."""


def table(n_rows=120, seed=0):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.normal(size=(n_rows, 9))).add_prefix("x")
    return X, 2 * X["x0"] + X["x1"] + generator.normal(size=n_rows)


def booster(library, **params):
    pytest.importorskip(library)
    name, usual = {
        "xgboost": ("XGBRegressor", {"colsample_bytree": 0.5, "n_jobs": 1}),
        "lightgbm": ("LGBMRegressor", {"colsample_bytree": 0.5, "verbose": -1, "n_jobs": 1}),
        "catboost": ("CatBoostRegressor", {"silent": True, "allow_writing_files": False}),
    }[library]
    sizes = {"n_estimators": 5, "max_depth": 2, "learning_rate": 0.3}
    return getattr(importlib.import_module(library), name)(**sizes | usual | params)


class Noise:
    def __init__(self, draw=None):
        self.draw, self._generator = draw, np.random.default_rng(1)

    def fit(self, X, y):
        self.level = self.draw() if self.draw else self._generator.random()

    def predict(self, X):
        return np.full(len(X), self.level)


class Native:
    """A wrapper that hands a dict of parameters to a library."""

    def __init__(self, params):
        self.params = params

    def fit(self, X, y):
        self.level = np.random.default_rng(self.params["seed"]).random()

    def predict(self, X):
        return np.full(len(X), self.level)


def random_scores(X, y, random_state):
    return np.random.default_rng(random_state).random(X.shape[1])


SEEDED = {
    "forest": lambda: RandomForestRegressor(3, random_state=4),
    "generator": lambda: RandomForestRegressor(3, random_state=np.random.RandomState(4)),
    "step": lambda: make_pipeline(GaussianRandomProjection(3, random_state=4), Ridge()),
    "member": lambda: VotingRegressor([("tree", ExtraTreeRegressor(random_state=4))]),
    "bagging": lambda: BaggingRegressor(Ridge(), 2, random_state=4),
    "grid": lambda: GridSearchCV(ExtraTreeRegressor(), {"random_state": [4]}, cv=2),
    "array": lambda: GridSearchCV(ExtraTreeRegressor(), {"random_state": np.arange(2)}, cv=2),
    "splitter": lambda: GridSearchCV(
        Ridge(), {"alpha": np.logspace(-1, 1.5, 12)}, cv=KFold(2, shuffle=True, random_state=4)
    ),
    "partial": lambda: make_pipeline(
        SelectKBest(partial(random_scores, random_state=4), k=4), Ridge()
    ),
    "trimmed": lambda: fw.Trimmed(Ridge(), 0.3),
    "xgboost": lambda: booster("xgboost"),
    "xgboost seed": lambda: booster("xgboost", seed=4),
    "lightgbm": lambda: booster("lightgbm"),
    "lightgbm seed": lambda: booster("lightgbm", seed=4),
    "lightgbm column seed": lambda: booster("lightgbm", feature_fraction_seed=4),
    "catboost": lambda: booster("catboost"),
    "catboost seed": lambda: booster("catboost", random_seed=4),
}
OTHERS = {
    "unseeded": lambda: RandomForestRegressor(3),
    "xgboost generator": lambda: booster("xgboost", random_state=np.random.RandomState(4)),
    "early stopping": lambda: booster("xgboost", colsample_bytree=1, early_stopping_rounds=2),
    "numpy global": lambda: Noise(lambda: np.random.random()),  # noqa: NPY002
    "python global": lambda: Noise(lambda: random.random()),
    "private generator": Noise,
    "dict of parameters": lambda: Native({"seed": 4}),
}


def scores(model, **options):
    study = fw.Study(*table(), cv=SAME_SPLIT, holdout=None, n_jobs=1, **options)
    return study.add("model", model).scores("model")


@pytest.mark.parametrize("name", SEEDED | OTHERS)
def test_every_source_of_randomness_varies_by_fold_and_repeatably(name):
    model = (SEEDED | OTHERS)[name]()
    varied = scores(model)
    assert len(set(varied)) > 1
    np.testing.assert_allclose(varied, scores(model, shortcuts=False), atol=1e-6)


@pytest.mark.parametrize("name", SEEDED)
def test_without_varied_seeds_the_scores_are_scikit_learns(name):
    expected = cross_val_score(SEEDED[name](), *table(), cv=SAME_SPLIT)
    np.testing.assert_allclose(scores(SEEDED[name](), vary_seeds=False), expected, atol=1e-6)


def test_the_seed_follows_the_models_own_or_else_the_studys():
    forest = partial(RandomForestRegressor, 3)
    own = scores(forest(random_state=4))
    assert (scores(forest(random_state=4), random_state=9) == own).all()
    assert (scores(forest(), random_state=4) == own).all()
    assert not np.isin(scores(forest(random_state=5)), own).any()


def test_the_look_and_the_final_fit_use_the_models_own_seed():
    X, y = table()
    forest = RandomForestRegressor(3, random_state=4)
    study = fw.Study(X, y, repeats=1).add("forest", forest)
    held = study.holdout.mask
    expected = forest.fit(X[~held], y[~held]).score(X[held], y[held])
    assert study.holdout.look("forest").score == pytest.approx(expected)
    np.testing.assert_allclose(study.fit("forest").predict(X), forest.fit(X, y).predict(X))


@pytest.mark.filterwarnings("ignore::foldwise.FoldwiseWarning")
def test_a_frozen_estimator_keeps_its_seed():
    X, y = table()
    frozen = FrozenEstimator(DummyClassifier(strategy="uniform", random_state=4).fit(X, y > 0))
    study = fw.Study(X, y > 0, cv=SAME_SPLIT, holdout=None, scoring="accuracy")
    expected = frozen.score(X[80:], y[80:] > 0)
    np.testing.assert_allclose(study.add("frozen", frozen).scores("frozen"), expected)


def test_a_class_named_seed_keeps_its_weight():
    X, y = table()
    labels, model = np.where(y > 0, "seed", "leaf"), LogisticRegression(class_weight={"seed": 3})
    study = fw.Study(X, labels, cv=SAME_SPLIT, holdout=None, n_jobs=1).add("model", model)
    expected = cross_val_score(model, X, labels, cv=SAME_SPLIT, scoring="neg_log_loss")
    np.testing.assert_allclose(study.scores("model"), expected)


def test_a_model_is_rarely_called_different_from_itself_with_reordered_columns():
    model, verdicts = booster("xgboost", n_estimators=20, max_depth=3, learning_rate=0.1), []
    for sample in range(6):
        X, y = table(400, sample)
        study = fw.Study(X, y, repeats=4, holdout=None, n_jobs=1).add("original", model)
        study.add("reordered", model, features=list(np.roll(X.columns, 1 + sample)))
        verdicts.append(study.compare("reordered").verdict)
    assert sum(verdict in ("better", "worse") for verdict in verdicts) <= 1

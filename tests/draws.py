"""Random problems and models from scikit-learn's catalogue, for the property tests.

FOLDWISE_DRAWS sets the number of draws, for a longer run than the usual one.
"""

import inspect
import os
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import ensemble, metrics, multiclass, preprocessing
from sklearn import model_selection as selection
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE, RFECV, SelectFromModel, SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import all_estimators

N_ROWS = 60
SMALL = {"n_estimators": 4, "max_iter": 30, "cv": 2, "max_subpopulation": 30, "max_trials": 10}


def seeds(usual):
    return range(int(os.environ.get("FOLDWISE_DRAWS", usual)))


@dataclass
class Draw:
    X: Any
    y: Any
    model: Any
    options: dict
    """The arguments of the study."""

    def __str__(self):
        options = {name: v for name, v in self.options.items() if not isinstance(v, np.ndarray)}
        given = [name for name, value in self.options.items() if isinstance(value, np.ndarray)]
        target = f"{type(self.y).__name__} of {np.unique(self.y)[:3]!r}"
        return f"{self.model!r}\n{type(self.X).__name__}, {target}, {options}, {given}"


def draw(seed):
    random = np.random.default_rng(seed)
    n_classes = pick(random, [0, 0, 2, 2, 3])
    X = random.uniform(0.1, 3, size=(N_ROWS, 4))
    y = _target(random, X[:, 0] + X[:, 1] ** 2 / 3 + random.uniform(0, 2, N_ROWS), n_classes)
    model = _estimator(random, n_classes)
    for _ in range(pick(random, [0, 1, 1, 2])):
        model = _wrap(random, model, n_classes)
    seed_names = [name for name in model.get_params() if name.endswith("random_state")]
    model.set_params(**{name: 1 for name in seed_names if model.get_params()[name] is None})
    options = {
        "task": "classification" if n_classes else "regression",
        "scoring": _scoring(random, n_classes),
        **_splitting(random, n_classes),
    }
    if random.random() < 0.35:
        options["sample_weight"] = random.uniform(0.2, 3, N_ROWS)
    return Draw(_table(random, X), y, model, options)


def pick(random, choices):
    return choices[random.integers(len(choices))]


def _table(random, X):
    frame = pd.DataFrame(X, columns=list("abcd"))
    return pick(random, [X, X, X.astype("float32"), frame, frame, frame, sparse.csr_matrix(X)])


def _target(random, signal, n_classes):
    if not n_classes:
        dtype = pick(random, ["float64", "float32", "int64", "Int32"])
        y = pd.Series(signal if dtype.startswith("f") else (10 * signal).round()).astype(dtype)
    else:
        codes = signal.argsort().argsort() * n_classes // N_ROWS
        kinds = [
            [0, 1, 2],
            [0, 1, 2],
            [-1, 1, 4],
            [1, 2, 3],
            [0.0, 1.0, 2.0],
            ["low", "mid", "high"],
        ]
        labels = pick(random, kinds + [[False, True]] * (n_classes == 2))[:n_classes]
        y = pd.Series(np.array(labels)[codes])
        if random.random() < 0.25:
            y = y.astype(pd.CategoricalDtype(labels, ordered=bool(random.integers(2))))
    return pick(random, [y, y, y.to_numpy()])


@cache
def _catalogue(kind):
    def needs_no_argument(estimator):
        parameters = inspect.signature(estimator).parameters.values()
        return all(parameter.default is not parameter.empty for parameter in parameters)

    return [estimator for _, estimator in all_estimators(kind) if needs_no_argument(estimator)]


def _estimator(random, n_classes):
    common = (
        [LogisticRegression, DecisionTreeClassifier]
        if n_classes
        else [Ridge, DecisionTreeRegressor]
    )
    catalogue = _catalogue("classifier" if n_classes else "regressor")
    model = pick(random, common if random.random() < 0.3 else catalogue)()
    return model.set_params(**{name: SMALL[name] for name in SMALL.keys() & model.get_params()})


def _wrap(random, model, n_classes):
    other = LogisticRegression() if n_classes else Ridge()
    members = [("drawn", model), ("other", other)]
    steps = [
        preprocessing.StandardScaler(with_mean=False),
        preprocessing.PolynomialFeatures(),
        preprocessing.FunctionTransformer(np.sqrt),
        PCA(2),
        SelectKBest(k=2),
        SelectFromModel(clone(other)),
        make_column_transformer((preprocessing.MaxAbsScaler(), [0, 1])),
    ]
    wrappers = [
        make_pipeline(pick(random, steps), model),
        make_pipeline(pick(random, steps), model),
        selection.GridSearchCV(model, {}, cv=2, error_score="raise"),
        selection.RandomizedSearchCV(
            model, {}, n_iter=1, cv=2, scoring=_scoring(random, n_classes)
        ),
        RFE(model, n_features_to_select=2),
        RFECV(model, cv=2),
    ]
    if n_classes:
        wrappers += [
            ensemble.VotingClassifier(members, voting=pick(random, ["hard", "soft"])),
            ensemble.StackingClassifier(members, cv=2),
            ensemble.BaggingClassifier(model, 3),
            ensemble.AdaBoostClassifier(model, n_estimators=3),
            CalibratedClassifierCV(model, cv=2, ensemble=bool(random.integers(2))),
            multiclass.OneVsRestClassifier(model),
            multiclass.OneVsOneClassifier(model),
            multiclass.OutputCodeClassifier(model),
            SelfTrainingClassifier(model),
            selection.FixedThresholdClassifier(model, threshold=0.3),
            selection.TunedThresholdClassifierCV(model, cv=2, thresholds=10),
        ]
    else:
        wrappers += [
            ensemble.VotingRegressor(members),
            ensemble.StackingRegressor(members, cv=2),
            ensemble.BaggingRegressor(model, 3),
            ensemble.AdaBoostRegressor(model, n_estimators=3),
            TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp),
        ]
    return pick(random, wrappers)


def _worst_residual(model, X, y, sample_weight=None):
    return -np.abs(np.asarray(y, dtype=float) - model.predict(X)).max()


def _scoring(random, n_classes):
    for_values = ("error", "r2", "variance", "deviance", "pinball")
    named = [
        name
        for name in metrics.get_scorer_names()
        if any(word in name for word in for_values) != bool(n_classes) and "samples" not in name
    ]
    if n_classes:
        usual = ["accuracy", "neg_log_loss", "roc_auc" if n_classes == 2 else "roc_auc_ovr"]
        custom = [metrics.make_scorer(metrics.fbeta_score, beta=2, average="macro")]
    else:
        usual = ["r2", "neg_mean_absolute_error"]
        pinball = metrics.make_scorer(metrics.mean_pinball_loss, alpha=0.9, greater_is_better=False)
        custom = [pinball, _worst_residual]
    return pick(random, pick(random, [usual, usual, named, named, named, custom]))


def _splitting(random, n_classes):
    groups = np.arange(N_ROWS) % 6
    stratified = [
        {"cv": selection.StratifiedKFold(3)},
        {"cv": selection.StratifiedShuffleSplit(2, test_size=0.3, random_state=0)},
    ]
    choices = [
        {"cv": 3, "repeats": 1},
        {"cv": 2, "repeats": 2},
        {"cv": selection.KFold(3, shuffle=True, random_state=0)},
        {"cv": selection.RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)},
        {"cv": selection.ShuffleSplit(3, test_size=0.3, random_state=0)},
        {"cv": selection.TimeSeriesSplit(2)},
        {"cv": selection.PredefinedSplit(groups % 3 - 1)},
        {"cv": list(selection.GroupKFold(3).split(groups, groups=groups))},
        *(stratified if n_classes else []),
    ]
    # With two test rows per fold, most metrics must be computed on pooled predictions.
    return {"cv": selection.KFold(30)} if random.random() < 0.04 else pick(random, choices)

"""Looks at a holdout: false winners among ties, real winners found, and one model's own score."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

import foldwise as fw
from benchmarks.calibration import sources

_LOOKS = 5
_FIFTHS = 5
"""The holdout is one fifth of the rows, as it is by default."""


class Column(RegressorMixin, BaseEstimator):
    """Predicts its one feature, so that two of them can tie exactly once fitted."""

    def fit(self, X, y):
        self.n_features_in_ = 1
        return self

    def predict(self, X):
        return X[:, 0]


class ColumnOfOdds(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return expit(np.column_stack([-X[:, 0], X[:, 0]]))

    def predict(self, X):
        return (X[:, 0] > 0).astype(int)


def _values(random, n, gain, tails=None, blunders=1.0):
    """With `blunders`, the challengers' errors all fall on that share of the rows."""
    shape = (_FIFTHS * n, _LOOKS)
    challengers = random.normal(size=shape) * (random.random(shape) < blunders) / np.sqrt(blunders)
    X = 0.5 * np.column_stack([random.normal(size=shape[0]), (1 - gain) * challengers])
    y = random.standard_t(tails, shape[0]) if tails else random.normal(size=shape[0])
    return X, y, Column()


def _rare(random, n, gain, positives):
    y = np.tile(np.arange(n) < positives, _FIFTHS).astype(int)
    X = (1.5 * y + 0.7 * random.normal(size=len(y)) - 1.6)[:, np.newaxis]
    X = X + 0.7 * random.normal(size=(len(y), _LOOKS + 1))
    X[:, 1:] += 2 * gain * y[:, np.newaxis]
    return X, y, ColumnOfOdds()


# what the holdout is like, its rows, the metric, how to draw it
_HOLDOUTS = [
    ("normal", 20, "neg_mean_squared_error", _values),
    ("normal", 200, "neg_mean_squared_error", _values),
    ("heavy tails", 50, "r2", partial(_values, tails=3)),
    ("blunders on 20%", 50, "neg_mean_squared_error", partial(_values, blunders=0.2)),
    ("blunders on 5%", 200, "neg_mean_squared_error", partial(_values, blunders=0.05)),
    ("2 positives", 100, "roc_auc", partial(_rare, positives=2)),
    ("5 positives", 100, "neg_log_loss", partial(_rare, positives=5)),
    ("10 positives", 200, "roc_auc", partial(_rare, positives=10)),
    ("10 positives", 200, "f1", partial(_rare, positives=10)),
]


def _study(X, y, model, metric):
    """One candidate per column. They learn nothing, so two folds are as good as fifty."""
    holdout = np.arange(len(y)) < len(y) // _FIFTHS
    study = fw.Study(X, y, scoring=metric, cv=2, repeats=1, holdout=holdout, n_jobs=1)
    for column in range(X.shape[1]):
        study.add(str(column), model, features=[column])
    return study


def _any_better(X, y, model, metric):
    study = _study(X, y, model, metric)
    return any(study.holdout.look(name).comparison.verdict == "better" for name in study.names[1:])


def _verdicts(n_rows, metric, source, draw):
    """Whether five looks call any tie better, and whether one look finds a real winner."""
    random = np.random.default_rng([1, draw])
    ties, (X, y, model) = source(random, n_rows, gain=0), source(random, n_rows, gain=0.6)
    return _any_better(*ties, metric), _any_better(X[:, :2], y, model, metric)


def _own_scores(table, n_rows, draws):
    """One fixed linear model, on samples from a table that serves as the population."""
    X, y, _ = sources.read_table(table)
    predicted = LinearRegression().fit(X, y).predict(X)[:, np.newaxis]
    samples = np.random.default_rng(2).integers(len(y), size=(draws, _FIFTHS * n_rows))
    studies = (_study(predicted[rows], y[rows].astype(float), Column(), "r2") for rows in samples)
    # Rows drawn with replacement are independent, though a study warns of the duplicates.
    with warnings.catch_warnings(action="ignore", category=fw.FoldwiseWarning):
        low, high = np.transpose([study.holdout.look("0").interval for study in studies])
    truth = r2_score(y, predicted)
    return np.mean((low <= truth) & (truth <= high)), np.median(high - low)


def report_looks(draws):
    verdicts = [
        (name, n, metric, *np.mean([_verdicts(n, metric, source, i) for i in range(draws)], axis=0))
        for name, n, metric, source in _HOLDOUTS
    ]
    own = [
        (table, n, *_own_scores(table, n, draws))
        for table in ("mercedes", "diamonds")
        for n in (80, 200, 842)
    ]
    return [
        pd.DataFrame(verdicts, columns=["holdout", "rows", "metric", "any false better", "found"]),
        pd.DataFrame(own, columns=["table", "rows", "coverage of own R2", "median width"]),
    ]

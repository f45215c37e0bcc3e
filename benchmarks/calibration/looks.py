"""Five looks at a holdout, each at a new model that in truth ties with the baseline."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

import foldwise as fw

_LOOKS, _OTHER_ROWS = 5, 20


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


def _values(random, n, tails=None, blunders=1.0):
    """With `blunders`, the challengers' errors all fall on that share of the rows."""
    X = 0.5 * random.normal(size=(n, _LOOKS + 1))
    X[:, 1:] *= (random.random((n, _LOOKS)) < blunders) / np.sqrt(blunders)
    return X, random.standard_t(tails, n) if tails else random.normal(size=n), Column()


def _rare(random, n, positives):
    y = np.zeros(n, dtype=int)
    y[:5] = y[-positives:] = 1
    shared = 1.5 * y + 0.7 * random.normal(size=n) - 1.6
    return shared[:, np.newaxis] + 0.7 * random.normal(size=(n, _LOOKS + 1)), y, ColumnOfOdds()


# what the holdout is like, its rows, the metric, how to draw it
_HOLDOUTS = [
    ("normal", 20, "neg_mean_squared_error", _values),
    ("heavy tails", 50, "r2", partial(_values, tails=3)),
    ("blunders on 20%", 50, "neg_mean_squared_error", partial(_values, blunders=0.2)),
    ("blunders on 5%", 200, "neg_mean_squared_error", partial(_values, blunders=0.05)),
    ("2 positives", 100, "roc_auc", partial(_rare, positives=2)),
    ("5 positives", 100, "neg_log_loss", partial(_rare, positives=5)),
    ("10 positives", 200, "roc_auc", partial(_rare, positives=10)),
    ("10 positives", 200, "f1", partial(_rare, positives=10)),
]


def _any_false_better(n_rows, metric, source, draw):
    X, y, model = source(np.random.default_rng([1, draw]), _OTHER_ROWS + n_rows)
    holdout = np.arange(len(y)) >= _OTHER_ROWS
    study = fw.Study(X, y, scoring=metric, cv=2, repeats=1, holdout=holdout, n_jobs=1)
    for column in range(_LOOKS + 1):
        study.add(str(column), model, features=[column])
    return any(study.holdout.look(name).comparison.verdict == "better" for name in study.names[1:])


def report_looks(draws):
    rows = [
        (name, n, metric, np.mean([_any_false_better(n, metric, source, i) for i in range(draws)]))
        for name, n, metric, source in _HOLDOUTS
    ]
    return [pd.DataFrame(rows, columns=["holdout", "rows", "metric", "any false better"])]

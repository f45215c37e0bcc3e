"""Small tables and models that several test files share."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression


def table(n_rows=120, seed=0, noise=1.0):
    """Column a matters most, b a little, c and d not at all."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n_rows, 4)), columns=list("abcd"))
    return X, 3 * X["a"] + X["b"] + noise * random.normal(size=n_rows)


def labelled(n_rows=120, labels=("no", "yes"), seed=0):
    X, y = table(n_rows, seed, noise=2.0)
    return X, pd.qcut(y, len(labels), labels=False).map(dict(enumerate(labels)))


def shifted(study, y, errors):
    """Predictions for `add_predictions` that miss each row by that row's error."""
    values = np.asarray(y) + errors
    return [values[test] for _, test in study.folds]


class Offset(RegressorMixin, BaseEstimator):
    """A linear model that is off by `offsets[step]`, so a test can draw any curve it likes."""

    def __init__(self, step=0, offsets=(0.0,), unused=0):
        self.step, self.offsets, self.unused = step, offsets, unused

    def fit(self, X, y):
        if self.offsets[self.step] is None:
            raise RuntimeError("no such step")
        self.model_ = LinearRegression().fit(np.asarray(X), y)
        return self

    def predict(self, X):
        return self.model_.predict(np.asarray(X)) + self.offsets[self.step]

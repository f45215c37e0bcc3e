"""Scorers that foldwise knows only by calling them."""

import numpy as np
from sklearn.metrics import make_scorer


def r2(y, predicted):
    return 1 - np.mean((y - predicted) ** 2) / np.var(y)


def pinball(y, predicted):
    return np.maximum(0.8 * (y - predicted), 0.2 * (predicted - y)).mean()


def f2(y, predicted):
    return 5 * np.sum(y * predicted) / (4 * np.sum(y) + np.sum(predicted))


def profit(y, probability):
    return np.sum(np.where(y == 1, 70, -30) * (probability > 0.3))


CUSTOM = {
    "custom r2": make_scorer(r2),
    "pinball": make_scorer(pinball, greater_is_better=False),
    "f2": make_scorer(f2),
    "profit": make_scorer(profit, response_method="predict_proba"),
}

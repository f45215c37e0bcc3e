"""Seeded simulations of the cases in which an interval most easily excludes the truth."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin

import foldwise as fw


class FirstColumn(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.n_features_in_ = 1
        return self

    def predict(self, X):
        return X[:, 0]


def holdout_study(columns, y, scoring):
    """One candidate per column, which it predicts. The first fifth of the rows is the holdout."""
    holdout = np.arange(len(y)) < len(y) // 5
    X = np.column_stack(columns)
    study = fw.Study(X, y, scoring=scoring, cv=2, repeats=1, holdout=holdout, n_jobs=1)
    for column in range(len(columns)):
        study.add(str(column), FirstColumn(), features=[column])
    return study


def test_rare_blunders_that_the_holdout_lacks_do_not_make_a_winner():
    verdicts = []
    for draw in range(40):
        random = np.random.default_rng(draw)
        y, even, rare = random.normal(size=(3, 1000))
        rare *= (random.random(1000) < 0.02) / np.sqrt(0.02)
        study = holdout_study([y + even, y + rare], y, "neg_mean_squared_error")
        verdicts.append(study.holdout.look("1").comparison.verdict)
    assert verdicts.count("better") <= 2


def test_a_models_own_interval_covers_outliers_that_the_holdout_lacks():
    covered = []
    for draw in range(40):
        random = np.random.default_rng(draw)
        signal, noise = random.normal(size=(2, 500))
        y = signal + noise + 10 * (random.random(500) < 0.01)
        low, high = holdout_study([signal], y, "r2").holdout.look("0").interval
        covered.append(low <= 1 - 2 / (2 + 100 * 0.01 * 0.99) <= high)
    assert sum(covered) >= 38


def test_models_that_agree_only_on_the_holdout_are_not_equivalent():
    y, errors, more = np.random.default_rng(0).normal(size=(3, 200))
    more[:150] = 0
    study = holdout_study([y + errors, y + errors + more], y, "neg_mean_absolute_error")
    result = study.holdout.look("1").comparison
    gains = (np.abs(errors) - np.abs(errors + more))[40:]
    assert (result.difference, result.verdict) == (0, "undecided")
    assert result.interval[1] == pytest.approx(1.975 * gains.std() / np.sqrt(40), rel=0.05)


def least_squares(X, y, train, test):
    X = np.column_stack([np.ones(len(y)), X])
    return X[test] @ np.linalg.solve(X[train].T @ X[train], X[train].T @ y[train])


def one_more_feature(sample, scoring, draws):
    """For each draw, the gain from the last column and its interval."""
    found = []
    for draw in range(draws):
        X, y = sample(np.random.default_rng(draw))
        study = fw.Study(X, y, scoring=scoring, holdout=None, progress=False)
        for name, table in (("without", X[:, :-1]), ("with", X)):
            study.add_predictions(name, [least_squares(table, y, *fold) for fold in study.folds])
        result = study.compare("with", "without")
        found.append((result.difference, *result.interval))
    return np.transpose(found)


def weak_feature(random):
    X = random.normal(size=(100, 2))
    return X, X @ [1, 0.14] + random.normal(size=100)


def skewed_target(random):
    X = random.normal(size=(1000, 2))
    return X, random.lognormal(0.3 * X[:, 0], 1.8)


@pytest.mark.parametrize(
    ("sample", "scoring"), [(weak_feature, "r2"), (skewed_target, "neg_mean_absolute_error")]
)
def test_the_interval_covers_the_gain_from_one_feature_of_a_linear_model(sample, scoring):
    gains, low, high = one_more_feature(sample, scoring, draws=150)
    assert np.mean((low <= gains.mean()) & (gains.mean() <= high)) >= 0.9


def test_few_positives_widen_the_interval_but_leave_the_test_of_no_difference():
    """The two models are fixed, so a bootstrap of the rows gives the test rows' variance."""
    random = np.random.default_rng(0)
    y = (np.arange(300) < 60).astype(int)
    guesses = [np.where(random.random(300) < 0.2, 1 - y, y) for _ in range(2)]
    study = fw.Study(np.arange(300)[:, np.newaxis], y, scoring="f1", holdout=None)
    for name, guess in zip("ab", guesses, strict=True):
        study.add_predictions(name, [np.eye(2)[guess[test]] for _, test in study.folds])
    result, rows = study.compare("a", "b"), random.integers(300, size=(2000, 300))
    a, b = (2 * (y * guess)[rows].sum(1) / (y + guess)[rows].sum(1) for guess in guesses)
    assert 1.45 < np.ptp(result.interval) / (2 * 1.96 * np.std(a - b)) < 2
    assert result.p_value > 0.05

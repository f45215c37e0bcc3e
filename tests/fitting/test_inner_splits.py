import warnings

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import BaggingRegressor, HistGradientBoostingRegressor, StackingRegressor
from sklearn.linear_model import LassoCV, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from foldwise.data.errors import FoldwiseWarning
from foldwise.estimators.trimmed import Trimmed
from foldwise.fitting import Recipe

TIES = np.random.default_rng(0).permutation(90) // 3


class Spy(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.ties_ = TIES[X.index]
        return self

    def predict(self, X):
        Spy.seen.append((self.ties_, TIES[X.index]))
        return np.zeros(len(X))


def inner_splits(data, cv):
    Spy.seen = []
    search = GridSearchCV(Spy(), {}, cv=cv)
    recipe = Recipe(make_pipeline(FunctionTransformer(), search))
    with warnings.catch_warnings(action="error"):
        data.fitter().check(recipe)
    assert repr(data.fit_final([(recipe, 1.0)]).estimators_[0][-1].cv).startswith(repr(cv)[:5])
    assert len(Spy.seen) >= 3
    return Spy.seen


@pytest.mark.parametrize("cv", [None, 3, KFold(3, shuffle=True), GroupKFold(3)])
def test_a_search_keeps_groups_apart(problem, cv):
    assert not any(
        np.isin(test, train).any() for train, test in inner_splits(problem(groups=TIES), cv)
    )


@pytest.mark.parametrize("cv", [3, TimeSeriesSplit(3)])
def test_a_search_keeps_time_in_order(problem, cv):
    assert all(train.max() < test.min() for train, test in inner_splits(problem(time=TIES), cv))


@pytest.mark.parametrize("tie", ["groups", "time"])
def test_trimmed_finds_its_outliers_on_fitting_splits(problem, tie):
    Spy.seen = []
    problem(**{tie: TIES}).fit_final([(Recipe(Trimmed(Spy(), 0.1)), 1.0)])
    for train, test in Spy.seen[:5]:
        assert train.max() < test.min() if tie == "time" else not np.isin(test, train).any()
    assert len(Spy.seen) > 5


@pytest.mark.parametrize("kind", [LassoCV, RidgeCV])
def test_a_model_with_its_own_cv_equals_one_given_group_folds(problem, kind):
    data = problem(groups=TIES)
    X, y = data.X[30:], data.y[30:]
    model = kind(alphas=[0.01, 0.1, 1, 10], cv=list(GroupKFold(5).split(X, y, TIES[30:])))
    ours = data.one(kind(alphas=[0.01, 0.1, 1, 10]))[0].predict
    np.testing.assert_allclose(ours, model.fit(X, y).predict(data.X[:30]))


@pytest.mark.parametrize(
    ("model", "tie"),
    [
        (HistGradientBoostingRegressor(max_iter=2, early_stopping=True), "groups"),
        (BaggingRegressor(RidgeCV(), 2), "groups"),
        (GridSearchCV(Ridge(), {}, cv=ShuffleSplit(2)), "groups"),
        (StackingRegressor([("a", Ridge())]), "time"),
    ],
)
def test_a_split_that_cannot_be_adapted_gets_a_notice(problem, model, tie):
    data = problem(**{tie: TIES})
    with pytest.warns(FoldwiseWarning, match=f"cannot keep {tie}"):
        data.fitter().check(Recipe(model))
    assert len(data.one(model)) == 3

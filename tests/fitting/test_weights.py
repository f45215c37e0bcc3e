import numpy as np
import pytest
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import AdaBoostRegressor, StackingRegressor, VotingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.data.errors import FoldwiseError
from foldwise.fitting import Recipe

WEIGHTS = np.linspace(0.1, 3, 90) ** 3


def scaled(model):
    return make_pipeline(StandardScaler(), model)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        DummyRegressor(),
        scaled(scaled(DummyRegressor())),
        TransformedTargetRegressor(scaled(DummyRegressor()), transformer=StandardScaler()),
        GridSearchCV(scaled(DummyRegressor()), {}, cv=2),
        scaled(GridSearchCV(DummyRegressor(), {}, cv=2)),
        VotingRegressor([("a", DummyRegressor()), ("b", DummyRegressor())]),
        VotingRegressor([("a", scaled(DummyRegressor())), ("b", DummyRegressor())]),
        StackingRegressor([("a", scaled(Ridge()))], DummyRegressor(), cv=2),
    ],
)
def test_weights_reach_the_fit(problem, model, routing):
    data = problem(weights=WEIGHTS)
    with config_context(enable_metadata_routing=routing):
        data.fitter().check(Recipe(model))
        first = data.one(model)[0]
    np.testing.assert_allclose(first.predict, np.average(data.y[30:], weights=WEIGHTS[30:]))


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    ("model", "labels"),
    [
        (OneVsRestClassifier(LogisticRegression()), [0, 1]),
        (CalibratedClassifierCV(scaled(LogisticRegression()), cv=2), [0, 1]),
        (AdaBoostRegressor(KNeighborsRegressor(), n_estimators=2), None),
    ],
)
def test_weights_change_other_meta_estimators(problem, model, labels, routing):
    with config_context(enable_metadata_routing=routing):
        weighted, plain = (problem(labels, weights=w).one(model)[0] for w in (WEIGHTS, None))
    assert (weighted.predict != plain.predict).any()


def test_the_users_own_routing_request_is_kept(problem):
    data = problem(weights=WEIGHTS)
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        ours = data.one(make_pipeline(scaler, Ridge(50)))[0].predict
        model = make_pipeline(scaler, Ridge(50).set_fit_request(sample_weight=True))
        model.fit(data.X[30:], data.y[30:], sample_weight=WEIGHTS[30:])
    np.testing.assert_allclose(ours, model.predict(data.X[:30]))


@pytest.mark.parametrize("name", ["sample_weight", "dummyregressor__sample_weight"])
def test_weights_in_fit_params_replace_the_studys(problem, name):
    data = problem(weights=WEIGHTS[::-1])
    first = data.one(Recipe(scaled(DummyRegressor()), fit_params={name: WEIGHTS}))[0]
    np.testing.assert_allclose(first.predict, np.average(data.y[30:], weights=WEIGHTS[30:]))


@pytest.mark.parametrize("wrap", [lambda model: model, scaled, CalibratedClassifierCV])
def test_a_model_that_cannot_take_weights_is_refused_by_name(problem, wrap):
    with pytest.raises(FoldwiseError, match="KNeighborsClassifier cannot take sample_weight"):
        problem([0, 1], weights=WEIGHTS).fitter().check(Recipe(wrap(KNeighborsClassifier())))

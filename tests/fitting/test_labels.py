import pickle

import numpy as np
import pytest
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline

from foldwise.fitting import Recipe


def booster():
    return pytest.importorskip("xgboost").XGBClassifier(n_estimators=3, n_jobs=1)


def threshold(label):
    return FixedThresholdClassifier(booster(), threshold=0.8, pos_label=label)


def sampler(label):
    imblearn = pytest.importorskip("imblearn")
    fewer = imblearn.under_sampling.RandomUnderSampler(sampling_strategy={label: 10})
    return imblearn.pipeline.make_pipeline(fewer, booster())


def selector(label):
    return make_pipeline(SelectFromModel(booster()), LogisticRegression(class_weight={label: 5}))


def search(label):
    return GridSearchCV(booster(), {"max_depth": [1, 2]}, cv=2)


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize("build", [threshold, sampler, selector, search])
def test_what_surrounds_xgboost_keeps_the_users_labels(problem, build, shortcuts):
    expected = problem([0, 1], n_folds=2).one(build(0), shortcuts=False)
    data = problem([1, 2], n_folds=2)
    data.assert_same(data.one(build(1), shortcuts=shortcuts), expected)


def test_the_fitted_model_pickles_and_the_users_class_is_untouched(problem):
    data, model = problem(["no", "yes"]), booster()
    fitted = data.fit_final([(Recipe(make_pipeline(model)), 1.0)])
    again = pickle.loads(pickle.dumps(fitted))
    assert np.mean(again.predict(data.X) == data.y) > 0.8
    assert not hasattr(model, "takes_any_labels")


def test_a_plateau_with_text_labels_equals_plain_fits(problem):
    data, base = problem(["a", "b", "c"]), Recipe(booster())
    members = [(base.with_params({"n_estimators": size}), 0.5) for size in (2, 4)]
    shared, plain = (data.fit_final(members, shortcuts=switch) for switch in (True, False))
    assert len(shared.estimators_) == 1
    np.testing.assert_allclose(shared.predict_proba(data.X), plain.predict_proba(data.X), atol=1e-6)

import numpy as np
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, neighbors, svm
from sklearn.base import is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRFRegressor

import foldwise as fw
from tests.models import labelled, table

MODELS = [
    LGBMRegressor(),
    LGBMClassifier(boosting_type="goss"),
    XGBClassifier(),
    CatBoostRegressor(max_depth=4),
    ensemble.GradientBoostingRegressor(),
    ensemble.HistGradientBoostingClassifier(),
    ensemble.RandomForestRegressor(5),
    ensemble.ExtraTreesClassifier(5),
    linear_model.Ridge(),
    linear_model.Lasso(),
    linear_model.ElasticNet(),
    linear_model.HuberRegressor(),
    linear_model.SGDClassifier(),
    linear_model.LogisticRegression(),
    svm.SVR(),
    svm.SVC(),
    svm.NuSVR(),
    svm.LinearSVC(),
    neighbors.KNeighborsClassifier(),
    fw.Trimmed(linear_model.Ridge(), cv=2),
    TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler()),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_each_space_works_at_the_end_of_a_pipeline(model):
    X, y = labelled(100) if is_classifier(model) else table(100)
    pipeline = make_pipeline(StandardScaler(), model)
    search = fw.SearchCV(pipeline, n_iter=3, cv=2, refit=False, n_jobs=1, error_score="raise")
    results = search.fit(X, y).cv_results_
    assert all(name.startswith(f"{pipeline.steps[-1][0]}__") for name in search.best_params_)
    assert len(set(results["mean_test_score"])) > 1


@pytest.mark.parametrize("model", [svm.SVR(), linear_model.Lasso()], ids=str)
def test_ranges_follow_the_scale_of_the_data(model):
    X, y = table()
    X_scale = 1000 if isinstance(model, svm.SVR) else 1
    assert fw.SearchCV(model, n_iter=12, n_jobs=1).fit(X * X_scale, y * 10_000).best_score_ > 0.85
    assert fw.SearchCV(model, n_iter=12, n_jobs=1).fit(X / X_scale, y / 10_000).best_score_ > 0.85


def test_the_holdout_does_not_move_a_range():
    X, y = table()
    held = np.arange(120) >= 100

    def settings(factor):
        scale = np.where(held, factor, 1)
        study = fw.Study(X.mul(scale, axis=0), y * scale, holdout=held, repeats=1, n_jobs=1)
        return study.add("svm", svm.SVR()).search("svm", n_iter=2).settings

    assert settings(1) == settings(1000)


@pytest.mark.parametrize(
    "model",
    [GaussianNB(), XGBRFRegressor(), linear_model.LinearRegression()],
    ids=lambda m: type(m).__name__,
)
def test_any_other_model_is_refused_by_name(model):
    with pytest.raises(fw.FoldwiseError, match=f"no built-in space for {type(model).__name__}"):
        fw.SearchCV(model).fit(*(labelled() if is_classifier(model) else table()))


def test_a_lightgbm_alias_is_searched_under_its_own_name():
    search = fw.SearchCV(LGBMRegressor(min_data_in_leaf=90), n_iter=1, cv=2, n_jobs=1).fit(*table())
    assert search.best_params_["min_data_in_leaf"] < 10
    assert "min_child_samples" not in search.best_params_

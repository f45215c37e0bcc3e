"""Models and targets that work in scikit-learn work in a study, with the same scores."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import StackingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC

import foldwise as fw
from tests.models import labelled, table

X, y = labelled(labels=(0, 1))


def assert_scores_match(model, scoring, X=X, y=y, **options):
    options = {"cv": 3, "repeats": 1, "holdout": None, "vary_seeds": False, "n_jobs": 1} | options
    study = fw.Study(X, y, scoring=scoring, **options).add("model", model)
    expected = cross_val_score(model, X, y, cv=study.folds, scoring=scoring, error_score="raise")
    np.testing.assert_allclose(study.scores("model"), expected, rtol=1e-12)
    return study


class OneColumn(LogisticRegression):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, 1:]


class Unfinished(LogisticRegression):
    def predict_proba(self, X):
        raise NotImplementedError("not written yet")


@pytest.mark.parametrize("options", [{}, {"base_score": 0.5, "learning_rate": 0.01}])
def test_margins_in_place_of_probabilities_are_scored_by_auc(options):
    kind = pytest.importorskip("xgboost").XGBClassifier
    model = kind(n_estimators=5, objective="binary:logitraw", n_jobs=1, **options)
    assert_scores_match(model, "roc_auc")
    with pytest.raises(fw.FitError, match="predict_proba"):
        fw.Study(X, y, scoring="neg_log_loss").add("model", model)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_custom_objective_is_scored_by_auc():
    def logistic(y, raw):
        return expit(raw) - y, expit(raw) * (1 - expit(raw))

    kind = pytest.importorskip("lightgbm", "4.7").LGBMClassifier
    model = kind(n_estimators=5, min_child_samples=5, objective=logistic, n_jobs=1, verbose=-1)
    assert_scores_match(model, "roc_auc")
    with pytest.raises(fw.FitError, match="none of the classes"):
        fw.Study(X, y, scoring="accuracy").add("model", model)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("model", [OneColumn(), Unfinished(), LabelSpreading(gamma=500)])
def test_unusable_probabilities_matter_only_to_a_metric_that_needs_them(model):
    assert_scores_match(model, "accuracy")
    with pytest.raises(fw.FitError, match=r"predict_proba|not written yet"):
        fw.Study(X, y, scoring="neg_log_loss", n_jobs=1).add("model", model)


def test_a_model_whose_methods_are_known_only_after_its_fit():
    stack = StackingClassifier([("only", LogisticRegression())], cv=2)
    assert_scores_match(GridSearchCV(stack, {}, cv=2), "neg_log_loss")
    search = GridSearchCV(SGDClassifier(random_state=0), {"loss": ["log_loss"]}, cv=2)
    assert_scores_match(search, "neg_brier_score")


@pytest.mark.filterwarnings("ignore:This candidate holds a model that is already fitted")
def test_a_frozen_model_is_calibrated_forward_in_time():
    frozen = FrozenEstimator(LogisticRegression().fit(*labelled(labels=(0, 1), seed=1)))
    assert_scores_match(CalibratedClassifierCV(frozen, cv=2), "neg_log_loss", time=np.arange(120))


@pytest.mark.parametrize(
    "wrap", [lambda svm: GridSearchCV(svm, {"C": [1, 2]}), CalibratedClassifierCV, make_pipeline]
)
def test_a_nested_precomputed_kernel_is_refused_before_any_fit(wrap):
    study = fw.Study(X.to_numpy() @ X.to_numpy().T, y, scoring="accuracy")
    with pytest.raises(fw.FoldwiseError, match="A precomputed kernel"):
        study.check(wrap(SVC(kernel="precomputed")))


@pytest.mark.parametrize("wrap", [lambda model: model, fw.Trimmed])
@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_a_model_gets_the_users_dtype(dtype, as_array, wrap):
    class Spy(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            seen.add((type(y), y.dtype))
            self.is_fitted_ = True
            return self

        def predict(self, X):
            return np.zeros(len(X))

    seen, target = set(), (100 * table()[1]).astype(dtype)
    target = target.to_numpy() if as_array else target
    study = fw.Study(X, target, cv=2, repeats=1, n_jobs=1)
    study.add("spy", wrap(make_pipeline(StandardScaler(), Spy()))).fit("spy")
    assert seen == {(type(target), target.dtype)}


def test_a_librarys_model_gets_it_too():
    target = (table()[1] + 1e4).astype("float32")
    study = fw.Study(X, target, cv=2, repeats=1, holdout=None).add("mean", DummyRegressor())
    train, test = study.folds[0]
    expected = DummyRegressor().fit(X.loc[train], target[train]).predict(X.loc[test])
    np.testing.assert_array_equal(study.predictions("mean").to_numpy()[test].ravel(), expected)


@pytest.mark.parametrize("shortcuts", [True, False])
def test_a_model_gets_ordered_classes_in_their_order(shortcuts):
    class Ordinal(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.levels_, self.classes_ = y.cat.categories, np.unique(y)
            self.ridge_ = Ridge().fit(X, y.cat.codes)
            return self

        def predict(self, X):
            return self.levels_[self.ridge_.predict(X).round().clip(0, 2).astype(int)].to_numpy()

    levels = ["low", "medium", "high"]
    target = labelled(labels=levels)[1].astype(pd.CategoricalDtype(levels, ordered=True))
    model = make_pipeline(StandardScaler(), Ordinal())
    assert_scores_match(model, "accuracy", y=target, shortcuts=shortcuts)


def test_a_subclass_is_not_warned_about_an_n_jobs_that_it_never_set():
    class Mine(LogisticRegression):
        pass

    with warnings.catch_warnings(record=True, action="always") as caught:
        assert_scores_match(Mine(), "accuracy")
    assert [str(each.message) for each in caught] == []

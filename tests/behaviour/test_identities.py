"""Averaging a candidate with itself, keeping one value and trimming nothing all change nothing."""

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import foldwise as fw
from tests.draws import draw, seeds
from tests.models import labelled, table

pytestmark = pytest.mark.filterwarnings("ignore")


class Unchanged:
    """A step with a parameter whose values make different candidates that predict alike."""

    def __init__(self, unused=0):
        self.unused = unused

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X


def assert_identities(X, y, model, **options):
    """Whether the model could be tested. One that fails by itself has nothing to be equal to."""
    model = make_pipeline(Unchanged(), model)
    classifies = options.get("task") == "classification" or is_classifier(model)
    scoring = "accuracy" if classifies else "r2"
    study = fw.Study(X, y, scoring=scoring, cv=2, repeats=1, n_jobs=1, **options)
    try:
        look, final = study.add("model", model).holdout.look("model"), study.fit("model")
    except fw.FoldwiseError:
        return False
    sweep = study.sweep("model", unchanged__unused=[1, 2])
    study.keep("one value", sweep, values=[1]).blend("with itself", ["model", "model"])
    if not classifies or has_probabilities(study):
        study.keep("with a twin", sweep, values="all")
        study.add("no fraction", fw.Trimmed(model, 0)).add("no row", fw.Trimmed(model, 0.001))
    for name in study.names[1:]:
        assert_close(study.predictions(name), study.predictions("model"), name)
        assert_close(study.scores(name), study.scores("model"), name)
        assert_close(study.holdout.look(name).score, look.score, name)
        fitted = study.fit(name)
        assert_close(fitted.predict(X), final.predict(X), name)
        if hasattr(final, "predict_proba"):
            assert_close(fitted.predict_proba(X), final.predict_proba(X), name)
    return True


def has_probabilities(study):
    try:
        study.scores("model", scoring="neg_log_loss")
    except fw.FoldwiseError:
        return False
    return True


def assert_close(actual, expected, name):
    if np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6, err_msg=name)
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=name)


@pytest.mark.parametrize("seed", seeds(15))
def test_on_drawn_models(seed):
    case = draw(seed)
    options = {name: case.options.get(name) for name in ("task", "sample_weight")}
    if not assert_identities(case.X, case.y, case.model, random_state=seed % 3, **options):
        pytest.skip("The drawn model does not work on the drawn data.")


@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(LogisticRegression(), threshold=0.1),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.9, pos_label="no"),
        TunedThresholdClassifierCV(LogisticRegression(), cv=2, thresholds=10),
        SVC(probability=True, class_weight={"yes": 9}),
    ],
)
def test_on_classifiers_that_do_not_pick_the_likeliest_class(model):
    assert assert_identities(*labelled(), model)


def test_on_a_stack_whose_methods_are_known_only_after_its_fit():
    assert assert_identities(*labelled(), StackingClassifier([("a", LogisticRegression())], cv=2))


@pytest.mark.parametrize("structure", ["groups", "time"])
def test_on_models_that_split_their_own_rows(structure):
    booster = pytest.importorskip("xgboost").XGBRegressor(n_estimators=9, early_stopping_rounds=2)
    for model in (booster, LassoCV(alphas=np.logspace(-2, 0, 9))):
        assert assert_identities(
            *table(), model, random_state=5, **{structure: np.arange(120) // 4}
        )

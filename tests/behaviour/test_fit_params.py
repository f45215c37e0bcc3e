"""Weights, offsets and validation sets reach the fit, or are refused before it."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import StackingRegressor, VotingRegressor
from sklearn.feature_selection import RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, LogisticRegressionCV, Ridge
from sklearn.metrics import get_scorer, r2_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

import foldwise as fw
from tests.models import table

X, y = table(150)
WEIGHTS = np.linspace(0.2, 2, 150) ** 3


def weighted_study(target, X=X, **options):
    options = {"cv": 3, "repeats": 1, "holdout": None, "vary_seeds": False, "n_jobs": 1} | options
    return fw.Study(X, target, sample_weight=WEIGHTS, **options)


def asking(consumer):
    if hasattr(consumer, "set_fit_request"):
        consumer.set_fit_request(sample_weight=True)
    return consumer.set_score_request(sample_weight=True)


def assert_weighted_scores(study, model, target, scoring):
    expected = [
        get_scorer(scoring)._score_func(
            target[test],
            model.fit(X.loc[train], target[train], sample_weight=WEIGHTS[train]).predict(
                X.loc[test]
            ),
            sample_weight=WEIGHTS[test],
        )
        for train, test in study.folds
    ]
    np.testing.assert_allclose(study.scores("model"), expected)


def test_weights_reach_a_tuned_threshold():
    target = y > 2
    study = weighted_study(target, scoring="accuracy")
    study.add("model", TunedThresholdClassifierCV(LogisticRegression(), cv=2))
    with config_context(enable_metadata_routing=True):
        scoring = asking(get_scorer("balanced_accuracy"))
        routed = TunedThresholdClassifierCV(asking(LogisticRegression()), scoring=scoring, cv=2)
        assert_weighted_scores(study, routed, target, "accuracy")


def test_weights_reach_a_nested_meta_estimator_that_uses_them_itself():
    calibrated = CalibratedClassifierCV(LogisticRegression(), cv=2)
    study = weighted_study(y > 2, scoring="accuracy")
    study.add("model", FixedThresholdClassifier(calibrated, threshold=0.5))
    assert_weighted_scores(study, calibrated, y > 2, "accuracy")


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_weights_reach_a_nested_model_that_tunes_itself():
    tuning = LogisticRegressionCV(Cs=[0.5], cv=2)
    study = weighted_study(y > 2, scoring="accuracy")
    study.add("model", FixedThresholdClassifier(tuning, threshold=0.5))
    assert_weighted_scores(study, tuning, y > 2, "accuracy")


def test_weights_reach_recursive_feature_elimination():
    study = weighted_study(y).add("model", RFECV(Ridge(), cv=2))
    with config_context(enable_metadata_routing=True):
        routed = RFECV(asking(Ridge()), cv=2, scoring=asking(get_scorer("r2")))
        assert_weighted_scores(study, routed, y, "r2")


def test_weights_reach_a_default_regressor():
    study = weighted_study(y).add("model", TransformedTargetRegressor())
    assert_weighted_scores(study, LinearRegression(), y, "r2")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_weights_reach_the_calibration_of_a_frozen_model():
    other_X, other_y = table(seed=1)
    frozen = FrozenEstimator(LogisticRegression().fit(other_X, other_y > 0))
    study = weighted_study(y > 2, scoring="accuracy").add("model", CalibratedClassifierCV(frozen))
    assert_weighted_scores(study, CalibratedClassifierCV(frozen), y > 2, "accuracy")


@pytest.mark.parametrize("is_stack", [False, True])
def test_weights_reach_an_ensemble_over_a_target_encoder(is_stack):
    # With one category the encoding is nearly constant, so its random folds hardly matter.
    encoder = make_column_transformer((TargetEncoder(), ["kind"]), remainder="passthrough")
    members = [("encoded", make_pipeline(encoder, Ridge(200)))]
    model = StackingRegressor(members, Ridge(500), cv=2) if is_stack else VotingRegressor(members)
    study = weighted_study(y, X.assign(kind="only")).add("model", model)
    for (train, test), score in zip(study.folds, study.scores("model"), strict=True):
        rows, weights = (X.loc[train], y[train]), {"sample_weight": WEIGHTS[train]}
        predicted = Ridge(200).fit(*rows, **weights).predict(X.loc[test])
        if is_stack:
            inner = cross_val_predict(Ridge(200), *rows, cv=2, params=weights)
            final = Ridge(500).fit(inner[:, np.newaxis], y[train], **weights)
            predicted = final.predict(predicted[:, np.newaxis])
        expected = r2_score(y[test], predicted, sample_weight=WEIGHTS[test])
        assert score == pytest.approx(expected, abs=0.005)
    assert study.fit("model").predict(X.assign(kind="only")).shape == y.shape


def test_weights_with_a_sampler_are_refused_by_name(fits):
    imblearn = pytest.importorskip("imblearn")
    model = imblearn.pipeline.make_pipeline(imblearn.over_sampling.SMOTE(), LogisticRegression())
    with pytest.raises(fw.FoldwiseError, match="SMOTE adds or removes rows"):
        weighted_study(y > 2).add("model", model)
    assert not fits


@pytest.mark.parametrize("wrap", [None, make_pipeline, fw.Trimmed])
@pytest.mark.parametrize(
    ("library", "kind", "offset"),
    [
        ("xgboost", "XGBRegressor", "base_margin"),
        ("lightgbm", "LGBMRegressor", "init_score"),
        ("catboost", "CatBoostRegressor", "baseline"),
    ],
)
def test_an_offset_that_predictions_would_lack_is_refused(library, kind, offset, wrap):
    model = getattr(pytest.importorskip(library), kind)(n_estimators=2)
    name = f"{kind.lower()}__{offset}" if wrap is make_pipeline else offset
    with pytest.raises(fw.FoldwiseError, match=f"{offset}.* is an offset.*exposure"):
        fw.Study(X, y, repeats=1).add(
            "model", wrap(model) if wrap else model, fit_params={name: np.log(WEIGHTS)}
        )


def test_so_is_the_offset_of_any_model_whose_predict_takes_it():
    class Shifted:
        def fit(self, X, y, shift):
            self.mean = np.mean(y - shift)

        def predict(self, X, shift=0):
            return np.full(len(X), self.mean) + shift

    with pytest.raises(fw.FoldwiseError, match="is an offset"):
        fw.Study(X, y, repeats=1).add("model", Shifted(), fit_params={"shift": WEIGHTS})


@pytest.mark.parametrize("wrap", [TransformedTargetRegressor, lambda m: GridSearchCV(m, {})])
def test_an_offset_for_a_wrapped_model_is_refused(wrap):
    class Shifted(RegressorMixin, BaseEstimator):
        def fit(self, X, y, shift):
            self.mean_ = np.mean(y - shift)
            return self

        def predict(self, X, shift=0):
            return np.full(len(X), self.mean_) + shift

    with pytest.raises(fw.FoldwiseError, match="is an offset"):
        fw.Study(X, y, repeats=1).add("model", wrap(Shifted()), fit_params={"shift": WEIGHTS})


def test_the_studys_rows_may_not_enter_a_validation_set_in_another_form():
    model = pytest.importorskip("lightgbm").LGBMRegressor(n_estimators=3, early_stopping_rounds=2)
    study = fw.Study(X, y, repeats=1)
    scaled = {"lgbmregressor__eval_set": [(StandardScaler().fit_transform(X), y)]}
    with pytest.raises(fw.FoldwiseError, match="skips the pipeline's earlier steps"):
        study.add("scaled", make_pipeline(StandardScaler(), model), fit_params=scaled)
    with pytest.raises(fw.FoldwiseError, match="holds rows of the"):
        study.add("reordered", model, fit_params={"eval_set": [(X.iloc[:, ::-1], y)]})


@pytest.mark.parametrize("features", [None, ["a", "b"], np.square])
def test_a_validation_set_may_not_hold_holdout_rows(features):
    def add(rows, target):
        seen = (
            rows if features is None else features(rows) if callable(features) else rows[features]
        )
        params = {"eval_set": [(seen, target)], "verbose": False}
        study.add("model", model, features=features, fit_params=params)

    model = pytest.importorskip("xgboost").XGBRegressor(n_estimators=3, early_stopping_rounds=2)
    study, (new_X, new_y) = fw.Study(X, y, repeats=1), table(seed=1)
    held = study.holdout.mask
    with pytest.raises(fw.FoldwiseError, match="holds rows of the holdout"):
        add(X[held], y[held])
    with pytest.raises(fw.FoldwiseError, match="holds rows of the holdout"):
        add(pd.concat([new_X, X[held][:2]]), pd.concat([new_y, y[held][:2]]))
    add(new_X, new_y)

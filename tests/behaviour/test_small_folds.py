"""Test folds that are too small or too uniform for the metric."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import (
    LeaveOneGroupOut,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB

import foldwise as fw

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(60, 2))
VALUES = X[:, 0] + 0.5 * RANDOM.normal(size=60)
LABELS = (VALUES > 0.5).astype(int)
RARE = (np.argsort(np.argsort(-VALUES)) < 3).astype(int)


def study_of(y, features=X, **options):
    return fw.Study(features, y, **{"holdout": None, "n_jobs": 1, "progress": False} | options)


def pooled_by_hand(model, y, folds):
    """The tested rows and their predictions, end to end."""
    predicted = [model.fit(X[train], y[train]).predict(X[test]) for train, test in folds]
    return np.concatenate([test for _, test in folds]), np.concatenate(predicted)


@pytest.fixture(scope="module")
def one_left_out():
    study = study_of(LABELS, cv=LeaveOneOut(), scoring="f1")
    study.add("yes", DummyClassifier(strategy="constant", constant=1)).add("bayes", GaussianNB())
    return study, cross_val_predict(GaussianNB(), X, LABELS, cv=LeaveOneOut())


@pytest.mark.parametrize(
    "function",
    [
        metrics.f1_score,
        metrics.precision_score,
        metrics.recall_score,
        metrics.balanced_accuracy_score,
        metrics.matthews_corrcoef,
        metrics.cohen_kappa_score,
    ],
)
def test_leave_one_out_scores_the_pooled_predictions(one_left_out, function):
    study, predicted = one_left_out
    scores = study.scores("bayes", scoring=metrics.make_scorer(function))
    assert scores == pytest.approx([function(LABELS, predicted)])


def test_pooled_intervals_match_a_bootstrap_of_the_rows(one_left_out):
    study, predicted = one_left_out
    result = study.compare("bayes", "yes")
    rows = np.random.default_rng(1).integers(60, size=(2000, 60))
    y, p = LABELS[rows], predicted[rows]
    gains = 2 * (y * p).sum(1) / (y + p).sum(1) - 2 * y.sum(1) / (y + 1).sum(1)
    assert result.verdict == "better"
    for test in (result, result.corrected_t, result.paired_t):
        assert 0.9 < np.ptp(test.interval) / (2 * 1.96 * gains.std()) < 1.7


def test_a_mean_over_rows_is_not_pooled(one_left_out):
    expected = cross_val_score(GaussianNB(), X, LABELS, cv=LeaveOneOut())
    for scoring in ("accuracy", metrics.make_scorer(lambda y, p: np.mean(y == p))):
        assert one_left_out[0].scores("bayes", scoring=scoring) == pytest.approx(expected)


def test_pooling_leaves_out_ignored_rows(one_left_out):
    (study, predicted), ignore = one_left_out, np.arange(60) < 7
    for function in (metrics.f1_score, metrics.accuracy_score):
        expected = function(LABELS[~ignore], predicted[~ignore])
        assert study.scores("bayes", scoring=function, ignore=ignore) == pytest.approx([expected])


@pytest.mark.parametrize("function", [metrics.root_mean_squared_error, metrics.mean_squared_error])
def test_weights_count_under_leave_one_out(function):
    weights = np.linspace(0.1, 3, 60)
    study = study_of(VALUES, cv=LeaveOneOut(), scoring=function, sample_weight=weights)
    predicted = cross_val_predict(
        Ridge(), X, VALUES, cv=LeaveOneOut(), params={"sample_weight": weights}
    )
    expected = -function(VALUES, predicted, sample_weight=weights)
    assert study.add("ridge", Ridge()).scores("ridge") == pytest.approx([expected])


def test_three_positives_give_one_score_per_repeat():
    study = study_of(RARE, scoring="f1", repeats=3).add("bayes", GaussianNB())
    repeats = [pooled_by_hand(GaussianNB(), RARE, study.folds[j : j + 5]) for j in (0, 5, 10)]
    expected = [metrics.f1_score(RARE[rows], predicted) for rows, predicted in repeats]
    assert study.scores("bayes") == pytest.approx(expected)


@pytest.mark.parametrize(
    "cv", [ShuffleSplit(12, test_size=4, random_state=0), TimeSeriesSplit(12, test_size=2)]
)
def test_overlapping_and_forward_folds_are_pooled_into_one_score(cv):
    study = study_of(LABELS, scoring="f1", cv=cv).add("bayes", GaussianNB())
    rows, predicted = pooled_by_hand(GaussianNB(), LABELS, study.folds)
    assert study.scores("bayes") == pytest.approx([metrics.f1_score(LABELS[rows], predicted)])


def test_batches_with_one_target_value_do_not_hide_a_constant_model():
    batch = np.arange(60) // 6
    y, options = 1.5 * batch, {"groups": batch, "cv": LeaveOneGroupOut()}
    features = y[:, np.newaxis] + 0.3 * X
    study = study_of(y, features, **options)
    study.add("line", LinearRegression()).add("constant", DummyRegressor())
    result = study.compare("constant", "line", margin=0.01)
    predicted = cross_val_predict(LinearRegression(), features, y, **options)
    assert result.baseline_score == pytest.approx(metrics.r2_score(y, predicted))
    assert (result.verdict, result.not_worse) == ("worse", False)


@pytest.mark.parametrize(
    "scoring",
    [
        "roc_auc",
        "average_precision",
        metrics.make_scorer(metrics.roc_auc_score, response_method="predict_proba", max_fpr=0.5),
    ],
)
def test_a_ranking_across_fits_is_refused_before_any_fit(scoring):
    with pytest.raises(fw.FoldwiseError, match="Pooling the folds would bias"):
        study_of(LABELS, cv=LeaveOneOut(), scoring=scoring)


def test_a_race_on_pooled_folds_keeps_the_best_value():
    def best(race):
        study = study_of(RARE, scoring="balanced_accuracy", repeats=3)
        study.add("linear", LogisticRegression(class_weight="balanced"))
        return study.sweep("linear", class_weight=[None, "balanced"], race=race).best

    assert best(race=True) == best(race=False)


def test_a_holdout_with_one_class_cannot_be_scored_by_f1():
    holdout = (LABELS == 0) & (np.arange(60) < 15)
    study = study_of(LABELS, scoring="f1", holdout=holdout, repeats=1).add("bayes", GaussianNB())
    with pytest.raises(fw.FoldwiseError, match="holdout, which has a single class"):
        study.holdout.look("bayes")


def test_forward_folds_count_blocks_of_rows_as_time_would():
    def interval(**options):
        study = study_of(VALUES, cv=TimeSeriesSplit(4), **options)
        return study.add("a", Ridge(30)).add("b", Ridge()).compare("b", "a").interval

    assert interval() == pytest.approx(interval(time=np.arange(60)))

"""A custom scorer gets what scikit-learn gives it, and the safeguards of a named one."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import foldwise as fw

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(90, 3)), RANDOM.permutation(90) + 100, list("abc"))
Y = X.a + 0.3 * RANDOM.normal(size=90)
COSTS = pd.Series(RANDOM.exponential(size=90), X.index)
GRADES = pd.qcut(Y, 3, labels=False).map({0: 1, 1: 2, 2: 5})
CV = KFold(3, shuffle=True, random_state=0)
F1 = metrics.make_scorer(metrics.fbeta_score, beta=1)


def study_of(y, scoring, features=X, **options):
    options = {"cv": CV, "holdout": None, "n_jobs": 1, "progress": False} | options
    return fw.Study(features, y, scoring=scoring, **options)


def assert_like_scikit_learn(model, y, scoring, features=X, **options):
    expected = cross_val_score(model, features, y, cv=CV, scoring=scoring, error_score="raise")
    found = study_of(y, scoring, features, **options).add("model", model).scores("model")
    assert found == pytest.approx(expected)


def by_index(y, predicted):
    return -np.average(np.abs(y.values - predicted), weights=COSTS[y.index])


def sorting(model, X, y):
    X = X.sort_values("b")
    return -np.abs(y[X.index] - model.predict(X)).mean()


def reversing_in_place(model, X, y):
    X.iloc[:] = X.to_numpy()[::-1].copy()
    return -np.abs(y.to_numpy()[::-1] - model.predict(X)).mean()


def subset(model, X, y):
    return -np.abs(y[X.b > 0] - model.predict(X[X.b > 0])).mean()


@pytest.mark.parametrize(
    "scoring", [metrics.make_scorer(by_index), sorting, reversing_in_place, subset]
)
def test_a_scorer_may_use_the_index_and_reorder_or_pick_rows(scoring):
    assert_like_scikit_learn(Ridge(), Y, scoring)


@pytest.mark.parametrize("kind", [np.array, sparse.csr_matrix, pl.DataFrame])
def test_reordered_rows_are_recognised_in_any_table(kind):
    def backwards(model, X, y):
        order = np.arange(len(y))[:2:-1]
        return -np.abs(y[order] - model.predict(X[order])).mean()

    assert_like_scikit_learn(Ridge(), Y.to_numpy(), backwards, kind(X.to_numpy()))


def test_a_scorer_gets_ordered_classes():
    def steps_apart(y, predicted):
        return -np.abs(y.cat.codes - y.cat.categories.get_indexer(predicted)).mean()

    y = pd.qcut(Y, 3, labels=["low", "medium", "high"])
    assert_like_scikit_learn(GaussianNB(), y, metrics.make_scorer(steps_apart))


def changing(model, X, y):
    return metrics.r2_score(y, model.predict(X.assign(a=0.0)))


def changing_in_place(model, X, y):
    X["a"] *= 2
    return metrics.r2_score(y, model.predict(X))


@pytest.mark.parametrize("scoring", [changing, changing_in_place])
def test_a_scorer_that_predicts_on_changed_rows_is_refused_before_any_fit(scoring):
    with pytest.raises(fw.FoldwiseError, match="predicts on changed rows"):
        study_of(Y, scoring)


def two_that_agree(scoring, **options):
    y = (X.a > 0).astype(int)
    study = study_of(y, scoring, X.assign(a=X.a + 3 * y), **options)
    return study.add("linear", LogisticRegression()).add("bayes", GaussianNB())


def test_two_models_that_agree_get_the_named_scorers_interval():
    named, custom = (two_that_agree(each).compare("bayes") for each in ("f1", F1))
    assert (custom.difference, custom.verdict) == (0, "undecided")
    assert custom.interval == pytest.approx(named.interval)


def test_the_interval_of_models_that_agree_is_in_the_scorers_units():
    hits = metrics.make_scorer(lambda y, p: 50 * np.sum(y == p))
    share, total = (two_that_agree(each).compare("bayes") for each in ("accuracy", hits))
    assert total.interval == pytest.approx(50 * 30 * np.array(share.interval))


def test_two_perfect_rankings_are_not_proven_equivalent():
    assert two_that_agree("roc_auc").compare("bayes").verdict == "undecided"


@pytest.mark.parametrize("cv", [CV, LeaveOneOut()])
def test_a_reader_without_the_scorer_gets_the_same_interval(tmp_path, cv):
    written = two_that_agree(F1, cv=cv, path=tmp_path / "s.study").compare("bayes")
    assert written.interval[0] < 0
    assert fw.Study.open(tmp_path / "s.study").compare("bayes").interval == written.interval


def test_a_custom_r2_has_the_plateau_of_the_named_one():
    def plateau(scoring):
        study = study_of(Y, scoring).add("ridge", Ridge())
        return list(study.sweep("ridge", alpha=np.linspace(0.1, 6, 12)).plateau)

    assert plateau(metrics.make_scorer(lambda y, p: metrics.r2_score(y, p))) == plateau("r2")


def test_a_model_without_the_response_that_a_scorer_reads_is_refused_before_any_fit(fits):
    scoring = metrics.make_scorer(
        lambda y, p: -np.abs(y - p).mean(), response_method="predict_proba"
    )
    with pytest.raises(fw.FoldwiseError, match="predict_proba"):
        study_of(Y > 0, scoring).add("margin", LinearSVC())
    assert not fits


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()])
@pytest.mark.parametrize(
    "scoring",
    ["average_precision", "neg_mean_absolute_error", "r2", "neg_median_absolute_error"],
)
def test_three_numeric_classes_take_average_precision_and_errors(model, scoring):
    assert_like_scikit_learn(model, GRADES, scoring, task="classification")


def test_text_labels_have_no_absolute_error():
    with pytest.raises(fw.FoldwiseError, match="labels are not numbers"):
        study_of(GRADES.astype(str), "neg_mean_absolute_error", task="classification")


def test_a_scorer_that_calls_score_gets_the_right_value_or_a_refusal():
    random = np.random.default_rng(0)
    X = random.normal(size=(80, 2))
    y = random.poisson(np.exp(3 + X[:, 0]))
    study = fw.Study(
        X, y, task="regression", scoring=lambda model, X, y: model.score(X, y), repeats=1
    )
    expected = cross_val_score(Ridge(), X, y, cv=study.folds)
    np.testing.assert_allclose(study.add("ridge", Ridge()).scores("ridge"), expected)
    with pytest.raises(fw.FoldwiseError, match="score method of its own"):
        study.add("poisson", PoissonRegressor())


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("mae", "neg_mean_absolute_error"),
        ("rmse", "neg_root_mean_squared_error"),
        ("auc", "roc_auc"),
        ("log_loss", "neg_log_loss"),
    ],
)
def test_short_names_mean_scikit_learns_metrics(short, full):
    X = np.random.default_rng(0).normal(size=(80, 2))
    y, model = (
        (X[:, 0] ** 3, Ridge()) if "error" in full else (X[:, 0] ** 2 > 1, LogisticRegression())
    )
    study = fw.Study(X, y, scoring=short, repeats=1).add("m", model)
    expected = cross_val_score(model, X, y, cv=study.folds, scoring=full)
    np.testing.assert_allclose(study.scores("m"), expected)

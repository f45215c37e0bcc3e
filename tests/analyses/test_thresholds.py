"""Decision thresholds, against scikit-learn's `FixedThresholdClassifier` and plain loops."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import confusion_matrix, f1_score, fbeta_score, get_scorer, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import foldwise as fw

X, CODES = make_classification(300, 5, weights=[0.85], flip_y=0.1, random_state=0)
X, y = pd.DataFrame(X, columns=list("abcde")), pd.Series(CODES)
AMOUNTS = np.random.default_rng(0).uniform(1, 20, 300)


def profit(y, predicted):
    _, false_alarms, _, hits = confusion_matrix(y, predicted).ravel()
    return 6 * hits - false_alarms


def mean_profit(y, predicted):
    return np.mean(predicted * (7 * y - 1))


def by_amount(y, predicted):
    return np.sum(predicted * (AMOUNTS[y.index] * y - 1))


def with_a_cap(y, predicted):
    return 6 * np.sum(y * predicted) - min(np.sum(predicted), 15)


def new_study(model=None, target=y, **options):
    study = fw.Study(X, target, **{"repeats": 2, "n_jobs": 1, "vary_seeds": False} | options)
    return study.add("m", LogisticRegression() if model is None else model)


def fixed(study, model, threshold, scoring, target=y, **options):
    rule = FixedThresholdClassifier(model, threshold=threshold, **options)
    return cross_val_score(rule, X, target, cv=study.folds, scoring=scoring)


@pytest.mark.parametrize(
    "scoring",
    [
        "f1",
        make_scorer(fbeta_score, beta=2),
        *map(make_scorer, [profit, mean_profit, by_amount, with_a_cap]),
    ],
    ids=str,
)
def test_each_threshold_scores_as_in_scikit_learn_and_none_takes_a_fit(scoring, fits):
    study = new_study(repeats=1)
    fits.clear()
    frame = study.thresholds("m", scoring=scoring).to_frame()
    assert not fits
    assert frame["threshold"].is_monotonic_increasing
    for _, row in frame.iloc[::13].iterrows():
        expected = fixed(study, LogisticRegression(), row["threshold"], scoring).mean()
        assert row["score"] == pytest.approx(expected)


def test_a_profit_takes_few_calls_and_has_the_interval_of_the_same_named_metric():
    calls = []

    def counted(y, predicted):
        calls.append(1)
        return -np.mean((predicted > y) + 5 * (predicted < y))

    study = new_study()
    custom, named = (
        study.thresholds("m", scoring=s) for s in (make_scorer(counted), "cost:fp=1,fn=5")
    )
    assert len(calls) < 200
    assert custom.best == named.best
    assert custom.comparison.interval == pytest.approx(named.comparison.interval, rel=0.03)


@pytest.mark.parametrize("positive", ["no", "yes"])
@pytest.mark.parametrize(
    "model", [LogisticRegression(), RidgeClassifier(), KNeighborsClassifier(10)], ids=str
)
def test_a_kept_threshold_carries_through_to_the_look_and_the_final_model(model, positive):
    target = y.map({0: "no", 1: "yes"})
    study = new_study(model, target, positive=positive, scoring="f1")
    study.keep("kept", study.thresholds("m"), values=0.3)
    rule = FixedThresholdClassifier(clone(model), threshold=0.3, pos_label=positive)
    scorer, held = make_scorer(f1_score, pos_label=positive), study.holdout.mask
    assert study.scores("kept") == pytest.approx(
        fixed(study, model, 0.3, scorer, target, pos_label=positive)
    )
    expected = scorer(rule.fit(X[~held], target[~held]), X[held], target[held])
    assert study.holdout.look("kept").score == pytest.approx(expected)
    final = pickle.loads(pickle.dumps(study.fit("kept")))
    assert list(final.predict(X)) == list(rule.fit(X, target).predict(X))
    assert list(clone(final).fit(X, target).predict(X)) == list(rule.predict(X))


def test_thresholds_and_blends_combine_in_either_order():
    study = new_study(scoring="f1").add("forest", RandomForestClassifier(9, random_state=0))
    first, second = (study.fit(name).predict_proba(X)[:, 1] for name in study.names)
    study.blend("mix", ["m", "forest"]).keep("kept", study.thresholds("mix"), values=0.21)
    assert list(study.fit("kept").predict(X)) == list((first + second) / 2 >= 0.21)
    study.keep("low", study.thresholds("m"), values=0.11).blend("after", ["low", "forest"])
    assert list(study.fit("after").predict(X)) == list((first + second) / 2 >= 0.305)
    study.keep("again", study.thresholds("low"), values=0.7)
    assert list(study.fit("again").predict(X)) == list(first >= 0.7)
    assert np.isfinite(study.blend("learned", weights="learned").scores("learned")).all()
    with pytest.raises(fw.FoldwiseError, match="choose its threshold last"):
        study.sweep("low", C=[1, 2])


def test_the_best_is_kept_by_default_and_every_threshold_counts_as_tried():
    study = new_study()
    sweep = study.thresholds("m", scoring="cost:fp=1,fn=8")
    result = study.keep("kept", sweep).compare("kept", scoring="cost:fp=1,fn=8")
    assert sweep.best["threshold"] < 0.3
    assert (result.interval, result.choice) == (sweep.comparison.interval, "kept")
    assert result.tried > 30
    assert list(study.leaderboard(scoring="f1").to_frame().index.sort_values()) == ["kept", "m"]
    assert "has no effect on log loss" in str(study.compare("kept"))
    assert study.leaderboard().choice == study.compare("m", "kept").choice == "kept"
    assert study.holdout.look("kept").metric == study.holdout.look(sweep).metric == sweep.metric


def test_a_total_is_compared_with_cross_validation_on_as_many_rows(tmp_path):
    study, scorer = new_study(cv=10, repeats=1, holdout=0.4), make_scorer(profit)
    study.keep("kept", study.thresholds("m", scoring=scorer))
    look = study.holdout.look("kept", scoring=scorer)
    assert look.validation_score == pytest.approx(
        study.scores("kept", scoring=scorer).mean() * 120 / 18
    )
    assert not look.contradicts


def test_a_report_follows_only_a_look_by_its_own_scorer(tmp_path):
    def earned(y, predicted, gain):
        return np.mean(predicted * (gain * y - 1))

    study = new_study()
    study.keep("kept", study.thresholds("m", scoring=make_scorer(earned, gain=30)))
    assert study.holdout.look("kept").choice == "kept"
    page = study.report(tmp_path / "r.html", scoring=make_scorer(earned, gain=1.1))
    assert "<h1>Use “m”" in page.read_text(encoding="utf-8")


def test_a_reader_without_the_scorer_is_refused_before_anything_counts(tmp_path):
    new_study(scoring=make_scorer(profit), path=tmp_path / "s")
    stored = fw.Study.open(tmp_path / "s")
    with pytest.raises(fw.FoldwiseError, match="holds no code"):
        stored.thresholds("m")
    assert stored.leaderboard().tried == 1


def test_it_survives_reopening_freeing_and_more_repeats(tmp_path):
    path = tmp_path / "a.study"
    study = new_study(path=path)
    sweep = study.thresholds("m", scoring=make_scorer(profit))
    expected = study.keep("kept", sweep).scores("kept", scoring="f1")
    stored = fw.Study.open(path)
    assert stored.sweeps[sweep.name].to_dict() == sweep.to_dict()
    stored.remove("m")
    stored.free("sweeps")
    assert stored.scores("kept", scoring="f1") == pytest.approx(expected)
    study = new_study(path=path, repeats=3)
    study.keep("kept", study.thresholds("m", scoring="f1"), values=sweep.best)
    expected = fixed(study, LogisticRegression(), sweep.best["threshold"], "f1")
    assert study.scores("kept", scoring="f1") == pytest.approx(expected)


def test_a_threshold_is_outdated_with_its_model(tmp_path):
    study = new_study(path=tmp_path / "s", scoring="f1")
    study.keep("kept", study.thresholds("m"))
    with pytest.warns(fw.FoldwiseWarning, match="outdated"):
        study = fw.Study(X.assign(a=0), y, path=tmp_path / "s", scoring="f1", repeats=2)
    assert "kept" in study.add("other", LogisticRegression()).leaderboard().outdated
    with pytest.raises(fw.FoldwiseError, match="outdated"):
        study.thresholds("m")


def test_weights_reach_the_costs():
    study = new_study(sample_weight=AMOUNTS, holdout=None, cv=2, repeats=1)
    flagged = study.predictions("m")[1].to_numpy() >= 0.5
    costs = 2 * (flagged > CODES) + 3 * (flagged < CODES)
    expected = [-np.average(costs[test], weights=AMOUNTS[test]) for _, test in study.folds]
    assert study.scores("m", scoring="cost:fp=2,fn=3") == pytest.approx(expected)


def test_a_study_whose_metric_ignores_labels_falls_back_to_balanced_accuracy():
    study = new_study()
    with pytest.warns(fw.FoldwiseWarning, match="balanced accuracy"):
        assert study.thresholds("m").metric == "balanced_accuracy"
    assert list(study.leaderboard().to_frame().index) == ["m"]


class Labels(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return (X["a"] > 0).astype(int)


def test_what_has_no_threshold_is_refused():
    three = new_study(target=y + (X["a"] > 1), task="classification")
    refusals = [
        (new_study(Ridge(), X["a"] + y), None, "predicts numbers"),
        (three, None, "this study has 3"),
        (new_study(Labels(), scoring="f1"), None, "gives only labels"),
        (new_study(), "auc", "no effect"),
        (new_study(), get_scorer("neg_brier_score"), "no effect"),
        (new_study(), "cost:fp=0,fn=1", "two costs above 0"),
        (new_study(), "cost:1,5", "cost:fp=1,fn=5"),
    ]
    for study, scoring, cause in refusals:
        with pytest.raises(fw.FoldwiseError, match=cause):
            study.thresholds("m", scoring=scoring)
        assert (study.leaderboard().tried, list(study.sweeps)) == (1, [])
    for values in (1.5, np.nan, [None]):
        with pytest.raises(fw.FoldwiseError, match="threshold"):
            study.keep("kept", study.thresholds("m", scoring="f1"), values=values)


@pytest.mark.parametrize("scoring", ["cost:fp=1,fn=6", make_scorer(mean_profit)])
def test_a_report_by_log_loss_says_what_the_threshold_gains(tmp_path, scoring):
    study = new_study(path=tmp_path / "a.study")
    study.keep("kept", study.thresholds("m", scoring=scoring))
    expected = np.abs([study.scores(name, scoring=scoring).mean() for name in ("m", "kept")])
    page = study.report(tmp_path / "r.html").read_text()
    stated = re.search(r"threshold changes its .* from ([\d.]+) to ([\d.]+);", page).groups()
    assert list(map(float, stated)) == pytest.approx(expected, abs=0.006)
    study.close()
    reopened = fw.Study.open(tmp_path / "a.study").report(tmp_path / "r.html").read_text()
    assert "which calls a row" in reopened


def test_a_threshold_on_only_one_of_two_models_is_pointed_out(tmp_path):
    study = new_study().add("other", LogisticRegression(C=0.1))
    study.keep("kept", study.thresholds("other", scoring="f1"), 0.2)
    assert "choose a threshold for each" in str(study.compare("kept", "m", scoring="f1"))
    assert "choose a threshold for each" not in str(study.compare("kept", "other", scoring="f1"))
    page = study.report(tmp_path / "r.html", scoring="recall").read_text()
    assert "It is “other”, which calls a row “1” from a probability of 0.2." in page
    assert "choose a threshold for each" in page

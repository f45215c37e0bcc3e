"""A classifier's own decision rule carries through `blend`, `keep` and `Trimmed`."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw

X, y = make_classification(400, 6, weights=[0.85], class_sep=0.6, random_state=0)
STRENGTHS, WEIGHTS = (0.02, 5), (0.25, 0.75)


def fixed(C, threshold, **options):
    return FixedThresholdClassifier(LogisticRegression(C=C), threshold=threshold, **options)


def tuned(C, positive=1):
    scoring = make_scorer(f1_score, pos_label=positive)
    return TunedThresholdClassifierCV(LogisticRegression(C=C), scoring=scoring, cv=2, thresholds=20)


class Eager(LogisticRegression):
    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > 0.2).astype(int)


def assert_predicts(study, name, rule):
    """`rule(train, test)` gives the labels that are expected in all three places."""
    folds = [f1_score(y[test], rule(train, test)) for train, test in study.folds]
    np.testing.assert_allclose(study.scores(name), folds)
    held, every = study.holdout.mask, np.arange(len(y))
    assert study.holdout.look(name).score == pytest.approx(f1_score(y[held], rule(~held, held)))
    final = study.fit(name)
    np.testing.assert_array_equal(final.predict(X), rule(every, every))
    assert [final.predict(row[np.newaxis])[0] for row in X[:20]] == list(final.predict(X[:20]))


@pytest.mark.parametrize(
    ("members", "threshold_of"),
    [
        ([fixed(0.02, 0.15), fixed(5, 0.3)], lambda model: model.threshold),
        ([fixed(C, 0.8, pos_label=0) for C in STRENGTHS], lambda model: 0.2),
        (
            [fixed(C, -1.2, response_method="decision_function") for C in STRENGTHS],
            lambda model: expit(-1.2),
        ),
        ([make_pipeline(StandardScaler(), fixed(C, 0.2)) for C in STRENGTHS], lambda model: 0.2),
        (
            [GridSearchCV(fixed(C, 0.5), {"threshold": [0.2]}, cv=2) for C in STRENGTHS],
            lambda model: 0.2,
        ),
        ([tuned(C) for C in STRENGTHS], lambda model: model.best_threshold_),
        ([tuned(C, 0) for C in STRENGTHS], lambda model: 1 - model.best_threshold_),
        ([fixed(5, 0.1), LogisticRegression()], lambda model: getattr(model, "threshold", 0.5)),
    ],
)
def test_a_blend_holds_the_mean_probability_against_the_mean_threshold(members, threshold_of):
    def rule(train, test):
        fitted = [model.fit(X[train], y[train]) for model in members]
        margins = [model.predict_proba(X[test])[:, 1] - threshold_of(model) for model in fitted]
        return (np.dot(WEIGHTS, margins) >= 0).astype(int)

    study = fw.Study(X, y, scoring="f1", cv=3, repeats=1, n_jobs=1)
    study.add("a", members[0]).add("b", members[1]).blend("mix", ["a", "b"], WEIGHTS)
    assert_predicts(study, "mix", rule)


def test_keeping_a_sweep_keeps_the_threshold():
    def rule(train, test):
        fitted = [LogisticRegression(C=C).fit(X[train], y[train]) for C in (0.1, 10)]
        return np.mean([model.predict_proba(X[test])[:, 1] for model in fitted], axis=0) >= 0.2

    study = fw.Study(X, y, scoring="f1", cv=3, repeats=1, n_jobs=1).add("base", fixed(1, 0.2))
    study.keep("kept", study.sweep("base", estimator__C=[0.1, 10]), values="all")
    assert_predicts(study, "kept", rule)


def test_members_with_a_rule_of_their_own_vote():
    def rule(train, test):
        return sum(model.fit(X[train], y[train]).predict(X[test]) for model in members) >= 2

    members = [Eager(C=C) for C in (0.02, 0.1, 5)]
    study = fw.Study(X, y, scoring="f1", cv=3, repeats=1, n_jobs=1)
    for name, model in zip("abc", members, strict=True):
        study.add(name, model)
    assert_predicts(study.blend("mix", list("abc")), "mix", rule)


@pytest.mark.parametrize("model", [fixed(1, 0.2), fixed(1, 0.8, pos_label=0)])
def test_trimmed_keeps_the_threshold(model):
    trimmed = fw.Trimmed(model, 0.05).fit(X, y)
    assert trimmed.outliers_.any()
    np.testing.assert_array_equal(trimmed.predict(X), trimmed.predict_proba(X)[:, 1] >= 0.2)


def test_trimmed_keeps_any_other_rule():
    trimmed = fw.Trimmed(Eager(), 0.05).fit(X, y)
    np.testing.assert_array_equal(trimmed.predict(X), trimmed.model_.predict(X))

"""Studies stored by earlier releases must go on opening, whole. Never rewrite those files."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import foldwise as fw
from foldwise.store.schema import FORMAT_VERSION

FOLDER = Path(__file__).parent / "formats"
STEPS = np.arange(60)
X = pd.DataFrame({"a": STEPS % 7, "b": STEPS % 5}, index=[f"row {step}" for step in STEPS])
y = pd.Series(np.where(X["a"] + STEPS % 4 > 4, "yes", "no"), index=X.index)
OPTIONS = {"cv": 3, "repeats": 2, "groups": STEPS // 2, "sample_weight": 1.0 + STEPS % 3}


def write_example(path):
    """How each file was made. For a new format version, call this once and add the file."""
    study = fw.Study(X, y, path=path, **OPTIONS).add("prior", DummyClassifier())
    study.add("logistic", LogisticRegression(C=0.5)).add("logistic", LogisticRegression())
    sweep = study.sweep("logistic", C=[-1, 1e-6, 1.0, 3.0], race=True)
    study.blend("blend", ["prior", "logistic"]).ablate("logistic", ["b"])
    study.add_predictions("even", [np.full(len(test), 0.5) for _, test in study.folds])
    for looked_at in ("prior", "blend", sweep):
        study.holdout.look(looked_at)
    study.holdout.record("blend", -0.5)
    study.outliers("logistic", fraction=0.1)
    study.notes["author"] = "anyone"
    study.baseline = "logistic"
    study.free()


def write_search_example(path):
    """How version-2-search.study was made."""
    study = fw.Study(X, y, path=path, **OPTIONS).add("logistic", LogisticRegression())
    study.keep("tuned", study.search("logistic", n_iter=16))


def write_threshold_example(path):
    """How version-2-threshold.study was made."""
    leaky = X.assign(id=y.rank(method="first").astype(int))
    study = fw.Study(leaky, y, path=path, allow="id", cv=3, repeats=2)
    study.add("logistic", LogisticRegression(), features=list(X))
    study.keep("tuned", study.thresholds("logistic", scoring="cost:fp=1,fn=4"))
    study.holdout.look("tuned")


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def path(request, tmp_path):
    return shutil.copy(FOLDER / f"version-{request.param}.study", tmp_path)


def test_everything_in_it_is_there(path, tmp_path):
    study = fw.Study.open(path)
    assert (study.names, study.baseline) == (["prior", "logistic", "blend", "even"], "logistic")
    assert dict(study.notes) == {"author": "anyone"}
    board = study.leaderboard()
    assert (board.tried, board.outside_scores) == (8, {"blend": -0.5})
    statuses = study.sweeps["logistic: C"].to_frame()["status"].str.split().str[0]
    assert statuses.tolist() == ["failed", "stopped", "ok", "stopped"]
    assert study.sweeps["logistic: without"].to_frame()["without"].tolist() == ["b"]
    looks = study.holdout.looks
    assert [(look.number, look.spent) for look in looks] == [(0, 0), (1, 1), (2, 1)]
    assert looks[2].to_frame()["C"].tolist() == [-1, 1e-6, 1, 3]
    assert study.predictions("blend").index.equals(X.index)
    assert "Look 1 at the holdout: blend vs prior" in study.report(tmp_path / "r.html").read_text()


def test_its_scores_are_those_of_plain_fits(path):
    study, weights = fw.Study.open(path), OPTIONS["sample_weight"]
    expected = []
    for train, test in study.folds:
        model = LogisticRegression().fit(X.iloc[train], y.iloc[train], weights[train])
        proba = model.predict_proba(X.iloc[test])
        expected.append(-log_loss(y.iloc[test], proba, sample_weight=weights[test]))
    np.testing.assert_allclose(study.scores("logistic"), expected, atol=1e-3)


def test_it_remembers_its_masks_and_takes_new_work(path):
    study = fw.Study(X, y, path=path, **OPTIONS)
    misses = study.predictions("logistic").pipe(lambda p: p["no"].where(y == "yes", p["yes"]))
    mask = misses.rank(ascending=False, method="first") <= 5
    assert study.compare("blend", "prior", ignore=mask).verdict is None
    study.add("new", LogisticRegression(C=0.01)).add("prior", DummyClassifier())
    assert study.holdout.look("new", "prior").number == 3


def test_a_stored_search_and_its_blend_are_whole(tmp_path):
    study = fw.Study.open(shutil.copy(FOLDER / "version-2-search.study", tmp_path))
    search = study.searches["logistic: search"]
    assert search.to_frame()["status"].value_counts().tolist() == [10, 6]
    assert search.tried == 18
    assert sum(study.weights("tuned").values()) == pytest.approx(1)
    assert study.leaderboard().weights["tuned"] == study.weights("tuned")
    assert study.keep("again", search).scores("again") == pytest.approx(study.scores("tuned"))


def test_a_stored_threshold_and_the_findings_are_whole(tmp_path):
    study = fw.Study.open(shutil.copy(FOLDER / "version-2-threshold.study", tmp_path))
    [sweep], [finding], [look] = study.sweeps.values(), study.audit().findings, study.holdout.looks
    assert (finding.column, finding.is_allowed, look.metric) == ("id", True, sweep.metric)
    assert sweep.best["threshold"] < 0.5
    assert study.compare("tuned", scoring=sweep.metric).difference == sweep.comparison.difference

"""A pair of candidates has the same verdict wherever it is shown."""

import html

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, cross_val_score

import foldwise as fw
from tests.models import labelled, table

THRESHOLDS = [0.02, 0.3, 0.5, 0.98]


@pytest.mark.parametrize("seed", range(8))
def test_sweeps_comparisons_and_leaderboards_agree(seed):
    study = fw.Study(*table(80, seed, noise=2), repeats=2, holdout=None)
    study.add("mean", DummyRegressor()).add("ridge", Ridge(40))
    for alpha in (5, 100, 300, 1000):
        study.add(f"alpha {alpha}", Ridge(alpha))
    sweep = study.sweep("ridge", alpha=[25, 40])
    best = study.compare(sweep.representative, "ridge")
    assert sweep.comparison.interval == best.interval
    row = study.leaderboard("ridge").to_frame().loc[sweep.representative]
    assert (row["low"], row["high"]) == best.interval
    value = study.compare("ridge: alpha = 25", "ridge")
    assert ("No value is shown to be better" in str(sweep)) == (value.verdict == "undecided")
    board = study.leaderboard()
    for name in board.to_frame().index:
        rivals = (study.compare(rival, name).verdict for rival in (board.winner, "mean"))
        assert (name in board.contenders) == ("better" not in rivals)


@pytest.fixture
def thresholds(tmp_path):
    X, y = labelled(200, labels=(0, 1))
    study = fw.Study(X, y, repeats=2, path=tmp_path / "a.study")
    study.add("cut", FixedThresholdClassifier(LogisticRegression(), threshold=0.5))
    models = (FixedThresholdClassifier(LogisticRegression(), threshold=t) for t in THRESHOLDS)
    by_hand = [cross_val_score(each, X, y, cv=study.folds, scoring="f1").mean() for each in models]
    return study, by_hand, tmp_path


@pytest.mark.parametrize("scoring", ["f1", make_scorer(lambda a, b: f1_score(a, b))])
def test_a_sweep_is_shown_under_the_metric_that_it_was_asked_with(thresholds, scoring):
    study, by_hand, folder = thresholds
    asked = study.sweep("cut", threshold=THRESHOLDS, scoring=scoring)
    for each in (study, fw.Study.open(folder / "a.study")):
        np.testing.assert_allclose(each.sweeps["cut: threshold"].to_frame()["score"], by_hand)
        page = html.unescape(each.report(folder / "r.html").read_text())
        assert asked.headline in page.replace("“", '"').replace("”", '"')
        assert asked.representative in each.leaderboard().to_frame().index
    assert asked.best["threshold"] in (0.3, 0.5)


def test_values_with_tied_scores_have_no_best(thresholds):
    sweep = thresholds[0].sweep("cut", threshold=THRESHOLDS)
    assert (sweep.best, sweep.comparison) == (None, None)
    assert "has the same neg_log_loss" in str(sweep)


@pytest.mark.parametrize("ignore", [0.1, np.arange(120) < 30])
@pytest.mark.parametrize("scoring", [None, make_scorer(lambda a, b: -abs(a - b).max())])
def test_a_sweep_is_shown_under_the_mask_that_it_was_asked_with(tmp_path, ignore, scoring):
    study = fw.Study(*table(), repeats=1, path=tmp_path / "a.study").add("ridge", Ridge())
    asked = study.sweep("ridge", alpha=[1, 30, 300], ignore=ignore, scoring=scoring)
    shown = fw.Study.open(tmp_path / "a.study").sweeps["ridge: alpha"]
    assert shown.ignored == asked.ignored > 0
    pd.testing.assert_frame_equal(shown.to_frame(), asked.to_frame())


def test_a_sweep_and_a_comparison_ignore_the_same_share_of_rows():
    study = fw.Study(*table(noise=2), repeats=2).add("ridge", Ridge(100))
    sweep = study.sweep("ridge", alpha=[1, 30, 1e4], ignore=0.1)
    assert study.compare(sweep.representative, ignore=0.1).interval == sweep.comparison.interval

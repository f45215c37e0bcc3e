import html
import re

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import precision_score, recall_score
from sklearn.svm import LinearSVC

import foldwise as fw

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(200, 2))
Y = 3 * X[:, 0] + RANDOM.normal(size=200)


def new_study(y=Y, **options):
    study = fw.Study(X, y, repeats=1, n_jobs=1, **options)
    return study.add("constant", DummyRegressor()).add("ridge", Ridge())


def words_of(path):
    body = path.read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def test_a_reopened_study_reports_everything_and_is_left_as_it_was(tmp_path, monkeypatch):
    file = tmp_path / "a.study"
    study = new_study(path=file)
    sweep = study.sweep("ridge", alpha=[-1, 100, 1000])
    look = study.holdout.look("ridge")
    study.holdout.record("ridge", 0.4321)
    with pytest.raises(fw.FoldwiseError):
        study.add("broken", Ridge(alpha=-2))
    stored, settings = file.read_bytes(), dict(matplotlib.rcParams.copy())
    pyplot.close("all")
    monkeypatch.delattr(Ridge, "fit")

    words = words_of(fw.Study.open(file).report(tmp_path / "r.html"))
    in_order = [
        "Use “ridge”: it is better than “constant”",
        "For “ridge” against “constant” by R², it agrees with cross-validation",
        "0.4321",
        "Other metrics, and the time per fold",
        "broken failed",
        "Predicted against actual values",
        look.headline,
        sweep.headline,
        "1 value failed",
        "are outliers for ridge",
        study.compare("ridge").figures,
        "Every interval is adjusted",
        "Ridge()",
        f"numpy {np.__version__}",
    ]
    places = [words.index(text) for text in in_order]
    assert places == sorted(places)
    assert "the corrected t is" in words
    assert file.read_bytes() == stored
    assert not pyplot.get_fignums()
    assert dict(matplotlib.rcParams.copy()) == settings


def test_holdout_targets_change_nothing_in_the_page(tmp_path, monkeypatch):
    held = np.arange(200) < 40
    monkeypatch.setattr("foldwise.analyses.leaderboard.result.duration", lambda seconds: "")
    first = new_study(holdout=held).report(tmp_path / "a.html")
    second = new_study(np.where(held, Y + 1000, Y), holdout=held).report(tmp_path / "b.html")
    assert first.read_bytes() == second.read_bytes()
    assert "its 40 rows have not been looked at" in words_of(first)


def test_predictability_is_shown_only_once_it_is_stored(tmp_path):
    x = RANDOM.normal(size=(500, 1))
    study = fw.Study(x, RANDOM.normal(size=500), repeats=1, n_jobs=1).add("ridge", Ridge())
    assert "AUC" not in words_of(study.report(tmp_path / "r.html"))
    auc = study.outliers().predictability
    assert f"AUC {auc:.2f}" in words_of(study.report(tmp_path / "r.html"))


def test_a_look_does_not_speak_for_a_new_model_of_the_same_name(tmp_path):
    study = new_study()
    study.holdout.look("ridge")
    words = words_of(study.add("ridge", Ridge(alpha=9)).report(tmp_path / "r.html"))
    assert "“ridge” has not been compared with another candidate there" in words
    assert "no longer stands for the model" in words


def test_freed_predictions_are_named_and_no_score_at_all_is_refused(tmp_path):
    study, page = new_study(), tmp_path / "r.html"
    study.sweep("ridge", alpha=[5, 50])
    study.free("all")
    with pytest.raises(fw.FoldwiseError, match=r"No candidate can be ranked.*freed"):
        study.report(page)
    with pytest.raises(fw.FoldwiseError, match="no candidate"):
        fw.Study(X, Y).report(page)
    assert not page.exists()
    words = words_of(study.add("ridge", Ridge()).report(page))
    assert "constant, has no score, so ridge stands in" in words
    assert re.search("ridge: alpha has no curve.* were freed", words)


def test_a_classifier_without_probabilities_gets_a_report(tmp_path):
    study = fw.Study(X, Y > 0, scoring="accuracy", repeats=1, holdout=None, n_jobs=1)
    words = words_of(study.add("svm", LinearSVC()).report(tmp_path / "r.html"))
    assert "“svm” is the only candidate" in words
    assert "set no rows aside" in words


def test_bad_paths_are_refused(tmp_path):
    file = tmp_path / "a.study"
    study = new_study(path=file)
    (tmp_path / "link.html").symlink_to(file)
    for path in (file, tmp_path / "link.html"):
        with pytest.raises(fw.FoldwiseError, match="study's own file"):
            study.report(path)
    with pytest.raises(fw.FoldwiseError, match="Cannot write"):
        study.report(tmp_path / "no" / "r.html")
    assert fw.Study.open(file).names == ["constant", "ridge"]


def test_the_prose_has_no_code_and_the_folds_are_collapsed(tmp_path):
    wild = np.where(np.arange(200) == 50, 60, Y)
    study = new_study(wild, holdout=None).add("trimmed", fw.Trimmed(Ridge()))
    rare = fw.Study(X, Y > 4.5, repeats=2, n_jobs=1).add("m", LogisticRegression())
    with pytest.raises(fw.FoldwiseError):
        rare.add("broken", LogisticRegression(C=-1))
    rare.keep("kept", rare.thresholds("m", scoring="f1"))
    for each in (study, rare):
        page = each.report(tmp_path / "r.html")
        prose = words_of(page).partition("The candidates and their models")[0]
        assert not re.search(r"study\.|fw\.|scoring=|\(\)|matching option|neg_", prose)
        folds = page.read_text(encoding="utf-8").partition('<section id="folds">')[2]
        assert folds.index('<details class="card">') < folds.index("<img")


def test_the_confusion_matrix_and_the_metrics_are_those_of_the_recommended_model(tmp_path):
    target = Y > 4
    study = fw.Study(X, target, repeats=1, holdout=None, n_jobs=1).add("m", LogisticRegression())
    study.keep("kept", study.thresholds("m", scoring="recall"), values=0.1)
    flagged = study.predictions("m")[True] >= 0.1
    words = words_of(study.report(tmp_path / "r.html", scoring=["recall", "auc"]))
    assert words.index("Use “kept”") < words.index("How “kept” predicts")
    assert f"It finds {recall_score(target, flagged):.0%} of the “True” rows" in words
    assert f"calls “True”, {precision_score(target, flagged):.0%} are" in words
    assert "This model uses 0.1." in words
    assert "candidate recall AUC fit predict" in words


@pytest.mark.parametrize("n_classes", [3, 14])
def test_several_classes_get_a_confusion_matrix_and_no_threshold(tmp_path, n_classes):
    target = np.argsort(np.argsort(Y)) * n_classes // 200
    study = fw.Study(X, target, task="classification", repeats=1, n_jobs=1)
    words = words_of(study.add("m", LogisticRegression()).report(tmp_path / "r.html"))
    assert "Right and wrong classes" in words
    assert "most confident of the most likely class" in words
    assert "another threshold" not in words

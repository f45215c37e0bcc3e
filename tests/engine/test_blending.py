import subprocess
import sys

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor, VotingClassifier, VotingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import foldwise as fw
from tests.models import labelled, table

X, y = table()


@pytest.mark.parametrize("values", ["plateau", "best", "all", [3, 5], [{"n_estimators": 4}]])
def test_keep_equals_a_voting_regressor(values, fits):
    def model(size):
        return GradientBoostingRegressor(n_estimators=size, learning_rate=0.8, random_state=0)

    study = fw.Study(X, y, repeats=1, vary_seeds=False).add("m", model(2), features=["a", "b"])
    sweep = study.sweep("m", n_estimators=range(3, 7))
    fits.clear()
    study.keep("k", sweep, values)
    assert fits == []
    words = {"plateau": sweep.plateau, "best": [sweep.best], "all": range(3, 7)}
    listed = words[values] if isinstance(values, str) else values
    sizes = [each["n_estimators"] if isinstance(each, dict) else each for each in listed]
    voting, seen = VotingRegressor([(str(n), model(n)) for n in sizes]), X[["a", "b"]]
    np.testing.assert_allclose(study.scores("k"), cross_val_score(voting, seen, y, cv=study.folds))
    np.testing.assert_allclose(study.fit("k").predict(X), voting.fit(seen, y).predict(seen))


def test_classifiers_average_their_probabilities():
    X, y = labelled(labels=("a", "b", "c"))
    members = {"linear": LogisticRegression(), "bayes": GaussianNB()}
    study = fw.Study(X, y, repeats=1, scoring="accuracy")
    for name, model in members.items():
        study.add(name, model)
    study.blend("both", members.keys(), weights=[3, 1])
    voting = VotingClassifier(list(members.items()), voting="soft", weights=[3, 1])
    expected = cross_val_score(voting, X, y, cv=study.folds, scoring="neg_log_loss")
    np.testing.assert_allclose(study.scores("both", scoring="neg_log_loss"), expected)
    assert study.fit("both").predict(X).tolist() == voting.fit(X, y).predict(X).tolist()
    assert study.compare("both").tried == 3
    with pytest.raises(fw.FoldwiseError, match="predict_proba"):
        study.add("svm", LinearSVC()).blend("no", ["svm", "linear"])


def test_a_blend_of_blends_with_other_features_predicts_in_a_fresh_process(tmp_path):
    study = fw.Study(X, y, repeats=1).add("a", Ridge(), features=["a"])
    study.add("sum", Ridge(), features=lambda X: X[["c"]].assign(s=X["a"] + X["b"]))
    study.blend("both", ["a", "sum"]).blend("more", ["both", "a"]).add("a", Ridge(99))
    summed = X[["c"]].assign(s=X["a"] + X["b"])
    expected = 0.75 * Ridge().fit(X[["a"]], y).predict(X[["a"]])
    expected += 0.25 * Ridge().fit(summed, y).predict(summed)
    saved = cloudpickle.dumps((study.fit("more"), X))
    code = "import pickle, sys; m, X = pickle.load(sys.stdin.buffer); print(*m.predict(X))"
    run = subprocess.run(
        [sys.executable, "-c", code], input=saved, capture_output=True, cwd=tmp_path
    )
    np.testing.assert_allclose(np.array(run.stdout.split(), dtype=float), expected)


def test_after_a_restart_a_fit_names_the_candidates_to_add_again(tmp_path, fits):
    study = fw.Study(X, y, repeats=1, path=tmp_path / "s").add("ridge", Ridge())
    study.keep("tuned", study.sweep("ridge", alpha=[2.0, 3.0]), "all")
    expected = study.fit("tuned").predict(X)
    fits.clear()
    study = fw.Study(X, y, repeats=1, path=tmp_path / "s")
    with pytest.raises(fw.FoldwiseError, match="add 'ridge' again"):
        study.fit("tuned")
    np.testing.assert_allclose(study.add("ridge", Ridge()).fit("tuned").predict(X), expected)
    assert fits == []
    changed = fw.Study(X.assign(e=1), y, repeats=1, path=tmp_path / "s").add("ridge", Ridge())
    with pytest.raises(fw.FoldwiseError, match="other data"):
        changed.fit("tuned")
    with pytest.raises(fw.FoldwiseError, match="without its data"):
        fw.Study.open(tmp_path / "s").fit("tuned")


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, np.nan], 0.5])
def test_bad_weights(weights):
    study = fw.Study(X, y, repeats=1).add("a", Ridge(1)).add("b", Ridge(2))
    with pytest.raises(fw.FoldwiseError, match="one number for each of the 2"):
        study.blend("c", ["a", "b"], weights)


def test_weights_may_be_given_by_name():
    study = fw.Study(X, y, repeats=1).add("a", Ridge(1)).add("b", Ridge(200))
    expected = study.blend("c", ["a", "b"], [9, 1]).scores("c")
    for weights in ({"b": 1, "a": 9}, pd.Series({"b": 1, "a": 9})):
        np.testing.assert_array_equal(study.blend("d", {"a", "b"}, weights).scores("d"), expected)
    with pytest.raises(fw.FoldwiseError, match="list of names"):
        study.blend("d", {"a", "b"}, [9, 1])


def test_deeply_nested_blends_keep_their_weights(tmp_path):
    study = (
        fw.Study(X, y, cv=2, repeats=1, path=tmp_path / "s").add("0", Ridge(1)).add("1", Ridge(99))
    )
    for depth in range(2, 45):
        study.blend(str(depth), [str(depth - 1), str(depth - 2)])
    first, second = (Ridge(alpha).fit(X, y).predict(X) for alpha in (1, 99))
    np.testing.assert_allclose(study.fit("44").predict(X), (first + 2 * second) / 3)
    assert sorted(study.sources("44")) == ["0", "1"]

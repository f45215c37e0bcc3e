"""A stored result never passes for that of other data or other code."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import foldwise as fw
from tests.models import table

pytestmark = pytest.mark.filterwarnings("ignore::foldwise.FoldwiseWarning")

X, y = table()
LEAKY = X.assign(d=y + np.random.default_rng(1).normal(0, 0.1, len(y)))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored(features=X, **options):
    return fw.Study(features, y, path="a.study", repeats=2, n_jobs=1, **options)


@pytest.fixture
def corrected():
    """A study in which column d leaked the target, reopened after d was corrected."""
    study = stored(LEAKY).add("mean", DummyRegressor(), features=["a"]).add("leaky", Ridge())
    study.keep("tuned", study.sweep("leaky", alpha=[0.1, 1]), values="all")
    study.blend("mix", ["mean", "leaky"])
    return stored().add("honest", Ridge(2))


@pytest.mark.parametrize("reader", [False, True])
def test_candidates_fitted_on_changed_values_do_not_rank(corrected, reader):
    board = (fw.Study.open("a.study") if reader else corrected).leaderboard()
    assert board.to_frame().index.tolist() == ["honest", "mean"]
    assert set(board.to_dict()["outdated"]) == {"leaky", "tuned", "mix", "leaky: alpha"}
    assert "leaky is outdated" in str(board)


def test_an_outdated_candidate_is_compared_by_name_but_joins_no_blend(corrected):
    result = corrected.compare("leaky", "honest")
    assert (result.verdict, result.to_dict()["outdated"]) == ("better", ["leaky"])
    assert "the data differ" in result.headline
    with pytest.raises(fw.FoldwiseError, match="'leaky' is outdated"):
        corrected.blend("again", ["leaky", "honest"])
    with pytest.raises(fw.FoldwiseError, match="is outdated"):
        corrected.keep("again", "leaky: alpha")
    assert "Use “honest”" in corrected.report("r.html").read_text()


def test_repeating_the_calls_brings_everything_up_to_date(corrected):
    corrected.add("leaky", Ridge()).blend("mix", ["mean", "leaky"])
    corrected.keep("tuned", corrected.sweep("leaky", alpha=[0.1, 1]), values="all")
    assert (corrected.leaderboard().outdated, list(corrected.sweeps)) == ({}, ["leaky: alpha"])
    expected = cross_val_score(Ridge(), X, y, cv=corrected.folds)
    np.testing.assert_allclose(corrected.scores("leaky"), expected)


def test_another_candidate_stands_in_for_an_outdated_baseline():
    stored(LEAKY).add("leaky", Ridge())
    study = stored()
    with pytest.raises(fw.FoldwiseError, match="'leaky' is outdated"):
        study.leaderboard()
    assert study.add("honest", Ridge()).leaderboard().baseline == "honest"


@pytest.mark.parametrize("features", [X.assign(e=1.0), X[list("dcba")], X.astype({"a": "Float64"})])
def test_new_columns_another_order_or_another_type_leave_candidates_up_to_date(features):
    stored().add("ridge", Ridge())
    assert stored(features).leaderboard().winner == "ridge"


def from_argv(frame):
    return frame[[sys.argv[-1]]]


def from_a_folder(frame):
    return frame[[file.stem for file in Path("columns").glob("*.txt")]]


def from_a_memmap(frame):
    return frame.iloc[:, np.memmap("column" + ".bin", dtype=np.uint8, mode="r").tolist()]


def choose(column, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["script.py", column])
    Path("columns").mkdir(exist_ok=True)
    for file in Path("columns").iterdir():
        file.unlink()
    Path("columns", f"{column}.txt").touch()
    Path("column.bin").write_bytes(bytes(["abcd".index(column)]))


@pytest.mark.parametrize("step", [from_argv, from_a_folder, from_a_memmap])
@pytest.mark.parametrize("reopens", [True, False])
def test_user_code_that_reads_something_else_now_is_fitted_again(step, reopens, monkeypatch):
    model, study = make_pipeline(FunctionTransformer(step), Ridge()), stored()
    for column in "caca":
        choose(column, monkeypatch)
        study = stored() if reopens else study
        sweep = study.add("model", model).sweep("model", ridge__alpha=[50])
        for scores, alpha in (
            (study.scores("model").mean(), 1),
            (sweep.to_frame()["score"][0], 50),
        ):
            expected = cross_val_score(Ridge(alpha), X[[column]], y, cv=study.folds)
            assert scores == pytest.approx(expected.mean())
    assert study.leaderboard().tried == 4


def test_a_step_that_joins_on_the_index_follows_a_changed_index():
    side = pd.DataFrame({"a": X["a"].to_numpy()})
    model = make_pipeline(FunctionTransformer(lambda frame: frame.join(side)), Ridge())
    shuffled = X[["c"]].set_axis(np.random.default_rng(0).permutation(len(X)))
    scores = [
        fw.Study(each, y.to_numpy(), path="a.study", repeats=1).add("join", model).scores("join")
        for each in (shuffled, X[["c"]])
    ]
    assert scores[0].mean() < 0.1 < 0.7 < scores[1].mean()


def test_unchanged_user_code_costs_one_fit_and_a_library_model_none(fits, monkeypatch):
    choose("a", monkeypatch)
    model = make_pipeline(FunctionTransformer(from_argv), Ridge())
    stored().add("own", model).add("plain", Ridge())
    fits.clear()
    stored().add("own", model).add("plain", Ridge())
    assert len(fits) == 1


class Unrepeatable(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.ridge_ = Ridge().fit(from_argv(X), y)
        return self

    def predict(self, X):
        return self.ridge_.predict(from_argv(X)) + np.random.default_rng().normal(0, 0.05, len(X))


def test_a_model_that_is_random_whatever_its_seed_counts_once_but_is_never_stale(monkeypatch):
    def run(column):
        choose(column, monkeypatch)
        study = stored().add("mean", DummyRegressor()).add("random", Unrepeatable())
        study.blend("mix", ["mean", "random"]).holdout.look("random")
        return (
            study.leaderboard().tried,
            len(study.holdout.looks),
            study.scores("random").mean() > 0.5,
        )

    assert [run(column) for column in "ccca"] == [(3, 1, False)] * 3 + [(5, 2, True)]


def test_a_scorer_that_reads_a_file_follows_the_file():
    scorer = make_scorer(
        lambda truth, predicted: -np.abs(truth - predicted).mean() * len(from_a_folder(X).columns)
    )
    Path("columns").mkdir()
    Path("columns", "a.txt").touch()
    study = stored(scoring=scorer).add("mean", DummyRegressor()).add("ridge", Ridge())
    before = study.compare("ridge").difference
    Path("columns", "b.txt").touch()
    for each in (study, stored(scoring=scorer)):
        assert each.compare("ridge").difference == pytest.approx(2 * before)


def test_columns_in_another_order_count_once_and_share_a_look():
    for order in ("abc", "cab", "bca", "cba"):
        study = stored().add("mean", DummyRegressor()).add("ridge", Ridge(), features=list(order))
        sweep = study.sweep("ridge", alpha=[1e-2, 10, 1e4], race=True)
        study.keep("tuned", sweep, values="all").holdout.look("tuned")
        study.holdout.look("ridge")
        if order == "abc":
            tried = study.leaderboard().tried
        assert study.leaderboard().tried == tried >= 5
        assert (len(study.holdout.looks), list(study.sweeps)) == (2, ["ridge: alpha"])


def test_a_look_follows_a_file_that_changed_only_in_the_holdouts_rows():
    model = make_pipeline(
        FunctionTransformer(lambda frame: np.load("side.npy")[frame.index]), Ridge()
    )
    scores = []
    for shift in (0, 0, 1):
        study = stored()
        np.save("side.npy", X[["a"]].to_numpy() + shift * study.holdout.mask[:, np.newaxis])
        scores.append(study.add("mean", DummyRegressor()).add("m", model).holdout.look("m").score)
    held, side = study.holdout.mask, np.load("side.npy")
    assert scores[2] == pytest.approx(Ridge().fit(side[~held], y[~held]).score(side[held], y[held]))
    assert (scores[0], len(study.holdout.looks)) == (scores[1], 2)


def test_an_ablation_does_not_outdate_a_candidate_that_never_saw_the_column():
    study = stored(LEAKY).add("clean", Ridge(), features=list("abc"))
    study.add("all", Ridge(), features=list("abcd")).ablate("all", ["d"])
    study.holdout.look("all")
    assert stored().leaderboard().to_frame().index.tolist() == ["clean"]
    assert stored().holdout.look("all").comparison.outdated == ("all",)


def test_the_same_values_in_another_order_share_a_look():
    study = stored().add("ridge", Ridge())
    for values in ([0.1, 10, 100], [100, 10, 0.1]):
        study.holdout.look(study.sweep("ridge", alpha=values))
    assert len(study.holdout.looks) == 1

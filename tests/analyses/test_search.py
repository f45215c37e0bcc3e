import json
import pickle

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from matplotlib import pyplot
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import ParameterGrid, ShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC, SVR

import foldwise as fw
from foldwise.study import session_of
from tests.fitting.parallel.test_execution import dask_cluster
from tests.models import labelled, table

SPACE = {"C": stats.loguniform(0.01, 100), "gamma": stats.uniform(0.05, 0.05), "tol": [1e-3, 1e-4]}


class Slopes(RegressorMixin, BaseEstimator):
    """It ignores the target, so only a search and a blend can carry that into a prediction."""

    def __init__(self, a=0.0, b=0.0):
        self.a, self.b = a, b

    def fit(self, X, y):
        return self

    def predict(self, X):
        return self.a * X["a"] + self.b * X["b"]


def svm_study(y=None, **options):
    X, own = table()
    study = fw.Study(X, own if y is None else y, **{"repeats": 2, "n_jobs": 1} | options)
    return study.add("svm", SVR())


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    path = tmp_path_factory.mktemp("search") / "s"
    study = svm_study(path=path)
    return study, study.search("svm", SPACE), path


def test_a_grid_of_three_parameters_finds_what_a_plain_loop_finds():
    X, y = table()
    grid = {"n_neighbors": [1, 3, 5, 9, 40], "weights": ["uniform", "distance"], "p": [1, 2]}
    study = fw.Study(X, y, repeats=3, n_jobs=1).add("knn", KNeighborsRegressor())
    search, settings = study.search("knn", grid), list(ParameterGrid(grid))
    models = (KNeighborsRegressor(**setting) for setting in settings)
    expected = np.array([cross_val_score(each, X, y, cv=study.folds).mean() for each in models])
    frame = search.to_frame()
    finished = (frame["status"] == "ok").to_numpy()
    assert search.best == settings[expected.argmax()]
    assert frame["score"].to_numpy()[finished] == pytest.approx(expected[finished])
    assert frame["score"][~finished].isna().all()
    assert search.comparison.difference == pytest.approx(
        expected.max() - study.scores("knn").mean()
    )


def test_poor_trials_are_dropped_early_and_still_count_as_tried(searched):
    study, search, _ = searched
    frame = search.to_frame()
    assert frame["status"].value_counts().to_dict() == {"dropped after 2 folds": 22, "ok": 10}
    assert frame["C"][frame["status"] == "ok"].min() > frame["C"].median()
    assert search.tried == search.comparison.tried == 33
    with pytest.raises(fw.FoldwiseError, match="dropped by the search"):
        study.compare(frame.index[frame["status"] != "ok"][0])


def test_it_prints_the_best_setting_the_gain_and_what_mattered(searched):
    _, search, _ = searched
    text = str(search)
    assert f"C={search.best['C']}" in text
    assert search.comparison.figures in text
    assert search.importance["C"] > 0.7
    assert (search.importance["gamma"], search.importance["tol"]) == (0, 0)
    assert "What mattered, with the share that each explains alone: C (" in text


def test_it_reads_the_same_from_the_file_as_json_and_from_a_pickle(searched, tmp_path):
    _, search, path = searched
    stored = fw.Study.open(path)
    assert (list(stored.searches), list(stored.sweeps)) == (["svm: search"], [])
    assert stored.searches["svm: search"].to_dict() == search.to_dict()
    assert json.loads(json.dumps(search.to_dict(), allow_nan=False))["best"] == search.best
    assert str(pickle.loads(pickle.dumps(search))) == str(search)
    assert search.title in stored.report(tmp_path / "r.html").read_text()


def test_the_plot_has_a_panel_for_each_parameter_with_every_trial(searched):
    _, search, _ = searched
    panels = search.plot().figure.axes
    assert [panel.get_xlabel() for panel in panels] == ["C", "gamma", "tol"]
    drawn = {x for points in panels[0].collections for x, _ in points.get_offsets()}
    assert drawn == set(search.to_frame()["C"])
    assert len(search.plot(parameter="gamma").figure.axes) == 1
    pyplot.close("all")


def test_one_fit_serves_all_tree_counts(monkeypatch):
    made, fit = [], GradientBoostingRegressor.fit
    study = fw.Study(*table(), repeats=1, cv=2, n_jobs=1)
    study.add("booster", GradientBoostingRegressor(n_estimators=3))
    monkeypatch.setattr(
        GradientBoostingRegressor,
        "fit",
        lambda self, *a: made.append(self.n_estimators) or fit(self, *a),
    )
    space = {"n_estimators": stats.randint(1, 21), "learning_rate": stats.uniform()}
    assert len(study.search("booster", space, n_iter=3).settings) == 15
    assert len(made) == 3 * 2
    assert min(made) > 16


def test_keep_gives_a_blend_or_the_best_and_both_can_be_looked_at():
    study = svm_study()
    search = study.search("svm", SPACE, n_iter=8)
    study.keep("tuned", search).keep("top", "svm: search", values="best")
    X, y = table()
    assert study.fit("top").predict(X) == pytest.approx(SVR(**search.best).fit(X, y).predict(X))
    assert all(name.startswith(("svm: search #", "top")) for name in study.weights("tuned"))
    assert study.holdout.look("tuned").comparison.difference > 0
    assert sorted(study.leaderboard().to_frame().index) == ["svm", "top", "tuned"]
    with pytest.raises(fw.FoldwiseError, match="Choose from 'blend', 'best'"):
        study.keep("no", search, values="plateau")
    with pytest.raises(fw.FoldwiseError, match="is a search"):
        study.holdout.look("svm: search")


def test_trials_without_probabilities_are_kept_as_the_best_one():
    study = fw.Study(*labelled(), scoring="accuracy", repeats=1, n_jobs=1).add("svm", SVC())
    search = study.search("svm", n_iter=8)
    with pytest.warns(fw.FoldwiseWarning, match="needs probabilities"):
        study.keep("tuned", search)
    assert study.scores("tuned").mean() == search.to_frame()["score"].max()


def test_the_rows_that_kept_a_trial_do_not_score_it_in_the_blend():
    """A trial that is perfect on the first fold alone survives, and must not flatter that fold."""

    class Cheat(RegressorMixin, BaseEstimator):
        def __init__(self, level=0.0, answers=None):
            self.level, self.answers = level, answers

        def fit(self, X, y):
            return self

        def predict(self, X):
            rows = X[:, 0].astype(int)
            return self.answers[rows] if self.level == 0 else np.full(len(X), self.level)

    y = np.random.default_rng(0).normal(size=200)
    study = fw.Study(np.arange(200.0)[:, None], y, holdout=None, repeats=1, n_jobs=1)
    first, second = study.folds[0][1], study.folds[1][1]
    answers = y.copy()
    answers[second] = -y[second]  # Judged by the second fold alone, it is the worst of all.
    study.add("cheat", Cheat(1.0, answers))
    search = study.search("cheat", {"level": [0.0, *np.linspace(-0.5, 0.5, 20)]}, n_iter=20)
    [trial] = [each for each in search.record.trials if each.parameters["level"] == "0.0"]
    assert trial.is_finished
    assert trial.kept_because_of == [0]
    blended = study.keep("tuned", search).predictions("tuned").to_numpy()
    assert np.ptp(blended[first]) < 1e-9
    assert np.corrcoef(blended[study.folds[3][1]], y[study.folds[3][1]])[0, 1] > 0.99


def test_failed_trials_never_rank_and_the_others_finish():
    study = svm_study()
    search = study.search("svm", {"C": [-1.0, 1.0, 10.0], "epsilon": [0.1, 0.2]})
    assert list(search.failed) == ["svm: search #1", "svm: search #2"]
    assert search.best["C"] == 10
    assert search.to_frame()["score"].isna().tolist() == [True] * 2 + [False] * 4
    assert not set(study.keep("tuned", search).weights("tuned")) & set(search.failed)


def test_the_result_is_the_same_for_any_n_jobs_and_on_a_cluster(tmp_path):
    def result(**options):
        study = fw.Study(*table(), repeats=2, **options).add("booster", LGBMRegressor())
        space = {
            "n_estimators": [3, 9],
            "subsample": stats.uniform(0.5, 0.5),
            "subsample_freq": [1],
        }
        search = study.search("booster", space, n_iter=9)
        return search.to_dict(), study.keep("tuned", search).scores("tuned").tolist()

    expected = result(n_jobs=1)
    assert result(n_jobs=2) == expected
    with dask_cluster(tmp_path):
        assert result() == expected


def test_after_an_interruption_it_does_only_the_missing_work(tmp_path, interrupted_after, fits):
    def search(path):
        study = svm_study(path=path)
        fits.clear()
        return study.search("svm", SPACE, n_iter=12).to_dict()

    expected, n_fits = search(None), len(fits)
    with interrupted_after(10 + 30):
        search(tmp_path / "s")
    assert search(tmp_path / "s") == expected
    assert len(fits) == n_fits - 30
    assert (search(tmp_path / "s"), fits) == (expected, [])


@pytest.mark.parametrize(
    "options",
    [
        {"time": np.arange(120), "progress": False},
        {"groups": np.arange(120) // 4},
        {"sample_weight": np.arange(120) % 3},
        {"cv": ShuffleSplit(8, test_size=0.2, random_state=0), "holdout": None},
    ],
    ids=lambda options: next(iter(options)),
)
def test_other_folds_are_searched_and_kept(options):
    study = svm_study(**options)
    search = study.search("svm", SPACE, n_iter=10)
    assert search.best["C"] >= 1
    assert study.keep("tuned", search).compare("tuned").difference > 0


def test_its_own_metric_and_mask_choose_the_best_and_the_blend():
    y = table()[1] + 200 * (np.arange(120) % 15 == 0)
    study = svm_study(y)
    grid = {"epsilon": [0.1, 60.0], "C": [10.0]}
    assert study.search("svm", grid, scoring="neg_max_error").best["epsilon"] == 60
    masked = study.search("svm", grid, scoring="neg_max_error", ignore=0.1)
    assert masked.best["epsilon"] == 0.1
    assert study.keep("tuned", masked).weights("tuned") == {"svm: search (2) #1": 1}


def test_the_holdout_changes_nothing():
    y, held = table()[1], np.arange(120) >= 100
    results = [
        svm_study(each, holdout=held).search("svm", n_iter=8) for each in (y, y.where(~held, 99))
    ]
    assert results[0].to_dict() == results[1].to_dict()


def test_freeing_what_is_unused_keeps_a_search_whole():
    study = svm_study()
    expected = study.search("svm", SPACE, n_iter=8).to_dict()
    study.free()
    assert study.searches["svm: search"].to_dict() == expected
    study.remove("svm: search")
    assert (len(study.searches), study.leaderboard().tried) == (0, 9)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"space": [{"C": [1]}, {"gama": [1]}]}, "Unknown parameter 'gama'. Did you mean 'gamma'"),
        ({"space": {}}, "space is empty"),
        ({"space": dict.fromkeys(("C", "gamma", "tol"), range(1, 1000))}, "limit is 10,000"),
        ({"n_iter": 0}, "1 or more"),
        ({"n_iter": 10**6}, "limit of 10,000"),
        ({"scoring": "r3"}, "Unknown scoring"),
    ],
)
def test_bad_input_is_refused_before_any_fit(arguments, said, fits):
    study = svm_study()
    fits.clear()
    with pytest.raises(fw.FoldwiseError, match=said):
        study.search("svm", **arguments)
    assert (fits, len(session_of(study).store.sweeps)) == ([], 0)


def test_a_leaderboard_shows_how_candidates_of_one_class_differ(tmp_path):
    study = fw.Study(*table(), repeats=1, n_jobs=1, path=tmp_path / "s").add("svm", SVR())
    study.add("trial 0", Ridge(alpha=2.0)).add("trial 1", Ridge(alpha=30.0, fit_intercept=False))
    board = fw.Study.open(tmp_path / "s").leaderboard()
    assert board.parameters == {
        "trial 0": {"alpha": 2.0, "fit_intercept": True},
        "trial 1": {"alpha": 30.0, "fit_intercept": False},
    }
    assert "alpha=30.0, fit_intercept=False" in str(board)
    assert board.to_frame().loc["trial 0", "param_alpha"] == 2


@pytest.mark.parametrize(
    "cv", [5, ShuffleSplit(6, test_size=0.3, random_state=0)], ids=["k-fold", "random"]
)
def test_a_rows_own_target_never_moves_its_prediction_in_the_blend(cv):
    X, y = table(60)

    def blended(target):
        study = fw.Study(X, target, cv=cv, repeats=2, holdout=None, n_jobs=1).add("m", Slopes())
        search = study.search("m", {"a": stats.uniform(0, 6), "b": stats.uniform(-2, 6)}, n_iter=14)
        return study.keep("tuned", search).predictions("tuned")

    plain = blended(y)
    moved = {row: blended(y + 25 * (y.index == row)) - plain for row in plain.dropna().index[:4]}
    assert [change[row] for row, change in moved.items()] == [0] * 4
    assert any(change.abs().max() > 0.1 for change in moved.values())


def test_grids_that_differ_in_one_value_are_different_searches():
    study = fw.Study(*table(), cv=2, repeats=1, n_jobs=1).add("ridge", Ridge())
    for last in (41, 42, 43):
        study.search("ridge", {"alpha": [*range(1, 40), last]})
    assert len(study.searches) == 3


def test_a_search_whose_predictions_were_freed_cannot_be_kept():
    study = fw.Study(*table(), repeats=1, n_jobs=1).add("ridge", Ridge())
    search = study.search("ridge", {"alpha": [1.0, 3.0]})
    study.free("sweeps")
    with pytest.raises(fw.FoldwiseError, match="were freed"):
        study.keep("tuned", search)

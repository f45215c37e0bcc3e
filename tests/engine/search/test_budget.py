"""The clock here moves only when a tree is fitted: one second each time."""

import numpy as np
import pytest
from scipy import stats
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw
from foldwise.metrics import Scorer
from tests.models import table

SPACE = {"min_samples_leaf": stats.randint(1, 30), "max_features": stats.uniform(0.3, 0.7)}


@pytest.fixture
def clock(monkeypatch):
    now, fit = [0.0], DecisionTreeRegressor.fit

    def slow_fit(*arguments, **options):
        now[0] += 1
        return fit(*arguments, **options)

    monkeypatch.setattr(DecisionTreeRegressor, "fit", slow_fit)
    for module in ("search.budget", "search.timed_schedule", "runner"):
        monkeypatch.setattr(f"foldwise.engine.{module}.monotonic", lambda: now[0])
    monkeypatch.setattr("foldwise.fitting.work.perf_counter", lambda: now[0])
    return now


def new_study(clock, **options):
    study = fw.Study(*table(), n_jobs=1, **options).add("tree", DecisionTreeRegressor())
    clock[0] = 0
    return study


@pytest.mark.parametrize("seconds", [5, 12, 40, 150])
def test_fit_uses_most_of_the_budget_and_no_more(clock, seconds):
    search = fw.SearchCV(DecisionTreeRegressor(), SPACE, time_budget=seconds, n_jobs=1).fit(
        *table()
    )
    assert 0.6 * seconds <= clock[0] <= max(seconds + 2, 7)
    assert search.best_score_ > 0
    assert len(search.cv_results_["params"]) >= seconds // 6


def test_too_little_time_for_one_trial_is_an_error_that_says_how_much_is_needed(clock):
    with pytest.raises(fw.FoldwiseError, match=r"time_budget is 2\.5 s.*about 5 s"):
        new_study(clock).search("tree", SPACE, time_budget=2.5)


def test_a_grid_that_time_cuts_short_gives_the_result_so_far(clock):
    grid = {"min_samples_leaf": range(1, 41), "max_depth": range(1, 9)}
    search = new_study(clock, repeats=1).search("tree", grid, time_budget=60)
    assert clock[0] <= 60
    assert 10 < len(search.settings) < 320
    assert search.to_frame()["min_samples_leaf"].max() > 25


def test_ample_time_finishes_a_grid_and_returns_early(clock):
    search = new_study(clock, repeats=2).search("tree", {"max_depth": range(1, 9)}, time_budget=1e4)
    assert (search.to_frame()["status"] == "ok").all()
    assert clock[0] == 8 * 10


def test_a_repeated_search_keeps_its_trials_and_only_adds_missing_repeats(clock, tmp_path):
    def search():
        study = new_study(clock, repeats=4, path=tmp_path / "s")
        return study, study.search("tree", SPACE, time_budget=150)

    study, first = search()
    assert first.n_folds == 10
    assert "2 of the 4 repeats" in str(first)
    assert len(study.keep("tuned", first).scores("tuned")) == 10
    _, second = search()
    assert (second.settings, second.n_folds) == (first.settings, 20)
    study, third = search()
    assert clock[0] == 0
    assert third.to_frame().equals(second.to_frame())
    assert list(study.searches) == ["tree: search"]


def test_when_every_trial_fails_it_does_not_wait_for_the_budget(clock):
    with pytest.raises(fw.FitError, match="Every trial of the search failed"):
        new_study(clock).search("tree", {"ccp_alpha": stats.uniform(-2, 1)}, time_budget=1e6)


@pytest.mark.parametrize("seconds", [0, -1, "30", float("inf")])
def test_a_budget_must_be_a_positive_number(clock, seconds):
    with pytest.raises(fw.FoldwiseError, match="seconds above 0"):
        new_study(clock, repeats=1).search("tree", SPACE, time_budget=seconds)


def test_more_repeats_later_go_to_the_best_trials(clock, tmp_path):
    def search(repeats):
        study = new_study(clock, repeats=repeats, path=tmp_path / "s")
        grid = {"min_samples_leaf": list(range(30, 0, -1))}
        return study.search("tree", grid, time_budget=1000).to_frame()

    leaders = search(1)["score"].nlargest(2).index
    assert (search(2)["status"][leaders] == "ok").all()


def test_slow_scoring_is_planned_for_and_the_first_draw_does_not_win_by_default(clock, monkeypatch):
    scores = Scorer.scores

    def slow_scores(self, predictions):
        clock[0] += 0.2
        return scores(self, predictions)

    monkeypatch.setattr(Scorer, "scores", slow_scores)
    search = fw.SearchCV(DecisionTreeRegressor(), SPACE, time_budget=200, n_jobs=1).fit(*table())
    assert clock[0] <= 200
    assert (
        search.best_params_["min_samples_leaf"]
        < search.cv_results_["params"][0]["min_samples_leaf"]
    )


def test_one_parameter_gets_no_more_draws_than_can_help(clock):
    space = {"ccp_alpha": stats.uniform()}
    assert len(new_study(clock, repeats=1).search("tree", space, time_budget=1e6).settings) == 60


def test_finalists_that_fail_in_a_later_repeat_are_replaced(clock, monkeypatch):
    study = new_study(clock, repeats=2, holdout=None)
    fit, late = DecisionTreeRegressor.fit, table()[0].to_numpy("float32")[study.folds[7][0]]

    failing = set()

    def fail_late(self, X, y):
        """The first ten settings that come as far as that fold."""
        if np.array_equal(X, late) and len(failing | {self.min_samples_leaf}) <= 10:
            failing.add(self.min_samples_leaf)
            raise RuntimeError("too late")
        return fit(self, X, y)

    monkeypatch.setattr(DecisionTreeRegressor, "fit", fail_late)
    search = study.search("tree", {"min_samples_leaf": range(2, 16)}, time_budget=1e4)
    assert (search.n_folds, len(search.failed)) == (10, 10)
    assert search.best["min_samples_leaf"] not in failing

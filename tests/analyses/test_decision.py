"""The choice, its probability, its risk and the rows that would settle it."""

import json
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import foldwise as fw
from benchmarks.calibration.looks import Column
from foldwise.inference import Posterior
from tests.models import labelled, shifted, table

X, y = table(200)


def noisy_study(scales, seed=0, n=200, **options):
    """Candidates "0", "1", ... whose errors are independent, with these spreads."""
    X, y = table(n)
    study = fw.Study(X, y, **{"repeats": 1, "holdout": None} | options)
    random = np.random.default_rng(seed)
    for name, scale in enumerate(scales):
        study.add_predictions(str(name), shifted(study, y, random.normal(0, scale, n)))
    return study


class Slow(Ridge):
    def fit(self, X, y):
        time.sleep(0.1)
        return super().fit(X, y)


@given(st.integers(0, 1000), st.integers(2, 12))
def test_the_decision_is_coherent(seed, count):
    study = noisy_study(np.linspace(1, 1.15, count), seed)
    there, back = study.compare("1", "0"), study.compare("0", "1")
    assert there.probability == pytest.approx(1 - back.probability)
    assert (there.probability > 0.5) == (there.difference > 0)
    assert abs(there.decision.expected_gain) <= abs(there.difference) * (1 + 1e-9)
    assert (there.rows_needed is None) == (there.verdict != "undecided")
    assert there.rows_needed is None or there.rows_needed > 200
    if there.verdict != "undecided":
        assert max(there.probability, back.probability) >= 0.975 - 1e-9
    board = study.leaderboard()
    assert board.to_frame().loc["1", "probability"] == there.probability
    assert board.risk >= study.compare(board.choice, "0").risk - 1e-12
    assert len(str(there).splitlines()) <= 4
    assert str(there).startswith(f'Use "{there.choice}"')


def test_a_planned_pair_has_the_probability_of_its_p_value_and_the_risk_of_a_normal_truth():
    result = noisy_study([1, 0.95]).compare("1")
    assert max(result.probability, 1 - result.probability) == pytest.approx(1 - result.p_value / 2)
    error = result.difference / stats.t.ppf(result.probability, 199)
    truths = np.random.default_rng(0).normal(abs(result.difference), error, 400_000)
    assert result.risk == pytest.approx(np.maximum(-truths, 0).mean(), rel=0.03)


def test_the_luckiest_of_many_equals_is_not_called_likely_but_a_real_winner_is():
    stated, plain = [], []
    for seed in range(12):
        lead = noisy_study([1] * 60, seed).leaderboard().comparison
        stated.append(lead.probability)
        plain.append(lead.alone.probability)
    assert np.mean(stated) < 0.65 < 0.8 < np.mean(plain)
    board = noisy_study([1] * 59 + [0.7]).leaderboard()
    assert (board.choice, board.probability > 0.97) == ("59", True)


def test_candidates_that_all_beat_the_baseline_lend_each_other_strength():
    stated = [noisy_study([1] + [0.8] * 40, seed).leaderboard().probability for seed in range(8)]
    assert np.mean(stated) > 0.85


def test_that_many_rows_find_the_difference_about_as_often_as_promised():
    results = [noisy_study([1, 0.88], seed).compare("1") for seed in range(40)]
    figures = [
        e.rows_needed
        for e in results
        if e.rows_needed and not e.decision.rows_needed_is_lower_bound
    ]
    found = [
        noisy_study([1, 0.88], 100 + at, n).compare("1").verdict for at, n in enumerate(figures * 3)
    ]
    assert 0.45 <= np.mean(np.array(found) == "better") <= 0.85
    bound = next(each for each in results if each.decision.rows_needed_is_lower_bound)
    assert f"at least {bound.rows_needed:,} rows" in str(bound)


def test_a_difference_that_more_rows_would_remove_gets_only_a_lower_bound():
    def results(seed):
        random = np.random.default_rng(seed)
        X = random.normal(size=(120, 7))
        study = fw.Study(X, 0.25 * X[:, 0] + random.normal(size=120), repeats=4, n_jobs=1)
        study.add("all", Ridge()).add("true", Ridge(), features=[0])
        return study.compare("true")

    likely = [
        each for each in map(results, range(12)) if each.rows_needed and each.probability > 0.85
    ]
    assert len(likely) >= 3
    assert all(each.decision.rows_needed_is_lower_bound for each in likely)


def test_a_gain_within_the_margin_leaves_the_baseline_in_place():
    study = noisy_study([1, 0.8])
    gain = study.compare("1").difference
    assert study.compare("1", margin=0.9 * gain).choice == "1"
    result = study.compare("1", margin=1.1 * gain)
    assert result.choice == study.leaderboard(margin=1.1 * gain).choice == "0"
    assert "within the margin" in result.headline
    assert result.risk == pytest.approx(gain, rel=0.05)


def test_a_negligible_gain_goes_to_the_cheaper_model_and_otherwise_to_the_baseline(tmp_path):
    study = fw.Study(X, y, cv=2, repeats=1, n_jobs=1, path=tmp_path / "a.study")
    study.add("slow", Slow(1.0)).add("quick", Ridge(1.001)).add("twin", Ridge(1.0001))
    stored = fw.Study.open(tmp_path / "a.study")
    assert stored.compare("quick").choice == stored.compare("slow", "quick").choice == "quick"
    assert 'times as fast as "slow"' in stored.compare("quick").headline
    assert stored.leaderboard().choice != "slow"
    assert stored.compare("twin", "quick").choice == "quick"
    assert stored.compare("quick", "twin").choice == "twin"
    assert stored.leaderboard().to_frame().loc["slow", "fit_time"] >= 0.1


def test_times_are_those_of_a_candidate_on_its_own_where_work_was_shared():
    def slowly(X):
        time.sleep(0.03)
        return X

    model = make_pipeline(FunctionTransformer(slowly), GradientBoostingRegressor(n_estimators=4))
    study = fw.Study(X, y, cv=2, repeats=1, n_jobs=1).add("m", model)
    sweep = study.sweep("m", gradientboostingregressor__n_estimators=range(1, 41))
    board = study.keep("one", sweep, [2]).keep("all", sweep, "all").leaderboard()
    assert min(board.fit_times["one"], board.predict_times["one"]) >= 0.03
    study.keep("largest", sweep, [40])
    times = study.leaderboard().fit_times
    assert times["all"] == times["largest"] > times["one"]


def test_sweeps_searches_and_json_carry_the_decision():
    study = fw.Study(X, y, repeats=1, n_jobs=1).add("m", Ridge(300))
    results = [study.sweep("m", alpha=[1, 30, 300]), study.search("m", {"alpha": [2, 20]})]
    for result in [*results, study.leaderboard(), study.holdout.look(results[0])]:
        stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
        assert (stored["choice"], stored["risk"]) == (result.choice, result.risk)
        assert (stored["probability"] > 0.99, stored["rows_needed"]) == (True, None)
        assert study.scores(result.choice).mean() > study.scores("m").mean()
    assert study.sweep("m", random_state=[1, 2]).choice == "m"


def test_a_kept_sweep_or_search_is_one_row():
    study = fw.Study(X, y, repeats=1, n_jobs=1).add("m", Ridge(300))
    sweep, search = study.sweep("m", alpha=[0.1, 0.2, 50]), study.search("m", {"alpha": [2, 20]})
    assert len(study.leaderboard().standings) == 3
    study.keep("swept", sweep).keep("searched", search)
    assert set(study.leaderboard().to_frame().index) == {"m", "swept", "searched"}


def test_losses_are_printed_as_positive_numbers_and_stored_as_scikit_learn_has_them():
    study = noisy_study([4, 2], scoring="mae")
    result = study.compare("1")
    errors = [mean_absolute_error(y, study.predictions(name)) for name in "10"]
    assert (result.challenger_score, result.difference > 0) == (pytest.approx(-errors[0]), True)
    low, high = result.interval
    figures = f"MAE {errors[0]:.2f} vs {errors[1]:.2f} (lower is better): {-result.difference:.2f}"
    assert f"{figures} (95% CI {-high:.2f} to {-low:.2f})" in str(result)
    assert "neg_" not in str(result) + str(study.leaderboard()) + str(study)
    assert "corrected t" not in str(result)


def test_several_metrics_are_shown_and_the_first_decides():
    study = noisy_study([1, 0.5])
    board = study.leaderboard(scoring=["rmse", "r2", "mae"])
    frame = board.to_frame()
    assert board.metric == "neg_root_mean_squared_error"
    assert frame.loc["1", "r2"] == pytest.approx(study.scores("1").mean())
    assert {"RMSE", "R²", "MAE"} <= set(board.table)
    assert "Lower is better for RMSE and MAE." in str(board)
    for bad in ([], {"r2", "mae"}, ["r2", "nonsense"]):
        with pytest.raises(fw.FoldwiseError, match="scoring"):
            study.leaderboard(scoring=bad)


def test_intervals_stay_within_the_range_of_the_metric():
    X, y = labelled(24)
    study = fw.Study(X, y, scoring="accuracy", cv=2, repeats=1, n_jobs=1, holdout=0.15)
    study.add("wrong", DummyClassifier(strategy="uniform")).add("m", LogisticRegression())
    for name in ("wrong", "m"):
        look = study.holdout.look(name)
        assert 0 <= look.interval[0] < look.interval[1] <= 1
    assert -1 <= look.comparison.interval[0] < look.comparison.interval[1] == 1


@pytest.mark.parametrize("cv", [TimeSeriesSplit(4), KFold(2, shuffle=True, random_state=0), 2])
def test_more_repeats_are_advised_only_where_there_can_be_any(cv):
    result = noisy_study([1, 0.98], cv=cv).compare("1")
    assert result.verdict == "undecided"
    assert ("More repeats" in str(result)) == (cv == 2)


def test_outliers_are_pointed_to_only_if_they_list_those_rows():
    study, errors = noisy_study([]), np.random.default_rng(0).normal(size=200)
    errors[:6] = 40  # These fill the list of outliers.
    study.add_predictions("a", shifted(study, y, errors))
    for name, size in (("listed", 60), ("unlisted", 20)):
        study.add_predictions(name, shifted(study, y, np.where(np.arange(200) == 57, size, errors)))
    assert "see study.outliers('listed')" in str(study.compare("listed"))
    assert 57 in study.outliers("listed").to_frame().index
    assert study.compare("unlisted").dominant_rows.labels == (57,)
    assert "outliers" not in str(study.compare("unlisted"))


def test_trimming_is_not_advised_where_the_outliers_are_the_rare_class():
    rare = np.random.default_rng(0).random(200) < 0.1
    for target, is_advised in ((rare, False), (y > y.median(), True)):
        study = fw.Study(X, target, repeats=1, n_jobs=1).add("m", LogisticRegression())
        assert ("Trimmed" in str(study.outliers())) == is_advised


def held_study(seed, spread):
    random = np.random.default_rng(seed)
    y = random.normal(size=300)
    X = y[:, np.newaxis] + [1, spread] * random.normal(size=(300, 2))
    study = fw.Study(X, y, scoring="mse", cv=2, repeats=1, n_jobs=1)
    return study.add("old", Column(), features=[0]).add("new", Column(), features=[1])


def test_a_look_combines_its_evidence_with_cross_validations():
    study = held_study(0, 0.9)
    folds, look = study.compare("new"), study.holdout.look("new")
    held = look.comparison
    errors = [e.difference / stats.norm.ppf(e.probability) for e in (folds, held)]
    mean = np.average([folds.difference, held.difference], weights=np.power(errors, -2))
    expected = stats.norm.cdf(mean * np.sum(np.power(errors, -2)) ** 0.5)
    assert look.probability == pytest.approx(expected, abs=0.01)
    assert held.level == 0.95
    assert str(look).startswith(f"The holdout {look.agreement}. Use")
    assert len(str(look).splitlines()) == 4


def test_a_look_by_another_metric_is_another_look():
    study = held_study(0, 0.5)
    first, second = study.holdout.look("new"), study.holdout.look("new", scoring="mae")
    assert (first.number, second.number, second.metric) == (1, 2, "neg_mean_absolute_error")
    assert second.validation_score == pytest.approx(study.scores("new", scoring="mae").mean())
    assert study.holdout.look("new", scoring="neg_mean_absolute_error").number == 2
    with pytest.raises(fw.FoldwiseError, match="does not suit"):
        study.holdout.look("new", scoring="auc")
    assert len(study.holdout.looks) == 2


def test_evidence_without_an_interval_adds_nothing():
    known, unknown = Posterior(1.0, 2.0), Posterior(-5.0, np.inf)
    assert known.together_with(unknown) == unknown.together_with(known) == known
    assert (unknown.probability, Posterior(0.0, 0.0).risk(True)) == (0.5, 0)


def test_an_outdated_candidate_is_never_the_choice(tmp_path):
    leaky = X.assign(a=y + 0.2 * X["b"])
    fw.Study(leaky, y, path=tmp_path / "s", repeats=1, allow="a").add("leaky", Ridge())
    with pytest.warns(fw.FoldwiseWarning, match="outdated"):
        study = fw.Study(X, y, path=tmp_path / "s", repeats=1).add("sound", Ridge())
    result = study.compare("leaky", "sound")
    assert (result.choice, study.leaderboard().choice) == (None, "sound")
    assert "the data differ" in result.headline

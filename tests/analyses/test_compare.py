import json
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import t, ttest_rel
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from tests.models import shifted, table

X, y = table(200)


def noisy_study(scales, seed=0, **options):
    """Candidates "0", "1", ... whose errors are independent, with these spreads."""
    study, random = fw.Study(X, y, repeats=2, holdout=None, **options), np.random.default_rng(seed)
    for name, scale in enumerate(scales):
        study.add_predictions(str(name), shifted(study, y, random.normal(0, scale, 200)))
    return study


@given(st.integers(0, 1000), st.sampled_from([None, 0.05]), st.sampled_from(["0", "1"]))
def test_swapping_the_candidates_mirrors_the_result(seed, ignore, other):
    study = noisy_study([1, 1.1, 1.3], seed)
    there, back = (study.compare(*pair, ignore=ignore) for pair in (("2", other), (other, "2")))
    assert back.interval == pytest.approx((-there.interval[1], -there.interval[0]))
    assert back.p_value == pytest.approx(there.p_value)
    assert back.verdict == {"better": "worse", "worse": "better"}.get(there.verdict, there.verdict)


@given(
    st.integers(0, 99),
    st.sampled_from([1e-12, 1e12]),
    st.sampled_from(["r2", "neg_mean_squared_error"]),
)
def test_rescaling_the_target_keeps_the_verdict(seed, factor, scoring):
    X, y = table(60, seed)
    plain, scaled = (
        fw.compare(Ridge(8), Ridge(), X, target, scoring=scoring, repeats=1)
        for target in (y, y * factor)
    )
    assert scaled.verdict == plain.verdict
    assert scaled.p_value == pytest.approx(plain.p_value, rel=1e-6)
    assert len(scaled.figures) < 140


@pytest.mark.parametrize(
    "twin", [LinearRegression(n_jobs=1), make_pipeline(StandardScaler(), LinearRegression())]
)
def test_models_that_predict_the_same_are_equivalent(twin):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = fw.compare(twin, LinearRegression(), X, y, repeats=2)
    assert (result.verdict, result.p_value, result.not_worse) == ("equivalent", 1, True)
    assert (result.paired_t.pvalue, result.corrected_t.pvalue) == (1, 1)
    assert "scores exactly the same" in str(result)


def test_the_reference_tests_are_scipys():
    study = noisy_study([1, 1.1])
    result, expected = study.compare("1"), ttest_rel(study.scores("1"), study.scores("0"))
    assert result.paired_t.statistic == pytest.approx(expected.statistic)
    assert result.paired_t.pvalue == pytest.approx(expected.pvalue)
    assert result.corrected_t.statistic == pytest.approx(expected.statistic / np.sqrt(1 + 10 / 4))


def test_more_candidates_widen_the_interval_and_twins_count_once():
    few, many = noisy_study([1, 1, 1]), noisy_study([1] * 30)
    assert many.compare("1").alone.interval == few.compare("1").alone.interval
    assert many.compare("1").detectable > few.compare("1").detectable
    against_baseline, between_others = many.compare("1"), many.compare("1", "2")
    assert (between_others.detectable / between_others.alone.detectable) > (
        against_baseline.detectable / against_baseline.alone.detectable
    )
    before = few.compare("1")
    few.blend("twin", ["1"]).add_predictions("copy", shifted(few, few.predictions("2"), 0))
    assert few.compare("1") == before


def test_a_win_that_holds_only_alone_says_so():
    study = noisy_study([1] * 60, seed=3)
    study.baseline = min(study.names, key=lambda name: study.scores(name).mean())
    frame = study.leaderboard().to_frame()
    lucky = study.compare(frame.query("verdict == 'undecided' and alone == 'better'").index[0])
    assert "60 candidates). Verdict: undecided.\n  It is better before the adjustment" in str(lucky)
    assert lucky.to_dict()["alone"]["verdict"] == "better"


@pytest.mark.parametrize(
    ("scale", "margin", "verdict", "not_worse"),
    [
        (1, None, "undecided", False),
        (1, 0.2, "equivalent", True),
        (1, 1e-4, "undecided", False),
        (2, 0.01, "worse", False),
        (0.2, 0.01, "better", True),
    ],
)
def test_margins(scale, margin, verdict, not_worse):
    result = noisy_study([1, scale]).compare("1", margin=margin)
    assert (result.verdict, result.not_worse) == (verdict, not_worse)
    assert ("You have 200" in str(result)) == (verdict == "undecided")


def test_the_few_rows_behind_a_difference_are_named_by_the_users_index():
    index = [f"row {i}" for i in range(200)]
    study = fw.Study(X.set_axis(index), y.set_axis(index), repeats=2, holdout=np.arange(200) < 9)
    errors = np.random.default_rng(0).normal(size=200)
    study.add_predictions("a", shifted(study, y, errors))
    study.add_predictions("b", shifted(study, y, np.where(np.arange(200) == 57, 30, errors)))
    assert study.compare("b").dominant_rows.labels == ("row 57",)
    assert "1 of 191 rows makes up" in str(study.compare("b"))


def test_the_leaderboard_agrees_with_compare():
    study = noisy_study([1, 0.5, 0.51, 2])
    board = study.leaderboard()
    frame = board.to_frame()
    assert frame["score"].is_monotonic_decreasing
    assert sorted(board.contenders) == ["1", "2"]
    assert frame["score"].iloc[1] - 0.01 < board.expected_score <= frame["score"].iloc[0]
    for name in study.names:
        assert tuple(frame.loc[name, ["low", "high"]]) == study.compare(name).interval
    assert study.leaderboard("3").to_frame().loc["1", "low"] == study.compare("1", "3").interval[0]


def test_results_are_frozen_strict_json_and_keep_names_as_text():
    study = fw.Study(X, y, cv=[(range(100), range(100, 200))])
    study.add("<b>$x$", DummyRegressor()).add("m", Ridge())
    results = [study.compare("m"), study.leaderboard(), study.outliers(), study.holdout.look("m")]
    for result in [*results, study.sweep("<b>$x$", strategy=["mean", "median"])]:
        json.dumps(result.to_dict(), allow_nan=False)
        assert "<b>$x$" in str(result)
        assert "&lt;b&gt;$x$" in result._repr_html_()
        assert "<b>" not in result._repr_html_()
        with pytest.raises(AttributeError):
            result.metric = "other"


def test_classifiers_that_never_disagree_here_are_not_thereby_equivalent():
    target = np.arange(200) % 20 == 0
    study = fw.Study(X, target, scoring="f1", repeats=2, holdout=None)
    for name, chance in {"a": 0.05, "b": 0.3, "same": 0.05}.items():
        study.add_predictions(name, [np.full(len(test), chance) for _, test in study.folds])
    result = study.compare("b")
    assert (result.verdict, result.p_value) == ("undecided", 1)
    assert result.interval[1] == pytest.approx(t.ppf(0.975, 9) / 10)
    assert study.compare("same").verdict == "equivalent"

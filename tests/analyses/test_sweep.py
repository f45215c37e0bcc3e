import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw
from tests.models import Offset, table

X, y = table()


def sweep_over(offsets, repeats=1, **options):
    study = fw.Study(X, y, repeats=repeats, n_jobs=1).add("m", Offset(offsets=offsets))
    return study, study.sweep("m", step=range(len(offsets)), **options)


def test_a_nested_parameter_equals_grid_search():
    model, grid = make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": [100, 0.01, 1, 10]}
    study = fw.Study(X, y, repeats=2).add("m", model)
    sweep = study.sweep("m", **grid)
    frame, search = sweep.to_frame(), GridSearchCV(model, grid, cv=study.folds).fit(X, y)
    np.testing.assert_allclose(frame["score"], search.cv_results_["mean_test_score"])
    np.testing.assert_allclose(
        frame["difference"], frame["score"] - study.scores("m").mean(), atol=1e-12
    )
    first = study.scores("m: ridge__alpha = 100")
    assert frame["paired_t"][0] == pytest.approx(ttest_rel(first, study.scores("m")).statistic)
    assert frame["ridge__alpha"].tolist() == grid["ridge__alpha"]
    assert sweep.best == search.best_params_
    assert sweep.grid.axes[0].is_logarithmic


def test_two_parameters_equal_grid_search():
    model = DecisionTreeRegressor(random_state=0)
    grid = {"max_depth": [1, 3, None], "min_samples_leaf": [1, 4, 30]}
    study = fw.Study(X, y, repeats=1, vary_seeds=False).add("m", model)
    frame = study.sweep("m", **grid).to_frame()
    search = GridSearchCV(model, grid, cv=study.folds).fit(X, y).cv_results_
    np.testing.assert_allclose(frame["score"], search["mean_test_score"])
    assert frame[list(grid)].to_dict("records") == search["params"]


def test_a_lone_spike_does_not_win():
    _, sweep = sweep_over([3, 2.8, 0, 2.4, 2, 1.5, 1.1, 1, 1.2, 1.6, 2])
    assert sweep.best == {"step": 7}
    assert "step=2, is a spike" in str(sweep)
    assert "edge" not in str(sweep)
    assert "noise" not in str(sweep)


def test_a_best_value_at_the_edge_is_pointed_out():
    _, sweep = sweep_over([4, 3, 2, 1])
    assert sweep.best == {"step": 3}
    assert "edge of the range" in str(sweep)


def test_a_curve_of_noise_is_pointed_out():
    _, sweep = sweep_over([0.01, -0.02, 0.015, 0, -0.01])
    assert "No value is shown to be better" in str(sweep)


def test_a_parameter_that_changes_nothing_has_no_best():
    study, _ = sweep_over([2, 1, 1.5])
    sweep = study.sweep("m", unused=range(4))
    assert (sweep.best, sweep.plateau) == (None, [])
    assert "unused changes nothing" in str(sweep)
    assert study.sweep("m", unused=range(2), step=range(3)).best == {"step": 1}
    assert sweep.tried == 3


def test_seeds_have_no_best_and_luck_does_not_stand_for_them():
    study = fw.Study(X, y, repeats=1).add("m", DecisionTreeRegressor(max_features=1))
    sweep = study.sweep("m", random_state=range(1, 6))
    assert sweep.best is None
    row = study.leaderboard().to_frame().drop("m")
    assert row["score"].item() == sweep.to_frame()["score"].median()
    with pytest.raises(fw.FoldwiseError, match="values='all'"):
        study.keep("k", sweep)
    assert study.keep("k", sweep, "all").scores("k").mean() > sweep.to_frame()["score"].mean()


def test_failed_values_are_listed_and_the_others_finish():
    study, sweep = sweep_over([2, None, 1, np.nan, 3])
    frame = sweep.to_frame()
    assert frame["score"].isna().tolist() == [False, True, False, True, False]
    assert frame["status"][1] == "failed on fold 0: RuntimeError: no such step"
    assert (sweep.best, sweep.plateau, sweep.tried) == ({"step": 2}, [{"step": 2}], 3)
    json.dumps(sweep.to_dict(), allow_nan=False)
    with pytest.raises(fw.FoldwiseError, match="cannot be kept"):
        study.keep("k", sweep, [1, 2])
    with pytest.raises(fw.FitError, match="Every value"):
        study.sweep("m", step=[1, 3])
    assert list(study.sweeps) == ["m: step"]


def test_another_metric_or_mask_takes_no_fit(fits):
    study, sweep = sweep_over([2, None, 1, 3])
    fits.clear()
    other = study.sweep("m", step=range(4), scoring="neg_mean_absolute_error", ignore=0.1)
    assert fits == []
    assert (other.metric, other.ignored, other.name) == ("neg_mean_absolute_error", 10, sweep.name)
    assert other.to_frame()["verdict_all_rows"][2] == "better"


def test_a_race_stops_the_hopeless_which_count_as_tried_and_take_no_other_part(fits):
    offsets = [0.02, 9, 0, -0.02, 8, 7]
    study, raced = sweep_over(offsets, repeats=4, race=True)
    assert len(fits) <= 3 * 20 + 3 * 5
    stopped = raced.to_frame()["status"].str.startswith("stopped after repeat")
    assert stopped[[1, 4, 5]].all()
    assert raced.to_frame()["score"][stopped].isna().all()
    assert raced.tried == 6
    assert raced.to_frame()["score"].max() == sweep_over(offsets, 4)[1].to_frame()["score"].max()
    assert study.keep("k", raced, "all").scores("k").mean() > 0.8
    fits.clear()
    study.sweep("m", step=range(6), race=True, scoring="neg_mean_absolute_error")
    assert fits == []
    assert study.sweep("m", step=range(6)).to_frame()["score"].notna().all()


def test_a_sweep_stays_with_what_was_fitted_when_its_name_moves_on():
    study, sweep = sweep_over([2, 1, 1.5])
    study.add("m", Ridge())
    pd.testing.assert_series_equal(
        study.sweeps["m: step"].to_frame()["difference"], sweep.to_frame()["difference"]
    )
    final = study.keep("k", sweep, "best").fit("k")
    assert (final.predict(X) - y).mean() == pytest.approx(1)


def test_ablation_equals_adding_without_the_columns():
    study = fw.Study(X, y, repeats=1)
    study.add("m", Ridge(), features=lambda X: X.assign(e=X["c"] ** 2))
    frame = study.ablate("m", {"signal": ["a", "b"], "made": "e"}).to_frame().set_index("without")
    plain = study.add("plain", Ridge()).scores("plain").mean()
    assert frame.loc["made", "score"] == pytest.approx(plain)
    assert frame.loc["signal", "verdict"] == "worse"


def test_ablation_of_positions_is_not_a_curve():
    study = fw.Study(X.to_numpy()[:, [0, 2, 1]], y, repeats=1).add("m", Ridge())
    sweep = study.ablate("m", range(3))
    assert sweep.best == {"without": 1}
    assert study.keep("k", sweep).fit("k").predict(np.ones((2, 3))).shape == (2,)


SCALE = {"by": 1.0}


class Scaled(Offset):
    def predict(self, X):
        return super().predict(X) * SCALE["by"]


def test_code_that_changed_since_add_never_passes_for_the_old(monkeypatch):
    study = fw.Study(X, y, repeats=1, n_jobs=1).add("m", Scaled(offsets=[0, 1]))
    before = study.scores("m").mean()
    monkeypatch.setitem(SCALE, "by", 2.0)
    for call in (study.fit, study.holdout.look):
        with pytest.raises(fw.FoldwiseError, match="have changed"):
            call("m")
    with pytest.warns(fw.FoldwiseWarning, match="fitted again"):
        sweep = study.sweep("m", step=[0, 1])
    assert sweep.baseline_score == sweep.to_frame()["score"][0] < before - 0.5


def test_a_race_under_another_metric_names_no_best_if_it_stopped_a_contender(fits):
    study = fw.Study(X, np.exp(y / 2), repeats=4, scoring="neg_mean_squared_error")
    study.add("m", DummyRegressor(strategy="quantile", quantile=0.1))
    values = {"quantile": [0.5, 0.8, 0.99], "race": True}
    assert study.sweep("m", **values).best == {"quantile": 0.8}
    fits.clear()
    other = study.sweep("m", **values, scoring="neg_mean_absolute_error")
    assert (other.best, fits) == (None, [])
    assert "race=False" in str(other)


class FailsLate(Offset):
    """Step 0 fails on the fold that tests `unused`."""

    def predict(self, X):
        if self.step == 0 and X.index.tolist() == self.unused:
            raise RuntimeError("late")
        return super().predict(X)


def test_values_stopped_by_a_leader_that_fails_late_race_again():
    study = fw.Study(X, y, repeats=3, n_jobs=1)
    study.add("m", FailsLate(3, [0, 5, 9, 20], unused=study.folds[-1][1].tolist()))
    sweep = study.sweep("m", step=range(3), race=True)
    assert (sweep.best, list(sweep.failed)) == ({"step": 1}, ["m: step = 0"])


def test_seeds_are_not_raced():
    study = fw.Study(X, y, repeats=3).add("m", DecisionTreeRegressor(max_features=1, max_depth=1))
    assert study.sweep("m", random_state=range(8), race=True).to_frame()["score"].notna().all()


def test_the_same_call_tries_a_failed_value_again(fits):
    study, _ = sweep_over([2, None, 1])
    fits.clear()
    study.sweep("m", step=range(3))
    base, *others = fits  # The first fit checks that the base's own code gives the same as before.
    assert len({key for key, _ in others} - {base[0]}) == len({key for key, _ in others}) == 1


def test_values_are_told_apart_by_type_and_found_despite_rounding():
    study = fw.Study(X, y, repeats=1).add("m", DecisionTreeRegressor(max_depth=2, random_state=0))
    sweep = study.sweep("m", max_features=[1, 0.1 + 0.2, 1.0])
    scores = sweep.to_frame()["score"]
    assert "max_features=1.0" in sweep.headline
    for place, value in enumerate([1, 0.3, 1.0]):
        assert study.keep("k", sweep.name, [value]).scores("k").mean() == scores[place]
    with pytest.raises(fw.FoldwiseError, match="limit"):
        study.keep("k", sweep, range(10**9))


def test_ablation_means_the_same_columns_as_features():
    study = fw.Study(X.to_numpy(), y, repeats=1).add("m", Ridge(), features=[3, 0, 1])
    sweep = study.ablate("m", [0, 3])
    assert sweep.to_frame()["verdict"].tolist()[0] == "worse"
    assert sweep.headline == "m needs 0"


def test_results_can_be_pickled():
    study, sweep = sweep_over([2, 1, 1.5])
    for result in (
        sweep,
        study.outliers(fraction=0.1),
        study.leaderboard(),
        study.holdout.look(sweep),
    ):
        assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_a_dict_takes_parameters_that_share_a_name_with_an_argument():
    model = GridSearchCV(Ridge(), {"alpha": [0.1, 30]}, cv=2)
    grid = {"scoring": ["r2", "neg_max_error"], "cv": [2, 3]}
    study = fw.Study(X, y, repeats=1).add("m", model)
    sweep = study.sweep("m", {"scoring": grid["scoring"]}, cv=grid["cv"], scoring="neg_max_error")
    for row in sweep.to_frame().itertuples():
        model.set_params(scoring=row.scoring, cv=row.cv)
        expected = cross_val_score(model, X, y, cv=study.folds, scoring="neg_max_error")
        assert row.score == pytest.approx(expected.mean())
    with pytest.raises(fw.FoldwiseError, match="'cv' is given twice"):
        study.sweep("m", {"cv": [2]}, cv=[3])


def test_a_column_whose_name_is_a_tuple_is_ablated():
    frame = X.set_axis(pd.MultiIndex.from_product([["x", "z"], [0, 1]]), axis=1)
    study = fw.Study(frame, y, repeats=1).add("m", Ridge())
    for columns in ([("x", 0)], {"first": ("x", 0)}):
        expected = cross_val_score(Ridge(), X.iloc[:, 1:], y, cv=study.folds).mean()
        assert study.ablate("m", columns).to_frame()["score"][0] == pytest.approx(expected)

"""Each kind of leak is found and named, and its remedy works. Sound tables have no finding."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder

import foldwise as fw
from tests.models import labelled, table

pytestmark = pytest.mark.filterwarnings("ignore::foldwise.FoldwiseWarning")

N = 300
X, y = table(N, noise=2.0)
RANDOM = np.random.default_rng(1)
NOISE, WALK = RANDOM.normal(size=N), RANDOM.normal(size=N).cumsum()
DATES = pd.date_range("2020-01-01", periods=N)
OWNER = np.arange(N) // 3


def found(X, y, **options):
    study = fw.Study(X, y, repeats=1, **options)
    return [(each.kind, each.column) for each in study.audit().findings]


@pytest.mark.parametrize("copy", [y, 3 - 2 * y, np.exp(y), y.round(3)])
def test_a_copy_of_the_target_is_refused_for_any_model_that_sees_it(copy):
    study = fw.Study(X.assign(leak=copy), y, repeats=1, allow=["leak"])
    with pytest.raises(fw.FoldwiseError, match="'leak' is a copy of the target"):
        study.add("all", Ridge())
    without = make_pipeline(make_column_transformer(("passthrough", ["a"])), Ridge())
    study.add("listed", Ridge(), features=["a"]).add("dropped", without)
    np.testing.assert_allclose(study.scores("listed"), study.scores("dropped"))


def test_renamed_classes_are_a_copy():
    X, labels = labelled(N, ["low", "middle", "high"])
    codes = labels.map({"low": 5, "middle": 1, "high": 3})
    with pytest.raises(fw.FoldwiseError, match="'code' is a copy"):
        fw.Study(X.assign(code=codes), labels).add("m", LogisticRegression())


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_columns_without_names_go_by_their_position(container):
    assert found(container(X.assign(e=y).to_numpy()), y) == [("copy", 4)]


def test_near_copies():
    assert found(X.assign(e=y + 0.6 * NOISE), y) == [("near copy", "e")]
    assert found(X.assign(e=100 * y + 10 * NOISE), y) == [("near copy", "e")]
    assert found(X.assign(e=y + 2 * NOISE), y) == []
    assert found((y + 0.1 * NOISE).to_frame("only"), y) == []
    is_high = y > 0
    assert found(X.assign(e=is_high ^ (NOISE > 2)), is_high) == [("near copy", "e")]


def test_a_mean_of_the_target_is_found_in_the_columns_that_a_function_makes():
    town = pd.Series(RANDOM.integers(60, size=N))
    means = pd.Series(NOISE).groupby(town).transform("mean")
    assert found(X.assign(e=means), NOISE) == [("target mean", "e")]
    study = fw.Study(X, NOISE, repeats=1)
    with pytest.warns(fw.FoldwiseWarning, match="'e' matches the mean target"):
        study.add("m", Ridge(), features=lambda rows: rows.assign(e=means[rows.index]))


def test_a_row_id_counts_only_if_it_predicts():
    assert found(X.assign(id=np.arange(N)), y) == []
    ranked = X.assign(id=(y + NOISE).rank().astype(int))
    for options in ({}, {"time": DATES}, {"groups": OWNER}):
        assert found(ranked, y, **options) == [("row id", "id")]
    counted = X.assign(id=np.arange(N))
    assert found(counted, WALK, time=DATES) == found(counted, NOISE[OWNER], groups=OWNER) == []


@pytest.mark.parametrize("name", ["patient_id", "ref"])
def test_an_entity_names_groups_and_they_remove_the_leak(name):
    shared = NOISE[OWNER] + 0.1 * NOISE[::-1]
    rows = X.assign(**{name: RANDOM.permutation(N)[OWNER]})
    study = fw.Study(rows, shared, repeats=1)
    [finding] = study.audit().findings
    assert (finding.kind, finding.column) == ("entity", name)
    assert f"groups=X[{name!r}]" in finding.remedy
    grouped = fw.Study(rows, shared, repeats=1, groups=rows[name])
    assert grouped.audit().findings == []
    for each in (study, grouped):
        each.add("near", KNeighborsRegressor(1), features=[name])
    assert study.scores("near").mean() > 0.4 > 0 > grouped.scores("near").mean()


@pytest.mark.parametrize(("name", "size"), [("town", 60), ("product_id", 100), ("colour", 8)])
def test_an_ordinary_category_is_no_entity(name, size):
    codes = RANDOM.integers(size, size=N)
    assert found(X.assign(**{name: codes.astype(str)}), y + 4 * NOISE[codes]) == []


@pytest.mark.parametrize("dates", [DATES, DATES.strftime("%Y-%m-%d"), DATES.strftime("%m/%d/%y")])
def test_dependence_along_a_date(dates):
    assert found(X.assign(when=dates), WALK) == [("time", "when")]
    assert found(X.assign(when=dates), y) == []
    assert found(X.assign(when=dates), WALK, time=DATES) == []


def test_dates_in_the_index_count_too():
    [finding] = fw.Study(X.set_axis(DATES), WALK).audit().findings
    assert "time=X.index" in finding.remedy


def test_the_last_value_of_a_series_is_a_fair_feature():
    slow = WALK.cumsum()
    assert found(X.assign(lag=np.append(0, slow[:-1])), slow, time=DATES) == []


def test_duplicates_are_judged_on_the_columns_that_a_model_sees():
    twice, target = pd.concat([X, X], ignore_index=True), np.tile(NOISE, 2)
    assert found(twice.assign(id=np.arange(2 * N)), target) == [("duplicates", None)]
    study = fw.Study(twice.assign(stamp=RANDOM.normal(size=2 * N)), target, repeats=1)
    with pytest.warns(fw.FoldwiseWarning, match="rows are duplicates"):
        study.add("forest", RandomForestRegressor(5), features=list(X))
    assert found(twice, target, groups=pd.util.hash_pandas_object(twice, index=False)) == []


def test_rows_that_repeat_because_the_columns_have_few_values_are_no_duplicates():
    assert found(X > 0, y > 0) == []


def test_the_holdouts_targets_are_never_read():
    is_held = np.arange(N) >= 100
    leaky = X.assign(e=np.where(is_held, y, NOISE))
    for target in (y, y.where(~is_held, 0.0)):
        assert found(leaky, target, holdout=is_held) == []


def test_python_warns_once_and_the_findings_are_stored(tmp_path):
    leaky, path = X.assign(e=y + 0.1 * NOISE), tmp_path / "a.study"
    with pytest.warns(fw.FoldwiseWarning, match=r"allow=\['e'\]") as caught:
        study = fw.Study(leaky, y, repeats=1, path=path)
    with warnings.catch_warnings(action="error"):
        study.add("all", Ridge()).add("some", Ridge(), features=["a", "e"])
    assert len(caught) == 1
    study.add("a", Ridge(), features=["a"]).add("b", Ridge(), features=["b"])
    reader = fw.Study.open(path)
    assert reader.audit().to_dict()["findings"][0]["column"] == "e"
    assert next(iter(reader.leaderboard().to_dict())) == "findings"
    assert "may mislead" in str(reader.compare("all", "a"))
    assert "may mislead" not in str(reader.compare("b", "a"))
    page = reader.report(tmp_path / "r.html").read_text()
    assert page.index("alone explains") < page.index("<h1")
    with warnings.catch_warnings(action="error"):
        [finding] = fw.Study(leaky, y, repeats=1, path=path, allow=["e"]).audit().findings
    assert finding.is_allowed


FRAME = X.assign(price=y, town=OWNER % 20)
FITTED = TargetEncoder(target_type="continuous").fit(FRAME[["town"]], y)


def from_the_frame(rows):
    return rows.assign(e=FRAME.groupby("town")["price"].transform("mean")[rows.index])


def from_an_encoder(rows):
    return FITTED.transform(rows[["town"]])


@pytest.mark.parametrize(
    ("function", "cause"), [(from_the_frame, "holds the target"), (from_an_encoder, "already fit")]
)
def test_code_that_can_read_the_target_is_refused(function, cause):
    study = fw.Study(FRAME.drop(columns="price"), y, repeats=1)
    with pytest.raises(fw.FoldwiseError, match=cause):
        study.add("m", Ridge(), features=function)
    with pytest.raises(fw.FoldwiseError, match=cause):
        study.add("m", make_pipeline(FunctionTransformer(function), Ridge()))


def test_a_fitted_encoder_is_refused_only_where_it_stays_fitted():
    study = fw.Study(FRAME[["town"]], y, repeats=1)
    with pytest.raises(fw.FoldwiseError, match="already fitted"):
        study.add("frozen", make_pipeline(FrozenEstimator(FITTED), Ridge()))
    assert study.add("refitted", make_pipeline(FITTED, Ridge())).scores("refitted").mean() < 0.05


@pytest.mark.parametrize("name", ["patient_age", "age_group", "household_size"])
def test_an_attribute_of_an_entity_is_no_entity(name):
    age = RANDOM.integers(20, 50, N)
    assert found(X.assign(**{name: age}), y + age / 2) == []


def test_a_copy_is_refused_as_objects_and_under_a_strong_penalty():
    study = fw.Study(X.assign(e=y.astype(object)), y, repeats=1)
    for model in (Ridge(), Lasso(1000), make_pipeline(StandardScaler(), Lasso(1000))):
        with pytest.raises(fw.FoldwiseError, match="'e' is a copy"):
            study.add("m", model)


def test_code_that_reads_the_target_in_another_form():
    grouped, means = FRAME.groupby("town"), pd.Series(NOISE).groupby(OWNER % 60).mean()
    study = fw.Study(FRAME.drop(columns="price"), 2 * y + 1, repeats=1)
    with pytest.raises(fw.FoldwiseError, match="holds the target"):
        study.add("m", Ridge(), features=lambda rows: rows + len(grouped))
    step = FunctionTransformer(lambda rows: rows.assign(e=rows["town"].map(means)))
    study = fw.Study(X.assign(town=OWNER % 60), NOISE, repeats=1)
    with pytest.warns(fw.FoldwiseWarning, match="'e' matches the mean target"):
        study.add("m", make_pipeline(step, Ridge()))


def test_columns_that_cannot_be_compared_are_passed_over():
    nested = pl.DataFrame({"a": X["a"].to_numpy(), "vector": X.to_numpy()})
    nested = nested.with_columns(pair=pl.struct("a"))
    assert found(nested, y) == found(X.to_records(), y) == found(X.assign(e=[[1]] * N), y) == []


def test_with_a_rare_class_a_whole_number_measurement_is_no_entity_but_an_id_is():
    false_alarms = hits = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        level = random.normal(size=N)
        readings = np.round(150 * (level[:, np.newaxis] + 0.4 * random.normal(size=(N, 5))))
        is_high = level > np.quantile(level, 0.93)
        false_alarms += bool(found(readings, is_high, holdout=None))
        hits += found(X.assign(k=OWNER), is_high[OWNER], holdout=None) == [("entity", "k")]
    assert false_alarms <= 1
    assert hits >= 16


def test_groups_that_split_an_entity_or_its_copies_settle_nothing():
    pairs = np.arange(N) // 2
    assert found(X.assign(patient=OWNER), NOISE[OWNER], groups=pairs) == [("entity", "patient")]
    twice = pd.concat([X, X], ignore_index=True)
    assert found(twice, np.tile(y, 2), groups=np.arange(2 * N)) == [("duplicates", None)]


def test_the_levels_of_the_index_are_checked():
    index = pd.MultiIndex.from_arrays([OWNER, DATES], names=["patient_id", "day"])
    assert found(X.set_axis(index), WALK) == [("entity", "patient_id"), ("time", "day")]


@pytest.mark.parametrize("frequency", ["D", "MS"])
def test_the_remedy_reads_dates_with_the_day_first(frequency):
    dates, order = pd.date_range("2000", periods=N, freq=frequency), RANDOM.permutation(N)
    rows = X.assign(date=dates.strftime("%d/%m/%Y")[order])
    [finding] = fw.Study(rows, WALK[order]).audit().findings
    assert "pd.to_datetime(X['date'], dayfirst=True)" in finding.remedy


def test_search_cv_names_remedies_of_its_own():
    with pytest.warns(fw.FoldwiseWarning, match=r"cv=TimeSeriesSplit\(\)"):
        fw.SearchCV(Ridge(), {"alpha": [1, 2]}, n_jobs=1).fit(X.set_axis(DATES), WALK)

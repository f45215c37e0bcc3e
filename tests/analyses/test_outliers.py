import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score

import foldwise as fw
from tests.models import labelled, shifted, table

X, y = table(200)
WILD = np.isin(np.arange(200), [5, 50, 150, 151])


@pytest.fixture
def study(tmp_path):
    """Every candidate misses the WILD rows; "b" alone also blunders on row 9."""
    study = fw.Study(X, y, repeats=2, holdout=np.arange(200) >= 180, path=tmp_path / "s")
    random = np.random.default_rng(0)
    for name, scale in {"a": 1, "b": 0.5, "c": 1}.items():
        errors = (
            random.normal(0, scale, 200) - 20 * WILD + 40 * (np.arange(200) == 9) * (name == "b")
        )
        study.add_predictions(name, shifted(study, y, errors))
    return study


def test_outliers_by_share_and_by_threshold(study):
    outliers = study.outliers("a", fraction=4 / 180)
    errors = (y - study.predictions("a"))[:180]
    assert np.array_equal(outliers.mask, WILD)
    assert np.array_equal(study.outliers("a", threshold=10).mask, WILD)
    assert outliers.sides == {"above": 4, "below": 0}
    assert outliers.loss_share == pytest.approx((errors[WILD[:180]] ** 2).sum() / (errors**2).sum())
    assert outliers.mean_shift == pytest.approx(y[:180][~WILD[:180]].mean() - y[:180].mean())
    assert outliers.to_frame().index.tolist() == errors.abs().nlargest(4).index.tolist()
    assert "fw.Trimmed(model, fraction=0.022)" in str(outliers)
    assert len(study.outliers("a", threshold=99)) == 0


def test_a_share_masks_the_rows_that_all_miss_and_hides_no_ones_blunder(study):
    result = study.compare("b", "a", ignore=4 / 180)
    predictions = study.predictions("b")
    kept = [test[~WILD[test]] for _, test in study.folds]
    expected = np.mean([r2_score(y[test], predictions[test]) for test in kept])
    assert result.challenger_score == pytest.approx(expected)
    assert result.all_rows == study.compare("b", "a")
    assert study.compare("b", "a", ignore=study.outliers("b", fraction=4 / 180)) == result


def test_a_disagreement_with_all_rows_is_said(study):
    mask = WILD | (np.arange(200) == 9)
    result = study.compare("b", "a", ignore=mask)
    assert (result.verdict, result.all_rows.verdict) == ("better", "undecided")
    assert "disagree" in str(result)
    assert "disagree" in str(study.leaderboard(ignore=mask))


def test_a_mask_from_one_model_gives_that_model_no_verdict(study, tmp_path):
    mask = study.outliers("a", fraction=0.1).mask
    study.blend("child", ["a", "c"])
    for reader in (study, fw.Study.open(tmp_path / "s")):
        for pair in (("b", "a"), ("a", "b"), ("child", "b")):
            result = reader.compare(*pair, ignore=pd.Series(mask.tolist()))
            assert (result.verdict, result.alone.verdict, result.not_worse) == (None, None, False)
            assert np.isfinite([result.difference, result.paired_t.statistic]).all()
        assert reader.compare("b", "c", ignore=mask).verdict
    frame = study.leaderboard("c", ignore=mask).to_frame()
    assert set(frame.index[frame["verdict"].isna()]) == {"a", "child"}
    assert study.compare("b", "a", ignore=study.outliers("a", "b", fraction=0.1).mask).verdict


def test_a_mask_stays_known_for_the_first_model_when_another_draws_the_same(study):
    mask = study.outliers("a", threshold=10).mask
    assert np.array_equal(study.outliers("c", threshold=10).mask, mask)
    assert study.compare("a", "b", ignore=mask).verdict is None
    assert study.compare("a", "c", ignore=mask).verdict


def test_fit_rows_refuses_a_mask_of_outliers(study):
    outliers = study.outliers("a")
    for given in (outliers, ~outliers.mask, pd.Series(~outliers.mask), outliers.mask):
        with pytest.raises(fw.FoldwiseError, match="Trimmed"):
            study.add("m", Ridge(), fit_rows=given)
    with pytest.raises(fw.FoldwiseError, match="Trimmed"):
        study.add("m", Ridge(), fit_params={"sample_weight": np.where(outliers.mask, 0.1, 1)})


def test_outliers_of_classes_come_from_each_rows_log_loss():
    X, y = labelled(200)
    study = fw.Study(X, y, repeats=1, holdout=None).add("m", LogisticRegression())
    proba, outliers = study.predictions("m"), study.outliers(fraction=0.05)
    worst = proba["yes"].where(y == "yes", proba["no"]).nsmallest(10).index
    assert outliers.to_frame().index.tolist() == worst.tolist()
    assert outliers.sides == y[worst].value_counts().to_dict()


def test_predictability_tells_outliers_with_a_cause_from_those_without():
    X, y = table(400)
    found = []
    for wild in (X["c"] > 1.6, np.arange(400) % 20 == 0):
        study = fw.Study(X.assign(text="t"), y, repeats=1, holdout=None)
        study.add_predictions("m", shifted(study, y, 10 * wild + 0.1))
        found.append(study.outliers(threshold=5).predictability)
    assert found[0] > 0.95
    assert found[1].interval[0] < 0.5 < found[1].interval[1]
    assert study.outliers(fraction=0.005).predictability is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"fraction": 0.6}, "0 to 0.5"),
        ({"fraction": -0.1}, "0 to 0.5"),
        ({"threshold": 0}, "above 0"),
        ({"threshold": 0.01}, "Over half"),
        ({"fraction": 0.1, "threshold": 1}, "not both"),
    ],
)
def test_bad_shares_and_thresholds(study, options, words):
    with pytest.raises(fw.FoldwiseError, match=words):
        study.outliers("a", **options)

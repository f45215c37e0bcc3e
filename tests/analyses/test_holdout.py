import json

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge

import foldwise as fw
from tests.models import labelled, table

X, y = table(200)
HELD = np.arange(200) >= 150


def new_study(X=X, y=y, **options):
    study = fw.Study(X, y, repeats=1, holdout=HELD, **options)
    return study.add("dummy", DummyRegressor()).add("ridge", Ridge())


def plain_score(model):
    return model.fit(X[~HELD], y[~HELD]).score(X[HELD], y[HELD])


def test_other_values_in_the_holdout_change_nothing_but_a_look_and_the_final_fit():
    def everything(X, y):
        study = new_study(X, y).add("trimmed", fw.Trimmed(Ridge(), 0.05), features=np.square)
        sweep = study.sweep("ridge", alpha=[0.1, 3, 30], race=True)
        study.keep("tuned", sweep, "all").blend("blend", ["tuned", "trimmed"])
        results = [sweep, study.leaderboard(ignore=0.05), study.compare("blend"), study.outliers()]
        results += [study.ablate("ridge", ["a"])]
        dicts = [each.to_dict() | {"fit_times": None, "predict_times": None} for each in results]
        facts = [dicts, str(study.predictions("blend").tolist())]
        return facts, study.holdout.look("blend").score, study.fit("blend").predict(X[:1])

    ours, theirs = (
        everything(X, y),
        everything(X.mask(HELD[:, None] & (X > 0), 9), y.mask(HELD, -y)),
    )
    assert ours[0] == theirs[0]
    assert ours[1] != theirs[1]
    assert ours[2] != theirs[2]


def test_a_class_that_only_the_holdout_has_reaches_nothing_but_the_look_and_the_fit():
    X, y = labelled(200)
    studies = [
        fw.Study(X, target, repeats=1, holdout=HELD).add("m", LogisticRegression())
        for target in (y, y.mask(y.index > 190, "maybe"))
    ]
    assert studies[0].predictions("m").equals(studies[1].predictions("m"))
    assert studies[1].holdout.look("m").score < studies[0].holdout.look("m").score
    assert studies[1].fit("m").classes_.tolist() == ["maybe", "no", "yes"]


def test_looks_equal_plain_fits_and_spend_ever_less():
    study = new_study().add("b", Ridge(20)).add("c", Ridge(30)).blend("mix", ["b", "c"])
    alone = study.holdout.look("dummy")
    assert (alone.comparison, alone.spent) == (None, 0)
    assert alone.score == pytest.approx(plain_score(DummyRegressor()))
    looks = [study.holdout.look(name) for name in ("ridge", "b", "mix")]
    assert [1 - look.comparison.level for look in looks] == pytest.approx(
        [0.1 / 2, 0.1 / 6, 0.1 / 12]
    )
    assert looks[0].score == pytest.approx(plain_score(Ridge()))
    assert looks[0].interval[0] < looks[0].score < looks[0].interval[1] <= 1
    assert looks[0].comparison.difference == pytest.approx(looks[0].score - alone.score)
    assert (looks[0].comparison.verdict, looks[0].contradicts) == ("better", False)
    assert plain_score(Ridge(30)) < looks[2].score < looks[1].score
    json.dumps(looks[0].to_dict(), allow_nan=False)


def test_asking_again_gives_the_same_look_whatever_the_name_or_process(tmp_path, fits):
    study = new_study(path=tmp_path / "s")
    first = study.holdout.look("ridge")
    fits.clear()
    same = study.add("same", Ridge()).holdout.look("same")
    assert (same.name, same.number, same.comparison.interval) == (
        "same",
        1,
        first.comparison.interval,
    )
    assert new_study(path=tmp_path / "s").holdout.look("ridge") == first
    assert fw.Study.open(tmp_path / "s").holdout.look("ridge") == first
    assert fits == []
    study.remove("same")
    study.free("all")
    assert study.holdout.looks == [first]
    assert (
        study.add("dummy", DummyRegressor()).add("ridge", Ridge(5)).holdout.look("ridge").number
        == 2
    )


def test_other_features_in_the_holdout_make_another_look(tmp_path):
    first = new_study(path=tmp_path / "s").holdout.look("ridge")
    second = new_study(X.assign(a=X["a"].mask(HELD, 0)), path=tmp_path / "s").holdout.look("ridge")
    assert second.number == 2
    assert second.score < first.score - 0.5


def test_a_look_at_a_sweep_gives_both_curves_and_counts_every_value():
    study, alphas = new_study(), [0.1, 10, 100]
    sweep = study.sweep("ridge", alpha=alphas)
    look = study.holdout.look(sweep)
    frame = look.to_frame()
    np.testing.assert_allclose(frame["holdout_score"], [plain_score(Ridge(a)) for a in alphas])
    np.testing.assert_allclose(frame["validation_score"], sweep.to_frame()["score"])
    assert study.holdout.look(sweep.name) == look
    assert study.holdout.look("ridge").number == 4


def test_a_contradiction_is_said_plainly():
    look = new_study(y=y.mask(HELD, -y)).holdout.look("ridge")
    assert look.comparison.verdict == "worse"
    assert "contradicts cross-validation" in str(look)


def test_no_free_look_at_another_candidate():
    with pytest.raises(fw.FoldwiseError, match="Only the study's baseline"):
        new_study().holdout.look("ridge", baseline="ridge")


def test_a_model_that_fails_on_the_holdout_spends_nothing():
    study = new_study(X.assign(a=X["a"].mask(HELD)))
    with pytest.raises(fw.FitError, match="no look was counted"):
        study.holdout.look("ridge")
    assert study.holdout.looks == []


def test_without_a_holdout_there_is_no_look_but_outside_scores_are_kept():
    study = fw.Study(X, y, repeats=1, holdout=None).add("m", Ridge())
    with pytest.raises(fw.FoldwiseError, match="no holdout"):
        study.holdout.look("m")
    study.holdout.record("m", 0.8125)
    assert study.leaderboard().to_frame()["outside_score"].tolist() == [0.8125]
    assert "0.8125" in str(study.leaderboard())
    assert study.add("m", Ridge(5)).leaderboard().outside_scores == {}


def test_only_one_baseline_is_looked_at_for_free():
    study = new_study()
    spent = [study.add("dummy", Ridge(a)).holdout.look("dummy").spent for a in (2, 3, 4, 2)]
    assert spent == [0, 1, 1, 0]
    assert study.holdout.look("ridge").number == 3


def test_a_look_at_a_sweep_judges_the_best_value_of_that_very_sweep():
    study = new_study(y=np.exp(y / 2))
    study.add("quantile", DummyRegressor(strategy="quantile", quantile=0.1))
    sweep = study.sweep("quantile", quantile=[0.5, 0.7, 0.8], scoring="neg_mean_absolute_error")
    assert sweep.best == {"quantile": 0.5} != study.sweep("quantile", quantile=[0.5, 0.7, 0.8]).best
    assert study.holdout.look(sweep).name == "quantile: quantile = 0.5"


def test_a_holdout_that_the_metric_cannot_score_says_why():
    X, y = labelled(200)
    for target, words in [
        (y.mask(HELD, "no"), "no row of class 'yes'"),
        (y.mask(HELD, "new"), "has 3"),
    ]:
        study = fw.Study(X, target, repeats=1, holdout=HELD, scoring="roc_auc")
        with pytest.raises(fw.FoldwiseError, match=words):
            study.add("m", LogisticRegression()).holdout.look("m")


def test_a_holdout_at_a_single_time_gives_no_verdict_and_says_why():
    look = new_study(time=np.arange(200) // 50, cv=2, progress=False).holdout.look("ridge")
    assert look.comparison.verdict == "undecided"
    assert "no interval, as the test rows span too few blocks of time" in str(look)

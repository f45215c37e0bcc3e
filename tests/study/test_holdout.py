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
        facts = [[each.to_dict() for each in results], str(study.predictions("blend").tolist())]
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
        [0.05 / 2, 0.05 / 6, 0.05 / 12]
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
    assert study.add("renamed", Ridge()).holdout.look("renamed") == first
    assert new_study(path=tmp_path / "s").holdout.look("ridge") == first
    assert fw.Study.open(tmp_path / "s").holdout.look("ridge") == first
    assert fits == []
    study.remove("renamed")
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
    with pytest.raises(fw.FitError, match="no look was spent"):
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

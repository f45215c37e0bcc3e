import itertools

import numpy as np
import pytest
from sklearn import model_selection as ms
from sklearn.linear_model import Ridge

import foldwise as fw
from foldwise.data import limits
from tests.models import table

X, y = table()


@pytest.mark.parametrize(
    "cv",
    [
        ms.KFold(4),
        ms.ShuffleSplit(6, test_size=0.3, random_state=0),
        list(ms.KFold(3, shuffle=True, random_state=0).split(X)),
        ms.PredefinedSplit(np.arange(120) % 4),
        [(np.arange(120) < 80, np.arange(120) >= 80)],
    ],
)
def test_any_splitter_is_used_without_the_holdout(cv):
    study = fw.Study(X, y, cv=cv).add("m", Ridge())
    assert not any(study.holdout.mask[side].any() for fold in study.folds for side in fold)
    expected = ms.cross_val_score(Ridge(), X, y, cv=study.folds)
    np.testing.assert_allclose(study.scores("m"), expected)


@pytest.mark.parametrize(
    ("cv", "repeats"),
    [
        (ms.KFold(4), 1),
        (ms.RepeatedKFold(n_splits=4, n_repeats=3, random_state=0), 3),
        (ms.ShuffleSplit(6, test_size=0.4, random_state=0), 6),
    ],
)
def test_repeats_are_recognised(cv, repeats):
    assert fw.Study(X, y, cv=cv).folds.repeats == repeats


def test_a_splitter_gets_the_rows_in_time_order():
    time = np.random.default_rng(0).permutation(120)
    study = fw.Study(X, y, time=time, cv=ms.TimeSeriesSplit(3, gap=5), progress=False)
    assert [time[test].min() - time[train].max() for train, test in study.folds] == [6, 6, 6]


def test_folds_that_train_on_the_future_get_a_notice():
    with pytest.warns(fw.FoldwiseWarning, match="later than, their test rows"):
        fw.Study(X, y, time=np.arange(120), cv=ms.KFold(3), progress=False)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cv": [(range(70), range(60, 120))]}, "row on both sides"),
        ({"cv": [(range(60), range(60, 121))]}, "positions from 0 to 119"),
        ({"cv": [(range(60), [70, 70, 71])]}, "twice"),
        ({"cv": [(range(60), [])]}, "no training or no test rows"),
        ({"cv": ms.KFold}, "number of folds"),
        ({"cv": ms.LeavePOut(5)}, "limit of 20,000"),
        ({"cv": iter([])}, "no folds"),
        ({"cv": ms.GroupKFold(3)}, "groups"),
        (
            {"cv": [(range(60), range(60, 120))], "groups": np.arange(120) % 10},
            "group on both sides",
        ),
    ],
)
def test_bad_folds(options, words):
    with pytest.raises(fw.FoldwiseError, match=words):
        fw.Study(X, y, holdout=None, **options)


def test_endless_folds_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "FOLDS", 100)
    with pytest.raises(fw.FoldwiseError, match="limit of 100"):
        fw.Study(X, y, cv=itertools.repeat((range(60), range(60, 120))))


def test_with_time_too_a_group_splitter_gets_a_holdout_of_whole_groups():
    groups = np.arange(120) % 20
    held = fw.Study(X, y, groups=groups, time=np.arange(120), cv=ms.GroupKFold(3)).holdout.mask
    assert not set(groups[held]) & set(groups[~held])

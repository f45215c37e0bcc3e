import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold, StratifiedKFold, TimeSeriesSplit

from foldwise import FoldwiseError
from foldwise.data.rows import Rows
from foldwise.data.splitting import draw_folds, draw_holdout


def as_lists(splits):
    return [(train.tolist(), test.tolist()) for train, test in splits]


@pytest.mark.parametrize("seed", [0, 7])
@pytest.mark.parametrize("splitter", [KFold, StratifiedKFold])
def test_folds_are_scikit_learns(splitter, seed):
    target = np.arange(53) % 3
    rows = Rows(target, np.arange(3) if splitter is StratifiedKFold else None)
    shuffles = (splitter(5, shuffle=True, random_state=1000 * seed + i) for i in range(3))
    expected = [split for each in shuffles for split in each.split(target, target)]
    assert as_lists(draw_folds(rows, 5, 3, seed)) == as_lists(expected)


@given(st.integers(30, 200), st.integers(2, 6), st.integers(0, 2**32 - 1), st.booleans())
def test_folds_partition_the_rows_and_keep_groups_apart(n_rows, cv, seed, classify):
    random = np.random.default_rng(seed)
    groups = random.permutation(np.arange(n_rows) % 15)
    rows = Rows(np.arange(n_rows) % 2, np.arange(2) if classify else None, groups=groups)
    folds = draw_folds(rows, cv, 2, seed)
    for repeat in (folds[:cv], folds[cv:]):
        assert sorted(np.concatenate([test for _, test in repeat])) == list(range(n_rows))
    for train, test in folds:
        assert len(train) + len(test) == n_rows
        assert not set(groups[train]) & set(groups[test])
    held = draw_holdout(rows, 0.2, seed)
    assert held.any()
    assert not set(groups[held]) & set(groups[~held])


def test_group_folds_differ_between_repeats_even_when_sizes_are_unequal():
    groups = np.repeat(np.arange(30), np.arange(1, 31))
    folds = draw_folds(Rows(np.zeros(len(groups)), groups=groups), 5, 10, 0)
    assert len({tuple(test) for _, test in folds}) == 50


def test_group_folds_spread_a_rare_class():
    groups = np.repeat(np.arange(50), 4)
    target = ((groups < 5) & (np.arange(200) % 4 == 0)).astype(int)
    folds = draw_folds(Rows(target, np.arange(2), groups=groups), 5, 10, 0)
    assert [target[test].sum() for _, test in folds] == [1] * 50


def test_forward_folds_are_time_series_splits_in_time_order():
    time = np.random.default_rng(0).permutation(64)
    folds = draw_folds(Rows(np.zeros(64), time=time), 5, 10, 0)
    in_time = [(time[train], time[test]) for train, test in folds]
    assert as_lists(in_time) == as_lists(TimeSeriesSplit(5).split(time))


@given(st.lists(st.integers(1, 40), min_size=6, max_size=20))
def test_equal_times_stay_together(sizes):
    time = np.repeat(np.arange(len(sizes)), sizes)
    rows = Rows(np.zeros(len(time)), time=time)
    folds = draw_folds(rows, 5, 1, 0)
    assert len(folds) == 5
    assert all(time[train].max() < time[test].min() for train, test in folds)
    held = draw_holdout(rows, 0.2, 0)
    assert time[~held].max() < time[held].min()


def test_the_holdout_is_stratified_and_leaves_rare_classes_to_train_on():
    target = np.repeat([0, 1, 2], [178, 20, 2])
    held = draw_holdout(Rows(target, np.arange(3)), 0.2, 0)
    assert np.bincount(target[held], minlength=3).tolist() == [36, 4, 0]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (Rows(np.zeros(4)), "Too few rows"),
        (Rows(np.zeros(40), groups=np.arange(40) % 3), "Too few groups"),
        (Rows(np.zeros(40), time=np.arange(40) % 5), "Too few distinct times"),
    ],
)
def test_too_few_for_the_folds(rows, words):
    with pytest.raises(FoldwiseError, match=words):
        draw_folds(rows, 5, 1, 0)

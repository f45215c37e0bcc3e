import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, ShuffleSplit

import foldwise as fw
from tests.models import table

X, y = table()


class ByColumn:
    def __init__(self, column):
        self.column = column

    def split(self, X, y, groups):
        yield np.flatnonzero(X[self.column] < 0), np.flatnonzero(X[self.column] >= 0)


def folds_of(study):
    return [(train.tolist(), test.tolist()) for train, test in study.folds]


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ({}, {"y": y.where(y.index != 7, 0)}, "target y differs in 1 rows, first at position 7"),
        ({}, {"X": X[:100], "y": y[:100]}, "120 rows, not 100"),
        ({}, {"groups": np.arange(120) // 2}, "without groups"),
        ({"time": np.arange(120)}, {"time": np.arange(120) * 2}, "time differs"),
        ({"sample_weight": np.ones(120)}, {}, "with sample_weight"),
        ({}, {"repeats": 3}, "10 x 5 folds and is now 3 x 5"),
        ({}, {"random_state": 1}, "random_state was 0"),
        ({}, {"holdout": 0.3}, "holdout was 0.2 and is now 0.3"),
        ({"holdout": np.arange(120) < 20}, {"holdout": np.arange(120) > 99}, "holdout mask"),
        ({"cv": KFold(3)}, {"cv": KFold(3, shuffle=True)}, "cv was"),
        ({"cv": [(range(60), range(60, 120))]}, {"cv": [(range(50), range(60, 120))]}, "folds"),
        (
            {"cv": ByColumn("a"), "holdout": None},
            {"cv": ByColumn("b"), "holdout": None},
            "other folds",
        ),
        ({"cv": KFold(3), "random_state": None}, {"cv": KFold(4), "random_state": None}, "cv was"),
        ({"y": y > 0}, {"y": y > 0, "task": "regression"}, "task is classification"),
        ({"y": y > 0}, {"y": y > 0, "positive": False}, "positive class"),
    ],
)
def test_other_rows_are_refused_and_nothing_changes(before, after, words, tmp_path):
    usual = {"X": X, "y": y, "path": tmp_path / "s.study", "progress": False}
    fw.Study(**usual | before)
    content = usual["path"].read_bytes()
    with pytest.raises(fw.StoreError, match=words):
        fw.Study(**usual | after)
    assert usual["path"].read_bytes() == content


@pytest.mark.filterwarnings("ignore:cv gave other folds")
@pytest.mark.parametrize(
    "options",
    [
        lambda: {"cv": KFold(4, shuffle=True)},
        lambda: {"cv": ShuffleSplit(3, random_state=np.random.RandomState())},
        lambda: {"cv": KFold(4, shuffle=True).split(X)},
        lambda: {"random_state": None},
    ],
)
def test_folds_drawn_by_chance_are_kept(options, tmp_path, fits):
    first = fw.Study(X, y, path=tmp_path / "s", **options()).add("m", Ridge())
    fits.clear()
    again = fw.Study(X, y, path=tmp_path / "s", **options()).add("m", Ridge())
    assert folds_of(again) == folds_of(first)
    assert np.array_equal(again.holdout.mask, first.holdout.mask)
    assert fits == []


def test_a_new_column_refits_only_the_candidates_that_see_it(tmp_path, fits):
    def run(X):
        study = fw.Study(X, y, repeats=1, path=tmp_path / "s")
        return study.add("some", Ridge(), features=["a", "b"]).add("all", Ridge())

    before = run(X).scores("all")
    fits.clear()
    run(X.copy().set_axis(range(5, 125)).reset_index(drop=True))
    assert fits == []
    study = run(X.assign(e=y + np.random.default_rng(1).normal(0, 0.4, len(y))))
    assert len(fits) == 5
    assert study.scores("all").min() > before.max()
    assert study.compare("all").tried == 3

import warnings

import pytest
from sklearn.linear_model import Ridge

import foldwise as fw
from tests.models import table

X, y = table()


def test_a_leak_is_suspected_and_its_candidate_named_once_the_column_is_dropped(tmp_path):
    study = fw.Study(X.assign(leak=y - 3 * X["d"]), y, repeats=1, path=tmp_path / "s")
    study.add("clean", Ridge(), features=["a"])
    assert "leaks" not in str(study.leaderboard())
    assert "leaks the target" in str(study.add("all", Ridge(1e-3)).leaderboard())
    with pytest.warns(fw.FoldwiseWarning, match=r"gone: 'leak'.*do not rank: 'all'\. "):
        fw.Study(X, y, repeats=1, path=tmp_path / "s").add("all", Ridge())
    with warnings.catch_warnings(action="error"):
        fw.Study(X, y, repeats=1, path=tmp_path / "s")


def test_a_features_function_that_reads_the_target_is_refused():
    with pytest.raises(fw.FoldwiseError, match="'y', which is the target"):
        fw.Study(X, y).add("m", Ridge(), features=lambda rows: rows.assign(e=y[rows.index]))

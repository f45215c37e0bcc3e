import numpy as np
import pytest
from sklearn.linear_model import Ridge

import foldwise as fw
from tests.models import shifted, table

X, y = table(1000)


@pytest.fixture
def study(tmp_path):
    study = fw.Study(X, y, repeats=2, path=tmp_path / "s").add("m", Ridge(500)).add("m", Ridge())
    study.keep("tuned", study.sweep("m", alpha=range(2, 20)), "all")
    return study.add_predictions("outside", shifted(study, y, 1))


def test_freeing_shrinks_the_file_and_never_makes_a_verdict_surer(study, tmp_path):
    size, before = (tmp_path / "s").stat().st_size, study.compare("tuned")
    study.free()
    assert study.sweeps["m: alpha"].best
    study.free("sweeps")
    after = study.compare("tuned")
    assert (tmp_path / "s").stat().st_size < size / 2
    assert after.tried == before.tried == 22
    assert after.interval[0] < before.interval[0] < before.interval[1] < after.interval[1]
    assert list(study.leaderboard().failed) == list(study.sweeps) == ["m: alpha"]
    with pytest.raises(fw.FoldwiseError, match="were freed"):
        study.sweeps["m: alpha"]
    study.sweep("m", alpha=range(2, 20))
    assert list(study.sweeps) == ["m: alpha"]
    assert not study.leaderboard().failed


def test_freeing_all_keeps_what_cannot_be_made_again(study):
    study.add_predictions("gone", shifted(study, y, 2)).blend("mix", ["gone", "m"]).remove("gone")
    scores = {name: study.scores(name) for name in study.names}
    study.free("all")
    for name in ("outside", "mix"):
        np.testing.assert_array_equal(study.scores(name), scores[name])
    with pytest.raises(fw.FoldwiseError, match="were freed"):
        study.compare("tuned")
    np.testing.assert_array_equal(study.add("m", Ridge()).scores("m"), scores["m"])


def test_what_is_removed_still_counts_as_tried(study):
    before = study.compare("tuned")
    study.remove("outside")
    study.remove("m: alpha")
    assert (study.names, list(study.sweeps)) == (["m", "tuned"], [])
    assert study.compare("tuned") == before

import os

import pytest
from sklearn.linear_model import Ridge

import foldwise as fw
from benchmarks import kills
from tests.models import table


@pytest.mark.skipif(os.name != "posix", reason="uses a fork server")
def test_two_writers_that_are_killed_lose_no_fold_and_no_look():
    found = kills.trial(n_values=12, kills=5, seed=0)
    assert found["kills"] >= 3
    # A kill can cost the fit in hand, or the two of a look that was not yet shown.
    assert 0 <= found["fits done twice"] <= 2 * found["kills"]
    assert (found["looks lost"], found["looks counted twice"]) == (0, 0)
    assert found["same results"]


def test_after_ctrl_c_the_same_call_does_only_the_missing_work(tmp_path, interrupted_after, fits):
    def sweep(path):
        study = fw.Study(*table(), repeats=2, path=path, shortcuts=False).add("m", Ridge())
        fits.clear()
        return study.sweep("m", alpha=[2, 3, 4]).to_frame()

    with interrupted_after(10 + 12) as stored:
        sweep(tmp_path / "s")
    assert fw.Study.open(tmp_path / "s").leaderboard().tried == 1
    resumed = sweep(tmp_path / "s")
    assert len(fits) == 40 - len(stored) > 0
    assert resumed.equals(sweep(None))

import numpy as np
import pytest

import foldwise as fw
from benchmarks.calibration.looks import Column
from foldwise.analyses.holdout.looks import looks_with_status
from foldwise.report.answer import Conclusion
from foldwise.study import session_of

HELD = np.arange(500) < 100


def answer_for(spread, on_holdout=None):
    """The baseline's errors have a spread of 1, and the challenger's this one."""
    random = np.random.default_rng(1)
    spreads = np.column_stack([np.ones(500), np.where(HELD, on_holdout or spread, spread)])
    y = 3 * random.normal(size=500)
    X = y[:, np.newaxis] + spreads * random.normal(size=(500, 2))
    study = fw.Study(X, y, scoring="mae", holdout=HELD, repeats=1, n_jobs=1)
    study.add("old", Column(), features=[0]).add("new", Column(), features=[1])
    if on_holdout:
        study.holdout.look("new")
    return Conclusion(study.leaderboard(), "old", 100, looks_with_status(session_of(study)))


@pytest.mark.parametrize(
    ("spread", "start", "how_sure"),
    [
        (0.5, "Use “new”: it is better than “old”", "Luck does not explain"),
        (0.88, "Use “new”: it is probably better than “old”", "By cross-validation, the chance"),
        (2, "Use “old”: it is better than “new”", "Luck does not explain"),
    ],
)
def test_the_recommendation_is_no_surer_than_the_interval(spread, start, how_sure):
    answer = answer_for(spread)
    first, second = answer.recommendation
    assert first.startswith(start)
    assert second.startswith("In cross-validation its MAE is 0.")
    assert second.endswith("lower is better.")
    assert answer.questions["How sure is that?"][0].startswith(how_sure)


def test_a_holdout_that_contradicts_cross_validation_overrules_it():
    answer = answer_for(0.5, on_holdout=3)
    assert (answer.board.choice, answer.choice) == ("new", "old")
    assert answer.recommendation[0].startswith(
        "Use “old”: it is better than “new” (over 99%, by the"
    )
    assert "contradicts" in answer.cautions[-1]

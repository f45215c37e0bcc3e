from dataclasses import replace

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

import foldwise as fw
from foldwise.analyses.standings import Standing
from foldwise.report.answer import Conclusion


@pytest.fixture(scope="module")
def answer():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 1))
    study = fw.Study(X, 3 * X[:, 0] + random.normal(size=200), repeats=1, n_jobs=1)
    study.add("old", DummyRegressor()).add("new", Ridge())
    looks = [(study.holdout.look("new"), True)]
    return Conclusion(study.leaderboard(), study.compare("new"), "old", 40, looks)


@pytest.mark.parametrize(
    ("interval", "headline", "first_word"),
    [
        ((1, 3), "“new” is better than the baseline, “old”", "Yes:"),
        ((-1, 3), "“new” scores highest, but its lead over the baseline may be luck", "Not"),
        ((-3, 1), "Nothing is shown to beat the baseline, “old”", "Not"),
        ((0, 0), "Nothing is shown to beat the baseline, “old”", "No."),
        ((-3, -1), "The baseline, “old”, is better than every other candidate", "No."),
    ],
)
def test_the_answer_is_no_surer_than_the_interval(answer, interval, headline, first_word):
    lead = replace(answer.lead, interval=interval, difference=np.mean(interval))
    rows = (Standing("new", verdict=lead.verdict), Standing("old", verdict="equivalent"))
    board = replace(answer.board, standings=rows)
    changed = replace(answer, board=board, lead=lead)
    assert changed.headline == headline
    assert changed.questions["Is anything really better?"][0].split()[0] == first_word


def test_a_holdout_that_contradicts_the_lead_reaches_the_headline(answer):
    [(look, _)] = answer.looks
    worse = replace(look.comparison, difference=-2, interval=(-3, -1), _alone=None)
    changed = replace(answer, looks=[(replace(look, comparison=worse), True)])
    assert changed.headline.endswith("The holdout disagrees")
    [line] = changed.questions["What did the holdout say?"]
    assert line.startswith("“new” is worse than “old” there.")

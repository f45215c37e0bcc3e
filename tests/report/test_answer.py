from dataclasses import replace

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

import foldwise as fw
from foldwise.report import Contents, answer
from foldwise.results.standing import Standing


@pytest.fixture(scope="module")
def contents():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 1))
    study = fw.Study(X, 3 * X[:, 0] + random.normal(size=200), repeats=1, n_jobs=1)
    study.add("old", DummyRegressor()).add("new", Ridge())
    return Contents(
        title="",
        leaderboard=study.leaderboard(),
        comparisons=[study.compare("new")],
        sweeps=[],
        missing_sweeps={},
        outliers=study.outliers(),
        holdout_rows=40,
        looks=[study.holdout.look("new")],
        outdated_looks=[],
        cautions=[],
        setting=[],
        models=[],
        versions={},
    )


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
def test_the_answer_is_no_surer_than_the_interval(contents, interval, headline, first_word):
    lead = replace(contents.comparisons[0], interval=interval, difference=np.mean(interval))
    rows = (Standing("new", verdict=lead.verdict), Standing("old", verdict="equivalent"))
    board = replace(contents.leaderboard, standings=rows)
    changed = replace(contents, leaderboard=board, comparisons=[lead])
    assert answer.headline(changed) == headline
    assert answer.questions(changed)["Is anything really better?"][0].split()[0] == first_word


def test_a_holdout_that_contradicts_the_lead_reaches_the_headline(contents):
    [look] = contents.looks
    worse = replace(look.comparison, difference=-2, interval=(-3, -1), _alone=None)
    changed = replace(contents, looks=[replace(look, comparison=worse)])
    assert answer.headline(changed).endswith("The holdout disagrees")
    [line] = answer.questions(changed)["What did the holdout say?"]
    assert line.startswith("“new” is worse than “old” there.")

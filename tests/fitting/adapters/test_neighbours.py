import pytest
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor


@pytest.mark.parametrize("labels", [None, ["no", "yes"], [0, 1, 3]])
@pytest.mark.parametrize("has_ties", [False, True])
@pytest.mark.parametrize(
    "params", [{}, {"weights": "distance"}, {"algorithm": "brute", "weights": "distance"}, {"p": 1}]
)
def test_one_query_serves_every_number_of_neighbours(problem, labels, has_ties, params):
    data, kind = problem(labels), KNeighborsClassifier if labels else KNeighborsRegressor
    data.X = data.X.round() if has_ties else data.X
    models = [kind(count, **params) for count in (6, 1, 2, 10)]
    assert data.check_shortcut(models) == 0
    assert data.count_series(models) == 1


def test_nearly_as_many_neighbours_as_rows_are_fitted_plainly(problem):
    assert problem().check_shortcut([KNeighborsRegressor(count) for count in (2, 40)]) == 2


def test_equal_votes_give_exactly_the_plain_probabilities(problem):
    data, models = problem(["no", "yes"]), [KNeighborsClassifier(count) for count in (5, 10, 15)]
    data.X = data.X.round(1)
    for plain, quick in zip(data.run(models, shortcuts=False), data.run(models), strict=True):
        assert [each.proba.tolist() for each in plain] == [each.proba.tolist() for each in quick]

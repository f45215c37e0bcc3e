import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.model_selection import ParameterGrid

from foldwise.engine.search.space import Space

LISTS = st.dictionaries(
    st.sampled_from("abc"),
    st.lists(st.integers(0, 9), min_size=1, max_size=3, unique=True),
    min_size=1,
)


def apart_from(shared):
    return lambda a, b: a | {shared: 0} == b | {shared: 0}


def sampled(space, count=None, shared=None):
    draws = itertools.islice(Space(space, apart_from(shared)).sample(0), count)
    return [list(draw.values()) for draw in draws]


@given(st.lists(LISTS, min_size=1, max_size=2), st.sampled_from([None, "a"]))
def test_a_whole_grid_is_numbered_as_in_scikit_learn(grids, shared):
    draws = Space(grids, apart_from(shared)).whole_grid()
    by_place = {place: setting for draw in draws for place, setting in draw.items()}
    assert [by_place[place] for place in range(len(by_place))] == list(ParameterGrid(grids))
    assert all(apart_from(shared)(a, b) for d in draws for a, b in itertools.pairwise(d.values()))


@given(LISTS, st.sampled_from([None, "a"]))
def test_sampling_a_small_grid_ends_after_each_setting_has_come_once(grid, shared):
    found = [sorted(each.items()) for draw in sampled(grid, shared=shared) for each in draw]
    assert sorted(found) == sorted(sorted(each.items()) for each in ParameterGrid(grid))


def test_draws_follow_their_distributions_evenly_and_have_plain_types():
    space = {"rate": stats.loguniform(0.001, 1), "depth": stats.randint(2, 6), "kind": np.arange(4)}
    settings = [draw[0] for draw in sampled(space, 65)[1:]]
    assert stats.kstest([each["rate"] for each in settings], space["rate"].cdf).statistic < 0.03
    assert np.bincount([each["depth"] for each in settings]).tolist() == [0, 0, 16, 16, 16, 16]
    assert {type(value) for each in settings for value in each.values()} == {int, float}


def test_rounding_never_leaves_a_narrow_range():
    values = [draw[0]["x"] for draw in sampled({"x": stats.uniform(0.99991, 0.00008)}, 30)]
    assert len(set(values)) == 30
    assert 0.99991 < min(values) < max(values) < 0.99999


def test_a_distribution_of_few_values_ends_and_one_with_only_rvs_works():
    class Coin:
        def rvs(self, random_state):
            return ["heads", "tails"][random_state.randint(2)]

    assert len(sampled({"k": stats.randint(1, 4), "side": Coin()})) == 6


def test_each_draw_has_several_values_of_the_shared_parameter():
    draws = sampled({"trees": stats.randint(10, 301), "rate": stats.uniform()}, 3, shared="trees")
    trees = np.array([[each["trees"] for each in draw] for draw in draws])
    assert ((trees - 10) * 5 // 291).tolist() == [[0, 1, 2, 3, 4]] * 3
    assert len(np.unique(trees)) == 15
    assert [len({each["rate"] for each in draw}) for draw in draws] == [1, 1, 1]


def test_a_huge_range_is_not_listed_and_objects_that_read_alike_stay_apart():
    assert len(sampled({"seed": range(10**15), "x": [1, 2]}, 5)) == 5
    space = Space({"step": [Ridge(), Ridge()]}, apart_from(None))
    texts = [space.texts(each) for draw in space.whole_grid() for each in draw.values()]
    assert texts == [{"step": "Ridge()"}, {"step": "Ridge() (2)"}]


@pytest.mark.parametrize(
    ("space", "said"),
    [
        ({}, "space is empty"),
        ([], "space is empty"),
        ("alpha", "Give a dict"),
        ({"alpha": []}, "no values"),
        ({"alpha": 1.0}, "even for one"),
        ({"solver": "svd"}, "even for one"),
        ({"alpha": stats.uniform}, "without its range"),
        ({"alpha": stats.loguniform(0, 1)}, "Check its range"),
        ({"alpha": itertools.count()}, "limit of 1,000,000"),
        ({1: [2]}, "name is text"),
    ],
)
def test_a_bad_space_is_refused(space, said):
    with pytest.raises(ValueError, match=said):
        Space(space, apart_from(None))

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foldwise.plots.estimates import Estimates


def test_a_hopeless_value_does_not_set_the_scale():
    values = np.array([0.02, 0, -0.01, -2.0])
    low, high = Estimates.of(values, values - 0.01, values + 0.01).limits(0)
    assert -0.03 < low < -0.02
    assert 0.03 < high < 0.04


def test_a_lone_challenger_is_shown_however_bad():
    assert Estimates.of([0, -500], [0, -501], [0, -499]).limits(0)[0] < -501


def test_an_even_decline_is_shown_whole():
    assert Estimates.of(-np.arange(50.0)).limits(0)[0] < -49


@given(st.lists(st.floats(-1e9, 1e9) | st.sampled_from([np.nan, np.inf, -np.inf]), min_size=1))
def test_limits_are_finite_and_hold_zero_and_the_best(values):
    low, high = Estimates.of(values, -np.inf, np.nan).limits(0)
    best = max((value for value in values if np.isfinite(value)), default=0)
    assert -np.inf < low <= min(0, best) <= max(0, best) <= high < np.inf
    assert low < high

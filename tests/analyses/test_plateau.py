import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foldwise.analyses.sweep.plateau import find_peak

steps = st.lists(st.floats(0.001, 5), max_size=60)


@given(steps, steps)
def test_the_top_of_a_clean_hill_is_found_however_lopsided(up, down):
    scores = np.cumsum([0.0, *up, *-np.array(down)])
    assert find_peak(scores, [True], None).top == (len(up),)


@given(st.integers(0, 2**32 - 1), st.sampled_from([0, 3, 11, 59]))
def test_a_jagged_hill_beats_a_spike(seed, spike):
    scores = 0.5 - ((np.arange(60) - 35) / 100) ** 2
    scores += np.random.default_rng(seed).normal(0, 0.001, 60)
    scores[spike] = 0.9
    hill = find_peak(scores, [True], 1.0)
    plateau = np.flatnonzero(hill.plateau)
    assert abs(hill.top[0] - 35) <= 6
    assert hill.top[0] in plateau
    assert (np.diff(plateau) == 1).all()
    assert 25 <= plateau.min() <= plateau.max() <= 45


def test_the_plateau_is_within_half_a_percent_of_the_loss_and_unbroken():
    losses = np.array([1.001, 1.002, 1.2, 1.1, 1.006, 1.004, 1.0, 1.0001, 1.3])
    assert np.flatnonzero(find_peak(-losses, [True], 0.0).plateau).tolist() == [5, 6, 7]


def test_a_much_worse_neighbour_is_not_on_the_plateau():
    assert find_peak(np.array([0.1, 0.7, 0.9, 0.2]), [True], 1.0).plateau.tolist() == [0, 0, 1, 0]


def test_unordered_values_are_not_smoothed():
    scores = np.array([0.5, 0.5, 0.1, 0.9, 0.1])
    hill = find_peak(scores, [False], 1.0)
    assert (hill.top, hill.smoothed.tolist()) == ((3,), scores.tolist())


def test_a_diagonal_ridge_is_a_hill_and_a_lone_cell_is_not():
    scores = np.diag([0.5, 0.6, 0.7, 0.6, 0.5])
    scores[0, 4] = 0.9
    assert find_peak(scores, [True, True], 1.0).top == (2, 2)

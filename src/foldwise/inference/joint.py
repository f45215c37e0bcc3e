"""The joint noise of many candidates' scores, by simulation.

Every simulation projects the same normal draws onto the candidates' loadings. A candidate's draws
thus depend on no other candidate, and a result can be extended when one more is tried.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import ndtr

from foldwise.data.rows import Array, evenly_spaced
from foldwise.data.threads import limit_threads
from foldwise.inference.design import Design, Evidence
from foldwise.inference.estimate import ALPHA
from foldwise.inference.loadings import DIMENSIONS, loadings_of
from foldwise.inference.posterior import Posterior

_DRAWS = 4000
_AT_ONCE = 128
_MOST_RIVALS = 600
_MOST_IN_PAIRS, _STRIDE_GROWTH = 150, 1.25


class JointTests:
    """The effective number of tests among candidates, which are added as they are tried."""

    def __init__(self) -> None:
        self._loadings: Array = np.zeros((0, DIMENSIONS))
        self._against: dict[int, tuple[int, Array]] = {}
        """By reference, how many candidates are covered, and the largest t in each draw."""
        self._stride, self._pair_draws, self._largest_in_pairs = 0.0, list[Array](), np.zeros(0)

    def extended_to(self, loadings: Array) -> "JointTests":
        """The tests among these, with the work done so far if they begin with the earlier ones."""
        extended = JointTests()
        if np.array_equal(loadings[: len(self._loadings)], self._loadings):
            vars(extended).update(vars(self), _against=dict(self._against))
        extended._loadings = loadings
        return extended

    def against(self, reference: int) -> float:
        """In comparing each of the others with this one."""
        count = len(self._loadings)
        if count < 3:
            return count - 1
        done, largest = self._against.get(reference, (0, np.zeros(_DRAWS)))
        for start in range(done, count, _AT_ONCE):
            leads = self._loadings[start : start + _AT_ONCE] - self._loadings[reference]
            draws = _draws(leads / _lengths(leads))
            largest = np.maximum(largest, np.abs(draws, out=draws).max(axis=0))
        self._against[reference] = count, largest
        return _effective_tests(largest, count - 1)

    def among_pairs(self) -> float:
        """In comparing all pairs. Of many candidates, an evenly spaced sample stands for all."""
        count = len(self._loadings)
        if count < 3:
            return count_pairs(count)
        steps = math.ceil(math.log(count / _MOST_IN_PAIRS, _STRIDE_GROWTH))
        if (stride := _STRIDE_GROWTH ** max(steps, 0)) != self._stride:
            self._stride, self._pair_draws, self._largest_in_pairs = stride, [], np.zeros(_DRAWS)
        sample = self._loadings[np.arange(0, count, stride).astype(int)] - self._loadings[0]
        done = len(self._pair_draws)
        draws = np.array([*self._pair_draws, *_draws(sample[done:])])
        buffer = np.empty_like(draws)
        for new in range(max(done, 1), len(sample)):
            gaps = np.subtract(draws[:new], draws[new], out=buffer[:new])
            np.abs(gaps, out=gaps)
            gaps *= 1 / _lengths(sample[:new] - sample[new])
            self._largest_in_pairs = np.maximum(self._largest_in_pairs, gaps.max(axis=0))
        self._pair_draws, pairs = list(draws), count_pairs(len(sample))
        return _effective_tests(self._largest_in_pairs, pairs) * count_pairs(count) / pairs


def selection_bias(design: Design, winner: Evidence, rivals: Sequence[Evidence]) -> float:
    """The part of the winner's lead over the mean of all that noise accounts for.

    That is the share of their spread that noise explains (James and Stein 1961), which
    selection does not bias. It fades to nothing for a lead that equal candidates would not give.
    """
    close = [winner, *sample_by_score(rivals, _MOST_RIVALS)]
    leads = np.array([each.score - winner.score for each in close])
    leads -= leads.mean()
    loadings = loadings_of(design, close)
    loadings -= loadings[0].copy()  # So that equal candidates cancel exactly.
    loadings -= loadings.mean(axis=0)
    spreads = np.linalg.norm(loadings, axis=1)
    if leads[0] <= 0 or not spreads[0]:
        return 0.0
    luckiest = _draws(loadings / _lengths(loadings)).max(axis=0)
    chance = np.mean(luckiest >= leads[0] / spreads[0])
    return float(leads[0] * min(1, (spreads @ spreads) / (leads @ leads)) * min(1, chance / ALPHA))


def expected_loss(
    design: Design, choice: Evidence, rivals: Sequence[Evidence], gains: Sequence[Posterior]
) -> float:
    """The mean of the largest true gain that a rival has over the choice, or of 0 if none has."""
    loadings = loadings_of(design, [choice, *rivals])
    leads = loadings[1:] - loadings[0]
    means, errors = np.array([(each.mean, each.error) for each in gains]).T[..., np.newaxis]
    truths = means + errors * _draws(leads / _lengths(leads))
    return float(truths.max(axis=0, initial=0).mean())


def count_pairs(count: int) -> int:
    return count * (count - 1) // 2


def sample_by_score(evidence: Sequence[Evidence], most: int) -> list[Evidence]:
    """Up to `most` of them, spread evenly from the lowest score to the highest."""
    ranked = sorted(evidence, key=lambda each: (each.score, each.concentration))
    return [ranked[place] for place in evenly_spaced(len(ranked), most)]


def _draws(loadings: Array) -> Array:
    """One row of simulated noise for each row of loadings."""
    # The product is small, and waking more threads can take far longer than it does.
    with limit_threads(1, "blas"):
        return loadings @ _normal_draws()


@cache
def _normal_draws() -> Array:
    return np.random.default_rng(0).standard_normal((DIMENSIONS, _DRAWS))


def _lengths(loadings: Array) -> Array:
    """As a column to divide by. A candidate does not differ from itself, so that gives 0."""
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    return np.where(lengths > 0, lengths, np.inf)


def _effective_tests(largest: Array, count: int) -> float:
    """The number of tests at which Bonferroni's critical value is that of max-T (Westfall and
    Young 1993). For a sample of a family, scaling this up in proportion errs on the safe side."""
    place = round((1 - ALPHA) * (_DRAWS - 1))
    # Rounded, since the last digits depend on how many candidates were multiplied at once.
    critical = round(float(np.partition(largest, place)[place]), 6)
    return min(max(ALPHA / (2 * float(ndtr(-critical))), 1.0), count)

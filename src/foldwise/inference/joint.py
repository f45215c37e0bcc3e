"""The joint noise of many candidates' scores, by simulation."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from foldwise.data.rows import Array
from foldwise.data.threads import limit_threads
from foldwise.inference.design import Design, Evidence
from foldwise.inference.estimate import ALPHA
from foldwise.inference.noise import loadings
from foldwise.inference.posterior import Posterior

_DRAWS = 4000
_MOST_AGAINST_ONE = 600
_MOST_IN_PAIRS = 150


class _JointNoise:
    """Normal draws of how far each candidate's lead over `reference` might be from its true one."""

    def __init__(self, design: Design, others: Sequence[Evidence], reference: Evidence) -> None:
        use_effects = all(each.effects is not None for each in [reference, *others])
        origin = loadings(design, reference, use_effects)
        # The reference itself comes first, with no noise.
        vectors = np.zeros((len(others) + 1, len(origin)))
        for vector, each in zip(vectors[1:], others, strict=True):
            vector[:] = loadings(design, each, use_effects) - origin
        # These products are small, and waking more threads can take far longer than they do.
        with limit_threads(1, "blas"):
            self.covariance = vectors @ vectors.T
            values, axes = np.linalg.eigh(self.covariance)
            # The symmetric root, because the signs of the axes are arbitrary.
            root = axes * np.sqrt(np.maximum(values, 0)) @ axes.T
            self.draws = root @ np.random.default_rng(0).standard_normal((len(vectors), _DRAWS))

    def largest_t(self, first: int) -> Array:
        """In each draw, the largest standardised gap between `first` and a later candidate."""
        own = np.diag(self.covariance)
        variances = own[first] + own[first + 1 :] - 2 * self.covariance[first, first + 1 :]
        # Below this, a gap is lost in rounding.
        scales = np.sqrt(np.where(variances > 1e-13 * own.max(), variances, np.inf))
        gaps = np.abs(self.draws[first + 1 :] - self.draws[first])
        gaps /= scales[:, np.newaxis]
        return gaps.max(axis=0)


def tests_against(design: Design, others: Sequence[Evidence], reference: Evidence) -> float:
    """The effective number of tests in comparing each of `others` with `reference`."""
    if len(others) < 2:
        return len(others)
    sample = sample_by_score(others, _MOST_AGAINST_ONE)
    largest = _JointNoise(design, sample, reference).largest_t(0)
    return _effective_tests(largest, len(sample)) * len(others) / len(sample)


def tests_among(design: Design, evidence: Sequence[Evidence]) -> float:
    """The effective number of tests in comparing all pairs."""
    if len(evidence) < 3:
        return count_pairs(len(evidence))
    sample = sample_by_score(evidence, _MOST_IN_PAIRS)
    joint = _JointNoise(design, sample[1:], sample[0])
    largest = np.max([joint.largest_t(first) for first in range(len(sample) - 1)], axis=0)
    return (
        _effective_tests(largest, count_pairs(len(sample)))
        * count_pairs(len(evidence))
        / count_pairs(len(sample))
    )


def selection_bias(design: Design, winner: Evidence, rivals: Sequence[Evidence]) -> float:
    """The part of the winner's lead over the mean of all that noise accounts for.

    That is the share of their spread that noise explains (James and Stein 1961), which
    selection does not bias. It fades to nothing for a lead that equal candidates would not give.
    """
    rivals = sample_by_score(rivals, _MOST_AGAINST_ONE)
    leads = np.array([each.score - winner.score for each in [winner, *rivals]])
    leads -= leads.mean()
    noise = _JointNoise(design, rivals, winner).draws
    noise -= noise.mean(axis=0)
    spreads = noise.std(axis=1)
    if leads[0] <= 0 or not spreads[0]:
        return 0.0
    luckiest = (noise[spreads > 0] / spreads[spreads > 0, np.newaxis]).max(axis=0)
    chance = np.mean(luckiest >= leads[0] / spreads[0])
    return float(leads[0] * min(1, (spreads @ spreads) / (leads @ leads)) * min(1, chance / ALPHA))


def expected_loss(
    design: Design, choice: Evidence, rivals: Sequence[Evidence], gains: Sequence[Posterior]
) -> float:
    """The mean of the largest true gain that a rival has over the choice, or of 0 if none has."""
    draws = _JointNoise(design, rivals, choice).draws[1:]
    spreads = draws.std(axis=1, keepdims=True)
    means, errors = np.array([(each.mean, each.error) for each in gains]).T[..., np.newaxis]
    truths = means + errors * draws / np.where(spreads > 0, spreads, 1)
    return float(truths.max(axis=0, initial=0).mean())


def _effective_tests(largest: Array, count: int) -> float:
    """The number of tests at which Bonferroni's critical value is that of max-T (Westfall and
    Young 1993). For a sample of a family, scaling this up in proportion errs on the safe side."""
    critical = np.quantile(largest, 1 - ALPHA)
    return float(np.clip(ALPHA / (2 * ndtr(-critical)), 1, count))


def count_pairs(count: int) -> int:
    return count * (count - 1) // 2


def sample_by_score(evidence: Sequence[Evidence], most: int) -> list[Evidence]:
    """Up to `most` of them, spread evenly from the lowest score to the highest."""
    ranked = sorted(evidence, key=_rank)
    places = np.linspace(0, len(ranked) - 1, min(most, len(ranked)))
    return [ranked[round(place)] for place in places]


def _rank(evidence: Evidence) -> tuple[float, bytes, float]:
    effects = np.zeros(0) if evidence.effects is None else evidence.effects
    return evidence.score, evidence.scores.tobytes(), float(effects @ np.arange(len(effects)))

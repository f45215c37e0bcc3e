"""Shrink a difference by as much as the whole family of candidates suggests is luck.

The candidates near the top are taken to differ in truth by some multiple of their noise (the
g-prior of Zellner 1986), which their spread estimates, as for James and Stein (1961). Any one may
stand out from the rest, and candidates that predict alike then stand out with it.
"""

import math
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, gammainc, logit

from foldwise.data.rows import Array
from foldwise.data.threads import limit_threads
from foldwise.inference.design import Design, Evidence
from foldwise.inference.joint import sample_by_score
from foldwise.inference.loadings import loadings
from foldwise.inference.posterior import Posterior

_MOST_CANDIDATES = 200
_CLOSE = 4
"""In standard errors behind the runner-up. Poorer candidates say nothing of those near the top."""
_VARIANCE_OF_STANDING_OUT = 9
"""As a multiple of the noise. These constants were tuned by simulation."""
_WIDENING = 0.75
"""Among many candidates, a winner also tends to be one whose noise the sample understates."""


class _Deviation(NamedTuple):
    """A candidate's difference from the mean of those near the top."""

    direction: Array
    """That of its noise, as a unit vector."""
    z: float
    stands_out: float
    """The probability that it does."""


class Shrinkage:
    """`planned` were singled out before any score was seen, as a baseline is."""

    def __init__(
        self, design: Design, evidence: Sequence[Evidence], planned: Collection[Evidence]
    ) -> None:
        self._design, self._planned = design, planned
        self._use_effects = all(each.has_effects for each in evidence)
        ranked = sample_by_score(list(dict.fromkeys(evidence)), _MOST_CANDIDATES)
        self._deviation = cache(self._measure_deviation)
        self._noise_share = 0.0
        """The share of a typical difference near the top that is noise."""
        if len(ranked) > 2:
            self._runner_up = ranked[-2].score, self._loadings(ranked[-2])
            vectors = np.array([self._loadings(each) for each in ranked])
            scores, steps = np.array([(each.score, each.step) for each in ranked]).T
            are_close = self._are_close(scores, vectors, steps)
            self._measure_spread(scores[are_close], vectors[are_close])

    def applied(self, plain: Posterior, challenger: Evidence, baseline: Evidence) -> Posterior:
        pair = challenger, baseline
        if not (
            self._noise_share and 0 < plain.error < math.inf and all(map(self._is_close, pair))
        ):
            return plain
        noise = _unit(self._loadings(challenger) - self._loadings(baseline))
        z, noise_share = plain.mean / plain.error, self._noise_share
        mean, variance = (1 - noise_share) * z, 1 - noise_share
        for each in map(self._deviation, pair):
            correlation, chance = float(noise @ each.direction), each.stands_out
            restored = noise_share * correlation * each.z
            mean += chance * restored
            variance += chance * noise_share * correlation**2 + chance * (1 - chance) * restored**2
        # Shrinking never reverses the order of two scores.
        share = float(np.clip(mean / z, 0.01, 1)) if z else 0.0
        widening = 1 + _WIDENING * (1 - 1 / self._df)
        error = widening * min(variance, 1) ** 0.5 * plain.error
        return Posterior(share * plain.mean, error, plain.df)

    def _measure_spread(self, scores: Array, vectors: Array) -> None:
        self._centre = float(scores.mean()), vectors.mean(axis=0)
        vectors -= self._centre[1]
        errors = np.linalg.norm(vectors, axis=1)
        if np.count_nonzero(varies := errors > 0) < 3:
            return
        vectors = vectors[varies] / errors[varies, None]
        z = (scores - scores.mean())[varies] / errors[varies]
        with limit_threads(1, "blas"):
            self._df = len(z) ** 2 / np.sum((vectors @ vectors.T) ** 2)  # Satterthwaite (1946).
        # The mean of a gamma posterior that ends at 1. One direction of noise is not shrunk at all.
        shape, rate = (self._df - 1) / 2, self._df * np.mean(z**2) / 2
        if shape > 1e-9:
            below = gammainc(shape, rate)
            self._noise_share = (
                shape / rate * gammainc(shape + 1, rate) / below if below else shape / (shape + 1)
            )

    def _measure_deviation(self, evidence: Evidence) -> _Deviation:
        vector = self._loadings(evidence) - self._centre[1]
        z = (evidence.score - self._centre[0]) / (np.linalg.norm(vector) or math.inf)
        usual = 1 / self._noise_share
        wide = usual + _VARIANCE_OF_STANDING_OUT
        log_ratio = (z * z * (1 / usual - 1 / wide) - math.log(wide / usual)) / 2
        prior = 0.5 if evidence in self._planned else 0.5 / self._df
        return _Deviation(_unit(vector), float(z), float(expit(logit(prior) + log_ratio)))

    def _is_close(self, evidence: Evidence) -> bool:
        return bool(self._are_close(evidence.score, self._loadings(evidence), evidence.step))

    def _are_close(self, scores: Any, vectors: Array, steps: Any) -> Any:
        score, vector = self._runner_up
        return score - scores <= _CLOSE * np.sqrt(((vectors - vector) ** 2).sum(axis=-1) + steps**2)

    def _loadings(self, evidence: Evidence) -> Array:
        return loadings(self._design, evidence, self._use_effects)


def _unit(vector: Array) -> Array:
    return vector / (np.linalg.norm(vector) or 1.0)

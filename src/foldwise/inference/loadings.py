"""A short vector for each candidate, whose products are about the covariances of their scores."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from foldwise.data.rows import Array
from foldwise.inference.design import Design, Evidence
from foldwise.inference.noise import all_loadings

DIMENSIONS = 256


def loadings_of(design: Design, evidence: Sequence[Evidence]) -> Array:
    """One row each. Units count only if every candidate has effects for them."""
    use_effects = all(each.has_effects for each in evidence)
    return np.array([loadings(design, each, use_effects) for each in evidence])


def loadings(design: Design, evidence: Evidence, use_effects: bool) -> Array:
    if use_effects not in evidence.loadings:
        evidence.loadings[use_effects] = _condensed(all_loadings(design, evidence, use_effects))
    return evidence.loadings[use_effects]


def _condensed(values: Array) -> Array:
    """Sums with random signs keep products unbiased (Charikar, Chen and Farach-Colton 2002).

    Work on many candidates then takes no time or memory for each row of the table.
    """
    padded = np.zeros(-(-len(values) // DIMENSIONS) * DIMENSIONS)
    padded[: len(values)] = values * _signs(len(values))
    return padded.reshape(-1, DIMENSIONS).sum(axis=0)


@lru_cache(maxsize=4)
def _signs(length: int) -> Array:
    return np.random.default_rng(0).choice(np.array([-1, 1], np.int8), length)

"""How far a mean score, or a difference of two, may lie from the truth.

A row moves the score as a test row, which the stored predictions show, and as a training row,
which they mostly hide. The variance is the first as measured, plus an allowance for the second.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from foldwise.data.rows import Array
from foldwise.inference.design import Design, Evidence, concentration, normalised
from foldwise.inference.hard_cases import extra_variance

_ALLOWANCE = 0.25
"""For training rows, as a share of the corrected t-test's variance. Tuned by simulation."""
_MASKED_CLASSES_ALLOWANCE = 1.0
"""Ignored rows still affect the fit, and those with the largest loss can be much of a class."""


@dataclass(frozen=True)
class Noise:
    error: float
    """The standard error."""
    df: float
    n_units: int
    method: str
    repeat_gain: float = 0.0
    """The share by which unlimited repeats would shrink the error."""
    skew: float = 0.0
    """The skewness of the mean, where the interval is adjusted for it."""
    extra: tuple[float, float] = (0.0, 0.0)
    """Further variance if the true difference is negative, and if it is positive."""


def noise_of(design: Design, evidence: Evidence) -> Noise:
    if evidence.effects is None:
        return _from_folds(design, evidence)
    n = _count_units(design, evidence.effects)
    units = design.unit if n == design.n_units else f"{n} bundles of {design.unit}"
    df = min(n, design.n_informative) - 1
    # A sample in which two classifiers never disagree does not show that they never will. This
    # adds one such row, as Agresti and Min (2005) do for paired proportions.
    unseen = evidence.step**2
    testing = testing_variance(design, evidence.effects)
    if design.fitted_once:
        # With no allowance to absorb them, uneven and skewed effects must be adjusted for.
        even_df, skew = _shape(evidence.effects, n)
        error = (testing + unseen) ** 0.5
        return Noise(error, min(df, even_df), n, f"a t-test over {units}", skew=skew)

    corrected = _sum_of_squares(_fold_loadings(design, evidence))
    if len(design.folds) == 1:
        corrected = design.correction * testing
    allowance, shown = corrected * _allowance(design), _shown_training(design, evidence)
    variance = testing + unseen + max(allowance, shown)

    # Unlimited repeats would average away the noise of the shuffles, and nothing else.
    remaining = testing - _removable_by_repeats(design, evidence, testing)
    least = remaining + unseen + max(allowance * _share_that_stays(design), shown)
    gain = 1 - (least / variance) ** 0.5 if variance > 0 and not design.follows_time else 0.0
    method = f"the variation between {units} and between folds"
    extra = extra_variance(design, evidence, testing, corrected)
    return Noise(variance**0.5, df, n, method, gain, extra=extra)


def all_loadings(design: Design, evidence: Evidence, use_effects: bool) -> Array:
    """A vector whose products with other candidates' are about the covariances of their scores.

    Its sum of squares is the two main terms of the variance in `noise_of`.
    """
    of_folds = _fold_loadings(design, evidence)
    if not use_effects or evidence.effects is None:
        return of_folds
    of_units = _unit_loadings(design, evidence.effects)
    return np.concatenate([of_units, _allowance(design) ** 0.5 * of_folds])


def testing_variance(design: Design, effects: Array) -> float:
    """The variance due to test rows."""
    return _sum_of_squares(_unit_loadings(design, effects))


def shuffle_variance(design: Design, evidence: Evidence) -> float:
    """How much one repeat's mean score varies with its shuffle; 0 if no row is tested twice."""
    times = design.times_tested
    if evidence.residuals is None or not design.residual_df:
        return 0.0
    by_fold = evidence.residuals.sum(axis=1)
    return float(by_fold.var() * times / len(by_fold) / (1 - 1 / times))


def _unit_loadings(design: Design, effects: Array) -> Array:
    """As Bayle et al. (2020), but after averaging each unit over the repeats."""
    n = _count_units(design, effects)
    return effects * (n / (n - 1)) ** 0.5


def _fold_loadings(design: Design, evidence: Evidence) -> Array:
    """Their sum of squares is the corrected t-test's variance (Nadeau and Bengio 2003)."""
    scale = design.correction / max(len(evidence.by_fold) - 1, 1)
    return (evidence.by_fold - evidence.score) * scale**0.5


def _allowance(design: Design) -> float:
    return _MASKED_CLASSES_ALLOWANCE if design.masks_classes else _ALLOWANCE


def _count_units(design: Design, effects: Array) -> int:
    """Bundles are fewer than the design's units; groups and blocks of time together are more."""
    return min(design.n_units, len(effects))


def _sum_of_squares(values: Array) -> float:
    return float(values @ values)


def _removable_by_repeats(design: Design, evidence: Evidence, testing: float) -> float:
    if design.residual_df:
        return min(shuffle_variance(design, evidence) / design.times_tested, testing)
    # One repeat cannot measure it. In simulations it was about a third, with five folds.
    return testing * min(1, 4 / design.train_to_test) / 3 if design.train_to_test else 0.0


def _share_that_stays(design: Design) -> float:
    """Of the corrected t-test's variance, with unlimited repeats."""
    return 1 - 1 / (len(design.folds) * design.correction)


def _from_folds(design: Design, evidence: Evidence) -> Noise:
    n = len(evidence.by_fold)
    if n == 1:
        if design.n_units > 1:
            return Noise(np.inf, 1, 1, "no interval, as this scorer needs several folds for one")
        return Noise(np.inf, 1, 1, f"no interval, as the test rows span too few {design.unit}")
    error = max(_sum_of_squares(_fold_loadings(design, evidence)) ** 0.5, evidence.step)
    gain = 1 - _share_that_stays(design) ** 0.5
    return Noise(error, n - 1, min(n, design.n_units), "the corrected t-test", gain)


def _shown_training(design: Design, evidence: Evidence) -> float:
    """The variance due to training rows, where it is large enough to show.

    A row that changes the fit moves a whole fold's test rows together, so the fold's residual is
    larger than its parts can explain. Pairs of rows that act on each other can make it twice as
    large, and so can chance; only what lies beyond both counts.
    """
    residuals, df = evidence.residuals, design.residual_df
    if residuals is None or df < 1:
        return 0.0
    together = np.mean(residuals.sum(axis=1) ** 2)
    apart = residuals.shape[1] * residuals.var(axis=1, ddof=1).mean()
    excess = together - max(2, chdtri(df, 0.001) / df) * apart
    # Folds differ only in the few rows that they leave out, so they show little of it.
    return float(excess * design.train_to_test / (1 - 1 / design.times_tested))


def _shape(effects: Array, n: int) -> tuple[float, float]:
    """The degrees of freedom (Satterthwaite 1946), and the skewness of the effects' sum."""
    unevenness = concentration(effects) - 1 / n
    return 2 / unevenness if unevenness > 0 else np.inf, float(np.sum(normalised(effects) ** 3))

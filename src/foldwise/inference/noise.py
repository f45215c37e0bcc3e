"""How far a mean score, or a difference of two, may lie from the truth.

A row moves the score as a test row, which the stored predictions show, and as a training row,
which they mostly hide. The variance is the first as measured, plus an allowance for the second.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from foldwise.data.rows import Array
from foldwise.inference.design import Design, Evidence

_ALLOWANCE = 0.25
"""For training rows, as a share of the corrected t-test's variance. Tuned by simulation."""
_MASKED_CLASSES_ALLOWANCE = 1.0
"""Ignored rows still sway the fit, and the worst missed can be much of a rare class."""


@dataclass(frozen=True)
class Noise:
    error: float
    """The standard error."""
    df: float
    n_units: int
    method: str
    repeat_gain: float = 0.0
    skew: float = 0.0
    """The skewness of the mean, where it is allowed for."""


def noise_of(design: Design, evidence: Evidence) -> Noise:
    if evidence.effects is None:
        return _from_folds(design, evidence)
    n = min(design.n_units, len(evidence.effects))
    # As Bayle et al. (2020), but after averaging each unit over the repeats.
    testing = float(evidence.effects @ evidence.effects) * n / (n - 1)
    # A sample in which two classifiers never disagree does not show that they never will. This
    # adds one such row, as Agresti and Min (2005) do for paired proportions.
    unseen = evidence.step**2
    units = design.unit if n == design.n_units else f"{n} bundles of {design.unit}"
    df = min(n, design.n_informative) - 1
    if design.fitted_once:
        # With no allowance to absorb them, uneven and lopsided effects must be reckoned with.
        even_df, skew = _shape(evidence.effects, n)
        error = (testing + unseen) ** 0.5
        return Noise(error, min(df, even_df), n, f"a t-test over {units}", skew=skew)
    times, scores = design.times_tested, evidence.by_fold
    corrected = design.correction * (float(scores.var(ddof=1)) if len(scores) > 1 else testing)
    allowance = corrected * (_MASKED_CLASSES_ALLOWANCE if design.masks_classes else _ALLOWANCE)
    shown = _shown_training(design, evidence)
    variance = testing + unseen + max(allowance, shown)

    # Endless repeats would average away the luck of the shuffles, and nothing else.
    luck = min(shuffle_variance(design, evidence) / times, testing)
    if not residual_df(design):
        # One repeat cannot measure it. In simulations it was about a third, with five folds.
        luck = testing * min(1, 4 / design.train_to_test) / 3 if design.train_to_test else 0.0
    allowance *= 1 - 1 / (len(scores) * design.correction)
    endless = testing - luck + unseen + max(allowance, shown)
    can_repeat = variance > 0 and not design.follows_time
    gain = 1 - (endless / variance) ** 0.5 if can_repeat else 0.0
    return Noise(variance**0.5, df, n, f"the variation between {units} and between folds", gain)


def shuffle_variance(design: Design, evidence: Evidence) -> float:
    """How much one repeat's mean score varies with its shuffle; 0 if no row is tested twice."""
    times = design.times_tested
    if evidence.residuals is None or not residual_df(design):
        return 0.0
    by_fold = evidence.residuals.sum(axis=1)
    return float(by_fold.var() * times / len(by_fold) / (1 - 1 / times))


def residual_df(design: Design) -> float:
    times = design.times_tested
    return max(len(design.folds) - times, 0) * (1 - 1 / times)


def loadings(design: Design, evidence: Evidence, use_effects: bool) -> Array:
    """A vector whose products with other candidates' are about the covariances of their scores."""
    scale = design.correction / max(len(evidence.by_fold) - 1, 1)
    deviations = (evidence.by_fold - evidence.score) * scale**0.5
    if evidence.effects is None or not use_effects:
        return deviations
    return np.concatenate([evidence.effects, _ALLOWANCE**0.5 * deviations])


def _from_folds(design: Design, evidence: Evidence) -> Noise:
    scores, n = evidence.by_fold, len(evidence.by_fold)
    if n == 1:
        if design.n_units > 1:
            return Noise(np.inf, 1, 1, "no interval, as this scorer needs several folds for one")
        return Noise(np.inf, 1, 1, f"no interval, as the test rows span too few {design.unit}")
    error = max(float(np.sqrt(design.correction * scores.var(ddof=1))), evidence.step)
    gain = 1 - (1 - 1 / (n * design.correction)) ** 0.5
    return Noise(error, n - 1, min(n, design.n_units), "the corrected t-test", gain)


def _shown_training(design: Design, evidence: Evidence) -> float:
    """The variance due to training rows, where it is large enough to show.

    A row that sways the fit moves a whole fold's test rows together, so the fold's residual is
    larger than its parts can explain. Pairs of rows that act on each other can make it twice as
    large, and so can chance; only what lies beyond both counts.
    """
    residuals, df = evidence.residuals, residual_df(design)
    if residuals is None or df < 1:
        return 0.0
    together = np.mean(residuals.sum(axis=1) ** 2)
    apart = residuals.shape[1] * residuals.var(axis=1, ddof=1).mean()
    excess = together - max(2, chdtri(df, 0.001) / df) * apart
    # Folds differ only in the few rows that they leave out, so they show little of it.
    return float(excess * design.train_to_test / (1 - 1 / design.times_tested))


def _shape(effects: Array, n: int) -> tuple[float, float]:
    """The degrees of freedom (Satterthwaite 1946), and the skewness of the effects' sum."""
    if not effects.any():
        return np.inf, 0.0
    scaled = effects / np.abs(effects).max()
    scaled /= np.linalg.norm(scaled)
    squares = scaled * scaled
    unevenness = float(squares @ squares) - 1 / n
    return 2 / unevenness if unevenness > 0 else np.inf, float(squares @ scaled)

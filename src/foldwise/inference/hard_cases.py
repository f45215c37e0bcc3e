"""Signs that a difference may be much larger than the sample's own variance suggests.

In these cases the variance grows with the true difference, so a sample that understates the one
understates the other. Only an end of the interval that points away from 0 gets the extra variance,
so the test of no difference keeps its power. The constants were tuned by simulation.
"""

import numpy as np

from foldwise.inference.design import Design, Evidence, concentration

_NESTED_SKEWNESS = 1.0
_HIDDEN_OUTLIERS_RATIO = 12.0
_HIDDEN_OUTLIERS_FACTOR = 6.0
_FEW_ROWS = 150
_FEW_ROWS_FACTOR = 1.25


def extra_variance(
    design: Design, difference: Evidence, testing: float, corrected: float
) -> tuple[float, float]:
    """For a negative and for a positive true difference.

    `testing` is the variance due to test rows, and `corrected` is the corrected t-test's.
    """
    either_way = _hidden_outliers(difference) * _HIDDEN_OUTLIERS_FACTOR * corrected
    either_way += _few_hits(design) * _FEW_ROWS_FACTOR * testing
    skewness = _skewness_of_folds(design, difference)
    return (
        either_way + (skewness > _NESTED_SKEWNESS) * corrected,
        either_way + (skewness < -_NESTED_SKEWNESS) * corrected,
    )


def _few_hits(design: Design) -> float:
    """From 0 to 1: whether the metric counts hits or ranks among few rows of the rarer classes.

    Those rows decide the shape of a tree as well as its score, and no reshuffle shows that.
    """
    return float(np.clip(2 - design.n_informative / _FEW_ROWS, 0, 1)) if design.hits_among else 0.0


def _skewness_of_folds(design: Design, difference: Evidence) -> float:
    """The sign of nested models: it is far below 0 if the challenger has one more coefficient.

    Each fold then charges the larger model the square of that coefficient's error, so the folds'
    residuals are skewed like a chi-squared variable.
    """
    if difference.residuals is None or design.residual_df < 1:
        return 0.0
    residuals = difference.residuals.sum(axis=1)
    spread = np.sqrt(np.mean(residuals**2))
    is_rounding = spread <= 1e-9 * np.abs(difference.by_fold).max()
    return 0.0 if is_rounding else float(np.mean((residuals / spread) ** 3))


def _hidden_outliers(difference: Evidence) -> float:
    """From 0 to 1: whether a few rows dominate each model's score, but cancel in the difference.

    Such rows still move every fit that trains on them, as under least squares scored by MAE.
    """
    if difference.effects is None or not difference.effects.any():
        return 0.0
    ratio = difference.concentration / concentration(difference.effects)
    return float(np.clip(ratio / _HIDDEN_OUTLIERS_RATIO - 1, 0, 1))

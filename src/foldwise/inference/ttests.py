"""The two usual tests on fold scores, given for reference."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from foldwise.data.folds import Folds
from foldwise.data.rows import Array


@dataclass(frozen=True)
class TTest:
    """A two-sided test, with its 95% interval."""

    statistic: float
    pvalue: float
    interval: tuple[float, float]


def paired_t(a_scores: Array, b_scores: Array) -> TTest:
    """Treats the folds as independent, which they are not: it is far too sure."""
    return _test(np.subtract(a_scores, b_scores), 1 / len(a_scores))


def corrected_t(a_scores: Array, b_scores: Array, folds: Folds) -> TTest:
    """Allows for the rows that folds share (Nadeau and Bengio 2003)."""
    return _test(np.subtract(a_scores, b_scores), correction(folds))


def correction(folds: Folds) -> float:
    """What the corrected test multiplies the variance of the fold scores by."""
    return float(1 / len(folds) + folds.test_sizes.sum() / max(folds.train_sizes.sum(), 1))


def _test(differences: Array, factor: float) -> TTest:
    if not differences.any():
        return TTest(0.0, 1.0, (0.0, 0.0))
    df, mean = len(differences) - 1, float(differences.mean())
    if df == 0:
        return TTest(0.0, 1.0, (-np.inf, np.inf))
    error = float(np.sqrt(factor * differences.var(ddof=1)))
    statistic = mean / error if error else float(np.copysign(np.inf, mean))
    reach = float(stdtrit(df, 0.975)) * error
    return TTest(statistic, float(2 * stdtr(df, -abs(statistic))), (mean - reach, mean + reach))

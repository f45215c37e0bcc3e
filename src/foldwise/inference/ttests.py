"""The two usual tests on fold scores, given for reference."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from foldwise.data.rows import Array
from foldwise.inference.design import Design, Evidence


@dataclass(frozen=True)
class TTest:
    """A two-sided test, with its 95% interval."""

    statistic: float
    pvalue: float
    interval: tuple[float, float]


def paired_t(challenger: Evidence, baseline: Evidence) -> TTest:
    """Treats the folds as independent. They are not, so it is overconfident."""
    return _test(challenger.by_fold - baseline.by_fold, 1 / len(baseline.by_fold))


def corrected_t(design: Design, challenger: Evidence, baseline: Evidence) -> TTest:
    """Adjusts for the rows that folds share (Nadeau and Bengio 2003)."""
    return _test(challenger.by_fold - baseline.by_fold, design.correction)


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

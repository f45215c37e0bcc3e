"""How far a mean score, or a difference of two, may lie from the truth."""

from dataclasses import dataclass

import numpy as np

from foldwise.core.rows import Array
from foldwise.inference.design import Design, Evidence


@dataclass(frozen=True)
class Noise:
    error: float
    """The standard error."""
    df: float
    method: str
    repeat_gain: float = 0.0


def noise_of(design: Design, evidence: Evidence) -> Noise:
    scores, effects = evidence.scores, evidence.effects
    folds = design.correction * scores.var(ddof=1) if len(scores) > 1 else 0.0
    if effects is None:
        return Noise(
            np.sqrt(folds) if len(scores) > 1 else np.inf,
            max(len(scores) - 1, 1),
            "corrected t-test",
        )
    n = min(design.n_units, len(effects))
    variance = effects @ effects * n / (n - 1) + 0.2 * folds + (1.5 * evidence.score / n) ** 2
    return Noise(np.sqrt(variance), n - 1, f"stored predictions, with {design.unit} as the unit")


def loadings(design: Design, evidence: Evidence, use_effects: bool) -> Array:
    """A vector whose products with other candidates' are about the covariances of their scores."""
    deviations = (evidence.scores - evidence.score) * np.sqrt(
        design.correction / max(len(evidence.scores) - 1, 1)
    )
    if evidence.effects is None or not use_effects:
        return deviations
    return np.concatenate([evidence.effects, np.sqrt(0.2) * deviations])

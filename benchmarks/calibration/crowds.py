"""Crowds of 200 candidates: false winners, real winners and the winner's expected score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from benchmarks.calibration.cache import new_study

SIZE, ROWS, WINNER = 200, 200, 100


@dataclass(frozen=True)
class Crowd:
    """Each candidate fits a line to its own noisy hint of the target; the first is the baseline."""

    name: str
    strength: float = 0.5
    """The correlation of each hint with the target."""
    winner: float | None = None
    """The same for the one candidate that is truly better, if there is one."""
    smoothing: float = 0
    """How alike neighbouring candidates are, as in a sweep."""
    tails: float | None = None
    seeds: bool = False
    """All share one hint, and differ only in a bootstrap of the rows."""

    def draw(self, random):
        shape = (ROWS, SIZE)
        y = random.standard_t(self.tails, ROWS) if self.tails else random.normal(size=ROWS)
        noise = random.normal(size=(ROWS, 1) if self.seeds else shape)
        if self.smoothing:
            kernel = gaussian_filter1d(np.eye(SIZE), self.smoothing, mode="wrap")
            noise = noise @ kernel / np.linalg.norm(kernel[0])
        strength = np.full(SIZE, self.strength)
        strength[WINNER] = self.winner or self.strength
        X = np.outer(y, strength) + np.sqrt(1 - strength**2) * noise
        return X, y, random.exponential(size=shape) if self.seeds else np.ones(shape)


CROWDS = [
    Crowd("tied"),
    Crowd("tied, alike", smoothing=10),
    Crowd("tied, heavy tails", tails=3),
    Crowd("tied, useless", strength=0),
    Crowd("tied, seeds", seeds=True),
    Crowd("one winner", winner=0.75),
    Crowd("one winner, alike", winner=0.7, smoothing=10),
    Crowd("one clear winner", winner=0.9),
]


def lines(X, y, weights, train, test):
    """Predictions of one weighted least-squares line for each column."""
    shares = weights[train] / weights[train].sum(axis=0)
    centred = X - (shares * X[train]).sum(axis=0)
    slopes = y[train] @ (shares * centred[train]) / (shares * centred[train] ** 2).sum(axis=0)
    return y[train] @ shares + slopes * centred[test]


def _one_study(crowd, draw):
    X, y, weights = crowd.draw(np.random.default_rng(draw))
    study = new_study(y, {}, n_classes=0)
    folds = [lines(X, y, weights, *split) for split in study.folds]
    for candidate in range(SIZE):
        study.add_predictions(str(candidate), [fold[:, candidate] for fold in folds])
    board = study.leaderboard()
    frame, special = board.to_frame(), str(WINNER)
    tied = frame.drop(special) if crowd.winner else frame
    corrected = study.compare(special).corrected_t
    return {
        "any false better": (tied["verdict"] == "better").any(),
        "winner found": frame.loc[special, "verdict"] == "better",
        # Holm's first step decides, unless a tied candidate is wrongly rejected before it.
        "found by Holm": corrected.statistic > 0 and corrected.pvalue < 0.05 / (SIZE - 1),
        "top": frame["score"].iloc[0],
        "expected": board.expected_score,
        "tied": tied["score"].mean(),
        "special": frame.loc[special, "score"],
        "special won": board.winner == special,
    }


def report_crowds(draws):
    rows = {}
    for crowd in CROWDS:
        mean = pd.DataFrame([_one_study(crowd, draw) for draw in range(draws)]).mean()
        won = mean["special won"] if crowd.winner else 0
        truth = won * mean["special"] + (1 - won) * mean["tied"]
        verdicts = mean.iloc[: 3 if crowd.winner else 1].to_dict()
        optimism = {"optimism": mean["top"] - truth, "removed": mean["top"] - mean["expected"]}
        rows[crowd.name] = optimism | verdicts
    return [pd.DataFrame.from_dict(rows, orient="index")]

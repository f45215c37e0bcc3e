"""The public tables that the benchmark runs on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

# name: file, separator, target. The code was tuned on the first two only.
_FILES = {
    "mercedes": ("mercedes-train.csv", ",", "y"),
    "diamonds": ("diamonds.csv", ",", "price"),
    "housing": ("california-housing.csv", ",", "median_house_value"),
    "bank": ("bank-additional-full.csv", ";", "duration"),
}
NAMES = tuple(_FILES)


@dataclass(frozen=True)
class Table:
    X: pd.DataFrame
    y: pd.Series
    categories: list[str]
    """The columns to encode one-hot."""

    @property
    def numbers(self) -> pd.DataFrame:
        return self.X.select_dtypes("number")

    def sample(self, n_rows: int | None) -> "Table":
        rows = np.sort(np.random.default_rng(0).permutation(len(self.y))[:n_rows])
        return Table(self.X.iloc[rows], self.y.iloc[rows], self.categories)


def load(name: str, folder: Path) -> Table:
    file, sep, target = _FILES[name]
    X = pd.read_csv(folder / file, sep=sep).fillna(0)
    y, categories = X.pop(target), list(X.select_dtypes(exclude="number"))
    if name != "mercedes":
        X = X.assign(**{each: pd.factorize(X[each])[0] for each in categories})
    return Table(X, y, categories)

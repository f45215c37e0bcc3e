"""The public tables that the benchmark runs on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

NAMES = ("mercedes", "real-estate", "diamonds")


@dataclass(frozen=True)
class Table:
    X: pd.DataFrame
    y: pd.Series
    categories: list[str]
    """The columns to encode one-hot."""

    @property
    def numbers(self) -> pd.DataFrame:
        return self.X.select_dtypes("number")

    def sample(self, n_rows: int) -> "Table":
        rows = np.sort(np.random.default_rng(0).permutation(len(self.y))[:n_rows])
        return Table(self.X.iloc[rows], self.y.iloc[rows], self.categories)


def load(name: str, folder: Path) -> Table:
    if name == "mercedes":
        X = pd.read_csv(folder / "mercedes-train.csv")
        y = X.pop("y")
        return Table(X, y, list(X.select_dtypes(exclude="number")))
    if name == "real-estate":
        X = pd.read_excel(folder / "real-estate.xlsx", engine="calamine").drop(columns="No")
        y = X.pop("Y house price of unit area")
        return Table(X, y, ["X4 number of convenience stores"])
    X = pd.read_csv(folder / "diamonds.csv")
    y, categories = X.pop("price"), ["cut", "color", "clarity"]
    return Table(X.assign(**{name: pd.factorize(X[name])[0] for name in categories}), y, categories)

"""Small training samples of large public tables, each with other rows of the table to score on."""

import os
import zlib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import train_test_split

TABLES = {
    "tuning": ("housing", "king-county", "abalone", "adult", "bank", "wine"),
    "report": ("diamonds", "seoul-bikes", "spending", "magic", "air-quality", "letters"),
}
DRAWS = {"tuning": {200: 2, 600: 2, 2000: 1}, "report": {200: 3, 600: 3, 2000: 1}}
"""How many samples of each size are drawn from each table."""
NEW_ROWS = 5000

_CLASSIFICATION = {"adult", "bank", "wine", "magic", "air-quality", "letters"}
_SPENDING_LEAKS = [
    *("zper", "outpdol", "drugdol", "suppdol", "inpdol", "lnmeddol", "binexp"),
    *("mentdol", "totadm", "inpmis", "mentvis", "mdvis", "notmdvis"),
]
# name: file, how to read it, target, columns to drop
_FILES = {
    "housing": ("california-housing.csv", {}, "median_house_value", []),
    "king-county": ("king-county.csv", {}, "price", ["id", "date"]),
    "abalone": ("abalone.csv", {"header": None}, 8, []),
    "adult": ("adult.csv", {"header": None, "skipinitialspace": True}, 14, [2]),
    "bank": ("bank-additional-full.csv", {"sep": ";"}, "y", ["duration"]),
    "wine": ("winequality-white.csv", {"header": None}, 11, []),
    "diamonds": ("diamonds.csv", {}, "price", []),
    "seoul-bikes": ("seoul-bikes.csv", {"encoding": "latin-1"}, "Rented Bike Count", ["Date"]),
    "spending": ("randhie.csv", {}, "meddol", _SPENDING_LEAKS),
    "magic": ("magic.csv", {}, "class", []),
    "air-quality": (
        "air-quality.csv",
        {"sep": ";", "decimal": ",", "na_values": [-200], "usecols": range(2, 15)},
        "CO(GT)",
        ["NMHC(GT)", "C6H6(GT)", "NOx(GT)", "NO2(GT)"],
    ),
    "letters": ("letter.csv", {"header": None}, 0, []),
}


@cache
def read_table(name):
    file, options, target, dropped = _FILES[name]
    frame = pd.read_csv(Path(os.environ["FOLDWISE_DATA"]) / file, **options)
    frame = frame.drop(columns=dropped).dropna(subset=target).drop_duplicates()
    if name == "letters":
        frame = frame[frame[target].isin(list("BDEHKR"))]  # Six that are easy to confuse.
    y = frame.pop(target)
    if name == "wine":
        y = y.clip(5, 7)  # The rarest grade has only five rows.
    if name == "air-quality":
        y = y > 4.5  # A rare class: about 7% of the hours.
    y = pd.factorize(y, sort=True)[0] if name in _CLASSIFICATION else y.to_numpy(float)
    frame.columns = [f"x{place}" for place in range(frame.shape[1])]
    return frame.reset_index(drop=True), y


@dataclass(frozen=True)
class Sample:
    table: str
    n_rows: int
    draw: int

    @property
    def name(self):
        return f"{self.table}-{self.n_rows}-{self.draw}"

    @property
    def has_classes(self):
        return self.table in _CLASSIFICATION

    @property
    def scoring(self):
        return "neg_log_loss" if self.has_classes else "neg_mean_squared_error"

    @cached_property
    def _split(self):
        X, y = read_table(self.table)
        return train_test_split(
            X,
            y,
            train_size=self.n_rows,
            test_size=min(NEW_ROWS, len(y) - self.n_rows),
            stratify=y if self.has_classes else None,
            random_state=zlib.crc32(self.name.encode()),
        )

    @property
    def target_scale(self):
        """Amounts are standardised, so that one range of penalties suits every table."""
        y = self._split[2]
        return (0, 1) if self.has_classes else (y.mean(), y.std())

    @cached_property
    def frames(self):
        """X, X_new, y and y_new, with the table's text columns and missing values."""
        X, X_new, y, y_new = self._split
        if not self.has_classes:
            centre, spread = self.target_scale
            y, y_new = (y - centre) / spread, (y_new - centre) / spread
        return X, X_new, y, y_new

    @cached_property
    def arrays(self):
        """The same as standardised numbers, which every model accepts."""
        X, X_new, y, y_new = self.frames
        both = pd.concat([X, X_new], ignore_index=True)
        for column in both.select_dtypes(exclude="number"):
            both[column] = pd.factorize(both[column], sort=True)[0]
        training = both.iloc[: len(X)]
        scaled = ((both - training.mean()) / training.std().replace(0, 1)).fillna(0).to_numpy(float)
        return scaled[: len(X)], scaled[len(X) :], y, y_new

    def loss(self, predicted):
        """The log loss of probabilities, or the mean squared error of values, on the new rows."""
        y_new = self.frames[3]
        if self.has_classes:
            predicted = np.asarray(predicted, float)
            return log_loss(y_new, predicted / predicted.sum(axis=1, keepdims=True))
        return mean_squared_error(y_new, predicted)

    def loss_of(self, model):
        predict = model.predict_proba if self.has_classes else model.predict
        return self.loss(predict(self.arrays[1]))


def samples(half):
    """Every sample of one half, the first draws first."""
    draws = DRAWS[half]
    return [
        Sample(table, n_rows, draw)
        for draw in range(max(draws.values()))
        for n_rows in draws
        for table in TABLES[half]
        if draw < draws[n_rows]
    ]

"""Sound tables: public ones without their known leaks, and made-up ones with categories."""

import os
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    """The target is its column `target`."""
    flags: list[str] = field(default_factory=list)
    """What a user who knows the table would give `foldwise run`."""

    def sample(self, n_rows, random):
        rows = np.sort(random.permutation(len(self.frame))[:n_rows])
        return replace(self, frame=self.frame.iloc[rows].reset_index(drop=True))


def read(file, **options):
    path = Path(os.environ["FOLDWISE_DATA"]) / file
    if path.suffix == ".xlsx":
        return pd.read_excel(path, engine="calamine")
    return pd.read_csv(path, **options)


def _public(file, target, drop=(), flags="", **options):
    frame = read(file, **options).drop(columns=list(drop)).rename(columns={target: "target"})
    return Table(
        frame.rename(columns=lambda e: e if isinstance(e, str) else f"x{e}"), flags.split()
    )


def _bundled(name):
    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    target = bunch.target if name == "diabetes" else "class " + bunch.target.astype(str)
    return Table(bunch.data.assign(target=target))


def _spending(one_row_each):
    frame = read("randhie.csv")
    frame = frame.drop_duplicates("zper") if one_row_each else frame
    frame = frame[["zper", "plan", "site", "xage", "disea", "logc", "female", "income"]].assign(
        target=np.log1p(frame["meddol"])
    )
    return Table(frame, [] if one_row_each else ["--groups", "zper"])


def _with_categories(sizes, share, classify=False):
    """Independent rows, of whose variance each category explains `share`."""
    random, n_rows = np.random.default_rng(sum(sizes.values())), 5000
    frame = pd.DataFrame(random.normal(size=(n_rows, 3)).round(2), columns=["a", "b", "c"])
    target = (frame["a"] + random.normal(size=n_rows)) * ((1 - share * len(sizes)) / 2) ** 0.5
    for name, size in sizes.items():
        popularity = 1 / np.arange(3, size + 3)
        codes = random.choice(size, n_rows, p=popularity / popularity.sum())
        frame[name] = [f"{name[:2]}{code}" for code in codes]
        target += random.normal(0, share**0.5, size)[codes]
    return Table(frame.assign(target=np.where(target > 0, "yes", "no") if classify else target))


_HOURS = ["instant", "casual", "registered"]
_PRICE = "Y house price of unit area"
_LOADERS = {
    "tuning": {
        "diamonds": partial(_public, "diamonds.csv", "price"),
        "bank": partial(_public, "bank-additional-full.csv", "y", ["duration"], sep=";"),
        "titanic": partial(_public, "titanic.csv", "survived", ["alive"]),
        "abalone": partial(_public, "abalone.csv", 8, (), "--task regression", header=None),
        "mercedes": partial(_public, "mercedes-train.csv", "y"),
        "spending by year": partial(_spending, False),
        "iris": partial(_bundled, "iris"),
        "diabetes": partial(_bundled, "diabetes"),
        "towns": partial(_with_categories, {"town": 40}, 0.4),
        "makes": partial(_with_categories, {"make": 25, "colour": 8}, 0.3, True),
    },
    "report": {
        "housing": partial(_public, "california-housing.csv", "median_house_value"),
        "king county": partial(_public, "king-county.csv", "price"),
        "real estate": partial(_public, "real-estate.xlsx", _PRICE),
        "adult": partial(_public, "adult.csv", 14, header=None, skipinitialspace=True),
        "letters": partial(_public, "letter.csv", 0, header=None),
        "magic": partial(_public, "magic.csv", "class"),
        "bikes": partial(_public, "bike-hour.csv", "cnt", _HOURS, "--time dteday"),
        "seoul": partial(
            _public, "seoul-bikes.csv", "Rented Bike Count", (), "--time Date", encoding="latin-1"
        ),
        "spending": partial(_spending, True),
        "tumours": partial(_bundled, "breast_cancer"),
        "wines": partial(_bundled, "wine"),
        "digits": partial(_bundled, "digits"),
        "products": partial(_with_categories, {"product": 150}, 0.6),
        "shops": partial(_with_categories, {"shop": 60, "product_id": 300}, 0.3),
        "cities": partial(_with_categories, {"city": 100}, 0.5, True),
        "jobs": partial(_with_categories, {"occupation": 45, "education": 7}, 0.3),
        "airlines": partial(_with_categories, {"airline": 15, "origin": 80}, 0.15, True),
        "breeds": partial(_with_categories, {"breed": 70}, 0.4),
        "crops": partial(_with_categories, {"variety": 30, "soil": 6}, 0.35),
        "courses": partial(_with_categories, {"course": 120}, 0.25, True),
    },
}
NAMES = {half: list(loaders) for half, loaders in _LOADERS.items()}


@cache
def load(name):
    return (_LOADERS["tuning"] | _LOADERS["report"])[name]()

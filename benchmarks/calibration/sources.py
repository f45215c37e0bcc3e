"""Populations to draw samples from: simulated, or large public tables."""

import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit


@dataclass
class Sample:
    X: np.ndarray
    y: np.ndarray
    options: dict = field(default_factory=dict)
    """`groups`, `time` or `sample_weight`, as `Study` takes them."""


def _curved(X):
    return X[:, 0] + np.sin(2 * X[:, 1]) + 0.7 * X[:, 2] * X[:, 3] + 0.3 * X[:, 4]


def linear(random, n, columns=6, tails=None):
    X = random.normal(size=(n, columns))
    noise = random.standard_t(tails, n) if tails else random.normal(size=n)
    return Sample(X, X @ (1 / np.arange(1, columns + 1)) + noise)


def friedman(random, n):
    X = random.random((n, 7))
    signal = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2
    return Sample(X, signal + 10 * X[:, 3] + 5 * X[:, 4] + random.normal(scale=2, size=n))


def outliers(random, n):
    X = random.normal(size=(n, 5))
    scale = random.choice([0.5, 1.5, 5], p=[0.82, 0.14, 0.04], size=n)
    return Sample(X, _curved(X) + scale * random.normal(size=n))


def classes(random, n, offset=0.0):
    X = random.normal(size=(n, 6))
    return Sample(X, (random.random(n) < expit(1.3 * _curved(X) + offset)).astype(int))


def weighted(random, n, spread=0.7):
    X = random.normal(size=(n, 5))
    weights = random.lognormal(sigma=spread, size=n)
    return Sample(X, _curved(X) + random.normal(size=n), {"sample_weight": weights})


def grouped(random, n, count=40, classify=False):
    groups = random.choice(count, size=n, p=random.dirichlet(np.full(count, 4)))
    X = 0.7 * random.normal(size=(count, 5))[groups] + 0.7 * random.normal(size=(n, 5))
    y = _curved(X) + 0.7 * random.normal(size=count)[groups] + 0.7 * random.normal(size=n)
    return Sample(X, (y > 0).astype(int) if classify else y, {"groups": groups})


def series(random, n, memory=0.7):
    walk = random.normal(size=(n, 6))
    for step in range(1, n):
        walk[step] = memory * walk[step - 1] + np.sqrt(1 - memory**2) * walk[step]
    return Sample(walk[:, :5], _curved(walk) + walk[:, 5], {"time": np.arange(n)})


# name: file, how to read it, target, features
_TABLES = {
    "diamonds": ("diamonds.csv", {}, "price", ["carat", "cut", "color", "clarity", "depth"]),
    "housing": (
        "california-housing.csv",
        {},
        "median_house_value",
        ["median_income", "longitude", "latitude", "housing_median_age", "total_rooms"],
    ),
    "mercedes": (
        "mercedes-train.csv",
        {},
        "y",
        ["X314", "X315", "X29", "X118", "X127", "X189", "X47", "ID"],
    ),
    "bikes": ("bike-hour.csv", {}, "cnt", ["hr", "temp", "hum", "workingday", "weathersit"]),
    "spending": ("randhie.csv", {}, "meddol", ["xage", "disea", "physlm", "logc", "female"]),
    "adult": ("adult.csv", {"header": None}, 14, [4, 0, 5, 7, 9, 10, 12]),
    "bank": (
        "bank-additional-full.csv",
        {"sep": ";"},
        "y",
        ["euribor3m", "age", "pdays", "contact", "cons.conf.idx", "campaign"],
    ),
    "letters": ("letter.csv", {"header": None}, 0, [7, 8, 9, 11, 12, 13, 15]),
}


@cache
def read_table(name):
    file, options, target, features = _TABLES[name]
    frame = pd.read_csv(Path(os.environ["FOLDWISE_DATA"]) / file, **options)
    if name == "letters":
        frame = frame[frame[target].isin(list("BDEHKR"))]
    for column in [target, *features]:
        if not pd.api.types.is_numeric_dtype(frame[column]):
            frame[column] = pd.factorize(frame[column], sort=True)[0]
    X = frame[features].fillna(0).to_numpy(float)
    return (X - X.mean(axis=0)) / X.std(axis=0), frame[target].to_numpy(), frame


def table(random, n, name):
    X, y, _ = read_table(name)
    chosen = random.choice(len(y), n, replace=False)
    return Sample(X[chosen], y[chosen])


def people(random, n):
    """Every year's spending, on a log scale, of enough people to give about `n` rows."""
    X, y, frame = read_table("spending")
    person = frame["zper"].to_numpy()
    everyone = np.unique(person)
    chosen = np.isin(person, random.choice(everyone, n * len(everyone) // len(y), replace=False))
    return Sample(X[chosen], np.log1p(y[chosen]), {"groups": person[chosen]})


def days(random, n):
    """Hours drawn from two years of bicycle hire, each with its day as its time."""
    X, y, _ = read_table("bikes")
    chosen = np.sort(random.choice(len(y), n, replace=False))
    return Sample(X[chosen], y[chosen].astype(float), {"time": chosen // 24})

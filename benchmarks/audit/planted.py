"""Plant leaks of many strengths, and count those that matter and are found."""

import zlib
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict

import foldwise as fw
from benchmarks.audit import tables

TABLES = {
    "tuning": ("diamonds", "bank", "abalone", "diabetes"),
    "report": ("housing", "king county", "real estate", "adult", "magic", "tumours"),
}
_SIZES = (300, 600, 1500)
_ENTITY_NAMES = ("patient_id", "customer", "subject", "ref", "code")
_BOOSTER = {"n_estimators": 60, "min_child_samples": 3, "learning_rate": 0.2, "verbose": -1}


class Leak(NamedTuple):
    X: pd.DataFrame
    y: Any
    column: str | None
    groups: Any = None
    """What honest folds keep apart. Without them, an honest model lacks the column."""


def _copy(X, y, random):
    return Leak(X.assign(extra=random.uniform(-3, 3) * y + random.normal()), y, "extra")


def _near_copy(X, y, random):
    if _has_classes(y):
        values = np.where(random.random(len(y)) < random.uniform(0.005, 0.04), 1 - y, y)
    else:
        values = y + random.normal(0, random.uniform(0.01, 0.2) * y.std(), len(y))
    return Leak(X.assign(extra=values), y, "extra")


def _row_id(X, y, random):
    """The rows were numbered after being more or less sorted by the target."""
    keys = y + random.normal(0, random.uniform(0, 1.5) * y.std(), len(y))
    name = random.choice(["id", "row", "No"])
    return Leak(X.assign(**{name: 1000 + keys.argsort().argsort()}), y, name)


def _entity(X, y, random):
    """Each case is measured several times, with a little noise in its features and target."""
    size = random.choice([2, 3, 5, 10])
    owner = random.integers(len(y) // size, size=len(y))
    X, y = X.iloc[owner].reset_index(drop=True), y[owner]
    measured = [name for name in X if X[name].nunique() > 10]
    X[measured] += random.normal(0, 0.03 * X[measured].std(), X[measured].shape)
    if not _has_classes(y):
        y = y + random.normal(0, random.uniform(0, 0.3) * y.std(), len(y))
    name = random.choice(_ENTITY_NAMES)
    return Leak(X.assign(**{name: [f"P{each}" for each in owner]}), y, name, owner)


def _time(X, y, random):
    """The target wanders over time."""
    day = np.arange(len(y)) // random.choice([1, 1, 5])
    walk = random.normal(size=day[-1] + 1).cumsum()[day]
    values = y / y.std() + random.uniform(0.3, 2) * (walk - walk.mean()) / walk.std()
    y = 1.0 * (values > np.median(values)) if _has_classes(y) else values
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")
    return Leak(X.assign(date=dates), y, "date", 5 * np.arange(len(y)) // len(y))


def _duplicates(X, y, random):
    again = random.permutation(len(y))[: int(random.uniform(0.05, 1) * len(y))]
    rows = random.permutation(np.append(np.arange(len(y)), again))
    return Leak(X.iloc[rows].reset_index(drop=True), y[rows], None, rows)


_PLANTERS = {
    "copy": _copy,
    "near copy": _near_copy,
    "row id": _row_id,
    "entity": _entity,
    "time": _time,
    "duplicates": _duplicates,
}


def _has_classes(y):
    return len(np.unique(y)) == 2


def _as_numbers(frame):
    others = frame.select_dtypes(exclude="number")
    return frame.assign(**{name: pd.factorize(others[name], sort=True)[0] for name in others})


def _matters(leak):
    """Whether it lowers the squared error by more than the width of that error's 95% interval."""
    model = LGBMRegressor(n_jobs=1, **_BOOSTER)  # For two classes, its loss is the Brier score.

    def losses(X, cv, groups=None):
        X = _as_numbers(X).to_numpy(float)
        return (cross_val_predict(model, X, leak.y, cv=cv, groups=groups) - leak.y) ** 2

    shuffled = KFold(5, shuffle=True, random_state=0)
    leaky = losses(leak.X, shuffled)
    if leak.groups is None:
        honest = losses(leak.X.drop(columns=leak.column), shuffled)
    else:
        honest = losses(leak.X, GroupKFold(5), leak.groups)
    return honest.mean() - leaky.mean() > 2 * 1.96 * leaky.std() / len(leaky) ** 0.5


def _trial(name, kind, draw):
    random = np.random.default_rng([zlib.crc32(f"{name} {kind}".encode()), draw])
    frame = tables.load(name).frame.drop(columns=["id", "No", "date"], errors="ignore")
    frame = frame.sample(min(_SIZES[draw % 3], len(frame)), random_state=random, ignore_index=True)
    X = _as_numbers(frame).astype(float)
    y = X.pop("target").to_numpy()
    leak = _PLANTERS[kind](X, y, random)
    task = "classification" if _has_classes(leak.y) else "regression"
    findings = fw.Study(leak.X, leak.y, task=task, repeats=1).audit().findings
    is_found = any(each.column == leak.column for each in findings)
    return {"kind": kind, "table": name, "matters": _matters(leak), "found": is_found}


def report_planted(half, draws):
    cases = [(name, kind, n) for name in TABLES[half] for kind in _PLANTERS for n in range(draws)]
    trials = pd.DataFrame([_trial(*case) for case in cases])
    mattering = trials[trials["matters"]]
    summary = mattering.groupby("kind", sort=False)["found"].agg(matter="size", found="mean")
    summary.insert(0, "planted", trials.groupby("kind").size())
    return [summary, mattering.pivot_table("found", "table", "kind")]

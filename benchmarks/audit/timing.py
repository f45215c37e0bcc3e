"""The time that the automatic checks add to making a study."""

import timeit
from functools import partial

import numpy as np
import pandas as pd

import foldwise as fw
from benchmarks.audit import tables
from foldwise.leaks import scan


def _mixed(n_rows, n_columns):
    """Measurements, counts and categories in equal parts, with an id and a date."""
    random = np.random.default_rng(0)
    makers = (
        partial(random.normal, size=n_rows),
        partial(random.poisson, 20, n_rows),
        lambda: random.integers(30, size=n_rows).astype(str),
    )
    frame = pd.DataFrame({f"x{n}": makers[n % 3]() for n in range(n_columns - 2)})
    frame["id"], frame["date"] = np.arange(n_rows), pd.date_range("2020", periods=n_rows, freq="h")
    return frame.assign(target=frame["x0"] + random.normal(size=n_rows))


def report_timing(_half, draws):
    shapes = [
        (1_000, 20),
        (10_000, 20),
        (100_000, 20),
        (1_000_000, 20),
        (1_000, 200),
        (1_000, 2000),
    ]
    frames = {f"{a:,} x {b:,}": partial(_mixed, a, b) for a, b in shapes}
    seconds = {}
    for name, make in ({"Mercedes": lambda: tables.load("mercedes").frame} | frames).items():
        X = make().copy()
        y = X.pop("target")
        setup = fw.Study(X, y, holdout=None, repeats=1)._session.setup
        check = partial(scan, X, setup.rows, setup.folds)
        seconds[name] = np.median(timeit.repeat(check, number=1, repeat=draws))
    return [pd.Series(seconds, name="seconds").to_frame()]

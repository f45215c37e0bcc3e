"""A kept threshold against scikit-learn's tuned one, by the profit on new rows of a table."""

import os
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw

_ROWS, _NEW_ROWS = 1500, 20_000
_MODELS = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression(C=0.1)),
    "booster": LGBMClassifier(n_estimators=50, num_leaves=5, n_jobs=1, verbose=-1),
}
# set: file, how to read it, target, positive class, columns not known in advance
_TABLES = {
    "tuning": ("adult.csv", {"header": None, "skipinitialspace": True}, 14, ">50K", [13]),
    "report": ("bank-additional-full.csv", {"sep": ";"}, "y", "yes", ["duration"]),
}


def profit(y, predicted, gain):
    """Each contact costs 1, and earns `gain` if the row is positive."""
    return np.sum(predicted * (gain * y - 1))


def _table(chosen):
    file, options, target, positive, unknown = _TABLES[chosen]
    frame = pd.read_csv(Path(os.environ["FOLDWISE_DATA"]) / file, **options)
    X = pd.get_dummies(frame.drop(columns=[target, *unknown]).rename(columns=str))
    return X.to_numpy(float), (frame[target].str.rstrip(".") == positive).to_numpy(int)


def _one_sample(X, y, model, draw):
    order = np.random.default_rng([4, draw]).permutation(len(y))
    rows, new = order[:_ROWS], order[_ROWS:][:_NEW_ROWS]
    study = fw.Study(X[rows], y[rows], holdout=None, n_jobs=1).add("model", model)
    for gain in (3, 6, 12):
        scorer, start = make_scorer(profit, gain=gain), perf_counter()
        sweep = study.thresholds("model", scoring=scorer)
        seconds = perf_counter() - start
        models = {
            "foldwise": study.keep("kept", sweep).fit("kept"),
            "scikit-learn": TunedThresholdClassifierCV(model, scoring=scorer).fit(X[rows], y[rows]),
        }
        earned = {name: 1000 * scorer(m, X[new], y[new]) / len(new) for name, m in models.items()}
        yield earned | {"draw": draw, "gain": gain, "seconds": seconds}


def report_thresholds(chosen, draws):
    X, y = _table(chosen)
    samples = ((name, draw) for name in _MODELS for draw in range(draws))
    rows = [e | {"model": n} for n, draw in samples for e in _one_sample(X, y, _MODELS[n], draw)]
    results = pd.DataFrame(rows).eval("lead = foldwise - `scikit-learn`")
    by_case = results.groupby(["model", "gain"])[["foldwise", "scikit-learn", "lead"]].mean()
    overall = results.groupby("draw")["lead"].mean().agg(["mean", "sem"])
    seconds = results["seconds"].agg(["median", "max"])
    return [by_case.rename_axis(columns="profit per 1,000 rows"), overall, seconds]

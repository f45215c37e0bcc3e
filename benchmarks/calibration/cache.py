"""Fit every model on every draw once, and keep the predictions."""

import zlib
from pathlib import Path

import numpy as np
import sklearn

import foldwise as fw
from benchmarks.calibration import models
from benchmarks.calibration.problems import first_named

CACHE = Path(".cache/calibration")
_OPTIONS = ("groups", "time", "sample_weight")


def new_study(y, options, n_classes, cv=5, repeats=10):
    """A study of predictions made elsewhere needs no features."""
    task = "classification" if n_classes else "regression"
    X = np.arange(len(y))[:, np.newaxis]
    return fw.Study(
        X, y, task=task, cv=cv, repeats=repeats, holdout=None, progress=False, **options
    )


def study_of(problem, draw, names):
    """One draw of the problem, as a study that holds those models."""
    path = CACHE / problem.name / f"{draw}.npz"
    if not path.exists():
        _fill(first_named(problem.name, problem), draw, path)
    with np.load(path) as stored:
        options = {key: stored[key] for key in _OPTIONS if key in stored}
        study = new_study(stored["y"], options, problem.n_classes, problem.cv, problem.repeats)
        if not np.array_equal(stored["tested"], _tested(study)):
            raise SystemExit(f"{path} was fitted on other folds. Delete {CACHE} and run again.")
        ends = np.cumsum(stored["sizes"])[:-1]
        for name in names:
            values = stored[name].astype(np.float64)
            if problem.n_classes == 2:
                values = np.column_stack([1 - values, values])
            study.add_predictions(name, np.split(values, ends))
    return study


def _tested(study):
    return np.concatenate([test for _, test in study.folds]).astype(np.int16)


def _fill(problem, draw, path):
    random = np.random.default_rng([zlib.crc32(problem.name.encode()), draw])
    sample = problem.source(random, problem.n_rows)
    extras = models.extra_columns(random, sample.y)
    study = new_study(sample.y, sample.options, problem.n_classes, problem.cv, problem.repeats)
    data = (sample.X, extras, sample.y, sample.options.get("sample_weight"), problem.n_classes)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        folds = [models.predict_fold(problem.models, *data, split, draw) for split in study.folds]
    arrays = {
        name: np.concatenate([fold[name] for fold in folds]).astype(np.float32)
        for name in problem.models
    }
    layout = {"tested": _tested(study), "sizes": [len(test) for _, test in study.folds]}
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part.npz")
    np.savez(unfinished, y=sample.y, **layout, **sample.options, **arrays)
    unfinished.rename(path)

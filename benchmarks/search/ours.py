"""foldwise on one sample, with one core, timed by the clock."""

import contextlib
import tempfile
from time import perf_counter

import pandas as pd
from click.testing import CliRunner

import foldwise as fw
from benchmarks.search.models import model_and_space, scipy_space
from foldwise.cli import main


def search_cv(sample, name, time_budget=None, built_in=False):
    """With the peers' space, or with the built-in one."""
    model, space = model_and_space(name, sample.has_classes)
    space = None if built_in else scipy_space(space)
    search = fw.SearchCV(model, space, time_budget=time_budget, scoring=sample.scoring, n_jobs=1)
    X, _, y, _ = sample.arrays
    start = perf_counter()
    search.fit(X, y)
    return {
        "seconds": perf_counter() - start,
        "loss": sample.loss_of(search),
        "loss of the best trial": sample.loss_of(search.best_estimator_),
        "trials": len(search.cv_results_["params"]),
    }


def command_line(sample, *flags):
    """`run` and then `predict best`, from files. As for the peers, imports are not timed."""
    X, X_new, y, _ = sample.frames
    centre, spread = sample.target_scale
    task = "classification" if sample.has_classes else "regression"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        X.assign(target=y * spread + centre).to_csv("train.csv", index=False)
        X_new.to_csv("new.csv", index_label="row")
        study = ["--study", "s.study", "--holdout", "0", "--task", task, "--jobs", "1"]
        study += [f"--allow={column}" for column in X]  # A random sample has no leak.
        output = ["--out", "out.csv", "--jobs", "1", *["--proba"] * sample.has_classes]
        start = perf_counter()
        printed = _call("run", "train.csv", "--target", "target", *study, *flags)
        _call("predict", "s.study", "best", "new.csv", *output)
        seconds = perf_counter() - start
        predicted = pd.read_csv("out.csv").filter(like="target").to_numpy().squeeze()
    return {"seconds": seconds, "loss": sample.loss((predicted - centre) / spread), "text": printed}


def _call(*arguments):
    result = CliRunner().invoke(main, arguments)
    if result.exit_code:
        raise RuntimeError(result.output)
    return result.stdout

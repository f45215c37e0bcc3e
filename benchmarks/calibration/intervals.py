"""One comparison at a time: coverage, wrong winners, real winners found and width."""

import numpy as np
import pandas as pd

import foldwise as fw
from benchmarks.calibration.cache import study_of
from benchmarks.calibration.models import TIES
from benchmarks.calibration.scorers import CUSTOM

CASE = ["problem", "metric", "challenger", "baseline"]
METHODS = ("foldwise", "corrected t", "paired t")


def compare(problem, draws, pairs, ignore=None):
    """A row for each draw, metric, pair and method, with the difference and its interval."""
    found = []
    for draw in range(min(draws, problem.draws)):
        study = study_of(problem, draw, sorted({name for pair in pairs for name in pair}))
        for metric in problem.metrics:
            scoring = CUSTOM.get(metric, metric)
            for pair in pairs:
                try:
                    result = study.compare(*pair, scoring=scoring, ignore=ignore).alone
                except fw.FoldwiseError:
                    # A mask can leave a fold without its rare class, and so without an AUC.
                    if ignore and metric == "roc_auc":
                        continue
                    raise
                tests = (result, result.corrected_t, result.paired_t)
                found += [
                    (problem.name, metric, *pair, method, result.difference, *test.interval)
                    for method, test in zip(METHODS, tests, strict=True)
                ]
    return pd.DataFrame(found, columns=[*CASE, "method", "difference", "low", "high"])


def by_case(draws):
    """A row for each case and method.

    A fold's test rows are new to its models, so the mean difference over many draws is the truth:
    the difference in expected score on new rows, for training sets of the folds' size.
    """
    cases = {}
    for key, case in draws.groupby([*CASE, "method"], sort=False):
        truth = 0 if key[2:4] in TIES else case["difference"].mean()
        better, worse = (case["low"] > 0).mean(), (case["high"] < 0).mean()
        right, wrong = (better, worse) if truth > 0 else (worse, better)
        cases[key] = {
            "draws": len(case),
            "coverage": ((case["low"] <= truth) & (truth <= case["high"])).mean(),
            "false verdicts in a tie": np.nan if truth else better + worse,
            "wrong": wrong if truth else max(better, worse),
            "found": right if abs(truth) > 3 * case["difference"].sem() else np.nan,
            "variance": ((case["high"] - case["low"]) ** 2).mean(),
            "true variance": case["difference"].var() * (2 * 1.96) ** 2,
        }
    table = pd.DataFrame.from_dict(cases, orient="index").rename_axis([*CASE, "method"])
    table = table.reset_index("method")
    corrected = table.loc[table["method"] == "corrected t", "variance"]
    for column in ("variance", "true variance"):
        table[column] /= corrected.reindex(table.index).to_numpy()
    return table.reset_index()


def beyond(rates, draws, limit):
    """How many rates exceed the limit by more than two standard errors of the simulation."""
    return (rates > limit + 2 * np.sqrt(limit * (1 - limit) / draws)).sum()


def summary(cases):
    is_ensemble = (cases["challenger"] + cases["baseline"]).str.contains("forest|booster")
    columns = {}
    for method, each in cases.groupby("method", sort=False):
        columns[method] = {
            "cases": len(each),
            "coverage, mean": each["coverage"].mean(),
            "coverage, worst": each["coverage"].min(),
            "cases under 90%": (each["coverage"] < 0.9).sum(),
            "  beyond simulation error": beyond(1 - each["coverage"], each["draws"], 0.1),
            "false verdicts in ties, mean": each["false verdicts in a tie"].mean(),
            "false verdicts in ties, worst": each["false verdicts in a tie"].max(),
            "wrong winner, worst": each["wrong"].max(),
            "cases wrong over 2.5%": (each["wrong"] > 0.025).sum(),
            "  beyond simulation error ": beyond(each["wrong"], each["draws"], 0.025),
            "real winners found": each["found"].mean(),
            "variance, median": each["variance"].median(),
            "variance, forests and boosters": each.loc[is_ensemble, "variance"].median(),
            "true variance, median": each["true variance"].median(),
            "true variance, forests and boosters": each.loc[is_ensemble, "true variance"].median(),
        }
    return pd.DataFrame(columns)


def report_intervals(problems, draws):
    cases = by_case(pd.concat([compare(each, draws, each.pairs) for each in problems]))
    ours = cases[cases["method"] == "foldwise"].drop(columns="method")
    tables = [summary(cases), ours.nsmallest(10, "coverage"), ours.nlargest(5, "wrong")]
    return [*tables, cases.pivot_table(["coverage", "found"], "problem", "method")]


def report_masks(problems, draws):
    """How often each of two tied models is called better, without the worst 5% of rows."""
    ties = [(each, [pair for pair in each.pairs if pair in TIES]) for each in problems]
    found = pd.concat([compare(each, draws, pairs, ignore=0.05) for each, pairs in ties if pairs])
    found = found[found["method"] == "foldwise"]
    found = found.assign(better=found["low"] > 0, worse=found["high"] < 0)
    cases = found.groupby(CASE, sort=False)
    rates = cases[["better", "worse"]].mean()
    return [rates.assign(draws=cases.size()), rates.agg(["count", "mean", "max"])]

"""Whether `.rows_needed` rows do give a verdict, by measuring the power at larger sizes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.calibration.cache import study_of
from benchmarks.calibration.models import TIES

_FACTORS = (1, 2, 4, 8, 16)
_DRAWS = 50
PROBLEMS = {
    "tuning": ("friedman", "classes"),
    "report": ("long tails", "housing", "bikes", "adult"),
}


def at_each_size(problem):
    smaller = replace(problem, families=("linear", "trees", "boosters"), repeats=3)
    return [
        replace(smaller, name=f"{problem.name} x{factor}", n_rows=factor * problem.n_rows)
        for factor in _FACTORS
    ]


def _comparisons(problem, draws):
    found = []
    for draw in range(min(draws, _DRAWS)):
        study = study_of(problem, draw, problem.models)
        for metric in problem.metrics[:3]:
            for pair in set(problem.pairs) - TIES:
                result = study.compare(*pair, scoring=metric).alone
                is_bound = result.decision.rows_needed_is_lower_bound
                figures = result.difference, result.verdict, result.rows_needed, is_bound
                found.append((metric, " vs ".join(pair), problem.n_rows, *figures))
    columns = ["metric", "pair", "rows", "difference", "verdict", "needed", "is bound"]
    return pd.DataFrame(found, columns=columns)


def _against_the_power_curve(case):
    """Each undecided result at the smallest size, beside what more rows really did."""
    first = case[case["rows"] == case["rows"].min()]
    truth = first["difference"].mean()
    if abs(truth) < 3 * first["difference"].sem():
        return None
    is_found = case["verdict"] == ("better" if truth > 0 else "worse")
    power = is_found.groupby(case["rows"]).mean()
    sizes, undecided = np.log(power.index), first.dropna(subset="needed")
    true_rows = np.exp(np.interp(0.5, power.cummax(), sizes, right=np.inf))
    found = np.interp(np.log(undecided["needed"].astype(float)), sizes, power)
    # A difference that is due to overfitting shrinks with more rows, and may never be found.
    lasts = case.loc[case["rows"] == case["rows"].max(), "difference"].mean() / truth >= 0.5
    return undecided.assign(found=found, ratio=undecided["needed"] / true_rows, lasts=lasts)


def _summary(results):
    figures, bounds = results[~results["is bound"]], results[results["is bound"]]
    return pd.Series(
        {
            "figures": len(figures),
            "found with that many rows": figures["found"].mean(),
            "within a factor of two": figures["ratio"].between(0.5, 2).mean(),
            "median figure / true": figures["ratio"].median(),
            "lower bounds": len(bounds),
            "bound holds": (bounds["ratio"] <= 1).mean(),
        }
    )


def report_rows(problems, draws):
    results = {}
    for problem in problems:
        table = pd.concat([_comparisons(each, draws) for each in at_each_size(problem)])
        cases = table.reset_index(drop=True).groupby(["metric", "pair"])
        results[problem.name] = pd.concat([_against_the_power_curve(case) for _, case in cases])
    everything = pd.concat(results.values())
    parts = {name: each[each["lasts"]] for name, each in results.items()} | {
        "differences that last": everything[everything["lasts"]],
        "differences that shrink": everything[~everything["lasts"]],
        "all": everything,
    }
    return [pd.DataFrame({name: _summary(each) for name, each in parts.items()}).T]

"""Whether a stated probability is right as often as it says, and what following `.choice` loses."""

import numpy as np
import pandas as pd

from benchmarks.calibration import tuned
from benchmarks.calibration.cache import study_of
from benchmarks.calibration.models import TIES

_BANDS = {"50-70%": 0.7, "70-90%": 0.9, "over 90%": 1.0}
_CASE = ["problem", "metric", "pair"]
_LEADERBOARDS = 40


def calibration(results, by):
    """`results` has the columns probability, truth and weight. In an exact tie, half are right."""
    stated = np.maximum(results["probability"], 1 - results["probability"])
    right = (1 + np.sign(results["truth"]) * np.sign(results["probability"] - 0.5)) / 2
    band = pd.cut(stated, [0, *_BANDS.values()], labels=list(_BANDS)).rename("band")
    weighted = pd.DataFrame({"results": 1, "stated": stated, "right": right})
    totals = weighted.mul(results["weight"], axis=0).groupby([by, band], observed=True).sum()
    totals[["stated", "right"]] = totals[["stated", "right"]].div(totals["results"], axis=0)
    return totals


def _planned_pairs(problem, draws):
    """Each pair with each of its models as the baseline, and the scores of all the models."""
    found, scores = [], []
    for draw in range(min(draws, problem.draws)):
        study = study_of(problem, draw, problem.models)
        for metric in problem.metrics:
            for pair in problem.pairs:
                for sign in (1, -1):
                    result = study.compare(*pair[::sign], scoring=metric).alone
                    switches = result.choice == result.challenger, result.verdict == "better"
                    figures = result.difference, result.probability, result.risk, *switches
                    found.append((problem.name, metric, pair[::sign], pair in TIES, *figures))
            if draw < _LEADERBOARDS:
                scores += _choices_among_all(study, problem, metric)
    columns = [*_CASE, "tie", "difference", "probability", "risk", "choice", "verdict"]
    return pd.DataFrame(found, columns=columns), pd.DataFrame(scores)


def _choices_among_all(study, problem, metric):
    boards = [study.leaderboard(baseline, scoring=metric) for baseline in problem.models]
    chosen = pd.Series([board.choice for board in boards]).value_counts(normalize=True)
    return [
        {"problem": problem.name, "metric": metric, "model": each.name, "score": each.score}
        | {"choice": chosen.get(each.name, 0), "top score": each.name == boards[0].winner}
        for each in boards[0].standings
    ]


def _mean_of_others(table, keys, column):
    """The truth for one sample is the mean over the others, so that its own luck has no part."""
    groups = table.groupby(keys)[column]
    return (groups.transform("sum") - table[column]) / (groups.transform("size") - 1)


def _losses_in_pairs(pairs):
    """In standard deviations of the measured difference, so that all cases weigh alike."""
    spread = pairs.groupby(_CASE)["difference"].transform("std")
    truth = pairs["truth"] / spread
    losses = {
        'switching only on "better"': truth.clip(lower=0) - truth * pairs["verdict"],
        "following .choice": truth.clip(lower=0) - truth * pairs["choice"],
        "stated .risk": pairs["risk"] / spread,
    }
    by_problem = pd.DataFrame(losses).groupby(pairs["problem"]).mean()
    return pd.concat([by_problem, pd.DataFrame(losses).mean().to_frame("all").T])


def _losses_among_all(scores):
    """In standard deviations of a model's score about its sample's mean, as above."""
    case = ["problem", "metric"]
    scores["draw"] = scores.groupby([*case, "model"]).cumcount()
    scores["score"] -= scores.groupby([*case, "draw"])["score"].transform("mean")
    scores["truth"] = _mean_of_others(scores, [*case, "model"], "score")
    spread = (scores["score"] - scores["truth"]).groupby([scores[e] for e in case]).transform("std")
    loss = (scores.groupby([*case, "draw"])["truth"].transform("max") - scores["truth"]) / spread
    rules = scores[["top score", "choice"]]
    return (rules.mul(loss, axis=0).sum() / rules.sum()).to_frame("among all the models").T


def report_decisions(problems, draws):
    pairs, scores = zip(*(_planned_pairs(each, draws) for each in problems), strict=True)
    pairs, scores = (pd.concat(each, ignore_index=True) for each in (pairs, scores))
    pairs["truth"] = _mean_of_others(pairs, _CASE, "difference").where(~pairs["tie"], 0)
    pairs["weight"] = 0.5
    real = pairs[~pairs["tie"]]
    return [
        calibration(pairs, pd.Series("with exact ties", pairs.index)),
        calibration(real, pd.Series("without them", real.index)),
        calibration(pairs, pairs["problem"]),
        _losses_in_pairs(pairs),
        _losses_among_all(scores),
    ]


def _winners(problem, kind, draws):
    """A sweep's winner is the same around any base, so each reasonable value is one in turn."""
    truth, settings = tuned.true_scores(problem, kind), tuned.spaces_of(problem)[kind].settings
    for draw in range(min(draws, 60 if kind == "search" else 40)):
        study, base = tuned.tuned_study(problem, kind, draw)
        with study:
            [result] = (study.searches if kind == "search" else study.sweeps).values()
            best, frame = settings.index(result.best), result.to_frame()
            top = settings.index(frame.loc[frame["score"].idxmax(), list(settings[0])].to_dict())
            chosen = base if result.choice == "base" else best
            extra_loss = 100 * (truth / truth.max() - 1)
            losses = {"top score": extra_loss[top], "choice": extra_loss[chosen]}
            bases = {base: result.comparison}
            if kind != "search":
                names = [each.name for each in result.standings]
                bases = {b: study.compare(names[best], names[b]) for b in tuned.reasonable(truth)}
        for other, comparison in bases.items():
            known = {"truth": truth[best] - truth[other], "weight": 1 / len(bases)}
            stated = {"probability": comparison.probability, "is base": other == best}
            yield {"kind": kind, "problem": problem.name} | stated | known | losses


def report_winners(problems, draws):
    kinds = [(each, kind) for each in problems for kind in tuned.spaces_of(each)]
    winners = pd.DataFrame([row for each in kinds for row in _winners(*each, draws)])
    losses = winners[["top score", "choice"]].mul(winners["weight"], axis=0)
    kinds = winners["kind"]
    by_kind = losses.groupby(kinds).sum().div(winners["weight"].groupby(kinds).sum(), axis=0)
    by_kind.loc["mean"] = by_kind.mean()
    others = winners[~winners["is base"]]
    return [
        calibration(others, pd.Series("all", others.index)),
        calibration(others, others["kind"]),
        by_kind.rename_axis(columns="% more loss than the best setting"),
    ]

"""The sets of problems. Constants may be tuned on the first set only."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sklearn.model_selection import LeaveOneOut

from benchmarks.calibration import sources
from benchmarks.calibration.models import PAIRS

VALUES = ("r2", "neg_mean_squared_error", "neg_mean_absolute_error")
TWO_CLASSES = ("neg_log_loss", "roc_auc", "accuracy", "f1")
MANY_CLASSES = ("neg_log_loss", "accuracy", "f1_macro")


@dataclass(frozen=True)
class Problem:
    name: str
    source: Callable
    n_rows: int
    families: tuple[str, ...]
    n_classes: int = 0
    draws: int = 200
    cv: Any = 5
    repeats: int = 10
    scorings: tuple[str, ...] = ()
    """Named metrics or keys of `scorers.CUSTOM`, in place of the usual ones."""

    @property
    def pairs(self):
        return [pair for family in self.families for pair in PAIRS[family]]

    @property
    def models(self):
        return sorted({name for pair in self.pairs for name in pair})

    @property
    def metrics(self):
        return self.scorings or {0: VALUES, 2: TWO_CLASSES}.get(self.n_classes, MANY_CLASSES)


def _table(name):
    return partial(sources.table, name=name)


_SIMPLE = ("linear", "trees", "neighbours")
_BOOSTED = ("linear", "boosters")
_BOTH = ("forests", "boosters")

SETS = {
    "tuning": [
        Problem("linear", sources.linear, 100, _SIMPLE, draws=400),
        Problem("friedman", sources.friedman, 200, (*_BOTH, "forest seeds", "booster noise")),
        Problem("outliers", sources.outliers, 400, (*_BOOSTED, "booster ties", "neighbours")),
        Problem("diamonds", _table("diamonds"), 300, (*_BOTH, "linear", "trees")),
        Problem("spending", _table("spending"), 1500, ("linear",), draws=300),
        Problem("classes", sources.classes, 150, (*_BOTH, "trees", "booster ties"), 2),
        Problem("bank", _table("bank"), 600, _BOOSTED, 2),
        Problem("weights", sources.weighted, 300, (*_BOOSTED, "trees")),
        Problem("groups", sources.grouped, 400, (*_BOOSTED, "neighbours")),
        Problem("series", sources.series, 500, (*_SIMPLE, *_BOTH, "booster ties"), draws=300),
    ],
    "report": [
        Problem("long tails", partial(sources.linear, tails=3), 150, _SIMPLE, draws=400),
        Problem("wide", partial(sources.linear, columns=15), 2000, ("linear",), draws=300),
        Problem("housing", _table("housing"), 250, (*_BOTH, "forest seeds", "neighbours")),
        Problem("mercedes", _table("mercedes"), 400, (*_BOOSTED, "booster ties", "trees")),
        Problem("bikes", _table("bikes"), 100, (*_BOTH, "booster noise")),
        Problem("adult", _table("adult"), 300, (*_BOTH, "trees", "booster ties"), 2),
        Problem("rare", partial(sources.classes, offset=-3.8), 500, _BOOSTED, 2),
        Problem("letters", _table("letters"), 200, ("trees", "neighbours"), 6),
        Problem("uneven", partial(sources.weighted, spread=1.0), 600, _BOOSTED),
        Problem("people", sources.people, 400, (*_BOOSTED, "trees")),
        Problem("days", sources.days, 800, (*_SIMPLE, *_BOTH), draws=300),
        Problem(
            "slow series",
            partial(sources.series, memory=0.85),
            1000,
            (*_BOOSTED, "booster ties"),
            draws=300,
        ),
    ],
    "fresh": [
        Problem("large adult", _table("adult"), 700, (*_SIMPLE, "boosters"), 2),
        Problem("small bank", _table("bank"), 300, _SIMPLE, 2),
        Problem("uncommon", partial(sources.classes, offset=-2.5), 250, (*_SIMPLE, "boosters"), 2),
        Problem("grouped classes", partial(sources.grouped, classify=True), 300, _SIMPLE, 2),
        Problem("large housing", _table("housing"), 800, (*_SIMPLE, "boosters")),
        Problem("small friedman", sources.friedman, 100, (*_SIMPLE, *_BOTH)),
    ],
}

# These share the predictions of the tuning problems of the same names.
_TUNING = {problem.name: problem for problem in SETS["tuning"]}
_CUSTOM = [
    ("linear", ("linear ties", "one tree"), ("custom r2", "pinball")),
    ("classes", ("booster ties", "one tree"), ("f2", "profit")),
]
SETS["custom-scorers"] = [
    replace(_TUNING[name], families=families, scorings=scorings, draws=100)
    for name, families, scorings in _CUSTOM
]

_one_left_out = partial(Problem, n_rows=60, families=("linear ties", "trees"), cv=LeaveOneOut())
SETS["leave-one-out"] = [
    _one_left_out(
        "values, one left out",
        sources.linear,
        scorings=("r2", "neg_root_mean_squared_error", "neg_mean_squared_error"),
    ),
    _one_left_out(
        "classes, one left out",
        sources.classes,
        n_classes=2,
        scorings=("f1", "precision", "balanced_accuracy", "matthews_corrcoef", "f2"),
    ),
]


def first_named(name, otherwise=None):
    """Of the problems that share a name and so a cache, the first has all the models."""
    known = (each for problems in SETS.values() for each in problems)
    return next((each for each in known if each.name == name), otherwise)

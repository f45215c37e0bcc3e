"""Fitting models on folds, which is the only costly part of a study.

`Fitter.run` groups recipes into tasks (`plan`) and has them run (`parallel`). A task (`work`) uses
a library's shortcut (`adapters`) or makes plain fits (`train`, `predict`).
"""

from foldwise.fitting.adapters import BOOSTERS
from foldwise.fitting.adapters.base import is_seed
from foldwise.fitting.checks import check_holdout_unseen
from foldwise.fitting.copying import plain_parameters, with_parameters
from foldwise.fitting.features import apply_features
from foldwise.fitting.fitter import Fitter
from foldwise.fitting.models import has_its_own_score, task_of_model
from foldwise.fitting.plan import one_fit_serves
from foldwise.fitting.recipe import Recipe

__all__ = [
    "BOOSTERS",
    "Fitter",
    "Recipe",
    "apply_features",
    "check_holdout_unseen",
    "has_its_own_score",
    "is_seed",
    "one_fit_serves",
    "plain_parameters",
    "task_of_model",
    "with_parameters",
]

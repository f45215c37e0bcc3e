"""Fitting models on folds: the only costly part.

`Fitter.run` takes recipes apart (`plan`), decides where their tasks run (`execution`), and does
each (`work`) by a shortcut (`shortcuts`) or a plain fit (`training`, `responses`).
"""

from foldwise.fitting.fitter import Fitter
from foldwise.fitting.models import is_seed, task_of_model
from foldwise.fitting.recipe import Recipe
from foldwise.fitting.seeds import takes_seed

__all__ = ["Fitter", "Recipe", "is_seed", "takes_seed", "task_of_model"]

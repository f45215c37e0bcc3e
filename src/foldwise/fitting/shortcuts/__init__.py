"""Exact savings, one file a library. `protocol.py` says what a shortcut must provide."""

from collections.abc import Hashable

from foldwise.fitting.models import Model
from foldwise.fitting.shortcuts.catboost import CatBoostSizes
from foldwise.fitting.shortcuts.ensembles import ForestSizes, StagedSizes
from foldwise.fitting.shortcuts.lightgbm import LightGBMSizes
from foldwise.fitting.shortcuts.protocol import Shortcut
from foldwise.fitting.shortcuts.ridge import RidgeAlphas
from foldwise.fitting.shortcuts.single import Single
from foldwise.fitting.shortcuts.xgboost import XGBoostSizes

SHORTCUTS = (
    XGBoostSizes(),
    LightGBMSizes(),
    CatBoostSizes(),
    ForestSizes(),
    StagedSizes(),
    RidgeAlphas(),
    Single(),
)


def find_shortcut(model: Model) -> tuple[Shortcut, Hashable] | tuple[None, None]:
    """The shortcut that applies to the model, and the model's series."""
    for shortcut in SHORTCUTS:
        if (series := shortcut.series(model)) is not None:
            return shortcut, series
    return None, None

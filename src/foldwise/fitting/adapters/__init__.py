"""One adapter per library, holding all that foldwise knows about that library's estimators."""

from functools import cache

from foldwise.fitting.adapters.base import Adapter, Model
from foldwise.fitting.adapters.booster import BoosterAdapter
from foldwise.fitting.adapters.catboost import CatBoostAdapter
from foldwise.fitting.adapters.lightgbm import LightGBMAdapter
from foldwise.fitting.adapters.sklearn import SklearnAdapter
from foldwise.fitting.adapters.xgboost import XGBoostAdapter

# scikit-learn comes last, because the other libraries' estimators derive from its classes.
ADAPTERS = (XGBoostAdapter(), LightGBMAdapter(), CatBoostAdapter(), SklearnAdapter())
BOOSTERS = tuple(adapter.library for adapter in ADAPTERS if isinstance(adapter, BoosterAdapter))
"""The names of the optional libraries."""


def adapter_of(model: Model) -> Adapter:
    """The adapter of the library that the object's class comes from or derives from."""
    return _adapter_of_class(model.__class__)


@cache
def _adapter_of_class(kind: type) -> Adapter:
    libraries = {base.__module__.partition(".")[0] for base in kind.__mro__}
    return next((adapter for adapter in ADAPTERS if adapter.library in libraries), Adapter())

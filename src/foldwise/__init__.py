"""Is this model really better than that one?

foldwise compares models by cross-validation. Use `compare` for two models, `Study` for more, and
`SearchCV` in place of `GridSearchCV`.

Examples
--------
>>> import foldwise as fw
>>> from sklearn.datasets import load_diabetes
>>> from sklearn.linear_model import Ridge
>>> X, y = load_diabetes(return_X_y=True, as_frame=True)
>>> fw.compare(Ridge(alpha=0.1), Ridge(alpha=1.0), X, y, repeats=2).verdict
'better'
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foldwise import datasets
    from foldwise.analyses.audit.result import Audit
    from foldwise.analyses.comparison import Comparison
    from foldwise.analyses.holdout.result import Look
    from foldwise.analyses.leaderboard.result import Leaderboard
    from foldwise.analyses.outliers import Outliers
    from foldwise.analyses.search.result import Search
    from foldwise.analyses.sweep.result import Sweep
    from foldwise.data.errors import FitError, FoldwiseError, FoldwiseWarning, StoreError
    from foldwise.estimators.trimmed import Trimmed
    from foldwise.search_cv.estimator import SearchCV
    from foldwise.study import Study, compare

__version__ = "0.2.0"
__all__ = [
    "Audit",
    "Comparison",
    "FitError",
    "FoldwiseError",
    "FoldwiseWarning",
    "Leaderboard",
    "Look",
    "Outliers",
    "Search",
    "SearchCV",
    "StoreError",
    "Study",
    "Sweep",
    "Trimmed",
    "compare",
    "datasets",
]

# Names load on first use, so that `foldwise --help` does not wait for scikit-learn.
_HOMES = {
    "data.errors": ("FitError", "FoldwiseError", "FoldwiseWarning", "StoreError"),
    "estimators.trimmed": ("Trimmed",),
    "analyses.audit.result": ("Audit",),
    "analyses.comparison": ("Comparison",),
    "analyses.holdout.result": ("Look",),
    "analyses.leaderboard.result": ("Leaderboard",),
    "analyses.outliers": ("Outliers",),
    "analyses.search.result": ("Search",),
    "analyses.sweep.result": ("Sweep",),
    "search_cv.estimator": ("SearchCV",),
    "study": ("Study", "compare"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "datasets":
            return importlib.import_module("foldwise.datasets")
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"foldwise.{module}"), name)
        raise AttributeError(f"module 'foldwise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

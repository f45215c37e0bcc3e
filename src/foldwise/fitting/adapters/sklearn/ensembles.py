"""scikit-learn's forests and gradient boosting. One fit serves all sizes."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from foldwise.data.predictions import METHODS
from foldwise.data.table import Table
from foldwise.fitting.adapters.base import classes
from foldwise.fitting.adapters.shortcut import Ladder, Model
from foldwise.fitting.conversion import Conversion
from foldwise.fitting.responses import Responses


def ensembles(*families: str) -> tuple[type, ...]:
    """The regressor and the classifier of each family in `sklearn.ensemble`."""
    names = [family + kind for family in families for kind in ("Regressor", "Classifier")]
    return classes("sklearn.ensemble", *names)


class ForestSizes(Ladder):
    def applies(self, model: Model) -> bool:
        return type(model) in ensembles("RandomForest", "ExtraTrees")

    def conversion(self, model: Model) -> Conversion | None:
        return Conversion(np.float32)

    def stages(self, fitted: Model, sizes: Sequence[int], X: Table) -> Iterator[Responses]:
        values = check_array(X, dtype=np.float32, accept_sparse="csr", ensure_all_finite=False)
        if sparse.issparse(values) or not np.isfinite(values).all():
            fitted.predict(X)  # It raises if this forest cannot take such values.
        field = "proba" if hasattr(fitted, "predict_proba") else "predict"
        total, wanted = np.zeros(()), set(sizes)
        for size, tree in enumerate(fitted.estimators_, start=1):
            total = total + getattr(tree, METHODS[field])(values, check_input=False)
            if size in wanted:
                yield {field: total / size}


def _uses_histograms(model: Model) -> bool:
    return isinstance(model, ensembles("HistGradientBoosting"))


class StagedSizes(Ladder):
    def applies(self, model: Model) -> bool:
        is_listed = type(model) in ensembles("GradientBoosting", "HistGradientBoosting")
        return is_listed and getattr(model, "init", None) is None

    def size_name(self, model: Model) -> str:
        return "max_iter" if _uses_histograms(model) else "n_estimators"

    def conversion(self, model: Model) -> Conversion | None:
        if not _uses_histograms(model):
            return Conversion(np.float32)
        by_column = (model.monotonic_cst, model.interaction_cst, model.categorical_features)
        return (
            Conversion(np.float64)
            if all(isinstance(each, str | None) for each in by_column)
            else None
        )

    def stages(self, fitted: Model, sizes: Sequence[int], X: Table) -> Iterator[Responses]:
        methods = {field: name for field, name in METHODS.items() if hasattr(fitted, name)}
        left = list(sizes[:-1])
        staged = [getattr(fitted, f"staged_{name}")(X) for name in methods.values() if left]
        for size, values in enumerate(zip(*staged, strict=True), start=1):
            if size == left[0]:
                yield {field: each.copy() for field, each in zip(methods, values, strict=True)}
                del left[0]
            if not left:
                break
        # The largest size, and any other beyond the stage at which the fit stopped early.
        whole = {field: getattr(fitted, name)(X) for field, name in methods.items()}
        yield from [whole] * (len(left) + 1)

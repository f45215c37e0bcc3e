"""scikit-learn's forests and boosters: one fit for all sizes."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from foldwise.data.predictions import METHODS
from foldwise.data.table import Table
from foldwise.fitting.forms import Form
from foldwise.fitting.models import Model, name_of
from foldwise.fitting.shortcuts.protocol import Answers, Ladder, is_exactly


def _both(*families: str) -> list[str]:
    return [family + kind for family in families for kind in ("Regressor", "Classifier")]


_FORESTS = _both("RandomForest", "ExtraTrees")
_STAGED = _both("GradientBoosting", "HistGradientBoosting")


class ForestSizes(Ladder):
    def applies(self, model: Model) -> bool:
        return is_exactly(model, "sklearn", *_FORESTS)

    def form(self, model: Model) -> Form | None:
        return Form(np.float32)

    def stages(self, fitted: Model, sizes: Sequence[int], X: Table) -> Iterator[Answers]:
        values = check_array(X, dtype=np.float32, accept_sparse="csr", ensure_all_finite=False)
        if sparse.issparse(values) or not np.isfinite(values).all():
            fitted.predict(X)  # It raises if this forest cannot take such values.
        field = "proba" if hasattr(fitted, "predict_proba") else "predict"
        total, wanted = np.zeros(()), set(sizes)
        for size, tree in enumerate(fitted.estimators_, start=1):
            total = total + getattr(tree, METHODS[field])(values, check_input=False)
            if size in wanted:
                yield {field: total / size}


class StagedSizes(Ladder):
    def applies(self, model: Model) -> bool:
        return is_exactly(model, "sklearn", *_STAGED) and getattr(model, "init", None) is None

    def size_name(self, model: Model) -> str:
        return "max_iter" if name_of(model).startswith("Hist") else "n_estimators"

    def form(self, model: Model) -> Form | None:
        if not name_of(model).startswith("Hist"):
            return Form(np.float32)
        by_column = (model.monotonic_cst, model.interaction_cst, model.categorical_features)
        return Form(np.float64) if all(isinstance(each, str | None) for each in by_column) else None

    def stages(self, fitted: Model, sizes: Sequence[int], X: Table) -> Iterator[Answers]:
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
